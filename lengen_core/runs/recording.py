"""The one call behind the training notebooks."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd

from lengen_core.languages.dfa import DFA
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.recipes import Recipe
from lengen_core.rnn.training.train import parse_seeds
from lengen_core.runs import measuring
from lengen_core.runs.networks import NetworkFolder
from lengen_core.runs.setting import Setting, make_setting
from lengen_core.runs.store import Store
from lengen_core.runs.training import train_missing


def measured(setting: Setting, network: Network, target: DFA | None = None) -> dict[str, Any]:
    """A network's row of the measuring stage, against the target if that is not its task."""
    if setting.classes:
        row = measuring.measure_classes(network, setting.classes, setting.train_length)
    elif setting.dfa is None:
        row = measuring.measure_dyck(network, setting.train_length)
    else:
        row = measuring.measure_network(network, target or setting.dfa, setting.train_length)
    return {"version": measuring.VERSION, **row}


def record(
    *,
    language: str,
    cell: str = "elman",
    hidden: int | None = None,
    recipe: str | Recipe = "two-phase",
    train_length: int | None = None,
    seeds: str | int | Iterable[int] = "0:2",
    device: str = "auto",
    out: str | os.PathLike[str],
    epochs: int | None = None,
) -> pd.DataFrame:
    """Train and measure whatever the store `out` lacks, and return a row for each seed."""
    chosen = parse_seeds(seeds)
    setting = make_setting(language, cell, hidden, recipe, train_length, device, epochs=epochs)
    folder = NetworkFolder(Store.create(out), setting)
    train_missing(folder, chosen, device)
    folder.fill("measures", measuring.VERSION, chosen, partial(measured, setting))
    return folder.rows(chosen)
