"""The searches that join in late, on stored networks that the early ones leave undecided."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from lengen_core.certificates.search import decision
from lengen_core.certificates.search.attempts import checked
from lengen_core.certificates.search.patient import PatientProver
from lengen_core.certificates.search.prover import CLOSED
from lengen_core.certificates.search.refuter import Refuter
from lengen_core.certificates.search.rulers import measure_rulers, place, value_at
from lengen_core.certificates.search.system import Budget, couple
from lengen_core.certificates.search.wanderer import Wanderer

from lengen_book.experiments.networks.grid import rows_of
from lengen_core.certificates import check, verify
from lengen_core.certificates.checker import Invalid
from lengen_core.certificates.checker.certificate import read_certificate
from lengen_core.certificates.checker.claims import as_claim
from lengen_core.certificates.question import CLAIMS
from lengen_core.languages import contains
from lengen_core.rnn import read_network
from lengen_core.rnn.layers import prefix_logits
from lengen_core.runs.store import Store
from lengen_core.specs import parse_language

ONES = contains("111")


def stored(condition, seed, language=""):
    results = Path(__file__).parents[2] / "results"
    rows = rows_of(Store.open(results), condition).query(f"seed == {seed}")
    (folder,) = rows["folder"][rows["language"].str.endswith(language)]
    return read_network(results / "networks" / folder / f"seed-{seed}.safetensors")


def wandering(network, min_length=1):
    return Wanderer(Refuter(network, couple(network, ONES, min_length)[0], Budget(9, 600)))


@pytest.mark.parametrize(
    ("condition", "seed", "min_length"), [("k3-baseline", 136, 15), ("k3-prefix-gap", 32, 1)]
)
def test_the_wanderer_spells_a_word_that_pytorch_gets_wrong(condition, seed, min_length):
    network = stored(condition, seed)
    word = wandering(network, min_length).search(3)
    assert decision.confirmed(network, as_claim(ONES), word, min_length)


def test_the_wanderer_finds_nothing_in_a_right_network(built_network, kind):
    wanderer = wandering(built_network(ONES, kind))
    assert wanderer.search(0.02) is None
    assert wanderer.count > 4 and wanderer.refuter.budget.effort < 9 - 0.02


def refuting(network, claim, effort=9):
    return Refuter(network, couple(network, claim, 1)[0], Budget(effort, 600))


@pytest.mark.parametrize(("k", "seed"), [(3, 47), (6, 0)])
def test_a_network_that_forgets_only_after_a_rare_prefix_is_refuted(k, seed):
    network, pattern = stored(f"k{k}-two-phase", seed), "1" * k
    found = verify(network, contains(pattern), claim="confinement", effort=1, timeout=600)
    word = found.counterexample
    accepts = prefix_logits(network, [[int(x) for x in word]])[:, 0, 0] > 0
    assert accepts[word.index(pattern) + k :].any() and not accepts[-1]


def test_the_flood_joins_the_search_for_any_wrong_word(monkeypatch):
    network = stored("k3-trail", 26)
    monkeypatch.setattr(decision, "_LATE", 0)
    monkeypatch.setattr(Wanderer, "search", lambda *_: None)
    found = verify(network, ONES, min_length=15, effort=0.5, timeout=600)
    assert found.verdict == "refuted"
    monkeypatch.setattr(Refuter, "flood", lambda *_: None)
    assert verify(network, ONES, min_length=15, effort=0.5, timeout=600).verdict == "unknown"


def test_a_flood_in_slices_goes_on_where_it_stopped():
    network, claim = stored("k6-two-phase", 0), CLAIMS["confinement"](contains("111111"))
    whole, sliced = refuting(network, claim), refuting(network, claim)
    word, slices = whole.flood(1), 1
    while (again := sliced.flood(1e-3)) is None and slices < 1000:
        slices += 1
    assert slices > 3 and np.array_equal(word, again) and sliced.spent == whole.spent


def test_a_flood_finds_nothing_in_a_right_network_and_keeps_to_its_budget(built_network, kind):
    assert refuting(built_network(ONES, kind), ONES).flood(1) is None
    refuter = refuting(stored("k3-two-phase", 8), CLAIMS["confinement"](ONES), 0.02)
    assert refuter.flood(9) is None and 0.02 <= refuter.spent < 0.04


def patiently(network, claim, min_length, capped, effort=2):
    """The patient prover's checked certificate, if it closes."""
    budget = Budget(effort, 600)
    system, tags = couple(network, claim, min_length)
    prover = PatientProver(network, system, measure_rulers(network, system, budget), capped=capped)
    if prover.run(effort, budget) != CLOSED:
        return None
    return checked(network, as_claim(claim), min_length, prover.boxes(tags, budget), math.inf)


@pytest.mark.parametrize("capped", [True, False])
@pytest.mark.parametrize("cell", ["elman", "gru", "lstm"])
@pytest.mark.parametrize(
    ("claim", "dfa", "min_length"),
    [("agreement", ONES, 0), ("confinement", ONES, 2), ("agreement", contains("ab", "abc"), 3)],
)
def test_the_patient_prover_closes_on_right_networks(
    built_network, cell, capped, claim, dfa, min_length
):
    assert patiently(built_network(dfa, cell), CLAIMS[claim](dfa), min_length, capped).boxes


@pytest.mark.parametrize("capped", [True, False])
def test_the_patient_prover_never_closes_on_a_wrong_network(built_network, capped):
    assert patiently(built_network(contains("1111"), "gru"), ONES, 1, capped, 0.2) is None


def test_a_refused_proof_is_widened_and_offered_again(built_network, monkeypatch):
    network, offers = built_network(ONES, "gru"), []

    def fussy(*arguments):
        offers.append(arguments[3])
        if len(offers) == 1:
            raise Invalid("a leaf's hidden states may lie outside the box it names")
        return checked(*arguments)

    monkeypatch.setattr(decision, "checked", fussy)
    monkeypatch.setattr(decision, "_LATE", 0)
    assert check(decision.decide(network, ONES, 1, Budget(2, 600)), network, ONES)
    assert len(offers) == 2


def test_cuts_prove_a_gru_whose_state_drifts(monkeypatch, tmp_path):
    network = stored("provable-short-gru", 15)
    assert verify(network, ONES, effort=0.3).verdict == "unknown"
    monkeypatch.setattr(decision, "_LATE", 2)
    path = verify(network, ONES, effort=2).certificate.write(tmp_path / "proof.json")
    assert '"at":' in path.read_text() and read_certificate(path).format == 2
    assert check(path, network, ONES) and not check(path, network, contains("11"))


def test_rulers_prove_an_lstm_that_the_quick_prover_leaves():
    network, dfa = stored("regex-lstm-two-phase", 1, ".*0.*1.*"), parse_language("regex:.*0.*1.*")
    assert verify(network, dfa, effort=0.5).verdict == "unknown"
    assert patiently(network, dfa, 1, True).boxes


def test_a_ruler_is_long_where_a_coordinate_moves_the_logit(random_network):
    network = random_network("lstm", 3, 0)
    unread = np.arange(3) != 2  # nothing reads the last unit
    network = replace(
        network, weight_hh=network.weight_hh * unread, head_weight=network.head_weight * unread
    )
    rulers = measure_rulers(network, couple(network, ONES, 1)[0], Budget(9, 600))
    lengths = rulers[..., -1].mean(0).reshape(2, 3)
    assert np.all(np.diff(rulers) > 0)
    assert np.all(lengths[:, :2].min(1) > 2 * lengths[:, 2])
    for x in (-500, -3.3, 0, 0.01, 7):
        mark = place.py_func(rulers, 1, 4, x)
        assert mark == pytest.approx(
            np.interp(x / (abs(x) + 4), np.linspace(-1, 1, 33), rulers[1, 4])
        )
        assert value_at.py_func(rulers, 1, 4, mark) == pytest.approx(x, abs=1e-6)
