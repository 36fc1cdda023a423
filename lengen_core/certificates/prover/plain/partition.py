"""The partition of each tag's hidden states into *cells*, by cuts across single coordinates.

A cell has at most one box, and a *cap* on that box's size. A set that lies across a cut lands in
pieces, so a state that drifts slowly can pass from box to box.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.product import Array, Integers

_MOST_PIECES = 32


class Pieces(NamedTuple):
    """Parts of sets: the set that each comes from, its cell and its corners."""

    owner: Integers
    cell: Integers
    low: Array
    high: Array

    def take(self, chosen: NDArray[np.bool_] | Integers) -> "Pieces":
        """Some of them."""
        return Pieces(*(array[chosen] for array in self))  # type: ignore[arg-type]


class Metric(NamedTuple):
    """Sizes: a weighted sum of widths, which count for less far beyond each coordinate's scale."""

    weights: Array
    scales: Array

    def place(self, x: Array) -> Array:
        """Coordinates as sizes count them."""
        return self.weights * x / (1 + np.abs(x) / self.scales)

    def point(self, place: Array) -> Array:
        """The inverse of `place`."""
        return place / (self.weights - np.abs(place) / self.scales)

    def size(self, low: Array, high: Array) -> Array:
        """The size of each box."""
        return np.asarray((self.place(high) - self.place(low)).sum(-1))


class Partition:
    """Node t is the root of tag t. A node with a `pivot` is cut `at` a value; others are cells."""

    def __init__(self, tags: int, metric: Metric) -> None:
        self.metric, n = metric, len(metric.weights)
        self.nodes = np.zeros(
            tags,
            [
                *((name, int) for name in ("tag", "pivot", "lower")),
                *((name, float) for name in ("at", "cap")),
                *((name, bool) for name in ("live", "stale")),
                *((name, float, (n,)) for name in ("low", "high", "floor", "ceiling")),
                ("growths", int, (2, n)),
            ],
        )
        self.nodes["tag"], self.nodes["pivot"], self.count = np.arange(tags), -1, tags
        self.nodes["cap"] = self.nodes["ceiling"] = np.inf
        self.nodes["floor"] = -np.inf

    def cover(self, nodes: Integers, low: Array, high: Array) -> tuple[Pieces, Integers]:
        """Each set's pieces below a node, and the sets that were given up as having too many."""
        pivots, values, lower = (self.nodes[name] for name in ("pivot", "at", "lower"))
        owner, cell = np.arange(len(nodes)), nodes.copy()
        while len(open_ := np.flatnonzero(pivots[cell] >= 0)):
            here, who = cell[open_], owner[open_]
            above, below = (x[who, pivots[here]] for x in (high, low))
            up = above > values[here]
            cell[open_] = lower[here] + up
            if (both := up & (below < values[here])).any():
                owner, cell = np.append(owner, who[both]), np.append(cell, lower[here[both]])
                kept = np.bincount(owner)[owner] <= _MOST_PIECES
                owner, cell = owner[kept], cell[kept]
        first = np.maximum(low[owner], self.nodes["floor"][cell])
        pieces = Pieces(owner, cell, first, np.minimum(high[owner], self.nodes["ceiling"][cell]))
        return pieces, np.flatnonzero(np.bincount(owner, minlength=len(nodes)) == 0)

    def joined(self, pieces: Pieces) -> tuple[Array, Array, NDArray[np.bool_]]:
        """Each piece's hull with its cell's box, and whether that is the box itself."""
        live = self.nodes["live"][pieces.cell, None]
        first = np.where(live, self.nodes["low"][pieces.cell], np.inf)
        last = np.where(live, self.nodes["high"][pieces.cell], -np.inf)
        inside = np.all((first <= pieces.low) & (pieces.high <= last), axis=1)
        return np.minimum(first, pieces.low), np.maximum(last, pieces.high), inside

    def admit(self, pieces: Pieces, edges: Array) -> None:
        """Make room for pieces, dividing cells that would outgrow their caps."""
        for attempts_left in reversed(range(12)):
            pieces = pieces.take(~self.joined(pieces)[2])
            if not len(pieces.cell):
                return
            pieces = pieces.take(np.argsort(pieces.cell, kind="stable"))
            cells, firsts, group = np.unique(pieces.cell, return_index=True, return_inverse=True)
            low, high, _ = self.joined(pieces)
            low, high = np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)
            old, place = self.nodes[cells], self.metric.place
            middles = (place(pieces.low) + place(pieces.high)) / 2
            own = np.where(
                old["live"][:, None], (place(old["low"]) + place(old["high"])) / 2, np.nan
            )
            least = np.fmin(np.minimum.reduceat(middles, firsts), own)
            most = np.fmax(np.maximum.reduceat(middles, firsts), own)
            apart = (most - least).sum(1) > 0.2 * old["cap"]
            divided = apart & (self.metric.size(low, high) > old["cap"]) & bool(attempts_left)
            self._grow(cells[~divided], low[~divided], high[~divided], edges)
            pivots = np.argmax(most - least, axis=1)
            values = self.metric.point((least + most) / 2)[np.arange(len(cells)), pivots]
            self.divide(cells[divided], pivots[divided], values[divided])
            pieces = pieces.take(divided[group])
            parts = self.cover(pieces.cell, pieces.low, pieces.high)[0]
            pieces = parts._replace(owner=pieces.owner[parts.owner])

    def divide(self, cells: Integers, pivots: Integers, values: Array) -> None:
        """Cut cells in two. Each half keeps its part of the box."""
        if (count := self.count + 2 * len(cells)) > len(self.nodes):
            self.nodes = np.resize(self.nodes, 2 * count)
        halves, rows = self.nodes[cells].repeat(2), 2 * np.arange(len(cells))
        halves["ceiling"][rows, pivots] = halves["floor"][rows + 1, pivots] = values
        halves["low"] = np.maximum(halves["low"], halves["floor"])
        halves["high"] = np.minimum(halves["high"], halves["ceiling"])
        halves["live"] &= np.all(halves["low"] <= halves["high"], axis=1)
        halves["stale"] = True
        self.nodes[self.count : count] = halves
        self.nodes["pivot"][cells], self.nodes["at"][cells] = pivots, values
        self.nodes["lower"][cells], self.nodes["live"][cells] = self.count + rows, False
        self.count = count

    def _grow(self, cells: Integers, low: Array, high: Array, edges: Array) -> None:
        """Give cells these boxes with some to spare, and more on a side that has often grown."""
        old = self.nodes[cells]
        passed = np.stack([low < old["low"], high > old["high"]], 1) | ~old["live"][:, None, None]
        growths = np.where(old["live"][:, None, None], old["growths"], 0) + passed
        share = np.minimum(0.04 * 1.3**growths, 1.0) * passed
        spare = share * (high - low + 1e-6)[:, None]
        low = np.maximum(low - spare[:, 0], np.minimum(low, np.maximum(old["floor"], -edges)))
        high = np.minimum(high + spare[:, 1], np.maximum(high, np.minimum(old["ceiling"], edges)))
        self.nodes["low"][cells], self.nodes["high"][cells] = low, high
        self.nodes["growths"][cells] = growths
        self.nodes["live"][cells] = self.nodes["stale"][cells] = True
