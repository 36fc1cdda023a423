"""Modules that are only searched, languages that it cannot take, and `--module`."""

import csv
import json
import runpy
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from lengen_core import InputError, InputWarning, check, deadlines, parse_language, verify
from lengen_core.certificates import portfolio
from lengen_core.languages import Grammar, contains, from_regex
from lengen_core.languages.specification import Classes
from lengen_core.rnn import accuracy_by_length, from_module, read_module, save_network
from lengen_core.rnn.reading import black_box
from lengen_core.rnn.reading.checkpoints import read_checkpoint
from lengen_core.rnn.reading.factories import load_module
from lengen_core.specs import parse_specification

SHARED = Path(__file__).parents[3] / "shared/data/models"
HAS_1 = contains("1")
SOURCE = """
import torch
from torch import nn

class Mean(nn.Module):
    def __init__(self):
        super().__init__()
        self.bar = nn.Parameter(torch.zeros(1))

    def forward(self, x):
        print("chatter")
        return 100 * (x.to(self.bar).mean(1) - self.bar)

class Latch(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn, self.head = nn.RNN(2, 1, bias=False, batch_first=True), nn.Linear(1, 1)

    def forward(self, x):
        return self.head(self.rnn(torch.eye(2)[x])[0])

def broken():
    return 1 / 0

def number():
    return 3
"""


@pytest.fixture(autouse=True)
def search_alone(monkeypatch, shorter_reading):
    """Leave out the walk over counts, which has its own tests and is slow to load."""
    monkeypatch.setattr("lengen_core.certificates.refuter.counts.counts", lambda _: ())


class Rule(nn.Module):
    """A module whose logits are a function of the symbol numbers, as floats."""

    def __init__(self, rule):
        super().__init__()
        self.rule, self.one, self.drop = rule, nn.Parameter(torch.ones(())), nn.Dropout()

    def forward(self, x):
        return self.rule(self.drop(x * self.one))


def has_1(x):
    return 4 * x.cummax(1).values - 2


def diluted(x):
    """The mean forgets a lone 1 from length 41 on."""
    return 40.5 * x.mean(1) - 1


class Latch(nn.Module):
    """One unit that is right for `contains:1`, with room for steps that have no weights."""

    def __init__(self, before=lambda x: x, after=lambda h: h[:, -1]):
        super().__init__()
        self.before, self.after = before, after
        self.rnn, self.head = nn.RNN(2, 1, bias=False, batch_first=True), nn.Linear(1, 1)
        self.load_state_dict(latch_weights())

    def forward(self, x):
        fed = torch.eye(2).to(self.head.weight)[self.before(x)]
        return self.head(self.after(self.rnn(fed)[0]))


def latch_weights():
    values = {"rnn.weight_ih_l0": [[-0.2, 5.0]], "rnn.weight_hh_l0": [[3.0]]}
    values |= {"head.weight": [[1.0]], "head.bias": [-0.01]}
    return {name: torch.tensor(value) for name, value in values.items()}


@pytest.mark.parametrize(
    "layout",
    [
        lambda y: y,
        lambda y: y[:, -1],
        lambda y: y[..., None].squeeze(),
        lambda y: (torch.stack([-y, y], 2), None),
        lambda y: {"logits": torch.stack([-y, y], 1)},
        lambda y: torch.cat([-y[:, :1], y], 1)[..., None],
    ],
)
def test_every_layout_of_logits_gives_the_shortest_word(layout):
    module = Rule(lambda x: layout(has_1(x)))
    found = verify(module, contains("11"))
    assert (found.verdict, found.counterexample, found.shortest) == ("refuted", "1", True)
    assert verify(module, contains("11"), min_length=3).counterexample == "001"
    assert verify(module, HAS_1, effort=0.02).verdict == "unknown"


def test_a_long_error_is_shrunk_and_confirmed_and_the_module_is_left_alone():
    module, generator = Rule(diluted), torch.get_rng_state()
    found = verify(module, HAS_1)
    assert sorted(found.counterexample) == ["0"] * 40 + ["1"] and not found.shortest
    assert "float32 and float64" in found.reason and "0 as 0, 1 as 1" in found.network
    assert module.training and module.one.dtype == torch.float32
    assert torch.equal(generator, torch.get_rng_state())


def test_a_right_module_is_unknown_with_what_was_tested():
    found = verify(Rule(has_1), HAS_1, effort=0.2)
    assert (found.verdict, found.proved_to, found.certificate) == ("unknown", None, None)
    for said in (
        f"every word of length 1 to {found.right_up_to}",
        "pumped",
        "boundary",
        "guided",
        "cummax",
    ):
        assert said in found.reason
    assert found == verify(Rule(has_1), HAS_1, effort=0.2)
    assert "no word was tested" in verify(Rule(diluted), HAS_1, claim="confinement").reason


def test_only_the_answer_on_the_whole_word_counts():
    def garbled(x):
        y = has_1(x)
        return torch.cat([-y[:, :-1], y[:, -1:]], 1) if x.shape[1] > 12 else y

    found = verify(Rule(garbled), HAS_1, effort=0.1)
    assert found.verdict == "unknown" and "but" not in found.reason.partition(". ")[0]


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: has_1(x) * (-1 if x.dtype == torch.float32 else 1),
        lambda x: has_1(x) * (-1 if len(x) > 1 and x.shape[1] == 3 else 1),
        lambda x: has_1(x) * torch.nan,
    ],
)
def test_what_is_not_confirmed_is_no_counterexample(rule):
    found = verify(Rule(rule), HAS_1, effort=0.01)
    assert found.verdict == "unknown" and "only in a batch or in one precision" in found.reason


def test_the_margin_leads_to_a_word_that_no_sample_holds():
    key = torch.tensor([float(bit) for bit in "011010001101110010100111"])

    def lock(x):
        tail = nn.functional.pad(x, (24, 0), value=2)[:, -24:]
        return (tail != key).sum(1).to(x) - 0.5

    found = verify(Rule(lock), from_regex("(0|1)*"), effort=5)
    assert found.counterexample == "011010001101110010100111"


def test_a_greatest_length_is_found_and_reported():
    def limited(x, rule=has_1):
        assert x.shape[1] <= 45, "too long"
        return rule(x)

    assert "length 46 forward raises Asser" in verify(Rule(limited), HAS_1, effort=0.6).reason
    assert verify(Rule(lambda x: limited(x, diluted)), HAS_1).verdict == "refuted"
    with pytest.warns(InputWarning, match="length 100 was not measured"):
        table = accuracy_by_length(Rule(limited), HAS_1, [100, 20], count=5)
    assert table.loc[100].isna().all() and (table.loc[20] == 1).all()


@pytest.mark.parametrize(("timeout", "price"), [(1, 1e-6), (10, 1e-6), (10, 1e-4)])
def test_a_quadratic_model_keeps_to_the_timeout(monkeypatch, timeout, price):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    def costly(x):
        clock.now += 0.05 + price * int(x.numel() * x.shape[1])
        return has_1(x)

    clock = Clock()
    for part in (deadlines, black_box):
        monkeypatch.setattr(part, "time", clock)
    assert verify(Rule(costly), HAS_1, timeout=timeout).verdict == "unknown"
    assert timeout / 2 < clock.now < timeout + 2


def balanced_to(depth):
    """Right for the Dyck language, with 0 opening, on words nested no deeper than `depth`."""

    def rule(x):
        level = (1 - 2 * x).cumsum(1)
        return 2.0 * ((level >= 0).all(1) & (level <= depth).all(1) & (level[:, -1] == 0)) - 1

    return Rule(rule)


def test_languages_that_are_not_regular():
    dyck = Grammar.parse("S -> 0 S 1 S | ε")
    assert verify(balanced_to(12), dyck).counterexample == "0" * 13 + "1" * 13
    assert verify(balanced_to(999), dyck, effort=0.02).verdict == "unknown"

    program = parse_language("crasp1:a=2,b=1,d=0")
    nearly = Rule(lambda x: (2 * x - 1.05).sum(1))
    word = verify(nearly, program).counterexample
    assert program.accepts(word) and 1.05 * len(word) >= 2 * word.count("1")
    found = verify(nearly, lambda word: 2 * word.count("b") > len(word), alphabet="ab")
    assert 2 * found.counterexample.count("b") == len(found.counterexample) + 1
    assert "finite automaton" in verify(Latch(), HAS_1.accepts, alphabet="01", effort=0.01).reason


def test_several_classes_and_null(tmp_path):
    record = {"alphabet": ["b", "a"], "start": 2, "transitions": [[0, 1], [1, 2], [2, 0]]}
    (tmp_path / "a.json").write_text(json.dumps(record | {"outputs": [None, 2, 0]}))
    task = parse_specification(str(tmp_path / "a.json"))
    assert isinstance(task, Classes)
    assert [task.over("ab").output(word) for word in ("b", "ab", "aa")] == [0, None, 2]

    def counting(most):
        return Rule(lambda x: torch.eye(3)[x.sum(1).clamp(max=most).long() % 3])

    assert verify(counting(10**6), task, effort=0.05).verdict == "unknown"
    found = verify(counting(21), task)
    assert found.counterexample == "a" * 23 and "class 0 on a word of class 2" in found.reason
    assert accuracy_by_length(counting(21), task, [20])["uniform"].tolist() == [1]


def test_pooling_is_never_proved_away():
    module = Latch(after=lambda h: h.mean(1))
    assert verify(module, HAS_1).verdict == "refuted"
    proof = verify(from_module(Latch()), HAS_1).certificate
    assert "no certificate covers" in check(proof, module, HAS_1).reason


@pytest.mark.parametrize(
    ("module", "language", "cause"),
    [
        (Rule(lambda x: x.view(3, 3, 3, 3, 3)), HAS_1, "forward raises RuntimeError"),
        (Rule(lambda x: x.sum()), HAS_1, "gives the shape"),
        (Rule(lambda x: x.cumsum(0)), HAS_1, "depends on the batch"),
        (Rule(has_1), len, "needs an alphabet"),
        (Rule(has_1), 1, "a language is needed"),
    ],
)
def test_what_cannot_be_searched_is_bad_input(module, language, cause):
    with pytest.raises(InputError, match=cause):
        verify(module, language)


def test_an_output_between_0_and_1_is_read_by_what_made_it_or_refused():
    clamped = Rule(lambda x: has_1(x).clamp(0.1, 0.9))
    with pytest.raises(InputError, match="--threshold 0 or"):
        verify(clamped, HAS_1)
    assert verify(read_module(clamped, threshold=0), HAS_1).counterexample == "0"
    assert verify(read_module(clamped, threshold=0.5), contains("11")).counterexample == "1"
    found = verify(Rule(lambda x: has_1(x).sigmoid()), contains("11"))
    assert found.counterexample == "1" and "a probability over 0.5 accepts" in found.network
    small = Latch()
    small.head.weight.data[:], small.head.bias.data[:] = 0.1, 0.5
    assert verify(small, HAS_1).counterexample == "0"


def test_a_plain_module_is_not_guessed_to_follow_an_unsorted_alphabet():
    with pytest.raises(InputError, match="symbols="):
        verify(Latch(), backwards := HAS_1.over("10"))
    for symbols, verdict in (("01", "proved"), ("10", "refuted")):
        assert verify(read_module(Latch(), "10", symbols=symbols), backwards).verdict == verdict


@pytest.fixture
def files(run):
    Path("m.py").write_text(SOURCE)
    save_file({"bar": torch.tensor([1 / 20.5])}, "mean.safetensors")
    save_file(latch_weights(), "latch.safetensors")


def test_the_option_module(run, files):
    latch = "latch.safetensors --module m.py:Latch --language contains:1"
    mean = "mean.safetensors --module m.py:Mean --language contains:1"
    assert run(f"verify {latch} --certificate p.json --json")[1]["verdict"] == "proved"
    assert (run(f"check p.json {latch}")[0], run(f"check p.json {mean}")[0]) == (0, 1)
    assert run(f"verify {latch} --alphabet 10 --json")[1]["verdict"] == "refuted"
    _, found = run(f"verify {mean} --json")
    assert (len(found["counterexample"]), found["proved_to"], found["warnings"]) == (21, None, [])
    _, found = run(f"verify {mean} --symbols 0,1,s --bos s --json")
    assert found["counterexample"] == "0" and "with s first" in found["network"]
    _, found = run(f"measure {mean} --lengths 20,30 --count 5 --json")
    assert [row["late"] for row in found["accuracy_by_kind"].values()] == [1, 0]
    assert (len(found["counterexample"]), found["margin"]) == (21, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--module m.py", "FILE.py:FACTORY"),
        ("--module no.py:Mean", "no.py: no such file"),
        ("--module m.py:Other", "m.py: defines no Other"),
        ("--module m.py:broken", "m.py: line 23 raised ZeroDivisionError"),
        ("--module m.py:number", "not a torch.nn.Module"),
        ("--module m.py:Latch", 'does not fit m.py:Latch: Missing key(s) in state_dict: "rnn'),
        ("--module m.py:Mean --nonlinearity relu", "do not go with --module"),
        ("--module m.py:Mean --certificate m.py", "is an input"),
        ("", "--module FILE.py:FACTORY`, or"),
        ("--plain", "give --module"),
    ],
)
def test_a_bad_module_is_one_line(run, files, options, cause):
    status, said = run(f"verify mean.safetensors --language contains:1 {options}")
    assert status == 2 and cause in said


def test_measure_finds_a_memory_that_fades(run):
    module = Latch()
    with torch.no_grad():
        module.rnn.weight_ih_l0[:], module.rnn.weight_hh_l0[:] = torch.tensor([[0.0, 3.0]]), 0.87
    save_network(from_module(module), "w.safetensors")
    _, found = run("measure w.safetensors --language contains:1 --lengths 15 --json")
    assert found["accuracy_by_length"] == {"15": 1}
    word = found["counterexample"]
    assert word.rstrip("0") == "1" and module(torch.tensor([[*map(int, word)]])) < 0


def test_accuracy_by_length_takes_a_program_and_names_what_it_cannot_take():
    table = accuracy_by_length(parse_language("crasp1:a=2,b=1,d=0"), HAS_1, [9], count=5)
    assert (table.loc[9, "rejected"], table.loc[9, "late"]) == (1, 0)
    assert (accuracy_by_length(Latch(), HAS_1, [9], count=5) == 1).all(axis=None)
    with pytest.raises(InputError, match="cannot measure a str"):
        accuracy_by_length("w.pt", HAS_1)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared models are not beside the project")
def test_the_wrong_shared_models_are_refuted(monkeypatch):
    monkeypatch.setattr(portfolio._Case, "subject", None)  # tracing each takes a second or more
    classes = runpy.run_path(str(SHARED / "models.py"))
    for row in csv.DictReader((SHARED / "expected.csv").read_text().splitlines()):
        module, task = eval(row["model"], classes), parse_specification(str(SHARED / row["task"]))
        module.load_state_dict(load_file(SHARED / row["file"]))
        if row["truth"] == "wrong":
            word = verify(module, task, effort=2).counterexample
            assert word, row
            logits = module.eval()(torch.tensor([[*map(task.alphabet.index, word)]]))
            last = logits.flatten(0, -2)[-1]
            assert int(last > 0 if len(last) == 1 else last.argmax()) != Classes.of(task).output(
                word
            )


def test_a_neighbour_of_the_file_comes_before_an_installed_namesake(tmp_path, monkeypatch):
    for folder, layer in (("installed", "Identity()"), ("own", "Embedding(2, 1)")):
        (tmp_path / folder).mkdir()
        source = f"from torch import nn\ndef make(): return nn.{layer}"
        (tmp_path / folder / "namesake.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path / "installed")
    (tmp_path / "own/f.py").write_text("from namesake import make")
    save_file(nn.Embedding(2, 1).state_dict(), tmp_path / "w.safetensors")
    module = load_module(f"{tmp_path}/own/f.py:make", read_checkpoint(tmp_path / "w.safetensors"))
    assert isinstance(module, nn.Embedding)
