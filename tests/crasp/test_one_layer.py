"""C-RASP¹ against the interpreter, the generic interpolator and the reference values."""

import random
from collections import defaultdict

import pytest

from lengen_core.crasp import OneLayer, distinguish
from lengen_core.crasp.classes.one_layer import hardest_pair
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.one_layer import OneLayerSystem
from lengen_core.interpolator.system import (
    interpolate_by_enumeration,
    length_complexity_by_splitting,
    programs_up_to,
)
from lengen_core.languages import Sample, words

SYSTEM = OneLayerSystem()


def test_programs_are_listed_once():
    listed = list(programs_up_to(SYSTEM, 4))
    assert len(listed) == len(set(listed)) == 4 * 9 * 9


def test_the_class_translates_into_the_language():
    for line in random.Random(0).sample(list(programs_up_to(SYSTEM, 4)), 25):
        program = line.to_program()
        assert program.depth == 1
        assert all(program.accepts(w) == line.accepts(w) for w in words("01", 5))
        assert OneLayer.parse(str(line)) == line


def test_agreeing_to_2t_is_agreeing_for_ever_and_the_canonical_form_is_the_simplest():
    functions = defaultdict(list)
    for line in programs_up_to(SYSTEM, 6):
        functions[line.thresholds(500).tobytes()].append(line)
    assert len({lines[0].thresholds(12).tobytes() for lines in functions.values()}) == len(
        functions
    )
    for lines in functions.values():
        (canonical,) = {line.canonical() for line in lines}
        assert canonical in lines
        assert canonical.precision == lines[0].precision


@pytest.mark.parametrize(("t", "functions"), [(1, 6), (2, 16), (3, 40), (4, 74), (5, 140)])
def test_reference_values(t, functions):
    for result in SYSTEM.length_complexity(t), length_complexity_by_splitting(SYSTEM, t):
        assert (result.length, result.functions, result.exact) == (2 * t, functions, True)
        assert len(result.witness) == 2 * t


@pytest.mark.parametrize("t", [1, 2, 7, 30, 5000])
def test_the_hardest_pair_needs_2t(t):
    first, second = hardest_pair(t)
    assert max(first.precision, second.precision) == t
    assert len(distinguish(first, second).witness) == 2 * t


def test_past_the_limit_the_answer_is_marked_as_a_bound():
    result = SYSTEM.length_complexity(1000)
    assert (result.length, result.exact) == (2000, False)
    assert SYSTEM.length_complexity(8, timeout=0).functions <= SYSTEM.length_complexity(8).functions


def test_the_interpolator_is_the_generic_one():
    rng, pool = random.Random(1), list(words("01", 8))
    for target in rng.sample(list(programs_up_to(SYSTEM, 4)), 30):
        sample = Sample.of({w: target.accepts(w) for w in rng.sample(pool, rng.randint(1, 60))})
        assert SYSTEM.interpolate(sample) == interpolate_by_enumeration(SYSTEM, sample)


def test_the_interpolator_needs_2t_for_one_of_the_hardest_pair():
    learnt = {
        n: [SYSTEM.interpolate(Sample.complete(f, n)).program for f in hardest_pair(4)]
        for n in (7, 8)
    }
    assert learnt[8] == list(hardest_pair(4))
    assert (
        learnt[7][0] == learnt[7][1] == SYSTEM.interpolate_complete(hardest_pair(4)[0], 7).program
    )


def test_samples_that_nothing_fits():
    with pytest.raises(InputError, match="accepts '01' and rejects '10'"):
        SYSTEM.interpolate(Sample.of({"01": True, "10": False}))
    with pytest.raises(InputError, match="only 0 and 1"):
        SYSTEM.interpolate(Sample.of({"ab": True}))
    parity = Sample.of({"1" * n: n % 2 == 0 for n in range(1, 5)})
    assert SYSTEM.interpolate(parity, timeout=0.05).program is None


@pytest.mark.parametrize(
    "text", ["a=0,b=1", "a=1", "a=1,b=1,b=2", "a=1.5,b=1", "", "a=1,b=9999999"]
)
def test_bad_specs(text):
    with pytest.raises(InputError):
        OneLayer.parse(text)
