"""The metric that measures a box by what its widths do to later logits.

An LSTM's memory may range from 2 to 200 without effect in one state of the automaton, and decide
the answer in another. So each state and coordinate gets its own increasing function, a *scale*,
whose slope is a sensitivity found by experiment: move the coordinate of a reachable hidden state,
read on, and see how far the logit moves. The metric steers the search, and no proof rests on it.
"""

import numpy as np

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.product import RELU, Array, Integers, Product
from lengen_core.rnn.network import Network
from lengen_core.simd.lanes import inlined

_STEPS, _KNEE = 32, 4.0
"""A scale is linear in x / (|x| + _KNEE) on each of so many equal steps."""
_WALKS, _MOST_SAMPLES, _AHEAD, _NUDGE = 64, 32, 6, 0.02
_MOST_STATES, _MOST_GROUPS = 200, 32
"""Rarer states of the automaton share the mean scale, and further units move in groups."""


def measure(
    network: Network, product: Product, effort: float, budget: Budget
) -> tuple[Array, Integers]:
    """The scales at the ends of their steps (rows, coordinates, steps + 1), and each tag's row."""
    random, states = np.random.default_rng(0), product.tags[:, 0]
    hidden, tags, chances = _walks(network, product, random, effort / 4, budget)
    ends = 0.999 * np.linspace(-1, 1, _STEPS + 1)
    knots = _KNEE * ends / (1 - np.abs(ends))
    # The range of h is short enough for one slope. A ReLU's is as far as the walks went.
    reach = np.abs(hidden).max(0).clip(1) if product.kind == RELU else np.ones(network.hidden)
    spans = np.diff(knots.clip(-1.1 * reach[:, None], 1.1 * reach[:, None]))
    probes = min(network.hidden, _MOST_GROUPS) * (2 if network.cell != "lstm" else 3 + _STEPS)
    samples = max(1, int(0.75 * effort / (probes * _AHEAD * product.step_cost)))
    seen, visits = np.unique(states[tags], return_counts=True)
    seen = seen[np.argsort(-visits, kind="stable")[: min(_MOST_STATES, samples)]]
    count, effects = min(max(samples // len(seen), 1), _MOST_SAMPLES), []
    for state in seen:
        own = np.flatnonzero(states[tags] == state)
        sample = hidden[random.choice(own, count, p=chances[own] / chances[own].sum())]
        words = _words(random, product.after.shape[1], count, _AHEAD)
        effects.append(_effects(network, sample, words, knots, spans, budget))
        budget.charge(5e-4 + count * probes * _AHEAD * product.step_cost)
    slopes = np.nan_to_num([*effects, np.mean(effects, axis=0)]).clip(max=1e9)
    slopes *= (slopes.sum(2, keepdims=True) + 1e-9) ** -0.3  # no coordinate may drown the rest
    slopes += 0.03 * slopes.mean() + 1e-9
    rows = np.full(states.max() + 1, len(seen))
    rows[seen] = np.arange(len(seen))
    return np.pad(slopes.cumsum(2), ((0, 0), (0, 0), (1, 0))), rows[states]


def _words(random: np.random.Generator, symbols: int, count: int, length: int) -> Integers:
    """Words (length, count) that repeat a short cycle, and change it at rates from 1 to 1/100."""
    changes = random.random((length, count)) < 10 ** random.uniform(-2, 0, count)
    run, word = changes.cumsum(0), np.arange(count)
    periods = random.integers(1, 5, (length + 1, count))[run, word]
    cycles = random.integers(symbols, size=(length + 1, count, 4))
    return np.asarray(cycles[run, word, np.arange(length)[:, None] % periods])


def _walks(
    network: Network, product: Product, random: np.random.Generator, effort: float, budget: Budget
) -> tuple[Array, Integers, Array]:
    """Reachable hidden states, their tags, and weights that favour short words."""
    count = max(4, min(_WALKS, int(1e-4 / product.step_cost)))
    cost = 5e-5 + count * product.step_cost
    steps = min(max(int(effort / cost), 30), 300)
    states, symbols = product.tags[:, 0], product.after.shape[1]
    trap = np.all(states[product.after] == states[:, None], axis=1)
    patience = steps ** random.random(count)  # how long a walk keeps out of traps
    hidden, tags = [np.tile(network.start, (count, 1))], [np.zeros(count, np.int64)]
    for length, wish in enumerate(_words(random, symbols, count, steps)):
        budget.check()
        falls = trap[product.after[tags[-1], wish]] & ~trap[tags[-1]]
        symbol = (wish + (falls & (length < patience))) % symbols
        hidden.append(network.step(hidden[-1], symbol).clip(-1e6, 1e6))
        tag = product.after[tags[-1], symbol]
        tags.append(np.where(network.logit(hidden[-1]) > 0, product.raised[tag], tag))
    budget.charge(steps * cost)
    chances = np.repeat(1 / (5 + np.arange(len(hidden))), count)
    return np.concatenate(hidden), np.concatenate(tags), chances


def _effects(
    network: Network, sample: Array, words: Integers, knots: Array, spans: Array, budget: Budget
) -> Array:
    """How far each step of each coordinate moves the logit: (coordinates, steps)."""
    size = network.hidden
    group = np.arange(size) % _MOST_GROUPS
    members = group == np.arange(group.max() + 1)[:, None, None, None]

    def moves(states: Array) -> Array:
        """From (groups, values, samples, n): the logit's change from each value to the next."""
        changes = []
        for symbols in words:
            budget.check()
            states = np.asarray(network.step(states, symbols), np.float64)
            changes.append(np.abs(np.diff(network.logit(states), axis=1)))
        return np.asarray(np.sqrt(np.mean(np.max(changes, axis=0) ** 2, axis=-1))[group])

    first = np.pad(members, [(0, 0)] * 3 + [(0, sample.shape[1] - size)])
    effects = (
        0.4 * spans * moves(sample + first * np.array([-_NUDGE, _NUDGE])[:, None, None]) / _NUDGE
    )
    if network.cell != "lstm":
        return effects
    memory = np.roll(first, size, axis=-1)
    return np.vstack([effects, moves(np.where(memory, knots[:, None, None], sample))])


@inlined
def scaled(scales: Array, row: int, coordinate: int, x: float) -> float:
    """Where a value lies on a scale."""
    at = (x / (abs(x) + _KNEE) + 1) * (_STEPS / 2)
    step = min(int(at), _STEPS - 1)
    first, last = scales[row, coordinate, step], scales[row, coordinate, step + 1]
    return float(first + (at - step) * (last - first))


@inlined
def unscaled(scales: Array, row: int, coordinate: int, place: float) -> float:
    """The inverse of `scaled`."""
    step = 0
    while step < _STEPS - 1 and scales[row, coordinate, step + 1] < place:
        step += 1
    first, last = scales[row, coordinate, step], scales[row, coordinate, step + 1]
    squashed = (step + (place - first) / (last - first)) * (2 / _STEPS) - 1
    return float(_KNEE * squashed / (1 - abs(squashed)))
