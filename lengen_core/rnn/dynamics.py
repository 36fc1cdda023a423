"""Where a network's state goes after detection: constant-input limits and random orbits."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lengen_core.languages.dfa import DFA
from lengen_core.rnn import sampling
from lengen_core.rnn.network import Floats, Network
from lengen_core.rnn.training.kernel import Stream

SETTLE = 200
"""The steps of constant input after which a state is taken as the fixed point."""


@lru_cache(maxsize=16)
def reference_word(dfa: DFA) -> NDArray[np.uint8]:
    """The alphabetically first of the shortest non-empty accepted words, as indices."""
    lengths = range(1, dfa.states + 1)
    walks = (sampling.walks_to(dfa, n, sampling.arrays(dfa)[1]) for n in lengths)
    walk = next((walk for walk, starts in walks if starts[0]), None)
    state, word = 0, []
    for chances in (sampling.accepted_walk(dfa, dfa.states) if walk is None else walk)[0]:
        word.append(int(np.argmax(chances[state] > 0)))
        state = dfa.transitions[state][word[-1]]
    return np.array(word, dtype=np.uint8)


def fixed_points(network: Network, dfa: DFA) -> Floats:
    """(symbols, state): the state after the reference word and `SETTLE` copies of each symbol.

    The network may instead be on a cycle or still drifting; this is then one point of that orbit.
    """
    word, size = reference_word(network.aligned(dfa)), len(dfa.alphabet)
    stream = Stream(network, size)
    stream.read(np.tile(word[:, None], size))
    stream.read(np.tile(np.arange(size, dtype=np.uint8), (SETTLE, 1)))
    return stream.states.astype(np.float64)


def orbit(network: Network, dfa: DFA, count: int = 256, trail: int = 50, seed: int = 0) -> Floats:
    """(count, state): the states after the reference word and `trail` uniform symbols."""
    word, stream = reference_word(network.aligned(dfa)), Stream(network, count)
    stream.read(np.tile(word[:, None], count))
    rng = np.random.default_rng(seed)
    stream.read(rng.integers(len(dfa.alphabet), size=(trail, count), dtype=np.uint8))
    return stream.states.astype(np.float64)


def trajectory(network: Network, words: NDArray[np.uint8]) -> Floats:
    """(steps, words, state): every state along `words` (steps, words), in plain float64."""
    state, states = np.tile(network.start, (words.shape[1], 1)), []
    for symbols in words:
        states.append(state := network.step(state, symbols))
    return np.array(states)
