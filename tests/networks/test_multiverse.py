import itertools
import json
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from lengen_book.experiments.multiverse import fitting, protocol, readings, rows, training
from lengen_book.experiments.multiverse.study import ELMAN, FAMILIES, Multiverse
from lengen_book.experiments.networks import grid
from lengen_book.experiments.networks.conditions import replication
from lengen_book.experiments.networks.experiment import Options
from lengen_book.ledger.alternatives import Readings, with_alternatives
from lengen_book.ledger.claims import evaluate, read_claims
from lengen_core.languages import words
from lengen_core.rnn.training.dyck import Dyck2
from lengen_core.runs.store import Store

ROOT = Path(__file__).parents[2]
CLAIMS = {claim.id: claim for claim in read_claims(ROOT / "book" / "claims.yml")}
ALL = readings.readings(protocol.TRAINING)


@pytest.mark.parametrize(
    "name", ["k3-baseline", "k5-two-phase", "k3-prefix-gap", "k6-h11-two-phase"]
)
def test_the_first_reading_is_the_first_reconstruction(name):
    (condition,) = replication(name)
    assert readings.setting_of(condition, ALL[0]).name == grid.setting_of(condition, "paper").name


def test_each_pair_of_two_valued_settings_occurs_equally_often():
    for pair in itertools.combinations(("initial", "units", "weights", "sampler", "labels"), 2):
        assert len(set(Counter(tuple(r[name] for name in pair) for r in ALL).values())) == 1


def test_no_number_is_both_fitted_and_held_out():
    for family in FAMILIES:
        fitted, held = (
            {CLAIMS[i].keywords["of"] for i in ids} for ids in (family.fitted, family.held_out)
        )
        assert not fitted & held
        assert len(family.fitted) == len(family.held_out)


def test_the_chapter_shows_the_protocols_settings():
    cells = json.loads((ROOT / "notebooks" / "multiverse.ipynb").read_bytes())["cells"]
    (source,) = (text for c in cells if (text := "".join(c["source"])).startswith("training = "))
    exec(source.partition("elman = ")[0], shown := {"protocol": protocol})
    assert (shown["training"], shown["measuring"]) == (protocol.TRAINING, protocol.MEASURING)


def test_the_automaton_for_dyck_is_right_on_short_words():
    dfa = readings.setting_of(*replication("dyck"), next(readings.combinations(protocol.DYCK))).dfa
    assert all(dfa.accepts(word) == Dyck2().accepts(word) for word in words(dfa.alphabet, 6))
    assert dfa.accepts("([" * 4 + "])" * 4)


@pytest.fixture
def brief(tmp_path, monkeypatch):
    done = []

    def run_jobs(function, jobs, **_):
        done.extend(jobs)
        yield from ((job, function(job)) for job in jobs)

    monkeypatch.setattr(rows, "run_jobs", run_jobs)
    Store.create(tmp_path / "cache", "tiny")
    options = Options(only=["k3-two-phase"], out=str(tmp_path), results=str(tmp_path / "cache"))
    return Multiverse(CLAIMS, options), done


def test_sharing_phase_one_gives_the_rows_of_training_apart(brief):
    multiverse, done = brief
    multiverse.explore(ELMAN)
    (job,) = done
    assert len(job.settings) == 3
    for (*_, a, b), (*_, c, d) in zip(training._shared(job), training._apart(job), strict=True):
        assert (a.weight_hh == c.weight_hh).all()
        assert (b.weight_hh == d.weight_hh).all()


def test_a_second_run_trains_nothing_and_no_weights_are_kept(brief, tmp_path):
    multiverse, done = brief
    pd.testing.assert_frame_equal(multiverse.explore(ELMAN), multiverse.explore(ELMAN))
    assert len(done) == 1
    assert not list(tmp_path.rglob("*.safetensors"))


def outcomes(claim, *persistent):
    """Ten networks for each sampler, of which so many persist for 500 steps, and all for 100."""
    samplers = protocol.TRAINING["sampler"][: len(persistent)]
    networks = pd.DataFrame(
        {"folder": name, "seed": seed, "persistence word+500": seed < n, "persistence word+100": 1}
        for name, n in zip(samplers, persistent, strict=True)
        for seed in range(10)
    )
    plan = pd.DataFrame({"sampler": samplers, "folder": samplers})
    plan["condition"] = CLAIMS[claim].keywords["of"]
    return fitting.outcomes(networks, plan, {"protocol": ["word+500", "word+100"]}, [CLAIMS[claim]])


@pytest.mark.parametrize(
    ("claim", "persistent", "kind", "decided"),
    [
        ("table2-k5-two-phase", (10, 10), "robust", ""),
        ("table2-k5-two-phase", (0, 1), "fragile", "protocol: word+100 100%, word+500 0%"),
        ("table2-k5-baseline", (9, 3, 3), "fragile", "protocol: word+500 67%, word+100 0%"),
        ("table2-k5-baseline", (0, 6), "not reproduced under any reading", ""),
    ],
)
def test_robustness(claim, persistent, kind, decided):
    (row,) = fitting.robustness(outcomes(claim, *persistent)).to_dict("records")
    assert (row["kind"], row["decided by"]) == (kind, decided)


@pytest.mark.parametrize(("persistent", "best"), [((9, 5, 2), 2), ((9, 2, 4), 1), ((4, 2, 4), 0)])
def test_the_best_reading_is_the_nearest_and_then_the_plainest(persistent, best):
    found = fitting.ranked(outcomes("table2-k5-baseline", *persistent), ["table2-k5-baseline"])
    assert found["sampler"].iloc[0] == protocol.TRAINING["sampler"][best]


def test_each_claim_that_differs_names_what_was_tried_and_the_nearest():
    store = Store.open(ROOT / "results")
    ledger = [evaluate(claim, store) for claim in CLAIMS.values() if claim.source == "bugaud2026"]
    judged = with_alternatives(ledger, store, Readings.of(store, CLAIMS))
    differing = [row for row in judged if row.verdict == "differs"]
    assert differing
    assert [row.claim.id for row in differing if "Nearest" not in row.tried] == []


def test_a_rounded_row_keeps_no_stray_digits(monkeypatch):
    """A float32 rounded to six places grows new digits when it joins a float64 table."""
    store = Store.open(ROOT / "results")
    condition = next(c for c in grid.conditions_of(store) if c.name == "k3-two-phase")
    folder = grid.folder_of(store, condition)
    pair = [folder.network(seed) for seed in (0, 1)]
    monkeypatch.setattr(training, "_shared", lambda job: [(folder.setting, 0, *pair)])
    new = pd.DataFrame(training.work(training.Job((folder.setting,), (0,), training.KERNEL)))
    moved = float(new.round(6)["moved"][0])
    assert 0 < moved == round(moved, 6)
