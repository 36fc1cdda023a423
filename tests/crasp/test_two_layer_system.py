"""The C-RASP² interpolator and length complexity against the generic ones and reference values."""

import random
from itertools import combinations, product

import pytest

from lengen_book.experiments.crasp.pairs import farey
from lengen_core.crasp import TwoLayer
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.two_layer import TwoLayerSystem, hard_pair
from lengen_core.interpolator.system import (
    interpolate_by_enumeration,
    length_complexity_by_splitting,
    programs_up_to,
)
from lengen_core.languages import Sample, words


@pytest.mark.parametrize(
    ("heads", "t", "functions", "length"),
    [(1, 2, 1, 0), (1, 3, 9, 4), (1, 4, 25, 5), (1, 5, 81, 6), (2, 3, 78, 10), (2, 4, 565, 40)],
)
def test_reference_values(heads, t, functions, length):
    system = TwoLayerSystem(heads)
    result = system.length_complexity(t)
    assert (result.functions, result.length, result.exact) == (functions, length, True)
    assert len(set(programs_up_to(system, t))) == functions


@pytest.mark.parametrize(("heads", "complexity"), [(3, 3), (2, 4), (None, 9)])
def test_the_length_complexity_is_the_generic_one(heads, complexity):
    system = TwoLayerSystem(heads)
    fast, plain = (
        system.length_complexity(complexity),
        length_complexity_by_splitting(system, complexity),
    )
    assert (fast.length, fast.functions, fast.exact) == (plain.length, plain.functions, True)
    assert len(system.distinguish(*fast.pair).witness) == len(fast.witness) == fast.length


@pytest.mark.parametrize(("heads", "t", "functions"), [(1, 3, 10), (1, 5, 82), (2, 4, 746)])
def test_reference_counts_without_the_assumption_on_the_weights(heads, t, functions):
    choices = product(
        combinations(farey(t), heads), product(range(-t, t + 1), repeat=heads), range(1, t + 1)
    )
    forms = {TwoLayer(zip(w, s, strict=True), z).canonical() for s, w, z in choices}
    assert len(forms) == functions
    assert {f for f in forms if sum(f.weights) > f.z} == set(
        programs_up_to(TwoLayerSystem(heads), t)
    )


def test_the_default_complexity_is_t_to_the_k():
    assert {f.complexity for f in TwoLayerSystem().programs(16)} == {16}
    assert {len(f.slopes) for f in TwoLayerSystem().programs(16)} == {1, 2}


@pytest.mark.parametrize("heads", [None, 2])
def test_the_interpolator_is_the_generic_one(heads):
    rng, pool, system = random.Random(0), list(words("01", 9)), TwoLayerSystem(heads)
    for target in rng.sample(list(programs_up_to(TwoLayerSystem(2), 3)), 6):
        sample = Sample.of({w: target.accepts(w) for w in rng.sample(pool, rng.randint(1, 80))})
        assert system.interpolate(sample) == interpolate_by_enumeration(system, sample)
        complete = Sample.complete(target, 6)
        assert system.interpolate_complete(target, 6) == system.interpolate(complete)


def test_the_length_complexity_is_just_enough_for_the_hardest_pair():
    system, pair = TwoLayerSystem(2), hard_pair(2, 4)
    assert tuple(system.interpolate_complete(f, 40).program for f in pair) == pair
    short = system.interpolate_complete(pair[0], 39)
    assert ({short.program, short.rival}, len(short.query)) == (set(pair), 40)


def test_past_the_limits_the_answer_is_a_bound():
    result = TwoLayerSystem(3).length_complexity(7)
    assert not result.exact
    assert result.length == len(result.witness) >= 7 * 8 * 5
    for t, timeout in (5, 0), (30, None):
        result = TwoLayerSystem(2).length_complexity(t, timeout)
        assert (result.length, result.exact) == (t * (t + 1) * (t - 2), False)
        assert [f.accepts(result.witness) for f in result.pair] == [False, True]
    with pytest.raises(InputError, match="from 1 to 200"):
        TwoLayerSystem(2).length_complexity(10**6)
    with pytest.raises(InputError, match="number of heads"):
        TwoLayerSystem(0)


def test_samples_that_nothing_fits():
    with pytest.raises(InputError, match="accepts '11'"):
        TwoLayerSystem().interpolate(Sample.of({"11": False}))
    with pytest.raises(InputError, match="rejects '0'"):
        TwoLayerSystem().interpolate(Sample.of({"0": True}))
    found = TwoLayerSystem(2).interpolate(Sample.of({"01": True, "10": False, "1": True}), 0.05)
    assert (found.program, found.optimal) == (None, False)
