"""Each search on its own, and on stored networks that only it decides."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lengen_book.experiments.networks.grid import rows_of
from lengen_core.certificates import check, checker, read_certificate, verify
from lengen_core.certificates.budget import Budget, Stage, interleave
from lengen_core.certificates.checker.claims import agreement
from lengen_core.certificates.product import product_of
from lengen_core.certificates.prover.compiled import metric
from lengen_core.certificates.prover.plain import search as plain
from lengen_core.certificates.question import CLAIMS, Subject
from lengen_core.certificates.refuter.beam import beam, flood
from lengen_core.certificates.refuter.cycles import cycles
from lengen_core.certificates.refuter.long_runs import long_runs
from lengen_core.certificates.refuter.network import NetworkTarget
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.languages import contains
from lengen_core.rnn import read_network
from lengen_core.rnn.layers import prefix_logits
from lengen_core.runs.store import Store

ONES = contains("111")


def stored(condition, seed, language=""):
    results = Path(__file__).parents[2] / "results"
    rows = rows_of(Store.open(results), condition).query(f"seed == {seed}")
    (folder,) = rows["folder"][rows["language"].str.endswith(language)]
    return read_network(results / "networks" / folder / f"seed-{seed}.safetensors")


def alone(strategy, network, min_length=1, effort=3):
    budget = Budget(effort, 600)
    refuter = Refuter(target := NetworkTarget(network, agreement(ONES), min_length, budget))
    any(refuter.word is not None for _ in interleave([Stage(strategy(refuter, target))], budget))
    return refuter


def test_stages_get_their_shares_of_the_effort_from_their_first_turns():
    budget = Budget(9)

    def search(name):
        while True:
            budget.charge(1)
            yield name

    stages = [Stage(search("a")), Stage(search("b"), 2, 2), Stage(iter("c"))]
    assert "".join(interleave(stages, budget)) == "acaabbabba"


@pytest.mark.parametrize(
    ("strategy", "condition", "seed", "min_length"),
    [
        (long_runs, "k3-baseline", 136, 15),
        (long_runs, "k3-prefix-gap", 32, 1),
        (flood, "k3-trail", 26, 15),
    ],
)
def test_a_strategy_spells_a_word_that_pytorch_gets_wrong(strategy, condition, seed, min_length):
    network = stored(condition, seed)
    word = alone(strategy, network, min_length).word
    accepts = prefix_logits(network, word[None])[-1, 0, 0] > 0
    assert len(word) >= min_length and accepts != ONES.accepts("".join(map(str, word)))


@pytest.mark.parametrize("strategy", [beam, flood, cycles, long_runs])
def test_no_strategy_finds_anything_in_a_right_network(built_network, kind, strategy):
    refuter = alone(strategy, built_network(ONES, kind), effort=0.02)
    assert refuter.word is None and refuter.tested.total() > 4 and refuter.budget.spent < 0.1


@pytest.mark.parametrize(("k", "seed"), [(3, 47), (6, 0), (3, 56)])
def test_a_network_that_forgets_only_after_a_rare_prefix_is_refuted(k, seed):
    """The last is chaotic, and on the first word found its two precisions part."""
    network, pattern = stored(f"k{k}-two-phase", seed), "1" * k
    found = verify(network, contains(pattern), claim="confinement", effort=1, timeout=600)
    word = found.counterexample
    accepts = prefix_logits(network, [[int(x) for x in word]])[:, 0, 0] > 0
    assert accepts[word.index(pattern) + k :].any() and not accepts[-1]


@pytest.mark.parametrize("cell", ["elman", "gru", "lstm"])
@pytest.mark.parametrize(
    ("claim", "dfa", "min_length"),
    [("agreement", ONES, 0), ("confinement", ONES, 2), ("agreement", contains("ab", "abc"), 3)],
)
def test_the_compiled_prover_closes_where_the_plain_one_does(
    built_network, compiled_proof, cell, claim, dfa, min_length
):
    subject, budget = Subject(built_network(dfa, cell), CLAIMS[claim](dfa), min_length), Budget(9)
    *_, reference = plain.prove(subject, budget, plain.Style(256, 0.3, 0.6))
    assert reference.boxes
    assert compiled_proof(*subject[:3], capped=True) and compiled_proof(*subject[:3], capped=False)


@pytest.mark.parametrize("capped", [True, False])
def test_the_compiled_prover_never_closes_on_a_wrong_network(
    built_network, compiled_proof, monkeypatch, capped
):
    monkeypatch.setattr(checker, "validate", lambda *_: None)
    network = built_network(contains("1111"), "gru")
    assert compiled_proof(network, agreement(ONES), 1, capped, 0.2) is None


def test_the_compiled_prover_takes_many_units_symbols_and_states(built_network, compiled_proof):
    dfa = contains("ab", "abcdefghijklmnopqr")
    network = built_network(dfa, gain=8.0)
    assert network.hidden > 50 and compiled_proof(network, agreement(dfa))
    assert compiled_proof(built_network(ONES), agreement(ONES), 80)


def test_a_refused_proof_is_widened_and_offered_again(built_network, compiled_proof, monkeypatch):
    network, offers, validate = built_network(ONES, "gru"), [], checker.validate

    def fussy(*arguments):
        offers.append(arguments[0])
        if len(offers) == 1:
            raise checker.Invalid("a leaf's hidden states may lie above its box")
        validate(*arguments)

    monkeypatch.setattr(checker, "validate", fussy)
    proof = compiled_proof(network, agreement(ONES))
    assert len(offers) == 2 and check(proof, network, ONES)


def test_cuts_prove_a_gru_whose_state_drifts(tmp_path):
    network = stored("provable-short-gru", 15)
    path = verify(network, ONES, effort=4, timeout=600).certificate.write(tmp_path / "proof.json")
    assert '"at":' in path.read_text() and read_certificate(path).format == 2
    assert check(path, network, ONES) and not check(path, network, contains("11"))


def test_a_scale_is_long_where_a_coordinate_moves_the_logit(random_network):
    network, budget = random_network("lstm", 3, 0), Budget()
    unread = np.arange(3) != 2  # nothing reads the last unit
    network = replace(
        network, weight_hh=network.weight_hh * unread, head_weight=network.head_weight * unread
    )
    product = product_of(network, agreement(ONES), 1, budget)
    scales, _ = metric.measure(network, product, 0.3, budget)
    lengths = scales[..., -1].mean(0).reshape(2, 3)
    assert np.all(np.diff(scales) > 0)
    assert np.all(lengths[:, :2].min(1) > 2 * lengths[:, 2])
    for x in (-500, -3.3, 0, 0.01, 7):
        place = metric.scaled.py_func(scales, 1, 4, x)
        assert place == pytest.approx(
            np.interp(x / (abs(x) + 4), np.linspace(-1, 1, 33), scales[1, 4])
        )
        assert metric.unscaled.py_func(scales, 1, 4, place) == pytest.approx(x, abs=1e-6)
