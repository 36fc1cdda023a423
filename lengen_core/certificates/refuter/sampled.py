"""The words that `measure` samples by default, so that no error which it sees goes unrefuted."""

from collections.abc import Iterable, Iterator

import numpy as np

from lengen_core.certificates.refuter.search import Refuter
from lengen_core.languages.dfa import DFA
from lengen_core.rnn import probes

_COUNT, _SYMBOLS = 100, 2**16


def sampled(refuter: Refuter, lengths: Iterable[int]) -> Iterator[None]:
    """The strategy, at some lengths."""
    labels = refuter.target.labels
    dfa, kinds = labels.automaton, list(probes.KINDS)
    if not isinstance(dfa, DFA):
        dfa, kinds = DFA(labels.alphabet, ((0,) * refuter.symbols,), (True,)), kinds[:1]
    for length in (n for n in lengths if max(refuter.min_length, refuter.listed_to + 1) <= n):
        for kind in kinds:
            if drawn := [*probes.pieces(dfa, kind, length, _COUNT, 0)]:
                words = np.concatenate(drawn).T.astype(np.int64)
                for part in np.array_split(words, 1 + words.size // _SYMBOLS):
                    if length >= refuter.limit:
                        return
                    refuter.test("sampled", part)
                    yield
