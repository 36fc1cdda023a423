"""The C-RASP² class as arrays, one row for each function.

The slides mention technical assumptions without stating them. Ours are: the K slopes are distinct,
no weight is zero, and Σλ_i > z, so that a word of ones is accepted. Dividing out a common factor of
the weights and z then leaves exactly one program for each function.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp import TwoLayer
from lengen_core.crasp.classes.paths import lattice_path

MAX_PRECISION = 200
_MAX_WEIGHT_VECTORS = 4_000_000
_BLOCK = 200_000

Integers = NDArray[np.int32]


@cache
def _all_slopes() -> Integers:
    pairs = [(p, q) for q in range(2, MAX_PRECISION + 1) for p in range(1, q)]
    return np.array([pair for pair in pairs if math.gcd(*pair) == 1], np.int32)


def slopes_up_to(precision: int) -> Integers:
    """Rows (numerator, denominator), by denominator, so an index means the same at every T."""
    slopes = _all_slopes()
    return slopes[: np.searchsorted(slopes[:, 1], precision, side="right")]


def prefix_counts(word: str, precision: int) -> Integers:
    """`counts[slope, n − 1]`: how many of the first n prefixes of `word` lie above the line."""
    numerators, denominators = slopes_up_to(precision).T[:, :, None]
    above = denominators * lattice_path(word) > numerators * np.arange(1, len(word) + 1)
    return np.cumsum(above, axis=1, dtype=np.int32)


def word_counts(word: str, precision: int) -> Integers:
    """The last column of `prefix_counts`, in memory that does not grow with slopes times length.

    Floats are exact here: equal fractions round alike, and unequal ones differ by over 10⁻¹².
    """
    shares = np.sort(lattice_path(word) / np.arange(1, len(word) + 1))
    numerators, denominators = slopes_up_to(precision).T
    below = np.searchsorted(shares, numerators / denominators, side="right")
    return np.asarray(len(word) - below, np.int32)[:, None]


@dataclass(frozen=True)
class Table:
    """Programs as rows: indices into `slopes_up_to`, a weight for each (0 pads a row), and z."""

    slopes: Integers
    weights: Integers
    z: Integers

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        """One table with the rows of all."""
        width = max(table.slopes.shape[1] for table in tables)
        pads = [((0, 0), (0, width - table.slopes.shape[1])) for table in tables]
        return cls(
            np.vstack([np.pad(t.slopes, pad) for t, pad in zip(tables, pads, strict=True)]),
            np.vstack([np.pad(t.weights, pad) for t, pad in zip(tables, pads, strict=True)]),
            np.concatenate([table.z for table in tables]),
        )

    def __len__(self) -> int:
        return len(self.z)

    def take(self, rows: NDArray[np.int64] | NDArray[np.bool_] | slice) -> "Table":
        """Some of the rows."""
        return Table(self.slopes[rows], self.weights[rows], self.z[rows])

    def program(self, row: int) -> TwoLayer:
        """One row as a program."""
        slopes = [Fraction(*pair) for pair in _all_slopes()[self.slopes[row]].tolist()]
        return TwoLayer(zip(self.weights[row].tolist(), slopes, strict=True), int(self.z[row]))

    def accepts(self, counts: Integers, lengths: Integers) -> NDArray[np.bool_]:
        """`[program, word]` verdicts, from `counts[slope, word]` and the words' lengths."""
        counts = counts.astype(np.int32 if lengths.max() < 100_000 else np.int64, copy=False)
        scores = -self.z[:, None] * lengths.astype(counts.dtype)
        for slopes, weights in zip(self.slopes.T, self.weights.T, strict=True):
            scores += weights[:, None] * counts[slopes]
        return np.asarray(scores > 0)


def level_size(heads: int, precision: int) -> float:
    """How many functions have exactly K heads and precision T; infinite if too many to list."""
    if precision > MAX_PRECISION:
        return math.inf
    now, before = (math.comb(len(slopes_up_to(t)), heads) for t in (precision, precision - 1))
    if now and (2 * precision) ** heads * precision > _MAX_WEIGHT_VECTORS and heads > 1:
        return math.inf
    weights = _weight_vectors(heads, precision) if now else np.zeros((0, 1))
    return now * len(weights) - before * int((np.abs(weights).max(1) < precision).sum())


def level(heads: int, precision: int) -> Iterator[Table]:
    """The functions with exactly K heads and precision T, in blocks."""
    old, total = len(slopes_up_to(precision - 1)), len(slopes_up_to(precision))
    if heads > total:
        return
    every = _weight_vectors(heads, precision)
    with_new_slope = (
        (*rest, last) for last in range(old, total) for rest in combinations(range(last), heads - 1)
    )
    for choices, weights in (
        (combinations(range(old), heads), every[np.abs(every).max(1) == precision]),
        (with_new_slope, every),
    ):
        while len(weights) and (block := list(islice(choices, 1 + _BLOCK // len(weights)))):
            rows = np.tile(weights, (len(block), 1))
            slopes = np.repeat(np.array(block, np.int32), len(weights), axis=0)
            yield Table(slopes, rows[:, :-1], rows[:, -1])


@lru_cache(maxsize=64)
def _weight_vectors(heads: int, precision: int) -> Integers:
    """Rows (λ_1, …, λ_K, z) within the precision that meet the assumptions."""
    span = np.arange(-precision, precision + 1, dtype=np.int32)
    axes = np.meshgrid(*[span[span != 0]] * heads, span[span > 0], indexing="ij")
    rows = np.stack(axes, axis=-1).reshape(-1, heads + 1)
    rows = rows[rows[:, :-1].sum(1) > rows[:, -1]]
    return np.asarray(rows[np.gcd.reduce(rows, axis=1) == 1])
