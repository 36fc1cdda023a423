"""The multiverse's rows: found in the cache, or else computed and kept as they finish."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pandas as pd

from lengen_book.experiments.changes import settings
from lengen_book.experiments.multiverse.training import Job, Row, jobs, work
from lengen_book.experiments.networks.experiment import Options
from lengen_core.errors import InputError
from lengen_core.runs.pool import run_jobs
from lengen_core.runs.progress import Meter
from lengen_core.runs.setting import Setting
from lengen_core.runs.store import Store, resume

Wanted = tuple[str, Setting, int]
"""A condition's name, its setting under some reading, and a seed."""

_KEY = ["folder", "seed"]
_DESCRIBED = ("sampler", "initial", "last", "prefix", "gap", "phase2_learning_rate")


def cached_rows(table: str, wanted: Iterable[Wanted], options: Options) -> pd.DataFrame:
    """A row for each wanted network. What neither store's table has is added to that of `out`."""
    asked = {(setting.name, seed): (name, setting) for name, setting, seed in wanted}
    stores = options.cache, Store(Path(options.out), None)
    held, own = (s.table(table) if s and s.has_table(table) else None for s in stores)
    known = {key for rows in (held, own) if rows is not None for key in rows.set_index(_KEY).index}
    missing = ((setting, key[1]) for key, (_, setting) in asked.items() if key not in known)
    if todo := jobs(missing, options.device):
        out = options.writable(f"the table {table}")
        labels = {s.name: _labels(name, s) for name, s in dict.fromkeys(asked.values())}

        def keep(finished: dict[Job, list[Row]]) -> None:
            nonlocal own
            new = [labels[row["folder"]] | row for rows in finished.values() for row in rows]
            own = pd.concat([own, pd.DataFrame(new).round(6)])
            own = own.drop_duplicates(_KEY).sort_values(_KEY)
            out.put_table(table, own, own["seconds"].sum())

        compute = partial(run_jobs, work, scheduler=options.scheduler or None, reuse=True)
        meter = Meter(f"jobs of {table}", out.root / "progress.log")
        for job, failure in resume(todo, compute, keep, meter).items():
            raise InputError(f"{job.settings[0].name}: {failure.message}; the rest is kept")
    found = pd.concat([held, own]).drop_duplicates(_KEY)
    return found.set_index(_KEY).loc[list(asked)].reset_index()


def _labels(condition: str, setting: Setting) -> dict[str, object]:
    flat = settings(setting.recipe)
    described = {name: flat[name] for name in _DESCRIBED if name in flat}
    return {"condition": condition, "cell": setting.cell, "hidden": setting.hidden, **described}
