"""Words to train and test on, as symbol numbers of shape (word, position), and their labels."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp import CRasp, Program
from lengen_core.crasp.refinement import components
from lengen_core.errors import InputError
from lengen_core.languages import DFA
from lengen_core.languages.specification import Classes
from lengen_core.specs import parse_language

Target = DFA | Program
Words = NDArray[np.int64]

SHORT_WORDS = 4096
"""The search for a wrong word tries every word of the longest length that has at most so many."""


def target(language: str, alphabet: str) -> Target:
    """The minimal automaton or the program that a LANGUAGE string names."""
    found = parse_language(language, alphabet)
    if isinstance(found, DFA):
        return found.minimise()
    if isinstance(found, CRasp):
        return found.to_program()
    raise InputError(f"{language}: an automaton or a C-RASP program is needed here")


def labels(task: Target, words: Words) -> NDArray[np.bool_]:
    """Whether each prefix is in the language."""
    if isinstance(task, Program):
        codes = np.array([*map(ord, task.alphabet)])[words]
        sums = np.zeros((len(words), len(task.counters)), np.int64)
        return task.run(codes, sums)[task.output]
    return np.array(task.accepting)[Classes.of(task).along(words)[:, 1:]]


def sample(task: Target, count: int, length: int, rng: np.random.Generator) -> Words:
    """Random words among which both labels stay common, as they do not among uniform words.

    Each word draws its own frequencies of symbols. For a program it draws them again at a random
    position, so that it crosses lines. On an automaton it is a walk that avoids the dead state and
    is slow, by a factor between 1 and `length`, to leave a component; but at each position it takes
    a uniform symbol with chance 1 / `length`.
    """
    symbols = len(task.alphabet)
    first, second = rng.dirichlet([2.0] * symbols, (2, count))
    if isinstance(task, Program):
        turn = rng.integers(length + 1, size=(count, 1))
        return np.stack([_choose(np.where(t < turn, first, second), rng) for t in range(length)], 1)
    table, component = np.array(task.transitions), np.empty(task.states)
    for number, states in enumerate(components(task.transitions)):
        component[states] = number
    leaves, lives = component[table] != component[:, None], ~np.isin(table, [*task.dead_states()])
    haste = float(length) ** -rng.random((count, 1))
    words, state = np.empty((count, length), np.int64), np.zeros(count, np.int64)
    for position in range(length):
        weights = first * np.where(leaves[state], haste, 1) * lives[state]
        weights[(rng.random(count) < 1 / length) | ~lives[state].any(1)] = 1
        words[:, position] = _choose(weights, rng)
        state = table[state, words[:, position]]
    return words


def _choose(weights: NDArray[np.float64], rng: np.random.Generator) -> Words:
    sums = weights.cumsum(1)
    return np.asarray((sums[:, :-1] <= rng.random((len(sums), 1)) * sums[:, -1:]).sum(1))


def short(symbols: int) -> Words:
    """Every word of one length, and so, as prefixes, every shorter one."""
    length = max(n for n in range(1, 13) if n == 1 or symbols**n <= SHORT_WORDS)
    return np.array([*product(range(symbols), repeat=length)])


def pumped(symbols: int, length: int) -> Words:
    """The words u v v v …, for u of at most one symbol and v of up to four, or two if many."""
    lengths = range(1, 5 if symbols <= 2 else 3)
    loops = [v for n in lengths for v in product(range(symbols), repeat=n)]
    starts = [(), *product(range(symbols))]
    return np.unique([(u + v * length)[:length] for u in starts for v in loops], axis=0)
