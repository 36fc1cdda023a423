"""Regular expressions to automata: Thompson's construction, then the subset construction.

The syntax is that of `re.fullmatch`. The subset construction can be exponential and stops at a
budget.
"""

import re
from collections.abc import Iterable, Iterator

from lengen_core.deadlines import check_time
from lengen_core.errors import InputError, warn
from lengen_core.languages.alphabets import Alphabet, as_alphabet, braced, composed, separator
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.regex_syntax import Atom, Node, Repeat, parse

MAX_POSITIONS = 100_000
MAX_WORK = 8_000_000
_ONLY_BINARY = re.compile(r"\.|[01]|\[\^?(0-[01]|[01])+\]")


def from_regex(pattern: str, alphabet: Iterable[str] | None = None) -> DFA:
    """The minimal automaton for the words that match `pattern` from end to end.

    Without an alphabet the words are over 01, and a class that names other symbols is refused.
    """
    symbols = as_alphabet(alphabet)
    if separator(symbols):
        raise InputError("a regular expression needs symbols of one character each")
    try:
        tree = parse(composed(pattern))
        nfa = _NFA(_meanings(tree, symbols, defaulted=alphabet is None))
        final = nfa.add(tree, nfa.new())
    except RecursionError:
        raise InputError("the regular expression is nested too deeply") from None

    def step(state: tuple[frozenset[int], str], symbol: int) -> tuple[frozenset[int], str]:
        return nfa.closure(
            (to for q in state[0] for on, to in nfa.reads[q] if symbol in on), ""
        ), ""

    def accepting(state: tuple[frozenset[int], str]) -> bool:
        return final in nfa.closure(state[0], state[1] + "$")

    return explore(symbols, (nfa.closure([0], "^"), "^"), step, accepting, 100_000).minimise()


def _is_wider(atom: Atom) -> bool:
    spells_one = re.match(r"\\[xuUN0]", atom.text) and any(map(atom.matches, "01"))
    return not (spells_one or _ONLY_BINARY.fullmatch(atom.text))


def _atoms(node: Node, optional: bool = False) -> Iterator[tuple[Atom, bool]]:
    """Each atom, and whether it ends one of several alternatives, as each does in a|b|c."""
    if isinstance(node, Atom):
        yield node, optional
    elif isinstance(node, Repeat):
        yield from _atoms(node.body)
    elif isinstance(node, list):
        for sequence in node:
            for place, item in enumerate(sequence, 1):
                yield from _atoms(item, len(node) > 1 and place == len(sequence))


def _meanings(tree: Node, alphabet: Alphabet, defaulted: bool) -> dict[Atom, set[int]]:
    """The symbols that each atom matches. One that cannot mean what it says is reported."""
    meanings, known = dict[Atom, set[int]](), f"the alphabet {braced(alphabet)}"
    for atom, optional in dict.fromkeys(_atoms(tree)):
        check_time()
        meanings[atom] = {i for i, symbol in enumerate(alphabet) if atom.matches(symbol)}
        is_class = re.match(r"\[|\\[dsw]", atom.text, re.IGNORECASE)
        if defaulted and _is_wider(atom) and (is_class or meanings[atom]):
            raise InputError(f"{atom.text} names symbols outside {known}; give --alphabet")
        if not meanings[atom]:
            if not is_class and (defaulted or not (optional or atom.flags & re.IGNORECASE)):
                raise InputError(f"'{atom.text}' is not in {known}")
            warn(f"in the expression, {atom.text} matches nothing in {known}")
    return meanings


class _NFA:
    """`reads[q]` consume a symbol; `skips[q]` consume none, some only where an anchor holds."""

    def __init__(self, meanings: dict[Atom, set[int]]) -> None:
        self.meanings = meanings
        self.reads: list[list[tuple[set[int], int]]] = []
        self.skips: list[list[tuple[str, int]]] = []
        self.work = 0

    def new(self, *sources: int, anchor: str = "") -> int:
        state = len(self.reads)
        if state >= MAX_POSITIONS:
            raise InputError(f"the expression unrolls to more than {MAX_POSITIONS:,} positions")
        self.reads.append([])
        self.skips.append([])
        for source in sources:
            self.skips[source].append((anchor, state))
        return state

    def add(self, node: Node, at: int) -> int:
        """Add the states for `node`, entered from `at`, and return the state that it ends in."""
        if isinstance(node, str):
            return self.new(at, anchor=node)
        if isinstance(node, Repeat):
            return self.repeat(node, at)
        if isinstance(node, Atom):
            self.reads[at].append((self.meanings[node], after := self.new()))
            return after
        ends = []
        for sequence in node:
            ends.append(at)
            for item in sequence:
                ends[-1] = self.add(item, ends[-1])
        return self.new(*ends)

    def repeat(self, node: Repeat, at: int) -> int:
        for _ in range(node.least):
            at = self.add(node.body, at)
        if node.most is None:
            loop = self.new(at)
            self.skips[self.add(node.body, loop)].append(("", loop))
            return self.new(loop)
        exits = [at]
        for _ in range(node.most - node.least):
            exits.append(self.add(node.body, exits[-1]))
        return self.new(*exits)

    def closure(self, states: Iterable[int], anchors: str) -> frozenset[int]:
        seen = set(states)
        stack = list(seen)
        while stack:
            for anchor, target in self.skips[stack.pop()]:
                if anchor in anchors and target not in seen:
                    seen.add(target)
                    stack.append(target)
        check_time()
        self.work += len(seen)
        if self.work > MAX_WORK:
            raise InputError("the expression's automaton is too large to build")
        return frozenset(seen)
