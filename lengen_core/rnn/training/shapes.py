"""A trainable network as one flat vector of parameters."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError
from lengen_core.rnn.network import GATES, Cell, Network

MAX_HIDDEN = 1024
Flat = NDArray[np.float32]


class Parameters(ABC):
    """What a flat vector of parameters holds."""

    @property
    @abstractmethod
    def parts(self) -> dict[str, tuple[int, ...]]:
        """The shape of each array, in the order in which the flat vector holds them."""

    @abstractmethod
    def network(self, flat: Flat) -> Network:
        """The network that a flat vector describes."""

    @property
    def size(self) -> int:
        """The number of parameters."""
        return sum(map(math.prod, self.parts.values()))

    def split(self, flat: Any) -> dict[str, Any]:
        """Views of an array or tensor of shape (..., size), by name."""
        views, at = {}, 0
        for name, part in self.parts.items():
            views[name] = flat[..., at : at + math.prod(part)].reshape(*flat.shape[:-1], *part)
            at += math.prod(part)
        return views


@dataclass(frozen=True)
class Shape(Parameters):
    """A cell of `hidden` units fed one-hot symbols, with one logit and a zero start state."""

    cell: Cell
    hidden: int
    alphabet: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.cell not in GATES:
            raise InputError(f"unknown cell {self.cell!r}; choose {', '.join(GATES)}")
        if not isinstance(self.hidden, int) or not 1 <= self.hidden <= MAX_HIDDEN:
            raise InputError(f"hidden must be from 1 to {MAX_HIDDEN}, not {self.hidden!r}")

    @property
    def parts(self) -> dict[str, tuple[int, ...]]:
        """The arrays of a `Network`, in the order in which the flat vector holds them."""
        rows = GATES[self.cell] * self.hidden
        return {
            "weight_ih": (rows, len(self.alphabet)),
            "weight_hh": (rows, self.hidden),
            "bias_ih": (rows,),
            "bias_hh": (rows,),
            "head_weight": (1, self.hidden),
            "head_bias": (1,),
        }

    def initial(self, seed: int, kind: str = "uniform") -> Flat:
        """The first weights. `uniform` is PyTorch's default, all within 1/sqrt(H) of zero.

        `normal` has zero biases, and weights whose variance is one over the number of their inputs.
        """
        if kind == "uniform":
            bound = self.hidden**-0.5
            return np.random.default_rng(seed).uniform(-bound, bound, self.size).astype(np.float32)
        flat = np.random.default_rng(seed).standard_normal(self.size).astype(np.float32)
        for part in self.split(flat).values():
            part *= part.shape[1] ** -0.5 if part.ndim == 2 else 0
        return flat

    def network(self, flat: Flat) -> Network:
        """The network that a flat vector describes."""
        inputs = np.eye(len(self.alphabet), dtype=np.float32)
        start = np.zeros(self.hidden * (2 if self.cell == "lstm" else 1), dtype=np.float32)
        return Network(self.cell, self.alphabet, inputs, start=start, **self.split(flat.copy()))
