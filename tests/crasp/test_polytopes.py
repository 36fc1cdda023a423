"""The schemas' simplices against words, test functions and closed forms."""

import math
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

from lengen_book.experiments.crasp import lemmas
from lengen_book.experiments.crasp.pairs import farey
from lengen_book.experiments.crasp.reached import reached_counts
from lengen_core.crasp import Schema, TestFunction, activations, realise, schema_of, schemas
from lengen_core.crasp.classes.paths import head_counts
from lengen_core.errors import InputError
from lengen_core.languages import words

SIZES = range(1, 6)


def random_slopes(rng, k):
    return tuple(sorted(rng.sample(farey(9), k), reverse=True))


def test_reference_simplex():
    schema = Schema(("3/4", "1/2", "1/3"), (0, 1, 2))
    assert schema.vertices == ((F(4, 9), F(2, 3), 1), (0, F(2, 3), 1), (0, 0, 1), (0, 0, 0))


def test_the_region_for_two_slopes_has_its_closed_form():
    s1, s2 = F(3, 4), F(2, 5)
    for b1, b2 in product([F(i, 15) for i in range(-1, 17)], repeat=2):
        either = s1 * b1 <= s2 * b2 or (1 - s2) * (1 - b2) <= (1 - s1) * (1 - b1)
        assert (realise((s1, s2), (b1, b2)) is not None) == (0 <= b1 <= b2 <= 1 and either)


@pytest.mark.parametrize("k", SIZES)
def test_each_face_holds_every_vertex_but_one(k):
    simplices = schemas(random_slopes(random.Random(k), k))
    assert len({schema.order for schema in simplices}) == 2 ** (k - 1)
    for schema in simplices:
        for (p, face), (q, vertex) in product(enumerate(schema.faces), enumerate(schema.vertices)):
            assert face.margin(vertex) > 0 if p == q else face.margin(vertex) == 0
            assert math.gcd(*face.coefficients, face.constant) == 1


@pytest.mark.parametrize("k", SIZES)
def test_every_path_rearranges_into_its_schema(k):
    rng = random.Random(k)
    for _ in range(60):
        slopes = random_slopes(rng, k)
        along_lines = TestFunction.of((rng.randint(1, 9), rng.choice(slopes)) for _ in range(3))
        for path in lemmas.random_path(rng), along_lines:
            point = path.activations(slopes)
            assert schema_of(path, slopes).test_function(point).activations(slopes) == point


@pytest.mark.parametrize("k", SIZES)
def test_words_reach_interior_points_and_vertices_to_within_one_over_n(k):
    rng = random.Random(k)
    for _ in range(10):
        slopes = random_slopes(rng, k)
        schema = rng.choice(schemas(slopes))
        for point in lemmas.random_point(rng, schema), rng.choice(schema.vertices):
            path = schema.test_function(point)
            assert path.activations(slopes) == point
            for n in 7, 301, 20_011:
                reached = activations(path.discretise(n), slopes)
                for slope, wanted, got in zip(slopes, point, reached, strict=True):
                    error = path.discretisation_error(slope)
                    assert n * abs(wanted - got) <= error <= (3 * k + 1) * (2 * 9**2 + 2)


@pytest.mark.parametrize("k", SIZES)
def test_words_stay_within_a_few_counts_of_the_polytopes_however_long(k):
    rng, slopes = random.Random(k), lemmas.SLOPES[k]
    simplices = schemas(slopes)
    assert lemmas.overshoot(simplices, reached_counts(slopes, 14), 14) <= k
    for n in 200, 20_000:
        # Words that hug the faces, where an overshoot would show, and words of any shape.
        near = [s.test_function(v) for s in simplices for v in s.vertices]
        paths = near + [lemmas.random_path(rng) for _ in range(30)]
        drawn = ["1" * rng.randint(0, 2) + path.discretise(n) for path in paths]
        counts = np.array([head_counts(word[:n], slopes) for word in drawn])
        assert lemmas.overshoot(simplices, counts, n) <= 3 * k


def test_overshoot_sees_a_point_that_is_far_outside():
    assert lemmas.overshoot(schemas(lemmas.SLOPES[2]), np.array([[500, 500]]), 1000) > 100


def test_reached_counts_are_those_of_all_words():
    slopes = lemmas.SLOPES[3]
    expected = {tuple(head_counts(word, slopes)) for word in words("01", 9, 9)}
    assert sorted(map(tuple, reached_counts(slopes, 9).tolist())) == sorted(expected)


def test_a_word_is_the_discretisation_of_its_own_path():
    assert all(lemmas.path_of(w).discretise(len(w)) == w for w in words("01", 6, 1))


def test_the_error_bound_covers_a_piece_parallel_to_a_line():
    path = TestFunction.of([(1, 1), (200, "1/2")])
    for n in range(1, 700, 13):
        gap = path.activations(["1/2"])[0] - activations(path.discretise(n), ["1/2"])[0]
        assert n * abs(gap) <= path.discretisation_error(F(1, 2))


@pytest.mark.parametrize(
    "call",
    [
        lambda: schemas(["1/3", "1/2"]),
        lambda: schemas(["1"]),
        lambda: schemas(farey(9)[::-1]),
        lambda: Schema(lemmas.SLOPES[3], (1, 0, 2)),
        lambda: Schema(lemmas.SLOPES[2], (0, 1)).test_function(("1/2", "1/2")),
        lambda: realise(["1/2"], (0, 0)),
        lambda: TestFunction.of([(1, 2)]),
        lambda: TestFunction.of([(1, 1)]).discretise(10**9),
    ],
)
def test_refusals(call):
    with pytest.raises(InputError):
        call()
