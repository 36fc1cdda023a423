"""PyTorch's three recurrent cells as terms, and a `Network` as a graph."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lengen_core.rnn.network import GATES, Network
from lengen_core.rnn.reading.graphs.graph import Graph
from lengen_core.rnn.reading.graphs.terms import Terms, Unreadable, Values


def cell(
    terms: Terms, kind: str, x: Values, state: Sequence[Values], weights: Sequence[ArrayLike]
) -> list[Values]:
    """The next state: h, and an LSTM's c. `kind` is tanh, relu, gru or lstm.

    The weights are W_ih, W_hh and, if there are any, the two biases. A kernel may add up all that
    goes into a gate in any order.
    """
    w_ih, w_hh, *biases = (np.asarray(w, np.float64) for w in weights)
    b_ih, b_hh = biases or np.zeros((2, len(w_hh)))
    h, size = state[0], len(w_hh) // {"gru": 3, "lstm": 4}.get(kind, 1)
    summed = slice(2 * size if kind == "gru" else None)
    total = terms.affine([(w_hh[summed], h), (w_ih[summed], x)], [b_hh[summed], b_ih[summed]], 0)
    if kind in ("tanh", "relu"):
        return [terms.each(kind, total)]
    if kind == "gru":
        last = slice(2 * size, None)
        reset, keep = np.split(terms.each("sigmoid", total), 2, -1)
        recurrent = terms.affine([(w_hh[last], h)], [b_hh[last]], x.shape[-1])
        gated = terms.each("multiply", reset, recurrent)
        new = terms.each("tanh", terms.affine([(w_ih[last], x)], [gated, b_ih[last]], size))
        return [terms.each("mix", keep, h, new)]
    if kind != "lstm":
        raise Unreadable(f"the checker does not know the cell {kind!r}")
    kinds = zip(("sigmoid", "sigmoid", "tanh", "sigmoid"), np.split(total, 4, -1), strict=True)
    write, keep, new, show = (terms.each(*pair) for pair in kinds)
    c = terms.add(terms.each("multiply", keep, state[1]), terms.each("multiply", write, new))
    return [terms.each("multiply", show, terms.each("tanh", c)), c]


def graph_of(
    network: Network,
    alphabet: Sequence[str] | None = None,
    markers: tuple[str | None, str | None] = (None, None),
) -> Graph:
    """A network on words over `alphabet`, by default its own, with markers before and after."""
    if network.cell not in GATES or network.nonlinearity not in ("tanh", "relu"):
        raise Unreadable(f"the checker does not know the cell {network.cell!r}")
    terms, letters = Terms(), tuple(alphabet or network.alphabet)
    kind = network.nonlinearity if network.cell == "elman" else network.cell
    weights = network.weight_ih, network.weight_hh, network.bias_ih, network.bias_hh
    inputs = dict(zip(network.alphabet, network.inputs.astype(complex), strict=True))

    def after(state: Values, x: Values | None) -> Values:
        parts = np.split(state, len(state) // network.hidden)
        return state if x is None else np.concatenate(cell(terms, kind, x, parts, weights))

    bos, eos = (None if marker is None else inputs[marker] for marker in markers)
    columns = np.array([inputs[letter].real for letter in letters]).T.tolist()
    state, start = terms.unknowns(len(network.start)), after(network.start.astype(complex), bos)
    moved = after(state, np.array([terms.symbol(0, 1, column) for column in columns]))
    features, empty = (after(s, eos)[: network.hidden].tolist() for s in (moved, start))
    return Graph(
        letters,
        terms.program([], start.tolist()),
        terms.program(state.tolist(), moved.tolist(), features),
        np.column_stack([network.head_weight, network.head_bias]).astype(np.float64),
        network.hidden + 4,
        terms.program([], empty),
        network.assumes,
        network.lead,
    )
