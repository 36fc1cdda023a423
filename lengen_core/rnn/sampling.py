"""Random words as a walk through an automaton.

Every sampler is one table: the chance of each symbol given the step and the automaton's state.
Weighting each symbol by the mass of the completions that end in a chosen set of states draws
exactly from the words that end there, however rare they are. Word number i of a batch uses mode
i modulo the number of modes.

``uniform``
    Every word equally likely.
``balanced``
    Half uniform over the accepted words and half over the rejected.
``mixed``
    Balanced, under several symbol frequencies, and also ending in each state in turn. This
    reaches long runs and near misses that the other two almost never draw.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError
from lengen_core.jit import jit
from lengen_core.languages.dfa import DFA
from lengen_core.simd.functions import inlined

Walk = NDArray[np.float32]
"""(modes, steps, states, symbols): cumulative chances; a draw's symbol is how many it reaches."""

Symbols = NDArray[np.uint8]
"""(steps, words): indices into the alphabet."""

States = NDArray[np.bool_]
"""A set of states."""

_u: Any = np.uint64  # unsigned indices spare Numba its test for negative ones


@lru_cache(maxsize=64)
def arrays(dfa: DFA) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """The transition table and the accepting flags, shared between callers: do not write."""
    return np.array(dfa.transitions, dtype=np.int32), np.array(dfa.accepting, dtype=np.bool_)


def walks_to(
    dfa: DFA, length: int, ends: States, weights: Sequence[float] | None = None
) -> tuple[Walk, States]:
    """One mode: words of `length` that end in `ends`, and the states that have such a word."""
    table, _ = arrays(dfa)
    bias = np.zeros(table.shape[1]) if weights is None else np.log(weights)
    mass = np.where(ends, 0.0, -np.inf)  # logarithms: shares of long words underflow
    chances = np.empty((1, length, *table.shape), dtype=np.float32)
    for step in reversed(range(length)):
        options = mass[table] + bias
        mass = np.logaddexp.reduce(options, axis=1)
        scale = np.where(np.isfinite(mass), mass, 0.0)[:, None]
        chances[0, step] = np.cumsum(np.exp(options - scale), axis=1)
    chances[..., -1] = 1.0
    return chances, np.isfinite(mass)


def free_walk(dfa: DFA, length: int) -> Walk:
    """One mode: uniform symbols, whatever the state."""
    size = len(dfa.alphabet)
    chances = np.arange(1, size + 1, dtype=np.float32) / np.float32(size)
    return np.tile(chances, (1, length, dfa.states, 1))


def frequencies(symbols: int) -> list[list[float]]:
    """Symbol weights: even, then each symbol in turn twice and eight times as likely."""
    skewed = [
        [w if a == b else 1.0 for b in range(symbols)] for a in range(symbols) for w in (2, 8)
    ]
    return [[1.0] * symbols, *skewed]


def training_walk(dfa: DFA, length: int, sampler: str) -> Walk:
    """The table of a named sampler. A class with no word of this length is left out."""
    if sampler == "uniform":
        return free_walk(dfa, length)
    _, accepting = arrays(dfa)
    weights = frequencies(len(dfa.alphabet))
    modes = [(ends, weights[0]) for ends in (accepting, ~accepting)]
    if sampler == "mixed":
        modes += [(ends, w) for w in weights[1:] for ends in (accepting, ~accepting)]
        chosen = np.unique(np.linspace(0, dfa.states - 1, 32).astype(int))
        modes += [(np.arange(dfa.states) == state, weights[0]) for state in chosen]
    walks = (walks_to(dfa, length, ends, w) for ends, w in modes)
    return np.concatenate([walk for walk, starts in walks if starts[0]])


def accepted_walk(dfa: DFA, length: int) -> Walk:
    """One mode: uniform accepted words of the greatest length up to `length` that has any."""
    for shorter in range(length, 0, -1):
        walk, starts = walks_to(dfa, shorter, arrays(dfa)[1])
        if starts[0]:
            return walk
    raise InputError(f"the language has no word of length 1 to {length}; raise the training length")


def continued_walk(dfa: DFA, length: int, trail: int) -> Walk:
    """One mode: an accepted word, then `trail` uniform symbols."""
    return np.concatenate([accepted_walk(dfa, length), free_walk(dfa, trail)], axis=1)


def draw(
    dfa: DFA,
    chances: Walk,
    count: int,
    rng: np.random.Generator,
    states: NDArray[np.int32] | None = None,
) -> Symbols:
    """`count` words from a table. `states` resumes and is updated."""
    start = np.zeros(count, dtype=np.int32) if states is None else states
    draws = rng.random((chances.shape[1], count), dtype=np.float32)
    return _follow(arrays(dfa)[0], chances, draws, start)


@inlined
def next_symbol(walk: Walk, mode: int, step: Any, state: int, value: float) -> Any:
    """How many of its cumulative chances a uniform draw reaches. The kernel samples by this too."""
    if walk.shape[3] == 2:
        return _u(value >= walk[mode, step, state, 0])
    symbol = _u(0)
    for other in range(walk.shape[3] - 1):
        symbol += _u(value >= walk[mode, step, state, _u(other)])
    return symbol


@jit()
def _follow(
    table: NDArray[np.int32], chances: Walk, draws: NDArray[np.float32], states: NDArray[np.int32]
) -> Symbols:
    words = np.empty(draws.shape, dtype=np.uint8)
    modes = np.arange(draws.shape[1]) % len(chances)
    for step in range(len(draws)):
        for word in range(draws.shape[1]):
            symbol = next_symbol(chances, modes[word], step, states[word], draws[step, word])
            words[step, word] = symbol
            states[word] = table[states[word], symbol]
    return words


def labels(dfa: DFA, words: Symbols, states: NDArray[np.int32] | None = None) -> NDArray[np.bool_]:
    """(steps, words): whether each prefix is accepted. `states` resumes and is updated."""
    start = np.zeros(words.shape[1], dtype=np.int32) if states is None else states
    return _labels(*arrays(dfa), np.ascontiguousarray(words), start)


@jit()
def _labels(
    table: NDArray[np.int32],
    accepting: NDArray[np.bool_],
    words: Symbols,
    states: NDArray[np.int32],
) -> NDArray[np.bool_]:
    result = np.empty(words.shape, dtype=np.bool_)
    for step in range(len(words)):
        for word in range(words.shape[1]):
            states[word] = table[states[word], words[step, word]]
            result[step, word] = accepting[states[word]]
    return result
