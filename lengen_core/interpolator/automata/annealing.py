"""Proposing automata by simulated annealing, where some labels may be wrong.

The search walks over transition tables: it redirects a transition, splits a state or joins two.
Each state takes the label of most words that end in it (as in Lucas and Reynolds, 2005). A table's
energy is the bits that the labels take given their states, which falls long before the errors do,
plus a share of the table's own bits. Short words are cheap to run and depend on few transitions, so
each run starts on those.

This only proposes. The caller checks each proposal against every word.
"""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import check_time, expired, loading
from lengen_core.draws import GOLDEN
from lengen_core.interpolator.automata.descriptions import Hypothesis, automaton_bits
from lengen_core.jit import jit
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Classes

Table = NDArray[np.uint8]
Counts = NDArray[np.int64]
Bits = NDArray[np.float64]

MOST_STATES = 64
SETTINGS = ((16, 0.3, 2.2), (12, 0.0, 4.3), (16, 0.3, 4.3), (24, 0.3, 2.2), (12, 0.1, 2.2))
"""Taken in turn: the most states, the share of their bits that counts, and the temperature."""
WORK = 30_000_000
"""The nodes that a run at the least effort visits in each stage."""
_STAGES = (1_000, 3_000, 9_000, 27_000, 81_000, 243_000)


class Stage(NamedTuple):
    """The prefix tree of a sample's shortest words, and how often each has each label."""

    parents: NDArray[np.uint32]
    symbols: NDArray[np.uint32]
    nodes: NDArray[np.uint32]
    labels: NDArray[np.uint8]
    counts: NDArray[np.int32]


class Annealer:
    """Runs from fresh starts. The n-th is the same on every machine."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.stages = sample, list(_stages(sample))
        shape = len(sample.alphabet), sample.classes
        self.prices = np.array([0, *(automaton_bits(n, *shape) for n in range(1, MOST_STATES + 1))])
        labels = len(sample) + len(sample.repeats)
        self.log_factorials = np.append(0, np.log2(np.arange(1, labels + 1)).cumsum())
        self.settings, self.rng = cycle(SETTINGS), np.random.default_rng(GOLDEN)

    def run(self, effort: float, room: int, deadline: float) -> list[Hypothesis]:
        """Of each size that a run meets, the automaton with fewest errors on its last stage.

        The run has `room` for at least so many states.
        """
        most, share, heat = next(self.settings)
        most = min(max(most, room), MOST_STATES)
        table = np.zeros((most, len(self.sample.alphabet)), np.uint8)
        for stage in self.stages:
            steps = int(effort * WORK / (len(stage.parents) + table.size + 200))
            if not expired(deadline):
                self._walk(table, stage, steps, share, heat)
        return self._settle(table, deadline)

    def improve(self, automaton: Hypothesis, deadline: float) -> list[Hypothesis]:
        """As `run`, but near a given automaton."""
        if automaton.states > MOST_STATES:
            return []
        return self._settle(np.array(automaton.transitions, np.uint8), deadline)

    def _settle(self, table: Table, deadline: float) -> list[Hypothesis]:
        """Drop the states that are not worth their full price."""
        if not self.stages or expired(deadline):
            return []
        last = self.stages[-1]
        steps = min(20 * len(table) ** 2, 3 * WORK // (len(last.parents) + table.size))
        tables, outputs, errors = self._walk(table, last, steps, 1.0, 1.5)
        return [
            Classes(self.sample.alphabet, tuple(map(tuple, rows)), tuple(labels))
            .minimise()
            .narrowed()
            for rows, labels, count in zip(tables.tolist(), outputs.tolist(), errors, strict=True)
            if count < math.inf
        ]

    def _walk(
        self, table: Table, stage: Stage, steps: int, share: float, heat: float
    ) -> tuple[Table, Table, Bits]:
        check_time()
        tables = np.zeros((len(table) + 1, *table.shape), np.uint8)
        best = tables, np.zeros(tables.shape[:2], np.uint8), np.full(len(tables), math.inf)
        room = (
            np.zeros(len(stage.parents), np.uint8),
            np.zeros((len(table), self.sample.classes), int),
        )
        scratch = (*room, np.zeros(len(table), int), np.zeros(len(table), int), table.copy())
        prices, dice = share * self.prices, self.rng.random((steps + 1, 7))
        with loading(_anneal):
            _anneal(table, stage, self.log_factorials, prices, heat, dice, *scratch, *best)
        return best


def _stages(sample: Sample) -> Iterator[Stage]:
    """Trees of more and more of the shortest words, up to all or as many as can be afforded."""
    size = len(sample.labels)
    first = np.append(np.where(sample.labels >= 0, np.arange(size), size), size)
    for nodes in reversed(list(sample.levels())):  # the first word that needs each node
        first[nodes] = np.minimum(first[nodes], first[sample.children[nodes]].min(1))
    order, (voters, labels) = np.sort(first), sample.votes()
    parents, symbols = (np.append(0, axis) for axis in np.nonzero(sample.children >= 0))
    for end in dict.fromkeys(order[min(most, size)] for most in _STAGES):
        used, counted = first[:-1] < end, voters < end
        if counted.any():
            number = np.cumsum(used) - 1
            keys, counts = np.unique(
                number[voters[counted]] * sample.classes + labels[counted], return_counts=True
            )
            yield Stage(
                number[parents[used]].astype(np.uint32),
                symbols[used].astype(np.uint32),
                (keys // sample.classes).astype(np.uint32),
                (keys % sample.classes).astype(np.uint8),
                counts.astype(np.int32),
            )


@jit(_nrt=False)
def _measure(
    table: Table, stage: Stage, log_factorials: Bits, states: Table, votes: Counts, live: Counts
) -> tuple[float, int, int]:
    """The labels' bits, the errors, and the number of states in use, which go first in `live`."""
    for state in range(len(table)):
        live[state] = state == 0
        for label in range(votes.shape[1]):
            votes[state, label] = 0
    for node in range(1, len(stage.parents)):
        state = table[states[stage.parents[node]], stage.symbols[node]]
        states[node], live[state] = state, 1
    for row in range(len(stage.nodes)):
        votes[states[stage.nodes[row]], stage.labels[row]] += stage.counts[row]
    bits, errors, used = 0.0, 0, 0
    for state in range(len(table)):
        if live[state]:
            live[used], total, most = state, 0, 0
            for count in votes[state]:
                bits, total, most = bits - log_factorials[count], total + count, max(most, count)
            bits, errors, used = bits + log_factorials[total], errors + total - most, used + 1
    return bits, errors, used


@jit(_nrt=False)
def _change(table: Table, live: Counts, used: int, dice: Bits) -> None:
    """Split a state, join two, or redirect a transition."""
    kind, k = dice[0], table.shape[1]
    source, other = live[int(dice[1] * used)], live[int(dice[2] * used)]
    symbol = int(dice[3] * k)
    if kind < 0.3 and used < len(table):
        fresh = 0
        while fresh < used and live[fresh] == fresh:
            fresh += 1
        model = table[source, symbol] if kind < 0.2 else other
        for column in range(k):
            table[fresh, column] = table[model, column]
        table[source, symbol] = fresh
        if dice[4] < 0.5:
            table[fresh, int(2 * dice[4] * k)] = live[int(dice[5] * used)]
    elif 0.3 <= kind < 0.45 and source:
        for column in range(k if kind < 0.37 else 0):
            table[other, column] = table[source, column]
        for state in range(len(table)):
            for column in range(k):
                if table[state, column] == source:
                    table[state, column] = other
    else:
        table[source, symbol] = other


@jit(_nrt=False)
def _copy(source: Table, target: Table) -> None:
    for state in range(len(source)):
        for symbol in range(source.shape[1]):
            target[state, symbol] = source[state, symbol]


@jit(_nrt=False)
def _anneal(
    table: Table,
    stage: Stage,
    log_factorials: Bits,
    prices: Bits,
    heat: float,
    dice: Bits,
    states: Table,
    votes: Counts,
    live: Counts,
    seen: Counts,
    trial: Table,
    tables: Table,
    outputs: Table,
    fewest: Bits,
) -> None:
    """Take a step for each row of `dice`, keeping the table with fewest errors of each size."""
    energy, used = np.inf, 0
    for step in range(len(dice)):
        _copy(table, trial)
        if step:
            _change(trial, live, used, dice[step])
        bits, errors, size = _measure(trial, stage, log_factorials, states, votes, seen)
        if errors < fewest[size]:
            fewest[size] = errors
            _keep(trial, votes, seen[:size], tables[size], outputs[size])
        allowance = -heat * (1 - 0.7 * step / len(dice)) * math.log(1 - dice[step, 6])
        if bits + prices[size] <= energy + allowance:
            energy, used = bits + prices[size], size
            live, seen = seen, live
            _copy(trial, table)


@jit(_nrt=False)
def _keep(trial: Table, votes: Counts, live: Counts, table: Table, outputs: Table) -> None:
    """Copy a table and label its states. A transition to a state out of use goes to the start."""
    for state in live:
        outputs[state] = 0
        for label in range(votes.shape[1]):
            if votes[state, label] > votes[state, outputs[state]]:
                outputs[state] = label
        for symbol in range(table.shape[1]):
            table[state, symbol] = 0
            for target in live:
                if trial[state, symbol] == target:
                    table[state, symbol] = target
