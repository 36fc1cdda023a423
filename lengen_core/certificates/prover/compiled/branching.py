"""Branching: following every word from a box until it lands, or finding why it cannot."""

import math
from typing import NamedTuple

from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.prover.compiled import zonotopes
from lengen_core.certificates.prover.compiled.partition import (
    HIGH,
    HIGH_SCALED,
    LIMIT,
    LOW,
    LOW_SCALED,
    TAG,
    Partition,
    obstacle,
    rescale,
    size,
)
from lengen_core.certificates.prover.compiled.zonotopes import (
    CENTRE,
    ERROR,
    HEADER,
    Memory,
    Plan,
    level,
)
from lengen_core.simd.lanes import ZERO, inlined, merged, routine
from lengen_core.simd.vectors import LANES

READ = -1
DOUBTFUL, TOO_LARGE, DRIFTING = 0, -1, -2
"""Why a tree failed. Drifting coordinates kept it from ending, though it came to no finer cell."""
_SETTLE, _BLOW_UP = 0.7, 4.0
"""A set under this share of the cap lands; one that widens by this factor is as bad as doubtful."""


class Tree(NamedTuple):
    """The tree in hand, in preorder, and the path to its current node."""

    after: Integers
    sign: Integers
    raised: Integers
    free: Integers
    memory: Memory
    sets: Array
    kinds: Integers  # READ, or a leaf's tag
    path: Integers  # for each depth: the tag, and the next symbol
    blame: Array  # after a failure, each coordinate's part in it
    slack: float  # a factor on the room that sets leave for the checker's different rounding
    depth: int  # where every branch ends; or 0, for where its set has shrunk below the caps


@merged
def branch(
    plan: Plan, cells: Partition, tree: Tree, cell: int, patience: float
) -> tuple[int, float]:
    """Build a box's tree. Returns its size, or why it failed; and nanoseconds of effort.

    It gives up beyond `patience` nanoseconds, which one tree of a large network can take.
    """
    box, memory, path = cells.boxes[cell], tree.memory, tree.path
    n, whole, units = box.shape[1], size(box), plan.gates * plan.width
    for i in range(n):
        at, low, high = _lane(plan, ZERO, i), box[LOW, i], box[HIGH, i]
        memory[at + CENTRE * LANES], memory[at + ERROR * LANES] = (low + high) / 2, (high - low) / 2
        memory[at + zonotopes.LOW * LANES], memory[at + zonotopes.HIGH * LANES] = low, high
        tree.blame[i] = 0
    path[0, 0], path[0, 1] = cells.about[cell, TAG], 0
    depth, deepest, node, effort, unfinished = ZERO, 0, 0, 200.0, TOO_LARGE
    while depth >= 0:
        symbol = path[depth, 1]
        if symbol == tree.after.shape[1]:
            depth -= 1
            continue
        if node == cells.about[cell, LIMIT] or depth + 1 == len(path):
            return unfinished, effort
        path[depth, 1] += 1
        if symbol == 0:
            effort += units * plan.hidden * (3 + 0.4 * depth * plan.fresh)
            if effort > patience:
                return TOO_LARGE, effort
            zonotopes.recur(plan, memory, depth)
        zonotopes.advance(plan, memory, depth, symbol)
        effort += 150 + units * (100 + (depth + 1) * plan.fresh) + 30 * n
        tag, states = tree.after[path[depth, 0], symbol], tree.sets[node]
        if tree.sign[tag] and not zonotopes.signed(plan, memory, depth + 1, tree.sign[tag]):
            _blame_for_the_sign(plan, tree, depth + 1)
            return DOUBTFUL, effort
        if tree.raised[tag] != tag and not zonotopes.signed(plan, memory, depth + 1, ZERO - 1):
            tag = tree.raised[tag]
        if not _record(plan, tree, depth + 1, states, tree.free[tag]):
            return DOUBTFUL, effort
        rescale(cells, tag, states)
        cap = -1.0
        if depth + 1 != tree.depth:
            cap = obstacle(cells, tag, states, 0.0 if tree.depth else _SETTLE)
        tree.kinds[node], node = tag if cap < 0 else READ, node + 1
        if cap >= 0:
            if size(states) > _BLOW_UP * max(whole, cap):
                return DOUBTFUL, effort
            depth += 1
            path[depth, 0], path[depth, 1] = tag, 0
            if depth > deepest:
                deepest, drifts = depth, _blame_for_drift(plan, tree, depth, box, states)
                unfinished = DRIFTING if drifts and cap > 0.6 * whole else TOO_LARGE
    return node, effort


@inlined
def _lane(plan: Plan, depth: int, coordinate: int) -> int:
    """Where in memory a level's coordinate has its centre."""
    (state, stride), (half, unit) = level(plan, depth), divmod(coordinate, plan.hidden)
    return (state + (half * plan.width + unit // LANES) * stride) * LANES + unit % LANES


@inlined
def _influence(plan: Plan, memory: Memory, depth: int, coordinate: int, source: int) -> float:
    """How far half the box's width in `source` moves a level's coordinate."""
    half, unit = divmod(source, plan.hidden)
    generator = HEADER + half * (plan.fresh // 2) + unit
    return float(memory[_lane(plan, depth, coordinate) + generator * LANES])


@routine
def _record(plan: Plan, tree: Tree, depth: int, states: Array, free: int) -> bool:
    """Write a level's corners, with room for the checker's rounding. False if they run away."""
    memory, edge = tree.memory, 1.000005 if plan.clipped else math.inf
    for i in range(states.shape[1]):
        at = _lane(plan, depth, i)
        low, high = memory[at + zonotopes.LOW * LANES], memory[at + zonotopes.HIGH * LANES]
        if free:  # the checker looks no further, so one point stands for all
            low = high = 0.0
        slack = tree.slack * ((abs(low) + abs(high) + 2) * 4e-7 + (high - low) * 1e-5)
        if not abs(low) + abs(high) < 1e7:
            return False
        states[LOW, i], states[HIGH, i] = max(low - slack, -edge), min(high + slack, edge)
    return True


@routine
def _blame_for_the_sign(plan: Plan, tree: Tree, depth: int) -> None:
    for source in range(len(tree.blame)):
        effect = gross = 0.0
        for i in range(plan.hidden):
            weight = tree.memory[plan.readout * LANES + i]
            term = weight * _influence(plan, tree.memory, depth, i, source)
            effect, gross = effect + term, gross + abs(term)
        tree.blame[source] = abs(effect) + gross  # terms that cancel still widen the set


@routine
def _blame_for_drift(plan: Plan, tree: Tree, depth: int, box: Array, states: Array) -> bool:
    """Blame the coordinates that have kept half their width. True if they fill much of the box."""
    total = most = 0.0
    for i in range(len(tree.blame)):
        kept = _influence(plan, tree.memory, depth, i, i) > (box[HIGH, i] - box[LOW, i]) / 4
        widths = (
            box[HIGH_SCALED, i] - box[LOW_SCALED, i],
            states[HIGH_SCALED, i] - states[LOW_SCALED, i],
        )
        tree.blame[i] = kept * min(widths)
        total, most = total + tree.blame[i], max(most, tree.blame[i])
    return total > 0.3 * size(box) and most > 0.15 * size(box)
