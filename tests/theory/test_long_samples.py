"""Samples like FLaRe's: its languages, its way of drawing, its folders, and learning from them."""

import math
import re
from collections import Counter
from pathlib import Path

import pytest

from lengen_book.experiments.benchmarks import flare
from lengen_book.experiments.theory.traces import sparse_sample
from lengen_core import learn
from lengen_core.errors import InputError
from lengen_core.interpolator import explain, learn_dfa
from lengen_core.interpolator.automata.candidates import Candidates
from lengen_core.interpolator.automata.descriptions import positive_bits
from lengen_core.interpolator.automata.identify import SLICE, search
from lengen_core.interpolator.automata.positives import proposals
from lengen_core.interpolator.automata.ties import tightened
from lengen_core.languages import Sample, from_regex, random_dfa, read_sample, words


def drawn(task, count, longest=40):
    language = flare.LANGUAGES[task]
    return language, Sample.of(flare.examples(language, count, longest, 0), language.alphabet)


def calculates(word):
    if not re.fullmatch(r"\d([-+*]\d)*=\d", word):
        return False
    value = word[0]
    for step in re.findall(r"[-+*]\d", word):
        value = eval(f"({value}){step}")
    return int(value) % 5 == int(word[-1])


def navigates(word):
    place = (word.count(">") - word.count("<")) % 5
    return bool(re.fullmatch(f"[<=>]*{place}", word))


def nests(word):
    pattern = ""
    for _ in range(3):
        pattern = rf"(\(0{pattern}\)0|\(1{pattern}\)1)*"
    return bool(re.fullmatch(pattern, word))


DEFINITIONS = {
    "even-pairs": lambda word: (word.count("01") + word.count("10")) % 2 == 0,
    "repeat-01": lambda word: word == "01" * (len(word) // 2),
    "parity": lambda word: word.count("1") % 2 == 1,
    "cycle-navigation": navigates,
    "modular-arithmetic": calculates,
    "dyck-2-3": nests,
    "first": lambda word: word.startswith("1"),
}


@pytest.mark.parametrize("task", flare.LANGUAGES)
def test_drawn_words_are_labelled_as_the_definition_says(task):
    examples = flare.examples(flare.LANGUAGES[task], 600, 12, 0)
    assert all(DEFINITIONS[task]("".join(word)) == label for word, label in examples)
    assert 250 < sum(label for _, label in examples) < 350
    assert max(len(word) for word, _ in examples) == 12


def test_a_positive_word_is_an_even_walk_of_a_uniform_length():
    """In 0*(10)*, 00 has the weight 1/3 · 1/3 · 1/3 and 10 has 1/3 · 1 · 1/2."""
    examples = flare.examples(from_regex("0*(10)*"), 12_000, 2, 0)
    counts = Counter("".join(word) for word, label in examples if label)
    shares = {word: count / counts.total() for word, count in counts.items()}
    assert shares == pytest.approx({"": 1 / 3, "0": 1 / 3, "00": 2 / 33, "10": 9 / 33}, abs=0.02)


@pytest.mark.parametrize("task", ["even-pairs", "cycle-navigation", "dyck-2-3"])
def test_positive_words_suggest_the_language_and_only_fits(task):
    language, sample = drawn(task, 3000)
    found = list(proposals(sample, math.inf))
    assert language in found and not any(map(sample.errors, found))


def test_a_proposal_is_returned_but_not_called_optimal():
    language, sample = drawn("modular-arithmetic", 10_000)
    found, _ = search(sample, steps=SLICE, candidates=Candidates(sample))
    assert found.program == language and not found.optimal and found.lower_bound < 25


def test_of_equally_small_fits_learn_takes_the_one_that_accepts_least():
    language, sample = drawn("cycle-navigation", 1200, 8)
    plain, found = learn_dfa(sample), learn(sample)
    assert plain.program != found.program == language
    assert (found.optimal, found.unique, found.rival) == (True, False, plain.program)
    assert found.rival.accepts(found.query) and not language.accepts(found.query)


def test_tightening_keeps_the_fit_and_only_drops_words(automata):
    changed = 0
    for seed, dfa in enumerate(automata(600)):
        dfa = dfa.minimise()
        sample = sparse_sample(dfa, 4, seed=seed, longest=5)
        tight = tightened(sample, dfa)
        assert tight.states <= dfa.states and sample.errors(tight) == 0
        assert all(dfa.accepts(word) for word in words(dfa.alphabet, 5) if tight.accepts(word))
        changed += tight != dfa
    assert changed >= 5


def test_the_best_explanation_need_not_be_the_smallest_fit():
    language, sample = drawn("dyck-2-3", 1500, 12)
    chosen = explain(sample, 5)
    assert chosen.automaton == language and chosen.suspects == ()
    assert chosen.smallest.complexity < language.states and chosen.bits_saved > 0
    assert sample.errors(chosen.smallest.program) == 0


@pytest.mark.parametrize("seed", range(4))
def test_uniform_words_are_explained_by_their_smallest_fit(seed):
    target = random_dfa(6, seed=seed)
    sample = sparse_sample(target, 600, seed=seed)
    assert explain(sample).automaton == learn_dfa(sample).program == target


def test_the_bits_of_positive_words_agree_with_counting():
    """All accepted words, each once, are likeliest if they were drawn evenly."""
    for seed in range(5):
        dfa = random_dfa(4, seed=seed)
        counts = Counter(len(word) for word in words("01", 6) if dfa.accepts(word))
        expected = sum(count * math.log2(count) for count in counts.values())
        assert positive_bits(Sample.complete(dfa, 6), dfa) == pytest.approx(expected)


def folder(path, tokens, labels):
    (path / "main.tok").write_bytes(tokens)
    (path / "labels.txt").write_bytes(labels)
    return path


@pytest.mark.parametrize(
    ("tokens", "labels"),
    [
        (b"(0 )0\n\n)0\n(0 )0\n", b"1\n1\n0\n1\n"),
        (b")0\n(0 )0\n\n", b"0\n1\n1"),
        (b"\xef\xbb\xbf\r\n(0  )0 \r\n)0", b"True\r\nyes\r\n0\r\n\r\n"),
    ],
)
def test_a_folder_reads_the_same_however_it_was_saved(tmp_path, tokens, labels):
    clean = Sample.of([(["(0", ")0"], 1), ([], 1), ([")0"], 0)])
    assert read_sample(folder(tmp_path, tokens, labels)) == clean
    assert read_sample(tmp_path / "main.tok") == clean


@pytest.mark.parametrize(
    ("tokens", "labels", "message"),
    [
        (b"a b\nb\n", b"1\n", "main.tok: 2 lines, but labels.txt has 1"),
        (b"a b\n", b"1\n0\n", "main.tok: 1 lines, but labels.txt has 2"),
        (b"a b\nb\n", b"1\nmaybe\n", "labels.txt, line 2: 'maybe' is not a label"),
        (b"a b\nb\na b\n", b"1\n0\n0\n", "main.tok, lines 1 and 3: .* has both labels"),
        (b"a b\n", b"\n", "labels.txt: .*empty"),
    ],
)
def test_a_faulty_folder_names_its_file_and_cause(tmp_path, tokens, labels, message):
    with pytest.raises(InputError, match=message):
        read_sample(folder(tmp_path, tokens, labels))


def test_learn_reads_the_benchmarks_layout(lengen):
    flare.write_folder(Path("all/parity"), flare.examples(flare.LANGUAGES["parity"], 200, 20, 0))
    assert "all/parity is one" in lengen("learn all")[1]
    assert lengen("learn all/parity --out a.json --json")[1]["complexity"] == 2
    assert lengen("distinguish a.json regex:0*1(0*10*1)*0* --json")[1]["equivalent"]
