"""A chapter's networks: found in `results` or under `out`, and otherwise made under `out`."""

import inspect
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from lengen_book.experiments.cache import export, open_store, reproducing, writable
from lengen_book.experiments.changes import checked, settings
from lengen_book.experiments.networks import pipeline
from lengen_book.experiments.networks.conditions import Condition, all_conditions
from lengen_book.experiments.networks.criteria import with_criteria
from lengen_book.experiments.networks.grid import (
    ROWS,
    SIZES,
    Selection,
    labelled,
    rows_of,
    selected,
    setting_of,
)
from lengen_book.experiments.plans import digest, named
from lengen_book.figures import display
from lengen_core.errors import InputError
from lengen_core.rnn.training.devices import resolve_device
from lengen_core.runs.networks import NetworkFolder
from lengen_core.runs.store import Scale, Store
from lengen_core.specs import parse_automaton

MOST_SEEDS = 100_000


@dataclass(frozen=True)
class Options:
    """The parameters that every chapter that trains takes."""

    changes: Mapping[str, Any] = field(default_factory=dict)
    table_seeds: int | None = None
    only: Sequence[str] = ()
    device: str = "auto"
    scheduler: str = ""
    out: str = "runs"
    results: str = "results"

    def __post_init__(self) -> None:
        object.__setattr__(self, "changes", checked(self.changes, **SIZES))
        if self.table_seeds is not None and not 1 <= self.table_seeds <= MOST_SEEDS:
            raise InputError(f"table_seeds must be 1 to {MOST_SEEDS:,}, not {self.table_seeds}")
        if not (self.scheduler and self.device.startswith("cuda")):
            resolve_device(self.device)

    @property
    def cache(self) -> Store | None:
        """The results, if there are any."""
        return open_store(self.results) if self.results else None

    @property
    def scale(self) -> Scale:
        """That of the results, which gives the default seeds."""
        return ((cache := self.cache) and cache.scale) or "paper"

    @property
    def departures(self) -> list[str]:
        """Each way in which these parameters are not the replication's."""
        found = [f"`{name}` is {value}" for name, value in self.changes.items()]
        found += [f"{self.table_seeds} seeds a condition"] if self.table_seeds else []
        return found + ([f"only `{'`, `'.join(self.only)}`"] if self.only else [])

    def writable(self, missing: str) -> Store:
        """The store under `out`, for something that has to be computed."""
        return writable(self.out, f"{missing} is not stored")

    def require_results(self) -> None:
        """End the notebook rather than train the whole replication unasked."""
        if not self.cache and not self.departures:
            if self.results:
                display.say(
                    f"The rest of this chapter takes its default runs from `{self.results}/`, "
                    "which is not here. Copy the results/ folder of the lengen repository beside "
                    "this notebook, or set `table_seeds` to train them."
                )
            raise SystemExit(0)

    def export(self, name: str, frame: pd.DataFrame) -> None:
        """Write a table as `out/NAME.csv`."""
        export(Path(self.out), self.cache, name, frame)


@dataclass(frozen=True)
class Experiment(Selection):
    """A chapter's grid, with a row for each of its networks. `run_grid` makes one."""

    options: Options = field(default_factory=Options, compare=False)

    def select(self, of: str) -> pd.DataFrame:
        """The rows for "PATTERNS" or "PATTERNS: QUERY"; none if this run leaves them out."""
        return selected(self, of)

    def has(self, *selections: str) -> bool:
        """Whether each selection has a network."""
        return all(self.select(of)["status"].eq("trained").any() for of in selections)

    def analysis(self, name: str, function: Callable[[Store], pd.DataFrame]) -> pd.DataFrame:
        """A table that `function` computes from these networks, or has computed before.

        A function of your own is told from others by its source.
        """
        ours = function.__module__.startswith("lengen_book.")
        stored, options = name, self.options
        if self.changed or not ours:
            code = function.__name__ if ours else inspect.getsource(function)
            stored += "-" + digest([code, self.split, self.rows[["folder", "seed"]].to_csv()])
        stores = filter(None, (options.cache, Store(Path(options.out), None)))
        if not (home := next((s for s in stores if s.has_table(stored)), None)):
            home, started = options.writable(f"the table {name}"), time.process_time()
            home.put_table(stored, function(self), time.process_time() - started)
        self.tables[name] = home.table(stored)
        options.export(name, self.tables[name])
        return self.table(name)

    def data(self, name: str = ROWS) -> str:
        """The file behind a table or figure, for a caption, which then says if it is changed."""
        if self.changed:
            return display.Changed(f"{'rows' if name == ROWS else name}.csv")
        return f"tables/{name}.csv"


def run_grid(grid: Iterable[Condition], options: Options, audit: bool = True) -> Experiment:
    """Find, or else train, measure and `audit`, each network of a grid. Write `out/rows.csv`."""
    options.require_results()
    registered = {condition: condition for condition in all_conditions()}
    grid = list(dict.fromkeys(registered.get(condition, condition) for condition in grid))
    names, cache, scale = named((c.name for c in grid), options.only), options.cache, options.scale
    out = Store(Path(options.out).absolute(), None)
    homes: dict[tuple[str, int], NetworkFolder] = {}
    parts, jobs, unchanged = [], list[pipeline.Job](), set[tuple[str, str, int]]()
    for condition in (c for c in grid if c.name in names):
        setting = setting_of(condition, scale, options.changes)
        seeds = condition.seeds_at(scale if condition in registered else "paper")
        unchanged |= {(condition.name, setting_of(condition, scale).name, seed) for seed in seeds}
        seeds = list(range(options.table_seeds)) if options.table_seeds else seeds
        parts.append((condition, setting, seeds))
        new = [seed for seed in seeds if (setting.name, seed) not in homes]
        missing = [*pipeline.lacking(NetworkFolder(cache, setting), new, audit)] if cache else new
        for seed in new:
            homes[setting.name, seed] = NetworkFolder(
                cache if cache and seed not in missing else out, setting
            )
        if missing:
            folder = NetworkFolder(options.writable(f"the condition {condition.name}"), setting)
            if cache:
                folder.copy_from(cache, missing)
            target = setting.dfa and parse_automaton(condition.language)
            jobs += pipeline.jobs_for(folder, target, missing, options.device, audit)
    pipeline.run(out, jobs, options.scheduler or None)

    frames = []
    for condition, setting, seeds in parts:
        folders = dict.fromkeys(homes[setting.name, seed] for seed in seeds)
        own = ((h, [seed for seed in seeds if homes[setting.name, seed] == h]) for h in folders)
        if found := [labelled(condition, *pair) for pair in own]:
            flat = pd.DataFrame([settings(setting.recipe) | {"labels_to": condition.labels_to}])
            frames.append(pd.concat(found).sort_values("seed").merge(flat, how="cross"))
    if not frames:
        raise InputError(f"the scale {scale} has no seeds for these conditions; set table_seeds")
    rows = pd.concat(frames, ignore_index=True)
    options.export("rows", rows)
    departures = options.departures + _edits(cache, names, unchanged)
    if changed := "; ".join(departures):
        display.say(
            f"**Changed run: {changed}.** It is not the replication, and gets no verdicts. The "
            f"text describes the replication's results. {len(rows):,} networks, "
            f"{sum(len(job.stages) - len(job.weights) for job in jobs):,} trained now."
        )
    root, split = (cache or out).root, not options.table_seeds
    return Experiment(root, scale, with_criteria(rows), homes, changed, split, options=options)


def _edits(cache: Store | None, names: list[str], wanted: set[tuple[str, str, int]]) -> list[str]:
    """How a grid's networks, each a condition, folder and seed, depart from the replication's."""
    if reproducing():
        return []
    if not (cache and cache.has_table(ROWS)):
        return ["there is no stored replication to compare with"]
    listed = rows_of(cache, "*").set_index(["condition", "folder", "seed"]).index
    differing = {name for name, _, _ in wanted.symmetric_difference(listed)}
    return [f"`{name}` is edited" for name in names if name in differing]
