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
from lengen_core.languages.alphabets import encode
from lengen_core.rnn import accuracy_by_length
from lengen_core.rnn.reading.black_box import BlackBox
from lengen_core.rnn.training.devices import REFERENCE, resolve_device
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton, parse_specification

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
    build: Callable[[], nn.Module],
    train: Callable[..., None],
    seed: int,
    settings: Row,
    language: str,
    device: str,
) -> nn.Module:
    """A fresh module after `train(module, **settings, device=...)`, or the weights that gave."""
    device = resolve_device(device, compiled=False).replace(REFERENCE, "cpu")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        module = build()
        code = [inspect.getsource(function) for function in (train, module.forward)]
        dfa = parse_automaton(language)
        key = digest([repr(module), code, seed, settings, dfa.transitions, dfa.accepting])
        name = f"modules/{key}.safetensors"
        for root in (cache.results and cache.results.root, cache.out):
            if root and (root / name).is_file():
                module.load_state_dict(load_file(root / name))
                return module.eval()
        train(module, **settings, device=device)
    write_atomic(Store.create(cache.out).root / name, save(module.cpu().state_dict()))
    return module.eval()


def accuracy(module: nn.Module, task: Any) -> float:
    """What a benchmark would report."""
    box = BlackBox(module, task.alphabet)
    scores = accuracy_by_length(box, task, [TEST_LENGTH], kinds=["uniform"], count=TEST_WORDS)
    return round(float(scores["uniform"].item()), 3)


def _judged(module: nn.Module, task: Any) -> dict[str, Any]:
    score = accuracy(module, task)
    began, found = time.process_time(), verify(module, task, timeout=TIMEOUT)
    word = found.counterexample
    return {
        "accuracy": score,
        "verdict": found.verdict,
        "wrong_at": None if word is None else len(encode(task.alphabet, word)),
        "proved_to": found.proved_to,
        "boxes": found.certificate and len(found.certificate.boxes),
        "seconds": round(time.process_time() - began, 1),
    }


def other_models(folder: str = "") -> pd.DataFrame:
    """A row for each model that a folder lists; with no folder, the rows that the book keeps.

    The folder holds `expected.csv`, with the columns `file`, `model` (a call of a class in its
    `models.py`, which is run) and `task` (an automaton's file). The models of the kept rows are not
    part of this project, so `make reproduce` cannot compute them.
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
        module.load_state_dict(load_file(root / listed["file"]))
        task = parse_specification(str(root / listed["task"]))
        names = {"name": Path(listed["file"]).stem, "task": Path(listed["task"]).stem}
        rows.append(names | {"model": listed["model"]} | _judged(module, task))
    return pd.DataFrame(rows)
