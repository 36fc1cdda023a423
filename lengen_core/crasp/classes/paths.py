"""Test functions: words as lattice paths, their continuous limits, and the way back.

A word x of length n is the discrete test function j ↦ ps(x)_j. A continuous test function is a
non-decreasing 1-Lipschitz Y on [0, 1] with Y(0) = 0. Either has *activations*: B_i is the share of
the time that it spends strictly above the line of slope s_i.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp.program import code_points
from lengen_core.deadlines import paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY

Slopes = tuple[Fraction, ...]
Point = tuple[Fraction, ...]
Rational = Fraction | int | str

MAX_LENGTH = 10_000_000
"""The longest word that is ever written out."""
MAX_DENOMINATOR = 10**9


def as_fraction(value: Rational) -> Fraction:
    """An exact number. A float is read as the decimal it prints as, so 0.1 is 1/10."""
    try:
        return Fraction(str(value) if isinstance(value, float) else value)
    except (ValueError, TypeError, ZeroDivisionError):
        raise InputError(f"{value!r} is not a fraction") from None


def as_slope(value: Rational) -> Fraction:
    """A fraction strictly between 0 and 1."""
    slope = as_fraction(value)
    if not 0 < slope < 1:
        raise InputError(f"a slope must lie strictly between 0 and 1, and {value} does not")
    if slope.denominator > MAX_DENOMINATOR:
        raise InputError(f"the slope {value} has a denominator over the limit, {MAX_DENOMINATOR:,}")
    return slope


def as_slopes(values: Iterable[Rational]) -> Slopes:
    """One or more slopes, checked to be in decreasing order."""
    slopes = tuple(map(as_slope, values))
    if not slopes or any(upper <= lower for upper, lower in pairwise(slopes)):
        raise InputError("give one or more different slopes, steepest first")
    return slopes


def lattice_path(word: str) -> NDArray[np.int64]:
    """ps(x)_1 to ps(x)_n: the number of ones in each prefix."""
    return np.cumsum(code_points(word, BINARY) == ord("1"), dtype=np.int64)


def head_counts(word: str, slopes: Iterable[Fraction]) -> list[int]:
    """For each slope, how many prefixes of `word` lie strictly above its line."""
    ones, lengths = lattice_path(word), np.arange(1, len(word) + 1)
    lines = paced(slopes, 1) if len(word) > 100_000 else slopes
    return [int(np.count_nonzero(s.denominator * ones > s.numerator * lengths)) for s in lines]


def activations(word: str, slopes: Iterable[Rational]) -> Point:
    """B_1 to B_k for a word."""
    if not word:
        raise InputError("the empty word has no activations")
    return tuple(Fraction(c, len(word)) for c in head_counts(word, map(as_slope, slopes)))


@dataclass(frozen=True)
class TestFunction:
    """A piecewise linear continuous test function, given by its corners (t, Y(t))."""

    corners: tuple[tuple[Fraction, Fraction], ...]
    __test__ = False  # despite the name, pytest has nothing to collect here

    def __post_init__(self) -> None:
        corners = tuple((as_fraction(t), as_fraction(y)) for t, y in self.corners)
        object.__setattr__(self, "corners", corners)
        if len(corners) < 2 or any(corners[0]) or corners[-1][0] != 1:
            raise InputError("a test function starts at (0, 0) and ends at t = 1")
        for (t, y), (u, v) in pairwise(corners):
            if u <= t or not 0 <= v - y <= u - t:
                raise InputError(f"from t = {t} the path must go right with a slope from 0 to 1")

    @classmethod
    def of(cls, pieces: Iterable[tuple[Rational, Rational]]) -> "TestFunction":
        """Join `(duration, slope)` pieces end to end, and scale the whole to length 1."""
        t = y = Fraction(0)
        corners = [(t, y)]
        for written, slope in pieces:
            if duration := as_fraction(written):
                t, y = t + duration, y + duration * as_fraction(slope)
                corners.append((t, y))
        if t <= 0:
            raise InputError("a test function needs a piece of positive duration")
        return cls(tuple((u / t, v / t) for u, v in corners))

    def activations(self, slopes: Iterable[Rational]) -> Point:
        """B_1 to B_k, exactly."""
        return tuple(
            sum((end - start for start, end in self.spans_above(as_slope(slope))), Fraction(0))
            for slope in slopes
        )

    def last_touch(self, slope: Fraction) -> Fraction:
        """The last time at which the path is on the line of this slope."""
        for (u, v), (t, y) in pairwise(reversed(self.corners)):
            before, after = y - slope * t, v - slope * u
            if before * after <= 0:
                return u if after == 0 else t + (u - t) * before / (before - after)
        raise AssertionError("every line passes through the origin")

    def discretise(self, length: int) -> str:
        """The word of this length with ps(x)_j = ⌊n·Y(j/n)⌋, which stays within 1 below n·Y."""
        if not 1 <= length <= MAX_LENGTH:
            raise InputError(f"the length must be from 1 to {MAX_LENGTH:,}, not {length:,}")
        heights = [np.zeros(1, np.int64)]
        for (t, y), (u, v) in pairwise(self.corners):
            slope = (v - y) / (u - t)
            exact = np.int64 if slope.denominator < 1 << 38 else object
            j = np.arange(math.floor(t * length) + 1, math.floor(u * length) + 1).astype(exact)
            offset = math.floor((y - slope * t) * length * slope.denominator)
            heights.append(((offset + slope.numerator * j) // slope.denominator).astype(np.int64))
        return (np.diff(np.concatenate(heights)) + ord("0")).astype(np.uint8).tobytes().decode()

    def discretisation_error(self, slope: Fraction) -> Fraction:
        """An E such that |B(Y) − B(Y.discretise(n))| ≤ E/n for this line and every n.

        On a piece of slope u, the path is above the line by less than 1 at no more than
        1/|u − s| + 1 positions, and counting positions instead of time is off by at most 1.
        """
        error = Fraction(0)
        for (t, y), (u, v) in pairwise(self.corners):
            before, after = y - slope * t, v - slope * u
            if before == after > 0:
                error += (u - t) / before + 1  # parallel: misjudged only while n·gap < 1
            elif max(before, after) > 0:
                error += (u - t) / abs(after - before) + 2
        return error

    def spans_above(self, slope: Fraction) -> Iterator[tuple[Fraction, Fraction]]:
        """For each piece that rises above the line of this slope, from when to when it is there."""
        for (t, y), (u, v) in pairwise(self.corners):
            before, after = y - slope * t, v - slope * u
            if before * after < 0:
                crossing = t + (u - t) * before / (before - after)
                yield (t, crossing) if before > 0 else (crossing, u)
            elif before + after > 0:
                yield t, u
