"""Words that are made of several long runs, which neither a beam nor one cycle reaches.

The search keeps one state for each cell of a coarse grid: the one nearest to a wrong answer. Again
and again it returns to a state that is close to wrong, or seldom tried, and reads a few random
cycles, each for a random time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lengen_core.certificates.product import Array, Integers, Product
from lengen_core.certificates.refuter.network import NetworkTarget, clearer, follow
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.jit import jit

_GRID, _RUNS, _CYCLE, _TRIPS, _ENTRIES = 0.2, 4, 7, 256, 4_000_000
_TAG, _VISITS, _LAST_RUN = range(3)


class _Archive(NamedTuple):
    states: Array
    margins: Array
    about: Integers  # each state's _TAG, _VISITS and _LAST_RUN
    cells: Integers  # a hash table of the grid: a state's number plus one; collisions share a cell
    mixer: Integers


def long_runs(refuter: Refuter, target: NetworkTarget) -> Iterator[None]:
    """The strategy, a batch of trips at a time."""
    random, start, size = np.random.default_rng(0), target.start, _TRIPS * _RUNS
    room, count, margin = min(100_000, _ENTRIES // len(start)), 1, 0.0
    archive = _Archive(
        states=np.tile(start, (room, 1)),
        margins=np.full(room, np.inf),
        about=np.full((room, 3), (0, 0, -1)),
        cells=np.zeros(2**20 - 3, np.int64),
        mixer=random.integers(1, 2**40, len(start)),
    )
    # For each batch: the cycles, their lengths, and each run's earlier run and steps.
    runs: list[tuple[Integers, Integers, Integers]] = []
    while True:
        longest = 8 if not target.gated or len(runs) % 16 else 14
        steps = (2 ** (longest * random.random(size) ** 2.5)).astype(np.int64)
        steps[steps.cumsum() > target.steps_in_time] = 1
        cycles = random.integers(refuter.symbols, size=(size, _CYCLE))
        periods = 1 + (_CYCLE * random.random(size) ** 2).astype(np.int64)
        links = np.column_stack([np.zeros(size, np.int64), steps])
        first, luck = size * len(runs), random.random((_TRIPS, 130))
        runs.append((cycles, periods, links))
        count, run = _trips(target.product, archive, count, first, runs[-1], luck, margin)
        refuter.budget.charge(1e-3 + links[:, 1].sum() * target.product.step_cost)
        refuter.count("state-guided", _TRIPS, int(links[:, 1].max()))
        parts = []
        while run >= 0:
            (cycles, periods, links), at = runs[run // size], run % size
            run, taken = links[at].tolist()
            parts.append(np.resize(cycles[at, : periods[at]], taken))
        if parts and not refuter.confirm(np.concatenate(parts[::-1])):
            margin = clearer(margin)
        yield


@jit()
def _trips(
    product: Product,
    archive: _Archive,
    count: int,
    first: int,
    runs: tuple[Integers, Integers, Integers],
    luck: Array,
    margin: float,
) -> tuple[int, int]:
    """Make a trip for each row of `luck`. Returns the states kept, and the wrong run or -1."""
    (cycles, periods, links), about, margins = runs, archive.about, archive.margins
    for trip in range(len(luck)):
        best = int(luck[trip, 0] * count)
        for k in range(int(2 ** (7 * luck[trip, 1]))):  # a tournament among states of one tag
            other = int(luck[trip, 2 + k] * count)
            closer = margins[other] < margins[best]
            rarer = about[other, _VISITS] < about[best, _VISITS]
            if about[other, _TAG] == about[best, _TAG] and (closer if trip % 2 else rarer):
                best = other
        about[best, _VISITS] += 1
        state, tag, earlier = archive.states[best].copy(), about[best, _TAG], about[best, _LAST_RUN]
        for run in range(_RUNS * trip, _RUNS * (trip + 1)):
            cycle = cycles[run, : periods[run]]
            taken, tag, logit, wrong = follow(product, state, tag, cycle, links[run, 1], margin)
            links[run, 0], links[run, 1], earlier = earlier, taken, first + run
            if wrong:
                return count, earlier
            key = tag
            for i in range(len(state)):
                key += archive.mixer[i] * int(8 * state[i] / (8 + abs(state[i])) / _GRID + 1e3)
            key %= len(archive.cells)
            if not archive.cells[key] and count < len(margins):
                archive.cells[key] = count = count + 1
            kept, lead = archive.cells[key] - 1, abs(logit) if product.sign[tag] else 1e9
            if kept > 0 and lead < margins[kept]:
                for i in range(len(state)):
                    archive.states[kept, i] = state[i]
                margins[kept], about[kept, _TAG], about[kept, _LAST_RUN] = lead, tag, earlier
    return count, -1
