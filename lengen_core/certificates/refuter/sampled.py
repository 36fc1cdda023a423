"""The words that `measure` samples by default, so that no error which it sees goes unrefuted."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from lengen_core.certificates.refuter.search import Refuter
from lengen_core.languages.dfa import DFA
from lengen_core.rnn import probes

_SYMBOLS = 2**16


def sampled(refuter: Refuter, lengths: Iterable[int] = probes.LENGTHS) -> Iterator[None]:
    """The strategy, at some lengths."""
    labels = refuter.target.labels
    anything = DFA(labels.alphabet, ((0,) * refuter.symbols,), (True,))
    kinds = probes.KINDS if labels.automaton else ["uniform"]
    for length, kind in product(lengths if refuter.symbols <= probes.MOST_SYMBOLS else (), kinds):
        if max(refuter.min_length, refuter.listed_to + 1) <= length < refuter.limit:
            drawn = probes.words(labels.automaton or anything, kind, length, probes.COUNT, 0)
            words = drawn.T.astype(np.int64)
            refuter.budget.charge(1e-3 + 1e-7 * words.size)  # for drawing them
            for part in np.array_split(words, 1 + words.size // _SYMBOLS) if words.size else ():
                refuter.test("sampled", part)
                yield
