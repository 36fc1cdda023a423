"""The recipe tracking: the compiled epoch against PyTorch, and its networks against plain runs."""

import json
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from safetensors.torch import load
from torch import nn

from lengen_core.certificates import check
from lengen_core.cli import main
from lengen_core.errors import InputError
from lengen_core.languages import DFA, contains, from_regex, random_dfa
from lengen_core.languages.specification import Classes
from lengen_core.rnn import Phase, Recipe, get_recipe, train
from lengen_core.rnn.saving import weights_bytes
from lengen_core.rnn.training.recipes import TRACKING_LOSSES
from lengen_core.rnn.training.tracking import compiled, intervals, reference, training
from lengen_core.rnn.training.tracking.closure import closure
from lengen_core.rnn.training.tracking.problem import Problem
from lengen_core.runs import progress, train_proved

CELLS = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
TRACKING = get_recipe("tracking")
SUM = Classes.explored(tuple("abc"), 0, lambda n, a: (n + a) % 5, lambda n: n)
LAST_BIT = Classes(tuple("01i"), ((1, 2, 0), (1, 2, 1), (1, 2, 2)), (None, 0, 1))
LARGE = random_dfa(37, seed=0)
"""Its transitions fill more than one chunk, and its states more than two vectors."""
each_cell = pytest.mark.parametrize("cell", CELLS)


def pair(task, cell, hidden, recipe):
    problem, schedule = Problem(task, cell, hidden), recipe.schedule(TRACKING_LOSSES)
    return compiled.Trainer(problem, schedule, 3), reference.Trainer(problem, schedule, [3], "cpu")


def in_torch(network, words):
    """The hidden states and the classes after each symbol, from the saved weights alone."""
    weights, size = load(weights_bytes(network)), len(network.alphabet)
    head = nn.Linear(network.hidden, len(weights["fc.bias"]))
    model = nn.ModuleDict({"rnn": CELLS[network.cell](size, network.hidden), "fc": head})
    model.load_state_dict(weights)
    with torch.no_grad():
        logits = head(states := model["rnn"](torch.eye(size)[words])[0])
    return states.numpy(), (logits.argmax(-1) if head.out_features > 1 else logits[..., 0] > 0)


@each_cell
@pytest.mark.parametrize("loss", TRACKING_LOSSES)
@pytest.mark.parametrize(("task", "hidden"), [(SUM, 5), (LAST_BIT, 16), (LARGE, 19)])
def test_each_loss_matches_autograd(cell, loss, task, hidden):
    fused, plain = pair(task, cell, hidden, Recipe("one", (Phase(1, {loss: 0.7}, 0.0, 0.3),)))
    fused.run(0, 1)
    expected = plain.gradient(0)[0].numpy()
    assert np.count_nonzero(expected) > hidden
    np.testing.assert_allclose(fused.gradient, expected, atol=2e-4 * abs(expected).max())


@each_cell
def test_a_short_run_follows_the_reference(cell):
    phase = Phase(6, dict.fromkeys(TRACKING_LOSSES, 1.0), (0.013, 0.01), (0.1, 0.3))
    fused, plain = pair(SUM, cell, 6, Recipe("short", (phase,)))
    before, after = fused.run(0, 0), fused.run(0, 6)
    assert np.median(abs(after - before)) > 0.01
    np.testing.assert_allclose(after, plain.run(0, 6)[0], atol=2e-3)


@each_cell
def test_the_bounds_are_the_extremes_over_a_box(cell):
    rng, problem = np.random.default_rng(0), Problem(SUM, cell, 4)
    centre, radius = rng.normal(size=(2, 1, problem.blocks, 4))
    drive = rng.normal(size=(1, problem.gates, 4))
    lattice = np.array(list(product((-1, -0.3, 0.4, 1), repeat=problem.blocks)))
    points = centre + radius * lattice[..., None]
    bounds = intervals.step(np, cell, centre, abs(radius), drive)
    exact = intervals.step(np, cell, points, 0 * points, drive)
    for (middle, spread), (values, _) in zip(bounds, exact, strict=True):
        np.testing.assert_allclose(values.max(0), (middle + spread)[0])
        np.testing.assert_allclose(values.min(0), (middle - spread)[0])


@each_cell
@pytest.mark.parametrize("task", [SUM, LAST_BIT, from_regex("(0(01)*1)*")])
def test_a_proved_network_is_right_in_pytorch_and_stays_in_its_boxes(cell, task):
    (run,) = train_proved(task, "tracking", cell=cell, restarts=0)
    assert check(run.verification.certificate, run.network, task, min_length=0).valid
    machine, rng = Classes.of(task), np.random.default_rng(0)
    table, wanted = np.array(machine.transitions), np.array(machine.outputs, float)
    boxes = closure(run.network, table, np.nan_to_num(wanted, nan=-1).astype(int))
    words = rng.integers(table.shape[1], size=(30, 16)).repeat(rng.integers(1, 12, 30), axis=0)
    state, source, kinds = np.zeros(16, int), len(table), boxes.kind_of.max() + 1
    for symbols, h, answers in zip(words, *in_torch(run.network, words), strict=True):
        move = source * kinds + boxes.kind_of[symbols]
        state = source = table[state, symbols]
        assert np.all((answers.numpy() == wanted[state]) | np.isnan(wanted[state]))
        assert np.all((boxes.low[move, : h.shape[1]] <= h) & (h <= boxes.high[move, : h.shape[1]]))


def test_boxes_do_not_close_for_another_language():
    (run,) = train(contains("111"), "tracking")
    for word, closes in (("111", True), ("1111", False), ("11", False)):
        dfa = contains(word)
        found = closure(run.network, dfa.transitions, list(map(int, dfa.accepting)))
        assert (found is not None) == closes


def test_a_restart_counts_its_epochs_too():
    done, brief = [], TRACKING.with_epochs(1)
    (run,) = train_proved(contains("0110"), brief, hidden=1, restarts=2, progress=done.append)
    assert (run.attempts, sum(done)) == (3, 3 * brief.epochs)


def test_symbols_that_act_alike_share_their_weights():
    wide = DFA([f"s{i}" for i in range(64)], [[1] + [0] * 63, [0] + [1] * 63], [True, False])
    (run,) = train_proved(wide, "tracking", restarts=0)
    assert run.verification.verdict == "proved"
    assert len(np.unique(run.network.drive, axis=0)) == 2


def test_pytorch_trains_a_group_of_seeds_to_proofs_and_counts_every_epoch():
    done = []
    runs = train_proved(LAST_BIT, "tracking", seeds="0:2", device="reference", progress=done.append)
    assert [(run.verification.verdict, run.attempts) for run in runs] == [("proved", 1)] * 2
    assert sum(done) == 2 * TRACKING.epochs


@each_cell
def test_a_gradient_never_reads_a_value_from_its_device(cell):
    schedule = TRACKING.schedule(TRACKING_LOSSES)
    assert reference.Trainer(Problem(SUM, cell, 4), schedule, [0, 1], "meta").gradient(0).is_meta


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_trains_to_a_proof():
    (run,) = train_proved(SUM, "tracking", device="cuda")
    assert run.verification.verdict == "proved"


def test_what_cannot_be_tracked_is_refused():
    with pytest.raises(InputError, match="use the recipe tracking"):
        train(SUM, "provable")
    with pytest.raises(InputError, match="go with no other loss"):
        replace(TRACKING, phases=(Phase(1, {"state": 1.0, "prefix": 1.0}),))


@pytest.fixture
def lengen(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lengen", *map(str, arguments)])
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr()

    return run


def test_several_classes_are_trained_and_measured(tmp_path, lengen):
    spec = {"alphabet": SUM.alphabet, "transitions": SUM.transitions, "outputs": SUM.outputs}
    (path := tmp_path / "sum.json").write_text(json.dumps(spec | {"start": 0}))
    options = ["--language", str(path), "--json"]
    printed = lengen("train", *options, "--recipe", "tracking", "--out", tmp_path / "runs")
    trained = json.loads(printed.out)
    assert trained["proved"] == [0] and "seed 0: proved after attempt 1" in printed.err
    measured = json.loads(lengen("measure", *trained["networks"], *options, "--lengths", 200).out)
    assert measured["accuracy_by_length"] == {"200": 1.0} and measured["counterexample"] is None


def test_a_refuted_network_is_not_ready(tmp_path, lengen):
    options = ["--recipe", "tracking", "--epochs", "1", "--hidden", "1", "--restarts", "1"]
    printed = lengen("train", "--language", "contains:0110", *options, "--out", tmp_path)
    assert "0 of 1 networks ready" in printed.out and "refuted seeds: 0" in printed.out
    assert "refuted after attempt 2" in printed.err


@pytest.mark.parametrize(("seconds", "shown"), [(-1, True), (3600, False)])
def test_a_log_gets_whole_lines_of_progress_if_it_is_slow(seconds, shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", seconds)
    with progress.Tally("epochs", 100) as tally:
        tally.add(50)
        tally.say("a note")
    printed = capsys.readouterr().err
    assert ("50/100 epochs" in printed) == shown and printed.splitlines()[-1] == "a note"


@pytest.mark.parametrize(
    ("wrong", "epochs"),
    [
        ([0, 0, 3, 2, 5, 1], 200),  # no fewer than none
        ([9, 8, 8, 7, 7, 7], 300),
        ([0, 3, 0, 3, 0, 3], 400),
    ],
)
def test_a_seed_is_given_up_once_it_stalls(monkeypatch, wrong, epochs):
    problem, counts, reached = Problem(SUM, "elman", 4), iter([*wrong, 0, 0]), []
    monkeypatch.setattr(training, "misplaced", lambda *_: next(counts))
    monkeypatch.setattr(training, "PATIENCE", 100)

    def run(first, stop):
        reached.append(stop)
        return problem.initial(0)[None]

    assert len([*training.until_closed(problem, run, 1, 400, lambda _: None)]) == 1
    assert reached[-1] == epochs


@each_cell
def test_training_leaves_no_transition_misplaced(cell):
    problem = Problem(LARGE, cell, 48)
    trainer = compiled.Trainer(problem, training.schedule(problem, TRACKING), 0)
    assert training.misplaced(problem, problem.initial(0)) > problem.states
    assert training.misplaced(problem, trainer.run(0, 100)) == 0
