"""The product of a network and a claim's automaton, as the arrays that the searches read.

A *tag* is a state of the automaton together with the length so far, counted no further than
`min_length`. Its *sign* is what the logit must have there: +1, -1, or 0 where any will do, as
while the word is too short to matter. Where the network accepts, the tag is *raised*.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker.claims import Claim
from lengen_core.errors import InputError
from lengen_core.rnn.network import Network

Array = NDArray[np.float64]
Integers = NDArray[np.int64]

TANH, RELU, GRU, LSTM = range(4)
MAX_TAGS = 200_000


class Product(NamedTuple):
    """With G gates, H units, S symbols and T tags. Tag 0 is the start."""

    kind: int
    step_cost: float  # the effort of one step on one hidden state
    weight: Array  # (G H, H)
    bias: Array  # (G H,)
    drive: Array  # (S, G H): W_ih x + b_ih
    readout: Array  # (H + 1,): the logit's weights, then its bias
    tags: Integers  # (T, 2): the automaton's state, and the length
    after: Integers  # (T, S): the tag after each symbol
    sign: Integers  # (T,)
    raised: Integers  # (T,)
    free: Integers  # (T,): 1 where nothing is ever asked again


def tagged(
    claim: Claim, min_length: int, accepts_empty: bool, budget: Budget
) -> tuple[list[tuple[int, int]], Integers]:
    """Each tag's automaton state and length; and its successors, the last being itself raised."""
    first = claim.raised[0] if accepts_empty else 0
    tags, number = [(first, 0)], {(first, 0): 0}
    rows: list[list[int]] = []
    for state, length in tags:
        if len(rows) % 64 == 63:
            budget.check()
        targets = [(target, min(length + 1, min_length)) for target in claim.transitions[state]]
        targets.append((claim.raised[state] if length == min_length else state, length))
        for target in targets:
            if number.setdefault(target, len(tags)) == len(tags):
                tags.append(target)
        rows.append([number[target] for target in targets])
        if max(len(tags), min_length) > MAX_TAGS:
            raise InputError(f"automaton states times min_length is over {MAX_TAGS:,}")
    return tags, np.array(rows)


def product_of(network: Network, claim: Claim, min_length: int, budget: Budget) -> Product:
    """For a network with two classes, and a claim over its symbols in its order."""
    accepts = min_length == 0 and bool(network.logit(network.start) > 0)
    (tags, table), free = tagged(claim, min_length, accepts, budget), claim.free
    sign = [claim.signs[state] * (length == min_length) for state, length in tags]
    kinds = {"elman": RELU if network.nonlinearity == "relu" else TANH, "gru": GRU, "lstm": LSTM}
    floats = network.weight_hh, network.bias_hh, network.drive, np.append(*network.readout)
    integers = tags, table[:, :-1], sign, table[:, -1], [free[state] for state, _ in tags]
    weight, bias, drive, readout = (np.array(a, np.float64, order="C") for a in floats)
    arrays = [np.array(a, np.int64, order="C") for a in integers]
    cost = 1e-9 * (40 + len(weight) * (12 + network.hidden / 6))
    return Product(kinds[network.cell], cost, weight, bias, drive, readout, *arrays)
