"""Automata and regular expressions, against brute force, `re` and automata-lib."""

import random
import re
from dataclasses import asdict
from itertools import groupby, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from automata.fa.dfa import DFA as LibraryDFA

from lengen_core.errors import InputError
from lengen_core.languages import (
    DFA,
    contains,
    from_regex,
    random_dfa,
    tight_pair,
    tomita,
    words,
    write_automaton,
)
from lengen_core.languages.specification import FREE, Classes, Specification
from lengen_core.specs import parse_automaton, parse_language


def in_library(dfa):
    return LibraryDFA(
        states=set(range(dfa.states)),
        input_symbols=set(dfa.alphabet),
        transitions={
            q: dict(zip(dfa.alphabet, row, strict=True)) for q, row in enumerate(dfa.transitions)
        },
        initial_state=0,
        final_states={q for q, flag in enumerate(dfa.accepting) if flag},
    )


def test_minimising_agrees_with_automata_lib(automata):
    for dfa in automata(300, most_states=12):
        minimal = dfa.minimise()
        assert in_library(minimal) == in_library(dfa)
        assert minimal.states == len(in_library(dfa).minify().to_complete().states)
        assert minimal.minimise() == minimal
        assert dfa.complement().minimise() == minimal.complement()


@pytest.mark.parametrize("min_length", [0, 2])
def test_the_witness_is_the_first_word_that_differs(automata, min_length):
    for left, right in pairwise(automata(300, most_states=3, alphabets=["01"])):
        tried = words(left.alphabet, 4 + min_length, min_length)
        first = next((w for w in tried if left.accepts(w) != right.accepts(w)), None)
        assert left.distinguish(right, min_length) == first
        if min_length == 0:
            assert (first is None) == (in_library(left) == in_library(right))
            assert (first is None) == (left.minimise() == right.minimise())


ATOMS = r"""a b A . [ab] [^a] []a] [^]] [a\]-] [{-] \w \W \d \S ^ $ \A \Z \x61 \141 \u0062 \-
- { {} {x} \N{HYPHEN-MINUS} ] (?#a\)*) (?#|) (?i:a) (?-i:a) (?a:\w) (?s:.) é (?:) [\0-a]""".split()  # noqa: SIM905
FORMS = """XY XY XY X|Y (X|Y) (?:X|) X* X+? (X)* (X)+ (X)?? (X){1,2} X{2} X{,2} (?:X){2,} X{,} X{0}
(?P<n>X) (?i:X) (?-i:X) (?x:X_Y) (?x:X_#|(~Y) (?x:X_*) (?ai-x:X) (?u:X)""".split()  # noqa: SIM905


@pytest.mark.filterwarnings("ignore")
def test_regular_expressions_match_what_re_matches():
    rng, alphabet, compared = random.Random(0), "abAB-{}]xé", 0
    tried = [*words(alphabet, 2), *words("abA", 4, 3)]

    def pattern(depth):
        if depth == 0:
            return rng.choice(ATOMS)
        parts = {"X": pattern(depth - 1), "Y": pattern(rng.randrange(depth)), "_": " ", "~": "\n"}
        return "".join(parts.get(c, c) for c in rng.choice(FORMS))

    for _ in range(1000):
        text = rng.choice(["", "", "(?i)", "(?x) ", "(?a)"]) + pattern(rng.randint(1, 3))
        try:
            matches = re.compile(text).fullmatch
        except re.error:
            with pytest.raises(InputError, match="not a regular expression"):
                from_regex(text, alphabet)
            continue
        try:
            dfa = from_regex(text, alphabet)
        except InputError as error:
            assert "atomic" in str(error) and re.search(r"[*+?}]\+", text), text
            continue
        assert [w for w in tried if dfa.accepts(w) != bool(matches(w))] == [], text
        compared += 1
    assert compared > 700


@pytest.mark.parametrize(
    "text",
    [
        *[
            r"(0",
            r"(0)\1",
            r"2*",
            r"(?=0)0",
            r"(?<!0)",
            r"(?>0)",
            r"0*+",
            r"\b",
            r"(0)(?(1)0)",
            r"(0{1000}){1000}",
        ],
        "(" * 5000,
    ],
)
def test_a_bad_expression_is_refused(text):
    with pytest.raises(InputError):
        from_regex(text)


def test_an_exponential_expression_stops_at_its_budget(monkeypatch):
    monkeypatch.setattr("lengen_core.languages.regex.MAX_WORK", 50_000)
    with pytest.raises(InputError, match="too large"):
        from_regex(".*1.{40}")


def test_large_automata_are_compared_without_their_product(monkeypatch):
    monkeypatch.setattr("lengen_core.languages.automaton.MAX_PAIRS", 6001)
    n = 3000
    zeros = DFA("01", [((q + 1) % n, q) for q in range(n)], [True] * n)
    ones = DFA("01", [(q, (q + 1) % n) for q in range(n)], [True] * n)
    assert zeros.distinguish(ones) is None
    assert zeros.distinguish(DFA("01", ones.transitions, [True] * (n - 1) + [False])) == "1" * (
        n - 1
    )


def test_contains_finds_every_short_pattern():
    for pattern in words("01", 4):
        dfa = contains(pattern)
        assert dfa.states == dfa.minimise().states == len(pattern) + 1
        assert all(dfa.accepts(word) == (pattern in word) for word in words("01", 7))


def test_tomita_languages_follow_their_definitions():
    def third(word):
        odd = "".join(bit for bit, run in groupby(word) if len(list(run)) % 2)
        return "10" not in odd

    definitions = [
        lambda w: "0" not in w,
        lambda w: w == "10" * (len(w) // 2),
        third,
        lambda w: "000" not in w,
        lambda w: w.count("0") % 2 == w.count("1") % 2 == 0,
        lambda w: (w.count("0") - w.count("1")) % 3 == 0,
        lambda w: w.count("10") <= 1,
    ]
    for n, definition in enumerate(definitions, 1):
        dfa = tomita(n)
        assert all(dfa.accepts(word) == definition(word) for word in words("01", 9)), n


@pytest.mark.parametrize("alphabet", ["1", "01", "abc"])
def test_the_tight_family_attains_the_bound(alphabet):
    for states in range(2, 30):
        first, second = tight_pair(states, alphabet)
        assert first.states == second.states == states
        assert first.distinguish(second) == alphabet[-1] * (2 * states - 2)


@pytest.mark.parametrize(
    ("text", "transitions", "accepting"),
    [
        ("contains:101", ((0, 1), (2, 1), (0, 3), (3, 3)), (False, False, False, True)),
        ("regex:(01)*", ((1, 2), (2, 0), (2, 2)), (True, False, False)),
        ("tomita:4", ((1, 0), (2, 0), (3, 0), (3, 3)), (True, True, True, False)),
    ],
)
def test_state_numbers_stay_fixed_since_stored_results_hash_them(text, transitions, accepting):
    fields = {"alphabet": ("0", "1"), "transitions": transitions, "accepting": accepting}
    assert asdict(parse_automaton(text)) == fields


@pytest.mark.parametrize(
    ("alphabet", "rows", "flags"),
    [("01", [], []), ("01", [[0]], [1]), ("01", [[0, 1]], [1]), ("00", [[0, 0]], [1])],
)
def test_a_malformed_automaton_is_refused(alphabet, rows, flags):
    with pytest.raises(InputError):
        DFA(alphabet, rows, flags)


def test_a_drawing_is_svg_in_which_symbols_stay_text():
    dfa = random_dfa(5, ["<script>", "a&b"], seed=0)
    root = ElementTree.fromstring(dfa.to_svg())
    tags = [element.tag.partition("}")[2] for element in root]
    assert tags.count("circle") == dfa.states + sum(dfa.accepting)
    assert tags.count("path") == 1 + sum(len(set(row)) for row in dfa.transitions)
    assert "<script>" in "".join(root.itertext())


def test_the_arrays_of_a_task_give_each_prefix_its_output():
    task = Classes(("a", "b"), ((1, 2), (1, 0), (2, 1)), (True, None, 2))
    rows = np.random.default_rng(0).integers(2, size=(20, 6))
    for row, classes in zip(rows, task.arrays[1][task.along(rows)], strict=True):
        outputs = (task.output(["ab"[symbol] for symbol in row[:n]]) for n in range(7))
        assert classes.tolist() == [FREE if output is None else output for output in outputs]


def tasks_with_nulls(count, classes):
    rng = np.random.default_rng(1)
    for states in rng.integers(1, 5, count):
        outputs = [[*range(classes), None][i] for i in rng.integers(classes + 1, size=states)]
        yield Classes(("a", "b"), rng.integers(states, size=(states, 2)), outputs)


@pytest.mark.parametrize("skip_open", [False, True])
def test_automata_with_outputs_first_differ_where_trying_every_word_says(skip_open):
    for one, other in pairwise(tasks_with_nulls(150, 3)):
        answers = ((w, {one.output(w), other.output(w)}) for w in words(one.alphabet, 9, 1))
        differing = (w for w, two in answers if len(two - ({None} if skip_open else set())) == 2)
        assert one.distinguish(other, 1, skip_open=skip_open) == next(differing, None)


def test_the_three_types_are_one_automaton(tmp_path):
    for task in tasks_with_nulls(60, 2):
        required, allowed = (
            DFA(task.alphabet, task.transitions, [c in kept for c in task.outputs])
            for kept in ([1], [1, None])
        )
        both = Specification(required, allowed)
        assert Classes.of(both.minimise()) == task.minimise()
        assert both.minimise() == Specification(required.minimise(), allowed.minimise())
        assert Classes.of(both.over("cba").minimise()) == task.over("cba").minimise()
        assert task.over("cba").output("ac") == 0
        write_automaton(both, tmp_path / "a.json")
        read = parse_language(str(tmp_path / "a.json"))
        assert read.distinguish(task) is None
        assert type(read) is (Specification if None in both.outputs else DFA)


def test_a_new_symbol_has_no_class_among_three():
    with pytest.raises(InputError, match="a word with 'b' has no class"):
        Classes(("a",), ((1,), (0,)), (0, 2)).over("ab")
