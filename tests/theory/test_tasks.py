"""What each task asks, against its definition on words."""

import pytest

from lengen_core import InputError
from lengen_core.languages import DFA, from_regex, random_dfa, tomita, words
from lengen_core.languages.specification import Classes
from lengen_core.languages.tasks import allowed

TWO_DEAD_STATES = DFA("01", ((1, 0), (2, 2), (1, 1)), (True, False, False))


@pytest.mark.parametrize(
    "dfa",
    [tomita(2), tomita(3), from_regex("01?|111"), TWO_DEAD_STATES, random_dfa(5, "abc", seed=0)],
)
def test_a_symbol_is_allowed_if_the_word_can_still_be_completed(dfa):
    table, endings = allowed(dfa), list(words(dfa.alphabet, dfa.states))
    for word in words(dfa.alphabet, 4):
        goes_on = [any(dfa.accepts(word + s + end) for end in endings) for s in dfa.alphabet]
        assert table[dfa.run(word)].tolist() == [*goes_on, dfa.accepts(word)]


def test_nothing_is_allowed_in_the_empty_language():
    assert allowed(DFA("01", ((0, 0),), (False,))).tolist() == [[False] * 3]


@pytest.mark.parametrize("outputs", [(0, 2), (1, None)])
def test_the_next_symbol_needs_a_language(outputs):
    with pytest.raises(InputError, match="accepts or rejects every word"):
        allowed(Classes(("0", "1"), ((0, 1), (1, 0)), outputs))
