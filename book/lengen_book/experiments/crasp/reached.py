"""The points that the words of one length reach, to set beside the polytopes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp.classes.paths import Rational, as_slopes
from lengen_core.errors import InputError

MAX_REACHED = 20_000_000


def reached_counts(slopes: Iterable[Rational], length: int) -> NDArray[np.int64]:
    """The head counts of all 2ⁿ words of this length, one row for each different vector.

    Prefixes with equally many ones and equal counts have the same futures, so they are merged.
    """
    lines = as_slopes(slopes)
    base = length + 1
    if length < 1 or base ** len(lines) >= 1 << 62:
        raise InputError(f"cannot list the words of length {length} for {len(lines)} slopes")
    digits = [base**i for i in range(len(lines))]
    level = [np.zeros(1, np.int64)]
    for n in range(1, base):
        level = [
            _union(level[max(m - 1, 0) : m + 1])
            + sum(digit for digit, s in zip(digits, lines, strict=True) if m > s * n)
            for m in range(n + 1)
        ]
        if sum(map(len, level)) > MAX_REACHED:
            raise InputError(f"words of length {n} already reach over {MAX_REACHED:,} points")
    return np.asarray(_union(level)[:, None] // np.array(digits) % base)


def _union(runs: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    """The union of sorted arrays. A stable sort merges runs in linear time."""
    merged = np.sort(np.concatenate(runs), kind="stable")
    return np.asarray(merged[np.concatenate([[True], merged[1:] != merged[:-1]])])
