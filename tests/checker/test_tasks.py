"""Forged certificates for the conditions of next-set and next-symbol, as in `test_forgeries.py`."""

from dataclasses import replace

import numpy as np
import pytest

from lengen_core.certificates import Certificate
from lengen_core.certificates.checker import Invalid, claims, validate, validation
from lengen_core.languages import from_regex
from lengen_core.rnn.labels import Labels
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.cells import graph_of

ZEROS = from_regex("0*")  # 0 and the end are allowed, and 1 is not
SIGN, FIT = "a logit may have the wrong sign", "the network's outputs do not fit the task"
SOFTMAX = "a last softmax hides the signs of the logits"


def attempt(task, bias, slope=0.0, margin=0.0, outputs=None, language=ZEROS):
    """The logits are bias + slope h, where h starts at 1 and is halved by each symbol."""
    bias, zero = np.array(bias, float), np.zeros(1)
    layer = np.zeros((1, 2)), np.full((1, 1), 0.5), zero, zero
    head = (slope + 0 * bias)[:, None], bias
    network = Network("elman", ("0", "1"), np.eye(2), *layer, *head, np.ones(1), "relu")
    box = {"state": 0, "length": 1, "low": [-0.01], "high": [1.0], "tree": [0, 0]}
    proof = Certificate(format=2, network="", min_length=1, boxes=[box], claim=task)
    claim = claims.what_comes_next(language, task, outputs or len(bias))
    validate(proof, replace(graph_of(network), margin=margin), claim)


def errs(task, bias, slope=0.0, margin=0.0, outputs=None):
    """Whether the float32 outputs are wrong after some zeros. A margin stands for a softmax."""
    logits = np.float32(bias) + np.float32(slope) * np.float32(0.5) ** np.arange(1, 9)[:, None]
    logits = np.float32(logits)
    if margin:
        logits = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    if len(bias) == 1:  # the checker would read a lone logit as two outputs, 0 and itself
        return True
    labels = Labels(ZEROS, ("0", "1"), task, len(bias))
    return labels.judge(logits, labels(np.zeros((8, 1), int))[:, 0])[1].any()


FORGED = {
    "an allowed symbol is not positive": (SIGN, "next-set", [-1, -1, 1]),
    "the end is not positive": (SIGN, "next-set", [1, -1, -1]),
    "a forbidden symbol is positive": (SIGN, "next-set", [1, 1, 1]),
    "an allowed symbol fades": (SIGN, "next-set", [-0.1, -1, 1], [1, 0, 0]),
    "a forbidden symbol starts high": (SIGN, "next-set", [1, -0.1, 1], [0, 1, 0]),
    "only float32 loses the sign": (SIGN, "next-set", [1 + 3e-8, -1, 1], [-2, 0, 0]),
    "a softmax makes every output positive": (SOFTMAX, "next-set", [1, -1, 1], 0, 1e-4),
    "the forbidden symbol is the largest": (SIGN, "next-symbol", [1, 2, 0]),
    "it is the largest, without the end": (SIGN, "next-symbol", [1, 2]),
    "it overtakes": (SIGN, "next-symbol", [0, 0.1, -1], [1, 0, 0]),
    "it starts ahead": (SIGN, "next-symbol", [0.1, 0, -1], [0, 1, 0]),
    "a softmax ties it with the end": (SIGN, "next-symbol", [-1, 0, 1e-8], 0, 1e-4),
    "a lone logit": (FIT, "next-symbol", [-1], 0, 0, 2),
}


@pytest.mark.parametrize("name", FORGED)
def test_a_forgery_is_stopped_by_its_own_condition_alone(name, monkeypatch):
    (fault, *case), demand = FORGED[name], validation._demand
    assert errs(*case)
    with pytest.raises(Invalid, match=f"^{fault}$"):
        attempt(*case)
    monkeypatch.setattr(validation, "_demand", lambda ok, why: demand(ok or why == fault, why))
    attempt(*case)


@pytest.mark.parametrize(
    "case",
    [
        ("next-set", [0.1, -0.1, 0.1]),
        ("next-set", [0.6, -0.6, 0.1], [-1, 1, 1]),
        ("next-symbol", [0.1, 0, -1]),
        ("next-symbol", [-1, 0, 0.1]),
        ("next-symbol", [-1, -2]),
        ("next-symbol", [2e-4, 0, -1], 0, 1e-4),
    ],
)
def test_an_honest_certificate_passes(case):
    assert not errs(*case)
    attempt(*case)


def test_a_claim_for_other_outputs_is_refused():
    with pytest.raises(Invalid, match=FIT):
        attempt("next-symbol", [1, 0, 9], outputs=2)
    with pytest.raises(Invalid, match=FIT):
        attempt("next-symbol", [-1], outputs=1)


def test_nothing_is_asked_where_only_an_end_that_has_no_output_is_allowed():
    claim = claims.what_comes_next(from_regex("0"), "next-symbol", 2)
    assert claim.allowed[0] == (True, False) and claim.signs == (1, 0, 0)
    assert claims.what_comes_next(from_regex("0"), "next-symbol", 3).signs == (1, 1, 0)
