"""Context-free grammars, with membership by Earley's algorithm.

The size of a grammar is the number of symbols in its rules, heads included: `S -> 0 S 1 | ε` has
size 4 + 1. Only finitely many grammars have a given size, which is not so for a count of rules.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from lengen_core.deadlines import OutOfTime, check_time, expired
from lengen_core.languages.alphabets import (
    Alphabet,
    Comparison,
    as_alphabet,
    encode,
    spell,
    union,
)
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats.grammars import Rule, Symbol, parse
from lengen_core.languages.formats.text import FilePath, in_file, read_text

__all__ = ["Grammar", "Rule", "Symbol", "read_grammar"]

_Item = tuple[int, tuple[Symbol, ...], "Column"]
"""A rule's head, the part of its body still to be read, and the column in which it began."""

MAX_ITEMS = 1_500_000
"""The parser states that one comparison of two grammars may make."""


@dataclass(eq=False, slots=True)
class Column:
    """The parser after some prefix: the items waiting for each symbol, and whether it accepts."""

    waiting: dict[Symbol, list[_Item]] = field(default_factory=dict)
    accepts: bool = False
    work: int = 0


@dataclass(frozen=True)
class Grammar:
    """Rules `(head, body)` over an alphabet. `Grammar.parse` reads the usual notation."""

    alphabet: Alphabet
    rules: tuple[Rule, ...]
    names: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def parse(cls, text: str, alphabet: Iterable[str] | None = None) -> "Grammar":
        """Read lines such as `S -> 0 S 1 | ε`. The first head is the start symbol."""
        return cls(*parse(text, None if alphabet is None else as_alphabet(alphabet)))

    @classmethod
    def from_dfa(cls, dfa: DFA) -> "Grammar":
        """The right-linear grammar with a nonterminal for each live state."""
        dead, rules = dfa.dead_states(), list[Rule]()
        for state, row in enumerate(dfa.transitions):
            moves = zip(dfa.alphabet, row, strict=True)
            rules += [(state, (symbol, target)) for symbol, target in moves if target not in dead]
            rules += [(state, ())] * dfa.accepting[state]
        return cls(dfa.alphabet, tuple(rules))

    @property
    def size(self) -> int:
        """The number of symbols in the rules, heads included."""
        return sum(1 + len(body) for _, body in self.rules)

    @property
    def is_linear(self) -> bool:
        """Whether no body has two nonterminals."""
        return all(sum(isinstance(s, int) for s in body) <= 1 for _, body in self.rules)

    def over(self, alphabet: Iterable[str]) -> "Grammar":
        """The same set of words over a reordered or larger alphabet."""
        symbols = as_alphabet(alphabet)
        encode(symbols, self.alphabet)
        return replace(self, alphabet=symbols)

    def accepts(self, word: Sequence[str], start: int = 0) -> bool:
        """Whether the grammar derives `word` from the nonterminal `start`."""
        column = self.begin(start)
        for symbol in encode(self.alphabet, word):
            column = self.advance(column, self.alphabet[symbol])
        return column.accepts

    def begin(self, start: int = 0) -> Column:
        """The parser before any symbol."""
        column = Column()
        return self._close(column, [(-1, (start,), column)])

    def advance(self, column: Column, symbol: str) -> Column:
        """The parser one symbol later. `column` is unchanged, so words can share a prefix."""
        moved = [(head, rest[1:], origin) for head, rest, origin in column.waiting.get(symbol, ())]
        return self._close(Column(), moved)

    def _close(self, column: Column, items: list[_Item]) -> Column:
        check_time()
        waiting, seen, empty = column.waiting, set[_Item](), set[int]()
        while items:
            item = items.pop()
            column.work += 1
            if item in seen:
                continue
            seen.add(item)
            head, rest, origin = item
            if not rest:
                column.accepts |= head < 0
                if origin is column:
                    empty.add(head)
                items += [(h, r[1:], o) for h, r, o in origin.waiting.get(head, ())]
                continue
            wanted = rest[0]
            if wanted not in waiting and isinstance(wanted, int):
                items += [(wanted, body, column) for body in self._bodies.get(wanted, ())]
            waiting.setdefault(wanted, []).append(item)
            if wanted in empty:
                items.append((head, rest[1:], origin))
        return column

    @cached_property
    def _bodies(self) -> dict[int, list[tuple[Symbol, ...]]]:
        bodies: dict[int, list[tuple[Symbol, ...]]] = {}
        for head, body in self.rules:
            bodies.setdefault(head, []).append(body)
        return bodies

    def compare(
        self, other: "Grammar", max_length: int = 1000, deadline: float = math.inf
    ) -> Comparison:
        """Look for a shortest word in just one language, among the prefixes that either allows.

        Equivalence is undecidable, so the answer is "equivalent" only if the rules are the same or
        the prefixes run out. Otherwise the search ends at `max_length`, at its budget, or when
        `time.monotonic` passes `deadline`.
        """
        if set(self.rules) == set(other.rules):
            return Comparison(True)
        alphabet = union(self.alphabet, other.alphabet)
        level, work = [(tuple[int, ...](), self.begin(), other.begin())], 0
        for length in range(max_length + 1):
            for word, left, right in level:
                if left.accepts != right.accepts:
                    return Comparison.decided(spell(alphabet, word))
            longer = []
            for word, left, right in level:
                for index, symbol in enumerate(alphabet):
                    if symbol in left.waiting or symbol in right.waiting:
                        try:
                            pair = self.advance(left, symbol), other.advance(right, symbol)
                        except OutOfTime:
                            return Comparison(None, checked=length)
                        longer.append(((*word, index), *pair))
                        work += pair[0].work + pair[1].work + length // 8
                if work > MAX_ITEMS or expired(deadline):
                    return Comparison(None, checked=length)
            if not (level := longer):
                return Comparison(True)
        return Comparison(None, checked=max_length)

    def to_text(self) -> str:
        """The content of a `.cfg` file."""
        return f"{self}\n"

    def __str__(self) -> str:
        # A bracket that its own rule does not close would read as a group of alternatives.
        closed = all(
            sum(map(body.count, "([")) == sum(map(body.count, ")]")) for _, body in self.rules
        )
        plain = re.compile(r"[a-z0-9()\[\]+*]" if closed else "[a-z0-9+*]")

        def show(symbol: Symbol) -> str:
            if isinstance(symbol, str):
                bare = plain.fullmatch(symbol) and symbol not in self.names
                return symbol if bare else f'"{symbol}"' if "'" in symbol else f"'{symbol}'"
            return self.names[symbol] if self.names else "SABC"[symbol : symbol + 1] or f"N{symbol}"

        used = {s for head, body in self.rules for s in (head, *body) if isinstance(s, int)}
        lines = []
        for head in sorted(used | {0}):
            # A nonterminal with no rule derives nothing, as does one whose only rule is A -> A.
            bodies = [
                " ".join(map(show, body)) or "ε" for body in self._bodies.get(head, [(head,)])
            ]
            lines.append(f"{show(head)} -> {' | '.join(bodies)}")
        return "\n".join(lines)


def read_grammar(path: FilePath, alphabet: Iterable[str] | None = None) -> Grammar:
    """Read a `.cfg` file."""
    text = read_text(path)
    with in_file(path):
        return Grammar.parse(text, alphabet)
