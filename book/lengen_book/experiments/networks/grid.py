"""The grid's conditions in a store: their settings, their rows and their networks."""

import fnmatch
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

import pandas as pd

from lengen_book.experiments.changes import changed
from lengen_book.experiments.networks.conditions import Condition, all_conditions
from lengen_book.experiments.networks.criteria import with_criteria
from lengen_core.interpolator import learn_dfa
from lengen_core.languages import DFA, Sample
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.recipes import get_recipe
from lengen_core.runs.networks import NetworkFolder
from lengen_core.runs.setting import Setting, make_setting
from lengen_core.runs.store import NotRun, Scale, Store
from lengen_core.specs import parse_automaton

TINY_EPOCHS = 40
ROWS = "rnn-networks"
"""The table that pools every stage of every condition: a row per network."""


SIZES = {"hidden": int, "train_length": int}
"""What a chapter's `changes` may set beside a recipe's settings."""


@dataclass(frozen=True)
class Selection(Store):
    """One chapter's networks and tables, wherever each came from, read like a store."""

    rows: pd.DataFrame = field(compare=False, repr=False)
    homes: Mapping[tuple[str, int], NetworkFolder] = field(compare=False, repr=False)
    """Where each network lies, by its folder's name and its seed."""
    changed: str = ""
    """How it departs from the replication, if it does."""
    split: bool = True
    """Whether it has the replication's seeds, some of which are held out."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict, compare=False, repr=False)

    def has_table(self, name: str) -> bool:
        return name == ROWS or name in self.tables

    def table(self, name: str) -> pd.DataFrame:
        if not self.has_table(name):
            raise NotRun(f"this chapter has not computed the table {name}")
        return (self.rows if name == ROWS else self.tables[name]).copy()


@cache
def learned_automaton(target: DFA, length: int) -> DFA:
    """What the interpolator makes of the target's labels on all words up to `length`."""
    learned = learn_dfa(Sample.complete(target, length)).program
    assert isinstance(learned, DFA)  # a complete sample needs no search
    return learned.minimise()


@cache
def _setting(c: Condition, tiny: bool, changes: tuple[tuple[str, Any], ...]) -> Setting:
    recipe = changed(get_recipe(c.recipe), {k: v for k, v in changes if k not in SIZES})
    hidden, length = (dict(changes).get(name, getattr(c, name)) for name in SIZES)
    epochs = TINY_EPOCHS if tiny else None
    setting = make_setting(c.language, c.cell, hidden, recipe, length, c.device, epochs=epochs)
    if c.labels_to is None:
        return setting
    return replace(setting, dfa=learned_automaton(parse_automaton(c.language), c.labels_to))


def setting_of(
    condition: Condition, scale: Scale | None, changes: Mapping[str, Any] | None = None
) -> Setting:
    """A condition with some changes. The tiny scale only tests the machinery: it stops early."""
    return _setting(condition, scale == "tiny", tuple((changes or {}).items()))


def folder_of(store: Store, condition: Condition) -> NetworkFolder:
    """Where a condition's networks lie."""
    return NetworkFolder(store, setting_of(condition, store.scale))


def conditions_of(store: Store) -> list[Condition]:
    """The conditions that the store's scale runs."""
    return [condition for condition in all_conditions() if condition.seeds_at(store.scale)]


def labelled(condition: Condition, folder: NetworkFolder, seeds: list[int]) -> pd.DataFrame:
    """A folder's rows under a condition's name. A seed that diverged keeps its row."""
    states = folder.setting.dfa.states if folder.setting.dfa else None
    rows = folder.rows(seeds).drop(columns=["counterexample", "forgotten"], errors="ignore")
    rows.insert(0, "condition", condition.name)
    return rows.assign(folder=folder.setting.name, states=states)


def pooled_rows(store: Store) -> pd.DataFrame:
    """Every network of the replication."""
    frames = [
        labelled(c, folder_of(store, c), c.seeds_at(store.scale)) for c in conditions_of(store)
    ]
    return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


@lru_cache(maxsize=4)
def _rows(store: Store, written: int) -> pd.DataFrame:
    return with_criteria(store.table(ROWS))


def rows_of(store: Store, *patterns: str) -> pd.DataFrame:
    """The rows, with their criteria, of the conditions whose name fits a shell-style pattern."""
    if not store.has_table(ROWS):
        raise NotRun(f"{store.root.name}: the grid of networks has not been run")
    if isinstance(store, Selection):
        rows = store.rows
    else:
        rows = _rows(store, (store.root / "tables" / f"{ROWS}.csv").stat().st_mtime_ns)
    names = [n for pattern in patterns for n in fnmatch.filter(rows["condition"].unique(), pattern)]
    if not names:
        raise NotRun(f"{store.root.name}: no condition matches {', '.join(patterns)}")
    return rows[rows["condition"].isin(names)].copy()


def among(store: Store, rows: pd.DataFrame, query: str) -> pd.DataFrame:
    """The rows that meet a query. With other seeds than the replication's, none is set aside."""
    if isinstance(store, Selection) and not store.split:
        query = re.sub("~?held_out", "(seed == seed)", query)
    return rows.query(query) if query.strip() and len(rows) else rows


def selected(store: Store, of: str) -> pd.DataFrame:
    """The rows for "PATTERNS" or "PATTERNS: QUERY"; none if the store leaves them out."""
    patterns, _, query = of.partition(":")
    try:
        return among(store, rows_of(store, *patterns.split()), query)
    except NotRun:
        return rows_of(store, "*").head(0)


def data_of(rows: pd.DataFrame, stage: str = "measures") -> str:
    """The smallest file of the store that holds these rows."""
    folders = rows["folder"].unique()
    return f"networks/{folders[0]}/{stage}.csv" if len(folders) == 1 else f"tables/{ROWS}.csv"


def networks_of(store: Store, name: str, query: str = "") -> Iterator[tuple[Any, Network]]:
    """Each row of a condition that meets a query, with its network, in the order of the seeds."""
    rows = among(store, rows_of(store, name).query("status == 'trained'"), query)
    if isinstance(store, Selection):
        return ((r, store.homes[r.folder, r.seed].network(r.seed)) for r in rows.itertuples())
    (condition,) = (c for c in all_conditions() if c.name == name)
    folder = folder_of(store, condition)
    return ((r, folder.network(r.seed)) for r in rows.itertuples())
