"""The partition of each tag's hidden states into *cells*, by two kinds of split.

A cell has at most one box, and a *cap* on that box's size.

A *plane* sends a whole set to the side that its middle is on, which suits coordinates that
contract. A *cut* runs across one coordinate and takes a set apart, so that a coordinate which
drifts slowly can pass from cell to cell without widening either box.

A set or a box is four rows: its LOW and HIGH corner, and the same on the scales of `metric.py`.
"""

import math
from typing import NamedTuple

import numpy as np

from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.prover.compiled.metric import scaled, unscaled
from lengen_core.certificates.prover.compiled.zonotopes import zeros
from lengen_core.simd.lanes import ZERO, inlined, merged, routine

LOW, HIGH, LOW_SCALED, HIGH_SCALED = range(4)
# The columns of `Partition.about`. DROPPED, EXPANDED and SEEN are times; EXPANDED is 0 while a box
# is stale. LIMIT bounds its tree, DUE is 1 + the coordinate of a cut that has been put off, and
# SLOT is the entry of `sides` that leads to it.
TAG, LIVE, DROPPED, EXPANDED, SEEN, TREE, TREE_SIZE, TREE_ROOM, LIMIT, DUE, SLOT = range(11)
CELLS, SPLITS, CLOCK, SPLITS_MET = range(4)
"""The entries of `Partition.counts`."""
_MOST_PIECES = 64
_FAR = 0.3
"""Away from a cell's box, the cap is at least this share of the distance."""
_OVERLAP = 2e-5
"""Pieces reach this far over a cut, since the checker's set may end just short of it."""


class Partition(NamedTuple):
    """Cell 0 is the start state's, and cell 1 + t is the first of tag t."""

    scales: Array
    rows: Integers  # each tag's row of the scales
    boxes: Array
    bounds: Array  # the corners that cuts leave to each cell
    growths: Integers  # how often each face of a box has moved
    cap: Array
    about: Integers
    pivots: Integers  # a cut's coordinate, or -1 for a plane
    normals: Array
    offsets: Array  # of a plane, or where a cut is
    sides: Integers  # entry 2 t leads into tag t, and 2 w + side past split w: to a split, or ~cell
    pieces: Array  # a stack of the parts of one set that have yet to land
    slots: Integers  # and the entry of `sides` that each has come to
    counts: Integers


def allocate(scales: Array, rows: Integers, start: Array, room: int, limit: int) -> Partition:
    """The start's box, one empty cell for each tag, and room for more."""
    tags, n = len(rows), len(start)
    room += tags + 1
    cells = Partition(
        scales=scales,
        rows=rows,
        boxes=zeros((room, 4, n), np.float64),
        bounds=zeros((room, 2, n), np.float64),
        growths=zeros((room, 2, n)),
        cap=np.full(room, np.inf),
        about=zeros((room, SLOT + 1)),
        pivots=np.full(room, -1),
        normals=zeros((room, n), np.float64),
        offsets=np.zeros(room),
        sides=zeros((2 * room,)),
        pieces=zeros((room // 8, 4, n), np.float64),
        slots=np.zeros(room // 8, np.int64),
        counts=np.array([tags + 1, tags, 1, 0]),
    )
    first = np.arange(tags)
    cells.boxes[0, :2] = np.sort([start, start.astype(np.float32)], axis=0)
    cells.bounds[: tags + 1] = [[-np.inf], [np.inf]]
    cells.about[0, LIVE], cells.about[: tags + 1, LIMIT] = 1, limit
    cells.about[1 + first, TAG], cells.about[1 + first, SLOT] = first, 2 * first
    cells.sides[2 * first] = ~(1 + first)
    return cells


@routine
def rescale(cells: Partition, tag: int, box: Array) -> None:
    """Work out the scaled corners of a set or a box."""
    for side in (LOW, HIGH):
        for i in range(box.shape[1]):
            box[LOW_SCALED + side, i] = scaled(cells.scales, cells.rows[tag], i, box[side, i])


@routine
def size(box: Array) -> float:
    """The sum of the widths, as the metric measures them."""
    widths = 0.0
    for i in range(box.shape[1]):
        widths += box[HIGH_SCALED, i] - box[LOW_SCALED, i]
    return widths


@routine
def copy(target: Array, source: Array) -> None:
    """Numba's own assignment of slices allocates."""
    for row in range(target.shape[0]):
        for i in range(target.shape[1]):
            target[row, i] = source[row, i]


@routine
def descend(cells: Partition, tag: int, top: int) -> int:
    """Take the top piece to its cell, and return ~cell; or to a cut that it lies across.

    There the upper part stays on the stack, the lower goes above it, and the cut is returned.
    """
    piece = cells.pieces[top]
    while True:
        split = cells.sides[cells.slots[top]]
        if split < 0:
            break
        cells.counts[SPLITS_MET] += 1
        pivot, offset = cells.pivots[split], cells.offsets[split]
        if pivot < 0:
            height = 0.0
            for i in range(piece.shape[1]):
                height += cells.normals[split, i] * _middle(piece, i)
            cells.slots[top] = 2 * split + (height > offset)
        elif piece[LOW, pivot] < offset < piece[HIGH, pivot]:
            lower = cells.pieces[top + 1]
            copy(lower, piece)
            lower[HIGH, pivot], piece[LOW, pivot] = offset + _OVERLAP, offset - _OVERLAP
            there = scaled(cells.scales, cells.rows[tag], pivot, offset)
            lower[HIGH_SCALED, pivot] = piece[LOW_SCALED, pivot] = there
            cells.slots[top + 1], cells.slots[top] = 2 * split, 2 * split + 1
            break
        else:
            cells.slots[top] = 2 * split + (piece[HIGH, pivot] > offset)
    return int(split)


@routine
def compare(cells: Partition, cell: int, piece: Array) -> tuple[float, float]:
    """The size of a piece together with a cell's box (0 if it is inside), and their distance."""
    box, joint, distance, outside = cells.boxes[cell], 1e-30, 0.0, False
    for i in range(piece.shape[1]):
        outside |= piece[LOW, i] < box[LOW, i] or piece[HIGH, i] > box[HIGH, i]
        joint += max(piece[HIGH_SCALED, i], box[HIGH_SCALED, i])
        joint -= min(piece[LOW_SCALED, i], box[LOW_SCALED, i])
        distance += abs(_middle(piece, i) - _middle(box, i))
    return joint if outside else 0.0, distance


@merged
def obstacle(cells: Partition, tag: int, whole: Array, settle: float) -> float:
    """The cap that keeps a set from landing, or -1 if none does.

    A piece lands if it is under the share `settle` of its cell's cap, or if the box would keep to
    the cap with it. When `settle` is 0, only a piece inside the box lands.
    """
    copy(cells.pieces[0], whole)
    cells.slots[0], top, count = 2 * tag, ZERO, 1
    while top >= 0:
        split = descend(cells, tag, top)
        if split >= 0:
            top, count = top + 1, count + 1
            if count > _MOST_PIECES:
                return math.inf
            continue
        piece, cell = cells.pieces[top], ~split
        joint, distance = compare(cells, cell, piece)
        cap = max(cells.cap[cell], _FAR * distance)
        fits = cells.about[cell, LIVE] and joint <= (cells.cap[cell] if settle else 0.0)
        if not (fits or (settle and size(piece) <= settle * cap)):
            return float(cap)
        top -= 1
    return -1.0


@merged
def admit(cells: Partition, cell: int, piece: Array, bounded: int, rise: float) -> int:
    """Make room for a piece in its cell, or else in a new one beside it. Returns which."""
    joint, distance = compare(cells, cell, piece)
    cap, live = cells.cap[cell], cells.about[cell, LIVE]
    if live and joint == 0:
        return cell
    if joint > cap and distance > cap * (0.35 if live else 1.0):
        split, new = _part(cells, cell)
        for i in range(piece.shape[1]):
            here, there = _middle(piece, i), _middle(cells.boxes[cell], i)
            cells.normals[split, i] = here - there
            cells.offsets[split] += (here - there) * (here + there) / 2
        cell, cells.cap[new] = new, max(cap, _FAR * distance)
    _grow(cells, cell, piece, bounded, rise)
    return cell


@routine
def cut(cells: Partition, cell: int, pivot: int) -> None:
    """Cut a cell across the middle of its box. The upper side is a new cell."""
    split, new = _part(cells, cell)
    middle = _middle(cells.boxes[cell], pivot)
    at = unscaled(cells.scales, cells.rows[cells.about[cell, TAG]], pivot, middle)
    cells.pivots[split], cells.offsets[split] = pivot, at
    cells.bounds[cell, HIGH, pivot] = cells.bounds[new, LOW, pivot] = at
    copy(cells.boxes[new], cells.boxes[cell])
    cells.boxes[cell, HIGH_SCALED, pivot] = cells.boxes[new, LOW_SCALED, pivot] = middle


@inlined
def _middle(box: Array, i: int) -> float:
    return float(box[LOW_SCALED, i] + box[HIGH_SCALED, i]) / 2


@routine
def _part(cells: Partition, cell: int) -> tuple[int, int]:
    """Put a new split in a cell's place, with the cell on side 0 and a new one on side 1."""
    about, split, new = cells.about, cells.counts[SPLITS], cells.counts[CELLS]
    cells.counts[SPLITS], cells.counts[CELLS] = split + 1, new + 1
    cells.sides[about[cell, SLOT]] = split
    cells.sides[2 * split], cells.sides[2 * split + 1] = ~cell, ~new
    about[cell, SLOT], about[new, SLOT] = 2 * split, 2 * split + 1
    about[new, TAG], about[new, LIMIT] = about[cell, TAG], about[cell, LIMIT]
    cells.cap[new] = cells.cap[cell]
    copy(cells.bounds[new], cells.bounds[cell])
    return split, new


@routine
def _grow(cells: Partition, cell: int, piece: Array, bounded: int, rise: float) -> None:
    """Boxes grow by little at first: what a slow gate lets in, it never takes back.

    The first `bounded` coordinates never leave [-1, 1].
    """
    box, growths = cells.boxes[cell], cells.growths[cell]
    for i in range(box.shape[1]):
        if not cells.about[cell, LIVE]:
            box[LOW, i], box[HIGH, i], growths[LOW, i], growths[HIGH, i] = math.inf, -math.inf, 0, 0
        width = max(piece[HIGH, i], box[HIGH, i]) - min(piece[LOW, i], box[LOW, i])
        for side in (LOW, HIGH):
            out = 2 * side - 1
            x, moved = out * piece[side, i], min(growths[side, i], 100)
            lack = x - out * box[side, i]
            if lack > 0:
                spare = min(width, 2 * abs(x) + 1) * min(0.015 * rise**moved, 0.25)
                edge = min(out * cells.bounds[cell, side, i], 1.00001 if i < bounded else math.inf)
                box[side, i] = out * max(
                    x, min(x + min(spare, lack * 30 * rise ** (3 * moved)), edge + _OVERLAP)
                )
                growths[side, i] += 1
    cells.about[cell, LIVE], cells.about[cell, EXPANDED] = 1, 0
    rescale(cells, cells.about[cell, TAG], box)
