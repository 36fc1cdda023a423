"""The polynomial bound for C-RASP², with its proof carried out on given pairs.

Two different programs with at most K heads and precision T differ on a word of length
540(K+1)⁶T¹⁰. The proof mixes three rays of one schema, which goes down through the lines and back
up, so that no ray is longer than T². The names here are those of the proof in the book.
"""

import math
import random
from collections.abc import Sequence
from fractions import Fraction
from itertools import cycle, islice

from lengen_book.experiments.crasp.pairs import KINDS, random_pair
from lengen_core.crasp import TestFunction, TwoLayer
from lengen_core.crasp.classes.polytopes import to_activations
from lengen_core.crasp.classes.proof import straddling
from lengen_core.crasp.classes.two_layer import merged_slopes


def polynomial_bound(heads: int, precision: int) -> int:
    """A length at which any two different programs of this size have a witness."""
    return 540 * (heads + 1) ** 6 * precision**10


def three_ray_path(first: TwoLayer, second: TwoLayer, heads: int, precision: int) -> TestFunction:
    """The proof's test function for two different functions, of which `first` accepts some word."""
    slopes, size = merged_slopes(first, second), (heads + 1) * precision
    g, other, schema = first.gains(slopes), second.gains(slopes), straddling(first, slopes)
    ray, r = dict(zip(schema.places, schema.rays, strict=True)), schema.order[-1]
    h = [g[r] * theirs - other[r] * mine for mine, theirs in zip(g, other, strict=True)]
    q = next(sector for sector in reversed(schema.places) if h[sector])
    mixtures = (
        [
            a + factor * size * precision**2 * b
            for a, b in zip(ray[q], ray[len(slopes)], strict=True)
        ]
        for factor in (2, 4)
    )
    times = max(mixtures, key=lambda mixture: abs(_dot(h, mixture)))
    times[r] += -_dot(g, times) / g[r] - Fraction(1 if _dot(h, times) > 0 else -1, 6 * size**2)
    return schema.test_function(to_activations(times))


def proof_holds(first: TwoLayer, second: TwoLayer, heads: int, precision: int) -> bool:
    """Whether the path's scores and errors are as the proof says, so its word is a witness."""
    path, size = three_ray_path(first, second, heads, precision), (heads + 1) * precision
    f, g = (_dot(p.weights, path.activations(p.slopes)) - p.z for p in (first, second))
    error = max(map(path.discretisation_error, merged_slopes(first, second)))
    margin = Fraction(1, 36 * size**4 * precision**3)
    return (
        f * g < 0
        and min(abs(f), abs(g)) >= margin
        and size * error < margin * polynomial_bound(heads, precision)
    )


def check_pairs(heads: int, precision: int, pairs: int) -> dict[str, object]:
    """The proof on seeded pairs with exactly K heads."""
    rng = random.Random(0)
    drawn = [random_pair(rng, kind, heads, precision) for kind in islice(cycle(KINDS), pairs)]
    return {
        "heads": heads,
        "precision": precision,
        "pairs": pairs,
        "proof_holds": sum(proof_holds(*pair, heads, precision) for pair in drawn),
        "log_bound": round(math.log10(polynomial_bound(heads, precision)), 2),
    }


def _dot(weights: Sequence[int], values: Sequence[Fraction]) -> Fraction:
    return sum((w * x for w, x in zip(weights, values, strict=True)), Fraction(0))
