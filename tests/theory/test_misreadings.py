"""Whatever could change a language is read rightly or refused, and each refusal has a way out."""

import json
import re
import shlex
import unicodedata
import warnings
from pathlib import Path

import pytest

from lengen_core import distinguish, parse_language, read_sample
from lengen_core.errors import InputError, InputWarning
from lengen_core.languages import DFA, Grammar, Sample, contains, from_regex, words, write_sample
from lengen_core.languages.formats.text import read_text

RELEASED = json.loads(Path(__file__).with_name("released_files.json").read_bytes())
"""What commit 70df589 wrote for the words with an odd number of an alphabet's second symbol."""
JSON = '{{"alphabet": ["0", "1"], "transitions": [[0, 0], [1, 0]], {}}}'
FST = """digraph FST {{ rankdir = LR; size = "8.5,11";
1 [label = "1", shape = doublecircle, style = bold]; 1 -> 0 [label = "{}"];
0 [label = "0", shape = circle, style = solid]; 0 -> 1 [label = "{}"]; }}"""
ROWS = "word,label" + "".join(f"\n{w},{int('bb' in w)}" for w in words(("a", "b"), 4, 1))


def dot(body):
    return f"digraph {{ __start0 -> a; b [shape=doublecircle]\n{body} }}"


def read(folder, suffix, text, alphabet=None):
    """What a file is read as, and the warnings."""
    (path := folder / f"f.{suffix}").write_text(text, encoding="utf-8")
    with warnings.catch_warnings(record=True, action="always", category=InputWarning) as heard:
        is_sample = suffix in ("csv", "jsonl", "txt")
        found = read_sample(path, alphabet) if is_sample else parse_language(str(path), alphabet)
    return found, [str(warning.message) for warning in heard]


@pytest.mark.parametrize(
    ("suffix", "text", "pattern"),
    [
        ("dot", dot("a -> b [label=1, dir=both]"), "1(11)*"),
        ("dot", dot("subgraph s {a}; subgraph s {b} -> b [label=1]"), "1+"),
        ("dot", dot("{a c -> a [label=0]} -> b [label=1, style=bold]"), "1"),
        ("dot", dot("a -> b [label=<<table><tr><td>0</td><td>1</td></tr></table>>]"), "0|1"),
        ("dot", dot('a -> b [label="0\\/1, /"]'), None),
        ("dot", dot("a [shape=doublecircle, peripheries=1]; a -> b [taillabel=1]"), "1"),
        ("json", JSON.format('"initial": [1], "start": [1], "final": [0]'), ".*1.*"),
        ("dot", FST.format("1:1", "2:2"), "(12)*"),
        ("dot", FST.format("a/0", "b/0"), "(ab)*"),
        ("dot", dot("a -> a [label=0]; b -> a [label=1]"), "^0^"),
        ("att", "0\t0\t0\t0\n0\t0\t1\t1\n", "^0^"),
        ("att", "2 0 a\n0 0 b\n0\t\t\t", "ab*"),
        ("att", "1\t0\ta\ta\n0\t2\ta\ta\n2\t1\ta\ta\n1\n", "(aaa)*"),
        ("att", "1 0 a\n0 1 a\n0\n1", "a*"),
        ("json", JSON.format('"accepting": [0], "start": 1, "states": ["p", "q"]'), ".*1.*"),
        ("json", JSON.format('"format": 1, "accepting": [0, 1], "type": "DFA"'), ".*"),
        ("json", JSON.format('"accepting": [0.0], "start": 1.0, "format": "1"'), ".*1.*"),
        ("cfg", "S -> aSb | ab", None),
        ("cfg", "S -> a S [0.5] | [1e-3] b", "a*b"),
        ("cfg", "E -> E+E | E*E | (E) | [E] | x", None),
        ("cfg", "P -> S P | ε\nS -> 0 1", "(01)*"),
        ("cfg", "S -> 0 $", "0\\$"),
        ("cfg", "S -> “0” S | Lambda", "0*"),
        ("csv", "word,label\n[],1\n(),1\n[[]],1\n][,0", None),
    ],
)
def test_a_clean_file_is_read_without_a_warning(tmp_path, suffix, text, pattern):
    found, heard = read(tmp_path, suffix, text)
    assert heard == []
    if pattern is not None:
        expected = from_regex(pattern, found.alphabet)
        assert Sample.complete(found, 5) == Sample.complete(expected, 5)


def assert_refused(folder, suffix, text, message):
    with pytest.raises(InputError, match=rf"f\.{suffix}.*{message}") as error:
        read(folder, suffix, text)
    assert "\n" not in str(error.value)


ZERO = "a -> b [label=0]"
RING = "shape=doublecircle"


@pytest.mark.parametrize(
    ("suffix", "text", "message", "edit", "pattern"),
    [
        ("dot", dot(ZERO).replace(RING, "color=red"), "no state", ("color=red", RING), "0"),
        ("dot", dot("a -> B [label=0]"), "'b' has no edges", ("B", "b"), "0"),
        (
            "dot",
            dot(f"{ZERO}; node [{RING}]; a"),
            "2: .*keeps",
            (f"node [{RING}]; a", f"a [{RING}]"),
            "0?",
        ),
        ("dot", dot(f"{ZERO}; {{a}} [{RING}]"), "keeps the shape", ("{a}", "a"), "0?"),
        ("dot", dot(f"{ZERO}; a [final=yes]"), "'final=yes', but", ("yes", f"yes {RING}"), "0?"),
        ("dot", dot(f"{ZERO}; b [style=initial]"), "where to start", ("0 -> a", "0 -> b"), ""),
        ("dot", "strict " + dot(f"{ZERO}; a -> b [label=1]"), "merges", ("strict", ""), "0|1"),
        ("dot", dot(f"{ZERO} [dir=none]"), "dir=none", ("none", "both"), "0(00)*"),
        ("dot", dot(f"{ZERO} [style=invis]"), "invisible edge", ("invis", "solid"), "0"),
        ("dot", dot(f"{ZERO} [xlabel=1]"), "several labels", ("0] [xlabel=1", '"0,1"'), "0|1"),
        ("dot", dot(f"{ZERO} [label=1]"), "given twice", ("[label=0]", ""), "1"),
        ("dot", dot("a -> b [label=<<o>0</o>>]"), "overline", ("<<o>0</o>>", "1"), "1"),
        ("dot", dot(f"c -> a; c -> b [label=1]; {ZERO}"), "'c' may", ("c -> a;", ""), "0"),
        ("dot", dot(ZERO).replace("a;", "a [label=x];"), "start arrow", ("[label=x]", ""), "0"),
        ("dot", dot('a -> b [label="0-1"]'), "line 2: '0-1' .* range", ("0-1", "0,1"), "0|1"),
        ("dot", FST.format("a", "b").replace('"1"', '"1/2"'), "weight", ("/2", ""), "(ab)*"),
        ("dot", FST.format("a/0.5", "b"), "a weight", ("/0.5", ""), "(ab)*"),
        ("att", "0 1 a", "no state accepts", ("a", "a\n1"), "a"),
        ("att", "0\t1\ta\ta\n0\n1\t0\t \t \n", "line 3: a space", (" ", "_"), "(a_)*"),
        ("att", "0\t1\ta\ta\n0\n1\t0\t\t\n", "line 3: .*blank", ("0\t\t", "0"), "a?"),
        ("att", "0\t1\t \t \t0\n1\n", "line 1: a space", (" ", "_"), "_"),
        ("att", "0\t1\ta\t \n1\n", "line 1: a space", (" ", "a"), "a"),
        ("att", "0 1 a\n1 0  \n0", "line 2: a space", ("  ", " _"), "(a_)*"),
        ("att", "1 0 b\n0 1 a\n0", "state 1, .* or state 0", ("1 0 b", "0\n1 0 b"), "(ab)*"),
        ("att", "2 3 b\n1 2 a\n3", "state 2, .* or state 1", ("2 3 b", "1 2 a\n2 3 b"), "ab"),
        ("att", "1 1 a a\n0 1 a a\n1", "or state 0", ("1 1 a a\n0 1", "0 1 a a\n1 1"), "a+"),
        (
            "json",
            JSON.format('"final": [0], "begin": 1'),
            "'begin' is",
            ("begin", "start"),
            ".*1.*",
        ),
        ("json", JSON.format('"final": [1, 0]'), "a flag", ("final", "outputs"), ".*"),
        ("json", JSON.format('"final": [0, 1]'), "a flag", ("final", "outputs"), "^0^"),
        (
            "json",
            JSON.format('"final": [0], "states": [1, 0]'),
            "states is",
            ("states", "notes"),
            ".*",
        ),
        ("cfg", "S -> ab S | c", "'ab' may be one terminal", ("ab", "a b"), "(ab)*c"),
        ("cfg", "S -> 0 S | null", "'n u l l'", ("null", "ε"), "0*"),
        ("cfg", "S -> 0 $ | $", r"\$ may be the empty word", ("| $", "| '$'"), r"0?\$"),
        ("cfg", "S -> 0 S [2] | 1 [2]", "a weight", ("2", "2.0"), "0*1"),
        ("cfg", "S -> 0 S [0.0] | 1 [1.0]", "never apply", ("[0.0]", ""), "0*1"),
        ("cfg", "A -> 0\nS -> A 1", "may be A, .* or S", ("A -> 0\n", "S -> A 1\nA -> 0\n"), "01"),
        ("cfg", "A -> 0 S | ε\nS -> 1 A", "the start may", ("S", "B"), "(01)*"),
        ("cfg", "S -> 0* 1", "repetition", ("*", " '*'"), r"0\*1"),
        ("cfg", "S -> 1+0", "repetition", ("+", " '+' "), r"1\+0"),
        ("cfg", "S -> 0 { 1 }", "repetition", ("{ 1 }", "| S 1"), "01*"),
        ("cfg", "S -> [0-1]", "range", ("[0-1]", "0 | 1"), "0|1"),
        ("cfg", "S -> ( 0 | 1 ) S | ε", "a group", ("( 0 | 1 )", "0 S | 1"), ".*"),
        ("cfg", "S ->\n| 0\n| 1", "line 2: the gap", ("->", "-> ε"), ".?"),
        ("cfg", "S -> 0 S | 1 ;", "the ; that ends", (";", "';'"), "0*1;"),
    ],
)
def test_a_doubtful_language_is_refused_until_it_is_edited(
    tmp_path, suffix, text, message, edit, pattern
):
    assert_refused(tmp_path, suffix, text, message)
    found, heard = read(tmp_path, suffix, text.replace(*edit))
    assert heard == []
    assert Sample.complete(found, 4) == Sample.complete(from_regex(pattern, found.alphabet), 4)


@pytest.mark.parametrize(
    "label", ["0-1", "[ab]", "0|1", "a:b", "else", "*", "'a'", "eps", "ε", "<eps>", "01", "0.5"]
)
@pytest.mark.parametrize("suffix", ["dot", "att"])
def test_an_odd_label_is_a_symbol_only_if_the_alphabet_names_it(tmp_path, suffix, label):
    text = dot(f'a -> b [label="{label}"]') if suffix == "dot" else f"0 1 {label}\n1"
    assert_refused(tmp_path, suffix, text, "line .: .*--alphabet")
    found, _ = read(tmp_path, suffix, text, [label, "x"])
    assert [word for word in words(found.alphabet, 2) if found.accepts(word)] == [label]


def test_a_terminal_may_be_named_in_the_alphabet(tmp_path):
    assert read(tmp_path, "cfg", "S -> up S | down", "up,down")[0].accepts("up up down")
    assert read(tmp_path, "cfg", "S -> 1+ 0", "01+")[0].accepts("1+0")


def test_a_missing_move_among_several_classes_is_refused(tmp_path):
    text = '{"alphabet": ["a"], "outputs": [1, 2], "transitions": [[1], [null]]}'
    assert_refused(tmp_path, "json", text, "has no class")
    assert read(tmp_path, "json", text.replace("null", "1"))[0].output("aa") == 2


@pytest.mark.parametrize(
    "row",
    [
        *(
            f"{word},{label}"
            for word in ("Total", "GESAMT", "合计", "Σ", "grand total")
            for label in (0, 1, 11)
        ),
        *(",11", "30,11", "aaaaa,11", "aaaaa,2", "ab ba,1", "a b,0", "abxa,0", "aBa,0", "ab.,0"),
        *("ab\u200ba,0", "'ab',0", "#ab,0", "NaN,0", "epsilon,0", "-,0"),
    ],
)
@pytest.mark.parametrize("place", ["first", "last"])
def test_a_total_or_a_stray_character_never_becomes_part_of_the_sample(tmp_path, row, place):
    text = f"{ROWS}\n{row}" if place == "last" else ROWS.replace("\n", f"\n{row}\n", 1)
    assert_refused(tmp_path, "csv", text, rf"lines? (\d+ and )?{32 if place == 'last' else 2}\b")


@pytest.mark.parametrize(
    ("text", "message", "alphabet", "last"),
    [
        (f"{ROWS}\nabcab,0", "the symbol 'c'", "abc", "abcab"),
        ("word,label\na,1\nb,0\nab,1\nba,0\ninsgesamt,1", "a total", "abinsgemt", "insgesamt"),
        ("word,label\nlot,1\ntall,0\nalto,0\ntotal,1", "a total", "alot", "total"),
        ("word,label\n1 2,1\n10 1,0\n12,1", "'12' has no spaces", "1,2,10,12", "10 1"),
        ("word,label\n[0],1\n[1],0", "lists or symbols", "01", "1"),
        ("word,label\n[0],1\n[1],0", "lists or symbols", "[]01", "[1]"),
        ('word,label\n"[0,1]",1\n0,1', "'0' is not a list", [*"[],01"], "[0,1]"),
        ('word,label\n"0,1",1\n1,0', "each ','", [*"01,"], "0,1"),
        ("word,label\n'a',1\n'ab',0", 'each "\'"', "ab'", "'ab'"),
        ("word,label\na;,1\nab;,0", "each ';'", "ab;", "ab;"),
        ("word,label\n,1\nε,0", "ε may be a symbol", "ε", "ε"),
    ],
)
def test_the_alphabet_settles_a_doubtful_word(tmp_path, text, message, alphabet, last):
    assert_refused(tmp_path, "csv", text, f"{message}.*--alphabet")
    assert list(read(tmp_path, "csv", text, alphabet)[0])[-1][0] == last


@pytest.mark.parametrize(
    ("suffix", "text", "message", "edit"),
    [
        ("csv", "word,label,part\n1,0,test\n01,1,train", "'part' may", ("part", "part_note")),
        ("csv", "word,label,ok\n1,0,yes\n01,1,no", "'ok' may", ("ok", "ok_note")),
        ("csv", "word,label,Label 2\n1,0,a\n01,1,b", "'label 2' may", (" 2", " 2_note")),
        ("csv", "word,label,count\n1,0,0\n01,1,7", "'count' may", ("count", "count_note")),
        ("csv", "word,label,length\n1,0,1\n1,1,2", "line 3: the length", ("\n1,1", "\n01,1")),
        (
            "csv",
            "01,1\nword,label\n1,0",
            "line 1: .*title",
            ("01,1\nword,label", "word,label\n01,1"),
        ),
        ("csv", "1,0\n01,1", "expected a header", ("1,0\n", "word,label\n1,0\n")),
        ("txt", "2 2\n-1 1 1\n1 2 0 1", "write 0 for rejection", ("-1", "0")),
        (
            "jsonl",
            '{"word": "1", "label": 0, "weight": 0}\n{"word": "01", "label": 1, "weight": 2}',
            "'weight' may",
            ("weight", "weight_note"),
        ),
    ],
)
def test_a_doubtful_sample_is_refused_until_it_is_edited(tmp_path, suffix, text, message, edit):
    assert_refused(tmp_path, suffix, text, message)
    assert read(tmp_path, suffix, text.replace(*edit)) == (Sample.of({"1": 0, "01": 1}), [])


def test_a_total_under_lists_and_a_slip_in_many_rows_are_refused(tmp_path):
    assert_refused(tmp_path, "csv", 'word,label\n"[0, 1]",1\n[1],1\n[0],1\n,3', "a total")
    rows = (f"{w.replace('0', 'O', n % 12 == 0)},1" for n, w in enumerate(words(("0", "1"), 7, 7)))
    assert_refused(tmp_path, "csv", "\n".join(["word,label", *rows]), "the symbol 'O'")


def test_a_program_ends_in_the_line_that_accepts(tmp_path):
    text = 'accept = count("1") > 0\nzero = count("0") > 0\n'
    assert_refused(tmp_path, "crasp", text, "accept, or the last line")
    assert read(tmp_path, "crasp", text.replace("accept", "one"))[0].accepts("0")


def test_a_rare_class_is_given_twice_or_written_by_lengen(tmp_path):
    assert_refused(tmp_path, "csv", f"{ROWS}\naaaaa,7", "give it twice")
    sample, _ = read(tmp_path, "csv", ROWS + "\naaaaa,7" * 2)
    assert dict(sample)["aaaaa"] == 7
    write_sample(sample := Sample.of(dict(sample) | {"abc": 0}), tmp_path / "s.csv")
    assert read_sample(tmp_path / "s.csv") == sample


def test_weights_matter_only_where_labels_may_be_wrong(tmp_path):
    sample, _ = read(tmp_path, "csv", "word,label,weight\n0,1,5\n1,0,1")
    assert len(sample) == 2
    with pytest.raises(InputError, match="'weight' may"):
        read_sample(tmp_path / "f.csv", noisy=True)


def test_a_folder_whose_words_have_no_spaces_needs_its_alphabet(tmp_path):
    (tmp_path / "main.tok").write_text("01\n10\n11\n")
    (tmp_path / "labels.txt").write_text("1\n0\n0\n")
    with pytest.raises(InputError, match="one symbol or several"):
        read_sample(tmp_path)
    assert dict(read_sample(tmp_path, "01,10,11")) == {"01": True, "10": False, "11": False}


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("dot", dot('a -> b [label="0/x"]'), "line 2: '0/x' has an output"),
        ("dot", dot('a -> b [label="0, 1 / x"]'), "Mealy"),
        ("dot", dot('a -> b [label="&epsilon;"]'), "the empty word"),
        ("dot", dot('a -> b [label="\\N"]'), "unclear"),
        ("dot", dot("a -> b [label=<<b>0</b>]"), "never closed"),
        ("dot", dot("a -- b [label=0]"), "found '--'"),
        ("dot", dot("{" * 5000), "nested too deeply"),
        ("att", "0 1 a\n1\n1 Infinity", "lines 2 and 3: state 1 is both"),
        ("att", "0 1 a\n1 -Infinity", "is not 0"),
        ("att", "0 1 0 0\n0 2 0 0\n1", "openfst:FILE"),
        ("json", JSON.format('"accepting": [0], "start": 0, "initial": 1'), "disagree"),
        ("json", JSON.format('"accepting": [0],\n"accepting": [1]'), "line 2: .* two values"),
        ("json", JSON.format('"accepting": [0], "start": NaN'), "NaN is not a number"),
        ("csv", "word,label\n[0 1 ... 1],1", "line 2: the array was shortened"),
        ("csv", 'word,label\n"[0.0, nan]",1', "not a list of symbols"),
    ],
)
def test_an_unclear_file_is_refused(tmp_path, suffix, text, message):
    assert_refused(tmp_path, suffix, text, message)


@pytest.mark.parametrize("symbols", RELEASED)
def test_files_of_the_first_release_keep_their_meaning(tmp_path, symbols):
    odd = DFA(symbols.split(), [[0, 1], [1, 0]], [False, True])
    for suffix, text in RELEASED[symbols].items():
        found, heard = read(tmp_path, suffix[1:], text)
        assert heard == []
        if isinstance(found, Sample):
            assert dict(found) == dict(Sample.complete(odd, 2)), suffix
        else:
            assert distinguish(found, odd).equivalent, suffix


@pytest.mark.parametrize(
    ("name", "text", "as_symbol", "as_openfst"),
    [
        ("a.att", "0 1 0 0\n1 2 1 1\n2\n", "01", "1"),
        ("a.dot", FST.format("0:0", "1:1"), "(01)*", "1*"),
    ],
)
def test_label_zero_is_a_symbol_or_the_empty_word_as_the_user_says(
    lengen, name, text, as_symbol, as_openfst
):
    Path(name).write_text(text)
    status, error = lengen(f"distinguish {name} regex:1")
    assert status == 2 and "openfst:FILE" in error and "--alphabet" in error
    assert lengen(f"distinguish {name} regex:{as_symbol} --alphabet 01 --json")[1]["equivalent"]
    assert lengen(f"distinguish openfst:{name} regex:{as_openfst} --json")[1]["equivalent"]


def test_openfst_starts_in_the_first_state_named(lengen):
    Path("a.att").write_text("1 0 b\n0 1 a\n0\n")
    assert lengen("distinguish openfst:a.att regex:b(ab)* --alphabet ab --json")[1]["equivalent"]


def test_accents_are_one_symbol_wherever_they_are_typed():
    apart = unicodedata.normalize("NFD", "é")
    expected = contains("é", "eé")
    assert contains(apart, f"e{apart}") == from_regex(f".*[{apart}].*", ["e", apart]) == expected
    assert expected.accepts(f"e{apart}") and Sample.of({apart: True}).alphabet == ("é",)
    assert Grammar.parse(f"S -> {apart}").accepts("é")


@pytest.mark.parametrize(
    "content", ["a,b".encode("utf-16-le"), b"caf\x81\xe9", "ab".encode("utf-16")[:-1]]
)
def test_bytes_in_no_documented_encoding_are_refused(tmp_path, content):
    (tmp_path / "g.cfg").write_bytes(content)
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_text(tmp_path / "g.cfg")


@pytest.mark.parametrize(
    "pair",
    ["[a-z]+ [A-Z]+", "(?i)a (?i)b", "a|b c|d", r"\s \D", "[0-9]+ [01]+", r"\d \w", "[^a] [^b]"],
)
def test_expressions_over_other_symbols_are_never_equivalent_by_default(lengen, pair):
    status, error = lengen("distinguish 'regex:{}' 'regex:{}'".format(*pair.split()))
    assert status == 2 and "alphabet" in error


def test_a_class_is_read_within_the_alphabet(lengen):
    with pytest.raises(InputError, match=r"\[1-9\] names symbols outside .* --alphabet"):
        from_regex("[1-9]")
    assert from_regex("[1-9]", "01") == from_regex("[^0]")
    _, found = lengen("distinguish regex:[a-z]+ regex:[A-Z]+ --alphabet aA --json")
    assert (found["witness"], found["warnings"]) == ("a", [])


@pytest.mark.parametrize("other", ["regex:.*", "regex:[^0]*", "contains:1"])
def test_an_expression_is_not_compared_over_a_guessed_alphabet(lengen, other):
    Path("any.att").write_text("0 0 1\n0 0 2\n0\n")
    status, error = lengen(f"distinguish any.att {other}")
    assert status == 2 and "give --alphabet" in error
    found = lengen(f"distinguish any.att {other} --alphabet 12 --json")[1]
    assert found["equivalent"] == other.startswith("regex")


def test_a_program_gets_the_warning_that_a_person_is_shown(lengen):
    Path("ones.att").write_text("0 0 1\n0\n")
    (warning,) = lengen("distinguish ones.att regex:1* --json")[1]["warnings"]
    assert (
        "only regex:1* has {0}" in warning and warning in lengen("distinguish ones.att regex:1*")[1]
    )


@pytest.mark.parametrize(("folder", "count"), [("faults", 14), ("guesses", 12)])
def test_the_shared_files_get_their_listed_answers(shared, lengen, monkeypatch, folder, count):
    monkeypatch.chdir(shared / folder)
    table = Path("README.md").read_text(encoding="utf-8").replace("\\|", "|")
    rows = re.findall(r"^\| `((?:distinguish|learn) .*?)` \| (.*) \|$", table, re.MULTILINE)
    assert len(rows) >= count
    for command, answer in rows:
        brief = ["--timeout", "0.5"] * (".cfg" in command)
        status, found = lengen(shlex.join([*shlex.split(command), "--json", *brief]))
        if status:
            assert status == 2 and "refused" in answer and found.count("\n") == 1, command
        elif command.startswith("learn"):
            assert (found["complexity"], len(found["alphabet"])) == (int(answer[0]), 2), command
        elif "different" in answer:
            assert found["equivalent"] is False, command
        else:
            assert found["equivalent"] or (answer.startswith("no witness") and found["checked"] > 5)
