"""Samplers, probes and measures against brute force."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lengen_book.experiments.networks import diagnostics
from lengen_book.experiments.networks.extraction import extract_dfa
from lengen_core.errors import InputError
from lengen_core.languages import contains, from_regex, tomita
from lengen_core.rnn import (
    Phase,
    Recipe,
    accuracy_by_length,
    box,
    exhaustive_errors,
    persistence,
    probes,
    sampling,
    train,
)
from lengen_core.rnn.dynamics import trajectory
from lengen_core.rnn.evaluation import all_words
from lengen_core.rnn.margin import margin
from lengen_core.rnn.training.shapes import Shape

TARGET = contains("111")


def spelled(dfa, words):
    return ["".join(dfa.alphabet[i] for i in word) for word in words.T]


def probed(dfa, kind, length, count=20):
    return spelled(dfa, np.concatenate(list(probes.pieces(dfa, kind, length, count, 0))))


@pytest.fixture(scope="module")
def trained():
    recipe = Recipe("quick", (Phase(1500, {"prefix": 1.0}, 1e-2, 0.5, 0.2),), "mixed", batch=32)
    return next(train(TARGET, recipe, hidden=8)).network


@pytest.fixture
def always():
    shape = Shape("elman", 3, TARGET.alphabet)
    return replace(shape.network(np.zeros(shape.size, np.float32)), head_bias=np.ones(1, "f"))


@pytest.mark.parametrize("dfa", [TARGET, tomita(3), from_regex("a*(bc)*a?", "abc")])
def test_the_balanced_sampler_is_uniform_within_each_class(dfa):
    length, rng = 8 - len(dfa.alphabet), np.random.default_rng(0)
    words = spelled(
        dfa, sampling.draw(dfa, sampling.training_walk(dfa, length, "balanced"), 40_000, rng)
    )
    every = spelled(dfa, all_words(len(dfa.alphabet), length))
    for label, drawn in ((True, Counter(words[::2])), (False, Counter(words[1::2]))):
        assert set(drawn) == {word for word in every if dfa.accepts(word) == label}
        assert stats.chisquare(list(drawn.values())).pvalue > 1e-3


@pytest.mark.parametrize("length", [3, 40, 2500])
def test_probes_are_what_they_say(length):
    assert all("111" in word for word in probed(TARGET, "accepted", length))
    assert not any("111" in word for word in probed(TARGET, "rejected", length))
    assert {word.find("111") for word in probed(TARGET, "late", length)} == {length - 3}
    pairs = (probed(TARGET, f"near-{side}", length) for side in ("accepted", "rejected"))
    for inside, outside in zip(*pairs, strict=True):
        assert len(inside) == length
        assert sum(a != b for a, b in zip(inside, outside, strict=True)) == 1
        assert "111" in inside and "111" not in outside


def test_hard_negatives_catch_a_function_that_always_accepts():
    table = accuracy_by_length(lambda word: True, TARGET, [2, 300])
    assert table.loc[300].to_dict() == {kind: "rejected" not in kind for kind in probes.KINDS}
    assert math.isnan(table.loc[2, "accepted"])
    assert (accuracy_by_length(TARGET.accepts, TARGET, [300]) == 1).all(axis=None)


def test_a_network_and_its_plain_function_score_alike():
    shape = Shape("gru", 5, TARGET.alphabet)
    network = shape.network(4 * shape.initial(2))

    def plain(word):
        return network.logit(trajectory(network, np.array([[int(x)] for x in word]))[-1, 0])

    fast, slow = (accuracy_by_length(m, TARGET, [9, 30], count=20) for m in (network, plain))
    assert fast.equals(slow)
    assert 0 < fast.to_numpy().mean() < 1
    wrong = [
        sum((plain(w) > 0) != TARGET.accepts(w) for w in spelled(TARGET, all_words(2, n)))
        for n in range(1, 7)
    ]
    assert exhaustive_errors(network, TARGET, 6).tolist() == wrong


def test_always_accepting_passes_the_papers_measures(always):
    found = margin(always, TARGET)
    assert (persistence(always, TARGET), found.value, found.tight.all()) == (1, 1, True)
    assert box.sampled_box_check(always, *box.widened(found))
    assert persistence(replace(always, head_bias=-always.head_bias), TARGET) == 0


def test_another_alphabet_is_refused(always):
    with pytest.raises(InputError, match="reads the symbols 0, 1"):
        persistence(always, contains("ab", "ab"))


@pytest.mark.parametrize("seed", range(6))
def test_the_margin_and_the_exact_box_check_against_every_corner(seed):
    shape = Shape("elman", 5, TARGET.alphabet)
    network = shape.network(shape.initial(seed) * (0.3, 4)[seed % 2])
    found = margin(network, TARGET)
    choices = np.array(list(itertools.product([False, True], repeat=5)))
    assert network.logit(np.where(choices, found.high, found.low)).min() == pytest.approx(
        found.value
    )
    low, high = box.widened(found)
    images = np.array([network.step(np.where(choices, high, low), x) for x in (0, 1)])
    assert box.exact_box_check(network, low, high) == ((low <= images) & (images <= high)).all()


def test_clamping_against_a_plain_loop(trained):
    words = np.random.default_rng(0).integers(2, size=(20, 9), dtype=np.uint8)
    state, logits = trajectory(trained, words[:5])[-1], []
    for symbols in words[5:]:
        state[:, 2] = -1
        state = trained.step(state, symbols)
        state[:, 2] = -1
        logits.append(trained.logit(state))
    np.testing.assert_allclose(
        diagnostics.clamped_logits(trained, words, 5, 2, -1), logits, atol=1e-3
    )


def test_extraction_recovers_the_automaton_of_a_good_network(trained):
    walk = sampling.training_walk(TARGET, 15, "balanced")
    words = sampling.draw(TARGET, walk, 128, np.random.default_rng(0))
    assert extract_dfa(trained, words).distinguish(TARGET, 1) is None
