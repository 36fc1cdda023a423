"""Confinement, unconstrained outputs, and the three ways to be wrong."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lengen_book.experiments.networks import analyses
from lengen_book.experiments.networks.auditing import WAYS, audited, ways_wrong
from lengen_core.certificates import Certificate, check, read_certificate, verify
from lengen_core.certificates.checker import Invalid, claims, validate
from lengen_core.errors import InputError
from lengen_core.languages import DFA, contains, from_regex
from lengen_core.languages.specification import Specification
from lengen_core.rnn import Network, save_network
from lengen_core.rnn.layers import prefix_logits
from lengen_core.runs.setting import make_setting
from lengen_core.specs import parse_automaton, parse_specification

MATCH = contains("11")
LIMITS = {"effort": 1, "timeout": 600}
BEHAVIOURS = {  # what a network accepts, and the ways in which that is wrong for MATCH
    "right": (".*11.*", []),
    "late": (".*11.+", ["missed"]),
    "never": (None, ["missed"]),
    "early": (".*1.*", ["false_alarm"]),
    "false alarm that ends": (".*11.*|010", ["false_alarm"]),
    "blind after a prefix": ("(1|01|000).*11.*|11.*|011.*", ["missed"]),
    "forgets": (".*110?0?0?|.*11.*10?0?0?", ["forgot"]),
    "forgets after a prefix": ("(1.*)?11.*|0.*11", ["forgot"]),
    "late and forgets": (".*11.", ["missed", "forgot"]),
    "parity": ("0*1(0|10*1)*", list(WAYS)),
}


@pytest.fixture(scope="module")
def behaving(built_network):
    def build(name, kind="elman"):
        pattern = BEHAVIOURS[name][0]
        dfa = from_regex(pattern or ".*")
        dfa = dfa if pattern else dfa.complement()
        # The builder starts on a transition into the start state, so give it an unreachable one.
        return built_network(DFA("01", (*dfa.transitions, (0, 0)), (*dfa.accepting, 0)), kind, 9.0)

    return build


def forgets(network, word, min_length=1):
    """The definition, on PyTorch's answers."""
    accepts = prefix_logits(network, [[int(x) for x in word]])[:, 0, 0] > 0
    lengths = range(min_length, len(word))
    return not accepts[-1] and any(accepts[n] and "11" in word[:n] for n in lengths)


def edited(proof, **fields):
    return Certificate.model_validate(json.loads(json.dumps(proof, default=vars)) | fields)


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_confinement_is_broken_by_forgetting_alone(behaving, name):
    network = behaving(name)
    found = verify(network, MATCH, claim="confinement", **LIMITS)
    if "forgot" in BEHAVIOURS[name][1]:
        assert found.verdict == "refuted" and forgets(network, found.counterexample)
        shorter = ("".join(w) for w in product("01", repeat=len(found.counterexample) - 1))
        assert found.shortest and not any(forgets(network, word) for word in shorter)
    else:
        assert found.verdict == "proved" and "confinement" in found.reason
        assert check(found.certificate, network, MATCH, claim="confinement")
        assert "made for confinement" in check(found.certificate, network, MATCH).reason


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_the_three_ways_are_decided_apart(behaving, name):
    network, setting = behaving(name), make_setting("contains:11")
    expected = {way: "refuted" if way in BEHAVIOURS[name][1] else "proved" for way in WAYS}
    alone = ways_wrong(setting, network, MATCH, None)
    assert expected["forgot"] == "proved" or forgets(network, alone.pop("forgotten"))
    after_audit = ways_wrong(setting, network, MATCH, audited(setting, network, MATCH))
    assert alone == {way: after_audit[way] for way in WAYS} == expected


@pytest.mark.parametrize("blank", ["", float("nan")], ids=["as audited", "as read from a store"])
def test_a_word_too_long_to_keep_is_found_again(behaving, blank):
    network, setting = behaving("forgets after a prefix"), make_setting("contains:11")
    audit = audited(setting, network, MATCH) | {"counterexample": blank}
    assert ways_wrong(setting, network, MATCH, audit, effort=1e-9)["forgot"] == "refuted"


def test_other_languages_have_no_ways_and_no_confinement(behaving):
    ends = from_regex(".*1")
    assert ways_wrong(make_setting("contains:11"), behaving("right"), ends, None) == {}
    with pytest.raises(InputError, match="absorbing"):
        verify(behaving("right"), ends, claim="confinement")
    with pytest.raises(InputError, match="unknown claim"):
        verify(behaving("right"), MATCH, claim="persistence")


def test_answers_short_of_min_length_count_neither_way(built_network):
    once = DFA("01", ((1, 1), (2, 2), (3, 3), (3, 3), (0, 0)), (0, 0, 1, 0, 0))  # at length 2
    network = built_network(once)
    assert verify(network, MATCH, claim="confinement", min_length=2).counterexample[:2] == "11"
    proof = verify(network, MATCH, claim="confinement", min_length=3).certificate
    assert check(proof, network, MATCH, claim="confinement", min_length=4)
    assert not check(proof, network, MATCH, claim="confinement", min_length=2)
    boxes = [vars(box) | {"length": min(box.length, 2)} for box in proof.boxes]
    forged = edited(proof, min_length=2, boxes=boxes)
    assert not check(forged, network, MATCH, claim="confinement", min_length=2)


def test_accepting_the_empty_word_counts_when_it_matches(built_network):
    everything = from_regex(".*")
    network = built_network(DFA("01", ((1, 1), (1, 1), (0, 0)), (1, 0, 0)))
    assert len(verify(network, everything, claim="confinement", min_length=0).counterexample) == 1
    proof = verify(network, everything, claim="confinement").certificate
    forged = edited(proof, min_length=0, boxes=[vars(b) | {"length": 0} for b in proof.boxes])
    assert (
        "empty word" in check(forged, network, everything, claim="confinement", min_length=0).reason
    )
    always = built_network(everything)
    assert verify(always, everything, claim="confinement", min_length=0).verdict == "proved"


def test_a_full_proof_serves_for_confinement_and_never_the_reverse(behaving, tmp_path):
    network = behaving("right")
    full = verify(network, MATCH).certificate
    assert check(full, network, MATCH, claim="confinement")
    assert "claim" not in json.loads(full.write(tmp_path / "full.json").read_text())
    for name in ("late", "early", "never"):
        weak = verify(behaving(name), MATCH, claim="confinement").certificate
        assert read_certificate(weak.write(tmp_path / "weak.json")) == weak
        for claim in ("agreement", "confinement"):
            assert not check(edited(weak, claim="agreement"), behaving(name), MATCH, claim=claim)


@pytest.mark.parametrize("name", ["forgets", "late and forgets", "parity"])
def test_no_labelling_of_true_boxes_proves_a_false_confinement(behaving, compiled_proof, name):
    """Boxes that do hold every reachable state, and hide the acceptance or pretend to it."""
    network, claim = behaving(name), claims.confinement(MATCH)
    never = replace(
        claim, raised=(0, 1, 2, 3), transitions=(*MATCH.transitions[:2], (3, 3), (2, 2))
    )
    proof = compiled_proof(network, replace(never, signs=(0,) * 4))
    for labels in ({2: 2, 3: 2}, {2: 3, 3: 3}, {2: 2, 3: 3}):
        boxes = [vars(box) | {"state": labels.get(box.state, box.state)} for box in proof.boxes]
        with pytest.raises(Invalid):
            validate(edited(proof, boxes=boxes), network, claim)


def test_a_logit_that_may_be_positive_counts_as_accepting():
    """After a 1 the logit is just below zero, within rounding, and a 0 then rejects."""
    one = np.ones((1, 1), np.float32)
    weights = np.float32([[-20, 20]]), 0 * one, 0 * one[0], 0 * one[0], one
    network = Network("elman", ("0", "1"), np.eye(2), *weights, np.float32([-2]), 0 * one[0])
    proof = verify(network, contains("1"), claim="confinement").certificate
    with pytest.raises(Invalid):
        close = replace(network, head_bias=np.float32([-1 - 2**-23]))
        validate(proof, close, claims.confinement(contains("1")))


@pytest.mark.parametrize("kind", ["elman", "gru", "lstm"])
def test_confinement_near_the_edge_agrees_with_brute_force(behaving, kind):
    words, verdicts = np.array(list(product((0, 1), repeat=9))), set()
    matched = np.array([["11" in "".join(map(str, w[:n])) for w in words] for n in range(10)])
    for seed in range(12):
        network, random = behaving("late", kind), np.random.default_rng(seed)
        noise = 0.2 * seed * random.normal(size=network.weight_hh.shape)
        network = replace(network, weight_hh=np.float32(network.weight_hh + noise))
        accepts = prefix_logits(network, words)[..., 0].numpy() > 0
        verdict = verify(network, MATCH, claim="confinement", effort=0.1, timeout=600).verdict
        assert verdict == "refuted" or not (accepts & matched)[:-1][~accepts[1:]].any()
        verdicts.add(verdict)
    assert {"proved", "refuted"} <= verdicts


def automaton(outputs, **more):
    record = {"alphabet": ["0", "1"], "outputs": outputs, "transitions": [[0, 1], [0, 2], [2, 2]]}
    Path("a.json").write_text(json.dumps(record | more))
    return "--language a.json"


def test_what_happens_where_nothing_is_asked_needs_no_bound():
    """A ReLU counter of ones has no bounded set of states, but it raises no false alarm."""
    one = np.ones((1, 1), np.float32)
    weights = np.float32([[-9, 9]]), 2 * one, 0 * one[0], 0 * one[0], one, -one[0], 0 * one[0]
    network = Network("elman", ("0", "1"), np.eye(2), *weights, "relu")
    quiet = Specification(from_regex(".*").complement(), contains("1"))
    assert verify(network, quiet, **LIMITS).verdict == "proved"
    with pytest.raises(InputError, match="requires a word"):
        verify(network, Specification(contains("1"), MATCH))


def test_outputs_on_the_command_line(run, behaving):
    network = behaving("late")
    save_network(replace(network, start=0 * network.start), "zero.safetensors")
    net = f"zero.safetensors --start={','.join(map(str, network.start))}"
    partial = automaton([0, 0, None])
    _, found = run(f"verify {net} {partial} --certificate p.json --json")
    assert found["verdict"] == "proved" and "unconstrained" in found["reason"]
    assert "unconstrained" in run(f"check p.json {net} {partial} --json")[1]["claim"]
    assert parse_specification("a.json").output("11") is None
    for line in (
        f"train {partial} --out runs",
        f"verify {net} {partial} --claim confinement",
    ):
        status, said = run(line)
        assert status == 2 and ("unconstrained" in said or "null outputs" in said)
    for stronger in ([0, 0, 1], [0, 0, 0], [None, None, 1]):
        assert run(f"check p.json {net} {automaton(stronger)}")[0] == 1
    assert run(f"verify {net} {automaton([None, None, 1])} --json")[1]["counterexample"] == "11"
    plain = automaton([0, 0, 1])
    assert parse_automaton("a.json") == parse_specification("a.json") == MATCH
    assert "proved" in run(f"verify {net} {plain} --claim confinement --certificate c.json")[1]
    assert run(f"check c.json {net} {plain} --claim confinement")[0] == 0
    assert run(f"check c.json {net} {plain}")[0] == 1


@pytest.mark.parametrize(
    ("outputs", "more", "cause"),
    [
        ([0, 1], {}, "2 entries for 3 states"),
        ([0, "1", 1], {}, "not a class"),
        ([0, [], 1], {}, "not a class"),
        ([0, 0, 1], {"accepting": [1]}, "accepting does not list"),
    ],
)
def test_bad_outputs_are_one_line(run, outputs, more, cause):
    automaton(outputs, **more)
    status, said = run("distinguish a.json contains:1")
    assert status == 2 and cause in said


@pytest.mark.parametrize("length, verdict", [(8, "proved"), (9, "refuted")])
def test_an_early_match_ends_by_the_training_length(monkeypatch, built_network, length, verdict):
    forgetful = from_regex("(.{0,5}|.{7,})111.*|.{6}111")  # drops a match that ends at symbol 9
    network = built_network(DFA("01", (*forgetful.transitions, (0, 0)), (*forgetful.accepting, 0)))
    about = {"condition": "k3-two-phase", "seed": 0, "language": "contains:111", "min_length": 1}
    rows = pd.DataFrame([about | {"train_length": length, "forgot": "unknown"}])
    monkeypatch.setattr(analyses, "selected", lambda *_: rows)
    monkeypatch.setattr(analyses, "networks_of", lambda *_: [(rows.iloc[0], network)])
    assert analyses.early_matches(None)["verdict"].tolist() == [verdict]
