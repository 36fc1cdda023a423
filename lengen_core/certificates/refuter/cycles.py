"""Repeating a short cycle until the state stops moving, to see a drift too slow for a grid."""

from collections.abc import Iterator
from itertools import islice
from itertools import product as words_over
from typing import NamedTuple

import numpy as np

from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.refuter.beam import explore
from lengen_core.certificates.refuter.hard_words import HardWords, Word
from lengen_core.certificates.refuter.network import NetworkTarget, clearer, follow
from lengen_core.certificates.refuter.search import Refuter

_LONGEST, _ROUND = 2_000_000, 0.003


class _Run(NamedTuple):
    """Where a word leads. The word is `prefix`, then `cycle` repeated to `steps` symbols."""

    prefix: Word
    cycle: Word
    state: Array
    tag: int
    steps: int = 0
    patience: float = 0.0
    """How many more symbols would make it wrong, if the logit kept its latest drift."""

    @property
    def word(self) -> Integers:
        return np.concatenate([self.prefix, np.resize(self.cycle, self.steps)]).astype(np.int64)


def cycles(refuter: Refuter, target: NetworkTarget) -> Iterator[None]:
    """The strategy, in rounds that double. Each ends with a beam from where the slow runs are."""
    runs, product, effort = [*_starts(refuter, target)], target.product, _ROUND
    margin = 0.0
    while runs:
        waiting, runs, slow = sorted(runs, key=lambda r: (r.patience, r.steps))[::-1], [], []
        left = effort
        while waiting and left > 0:
            run = waiting.pop()
            state, period = run.state.copy(), 2 * len(run.cycle)
            limit = min(500 * (effort / _ROUND) ** 2, min(effort / 4, 0.1) / product.step_cost)
            limit = max(int(min(limit, _LONGEST - run.steps)) // period, 1) * period
            cycle = np.array(run.cycle, np.int64)
            taken, tag, logit, wrong = follow(product, state, run.tag, cycle, limit, margin)
            refuter.budget.charge(cost := 3e-5 + taken * product.step_cost)
            left, drop = left - cost, abs(float(target.network.logit(run.state))) - abs(logit)
            patience = taken * abs(logit) / drop if drop > 0 else np.inf
            run = _Run(run.prefix, run.cycle, state, tag, run.steps + taken, patience)
            refuter.count("pumped", 1, len(run.prefix) + run.steps)
            if wrong and not refuter.confirm(run.word):
                further = min(run.steps, _LONGEST - run.steps) // period * period
                refuter.confirm(run._replace(steps=run.steps + further).word)  # float32 may lag
                margin = clearer(margin)
            if (wrong or taken == limit) and run.steps < _LONGEST:
                runs.append(run)
            if taken > 60 + 2 * period and np.isfinite(state).all():
                slow.append(run)
            yield
        if origins := [(run.word, run.state, run.tag) for run in slow]:
            yield from islice(explore(refuter, target, 0.02, 24 * effort / _ROUND, origins), 20)
        runs, effort = runs + waiting, 2 * effort


def _starts(refuter: Refuter, target: NetworkTarget) -> Iterator[_Run]:
    """From the automaton's nearest states: every short cycle, and its own loops there."""
    source, symbols = HardWords(target.labels), range(refuter.symbols)
    words = (word for length in range(1, 5) for word in words_over(symbols, repeat=length))
    short = [word for word in islice(words, max(30, len(symbols))) if _is_primitive(word)]
    for state, prefix in islice(source.paths(0).items(), 64):
        refuter.budget.check()
        hidden, fed = target.start.copy(), np.array(prefix, np.int64)
        tag = follow(target.product, hidden, 0, fed, len(fed), np.inf)[1]
        loops = dict.fromkeys(short + [source.cycle(state, symbol) for symbol in symbols])
        if not target.product.free[tag]:
            yield from (_Run(prefix, cycle, hidden, tag) for cycle in loops)


def _is_primitive(word: Word) -> bool:
    return all(word != word[turn:] + word[:turn] for turn in range(1, len(word)))
