"""A chapter's tables: found in `results` or under `out`, and otherwise computed under `out`.

A stored table records a digest of each case and its number of rows, so a table at other sizes
computes only the cases that no stored one has. The replication is what `make reproduce` computes
from the notebooks. Only its tables have the plain names that the ledger reads, and any other has a
digest after its name. So a run is the replication exactly if `results` has its tables by name.
"""

import inspect
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from lengen_book.experiments.plans import Case, Made, Row, digest, run_case
from lengen_book.figures import display
from lengen_book.ledger import claims
from lengen_core.errors import InputError
from lengen_core.files import require_writable, write_atomic
from lengen_core.runs.pool import Failure, run_jobs
from lengen_core.runs.progress import Meter
from lengen_core.runs.store import NotRun, Store, locked, resume

STORED_ONLY = "LENGEN_STORED_ONLY"
"""The environment variable by which `make book` forbids computing a table."""
REPRODUCING = "LENGEN_REPRODUCING"
"""The one by which `make reproduce` says that what the chapters compute is the replication."""
_SECONDS_AT_RISK = 20
"""A table is rewritten whole, so its cases are kept in batches."""


@dataclass(frozen=True)
class _Shown(Store):
    """One chapter's tables, wherever each came from."""

    tables: dict[str, pd.DataFrame] = field(compare=False)

    def has_table(self, name: str) -> bool:
        return name in self.tables

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise NotRun(f"this chapter has not computed the table {name}")
        return self.tables[name].copy()


class Cache:
    """The tables of one run of a chapter. `results` is only read, and need not exist."""

    def __init__(self, results: str, out: str) -> None:
        self.out = Path(out)
        self.results = open_store(results) if results else None
        if results and not self.results:
            display.say(
                f"There are no results in `{results}`, so tables are computed under `{out}`. "
                "With no replication to compare them with, they count as changed."
            )
        self._tables: dict[str, pd.DataFrame] = {}
        self._files: dict[str, str] = {}

    def table(
        self,
        name: str,
        function: Callable[..., object],
        cases: Iterable[Case],
        *,
        scheduler: str | None = None,
        **options: object,
    ) -> pd.DataFrame:
        """The rows of `function(**case, **options)` for each case, in order.

        A case holds all that the rows depend on, and `options`, such as a device, nothing that
        they do. A function of your own is told from others by its source.
        """
        if not (cases := list(cases)):
            raise InputError(f"table {name}: these parameters leave nothing to compute")
        keys = _keys(function, cases)
        if not (found := self._find(name, keys)):
            out = writable(self.out, f"table {name} is not stored at these sizes")
            with locked(out.root / f".{name}.lock"):  # another chapter may be computing it
                if not (found := self._find(name, keys)):
                    found = out, name if reproducing() else f"{name}-{digest(keys)}"
                    wanted = list(zip(keys, cases, strict=True))
                    self._compute(name, *found, partial(function, **options), wanted, scheduler)
        store, stored = found
        self._tables[name], self._files[name] = store.table(stored), f"tables/{stored}.csv"
        if not (found == (self.results, name) and store.scale):
            self._files[name] = display.Changed(f"{store.root.name}/{self._files[name]}")
        return self._tables[name].copy()

    @property
    def changed(self) -> list[str]:
        """The tables so far that are not the replication's."""
        return [name for name, file in self._files.items() if isinstance(file, display.Changed)]

    @property
    def store(self) -> Store:
        """The tables so far as a store, for what the ledger and the summaries read from one."""
        if not self.results:
            return _Shown(self.out, None, self._tables)
        return _Shown(self.results.root, None if self.changed else self.results.scale, self._tables)

    def data(self, *names: str) -> list[str]:
        """The files of these tables, for a caption, which then says if the run is changed."""
        return [self._files[name] for name in names]

    def show(self, name: str, frame: pd.DataFrame, *, caption: str, of: Sequence[str] = ()) -> None:
        """Show a table that is made `of` cached ones or on the spot, and export it."""
        display.table(frame, caption=caption, data=self.data(*of), name=name)
        self.export(name, frame)

    def export(self, name: str, frame: pd.DataFrame) -> None:
        """Write a table as `out/NAME.csv`."""
        export(self.out, self.results, name, frame)

    def compare(self, ids: Iterable[str]) -> None:
        """Show the chapter's rows of the ledger, unless one of its tables is changed."""
        if changed := [f"`{name}`" for name in self.changed]:
            display.say(
                f"**Changed run: no verdicts.** This run changed {', '.join(changed)}, so it is "
                "not the replication. The text describes the replication's results."
            )
        else:
            claims.compare(self.store, ids)

    def _stored(self, name: str) -> Iterator[tuple[Store, str, dict[str, Any]]]:
        """Each stored table of this name that lists its cases, with its record."""
        for store in filter(None, (self.results, open_store(self.out.absolute()))):
            for stem in sorted(path.stem for path in store.root.glob(f"tables/{name}*.json")):
                if name in (stem, stem.rpartition("-")[0]):
                    with suppress(NotRun, FileNotFoundError):  # another chapter is rewriting it
                        if "about" in (record := store.record(stem)):
                            yield store, stem, record

    def _find(self, name: str, keys: list[str]) -> tuple[Store, str] | None:
        for store, stem, record in self._stored(name):
            if record["about"]["cases"] == keys and (stem == name or not reproducing()):
                return store, stem
        return None

    def _compute(
        self,
        name: str,
        out: Store,
        stored: str,
        function: Callable[..., object],
        wanted: list[tuple[str, Case]],
        scheduler: str | None,
    ) -> None:
        started, rows = time.perf_counter(), dict[str, list[Row]]()
        for store, stem, record in self._stored(name):
            started -= record["seconds"] if (store, stem) == (out, stored) else 0
            kept = iter(store.table(stem).to_dict("records"))
            for key, count in zip(record["about"]["cases"], record["about"]["rows"], strict=True):
                rows.setdefault(key, list(islice(kept, count)))

        def keep(finished: dict[str, Made]) -> None:
            """Write the table of the cases so far. It is whole once it lists them all."""
            for key, made in finished.items():
                for path, content in made.files.items():
                    write_atomic(out.root / path, content)
                rows[key] = made.rows
            done = [(key, case) for key, case in wanted if key in rows]
            first = done[0][1].items()
            about = {
                "fixed": {k: v for k, v in first if all(case.get(k) == v for _, case in done)},
                "cases": [key for key, _ in done],
                "rows": [len(rows[key]) for key, _ in done],
            }
            table = pd.DataFrame(row for key, _ in done for row in rows[key])
            out.put_table(stored, table, time.perf_counter() - started, about=about)

        missing = {key: case for key, case in wanted if key not in rows}
        if not missing:
            keep({})
        meter = Meter(f"cases of {name}", out.root / "progress.log")
        compute = partial(_run, function, missing, scheduler)
        for failure in resume(missing, compute, keep, meter, _SECONDS_AT_RISK).values():
            raise InputError(f"table {name}: {failure.message}")


def reproducing() -> bool:
    """Whether this chapter is run by `make reproduce`."""
    return bool(os.environ.get(REPRODUCING))


def writable(out: str | Path, missing: str) -> Store:
    """The store under `out`, for something that has to be computed. `missing` says what."""
    if os.environ.get(STORED_ONLY):
        raise InputError(f"{missing}; run make reproduce")
    require_writable(out, folder=True)
    return Store.create(out)


def export(out: Path, results: Store | None, name: str, frame: pd.DataFrame) -> None:
    """Write `out/NAME.csv`, unless `out` is the results, which keep only the cached tables."""
    if not results or results.root.resolve() != out.resolve():
        require_writable(out, folder=True)
        text = frame.to_csv(index=any(frame.index.names), lineterminator="\n")
        write_atomic(out / f"{name}.csv", text)


def open_store(folder: str | Path) -> Store | None:
    """The store in a folder, if there is one."""
    try:
        return Store.open(folder)
    except NotRun:
        return None


def _run(
    function: Callable[..., object], cases: dict[str, Case], scheduler: str | None, keys: list[str]
) -> Generator[tuple[str, Made | Failure], None, None]:
    def run(key: str) -> Made:
        return run_case(function, cases[key])

    return run_jobs(run, keys, scheduler=scheduler) if scheduler else ((k, run(k)) for k in keys)


def _keys(function: Callable[..., object], cases: Iterable[Case]) -> list[str]:
    ours = function.__module__.startswith("lengen_book.")
    identity = function.__name__ if ours else inspect.getsource(function)
    return [digest([identity, case]) for case in cases]
