"""Computing a whole store, comparing it with the committed one, and promoting it."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd

from lengen_book.experiments.networks.grid import ROWS
from lengen_book.experiments.networks.study import compare_runs, finish
from lengen_book.site.building import NOT_RESULTS, chapter_names
from lengen_book.site.chapters import PAPERS_OWN, compute_chapters
from lengen_book.site.clock import FINISHED, Clock
from lengen_core.errors import InputError
from lengen_core.runs.store import Scale, Store, provenance, write_record

_SITTINGS = ".sittings.json"
_LARGEST_RESULTS = 30_000_000


def compute(scale: Scale, scheduler: str | None = None, papers_own: bool = False) -> Store:
    """Fill `_build/SCALE` by executing chapters, and keep the notebooks in `executed(store)`.

    It starts from nothing, except that at paper scale the chapters find what is finished.
    With `papers_own` it stops after the papers' own tables and figures, which come first.
    """
    names = [name for name in chapter_names() if name in PAPERS_OWN or not papers_own]
    if scale != "paper" and Path("_build", scale).exists():
        shutil.rmtree(Path("_build", scale))
    store = Store.create(Path("_build", scale), scale)
    for summary in (store.root / FINISHED, *store.root.glob(f"tables/{ROWS}.*")):
        summary.unlink(missing_ok=True)
    shutil.rmtree(executed(store), ignore_errors=True)
    with Clock(names, scale, store.root / _SITTINGS, _commit()) as clock:
        compute_chapters(names, store, executed(store), scheduler, clock.running)
        finish(store, whole=not papers_own)
    seconds = sum(clock.record["sittings"])
    if not papers_own:
        write_record(store.root / FINISHED, provenance(seconds) | clock.record)
    print(f"Computed in {seconds / 60:.1f} minutes of wall time.", flush=True)
    return store


def _commit() -> str:
    """The checkout's commit, ending in `-dirty` if a tracked file is changed."""
    command = "git describe --always --dirty --abbrev=40 --exclude '*'"
    said = subprocess.run(command, shell=True, capture_output=True, text=True)
    return said.stdout.strip() or "unknown"


def executed(store: Store) -> Path:
    """Where `compute` leaves the notebooks that filled a store."""
    return store.root.with_name(f"{store.root.name}-chapters")


def table_names(store: Store) -> list[str]:
    """The tables that a store holds whole."""
    return sorted(path.stem for path in (store.root / "tables").glob("*.json"))


def compare_tables(fresh: Store, stored: Store) -> pd.DataFrame:
    """For each fresh table, how many rows stand in the stored one too, run times aside."""
    report = []
    for name in filter(stored.has_table, table_names(fresh)):
        new, old = fresh.table(name), stored.table(name)
        columns = [column for column in new if column in old and "second" not in str(column)]
        known = set(_rows(old[columns]))
        same = sum(row in known for row in _rows(new[columns]))
        report.append((name, len(new), same, len(old)))
    return pd.DataFrame(report, columns=["table", "fresh rows", "also stored", "stored rows"])


def _rows(table: pd.DataFrame) -> list[tuple[str, ...]]:
    return [
        tuple(f"{cell:.9g}" if isinstance(cell, int | float) else str(cell) for cell in row)
        for row in table.astype(object).to_numpy()
    ]


def comparison(fresh: Store, stored: Store) -> str:
    """How a fresh store compares with the committed one, for the terminal."""
    text = (
        f"Fresh tables beside {stored.root.name}/. A row that depends on the size of the grid or "
        "on a search's budget need not match.\n"
        f"{compare_tables(fresh, stored).to_string(index=False)}"
    )
    runs = compare_runs(fresh, stored)
    listed = runs.to_string(index=any(runs.index.names))
    return f"{text}\n\nFresh networks beside {stored.root.name}/.\n{listed}"


def promote(fresh: Path, results: Path) -> None:
    """Replace `results` by a finished paper-scale store."""
    if not (fresh / FINISHED).is_file() or Store.open(fresh).scale != "paper":
        raise InputError(f"{fresh}: not a finished paper-scale run; run make reproduce SCALE=paper")
    size = sum(path.stat().st_size for path in fresh.rglob("*") if path.is_file())
    if size > _LARGEST_RESULTS:
        raise InputError(f"{fresh}: {size / 1e6:.0f} MB is more than {results} may hold")
    incoming, previous = fresh.with_name("results-incoming"), fresh.with_name("results-previous")
    shutil.rmtree(incoming, ignore_errors=True)
    shutil.copytree(fresh, incoming, ignore=NOT_RESULTS)
    if results.exists():
        shutil.rmtree(previous, ignore_errors=True)
        shutil.move(results, previous)
    shutil.move(incoming, results)
