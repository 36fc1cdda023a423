"""For the chapter on a reader's own module: its cached weights, and the table of other models."""

import ast
import inspect
import runpy
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, PositiveInt
from safetensors.torch import load_file, save
from torch import nn

from lengen_book.experiments.cache import Cache
from lengen_book.experiments.crasp.transformer import checked, select
from lengen_book.experiments.plans import Row, digest
from lengen_core.certificates import verify
from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.languages.formats.text import in_file
from lengen_core.rnn import accuracy_by_length
from lengen_core.rnn.reading.checkpoints import read_checkpoint
from lengen_core.rnn.reading.factories import load_weights
from lengen_core.rnn.reading.modules import read_module, require_heeded_by
from lengen_core.rnn.reading.weights import order_of_symbols
from lengen_core.rnn.training.devices import REFERENCE, resolve_device
from lengen_core.runs.store import Store
from lengen_core.specs import alphabet_of, parse_automaton, parse_specification

TEST_LENGTH, TEST_WORDS, TIMEOUT = 500, 1000, 60


class Settings(BaseModel):
    """All that the chapter's `changes` may set."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    hidden: PositiveInt
    steps: PositiveInt
    train_length: PositiveInt
    labelled: PositiveInt
    learning_rate: PositiveFloat
    noise: NonNegativeFloat


def runs(
    grid: Mapping[str, Row], changes: Row, seeds: int | None, only: Sequence[str]
) -> list[tuple[str, int, Row]]:
    """The condition, seed and settings of each model to train."""
    if seeds is not None and seeds < 1:
        raise InputError(f"table_seeds must be 1 or more, not {seeds}")
    return [
        (condition, seed, checked({**settings, **changes}, Settings))
        for condition, settings in select(grid, only).items()
        for seed in range(seeds or 1)
    ]


def trained(
    cache: Cache,
    train: Callable[..., None],
    build: Callable[[], nn.Module],
    language: str,
    *,
    task: str = "label",
    seed: int = 0,
    device: str,
    **settings: Any,
) -> nn.Module:
    """A fresh module after `train(module, language, task, seed, ...)`, or the weights that gave."""
    device = resolve_device(device, compiled=False).replace(REFERENCE, "cpu")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        module = build()
        code = [inspect.getsource(function) for function in (train, module.forward)]
        dfa = parse_automaton(language)
        key = digest([repr(module), code, task, seed, settings, dfa.transitions, dfa.accepting])
        name = f"modules/{key}.safetensors"
        for root in (cache.results and cache.results.root, cache.out):
            if root and (root / name).is_file():
                module.load_state_dict(load_file(root / name))
                return module.eval()
        train(module, language, task, seed, **settings, device=device)
    write_atomic(Store.create(cache.out).root / name, save(module.cpu().state_dict()))
    return module.eval()


def accuracy(module: Any, task: Any) -> float:
    """What a benchmark would report."""
    scores = accuracy_by_length(module, task, [TEST_LENGTH], kinds=["uniform"], count=TEST_WORDS)
    return round(float(scores["uniform"].item()), 3)


def _judged(module: Any, task: Any) -> dict[str, Any]:
    score = accuracy(module, task)
    began, found = time.process_time(), verify(module, task, timeout=TIMEOUT)
    return {
        "accuracy": score,
        "verdict": found.verdict,
        "wrong_at": found.wrong_at,
        "right_up_to": found.right_up_to,
        "proved_to": found.proved_to,
        "boxes": found.certificate and len(found.certificate.boxes),
        "seconds": round(time.process_time() - began, 1),
    }


def other_models(folder: str = "") -> pd.DataFrame:
    """A row for each model that a folder lists; with no folder, the rows that the book keeps.

    The folder holds `expected.csv`, with the columns `file`, `model` (a call of a class in its
    `models.py`, which is run) and `task` (a language or its file). The models of the kept rows are
    not part of this project, so `make reproduce` cannot compute them.
    """
    if not folder:
        with (files(__package__) / "other_models.csv").open() as kept:
            return pd.read_csv(kept)
    root, rows = Path(folder), []
    classes = runpy.run_path(str(root / "models.py"))
    for listed in pd.read_csv(root / "expected.csv").to_dict("records"):
        call: Any = ast.parse(listed["model"], mode="eval").body
        named = {option.arg: ast.literal_eval(option.value) for option in call.keywords}
        module = classes[call.func.id](*map(ast.literal_eval, call.args), **named)
        file, own = read_checkpoint(root / listed["file"]), root / listed["task"]
        task = parse_specification(str(own) if own.is_file() else listed["task"])
        with in_file(file.path):
            order = order_of_symbols(file, letters := alphabet_of(task), None)
        model = read_module(
            load_weights(module, file, listed["model"]), letters, symbols=order or letters
        )
        with in_file(file.path):
            require_heeded_by(module, model, file.settings, start=False, threshold=False)
        names = {
            "name": Path(file.path).stem,
            "task": own.stem if own.is_file() else listed["task"],
        }
        rows.append(names | {"model": listed["model"]} | _judged(model, task))
    return pd.DataFrame(rows)
