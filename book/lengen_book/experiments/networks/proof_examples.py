"""A network small enough to draw, and what the chapter measures on it and on trained ones."""

from collections.abc import Iterator

import numpy as np

from lengen_core.certificates.checker import arithmetic
from lengen_core.certificates.checker.arithmetic import Array, Zonotope
from lengen_core.certificates.checker.certificate import Node
from lengen_core.certificates.checker.enclosure import Enclosure
from lengen_core.certificates.product import Integers
from lengen_core.languages.dfa import DFA
from lengen_core.languages.specification import Classes
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.cells import graph_of


def latch(gain: float) -> Network:
    """Two units for `contains:11`: one remembers the last symbol, and one latches a match.

    The latch holds through any run of zeros only if its `gain` is large enough.
    """
    return Network(
        cell="elman",
        alphabet=("0", "1"),
        inputs=np.eye(2, dtype=np.float32),
        weight_ih=np.array([[-1, 1], [-1, 3]], np.float32),
        weight_hh=np.array([[0.5, 0], [1.75, gain]], np.float32),
        bias_ih=np.zeros(2, np.float32),
        bias_hh=np.array([0, 0.5], np.float32),
        head_weight=np.array([[0, 1]], np.float32),
        head_bias=np.zeros(1, np.float32),
        start=np.array([-1, -1], np.float32),
    )


def walk(network: Network, dfa: DFA, words: list[str]) -> tuple[Array, Integers]:
    """The hidden states (steps, words, state) along equally long words, and the automaton's."""
    symbols = np.array([[network.alphabet.index(symbol) for symbol in word] for word in words])
    hidden = [np.tile(network.start, (len(words), 1))]
    for column in symbols.T:
        hidden.append(network.step(hidden[-1], column))
    return np.array(hidden), Classes.of(network.aligned(dfa).minimise()).along(symbols).T


def random_words(count: int, length: int, seed: int = 0) -> list[str]:
    """Binary words, from sparse in ones to dense."""
    bits = np.random.default_rng(seed).random((count, length)) < np.linspace(0, 1, count)[:, None]
    return ["".join(map(str, row)) for row in bits.astype(int)]


def widths(network: Network, prefix: str, word: str, radius: float) -> dict[str, Array]:
    """The mean width, after each symbol of `word`, of a box around the state after `prefix`."""
    centre = np.asarray(network.start, np.float64)
    for symbol in prefix:
        centre = np.asarray(network.step(centre, network.alphabet.index(symbol)), np.float64)
    points = centre + radius * np.random.default_rng(0).choice([-1, 1], (2000, len(centre)))
    zonotope = boxed = arithmetic.box(centre[None, None] - radius, centre[None, None] + radius)
    model, rows = Enclosure(graph_of(network)), [[2 * radius] * 3]
    for index in map(network.alphabet.index, word):
        boxed = arithmetic.box(boxed.low, boxed.high)
        boxed, zonotope = (
            Zonotope(*(a[:, index, None] for a in model.step(arithmetic.refresh(old))[0]))
            for old in (boxed, zonotope)
        )
        points = np.asarray(network.step(points, index), np.float64)
        spans = boxed.high - boxed.low, zonotope.high - zonotope.low, np.ptp(points, axis=0)
        rows.append([float(span.mean()) for span in spans])
    return dict(zip(("intervals", "zonotope", "sampled corners"), np.array(rows).T, strict=True))


def nodes(tree: list[Node]) -> Iterator[Node]:
    """Every node below a box."""
    for node in tree:
        yield node
        if not isinstance(node, int):
            yield from nodes(node if isinstance(node, list) else node["halves"])
