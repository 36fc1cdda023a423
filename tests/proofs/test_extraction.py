"""The automaton that a model has learned."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from lengen_core import InputError, check, extract, parse_language
from lengen_core.certificates import extraction
from lengen_core.languages import Sample, contains, read_automaton
from lengen_core.languages.specification import Classes
from lengen_core.rnn import Network, save_network

PUBLISHED = Path(__file__).parents[3] / "shared/data/published"


@pytest.fixture(autouse=True)
def quick(monkeypatch, shorter_reading):
    monkeypatch.setattr("lengen_core.certificates.refuter.counts.counts", lambda _: ())


class Rule(nn.Module):
    def __init__(self, rule):
        super().__init__()
        self.rule = rule

    def forward(self, x):
        return self.rule(x.double())


@pytest.mark.parametrize(
    "dfa", [parse_language("tomita:5"), contains("ab", "abc"), contains("0110100111010001")]
)
def test_a_proved_network_gives_its_language_even_if_no_short_word_shows_it(built_network, dfa):
    found = extract(network := built_network(dfa, gain=10.0))
    assert found and found.automaton.distinguish(dfa) is None and found.right_up_to is None
    assert check(found.certificate, network, dfa) and "proved equal" in repr(found)
    assert "<svg" in found._repr_html_() and max(found.sizes.values()) <= dfa.minimise().states


def test_a_small_automaton_is_preferred_to_one_that_learns_the_errors(monkeypatch):
    monkeypatch.setattr(extraction, "_PATIENCE", 0)
    found = extract(Rule(lambda x: 9.5 * x.mean(1) - 1), "01")
    assert not found and found.automaton.distinguish(contains("1")) is None
    assert (found.right_up_to, len(found.counterexample), found.verdict) == (9, 10, "refuted")
    assert found.sizes[9] == 2 < found.sizes[10] and "up to length 9" in found.summary()[0]


def test_several_classes_and_an_honest_unknown():
    found = extract(Rule(lambda x: torch.eye(3)[x.sum(1).long() % 3]), "01", timeout=2)
    assert found.automaton == Classes(("0", "1"), ((0, 1), (1, 2), (2, 0)), (0, 1, 2))
    assert found.verdict == "unknown" and found.right_up_to >= 10


def test_a_class_that_is_never_given_is_no_obstacle():
    found = extract(Rule(lambda x: torch.eye(3)[x[:, -1].long()]), "01", timeout=0.5)
    assert found.automaton.outputs == (0, 1)


def test_the_sizes_are_those_of_an_exact_search_without_the_empty_word(monkeypatch):
    from lengen_core.interpolator import learn_dfa

    monkeypatch.setattr(extraction, "_LONGEST", 4)
    monkeypatch.setattr(extraction, "_refine", lambda *_: None)
    model = Rule(lambda x: (7 * x.cumsum(1).sum(1)).sin())
    sizes = extract(model, "01").sizes
    for length, states in sizes.items():
        words = [f"{n:b}"[1:] for n in range(2, 2 ** (length + 1))]
        labels = {w: bool(model(torch.tensor([[*map(int, w)]])) > 0) for w in words}
        assert learn_dfa(Sample.of(labels)).complexity == states
    assert sizes[4] > 4


def test_the_command(run):
    layer = np.float32([[-0.2, 5]]), np.float32([[3]]), *np.zeros((2, 1), np.float32)
    head = np.float32([[1]]), np.float32([-0.01]), np.float32([0])
    save_network(Network("elman", ("a", "b"), np.eye(2), *layer, *head), "w.safetensors")
    status, fields = run("extract w.safetensors --out a.dot --json")
    assert (status, fields["states"], fields["verdict"], fields["sizes"]["12"]) == (
        0,
        2,
        "proved",
        2,
    )
    assert read_automaton("a.dot").distinguish(contains("b", "ab")) is None
    assert run("extract w.safetensors --out a.dot")[0] == 0
    Path("mine.json").write_text("{}")
    for options in ("--out mine.json", "--out a.txt", "--plain", "--timeout 0", "--alphabet 01"):
        assert run(f"extract w.safetensors {options}")[0] == 2
    assert Path("mine.json").read_text() == "{}"
    with pytest.raises(InputError, match="alphabet"):
        extract(Rule(lambda x: x.sum(1)))


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the published networks are not beside us")
def test_a_published_gru_learned_tomita_6_up_to_length_7(monkeypatch):
    monkeypatch.setattr(extraction, "_PATIENCE", 0)
    model = runpy.run_path(str(PUBLISHED / "stacked.py"))["gru"]()
    model.load_state_dict(load_file(PUBLISHED / "tomita-6-gru.safetensors"))
    found = extract(model, "01")
    assert [found.sizes[n] for n in (6, 8, 10, 12)] == [3, 9, 41, 174]
    assert found.automaton.distinguish(parse_language("tomita:6")) is None
    assert (found.right_up_to, found.counterexample) == (7, "00000000")
