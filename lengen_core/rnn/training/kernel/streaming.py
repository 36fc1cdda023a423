"""The forward pass alone, over words of any length in constant memory."""

import numpy as np
from numpy.typing import NDArray

from lengen_core.jit import jit
from lengen_core.rnn.training.kernel.layout import LSTM, Layout, Memory
from lengen_core.rnn.training.kernel.passes import forward
from lengen_core.simd.vectors import LANES, load, store

WINDOW = 8
"""Steps per call of the forward pass: few enough that its history stays in the first cache."""


@jit()
def advance(
    m: Memory, weights: Memory, at: Layout, states: Memory, words: NDArray[np.uint8]
) -> Memory:
    """The logit after each symbol of `words` (steps, count); `states` (count, size) moves on."""
    logits, quiet = np.empty(words.shape, np.float32), (np.float32(0), 0)
    for first in range(0, len(states), LANES):
        lanes = min(LANES, len(states) - first)
        for i in range(states.shape[1]):
            home = at.x + i if i < at.hidden else at.c + i - at.hidden
            m[home * LANES : home * LANES + lanes] = states[first : first + lanes, i]
        for start in range(0, len(words), WINDOW):
            steps = min(WINDOW, len(words) - start)
            for t in range(steps):
                for lane in range(lanes):
                    m[(at.symbol + t) * LANES + lane] = words[start + t, first + lane]
            forward(m, weights, at, 0, steps, quiet, quiet, 0, 0)
            for t in range(steps):
                for lane in range(lanes):
                    logits[start + t, first + lane] = m[(at.logit + t) * LANES + lane]
            for i in range(at.hidden):
                store(m, at.x + i, load(m, at.x + steps * at.columns + i))
                if at.cell == LSTM:
                    store(m, at.c + i, load(m, at.c + steps * at.units + i))
        for i in range(states.shape[1]):
            home = at.x + i if i < at.hidden else at.c + i - at.hidden
            for lane in range(lanes):
                states[first + lane, i] = m[home * LANES + lane]
    return logits
