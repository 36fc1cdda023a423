"""The notation for grammars: lines such as `S -> 0 S 1 | ε`.

A name is a nonterminal if it heads a rule. Any other character is a terminal by itself, so `aSb` is
three symbols; a longer terminal goes in quotes, or in the given alphabet.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from lengen_core.deadlines import paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY, Alphabet, composed, sorted_alphabet
from lengen_core.languages.automaton import reachable
from lengen_core.languages.formats.text import LineError, quote

Symbol = int | str
"""A nonterminal is a number, and 0 is the start; a terminal is a symbol of the alphabet."""
Rule = tuple[int, tuple[Symbol, ...]]

_RULE = re.compile(r"\s*(?:(<[^<>]+>|\w+'?)\s*(?:->|→|::=)|\|)(.*)")
_START = re.compile("<?(S|[Ss]tart|START)>?")
_QUOTED = re.compile(r"""'[^'\s]+'|"[^"\s]+"|‘[^’\s]+’|“[^”\s]+”""")
_EMPTY = re.compile(r"""[εϵλ]|<eps>|''|""|(?<![a-z])eps(ilon)?(?![a-z])""")
_EMPTY_ALONE = re.compile(r"\$|Λ|ɛ|%empty|<empty>|\\?(?i:lambda|(var)?epsilon|eps)")
"""Marks for the empty word that could be terminals anywhere but on their own."""
_NUMBER = r"[-+]?(?:\d+[.,/]?\d*|\.\d+)(?:[eE][-+]?\d+)?%?"
_WEIGHT = re.compile(rf"(?:\[{_NUMBER}\]|\({_NUMBER}\)|\{{{_NUMBER}\}}|<{_NUMBER}>)")
_DECIMAL = re.compile(r"[\[({<] *([-+]?(?:\d*\.\d+|\d+\.|\d+(?=[eE]))(?:[eE][-+]?\d+)?) *[\])}>]")
_DOUBTS = {
    "a weight": rf"(?:^|\s)(?:{_WEIGHT.pattern}|\d*\.\d+)$",
    "a repetition or an option": r"\S*[\w)\]'\">][*+](?=\s|$)|\S*[a-z\d)\]][*+]|\S*[?{}]",
    "a range": r"\[\w-\w\S*|\w ?\.\.\.? ?\w|^\.\.\.$|…",
    "a comment": r"(?<!\S)(?://|/\*|\(\*|--|%)\s*[^\W\d]{2}.*",
    "the empty language": r"^∅$",
}
"""Notation from other tools, which could as well be terminals."""
_SETTLE = "quote terminals, or name them in --alphabet"


class _Alternative(NamedTuple):
    line: int
    head: str
    text: str
    pieces: list[tuple[int, str]]
    """Each token, after its offset in `text`."""


def parse(
    text: str, alphabet: Alphabet | None
) -> tuple[Alphabet, tuple[Rule, ...], tuple[str, ...]]:
    """A grammar's alphabet, its rules, and the names of its nonterminals."""
    lines = _lines(composed(text))
    names = {head: number for number, head in enumerate(dict.fromkeys(h for _, h, _ in lines))}
    known = {*names, *(alphabet or ())}
    sizes = sorted(set(map(len, known)), reverse=True)
    alternatives = [
        _Alternative(line, head, *alternative)
        for line, head, bodies in paced(lines, 16)
        for alternative in _alternatives(bodies, known, sizes)
    ]
    alternatives = _without_empty_marks(_without_weights(alternatives), known)
    rules: list[Rule] = []
    for line, head, _, pieces in paced(alternatives, 16):
        body = (_symbol(piece, names, alphabet, line) for _, piece in paced(pieces))
        rules.append((names[head], tuple(symbol for symbol in body if symbol is not None)))
    if alphabet is None:
        _refuse_words(alternatives, names)
        _refuse_other_notation(alternatives, lines)
    _refuse_late_start(rules, names)
    seen = {symbol for _, symbols in rules for symbol in symbols if isinstance(symbol, str)}
    alphabet = alphabet or (BINARY if seen <= set(BINARY) else sorted_alphabet(seen))
    return alphabet, tuple(dict.fromkeys(rules)), tuple(names)


def _lines(text: str) -> list[tuple[int, str, str]]:
    """Each line's number, head and bodies. A line that starts with | goes on with the last head."""
    lines: list[tuple[int, str, str]] = []
    for line, content in paced(enumerate(text.split("\n"), 1)):
        if not content.strip() or content.lstrip().startswith("#"):
            continue
        if not (match := _RULE.fullmatch(content)) or not (match[1] or lines):
            raise LineError("expected a rule such as S -> 0 S 1 | ε", line)
        if not match[1] and lines[-1][2][-1:] in ("", "|"):
            raise LineError(
                "the gap before this | may be the empty word; write ε or close it", line
            )
        lines.append((line, match[1] or lines[-1][1], match[2].strip()))
    if not lines:
        raise InputError("no rules")
    return lines


def _alternatives(
    bodies: str, known: set[str], sizes: list[int]
) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """The text and the tokens between bars. A token is the longest name or mark that fits."""
    start, end, pieces = 0, 0, list[tuple[int, str]]()
    for at, character in paced(enumerate(bodies + "|")):
        if at < end or character.isspace():
            continue
        marks = (form.match(bodies, at) for form in (_QUOTED, _EMPTY))
        fits = [mark[0] for mark in marks if mark]
        fits += [part for size in sizes if (part := bodies[at : at + size]) in known]
        piece = max(fits, key=len, default="->" if bodies.startswith("->", at) else character)
        if piece == "|":
            yield bodies[start:end] if pieces else "", pieces
            pieces = []
        else:
            start = start if pieces else at
            pieces.append((at - start, piece))
        end = at + len(piece)


def _without_weights(alternatives: list[_Alternative]) -> list[_Alternative]:
    """Drop a weight such as [0.4] from either end."""
    kept = []
    for one in paced(alternatives):
        ends = (m for m in _DECIMAL.finditer(one.text) if not m.start() or m.end() == len(one.text))
        if weight := next(ends, None):
            if not float(weight[1]):
                cause = f"a rule with the weight {weight[0]} may never apply"
                raise LineError(f"{cause}; delete the rule or its weight", one.line)
            pieces = [(at, p) for at, p in one.pieces if not weight.start() <= at < weight.end()]
            text = (" " * weight.end() + one.text[weight.end() :]).rstrip()
            one = one._replace(text=text or one.text[: weight.start()].rstrip(), pieces=pieces)
        kept.append(one)
    return kept


def _without_empty_marks(alternatives: list[_Alternative], known: set[str]) -> list[_Alternative]:
    """A lone $ or lambda is the empty word, unless it is also a name or a terminal."""
    inside = {piece for one in paced(alternatives) if one.pieces[1:] for _, piece in one.pieces}
    kept = []
    for one in paced(alternatives):
        if _EMPTY_ALONE.fullmatch(mark := one.text.strip()) and mark not in known:
            if mark in inside and not _EMPTY.fullmatch(mark):
                cause = f"{mark} may be the empty word, or a terminal as elsewhere"
                raise LineError(f"{cause}; write ε or '{mark}'", one.line)
            one = one._replace(text="", pieces=[])
        kept.append(one)
    return kept


def _symbol(
    piece: str, names: dict[str, int], alphabet: Alphabet | None, line: int
) -> Symbol | None:
    """What a token stands for; None is the empty word."""
    if piece in names:
        return names[piece]
    if _EMPTY.fullmatch(piece):
        return None
    quoted = _QUOTED.fullmatch(piece)
    symbol = piece[1:-1] if quoted else piece
    if alphabet is not None and symbol not in alphabet:
        raise LineError(f"{quote(symbol)} has no rule and is not in the alphabet", line)
    if alphabet is None and not quoted and (piece.isupper() or piece in ("->", *"→#'\"<")):
        raise LineError(f"{quote(piece)} has no rule; quote it if it is a terminal", line)
    return symbol


def _refuse_late_start(rules: list[Rule], names: dict[str, int]) -> None:
    """A later head called S may be the start, unless it is only a part of the first."""
    parts = defaultdict[int, set[int]](set)
    for head, body in paced(rules):
        parts[head].update(symbol for symbol in body if isinstance(symbol, int))
    first, *later = names
    for name in filter(_START.fullmatch, () if _START.fullmatch(first) else later):
        below, above = (reachable([head], parts.__getitem__) for head in (0, names[name]))
        if names[name] not in below or 0 in above:
            cause = f"the start may be {first}, whose rule is first, or {name}"
            raise InputError(f"{cause}; put a rule of {name} first, or rename it")


def _refuse_words(alternatives: list[_Alternative], names: dict[str, int]) -> None:
    """Refuse a run of letters, unless the grammar's own style shows that they are separate."""
    runs: list[tuple[int, list[str]]] = []
    for one in paced(alternatives, 16):
        end = -1
        for at, piece in one.pieces:
            if piece.replace("_", "a").isalnum():
                if at != end:
                    runs.append((one.line, []))
                runs[-1][1].append(piece)
                end = at + len(piece)
    alone, doubtful = set[str](), dict[str, tuple[int, list[str]]]()
    for line, run in paced(runs):
        word = "".join(run)
        letters = [piece for piece in run if piece not in names and not piece.isdigit()]
        compact = any(piece in names and piece.isupper() for piece in run) and len(set(letters)) < 3
        if compact or len(run) == 1:
            alone.update(letters)
        elif letters:
            doubtful.setdefault(word, (line, run))
    for word, (line, run) in doubtful.items():
        if set(run) - alone:
            cause = f"{quote(word)} may be one terminal or the symbols {quote(' '.join(run))}"
            raise LineError(f"{cause}; put it in quotes, or put spaces between them", line)


def _refuse_other_notation(
    alternatives: list[_Alternative], lines: list[tuple[int, str, str]]
) -> None:
    bare = [(one.line, _QUOTED.sub("x", one.text.strip())[-200:]) for one in paced(alternatives)]
    for meaning, form in _DOUBTS.items():
        search = re.compile(form).search
        for line, text in paced(bare, 64):
            if found := search(text):
                cause = f"{quote(found[0].strip())} may be terminals or {meaning}"
                raise LineError(f"{cause}; write plain rules, and {_SETTLE}", line)
    opened = dict[int, bool]()
    for line, text in paced(bare):
        surplus = sum(map(text.count, "([")) - sum(map(text.count, ")]"))
        if surplus < 0 and opened.get(line) and text[0] not in ")]":
            cause = "the brackets around a | may be terminals or a group"
            raise LineError(f"{cause}; give a group its own rule, and {_SETTLE}", line)
        opened[line] = opened.get(line, False) or surplus > 0
    last = {head: bodies[-1:] for _, head, bodies in lines}
    if (ends := set(last.values())) in ({";"}, {"."}):
        raise InputError(
            f"the {ends.pop()} that ends each rule may be a terminal; delete or quote it"
        )
