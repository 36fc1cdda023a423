"""Recognising one Elman, GRU or LSTM layer with a linear head in a module's traces.

The candidate is read off the first step, and needs no trust: it is unrolled, and must give each
traced answer, term by term.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lengen_core.rnn.network import Floats, Network
from lengen_core.rnn.reading.graphs.cells import cell
from lengen_core.rnn.reading.graphs.folding import Answers, head_of
from lengen_core.rnn.reading.graphs.terms import Unreadable
from lengen_core.rnn.reading.graphs.tracing import Tracer

_OTHER = "it computes more than one recurrent layer with a linear head on the last state"


def plain_network(
    tracer: Tracer, answers: Answers, lengths: Iterable[int], alphabet: tuple[str, ...]
) -> Network:
    """The network that gives the answers at all these lengths. It raises `Unreadable`."""
    terms = tracer.terms
    head = head_of(terms, answers(1)[0])[1]
    if tracer.formulas.first_cell is None:
        raise Unreadable("it calls none of PyTorch's recurrent layers")
    kind, x, states, weights = tracer.formulas.first_cell
    fed, start = (
        x.reshape(-1, x.shape[-1])[0].tolist(),
        [s.reshape(-1, s.shape[-1])[0] for s in states],
    )
    hidden = len(start[0])
    if np.imag(start).any() or any(terms[v].kind not in ("symbol", "constant") for v in fed):
        raise Unreadable(_OTHER)

    def symbol_at(word: int, position: int) -> Any:
        made = (terms.symbol(word, position, terms[v].data[2]) if v.imag else v for v in fed)
        return np.array(list(made), complex)

    for length in lengths:
        for word, logits in enumerate(answers(length)):
            state = start
            for position in range(1, length + 1):
                state = cell(terms, kind, symbol_at(word, position), state, weights)
            features, its_head, roundings = head_of(terms, logits)
            same = features == state[0].tolist() and np.array_equal(its_head, head)
            if not same or roundings > hidden + 4:
                raise Unreadable(_OTHER)

    inputs = [terms[v].data[2] if v.imag else (v.real,) * len(alphabet) for v in fed]
    arrays = np.transpose(inputs), *weights, head[:, :-1], head[:, -1], np.real(start).ravel()
    names: Any = ("elman", kind) if kind in ("tanh", "relu") else (kind, "tanh")
    return Network(names[0], alphabet, *map(_narrowed, arrays), nonlinearity=names[1])  # type: ignore[misc,arg-type]


def _narrowed(array: Floats) -> Floats:
    """A copy, in float32 if that loses nothing."""
    with np.errstate(over="ignore"):
        narrow = array.astype(np.float32, order="C")
    return narrow if np.array_equal(narrow, array) else array.copy()
