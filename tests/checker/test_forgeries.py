"""For each condition of the checker, a forged certificate that only this condition stops.

Each is for a network that is really wrong, as running it shows. With the one condition waived the
checker accepts the forgery, so no other condition covers for it. All are made by hand.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pytest

from lengen_core.certificates import Certificate, check
from lengen_core.certificates.checker import Invalid, arithmetic, claims, validate, validation
from lengen_core.certificates.checker.certificate import fingerprint
from lengen_core.certificates.checker.enclosure import Enclosure
from lengen_core.languages import DFA
from lengen_core.languages.specification import Classes
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.cells import graph_of

ULP = 2.0**-23
ALL, NONE = (DFA("01", ((0, 0),), (accepts,)) for accepts in (True, False))
HAS_1 = DFA("01", ((0, 1), (1, 1)), (False, True))
ENDS_IN_1 = DFA("01", ((0, 1), (0, 1)), (False, True))
FROM_LENGTH_2 = Classes(("0", "1"), ((1, 1), (2, 2), (2, 2)), (None, None, 1))
NONE_BEFORE_1 = Classes(("0", "1"), HAS_1.transitions, (0, None))
HAS_11 = DFA("01", ((0, 1), (0, 2), (2, 2)), (False, False, True))


def only(output):
    return Classes(("0", "1"), ((0, 0),), (output,))


def unit(start=0.0, keep=0.0, one=0.0, head=0.0, bias=0.0, kind="relu"):
    """h becomes relu(keep h + one x) on the bit x, and the logits are head h + bias.

    That is unit 1. Unit 0 stays at zero, so a test of any coordinate cannot pass for one of all.
    """
    bias, zero = np.atleast_1d(bias).astype(float), np.zeros(2)
    weights = np.diag([0.0, one]), np.diag([0.0, keep]), zero, zero
    heads = np.outer(head + 0 * bias, [0, 1]), bias
    return Network("elman", ("0", "1"), np.eye(2), *weights, *heads, np.array([0.0, start]), kind)


def box(low, high, tree=(0, 0), state=0, length=1, age=0):
    corners = {"low": [-1.0, low], "high": [1.0, high]}
    return corners | {"tree": list(tree), "state": state, "length": length, "age": age}


def cut(lower, upper, coordinate=1, **at):
    return {"cut": coordinate, "halves": [lower, upper], **at}


class Case(NamedTuple):
    network: Network
    language: Any
    boxes: list
    fault: str = ""
    word: str = ""
    """One that the network gets wrong."""
    claim: str = "agreement"
    min_length: int = 1
    horizon: int | None = None
    margin: float = 0.0
    """If there is one, the model ends in a sigmoid."""

    @property
    def certificate(self):
        name = self.claim if self.claim == "confinement" else claims.agreement(self.language).name
        limits = {"min_length": self.min_length, "horizon": self.horizon}
        digest = fingerprint(self.network)
        return Certificate(format=2, network=digest, boxes=self.boxes, claim=name, **limits)

    def validate(self, **options):
        graph = replace(graph_of(self.network), margin=self.margin)
        claim = getattr(claims, self.claim)(self.language)
        with np.errstate(all="ignore"):
            validate(self.certificate, graph, claim, **options)

    def answer(self, word):
        """The class that the network gives in float32."""
        n = {k: np.float32(v) for k, v in vars(self.network).items() if isinstance(v, np.ndarray)}
        h = n["start"]
        for symbol in word:
            h = n["weight_hh"] @ h + n["weight_ih"][:, self.network.alphabet.index(symbol)]
            h = np.tanh(h) if self.network.nonlinearity == "tanh" else np.maximum(h, 0)
        logits = n["head_weight"] @ h + n["head_bias"]
        if self.margin:
            return int(1 / (1 + np.exp(-logits[0])) > 0.5)
        return int(logits[0] > 0) if len(logits) == 1 else logits.argmax()

    def errs_on(self, word):
        """Whether the word breaks the claim, by the claim's definition."""
        if not self.min_length <= len(word) <= (self.horizon or math.inf):
            return False
        if self.claim == "confinement":
            earlier = [word[:n] for n in range(self.min_length, len(word))]
            accepted = any(self.language.accepts(w) and self.answer(w) for w in earlier)
            return accepted and not self.answer(word)
        is_dfa = isinstance(self.language, DFA)
        wanted = self.language.accepts(word) if is_dfa else self.language.output(word)
        return wanted not in (None, self.answer(word))


ALWAYS, NEVER = unit(bias=1), unit(bias=-1)
LAST_BIT = unit(one=1, head=1, bias=-0.5)
DOUBLES = unit(start=1, keep=2, head=-1, bias=5)  # rejects from length 3
FADES = unit(start=1, keep=0.5, head=1, bias=-0.2)  # rejects from length 3
WAKES = unit(start=1, keep=0.5, head=-1, bias=0.2)  # accepts from length 3
GROWS = unit(start=1, keep=1.1, head=-1, bias=2.5)  # rejects from length 10
SHRINKS = unit(start=1, keep=0.9, head=1, bias=-0.5)  # rejects from length 7
EMPTY_ONLY = unit(start=1, head=1, bias=-0.5)
BUT_EMPTY = unit(start=1, head=-1, bias=0.5)
AVERAGES = unit(keep=0.5, one=1, bias=1)
TWO_STEPS = [[0, 0], [0, 0]]
CREEPS = unit(start=1, keep=1.01, head=-1, bias=1.01**150.5)  # rejects from length 151
AGEING = [
    box(1.01**n * (1 - 1e-5 * n), 1.01**n * (1 + 1e-5 * n), [min(n + 1, 140)] * 2, age=n)
    for n in range(141)
]

SIGN = "a logit may have the wrong sign"
STATE = "a leaf names a box of another automaton state"
LENGTH = "a leaf names a box of a smaller length"
AGE = "a leaf names a box of a greater age"
BELOW = "a leaf's hidden states may lie below its box"
ABOVE = "a leaf's hidden states may lie above its box"
CUT = "a cut misses a half, or names no coordinate"
TOO_LARGE = "a value is too large, or a tree too deep, to bound its rounding"

# fmt: off
FORGED = {
    # The start
    "start: lower bound": Case(
        unit(start=-1, keep=3, head=1, kind="tanh"), ALL, [box(0.5, 1.1)],
        "the start state lies below box 0", "0"),
    "start: upper bound": Case(
        unit(start=1, keep=3, head=1, kind="tanh"), NONE, [box(-1.1, -0.5)],
        "the start state lies above box 0", "0"),
    "start: state": Case(
        ALWAYS, HAS_1, [box(-1, 1, state=1)], "box 0 is not in the automaton's start state", "0"),
    "start: age": Case(
        DOUBLES, ALL, [box(1, 1, TWO_STEPS, age=1)], "box 0 is not of age 0", "000", horizon=3),
    "alphabet": Case(
        replace(LAST_BIT, alphabet=("1", "0")), ENDS_IN_1,
        [box(-1, 2, [0, 1]), box(-1, 2, [0, 1], state=1)],
        "the network and the language differ in alphabet", "1"),

    # Leaves
    "leaf: lower bound": Case(FADES, ALL, [box(0.5, 1)], BELOW, "000"),
    "leaf: upper bound": Case(DOUBLES, ALL, [box(1, 2)], ABOVE, "000"),
    "leaf: upper bound, on the last symbol alone": Case(
        unit(keep=0.9, one=1, head=-1, bias=2.5), ALL, [box(-1, 1)], ABOVE, "111"),
    "leaf: upper bound, from a later box": Case(
        DOUBLES, ALL, [box(1, 1, [1, 1]), box(1.9, 2.1, [1, 1])], ABOVE, "000"),
    "leaf: state": Case(NEVER, HAS_11, [box(-1, 1)], STATE, "11"),
    "leaf: length": Case(NEVER, ALL, [box(-1, 1, length=0)], LENGTH, "00", min_length=2),
    "leaf: age": Case(
        DOUBLES, ALL, [box(1, 1, [1, 1]), box(1.9, 2.1, age=2)], AGE, "000", horizon=3),

    # Answers
    "sign: must accept": Case(NEVER, ALL, [box(-1, 1)], SIGN, "0"),
    "sign: must reject": Case(ALWAYS, NONE, [box(-1, 1)], SIGN, "0"),
    "sign: zero rejects": Case(unit(), ALL, [box(-1, 1)], SIGN, "0"),
    "sign: at the low end of a set": Case(FADES, ALL, [box(-1, 1)], SIGN, "000"),
    "sign: at the high end of a set": Case(WAKES, NONE, [box(-1, 1)], SIGN, "000"),
    "sign: inside a tree": Case(
        WAKES, ALL, [box(1, 1, [[[1, 1]] * 2] * 2), box(-0.1, 0.3, [1, 1])], SIGN, "0"),
    "sign: at exactly min_length": Case(
        WAKES, ALL, [box(1, 1, [[1, 1]] * 2, length=0), box(-0.1, 0.3, [1, 1], length=2)],
        SIGN, "00", min_length=2),
    "sign: right in exact arithmetic, and wrong in float32": Case(
        unit(one=1, head=-1, bias=1 + ULP / 4), ALL, [box(-1, 2)], SIGN, "1"),
    "sign: the margin of a last sigmoid": Case(
        unit(bias=1e-8), ALL, [box(-1, 1)], SIGN, "0", margin=1e-4),
    "sign: the empty word": Case(
        BUT_EMPTY, ALL, [box(-1, 1, length=0)], SIGN, "", min_length=0),
    "classes: the second of two logits": Case(unit(bias=[2, 1]), ALL, [box(-1, 1)], SIGN, "0"),
    "classes: behind the first": Case(unit(bias=[3, 1, 2]), only(2), [box(-1, 1)], SIGN, "0"),
    "classes: behind the second": Case(unit(bias=[1, 3, 2]), only(2), [box(-1, 1)], SIGN, "0"),
    "classes: behind the last": Case(unit(bias=[2, 1, 3]), only(0), [box(-1, 1)], SIGN, "0"),
    "classes: a third of two": Case(ALWAYS, only(2), [box(-1, 1)], SIGN, "0"),
    "classes: a fourth of three": Case(unit(bias=[1, 2, 3]), only(3), [box(-1, 1)], SIGN, "0"),

    # Where a branch may end without a box
    "horizon: one symbol short": Case(
        DOUBLES, ALL, [box(1, 1, TWO_STEPS)], ABOVE, "000", horizon=3),
    "horizon: the last answer": Case(
        DOUBLES, ALL, [box(1, 1, [TWO_STEPS] * 2)], SIGN, "000", horizon=3),
    "horizon: none": Case(DOUBLES, ALL, [box(1, 1, TWO_STEPS)], ABOVE, "000"),
    "horizon: past 64 bits": Case(DOUBLES, ALL, [box(1, 2)], ABOVE, "000", horizon=2**70),
    "horizon: far off": Case(CREEPS, ALL, AGEING, ABOVE, "0" * 151, horizon=200),
    "nothing is asked now, but something later": Case(
        NEVER, FROM_LENGTH_2, [box(-1, 1)], STATE, "00"),

    # Cuts
    "cut: upper half": Case(GROWS, ALL, [box(1, 2, [cut(0, 0)] * 2)], ABOVE, "0" * 10),
    "cut: lower half": Case(SHRINKS, ALL, [box(1, 2, [cut(0, 0)] * 2)], BELOW, "0" * 7),
    "cut at a value: upper half": Case(
        GROWS, ALL, [box(1, 2, [cut(0, 0, at=1.9)] * 2)], ABOVE, "0" * 10),
    "cut at a value: lower half": Case(
        SHRINKS, ALL, [box(1, 2, [cut(0, 0, at=1.1)] * 2)], BELOW, "0" * 7),
    "cut: no coordinate, which would shrink each half to a point": Case(
        GROWS, ALL, [box(1, 2, [cut(0, 0, coordinate=-1)] * 2)], CUT, "0" * 10),
    "cut: adds nothing to the age": Case(
        DOUBLES, ALL, [box(1, 2, [cut(cut(0, 0), cut(0, 0))] * 2)], ABOVE, "000", horizon=3),

    # Confinement: a state is raised when the network may accept at or after a match
    "raising: after an acceptance": Case(
        LAST_BIT, HAS_1, [box(-1, 2, [0, 1]), box(-1, 2, [1, 1], state=1)],
        STATE, "10", "confinement"),
    "raising: after an acceptance that only float32 makes": Case(
        unit(one=1 + 0.6 * ULP, head=1 + 0.6 * ULP, bias=-1 - 1.4 * ULP), ALL, [box(-1, 2)],
        STATE, "10", "confinement"),
    "raising: at exactly min_length": Case(
        FADES, ALL, [box(1, 1, [[1, 1]] * 2, length=0), box(-0.1, 0.3, [1, 1], length=2)],
        STATE, "000", "confinement", min_length=2),
    "raising: by the empty word": Case(
        EMPTY_ONLY, ALL, [box(-1, 1, length=0)],
        "box 0 overlooks that the empty word is accepted", "0", "confinement", min_length=0),
    "raising: a raised state must accept": Case(
        LAST_BIT, HAS_1, [box(-1, 2, [0, 1]), box(-1, 2, [1, 1], state=2)],
        SIGN, "10", "confinement"),
    "raising: a state that may yet be raised is followed": Case(
        unit(keep=0.5, one=1, head=1, bias=-1.2), ALL, [box(-0.1, 0.1)],
        ABOVE, "110", "confinement"),
}

HONEST = {
    "a box that closes": Case(ALWAYS, ALL, [box(-1, 1)]),
    "a box for each state": Case(
        LAST_BIT, ENDS_IN_1, [box(-1, 0.1, [0, 1]), box(0.9, 2, [0, 1], state=1)]),
    "a tree": Case(AVERAGES, ALL, [box(0, 0, [1, [1, [1, 1]]]), box(-1, 3, [1, 1])]),
    "answers before min_length": Case(
        WAKES, ALL, [box(1, 1, [[1, 1]] * 2, length=0), box(-0.1, 0.3, [2, 2], length=2),
                     box(-0.1, 0.3, [2, 2], length=3)], min_length=3),
    "a length that runs ahead": Case(
        ALWAYS, ALL, [box(-1, 1, [1, 1], length=0), box(-1, 1, [1, 1], length=500)],
        min_length=500),
    "the empty word": Case(
        EMPTY_ONLY, DFA("01", ((1, 1), (1, 1)), (True, False)),
        [box(1, 1, [1, 1], length=0), box(-1, 0.1, [1, 1], state=1, length=0)], min_length=0),
    "a horizon": Case(DOUBLES, ALL, [box(1, 1, TWO_STEPS)], horizon=2),
    "a horizon by ages": Case(
        DOUBLES, ALL, [box(1, 1, [1, 1]), box(1.9, 2.1, age=1)], horizon=2),
    "a far horizon by ages": Case(CREEPS, ALL, AGEING, horizon=141),
    "an age that lags": Case(ALWAYS, ALL, [box(-1, 1)], horizon=2**70),
    "no bound where nothing is ever asked": Case(
        unit(one=9, head=1, bias=-1), NONE_BEFORE_1, [box(-1, 1)]),
    "three classes": Case(
        unit(one=1, head=[0, 0, 2], bias=[1, 0, 0]), Classes(("0", "1"), ((0, 1),) * 2, (0, 2)),
        [box(-1, 2, [0, 1]), box(-1, 2, [0, 1], state=1)]),
    "a lead past the margin": Case(unit(bias=2e-4), ALL, [box(-1, 1)], margin=1e-4),
    "a cut in the middle": Case(
        AVERAGES, ALL, [box(-0.1, 0.9, [0, 1]), box(0.6, 2.1, [cut(0, 1), 1])]),
    "a cut at a value": Case(
        AVERAGES, ALL, [box(-0.1, 0.9, [0, 1]), box(0.8, 2.1, [cut(0, 1, at=0.85), 1])]),
    "every kind of node at one depth": Case(
        AVERAGES, ALL, [box(-0.1, 0.9, [cut(0, 0, 0), [cut(0, 0, at=0.6), 1]]),
                        box(0.8, 2.1, [cut(0, [cut(0, 0), 1], at=0.85), cut(1, cut(1, 1))])]),
    "confinement: never accepts": Case(NEVER, ALL, [box(-1, 1)], claim="confinement"),
    "confinement: rejects after a match": Case(
        NEVER, HAS_1, [box(-1, 1, [0, 1]), box(-1, 1, [1, 1], state=1)], claim="confinement"),
    "confinement: accepts before a match": Case(
        unit(one=1, head=-1, bias=0.5), NONE, [box(-1, 2)], claim="confinement"),
    "confinement: accepts before min_length": Case(
        FADES, ALL, [box(1, 1, [[[1, 1]] * 2] * 2, length=0), box(-0.1, 0.3, [1, 1], length=3)],
        claim="confinement", min_length=3),
    "confinement: raised from the start": Case(
        ALWAYS, ALL, [box(-1, 1, state=1, length=0)], claim="confinement", min_length=0),
    "confinement: raised before it must be": Case(
        WAKES, ALL, [box(1, 1, [[1, 1]] * 2), box(-0.1, 0.3, [1, 1], state=1)],
        claim="confinement"),
}

# These conditions stop no forgery that would otherwise pass. Without them the checker would crash
# on the input, or would check the same boxes under another number, or another condition fails too.
MALFORMED = {
    "no boxes": ([], "it has no boxes"),
    "too few symbols": ([box(-1, 1, [0])], "a tree misses a symbol"),
    "too many symbols": ([box(-1, 1, [0, [0, 0, 0]])], "a tree misses a symbol"),
    "a box past the last": ([box(-1, 1, [0, 1])], "a leaf names a missing box"),
    "a box before the first": ([box(-1, 1, [0, -1])], "a leaf names a missing box"),
    "one half": ([box(-1, 1, [0, {"cut": 0, "halves": [0]}])], CUT),
    "a coordinate past the last": ([box(-1, 1, [0, cut(0, 0, 2)])], CUT),
    "a short lower corner": ([box(-1, 1) | {"low": [-1.0]}], "box 0 is malformed"),
    "short corners": ([box(-1, 1) | {"low": [-1.0], "high": [1.0]}], "box 0 is malformed"),
    "corners out of order": ([box(-1, 1), box(1, -1)], "box 1 is malformed"),
    "a state past the last": ([box(-1, 1), box(-1, 1, state=1)], "box 1 is malformed"),
    "a length past min_length": ([box(-1, 1, length=2)], "box 0 is malformed"),
    "an age near 64 bits": ([box(-1, 1), box(-1, 1, age=2**62)], "box 1 is malformed"),
    "a corner out of range": ([box(-1e300, 1)], TOO_LARGE),
}
# fmt: on


def refusal(action, *arguments):
    with pytest.raises(Invalid) as caught:
        action(*arguments)
    return str(caught.value)


@pytest.mark.parametrize("name", FORGED)
def test_a_forgery_is_stopped_by_its_own_condition_alone(name, monkeypatch):
    case, demand = FORGED[name], validation._demand
    assert case.errs_on(case.word)
    assert refusal(case.validate) == case.fault
    monkeypatch.setattr(validation, "_BATCH", 1)  # a node at a time
    assert refusal(case.validate) == case.fault
    monkeypatch.setattr(validation, "_demand", lambda ok, why: demand(ok or why == case.fault, why))
    case.validate()


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_certificate_passes(name, monkeypatch):
    case = HONEST[name]
    assert not any(case.errs_on(f"{number:b}"[1:]) for number in range(1, 16))
    case.validate()
    monkeypatch.setattr(validation, "_BATCH", 1)
    case.validate()


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_certificate_is_named_as_such(name):
    boxes, fault = MALFORMED[name]
    assert refusal(Case(ALWAYS, ALL, boxes).validate) == fault


def test_a_length_near_64_bits_is_refused():
    case = Case(ALWAYS, ALL, [box(-1, 1, length=2**62)], min_length=2**62)
    assert refusal(case.validate) == "min_length is too large"


@pytest.mark.parametrize(
    ("start", "corners", "side"), [(0.7, (0.7, 1), "below"), (0.1, (0, 0.1), "above")]
)
def test_box_0_holds_the_start_state_as_float32_rounds_it(start, corners, side):
    case = Case(unit(start=start, bias=1), ALL, [box(*corners, [1, 1]), box(-1, 1, [1, 1])])
    assert refusal(case.validate) == f"the start state lies {side} box 0"


def test_a_box_cannot_land_without_reading():
    """No file can say this, since a box's tree is a list."""
    proof = Case(NEVER, ALL, [box(-1, 1)]).certificate
    proof.boxes[0] = proof.boxes[0].model_copy(update={"tree": cut(0, 0)})
    assert (
        refusal(validate, proof, NEVER, claims.agreement(ALL))
        == "box 0 does not start by reading a symbol"
    )


def test_only_the_range_stops_a_network_that_overflows(monkeypatch):
    """Its logit is 1 in exact arithmetic, and in float32 zero times infinity."""
    case = Case(unit(start=2**60, keep=2.0**70, bias=1), ALL, [box(2**60, 2**60)], horizon=1)
    with np.errstate(all="ignore"):
        assert case.errs_on("0")
    assert refusal(case.validate) == TOO_LARGE
    monkeypatch.setattr(arithmetic, "HUGE", math.inf)
    case.validate()


def test_a_model_that_gives_no_answer_on_the_empty_word_is_not_proved_on_it():
    proof = Case(ALWAYS, ALL, [box(-1, 1, length=0)], min_length=0).certificate
    silent = replace(graph_of(ALWAYS), empty=None)
    fault = refusal(validate, proof, silent, claims.agreement(ALL))
    assert fault == "the model's answer on the empty word is not known"


def test_a_cell_that_the_checker_does_not_know_is_refused():
    case = Case(unit(bias=1), ALL, [box(-1, 1)])
    object.__setattr__(case.network, "cell", "peephole")
    fault = refusal(validate, case.certificate, case.network, claims.agreement(ALL))
    assert fault == "the checker does not know the cell 'peephole'"


def test_a_lead_of_exactly_the_margin_is_no_lead():
    def margin(network, wanted):
        model = Enclosure(graph_of(network))
        features = model.step(arithmetic.box(-np.ones((1, 1, 2)), np.ones((1, 1, 2))))[1]
        return model.lead(validation.flatten(features), np.full(2, wanted)).max()

    assert refusal(Case(ALWAYS, ALL, [box(-1, 1)], margin=margin(ALWAYS, 1)).validate) == SIGN
    raised = Case(NEVER, ALL, [box(-1, 1)], claim="confinement", margin=margin(NEVER, 0))
    assert refusal(raised.validate) == STATE


@pytest.mark.parametrize("tree", [[0, 0], [0, [0, 0]]], ids=["one step", "two"])
def test_units_that_move_together_cancel(tree):
    """Both units get h_1 / 2, so the logit h_0 - h_1 + 0.1 is 0.1. Intervals cannot see that."""
    twins = replace(
        unit(bias=0.1, kind="tanh"),
        weight_hh=np.array([[0, 0.5], [0, 0.5]]),
        head_weight=np.array([[1.0, -1]]),
    )
    Case(twins, ALL, [box(-1, 1, tree)]).validate()


def test_the_deadline_is_kept():
    with pytest.raises(TimeoutError):
        HONEST["a tree"].validate(deadline=0)


# What `check` adds: a certificate may be a true proof, but of less than was asked for.

# fmt: off
WEAKER = {
    "claim": (
        Case(NEVER, ALL, [box(-1, 1)], claim="confinement"),
        {"claim": "agreement"}, "0", "it was made for confinement, not for agreement"),
    "min_length": (
        HONEST["answers before min_length"],
        {"min_length": 2}, "00", "it covers only words of length 3 or more"),
    "min_length: the empty word": (
        Case(BUT_EMPTY, ALL, [box(-1, 1)]),
        {"min_length": 0}, "", "it covers only words of length 1 or more"),
    "min_length, under confinement": (
        HONEST["confinement: accepts before min_length"],
        {"min_length": 2}, "000", "it covers only words of length 3 or more"),
    "horizon: before the first length asked for": (
        HONEST["a horizon"], {"min_length": 3}, "000", "it covers only words up to length 2"),
}
# fmt: on


def checked(case, certificate=None, **asked):
    options = {"claim": case.claim, "min_length": case.min_length} | asked
    return check(certificate or case.certificate, case.network, case.language, **options)


@pytest.mark.parametrize("name", WEAKER)
def test_a_proof_of_less_does_not_pass_for_what_was_asked(name):
    case, asked, word, reason = WEAKER[name]
    assert case._replace(horizon=None, **asked).errs_on(word)
    assert checked(case, up_to=case.horizon).valid
    found = checked(case, **asked)
    assert (found.valid, found.reason) == (False, reason)


def test_a_horizon_does_not_pass_for_every_length():
    case = HONEST["a horizon"]
    assert case._replace(horizon=None).errs_on("000")
    found = checked(case)
    assert not found and found.proved_to == 2 and "up to length 2" in found.claim
    assert checked(case, up_to=2) and not checked(case, up_to=3)


def test_a_horizon_and_a_min_length_count_markers():
    """With a start marker, the proofs for two symbols and from three cover one and from two."""

    def marked(case, boxes, **asked):
        inputs = np.array([[1.0, 0], [0, 1], [0, 0]])
        network = replace(case.network, alphabet=("0", "1", "^"), inputs=inputs)
        proof = case._replace(network=network, boxes=boxes).certificate
        proof = proof.model_copy(update={"claim": "partial agreement"})
        return check(proof, network, ALL, bos="^", **asked)

    start = box(1, 1, [0, 0, [0, 0, 0]], length=0)
    assert marked(HONEST["a horizon"], [start]).proved_to == 1
    rest = box(-0.1, 0.3, [1, 1, 0], state=2, length=3)
    late = HONEST["answers before min_length"], [start | {"tree": [0, 0, [[1, 1, 0]] * 3]}, rest]
    assert marked(*late, min_length=2)
    assert marked(*late, min_length=1).reason == "it covers only words of length 2 or more"


def test_the_names_in_a_certificate_are_not_trusted():
    """The digest and the claim's name only make a mix-up easy to report."""
    case = WEAKER["claim"][0]
    renamed = case.certificate.model_copy(update={"claim": "agreement"})
    assert checked(case, renamed, claim="agreement").reason == SIGN
    assert checked(case, renamed, claim="confinement").reason == SIGN
    honest = HONEST["a box that closes"]
    other = honest._replace(network=NEVER)
    assert "other weights" in checked(other, honest.certificate).reason
    assert checked(other).reason == SIGN


def test_a_proof_of_more_serves():
    case = HONEST["a box that closes"]
    assert checked(case, claim="confinement")
    assert "length 9 or more" in checked(case, min_length=9).claim
    assert checked(case, min_length=9)
