"""A thousand seeded files for each text reader, written here in many styles and read back.

Every file is clean, so a warning is a failure too.
"""

import csv
import io
import json
import random
import unicodedata
from itertools import product

import numpy as np
import pytest

from lengen_core.crasp import Program, count, maximum, minimum, read_program, symbol, where
from lengen_core.languages import (
    DFA,
    Grammar,
    Sample,
    read_automaton,
    read_grammar,
    read_sample,
    write_automaton,
    write_sample,
)

pytestmark = pytest.mark.filterwarnings("error")

FILES = 1000
ORDINARY = [
    ["0", "1"],
    ["a", "b", "c"],
    ["é", "e"],
    ["coin", "push"],
    ["(", ")"],
    ["7"],
    ["α", "€"],
]
AWKWARD = [*"ελ$01ané,;|/\\\"'#=+-@[]()<>.*“−", "a/b", "<eps>", "&amp;", "\\n", "0-1", "eps", "1.0"]


def saved(rng, folder, suffix, text):
    """The text in a file, with any encoding, line ends and composition of accents."""
    text = unicodedata.normalize(rng.choice(["NFC", "NFD"]), text)
    text = text.replace("\n", rng.choice(["\n", "\r\n"]))
    encodings = ["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-32"]
    encodings += ["cp1252"] * all(ord(character) < 256 for character in text)
    (path := folder / f"file{suffix}").unlink(missing_ok=True)  # overwriting waits for the disk
    path.write_bytes(text.encode(rng.choice(encodings)))
    return path


def partial_automata(rng):
    """An automaton with a last, dead state that files leave out, its other moves, its finals."""
    for _ in range(FILES):
        n, alphabet = rng.randint(1, 4), rng.choice(ORDINARY)
        rows = [[rng.randrange(n + (q > 0)) for _ in alphabet] for q in range(n)]
        finals = [q for q in range(n) if rng.random() < 0.6] or [0]
        dfa = DFA(alphabet, [*rows, [n] * len(alphabet)], [q in finals for q in range(n + 1)])
        moves = [(q, a, rows[q][i]) for q in range(n) for i, a in enumerate(alphabet)]
        yield dfa, [move for move in moves if move[2] < n], finals


def assert_same(path, dfa, **options):
    read = read_automaton(path, **options)
    assert read.over(dfa.alphabet).minimise() == dfa.minimise(), path.read_bytes()


def dot_label(rng, symbols):
    if rng.random() < 0.3:
        parts = [rng.choice([s, f"<b>{s}</b>", f'<font color="red">{s}</font>']) for s in symbols]
        return "<" + rng.choice(["<br/>", '<BR ALIGN="LEFT"/>', ", "]).join(parts) + ">"
    symbols = [rng.choice([s, s, "".join(f"&#{ord(c)};" for c in s)]) for s in symbols]
    between = rng.choice([",", ", ", "\\n", "\\l", "\\r", "\n", ",\\n", '," + "', ",\\\n"])
    text = between.join(symbols) + rng.choice(["", "", "\\l"])
    return text if text.isalnum() and rng.random() < 0.5 else f'"{text}"'


def dot_text(rng, moves, finals):
    form = rng.choice(["q{}", '"state {}"', "{}", "<s{}>", "é{}"])

    def end(state):
        return form.format(state) + rng.choice(["", "", ":n", ":p:sw"])

    def group(states):
        listed, spaced = (between.join(map(end, states)) for between in (", ", " "))
        return rng.choice([listed, f"{{{spaced}}}", f"subgraph {{ rank=same; {listed} }}"])

    used = {state for move in moves for state in move[::2]}
    names = ", ".join(form.format(state) for state in finals if state in used)
    accepting = [
        f"{names} [shape=doublecircle]",
        f'{names} [color=red][peripheries="2"]',
        f"node [shape = doublecircle]; {names}; node [shape = circle]",
        f"subgraph cluster_final {{ node [shape=doublecircle] {names} }}",
    ]
    labels, sources = {}, {}
    for source, letter, target in moves:
        labels.setdefault((source, target, rng.choice([letter, ""])), []).append(letter)
    for (source, target, _), letters in labels.items():
        sources.setdefault((target, *letters), []).append(source)
    start = [
        "__start0 -> {}",
        '"" -> {}',
        "i [shape=point] i -> {} [label=start]",
        "{} -> i [dir=back]",
    ]
    lines = [rng.choice(start).format(end(0)), "rankdir=LR", "/* a -> b\n*/ graph [label=<a>]"]
    lines.append(f"{end(moves[-1][0])} -> {end(0)} [style=invis]")
    for (target, *letters), states in sources.items():
        here, there, label = group(states), end(target), dot_label(rng, letters)
        edges = [
            f"{here} -> {there} [label={label}]",
            f"{here}->{there}[color=blue; xlabel = {label},]",
            f"{there} -> {here} [dir=back label={label}]",
            f"{{ edge [label={label}] {here} -> {there} }}",
        ]
        lines.append(rng.choice(edges))
    rng.shuffle(lines)
    lines = [rng.choice(accepting)] * bool(names) + lines
    head = rng.choice(["digraph", "DiGraph G", '# made\ndigraph "a" + "b"', "digraph automaton"])
    return f"{head} {{\n" + rng.choice([";\n", "\n", " // a note\n"]).join(lines) + "\n}\n"


def test_dot(tmp_path):
    for dfa, moves, finals in partial_automata(rng := random.Random(1)):
        if any(state in finals for move in moves for state in move[::2]):
            assert_same(saved(rng, tmp_path, ".dot", dot_text(rng, moves, finals)), dfa)


def test_att(tmp_path):
    for dfa, moves, finals in partial_automata(rng := random.Random(2)):
        name = sorted(rng.sample(range(1, 30), dfa.states))
        arc = rng.choice(
            ["{0} {1} {2}", "{0} {1} {2} {2}", "{0} {1} {2} {2} 0", "{0} {1} {2} 0.000"]
        )
        first, *lines = [arc.format(name[p], name[q], letter) for p, letter, q in moves]
        for state in range(dfa.states):
            weights = ["", " 0", " 0.0"] if state in finals else [" Infinity", " inf"]
            lines += [f"{name[state]}{rng.choice(weights)}"] * (state in finals or rng.randrange(2))
        letter = rng.choice(dfa.alphabet)
        lines += [f"{name[0]} 99 {letter} {letter} Infinity", "99", ""] * rng.randrange(2)
        rng.shuffle(lines)
        if openfst := "0" not in dfa.alphabet and rng.random() < 0.3:
            first = f"0 {name[0]} {rng.choice(['0 0', '<eps>'])}\n{first}"
        text = "\n".join([first, *lines]).replace(" ", rng.choice([" ", "\t", "  "]))
        assert_same(
            saved(rng, tmp_path, ".att", text + "\n"),
            dfa,
            openfst=openfst,
            alphabet=dfa.alphabet if "0" in dfa.alphabet else None,
        )


def test_json(tmp_path):
    for dfa, _, finals in partial_automata(rng := random.Random(3)):
        n = dfa.states - 1
        name = [*rng.sample(range(n), n), None]
        rows = [[name[q] for q in dfa.transitions[name.index(state)]] for state in range(n)]
        fields = [
            (["alphabet", "input_symbols"], dfa.alphabet),
            (["start", "initial", "initialState", "start_state", "q0"], name[0]),
            (["accepting", "final_states", "accept", "Final"], sorted(name[q] for q in finals)),
            (["transitions", "delta"], rows),
            *rng.sample([(["name"], "mine"), (["states"], n), (["id"], 7)], rng.randrange(3)),
            *[(["format"], 1)] * (len(finals) == 2),
        ]
        record = {rng.choice(keys): value for keys, value in rng.sample(fields, len(fields))}
        text = json.dumps(record, indent=rng.choice([None, 1]), ensure_ascii=rng.random() < 0.5)
        assert_same(saved(rng, tmp_path, ".json", text), dfa)


def test_grammars(tmp_path):
    rng = random.Random(4)
    for _ in range(FILES):
        alphabet = rng.choice([*ORDINARY[:4], ["ε", "$", "|"], ["+", "x"]])
        names = rng.choice([["S", "A", "B"], ["<s>", "<a b>", "<c>"], ["Expr", "T_1", "rest"]])
        compact = names[0] == "S" and alphabet == ["0", "1"]
        empty = rng.choice(["ε", "λ", "$", "lambda", "epsilon", "''", "eps", "%empty"])
        arrow, weight = (
            rng.choice(["->", " -> ", " → ", " ::= "]),
            rng.choice(["", " [0.25]", " (.5)"]),
        )
        bare = {"0", "1", "a", "b", "c", "é", "e", "+", "x"}
        rules, lines = [], ["# a grammar", ""][: rng.randrange(3)]
        for head in range(3):
            bodies = [
                tuple(rng.choices([*alphabet, 0, 1, 2], k=rng.randrange(4))) for _ in range(3)
            ]
            rules += [(head, body) for body in bodies]
            spelt = {s: rng.choice([s] * (s in bare) + [f"'{s}'", f'"{s}"']) for s in alphabet}
            spelt |= dict(enumerate(names))
            texts = [(" " * (not compact)).join(map(spelt.get, body)) or empty for body in bodies]
            between = rng.choice([" | ", "|", "\n   | ", f"\n{names[head]}{arrow}"])
            lines.append(names[head] + arrow + between.join(text + weight for text in texts))
        text = "\n".join(lines) + "\n"
        assert set(read_grammar(saved(rng, tmp_path, ".cfg", text)).rules) == set(rules), text


def random_program(rng, alphabet):
    """Lines of text, and the same program built from objects."""
    truths = {rng.choice([f'"{a}"', f"'{a}'", f"“{a}”"]): symbol(a) for a in alphabet}
    counts, lines = {"count(True)": count(symbol(alphabet[0]) | ~symbol(alphabet[0]))}, []
    for line in range(rng.randint(2, 5)):
        (p, first), (q, second) = rng.choices(list(truths.items()), k=2)
        (c, left), (d, right) = rng.choices(list(counts.items()), k=2)
        k = rng.randint(-3, 3)
        options = [
            (f"count({p} or not {q})", count(first | ~second)),
            (f"{k} * {c} − {d} + 1", k * left - right + 1),
            (f"min({c}, {d}) + max({c},{k})", minimum(left, right) + maximum(left, k)),
            (f"{c} if {p} else -{d}", where(first, left, -right)),
            (f"count({p})", count(first)),
        ]
        text, counts[f"c{line}"] = rng.choice(options)
        new = counts[f"c{line}"]
        tests = [
            (f"c{line} > {k}", new > k),
            (f"{k} <= c{line} < {d}", (new >= k) & (new < right)),
            (f"(c{line} != {d}\n and {p})", ~new.equals(right) & first),
        ]
        test, output = rng.choice(tests)
        truths[f"p{line}"] = output
        lines += [f"c{line} = {text}", f"p{line}={test}"]
    return lines, Program.of(output, alphabet)


def verdicts(program, alphabet):
    """The output on every word of up to four symbols."""
    codes = np.array(list(product(map(ord, alphabet), repeat=4)))
    start = np.zeros((len(codes), len(program.counters)), np.int64)
    return program.run(codes, start)[program.output].tolist()


def test_programs(tmp_path):
    rng = random.Random(5)
    for _ in range(FILES):
        alphabet = rng.choice(["01", "abc", "()", "éε"])
        lines, program = random_program(rng, alphabet)
        head = f"alphabet = {rng.choice([alphabet, ','.join(alphabet), list(alphabet)])!r}"
        text = rng.choice(["\n", "  # note\n", "\n\n    "]).join([head, *lines]) + "\n"
        read = read_program(saved(rng, tmp_path, ".crasp", text))
        assert verdicts(read, alphabet) == verdicts(program, alphabet), text


def random_examples(rng, alphabet):
    """Labelled words as tuples. One has every symbol twice, so the alphabet shows."""
    words = [tuple(rng.choices(alphabet, k=rng.randrange(6))) for _ in range(rng.randint(1, 8))]
    return {word: rng.random() < 0.5 for word in [*words, tuple(alphabet) * 2]}


def word_style(rng, alphabet):
    def items(word):
        return [int(s) for s in word] if alphabet[0].isdigit() else list(word)

    styles = [
        (" " if len(alphabet[0]) > 1 else rng.choice(["", " "])).join,
        lambda word: str(items(word)),
        lambda word: str(tuple(items(word))),
        lambda word: np.array2string(np.array(items(word)), max_line_width=14),
        lambda word: str(list(np.array(items(word)))),
        lambda word: json.dumps(items(word)),
    ]
    return styles[max(rng.randrange(-3, len(styles)), 0)]


def label_style(rng):
    return rng.choice([(0, 1), (False, True), ("no", "Yes"), ("-", "+"), (-1, 1), (0.0, 1.0)])


def table_text(rng, examples, alphabet, delimiter):
    spell, labels = word_style(rng, alphabet), label_style(rng)
    columns = ["word", "label", *rng.sample(["id", "", "note"], rng.randrange(3))]
    rng.shuffle(columns)
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    stream = io.StringIO()
    stream.write(rng.choice(["", "My words\n\n"]))
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerow(map(rng.choice([str.lower, str.title]), columns))
    for number, (word, label) in enumerate(examples.items()):
        writer.writerow(
            {"word": spell(word), "label": labels[label]}.get(c, number) for c in columns
        )
    return stream.getvalue()


def lines_text(rng, examples, alphabet):
    spell, labels = rng.choice([list, word_style(rng, alphabet)]), label_style(rng)
    records = [{"label": labels[label], "word": spell(word)} for word, label in examples.items()]
    if rng.random() < 0.3:
        return json.dumps(records, indent=rng.choice([None, 2]))
    form = rng.choice(["NFC", "NFD"])
    lines = (unicodedata.normalize(form, json.dumps(r, ensure_ascii=False)) for r in records)
    return "".join(json.dumps(json.loads(line)) + "\n" for line in lines)


def abbadingo_text(rng, examples, alphabet):
    lines = [" ".join([str(int(label)), str(len(word)), *word]) for word, label in examples.items()]
    lines += ["-1 0"] * (not all(examples.values()) and rng.randrange(2))
    text = "\n".join([f"{len(lines)} {len(alphabet)}", *lines]) + rng.choice(["", "\n\n"])
    return text.replace(" ", rng.choice([" ", "\t"]))


@pytest.mark.parametrize(
    "write",
    [
        pytest.param(lambda rng, *given: table_text(rng, *given, rng.choice(",;|")), id="csv"),
        pytest.param(lambda rng, *given: table_text(rng, *given, "\t"), id="tsv"),
        pytest.param(lines_text, id="jsonl"),
        pytest.param(abbadingo_text, id="abbadingo"),
    ],
)
def test_samples(tmp_path, write):
    rng = random.Random(6)
    for _ in range(FILES):
        alphabet = rng.choice(ORDINARY)
        text = write(rng, examples := random_examples(rng, alphabet), alphabet)
        read, gap = read_sample(saved(rng, tmp_path, "", text)), " " * (len(alphabet[0]) > 1)
        assert dict(read) == {gap.join(word): label for word, label in examples.items()}, text


def test_any_symbols_survive_our_own_writers(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    rng = random.Random(7)
    for _ in range(200):
        alphabet = rng.sample(AWKWARD[: rng.choice([2, 8, 99])], 2)
        dfa = DFA(alphabet, [rng.choices(range(3), k=2) for _ in range(3)], [True, False, True])
        for suffix in (".dot", ".att", ".json"):
            write_automaton(dfa, tmp_path / f"a{suffix}")
            assert_same(tmp_path / f"a{suffix}", dfa)

        grammar = Grammar(tuple(alphabet), ((0, (alphabet[0], 0)), (0, (alphabet[1],)), (0, ())))
        assert Grammar.parse(grammar.to_text()).rules == grammar.rules

        words = {
            tuple(rng.choices(alphabet, k=rng.randrange(rng.choice([2, 4])))) for _ in range(4)
        }
        sample = Sample.of([(word, rng.random() < 0.5) for word in sorted(words)], alphabet)
        for suffix in (".csv", ".tsv", ".jsonl", ".txt"):
            write_sample(sample, path := tmp_path / f"s{suffix}")
            assert read_sample(path, alphabet) == sample, path.read_text()
            assert Sample.of(spelt(read_sample(path)), alphabet) == sample, path.read_text()

        if max(map(len, alphabet)) == 1:
            program = Program.of(count(symbol(alphabet[0])) > 1, alphabet)
            (tmp_path / "p.crasp").write_text(program.to_text(), encoding="utf-8")
            read = read_program(tmp_path / "p.crasp")
            assert read.alphabet == program.alphabet
            assert verdicts(read, alphabet) == verdicts(program, alphabet)


def spelt(sample):
    split = str.split if max(map(len, sample.alphabet)) > 1 else list
    return [(split(word), label) for word, label in sample]
