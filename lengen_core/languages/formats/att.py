"""AT&T text: lines of `source target symbol [symbol] [weight]` and `final [weight]`.

Weights are tropical, so 0 is a plain move or final state and Infinity is none at all. The first
state named is the start, as in OpenFst; other tools start in state 0.
"""

import re
from collections import defaultdict
from collections.abc import Collection

from lengen_core.deadlines import paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import composed
from lengen_core.languages.automaton import reachable
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats.moves import (
    EPSILON,
    Move,
    assemble,
    determinise,
    is_whole_table,
    nothing_accepts,
)
from lengen_core.languages.formats.text import LineError, quote

_ZERO = re.compile(r"[-+]?0+([.,]0*)?([eE][-+]?0+)?")
_INFINITY = re.compile(r"\+?inf(inity)?", re.IGNORECASE)
_BLANK_LABEL = re.compile(r"\s*\d+(\s+\d+\s+$|\t\d+\t([^\S\t]*\t|\S+\t([^\S\t]+(\t|$)|\t.*\S)))")
"""A move whose input or output is blank. Split at spaces, it would pass for another line."""
_NOWHERE = ""
"""A state with no moves, where an arc of infinite weight leads."""


def from_att(text: str, known: Collection[str] = (), openfst: bool = False) -> DFA:
    """The complete automaton in an `.att` file's text.

    The `known` labels are symbols. With `openfst`, 0 and <eps> are the empty word, and choices
    are allowed.
    """
    moves, barred, finals = list[Move](), list[Move](), dict[str, tuple[bool, int]]()
    start, four_columns = None, True
    for line, content in paced(enumerate(text.split("\n"), 1)):
        fields = content.split()
        if not fields or fields[0].startswith("#"):
            continue
        if _BLANK_LABEL.match(content):
            remedy = "give it a name, or delete the blanks if there is no label"
            raise LineError(f"a space or a blank as a label is no symbol; {remedy}", line)
        states = fields[: 2 if len(fields) > 2 else 1]
        if len(fields) > 5 or not all(state.isdecimal() and len(state) < 99 for state in states):
            raise LineError("expected `source target symbol` or a final state, by number", line)
        states = [state.lstrip("0") or "0" for state in states]
        start = start or states[0]
        weighted = len(fields) in (2, 5)
        if len(fields) > 3 and fields[3] != fields[2]:
            # A bare 0 could be an output as well as a weight.
            weight = _INFINITY.fullmatch(fields[3]) or re.fullmatch(r"0\.0*", fields[3])
            if weighted or not (weighted := bool(weight)):
                raise LineError("input and output differ: a transducer, not an acceptor", line)
        present = not weighted or _is_present(fields[-1], line)
        if len(fields) > 2:
            four_columns &= len(fields) == 4
            target = states[1] if present else _NOWHERE
            (moves if present else barred).append((states[0], fields[2], target, line))
        elif (first := finals.setdefault(states[0], (present, line)))[0] != present:
            raise LineError(f"state {states[0]} is both final and not final", first[1], line)
    if start is None:
        raise InputError("no states")
    # An arc that cannot be taken still names a symbol.
    symbols = {move[1] for move in moves} | EPSILON
    moves += [move for move in barred if move[1] not in symbols]
    accepting = {state for state, (present, _) in finals.items() if present}
    # Every file that lengen writes is such a table, and in it every label is a symbol.
    table = four_columns and is_whole_table(moves)
    if not finals and not table:
        raise nothing_accepts("is the file cut short? List the final states")
    if openfst:
        return determinise(start, moves, accepting, known)
    known = {composed(move[1]) for move in moves} if table else known
    dfa = assemble(start, moves, accepting, known, fst=True)
    lowest = _other_start(start, moves, table)
    if lowest and dfa.distinguish(assemble(lowest, moves, accepting, known, fst=True)) is not None:
        raise InputError(
            f"the start may be state {start}, which is named first, or state {lowest}; "
            f"write openfst:FILE for the one, or put a line of state {lowest} first for the other"
        )
    return dfa


def _other_start(first: str, moves: list[Move], table: bool) -> str | None:
    """The lowest state, unless the file shows that `first` is the start.

    It does so if the lowest cannot reach `first`, or if it is a complete table as OpenFst prints
    one, with the start before the other states in their order.
    """
    sources = [int(source) for source, *_ in moves if source != first]
    if not sources or min(sources) > int(first):
        return None
    targets = defaultdict(list)
    for source, _, target, _ in paced(moves):
        targets[source].append(target)
    lowest = str(min(sources))
    after_first, after_lowest = (
        reachable([state], targets.__getitem__) for state in (first, lowest)
    )
    printed = table and sources == sorted(sources) and lowest in after_first
    return lowest if first in after_lowest and not printed else None


def to_att(dfa: DFA) -> str:
    """The text of an `.att` file."""
    lines = [
        f"{state}\t{target}\t{symbol}\t{symbol}"
        for state, row in enumerate(dfa.transitions)
        for symbol, target in zip(dfa.alphabet, row, strict=True)
    ]
    return "\n".join(lines + [str(q) for q, flag in enumerate(dfa.accepting) if flag]) + "\n"


def _is_present(weight: str, line: int) -> bool:
    if not (_ZERO.fullmatch(weight) or _INFINITY.fullmatch(weight)):
        cause = f"the weight {quote(weight)} is not 0: a weighted automaton or a cut line"
        raise LineError(cause, line)
    return not _INFINITY.fullmatch(weight)
