"""A shortest word on which two C-RASP² programs differ, by dynamic programming.

A prefix matters only through its length n, its number of ones m, and the two scores so far. To make
one program accept and the other reject we want the first score high and the second low, so at each
(n, m) only the Pareto front of score pairs is kept.

Fronts are pruned against a horizon. A witness ends with g ≥ 1 and g′ ≤ 0, hence αg − βg′ ≥ α for
any α, β ≥ 0, and a backward pass gives the most that any continuation can add to αg − βg′. The
ratios α : β used are those that cancel in some sector, where a path could linger for free.
"""

import math
import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp.classes.two_layer import TwoLayer, merged_slopes
from lengen_core.deadlines import GRACE, expired, loading
from lengen_core.jit import jit

MAX_HORIZON = 4096
MAX_PREFIXES = 30_000_000
"""The most prefixes that one pass may keep, at four bytes each."""

_MAX_BOUNDS = 40_000_000
_FINEST_SHARE = 8
_GROWTH = 5
"""About how many times longer a round takes than the one before."""
_NONE, _TOO_MANY = -1, -2
Integers = NDArray[np.int64]


class Search(NamedTuple):
    """A witness or None, and the length up to which the programs are known to agree."""

    witness: str | None
    checked: int


def shortest_witness(
    first: TwoLayer, second: TwoLayer, longest: int = 1 << 62, deadline: float = math.inf
) -> Search:
    """A shortest witness of at most `longest` symbols, unless memory or time runs out first."""
    slopes = merged_slopes(first, second)
    lines = np.array([(s.numerator, s.denominator) for s in slopes], np.int64).reshape(-1, 2)
    gains = np.array([first.gains(slopes), second.gains(slopes)], np.int64)
    ratios = {(1, 0), (0, 1)} | {
        (abs(g) // math.gcd(f, g), abs(f) // math.gcd(f, g))
        for f, g in gains.T.tolist()
        if f * g > 0
    }
    mixes = np.array(sorted(ratios), np.int64)
    longest = min(longest, MAX_HORIZON, math.isqrt(2 * _MAX_BOUNDS // len(mixes)))
    with loading(_forward):
        _forward(lines, gains, mixes, np.empty(1, np.uint8), 0)
    checked, share, fallback, foreseen = 0, 2, None, 0.0
    # A round cannot be interrupted, so none starts that would end long after the deadline.
    while checked < longest and not (checked and expired(deadline + min(GRACE / 2 - foreseen, 0))):
        began = time.monotonic()
        horizon, best, complete = min(max(24, checked + checked // share), longest), None, True
        word = np.empty(horizon, np.uint8)
        for scores, weights in (gains, mixes), (gains[::-1], mixes[:, ::-1]):
            signed = scores * np.array([[1], [-1]])
            length = _forward(lines, signed, weights.copy(), word[:horizon], MAX_PREFIXES)
            complete &= length != _TOO_MANY
            if length > 0:
                best, horizon = word[:length].tobytes().decode(), length - 1
        foreseen = _GROWTH * (time.monotonic() - began)
        if not complete:
            # The nearer the horizon is to the answer, the more is pruned: try a shorter stride.
            share, fallback = 2 * share, best or fallback
            if share > min(_FINEST_SHARE, checked):
                break
        elif best is not None:
            return Search(best, len(best) - 1)
        else:
            checked = horizon
    return Search(fallback, checked)


@jit(inline="always")
def _sector(lines: Integers, n: int, m: int, start: int) -> int:
    """The sector of (n, m), given that it is at most `start`."""
    while start and lines[start - 1, 1] * m > lines[start - 1, 0] * n:
        start -= 1
    return start


@jit()
def _backward(lines: Integers, gains: Integers, mixes: Integers, horizon: int) -> Integers:
    """For each (n, m), in row n(n+1)/2 + m, the least αg − βg′ that can still end in a witness."""
    needed = np.empty(((horizon + 1) * (horizon + 2) // 2, len(mixes)), np.int64)
    mixed = np.outer(gains[0], mixes[:, 0]) + np.outer(gains[1], mixes[:, 1])
    for m in range(horizon + 1):
        for i in range(len(mixes)):
            needed[len(needed) - 1 - m, i] = mixes[i, 0]
    for n in range(horizon - 1, -1, -1):
        above = _sector(lines, n + 1, 0, len(lines))
        for m in range(n + 1):
            level, above = above, _sector(lines, n + 1, m + 1, above)
            here = n * (n + 1) // 2 + m
            for i in range(len(mixes)):
                zero = needed[here + n + 1, i] - mixed[level, i]
                one = needed[here + n + 2, i] - mixed[above, i]
                needed[here, i] = min(mixes[i, 0], zero, one)
    return needed


@jit()
def _forward(
    lines: Integers, gains: Integers, mixes: Integers, word: NDArray[np.uint8], budget: int
) -> int:
    """Write into `word` a shortest word with first score ≥ 1 and second ≥ 0; return its length.

    Each front is sorted by falling first score. `parents` holds, for every prefix kept, twice the
    index of the prefix one shorter, plus the last bit.
    """
    horizon = len(word)
    needed = _backward(lines, gains, mixes, horizon)
    parents = np.zeros(1024, np.int32)
    old, old_starts = np.zeros((1, 2), np.int64), np.array([0, 0, 1, 1])
    base = 0
    for n in range(1, horizon + 1):
        total = base + len(old)
        if total + 2 * len(old) > budget:
            return _TOO_MANY
        if total + 2 * len(old) > len(parents):
            parents = np.concatenate((parents, np.empty(total + 2 * len(old), np.int32)))
        new, starts = np.empty((2 * len(old), 2), np.int64), np.zeros(n + 4, np.int64)
        size, sector = 0, len(lines)
        for m in range(n + 1):
            sector = _sector(lines, n, m, sector)
            here = n * (n + 1) // 2 + m
            i, middle, end = old_starts[m], old_starts[m + 1], old_starts[m + 2]
            j, highest = middle, -(1 << 62)
            while i < middle or j < end:
                bit = j == end or (i < middle and (old[i, 0], old[i, 1]) > (old[j, 0], old[j, 1]))
                source = i if bit else j
                i, j = i + bit, j + 1 - bit
                f, g = old[source, 0] + gains[0, sector], old[source, 1] + gains[1, sector]
                if g <= highest:
                    continue
                highest = g
                for c in range(len(mixes)):
                    if mixes[c, 0] * f + mixes[c, 1] * g < needed[here, c]:
                        break
                else:
                    new[size, 0], new[size, 1] = f, g
                    parents[total + size] = link = 2 * (base + source) + bit
                    size += 1
                    if f > 0 and g >= 0:
                        for position in range(n - 1, -1, -1):
                            word[position], link = 48 + link % 2, parents[link // 2]
                        return n
            starts[m + 2] = size
        if size == 0:
            break
        starts[n + 3] = size
        old, old_starts, base = new[:size], starts, total
    return _NONE
