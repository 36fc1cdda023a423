"""The checker's enclosures hold what mpmath and PyTorch compute."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest
import torch
from mpmath import mpf

from lengen_core.certificates import checker
from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.arithmetic import ACTIVATION, TANH_ERROR
from lengen_core.rnn.modules import torch_logits

exact = np.vectorize(lambda x: mpf(float(x)), otypes=[object])
mp_tanh = np.vectorize(mpmath.tanh, otypes=[object])


@pytest.fixture(autouse=True)
def fifty_digits():
    with mpmath.workdps(50):
        yield


def mp_sigmoid(x):
    return (1 + mp_tanh(x / 2)) / 2


def mp_step(network, state, symbol):
    size, h = network.hidden, state[: network.hidden]
    driven = exact(network.weight_ih) @ exact(network.inputs[symbol]) + exact(network.bias_ih)
    recurrent = exact(network.weight_hh) @ h + exact(network.bias_hh)
    total = driven + recurrent
    if network.cell == "elman":
        return np.maximum(total, 0) if network.nonlinearity == "relu" else mp_tanh(total)
    gates = mp_sigmoid(total).reshape(-1, size)
    if network.cell == "gru":
        new = mp_tanh(driven[2 * size :] + gates[0] * recurrent[2 * size :])
        return gates[1] * h + (1 - gates[1]) * new
    c = gates[1] * state[size:] + gates[0] * mp_tanh(total[2 * size : 3 * size])
    return np.concatenate([gates[3] * mp_tanh(c), c])


def holds(form, value):
    return np.all(exact(form.low.ravel()) <= value) and np.all(value <= exact(form.high.ravel()))


def holds_at(form, t, value):
    line = exact(form.centre) + exact(form.generators) @ t
    return holds(form, value) and np.all(abs(value - line) <= exact(form.error))


def child(form, index):
    return sets.Zonotope(*(array[:, index : index + 1] for array in form))


def intervals(random, count):
    """Forms on one shared t, of every scale from a rounding error to deep saturation."""
    centre = random.normal(size=count) * random.choice([1e-9, 0.3, 2, 30], count)
    generators = random.normal(size=(count, 2)) * 10 ** random.uniform(-12, 1.5, (count, 1))
    wide = np.full(count, np.inf)
    return sets.enclose(centre, generators, np.zeros(count), -wide, wide, np.abs(centre) + 99)


@pytest.mark.parametrize(
    ("operation", "reference", "arguments", "allowance"),
    [
        (sets.tanh, mp_tanh, 1, ACTIVATION),
        (lambda x: sets.tanh(x, 0.5), mp_sigmoid, 1, ACTIVATION),
        (sets.relu, lambda x: np.maximum(x, 0), 1, 0),
        (sets.add, lambda x, y: x + y, 2, 0),
        (sets.multiply, lambda x, y: x * y, 2, 0),
        (sets.mix, lambda z, x, y: z * x + (1 - z) * y, 3, 0),
    ],
    ids=["tanh", "sigmoid", "relu", "add", "multiply", "mix"],
)
def test_each_operation_encloses_mpmath(operation, reference, arguments, allowance):
    random = np.random.default_rng(1)
    forms = [intervals(random, 80) for _ in range(arguments)]
    result = operation(*forms)
    for t in map(exact, [(1, 1), (1, -1), (-1, 1), (-1, -1), *random.uniform(-1, 1, (16, 2))]):
        value = reference(*(exact(x.centre) + exact(x.generators) @ t for x in forms))
        assert holds_at(result, t, value + allowance)
        assert holds_at(result, t, value - allowance)


@pytest.mark.parametrize(("low", "high"), [(0.2, 3.0), (-2.0, 5.0), (-4.0, -0.1), (-1.0, 1.0)])
def test_the_band_around_tanh_is_touched_but_not_crossed(low, high):
    result = sets.tanh(sets.refresh(sets.box(np.array([low]), np.array([high]))))
    t = np.linspace(-1, 1, 20001)
    line = result.centre + result.generators[0] * t
    gap = np.abs(np.tanh((low + high) / 2 + (high - low) / 2 * t) - line).max()
    assert result.error[0] - 2 * ACTIVATION < gap <= result.error[0] - ACTIVATION


@pytest.mark.parametrize("width", [0, 1e-3, 0.1, 1])
def test_steps_cuts_and_logits_enclose_mpmath_trajectories(kind, width, random_network):
    random = np.random.default_rng(2)
    for seed in range(6):
        network = random_network(kind, 3, seed, scale=1.5, logits=1 + seed % 2)
        n = len(network.start)
        low = random.uniform(-1, 1 - width, n)
        form = sets.box(low[None, None], low[None, None] + width)
        state = exact(np.where(random.random(n) < 0.5, low, low + width))
        for _ in range(6):
            symbol, pivot = random.integers(2), random.integers(n)
            form = child(checker.step(network, sets.refresh(form)), symbol)
            state = mp_step(network, state, symbol)
            assert holds(form, state)
            heads = exact(network.head_weight) @ state[:3] + exact(network.head_bias)
            assert holds(checker.logit(network, form), heads[-1] - heads[:-1].sum())
            if random.random() < 0.5:
                upper = state[pivot] > (form.low[0, 0, pivot] + form.high[0, 0, pivot]) / 2
                form = child(sets.halve(form, np.array([pivot])), int(upper))
                assert holds(form, state)


def test_both_halves_together_hold_every_corner_and_are_smaller():
    random = np.random.default_rng(3)
    generators = np.outer([1, -2, 0.5, 3], [1, 1, 2]) + 0.1 * random.normal(size=(4, 3))
    wide, error = np.full((1, 1, 4), np.inf), np.full((1, 1, 4), 0.05)
    form = sets.enclose(0 * error + 7, generators[None, None], error, -wide, wide, 0 * error + 99)
    halves = sets.halve(form, np.array([3]))
    assert np.all(halves.high - halves.low < 0.7 * (form.high - form.low))
    points = 7 + random.choice([-1, 1], (500, 3)) @ generators.T
    points = points + random.choice([-0.05, 0.05], (500, 4))
    directions = random.normal(size=(50, 4))
    seen = sets.linear(directions, np.zeros(50), halves, np.zeros(50))
    side, values = (points[:, 3] > 7).astype(int), points @ directions.T
    assert np.all((seen.low[0, side] <= values) & (values <= seen.high[0, side]))


@pytest.mark.parametrize("scale", [1, 30])
def test_pytorch_float32_stays_inside_one_step_from_a_point(kind, scale, random_network):
    random = np.random.default_rng(4)
    for seed in range(5):
        network = random_network(kind, 40, seed, scale)
        start = random.uniform(-1, 1, len(network.start)).astype(np.float32)
        point = start.astype(np.float64)[None, None]
        form = checker.step(network, sets.refresh(sets.box(point, point)))
        reader = replace(network, start=start)
        vars(reader).update(head_weight=np.eye(40), head_bias=np.zeros(40))  # to read out all of h
        hidden = torch_logits(reader, [[0], [1]]).numpy()
        assert np.all((form.low[0, :, :40] <= hidden) & (hidden <= form.high[0, :, :40]))
        assert np.median(form.high - form.low) < 1e-4 * scale


def test_the_worst_order_of_summation_stays_inside(random_network):
    # Each tiny term is lost against the leading 1, always in the same direction.
    weights = np.zeros((64, 64), np.float32)
    weights[:, 0], weights[:, 1:-1], weights[:, -1] = 1, 0.99 * 2.0**-24, -1
    network = random_network("relu", 64, 0, scale=0)
    network = replace(network, weight_hh=weights)
    ones = np.ones((1, 1, 64))
    form = checker.step(network, sets.refresh(sets.box(ones, ones)))
    assert np.cumsum(weights[0])[-1] == 0 < weights[0].astype(np.float64).sum()
    assert np.all(form.low <= 0)


def test_the_assumptions_on_tanh_and_sigmoid_hold_on_this_machine():
    x = np.concatenate([np.linspace(-20, 20, 2001), 10.0 ** np.arange(-30, 30)])
    assert max(abs(exact(np.tanh(x)) - mp_tanh(exact(x)))) < TANH_ERROR / 100
    single = torch.linspace(-30, 30, 1_000_001)
    for function, least in ((torch.tanh, -1), (torch.sigmoid, 0)):
        assert (function(single).double() - function(single.double())).abs().max() < ACTIVATION / 4
        assert least <= function(single).min() and function(single).max() <= 1


def test_a_float32_mix_never_leaves_the_unit_interval():
    random = np.random.default_rng(5)
    near_one = 1 - random.integers(0, 4, (3, 10**6)) * 2.0**-24
    z, h, n = np.where(random.random((3, 10**6)) < 0.6, near_one, random.random((3, 10**6)))
    z, h, n = (a.astype(np.float32) for a in (z, h, n * random.choice([-1, 1], 10**6)))
    for mixed in (z * h + (1 - z) * n, n + z * (h - n), h + (1 - z) * (n - h)):
        assert np.abs(mixed).max() == 1


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_values_out_of_range_are_refused(value):
    with pytest.raises(sets.OutOfRange), np.errstate(all="ignore"):
        sets.box(np.array([0.0]), np.array([value]))
