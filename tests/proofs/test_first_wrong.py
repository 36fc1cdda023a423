"""The first wrong length or its bracket, the tasks, and how a result shows itself."""

import csv
import runpy
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from lengen_core import InputError, check, parse_language, verify
from lengen_core.certificates import portfolio
from lengen_core.certificates.budget import Budget
from lengen_core.certificates.refuter.hard_words import look_for_shorter
from lengen_core.certificates.refuter.module import ModuleTarget
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.languages import contains
from lengen_core.languages.alphabets import powers
from lengen_core.languages.tasks import allowed
from lengen_core.rnn import Network, read_module
from lengen_core.rnn.layers import prefix_logits
from lengen_core.rnn.reading.graphs.reader import read_graph

PUBLISHED = Path(__file__).parents[3] / "shared/data/published"
NO_00 = "regex:(1|01)*0?"
torch.manual_seed(0)  # for the modules that are built on import


@pytest.fixture(autouse=True)
def quick(monkeypatch, shorter_reading):
    monkeypatch.setattr("lengen_core.certificates.refuter.counts.counts", lambda _: ())


class Rule(nn.Module):
    def __init__(self, rule):
        super().__init__()
        self.rule, self.one = rule, nn.Parameter(torch.ones(()))

    def forward(self, x):
        return self.rule(x * self.one)


class Recurrent(nn.Module):
    def __init__(self, outputs, layers=1, last=lambda logits: logits):
        super().__init__()
        self.embed, self.head, self.last = nn.Embedding(2, 3), nn.Linear(4, outputs), last
        self.rnn = nn.GRU(3, 4, layers, batch_first=True)

    def forward(self, x):
        return self.last(self.head(self.rnn(self.embed(x))[0]))


def leak(keep):
    """Right for contains:1 until a 1 has faded below a half."""

    def rule(x):
        states = [0 * x[:, 0]]
        for bit in x.unbind(1):
            states.append(bit + (1 - bit) * keep * states[-1])
        return torch.stack(states[1:], 1) - 0.5

    return Rule(rule)


def test_a_gap_that_is_cheap_to_close_is_closed(monkeypatch):
    monkeypatch.setattr(portfolio, "_LISTING", 0.25)
    found = verify(leak(0.5 ** (1 / 16.5)), "contains:1")
    assert (found.right_up_to, found.wrong_at, found.shortest) == (17, 18, True)
    assert found.family == "1 0^17" and "first wrong length: 18" in found.summary()[2]
    assert [n for n, margin in found.margins.items() if margin < 0] == [18]
    assert found.margins[1] == pytest.approx(0.5) and found.sparkline[::17] == "█x"


def test_a_gap_that_is_not_stays_a_bracket():
    found = verify(Rule(lambda x: 300.5 * x.mean(1) - 1), "contains:1")
    assert 8 <= found.right_up_to <= 21 and found.wrong_at >= 301 and not found.shortest
    assert f"not known (right on every word up to length {found.right_up_to}," in found.bracket
    assert len(found.margins) == 24 and min(found.margins, key=found.margins.get) == found.wrong_at
    assert len(repr(found)) < 200 and "<img" in found._repr_html_()


def test_a_shorter_word_is_sought_at_other_lengths():
    """It errs on words of ones alone, at the lengths 100 and from 60 to 90."""

    def rule(x):
        wrong = x.shape[1] == 100 or 60 <= x.shape[1] <= 90
        return 1 - 2 * wrong * x.prod(1)

    target = ModuleTarget(read_module(Rule(rule)), contains(""), "label", 1, Budget())
    refuter = Refuter(target)
    assert refuter.confirm(np.ones(100, int))
    look_for_shorter(refuter, 9)
    assert len(refuter.word) == 60


def test_lengths_that_were_left_out_are_not_called_right():
    model = Rule(lambda x: 0 * x.sum(1) - 1)
    assert verify(model, "contains:1").right_up_to == 0
    assert verify(model, "contains:1", min_length=5).right_up_to is None
    assert "from length 3 up to length 3" in verify(model, "contains:1111", min_length=3).bracket
    assert verify(leak(1.0), "contains:1", effort=0.2).right_up_to >= 8


@pytest.mark.parametrize("length", [9, 10, 11])
def test_a_prefix_stands_for_no_word_on_which_the_model_does_otherwise(length):
    def rule(x):
        return (4 * x.cummax(1).values - 2) * (-1 if x.shape[1] == length else 1)

    found = verify(Rule(rule), "contains:1")
    assert (found.right_up_to, found.wrong_at) == (length - 1, length)


@pytest.mark.parametrize("eos", [None, "E"])
def test_nor_does_it_where_the_model_looks_ahead_on_a_rare_word(eos):
    """It accepts a word that ends in 1000001 and has no more, by the marker or by padding."""
    key = torch.tensor([1.0, 0, 0, 0, 0, 0, 1, 2])

    def rule(x):
        padded = nn.functional.pad(x, (7, 0) if eos else (6, 1), value=2)
        return (padded.unfold(1, 8, 1) == key).all(2).to(x) - 0.5 + 0 * x

    found = verify(Rule(rule), "regex:.+1000001|11111111", eos=eos)
    assert (found.counterexample, found.right_up_to) == ("1000001", 6)


def test_a_network_that_magnifies_rounding_is_not_called_right_past_its_float32_error():
    """A tent map. In float64 its orbit stays off zero for longer than in float32."""
    weights = np.float32([[0], [0]]), np.float32([[2, -4], [2, -4]]), np.float32([0, -0.5])
    head = np.float32([[2, -4]]), np.float32([-0.002])
    start = np.array([0.3141592653589793, 0])
    network = Network("elman", ("a",), np.eye(1), *weights, 0 * weights[2], *head, start, "relu")
    logits = prefix_logits(network, np.zeros((1, 60), int))[1:, 0, 0]
    first = 1 + int((logits <= 0).int().argmax())
    assert 10 < verify(network, contains("", "a"), effort=0.1).right_up_to < first


def test_a_sigmoid_that_rounds_to_a_half_is_not_refuted_by_its_logit():
    model = Recurrent(1, last=torch.sigmoid)
    model.head.weight.data[:], model.head.bias.data[:] = 0, 1e-9
    assert model(torch.zeros(1, 1).long()).item() == 0.5
    assert verify(model, contains("").complement(), effort=0.5).verdict == "unknown"


@pytest.mark.parametrize(("task", "outputs"), [("label", 1), ("next-set", 3), ("next-symbol", 2)])
def test_the_step_gives_the_answers_of_the_module(task, outputs):
    torch.manual_seed(0)
    box, words = read_module(Recurrent(outputs, 2)), np.array([*product((0, 1), repeat=7)])
    target = ModuleTarget(box, parse_language("tomita:4"), task, 1, Budget())
    plain, target.graph = target.answers(words, 3), read_graph(box)
    stepped = target.answers(words, 3, listed=True)
    assert np.allclose(plain.margins, stepped.margins, atol=1e-5)
    assert np.array_equal(plain.wrong, stepped.wrong) and np.ptp(plain.classes) > 0


def test_a_sampled_error_is_found_before_any_tracing(monkeypatch):
    monkeypatch.setattr(portfolio._Case, "subject", None)
    monkeypatch.setattr(portfolio, "_stages", None)
    fades = Rule(lambda x: (4 * x.cummax(1).values - 2) * (60 - torch.ones_like(x).cumsum(1)))
    assert verify(fades, "contains:1").verdict == "refuted"


@pytest.mark.parametrize(
    ("word", "between", "family"),
    [
        ("1" + "0" * 1514, "", "1 0^1514"),
        ("11" + "01" * 20 + "1", "", "1 (10)^20 11"),
        ("0110", "", "0110"),
        (["up"] * 12 + ["down"], " ", "up^12 down"),
    ],
)
def test_a_long_word_is_shown_as_a_family(word, between, family):
    assert powers(word, between) == family


def trained(task, steps, language=NO_00):
    """A GRU that is taught what may follow the prefixes of a language."""
    torch.manual_seed(0)
    dfa, model = parse_language(language), Recurrent(3)
    words = np.array([*product((0, 1), repeat=5)])
    sets = torch.tensor(allowed(dfa)[dfa.along(words)[:, 1:]]).float()
    asked, optimiser = sets.any(2), torch.optim.Adam(model.parameters(), 0.1)
    loss = nn.BCEWithLogitsLoss() if task == "next-set" else nn.CrossEntropyLoss()
    likely = sets * torch.tensor([4.0, 1, 1])
    targets = sets if task == "next-set" else likely / likely.sum(2, keepdim=True)
    for _ in range(steps):
        optimiser.zero_grad()
        loss(model(torch.tensor(words))[asked], targets[asked]).backward()
        optimiser.step()
    return model


@pytest.mark.parametrize("task", ["next-set", "next-symbol"])
def test_a_trained_model_is_proved_and_one_trained_on_another_language_refuted(task):
    found = verify(model := trained(task, 200), NO_00, task=task)
    assert found and found.certificate.claim == task and "0, 1, the end" in found.reason
    assert check(found.certificate, model, NO_00, task=task) and "<svg" in found._repr_html_()
    assert not check(found.certificate, model, "tomita:4", task=task)
    other = "next-symbol" if task == "next-set" else "next-set"
    assert not check(found.certificate, model, NO_00, task=other)

    found = verify(model := trained(task, 200, "regex:(0|1)*"), NO_00, task=task)
    sets = allowed(dfa := parse_language(NO_00))[dfa.run(found.counterexample)]
    logits = model(torch.tensor([[int(bit) for bit in found.counterexample]]))[0, -1]
    assert "come next" in found.reason
    assert (logits > 0).tolist() != [*sets] if task == "next-set" else not sets[logits.argmax()]


@pytest.mark.parametrize(
    ("model", "language", "options", "cause"),
    [
        (Recurrent(3), "tomita:4", {}, "3 outputs.*--task next-symbol"),
        (Recurrent(2), "task:S3", {"alphabet": None}, "inputs|forward raises|6 classes"),
        (Recurrent(2), "tomita:4", {"task": "next-set"}, "one for each of 0, 1, and one"),
        (Recurrent(1), "tomita:4", {"task": "next-symbol"}, "1 output,"),
        (Recurrent(5), "tomita:4", {"task": "next-symbol"}, "5 outputs"),
        (Recurrent(3, last=torch.sigmoid), "tomita:4", {"task": "next-set"}, "before any sigmoid"),
        (Recurrent(3, last=nn.LogSoftmax(-1)), "tomita:4", {"task": "next-set"}, "logarithms"),
        (Recurrent(3), "crasp1:a=2,b=1,d=0", {"task": "next-set"}, "finite automaton"),
        (Recurrent(3), "tomita:4", {"task": "next"}, "choose label, next-set"),
        (Recurrent(3), "tomita:4", {"task": "next-set", "claim": "confinement"}, "neither"),
        ("tomita:4", Recurrent(1), {}, "a language is needed"),
        (Recurrent, "tomita:4", {}, "a model is needed.*call it"),
        (Recurrent(1).state_dict(), "tomita:4", {}, "a model is needed.*load it"),
        (Recurrent(1), "tomita:4", {"timeout": "3"}, "timeout must be"),
    ],
)
def test_a_model_that_does_not_fit_the_task_is_refused(model, language, options, cause):
    with pytest.raises(InputError, match=cause):
        verify(model, language, **options)


def test_an_alphabet_in_another_order_than_the_automatons_is_the_models():
    model = Recurrent(2)
    model.head.weight.data[:], model.head.bias.data[:] = 0, torch.tensor([1.0, 0])
    ones = parse_language("regex:1*")
    assert verify(read_module(model, "10", symbols="10"), ones, task="next-symbol", alphabet="10")


def test_check_says_what_it_wants_in_place_of_a_result():
    found = verify(model := Recurrent(1), "tomita:4")
    with pytest.raises(InputError, match=r"the \.certificate of a proved result"):
        check(found, model, "tomita:4")


def test_outputs_are_not_guessed_to_be_in_another_order_than_the_inputs():
    with pytest.raises(InputError, match="inputs are in the order 1, 0"):
        verify(read_module(Recurrent(3), "01", symbols="10"), "tomita:4", task="next-symbol")


def test_the_command_takes_a_task_and_tells_the_bracket(run):
    source = Path(__file__).read_text().partition("class Recurrent")[2].partition("def leak")[0]
    factory = "def model():\n    return Recurrent(3)\n"
    Path("m.py").write_text(f"from torch import nn\nclass Recurrent{source}{factory}")
    save_file(trained("next-set", 50, "regex:(0|1)*").state_dict(), "w.safetensors")
    line = "verify w.safetensors --module m.py:model --language tomita:4"
    assert run(line)[0] == 2
    fields = run(f"{line} --task next-set --json")[1]
    assert (fields["counterexample"], fields["right_up_to"], fields["wrong_at"]) == ("00", 1, 2)


def test_a_state_space_layer_with_a_three_factor_einsum_is_read():
    class Selective(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.head = nn.Embedding(2, 6), nn.Linear(4, 1)

        def forward(self, x):
            step, b, u = self.embed(x).chunk(3, -1)
            drive = torch.einsum("bld,bln,bld->bldn", step.sigmoid(), b, u)
            state = 0 * drive[:, 0]
            for each in drive.unbind(1):
                state = 0.5 * state + each
            return self.head(state.flatten(1)) + 100

    torch.manual_seed(0)
    assert verify(Selective(), contains("").over("01"))


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the published networks are not beside us")
def test_published_networks_get_their_first_wrong_lengths(monkeypatch):
    monkeypatch.setattr(portfolio, "_CHEAP", 60)
    factories = runpy.run_path(str(PUBLISHED / "stacked.py"))
    for row in csv.DictReader((PUBLISHED / "expected.csv").read_text().splitlines()):
        if (right := int(row["right_up_to"])) < 12:  # the others take seconds each
            model = factories[row["module"].partition(":")[2]]()
            model.load_state_dict(load_file(PUBLISHED / row["file"]))
            found = verify(model, row["language"])
            assert (found.right_up_to, found.wrong_at) == (right, right + 1)
