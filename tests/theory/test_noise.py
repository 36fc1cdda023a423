"""Wrong labels and several classes, against enumeration."""

import random
from itertools import product
from pathlib import Path

import pytest

from lengen_book.experiments.benchmarks.learning import mislabelled
from lengen_book.experiments.theory.traces import sparse_sample
from lengen_core import learn
from lengen_core.errors import InputError
from lengen_core.interpolator import Automata, learn_dfa
from lengen_core.interpolator.automata import annealing
from lengen_core.interpolator.automata.red_blue import EXHAUSTED, Search
from lengen_core.languages import Sample, contains, random_dfa, words, write_sample
from lengen_core.languages.specification import Classes
from lengen_core.specs import parse_specification

TABLES = {n: {dfa.transitions for dfa in Automata().programs(n)} for n in (1, 2, 3)}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(annealing, "WORK", annealing.WORK // 30)


def fewest_errors(pairs, states):
    """Over every table of this size, with each state given its commonest label."""

    def errors(table):
        ends = Classes(("0", "1"), table, tuple(range(states)))
        votes = [[y for word, y in pairs if ends.output(word) == q] for q in range(states)]
        return sum(len(v) - max(map(v.count, v), default=0) for v in votes)

    return min(map(errors, TABLES[states]))


def random_pairs(seed, classes, count):
    """Short words, so that some occur twice and with two labels."""
    rng, pool = random.Random(seed), list(words("01", 4))
    return [(rng.choice(pool), rng.randrange(classes)) for _ in range(count)]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_search_with_errors_agrees_with_enumeration(classes):
    for seed, states in product(range(12), TABLES):
        pairs = random_pairs(seed, classes, 14)
        sample = Sample.of(pairs, noisy=True)
        least = min(fewest_errors(pairs, n) for n in range(1, states + 1))
        forced = len(pairs) - sum(max(pairs.count((w, y)) for y in range(3)) for w in dict(pairs))
        for errors in range(max(least - 1, forced, 1), least + 1):
            tree = Search(sample, errors)
            while (outcome := tree.run(10**6)) == EXHAUSTED and tree.limit < states:
                tree.restart(tree.limit + 1)
            assert (outcome != EXHAUSTED and tree.limit <= states) == (errors == least)
            if errors == least:
                assert len(sample.contradicted(tree.automaton())) <= errors


@pytest.mark.parametrize("seed", range(4))
def test_max_errors_gives_the_smallest_and_names_what_it_contradicts(seed):
    pairs = random_pairs(seed, 2 + seed % 2, 16)
    least = {states: fewest_errors(pairs, states) for states in TABLES}
    found = learn(Sample.of(pairs, noisy=True), max_errors=least[3])
    wrong = [word for word, y in pairs if Classes.of(found.program).output(word) != y]
    assert found.optimal and found.complexity == min(n for n in least if least[n] <= least[3])
    assert found.errors == len(wrong) <= least[3] and set(found.suspects) == set(wrong)


@pytest.mark.parametrize("wrong", [0, 12])
def test_noisy_finds_the_rule_and_the_flipped_words(wrong):
    target = random_dfa(5, seed=1)
    sample, flipped = mislabelled(sparse_sample(target, 600, seed=1), wrong, 0)
    found = learn(sample, noisy=True)
    assert (found.program, set(found.suspects), found.optimal) == (target, flipped, True)


def test_an_unfinished_search_is_not_optimal():
    sample, _ = mislabelled(sparse_sample(random_dfa(9, seed=2), 500, seed=2), 25, 0)
    found = learn(sample, max_errors=25, timeout=0)
    assert not found.optimal and found.lower_bound <= 9
    assert found.program is None or len(sample.contradicted(found.program)) <= 25


def test_plain_learn_points_to_a_few_wrong_labels(lengen):
    sample, flipped = mislabelled(Sample.complete(contains("11"), 8), 10, 0)
    write_sample(sample, "s.csv")
    _, exact = lengen("learn s.csv --json")
    assert exact["complexity"] > 20 and exact["suspects"] == []
    assert "with 3 contradicts only 10 of the labels" in exact["warnings"][0]
    for option in ("--noisy", "--max-errors 10"):
        _, found = lengen(f"learn s.csv {option} --json")
        assert (found["complexity"], found["optimal"], found["warnings"]) == (3, True, [])
        assert set(found["suspects"]) == flipped


def test_a_large_rule_with_right_labels_gets_no_hint():
    found = learn(Sample.complete(random_dfa(20, seed=0), 11))
    assert found.complexity == 20 and found.simpler is None


def test_a_word_with_both_labels_needs_errors_allowed(lengen):
    Path("s.csv").write_text("word,label\n0,1\n0,1\n0,0\n1,0\n1,1\n1,0\n")
    assert "has both labels; --noisy" in lengen("learn s.csv")[1]
    assert "alone make 2 errors" in lengen("learn s.csv --max-errors 1")[1]
    _, found = lengen("learn s.csv --max-errors 2 --json")
    assert (found["complexity"], found["errors"], found["suspects"]) == (2, 2, ["0", "1"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noisy": True, "max_errors": 1}, "not both"),
        ({"max_errors": -1}, "cannot be -1"),
        ({"kind": "cfg", "noisy": True}, "only the class dfa"),
        ({"kind": "cfg"}, "only automata have those"),
    ],
)
def test_options_that_make_no_sense(options, message):
    with pytest.raises(InputError, match=message):
        learn(Sample.of({"0": 0, "1": 2}), **options)


def test_several_classes_agree_with_enumeration():
    sizes = set()
    for seed in range(25):
        pairs = list(dict(random_pairs(seed, 3, 6)).items())
        found = learn_dfa(sample := Sample.of(pairs))
        least = min((n for n in TABLES if not fewest_errors(pairs, n)), default=4)
        assert found.optimal and min(found.complexity, 4) == least
        assert sample.errors(found.program) == 0
        sizes.add(least)
    assert {2, 3, 4} <= sizes


@pytest.mark.parametrize("step", [1, 2], ids=["complete", "sparse"])
def test_classes_are_learnt_written_and_compared(lengen, step):
    rows = [f"{word},{word.count('1') % 3}\n" for word in words("01", 6)][::step]
    Path("s.csv").write_text("word,label\n" + "".join(rows))
    assert "needs a .json file" in lengen("learn s.csv --out a.dot")[1]
    _, found = lengen("learn s.csv --out a.json --json")
    assert found["program"]["outputs"] == [0, 1, 2] and found["optimal"]
    assert parse_specification("a.json").output("11111") == 2
    text = Path("a.json").read_text()
    Path("b.json").write_text(text.replace("[0, 1, 2]", "[0, 1, 0]"))
    Path("c.json").write_text(text.replace("[0, 1, 2]", "[0, 1, null]"))
    assert lengen("distinguish a.json a.json --json")[1]["equivalent"]
    for other, outputs in (("b.json", [2, 0]), ("c.json", [2, None]), ("contains:1", [2, 1])):
        _, found = lengen(f"distinguish a.json {other} --json")
        assert (found["equivalent"], found["witness"], found["outputs"]) == (False, "11", outputs)
    assert "allows any answer" in lengen("distinguish b.json c.json")[1]
