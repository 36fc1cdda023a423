import json

import pandas as pd
import pytest

from lengen_book.experiments import cache as caching
from lengen_book.experiments.cache import REPRODUCING, STORED_ONLY, Cache
from lengen_book.experiments.crasp import rows
from lengen_book.experiments.plans import Made, grid, run_case
from lengen_book.figures import display
from lengen_core.errors import InputError
from lengen_core.runs.store import Store

NAME = "crasp_one_layer"


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr(display, "show_html", texts.append)
    monkeypatch.setattr(display, "say", texts.append)
    return texts


@pytest.fixture
def computed(monkeypatch):
    cases = []
    monkeypatch.setattr(
        caching, "run_case", lambda f, case: cases.append(case) or run_case(f, case)
    )
    return cases


@pytest.fixture
def results(tmp_path, monkeypatch):
    """A tiny store, as `make reproduce` fills it."""
    root = Store.create(tmp_path / "results", "tiny").root
    with monkeypatch.context() as patch:
        patch.setenv(REPRODUCING, "1")
        up_to(Cache(str(root), str(root)), 6)
    return root


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def up_to(cache, top):
    return cache.table(NAME, rows.one_layer, grid(precision=range(1, top + 1)))


def squares(n):
    return Made([{"word": "01" * n, "square": n * n}] * n, {f"made/{n}": b"x"})


def cubes(n):
    return {"cube": n**3}


def test_only_what_is_missing_is_computed_and_only_once(tmp_path, results, computed):
    before = contents(results)
    for _ in range(2):
        table = up_to(Cache(str(results), str(tmp_path / "out")), 8)
        assert table["length"].tolist() == [2, 4, 6, 8, 10, 12, 14, 16]
        assert computed == [{"precision": 7}, {"precision": 8}]
    assert contents(results) == before
    (path,) = (tmp_path / "out" / "tables").glob("*.csv")
    assert pd.read_csv(path).equals(table)
    assert "2/2 cases" in (tmp_path / "out" / "progress.log").read_text()


@pytest.mark.parametrize(("top", "changed"), [(6, False), (5, True)])
def test_a_changed_run_says_so_and_gets_no_verdict(tmp_path, results, shown, top, changed):
    cache = Cache(str(results), str(tmp_path / "out"))
    cache.show("lengths", up_to(cache, top), caption="", of=[NAME])
    cache.compare(["one-layer-bound"])
    assert ["Changed run" in text for text in shown] == [changed, changed]
    assert ("checked to" in shown[1]) != changed
    assert len(pd.read_csv(tmp_path / "out" / "lengths.csv")) == top


def test_only_a_reproduction_takes_the_name_that_the_ledger_reads(tmp_path, monkeypatch):
    store = Store.create(tmp_path, "tiny")
    cache = Cache(str(tmp_path), str(tmp_path))
    up_to(cache, 6)
    assert not store.has_table(NAME) and cache.store.scale is None
    with monkeypatch.context() as patch:
        patch.setenv(REPRODUCING, "1")
        up_to(cache, 6)
    up_to(cache, 4)
    assert len(store.table(NAME)) == 6 and cache.changed == [NAME]
    up_to(cache, 6)
    assert cache.store.scale == "tiny"


def test_without_results_a_table_is_computed_and_not_judged(tmp_path, shown):
    cache = Cache(str(tmp_path / "nowhere"), str(tmp_path / "out"))
    assert len(up_to(cache, 3)) == 3
    cache.compare(["one-layer-bound"])
    assert "no results in" in shown[0] and "no verdicts" in shown[1]


def test_ones_own_function_is_told_from_others_and_keeps_its_files(tmp_path, computed):
    cache = Cache("", str(tmp_path))
    cache.table("own", squares, grid(n=[2, 1]))
    table = cache.table("own", squares, grid(n=[1, 3, 2]))
    assert table["word"].tolist() == ["01", *["010101"] * 3, *["0101"] * 2]
    assert cache.table("own", cubes, grid(n=[2, 1]))["cube"].tolist() == [8, 1]
    assert [case["n"] for case in computed] == [2, 1, 3, 2, 1]
    assert sorted(path.name for path in (tmp_path / "made").iterdir()) == ["1", "2", "3"]


def test_a_stored_table_names_what_was_fixed(tmp_path):
    Cache("", str(tmp_path)).table("t", rows.two_layer, grid(heads=1, precision=[3, 4]))
    (path,) = (tmp_path / "tables").glob("*.json")
    assert json.loads(path.read_bytes())["about"]["fixed"] == {"heads": 1}


def test_what_cannot_be_computed_is_refused_first(tmp_path, results, monkeypatch, computed):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="nothing to compute"):
        up_to(Cache(str(results), str(tmp_path / "out")), 0)
    with pytest.raises(InputError, match="is not a folder"):
        up_to(Cache(str(results), str(tmp_path / "file")), 7)
    monkeypatch.setenv(STORED_ONLY, "1")
    with pytest.raises(InputError, match="not stored at these sizes"):
        up_to(Cache(str(results), str(tmp_path / "out")), 7)
    assert computed == []


def test_an_interrupted_table_resumes_from_the_cases_that_were_done(tmp_path, monkeypatch):
    def run(function, case):
        tried.append(case["n"])
        if tried == [1, 2, 3]:
            raise KeyboardInterrupt
        return run_case(function, case)

    tried, cache = [], Cache("", str(tmp_path))
    monkeypatch.setattr(caching, "run_case", run)
    with pytest.raises(KeyboardInterrupt):
        cache.table("squares", squares, grid(n=range(1, 5)))
    table = cache.table("squares", squares, grid(n=range(1, 5)))
    assert tried == [1, 2, 3, 3, 4]
    assert table["word"].tolist() == ["01" * n for n in range(1, 5) for _ in range(n)]
    assert len(list((tmp_path / "tables").iterdir())) == 2
