"""Growing one box for each state of an automaton, until a network can never leave them.

This ends training, and proposes a proof. It is not one itself, since it ignores rounding.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import check_time
from lengen_core.languages.specification import FREE
from lengen_core.rnn.network import GATES, Floats, Network
from lengen_core.rnn.training.tracking.intervals import image, step

SLACK, _PAD = 0.05, 2e-5
"""Added at every step to a state's box and to the hidden state, as room for a checker."""
_MORE_ROUNDS = 50
"""Rounds allowed beyond one for each state."""


class Closure(NamedTuple):
    """Bounds on the hidden state after each move. Move q * kinds + k reads kind k in state q.

    Symbols that the automaton and the network both treat alike are of one kind. The moves of one
    more state, the last, are those of a word's first symbol.
    """

    kind_of: NDArray[np.int64]
    targets: NDArray[np.int64]
    low: Floats
    high: Floats


def closure(
    network: Network,
    transitions: Sequence[Sequence[int]],
    wanted: Sequence[int],
    deadline: float = np.inf,
) -> Closure | None:
    """Bounds that hold after every non-empty word and give each state its `wanted` class.

    It reads nothing that training kept beside the network. None means that the boxes grew until
    an answer was in doubt, which does not show that the network is wrong.
    """
    if network.nonlinearity != "tanh":
        return None
    size, gates, states = network.hidden, GATES[network.cell], len(transitions)
    table, drive = np.array([*transitions, transitions[0]]), network.drive
    _, first, kind_of = np.unique(np.c_[table.T, drive], True, True, axis=0)
    table, drive = table[:, first], drive[first].reshape(-1, gates, size)
    recurrent = network.weight_hh.T.reshape(size, gates, size).astype(np.float64)
    classes = np.array(wanted)

    def boxes(after: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
        centre, radius = image(np, after, recurrent)
        centre[:, :gates] += network.bias_hh.reshape(gates, size)
        return centre - radius, centre + radius

    def moved(sources: NDArray[np.int64]) -> list[tuple[Floats, Floats]]:
        box = (high[sources] + low[sources]) / 2, (high[sources] - low[sources]) / 2
        return [(centre, radius + _PAD) for centre, radius in step(np, network.cell, *box, drive)]

    h, carried = network.start[None, :size], network.start[None, -size:]
    lower, upper = boxes([(h, 0 * h), (carried, 0 * h)][: 1 + (gates > 1)])
    low, high = np.multiply.outer([np.inf, -np.inf], np.ones((states + 1, *lower.shape[1:])))
    low[states], high[states], grown = lower[0] - SLACK, upper[0] + SLACK, np.array([states])
    for _ in range(states + _MORE_ROUNDS):
        check_time(deadline)
        after, targets = moved(grown), table[grown].ravel()
        if not _leads(network, *after[0], classes[targets]):
            return None
        lower, upper = boxes(after)
        outside = (lower - SLACK / 2 < low[targets]) | (upper + SLACK / 2 > high[targets])
        for move in (escaped := np.flatnonzero(outside.any((1, 2)))):
            low[targets[move]] = np.minimum(low[targets[move]], lower[move] - SLACK)
            high[targets[move]] = np.maximum(high[targets[move]], upper[move] + SLACK)
        if not len(grown := np.unique(targets[escaped])):
            unreached = low > high
            low[unreached] = high[unreached] = 0
            after = moved(np.arange(states + 1))[: len(network.start) // size]
            centre, radius = (np.hstack(parts) for parts in zip(*after, strict=True))
            return Closure(kind_of.ravel(), table.ravel(), centre - radius, centre + radius)
    return None


def starts_right(network: Network, wanted: int) -> bool:
    """Whether the empty word gets its class, with room to spare."""
    h = network.start[None, : network.hidden]
    return _leads(network, h, 0 * h, np.array([wanted]))


def _leads(network: Network, centre: Floats, radius: Floats, wanted: NDArray[np.int64]) -> bool:
    head, bias = network.head_weight.T, network.head_bias
    if len(bias) == 1:
        head, bias = np.c_[0 * head, head], np.r_[0, bias]
    logits, doubt = centre @ head + bias, radius @ abs(head)
    right = np.arange(len(bias)) == wanted[:, None]
    least = np.where(right, logits - doubt, np.inf).min(1, keepdims=True)
    behind = (logits + doubt + SLACK < least) & right.any(1, keepdims=True)
    return bool((right | behind | (wanted[:, None] == FREE)).all())
