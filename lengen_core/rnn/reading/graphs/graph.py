"""The one description of a step, which the checker encloses and the plain prover searches.

A `Program` is a list of operations on vectors. Value 0 is the state, and operation i gives value
i + 1 from the values that its `inputs` name.

    table      data[0], a row for each symbol or one row for all
    take       the entries data[0] of the inputs laid end to end
    affine     the sum of data[k] times input k, where a vector stands for a diagonal matrix
    multiply   x y
    mix        z x + (1 - z) y, for a sigmoid z
    and the `FUNCTIONS` of one argument.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    "relu": lambda x: np.maximum(x, 0),
    "square": np.square,
    "exp": np.exp,
    "log": np.log,
    "softplus": lambda x: np.logaddexp(x, 0),
    "normal": lambda x: import_module("scipy.special").ndtr(x),
    "sqrt": np.sqrt,
    "reciprocal": np.reciprocal,
}
"""`normal` is the Gaussian distribution function, which GELU multiplies by."""


class Operation(NamedTuple):
    """One line of a program."""

    kind: str
    inputs: tuple[int, ...]
    data: tuple[NDArray[Any], ...] = ()
    roundings: int = 0
    """Of an affine map: the most float32 roundings that any of its terms meets."""


class Program(NamedTuple):
    """Operations, and the numbers of the values that are returned."""

    operations: tuple[Operation, ...]
    results: tuple[int, ...]

    def run(self, state: Array, symbols: Any = 0) -> list[Array]:
        """The results in plain float64, on states (..., n) and the indices of symbols (...)."""
        values = [state]
        for kind, inputs, data, _ in self.operations:
            x = [values[i] for i in inputs]
            if kind == "table":
                value = data[0][symbols if len(data[0]) > 1 else 0]
            elif kind == "take":
                value = joined(x, -1)[..., data[0]]
            elif kind == "affine":
                value = sum(v @ w.T if w.ndim == 2 else v * w for w, v in zip(data, x, strict=True))
            elif kind == "multiply":
                value = x[0] * x[1]
            elif kind == "mix":
                value = x[2] + x[0] * (x[1] - x[2])
            else:
                value = FUNCTIONS[kind](*x)
            values.append(value)
        shape = np.broadcast_shapes(state.shape[:-1], np.shape(symbols))
        return [np.broadcast_to(values[i], (*shape, values[i].shape[-1])) for i in self.results]


@dataclass(frozen=True, eq=False)
class Graph:
    """A classifier with a state of fixed size."""

    alphabet: tuple[str, ...]
    start: Program
    """From nothing to the start state."""
    step: Program
    """From a state and a symbol to the next state, and to what the head then reads."""
    head: Array
    """(logits, features + 1): the last affine map, its bias last. Kept apart from the step, it lets
    the difference of two logits be bounded as one sum."""
    roundings: int
    """The head's."""
    empty: Program | None = None
    """From nothing to what the head reads on the empty word, if the model answers it."""
    assumes: str = ""
    """What the reading of the model takes on trust, as a sentence."""
    margin: float = 0.0
    """The lead that a logit needs to outlast a last softmax or sigmoid."""

    @property
    def rows(self) -> Array:
        """The head with a row for each class: a lone logit is compared with zero."""
        return self.head if len(self.head) > 1 else np.vstack([0 * self.head, self.head])

    @property
    def origin(self) -> Array:
        """The start state, in float64."""
        return self.start.run(np.zeros(0))[0]

    def follow(self, states: Array, symbols: Any) -> tuple[Array, Array]:
        """The states after one more symbol, and a logit for each class. Plain float64."""
        after, features = self.step.run(states, symbols)
        return after, features @ self.rows[:, :-1].T + self.rows[:, -1]

    @property
    def digest(self) -> str:
        """A SHA-256 digest of everything that decides the answers on non-empty words."""
        digest = hashlib.sha256(repr(self.alphabet).encode() + self.head.astype("<f8").tobytes())
        for kind, inputs, data, _ in (*self.start.operations, *self.step.operations):
            digest.update(repr((kind, inputs)).encode())
            digest.update(b"".join(array.astype("<f8").tobytes() for array in data))
        return digest.hexdigest()


def joined(arrays: list[NDArray[Any]], axis: int) -> NDArray[Any]:
    """Arrays laid end to end along a negative axis, and broadcast along the others."""
    if len(arrays) == 1:
        return arrays[0]
    moved = [np.moveaxis(array, axis, -1) for array in arrays]
    shape = np.broadcast_shapes(*(array.shape[:-1] for array in moved))
    full = [np.broadcast_to(array, (*shape, array.shape[-1])) for array in moved]
    return np.concatenate([np.moveaxis(array, -1, axis) for array in full], axis)
