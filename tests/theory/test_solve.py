"""From a sample to a proved network, and what is left on disk when there is none."""

from pathlib import Path

import pytest

import lengen_core
from lengen_book.experiments.benchmarks import flare
from lengen_book.experiments.benchmarks.learning import mislabelled
from lengen_core.errors import InputWarning
from lengen_core.interpolator import Explanation
from lengen_core.interpolator.automata.noise import answer_with
from lengen_core.languages import Sample, contains, words, write_sample
from lengen_core.runs import solving

CHECK = "check out/certificate.json out/network.safetensors --json --min-length 0 --language"


def test_a_folder_becomes_files_that_check(lengen):
    language = flare.LANGUAGES["cycle-navigation"]
    flare.write_folder(Path("task"), flare.examples(language, 1200, 8, 0))
    _, found = lengen("solve task --out out --json")
    assert (found["verdict"], found["states"], found["warnings"]) == ("proved", 7, [])
    assert "equals the learned automaton" in found["statement"]
    assert lengen_core.parse_language(found["automaton"]) == language
    assert lengen(f"{CHECK} {found['automaton']}")[1]["valid"]


def test_the_proof_is_of_the_learned_automaton_and_no_other(lengen):
    sample, flipped = mislabelled(Sample.complete(contains("11"), 7), 4, 0)
    write_sample(sample, "s.csv")
    _, found = lengen("solve s.csv --max-errors 4 --cell gru --out out --json")
    assert found["verdict"] == "proved" and set(found["suspects"]) == flipped
    assert lengen(f"{CHECK} contains:11")[1]["valid"]
    assert lengen(f"{CHECK} contains:111")[0] == 1


def test_a_bound_for_fewer_errors_does_not_make_the_choice_optimal(lengen, monkeypatch):
    """With as many errors as "contains 00" makes, one state would do."""
    write_sample(sample := Sample.complete(contains("11"), 6), "s.csv")
    chosen = Explanation(contains("00"), (), answer_with(sample, contains("11"), 3), 1.0)
    monkeypatch.setattr(solving, "explain", lambda *_, **__: chosen)
    _, found = lengen("solve s.csv --noisy --out out --json")
    assert (found["states"], found["smallest_fit"], found["optimal"]) == (3, 3, False)
    assert found["errors"] == sample.errors(contains("00")) > sum(not label for _, label in sample)


def test_several_classes_are_solved(lengen):
    write_sample(Sample.of({word: word.count("1") % 3 for word in words("01", 6)}), "s.csv")
    assert "proved: the network equals the learned automaton" in lengen("solve s.csv --out out")[1]
    assert lengen(f"{CHECK} out/automaton.json")[1]["valid"]
    assert lengen("solve s.csv --out out --json")[1]["verdict"] == "proved"  # over its own files


def test_an_unproved_network_has_no_certificate_beside_it(lengen):
    write_sample(Sample.complete(contains("0110"), 9), "s.csv")
    Path("out").mkdir()
    for name in ("certificate.json", "notes.txt"):
        Path("out", name).write_text("older")
    _, found = lengen("solve s.csv --hidden 1 --restarts 0 --out out --json --force")
    assert (found["verdict"], found["certificate"], found["attempts"]) == ("refuted", None, 1)
    assert found["statement"] is None
    kept = sorted(path.name for path in Path("out").iterdir())
    assert kept == ["automaton.json", "network.safetensors", "notes.txt"]


def test_a_fit_by_rote_is_flagged_and_a_huge_one_is_not_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(solving, "MOST_STATES", 2)
    with pytest.warns(InputWarning, match="weak evidence for an automaton with 3 states"):
        found = lengen_core.solve(Sample.complete(contains("11"), 4), tmp_path)
    assert (found.verdict, found.network, list(found.files)) == ("unknown", None, ["automaton"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("s.csv --cell rnn", "unknown cell"),
        ("s.csv --hidden 0", "hidden must be"),
        ("s.csv --seed -1", "seeds must"),
        ("s.csv --noisy --max-errors 1", "not both"),
        ("missing.csv", "No such file"),
        ("out/automaton.json", "is the sample itself"),
    ],
)
def test_bad_input_is_refused_before_learning_and_overwrites_nothing(lengen, arguments, message):
    text = '{"word": "0", "label": 1}\n'
    Path("out").mkdir()
    for name in ("s.csv", "out/automaton.json"):
        Path(name).write_text(text)
    status, printed = lengen(f"solve {arguments} --out out --force")
    assert status == 2 and message in printed and "learning" not in printed
    assert Path("out/automaton.json").read_text() == text
