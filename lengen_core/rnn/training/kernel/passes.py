"""The forward and backward pass of each cell, over 16 sequences at once."""

from typing import Any

from lengen_core.rnn.training.kernel.layout import ELMAN, GRU, LSTM, Layout, Memory
from lengen_core.simd.functions import flush, inlined, outer_rows, product, routine, sigmoid, tanh
from lengen_core.simd.vectors import Vector, clamp, equals, load, spread, store, uniform

Noise = tuple[Any, int]
"""A half-width, in float32, and the key of its random stream."""


@inlined
def _shaken(value: Vector, noise: Noise, index: int) -> Vector:
    if noise[0] == 0:
        return value
    return value + (2.0 * uniform(noise[1], index) - 1.0) * noise[0]


@routine
def forward(
    m: Memory,
    weights: Memory,
    at: Layout,
    begin: int,
    steps: int,
    noise: Noise,
    state_noise: Noise,
    first: int,
    batch: int,
) -> None:
    """Run from step `begin`, keeping each state, gate and logit; lane 0 is word number `first`."""
    n = at.units
    for t in range(begin, steps):
        x, z = at.x + t * at.columns, at.gates + t * at.rows
        after, draws = x + at.columns, t * at.hidden * batch + first
        for a in range(at.symbols):
            store(m, x + n + a, equals(load(m, at.symbol + t), a))
        product(m, z, at.recurrent_rows, x, n + at.symbols, weights, 0, at.rows)
        logit = spread(weights[at.head + n])
        if at.cell == ELMAN:
            for i in range(n):
                h = tanh(_shaken(load(m, z + i), noise, draws + i * batch))
                store(m, z + i, h)
                h = _shaken(h, state_noise, draws + i * batch)
                store(m, after + i, h)
                logit = logit + h * weights[at.head + i]
        elif at.cell == GRU:
            product(m, z + 3 * n, n, x + n, at.symbols, weights, n * at.rows + 3 * n, at.rows)
            for i in range(2 * n):
                store(m, z + i, sigmoid(load(m, z + i)))
            for i in range(n):
                total = load(m, z + 3 * n + i) + load(m, z + i) * load(m, z + 2 * n + i)
                new = tanh(_shaken(total, noise, draws + i * batch))
                store(m, z + 3 * n + i, new)
                h = new + load(m, z + n + i) * (load(m, x + i) - new)
                h = _shaken(h, state_noise, draws + i * batch)
                store(m, after + i, h)
                logit = logit + h * weights[at.head + i]
        elif at.cell == LSTM:
            for i in range(2 * n):
                store(m, z + i, sigmoid(load(m, z + i)))
            for i in range(n):
                new = tanh(_shaken(load(m, z + 2 * n + i), noise, draws + i * batch))
                store(m, z + 2 * n + i, new)
                store(m, z + 3 * n + i, sigmoid(load(m, z + 3 * n + i)))
                c = load(m, z + n + i) * load(m, at.c + t * n + i) + load(m, z + i) * new
                c = _shaken(flush(c), state_noise, draws + i * batch)
                store(m, at.c + (t + 1) * n + i, c)
            for i in range(n):
                squashed = tanh(load(m, at.c + (t + 1) * n + i))
                store(m, at.tanh_c + t * n + i, squashed)
                h = load(m, z + 3 * n + i) * squashed
                store(m, after + i, h)
                logit = logit + h * weights[at.head + i]
        else:
            for i in range(n):
                h = clamp(load(m, z + i), 0.0, float("inf"))
                store(m, after + i, h)
                logit = logit + h * weights[at.head + i]
        store(m, at.logit + t, logit)


@routine
def backward(
    m: Memory, weights: Memory, at: Layout, begin: int, steps: int, memory_slope: Vector
) -> None:
    """Add the gradient of one forward pass to the gradient vectors.

    On entry `slope` holds the loss's derivative in each logit, and `dh` and `carry` any
    further derivative in the last state; on exit they hold that in the state at `begin`. `carry`
    is the part that bypasses the matrix: a GRU's kept h, or an LSTM's c. Each gate is overwritten
    by the derivative in its input.
    """
    n = at.units
    for t in range(steps - 1, begin - 1, -1):
        x, z = at.x + t * at.columns, at.gates + t * at.rows
        slope = load(m, at.slope + t)
        if at.cell == ELMAN:
            for i in range(n):
                dh, h = load(m, at.dh + i) + slope * weights[at.head + i], load(m, z + i)
                store(m, z + i, flush(dh * (1.0 - h * h)))
        elif at.cell == GRU:
            for i in range(n):
                dh = load(m, at.dh + i) + slope * weights[at.head + i] + load(m, at.carry + i)
                reset, keep, new = load(m, z + i), load(m, z + n + i), load(m, z + 3 * n + i)
                written = dh * (1.0 - keep)
                d_new = flush(written * (1.0 - new * new))
                passed = d_new * reset
                store(m, z + i, passed * load(m, z + 2 * n + i) * (1.0 - reset))
                store(m, z + n + i, flush(written * keep * (load(m, x + i) - new)))
                store(m, z + 2 * n + i, passed)
                store(m, z + 3 * n + i, d_new)
                store(m, at.carry + i, flush(dh * keep))
        else:
            for i in range(n):
                dh = load(m, at.dh + i) + slope * weights[at.head + i]
                write, keep = load(m, z + i), load(m, z + n + i)
                new, show = load(m, z + 2 * n + i), load(m, z + 3 * n + i)
                squashed, c = load(m, at.tanh_c + t * n + i), at.c + t * n + i
                shown = flush(dh * show)
                dc = load(m, at.carry + i) + shown * (1.0 - squashed * squashed)
                dc = dc + memory_slope * load(m, c + n)
                written, kept = flush(dc * write), flush(dc * keep)
                store(m, z + i, written * new * (1.0 - write))
                store(m, z + n + i, kept * load(m, c) * (1.0 - keep))
                store(m, z + 2 * n + i, written * (1.0 - new * new))
                store(m, z + 3 * n + i, shown * squashed * (1.0 - show))
                store(m, at.carry + i, kept)
        if t:
            product(m, at.dh, n, z, at.recurrent_rows, weights, at.transposed, n)
    x, z = at.x + begin * at.columns, at.gates + begin * at.rows
    for i in range(0, at.rows, 4):
        first, out = 0 if i < at.recurrent_rows else n, at.gradient + i * at.columns
        outer_rows(m, out, z + i, at.rows, x, first, at.columns, steps - begin)
    for t in range(begin, steps):
        slope, after = load(m, at.slope + t), at.x + (t + 1) * at.columns
        for i in range(n):
            store(
                m, at.head_gradient + i, load(m, at.head_gradient + i) + slope * load(m, after + i)
            )
        store(m, at.head_gradient + n, load(m, at.head_gradient + n) + slope)
