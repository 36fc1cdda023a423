"""A recurrent classifier as plain arrays, in PyTorch's layout.

An Elman network is the switched system h -> tanh(W_hh h + u_x), one map for each symbol x,
and accepts a word when the logit w.h + b after its last symbol is positive.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError
from lengen_core.languages.specification import Automaton

Cell = Literal["elman", "gru", "lstm"]
Floats = NDArray[np.floating[Any]]
Target = TypeVar("Target", bound=Automaton)

GATES: dict[str, int] = {"elman": 1, "gru": 3, "lstm": 4}


@dataclass(frozen=True, eq=False)
class Network:
    """One recurrent layer and a linear head, with G gates, H units and inputs of size D."""

    cell: Cell
    alphabet: tuple[str, ...]
    inputs: Floats
    """(symbols, D): the vector fed for each symbol (one-hot rows, a bit or an embedding)."""
    weight_ih: Floats
    """(G H, D), gates in PyTorch's order."""
    weight_hh: Floats
    """(G H, H)"""
    bias_ih: Floats
    """(G H,)"""
    bias_hh: Floats
    """(G H,)"""
    head_weight: Floats
    """(1, H), or (C, H) when the largest of C logits is the class. Class 1 of two accepts."""
    head_bias: Floats
    """(1,) or (C,)"""
    start: Floats
    """(H,), or (2 H,) for an LSTM: h, then c."""
    nonlinearity: Literal["tanh", "relu"] = "tanh"
    assumes: str = ""
    """If it was read from a module's `forward`: what that takes on trust, as a sentence."""
    lead: float = 0.0
    """By how much a logit must win in a proof, to outlast a last sigmoid, softmax or threshold."""

    def __post_init__(self) -> None:
        if self.cell not in GATES:
            raise InputError(f"unknown cell {self.cell!r}; choose {', '.join(GATES)}")
        if self.nonlinearity not in (("tanh", "relu") if self.cell == "elman" else ("tanh",)):
            raise InputError(
                f"the nonlinearity {self.nonlinearity!r} does not fit this {self.cell} cell"
            )
        if len(set(self.alphabet)) < max(len(self.alphabet), 1):
            raise InputError("a network's alphabet must list one or more distinct symbols")
        size, width = (np.shape(a)[-1:] or (0,) for a in (self.weight_hh, self.inputs))
        rows, logits = GATES[self.cell] * size[0], np.size(self.head_bias) or 1
        shapes = {
            "inputs": (len(self.alphabet), *width),
            "weight_hh": (rows, *size),
            "weight_ih": (rows, *width),
            "bias_ih": (rows,),
            "bias_hh": (rows,),
            "head_weight": (logits, *size),
            "head_bias": (logits,),
            "start": (size[0] * (2 if self.cell == "lstm" else 1),),
        }
        for name, shape in shapes.items():
            value = getattr(self, name)
            real = isinstance(value, np.ndarray) and value.dtype in (np.float32, np.float64)
            if not real or value.shape != shape or not value.size:
                raise InputError(f"{name} must be a float32 or float64 array of shape {shape}")

    def __str__(self) -> str:
        """What it was taken to be, including what a state dict does not record."""
        cell = {"elman": f"{self.nonlinearity} Elman", "gru": "GRU", "lstm": "LSTM"}[self.cell]
        vectors, order = self.inputs, ", ".join(self.alphabet)
        if vectors.shape[1] == 1:
            fed = f"symbols {order} fed as {', '.join(f'{value:g}' for value in vectors[:, 0])}"
        elif np.isin(vectors, (0, 1)).all() and (vectors.sum(axis=1) == 1).all():
            fed = f"one-hot symbols in the order {order}"
        else:
            fed = f"embedded symbols in the order {order}"
        start = "a given start state" if self.start.any() else "a zero start state"
        accepts = "a positive logit" if len(self.head_weight) == 1 else "a larger second logit"
        rule = f"{accepts} accepts"
        if (classes := len(self.head_weight)) > 2:
            rule = f"the largest of {classes} logits is the class"
        rule += " (its threshold is part of the bias)" * bool(self.lead and not self.assumes)
        units = f"{self.hidden} unit{'s' * (self.hidden > 1)}"
        head = "the head straight on the last state"
        return f"{cell} network of {units}, {fed}, {start}, {head}; {rule}"

    @property
    def hidden(self) -> int:
        """The number of hidden units, H."""
        return int(self.weight_hh.shape[1])

    @property
    def classes(self) -> int:
        """The number of outputs."""
        return len(self.head_bias)

    @property
    def normalised(self) -> bool:
        """Whether the module that it was read from squashes these outputs."""
        return self.lead > 0

    @property
    def readout(self) -> tuple[Floats, float]:
        """The w and b of the single logit w.h + b, in float64."""
        weight, bias = self.head_weight.astype(np.float64), self.head_bias.astype(np.float64)
        if len(weight) > 2:
            raise InputError(f"the network has {len(weight)} classes, and this needs two")
        if len(weight) == 2:
            return weight[1] - weight[0], float(bias[1] - bias[0])
        return weight[0], float(bias[0])

    @property
    def drive(self) -> Floats:
        """(symbols, G H): each symbol's term W_ih x + b_ih, in float64."""
        drive: Floats = self.inputs.astype(np.float64) @ self.weight_ih.T + self.bias_ih
        return drive

    def aligned(self, dfa: Target) -> Target:
        """The automaton with its symbols in this network's order. They must be the same symbols."""
        if set(self.alphabet) != set(dfa.alphabet):
            raise InputError(
                f"the network reads the symbols {', '.join(self.alphabet)}, "
                f"but the language is over {', '.join(dfa.alphabet)}"
            )
        return dfa.over(self.alphabet)

    def step(self, state: Floats, symbols: int | NDArray[np.integer[Any]]) -> Floats:
        """The states (..., H or 2 H) after one more symbol, given by its index. Plain float64."""
        size = self.hidden
        h = state[..., :size].astype(np.float64)
        driven, recurrent = self.drive[symbols], h @ self.weight_hh.T + self.bias_hh
        total = driven + recurrent
        if self.cell == "elman":
            result: Floats = np.tanh(total) if self.nonlinearity == "tanh" else np.maximum(total, 0)
        elif self.cell == "gru":
            reset, keep, _ = np.split(_sigmoid(total), 3, axis=-1)
            new = np.tanh(driven[..., 2 * size :] + reset * recurrent[..., 2 * size :])
            result = new + keep * (h - new)
        else:
            write, keep, _, show = np.split(_sigmoid(total), 4, axis=-1)
            c = keep * state[..., size:] + write * np.tanh(total[..., 2 * size : 3 * size])
            result = np.concatenate([show * np.tanh(c), c], axis=-1)
        return result

    def logit(self, state: Floats) -> Floats:
        """The logit of each state; positive accepts."""
        weight, bias = self.readout
        return np.asarray(state[..., : self.hidden] @ weight + bias)


def _sigmoid(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))
