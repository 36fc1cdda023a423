"""A tiny transformer trained on every word up to a length, beside the interpolator.

The model has one attention head, one feed-forward block and no positional encoding. It reads
`<start> word <query>` and answers at the query. Equal tokens then get equal attention scores, so
the answer depends only on the length n and the number of ones m: attending to m ones is attending
to one, with log m added to its score. That makes training on D_N and testing on every word of
length 256 exact and cheap. Each point (n, m) has the same weight in the loss.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

import safetensors.torch
import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from torch import Tensor

from lengen_book.experiments.plans import Made, Row, digest, named
from lengen_core.crasp import OneLayer
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.one_layer import OneLayerSystem
from lengen_core.rnn.training.devices import REFERENCE, resolve_device

TARGETS = (OneLayer(2, 1, 0), OneLayer(3, 1, 2), OneLayer(4, 3, 4), OneLayer(5, 3, -2))
WIDTH, HIDDEN, LEARNING_RATE, TEST_LENGTH = 8, 16, 0.01, 256
START, QUERY = 2, 3
"""The tokens after the two bits."""

Weights = dict[str, Tensor]
"""Parameters by name; the first axis runs over independent models."""

T = TypeVar("T")
_Size = Annotated[int, Field(strict=True, ge=1, le=1024)]


class Settings(BaseModel):
    """All that a chapter may change. Training is full-batch, so an epoch is one step."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    train_length: _Size | list[_Size] = 10
    rate: float = Field(LEARNING_RATE, gt=0)
    weight_decay: float = Field(0.0, ge=0)
    epochs: int = Field(2000, strict=True, ge=1, le=10_000_000)
    width: _Size = WIDTH
    hidden: _Size = HIDDEN
    test_length: _Size = TEST_LENGTH


def checked(settings: Mapping[str, Any], model: type[BaseModel] = Settings) -> dict[str, Any]:
    """Every setting, with the defaults filled in. An unknown name or a bad value is refused."""
    try:
        return model.model_validate(settings).model_dump()
    except ValidationError as error:
        fault = error.errors()[0]
        name = (*fault["loc"], "taken together")[0]
        if fault["type"] == "extra_forbidden":
            known = ", ".join(model.model_fields)
            raise InputError(f"changes: there is no setting {name}; choose from {known}") from None
        raise InputError(f"changes, {name}: {fault['msg']}") from None


def select(conditions: Mapping[str, T], only: Sequence[str]) -> dict[str, T]:
    """The conditions that `only` names, or all. A name may hold `*`, and must match something."""
    return {name: conditions[name] for name in named(conditions, only)}


def initialise(seeds: Sequence[int], width: int = WIDTH, hidden: int = HIDDEN) -> Weights:
    """One model for each seed: unit normal embeddings, variance 1/fan-in, and zero biases."""
    shapes = {
        "embedding": (4, width),
        **dict.fromkeys(("query", "key", "value"), (width, width)),
        "up": (width, hidden),
        "up_bias": (1, hidden),
        "down": (hidden, width),
        "read": (width, 1),
        "read_bias": (1, 1),
    }
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    return {
        name: torch.stack([torch.randn(shape, generator=g) for g in generators])
        * (0 if "bias" in name else 1 if name == "embedding" else shape[0] ** -0.5)
        for name, shape in shapes.items()
    }


def logits(weights: Weights, n: Tensor, m: Tensor) -> Tensor:
    """`[model, point]`: the answer on any word of length n with m ones."""
    tokens = weights["embedding"]
    query = tokens[:, QUERY, None]
    scores = (query @ weights["query"]) @ (tokens @ weights["key"]).mT / tokens.shape[-1] ** 0.5
    copies = torch.stack([n - m, m, torch.ones_like(n), torch.ones_like(n)], 1).to(tokens.dtype)
    stream = query + (scores + copies.log()).softmax(-1) @ (tokens @ weights["value"])
    stream = stream + (stream @ weights["up"] + weights["up_bias"]).relu() @ weights["down"]
    return torch.squeeze(stream @ weights["read"] + weights["read_bias"], -1)


def train(
    targets: Sequence[OneLayer],
    seeds: Sequence[int],
    length: int,
    steps: int,
    *,
    width: int = WIDTH,
    hidden: int = HIDDEN,
    rate: float = LEARNING_RATE,
    weight_decay: float = 0.0,
    device: str = "cpu",
) -> Weights:
    """Full-batch Adam on cross-entropy. Model i has target i and seed i, and shares nothing.

    `weight_decay` is Adam's own, an L2 penalty.
    """
    place = resolve_device(device, compiled=False).replace(REFERENCE, "cpu")
    start = initialise(seeds, width, hidden)
    weights = {name: value.to(place).requires_grad_() for name, value in start.items()}
    n, m = (axis.to(place) for axis in _triangle(length))
    labels = _labels(targets, n, m).float()
    optimiser = torch.optim.Adam(weights.values(), lr=rate, weight_decay=weight_decay, fused=True)
    for _ in range(steps):
        optimiser.zero_grad()
        losses = torch.binary_cross_entropy_with_logits(logits(weights, n, m), labels, reduction=0)
        torch.autograd.backward(losses.mean(1).sum())
        optimiser.step()
    return {name: value.detach().cpu() for name, value in weights.items()}


def experiment(length: int, seeds: int, steps: int) -> list[Row]:
    """The rows of `trained` for the book's targets and model."""
    return trained(list(map(str, TARGETS)), seeds, length, steps).rows


def trained(
    targets: Sequence[str],
    seeds: int,
    train_length: int,
    epochs: int,
    test_length: int = TEST_LENGTH,
    device: str = "cpu",
    **model: Any,
) -> Made:
    """A row for each transformer and for the interpolator on each target's D_N, and the weights.

    `right_to` is the length up to which every word is classified correctly, at most `test_length`,
    and `accuracy` is over the numbers of ones at that length. `boundary_accuracy` is over the 16 of
    those that are nearest to the target's line. `model` holds keywords of `train`.
    """
    if seeds < 1:
        raise InputError(f"the number of seeds must be at least 1, not {seeds}")
    lines = [OneLayer.parse(target) for target in targets]
    runs = [(target, seed) for target in lines for seed in range(seeds)]
    weights = train(
        [t for t, _ in runs], [s for _, s in runs], train_length, epochs, device=device, **model
    )
    n, m = _triangle(test_length)

    def row(target: OneLayer, learner: str, seed: int, answers: Tensor) -> Row:
        wrong = answers != _labels([target], n, m)[0]
        longest, most = wrong[n == test_length].double(), target.thresholds(test_length)[-1]
        nearest = max(min(most - 7, test_length - 15), 0)
        return {
            "target": str(target),
            "bound": 2 * target.precision,
            "train_length": train_length,
            "learner": learner,
            "seed": seed,
            "steps": epochs,
            "test_length": test_length,
            "right_to": int(n[wrong].min()) - 1 if wrong.any() else test_length,
            "accuracy": 1 - float(longest.mean()),
            "boundary_accuracy": 1 - float(longest[nearest : nearest + 16].mean()),
        }

    made = Made([])
    settings = {"train_length": train_length, "epochs": epochs, **model}
    batch = digest([targets, seeds, test_length, settings])
    for i, (target, seed) in enumerate(runs):
        one = {name: value[i : i + 1].clone() for name, value in weights.items()}
        made.rows.append(row(target, "transformer", seed, logits(one, n, m)[0] > 0))
        folder = f"transformers/a{target.a}b{target.b}d{target.d}-n{train_length}-{batch}"
        about = {"settings": json.dumps({"target": str(target), "seed": seed, **settings})}
        made.files[f"{folder}/seed-{seed}.safetensors"] = safetensors.torch.save(one, about)
    for target in lines:
        line = OneLayerSystem().interpolate_complete(target, train_length).program
        assert line is not None
        made.rows.append(row(target, "interpolator", 0, _labels([line], n, m)[0]))
    return made


def _triangle(longest: int) -> tuple[Tensor, Tensor]:
    n, m = torch.tril_indices(longest + 1, longest + 1)[:, 1:]
    return n, m


def _labels(targets: Sequence[OneLayer], n: Tensor, m: Tensor) -> Tensor:
    return torch.stack([line.a * m > line.b * n + line.d for line in targets])
