"""Training in plain PyTorch, with seeds on a batch axis: the reference and the GPU path.

An epoch reads its number from a counter on the device and makes its own data there, so it never
waits for the host and can be replayed as a CUDA graph. The loss is a sum over seeds and Adam acts
on each parameter alone, so a seed that diverges touches no other.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from lengen_core import draws
from lengen_core.languages.dfa import DFA
from lengen_core.rnn import sampling
from lengen_core.rnn.training.dyck import Dyck2
from lengen_core.rnn.training.losses import BUILT_IN, Epoch, Loss, Rollout
from lengen_core.rnn.training.recipes import ADAM, Phase, Recipe
from lengen_core.rnn.training.samplers import Task, walker
from lengen_core.rnn.training.shapes import Shape

_WARM_UP = 3
"""Eager epochs before a CUDA graph is captured, as PyTorch requires."""


def roll(
    cell: str,
    weights: dict[str, Tensor],
    symbols: Tensor,
    labels: Tensor,
    noise: Tensor | None = None,
    state_noise: Tensor | None = None,
) -> Rollout:
    """Run each seed's network on its own words; the noises are (seeds, steps, H, words)."""
    w_ih, w_hh = weights["weight_ih"], weights["weight_hh"]
    b_ih, b_hh = weights["bias_ih"][..., None], weights["bias_hh"][..., None]
    drive = w_ih + b_ih if cell == "gru" else w_ih + b_ih + b_hh
    alphabet = torch.arange(w_ih.shape[2], device=symbols.device)
    one_hot = (symbols[:, :, None] == alphabet[:, None]).to(w_ih.dtype)
    h = c = w_hh.new_zeros(len(w_hh), w_hh.shape[2], symbols.shape[2])
    states, cells, logits = [], [], []

    def shaken(value: Tensor, by: Tensor | None, step: int) -> Tensor:
        return value if by is None else value + by[:, step]

    for t, x in enumerate(one_hot.unbind(1)):
        driven = torch.bmm(drive, x)
        if cell == "elman":
            h = shaken(shaken(driven.baddbmm_(w_hh, h), noise, t).tanh(), state_noise, t)
        elif cell == "gru":
            (xr, xz, xn), (hr, hz, hn) = driven.chunk(3, 1), b_hh.baddbmm(w_hh, h).chunk(3, 1)
            new = shaken(xn + (xr + hr).sigmoid() * hn, noise, t).tanh()
            h = shaken(new + (xz + hz).sigmoid() * (h - new), state_noise, t)
        else:
            write, keep, new, show = driven.baddbmm_(w_hh, h).chunk(4, 1)
            c = keep.sigmoid() * c + write.sigmoid() * shaken(new, noise, t).tanh()
            c = shaken(c, state_noise, t)
            h = show.sigmoid() * c.tanh()
            cells.append(c)
        states.append(h)
        logits.append(torch.bmm(weights["head_weight"], h))
    all_logits = torch.cat(logits, 1) + weights["head_bias"][..., None]
    return Rollout(states, cells, all_logits, labels)


class Trainer:
    """A group of seeds trained in step on one device."""

    def __init__(
        self,
        task: DFA | Task,
        shape: Shape,
        recipe: Recipe,
        length: int,
        seeds: Sequence[int],
        device: str | torch.device,
        losses: Mapping[str, Loss] | None = None,
    ) -> None:
        self.shape, self.recipe, self.length = shape, recipe, length
        self.device = device = torch.device(device)
        self.losses = {name: (BUILT_IN | dict(losses or {}))[name] for name in recipe.losses}
        self.task = task
        own_loss = any(loss is not BUILT_IN.get(name) for name, loss in self.losses.items())
        self.replayable = not own_loss and type(task) in (DFA, Dyck2)
        """A graph replays device work alone, so it would freeze the Python in a user's own code."""
        if isinstance(task, DFA):
            self.words = walker(task, sampling.training_walk(task, length, recipe.sampler), device)
        else:
            self.words = task.sampler(length, device)
        self.continued: tuple[int, Callable[[Tensor], tuple[Tensor, Tensor]]] | None = None
        self.schedule = torch.as_tensor(recipe.schedule(recipe.losses), device=device)
        self.seeds = torch.tensor(seeds, device=device)
        self.epoch = torch.zeros(1, dtype=torch.long, device=device)
        initial = np.stack([shape.initial(seed, recipe.initial) for seed in seeds])
        self.parameters = torch.tensor(initial, device=device, requires_grad=True)
        self.mean, self.power = torch.zeros(2, *initial.shape, device=device)

    def _draws(self, stream: int, *sizes: int) -> Tensor:
        key = draws.stream_key(self.seeds, self.epoch, stream)[:, None]
        index = torch.arange(int(np.prod(sizes)), device=self.device)
        values: Tensor = draws.uniform(key, index)
        return values.view(-1, *sizes)

    def _roll_words(self, weights: dict[str, Tensor], phase: Phase, row: Tensor) -> Rollout:
        symbols, labels = self.words(self._draws(draws.WORDS, self.length, self.recipe.batch))
        sizes = (self.length, self.shape.hidden, self.recipe.batch)
        noises = (
            (2 * self._draws(stream, *sizes) - 1) * width if np.any(ramp) else None
            for stream, ramp, width in (
                (draws.NOISE, phase.noise, row[1]),
                (draws.STATE_NOISE, phase.state_noise, row[2]),
            )
        )
        return roll(self.shape.cell, weights, symbols, labels, *noises)

    def _roll_continued(self, weights: dict[str, Tensor]) -> Rollout:
        trail, size = self.recipe.trail_length, len(self.shape.alphabet)
        if self.continued is None:
            if not isinstance(self.task, DFA):
                raise TypeError("continued words need a task that is an automaton")
            walk = sampling.continued_walk(self.task, self.length, trail)
            self.continued = walk.shape[1], walker(self.task, walk, self.device)
        steps, sample = self.continued
        values = self._draws(draws.CONTINUATIONS, steps, self.recipe.continuations)
        values[:, :-trail, :size] = values[:, :-trail, :1].clone()
        values[:, -trail:, :size] = (torch.arange(size, device=self.device) + 0.5) / size
        return roll(self.shape.cell, weights, *sample(values))

    def gradient(self, phase: Phase) -> Tensor:
        """(seeds, parameters): the gradient of the present epoch's loss."""
        row, weights = self.schedule[self.epoch][0], self.shape.split(self.parameters)
        epoch = Epoch(
            self.recipe,
            weights,
            lambda: self._roll_words(weights, phase, row),
            lambda: self._roll_continued(weights),
        )
        terms = [
            weight * loss(epoch)
            for weight, (name, loss) in zip(row[3:], self.losses.items(), strict=True)
            if phase.losses.get(name)
        ]
        return torch.autograd.grad(torch.stack(terms).sum(), self.parameters)[0]

    def step(self, phase: Phase) -> None:
        """One epoch. Adam is written out, since its rate and step count live on the device."""
        gradient = self.gradient(phase)
        with torch.no_grad():
            if self.recipe.clip:
                norm = gradient.square().sum(1, keepdim=True).sqrt()
                gradient = gradient * (self.recipe.clip / (norm + 1e-6)).clamp(max=1)
            rate = self.schedule[self.epoch, 0]
            count = self.epoch.add_(1).double()
            mean = self.mean.lerp_(gradient, 1 - ADAM[0]) / (1 - ADAM[0] ** count).float()
            power = self.power.lerp_(gradient**2, 1 - ADAM[1]) / (1 - ADAM[1] ** count).float()
            self.parameters -= rate * mean / (power.sqrt() + ADAM[2])

    def run(self, advance: Callable[[int], object] = lambda epochs: None) -> Tensor:
        """The parameters after every phase; `advance` is told of the seed-epochs done."""
        for phase in self.recipe.phases:
            self._run_phase(phase, advance)
        return self.parameters.detach()

    def _run_phase(self, phase: Phase, advance: Callable[[int], object]) -> None:
        """A graph holds an epoch's memory, so it ends with this call, before the next is made."""
        graphed = self.device.type == "cuda" and self.replayable and phase.epochs > _WARM_UP
        replay = self._capture(phase, advance) if graphed else None
        for _ in range(phase.epochs - _WARM_UP * graphed):
            replay() if replay else self.step(phase)
            advance(len(self.seeds))

    def _capture(self, phase: Phase, advance: Callable[[int], object]) -> Callable[[], None]:
        """Run the warm-up epochs on a side stream, then record one more without running it."""
        with torch.cuda.device(self.device):
            side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                for _ in range(_WARM_UP):
                    self.step(phase)
                    advance(len(self.seeds))
            torch.cuda.current_stream().wait_stream(side)
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=side):
                self.step(phase)
        return graph.replay
