"""One epoch's batches, losses and gradient.

A batch of 256 binary words has only 32 different beginnings of length five. Unless noise makes
them differ, these stems are run once: each word starts from its stem's state and hands its
derivative back, which gives the same gradient for about a third less arithmetic.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core import draws
from lengen_core.rnn.sampling import Walk, next_symbol
from lengen_core.rnn.training.kernel.layout import ELMAN, LSTM, Layout, Memory
from lengen_core.rnn.training.kernel.passes import backward, forward
from lengen_core.simd.functions import exp, flush, inlined, routine
from lengen_core.simd.vectors import LANES, Vector, load, spread, store, uniform

Cursors = NDArray[np.uint32]
"""(2, lanes): scratch integers."""

bits = inlined(draws.bits)
_u = np.uint64  # unsigned indices spare Numba its test for negative ones


class Job(NamedTuple):
    """What every seed of one run shares: the task's tables and the recipe's numbers."""

    table: NDArray[np.int32]
    signs: Memory
    words: Walk
    continued: Walk
    schedule: Memory
    packing: NDArray[np.uint32]
    summing: NDArray[np.uint32]
    batch: int
    continuations: int
    trail_length: int
    stem_length: int
    trails_accept: bool
    projection_margin: float
    clip: float


@inlined
def _walk(m: Memory, at: Layout, job: Job, walk: Walk, first: int, cursors: Cursors) -> None:
    """Turn the uniform draws in `symbol` into symbols, and put each prefix's label in `sign`."""
    modes, steps, _, _ = walk.shape
    for lane in range(LANES):
        cursors[0, lane], cursors[1, lane] = 0, np.uint32(first + lane) % np.uint32(modes)
    for t in range(steps):
        for lane in range(LANES):
            place, state = _u((at.symbol + t) * LANES + lane), cursors[0, lane]
            symbol = next_symbol(walk, cursors[1, lane], _u(t), state, m[place])
            cursors[0, lane] = state = np.uint32(job.table[state, symbol])
            m[place] = np.int32(symbol)
            m[_u((at.sign + t) * LANES + lane)] = job.signs[state]


@inlined
def _cross_entropy_slope(logit: Vector, sign: Vector) -> Vector:
    return flush((0.0 - sign) / (1.0 + exp(sign * logit)))


@inlined
def _prepare(m: Memory, at: Layout, low: int, high: int) -> Vector:
    """Clear `dh` and `carry` for a backward pass; one in the lanes from `low` up to `high`."""
    for lane in range(LANES):
        m[at.share * LANES + lane] = low <= lane < high
    for i in range(2 * at.units):
        store(m, at.dh + i, 0.0)
    return load(m, at.share)


@routine
def _word_slopes(
    m: Memory, at: Layout, row: Memory, begin: int, stop: int, steps: int, share: Vector
) -> Vector:
    """Set the slopes of `last` and `prefix` from `begin` up to `stop`; return that of `memory`."""
    for t in range(begin, stop):
        weight = row[4] / steps + (row[3] if t == steps - 1 else 0.0)
        store(m, at.slope + t, 0.0)
        if weight:
            slope = _cross_entropy_slope(load(m, at.logit + t), load(m, at.sign + t))
            store(m, at.slope + t, slope * share * weight)
    return share * (2 * row[8] / (steps * at.hidden))


@inlined
def _state(at: Layout, t: int, i: int) -> int:
    """Where entry i of the state (h, then c) lies before step t."""
    return at.x + t * at.columns + i if i < at.units else at.c + (t - 1) * at.units + i


@routine
def _stems(m: Memory, weights: Memory, at: Layout, job: Job, row: Memory, back: bool) -> None:
    """Run all words of `stem_length`: keep their states, or pass back what the batch gathered."""
    depth, size, quiet = job.stem_length, 2 * at.units, (np.float32(0), 0)
    for first in range(0, at.symbols**depth if depth else 0, LANES):
        for lane in range(LANES):
            digits, state = first + lane, 0
            for t in range(depth):
                digits, symbol = divmod(digits, at.symbols)
                state = job.table[state, symbol]
                m[(at.symbol + t) * LANES + lane] = symbol
                m[(at.sign + t) * LANES + lane] = job.signs[state]
        forward(m, weights, at, 0, depth, quiet, quiet, 0, 0)
        block = first // LANES * (size + 1)
        if back:
            for i in range(size):
                store(m, at.dh + i, load(m, at.stem_slopes + block + i))
            share = load(m, at.stem_slopes + block + size) / job.batch
            memory = _word_slopes(m, at, row, 0, depth, job.words.shape[1], share)
            backward(m, weights, at, 0, depth, memory)
        else:
            for i in range(size if at.cell == LSTM else at.units):
                store(m, at.stems + block + i, load(m, _state(at, depth, i)))


@routine
def training_words(
    m: Memory, weights: Memory, at: Layout, job: Job, row: Memory, key: int, cursors: Cursors
) -> None:
    """The gradient of the losses `last`, `prefix` and `memory`."""
    steps, depth, size = job.words.shape[1], job.stem_length, 2 * at.units
    noise, state_noise = (row[1], bits(key, draws.NOISE)), (row[2], bits(key, draws.STATE_NOISE))
    _stems(m, weights, at, job, row, False)
    for first in range(0, job.batch, LANES):
        for t in range(steps):
            store(m, at.symbol + t, uniform(bits(key, draws.WORDS), t * job.batch + first))
        _walk(m, at, job, job.words, first, cursors)
        number = spread(0.0)
        for t in range(depth - 1, -1, -1):
            number = number * at.symbols + load(m, at.symbol + t)
        store(m, at.share, number)
        for lane in range(LANES):
            stem = np.uint32(m[at.share * LANES + lane])
            cursors[0, lane] = stem // LANES * (size + 1) * LANES + stem % LANES
        for i in range((size if at.cell == LSTM else at.units) if depth else 0):
            target, source = _u(_state(at, depth, i) * LANES), _u((at.stems + i) * LANES)
            for lane in range(LANES):
                m[target + _u(lane)] = m[source + cursors[0, lane]]
        forward(m, weights, at, depth, steps, noise, state_noise, first, job.batch)
        share = _prepare(m, at, 0, job.batch - first) / job.batch
        backward(m, weights, at, depth, steps, _word_slopes(m, at, row, depth, steps, steps, share))
        for i in range(size + 1 if depth else 0):  # dh, carry, and `share`, which counts the words
            if at.cell != ELMAN or not at.units <= i < size:
                target, source = _u((at.stem_slopes + i) * LANES), _u((at.dh + i) * LANES)
                for lane in range(LANES):
                    m[target + cursors[0, lane]] += m[source + _u(lane)]
    _stems(m, weights, at, job, row, True)


@inlined
def _fixed_points(m: Memory, weights: Memory, at: Layout, job: Job, row: Memory) -> None:
    """The losses `gap` and `projection`, on the constant trails in the first lanes."""
    steps, gap, projection = job.continued.shape[1], row[5], row[6]
    for a in range(at.symbols):
        if m[(at.logit + steps - 1) * LANES + a] < job.projection_margin:
            m[(at.slope + steps - 1) * LANES + a] = -projection / at.symbols
        for i in range(at.hidden):
            h, w = (at.x + steps * at.columns + i) * LANES, weights[at.head + i]
            for b in range(at.symbols):
                difference = m[h + a] - m[h + b]
                m[(at.dh + i) * LANES + a] += 2 * gap * abs(w) * difference
                m[(at.head_gradient + i) * LANES] += 0.5 * gap * np.sign(w) * difference**2


@routine
def continued_words(
    m: Memory, weights: Memory, at: Layout, job: Job, row: Memory, key: int, cursors: Cursors
) -> None:
    """The gradient of the losses `gap`, `projection` and `trail`."""
    steps, count, quiet = job.continued.shape[1], job.continuations, (np.float32(0), 0)
    start = steps - job.trail_length
    for first in range(0, count, LANES):
        for t in range(steps):
            store(m, at.symbol + t, uniform(bits(key, draws.CONTINUATIONS), t * count + first))
            place = (at.symbol + t) * LANES
            for a in range(0 if first else at.symbols):
                m[place + a] = m[place] if t < start else (a + 0.5) / at.symbols
        _walk(m, at, job, job.continued, first, cursors)
        forward(m, weights, at, 0, steps, quiet, quiet, first, count)
        share = _prepare(m, at, at.symbols - first, count - first)
        share = share * (row[7] / ((count - at.symbols) * job.trail_length))
        for t in range(steps):
            store(m, at.slope + t, 0.0)
            if t >= start:
                if job.trails_accept:
                    store(m, at.sign + t, 1.0)
                slope = _cross_entropy_slope(load(m, at.logit + t), load(m, at.sign + t))
                store(m, at.slope + t, slope * share)
        if not first:
            _fixed_points(m, weights, at, job, row)
        backward(m, weights, at, 0, steps, spread(0.0))
