"""The search for a word that a network gets wrong. Words are arrays of symbol indices.

Three kinds of failure need three searches. A *beam* follows words that reach a cell of a grid never
reached before, and so opens a lock that only one long word opens; as a *flood* it follows them all,
for when no logit hints at the way. *Pumping* repeats a short cycle until the hidden state stops
moving, and so sees a drift too slow for any grid. *Enumeration* tries every short word, and alone
can say that a counterexample is the shortest.

A word counts as wrong when its logit is on the wrong side by at least `margin`, in float64.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, product, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.checker.claims import Claim, as_claim
from lengen_core.certificates.search.system import (
    GRU,
    LSTM,
    RELU,
    WATCHED,
    Array,
    Budget,
    Integers,
    System,
    quick_tanh,
)
from lengen_core.jit import jit
from lengen_core.languages.dfa import DFA
from lengen_core.rnn.network import Network

_CLEAR = 1e-3  # a logit this far from zero has the same sign in float32, on a short word
_AT_REST = 1e-9
_BATCH = 2048
_CELL_COST = 6e-7
_LONGEST = 2_000_000
_WIDEST, _MOST_CELLS = 50_000, 2_000_000


@dataclass(frozen=True)
class Seed:
    """Where a word leads. The word is `prefix`, then `cycle` repeated to `steps` symbols."""

    state: Array
    tag: int
    prefix: tuple[int, ...] = ()
    cycle: tuple[int, ...] = ()
    steps: int = 0
    patience: float = 0.0
    """How many more symbols would make it wrong, if the logit kept its latest drift."""

    @property
    def word(self) -> Integers:
        """The word, written out."""
        return np.concatenate([self.prefix, np.resize(self.cycle, self.steps)]).astype(np.int64)


class Refuter:
    """The searches on one network, charged to one budget."""

    def __init__(self, network: Network, system: System, budget: Budget) -> None:
        self.network, self.system, self.budget = network, system, budget
        self.margin, self.grid, self.spent = 0.0, 0.1, 0.0
        self.origin = Seed(np.array(network.start, np.float64), 0)
        self.step_cost = 1e-9 * (40 + len(system.weight) * (12 + network.hidden / 6))
        self.moving: list[Seed] | None = None
        self.raises = bool(np.any(system.raised != np.arange(len(system.raised))))
        """Whether the tags depend on the network's answers."""

    def search(self, level: int) -> Integers | None:
        """One round; each level costs about twice the last."""
        if self._wrong(self.origin.state, np.array(0))[0]:
            return self.origin.word
        effort, width = 0.003 * 2**level, min(24 * 2**level, _WIDEST)
        until = self.spent + effort
        while self.spent < until and self.budget.left:  # a coarse grid is soon exhausted
            word = self.beam([self.origin], width, self.grid, 40 + 20 * level)
            if word is not None:
                return word
            self.grid = self.grid / 2.5 if self.grid > 1e-5 else 0.3
        gated = self.system.kind in (GRU, LSTM)  # a gate near 1 makes the slowest leaks
        word, drifted = self.pump(500 * 4 ** min(level, 6), effort * (4 if gated else 1))
        return self.beam(drifted, width, 0.02, 20) if word is None and drifted else word

    def inspect(self, words: list[tuple[int, ...]], level: int) -> Integers | None:
        """Search finely beyond some suspicious words."""
        seeds = [self._seed(word) for word in words]
        return self.beam(seeds, min(8 * 2**level, _WIDEST), 1e-3, 30)

    def _seed(self, word: tuple[int, ...]) -> Seed:
        state, tag = self.origin.state.copy(), 0
        symbols, piece = np.array(word, np.int64), math.ceil(0.05 / self.step_cost)
        for part in (symbols[first : first + piece] for first in range(0, len(word), piece)):
            self.budget.check()
            tag = follow(self.system, state, tag, part, len(part), np.inf)[1]
        if word:
            self.charge(2e-5 + len(word) * self.step_cost)
        return Seed(state, tag, word)

    def flood(self, effort: float) -> Integers | None:
        """Go on for about `effort` more with the widest beam, exhausting ever finer grids."""
        until = self.spent + effort
        for word in self._flooding:
            if word is not None or self.spent >= until or not self.budget.left:
                return word
        return None

    @cached_property
    def _flooding(self) -> Iterator[Integers | None]:
        cost = self.system.after.shape[1] * (self.step_cost + _CELL_COST)
        width = min(_WIDEST, math.ceil(0.1 / cost))  # so that the clock is looked at often
        for finer in range(24):
            yield from self._levels([self.origin], width, 0.4 * 0.6**finer)

    def beam(self, seeds: list[Seed], width: int, grid: float, depth: int) -> Integers | None:
        """Breadth first over new cells, keeping for each tag its most suspicious states."""
        levels = islice(self._levels(seeds, width, grid), depth)
        return next((word for word in levels if word is not None), None)

    def _levels(self, seeds: list[Seed], width: int, grid: float) -> Iterator[Integers | None]:
        """None for each length at which all is right, and last a wrong word if there is one."""
        states, tags = np.array([s.state for s in seeds]), np.array([s.tag for s in seeds])
        mixer = np.random.default_rng(0).integers(2**62, size=states.shape[1] + 1) * 2 + 1
        seen: set[int] = set()
        history: list[Integers] = []
        while len(tags) and len(seen) < _MOST_CELLS and self.budget.left:
            states, tags = self._children(states, tags)
            wrong, margins = self._wrong(states, tags)
            if wrong.any():
                index, path = int(np.argmin(np.where(wrong, margins, np.inf))), []
                for kept in reversed([np.arange(len(seeds)), *history]):
                    symbol, parent = divmod(index, len(kept))
                    index = kept[parent]
                    path.append(symbol)
                yield np.append(seeds[index].word, path[::-1])
                return
            squashed = states / (1 + np.abs(states) / 8)
            keys = np.rint(squashed / grid).astype(np.int64) @ mixer[1:] + tags * mixer[0]
            distinct, kept = np.unique(keys, return_index=True)
            kept = kept[[key not in seen for key in distinct.tolist()]]
            if len(kept) > width:
                kept = kept[_suspicious(squashed[kept], tags[kept], margins[kept])[:width]]
            seen.update(keys[kept].tolist())
            self.charge(1e-4 + _CELL_COST * len(tags))
            history.append(kept)
            states, tags = states[kept], tags[kept]
            yield None

    def pump(self, steps: int, effort: float) -> tuple[Integers | None, list[Seed]]:
        """Repeat cycles for up to `steps` symbols. Returns a wrong word, and the slow ends."""
        seeds, moving, slow = self._cycles() if self.moving is None else self.moving, [], []
        until = self.spent + effort
        for seed in sorted(seeds, key=lambda seed: (seed.patience, seed.steps)):
            if self.spent > until or not self.budget.left:
                moving.append(seed)
                continue
            state, cycle = seed.state.copy(), np.array(seed.cycle, np.int64)
            limit = min(steps, _LONGEST - seed.steps, int(min(effort / 2, 0.5) / self.step_cost))
            limit = min(limit, self.steps_in_time())
            limit -= limit % (2 * len(cycle))
            taken, tag, wrong = follow(self.system, state, seed.tag, cycle, limit, self.margin)
            self.charge(3e-5 + taken * self.step_cost)
            before, after = np.abs(self.network.logit(np.stack([seed.state, state])))
            patience = taken * after / (before - after) if after < before else np.inf
            end = Seed(state, tag, seed.prefix, seed.cycle, seed.steps + taken, patience)
            if wrong:
                return end.word, []
            if taken == limit and end.steps + 2 * len(cycle) <= _LONGEST:
                moving.append(end)
            if taken > 60 + 4 * len(cycle) and np.isfinite(state).all():
                slow.append(end)
        self.moving = moving
        return None, slow

    def shorten(self, word: Integers) -> Integers:
        """Delete pieces of a wrong word for as long as it stays wrong."""
        if len(word) > self.steps_in_time():
            return word
        steps = int(min(0.3, max(self.budget.effort / 20, 0.01)) / self.step_cost)
        word, steps = word.copy(), min(steps, self.steps_in_time())
        return word[: _shorten(self.system, self.origin.state, word, self.margin, steps)]

    def enumerate(self, longest: int) -> tuple[Integers | None, bool]:
        """The shortest wrong word up to a length, and whether all shorter are clearly right."""
        symbols = self.system.after.shape[1]
        best, closest = None, np.full(longest + 1, np.inf)
        waiting = [(0, self.origin.state[None], np.zeros(1, np.int64), np.zeros(1, np.int64))]
        while waiting:
            length, states, tags, codes = waiting.pop()
            if length > longest:
                continue
            if not self.budget.seconds:
                return best, False
            wrong, margins = self._wrong(states, tags)
            closest[length] = min(closest[length], margins.min())
            if wrong.any():
                code = int(codes[np.argmin(np.where(wrong, margins, np.inf))])
                digits = [code // symbols**place % symbols for place in reversed(range(length))]
                best, longest = np.array(digits, np.int64), length - 1
            elif length < longest:
                states, tags = self._children(states, tags)
                codes = (codes * symbols + np.arange(symbols)[:, None]).ravel()
                for first in range(0, len(tags), _BATCH):
                    part = slice(first, first + _BATCH)
                    waiting.append((length + 1, states[part], tags[part], codes[part]))
        return best, bool(np.all(closest[: longest + 1] > _CLEAR))

    def settled(self, dfa: DFA | Claim, min_length: int) -> int:
        """The least length from which all words short of `min_length` are clearly right.

        Proving the network right from there takes fewer tags. It is `min_length` if that is too
        far to enumerate, or if counting shorter words would raise tags and so claim more.
        """
        if self.raises or not 1 < min_length <= self.affordable(0.1) + 1:
            return min_length
        after, signs = np.array(as_claim(dfa).transitions).T, np.array(as_claim(dfa).signs)
        states, tags, first = self.origin.state[None], np.zeros(1, np.int64), 1
        for length in range(1, min_length):
            self.budget.check()
            states, tags = self._children(states, 0 * tags)[0], after[:, tags].ravel()
            if not np.all((signs[tags] == 0) | (signs[tags] * self.network.logit(states) > 0.5)):
                first = length + 1
        return first

    def affordable(self, effort: float) -> int:
        """The length up to which `enumerate` costs at most `effort`."""
        symbols, length = self.system.after.shape[1], 0
        while (effort := effort - 5e-5 - symbols ** (length + 1) * self.step_cost) > 0:
            length += 1
        return length

    def steps_in_time(self) -> int:
        """How many symbols compiled code may read before the clock is looked at again."""
        return int(min(max(self.budget.seconds / 8, 0.05), 1e3) / self.step_cost)

    def charge(self, effort: float) -> None:
        """Count nominal seconds."""
        self.spent += effort
        self.budget.effort -= effort

    def _children(self, states: Array, tags: Integers) -> tuple[Array, Integers]:
        """Each state's successors, all those of the first symbol first."""
        symbols = np.arange(self.system.after.shape[1])[:, None]
        self.charge(len(tags) * len(symbols) * self.step_cost)
        after = np.asarray(self.network.step(states, symbols), np.float64)
        states, tags = after.reshape(-1, states.shape[1]), self.system.after[tags, symbols].ravel()
        if self.raises:
            tags = np.where(self.network.logit(states) > 0, self.system.raised[tags], tags)
        return states, tags

    def _wrong(self, states: Array, tags: Integers) -> tuple[NDArray[np.bool_], Array]:
        """Which states are wrong, and how far each is on the right side (inf if it has none)."""
        signs = self.system.sign[tags]
        if self.raises:  # a tag that has not been raised is a close call near zero, and never wrong
            signs = np.where(self.system.raised[tags] != tags, -1, signs)
        margins = np.where(signs == 0, np.inf, signs * self.network.logit(states)).ravel()
        return (margins < -self.margin) | ((margins == -self.margin) & (signs > 0)), margins

    def _cycles(self) -> list[Seed]:
        """From each watched tag: every short cycle, and the automaton's own loops there."""
        self.budget.check()
        after = self.system.after.tolist()
        words = (w for n in range(1, 5) for w in product(range(len(after[0])), repeat=n))
        short = [w for w in islice(words, max(30, len(after[0]))) if _is_primitive(w)]
        seeds = []
        timely = takewhile(lambda _: self.budget.seconds, _paths(after, 0))
        watched = ((tag, word()) for tag, word in timely if self.system.stage[tag] == WATCHED)
        for tag, prefix in islice(watched, 64):
            reached = self._seed(prefix)
            self.budget.check()
            loops = [
                (symbol, *word())
                for symbol, target in enumerate(after[tag])
                for word in islice(
                    (w for t, w in islice(_paths(after, target), 500) if t == tag), 1
                )
            ]
            seeds += [replace(reached, cycle=cycle) for cycle in dict.fromkeys(short + loops)]
        return sorted(seeds, key=lambda seed: len(seed.cycle))


def _is_primitive(word: tuple[int, ...]) -> bool:
    return all(word != word[turn:] + word[:turn] for turn in range(1, len(word)))


def _paths(
    after: list[list[int]], start: int
) -> Iterator[tuple[int, Callable[[], tuple[int, ...]]]]:
    """Each tag that `start` leads to, with a function that spells a shortest word to it."""
    queue, came_from = deque([start]), {start: (start, -1)}

    def spell(tag: int) -> tuple[int, ...]:
        symbols = []
        while tag != start:
            tag, symbol = came_from[tag]
            symbols.append(symbol)
        return tuple(reversed(symbols))

    while queue:
        tag = queue.popleft()
        yield tag, partial(spell, tag)
        for symbol, target in enumerate(after[tag]):
            if target not in came_from:
                came_from[target] = tag, symbol
                queue.append(target)


def _suspicious(states: Array, tags: Integers, margins: Array) -> Integers:
    """An order that takes from each tag its closest call, its outlier and a random state."""
    _, group, sizes = np.unique(tags, return_inverse=True, return_counts=True)
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(states[np.argsort(group, kind="stable")], starts) / sizes[:, None]
    best = np.full(len(tags), len(tags))
    for score in (margins, -((states - means[group]) ** 2).sum(axis=1), np.zeros(len(tags))):
        order = np.lexsort((score, group))  # ties keep the order of the hashes, which is random
        best[order] = np.minimum(best[order], np.arange(len(tags)) - starts[group[order]])
    return np.argsort(best, kind="stable")


@jit(fastmath={"reassoc", "contract"})
def follow(
    system: System, state: Array, tag: Any, cycle: Integers, steps: int, margin: float
) -> tuple[int, int, bool]:
    """Read `cycle` round and round, moving `state`, until a wrong answer, rest, or `steps` symbols.

    The step is a fast copy of `Network.step`, whose overhead would swamp one small state.
    Returns the number of symbols read, the last tag, and whether the last answer was wrong.
    """
    weight, drive, kind = system.weight, system.drive, system.kind
    units, size = weight.shape
    total, before, tag_before = np.empty(units), state.copy(), tag
    for step in range(steps):
        symbol = cycle[step % len(cycle)]
        for i in range(units):
            value = system.bias[i]
            for j in range(size):
                value += weight[i, j] * state[j]
            total[i] = value if kind == GRU and i >= 2 * size else value + drive[symbol, i]
        logit = system.readout[size]
        for i in range(size):
            if kind == GRU:
                gated = _sigmoid(total[i]) * total[2 * size + i]
                new = quick_tanh(drive[symbol, 2 * size + i] + gated)
                state[i] = new + _sigmoid(total[size + i]) * (state[i] - new)
            elif kind == LSTM:
                state[size + i] *= _sigmoid(total[size + i])
                state[size + i] += _sigmoid(total[i]) * quick_tanh(total[2 * size + i])
                state[i] = _sigmoid(total[3 * size + i]) * quick_tanh(state[size + i])
            else:
                state[i] = max(total[i], 0.0) if kind == RELU else quick_tanh(total[i])
            logit += system.readout[i] * state[i]
        tag = system.after[tag, symbol]
        if logit > 0:
            tag = system.raised[tag]
        if (system.sign[tag] > 0 and logit <= -margin) or (system.sign[tag] < 0 and logit > margin):
            return step + 1, tag, True
        if (step + 1) % (2 * len(cycle)) == 0:
            moved = 0.0
            for i in range(len(state)):
                moved += abs(state[i] - before[i])
                before[i] = state[i]
            if tag == tag_before and not moved > _AT_REST:
                return step + 1, tag, False
            tag_before = tag
    return steps, tag, False


@jit()
def _sigmoid(x: float) -> float:
    return 0.5 + 0.5 * quick_tanh(0.5 * x)


@jit()
def _shorten(system: System, start: Array, word: Integers, margin: float, steps: int) -> int:
    """Delete ever smaller pieces of `word` in place, within `steps`, and return its new length."""
    trial, length = word.copy(), len(word)
    piece = length // 2
    while piece > 0 and steps > 0:
        place = 0
        while place + piece <= length and piece < length and steps > 0:
            for i in range(length - piece):
                trial[i] = word[i] if i < place else word[i + piece]
            taken, _, wrong = follow(
                system, start.copy(), np.int64(0), trial, length - piece, margin
            )
            steps -= taken
            if wrong:
                length = taken
                for i in range(length):
                    word[i] = trial[i]
            else:
                place += 1 + piece // 8
        piece = piece // 2 if piece > 24 else piece - 1
    return length
