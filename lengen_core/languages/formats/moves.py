"""An automaton from the list of moves that a DOT or AT&T file gives."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from lengen_core.deadlines import paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet, composed, sorted_alphabet
from lengen_core.languages.automaton import Automaton, reachable
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.formats.text import LineError, quote
from lengen_core.languages.specification import mealy

Move = tuple[str, str, str, int]
"""A source, a symbol, a target and the line that says so."""
Target = TypeVar("Target")
EPSILON = {"<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@", "ε", "λ"}
_LOOKALIKES = {
    "the empty word": r"(?i:eps|epsilon|lambda|\\(var)?epsilon)|ϵ|ɛ",
    "a range or set of symbols": r"\w[-–]\w|\d+[-–]\d+|.*(\.\.|…).*|\[.+\]|[{(]\w.*|.*\w[})]",
    "a choice of symbols": r"\w+([|;]\w+)+|\w(\+\w)+",
    "an input and its output": r".+(:|→|->).+",
    "a weight": r"\d+\.\d+|(?i:infinity)",
    "a word": r"0\d+",
    "other symbols": r"(?i:else|other(wise)?|any|default)|[Σ∑].*|[!^¬~]\w+"
    r"|<(sigma|rho|phi)>|@_.+_@",
    "the symbol between the quotes": r"""(["']).+\1""",
}
"""Labels that people write for something other than one symbol."""


def is_whole_table(moves: Sequence[Move]) -> bool:
    """Whether each state has one move on each symbol, as in every file that we write."""
    states = {state for source, _, target, _ in paced(moves) for state in (source, target)}
    cells = {(source, symbol) for source, symbol, _, _ in paced(moves)}
    return len(moves) == len(cells) == len(states) * len({symbol for _, symbol in cells})


def assemble(
    start: str | None, moves: Iterable[Move], accepting: set[str], known: Collection[str], fst: bool
) -> DFA:
    """The deterministic automaton with these moves.

    The `known` labels are symbols, whatever they look like. With `fst` the file may be OpenFst's.
    """
    alphabet, table = _table(moves, known, fst)

    def step(state: str | None, symbol: int) -> str | None:
        return table.get((state, alphabet[symbol]))

    return explore(alphabet, start, step, lambda state: state in accepting)


def transduce(
    start: str,
    moves: Sequence[Move],
    said: Sequence[str],
    known: Collection[str],
    outputs: Sequence[str] | None,
) -> Automaton:
    """The Mealy machine with these moves, and with what is `said` on each.

    An output's class is its place in `outputs`, or without those the number that it is.
    """
    names = {text: re.sub(r"[\s,:]+", "_", text) for text in sorted_alphabet(said)}
    if len(set(names.values())) < len(names):
        raise InputError("two outputs differ only in spaces, commas or colons; rename one")
    if outputs is not None:
        classes = {name: place for place, name in enumerate(outputs)}
    else:
        classes = {n: int(n) for n in names.values() if re.fullmatch("0|[1-9][0-9]{0,8}", n)}
        classes |= {"False": 0, "True": 1} if set(names) <= {"False", "True"} else {}
    if unnumbered := [name for name in names.values() if name not in classes]:
        raise InputError(
            f"the Mealy machine's output {quote(unnumbered[0])} has no class number; list the "
            f"outputs from class 0 up, as in mealy:{','.join(names.values())}:FILE"
        )
    targets = (
        (source, label, (target, classes[names[text]]), line)
        for (source, label, target, line), text in zip(moves, said, strict=True)
    )
    alphabet, table = _table(targets, known, fst=False)
    return mealy(alphabet, start, lambda state, symbol: table.get((state, alphabet[symbol])))


def _table(
    moves: Iterable[tuple[str, str, Target, int]], known: Collection[str], fst: bool
) -> tuple[Alphabet, dict[tuple[str | None, str], Target]]:
    """The symbols, and the one target of each state and symbol that has a move."""
    advice = "; openfst:FILE reads it as OpenFst would" * fst
    table: dict[tuple[str | None, str], tuple[Target, int]] = {}
    lines: dict[str, int] = {}
    for source, label, target, line in paced(moves):
        lines.setdefault(symbol := composed(label), line)
        if symbol not in known and (symbol in EPSILON or (fst and symbol == "0")):
            cause = f"the label {symbol} may be a move on the empty word, which a DFA does not have"
            raise LineError(f"{cause}{advice}; if it is a symbol, name it in --alphabet", line)
        earlier, first = table.setdefault((source, symbol), (target, line))
        if earlier != target:
            cause = f"state {quote(source)} has two targets on {quote(symbol)}: not deterministic"
            raise LineError(cause + advice, first, line)
    return _alphabet(lines, known), {cell: target for cell, (target, _) in table.items()}


def determinise(
    start: str, moves: Iterable[Move], accepting: set[str], known: Collection[str]
) -> DFA:
    """The subset construction, where 0 and <eps> read no symbol, as in OpenFst."""
    empty = EPSILON | {"0"}
    targets: dict[tuple[str, str], list[str]] = defaultdict(list)
    lines: dict[str, int] = {}
    for source, label, target, line in paced(moves):
        targets[source, symbol := "" if label in empty else composed(label)].append(target)
        if symbol:
            lines.setdefault(symbol, line)
    alphabet = _alphabet(lines, known)

    def closure(states: Iterable[str]) -> frozenset[str]:
        return frozenset(reachable(states, lambda state: targets.get((state, ""), ())))

    def step(states: frozenset[str], symbol: int) -> frozenset[str]:
        return closure(to for state in states for to in targets.get((state, alphabet[symbol]), ()))

    return explore(alphabet, closure([start]), step, lambda states: bool(states & accepting))


def nothing_accepts(remedy: str) -> InputError:
    """The fault of a file that marks no state: it may be cut short, or mark them in another way."""
    empty = 'the empty language is a .json file with "accepting": []'
    return InputError(f"no state accepts; {remedy} ({empty})")


def _alphabet(lines: dict[str, int], known: Collection[str]) -> Alphabet:
    """The symbols, given the line on which each first occurs."""
    for symbol, line in paced(lines.items()):
        if symbol.split() != [symbol]:
            raise LineError(f"{quote(symbol)} is not a symbol; separate symbols by commas", line)
        if symbol not in known and (meaning := _other_meaning(symbol, lines)):
            remedy = "give each symbol its own move, or name this one in --alphabet"
            raise LineError(f"{quote(symbol)} may be one symbol or {meaning}; {remedy}", line)
    return as_alphabet(sorted_alphabet(lines) or None)


def _other_meaning(symbol: str, symbols: dict[str, int]) -> str | None:
    if symbol in ("*", ".") and all(s.isalnum() for s in symbols if s != symbol):
        return "other symbols"
    numbered = re.fullmatch("[1-9][0-9]+", symbol) and "2" in symbols
    if len(symbol) > 1 and not numbered and all(letter in symbols for letter in symbol):
        return "a word"
    return next((name for name, form in _LOOKALIKES.items() if re.fullmatch(form, symbol)), None)
