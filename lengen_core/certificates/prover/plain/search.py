"""The plain search for an inductive invariant, a batch of boxes at a time.

It follows every word from a box until its set can land, and makes room for it in some cell's box.
A box that proves too coarse is dropped, and its cell's cap shrinks.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_array

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.arithmetic import Zonotope
from lengen_core.certificates.checker.certificate import Box, Node
from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.prover import UNDAMPED, Proving, checked
from lengen_core.certificates.prover.plain.partition import Partition
from lengen_core.certificates.prover.plain.stepping import Stepper
from lengen_core.certificates.question import Subject


class Style(NamedTuple):
    """The search's tuning. It decides how soon a proof is found, never whether one is valid."""

    nodes: int  # the most in a tree
    settle: float  # a piece under this share of its cell's cap may land
    shrink: float  # how a cap shrinks when its box is dropped


class Leaves(NamedTuple):
    """Where a box's branches end: each one's word as a number, its length, tag and corners."""

    word: Integers
    depth: Integers
    tag: Integers
    low: Array
    high: Array


def prove(subject: Subject, budget: Budget, style: Style) -> Proving:
    """The search, in one style."""
    try:
        prover = Prover(Stepper(subject, budget), style)
    except sets.OutOfRange:
        yield "a value is too large, or a sum too long, to bound its rounding"
        return
    while not (prover.stuck or prover.run()):
        yield None
    yield UNDAMPED if prover.stuck else checked(subject, prover.boxes(), budget)


class Prover:
    """The boxes of one search."""

    def __init__(self, stepper: Stepper, style: Style) -> None:
        self.stepper, self.style, self.start = stepper, style, len(stepper.tags)
        self.partition = Partition(self.start + 1, stepper.metric)
        first = self.partition.nodes[self.start]
        first["low"], first["high"] = stepper.model.start
        first["tag"], first["live"], first["stale"] = 0, True, True
        self.leaves: dict[int, Leaves] = {}
        self.targets: dict[int, Integers] = {}
        self.stuck = False

    def run(self) -> bool:
        """Expand a batch of the stale boxes; or if there is none, say that they are closed."""
        reached, nodes = self._reached(), self.partition.nodes
        waiting = reached[nodes["live"][reached] & nodes["stale"][reached]]
        if len(waiting):
            self._expand(waiting[: max(1, self.stepper.batch // self.style.nodes)])
        return not len(waiting)

    def boxes(self) -> list[Box]:
        """The boxes of a closed search."""
        nodes, number, order = self.partition.nodes, {self.start: 0}, [self.start]
        pivots, values, lower = (nodes[name].tolist() for name in ("pivot", "at", "lower"))

        def landing(node: int, low: Array, high: Array) -> Node:
            if (pivot := pivots[node]) < 0:
                if number.setdefault(node, len(order)) == len(order):
                    order.append(node)
                return number[node]
            up = int(high[pivot] > values[node])
            if up and low[pivot] < values[node]:
                halves = [landing(lower[node] + side, low, high) for side in (0, 1)]
                return {"cut": pivot, "halves": halves, "at": values[node]}
            return landing(lower[node] + up, low, high)

        boxes = []
        for cell in order:
            self.stepper.budget.check()
            ends = {
                (word, depth): landing(tag, low, high)
                for word, depth, tag, low, high in zip(*self.leaves[cell], strict=True)
            }
            box = nodes[cell]
            boxes.append(self.stepper.box(box["tag"], box["low"], box["high"], ends))
        return boxes

    def _reached(self) -> Integers:
        """The nodes that the start leads to, nearest first."""
        nodes = self.partition.nodes[: self.partition.count]
        cut = np.flatnonzero(nodes["pivot"] >= 0)
        sizes = [len(targets) for targets in self.targets.values()]
        self._sources = np.repeat(np.fromiter(self.targets, int), sizes)
        self._ends = np.concatenate([cut[:0], *self.targets.values()])
        rows = np.concatenate([self._sources, cut, cut])
        columns = np.concatenate([self._ends, nodes["lower"][cut], nodes["lower"][cut] + 1])
        self._links = csr_array((np.ones(len(rows)), (rows, columns)), (len(nodes),) * 2)
        self.stepper.budget.charge(4e-4 + 6e-7 * len(nodes))
        return np.asarray(csgraph.breadth_first_order(self._links, self.start, True, False), int)

    def _expand(self, cells: Integers) -> None:
        partition, failed = self.partition, np.zeros(len(cells), bool)
        found = [np.concatenate(part) for part in zip(*self._levels(cells, failed), strict=True)]
        root, *columns = (array[~failed[found[0]]] for array in found)
        leaves = Leaves(*columns)
        pieces = partition.cover(leaves.tag, leaves.low, leaves.high)[0]
        partition.nodes["stale"][cells] = False
        for index, cell in enumerate(cells.tolist()):
            self.leaves[cell] = Leaves(*(array[root == index] for array in leaves))
            self.targets[cell] = np.unique(pieces.cell[root[pieces.owner] == index])
        self._drop(cells[failed], cells)
        landed = ~partition.nodes["stale"][cells[root[pieces.owner]]] | ~np.isin(
            pieces.cell, cells[failed]
        )
        count = partition.count
        partition.admit(pieces.take(landed), self.stepper.edges)
        if partition.count > count:
            for cell in [cell for cell in self.targets if partition.nodes["pivot"][cell] >= 0]:
                del self.targets[cell], self.leaves[cell]

    def _levels(self, cells: Integers, failed: Any) -> Iterator[tuple[Any, ...]]:
        """The leaves of each depth, with the index of their box. It marks the boxes that fail."""
        stepper, own = self.stepper, self.partition.nodes[cells]
        hidden, tag = sets.box(own["low"][:, None], own["high"][:, None]), own["tag"]
        root, word, used = np.arange(len(cells)), np.zeros(len(cells), int), np.zeros(len(cells))
        limit = np.where(cells == self.start, 8, 1) * max(self.style.nodes, stepper.symbols)
        whole = stepper.metric.size(own["low"], own["high"])
        for depth in range(1, stepper.deepest + 1):
            hidden, tag, right = stepper.read(hidden, tag)
            word = (word[:, None] * stepper.symbols + np.arange(stepper.symbols)).ravel()
            root = root.repeat(stepper.symbols)
            low, high = stepper.corners(hidden, tag)
            lands, cap = self._lands(tag, low, high)
            blown = stepper.metric.size(low, high) > 4 * np.maximum(whole[root], cap)
            used += np.bincount(root, minlength=len(cells))
            more = np.bincount(root[~lands], minlength=len(cells)) * stepper.symbols
            failed |= (more > 0) & ((used + more > limit) | (depth == stepper.deepest))
            failed[root[~right | (blown & ~lands)]] = True
            yield (
                root[lands],
                word[lands],
                np.full(lands.sum(), depth),
                tag[lands],
                low[lands],
                high[lands],
            )
            if not (going := ~lands & ~failed[root]).any():
                return
            hidden = Zonotope(*(array[going] for array in hidden))
            root, word, tag = root[going], word[going], tag[going]

    def _lands(self, tag: Integers, low: Array, high: Array) -> tuple[Any, Array]:
        """Which sets can land, and the least cap that each meets."""
        partition, size = self.partition, self.stepper.metric.size
        pieces, scattered = partition.cover(tag, low, high)
        first, last, inside = partition.joined(pieces)
        cap, live = partition.nodes["cap"][pieces.cell], partition.nodes["live"][pieces.cell]
        small = size(pieces.low, pieces.high) <= self.style.settle * cap
        fits = inside | small | (live & (size(first, last) <= cap))
        lands, least = np.ones(len(tag), bool), np.full(len(tag), np.inf)
        lands[pieces.owner[~fits]] = lands[scattered] = False
        np.minimum.at(least, pieces.owner, cap)
        return lands, least

    def _drop(self, cells: Integers, batch: Integers) -> None:
        """Empty cells whose boxes were too coarse. The boxes that may land in them are stale."""
        if not len(cells):
            return
        nodes = self.partition.nodes
        size = self.stepper.metric.size(nodes["low"][cells], nodes["high"][cells])
        nodes["cap"][cells] = self.style.shrink * np.minimum(size, nodes["cap"][cells])
        nodes["live"][cells] = False
        self.stuck = self.start in cells or nodes["cap"][cells].min() < 1e-7
        lost, cut = (
            np.zeros(len(nodes), bool),
            np.flatnonzero(nodes["pivot"][: self.partition.count] >= 0),
        )
        lost[cells] = True
        while (
            above := ~lost[cut] & (lost[nodes["lower"][cut]] | lost[nodes["lower"][cut] + 1])
        ).any():
            lost[cut[above]] = True
        feeders = np.setdiff1d(self._sources[lost[self._ends]], batch)
        nodes["stale"][feeders] = True
        nodes["stale"][[cell for cell in batch.tolist() if lost[self.targets[cell]].any()]] = True
