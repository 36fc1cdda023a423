"""Proposing automata from the statistics of the positive words, after ALERGIA.

Long words seldom share a suffix, so labels alone hardly ever refute a wrong merge. But if the
positive words are walks on the automaton, then the walks from two copies of one state go on in the
same ways. So the heaviest blue node is compared with each red one: both are followed along every
suffix that they share, and what comes next (a symbol, or the end) is compared at each pair of
nodes. One pair says little, so pairs are pooled by their depth and their last symbol. The blue node
joins the red one that passes and shares most words with it, unless labels clash. Whatever no
positive word does is rejected.

This only proposes. The caller checks each proposal against every word.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import expired, loading
from lengen_core.interpolator.automata.red_blue import RANK, REDS, Cells, Merger
from lengen_core.jit import jit
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.sample import Sample

Weights = NDArray[np.float64]
Indices = NDArray[np.intp]

THRESHOLDS = (3.5, 2.7, 4.5, 8.0)
"""Differences, in rough standard deviations, beyond which two nodes are taken for two states."""
MOST_STATES, MOST_ENTRIES = 200, 1 << 25
_DEPTHS, _MOST_EVIDENCE = 8, 20.0
_RARE = 0.03
"""Where labels may be wrong, a move is noise if it is this much rarer than is usual."""


def proposals(sample: Sample, deadline: float, noisy: bool = False) -> Iterator[DFA]:
    """Minimal automata at several settings, until the smallest recurs. Each fits, if not noisy."""
    if sample.classes > 2 or sample.children.size > MOST_ENTRIES:
        return
    nodes, labels = sample.votes()
    given = np.bincount(nodes[labels == 1], minlength=len(sample.labels)).astype(float)
    if not given.any():
        return
    distinct = np.sign(given)
    weightings = [given] * bool(len(sample.repeats)) + [_even_lengths(sample, distinct), distinct]
    tree = replace(sample, labels=np.full_like(sample.labels, -1)) if noisy else sample
    found: list[DFA] = []
    for threshold in THRESHOLDS:
        for ends in weightings:
            most = MOST_STATES if noisy or not found else 2 * min(d.states for d in found) + 10
            walks = _Walks(tree, ends, _RARE * noisy)
            if dfa := walks.merge(threshold, min(most, MOST_STATES), deadline):
                found.append(dfa)
                yield dfa
            if expired(deadline):
                return
        if found and found.count(min(found, key=lambda dfa: dfa.states)) >= len(weightings):
            return


def _even_lengths(sample: Sample, given: Weights) -> Weights:
    """Weights that put back the repeats of short words, if lengths were drawn evenly."""
    levels = [nodes for nodes in sample.levels() if given[nodes].any()]
    totals = [given[nodes].sum() for nodes in levels]
    weights, usual = given.copy(), np.median(totals)
    for nodes, total in zip(levels, totals, strict=True):
        weights[nodes] *= max(1, usual / total)
    return weights


class _Walks:
    """A merger, with the weight of the positive words that make each move from each node."""

    def __init__(self, sample: Sample, ends: Weights, rare: float) -> None:
        through = np.append(ends, 0)
        for nodes in reversed(list(sample.levels())):
            through[nodes] += through[sample.children[nodes]].sum(1)
        used = through[:-1] > 0
        parents, symbols = (np.append(0, axis)[used] for axis in np.nonzero(sample.children >= 0))
        self.tree = (np.cumsum(used)[parents] - 1, symbols, through[:-1][used], ends[used])
        self.merger, self.rare = Merger(sample), rare
        self.places = np.zeros(len(parents), np.intp)
        self.moves = np.zeros((len(used), len(sample.alphabet) + 1))
        self.stack = np.empty((len(parents) + 1, 3), np.intp)

    def merge(self, threshold: float, most: int, deadline: float) -> DFA | None:
        """The automaton, unless it passes `most` states or the deadline first."""
        merger, cells, k, width = self.merger, self.merger.cells, self.merger.k, self.merger.width
        merged = True
        while merger.registers[REDS] <= most and not expired(deadline):
            if merged:
                with loading(_count):
                    _count(cells, width, self.moves, self.places, *self.tree)
            reds = merger.reds[: merger.registers[REDS]]
            edges, common = reds[:, None] + np.arange(k), self._common(reds)
            blue = common[:, :k] * (cells[cells[edges] + k + RANK] < 0)
            if not blue.any():
                return self._automaton(dict(zip(reds.tolist(), common > 0, strict=True)))
            edge = int(edges.flat[blue.argmax()])
            with loading(_compare):
                scores = _compare(cells, width, self.moves, reds, cells[edge], self.stack)
            passed = (rank for rank in np.lexsort(scores.T) if scores[rank, 0] <= threshold)
            if not (merged := any(merger.merge(edge, int(reds[rank])) for rank in passed)):
                merger.promote(edge)
        return None

    def _common(self, reds: Cells) -> Weights:
        """The states' moves, without those that wrong labels would explain."""
        moves = self.moves[reds // self.merger.width]
        usual = (moves**2).sum(1) / moves.sum(1)
        return np.where(moves >= self.rare * usual[:, None], moves, 0)

    def _automaton(self, made: dict[int, NDArray[np.bool_]]) -> DFA:
        cells = self.merger.cells.data
        return explore(
            self.merger.alphabet,
            0,
            lambda node, symbol: cells[node + symbol] if node >= 0 and made[node][symbol] else -1,
            lambda node: node >= 0 and made[node][-1],
        ).minimise()


@jit()
def _count(
    cells: Cells,
    width: int,
    moves: Weights,
    places: Indices,
    parents: Indices,
    symbols: Indices,
    through: Weights,
    ends: Weights,
) -> None:
    """Run the positive words' own tree through the merged one."""
    last = moves.shape[1] - 1
    for place in places:
        for move in range(last + 1):
            moves[place, move] = 0
    moves[0, last] = ends[0]
    for node in range(1, len(parents)):
        source = places[parents[node]]
        places[node] = cells[source * width + symbols[node]] // width
        moves[source, symbols[node]] += through[node]
        moves[places[node], last] += ends[node]


@jit()
def _compare(
    cells: Cells, width: int, moves: Weights, reds: Cells, blue: int, stack: Indices
) -> Weights:
    """For each red node, its greatest pooled difference from `blue`, and minus the words shared.

    A pair's difference is the squared distance of the shares, less what chance gives. Lengths are
    bounded, so even one state's shares vary a little with depth: no pair may weigh too much.
    """
    k = moves.shape[1] - 1
    scores = np.zeros((len(reds), 2))
    for rank in range(len(reds)):
        pools = np.zeros((_DEPTHS * k, 2))
        stack[0, 0], stack[0, 1], stack[0, 2] = reds[rank], blue, 0
        pending = 1
        while pending:
            pending -= 1
            red, node, pool = stack[pending, 0], stack[pending, 1], stack[pending, 2]
            left, right = red // width, node // width
            n = m = distance = alike = 0.0
            for move in range(k + 1):
                n, m = n + moves[left, move], m + moves[right, move]
            for move in range(k + 1):
                x, y = moves[left, move], moves[right, move]
                distance += (x * m - y * n) ** 2
                alike += (x + y) ** 2
                if x and y and move == k:
                    scores[rank, 1] -= 1
                elif x and y:
                    stack[pending, 0], stack[pending, 1] = cells[red + move], cells[node + move]
                    stack[pending, 2] = min(pool // k + 1, _DEPTHS - 1) * k + move
                    pending += 1
            weight, chance = n * m / (n + m), (n + m - alike / (n + m)) / (n + m - 1)
            excess = weight * distance / (n * m) ** 2 - chance
            pools[pool, 0] += excess * min(1, _MOST_EVIDENCE / weight)
            pools[pool, 1] += chance
        for pool in range(len(pools)):
            scores[rank, 0] = max(scores[rank, 0], pools[pool, 0] / np.sqrt(pools[pool, 1] + 0.5))
    return scores
