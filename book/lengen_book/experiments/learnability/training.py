"""Training and testing the networks of one task, architecture and training length."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from lengen_book.experiments.learnability import models, words
from lengen_book.experiments.learnability.protocol import Settings
from lengen_book.experiments.plans import Made, digest
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import spell
from lengen_core.rnn.training.devices import REFERENCE, resolve_device

_STEPS_PER_DRAW = 100
_SYMBOLS_PER_PASS = 1 << 14


def train(
    task: words.Target, architecture: str, seeds: Sequence[int], size: Settings, device: str = "cpu"
) -> models.Weights:
    """AdamW on the cross-entropy of every prefix, with clipped gradients and a cosine schedule.

    A seed fixes a network's start and its words, and the networks share nothing.
    """
    assert isinstance(size.train_length, int)
    place = resolve_device(device, compiled=False).replace(REFERENCE, "cpu")
    layout = models.shapes(architecture, len(task.alphabet), size)
    vectors = torch.stack([models.initialise(layout, s) for s in seeds]).to(place).requires_grad_()
    optimiser = torch.optim.AdamW([vectors], weight_decay=size.weight_decay, fused=True)
    rngs, count = [np.random.default_rng([0, s]) for s in seeds], size.batch * _STEPS_PER_DRAW
    for step in range(size.epochs):
        if not (start := step * size.batch % count):
            drawn = [words.sample(task, count, size.train_length, rng) for rng in rngs]
            inputs = torch.tensor(np.stack(drawn), device=place)
            labels = torch.tensor(np.stack([words.labels(task, w) for w in drawn]), device=place)
        x, y = (data[:, start : start + size.batch] for data in (inputs, labels))
        logits = models.logits(architecture, models.unpack(vectors, layout), x, size)
        loss = functional.binary_cross_entropy_with_logits(logits, y.float()) * len(seeds)
        (slope,) = torch.autograd.grad(loss, vectors)
        vectors.grad = slope / slope.norm(dim=1, keepdim=True).clamp(min=1)
        optimiser.param_groups[0]["lr"] = (
            size.rate * math.cos(step / size.epochs * math.pi / 2) ** 2
        )
        optimiser.step()
    return models.unpack(vectors.detach(), layout)


def answers(
    architecture: str, weights: models.Weights, batch: words.Words, size: Settings
) -> NDArray[np.bool_]:
    """`[seed, word, position]`: whether each network accepts each prefix."""
    x = torch.tensor(batch, device=weights["read"].device).expand(len(weights["read"]), -1, -1)
    parts: tuple[Tensor, ...] = x.tensor_split(
        min(1 + x.numel() // _SYMBOLS_PER_PASS, len(batch)), 1
    )
    accepted = torch.cat([models.logits(architecture, weights, p, size) > 0 for p in parts], 1)
    return accepted.cpu().numpy()


def balanced_accuracy(given: NDArray[np.bool_], labels: NDArray[np.bool_]) -> float:
    """The mean, over the labels that occur, of the share that is answered right.

    >>> balanced_accuracy(np.ones(4, bool), np.array([True, True, True, False]))
    0.5
    """
    return float(np.mean([(given[labels == label] == label).mean() for label in np.unique(labels)]))


def trained(
    language: str,
    alphabet: str,
    architecture: str,
    seeds: int,
    device: str = "cpu",
    keep_weights: bool = True,
    **settings: Any,
) -> Made:
    """A row for each seed, and its weights. All seeds are tested on the same words.

    `fit` is the balanced accuracy at the training length, and `accuracy` that in the last tenth of
    the test length. `wrong_word` is the shortest wrong prefix of the short, pumped and test words,
    and empty if there is none; `shortest` says that every shorter word was tried.
    """
    if seeds < 1:
        raise InputError(f"the number of seeds must be at least 1, not {seeds}")
    task, size = words.target(language, alphabet), Settings(**settings)
    assert isinstance(size.train_length, int)
    weights = train(task, architecture, range(seeds), size, device)
    rng, symbols = np.random.default_rng([1, 0]), len(task.alphabet)
    batches = {
        "fit": words.sample(task, size.test_words, size.train_length, rng),
        "test": words.sample(task, size.test_words, size.test_length, rng),
        "short": words.short(symbols),
        "pumped": words.pumped(symbols, size.test_length),
    }
    labels = {name: words.labels(task, batch) for name, batch in batches.items()}
    given = {name: answers(architecture, weights, batch, size) for name, batch in batches.items()}
    made, tail = Made([]), np.s_[:, size.test_length * 9 // 10 :]
    about = {"language": language, "alphabet": alphabet, "architecture": architecture, **settings}
    for seed in range(seeds):
        mistakes = [
            batch[word, : position + 1].tolist()
            for name, batch in batches.items()
            for position, word in np.argwhere((given[name][seed] != labels[name]).T)[:1]
        ]
        wrong: list[int] = min(mistakes, key=len, default=[])
        outcome = {
            "fit": round(balanced_accuracy(given["fit"][seed], labels["fit"]), 5),
            "accuracy": round(
                balanced_accuracy(given["test"][seed][tail], labels["test"][tail]), 5
            ),
            "accepted_share": round(float(labels["test"][tail].mean()), 5),
            "wrong_length": len(wrong) or None,
            "wrong_word": spell(task.alphabet, wrong),
            "shortest": 0 < len(wrong) <= batches["short"].shape[1] + 1,
        }
        made.rows.append({**about, "seed": seed, **outcome})
        if keep_weights:
            one = {name: value[seed].cpu().clone() for name, value in weights.items()}
            path = f"learnability/{architecture}-{digest(about)}/seed-{seed}.safetensors"
            made.files[path] = safetensors.torch.save(one, {"settings": json.dumps(about)})
    return made
