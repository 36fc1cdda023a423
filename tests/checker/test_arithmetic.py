"""Each operation holds the worst case that the error model permits, and hardly more.

Worst cases are computed to 50 digits. The error model is stated again here, apart from the code.
"""

from functools import partial
from itertools import product

import mpmath
import numpy as np
import pytest
from mpmath import mpf

from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.arithmetic import OutOfRange, Zonotope
from lengen_core.rnn.reading.graphs.graph import FUNCTIONS

pytestmark = pytest.mark.usefixtures("fifty_digits")

ROUNDING, ACTIVATION = 1.01 * 2.0**-24, 2.0**-20
EXACT = {
    "tanh": mpmath.tanh,
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "exp": mpmath.exp,
    "log": mpmath.log,
    "sqrt": mpmath.sqrt,
    "reciprocal": lambda x: 1 / x,
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "normal": mpmath.ncdf,
    "relu": lambda x: max(x, 0),
    "square": lambda x: x * x,
}
exact = np.vectorize(lambda x: mpf(float(x)), otypes=[object])
close = partial(pytest.approx, rel=1e-9, abs=1e-8)

ANY = [(0.25, 3), (-2, 5), (-5, 2), (-4, -0.125), (-1, 1), (-0.25, 0.5), (3, 4), (-9, -8)]
POSITIVE = [(2**-6, 9), (0.125, 0.25), (0.5, 1.5), (3, 4), (20, 50)]
NARROW = [(x, x + 2**-8 * x) for x in (0.125, 1, 3)]
INTERVALS = {name: ANY + NARROW for name in EXACT} | {
    "log": POSITIVE + NARROW,
    "sqrt": POSITIVE + NARROW,
    "reciprocal": POSITIVE + NARROW + [(-4, -3), (-2, -0.125)],
}


def spanning(intervals, column=0, columns=1, loose=0.0):
    """Intervals as a zonotope with one generator. The share `loose` of each radius is error."""
    low, high = np.array(intervals, float).T
    radius = (high - low) / 2
    reach = (1 - loose) * radius
    generators = reach[:, None] * (np.arange(columns) == column)
    return Zonotope(low + radius, generators, reach, loose * radius, low, high)


def trimmed(seed, *shape):
    """A zonotope with two generators and an error, whose bounds are well inside its reach."""
    random = np.random.default_rng(seed)
    centre, generators = 2 * random.normal(size=shape), random.normal(size=(*shape, 2))
    error, below, above = random.uniform(0.2, 0.4, (3, *shape))
    reach = np.abs(generators).sum(-1)
    return Zonotope(centre, generators, reach, error, centre - below / 2, centre + above / 2)


def corners(low, high):
    return np.array(list(product(*zip(exact(low), exact(high), strict=True))))


def unary(name, x):
    if name in ("tanh", "relu", "square"):
        return getattr(sets, name)(x)
    return sets.tanh(x, 0.5) if name == "sigmoid" else sets.monotone(name, x)


def allowed(name, x):
    """How far a float32 evaluation may be from the function, anywhere on an interval."""
    largest = np.abs([FUNCTIONS[name](x.low), FUNCTIONS[name](x.high)]).max(0)
    special = {"relu": 0 * largest, "square": ROUNDING * largest}
    return special.get(name, ACTIVATION * np.maximum(1, largest))


def assert_holds(result, t, values, allowance):
    """Values (points, n), met at t (points, m), are enclosed even when off by the allowance."""
    line = exact(result.centre) + exact(t) @ exact(result.generators).T
    assert np.all(abs(values - line) + allowance <= result.error)
    assert np.all(result.low <= values - allowance) and np.all(values + allowance <= result.high)
    assert np.all(np.abs(result.generators).sum(-1) <= result.reach)


def assert_bounds_touch(result, values, allowance):
    assert result.low == close(np.float64(values.min(0)) - allowance)
    assert result.high == close(np.float64(values.max(0)) + allowance)
    assert result.reach == close(np.abs(result.generators).sum(-1))


def test_the_constants_fit_the_argument():
    most = sets.MAX_TERMS
    assert (1 + mpf(2) ** -24) ** most - 1 <= most * sets.UNIT
    assert (1 + mpf(2) ** -53) ** most - 1 < 2.0**-38
    assert 2.0**-38 + 8 * sets.FUNCTION_ERROR < sets.OUTWARD / 2
    assert most * sets.HUGE**2 < float(np.finfo(np.float32).max)
    assert most * sets.HUGE * float(np.finfo(np.float32).tiny) < sets.OUTWARD / 2


@pytest.mark.parametrize("name", EXACT)
def test_a_function_is_enclosed(name):
    x = spanning(INTERVALS[name], loose=0.25)
    t, e = np.array(list(product([-1, -0.5, 0, 0.5, 1], [-1, 1]))).T[..., None]
    values = np.vectorize(EXACT[name])(exact(x.centre + t * x.reach + e * x.error))
    assert_holds(unary(name, x), t, values, allowed(name, x))


@pytest.mark.parametrize("name", EXACT)
def test_the_band_around_a_function_is_not_crossed_and_is_narrow(name):
    x, t = spanning(INTERVALS[name]), np.linspace(-1, 1, 2801)[:, None]
    result, values = unary(name, x), FUNCTIONS[name](x.centre + t * x.reach)
    assert_bounds_touch(result, values, allowed(name, x))
    band = result.error - allowed(name, x)
    gaps, half = values - result.centre - t * result.generators.T, (values[-1] - values[0]) / 2
    assert np.all(np.abs(gaps) <= band)
    if name in ("tanh", "sigmoid", "relu", "square"):  # the narrowest band along the chord
        assert result.generators[:, 0] == close(half)
        assert band == pytest.approx(np.ptp(gaps, axis=0) / 2, rel=1e-3, abs=1e-8)
    else:  # no wider than around a constant
        assert np.all(band <= np.abs(half) * (1 + 1e-9) + 1e-8)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        *((name, [0.125, 3]) for name in ("exp", "log", "sqrt", "reciprocal")),
        ("softplus", [-5, 0, 5]),
        ("normal", [-1, 1]),
    ],
)
def test_on_a_short_interval_the_bound_on_curvature_is_nearly_reached(name, points):
    x = spanning([(point, point + 2**-5 * max(abs(point), 0.125)) for point in points])
    result = sets.monotone(name, x)
    gap = np.abs(FUNCTIONS[name](x.centre) - result.centre)
    assert result.error - allowed(name, x) == pytest.approx(gap, rel=0.12)


@pytest.mark.parametrize("guess", [None, 0, 0.5, 1.5, 9])
def test_the_bound_on_tanh_holds_for_any_slope_and_any_guess_at_its_peak(guess, monkeypatch):
    if guess is not None:
        monkeypatch.setattr(np, "arccosh", lambda x: guess + 0 * x)
    low, high, slope = np.array([(*ends, s) for ends in ANY for s in (1e-30, 0.1, 0.6, 1)]).T
    z = np.linspace(low, high, 1001)
    most, bound = (np.tanh(z) - slope * z).max(0), sets._excess(low, high, slope)
    assert np.all(most <= bound + 1e-14)
    assert guess is not None or bound == pytest.approx(most, abs=1e-4)


@pytest.mark.parametrize("loose", [0, 0.25])
@pytest.mark.parametrize("name", ["multiply", "mix"])
def test_a_product_is_enclosed_and_its_corners_touch(name, loose):
    intervals = [[(0, 1), (0.25, 0.5), (0.875, 1)], [(-2, 5), (3, 4), (-4, -1)]]
    intervals += [[(-3, 1), (-9, -6), (0.5, 2)]]
    count = 3 if name == "mix" else 2
    operands = [spanning(one, i, count, loose) for i, one in enumerate(intervals[-count:])]
    t = np.array(list(product([-1, 1], repeat=count)))
    v = [exact(x.centre + t[:, [i]] * (x.reach + x.error)) for i, x in enumerate(operands)]
    a, b = (np.abs([x.low, x.high]).max(0) for x in operands[-2:])
    if name == "mix":  # in either form, neither x nor y meets more than four roundings
        values, allowance = v[0] * v[1] + (1 - v[0]) * v[2], 4 * ROUNDING * (a + b)
    else:
        values, allowance = v[0] * v[1], ROUNDING * a * b
    result = getattr(sets, name)(*operands)
    assert_holds(result, t, values, allowance)
    assert_bounds_touch(result, values, allowance)
    gaps = np.float64(values) - result.centre - t @ result.generators.T
    assert loose or result.error == close(np.ptp(gaps, axis=0) / 2 + allowance)


WEIGHT, DIAGONAL = np.array([[1.5, -2, 0.25], [-0.5, -0.75, 3]]), np.array([-3.0, 0.5])


def assert_is_image(result, weight, bias, x, allowance):
    """`result` is weight x + bias, off by at most the allowance."""
    assert result.centre == close(weight @ x.centre + bias)
    assert result.generators == close(weight @ x.generators)
    values = corners(x.low, x.high) @ exact(weight).T + bias
    assert_bounds_touch(result, values, allowance)
    assert np.all(result.low <= values - allowance) and np.all(values + allowance <= result.high)
    worst = (corners(-x.error, x.error) @ exact(weight).T).max(0) + allowance
    assert np.all(worst <= result.error) and result.error == close(np.float64(worst))


def test_a_linear_map_is_enclosed_and_its_corners_touch():
    x, bias, rounding = trimmed(0, 3), np.array([7.0, -2]), np.array([0.125, 0.5])
    assert_is_image(sets.linear(WEIGHT, bias, x, rounding), WEIGHT, bias, x, rounding)


@pytest.mark.parametrize("roundings", [0, 7, 2**14])
def test_a_sum_of_maps_allows_every_term_its_roundings(roundings):
    x, y = trimmed(0, 3), trimmed(1, 2)
    both = Zonotope(*map(np.concatenate, zip(x, y, strict=True)))
    weight = np.hstack([WEIGHT, np.diag(DIAGONAL)])
    allowance = roundings * ROUNDING * np.abs(corners(both.low, both.high)) @ np.abs(weight).T
    result = sets.affine([(WEIGHT, x), (DIAGONAL, y)], roundings)
    assert_is_image(result, weight, 0, both, np.float64(allowance.max(0)))


def test_a_term_shared_by_all_sets_keeps_its_generators():
    x, y = trimmed(0, 4, 3), trimmed(1, 2)
    result = sets.affine([(WEIGHT, x), (DIAGONAL, y)], 0)
    assert result.generators == close(WEIGHT @ x.generators + np.diag(DIAGONAL) @ y.generators)


def test_a_box_and_its_refreshed_form_hold_just_its_corners():
    low, high = np.array([-3.0, 0.1, 5]), np.array([-1.0, 0.7, 5])
    plain = sets.box(low, high)
    assert_holds(plain, np.zeros((2, 0)), exact([low, high]), 0)
    assert_bounds_touch(plain, np.array([low, high]), 0)
    assert plain.generators.shape == (3, 0) and plain.error == close((high - low) / 2)
    x = trimmed(0, 2, 3)
    fresh = sets.refresh(x)
    assert np.array_equal(fresh.generators[..., :2], x.generators) and not fresh.error.any()
    assert np.array_equal(fresh.generators[..., 2:], [np.diag(error) for error in x.error])
    assert fresh.reach == close(np.abs(fresh.generators).sum(-1))
    assert all(getattr(fresh, kept) is getattr(x, kept) for kept in ("centre", "low", "high"))


def test_a_zonotope_knows_its_magnitude_and_size():
    x = Zonotope(*np.array([[-4.0, 4], [1, 1], [1, 1], [2, 2], [-6, 3], [-3, 5]]))
    assert x.magnitude.tolist() == [6, 5] and x.size.tolist() == [7, 7]


@pytest.mark.parametrize("share", [1, 0.6], ids=["whole", "trimmed by its bounds"])
def test_each_point_lies_in_the_half_on_its_side(share):
    x, pivots = trimmed(2, 3, 1, 3), np.array([2, 0, 1])
    x = x._replace(low=x.centre - share * (x.reach + x.error), high=x.centre + x.reach + x.error)
    halves = sets.halve(x, pivots)
    assert all(array.shape[:3] == (3, 2, 3) for array in halves)
    assert halves.reach == close(np.abs(halves.generators).sum(-1))
    assert halves.error == close(0)
    for node, p in enumerate(pivots):
        one = Zonotope(*(array[node, 0] for array in x))
        t, e = np.split(corners(-np.ones(5), np.ones(5)), [2], 1)
        points = exact(one.centre) + t @ exact(one.generators).T + e * one.error
        inside = np.all((one.low <= points) & (points <= one.high), 1)
        ends = np.linspace(one.low[p], one.high[p], 3)
        for side in (0, 1):
            half = Zonotope(*(array[node, side] for array in halves))
            assert [half.low[p], half.high[p]] == close(ends[side : side + 2])
            held = points[inside & ((points[:, p] > ends[1]) == side)]
            assert len(held) and np.all((half.low <= held) & (held <= half.high))
            # The old entries of t stay, and the pivot's new one is solved for. The other new ones
            # each move a single coordinate, by just as much as is then left over.
            old, new = exact(half.generators[:, :2]), half.generators[:, 2:]
            left = points - half.centre - t @ old.T
            left = abs(left - left[:, [p]] / new[p, p] * new[:, p]).max(0)
            room = np.abs(np.diag(new)) * (np.arange(3) != p)
            assert np.all(left <= room + half.error) and np.float64(left) == close(room)
            assert not old[p].any() and np.count_nonzero(new) == 5
        # Each coordinate is fitted to the pivot by least squares, which leaves the least over.
        rows = np.hstack([one.generators, np.diag(one.error)])
        assert new[:, p] / new[p, p] == close(np.linalg.lstsq(rows[[p]].T, rows.T)[0][0])


def test_a_cut_at_a_value_changes_only_the_bounds_of_its_coordinate():
    x = trimmed(3, 3, 1, 2)._replace(low=np.zeros((3, 1, 2)), high=np.ones((3, 1, 2)))
    halves = sets.clip(x, np.array([0, 1, 1]), np.array([0.25, -7, 7]))
    assert halves.low.tolist() == [[[0, 0], [0.25, 0]], [[0, 0], [0, 0]], [[0, 0], [0, 1]]]
    assert halves.high.tolist() == [[[0.25, 1], [1, 1]], [[1, 0], [1, 1]], [[1, 1], [1, 1]]]
    assert all(np.array_equal(a, b.repeat(2, 1)) for a, b in zip(halves[:4], x, strict=False))


# The checker's own rounding


def test_rounding_outward_widens_everything():
    one, pad = np.ones(2), 8 * 2.0**-36
    result = sets.enclose(0 * one, np.array([[1.0, -2]] * 2), one, [-1, -9] * one, [1, 9] * one, 7)
    assert result.reach.tolist() == [3 + pad] * 2 and result.error.tolist() == [1 + pad] * 2
    assert result.high.tolist() == (-result.low).tolist() == [1 + pad, 4 + 2 * pad]


def test_each_operation_rounds_outward_by_the_size_of_all_that_went_in(monkeypatch):
    def size_used(operation, *arguments):
        errors = []
        for outward in (0, 1):
            monkeypatch.setattr(sets, "OUTWARD", outward)
            errors.append(operation(*arguments).error)
        return errors[1] - errors[0] - 1

    x, y, bias, rounding = trimmed(0, 3), trimmed(1, 2), np.array([7.0, -2]), np.array([1.0, 3])
    sums = np.abs(WEIGHT) @ x.size
    assert size_used(sets.box, x.low, x.high) == close(np.abs(x.low) + np.abs(x.high))
    assert size_used(sets.linear, WEIGHT, bias, x, rounding) == close(sums + abs(bias) + rounding)
    lost = 1000 * ROUNDING * np.abs(WEIGHT) @ x.magnitude
    assert size_used(sets.affine, [(WEIGHT, x)], 1000) == close(sums + lost)
    # An error in a function's float64 value may be multiplied by the width of its argument.
    combined = size_used(sets.combine, [(DIAGONAL, y)], bias, 5.0, [y.low], rounding)
    assert combined == close((1 + np.abs(DIAGONAL)) * y.size + abs(bias) + 5 + rounding)
    z = trimmed(2, 1, 1, 3)
    column = sets.halve(z, np.array([0])).generators[0, 0, :, 2]
    sizes = z.size[0, 0] + 2 * np.abs(column / column[0]) * z.size[0, 0, 0]
    assert size_used(sets.halve, z, np.array([0]))[0, 0] == close(sizes)


def test_what_float64_loses_in_a_sum_is_still_enclosed():
    point = np.array([2.0**40, 2.0**-20, -(2.0**40)])
    x = Zonotope(point, np.zeros((3, 0)), 0 * point, 0 * point, point, point)
    ones, zero = np.ones((1, 3)), np.zeros(1)
    for result in (sets.linear(ones, zero, x, zero), sets.affine([(ones, x)], 0)):
        assert_holds(result, np.zeros((1, 0)), exact([[2.0**-20]]), 0)


@pytest.mark.parametrize("name", list(EXACT)[:8])
def test_the_float64_functions_are_as_good_as_trusted(name):
    x = np.concatenate([np.linspace(-30, 30, 120), 10.0 ** np.arange(-14, 2)])
    x = np.abs(x) if name in ("log", "sqrt") else x
    true = np.vectorize(EXACT[name])(exact(x))
    assert np.all(
        abs(FUNCTIONS[name](x) - true) < sets.FUNCTION_ERROR / 50 * np.maximum(1, abs(true))
    )


# The range in which all this holds

ONE, POINT = np.ones(1), spanning([(2.0**-30, 2.0**-30)])
OUT_OF_RANGE = {
    "NaN": lambda: sets.box(ONE, np.nan * ONE),
    "infinity": lambda: sets.box(-np.inf * ONE, ONE),
    "a value": lambda: sets.box(0 * ONE, 2.0**50 * ONE),
    "generators": lambda: sets.enclose(ONE, np.zeros((1, 1, 2**14 + 1)), ONE, ONE, ONE, ONE),
    "roundings": lambda: sets.affine([(ONE, POINT)], 2**14 + 1),
    "a weight of a sum": lambda: sets.affine([(ONE, POINT), (-(2.0**50) * ONE, POINT)], 0),
    "a weight of a map": lambda: sets.linear(np.array([[-(2.0**50)]]), ONE, POINT, ONE),
    "exp": lambda: sets.monotone("exp", spanning([(0, 1000)])),
    "log of 0": lambda: sets.monotone("log", spanning([(1, 2), (0, 1)])),
    "log below 0": lambda: sets.monotone("log", spanning([(-2, -1)])),
    "the root of 0": lambda: sets.monotone("sqrt", spanning([(1, 2), (0, 1)])),
    "a root below 0": lambda: sets.monotone("sqrt", spanning([(-2, -1)])),
    "a pole": lambda: sets.monotone("reciprocal", spanning([(1, 2), (-1, 1)])),
}


@pytest.mark.parametrize("name", OUT_OF_RANGE)
def test_what_is_out_of_range_is_refused(name):
    with pytest.raises(OutOfRange), np.errstate(all="ignore"):
        OUT_OF_RANGE[name]()


def test_the_most_generators_are_in_range():
    assert sets.enclose(ONE, np.ones((1, 2**14)), ONE, ONE, ONE, ONE).reach == close(2**14)
