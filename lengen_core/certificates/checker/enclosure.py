"""A graph's operations applied to zonotopes of states, with the arithmetic of `arithmetic.py`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.arithmetic import UNIT, Array, Zonotope
from lengen_core.certificates.checker.claims import Claim
from lengen_core.rnn.reading.graphs.graph import Graph, Operation, Program, joined

Flags = NDArray[np.bool_]


class Enclosure:
    """Sets that hold whatever a graph can compute. Its methods raise `OutOfRange`."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.rows = graph, graph.rows
        numbers = [graph.head, *(a for line in graph.step.operations for a in line.data)]
        if graph.roundings > sets.MAX_TERMS or not all(
            np.abs(a).max() < sets.HUGE for a in numbers
        ):
            raise sets.OutOfRange
        last = graph.start.operations[graph.start.results[0] - 1]
        if last.kind == "table":
            self.start = _hull(last.data[0][0])
        else:
            first = _constant(graph.start)
            self.start = first.low[0], first.high[0]
        self.small = _small(graph.start, np.zeros(0, bool))[graph.start.results[0]]
        """The coordinates that stay within [-1, 1] on every word."""
        while True:
            self._flags = _small(graph.step, self.small)
            kept = self.small & self._flags[graph.step.results[0]]
            if np.array_equal(kept, self.small):
                break
            self.small = kept
        self._known: dict[int, Zonotope] = {}

    def step(self, state: Zonotope) -> tuple[Zonotope, Zonotope]:
        """From (nodes, 1, n), the next states and what the head reads: (nodes, symbols, ...)."""
        values = [state]
        for number, line in enumerate(self.graph.step.operations, 1):
            value = self._known.get(number) or _apply(line, [values[i] for i in line.inputs])
            if line.kind == "mix":
                edge = np.where(self._flags[number], 1.0, np.inf)
                low, high = np.maximum(value.low, -edge), np.minimum(value.high, edge)
                value = value._replace(low=low, high=high)
            if value.generators.ndim < state.generators.ndim:  # the state has no part in it
                self._known[number] = value
            values.append(value)
        shape = len(state.centre), len(self.graph.alphabet), state.generators.shape[-1]
        after, features = (_spread(values[i], *shape) for i in self.graph.step.results)
        return after, features

    def empty(self) -> Zonotope | None:
        """What the head reads on the empty word, as (1, 1, features)."""
        return self.graph.empty and _spread(_constant(self.graph.empty), 1, 1, 1)

    def difference(self, features: Zonotope, first: int, others: NDArray[np.int64]) -> Zonotope:
        """The logit of one class less that of each of some others."""
        sizes = np.abs(self.rows[first]) + np.abs(self.rows[others])
        return self._head(features, self.rows[first] - self.rows[others], sizes)

    def _head(self, features: Zonotope, rows: Array, sizes: Array) -> Zonotope:
        size = features.magnitude @ sizes[:, :-1].T + sizes[:, -1]
        if not np.all(size < sets.HUGE):
            raise sets.OutOfRange
        return sets.linear(rows[:, :-1], rows[:, -1], features, self.graph.roundings * UNIT * size)

    def lead_under(self, claim: Claim) -> Callable[[Zonotope, NDArray[np.int64]], Array]:
        """From sets and the claim's states, bounds that are positive only where it is met."""
        asked = np.array(claim.allowed or claim.wanted)
        tasks = {"next-set": self._lead_of_set, "next-symbol": self._lead_of_symbol}
        lead = tasks[claim.name] if claim.allowed else self.lead
        return lambda features, states: lead(features, asked[states])

    def _lead_of_set(self, features: Zonotope, allowed: Flags) -> Array:
        """How far every allowed output is above zero, and every other below."""
        logits = self._head(features, self.rows, np.abs(self.rows))
        lead = np.where(allowed, logits.low[:, 0], -logits.high[:, 0]).min(1)
        return np.where(allowed.any(1), lead, np.inf)

    def _lead_of_symbol(self, features: Zonotope, allowed: Flags) -> Array:
        """How far each output that is not allowed lies below some allowed one."""
        every = np.arange(len(self.rows))
        leads = np.stack([self.difference(features, i, every).low[:, 0] for i in every.tolist()], 1)
        best = np.where(allowed[:, :, None], leads, -np.inf).max(1)
        lead = np.where(allowed, np.inf, best).min(1)
        return np.where(allowed.any(1), lead - self.graph.margin, np.inf)

    def lead(self, features: Zonotope, classes: NDArray[np.int64]) -> Array:
        """For each set (nodes, 1, features), a lower bound on its class's lead over all others.

        The graph's `margin` is taken off. A negative class leads by infinity.
        """
        return self._lead(features, classes) - self.graph.margin

    def _lead(self, features: Zonotope, classes: NDArray[np.int64]) -> Array:
        lead, every = np.where(classes < 0, np.inf, -np.inf), np.arange(len(self.rows))
        if len(every) == 2:
            value = self.difference(features, 1, every[:1])
            both = -value.high.ravel(), value.low.ravel()
            return np.where(classes == 0, both[0], np.where(classes == 1, both[1], lead))
        for wanted in np.intersect1d(classes, every).tolist():
            chosen = classes == wanted
            some = Zonotope(*(array[chosen] for array in features))
            lead[chosen] = self.difference(some, wanted, every[every != wanted]).low.min((1, 2))
        return lead


def _apply(line: Operation, x: list[Zonotope]) -> Zonotope:
    match line.kind:
        case "table":
            fixed = sets.box(*_hull(line.data[0]))
            return fixed._replace(generators=np.zeros((fixed.centre.shape[-1], 1)))
        case "take":
            (index,), parts = line.data, [[*part] for part in zip(*x, strict=True)]
            generators = joined(parts.pop(1), -2)[..., index, :]
            centre, *others = (joined(part, -1)[..., index] for part in parts)
            return Zonotope(centre, generators, *others)
        case "affine":
            return sets.affine(list(zip(line.data, x, strict=True)), line.roundings)
        case "sigmoid":
            return sets.tanh(x[0], 0.5)
        case "tanh" | "relu" | "multiply" | "mix" | "square":
            exact: Zonotope = getattr(sets, line.kind)(*x)
            return exact
    return sets.monotone(line.kind, *x)


def _constant(program: Program) -> Zonotope:
    """The result of a program that reads no state."""
    values = [sets.box(*np.zeros((2, 0)))]
    for line in program.operations:
        values.append(_apply(line, [values[i] for i in line.inputs]))
    return values[program.results[0]]


def _hull(values: Array) -> tuple[Array, Array]:
    """A constant may be rounded to float32 before it is used."""
    rounded = values.astype(np.float32)
    return np.minimum(values, rounded), np.maximum(values, rounded)


def _small(program: Program, state: Flags) -> list[Flags]:
    """Which entries of each value lie in [-1, 1], given which of the state's do.

    Rounding to nearest cannot carry a product or a mix of two such numbers out of it.
    """
    flags = [state]
    for kind, inputs, data, _ in program.operations:
        x = [flags[i] for i in inputs]
        if kind == "table":
            flags.append(np.all(np.abs(data[0]) <= 1, axis=0))
        elif kind == "take":
            flags.append(np.concatenate(x)[data[0]])
        elif kind in ("multiply", "mix"):
            flags.append(np.all(x, axis=0))
        else:
            flags.append(np.full(len(data[0] if data else x[0]), kind in ("tanh", "sigmoid")))
    return flags


def _spread(x: Zonotope, nodes: int, symbols: int, generators: int) -> Zonotope:
    """The same with every array at its full shape."""
    shape = nodes, symbols, x.centre.shape[-1]
    full = [(*shape, generators) if array is x.generators else shape for array in x]
    return Zonotope(
        *(a if a.shape == s else np.broadcast_to(a, s) for a, s in zip(x, full, strict=True))
    )
