import mpmath
import numpy as np
import pytest

from lengen_core.rnn.network import GATES, Network


@pytest.fixture
def fifty_digits():
    with mpmath.workdps(50):
        yield


@pytest.fixture(params=["tanh", "relu", "gru", "lstm"])
def draw_network(request):
    """Random float32 networks, of each kind in turn."""
    cell = request.param if request.param in GATES else "elman"

    def network(hidden, seed, scale, logits=1):
        random, rows = np.random.default_rng(seed), GATES[cell] * hidden
        shapes = (rows, 3), (rows, hidden), rows, rows, (logits, hidden), logits
        weights = [np.float32(scale * random.normal(size=s) / hidden**0.5) for s in shapes]
        inputs = np.float32(random.normal(size=(2, 3)))
        start = np.float32(random.uniform(-1, 1, 2 * hidden if cell == "lstm" else hidden))
        nonlinearity = "relu" if request.param == "relu" else "tanh"
        return Network(cell, ("0", "1"), inputs, *weights, start, nonlinearity)

    return network
