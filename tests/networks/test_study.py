"""The grid, its driver, and the stored results that the book and the README quote."""

import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster
from PIL import Image

from lengen_book.experiments.networks import auditing, grid, pipeline, study
from lengen_book.experiments.networks.conditions import Condition, all_conditions
from lengen_book.experiments.networks.criteria import with_criteria
from lengen_book.figures import failure
from lengen_book.ledger.claims import evaluate, read_claims
from lengen_book.ledger.measures import networks as measures
from lengen_core.rnn.layers import prefix_logits
from lengen_core.runs.networks import network_folders
from lengen_core.runs.recording import measured
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton

ROOT = Path(__file__).parents[2]
STORED = Store.open(ROOT / "results")


def test_the_patterns_cover_every_size():
    patterns = [c for c in all_conditions() if c.name == "regex-two-phase"]
    sizes = Counter(parse_automaton(c.language).states for c in patterns)
    assert sorted(sizes) == list(range(3, 12))
    assert (len({c.language for c in patterns}), sum(c.seeds for c in patterns)) == (42, 350)


def test_a_seed_that_diverged_meets_no_criterion():
    rows = pd.DataFrame({"seed": [0], "status": ["failed"]})
    assert not with_criteria(rows).select_dtypes(bool).any(axis=None)


@pytest.fixture
def small_grid(monkeypatch):
    small = [Condition(name, "contains:11", name, 9, 2) for name in ("baseline", "provable")]
    monkeypatch.setattr(grid, "all_conditions", lambda: small)


def run_study(store, scheduler=None):
    pipeline.run(store, list(study.plan(store)), scheduler)
    study.finish(store)


def test_the_study_runs_on_a_scheduler(tmp_path, small_grid):
    store = Store.create(tmp_path, "tiny")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **loopback) as cluster:
        run_study(store, scheduler=cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 2
    assert grid.rows_of(store, "*")["verdict"].tolist() == ["refuted"] * 4


def test_an_interrupted_study_resumes_to_the_same_rows(tmp_path, small_grid, monkeypatch):
    monkeypatch.setattr(pipeline, "run_jobs", lambda f, jobs, **_: ((job, f(job)) for job in jobs))
    whole, broken = (Store.create(tmp_path / name, "tiny") for name in ("whole", "broken"))
    run_study(whole)
    run_study(broken)
    first, second = sorted(broken.root.glob("networks/*"))
    (first / "seed-1.safetensors").unlink()
    (second / "verdicts.csv").unlink()
    assert [job.stages for job in study.plan(broken)] == [
        {1: ["measures", "verdicts", "ways"]},
        {0: ["verdicts"], 1: ["verdicts"]},
    ]
    run_study(broken)
    assert not list(study.plan(broken))
    a, b = (s.table(grid.ROWS).drop(columns=["seconds", "verify_seconds"]) for s in (whole, broken))
    pd.testing.assert_frame_equal(a, b)
    assert study.compare_runs(whole, broken)["same weights"].tolist() == [2, 2]


def test_networks_without_verdicts_are_compared_but_for_their_proofs(tmp_path):
    (condition,) = (c for c in all_conditions() if c.name == "k5-two-phase")
    fresh = Store.create(tmp_path, "paper")
    (folder := grid.folder_of(fresh, condition)).copy_from(STORED, [0, 1])
    (folder.path / "verdicts.csv").unlink()
    study.finish(fresh, whole=False)
    report = study.compare_runs(fresh, STORED)
    assert list(report) == ["seeds", "same weights", "persistent (stored)", "certified (stored)"]
    assert report.loc[condition.name].tolist()[:3] == [2, 2, "2 (2)"]


def test_the_stored_grid_is_whole_and_holds_nothing_else():
    assert not list(study.plan(STORED))
    pooled = grid.pooled_rows(STORED)
    assert {folder.setting.name for folder in network_folders(STORED)} == set(pooled["folder"])
    keys = ["condition", "folder", "seed"]
    fresh, stored = (
        rows.set_index(keys)[["persistence", "margin"]].sort_index()
        for rows in (pooled, STORED.table(grid.ROWS))
    )
    pd.testing.assert_frame_equal(fresh, stored)


@pytest.mark.parametrize("name", ["k5-two-phase", "lstm-baseline", "provable-long-parity"])
def test_stored_rows_come_from_stored_weights(name):
    (condition,) = (c for c in all_conditions() if c.name == name)
    folder = grid.folder_of(STORED, condition)
    row, network = next(p for p in grid.networks_of(STORED, name) if p[0].verify_seconds < 1)
    fresh = measured(folder.setting, network)
    assert fresh["margin"] == pytest.approx(row.margin, abs=0.01)
    assert fresh["persistence"] == pytest.approx(row.persistence, abs=0.02)
    assert auditing.audited(folder.setting, network, folder.setting.dfa)["verdict"] == row.verdict


def test_no_proved_network_has_a_measured_error():
    proved = grid.rows_of(STORED, "*").query("proved")
    assert len(proved) > 500
    sampled = ["persistence", "uniform_very_long", "rejected_long", "late_long", "near_pairs"]
    assert (proved[sampled].fillna(1) == 1).all(axis=None)
    assert not proved["errors_at_length"].any()
    assert not proved.query("min_length == 1")["errors_up_to_length"].any()


def test_every_claim_has_been_run():
    claims = read_claims(ROOT / "book" / "claims.yml")
    assert [claim.id for claim in claims if evaluate(claim, STORED).verdict == "not run"] == []


def test_the_three_ways_add_up_to_the_verdict():
    rows = grid.rows_of(STORED, "*")
    absorbing = rows["language"].str.match(r"contains:|regex:\.\*.*\.\*$")
    ways = rows[["false_alarm", "missed", "forgot"]]
    assert ways[absorbing].isin(["proved", "refuted", "unknown"]).all(axis=None)
    assert not ways[~absorbing].isin(["proved", "refuted", "unknown"]).any(axis=None)
    assert (ways[absorbing & rows["proved"]] == "proved").all(axis=None)
    assert not (ways[rows["refuted"]] == "proved").all(axis=1).any()
    assert not rows.query("proved")["wrong_words"].any()


def test_early_matches_are_a_part_of_confinement():
    early = STORED.table("rnn-early-matches")
    rows = grid.selected(STORED, f"{measures.MAIN}: certified and persistent")
    shared = ["condition", "seed", "forgot"]
    assert early[shared].values.tolist() == rows[shared].values.tolist()
    refuted = early.query("verdict == 'refuted'")
    assert len(refuted) and set(refuted["forgot"]) == {"refuted"}
    for case in refuted.itertuples():
        row, network = next(grid.networks_of(STORED, case.condition, f"seed == {case.seed}"))
        word, ones = case.counterexample, row.language.removeprefix("contains:")
        accepts = prefix_logits(network, [[int(x) for x in word]])[:, 0, 0] > 0
        match = word.index(ones) + len(ones)
        assert match <= case.latest and accepts[match:].any() and not accepts[-1]


def test_the_readme_quotes_the_stored_results():
    text = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    quoted = re.findall(r"[\d,]+ of [\d,]*\d|\d+%", text)
    names = "refuted_k3", "provable_proved"
    assert [figure for figure in quoted if figure != "1 of 1"] == [
        measures.VALUES[name](STORED) for name in names
    ]


def test_the_readmes_picture_is_of_the_stored_results():
    table = failure.false_alarm(STORED)
    assert Image.open(ROOT / failure.IN_README).info["Description"] == failure.description(table)
    assert "111" not in "".join(table["symbol"])
    assert (table["logit"] > 0).tolist() == [False] * (len(table) - 1) + [True]
