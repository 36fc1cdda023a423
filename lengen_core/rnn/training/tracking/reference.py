"""Tracking in plain PyTorch, with seeds on a batch axis: the reference and the GPU path."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from lengen_core.languages.specification import FREE
from lengen_core.rnn.training.shapes import Flat
from lengen_core.rnn.training.tracking import intervals
from lengen_core.rnn.training.tracking.problem import ADAM, Problem


def worst_cross_entropy(h: tuple[Tensor, ...], head: Tensor, bias: Tensor, right: Tensor) -> Tensor:
    """(seeds,): the mean loss when the right logit is at its least and each other at its most."""
    chosen = one_hot(right.clamp(min=0), head.shape[-1])
    logits = h[0] @ head + bias[:, None] + (1 - 2 * chosen) * (h[1] @ head.abs())
    return (-(logits.log_softmax(-1) * chosen).sum(-1) * (right != FREE)).mean(-1)


class Trainer:
    """A group of seeds trained in step on one device."""

    def __init__(self, problem: Problem, schedule: Flat, seeds: Sequence[int], device: str) -> None:
        self.problem, self.schedule = problem, schedule.tolist()
        self.targets, self.wanted, self.empty, self.paces = (
            torch.as_tensor(array, device=device)
            for array in (problem.targets, problem.wanted, problem.outputs[:1], problem.paces())
        )
        initial = np.stack([problem.initial(seed) for seed in seeds])
        self.parameters = torch.tensor(initial, device=device, requires_grad=True)
        self.mean, self.power = torch.zeros(2, *initial.shape, device=device)

    def losses(self, noise: float) -> Tensor:
        """(seeds, 3): `output`, `state` and `containment`."""
        p = self.problem.split(self.parameters)
        centre, radius = p["centre"], p["radius"].abs()
        start = torch.zeros_like(centre[:, :1])
        sources = torch.cat([centre, start], 1), torch.cat([radius + noise, start], 1)
        after = intervals.step(torch, self.problem.cell, *sources, p["drive"])
        middle, spread = intervals.image(torch, after, p["recurrent"])
        excess = (middle - centre[:, self.targets]).abs() + spread - radius[:, self.targets]
        head, nothing = (p["output_head"], p["output_bias"]), start[:, :, 0]
        empty = worst_cross_entropy((nothing, nothing), *head, self.empty)
        terms = (
            worst_cross_entropy(after[0], *head, self.wanted) + empty / len(self.wanted),
            worst_cross_entropy(after[0], p["state_head"], p["state_bias"], self.targets),
            excess.relu().square().mean((1, 2, 3)),
        )
        return torch.stack(terms, 1)

    def gradient(self, epoch: int) -> Tensor:
        """(seeds, parameters): the gradient of an epoch's loss."""
        _, noise, _, *weights = self.schedule[epoch]
        terms = self.losses(noise).sum(0)
        total = torch.stack([weight * term for weight, term in zip(weights, terms, strict=True)])
        return torch.autograd.grad(total.sum(), self.parameters)[0]

    def run(self, first: int, stop: int) -> Flat:
        """(seeds, parameters), after Adam's steps from epoch `first` up to `stop`."""
        for epoch in range(first, stop):
            gradient = self.gradient(epoch)
            with torch.no_grad():
                mean = self.mean.lerp_(gradient, 1 - ADAM[0]) / (1 - ADAM[0] ** (epoch + 1))
                power = self.power.lerp_(gradient**2, 1 - ADAM[1]) / (1 - ADAM[1] ** (epoch + 1))
                pace = self.schedule[epoch][0] * self.paces
                self.parameters -= pace * mean / (power.sqrt() + ADAM[2])
        return self.parameters.detach().cpu().numpy().copy()
