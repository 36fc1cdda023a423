"""The losses of `recipes.py` in PyTorch, and what a new loss has to work with.

A loss takes an `Epoch` and returns one value per seed. Rollouts are computed when a loss first
asks for them, so a phase pays only for what it uses.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import softplus

from lengen_core.rnn.training.recipes import Recipe


@dataclass(frozen=True)
class Rollout:
    """Networks run on a batch of words."""

    states: list[Tensor]
    """h after each symbol, as (seeds, H, words)."""
    cells: list[Tensor]
    """The same for an LSTM's c; empty for other cells."""
    logits: Tensor
    """(seeds, steps, words)"""
    labels: Tensor
    """(seeds, steps, words): whether each prefix is in the language."""


@dataclass
class Epoch:
    """One epoch's view of all seeds."""

    recipe: Recipe
    weights: dict[str, Tensor]
    """The arrays of a `Network` by name, each with a leading axis of seeds."""
    _words: Callable[[], Rollout]
    _continued: Callable[[], Rollout]

    @cached_property
    def words(self) -> Rollout:
        """The training words."""
        return self._words()

    @cached_property
    def continued(self) -> Rollout:
        """Accepted words with trails: first one word under each constant symbol, then random."""
        return self._continued()

    @property
    def symbols(self) -> int:
        """The size of the alphabet."""
        return self.weights["weight_ih"].shape[-1]


Loss = Callable[[Epoch], Tensor]


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean binary cross-entropy of each seed."""
    return softplus(torch.where(labels, -logits, logits)).flatten(1).mean(1)


def last(epoch: Epoch) -> Tensor:
    """Cross-entropy on whole training words."""
    return cross_entropy(epoch.words.logits[:, -1], epoch.words.labels[:, -1])


def prefix(epoch: Epoch) -> Tensor:
    """Cross-entropy on every prefix."""
    return cross_entropy(epoch.words.logits, epoch.words.labels)


def gap(epoch: Epoch) -> Tensor:
    """The squared distance between constant-input fixed points, weighted by the readout."""
    fixed = epoch.continued.states[-1][..., : epoch.symbols]
    squares = (fixed[..., None] - fixed[..., None, :]).square().sum((2, 3)) / 2
    return (epoch.weights["head_weight"][:, 0].abs() * squares).sum(1)


def projection(epoch: Epoch) -> Tensor:
    """How far the fixed points' logits fall short of the recipe's margin."""
    fixed = epoch.continued.logits[:, -1, : epoch.symbols]
    return (epoch.recipe.projection_margin - fixed).relu().mean(1)


def trail(epoch: Epoch) -> Tensor:
    """Cross-entropy along the random trails."""
    trails = (slice(None), slice(-epoch.recipe.trail_length, None), slice(epoch.symbols, None))
    labels = epoch.continued.labels[trails] | (epoch.recipe.trail_labels == "accept")
    return cross_entropy(epoch.continued.logits[trails], labels)


def memory(epoch: Epoch) -> Tensor:
    """The mean square of an LSTM's cell values."""
    if not epoch.words.cells:
        return 0 * epoch.weights["head_bias"][:, 0]
    return torch.stack(epoch.words.cells, 1).square().mean((1, 2, 3))


def decay(epoch: Epoch) -> Tensor:
    """The sum of the squares of all parameters."""
    return torch.cat([part.flatten(1) for part in epoch.weights.values()], 1).square().sum(1)


BUILT_IN: dict[str, Loss] = {
    loss.__name__: loss for loss in (last, prefix, gap, projection, trail, memory, decay)
}
