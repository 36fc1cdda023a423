"""Breadth-first search over a grid of hidden states, keeping one word for each cell.

A *beam* follows the most suspicious of the words that reach a new cell, and so opens a lock that
only one long word opens. A *flood* follows them all, for when no logit hints at the way.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np

from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.refuter.network import NetworkTarget
from lengen_core.certificates.refuter.search import Refuter

_CELL_COST, _MOST_CELLS = 6e-7, 2_000_000


def beam(refuter: Refuter, target: NetworkTarget) -> Iterator[None]:
    """The strategy of beams on grids from fine to finer, which widen as effort is spent."""
    for turn in count(1):
        scale, grid = 1 + refuter.budget.spent / 0.04, 0.25 / 2.5 ** (turn % 12)
        levels = explore(refuter, target, grid, 24 * scale)
        for _ in islice(levels, 40 + int(20 * math.log2(scale))):
            refuter.budget.check()
            if (
                turn > 1 or refuter.word is not None
            ):  # the first beam finds most, so it is one slice
                yield


def flood(refuter: Refuter, target: NetworkTarget) -> Iterator[None]:
    """The strategy of exhausting ever finer grids."""
    for finer in range(24):
        yield from explore(refuter, target, 0.4 * 0.6**finer, math.inf)


def explore(
    refuter: Refuter,
    target: NetworkTarget,
    grid: float,
    width: float,
    origins: Sequence[tuple[Integers, Array, int]] = (),
) -> Iterator[None]:
    """Go on a symbol at a time from some words with their states and tags, or from the start."""
    network, product = target.network, target.product
    words, *reached = zip(*origins or [(np.zeros(0, np.int64), target.start, 0)], strict=True)
    (states, tags), symbols = map(np.array, reached), np.arange(refuter.symbols)[:, None]
    mixer = np.random.default_rng(0).integers(2**62, size=states.shape[1] + 1) * 2 + 1
    cost = product.step_cost + _CELL_COST
    width = math.ceil(min(width, 0.1 / (cost * len(symbols))))  # so the clock is looked at often
    seen, history = set[int](), [np.arange(len(words))]
    while len(tags) and len(seen) < _MOST_CELLS:
        states = np.asarray(network.step(states, symbols), np.float64).reshape(-1, states.shape[1])
        logits, tags = network.logit(states), product.after[tags, symbols].ravel()
        tags = np.where(logits > 0, product.raised[tags], tags)
        margins, wrong = target.judge(logits, tags)
        refuter.budget.charge(1e-4 + cost * len(tags))
        refuter.count("state-guided", len(tags), len(history))
        if wrong.any():
            index, path = int(np.argmin(np.where(wrong, margins, np.inf))), []
            for kept in reversed(history):
                symbol, parent = divmod(index, len(kept))
                index = kept[parent]
                path.append(symbol)
            refuter.confirm(np.append(words[index], path[::-1]))
            yield
            return  # if PyTorch did not agree, it will agree less on longer words
        squashed = states / (1 + np.abs(states) / 8)
        keys = np.rint(squashed / grid).astype(np.int64) @ mixer[1:] + tags * mixer[0]
        distinct, kept = np.unique(keys, return_index=True)
        kept = kept[[key not in seen for key in distinct.tolist()]]
        if len(kept) > width:
            kept = kept[_suspicious(squashed[kept], tags[kept], margins[kept])[:width]]
        seen.update(keys[kept].tolist())
        history.append(kept)
        states, tags = states[kept], tags[kept]
        yield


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
