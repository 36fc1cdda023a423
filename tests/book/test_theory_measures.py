"""Each measure of the slides' claims, on tables built to agree and on tables built to differ."""

import inspect

import pandas as pd
import pytest

from lengen_book.ledger.findings import Checked, Illustrated
from lengen_book.ledger.measures import crasp, theory
from lengen_core.runs.store import Store

STACKS = {"precision": [2, 3], "length": [7, 13], "exact": True}
AGREEING = {
    "crasp_one_layer": {"precision": [1, 2, 3], "length": [2, 4, 6]},
    "crasp_two_layer": {
        "heads": [1, 2, 2, 2],
        "precision": [3, 3, 4, 9],
        "length": [4, 10, 40, 600],
        "exact": [True, True, True, False],
    },
    "crasp_polynomial": {"pairs": [5, 5], "proof_holds": [5, 5]},
    "crasp_round_trips": {"longest_word": [2], "words": 6, "different_paths": 6, "recovered": 6},
    "crasp_rearrangement": {
        "k": [1, 3],
        "schemas": [1, 4],
        "paths": 9,
        "rearranged": 9,
        "points": 5,
        "reached": 5,
    },
    "crasp_faces": {"k": [2, 5], "boundary_degree": [1.0, 4.0]},
    "crasp_witnesses": {
        "log_vertex_bound": [-3.0, -1.0],
        "log_vertex_margin": -1.0,
        "log_centre_bound": -4.0,
        "log_centre_margin": -2.0,
        "discretisation_error": 2.0,
        "discretisation_bound": 80,
    },
    "crasp_transformers": {
        "learner": ["transformer"] * 4 + ["interpolator"],
        "train_length": [2, 4, 4, 8, 8],
        "bound": 4,
        "test_length": 99,
        "right_to": [99, 99, 9, 9, 99],
        "accuracy": [0.0, 1.0, 0.5, 0.75, 1.0],
    },
    "crasp_bias": STACKS,
    "crasp_three_layers": STACKS | {"length": [5, 9]},
    "crasp_sampled": {
        "source": "coin",
        "words": [4, 64, 64, 64],
        "exact": [True, True, True, False],
    },
    "identification": {"tomita": 1, "length": [0, 1, 2], "right": [False, True, True]},
    "dfa_census": {"symbols": [1, 2, 2], "states": [2, 1, 2], "length": [9, 0, 2], "languages": 2},
    "learners": {
        "learner": ["interpolator"] * 4 + ["any learner"] * 4 + ["RPNI"] * 4,
        "states": 2,
        "length": [0, 1, 2, 3] * 3,
        "recovered": [2, 8, 26, 26] * 2 + [2, 8, 20, 26],
        "languages": 26,
    },
    "equivalence_lemma": {
        "class": ["a", "b"],
        "bound": 2,
        "length_complexity": 2,
        "mistakes": 0,
        "pairs": 3,
    },
    "post_instances": {"tiles": ["0/0", "0/1 1/0"], "length": [3, 50], "confirmed": True},
}

# A measure, what it finds on the tables above, and some of its words.
AGREES = [
    (crasp.one_layer_bound, True, "exactly $2T$"),
    (
        crasp.two_layer_bound,
        True,
        "$N(2, 4)$ = 40; proved $O(K^6 T^{10})$ among programs of at most",
    ),
    (crasp.strings_are_test_functions, True, "6 words, 6 paths"),
    (crasp.activation_polytopes, True, "10 of 10"),
    (crasp.schema_rearrangement, True, "18 of 18"),
    (crasp.face_precision, None, "from 1.0 at $k = 2$ to 4.0 at $k = 5$"),
    (crasp.vertex_margin, True, "2 of 2"),
    (crasp.centre_margin, True, "2 of 2"),
    (crasp.discretisation, True, "2 of 2"),
    (crasp.rasp_l_conjecture, None, "1 of 3 are right on every word to length 99; mean accuracy"),
    (crasp.bias_terms, "illustrated", "exactly 7, 13"),
    (crasp.three_layers, "illustrated", "exactly 5, 9"),
    (crasp.sampled_training, "illustrated", "from 64 words: 2 of 3"),
    (theory.gold_limit, "illustrated", "by length 1"),
    (theory.dfa_bound, True, "exactly $2c-2$, over 4 languages"),
    (theory.interpolator_optimal, True, "it needs 2"),
    (theory.equivalence_lemma, "illustrated", "6 pairs"),
    (theory.grammar_unbounded, "illustrated", "2 tiles give grammars that first differ at 50"),
]

# The same, after one cell is changed: in this table, row and column, to this value.
DIFFERS = [
    (crasp.one_layer_bound, False, "2, 9, 6", "crasp_one_layer", 1, "length", 9),
    (crasp.one_layer_bound, True, "2, 8, 6", "crasp_one_layer", 1, "length", 8),
    (crasp.two_layer_bound, False, "", "crasp_two_layer", 3, "length", 10**16),
    (
        crasp.strings_are_test_functions,
        False,
        "5 paths",
        "crasp_round_trips",
        0,
        "different_paths",
        5,
    ),
    (crasp.strings_are_test_functions, False, "", "crasp_round_trips", 0, "recovered", 5),
    (crasp.activation_polytopes, False, "9 of 10", "crasp_rearrangement", 0, "reached", 4),
    (crasp.activation_polytopes, False, "", "crasp_rearrangement", 0, "rearranged", 8),
    (crasp.activation_polytopes, False, "", "crasp_rearrangement", 1, "schemas", 3),
    (crasp.schema_rearrangement, False, "17 of 18", "crasp_rearrangement", 0, "rearranged", 8),
    (crasp.face_precision, None, "to 1.0 at", "crasp_faces", 1, "boundary_degree", 1.0),
    (crasp.vertex_margin, False, "1 of 2", "crasp_witnesses", 0, "log_vertex_margin", -3.1),
    (crasp.centre_margin, False, "1 of 2", "crasp_witnesses", 0, "log_centre_margin", -4.1),
    (crasp.discretisation, False, "1 of 2", "crasp_witnesses", 0, "discretisation_error", 81.0),
    (crasp.rasp_l_conjecture, None, "0 of 3", "crasp_transformers", 1, "right_to", 98),
    (crasp.rasp_l_conjecture, None, "there 50.0%", "crasp_transformers", 3, "accuracy", 0.0),
    (crasp.bias_terms, "illustrated", "at least 7", "crasp_bias", 1, "exact", False),
    (crasp.three_layers, "illustrated", "at least 5", "crasp_three_layers", 1, "exact", False),
    (crasp.sampled_training, "illustrated", "1 of 3", "crasp_sampled", 1, "exact", False),
    (theory.gold_limit, False, "does not settle", "identification", 2, "right", False),
    (theory.dfa_bound, False, "0, 3", "dfa_census", 2, "length", 3),
    (theory.dfa_bound, True, "0, 1", "dfa_census", 2, "length", 1),
    (theory.interpolator_optimal, False, "it needs 3", "learners", 2, "recovered", 25),
    (theory.interpolator_optimal, False, "it needs 2", "learners", 6, "recovered", 25),
    (theory.equivalence_lemma, False, "fails on b", "equivalence_lemma", 1, "mistakes", 1),
    (theory.equivalence_lemma, False, "fails on a", "equivalence_lemma", 0, "bound", 3),
    (theory.grammar_unbounded, None, "does not confirm", "post_instances", 0, "confirmed", False),
]


class Tables(dict):
    """A store's tables, in memory."""

    table = dict.__getitem__


@pytest.fixture
def store():
    return Tables({name: pd.DataFrame(columns) for name, columns in AGREEING.items()})


def outcome(finding):
    if isinstance(finding, Illustrated):
        return "illustrated"
    return finding.counterexample is None if isinstance(finding, Checked) else finding.holds


@pytest.mark.parametrize(("measure", "found", "words"), AGREES)
def test_on_agreeing_tables(store, measure, found, words):
    assert outcome(measure(store)) == found and words in measure(store).ours


@pytest.mark.parametrize(("measure", "found", "words", "name", "row", "column", "value"), DIFFERS)
def test_after_one_cell_is_changed(store, measure, found, words, name, row, column, value):
    store[name].loc[row, column] = value
    assert outcome(measure(store)) == found and words in measure(store).ours


def test_a_proof_that_fails_on_a_pair_is_not_cited(store):
    store["crasp_polynomial"].loc[1, "proof_holds"] = 4
    assert "proved" not in crasp.two_layer_bound(store).ours


def test_a_learner_that_beats_the_length_complexity_is_a_counterexample(store):
    store["learners"].loc[9:10, "recovered"] = 26
    assert theory.interpolator_optimal(store).counterexample == "c = 2"


def test_a_guess_that_is_never_right_does_not_settle(store):
    store["identification"]["right"] = False
    assert theory.gold_limit(store).holds is False


def test_every_measure_is_tested_both_ways():
    measures = {
        function
        for module in (crasp, theory)
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if name[0] != "_" and function.__annotations__.get("store") is Store
    }
    tested = measures - {theory.dfa_lengths}
    assert {case[0] for case in AGREES} == {case[0] for case in DIFFERS} == tested
