"""A C-RASP program as neurons, and the length up to which float32 computes them rightly.

The construction follows Yang and Chiang (arXiv 2404.04393). A start marker comes first, so uniform
attention at position n gives a count times u = 1/(n + 1), and the marker's own count gives u. A
count is a linear form in such neurons, and a Boolean is exactly 0 or 1. For a whole number d,

    r = relu(9u/16 − d·u)    is 0 if d > 0, and otherwise above u/2;
    y = relu(u/16 − r)       is u/16 or 0;
    p = relu(norm(u/16 − 2y))    is 0 or 1, as the norm of pairs ±u/16 is ±1;
    relu(1 − 2p)             is the Boolean d > 0.

This is exact in real numbers at every length. In floats it stays exact, to the last bit, as long as
r's argument errs by at most 7u/16: then r is 0 or at least u/8, the next two steps only halve and
double the computed u, and the last ReLU absorbs the norm's rounding. So errors never pass through a
comparison, attention sums only zeros and ones, which is exact below 2²⁴, and depth costs nothing.

Between comparisons each neuron carries bounds a + b·u on its size and on its error. A sum of k
terms, in any order, errs by at most kε/(1 − kε) of their total size, where ε = 2⁻²⁴. The *horizon*
is the longest n at which every comparison meets its bound.
"""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp.program import Program

EPSILON = 2.0**-24
LONGEST = 2**24 - 1
"""Beyond this length float32 cannot count."""
MEAN_ROUNDINGS = 4
"""Allowed to attention for dividing an exact sum by the exact number of positions."""
BIAS = -1

AffineForm = dict[int, float]
"""A weight for each neuron, and for `BIAS`."""
Kind = Literal["input", "mean", "relu", "norm"]
_Bound = NDArray[np.float64]
_Literal = tuple[int, bool]
_Boolean = tuple[frozenset[_Literal], bool]
"""A conjunction, or its negation. It gets a neuron only where one is needed."""
_ZERO, _ONE, _U = np.zeros(2), np.array([1.0, 0.0]), np.array([0.0, 1.0])


class Neuron(NamedTuple):
    """A function of a form. It is never negative, and `time` is its layer and its step there."""

    kind: Kind
    form: AffineForm
    time: tuple[int, int]
    size: _Bound
    error: _Bound


class Circuit:
    """The neurons of a program. The first ones are the symbols and the marker, one-hot."""

    def __init__(self, program: Program) -> None:
        self.marker = len(program.alphabet)
        self.neurons = [Neuron("input", {}, (0, 0), _ONE, _ZERO)] * (self.marker + 1)
        self._known: dict[tuple[Kind, frozenset[tuple[int, float]]], int] = {}
        self._horizons: dict[int, float] = {}
        self.unit = self._add("mean", {self.marker: 1}, _U, MEAN_ROUNDINGS * EPSILON * _U)
        self.logit = _sum((2, self._form(self._translate(program))), (-1, {BIAS: 1}))
        needed = {*range(self.marker + 1), *self.logit}
        for index in reversed(range(len(self.neurons))):
            if index in needed:
                needed.update(self.neurons[index].form)
        self.used = sorted(needed - {BIAS})
        self.horizon = int(max(0, min(self._horizons.get(i, LONGEST) for i in self.used)))

    def _translate(self, program: Program) -> _Boolean:
        truths: dict[int, _Boolean] = {}
        counts: dict[int, AffineForm] = {}
        for i, (operation, operands, letter) in enumerate(program.steps):
            match operation, *operands:
                case ("symbol",):
                    truths[i] = frozenset({(program.alphabet.index(letter), True)}), True
                case ("true",):
                    truths[i] = frozenset(), True
                case "not", int(p):
                    truths[i] = truths[p][0], not truths[p][1]
                case "and", int(p), int(q):
                    truths[i] = self._conjuncts(truths[p]) | self._conjuncts(truths[q]), True
                case "sign", int(c):
                    truths[i] = self._positive(counts[c])
                case ("one",):
                    counts[i] = {self.unit: 1}
                case "count", int(p):
                    counts[i] = self._count(truths[p])
                case "if", int(p), int(c), int(d):
                    gated = self._gate(truths[p], _sum((1, counts[c]), (-1, counts[d])))
                    counts[i] = _sum((1, counts[d]), (1, gated))
                case "add" | "subtract", int(c), int(d):
                    counts[i] = _sum((1, counts[c]), (1 if operation == "add" else -1, counts[d]))
                case "min" | "max", int(c), int(d):
                    counts[i] = self._extreme(1 if operation == "max" else -1, counts[c], counts[d])
                case _:
                    raise AssertionError(f"no translation of {operation}")
        return truths[program.output]

    def _literal(self, boolean: _Boolean) -> _Literal:
        conjuncts, holds = boolean
        if len(conjuncts) <= 1:
            neuron, positive = next(iter(conjuncts), (BIAS, True))
            return neuron, positive == holds
        terms = ((1, _as_form(literal)) for literal in sorted(conjuncts))
        return self._add("relu", _sum(*terms, (1 - len(conjuncts), {BIAS: 1}))), holds

    def _conjuncts(self, boolean: _Boolean) -> frozenset[_Literal]:
        return boolean[0] if boolean[1] else frozenset({self._literal(boolean)})

    def _form(self, boolean: _Boolean) -> AffineForm:
        return _as_form(self._literal(boolean))

    def _count(self, boolean: _Boolean) -> AffineForm:
        conjuncts = self._conjuncts(boolean)
        if not any(positive and 0 <= neuron < self.marker for neuron, positive in conjuncts):
            conjuncts |= {(self.marker, False)}
        value = self._form((conjuncts, True))
        return {self._add("mean", value, _ONE, MEAN_ROUNDINGS * EPSILON * _ONE): 1}

    def _positive(self, count: AffineForm) -> _Boolean:
        if count.keys() <= {self.unit}:
            return frozenset(), count.get(self.unit, 0) > 0
        argument = _sum((9 / 16, {self.unit: 1}), (-1, count))
        absolute, relative = self._error(argument)
        r = self._add("relu", argument)
        self._horizons[r] = min(LONGEST, (7 / 16 - relative) / (absolute + EPSILON**2) - 1)
        y = self._add("relu", {self.unit: 1 / 16, r: -1})
        p = self._add("norm", {self.unit: 1 / 16, y: -2})
        return frozenset({(self._add("relu", {BIAS: 1, p: -2}), True)}), True

    def _gate(self, condition: _Boolean, count: AffineForm) -> AffineForm:
        """The count where the condition holds, and 0 elsewhere: its two signs, each pushed down."""
        size, off = self._size(count), self._form((condition[0], not condition[1]))
        push = -math.ceil(size.sum()), off
        signs = sorted({1 if weight > 0 else -1 for weight in count.values()})
        return _sum(*((s, self._relu(_sum((s, count), push), size)) for s in signs))

    def _extreme(self, sign: int, first: AffineForm, second: AffineForm) -> AffineForm:
        small, large = sorted((first, second), key=lambda form: self._size(form).sum())
        gap = _sum((sign, large), (-sign, small))
        return _sum((1, small), (sign, self._relu(gap, self._size(gap))))

    def _relu(self, form: AffineForm, size: _Bound) -> AffineForm:
        """A neuron that is part of a count, and so is rounded."""
        return {self._add("relu", form, size, self._error(form)): 1} if form else {}

    def _add(self, kind: Kind, form: AffineForm, size: _Bound = _ONE, error: _Bound = _ZERO) -> int:
        """A neuron's number. By default it is a Boolean, or read only on the way to one."""
        key = kind, frozenset(form.items())
        if key not in self._known:
            layer, step = max((n.time for _, n in self._terms(form)), default=(0, 0))
            time = (layer + 1, 0) if kind == "mean" else (layer, step + 1)
            self._known[key] = len(self.neurons)
            self.neurons.append(Neuron(kind, form, time, size, error))
        return self._known[key]

    def _terms(self, form: AffineForm) -> Iterable[tuple[float, Neuron]]:
        """The sizes of the weights, with their neurons. The bias is bounded as an input is."""
        return ((abs(weight), self.neurons[max(i, 0)]) for i, weight in form.items())

    def _size(self, form: AffineForm) -> _Bound:
        return sum((weight * neuron.size for weight, neuron in self._terms(form)), _ZERO)

    def _error(self, form: AffineForm) -> _Bound:
        inherited = sum((weight * neuron.error for weight, neuron in self._terms(form)), _ZERO)
        share = len(form) * EPSILON  # the compiler refuses weights that would be rounded
        return (inherited + share / (1 - share) * (self._size(form) + inherited)) * (1 + EPSILON)


def fits_float32(form: AffineForm) -> bool:
    """Whether float32 holds each weight exactly."""
    return all(float(np.float32(weight)) == weight for weight in form.values())


def _as_form(literal: _Literal) -> AffineForm:
    neuron, positive = literal
    return {neuron: 1} if positive else _sum((1, {BIAS: 1}), (-1, {neuron: 1}))


def _sum(*terms: tuple[float, AffineForm]) -> AffineForm:
    total: AffineForm = {}
    for factor, form in terms:
        for neuron, weight in form.items():
            total[neuron] = total.get(neuron, 0) + factor * weight
    return {neuron: weight for neuron, weight in total.items() if weight}
