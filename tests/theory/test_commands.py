"""`lengen learn`, `length-complexity` and `distinguish`."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from lengen_book.experiments.theory.traces import sparse_sample
from lengen_core.interpolator.automata.red_blue import Merger
from lengen_core.languages import Grammar, Sample, random_dfa, write_sample
from lengen_core.specs import parse_language


@pytest.mark.parametrize(
    ("kind", "target", "out", "complexity"),
    [
        ("dfa", "contains:101", "a.dot", 4),
        ("dfa", "tomita:3", "a.att", 5),
        ("dfa", "regex:(01)*", "a.json", 3),
        ("cfg", None, "a.cfg", 5),
        ("crasp1", "crasp1:a=2,b=1,d=0", "a.crasp", 2),
        ("crasp2", "crasp2:2@1/2,z=1", "a.crasp", 2),
    ],
)
def test_what_is_learnt_can_be_read_back(lengen, kind, target, out, complexity):
    language = parse_language(target) if target else Grammar.parse("S -> 0 S 1 | ε")
    sample = Sample.complete(language, 7, min_length=kind.startswith("crasp"))
    write_sample(sample, "s.csv")
    _, found = lengen(f"learn s.csv --class {kind} --out {out} --json")
    assert (found["complexity"], found["optimal"]) == (complexity, True)
    assert sample.errors(parse_language(out)) == 0
    assert "proved least" in lengen(f"learn s.csv --class {kind}")[1]


def test_learn_says_what_to_label_next(lengen):
    Path("s.csv").write_text("word,label\n,0\n0,0\n1,1\n")
    _, found = lengen("learn s.csv --json")
    assert found["unique"] is False and len(found["query"]) == 2
    assert f'label "{found["query"]}" next' in lengen("learn s.csv")[1]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("dfa --complexity 4", (6, 57068, True)),
        ("dfa --complexity 5 --alphabet a", (8, 126, True)),
        ("crasp1 --complexity 3", (6, 40, True)),
        ("crasp2 --complexity 3 --heads 1", (4, 9, True)),
        ("cfg --complexity 2", (1, 4, True)),
    ],
)
def test_length_complexity(lengen, options, expected):
    _, found = lengen(f"length-complexity --class {options} --json")
    assert (found["length"], found["functions"], found["exact"]) == expected


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("contains:11 regex:.*11.*", (True, None, None)),
        ("contains:11 contains:111", (False, "11", "first")),
        ("regex:0+ regex:0*", (False, "", "second")),
        ("contains:ab regex:.*ab --alphabet abc", (False, "aba", "first")),
        ("g.cfg regex:(01)*", (False, "0011", "first")),
        ("regex:0* coins.att", (False, "0", "first")),
        ("crasp1:a=1,b=0,d=0 contains:11", (False, "1", "first")),
        ("crasp1:a=2,b=1,d=0 crasp1:a=4,b=2,d=0", (True, None, None)),
        ("g.cfg h.cfg --timeout 0.1", (None, None, None)),
    ],
)
def test_distinguish(lengen, pair, expected):
    Path("g.cfg").write_text("S -> 0 S 1 S | ε", encoding="utf-8")
    Path("h.cfg").write_text("S -> S 0 S 1 | ε", encoding="utf-8")
    Path("coins.att").write_text("0 0 coin\n0\n")
    _, found = lengen(f"distinguish {pair} --json")
    assert (found["equivalent"], found["witness"], found["accepted_by"]) == expected
    assert found["shortest"] == (expected[0] is False)
    verdict = {True: "equivalent", False: "different", None: "undecided"}[expected[0]]
    assert lengen(f"distinguish {pair}")[1].startswith(verdict)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn missing.csv", "missing.csv: No such file"),
        ("learn s.json --out s.json", "is the sample itself"),
        ("learn s.json --out a.cfg", "ends in .dot"),
        ("learn s.json --class nfa", "must be dfa, cfg"),
        ("learn s.json --class crasp1", "over 0 and 1"),
        ("learn s.json --heads 2", "only the class crasp2"),
        ("learn s.json --alphabet 01", "line 1: 'a' is not in the alphabet"),
        ("length-complexity --class dfa --complexity 0", "complexity must be"),
        ("length-complexity --class cfg --complexity -1", "complexity must be"),
        ("distinguish tomita:8 tomita:1", "1 to 7"),
        ("distinguish regex:( tomita:1", "not a regular expression"),
        ("distinguish 0110 tomita:1", "not a language"),
        ("distinguish contains:2 tomita:1", "'2' is not in the alphabet"),
        ("distinguish crasp1:a=1,b=0,d=0 contains:a --alphabet ab", "alphabet is {0, 1}"),
    ],
)
def test_bad_input_gets_one_line_and_overwrites_nothing(lengen, line, message):
    Path("s.json").write_text(content := '{"word": "ab", "label": 1}\n')
    status, error = lengen(line)
    assert status == 2 and message in error and error.count("\n") == 1
    assert [path.read_text() for path in Path().iterdir()] == [content]


@pytest.mark.parametrize(("words", "compiled"), [(50, False), (100, True)])
def test_a_fresh_process_starts_in_plain_python_and_finds_the_same(lengen, words, compiled):
    write_sample(sample := sparse_sample(random_dfa(12, seed=0), words, seed=0), "s.csv")
    command = [sys.executable, "-X", "importtime", "-m", "lengen_core.cli", "learn", "s.csv"]
    run = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert loaded & {"numba", "pandas", "torch"} == ({"numba"} if compiled else set())
    Merger(sample).merge_greedily(1, False)  # from here on this process is compiled
    assert json.loads(run.stdout) == lengen("learn s.csv --json")[1]


def test_a_symbol_that_the_terminal_lacks_is_escaped(lengen, monkeypatch):
    Path("s.csv").write_text("word,label\nα,1\nαα,0\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert lengen("learn s.csv")[0] == 0
    terminal.seek(0)
    assert r"2 words over {\u03b1}" in terminal.read()
