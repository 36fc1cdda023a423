"""Samplers in PyTorch: tensor operations alone, so that the data is made on the device.

An automaton needs none of its own, and a task such as `lengen_core.rnn.training.dyck` brings one.
"""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor

from lengen_core.languages.dfa import DFA
from lengen_core.rnn import sampling

Sampler = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From draws in [0, 1) to symbol indices and each prefix's label, all (seeds, steps, words)."""


class Task(Protocol):
    """A task that draws its own labelled words."""

    @property
    def alphabet(self) -> tuple[str, ...]:
        """The symbols, in the order of their indices."""

    def sampler(self, length: int, device: torch.device) -> Sampler:
        """A sampler of words of `length` whose constants already lie on `device`."""


def walker(dfa: DFA, walk: sampling.Walk, device: torch.device) -> Sampler:
    """`sampling.draw` with its labels, and the reference for the kernel's words."""
    table, accepting = (torch.as_tensor(a, device=device) for a in sampling.arrays(dfa))
    table, chances = table.long(), torch.as_tensor(walk[..., :-1], device=device)

    def sample(draws: Tensor) -> tuple[Tensor, Tensor]:
        mode = torch.arange(draws.shape[2], device=device) % len(chances)
        state = torch.zeros_like(draws[:, 0], dtype=torch.long)
        symbols, states = [], []
        for step, draw in enumerate(draws.unbind(1)):
            rows = (mode * dfa.states + state).flatten()
            limits = chances[:, step].flatten(0, 1).index_select(0, rows)
            symbols.append((draw.reshape(-1, 1) >= limits).sum(1).view_as(state))
            state = table.take(state * table.shape[1] + symbols[-1])
            states.append(state)
        return torch.stack(symbols, 1), accepting.take(torch.stack(states, 1))

    return sample
