"""Zonotopes with interval bounds, moved through one recurrent layer in float32 vectors.

A *block* encloses 16 coordinates. It is a run of vectors in `memory`: a centre, a loose error, two
bounds and then m generators. The formulas follow the checker's, with larger allowances so that what
is found here passes there. Nothing rests on their being sound.

A *level* holds a state's blocks (an LSTM's h, then its c) and after them the blocks of
W_hh h + b_hh, gate by gate. Each level has one more generator per coordinate than the last.
"""

import math
import mmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.product import GRU, LSTM, RELU, Array, Product
from lengen_core.rnn.network import Network
from lengen_core.simd.functions import flush, tanh
from lengen_core.simd.lanes import (
    absolute,
    broadcast,
    if_less,
    inlined,
    least,
    log,
    most,
    routine,
    sqrt,
)
from lengen_core.simd.vectors import LANES, Vector, clamp, equals, load, spread, store, total

Memory = NDArray[np.float32]

CENTRE, ERROR, LOW, HIGH, HEADER = range(5)
SCRATCH = 5
"""Blocks beyond the last level, for a gated cell's intermediate values."""

_UNIT = 1.25 * 2.0**-24
_ACTIVATION = 1.5 * 2.0**-20


class Plan(NamedTuple):
    """A network's sizes, and where `pack` puts its weights at the start of memory, in vectors."""

    kind: int
    clipped: bool  # whether the state is a GRU's that started in [-1, 1], and so stays there
    hidden: int
    terms: int  # the most roundings that a term of a pre-activation meets
    width: int  # blocks of h
    blocks: int  # blocks of a state
    gates: int
    fresh: int  # generators that a step adds
    bias: int
    drive: int
    drive_size: int
    readout: int
    lanes: int
    levels: int


def padded(values: Array, hidden: int) -> Memory:
    """The last axis cut into runs of `hidden`, each filled up to whole vectors with zeros."""
    runs = values.reshape(-1, hidden)
    result = np.zeros((len(runs), hidden + -hidden % LANES), np.float32)
    result[:, :hidden] = runs
    return result.ravel()


def zeros(shape: tuple[int, ...], kind: Any = np.int64) -> NDArray[Any]:
    """Zeros straight from the system: aligned, and free until a page of them is touched."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    return np.ndarray(shape, kind, mmap.mmap(-1, size, access=mmap.ACCESS_COPY))


def pack(network: Network, product: Product, depth: int) -> tuple[Plan, Memory]:
    """Memory for trees of the given depth, with the weights in place."""
    units, hidden = product.weight.shape
    clipped = product.kind == GRU and bool(np.all(np.abs(network.start) <= 1))
    # The same sums over absolute values bound the rounding.
    drive_size = np.abs(network.inputs) @ np.abs(network.weight_ih).T + np.abs(network.bias_ih)
    head_size = np.abs(np.column_stack([network.head_weight, network.head_bias])).sum(axis=0)
    width, halves = -(-hidden // LANES), 2 if product.kind == LSTM else 1
    heads = np.stack([product.readout, head_size])
    parts = [
        padded(product.weight.T, hidden).reshape(hidden, -1, LANES).transpose(1, 0, 2).ravel(),
        *(padded(part, hidden) for part in (product.bias, product.drive, drive_size)),
        np.append(padded(heads[:, :hidden], hidden), np.repeat(heads[:, hidden], LANES)),
        np.arange(LANES),
    ]
    sizes = width, halves * width, units // hidden, halves * (hidden + -hidden % 4)
    ends = (np.cumsum([len(part) for part in parts]) // LANES).tolist()
    plan = Plan(product.kind, clipped, hidden, hidden + network.inputs.shape[1] + 4, *sizes, *ends)
    end, stride = level.py_func(plan, depth + 1)  # type: ignore[attr-defined]
    memory = zeros(((end + SCRATCH * stride) * LANES,), np.float32)
    memory[: plan.levels * LANES] = np.concatenate(parts)
    return plan, memory


@inlined
def level(plan: Plan, depth: int) -> tuple[int, int]:
    """Where a level starts, and the distance between its blocks."""
    before = depth * HEADER + depth * (depth + 1) // 2 * plan.fresh
    blocks = plan.blocks + plan.gates * plan.width
    return plan.levels + blocks * before, HEADER + (depth + 1) * plan.fresh


@inlined
def _magnitude(memory: Memory, x: int) -> Vector:
    return most(absolute(load(memory, x + LOW)), absolute(load(memory, x + HIGH)))


@inlined
def _bound(
    memory: Memory, out: int, centre: Vector, error: Vector, low: Vector, high: Vector
) -> None:
    store(memory, out + CENTRE, centre)
    store(memory, out + ERROR, error)
    store(memory, out + LOW, low)
    store(memory, out + HIGH, high)


@routine
def _trim(memory: Memory, x: int, m: int) -> None:
    """Cut the bounds back to what the zonotope allows."""
    radius, rest = load(memory, x + ERROR), spread(0.0)
    for k in range(x + HEADER, x + HEADER + m, 2):
        radius += absolute(load(memory, k))
        rest += absolute(load(memory, k + 1))
    centre, radius = load(memory, x + CENTRE), radius + rest
    store(memory, x + LOW, most(load(memory, x + LOW), centre - radius))
    store(memory, x + HIGH, least(load(memory, x + HIGH), centre + radius))


@routine
def _activate(
    memory: Memory, out: int, m: int, x: int, shift: Vector, rounding: Vector, scale: float
) -> None:
    """out = f(x + shift): tanh for scale 1, the sigmoid for scale 1/2, and ReLU for scale 0."""
    low = load(memory, x + LOW) + shift - rounding
    high = load(memory, x + HIGH) + shift + rounding
    if scale == 0:
        first, last = most(low, 0.0), most(high, 0.0)
        slope = clamp((last - first) / (high - low + 1e-30), 0.0, 1.0)
        offset = remainder = slope * most(0.0 - low, 0.0) * 0.5
    else:
        low, high = low * scale, high * scale
        first, last = tanh(low), tanh(high)
        slope = clamp((last - first) / (high - low + 1e-30), 1e-20, 1.0)
        height = sqrt(1.0 - slope)  # of tanh where its own slope is the chord's
        peak = log((1.0 + height) * (1.0 + height) / slope) * 0.5
        left, right, bulge = first - slope * low, last - slope * high, height - slope * peak
        middle, half = (low + high) * 0.5, (high - low) * 0.5
        top = most(most(left, right), if_less(absolute(middle - peak), half, bulge, left))
        dip = least(least(left, right), if_less(absolute(middle + peak), half, 0.0 - bulge, left))
        offset = (top + dip) * (scale / 2) + (1 - scale)
        remainder = (top - dip) * (scale / 2) + _ACTIVATION
        first = first * scale + (1 - scale - _ACTIVATION)
        last = last * scale + (1 - scale + _ACTIVATION)
        slope = slope * (scale * scale)
    centre = slope * (load(memory, x + CENTRE) + shift) + offset
    error = slope * (load(memory, x + ERROR) + rounding) + remainder
    _bound(memory, out, centre, error, first, last)
    for k in range(HEADER, HEADER + m):
        store(memory, out + k, flush(slope * load(memory, x + k)))


@routine
def _multiply(memory: Memory, out: int, m: int, x: int, y: int) -> None:
    a, b = load(memory, x + LOW), load(memory, x + HIGH)
    c, d = load(memory, y + LOW), load(memory, y + HIGH)
    p, q = (c + d) * 0.5, (a + b) * 0.5
    rounding = _magnitude(memory, x) * _magnitude(memory, y) * (3 * _UNIT)
    centre = p * load(memory, x + CENTRE) + q * (load(memory, y + CENTRE) - p)
    error = absolute(p) * load(memory, x + ERROR) + absolute(q) * load(memory, y + ERROR)
    low = least(least(a * c, a * d), least(b * c, b * d)) - rounding
    high = most(most(a * c, a * d), most(b * c, b * d)) + rounding
    _bound(memory, out, centre, error + (b - a) * (d - c) * 0.25 + rounding, low, high)
    for k in range(HEADER, HEADER + m):
        store(memory, out + k, p * load(memory, x + k) + q * load(memory, y + k))
    _trim(memory, out, m)


@routine
def _add(memory: Memory, out: int, m: int, x: int) -> None:
    """out += x."""
    rounding = (_magnitude(memory, out) + _magnitude(memory, x)) * (3 * _UNIT)
    for k in range(HEADER + m):
        store(memory, out + k, load(memory, out + k) + load(memory, x + k))
    error = load(memory, out + ERROR) + rounding
    low, high = load(memory, out + LOW) - rounding, load(memory, out + HIGH) + rounding
    _bound(memory, out, load(memory, out + CENTRE), error, low, high)
    _trim(memory, out, m)


@routine
def _mix(memory: Memory, out: int, m: int, z: int, x: int, y: int) -> None:
    """out = z x + (1 - z) y."""
    shut, wide = load(memory, z + LOW), load(memory, z + HIGH)
    a, b = load(memory, x + LOW), load(memory, x + HIGH)
    c, d = load(memory, y + LOW), load(memory, y + HIGH)
    gate, gap = (shut + wide) * 0.5, (a + b - c - d) * 0.5
    rounding = (_magnitude(memory, x) + _magnitude(memory, y)) * (6 * _UNIT)
    centre = gate * load(memory, x + CENTRE) + (1.0 - gate) * load(memory, y + CENTRE)
    error = gate * load(memory, x + ERROR) + absolute(1.0 - gate) * load(memory, y + ERROR)
    error += absolute(gap) * load(memory, z + ERROR) + (wide - shut) * (b - a + d - c) * 0.25
    low = least(c + shut * (a - c), c + wide * (a - c)) - rounding
    high = most(d + shut * (b - d), d + wide * (b - d)) + rounding
    _bound(
        memory, out, centre + gap * (load(memory, z + CENTRE) - gate), error + rounding, low, high
    )
    for k in range(HEADER, HEADER + m):
        kept = gate * load(memory, x + k) + (1.0 - gate) * load(memory, y + k)
        store(memory, out + k, kept + gap * load(memory, z + k))
    _trim(memory, out, m)


@inlined
def recur(plan: Plan, memory: Memory, depth: int) -> None:
    """Apply W_hh to a level's state, whose errors become generators. The symbols share it."""
    state, stride = level(plan, depth)
    m, hidden = depth * plan.fresh, plan.hidden
    for block in range(plan.gates * plan.width):
        out, columns = state + (plan.blocks + block) * stride, block * hidden
        centre = low = high = load(memory, plan.bias + block)
        size = absolute(centre)
        for j in range(hidden):
            w, at = load(memory, columns + j), (state + (j >> 4) * stride) * LANES + (j & 15)
            p, q = w * broadcast(memory, at + LOW * LANES), w * broadcast(memory, at + HIGH * LANES)
            centre += w * broadcast(memory, at + CENTRE * LANES)
            low += least(p, q)
            high += most(p, q)
            size += most(absolute(p), absolute(q))
            store(memory, out + HEADER + m + j, w * broadcast(memory, at + ERROR * LANES))
        for k in range(m + hidden, m + plan.fresh):
            store(memory, out + HEADER + k, 0.0)
        for k in range(HEADER, HEADER + m, 4):
            a = b = c = d = spread(0.0)
            for part in range(plan.width):
                at = (state + part * stride + k - part) * LANES
                for j in range(part * LANES, min(hidden, (part + 1) * LANES)):
                    w = load(memory, columns + j)
                    a += w * broadcast(memory, at + j)
                    b += w * broadcast(memory, at + j + LANES)
                    c += w * broadcast(memory, at + j + 2 * LANES)
                    d += w * broadcast(memory, at + j + 3 * LANES)
            _bound(memory, out + k, a, b, c, d)
        rounding = size * (plan.terms * _UNIT)
        _bound(memory, out, centre, rounding, low - rounding, high + rounding)
        _trim(memory, out, m + plan.fresh)
    for block in range(plan.blocks if plan.gates > 1 else 0):  # a gated cell reads its state again
        x = state + block * stride
        _refresh(plan, memory, x + HEADER + m, block, load(memory, x + ERROR))
        store(memory, x + ERROR, 0.0)


@inlined
def advance(plan: Plan, memory: Memory, depth: int, symbol: int) -> None:
    """After `recur`, write the state that follows `symbol` to the next level."""
    state, stride = level(plan, depth)
    after, apart = level(plan, depth + 1)
    scratch, m, kind = level(plan, depth + 2)[0], (depth + 1) * plan.fresh, plan.kind
    first, second, third = scratch, scratch + stride, scratch + 2 * stride
    fourth, spare = scratch + 3 * stride, scratch + 4 * stride
    for i in range(plan.width):
        out = after + i * apart
        for gate in range(plan.gates):  # gate g goes to scratch block g
            block = gate * plan.width + i
            x, row = (
                state + (plan.blocks + block) * stride,
                symbol * plan.gates * plan.width + block,
            )
            if kind == GRU and gate == 2:
                _multiply(memory, spare, m, first, x)
                x = spare
            scale = 0.0 if kind == RELU else 1.0 if plan.gates == 1 or gate == 2 else 0.5
            size = _magnitude(memory, x) + load(memory, plan.drive_size + row)
            target = out if plan.gates == 1 else scratch + gate * stride
            drive = load(memory, plan.drive + row)
            _activate(memory, target, m, x, drive, size * (plan.terms * _UNIT), scale)
        if kind == GRU:
            _mix(memory, out, m, second, state + i * stride, third)
            if plan.clipped:
                store(memory, out + LOW, clamp(load(memory, out + LOW), -1.0, 1.0))
                store(memory, out + HIGH, clamp(load(memory, out + HIGH), -1.0, 1.0))
        elif kind == LSTM:
            c = out + plan.width * apart
            _multiply(memory, c, m, second, state + (plan.width + i) * stride)
            _multiply(memory, spare, m, first, third)
            _add(memory, c, m, spare)
            _activate(memory, spare, m, c, spread(0.0), spread(0.0), 1.0)
            _multiply(memory, out, m, fourth, spare)


@inlined
def _refresh(plan: Plan, memory: Memory, out: int, block: int, error: Vector) -> None:
    """Write a block's rows of the diagonal matrix of errors."""
    half, unit = divmod(block * LANES, plan.width * LANES)
    first = half * (plan.fresh // 2) + unit
    error = if_less(load(memory, plan.lanes), plan.hidden - block % plan.width * LANES, error, 0.0)
    for k in range(plan.fresh):
        store(memory, out + k, equals(load(memory, plan.lanes), k - first) * error)


@inlined
def signed(plan: Plan, memory: Memory, depth: int, sign: int) -> bool:
    """Whether a level's logit surely has a sign. It reads the generators only if it must."""
    state, stride = level(plan, depth)
    worst = centre = size = spread(0.0)
    for i in range(plan.width):
        w, x = load(memory, plan.readout + i) * sign, state + i * stride
        worst += least(w * load(memory, x + LOW), w * load(memory, x + HIGH))
        centre += w * load(memory, x + CENTRE) - absolute(w) * load(memory, x + ERROR)
        size += load(memory, plan.readout + plan.width + i) * _magnitude(memory, x)
    biases = (plan.readout + 2 * plan.width) * LANES
    rounding = 2 * (plan.hidden + 4) * _UNIT * (total(size) + memory[biases + LANES])
    offset = sign * memory[biases] - rounding
    if total(worst) + offset > 0:
        return True
    radius = 0.0
    for k in range(HEADER, HEADER + depth * plan.fresh):
        term = spread(0.0)
        for i in range(plan.width):
            term += load(memory, plan.readout + i) * load(memory, state + i * stride + k)
        radius += abs(total(term))
    return bool(total(centre) + offset > 1.01 * radius)
