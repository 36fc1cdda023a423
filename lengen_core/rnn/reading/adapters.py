"""Giving a module the one `forward` that lengen calls: symbol numbers (batch, time) to logits."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn


def logits_of(output: Any) -> Tensor:
    """The tensor itself, the first of several, or the entry `logits` of a mapping."""
    output = output["logits"] if isinstance(output, Mapping) else output
    logits: Tensor = output[0] if isinstance(output, tuple | list) else output
    return logits


def has_steps(module: object) -> bool:
    """Whether it has the methods `initial(batch)`, `step(state, symbols)` and `output(state)`."""
    return all(callable(getattr(module, name, None)) for name in ("initial", "step", "output"))


class Adapter(nn.Module):
    """A `forward` of ours around the user's module."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module: Any = module


class Looped(Adapter):
    """For a module that `has_steps`."""

    def forward(self, words: Tensor) -> Any:
        state = self.module.initial(len(words))
        for symbols in words.unbind(1):
            state = self.module.step(state, symbols)
        return self.module.output(state)


class Encoded(Adapter):
    """For a module that takes a vector or a value in place of each symbol's number."""

    def __init__(self, module: nn.Module, codes: Tensor) -> None:
        super().__init__(module)
        self.codes = nn.Buffer(codes.to(next(module.parameters(), torch.zeros(0))))

    def forward(self, words: Tensor) -> Any:
        return self.module(self.codes[words])


class TimeFirst(Adapter):
    """For a module that takes (time, batch)."""

    every_step: bool | None = None
    """Whether the output has time first too. The first call shows it, if its two sizes differ."""

    def forward(self, words: Tensor) -> Tensor:
        logits = logits_of(self.module(words.T))
        if self.every_step is None:
            self.every_step = logits.shape[:2] == words.T.shape
        return logits.transpose(0, 1) if self.every_step else logits
