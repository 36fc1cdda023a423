"""An argument that takes a language takes its string, and says what it wants of anything else."""

from pathlib import Path

import pytest
import torch

import lengen_core as lengen
from lengen_core import InputError, interpolator, rnn
from lengen_core.crasp.counting import walk_counts
from lengen_core.languages import Sample, contains, write_automaton
from lengen_core.rnn.margin import margin

NETWORK = rnn.read_network(Path(__file__).parent / "proofs" / "released" / "k3.safetensors")
SHORT = rnn.get_recipe("tracking").with_epochs(2)
CALLS = {
    "classify": lengen.classify,
    "compile_program": lambda language: lengen.compile_program(language).plan,
    "distinguish": lambda language: lengen.distinguish(language, "tomita:1"),
    "pin_down": interpolator.pin_down,
    "margin": lambda language: margin(NETWORK, language).value,
    "persistence": lambda language: rnn.persistence(NETWORK, language),
    "exhaustive_errors": lambda language: rnn.exhaustive_errors(NETWORK, language, 4).tolist(),
    "accuracy_by_length": lambda language: rnn.accuracy_by_length(NETWORK, language, [3]).to_json(),
    "measure": lambda language: lengen.measure(NETWORK, language, lengths=[3]).table.to_json(),
    "batches": lambda language: next(lengen.batches(language))[1].tolist(),
    "train": lambda language: next(lengen.train(language, SHORT)).network.weight_hh.tolist(),
    "train_proved": lambda language: next(lengen.train_proved(language, SHORT)).attempts,
    "walk_counts": lambda language: walk_counts(
        lengen.compile_program("crasp1:a=2,b=1,d=0"), language
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_string_or_a_path_stands_for_its_language(name, tmp_path):
    write_automaton(contains("1"), path := tmp_path / "a.json")
    assert CALLS[name]("contains:1") == CALLS[name](path) == CALLS[name](contains("1"))


@pytest.mark.parametrize(
    "wrong", [3, ["1"], NETWORK, torch.nn.Linear(1, 1)], ids=lambda x: type(x).__name__
)
@pytest.mark.parametrize("name", CALLS)
def test_another_kind_of_argument_is_told_what_is_wanted(name, wrong):
    with pytest.raises(InputError, match=f"is needed here.* not a {type(wrong).__name__}$"):
        CALLS[name](wrong)


@pytest.mark.parametrize("verb", [lengen.learn, lengen.solve])
@pytest.mark.parametrize("wrong", ["contains:1", contains("1"), 3])
def test_a_language_is_no_sample(verb, wrong):
    with pytest.raises(InputError, match=r"Sample\.complete\(language, length\)"):
        verb(wrong)


def test_a_sample_may_be_a_mapping_or_made_from_a_name():
    sample = Sample.complete("contains:1", 3)
    assert lengen.learn(dict(sample)).program == lengen.learn(sample).program == contains("1")


def test_two_strings_are_compared_as_the_command_compares_them(tmp_path):
    (path := tmp_path / "any.att").write_text("0 0 1\n0 0 2\n0\n")
    with pytest.raises(InputError, match="depend on the alphabet"):
        lengen.distinguish(str(path), "regex:.*")
    assert lengen.distinguish(str(path), "regex:.*", alphabet="12").equivalent
