"""What the checker assumes of float32 holds for PyTorch on this processor, on dense samples."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.enclosure import Enclosure
from lengen_core.rnn.reading.graphs.cells import graph_of
from lengen_core.rnn.reading.graphs.graph import FUNCTIONS

TORCH = {
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "exp": torch.exp,
    "log": torch.log,
    "sqrt": torch.sqrt,
    "reciprocal": torch.reciprocal,
    "softplus": F.softplus,
    "normal": torch.special.ndtr,
}


@pytest.fixture(scope="module")
def sample():
    """An even grid on [-40, 40], and every 1,021st float32 up to the checker's largest number."""
    largest = np.float32(sets.HUGE).view(np.int32)
    every = np.arange(1, largest, 1021, np.int32).view(np.float32)
    return np.concatenate([np.linspace(-40, 40, 1_000_001, dtype=np.float32), every, -every])


def computed(function, x):
    """By the vector code, and by the scalar code that serves strided tensors and their ends."""
    return function(torch.tensor(x)).numpy(), function(torch.tensor(x.repeat(2))[::2]).numpy()


def test_every_function_of_a_graph_is_exact_or_tested_here():
    assert FUNCTIONS.keys() - TORCH.keys() == {"relu", "square"}


@pytest.mark.parametrize("name", TORCH)
def test_a_function_errs_by_less_than_the_checker_allows(name, sample):
    with np.errstate(all="ignore"):
        true = FUNCTIONS[name](np.float64(sample))
    x, true = sample[np.abs(true) < sets.HUGE], true[np.abs(true) < sets.HUGE]
    assert len(x) > 10**6
    for value in computed(TORCH[name], x):
        assert np.max(np.abs(value - true) / np.maximum(1, np.abs(true))) < 2.0**-20 / 2
        if name in ("tanh", "sigmoid"):
            assert (-1 if name == "tanh" else 0) <= value.min() and value.max() <= 1


def test_the_normal_distribution_inside_gelu_does_too(sample):
    """That is where a model meets it, and GELU has a kernel of its own."""
    x = sample[np.abs(sample) > 1e-30]
    for value in computed(F.gelu, x):
        assert np.abs(value / np.float64(x) - FUNCTIONS["normal"](np.float64(x))).max() < 2.0**-20


def test_a_float32_mix_never_leaves_the_unit_interval():
    random = np.random.default_rng(5)
    near_one = 1 - random.integers(0, 4, (3, 10**6)) * 2.0**-24
    z, h, n = np.where(random.random((3, 10**6)) < 0.6, near_one, random.random((3, 10**6)))
    z, h, n = (a.astype(np.float32) for a in (z, h, n * random.choice([-1, 1], 10**6)))
    for mixed in (z * h + (1 - z) * n, n + z * (h - n), h + (1 - z) * (n - h)):
        assert np.abs(mixed).max() == 1


@pytest.mark.parametrize("scale", [1, 30])
def test_one_step_of_a_layer_stays_inside_its_enclosure(draw_network, scale):
    for seed in range(5):
        network = draw_network(40, seed, scale)
        if network.cell == "elman":
            layer = nn.RNN(3, 40, nonlinearity=network.nonlinearity)
        else:
            layer = getattr(nn, network.cell.upper())(3, 40)
        names = "weight_ih", "weight_hh", "bias_ih", "bias_hh"
        layer.load_state_dict({f"{n}_l0": torch.tensor(getattr(network, n)) for n in names})
        start = torch.tensor(network.start).repeat(1, 2, 1).split(40, -1)
        with torch.no_grad():
            _, state = layer(torch.tensor(network.inputs)[None], start if start[1:] else start[0])
        state = (torch.cat(state, -1) if start[1:] else state).numpy()
        point = np.float64(network.start)[None, None]
        after, _ = Enclosure(graph_of(network)).step(sets.refresh(sets.box(point, point)))
        assert np.all((after.low <= state) & (state <= after.high))
        assert np.median(after.high - after.low) < 1e-4 * scale
