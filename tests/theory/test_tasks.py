"""Tasks, named benchmarks and Mealy machines, against their definitions on words."""

import json
import random
from pathlib import Path

import pytest

from lengen_core import InputError, distinguish, parse_language
from lengen_core.languages import DFA, from_regex, random_dfa, tomita, words
from lengen_core.languages.specification import Classes
from lengen_core.languages.tasks import allowed
from lengen_core.sweep.inputs import language_digest

TWO_DEAD_STATES = DFA("01", ((1, 0), (2, 2), (1, 1)), (True, False, False))


@pytest.mark.parametrize(
    "dfa",
    [tomita(2), tomita(3), from_regex("01?|111"), TWO_DEAD_STATES, random_dfa(5, "abc", seed=0)],
)
def test_a_symbol_is_allowed_if_the_word_can_still_be_completed(dfa):
    table, endings = allowed(dfa), list(words(dfa.alphabet, dfa.states))
    for word in words(dfa.alphabet, 4):
        goes_on = [any(dfa.accepts(word + s + end) for end in endings) for s in dfa.alphabet]
        assert table[dfa.run(word)].tolist() == [*goes_on, dfa.accepts(word)]


def test_nothing_is_allowed_in_the_empty_language():
    assert allowed(DFA("01", ((0, 0),), (False,))).tolist() == [[False] * 3]


@pytest.mark.parametrize("outputs", [(0, 2), (1, None)])
def test_the_next_symbol_needs_a_language(outputs):
    with pytest.raises(InputError, match="accepts or rejects every word"):
        allowed(Classes(("0", "1"), ((0, 1), (1, 0)), outputs))


def test_arithmetic_agrees_with_python():
    machine, rng = parse_language("task:deletang/modular-arithmetic"), random.Random(0)
    for _ in range(300):
        pairs = (rng.choice("+-*") + rng.choice("01234") for _ in range(rng.randrange(8)))
        word = rng.choice("01234") + "".join(pairs)
        assert machine.output(word) == eval(word) % 5
    assert {machine.output(word) for word in ("", "1+", "11", "-1")} == {None}


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("deletang/even-pairs", lambda word: (word.count("01") + word.count("10")) % 2),
        ("deletang/parity", lambda word: word.count("b") % 2),
        ("deletang/cycle-navigation", lambda word: (word.count("1") - word.count("2")) % 5),
        ("flare/parity", lambda word: word.count("1") % 2),
        ("flare/even-pairs", lambda word: word[:1] == word[-1:]),
        ("mod-7", lambda word: word.count("b") % 7),
        ("flip-flop", lambda word: {"0": 0, "1": 1}.get(word.rstrip("i")[-1:])),
    ],
)
def test_a_task_follows_its_rule(name, rule):
    machine = parse_language(f"task:{name}")
    for word in words(machine.alphabet, 7):
        assert machine.output(word) == rule(word)


@pytest.mark.parametrize(("name", "order"), [("S3", 6), ("A5", 60), ("S5", 120)])
def test_each_element_of_a_group_is_a_class(name, order):
    assert sorted(parse_language(f"task:{name}").outputs) == list(range(order))


def test_every_listed_task_is_a_language(lengen):
    listed = lengen("tasks --json")[1]["tasks"]
    assert {"task:flare/parity", "task:S3"} <= {row["name"] for row in listed}
    for row in listed:
        assert parse_language(row["name"]).states == row["states"]
        assert row["name"] in lengen("tasks")[1]
    status, error = lengen("classify task:parity")
    assert status == 2 and "flare/parity" in error


AALPY = """digraph learnedModel {{
s0 [label="s0"];
s1 [label="s1"];
s0 -> s0 [label="a/{0}"];
s0 -> s1 [label="b/{0}"];
s1 -> s0 [label="a/{1}"];
s1 -> s1 [label="b/{2}"];
__start0 [label="", shape=none];
__start0 -> s0 [label=""];
}}"""
LEARNLIB = """digraph g {{
\ts0 [shape="circle" label="0"];
\ts1 [shape="circle" label="1"];
\ts0 -> s0 [label="a / {0}"];
\ts0 -> s1 [label="b / {0}"];
\ts1 -> s0 [label="a / {1}"];
\ts1 -> s1 [label="b / {2}"];
__start0 [label="" shape="none" width="0" height="0"];
__start0 -> s0;
}}"""


def last_two(word):
    """What those machines say: their second output after ba, and their third after bb."""
    return {"ba": 1, "bb": 2}.get(word[-2:], 0) if word else None


@pytest.mark.parametrize("text", [AALPY, LEARNLIB], ids=["AALpy", "LearnLib"])
def test_a_mealy_machine_gives_a_class_for_each_symbol_read(lengen, text):
    table = {"transitions": [[0, 1], [0, 1]], "outputs": [[0, 0], [1, 2]]}
    Path("m.json").write_text(json.dumps({"alphabet": ["a", "b"], **table}))
    Path("numbers.dot").write_text(text.format(0, 1, 2))
    Path("names.dot").write_text(text.format("ok", "Alert: closed / reset", "beep"))
    for name in ("m.json", "numbers.dot", "mealy:ok,Alert_closed_/_reset,beep:names.dot"):
        machine = parse_language(name)
        assert all(machine.output(word) == last_two(word) for word in words(("a", "b"), 5))
        assert language_digest(name)


def test_a_machine_that_aalpy_saves_answers_as_it_does_there(tmp_path):
    utils = pytest.importorskip("aalpy.utils")
    random.seed(0)
    theirs = utils.generate_random_mealy_machine(6, ["coin", "push"], [0, 1, 2, 3])
    theirs.save(str(tmp_path / "m"))
    ours = parse_language(str(tmp_path / "m.dot"))
    for word in words(ours.alphabet, 6, 1):
        assert ours.output(word) == theirs.execute_sequence(theirs.initial_state, word.split())[-1]


def test_named_outputs_are_numbered_by_the_user(lengen):
    Path("a.dot").write_text(AALPY.format("x", "y", "y"))
    Path("b.dot").write_text(AALPY.format("x", "z", "z"))
    Path("c.dot").write_text(AALPY.format(False, True, True))
    status, error = lengen("distinguish a.dot b.dot")
    assert status == 2 and "mealy:x,y:FILE" in error
    assert distinguish("mealy:x,y,z:a.dot", "mealy:x,y,z:b.dot").witness == "ba"
    assert distinguish("mealy:x,y:a.dot", "c.dot").equivalent
    assert "'z' has no class" in lengen("classify mealy:x,y:b.dot")[1]


def test_nothing_is_asked_of_a_mealy_machine_past_a_missing_move(tmp_path):
    (path := tmp_path / "m.dot").write_text(AALPY.format(0, 1, 2).replace("s1 -> s0", "//"))
    assert [parse_language(str(path)).output(w) for w in ("bb", "ba", "bab")] == [2, None, None]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a/1", "a", "an output on every edge"),
        ("a/1", "b/1", "two targets"),
        ("a/1", "a/1, c/2", "several moves"),
        ('label="s1"', "shape=doublecircle", "no accepting state"),
    ],
)
def test_half_a_mealy_machine_is_refused(tmp_path, old, new, message):
    (path := tmp_path / "m.dot").write_text(AALPY.format(0, 1, 2).replace(old, new))
    with pytest.raises(InputError, match=message):
        parse_language(str(path))
