"""Samples and automata on disk, as people really save them."""

import csv

import pytest
from aalpy.utils import load_automaton_from_file, save_automaton_to_file

from lengen_core.errors import InputError
from lengen_core.languages import (
    Sample,
    random_dfa,
    read_automaton,
    read_sample,
    tomita,
    words,
    write_automaton,
    write_sample,
)

CLEAN = Sample.of({"": True, "0": False, "0011": True, "10": False})
SAME_SAMPLE = {
    "plain": b"word,label\n,1\n0,0\n0011,1\n10,0\n",
    "windows": b"\xef\xbb\xbfWord;Label\r\n;TRUE\r\n0;FALSE\r\n\r\n0011;TRUE\r\n10;FALSE\r\n;\r\n",
    "title": b'My words\n\nid,label,word\n1,yes,""\n2,no,"0"\n3,Y,0011\n4,n, 10\n5,no,10',
    "utf-16": "word\tlabel\nε\t+\n0\t-\n0011\t+\n10\t-\n".encode("utf-16"),
    "no header": b"# words\n\tTRUE\n0\tFALSE\n0011\tTRUE\n10\tFALSE\n",
    "columns": b"Seed: 1\nword,label,split,source,weight\n,1,train,a,2\n0,0,train,b,1\n"
    b"0011,1,train,c,1\n10,0,train,a,5\n",
    "signs": b'word,label\n,1\n\'0,-1\n="0011",1\n10,-1\n',
    "numbers": "word;label\n;1.000E+00\n0;−1\n0011;+1\n10;-1,00\n".encode(),
    "spaced": b"word,label\n,1.0\n0,0.0\n0 0 1 1,1.0\n1 0,0.0\n",
    "abbadingo": b"5 2\n1 0\n0 1 0\n1 4 0 0 1 1\n0 2 1 0\n-1 1 1\n",
    "lines": b'{"word":"","label":true}\n{"word":"0","label":0}\n\n'
    b'{"word":[0,0,1,1],"label":"yes"}\n{"label":false,"word":"10"}\n',
    "array": b'[\n{"word":"","label":1},{"word":"0","label":0},\n'
    b'{"word":"0011","label":1},{"word":"10","label":0}]',
}


@pytest.mark.parametrize("name", SAME_SAMPLE)
def test_a_sample_reads_the_same_however_it_was_saved(tmp_path, name):
    (tmp_path / "s").write_bytes(SAME_SAMPLE[name])
    assert read_sample(tmp_path / "s") == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"word,label\n01,1\n1,0\n\n01,0\n", "lines 2 and 5: '01' has both labels"),
        (b"2 2\n1 0\n0 0\n", "lines 2 and 3: the empty word has both labels"),
        (b"word,label\n01,maybe\n", "line 2: 'maybe' is not a label"),
        (b"word,label\n01,nan\n", "line 2: 'nan' is not a label"),
        (b"word,label\n0,1\n01,", "line 3: the label is missing"),
        (b"word,label\n0,1\n01", "line 3: 1 fields"),
        (b"word,label\n1.1E+11,1\n", "line 2: .* turned into a number"),
        (b"word,label\n0,-1\n1,0\n", "lines 2 and 3: labels -1 and 0"),
        (b'word,label\n"0,1\n1,0\n', "broken quoting"),
        (b"3 2\n1 1 0\n0 1 1\n", "line 1: the header promises 3 words, but 2 follow"),
        (b"1 2\n1 3 0 1\n", "line 2: expected a label, a length"),
        (b"1 2\n1 3 0 1 2\n", "line 2: '2' is not in the alphabet"),
        (b'{"word": 101, "label": 1}\n', "line 1: the word 101 must be in quotes"),
        (b'{"word": "1", "label": 1}\n{"word": "0", "la', "line 2: not valid JSON"),
        (b"01,1\n10,0\n", "line 1: expected a header"),
        (b"word,label\n", "no labelled words"),
        (b"", "empty"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
    ],
)
def test_a_faulty_sample_names_its_file_place_and_cause(tmp_path, content, message):
    (tmp_path / "s.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"s\.csv.*{message}") as error:
        read_sample(tmp_path / "s.csv")
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".txt"])
@pytest.mark.parametrize("alphabet", ["01", "+=a", ["coin", "push"], "\"'", "ελ", "01."])
def test_a_sample_survives_writing(tmp_path, suffix, alphabet):
    sample = Sample.complete(random_dfa(3, alphabet, seed=1), 3)
    write_sample(sample, tmp_path / f"s{suffix}")
    assert read_sample(tmp_path / f"s{suffix}") == sample


def test_no_written_cell_is_a_formula(tmp_path):
    write_sample(Sample.of({"=1+1": True, "@a": False}), tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_text() == "word,label\n'@a,0\n'=1+1,1\n"


def test_a_complete_sample_is_the_list_of_its_words(automata):
    for dfa in automata(30):
        listed = [(word, dfa.accepts(word)) for word in words(dfa.alphabet, 4)]
        sample = Sample.complete(dfa, 4)
        assert list(sample) == listed
        assert sample == Sample.of(reversed(listed), dfa.alphabet)
        assert sample.is_complete and not Sample.of(listed[1:], dfa.alphabet).is_complete
        assert (sample.errors(dfa), sample.errors(dfa.complement())) == (0, len(listed))


@pytest.mark.parametrize("suffix", [".dot", ".att", ".json"])
def test_an_automaton_survives_writing(tmp_path, automata, suffix):
    for dfa in automata(30, alphabets=["01", ["coin", "push"], ['"', ",", "\\", "];"]]):
        write_automaton(dfa, tmp_path / f"a{suffix}")
        back = read_automaton(tmp_path / f"a{suffix}")
        assert back.over(dfa.alphabet).minimise() == dfa.minimise()


def test_aalpy_reads_our_dot_and_we_read_its(tmp_path):
    dfa = random_dfa(6, "ab", seed=2)
    write_automaton(dfa, tmp_path / "ours.dot")
    theirs = load_automaton_from_file(tmp_path / "ours.dot", "dfa")
    for word in words(dfa.alphabet, 6, 1):
        assert theirs.execute_sequence(theirs.initial_state, word)[-1] == dfa.accepts(word)
    save_automaton_to_file(theirs, tmp_path / "theirs", "dot")
    assert read_automaton(tmp_path / "theirs.dot") == dfa


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.att", "3 7 1 1\n7 3 0 0\n3\n"),
        ("a.att", "\ufeff0\t1\t1\r\n1\t0\t0\r\n\r\n0\t0.0\r\n"),
        (
            "a.json",
            '{"alphabet":[0,1],"start":1,"accepting":[1],"transitions":[[1,null],[null,0]]}',
        ),
        (
            "a.dot",
            "digraph { rankdir=LR; node [shape=doublecircle]; A; node [shape=circle] // (10)*\n"
            '"" -> A; A -> "b c" [label=1] "b c" -> A [label="0"]; A -> X [label=0] '
            'X -> X [label="0, 1"] }',
        ),
    ],
)
def test_missing_transitions_go_to_a_dead_state(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_automaton(tmp_path / name, "01").minimise() == tomita(2)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.att", "0 1 a\n0 0 a\n1\n", "lines 1 and 2: .* not deterministic"),
        ("a.att", "0 1 <eps>\n1\n", "line 1: .* a move on the empty word"),
        ("a.att", "0 1 a b\n", "line 1: .* transducer"),
        ("a.dot", "digraph {\na -> b [label=0]\n", "line 2: .* the end of the file"),
        ("a.dot", "digraph { a -> b [label=0] }", "no start state"),
        ("a.json", '{"alphabet":["a"],"accepting":[],"transitions":[[4]]}', "4 is not a state"),
        ("a.json", '{"format":2,"alphabet":[],"accepting":[],"transitions":[]}', "format 2"),
        ("a.json", '{\n"alphabet":', "line 2: not valid JSON"),
        ("a.txt", "0\n", "ends in .dot"),
    ],
)
def test_a_faulty_automaton_names_its_place_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_automaton(tmp_path / name)


def test_mlregtest_automata_have_their_published_sizes(shared):
    rows = list(csv.DictReader((shared / "mlregtest/expected.csv").read_text().splitlines()))
    assert len(rows) == 39
    for row in rows:
        dfa = read_automaton(shared / "mlregtest" / row["file"]).minimise()
        assert dfa.states - len(dfa.dead_states()) == int(row["states_without_dead_state"]), row


def test_aalpy_tomita_files_differ_from_ours_only_where_definitions_vary(shared):
    files = [read_automaton(path) for path in sorted(shared.glob("tomita/*.dot"))]
    witnesses = {n: dfa.distinguish(tomita(n)) for n, dfa in enumerate(files, 1)}
    assert witnesses == dict.fromkeys(range(1, 8)) | {2: ""}
    assert files[1].distinguish(tomita(2), min_length=1) is None
    assert not files[2].accepts("100110")
