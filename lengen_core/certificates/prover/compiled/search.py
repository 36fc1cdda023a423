"""The compiled search for an inductive invariant.

It expands each box that is reachable from the start (`branching.py`), and makes room in some cell's
box for every leaf (`partition.py`). If a logit may have the wrong sign, or the tree grows too
large, the box was too coarse and is dropped. A box is expanded again when it has grown or a box it
names has been dropped. When no reachable box needs that, the boxes are an invariant.

There are two ways to bound the branches:

- A branch ends when its set has shrunk below the caps. A failure shrinks the box's cap or, when
  drifting coordinates are to blame, cuts its cell. Caps start unbounded, so boxes are small only
  where the network is delicate.
- Every branch ends at a fixed depth, and there are no caps. When some boxes have a doubtful sign,
  each one's cell is cut across the coordinate that moves the logit most, and the boxes start over.
  This suits GRUs, in which many coordinates drift.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker.certificate import Box, Node
from lengen_core.certificates.product import RELU, Integers, Product, product_of
from lengen_core.certificates.prover import UNDAMPED, Proving, checked
from lengen_core.certificates.prover.compiled import metric, partition
from lengen_core.certificates.prover.compiled.branching import (
    DOUBTFUL,
    DRIFTING,
    READ,
    Tree,
    branch,
)
from lengen_core.certificates.prover.compiled.partition import (
    CELLS,
    CLOCK,
    DROPPED,
    DUE,
    EXPANDED,
    LIMIT,
    LIVE,
    SEEN,
    SPLITS_MET,
    TAG,
    TREE,
    TREE_ROOM,
    TREE_SIZE,
    Partition,
)
from lengen_core.certificates.prover.compiled.zonotopes import Plan, pack, zeros
from lengen_core.certificates.question import Subject
from lengen_core.jit import jit
from lengen_core.rnn.network import Network
from lengen_core.simd.lanes import ZERO, merged

SEARCHING, CLOSED, STUCK = range(3)
_CUT = -2
"""In a stored tree, READ reads every symbol, _CUT - w is cut w, and anything else is a cell."""
_HEAD, _END, _BEGAN, _CHANGED, _STORED, _FAILURES = range(6)
_SLICE = 0.1
_SLOWDOWN = 8  # how much longer a nominal second takes once the sets outgrow the caches
_COLLAPSED = 2e-5  # a cap this small is lost in the allowance for rounding
_DOUBTFUL, _TOO_LARGE, _MORE_NODES = 0.4, 0.7, 1.15
"""How a cap shrinks after each of those failures, and how a tree's limit grows after the second."""


class Style(NamedTuple):
    """The search's tuning. It decides how soon a proof is found, never whether one is valid."""

    capped: bool  # whether branches are bounded by caps, or else by a fixed depth
    probing: float  # the effort spent on measuring the metric


class _Passes(NamedTuple):
    """The boxes reached from the start in the current pass, and their trees."""

    queue: Integers
    trees: Integers
    counts: Integers


def prove(subject: Subject, budget: Budget, style: Style) -> Proving:
    """The search, in one style. It applies to a `Network`."""
    if not isinstance(network := subject.model, Network):
        return
    product = product_of(network, subject.claim, subject.min_length, budget)
    prover = Prover(network, product, budget, style)
    while (status := prover.run()) != STUCK:
        if status == CLOSED:
            yield checked(subject, prover.boxes(), budget)
            prover.reopen()
        yield UNDAMPED if prover.collapsed else None
    yield UNDAMPED


class Prover:
    """The arrays of one search."""

    def __init__(self, network: Network, product: Product, budget: Budget, style: Style) -> None:
        start, units = np.asarray(network.start, np.float64), len(product.weight)
        n, symbols = len(start), product.after.shape[1]
        # A large network gets shallower and smaller trees and fewer cells, to bound the memory.
        deepest = max(2, min(100, 2**14 // n - 1, math.isqrt(60_000_000 // (n * (n + units)))))
        nodes, room = max(4000, 100 * symbols), min(200_000, 4_000_000 // n)
        fixed = max(int(math.log(600, max(symbols, 2))), 1)
        self.product, self.budget = product, budget
        self.plan, memory = pack(network, product, deepest + 1)
        scales = metric.measure(network, product, style.probing, budget)
        self.cells = partition.allocate(
            *scales, start, room, 100 * symbols if style.capped else nodes
        )
        self.cells.about[0, LIMIT] = nodes
        self.tree = Tree(
            after=product.after,
            sign=product.sign,
            raised=product.raised,
            free=product.free,
            memory=memory,
            sets=zeros((nodes, 4, n), np.float64),
            kinds=np.zeros(nodes, np.int64),
            path=np.zeros((deepest, 2), np.int64),
            blame=np.zeros(n),
            slack=1.0,
            depth=0 if style.capped else min(fixed, deepest - 1),
        )
        counts = np.array([0, 0, 0, 1, 0, 0])
        self.passes = _Passes(zeros((len(self.cells.cap),)), zeros((12_000_000,)), counts)

    @property
    def collapsed(self) -> bool:
        """Whether some box has had to shrink to the size of rounding errors."""
        return bool(self.cells.cap[: self.cells.counts[CELLS]].min() < _COLLAPSED)

    def run(self) -> int:
        """Search for one slice, a small part of all the effort so far, and return the status."""
        effort = min(0.002 + self.budget.spent / 8, _SLICE)
        patience = 1e9 * max(self.budget.seconds / _SLOWDOWN, _SLICE / 2)
        status, spent = _search(self.plan, self.cells, self.tree, self.passes, effort, patience)
        self.budget.charge(spent)
        return status

    def reopen(self) -> None:
        """Go on from boxes that the checker refused, leaving more room for its rounding."""
        self.tree = self.tree._replace(slack=4 * self.tree.slack)
        self.cells.about[: self.cells.counts[CELLS], EXPANDED] = 0
        self.passes.counts[_CHANGED] = 1

    def boxes(self) -> list[Box]:
        """The boxes of a closed search."""
        cells, passes, symbols = self.cells, self.passes, self.tree.after.shape[1]
        reached = passes.queue[: passes.counts[_END]].tolist()
        number = {cell: index for index, cell in enumerate(reached)}

        def node(kind: int, rest: Iterator[int]) -> Node:
            if kind >= 0:
                return number[kind]
            children = [node(next(rest), rest) for _ in range(symbols if kind == READ else 2)]
            if kind == READ:
                return children
            pivot, at = cells.pivots[_CUT - kind], cells.offsets[_CUT - kind]
            return {"cut": int(pivot), "at": float(at), "halves": children}

        boxes = []
        for cell in reached:
            self.budget.check()
            tag, first, size = cells.about[cell, [TAG, TREE, TREE_SIZE]]
            rest = iter(passes.trees[first : first + size].tolist())
            tree = [node(next(rest), rest) for _ in range(symbols)]
            corners, (state, length) = cells.boxes[cell, :2], self.product.tags[tag].tolist()
            low, high = (corners.round(7) if cell else corners).tolist()
            boxes.append(Box(state=state, length=length, low=low, high=high, tree=tree))
        return boxes


@jit(slow="the prover", _nrt=False, no_cfunc_wrapper=True)
def _search(
    plan: Plan, cells: Partition, tree: Tree, passes: _Passes, effort: float, patience: float
) -> tuple[int, float]:
    """Go on passing over the reachable boxes, expanding the stale ones, until none is."""
    about, (queue, trees, counts), spent = cells.about, passes, 0.0
    while spent < effort:
        cells.counts[CLOCK] += 1
        quiet = counts[_HEAD] == counts[_END] and not counts[_CHANGED]
        if counts[_FAILURES] > (0 if quiet else 1 + cells.counts[CELLS] // 6):
            _start_over(cells, passes)
        if counts[_HEAD] == counts[_END]:
            if not counts[_CHANGED]:
                return CLOSED, spent
            counts[_HEAD], counts[_END], counts[_CHANGED] = 0, 1, 0
            counts[_BEGAN] = about[0, SEEN] = cells.counts[CLOCK]
        cell = queue[counts[_HEAD]]
        counts[_HEAD] += 1
        stale = about[cell, EXPANDED] == 0
        for k in range(about[cell, TREE], about[cell, TREE] + about[cell, TREE_SIZE]):
            stale |= trees[k] >= 0 and about[trees[k], DROPPED] > about[cell, EXPANDED]
        spent += 5e-9 * (4 + about[cell, TREE_SIZE])
        if stale and not about[cell, DUE]:
            counts[_CHANGED] = 1
            nodes, nanoseconds = branch(plan, cells, tree, cell, patience)
            kept = nodes > 0 and _keep(plan, cells, tree, passes, cell, nodes)
            spent += 1e-9 * (nanoseconds + cells.counts[SPLITS_MET] * (10 + len(tree.blame)))
            cells.counts[SPLITS_MET] = 0
            if (nodes > 0 and not kept) or cells.counts[CELLS] == len(queue):
                return STUCK, spent  # memory has run out
            if not kept:
                if cell == 0:
                    return STUCK, spent
                _drop(cells, tree, passes, cell, nodes)
                continue
        for k in range(about[cell, TREE], about[cell, TREE] + about[cell, TREE_SIZE]):
            if trees[k] >= 0 and about[trees[k], SEEN] != counts[_BEGAN]:
                about[trees[k], SEEN], queue[counts[_END]] = counts[_BEGAN], trees[k]
                counts[_END] += 1
    return SEARCHING, spent


@merged
def _keep(plan: Plan, cells: Partition, tree: Tree, passes: _Passes, cell: int, nodes: int) -> bool:
    """Store the tree in hand and make room for its leaves' pieces. False if memory runs out."""
    about, trees, bounded = cells.about, passes.trees, plan.hidden * (plan.kind != RELU)
    about[cell, EXPANDED] = cells.counts[CLOCK]
    first = end = passes.counts[_STORED]
    for node in range(nodes):
        tag, top = tree.kinds[node], ZERO
        if tag != READ:
            partition.copy(cells.pieces[0], tree.sets[node])
            cells.slots[0] = 2 * tag
        while top >= 0:
            crowded = cells.counts[CELLS] == len(cells.cap) or top + 1 == len(cells.pieces)
            if crowded or end == len(trees):
                return False
            split = -1 if tag == READ else partition.descend(cells, tag, top)
            if tag == READ:
                trees[end], top = READ, -1
            elif split >= 0:
                trees[end], top = _CUT - split, top + 1
            else:
                rise = 1.2 if tree.depth else 1.05
                trees[end] = partition.admit(cells, ~split, cells.pieces[top], bounded, rise)
                top -= 1
            end += 1
    if end - first <= about[cell, TREE_ROOM]:  # the old tree's place will do
        for k in range(end - first):
            trees[about[cell, TREE] + k] = trees[first + k]
    else:
        passes.counts[_STORED] = min(end + (end - first) // 2, len(trees))
        about[cell, TREE], about[cell, TREE_ROOM] = first, passes.counts[_STORED] - first
    about[cell, TREE_SIZE] = end - first
    return True


@merged
def _drop(cells: Partition, tree: Tree, passes: _Passes, cell: int, failure: int) -> None:
    """Give up a box that was too coarse, and see to it that the next is finer."""
    about, pivot = cells.about, ZERO
    for i in range(len(tree.blame)):
        pivot = i if tree.blame[i] > tree.blame[pivot] else pivot
    if tree.depth:
        about[cell, DUE], about[cell, TREE_SIZE] = 1 + pivot, 0
        passes.counts[_FAILURES] += 1
        return
    share = 1.0 if failure == DRIFTING else _DOUBTFUL if failure == DOUBTFUL else _TOO_LARGE
    cells.cap[cell] = share * min(cells.cap[cell], partition.size(cells.boxes[cell]))
    if failure == DRIFTING:
        partition.cut(cells, cell, pivot)
    elif failure != DOUBTFUL:
        about[cell, LIMIT] = min(int(about[cell, LIMIT] * _MORE_NODES), len(tree.kinds))
    about[cell, LIVE], about[cell, DROPPED] = 0, cells.counts[CLOCK]


@merged
def _start_over(cells: Partition, passes: _Passes) -> None:
    """Make the cuts that are due, and drop every box, since the coarse ones swelled the rest."""
    about = cells.about
    for cell in range(1, cells.counts[CELLS]):
        if about[cell, DUE] and cells.counts[CELLS] < len(about):
            partition.cut(cells, cell, about[cell, DUE] - 1)
        about[cell, LIVE], about[cell, DROPPED], about[cell, DUE] = 0, cells.counts[CLOCK], 0
    passes.counts[_FAILURES], passes.counts[_CHANGED] = 0, 1
    passes.counts[_HEAD] = passes.counts[_END]
