"""The compiled epoch: bounds, losses, gradient and Adam in one loop, with units in the lanes.

The recurrent weights and both heads are columns of one matrix, so the centres of their values are
one product and the radii another. Offsets and widths count vectors.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.jit import jit
from lengen_core.rnn.training.tracking.problem import ADAM
from lengen_core.simd.functions import Memory, exp, flush, sigmoid, tanh
from lengen_core.simd.lanes import absolute, broadcast, if_less, inlined, most, routine, sqrt
from lengen_core.simd.vectors import LANES, Vector, load, spread, store, total

CHUNK = 64
"""Transitions handled at once."""
_ELMAN, _GRU = 1, 3  # a cell is known by its number of gates


class Layout(NamedTuple):
    """Sizes; columns of the matrix; then places in memory, which starts with the parameters."""

    gates: int
    blocks: int
    hidden: int
    units: int
    states: int
    kinds: int
    empty: int
    """The class of the empty word."""
    output_column: int
    state_column: int
    width: int
    bias: int
    drive: int
    centre: int
    radius: int
    size: int
    """Also how far beyond a parameter its gradient lies, and beyond that each of Adam's moments."""
    pace: int
    magnitude: int
    magnitude_slope: int
    transposed: int
    """The matrix and then its absolute values, with the units in the lanes."""
    h: int
    """This and each later place has a chunk's centres and then its radii."""
    carried: int
    values: int
    dh: int
    d_carried: int
    end: int


@inlined
def _sign(x: Vector) -> Vector:
    return if_less(0.0, x, 1.0, if_less(x, 0.0, -1.0, 0.0))


@inlined
def _add(m: Memory, place: int, value: Vector) -> None:
    store(m, place, load(m, place) + value)


@routine
def _clear(m: Memory, first: int, stop: int) -> None:
    for place in range(first, stop):
        store(m, place, 0.0)


@routine
def _multiply(
    m: Memory, out: int, a: int, down: int, along: int, b: int, rows: int, count: int, width: int
) -> None:
    """out[i, j] += sum over k < count of a[i down + k along] b[k, j], eight rows at a time."""
    for j in range(width):
        for i in range(0, rows, 8):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0.0)
            for k in range(count):
                x, first = load(m, b + k * width + j), a * LANES + i * down + k * along
                s0 = s0 + x * broadcast(m, first)
                s1 = s1 + x * broadcast(m, first + down)
                s2 = s2 + x * broadcast(m, first + 2 * down)
                s3 = s3 + x * broadcast(m, first + 3 * down)
                s4 = s4 + x * broadcast(m, first + 4 * down)
                s5 = s5 + x * broadcast(m, first + 5 * down)
                s6 = s6 + x * broadcast(m, first + 6 * down)
                s7 = s7 + x * broadcast(m, first + 7 * down)
            for row, value in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                _add(m, out + (i + row) * width + j, value)


class _Corner(NamedTuple):
    """Where one vector of a source's box and of a symbol's drive lie, and the box's widening."""

    box: int
    drive: int
    noise: np.float32


@inlined
def _read(m: Memory, at: Layout, corner: _Corner, block: int, sign: Vector) -> Vector:
    place = corner.box + block * at.units
    radius = absolute(load(m, at.radius + place)) + corner.noise
    return load(m, at.centre + place) + sign * radius


@inlined
def _unread(
    m: Memory, at: Layout, corner: _Corner, block: int, sign: Vector, slope: Vector
) -> None:
    place = corner.box + block * at.units
    _add(m, at.size + at.centre + place, slope)
    _add(
        m,
        at.size + at.radius + place,
        slope * sign * _sign(load(m, at.radius + place)),
    )


@inlined
def _driven(m: Memory, at: Layout, corner: _Corner, block: int, sign: Vector) -> Vector:
    return _read(m, at, corner, block, sign) + load(m, corner.drive + block * at.units)


@inlined
def _undrive(
    m: Memory, at: Layout, corner: _Corner, block: int, sign: Vector, slope: Vector
) -> None:
    _unread(m, at, corner, block, sign, slope)
    _add(m, at.size + corner.drive + block * at.units, slope)


@inlined
def _bound(
    m: Memory, at: Layout, x: _Corner, side: Vector, back: bool, dh: Vector, dc: Vector
) -> tuple[Vector, Vector]:
    """One bound on h and on what is carried. With `back`, pass their slopes to the parameters."""
    if at.gates == _ELMAN:
        h = tanh(_driven(m, at, x, 0, side))
        if back:
            _undrive(m, at, x, 0, side, dh * (1.0 - h * h))
        return h, h
    if at.gates == _GRU:
        recurrent, old = _read(m, at, x, 2, side), _read(m, at, x, 3, side)
        reset = sigmoid(_driven(m, at, x, 0, side * _sign(recurrent)))
        new = tanh(load(m, x.drive + 2 * at.units) + reset * recurrent)
        keep = sigmoid(_driven(m, at, x, 1, side * _sign(old - new)))
        h = new + keep * (old - new)
        if back:
            written, kept = (dh + dc) * (1.0 - keep), (dh + dc) * keep
            d_new = written * (1.0 - new * new)
            passed = d_new * reset
            _undrive(m, at, x, 0, side * _sign(recurrent), passed * recurrent * (1.0 - reset))
            _undrive(m, at, x, 1, side * _sign(old - new), written * keep * (old - new))
            _add(m, at.size + x.drive + 2 * at.units, d_new)
            _unread(m, at, x, 2, side, passed)
            _unread(m, at, x, 3, side, kept)
        return h, h
    new, old = tanh(_driven(m, at, x, 2, side)), _read(m, at, x, 4, side)
    write = sigmoid(_driven(m, at, x, 0, side * _sign(new)))
    keep = sigmoid(_driven(m, at, x, 1, side * _sign(old)))
    c = write * new + keep * old
    show, squashed = sigmoid(_driven(m, at, x, 3, side * _sign(c))), tanh(c)
    if back:
        dc = dc + dh * show * (1.0 - squashed * squashed)
        _undrive(m, at, x, 0, side * _sign(new), dc * write * new * (1.0 - write))
        _undrive(m, at, x, 1, side * _sign(old), dc * keep * old * (1.0 - keep))
        _undrive(m, at, x, 2, side, dc * write * (1.0 - new * new))
        _undrive(m, at, x, 3, side * _sign(c), dh * show * squashed * (1.0 - show))
        _unread(m, at, x, 4, side, dc * keep)
    return show * squashed, c


@routine
def _cells(m: Memory, at: Layout, row: Memory, first: int, count: int, back: bool) -> None:
    """Fill `h` and `carried` for a chunk, or with `back` pass `dh` and `d_carried` on."""
    radii = CHUNK * at.units
    for move in range(count):
        source, kind = divmod(first + move, at.kinds)
        noise = row[1] if source < at.states else np.float32(0)
        for unit in range(at.units):
            box, drive = source * at.blocks * at.units, at.drive + kind * at.gates * at.units
            corner, i = _Corner(box + unit, drive + unit, noise), move * at.units + unit
            for sign in range(-1, 2, 2):
                half = spread(0.5 * sign)
                dh = 0.5 * load(m, at.dh + i) + half * load(m, at.dh + radii + i)
                dc = 0.5 * load(m, at.d_carried + i) + half * load(m, at.d_carried + radii + i)
                h, c = _bound(m, at, corner, spread(sign), back, dh, dc)
                if not back:
                    _add(m, at.h + i, 0.5 * h)
                    _add(m, at.h + radii + i, half * h)
                    _add(m, at.carried + i, 0.5 * c)
                    _add(m, at.carried + radii + i, half * c)


@routine
def _contain(
    m: Memory, at: Layout, box: int, value: int, radii: int, out: int, count: int, weight: float
) -> None:
    """The slopes of `containment` in `count` vectors of centres and radii, and in their box."""
    for i in range(count):
        offset = load(m, value + i) - load(m, at.centre + box + i)
        radius = load(m, at.radius + box + i)
        excess = absolute(offset) + load(m, value + radii + i) - absolute(radius)
        slope = most(excess, spread(0.0)) * (2 * weight)
        store(m, out + i, slope * _sign(offset))
        store(m, out + radii + i, slope)
        _add(m, at.size + at.centre + box + i, 0.0 - slope * _sign(offset))
        _add(m, at.size + at.radius + box + i, 0.0 - slope * _sign(radius))


@routine
def _classify(
    m: Memory, at: Layout, row: int, first: int, stop: int, wanted: int, weight: float
) -> None:
    """Replace the logits from column `first` up to `stop` by the slopes of the worst loss."""
    radii, right = CHUNK * at.width, (row + first) * LANES + wanted
    m[right + radii * LANES] *= -1
    top = spread(-math.inf)
    for j in range(first, stop):
        store(m, row + j, load(m, row + j) + load(m, row + radii + j) + load(m, at.bias + j))
        top = most(top, load(m, row + j))
    store(m, row + radii + first, top)
    largest, sums = np.float32(-math.inf), spread(0.0)
    for lane in range(LANES):
        largest = max(largest, m[(row + radii + first) * LANES + lane])
    for j in range(first, stop):
        store(m, row + j, exp(load(m, row + j) - largest))
        sums = sums + load(m, row + j)
    whole = total(sums)
    m[right] -= whole
    for j in range(first, stop):
        slope = flush(load(m, row + j) * (weight / whole))
        store(m, row + j, slope)
        store(m, row + radii + j, absolute(slope))
        _add(m, at.size + at.bias + j, slope)


@routine
def _chunk(
    m: Memory, at: Layout, row: Memory, moves: NDArray[np.int64], first: int, count: int
) -> None:
    """Add the gradient of `count` transitions. The rows of `moves` are targets and classes."""
    size, columns, radii = at.units * LANES, at.width * LANES, CHUNK * at.units
    share = 1 / moves.shape[1]
    _clear(m, at.h, at.end)
    _cells(m, at, row, first, count, False)
    for half in range(2):
        values, matrix = at.values + half * CHUNK * at.width, half * at.magnitude
        _multiply(m, values, at.h + half * radii, size, 1, matrix, count, at.hidden, at.width)
    for move in range(count):
        target, wanted = moves[0, first + move], moves[1, first + move]
        values, box = at.values + move * at.width, target * at.blocks * at.units
        weight, gates = row[5] * share / (at.blocks * at.hidden), at.output_column
        _contain(m, at, box, values, CHUNK * at.width, values, gates, weight)
        i, kept = move * at.units, (at.blocks - at.gates) * at.units
        _contain(m, at, box + gates, at.carried + i, radii, at.d_carried + i, kept, weight)
        weight = row[3] * share * (wanted >= 0)
        _classify(m, at, values, gates, at.state_column, max(wanted, 0), weight)
        _classify(m, at, values, at.state_column, at.width, target, row[4] * share)
    for half in range(2):
        slopes, h = at.values + half * CHUNK * at.width, at.h + half * radii
        matrix = at.transposed + half * columns * at.units
        _multiply(m, at.dh + half * radii, slopes, columns, 1, matrix, count, columns, at.units)
        out = at.magnitude_slope if half else at.size
        _multiply(m, out, h, 1, size, slopes, at.hidden, count, at.width)
    _cells(m, at, row, first, count, True)


@jit(slow="the trainer", _nrt=False, no_cfunc_wrapper=True)
def run_epochs(
    m: Memory, at: Layout, schedule: Memory, moves: NDArray[np.int64], first: int, stop: int
) -> None:
    """Train from epoch `first` up to `stop`, leaving the last gradient after the parameters."""
    size, columns = at.units * LANES, at.width * LANES
    for epoch in range(first, stop):
        row = schedule[epoch]
        for j in range(columns):
            for i in range(at.hidden):
                m[np.uint64(at.transposed * LANES + j * size + i)] = m[np.uint64(i * columns + j)]
        for p in range(at.bias):
            store(m, at.magnitude + p, absolute(load(m, p)))
            store(m, at.transposed + at.bias + p, absolute(load(m, at.transposed + p)))
            store(m, at.magnitude_slope + p, 0.0)
        _clear(m, at.size, 2 * at.size)
        for move in range(0, moves.shape[1], CHUNK):
            _chunk(m, at, row, moves, move, min(CHUNK, moves.shape[1] - move))
        _clear(m, at.values, at.dh)  # the start state is zero, so its logits are the biases
        weight = row[3] / moves.shape[1] * (at.empty >= 0)
        _classify(m, at, at.values, at.output_column, at.state_column, max(at.empty, 0), weight)
        for p in range(at.bias):
            _add(m, at.size + p, _sign(load(m, p)) * load(m, at.magnitude_slope + p))
        rate = row[0] / (1 - math.pow(ADAM[0], epoch + 1.0))
        root = 1 / math.sqrt(1 - math.pow(ADAM[1], epoch + 1.0))
        for p in range(at.size):
            g = if_less(absolute(load(m, at.size + p)), 1e-17, 0.0, load(m, at.size + p))
            mean = ADAM[0] * load(m, 2 * at.size + p) + (1 - ADAM[0]) * g
            power = ADAM[1] * load(m, 3 * at.size + p) + (1 - ADAM[1]) * g * g
            pace = rate * load(m, at.pace + p)
            store(m, p, load(m, p) - pace * mean / (sqrt(power) * root + ADAM[2]))
            store(m, 2 * at.size + p, flush(mean))
            store(m, 3 * at.size + p, if_less(power, 1e-34, 0.0, power))
