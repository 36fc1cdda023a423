"""C-RASP²: K heads compare the running share of ones with a slope, and a threshold weighs them.

    h_j^(i) = 1[ps(x)_j > s_i·j]          f(x) = 1[Σ λ_i·ps(h^(i))_n > z·n]

Slopes lie strictly between 0 and 1, and z ≥ 1. With s_1 > … > s_k the lines cut the plane into
sectors 0 to k, where sector r lies above lines r+1 to k and no others. A position in sector r adds
the *gain* λ_(r+1) + … + λ_k − z to a score, and the word is accepted if the score ends positive.

A program rejects everything exactly when no gain is positive. Two other programs are equal exactly
when their gains are proportional. The book proves this.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from lengen_core.crasp.classes.paths import Slopes, as_slope, head_counts
from lengen_core.crasp.program import Program
from lengen_core.crasp.syntax import parse_program
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY, Alphabet

MAX_PRECISION = 10_000
MAX_HEADS = 16


@dataclass(frozen=True, init=False)
class TwoLayer:
    """A two-layer program, from `(weight, slope)` pairs and z: `TwoLayer([(3, "1/2")], z=1)`.

    Heads with equal slopes are merged, those of weight zero dropped, and the steepest comes first.
    """

    weights: tuple[int, ...]
    slopes: Slopes
    z: int
    alphabet: ClassVar[Alphabet] = BINARY

    def __init__(self, heads: Iterable[tuple[int, Fraction | str]], z: int) -> None:
        merged: dict[Fraction, int] = {}
        for weight, written in heads:
            if type(weight) is not int:
                raise InputError(f"a weight must be a whole number, not {weight!r}")
            slope = as_slope(written)
            merged[slope] = merged.get(slope, 0) + weight
        if type(z) is not int or z < 1:
            raise InputError(f"z must be a positive whole number, not {z!r}")
        slopes = tuple(sorted((s for s in merged if merged[s]), reverse=True))
        object.__setattr__(self, "weights", tuple(merged[s] for s in slopes))
        object.__setattr__(self, "slopes", slopes)
        object.__setattr__(self, "z", z)
        if len(slopes) > MAX_HEADS:
            raise InputError(f"{len(slopes)} heads is more than the limit, {MAX_HEADS}")
        if self.precision > MAX_PRECISION:
            raise InputError(f"a parameter is larger than the limit, {MAX_PRECISION:,}")

    @classmethod
    def parse(cls, text: str) -> "TwoLayer":
        """Read `3@1/2,-1@2/3,z=1` (weight @ slope), with or without `crasp2:` in front."""
        heads, z = [], []
        for part in "".join(text.split()).removeprefix("crasp2:").replace("−", "-").split(","):
            if found := re.fullmatch(r"([+-]?\d{1,18})@([-+./\d]{1,40})", part):
                heads.append((int(found[1]), found[2]))
            elif found := re.fullmatch(r"z=([+-]?\d{1,18})", part):
                z.append(int(found[1]))
            else:
                raise InputError(f"cannot read {part!r}; write WEIGHT@SLOPE as in 3@1/2,-1@2/3,z=1")
        if len(z) != 1:
            raise InputError("give z exactly once, as in 3@1/2,-1@2/3,z=1")
        return cls(heads, z[0])

    @property
    def heads(self) -> list[tuple[int, Fraction]]:
        """The `(weight, slope)` pairs, steepest first."""
        return list(zip(self.weights, self.slopes, strict=True))

    def __str__(self) -> str:
        return "crasp2:" + "".join(f"{w}@{s}," for w, s in self.heads) + f"z={self.z}"

    def __repr__(self) -> str:
        return f"TwoLayer({[(w, str(s)) for w, s in self.heads]}, z={self.z})"

    @property
    def precision(self) -> int:
        """T: the largest of z, the weights' sizes and the slopes' denominators."""
        return max([self.z, *map(abs, self.weights), *(s.denominator for s in self.slopes)])

    @property
    def complexity(self) -> int:
        """T^K, for K heads."""
        return int(self.precision ** len(self.slopes))

    def accepts(self, word: str) -> bool:
        """The program's value on `word`; the empty word counts as rejected."""
        counts = head_counts(word, self.slopes)
        return sum(w * c for w, c in zip(self.weights, counts, strict=True)) > self.z * len(word)

    def gains(self, slopes: Sequence[Fraction] | None = None) -> tuple[int, ...]:
        """What a position adds to the score in each sector of `slopes` (by default its own)."""
        edges = [Fraction(1), *(self.slopes if slopes is None else slopes)]
        return tuple(sum(w for w, s in self.heads if s < edge) - self.z for edge in edges)

    def canonical(self) -> "TwoLayer":
        """The simplest program for this function: equal functions have the same one."""
        if max(self.gains()) <= 0:
            return TwoLayer([], 1)
        factor = math.gcd(self.z, *self.weights)
        return TwoLayer([(w // factor, s) for w, s in self.heads], self.z // factor)

    def to_text(self) -> str:
        """The program in the text syntax."""
        lines = [f"# {self}", 'ones = count("1")', "length = count(True)"]
        for i, slope in enumerate(self.slopes, 1):
            lines.append(f"head{i} = {slope.denominator} * ones > {slope.numerator} * length")
        score = " + ".join(f"{w} * count(head{i})" for i, w in enumerate(self.weights, 1))
        lines += [f"score = {score or 0}".replace("+ -", "- ")]
        return "\n".join([*lines, f"accept = score > {self.z} * length\n"])

    def to_program(self) -> Program:
        """The same function in the full language."""
        return parse_program(self.to_text())


def merged_slopes(first: TwoLayer, second: TwoLayer) -> Slopes:
    """The k slopes of both first layers, steepest first."""
    return tuple(sorted({*first.slopes, *second.slopes}, reverse=True))
