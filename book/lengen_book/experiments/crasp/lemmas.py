"""The lemmas about the polytopes, set against words and against random test functions."""

import math
import random
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from lengen_book.experiments.crasp.reached import reached_counts
from lengen_core.crasp import Schema, TestFunction, schema_of, schemas
from lengen_core.crasp.classes.paths import Point, Slopes, as_slopes, lattice_path
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY, words

SLOPES = {
    k: as_slopes(written.split())
    for k, written in enumerate(
        ("1/2", "2/3 1/3", "3/4 1/2 1/3", "4/5 3/5 1/2 1/4", "5/6 2/3 1/2 2/5 1/5"), 1
    )
}
"""The running example for each k."""

_PRIMES = (953, 967, 971, 977, 983, 991, 997)
FACE_DENOMINATOR = max(_PRIMES)


def inside(simplices: Sequence[Schema], counts: NDArray[np.int64], n: int) -> NDArray[np.bool_]:
    """Which rows of `counts`, divided by n, lie in the union. Exact."""
    found = np.zeros(len(counts), bool)
    for schema in simplices:
        normals = np.array([face.coefficients for face in schema.faces]).T
        found |= (counts @ normals + [n * face.constant for face in schema.faces] >= 0).all(1)
    return found


def overshoot(simplices: Sequence[Schema], counts: NDArray[np.int64], n: int) -> float:
    """How far, in counts, the worst row is from n times the union (its largest coordinate)."""
    heavy = 1e4  # the weight that makes least squares keep the mixture's sum at n
    hulls = [np.array([[*vertex, heavy] for vertex in s.vertices], float).T for s in simplices]
    worst = 0.0
    for row in counts[~inside(simplices, counts, n)]:
        target = np.append(row, heavy * n)
        gaps = (np.abs(hull @ nnls(hull, target)[0] - target)[:-1].max() for hull in hulls)
        worst = max(worst, float(min(gaps)))
    return worst


def coverage(slopes: Slopes, n: int) -> dict[str, object]:
    """All words of length n against the polytopes, and the polytopes' sampled share of volume."""
    k, simplices, counts = len(slopes), schemas(slopes), reached_counts(slopes, n)
    scale = 1 << 20
    uniform = np.sort(np.random.default_rng(0).integers(scale, size=(200_000, k)))
    return {
        "k": k,
        "slopes": " ".join(map(str, slopes)),
        "length": n,
        "points": len(counts),
        "outside": int((~inside(simplices, counts, n)).sum()),
        "overshoot": round(overshoot(simplices, counts, n), 4),
        "share_reached": len(counts) / math.comb(n + k, k),
        "share_of_volume": float(inside(simplices, uniform, scale).mean()),
    }


def path_of(word: str) -> TestFunction:
    """The lattice path of a word with its points joined up, scaled to length 1."""
    return TestFunction.of((1, int(bit)) for bit in word)


def random_path(rng: random.Random) -> TestFunction:
    """Up to twelve pieces, often flat or steepest, on very different scales of time."""
    durations = sorted(rng.randint(1, 9) * 3 ** rng.randrange(7) for _ in range(rng.randint(1, 12)))
    return TestFunction.of(
        (duration, rng.choice((0, 1, Fraction(rng.randint(0, 60), 60)))) for duration in durations
    )


def random_point(rng: random.Random, schema: Schema, face: int | None = None) -> Point:
    """A point inside the simplex, or inside its face of this number."""
    weights = [Fraction(4 ** rng.randrange(8)) for _ in schema.vertices]
    if face is not None:
        weights[face] = Fraction(0)
    return tuple(
        sum((w * x for w, x in zip(weights, axis, strict=True)), Fraction(0)) / sum(weights)
        for axis in zip(*schema.vertices, strict=True)
    )


def rearrangement(slopes: Slopes, longest: int, samples: int) -> dict[str, object]:
    """Both inclusions: paths land in their schema's simplex, and its points are reached."""
    rng, simplices = random.Random(len(slopes)), {s.order: s for s in schemas(slopes)}
    paths = [*map(path_of, words(BINARY, longest, 1)), *(random_path(rng) for _ in range(samples))]
    rearranged, seen = 0, set()
    for path in paths:
        point, schema = path.activations(slopes), simplices[schema_of(path, slopes).order]
        seen.add(schema.order)
        if schema.contains(point):
            rearranged += schema.test_function(point).activations(slopes) == point
    chosen = rng.choices(list(simplices.values()), k=samples)
    points = [(schema, random_point(rng, schema)) for schema in chosen]
    return {
        "k": len(slopes),
        "schemas": len(simplices),
        "schemas_seen": len(seen),
        "longest_word": longest,
        "paths": len(paths),
        "rearranged": rearranged,
        "points": samples,
        "reached": sum(s.test_function(x).activations(slopes) == x for s, x in points),
    }


def round_trips(longest: int) -> dict[str, object]:
    """Whether words and discrete test functions correspond one to one, up to a length."""
    every = list(words(BINARY, longest, 1))
    return {
        "longest_word": longest,
        "words": len(every),
        "different_paths": len({tuple(lattice_path(word)) for word in every}),
        "recovered": sum(path_of(word).discretise(len(word)) == word for word in every),
    }


def face_sizes(k: int, tries: int) -> dict[str, object]:
    """The largest integer in any face, and in a face seen to bound the union, as powers of T.

    A face bounds the union near a point inside it if every simplex that holds the point has that
    same face. Any way of writing the union with finitely many polytopes then needs it. The slopes
    have prime denominators near 1,000, so little cancels by accident.
    """
    if not 1 <= k <= len(_PRIMES):
        raise InputError(f"faces are measured for 1 to {len(_PRIMES)} lines, not {k}")
    rng = random.Random(k)
    simplices = schemas(
        sorted((Fraction(rng.randrange(50, 900), q) for q in _PRIMES[-k:]), reverse=True)
    )
    faces = [(face.precision, s, p) for s in simplices for p, face in enumerate(s.faces)]
    faces.sort(key=lambda entry: -entry[0])
    exposed = next(
        size
        for size, schema, p in faces
        for point in (random_point(rng, schema, p) for _ in range(tries))
        if all(schema.faces[p] in other.faces or not other.contains(point) for other in simplices)
    )
    return {
        "k": k,
        "precision": FACE_DENOMINATOR,
        "degree": round(math.log(faces[0][0], FACE_DENOMINATOR), 2),
        "boundary_degree": round(math.log(exposed, FACE_DENOMINATOR), 2),
    }
