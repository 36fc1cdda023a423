"""Trying every word, length by length. Nothing else in the search shows that a length is right."""

import math
from collections.abc import Generator, Iterator
from contextlib import suppress

import numpy as np

from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.deadlines import OutOfTime

_CHUNK, _FEW, _MOST_WORDS, _LONGEST = 8192, 512, 2**21, 256
_STRIDE = 8
"""A pass that answers every prefix has up to so many times the words of its first length."""


def short_words(
    refuter: Refuter, most: float = _MOST_WORDS, effort: float = math.inf
) -> Iterator[None]:
    """The strategy, while a pass has no more than `most` words and takes no more than `effort`."""
    target, size = refuter.target, max(refuter.symbols, 2)
    while True:
        first = max(refuter.listed_to, refuter.right_to) + 1
        shorter = math.inf if refuter.word is None else len(refuter.word)
        words = min(most, max(min(effort, refuter.budget.seconds) / target.word_cost, _FEW))
        lengths = [
            length
            for length in range(first, first + 1 + int(math.log(_STRIDE, size)))
            if length < min(shorter, refuter.limit, refuter.min_length + _LONGEST)
            if refuter.symbols ** min(length, 64) <= words
        ]
        if not lengths:
            return
        together = len(lengths) > 1 and not refuter.looks_ahead and target.answers_prefixes(lengths)
        yield from _pass(refuter, lengths if together else lengths[:1])


def close_in(refuter: Refuter, effort: float) -> None:
    """Go on with longer words while a pass takes no more than `effort`, and they are all right."""
    with suppress(OutOfTime):
        for _ in short_words(refuter, effort=effort):
            refuter.budget.check()
            if refuter.listed_to > refuter.right_to:
                return


def _pass(refuter: Refuter, lengths: list[int]) -> Generator[None, None, None]:
    """All words of the last length, with their prefixes of the others. It may end early."""
    size, length, known = refuter.symbols, lengths[-1], refuter.word
    right, powers = np.ones(len(lengths), bool), size ** np.arange(length - 1, -1, -1)
    chunk = _CHUNK - _CHUNK % size ** (len(lengths) - 1)  # words with one prefix stay together
    for first in range(0, size**length, chunk):
        numbers = np.arange(first, min(first + chunk, size**length))
        margins, wrong, _ = refuter.test("short", numbers[:, None] // powers % size, len(lengths))
        right &= np.all((margins >= refuter.target.clear) & ~wrong, axis=0)
        refuter.looks_ahead |= len(lengths) > 1 and _looks_ahead(numbers, size, margins)
        if refuter.word is not known or (refuter.looks_ahead and len(lengths) > 1):
            yield
            return
        if length in refuter.faults:
            right[:] = False
            break
        if size**length > _FEW:  # the first lengths cost less than a turn is worth
            yield
    if refuter.right_to == lengths[0] - 1:
        refuter.right_to += int(right.cumprod().sum())
    refuter.listed_to = length


def _looks_ahead(numbers: Integers, size: int, margins: Array) -> bool:
    """Whether two words that share a prefix get different answers on it."""
    later = size ** np.arange(margins.shape[1] - 1, -1, -1)
    shared = numbers[1:, None] // later == numbers[:-1, None] // later
    before, after = margins[:-1][shared], margins[1:][shared]
    return not np.allclose(before, after, 1e-3, 1e-4, equal_nan=True)
