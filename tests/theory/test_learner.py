"""The exact DFA learner, against enumeration and published minima."""

import csv
import random

import pytest

from lengen_core.errors import InputError
from lengen_core.interpolator import Automata, learn_dfa, pin_down
from lengen_core.interpolator.automata.identify import search
from lengen_core.interpolator.system import interpolate_by_enumeration
from lengen_core.languages import Sample, random_dfa, read_automaton, read_sample, words


def check(sample, found):
    """What an answer says of itself is true."""
    assert sample.errors(found.program) == 0
    assert found.program.states == found.program.minimise().states == found.complexity
    assert found.optimal == (found.lower_bound == found.complexity)
    if found.unique is False:
        assert sample.errors(found.rival) == 0 and found.rival.states == found.complexity
        assert found.rival.accepts(found.query) != found.program.accepts(found.query)


def test_sparse_samples_agree_with_enumeration(automata):
    rng, uniqueness = random.Random(1), set()
    for dfa in automata(150, most_states=3, alphabets=["a", "01", "01"]):
        pool = list(words(dfa.alphabet, 5))
        chosen = rng.sample(pool, rng.randint(1, min(len(pool), 25)))
        sample = Sample.of({word: dfa.accepts(word) for word in chosen}, dfa.alphabet)
        fast, plain = learn_dfa(sample), interpolate_by_enumeration(Automata(dfa.alphabet), sample)
        check(sample, fast)
        assert (fast.complexity, fast.unique) == (plain.complexity, plain.unique)
        uniqueness.add((fast.complexity, fast.unique))
    assert {(3, True), (3, False)} <= uniqueness


def test_complete_samples_agree_with_the_search(automata):
    for dfa in automata(80, most_states=7):
        for length in range(5):
            sample = Sample.complete(dfa, length)
            direct, (searched, _) = learn_dfa(sample), search(sample)
            check(sample, direct)
            assert (direct.complexity, direct.unique) == (searched.complexity, searched.unique)


def test_the_pinning_length_is_where_the_answer_becomes_unique(automata):
    for dfa in (dfa.minimise() for dfa in automata(200, most_states=7)):
        pin = pin_down(dfa)
        assert pin.rival.states <= dfa.states and len(pin.witness) == pin.length
        assert dfa.distinguish(pin.rival) == pin.witness
        found = learn_dfa(Sample.complete(dfa, pin.length))
        assert found.unique and found.program == dfa


def test_labelling_the_suggested_words_ends_at_a_unique_answer():
    target = random_dfa(6, ["coin", "kick", "push"], seed=3)
    labels = dict(Sample.complete(target, 2))
    while not (found := learn_dfa(Sample.of(labels, target.alphabet))).unique:
        assert found.query not in labels
        labels[found.query] = target.accepts(found.query)
    assert len(labels) > 13 and found.complexity <= target.states


def test_a_timeout_gives_a_fit_and_a_lower_bound():
    rng = random.Random(0)
    sample = Sample.of({f"{rng.getrandbits(20):b}": rng.random() < 0.5 for _ in range(400)})
    found = learn_dfa(sample, timeout=0)
    check(sample, found)
    assert not found.optimal and found.unique is None and 1 < found.lower_bound < found.complexity


@pytest.mark.parametrize("timeout", [-1, float("nan")])
def test_a_senseless_timeout_is_refused(timeout):
    with pytest.raises(InputError, match="timeout"):
        learn_dfa(Sample.of({"0": True}), timeout)


def test_very_long_words_need_no_deep_recursion():
    found = learn_dfa(Sample.of({"1" * 20_000: True, "1" * 20_001: False}))
    assert (found.complexity, found.optimal) == (2, True)


def test_abbadingo_files_have_their_published_minima(shared):
    rows = list(csv.DictReader((shared / "abbadingo/expected.csv").read_text().splitlines()))
    assert len(rows) == 26
    for row in rows:
        sample = read_sample(shared / "abbadingo" / row["file"])
        found = learn_dfa(sample)
        check(sample, found)
        assert (found.complexity, found.optimal) == (int(row["min_states"]), True), row


def test_outside_automata_are_learnt_back(shared):
    learnt = 0
    for path in [*shared.glob("tomita/*.dot"), *shared.glob("mlregtest/*.att")]:
        dfa = read_automaton(path).minimise()
        if dfa.states < 100 and (length := pin_down(dfa).length) <= 10:
            assert learn_dfa(Sample.complete(dfa, length)).program == dfa, path.name
            learnt += 1
    assert learnt >= 20
