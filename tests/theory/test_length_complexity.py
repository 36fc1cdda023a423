"""Length complexity: the census, the generic methods and the lemma, against the definition."""

import csv
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import pytest

from lengen_core.interpolator import (
    Automata,
    EncodingSystem,
    bound_by_decider,
    equivalent_by_bound,
    pin_down,
)
from lengen_core.interpolator.automata.census import census, transition_tables
from lengen_core.interpolator.system import length_complexity_by_splitting, programs_up_to
from lengen_core.languages import Sample, contains, words


@pytest.mark.parametrize(("alphabet", "states"), [("1", 8), ("01", 3), ("abc", 2)])
def test_the_census_agrees_with_the_definition(alphabet, states):
    """Count the languages whose D_N no other language of at most that size shares."""
    languages = {dfa.minimise() for dfa in programs_up_to(Automata(alphabet), states)}
    needs = {}
    for length in range(2 * states):
        samples = {dfa: Sample.complete(dfa, length).labels.tobytes() for dfa in languages}
        shared = Counter(samples.values())
        for dfa, labels in samples.items():
            if dfa.states == states and shared[labels] == 1:
                needs.setdefault(dfa, length)
    assert census(states, tuple(alphabet)).languages == Counter(needs.values())
    assert all(pin_down(dfa).length == length for dfa, length in needs.items())


def test_the_census_and_the_generic_method_agree():
    for states in (1, 2, 3):
        fast = Automata().length_complexity(states)
        plain = length_complexity_by_splitting(Automata(), states)
        assert (fast.length, fast.functions, True) == (plain.length, plain.functions, plain.exact)


@pytest.mark.parametrize(("states", "functions"), [(2, 26), (3, 1054), (4, 57068), (5, 3762374)])
def test_the_bound_is_attained(states, functions):
    found = Automata().length_complexity(states)
    assert (found.length, found.functions, found.exact) == (2 * states - 2, functions, True)
    first, second = found.pair
    assert max(first.states, second.states) <= states
    assert first.distinguish(second) == found.witness and len(found.witness) == found.length


def test_a_census_that_cannot_finish_gives_bounds():
    found = Automata().length_complexity(40, timeout=0)
    assert (found.length, found.exact) == (78, False)


def test_counts_agree_with_the_oeis(shared):
    _, *rows = csv.reader((shared / "dfa_counts.csv").read_text().splitlines())
    for n, minimal, binary, ternary, unary, unary_up_to in (map(int, row) for row in rows):
        assert (transition_tables(n, 2), transition_tables(n, 3)) == (binary, ternary)
        assert sum(census(n, ("1",)).languages.values()) == unary
        assert Automata("1").length_complexity(n).functions == unary_up_to
        if n <= 5:  # test_study.py holds the stored census of 6 and 7 states to these counts
            found = census(n)
            assert (sum(found.languages.values()), found.tables) == (minimal, binary)
        if n <= 3:
            assert census(n, tuple("abc")).tables == ternary


@pytest.mark.parametrize("k", [2, 3, 9, 12])
def test_a_run_of_ones_needs_twice_its_length(k):
    assert pin_down(contains("1" * k)).length == 2 * k - 1


def test_the_lemma_holds_both_ways():
    system = Automata()
    assert bound_by_decider(system, 2, lambda f, g: f.distinguish(g) is None) == 2
    pairs = list(combinations(programs_up_to(system, 2), 2))
    truth = [f.distinguish(g) is None for f, g in pairs]
    assert [equivalent_by_bound(system, f, g, 2) for f, g in pairs] == truth
    assert [equivalent_by_bound(system, f, g, 1) for f, g in pairs] != truth


@dataclass(frozen=True)
class Factor:
    pattern: str

    def accepts(self, word):
        return self.pattern in word


class Factors(EncodingSystem[Factor]):
    def programs(self, complexity):
        return map(Factor, words(self.alphabet, complexity, complexity))


def test_a_new_class_needs_only_its_programs():
    found = Factors().interpolate(Sample.complete(Factor("101"), 3))
    assert (found.program, found.complexity, found.optimal) == (Factor("101"), 3, True)
    found = Factors().interpolate(Sample.complete(Factor("101"), 2))
    assert (found.unique, found.query) == (False, "000")
    exact = Factors().length_complexity(4)
    assert (exact.length, exact.functions, exact.exact) == (4, 30, True)


def test_a_sample_that_no_program_fits_ends_at_the_timeout():
    found = Factors().interpolate(Sample.of({"": True}), timeout=0.05)
    assert found.program is None and not found.optimal
