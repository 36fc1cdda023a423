"""C-RASP¹: accept a word of length n with m ones when a·m − b·n − d > 0.

The word is accepted exactly when m exceeds the threshold ⌊(bn + d)/a⌋, so a program is a line
through the triangle 0 ≤ m ≤ n. Two programs of precision T = max(|a|, |b|, |d|) whose thresholds
agree for n ≤ 2T agree for every n, and 2T − 1 is not enough. The book proves both.
"""

import math
import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp.program import Program, code_points
from lengen_core.crasp.syntax import parse_program
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY, Alphabet

MAX_PRECISION = 1_000_000
MAX_SEARCH = 400
"""The largest precision at which lines are tried one by one."""

Integers = NDArray[np.int64]


@dataclass(frozen=True, order=True)
class OneLayer:
    """The program 1[a·ps(x)_n − b·n − d > 0], with a > 0."""

    a: int
    b: int
    d: int = 0
    alphabet: ClassVar[Alphabet] = BINARY

    def __post_init__(self) -> None:
        if not all(type(value) is int for value in (self.a, self.b, self.d)):
            raise InputError("a, b and d must be whole numbers")
        if self.a <= 0:
            raise InputError(f"a must be positive, not {self.a}")
        if self.precision > MAX_PRECISION:
            raise InputError(f"a parameter is larger than the limit, {MAX_PRECISION:,}")

    @classmethod
    def parse(cls, text: str) -> "OneLayer":
        """Read `a=2,b=1,d=0`, with or without `crasp1:` in front. `d` may be left out."""
        values: dict[str, int] = {}
        for part in "".join(text.split()).removeprefix("crasp1:").replace("−", "-").split(","):
            if not (found := re.fullmatch(r"([abd])=([+-]?\d{1,18})", part)):
                raise InputError(f"cannot read {part!r}; write whole numbers, as in a=2,b=1,d=0")
            if found[1] in values:
                raise InputError(f"{found[1]} is given twice")
            values[found[1]] = int(found[2])
        if missing := sorted({"a", "b"} - {*values}):
            raise InputError(f"{missing[0]} is missing; write a=2,b=1,d=0")
        return cls(**values)

    def __str__(self) -> str:
        return f"crasp1:a={self.a},b={self.b},d={self.d}"

    @property
    def precision(self) -> int:
        """T = max(|a|, |b|, |d|), the complexity of the program."""
        return max(self.a, abs(self.b), abs(self.d))

    def accepts(self, word: str) -> bool:
        """The program's value on `word`; the empty word counts as rejected."""
        n = len(code_points(word, BINARY))
        return n > 0 and self.a * word.count("1") > self.b * n + self.d

    def thresholds(self, longest: int) -> Integers:
        """For n = 1 to `longest`, the most ones that a rejected word can have (−1 if none is)."""
        n = np.arange(1, longest + 1, dtype=np.int64)
        return np.asarray(np.clip((self.b * n + self.d) // self.a, -1, n))

    def frontier(self, longest: int) -> tuple[Integers, Integers]:
        """The highest rejected and the lowest accepted points (n, m) for n up to `longest`."""
        n, most = np.arange(1, longest + 1), self.thresholds(longest)
        return np.column_stack([n, most])[most >= 0], np.column_stack([n, most + 1])[most < n]

    def shortest_witness(self, other: "OneLayer") -> str | None:
        """A shortest word on which the two differ, or None if they are equal."""
        horizon = 2 * max(self.precision, other.precision)
        mine, theirs = self.thresholds(horizon), other.thresholds(horizon)
        if not len(differing := np.flatnonzero(mine != theirs)):
            return None
        first = int(differing[0])
        ones = int(min(mine[first], theirs[first])) + 1
        return "0" * (first + 1 - ones) + "1" * ones

    def canonical(self) -> "OneLayer":
        """The simplest program for this function: equal functions have the same one."""
        a, b, d = self.a, self.b, self.d
        if (b, d) >= (0, 0) and (b, d) < (a, 0):
            # The line never leaves the triangle for good, so the function fixes its slope.
            factor = math.gcd(a, b)
            return OneLayer(a // factor, b // factor, d // factor)
        rejected, accepted = self.frontier(2 * min(self.precision, MAX_SEARCH))
        for precision in range(1, min(self.precision, MAX_SEARCH) + 1):
            for line in separating_lines(rejected, accepted, precision):
                if line.shortest_witness(self) is None:
                    return line
        raise InputError(f"{self}: its canonical form is past the limit, precision {MAX_SEARCH}")

    def to_text(self) -> str:
        """The program in the text syntax."""
        return (
            f'# {self}\nones = count("1")\nlength = count(True)\n'
            f"accept = {self.a} * ones > {self.b} * length + {self.d}\n"
        ).replace("+ -", "- ")

    def to_program(self) -> Program:
        """The same function in the full language."""
        return parse_program(self.to_text())


def separating_lines(rejected: Integers, accepted: Integers, precision: int) -> list[OneLayer]:
    """Every program of exactly this precision that is right on the given points (n, m).

    For each a and b the points confine d to an interval. Small parameters come first.
    """
    span = np.arange(-precision, precision + 1)
    a, b = (axis.ravel() for axis in np.meshgrid(span[span > 0], span, indexing="ij"))
    low, high = np.full(len(a), -precision), np.full(len(a), precision)
    # The longest words say most about the slope, so they go first and leave few lines to try.
    points = [(n, m, False) for n, m in rejected.tolist()]
    points += [(n, m, True) for n, m in accepted.tolist()]
    for n, m, label in sorted(points, reverse=True):
        if label:
            high = np.minimum(high, a * m - b * n - 1)
        else:
            low = np.maximum(low, a * m - b * n)
        a, b, low, high = (column[low <= high] for column in (a, b, low, high))
        if not len(a):
            break
    lines = [
        OneLayer(ai, bi, d)
        for ai, bi, least, most in np.column_stack([a, b, low, high]).tolist()
        for d in (range(least, most + 1) if precision in (ai, abs(bi)) else (-precision, precision))
        if least <= d <= most
    ]
    return sorted(lines, key=lambda line: (line.a, abs(line.b), abs(line.d), line))


def hardest_pair(precision: int) -> tuple[OneLayer, OneLayer]:
    """Two programs of precision at most T that first differ at length 2T."""
    if precision == 1:
        return OneLayer(1, 1, 0), OneLayer(1, 0, 1)
    t = precision
    return OneLayer(t, t - 1, t), OneLayer(t - 1, t - 2, t)
