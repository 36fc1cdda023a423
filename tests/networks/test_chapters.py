"""A chapter's grid, its parameters and what it leaves under `out`."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lengen_book.experiments.cache import REPRODUCING
from lengen_book.experiments.networks import experiment, pipeline
from lengen_book.experiments.networks.conditions import Condition, all_conditions, replication
from lengen_book.experiments.networks.experiment import Options, run_grid
from lengen_book.experiments.networks.own import own_networks
from lengen_book.figures import display
from lengen_book.ledger.claims import evaluate, read_claims
from lengen_core.errors import InputError
from lengen_core.runs import Store, all_rows

ROOT = Path(__file__).parents[2]
RESULTS = str(ROOT / "results")
CLAIMS = {claim.id: claim for claim in read_claims(ROOT / "book" / "claims.yml")}
K3 = replication("k3-baseline", "k3-two-phase")


@pytest.fixture(autouse=True)
def jobs(monkeypatch):
    """The jobs that were run, here in this process."""
    done = []

    def run_jobs(function, waiting, **_):
        for job in waiting:
            done.append(job)
            yield job, function(job)

    monkeypatch.setattr(pipeline, "run_jobs", run_jobs)
    return done


def run(tmp_path, grid=K3, **options):
    return run_grid(grid, Options(**{"out": str(tmp_path), "results": RESULTS} | options))


def test_the_default_grid_is_found_in_the_cache_and_judged(tmp_path, jobs):
    found = run(tmp_path)
    assert (len(found.rows), found.changed, jobs) == (400, "", [])
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]
    assert evaluate(CLAIMS["table1-two-phase-margin"], found).verdict == "agrees"


def test_a_change_trains_what_it_affects_once_and_is_not_judged(tmp_path, jobs):
    options = {"changes": {"phase2_epochs": 3, "gap": "1e-2"}, "table_seeds": 2}
    found = run(tmp_path, **options)
    assert [(job.setting.recipe.name, list(job.stages)) for job in jobs] == [("two-phase", [0, 1])]
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert rows[["condition", "seed", "gap"]].to_numpy().tolist() == [
        *(["k3-baseline", seed, 0] for seed in (0, 1)),
        *(["k3-two-phase", seed, 0.01] for seed in (0, 1)),
    ]
    assert rows["verdict"].notna().all()
    assert len(list(tmp_path.rglob("*.safetensors"))) == 2
    assert "1/1 groups of networks" in (tmp_path / "progress.log").read_text()
    judged = evaluate(CLAIMS["table1-two-phase-margin"], found)
    assert (judged.finding.trials, judged.verdict) == (2, "not run")
    assert "Changed run" in display.source(found.data())
    pd.testing.assert_frame_equal(run(tmp_path, **options).rows, found.rows)
    assert len(jobs) == 1


def test_an_edited_grid_is_a_changed_run(tmp_path):
    edited = [Condition("k3-baseline", "contains:111", "baseline", 3, hidden=12)]
    assert "`k3-baseline` is edited" in run(tmp_path, edited).changed


def test_an_edit_that_was_saved_in_the_notebook_is_a_changed_run(tmp_path, monkeypatch):
    fewer = replication("regex-baseline")[:2]
    monkeypatch.setattr(experiment, "all_conditions", lambda: fewer)
    assert run(tmp_path, fewer).changed == "`regex-baseline` is edited"
    monkeypatch.setenv(REPRODUCING, "1")
    assert run(tmp_path, fewer).changed == ""


def test_rows_hold_the_selected_conditions_and_no_other(tmp_path):
    run(tmp_path, table_seeds=3)
    run(tmp_path, only=["*-baseline"], table_seeds=1)
    assert pd.read_csv(tmp_path / "rows.csv")["condition"].tolist() == ["k3-baseline"]


def test_an_analysis_of_other_networks_is_not_taken_from_the_cache(tmp_path):
    def seeds(store):
        return store.rows[["seed"]]

    assert len(run(tmp_path, table_seeds=1).analysis("rnn-million", seeds)) == 2
    assert len(run(tmp_path, table_seeds=2).analysis("rnn-million", seeds)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["k3-baseline", "k3-twophase"]}, "no condition is k3-twophase"),
        ({"changes": {"hiden": 3}}, "did you mean hidden"),
        ({"changes": {"hidden": 10**6}}, "hidden must be"),
        ({"table_seeds": 0}, "table_seeds must be"),
        ({"device": "tpu"}, "unknown device"),
    ],
)
def test_a_bad_parameter_stops_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_without_results_only_what_is_asked_for_is_trained(tmp_path, jobs):
    with pytest.raises(SystemExit):
        run(tmp_path, results="")
    assert (
        len(run(tmp_path, results="", table_seeds=1, changes={"epochs": 5}).rows) == len(jobs) == 2
    )


def test_own_networks_are_stored_when_papermill_asks_for_them(tmp_path):
    own = {"language": "contains:111", "cell": "elman", "hidden": None, "recipe": "baseline"}
    own |= {"train_length": None, "seeds": "0"}
    options = Options(out=str(tmp_path), results=RESULTS)
    assert len(own_networks(own, options)) == 1
    assert not list(tmp_path.iterdir())
    own_networks(own | {"In": ['# Parameters\nseeds = "0"\n']}, options)
    assert len(list(tmp_path.rglob("*.safetensors"))) == 1
    assert all_rows(str(tmp_path))["verdict"].isin(["proved", "refuted"]).tolist() == [True]
    with pytest.raises(InputError, match="no results here"):
        all_rows(str(tmp_path / "absent"))


def test_the_chapters_grids_are_the_stored_replication(tmp_path, jobs):
    found = run(tmp_path, all_conditions())
    assert (found.changed, jobs) == ("", [])
    assert len(found.rows) == len(Store.open(RESULTS).table("rnn-networks"))


def test_the_manuals_question_gets_its_line_of_table_2(block, tmp_path):
    for folder in ("notebooks", "results", "book"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", block("papermill notebooks/recipe.ipynb")],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "unknown parameter" not in done.stderr
    table = pd.read_csv(tmp_path / "heavier" / "table-2.csv")
    assert table["Two-phase"].str.endswith("/2").tolist() == [True]
    assert len(list(tmp_path.glob("heavier/networks/*/*.safetensors"))) == 2
    assert "Changed run" in (tmp_path / "heavier.ipynb").read_text()
