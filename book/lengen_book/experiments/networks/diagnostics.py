"""Diagnostics of an Elman network after detection: spectra, gap suppression and clamping."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lengen_core.languages.dfa import DFA
from lengen_core.rnn import dynamics, sampling
from lengen_core.rnn.network import Floats, Network
from lengen_core.rnn.training.kernel import Stream


def spectral_radius(matrix: Floats) -> float:
    """The largest modulus of an eigenvalue."""
    return float(np.abs(np.linalg.eigvals(matrix)).max())


def eigenvalue_danger(network: Network, dfa: DFA) -> float:
    """The largest spectral radius of the Jacobian at a constant-input fixed point."""
    points = dynamics.fixed_points(network, dfa)
    return max(spectral_radius((1 - h * h)[:, None] * network.weight_hh) for h in points)


def saturation(network: Network, dfa: DFA) -> float:
    """The mean of abs(h) one step after the shortest accepted word, over dimensions and symbols."""
    word = dynamics.reference_word(dfa)
    detected = dynamics.trajectory(network, word[:, None])[-1]
    return float(np.abs(network.step(detected, np.arange(len(network.alphabet)))).mean())


def suppression(network: Network, dfa: DFA) -> pd.DataFrame:
    """A row per dimension of a binary network, for equation 1 of Bugaud.

    On a sampled orbit with both fixed points: `same_sign` is the equation's precondition, `bound`
    its right side and `step_gap` the largest value of its left side. `gap` is the distance between
    the fixed points. `predicted` is tanh'(z) abs(u1 - u0) at the fixed point z of the averaged map.
    """
    points = dynamics.fixed_points(network, dfa)
    states = np.vstack([dynamics.orbit(network, dfa), points])
    drives = network.drive + network.bias_hh
    z = (states @ network.weight_hh.T)[:, None] + drives
    push = np.abs(drives[1] - drives[0])
    h = dynamics.trajectory(network, dynamics.reference_word(dfa)[:, None])[-1, 0]
    for _ in range(dynamics.SETTLE):
        h = np.tanh(network.weight_hh @ h + drives.mean(0))
    columns = {
        "gap": np.ptp(points, axis=0),
        "predicted": (1 - h * h) * push,
        "same_sign": (z > 0).all((0, 1)) | (z < 0).all((0, 1)),
        "bound": push / np.cosh(np.abs(z).min((0, 1))) ** 2,
        "step_gap": np.ptp(np.tanh(z), axis=1).max(0),
    }
    return pd.DataFrame(columns).rename_axis("dimension")


def clamped_logits(
    network: Network, words: sampling.Symbols, start: int, dimension: int, value: float
) -> Floats:
    """(steps, count): the logits after `start` symbols, with one dimension then held at `value`."""
    keep = (np.arange(network.hidden) != dimension).astype(np.float32)
    held = np.arctanh(np.clip(value, -1 + 1e-9, 1 - 1e-9)) * (1 - keep)
    clamped = replace(
        network,
        weight_ih=network.weight_ih * keep[:, None],
        weight_hh=network.weight_hh * keep[:, None],
        bias_ih=network.bias_ih * keep,
        bias_hh=network.bias_hh * keep + held,
    )
    before, after = Stream(network, words.shape[1]), Stream(clamped, words.shape[1])
    before.read(words[:start])
    after.states[:] = before.states
    after.states[:, dimension] = value
    return after.read(words[start:])
