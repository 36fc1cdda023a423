"""The proof of the main theorem, run as an algorithm.

Two programs are half-spaces in the activations of their merged first layers. Cutting a schema's
simplex by "one accepts" and "the other rejects" leaves the polytope P. If P has an interior, its
centre (the mean of its vertices) is clear of both cuts, a test function has those activations, and
every long enough discretisation of it is a word on which the programs differ.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations

from lengen_core.crasp.classes.paths import MAX_LENGTH, Point, Slopes, TestFunction
from lengen_core.crasp.classes.polytopes import Face, Schema, schemas
from lengen_core.crasp.classes.two_layer import TwoLayer, merged_slopes
from lengen_core.deadlines import check_time

MAX_COMPARED = 7
"""Up to this many slopes every schema is tried; above it, the two that the theorem names."""


@dataclass(frozen=True)
class Disagreement:
    """The polytope P of one schema, on whose interior `accepting` and `rejecting` differ.

    `mixtures` gives each vertex of P as a convex combination of the simplex's vertices.
    """

    accepting: TwoLayer
    rejecting: TwoLayer
    schema: Schema
    mixtures: tuple[Point, ...]

    @cached_property
    def vertices(self) -> tuple[Point, ...]:
        """The vertices of the closure of P."""
        return tuple(_mix(mixture, self.schema.vertices) for mixture in self.mixtures)

    @cached_property
    def faces(self) -> tuple[Face, ...]:
        """The simplex's faces, then "the first accepts" and "the second rejects"."""
        slopes = self.schema.slopes
        cuts = self.accepting.gains(slopes), [-gain for gain in self.rejecting.gains(slopes)]
        return (*self.schema.faces, *map(Face.of, cuts))

    @cached_property
    def centre(self) -> Point:
        """The mean of the vertices."""
        mean = [
            sum(column, Fraction(0)) / len(column) for column in zip(*self.mixtures, strict=True)
        ]
        return _mix(mean, self.schema.vertices)

    @cached_property
    def scores(self) -> tuple[Fraction, Fraction]:
        """Σ λ_i·B_i − z at the centre for the accepting and the rejecting program."""
        at = dict(zip(self.schema.slopes, self.centre, strict=True))
        first, second = (
            sum((w * at[s] for w, s in program.heads), Fraction(-program.z))
            for program in (self.accepting, self.rejecting)
        )
        return first, second

    @property
    def margin(self) -> Fraction:
        """How far every activation may move from the centre with the programs still differing."""
        return min(
            abs(score) / sum(map(abs, program.weights))
            for score, program in zip(self.scores, (self.accepting, self.rejecting), strict=True)
            if program.weights
        )

    @cached_property
    def test_function(self) -> TestFunction:
        """A continuous test function whose activations are the centre."""
        return self.schema.test_function(self.centre)

    @property
    def guaranteed_length(self) -> int:
        """A length from which every discretisation of the test function is a witness."""
        error = self.test_function.discretisation_error
        return 1 + max(
            math.floor(sum(abs(w) * error(s) for w, s in program.heads) / abs(score))
            for score, program in zip(self.scores, (self.accepting, self.rejecting), strict=True)
        )

    def word(self) -> str | None:
        """The proof's string: the first discretisation that works, on a ladder of lengths.

        The ladder climbs by eighths, and doubles past 100,000. The answer is None only if the
        guaranteed length is beyond the longest word that can be written out.
        """
        length = 0
        while length < MAX_LENGTH:
            length = min(length + 1 + length // (8 if length < 100_000 else 1), MAX_LENGTH)
            check_time()
            word = self.test_function.discretise(length)
            if self.accepting.accepts(word) and not self.rejecting.accepts(word):
                return word
        return None


def disagreement(first: TwoLayer, second: TwoLayer) -> Disagreement | None:
    """The polytope P whose centre has the widest margin; None if the programs are equal."""
    return max(disagreements(first, second), key=lambda region: region.margin, default=None)


def disagreements(first: TwoLayer, second: TwoLayer) -> Iterator[Disagreement]:
    """Each P that has an interior, over the schemas and both choices of who accepts."""
    if not (slopes := merged_slopes(first, second)):
        return
    pair = first, second
    named = [straddling(program, slopes) for program in pair if max(program.gains()) > 0]
    for schema in schemas(slopes) if len(slopes) <= MAX_COMPARED else named:
        check_time()
        f, g = (_mix_scores(program.gains(slopes), schema) for program in pair)
        for programs, up, down in (pair, f, g), (pair[::-1], g, f):
            if mixtures := _cut_simplex(up, [-score for score in down]):
                region = Disagreement(*programs, schema, mixtures)
                if region.scores[0] > 0 > region.scores[1]:
                    yield region


def straddling(program: TwoLayer, slopes: Slopes) -> Schema:
    """A schema with a vertex that `program` accepts and one where its score is negative.

    It ends on the line under the lowest sector of positive gain, and comes to it from below.
    """
    last = max(r for r, gain in enumerate(program.gains(slopes)) if gain > 0)
    return Schema(slopes, (*range(last), *range(len(slopes) - 1, last - 1, -1)))


def _mix_scores(gains: Sequence[int], schema: Schema) -> list[Fraction]:
    """A program's score at each vertex of the simplex."""
    return [
        sum((g * time for g, time in zip(gains, ray, strict=True)), Fraction(0)) / sum(ray)
        for ray in schema.rays
    ]


def _cut_simplex(first: Sequence[Fraction], second: Sequence[Fraction]) -> tuple[Point, ...]:
    """The vertices of {α ≥ 0, Σα = 1, first·α ≥ 0, second·α ≥ 0}.

    A vertex on no cut, one or both has one, two or three non-zero entries.
    """
    u, v = (
        [int(x * math.lcm(*(y.denominator for y in row))) for x in row] for row in (first, second)
    )
    places = range(len(u))
    candidates = [{i: 1} for i in places]
    for w in u, v:
        pairs = combinations(places, 2)
        candidates += [{i: abs(w[j]), j: abs(w[i])} for i, j in pairs if w[i] * w[j] < 0]
    for a, b, c in combinations(places, 3):
        normal = {i: u[j] * v[k] - u[k] * v[j] for i, j, k in ((a, b, c), (b, c, a), (c, a, b))}
        if min(normal.values()) > 0 or max(normal.values()) < 0:
            candidates.append({i: abs(entry) for i, entry in normal.items()})
    vertices = {
        tuple(Fraction(weights.get(i, 0), sum(weights.values())) for i in places)
        for weights in candidates
        if all(sum(w[i] * weight for i, weight in weights.items()) >= 0 for w in (u, v))
    }
    return tuple(sorted(vertices))


def _mix(weights: Sequence[Fraction], points: Sequence[Point]) -> Point:
    return tuple(
        sum((w * x for w, x in zip(weights, axis, strict=True) if w), Fraction(0))
        for axis in zip(*points, strict=True)
    )
