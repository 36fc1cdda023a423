"""The fused training loop: sample, run forward and backward, and step Adam."""

import math

import numpy as np
from numpy.typing import NDArray

from lengen_core import draws
from lengen_core.jit import jit
from lengen_core.rnn.training.kernel.gradients import Job, bits, continued_words, training_words
from lengen_core.rnn.training.kernel.layout import LSTM, Layout, Memory
from lengen_core.rnn.training.recipes import ADAM
from lengen_core.simd.functions import routine
from lengen_core.simd.vectors import LANES, load, store, total


@routine
def _adam(state: Memory, rate: float, clip: float, step: int) -> None:
    """One step on the rows of `state`: parameters, both moments and the gradient."""
    scale, f = 1.0, np.float32
    if clip:
        square = 0.0
        for p in range(state.shape[1]):
            square += state[3, p] ** 2
        scale = min(1.0, clip / (math.sqrt(square) + 1e-6))
    pace, root = f(rate / (1 - ADAM[0] ** step)), f(1 / math.sqrt(1 - ADAM[1] ** step))
    for p in range(state.shape[1]):
        g = state[3, p] * f(scale)
        g = f(0) if abs(g) < f(1e-17) else g  # its square would be denormal
        mean = f(ADAM[0]) * state[1, p] + f(1 - ADAM[0]) * g
        power = f(ADAM[1]) * state[2, p] + f(1 - ADAM[1]) * g * g
        state[0, p] -= pace * mean / (np.sqrt(power) * root + f(ADAM[2]))
        state[1, p] = f(0) if abs(mean) < f(1e-25) else mean
        state[2, p] = f(0) if power < f(1e-34) else power


@routine
def _pack(parameters: Memory, packing: NDArray[np.uint32], weights: Memory) -> None:
    """Fill the packed weights."""
    for place in range(len(weights)):
        weights[place] = 0
    for pair in range(len(packing)):
        weights[packing[pair, 0]] += parameters[packing[pair, 1]]


@jit(slow="the trainer")
def run_epochs(
    state: Memory, m: Memory, at: Layout, job: Job, seed: int, first: int, stop: int
) -> None:
    """Train one seed from epoch `first` up to `stop`, leaving the last gradient in `state[3]`."""
    weights, cursors = np.empty(at.weights, np.float32), np.empty((2, LANES), np.uint32)
    for epoch in range(first, stop):
        row, key = job.schedule[epoch], bits(bits(draws.GOLDEN, seed), epoch)
        _pack(state[0], job.packing, weights)
        for place in range(at.stem_slopes, at.end):
            store(m, place, 0.0)
        if row[3] or row[4] or (row[8] and at.cell == LSTM):
            training_words(m, weights, at, job, row, key, cursors)
        if row[5] or row[6] or row[7]:
            continued_words(m, weights, at, job, row, key, cursors)
        state[3] = 0
        for pair in range(len(job.summing)):
            state[3, job.summing[pair, 1]] += total(load(m, job.summing[pair, 0]))
        for p in range(state.shape[1] if row[9] else 0):
            state[3, p] += np.float32(2) * row[9] * state[0, p]
        _adam(state, row[0], job.clip, epoch + 1)
