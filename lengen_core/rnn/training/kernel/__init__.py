"""The compiled CPU back end. `..reference` says the same in plain PyTorch."""

import time
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lengen_core.languages.dfa import DFA
from lengen_core.rnn import sampling
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.kernel.epochs import run_epochs
from lengen_core.rnn.training.kernel.gradients import Job
from lengen_core.rnn.training.kernel.layout import STEMS, Memory, allocate, plan, wiring
from lengen_core.rnn.training.kernel.streaming import WINDOW, advance
from lengen_core.rnn.training.recipes import Recipe
from lengen_core.rnn.training.shapes import Shape
from lengen_core.simd.vectors import LANES

__all__ = ["LANES", "Stream", "Trainer"]
_wiring = lru_cache(maxsize=8)(wiring)
"""Measuring one network takes dozens of streams."""


class Trainer:
    """One task, shape and recipe, ready to train any seed from any thread."""

    def __init__(self, dfa: DFA, shape: Shape, recipe: Recipe, length: int) -> None:
        table, accepting = sampling.arrays(dfa)
        words = continued = sampling.training_walk(dfa, length, recipe.sampler)
        if recipe.continues:
            continued = sampling.continued_walk(dfa, length, recipe.trail_length)
        schedule, symbols = recipe.schedule(), len(shape.alphabet)
        shared = [n for n in range(min(length, 6)) if symbols**n <= STEMS]
        self.shape, self.initial = shape, recipe.initial
        self.layout = plan(shape, max(length, continued.shape[1]))
        self.job = Job(
            table,
            np.where(accepting, 1, -1).astype(np.float32),
            words,
            continued,
            schedule,
            *wiring(shape, self.layout),
            recipe.batch,
            recipe.continuations,
            recipe.trail_length,
            0 if schedule[:, 1:3].any() else shared[-1],
            recipe.trail_labels == "accept",
            float(recipe.projection_margin),
            float(recipe.clip),
        )

    def start(self, seed: int) -> Memory:
        """A seed's state, in rows: parameters, Adam's two moments, and the latest gradient."""
        state = np.zeros((4, self.shape.size), dtype=np.float32)
        state[0] = self.shape.initial(seed, self.initial)
        return state

    def run(self, state: Memory, seed: int, first: int, stop: int) -> None:
        """Take `state` through the epochs from `first` up to `stop`."""
        stop = min(stop, len(self.job.schedule))
        run_epochs(state, allocate(self.layout), self.layout, self.job, seed, first, stop)

    def train(self, seed: int, progress: Callable[[int], object]) -> tuple[Memory, float]:
        """A seed's parameters, and its processor time without any compilation.

        It runs in stretches short enough for Ctrl-C to be felt.
        """
        state, epochs = self.start(seed), len(self.job.schedule)
        stretch = max(1, min(1000, 10**6 // self.shape.size))
        self.run(state, seed, 0, 0)
        begun = time.thread_time()
        for first in range(0, epochs, stretch):
            if np.isfinite(state[0]).all():
                self.run(state, seed, first, first + stretch)
            progress(min(stretch, epochs - first))
        return state[0], time.thread_time() - begun


class Stream:
    """`count` copies of a network that read their words piece by piece, in float32."""

    def __init__(self, network: Network, count: int) -> None:
        shape = Shape(network.cell, network.hidden, network.alphabet)
        self.layout = plan(shape, WINDOW, relu=network.nonlinearity == "relu")
        self.memory = allocate(self.layout)
        self.states = np.tile(network.start.astype(np.float32), (count, 1))
        no_bias = np.zeros_like(network.bias_ih)
        parts = (network.drive.T, network.weight_hh, no_bias, network.bias_hh, *network.readout)
        flat = np.concatenate([np.ravel(part) for part in parts])
        places, sources = _wiring(shape, self.layout)[0].T
        self.weights = np.bincount(places, flat[sources], self.layout.weights).astype(np.float32)

    def read(self, words: NDArray[np.uint8]) -> Memory:
        """The logits after each further symbol; `words` is (steps, count)."""
        if words.shape[1:] != self.states.shape[:1]:
            raise ValueError(f"expected {len(self.states)} words, not an array {words.shape}")
        words = np.ascontiguousarray(words, dtype=np.uint8)
        return advance(self.memory, self.weights, self.layout, self.states, words)
