"""What earlier commits stored opens whole, and nothing in it is computed again.

Each folder of `stored/` was written by the commit that names it: `store` by `record` and
`put_table`, `all_rows.csv` by `all_rows`, and `sweep` from `grid.yml`. b583191 also stored a task
of three classes, a chapter's table, and one that was interrupted.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from lengen_book.experiments import cache as caching
from lengen_book.experiments.crasp import rows
from lengen_book.experiments.plans import grid, run_case
from lengen_core.runs import Store, all_rows, record
from lengen_core.runs.networks import network_folders
from lengen_core.sweep import sweep

both = pytest.mark.parametrize("commit", ["70df589", "b583191"])


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored"))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


@both
def test_a_store_gives_its_rows_tables_and_weights(commit):
    store = Store.open(f"{commit}/store")
    assert all_rows(store).to_csv(index=False) == Path(commit, "all_rows.csv").read_text()
    words = store.table("words")
    assert (words["word"][0], words["share"].tolist()) == ("0110", [0.5, 1.0])
    assert {folder.network(0).hidden for folder in network_folders(store)} == {2}


@pytest.mark.parametrize(
    ("commit", "language", "recipe", "seeds"),
    [
        *(
            (c, "contains:11", r, 2)
            for c in ("70df589", "b583191")
            for r in ("two-phase", "provable")
        ),
        ("b583191", "three.json", "tracking", 1),
    ],
)
def test_training_resumes_from_a_store(commit, language, recipe, seeds):
    out = f"{commit}/store"
    before, setting = contents(out), {"language": language, "recipe": recipe, "hidden": 2}
    assert len(record(**setting, epochs=3, seeds=range(seeds), device="cpu", out=out)) == seeds
    assert contents(out) == before


@both
def test_a_sweep_skips_its_runs_and_makes_the_same_table(commit):
    before = contents(out := f"{commit}/sweep")
    Path(out, "table.csv").unlink()
    summary = sweep("grid.yml", out)
    assert (summary.done, summary.skipped) == (0, 2)
    assert contents(out) == before
    assert pd.read_csv(summary.table, dtype=str)["word"].tolist() == ["0110", "1"]


def test_a_chapter_takes_the_cases_of_whole_and_interrupted_tables(monkeypatch):
    computed = []
    monkeypatch.setattr(caching, "run_case", lambda f, c: computed.append(c) or run_case(f, c))
    cache = caching.Cache("", "b583191/store")
    table = cache.table("crasp_one_layer", rows.one_layer, grid(precision=[1, 2, 3, 4]))
    assert (table["length"].tolist(), computed) == ([2, 4, 6, 8], [{"precision": 4}])
