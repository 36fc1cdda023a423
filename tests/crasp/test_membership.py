import json
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from lengen_core import InputError, InputWarning, classify, parse_language
from lengen_core.cli import app
from lengen_core.crasp import groups, parse_program, syntax
from lengen_core.crasp.refinement import components, refine
from lengen_core.languages import DFA, from_regex, random_dfa, write_automaton
from lengen_core.languages.specification import Classes

MLREGTEST = Path(__file__).parents[3] / "shared" / "data" / "mlregtest"
INSIDE = [
    *((f"tomita:{n}", "01") for n in (1, 2, 7)),
    ("contains:01", "01"),
    ("regex:(a(a(ab)*b)*b)*", "ab"),
    ("regex:(ab|bbaa)*", "ab"),
    ("regex:a+b+c+d+e+", "abcde"),
    ("regex:[ab]*d[bc]*", "abcd"),
    ("regex:(ab|ba)*|b(aab)*a*", "ab"),
    ("regex:(abbc)*(ca)*|c(ab)*", "abc"),
    ("regex:.*", "01"),
    ("regex:", "01"),
]
OUTSIDE = [
    *((f"tomita:{n}", "01") for n in (3, 4, 5, 6)),
    *((f"contains:{pattern}", "01") for pattern in ("11", "111")),
    *((f"regex:{pattern}", "01") for pattern in ("(00)*", "(0101)*", ".*1")),
    ("regex:[012]*02*", "012"),
    ("regex:(ab|aabb)*", "ab"),
    ("regex:(ab|bba)*", "ab"),
]


def assert_agrees(program, dfa, words):
    table, state, expected = np.array(dfa.transitions), np.zeros(len(words), int), []
    for symbols in words.T:
        expected.append(np.array(dfa.accepting)[state := table[state, symbols]])
    codes = np.array([*map(ord, program.alphabet)])[words]
    values = program.run(codes, np.zeros((len(words), len(program.counters)), np.int64))
    assert (values[program.output] == np.stack(expected, 1)).all()


def every_word(dfa, most):
    length = max(n for n in range(11) if len(dfa.alphabet) ** n <= most)
    return np.array([*product(range(len(dfa.alphabet)), repeat=length)])


def pumped(dfa, length):
    """For each state and short loop at it: a way there, the loop many times, and a random end."""
    rng, ways, found = random.Random(0), {0: ()}, []
    for state, row in enumerate(dfa.transitions):
        for symbol, target in enumerate(row):
            ways.setdefault(target, (*ways[state], symbol))
    symbols = range(len(dfa.alphabet))
    for (state, way), n in product(ways.items(), range(1, 5)):
        loops = product(symbols, repeat=n)
        loops = [v for v in loops if dfa.run([dfa.alphabet[a] for a in v], state) == state]
        for loop in loops[:2]:
            found.append([*(way + loop * length)[: length - 6], *rng.choices(symbols, k=6)])
    return np.array(found)


def assert_shows(witness, dfa):
    assert dfa.accepts(witness.accepted) and not dfa.accepts(witness.rejected)
    assert tuple(map(dfa.run, witness.words)) == witness.states
    assert [word + witness.suffix for word in witness.words] == [witness.accepted, witness.rejected]
    assert any({*witness.states} <= {*part} for part in components(dfa.transitions))


def sparse_dfa(seed):
    """A chain of cycles with a few chords and exits, which is often in C-RASP."""
    rng = random.Random(seed)
    sizes, letters = rng.choices([1, 1, 2, 3, 4, 5], k=3), "abc"[: rng.randint(2, 3)]
    rows, dead = [], sum(sizes)
    for size in sizes:
        first, end = len(rows), len(rows) + size
        for i in range(size):
            exits = [rng.randint(end, dead), rng.randint(end, dead), dead]
            rows.append([rng.choice([*exits, *exits, rng.randrange(first, end)]) for _ in letters])
            rows[-1][rng.randrange(len(letters))] = first + (i + 1) % size
    rows.append([dead] * len(letters))
    flags = [rng.random() < 0.5 for _ in rows]
    if seed % 4 == 0:  # acceptance depends on the last symbol too
        rows = [[2 * q + (a == 0) for a, q in enumerate(row)] for row in rows for _ in range(2)]
        flags = [rng.random() < 0.5 for _ in rows]
    return DFA(letters, rows, flags).minimise()


def monoid(dfa):
    found = [tuple(range(dfa.states))]
    seen = set(found)
    for element in found:
        for a in range(len(dfa.alphabet)):
            if (image := tuple(dfa.transitions[q][a] for q in element)) not in seen:
                seen.add(image)
                found.append(image)
    return found


def aperiodic(element):
    power = element
    for _ in element:
        power = tuple(element[q] for q in power)
    return power == tuple(element[q] for q in power)


def acting(*permutations):
    size = len(permutations[0])
    letters = "abc"[: len(permutations)]
    return DFA(letters, [*zip(*permutations, strict=True)], [q == 0 for q in range(size)])


def run(*arguments):
    result = CliRunner().invoke(app, ["classify", *arguments], catch_exceptions=False)
    return json.loads(result.output) if "--json" in arguments else result.output


@pytest.mark.parametrize(("language", "alphabet"), INSIDE)
def test_a_yes_comes_with_a_program(language, alphabet):
    found = classify(dfa := parse_language(language, alphabet).minimise())
    assert found.in_crasp and found.witness is None and found.star_free and found.solvable
    for words in every_word(dfa, 20_000), pumped(dfa, 1000):
        assert_agrees(parse_program(found.source), dfa, words)


@pytest.mark.parametrize(("language", "alphabet"), OUTSIDE)
def test_a_no_comes_with_a_witness(language, alphabet):
    found = classify(dfa := parse_language(language, alphabet).minimise())
    assert not found.in_crasp and not found.r_trivial
    assert (found.source is not None) == (language == "regex:.*1")
    assert_shows(found.witness, dfa)


@pytest.mark.skipif(not MLREGTEST.is_dir(), reason="the MLRegTest automata are not here")
def test_seven_of_the_mlregtest_languages_are_inside():
    found = {path.stem[6:]: classify(parse_language(str(path))) for path in MLREGTEST.glob("*.att")}
    inside = "PT.2.1.0 PT.4.1.9 PT.6.1.8 SF.0.0.7 SP.2.1.0 SP.4.1.4 SP.6.1.8"
    assert sorted(name for name in found if found[name].in_crasp) == inside.split()
    for name, classes in found.items():
        assert classes.star_free is (not name.startswith(("Zp", "Reg"))), name


def test_random_automata_get_right_programs_or_witnesses():
    kinds = []
    for seed in range(300):
        found = classify(dfa := sparse_dfa(seed))
        kinds.append((found.in_crasp, found.r_trivial, found.source is not None))
        if found.source:
            assert_agrees(found.program, dfa, every_word(dfa, 750))
        if not found.in_crasp:
            assert_shows(found.witness, dfa)
    assert len(set(kinds)) == 4 and min(map(kinds.count, kinds)) >= 5


def test_the_refinement_ends_where_dense_linear_algebra_does():
    for seed in range(150):
        table = sparse_dfa(seed).transitions
        for states in components(table):
            moves = [(p, a, q) for p in states for a, q in enumerate(table[p]) if q in states]
            unit, block = np.eye(len(table)), dict.fromkeys(states, 0)
            for _ in states:
                rows = [np.zeros(len(table))] + [
                    unit[q] - unit[p] - unit[s] + unit[r]
                    for (p, a, q), (r, b, s) in product(moves, moves)
                    if (block[p], a) == (block[r], b)
                ]
                free = np.eye(len(table)) - np.linalg.pinv(rows) @ rows
                block = {p: min(q for q in states if np.allclose(free[p], free[q])) for p in states}
            ours = refine(table, states).blocks
            assert all((ours[p] == ours[q]) == (block[p] == block[q]) for p in ours for q in ours)


def test_a_published_program_never_reads_the_last_symbol():
    """A neutral symbol at the end changes nothing."""
    for seed in range(50):
        plain = classify(dfa := sparse_dfa(seed))
        padded = [(*row, q) for q, row in enumerate(dfa.transitions)]
        found = classify(DFA((*dfa.alphabet, "z"), padded, dfa.accepting))
        assert found.in_crasp == plain.in_crasp == (found.source is not None)
        if program := plain.in_crasp and plain.program:
            bare = {program.output}
            for i, step in reversed([*enumerate(program.steps)]):
                if i in bare and step.operation != "count":
                    assert step.operation != "symbol"
                    bare.update(step.operands)


def test_star_freeness_agrees_with_the_whole_monoid():
    for seed in range(120):
        dfa = random_dfa(2 + seed % 3, seed=seed) if seed % 2 else sparse_dfa(seed)
        assert classify(dfa).star_free == all(map(aperiodic, monoid(dfa)))


@pytest.mark.parametrize(
    ("size", "second", "solvable"),
    [(4, [1, 0], True), (5, [1, 0], False), (5, [1, 2, 0], False), (60, [1, 0], False)]
    + [(size, [*reversed(range(size))], known) for size, known in ((12, True), (200, None))],
)
def test_solvability_of_groups(size, second, solvable):
    found = classify(acting([*range(1, size), 0], [*second, *range(len(second), size)]))
    assert (found.star_free, found.solvable) == (False, solvable)


def test_a_spent_budget_leaves_the_neighbours_open(monkeypatch):
    monkeypatch.setattr(groups, "MAX_MOVES", 1)
    found = classify(parse_language("contains:1101"))
    assert (found.in_crasp, found.star_free, found.solvable) == (False, None, None)


def test_a_program_past_the_interpreters_limits_is_given_untested(monkeypatch):
    monkeypatch.setattr(syntax, "MAX_CHARACTERS", 10)
    with pytest.warns(InputWarning, match="was not tested"):
        found = classify(from_regex("(01)*"))
    assert found.in_crasp and found.source and not found.program


@pytest.mark.parametrize("symbols", [("coin", "push"), ('"', "'"), (",", "\\"), ("“", "😀")])
def test_any_symbols_get_a_program(symbols, tmp_path):
    dfa = DFA(symbols, ((1, 2), (2, 0), (2, 2)), (True, False, False))
    write_automaton(dfa, tmp_path / "a.json")
    program = parse_program(run(str(tmp_path / "a.json"), "--json")["program"])
    assert_agrees(program, dfa, every_word(dfa, 64))


def test_the_command_says_when_the_last_symbol_matters():
    found = run("regex:.*1", "--json")
    assert (found["in_crasp"], found["program"], found["last_symbol_matters"]) == (
        False,
        None,
        True,
    )
    assert parse_program(found["last_symbol_program"]).accepts("001") and found["witness"]
    assert "the last symbol matters" in run("regex:.*1")
    assert "the last symbol" not in run("contains:11") + run("contains:01")
    assert run("contains:01", "--json")["depth"] == 2


def test_a_timeout_gives_no_verdict(monkeypatch):
    monkeypatch.setattr("lengen_core.deadlines.GRACE", -1)
    found = run("tomita:2", "--timeout", "0", "--json")
    assert found["in_crasp"] is found["program"] is found["witness"] is None


def test_only_automata_are_classified():
    with pytest.raises(InputError, match="a finite automaton is needed"):
        run("crasp1:a=2,b=1,d=0")
    with pytest.raises(InputError, match=r"a finite automaton is needed here, .* not a int"):
        classify(1)


def memberships(found):
    return found.in_crasp, found.r_trivial, found.star_free, found.solvable


def test_several_classes_are_members_if_the_words_of_each_class_are():
    rng, seen = random.Random(0), set()
    for _ in range(80):
        rows = [[rng.randrange(max(q - 1, 0), 4) for _ in "ab"] for q in range(4)]
        task = Classes(("a", "b"), rows, rng.choices(range(3), k=4))
        found = classify(task)
        each = [classify(DFA("ab", rows, [c == k for c in task.outputs])) for k in range(3)]
        assert memberships(found) == tuple(map(all, zip(*map(memberships, each), strict=True)))
        assert found.programs or not found.in_crasp
        assert all(text == each[k].source for k, text in found.programs.items())
        if witness := found.witness:
            given = task.output(witness.accepted), task.output(witness.rejected)
            assert given == witness.classes and given[0] > given[1]
        seen.add(found.in_crasp)
    assert seen == {True, False}


@pytest.mark.parametrize(
    ("rows", "outputs", "expected"),
    [
        ([[1, 2], [1, 1], [2, 2]], [None, 0, 1], (True, True, True, True)),
        ([[1, 2, 0], [1, 2, 1], [1, 2, 2]], [None, 0, 1], (False, False, True, True)),
        ([[1], [0]], [None, 1], (None, None, None, True)),  # accepting everything would do
    ],
)
def test_unconstrained_words_never_make_the_answer_no(rows, outputs, expected):
    assert memberships(classify(Classes("01i"[: len(rows[0])], rows, outputs))) == expected
