"""Deciding equivalence: the dynamic programme, the proof's string and the bounded search."""

import random
from fractions import Fraction as F
from itertools import combinations, product

import numpy as np
import pytest
from scipy.spatial import HalfspaceIntersection

from lengen_book.experiments.crasp import bound
from lengen_book.experiments.crasp.pairs import farey, measure_pair, random_pairs, random_program
from lengen_book.experiments.crasp.reached import reached_counts
from lengen_core.crasp import (
    OneLayer,
    TwoLayer,
    disagreement,
    distinguish,
    examples,
    parse_program,
)
from lengen_core.crasp.classes import shortest
from lengen_core.crasp.classes.recognise import recognise
from lengen_core.crasp.search import search
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.two_layer import hard_pair
from lengen_core.languages import contains, from_regex, words
from lengen_core.languages.alphabets import compare_up_to


def test_the_class_translates_into_the_language():
    rng = random.Random(0)
    for heads in 1, 2, 3, 4:
        f = random_program(rng, heads, 7)
        program = f.to_program()
        assert program.depth == 2
        assert all(program.accepts(w) == f.accepts(w) for w in words("01", 7))
        assert TwoLayer.parse(str(f)) == f


def test_the_shortest_witness_is_as_long_as_the_unpruned_search_finds():
    for _, f, g in random_pairs(90, seed=1, precision=6):
        found = distinguish(f, g)
        plain = search(f.to_program(), g.to_program(), ("0", "1"), longest=26)
        assert found.shortest
        assert (
            len(found.witness) == len(plain.witness) if plain.witness else len(found.witness) > 26
        )


def test_the_search_finds_what_trying_every_word_finds():
    for _, f, g in random_pairs(30, seed=2, precision=4):
        plain = compare_up_to(f, g, ("0", "1"), 7, 1)
        assert search(f.to_program(), g.to_program(), ("0", "1"), longest=7) == plain


def test_the_equivalence_theorem_without_the_assumption_on_the_weights():
    """Canonical forms are equal exactly when the verdicts are, on every word of length ≤ 14."""
    slopes = farey(3)[::-1]
    rows = [np.insert(c, 3, -n, axis=1) for n in range(1, 15) for c in [reached_counts(slopes, n)]]
    counts = np.vstack(rows)
    forms = {}
    for pair, w1, w2, z in product(
        combinations(range(3), 2), range(-3, 4), range(-3, 4), (1, 2, 3)
    ):
        verdicts = (counts[:, [*pair, 3]] @ [w1, w2, z] > 0).tobytes()
        form = TwoLayer([(w1, slopes[pair[0]]), (w2, slopes[pair[1]])], z).canonical()
        assert forms.setdefault(verdicts, form) == form
    assert len(forms) == len(set(forms.values())) == 103


def test_the_proof_runs_on_random_pairs_and_its_lemmas_hold():
    for _, f, g in random_pairs(24, seed=3):
        row = measure_pair(f, g)
        assert row["proof_confirmed"]
        assert row["witness_length"] <= row["proof_length"]
        assert row["log_vertex_margin"] >= row["log_vertex_bound"]
        assert row["log_centre_margin"] >= row["log_centre_bound"]
        assert row["discretisation_error"] <= row["discretisation_bound"]


def test_the_guaranteed_length_is_one():
    for _, f, g in random_pairs(15, seed=4, precision=4):
        region = disagreement(f, g)
        assert region.test_function.activations(region.schema.slopes) == region.centre
        for extra in 0, 1, 17:
            word = region.test_function.discretise(region.guaranteed_length + extra)
            assert region.accepting.accepts(word)
            assert not region.rejecting.accepts(word)


def test_the_vertices_of_p_are_those_that_qhull_finds():
    for _, f, g in random_pairs(30, seed=5, precision=5):
        region = disagreement(f, g)
        if len(region.centre) > 1:
            spaces = -np.array(
                [[*face.coefficients, face.constant] for face in region.faces], float
            )
            theirs = HalfspaceIntersection(spaces, np.array(region.centre, float)).intersections
            gaps = np.abs(theirs[:, None] - np.array(region.vertices, float)).max(2)
            assert max(gaps.min(0).max(), gaps.min(1).max()) < 1e-8


def test_the_two_named_schemas_always_suffice(monkeypatch):
    monkeypatch.setattr("lengen_core.crasp.classes.proof.MAX_COMPARED", 0)
    rng = random.Random(6)
    for _ in range(300):
        f, g = (
            TwoLayer([(rng.randint(-2, 2), s) for s in farey(4)], rng.randint(1, 2)) for _ in "fg"
        )
        assert (disagreement(f, g) is None) == (f.canonical() == g.canonical())


@pytest.mark.parametrize("t", [4, 5, 6, 7])
def test_the_cubic_pair(t):
    found = distinguish(*hard_pair(2, t))
    assert (len(found.witness), found.shortest) == (t * (t + 1) * (t - 2), True)


@pytest.mark.parametrize(("heads", "t", "pairs"), [(1, 3, 30), (3, 6, 30), (12, 20, 3)])
def test_the_proof_of_the_polynomial_bound(heads, t, pairs):
    assert bound.check_pairs(heads, t, pairs)["proof_holds"] == pairs


def test_the_polynomial_bound_covers_zero_gains_and_programs_that_reject_everything():
    rng, tried = random.Random(7), 0
    for _ in range(200):
        f, g = (
            TwoLayer([(rng.randint(-2, 2), s) for s in farey(3)], rng.randint(1, 2)) for _ in "fg"
        )
        if max(f.gains()) > 0 and f.canonical() != g.canonical():
            assert bound.proof_holds(f, g, 3, 3)
            tried += 1
    assert tried > 50


def test_a_program_written_like_a_class_member_is_decided_like_one():
    assert recognise(examples.majority()) == OneLayer(2, 1, 0)
    assert recognise(examples.subsequence("11")) is None
    text = 'low = count(count("0") >= count("1"))\naccept = 3 * low < 2 * count(True)'
    assert distinguish(parse_program(text), TwoLayer.parse("6@1/2,z=2")).equivalent is True
    assert distinguish(OneLayer(1, 2, -1), TwoLayer.parse("1@1/2,z=1")).equivalent is True


def test_whatever_is_recognised_is_the_same_function():
    rng, kinds = random.Random(8), []
    counts = ['count("1")', 'count("0")', 'count(not "0")', "count(True)", "count(False)", "1"]

    def comparison(*sides):
        left, right = (f"{rng.randint(1, 3)} * {rng.choice(side)}" for side in sides)
        return f"{rng.choice(['', 'not'])} {left} {rng.choice(['>', '<', '>=', '<='])} {right}"

    for _ in range(400):
        head = f"count({comparison(counts[:1], counts[1:4])})"
        program = parse_program(comparison([head, head, counts[0]], counts + counts[3:4] * 6))
        if (member := recognise(program)) is not None:
            kinds.append(type(member))
            assert search(program, member.to_program(), ("0", "1"), longest=9).witness is None
    assert min(kinds.count(OneLayer), kinds.count(TwoLayer)) >= 5


@pytest.mark.parametrize("limit", [("MAX_HORIZON", 30), ("MAX_PREFIXES", 5)])
def test_out_of_reach_the_proof_supplies_the_word(monkeypatch, limit):
    monkeypatch.setattr(shortest, *limit)
    f, g = hard_pair(2, 6)
    found = distinguish(f, g)
    assert (found.equivalent, found.shortest) == (False, False)
    assert f.accepts(found.witness) != g.accepts(found.witness)
    assert found.checked < 168 <= len(found.witness)


def test_a_word_too_long_to_write_is_still_a_decision(monkeypatch):
    monkeypatch.setattr("lengen_core.crasp.classes.proof.MAX_LENGTH", 10_000)
    found = distinguish(*hard_pair(2, 30), timeout=0)
    assert (found.equivalent, found.witness) == (False, None)
    assert "not written out" in found.reason


def test_many_heads():
    heads = [((-1) ** i * (i + 2), slope) for i, slope in enumerate(farey(7)[:16])]
    f, g = TwoLayer(heads, 1), TwoLayer([*heads, (1, heads[8][1])], 1)
    word = disagreement(f, g).word()
    assert f.accepts(word) != g.accepts(word)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("3@1/2,-1@2/3,z=1", "-2@4/6,4@0.5,2@1/2,0@1/7,z=2"),
        ("1@1/2,z=1", "5@2/3,-4@1/3,z=2"),
        ("z=1", "-1@1/2,z=3"),
    ],
)
def test_equal_programs(first, second):
    f, g = TwoLayer.parse(first), TwoLayer.parse(second)
    assert distinguish(f, g).equivalent is True
    assert disagreement(f, g) is None
    assert search(f.to_program(), g.to_program(), ("0", "1"), longest=20).checked == 20


def test_general_programs_and_automata():
    assert distinguish(examples.subsequence("11"), contains("11")).witness == "101"
    assert distinguish(OneLayer(2, 1), TwoLayer([(2, F(1, 2))], 1)).witness == "011"
    same = distinguish(from_regex("0*10*1[01]*"), examples.subsequence("11"), timeout=0.05)
    assert same.equivalent is None
    assert same.checked >= 1
    assert distinguish(examples.dyck(), parse_program(examples.dyck().to_text())).equivalent
    shallow = parse_program(examples.DYCK + "shallow = accept and count(depth > 20) == 0")
    assert distinguish(examples.dyck(), shallow).witness == "(" * 21 + ")" * 21
    with pytest.raises(InputError, match="alphabets differ"):
        distinguish(examples.dyck(), examples.majority())


def test_any_other_language_is_compared_word_by_word():
    class Short:
        def accepts(self, word):
            return len(word) < 5 and word.count("1") > word.count("0")

    assert distinguish(examples.majority(), Short()).witness == "00111"


@pytest.mark.parametrize(
    "text",
    ["3@1/2", "3@1/2,z=0", "3@3/2,z=1", "3@1/0,z=1", "1.5@1/2,z=1", "3@1/99999,z=1", "z=1,z=2"],
)
def test_bad_specs(text):
    with pytest.raises(InputError):
        TwoLayer.parse(text)
