"""Where the kernel keeps things.

A step is one product of a packed matrix with x = (h, one-hot symbol), so input weights and biases
are extra columns. The GRU's candidate gate gets two blocks of rows, since its reset gate scales
only the recurrent part. Units are padded to a multiple of four with zero weights.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.rnn.training.shapes import Shape
from lengen_core.simd.functions import Memory as Memory
from lengen_core.simd.vectors import LANES

ELMAN, GRU, LSTM, RELU = range(4)

STEMS = 32
"""The most word beginnings that are computed once for the whole batch."""


class Layout(NamedTuple):
    """Sizes, then offsets into the packed weights, then offsets into memory (in vectors)."""

    cell: int
    hidden: int
    units: int
    symbols: int
    columns: int
    rows: int
    recurrent_rows: int
    transposed: int
    head: int
    weights: int
    x: int
    gates: int
    c: int
    tanh_c: int
    symbol: int
    sign: int
    logit: int
    slope: int
    dh: int
    carry: int
    share: int
    stems: int
    stem_slopes: int
    gradient: int
    head_gradient: int
    end: int


def plan(shape: Shape, steps: int, relu: bool = False) -> Layout:
    """The layout for sequences of at most `steps` symbols."""
    cell = RELU if relu else ("elman", "gru", "lstm").index(shape.cell)
    units, symbols = -(-shape.hidden // 4) * 4, len(shape.alphabet)
    columns = units + symbols + symbols % 2
    rows = units if shape.cell == "elman" else 4 * units
    recurrent_rows = 3 * units if cell == GRU else rows
    stem = STEMS // LANES * (2 * units + 1)
    cells = (steps + 1) * units if cell == LSTM else 0
    packed = np.cumsum([columns * rows, recurrent_rows * units, units + 1])
    history = [(steps + 1) * columns, steps * rows, cells, cells, steps, steps, steps, steps]
    memory = np.cumsum([0, *history, units, units, 1, stem, stem, rows * columns, units + 1])
    sizes = (cell, shape.hidden, units, symbols, columns, rows, recurrent_rows)
    return Layout(*sizes, *packed.tolist(), *memory.tolist())


def allocate(layout: Layout) -> Memory:
    """Zeroed memory that starts on a cache line."""
    spare = np.zeros((layout.end + 1) * LANES, dtype=np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + layout.end * LANES]


def wiring(shape: Shape, layout: Layout) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Two lists of index pairs (place, parameter).

    Each parameter is added into its places in the packed weights, by the first list; its
    gradient is the sum over its places among the gradient vectors, by the second.
    """
    index = shape.split(np.arange(shape.size))
    gate, unit = np.divmod(np.arange(len(index["bias_ih"]))[:, None], shape.hidden)
    recurrent = gate * layout.units + unit
    driven = np.where((gate == 2) & (layout.cell == GRU), recurrent + layout.units, recurrent)
    states, symbols = np.arange(shape.hidden), layout.units + np.arange(layout.symbols)
    entries = [
        (recurrent, states, index["weight_hh"]),
        (driven, symbols, index["weight_ih"]),
        (driven, symbols, index["bias_ih"][:, None]),
        (recurrent, symbols, index["bias_hh"][:, None]),
    ]
    head = [(states, index["head_weight"]), (np.array([layout.units]), index["head_bias"])]
    packing = [(column * layout.rows + row, source) for row, column, source in entries]
    packing += [(layout.transposed + recurrent * layout.units + states, index["weight_hh"])]
    packing += [(layout.head + at, source) for at, source in head]
    summing = [(layout.gradient + row * layout.columns + j, source) for row, j, source in entries]
    summing += [(layout.head_gradient + at, source) for at, source in head]
    return _pairs(packing), _pairs(summing)


def _pairs(groups: list[tuple[NDArray[np.int64], NDArray[np.int64]]]) -> NDArray[np.uint32]:
    stacked = [np.stack(np.broadcast_arrays(*group), axis=-1).reshape(-1, 2) for group in groups]
    return np.concatenate(stacked).astype(np.uint32)
