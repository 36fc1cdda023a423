"""The chapters' tables, and the learners and samples behind them."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from lengen_book.experiments.plans import grid, run_case
from lengen_book.experiments.theory import learners, rows
from lengen_book.experiments.theory.traces import sparse_sample
from lengen_core.interpolator import pin_down
from lengen_core.languages import Sample, from_regex, random_dfa
from lengen_core.runs.store import Store

RESULTS = Path(__file__).parents[2] / "results"

SMALL = {
    "dfa_census": (rows.dfa_census, grid(symbols=[1, 2], states=range(1, 5))),
    "dfa_splitting": (rows.dfa_splitting, grid(states=range(1, 4))),
    "learners": (learners.recovered, [{"states": c, "longest": 2 * c + 1} for c in (1, 2)]),
    "identification": (rows.identification, grid(tomita=range(1, 8), longest=12)),
    "grammar_learning": (
        rows.grammar_learning,
        grid(name="Dyck-1", rules="S -> 0 S 1 S | ε", longest=4, horizon=10, seconds=12),
    ),
    "post_instances": (rows.post_instance, grid(tiles=["0/100 01/00 110/11", "100/1 0/100 1/00"])),
    "sparse_learners": (rows.sparse_learners, grid(states=8, words=[25, 100, 400], seed=range(2))),
    "search_limits": (
        rows.search_limit,
        grid(mostly_long=[False, True], states=[4, 8], words=800, seed=0, budget=40_000_000),
    ),
}


@pytest.mark.parametrize("name", SMALL)
def test_the_stored_tables_hold_the_fresh_rows(tmp_path, name):
    function, cases = SMALL[name]
    fresh = pd.DataFrame(row for case in cases for row in run_case(function, case).rows)
    (store := Store.create(tmp_path)).put_table(name, fresh, 0)
    assert len(store.table(name).merge(Store.open(RESULTS).table(name))) == len(fresh) > 0


def test_the_stored_census_agrees_with_the_oeis(shared):
    _, *rows = csv.reader((shared / "dfa_counts.csv").read_text().splitlines())
    census = Store.open(RESULTS).table("dfa_census").query("symbols == 2")
    assert census.groupby("states")["languages"].sum().tolist() == [int(row[1]) for row in rows]


@pytest.mark.parametrize("name", learners.LEARNERS)
def test_every_learner_fits_its_sample(name):
    for seed in range(5):
        sample = sparse_sample(random_dfa(4, seed=seed), 30, seed=seed, longest=6)
        assert len(sample) == 30 and sample.errors(learners.LEARNERS[name](sample)) == 0


def test_a_sparse_sample_of_everything_is_the_complete_one():
    target = random_dfa(3, "abc", seed=0)
    assert sparse_sample(target, 40, seed=0, longest=3) == Sample.complete(target, 3)


def test_the_exercise_on_multiples_has_the_stated_answer():
    lengths = [pin_down(from_regex(f"0*((10*){{{c}}})*")).length for c in range(2, 9)]
    assert lengths == [2, *(c + 1 for c in range(3, 9))]
