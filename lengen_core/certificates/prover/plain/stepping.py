"""A graph running beside a claim's automaton, with the checker's zonotopes."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.arithmetic import Zonotope
from lengen_core.certificates.checker.certificate import Box, Node
from lengen_core.certificates.checker.enclosure import Enclosure
from lengen_core.certificates.checker.validation import flatten
from lengen_core.certificates.product import Array, Integers, tagged
from lengen_core.certificates.prover.plain.partition import Metric
from lengen_core.certificates.question import Subject
from lengen_core.rnn.reading.graphs.cells import graph_of
from lengen_core.rnn.reading.graphs.graph import Graph

_ENTRIES = 400_000
"""Generator entries handled at once."""


class Stepper:
    """Sets of states with their tags (`product.py`), moved a symbol at a time."""

    def __init__(self, subject: Subject, budget: Budget) -> None:
        model, claim, min_length, _ = subject
        graph = model if isinstance(model, Graph) else graph_of(model)
        self.graph, self.model, self.budget = graph, Enclosure(graph), budget
        empty = self.model.empty() if min_length == 0 else None
        accepts = empty is not None and not self.model.lead(empty, np.array([0]))[0] > 0
        self.tags, table = tagged(claim, min_length, accepts, budget)
        self.after, self.raised = table[:, :-1], table[:, -1]
        self.states, lengths = np.transpose(self.tags)
        self.early, self.free = lengths < min_length, np.array(claim.free)[self.states]
        self.lead = self.model.lead_under(claim)
        self.edges = np.where(self.model.small, 1.00001, np.inf)
        self.symbols, n = len(graph.alphabet), len(self.edges)
        self.deepest = max(1, min(40, sets.MAX_TERMS // n, int(62 / math.log2(self.symbols + 1))))
        self.batch = max(64, min(8192, 4_000_000 // (n * n)))
        """Nodes in all the trees that grow at once."""
        self._width = 2 * n + sum(
            len(o.data[0]) for o in graph.step.operations if o.kind == "affine"
        )

    def read(
        self, hidden: Zonotope, tags: Integers
    ) -> tuple[Zonotope, Integers, NDArray[np.bool_]]:
        """The sets and tags after each symbol, and which are surely classified rightly."""
        n, columns = hidden.generators.shape[-2:]
        size = max(1, _ENTRIES // (self._width * (n + columns) * self.symbols))
        parts = [
            self._read(
                Zonotope(*(array[first : first + size] for array in hidden)),
                tags[first : first + size],
            )
            for first in range(0, len(tags), size)
        ]
        *arrays, after, right = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Zonotope(*arrays), after, right

    def _read(self, hidden: Zonotope, tags: Integers) -> tuple[Any, ...]:
        self.budget.check()
        n, columns = hidden.generators.shape[-2:]
        work = len(tags) * self.symbols * self._width * (n + columns + 60)
        self.budget.charge(7e-4 + 6e-5 * len(self.graph.step.operations) + 2.5e-9 * work)
        after = self.after[tags].ravel()
        try:
            moved, features = map(flatten, self.model.step(sets.refresh(hidden)))
            right = self.early[after] | (self.lead(features, self.states[after]) > 1e-9)
            if np.any(self.raised[after] != after):
                after = np.where(
                    self.model.lead(features, 0 * after) > 1e-9, after, self.raised[after]
                )
        except sets.OutOfRange:
            if len(tags) > 1:
                halves = np.array_split(np.arange(len(tags)), 2)
                parts = [
                    self._read(Zonotope(*(a[half] for a in hidden)), tags[half]) for half in halves
                ]
                return tuple(map(np.concatenate, zip(*parts, strict=True)))
            moved = Zonotope(*(array.repeat(self.symbols, 0) for array in sets.refresh(hidden)))
            right = np.zeros(self.symbols, bool)
        return *moved, after, right

    def corners(self, hidden: Zonotope, tags: Integers) -> tuple[Array, Array]:
        """Each set's bounds, with slack for sums taken in another order.

        Where nothing is ever asked again the checker looks no further, so one point stands for all.
        """
        low, high = hidden.low[:, 0], hidden.high[:, 0]
        slack = 1e-9 * (1 + np.abs(low) + np.abs(high))
        kept = ~self.free[tags, None]
        return (low - slack) * kept, (high + slack) * kept

    def box(
        self, tag: int, low: Array, high: Array, ends: Mapping[tuple[int, int], Node], age: int = 0
    ) -> Box:
        """A box whose branches end as `ends` says, for each word as a number and its length."""

        def branches(word: int, depth: int) -> list[Node]:
            words = range(word * self.symbols, (word + 1) * self.symbols)
            return [ends[w, depth] if (w, depth) in ends else branches(w, depth + 1) for w in words]

        state, length = self.tags[tag]
        corners = {"low": low.tolist(), "high": high.tolist()}
        return Box(state=state, length=length, tree=branches(0, 1), age=age, **corners)

    @cached_property
    def metric(self) -> Metric:
        """Weights by how far a nudge to each coordinate moves the next states and logits."""
        graph, n, random = self.graph, len(self.edges), np.random.default_rng(0)
        count = max(2, min(32, 4096 // n))
        mixes = random.dirichlet(np.full(self.symbols, 0.5), count)
        words = np.array([random.choice(self.symbols, 16, p=mix) for mix in mixes]).T
        states, seen = np.tile(graph.origin, (count, 1)), []
        for step, symbols in enumerate(words[:12]):
            moved = graph.follow(states, symbols)[0]
            states = np.where(np.arange(count)[:, None] % 12 >= step, moved, states)
            seen.append(states)
        typical = np.nan_to_num(np.median(np.abs(seen), axis=(0, 1)))
        scales = np.where(self.model.small, np.inf, np.clip(typical, 1, 1e6))
        nudged = states[:, None] + 1e-5 * np.eye(n + 1, n)
        effect = np.zeros(n)
        for symbols in words[12:15]:
            nudged, logits = graph.follow(nudged, symbols[:, None])
            for values in (nudged / (1 + np.abs(nudged) / scales), logits):
                moves = np.nan_to_num(np.abs(values[:, :-1] - values[:, -1:])).sum(axis=(0, 2))
                effect += moves / (moves.sum() + 1e-30)
        weights = effect / (effect.mean() + 1e-30) + 0.1
        self.budget.charge(3e-3)
        return Metric(weights / weights.sum(), scales)
