"""The checker: whether a certificate proves a claim about a network, on every word.

It checks that the boxes are an inductive invariant. From each box it follows every branch of the
box's tree, enclosing the hidden state in a zonotope (`enclosure.py`) and running the claim's
automaton (`claims.py`) beside it. It demands that

1. box 0 holds the start state, in the automaton's start state, at age 0;
2. every tree starts by reading a symbol, and every node that is not a leaf goes on with every
   symbol, or with both halves of its set;
3. after each symbol, once `min_length` have been read, the answer that the state asks for is
   surely given, and the state is raised unless class 0 does;
4. at a leaf, the enclosure lies in the box named, whose state is the current one, raised or
   not, whose `length` is no smaller than the current one, and whose `age` is no greater.

Any word then splits into branches, each from a box to a box, and a last part of a branch. By 1, 2
and 4 its hidden state stays in the enclosures, so by 3 it is classified rightly. The state followed
here may be raised before the true one is, the length may run ahead, and the age may lag; all only
ask more. A branch also ends in a state from which nothing is ever asked, and when its age reaches
the horizon, if there is one.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.arithmetic import Zonotope
from lengen_core.certificates.checker.certificate import Certificate, Node
from lengen_core.certificates.checker.claims import Claim
from lengen_core.certificates.checker.enclosure import Enclosure
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.cells import graph_of
from lengen_core.rnn.reading.graphs.graph import Graph
from lengen_core.rnn.reading.graphs.terms import Unreadable

Integers = NDArray[np.int64]
_BATCH = 300_000
"""Generator entries handled at once; it affects speed alone."""


class Invalid(Exception):
    """The certificate proves nothing; the message says where it fails."""


class Nodes(NamedTuple):
    """Nodes of equal depth: an enclosure (nodes, 1, n), automaton state, length, tree, age."""

    hidden: Zonotope
    state: Integers
    length: Integers
    trees: list[Any]
    age: Integers

    def take(self, chosen: Integers) -> "Nodes":
        """Some of the nodes."""
        hidden = Zonotope(*(array[chosen] for array in self.hidden))
        trees = [self.trees[i] for i in chosen.tolist()]
        return Nodes(hidden, self.state[chosen], self.length[chosen], trees, self.age[chosen])


def validate(
    certificate: Certificate, network: Network | Graph, claim: Claim, deadline: float = math.inf
) -> None:
    """Return if the certificate is a proof for words of its `min_length` or more; else `Invalid`.

    A certificate with a `horizon` is a proof only up to that length. It raises `TimeoutError`
    once `time.monotonic()` passes the deadline.
    """
    try:
        attempt = partial(_validate, certificate, _enclosure(network), claim, deadline)
        if all(isinstance(node, int) for box in certificate.boxes for node in _children(box.tree)):
            # One step at a time, bounds alone often do, and cost far less.
            with suppress(Invalid, sets.OutOfRange):
                return attempt(correlated=False)
        attempt(correlated=True)
    except sets.OutOfRange:
        raise Invalid("a value is too large, or a tree too deep, to bound its rounding") from None


def _children(tree: Node) -> list[Node]:
    return tree if isinstance(tree, list) else []


def _enclosure(network: Network | Graph) -> Enclosure:
    try:
        return Enclosure(network if isinstance(network, Graph) else graph_of(network))
    except Unreadable as fault:
        raise Invalid(str(fault)) from None


def _validate(
    certificate: Certificate, model: Enclosure, claim: Claim, deadline: float, *, correlated: bool
) -> None:
    """Unless `correlated`, errors never become generators, which leaves the sets wider."""
    boxes, size, symbols = certificate.boxes, len(model.small), len(claim.alphabet)
    horizon = math.inf if certificate.horizon is None else certificate.horizon
    same = claim.alphabet == model.graph.alphabet
    _demand(same, "the network and the language differ in alphabet")
    fitting = all(len(row) == len(model.graph.head) > 1 for row in claim.allowed)
    _demand(fitting, "the network's outputs do not fit the task")
    squashed = claim.name == "next-set" and model.graph.margin > 0
    _demand(not squashed, "a last softmax hides the signs of the logits")
    _demand(bool(boxes), "it has no boxes")
    _demand(certificate.min_length < 2**62, "min_length is too large")
    for number, box in enumerate(boxes):
        _keep_to(deadline)
        fits = len(box.low) == len(box.high) == size and box.state < len(claim.signs)
        ordered = fits and all(a <= b for a, b in zip(box.low, box.high, strict=True))
        counted = box.length <= certificate.min_length and box.age < 2**62
        _demand(ordered and counted, f"box {number} is malformed")
        _demand(isinstance(box.tree, list), f"box {number} does not start by reading a symbol")
    low, high = np.array([box.low for box in boxes]), np.array([box.high for box in boxes])
    states, lengths, ages = np.array([(b.state, b.length, b.age) for b in boxes]).T
    transitions, lead = np.array(claim.transitions), model.lead_under(claim)
    raised, free = np.array(claim.raised), np.array(claim.free)
    raises = bool(np.any(raised != np.arange(len(raised))))
    _demand(np.all(low[0] <= model.start[0]), "the start state lies below box 0")
    _demand(np.all(model.start[1] <= high[0]), "the start state lies above box 0")
    _demand(states[0] in (0, raised[0]), "box 0 is not in the automaton's start state")
    _demand(ages[0] == 0, "box 0 is not of age 0")

    def signed(nodes: Nodes, features: Zonotope) -> Nodes:
        early = nodes.length < certificate.min_length
        right = lead(features, nodes.state) > 0
        _demand(np.all(right | early), "a logit may have the wrong sign")
        if not raises:
            return nodes
        rejects = model.lead(features, 0 * nodes.state) > 0
        return nodes._replace(state=np.where(rejects | early, nodes.state, raised[nodes.state]))

    def read(nodes: Nodes) -> Nodes:
        _demand(all(len(t) == symbols for t in nodes.trees), "a tree misses a symbol")
        before = sets.refresh(nodes.hidden) if correlated else nodes.hidden
        hidden, features = map(flatten, model.step(before))
        length = np.minimum(nodes.length + 1, certificate.min_length).repeat(symbols)
        trees, age = [child for tree in nodes.trees for child in tree], nodes.age.repeat(symbols)
        after = Nodes(hidden, transitions[nodes.state].ravel(), length, trees, age + 1)
        return signed(after, features)

    def cut(nodes: Nodes) -> Nodes:
        whole = (0 <= t["cut"] < size and len(t["halves"]) == 2 for t in nodes.trees)
        _demand(all(whole), "a cut misses a half, or names no coordinate")
        pivots = np.array([t["cut"] for t in nodes.trees])
        if "at" in nodes.trees[0]:
            hidden = sets.clip(nodes.hidden, pivots, np.array([t["at"] for t in nodes.trees]))
        else:
            hidden = sets.halve(nodes.hidden, pivots)
        trees = [half for tree in nodes.trees for half in tree["halves"]]
        state, length, age = (array.repeat(2) for array in (nodes.state, nodes.length, nodes.age))
        return Nodes(flatten(hidden), state, length, trees, age)

    def without_leaves(nodes: Nodes) -> Nodes:
        over = free[nodes.state] | (nodes.age >= horizon)
        nodes = nodes.take(np.flatnonzero(~over)) if over.any() else nodes
        named = [tree for tree in nodes.trees if isinstance(tree, int)]
        _demand(all(0 <= number < len(boxes) for number in named), "a leaf names a missing box")
        leaf = np.array([isinstance(tree, int) for tree in nodes.trees], bool)
        state, length, age = nodes.state[leaf], nodes.length[leaf], nodes.age[leaf]
        least, most = nodes.hidden.low[leaf, 0], nodes.hidden.high[leaf, 0]
        same = (states[named] == state) | (states[named] == raised[state])
        _demand(np.all(same), "a leaf names a box of another automaton state")
        _demand(np.all(lengths[named] >= length), "a leaf names a box of a smaller length")
        _demand(np.all(ages[named] <= age), "a leaf names a box of a greater age")
        _demand(np.all(low[named] <= least), "a leaf's hidden states may lie below its box")
        _demand(np.all(most <= high[named]), "a leaf's hidden states may lie above its box")
        return nodes.take(np.flatnonzero(~leaf))

    trees = [box.tree for box in boxes]
    roots = Nodes(sets.box(low[:, None], high[:, None]), states, lengths, trees, ages)
    if certificate.min_length == 0:
        if (features := model.empty()) is None:
            raise Invalid("the model's answer on the empty word is not known")
        empty = signed(roots.take(np.array([0])), features)
        _demand(empty.state[0] == states[0], "box 0 overlooks that the empty word is accepted")
    waiting = list(_batches([roots], symbols, correlated))
    while waiting:
        _keep_to(deadline)
        nodes = waiting.pop()
        kinds = np.array([0 if isinstance(t, list) else 1 + ("at" in t) for t in nodes.trees])
        chosen = [np.flatnonzero(kinds == kind) for kind in range(3)]
        children = [
            without_leaves(follow(nodes if len(some) == len(kinds) else nodes.take(some)))
            for follow, some in zip((read, cut, cut), chosen, strict=True)
            if len(some)
        ]
        for _, alike in groupby(children, lambda part: part.hidden.generators.shape[-1]):
            waiting.extend(_batches(list(alike), symbols, correlated))


def flatten(x: Zonotope) -> Zonotope:
    """(nodes, children, n) as (nodes children, 1, n)."""
    return Zonotope(
        *(array.reshape(len(array) * array.shape[1], 1, *array.shape[2:]) for array in x)
    )


def _batches(parts: list[Nodes], symbols: int, correlated: bool) -> Iterator[Nodes]:
    """The same nodes, regrouped."""
    arrays = [(*part.hidden, part.state, part.length, part.age) for part in parts]
    columns = zip(*arrays, strict=True)
    *hidden, state, length, age = arrays[0] if len(parts) == 1 else map(np.concatenate, columns)
    trees = [tree for part in parts for tree in part.trees]
    rows, generators = parts[0].hidden.generators.shape[-2:]
    size = max(1, _BATCH // (rows * (rows + generators if correlated else 8) * symbols))
    for first in range(0, len(trees), size):
        cut = slice(first, first + size)
        some = Zonotope(*(array[cut] for array in hidden))
        yield Nodes(some, state[cut], length[cut], trees[cut], age[cut])


def _keep_to(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


def _demand(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise Invalid(fault)
