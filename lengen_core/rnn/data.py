"""Labelled tensors for any language and task, for people who train their own models."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lengen_core.errors import InputError
from lengen_core.languages.automaton import FREE
from lengen_core.languages.tasks import TASKS
from lengen_core.rnn import probes
from lengen_core.rnn.labels import Integers, Labels
from lengen_core.specs import alphabet_of, as_language

IGNORED = -100
"""The target where any answer is right. PyTorch's `cross_entropy` leaves it out."""


def batches(
    language: Any,
    lengths: int | Iterable[int] = range(1, 41),
    size: int = 64,
    *,
    task: str = "label",
    seed: int = 0,
    alphabet: Iterable[str] | None = None,
) -> Iterator[tuple[Tensor, Tensor]]:
    """An endless, seeded stream of words (size, length) with a target after each of their symbols.

    Each batch has one of the `lengths`, and a symbol's number is its place in the alphabet. For an
    automaton half of the words are accepted, or with several classes spread evenly over some of
    them. Words of any other language are uniform.

    Under the task `label` a target is the prefix's class, or -100 if it has none. Under `next-set`
    it is a row of floats, 1 for each symbol that may follow and last for the end. Under
    `next-symbol` it is the symbol that follows; after the whole word, it is a random one of those
    allowed, where the end has the number after the last symbol's.
    """
    if task not in TASKS:
        raise InputError(f"unknown task {task!r}; choose {', '.join(TASKS)}")
    language = as_language(language, alphabet)
    labels = Labels(language, alphabet_of(language, alphabet), task)
    wanted = list(lengths) if isinstance(lengths, Iterable) else [lengths]
    if not all(isinstance(n, int | np.integer) and n > 0 for n in (*wanted, size, seed + 1)):
        raise InputError("lengths and size must be whole numbers from 1 up, and the seed from 0")
    if labels.automaton:
        wanted = [n for n in wanted if probes.words(labels.automaton, "uniform", n, 1, 0).size]
    if not wanted:
        raise InputError("the task asks nothing of any word of these lengths")
    return _stream(labels, wanted, size, np.random.default_rng(seed))


def _stream(
    labels: Labels, lengths: list[int], size: int, rng: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    while True:
        words = _words(labels, int(rng.choice(lengths)), size, rng)
        yield torch.from_numpy(words), torch.from_numpy(_targets(labels, words, rng))


def _words(labels: Labels, length: int, size: int, rng: np.random.Generator) -> Integers:
    if labels.automaton is None:
        return rng.integers(len(labels.alphabet), size=(size, length))
    both = [
        probes.words(labels.automaton, kind, length, size, int(rng.integers(2**32))).T
        for kind in ("accepted", "rejected")
    ]
    sides = [rng.permutation(side) for side in both if side.size]
    rng.shuffle(sides)  # an odd word goes to either
    in_turn = np.stack(sides, 1).reshape(-1, length)
    return np.array(in_turn[:size], np.int64)


def _targets(labels: Labels, words: Integers, rng: np.random.Generator) -> Any:
    length = words.shape[1]
    if labels.automaton is None:
        classes = np.hstack([labels(words[:, :end]) for end in range(1, length + 1)])
    else:
        classes = labels(words, length)
    if labels.task == "label":
        return np.where(classes == FREE, IGNORED, classes)
    allowed = labels.sets[classes]
    if labels.task == "next-set":
        return allowed.astype(np.float32)
    last = np.where(allowed[:, -1], rng.random(allowed[:, -1].shape), -1).argmax(1)
    return np.column_stack([words[:, 1:], last])
