"""The one call behind the training notebooks, and reading its rows back."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from lengen_core.errors import InputError
from lengen_core.languages.dfa import DFA
from lengen_core.rnn.network import Network
from lengen_core.rnn.recipes import Recipe
from lengen_core.rnn.training import parse_seeds
from lengen_core.runs import measuring
from lengen_core.runs.setting import Setting, make_setting
from lengen_core.runs.shelf import Shelf
from lengen_core.runs.store import Store, read_record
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


def measure_missing(shelf: Shelf, seeds: Sequence[int]) -> None:
    """Measure, from their stored weights, the seeds that have no current row."""
    todo = shelf.lacking("measures", measuring.VERSION, seeds)
    for first in range(0, len(todo), 50):
        group = todo[first : first + 50]
        shelf.add("measures", {s: measured(shelf.setting, shelf.network(s)) for s in group})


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
    shelf = Shelf(Store.create(out), setting)
    train_missing(shelf, chosen, device)
    measure_missing(shelf, chosen)
    return shelf.rows(chosen)


def shelves(store: Store) -> list[Shelf]:
    """Every setting that a store holds."""
    found = []
    for path in sorted(store.root.glob("networks/*/setting.json")):
        try:
            found.append(Shelf(store, Setting.from_record(read_record(path)["setting"])))
        except (KeyError, TypeError) as error:
            raise InputError(f"{path}: not a setting ({error})") from None
        if found[-1].folder != path.parent:
            raise InputError(f"{path}: the setting does not match the name of its folder")
    return found


def all_rows(store: Store | str | os.PathLike[str]) -> pd.DataFrame:
    """A row for every network in a store, or in the folder that holds one."""
    store = store if isinstance(store, Store) else Store.open(store)
    frames = [shelf.rows(shelf.read("training").index) for shelf in shelves(store)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
