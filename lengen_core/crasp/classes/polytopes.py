"""The activations of all continuous test functions: a union of 2^(k−1) simplices.

A path that leaves the line s at time t cannot reach the line s′ before t·s/s′ (going down, flat) or
t·(1−s)/(1−s′) (going up, slope 1). Crossing costs more the later it happens, so a path loses
nothing by lingering in each sector only at its last chance.

A *schema* is the order in which the lines are touched for the last time; each step gives up the
highest or the lowest line left. The path lingers just outside the line it gives up, crosses to the
next as fast as it can, and lingers on both sides of the last. That is k + 1 *places*, one in each
sector. Activations are linear in the lingering times, so a schema's polytope is a simplex whose
vertices linger in one place only.

Lines are numbered from 0, steepest first, so line i has sector i above it and sector i + 1 below.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise, product

from lengen_core.crasp.classes.paths import (
    Point,
    Rational,
    Slopes,
    TestFunction,
    as_fraction,
    as_slopes,
)
from lengen_core.errors import InputError

MAX_LISTED = 14
"""The most slopes for which all schemas are listed. A single schema may have any number."""


@dataclass(frozen=True)
class Face:
    """The inequality coefficients·B + constant ≥ 0, in integers with no common factor."""

    coefficients: tuple[int, ...]
    constant: int

    @classmethod
    def of(cls, per_sector: Sequence[Fraction | int]) -> "Face":
        """The inequality Σ_r per_sector[r]·(time in sector r) ≥ 0, rewritten in activations."""
        terms = [upper - lower for upper, lower in pairwise(per_sector)] + [per_sector[-1]]
        scale = math.lcm(*(term.denominator for term in terms))
        whole = [int(term * scale) for term in terms]
        *coefficients, constant = (term // math.gcd(*whole) for term in whole)
        return cls(tuple(coefficients), constant)

    @property
    def precision(self) -> int:
        """The largest magnitude of a coefficient or the constant."""
        return max(map(abs, (*self.coefficients, self.constant)))

    def margin(self, point: Sequence[Fraction]) -> Fraction:
        """The left-hand side at `point`: zero on the face and positive inside."""
        terms = (c * b for c, b in zip(self.coefficients, point, strict=True))
        return sum(terms, Fraction(self.constant))

    def __str__(self) -> str:
        terms = [f"{c}·B{i}" for i, c in enumerate(self.coefficients, 1) if c]
        text = " + ".join(terms + [str(self.constant)] * bool(self.constant))
        return text.replace("+ -", "− ").replace("-", "−") + " ≥ 0"


@dataclass(frozen=True)
class Schema:
    """An order in which to give up the lines, and the simplex of activations that it reaches."""

    slopes: Slopes
    order: tuple[int, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "slopes", as_slopes(self.slopes))
        tails = (self.order[p:] for p in range(len(self.order)))
        if sorted(self.order) != list(range(len(self.slopes))) or any(
            tail[0] not in (min(tail), max(tail)) for tail in tails
        ):
            raise InputError(f"{self.order} must give up the highest or lowest line at each step")

    @cached_property
    def places(self) -> tuple[int, ...]:
        """The sector in which the path lingers at each of its k + 1 places."""
        outside = [line + (line > following) for line, following in pairwise(self.order)]
        return (*outside, self.order[-1], self.order[-1] + 1)

    @cached_property
    def rays(self) -> tuple[Point, ...]:
        """For each place, the time in each sector of the path that lingers there for one unit."""
        k = len(self.slopes)
        rays, later = [], [Fraction(0)] * (k + 1)
        for p in reversed(range(k + 1)):
            if p < k - 1:
                crossing = self._crossing(*self.order[p : p + 2])
                stretch = 1 + sum(crossing)
                later = [now + stretch * then for now, then in zip(crossing, later, strict=True)]
            rays.append(tuple(time + (r == self.places[p]) for r, time in enumerate(later)))
        return tuple(reversed(rays))

    @cached_property
    def vertices(self) -> tuple[Point, ...]:
        """The k + 1 vertices of the simplex, one for each place."""
        return tuple(to_activations(ray) for ray in self.rays)

    @cached_property
    def faces(self) -> tuple[Face, ...]:
        """The k + 1 faces. Face p says that the lingering time at place p is not negative."""
        sectors = range(len(self.places))
        columns = [self._lingering([Fraction(r == q) for r in sectors]) for q in sectors]
        return tuple(Face.of(row) for row in zip(*columns, strict=True))

    def lingering(self, point: Sequence[Rational]) -> Point:
        """How long to linger at each place to get these activations; negative if impossible."""
        if len(point) != len(self.slopes):
            raise InputError(f"a point needs {len(self.slopes)} activations, not {len(point)}")
        edges = [Fraction(0), *map(as_fraction, point), Fraction(1)]
        return self._lingering([upper - lower for lower, upper in pairwise(edges)])

    def contains(self, point: Sequence[Rational]) -> bool:
        """Whether the closed simplex holds `point`."""
        return min(self.lingering(point)) >= 0

    def test_function(self, point: Sequence[Rational]) -> TestFunction:
        """A test function that follows this schema and has exactly these activations."""
        stays = self.lingering(point)
        if min(stays) < 0:
            raise InputError(f"({', '.join(map(str, point))}) is outside this schema's polytope")
        edges = (Fraction(1), *self.slopes, Fraction(0))
        pieces: list[tuple[Fraction, Fraction]] = []
        for p, (sector, stay) in enumerate(zip(self.places, stays, strict=True)):
            line = self.order[min(p, len(self.order) - 1)]
            # Head for the middle of the sector, then come straight back to the line.
            slope, out = self.slopes[line], (edges[sector] + edges[sector + 1]) / 2
            back = Fraction(out < slope)
            away = stay * (slope - back) / (out - back)
            pieces += [(away, out), (stay - away, back)]
            if p < len(self.order) - 1:
                now, following = sum(time for time, _ in pieces), self.order[p + 1]
                crossing = now * sum(self._crossing(line, following), Fraction(0))
                pieces.append((crossing, Fraction(following < line)))
        return TestFunction.of(pieces)

    def _crossing(self, start: int, end: int) -> list[Fraction]:
        """The least time in each sector on the way from line `start`, left at time 1, to `end`."""
        rates = self.slopes if start < end else [1 - slope for slope in self.slopes]
        times = [Fraction(0)] * (len(self.slopes) + 1)
        for sector in range(min(start, end) + 1, max(start, end) + 1):
            times[sector] = rates[start] * abs(1 / rates[sector] - 1 / rates[sector - 1])
        return times

    def _lingering(self, times: list[Fraction]) -> Point:
        """Solve times = Σ stay_p·ray_p, which is triangular: no ray enters an earlier place."""
        stays = []
        for sector, ray in zip(self.places, self.rays, strict=True):
            stays.append(stay := times[sector])
            if stay:
                times = [left - stay * used for left, used in zip(times, ray, strict=True)]
        return tuple(stays)


def to_activations(times: Sequence[Fraction]) -> Point:
    """B_1 to B_k for a path that spends these times in sectors 0 to k."""
    *above, total = accumulate(times)
    return tuple(time / total for time in above)


def schemas(slopes: Iterable[Rational]) -> list[Schema]:
    """All 2^(k−1) schemas. The union of their simplices is the set of all activations."""
    lines = as_slopes(slopes)
    if len(lines) > MAX_LISTED:
        raise InputError(f"{len(lines)} slopes have too many schemas; the limit is {MAX_LISTED}")
    return [Schema(lines, order) for order in _orders(len(lines))]


def _orders(k: int) -> Iterator[tuple[int, ...]]:
    for ends in product((0, -1), repeat=k - 1):
        left = list(range(k))
        yield tuple(left.pop(end) for end in (*ends, 0))


def realise(slopes: Iterable[Rational], point: Sequence[Rational]) -> TestFunction | None:
    """A test function with these activations, or None if there is none."""
    schema = next((schema for schema in schemas(slopes) if schema.contains(point)), None)
    return None if schema is None else schema.test_function(point)


def schema_of(path: TestFunction, slopes: Iterable[Rational]) -> Schema:
    """The order in which `path` touches the lines for the last time.

    Its simplex holds the path's activations: that is the rearrangement lemma.
    """
    lines, end = as_slopes(slopes), path.corners[-1][1]
    # Lines touched only at the origin go first, farthest from the path first.
    order = sorted(
        range(len(lines)), key=lambda i: (path.last_touch(lines[i]), -abs(lines[i] - end))
    )
    return Schema(lines, tuple(order))
