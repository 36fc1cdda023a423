"""Each claim's automaton asks what the claim says. Certificates store its states' numbers."""

import pytest

from lengen_core.certificates.checker import claims
from lengen_core.certificates.checker.claims import Claim
from lengen_core.errors import InputError
from lengen_core.languages import DFA
from lengen_core.languages.specification import Classes, Specification

BITS, MOVES = ("0", "1"), ((0, 1), (0, 2), (2, 2))
HAS_11 = DFA("01", MOVES, (False, False, True))
PADDED = DFA("01", ((0, 3), (1, 2), (2, 1), (0, 1)), (False, True, True, False))  # the same words
HAS_1 = DFA("01", ((0, 1), (1, 1)), (False, True))


def test_agreement_is_on_the_minimal_automaton():
    expected = Claim("agreement", BITS, MOVES, (-1, -1, 1), (0, 1, 2))
    assert claims.agreement(PADDED) == claims.agreement(HAS_11) == expected
    assert claims.agreement(Specification(PADDED, HAS_11)) == expected
    assert (expected.wanted, expected.free) == ((0, 0, 1), (False,) * 3)


@pytest.mark.parametrize(
    ("outputs", "name", "signs", "wanted", "free"),
    [
        ((0, 0, 1), "agreement", (-1, -1, 1), (0, 0, 1), [0, 0, 0]),
        ((None, 0, 1), "partial agreement", (0, -1, 1), (-1, 0, 1), [0, 0, 0]),
        ((1, 0, None), "partial agreement", (1, -1, 0), (1, 0, -1), [0, 0, 1]),
        ((2, 0, 1), "agreement", (1, 1, 1), (2, 0, 1), [0, 0, 0]),
        ((0, 2, None), "partial agreement", (1, 1, 0), (0, 2, -1), [0, 0, 1]),
    ],
)
def test_each_state_asks_for_its_class(outputs, name, signs, wanted, free):
    claim = claims.agreement(Classes(BITS, MOVES, outputs))
    assert (claim.name, claim.alphabet, claim.transitions) == (name, BITS, MOVES)
    assert (claim.signs, claim.wanted, claim.raised) == (signs, wanted, (0, 1, 2))
    assert list(claim.free) == free and bool(claim.classes) == (2 in outputs)


def test_a_specification_asks_nothing_between_what_it_requires_and_allows():
    claim = claims.agreement(Specification(HAS_11, HAS_1))
    assert (claim.name, claim.wanted) == ("partial agreement", (0, -1, -1, 1))
    assert claim.transitions == ((0, 1), (2, 3), (2, 1), (3, 3))


def test_confinement_asks_nothing_until_a_match_is_accepted():
    claim = claims.confinement(PADDED)
    assert claim == Claim("confinement", BITS, (*MOVES, (3, 3)), (0, 0, 0, 1), (0, 1, 3, 3))
    assert not any(claim.free)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: claims.agreement(Specification(HAS_1, HAS_11)),
            "the specification requires a word that it does not allow",
        ),
        (lambda: claims.agreement(Classes(BITS, MOVES, (0, 1, -1))), "a class must be 0 or more"),
        (
            lambda: claims.confinement(Classes(BITS, MOVES, (0, 0, None))),
            "confinement needs two classes, and no unconstrained (null) outputs",
        ),
        (
            lambda: claims.confinement(DFA("01", ((0, 1), (0, 1)), (False, True))),
            "confinement needs a language whose acceptance is absorbing, as in contains:111, "
            "and this one rejects some continuation of an accepted word",
        ),
    ],
    ids=["contradictory", "a negative class", "unconstrained", "not absorbing"],
)
def test_a_claim_that_means_nothing_is_refused(make, message):
    with pytest.raises(InputError) as caught:
        make()
    assert str(caught.value) == message
