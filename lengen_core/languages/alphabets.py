"""Alphabets, words, and what every language has in common.

A word is a plain string. Its symbols stand side by side ("0110") when every symbol of the alphabet
is one character, and are separated by spaces ("coin push") otherwise. Words are ordered by length
and then by the alphabet's order (shortlex). An accented letter is one symbol, however it is
composed.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Protocol

from lengen_core.deadlines import deadline_after, expired
from lengen_core.errors import InputError

Alphabet = tuple[str, ...]
BINARY: Alphabet = ("0", "1")
BRACKETS: Alphabet = ("(", ")", "[", "]")


class Language(Protocol):
    """Anything that says yes or no to a word: an automaton, a grammar, a program."""

    def accepts(self, word: str, /) -> bool:
        """Whether `word` is in the language."""


@dataclass(frozen=True)
class Comparison:
    """Whether two languages are equal (None: undecided), and a word on which they differ.

    `shortest` says that no shorter word tells them apart. When the question is undecided, they
    agree on every word of length at most `checked`. `reason` may say how the answer was found.
    """

    equivalent: bool | None
    witness: str | None = None
    shortest: bool = False
    checked: int | None = None
    reason: str = ""

    @classmethod
    def decided(cls, shortest_witness: str | None) -> "Comparison":
        """The answer of a decider, which returns a shortest witness or None for "equal"."""
        return cls(shortest_witness is None, shortest_witness, shortest_witness is not None)


def composed(text: str) -> str:
    """`text` with each letter and its accents as one character, wherever Unicode has one."""
    joined = unicodedata.normalize("NFC", text)
    return joined if len(joined) <= len(text) else text


def as_alphabet(symbols: Iterable[str] | None) -> Alphabet:
    """An alphabet from a list of symbols or a text such as "abc" or "coin,push"; None is 01."""
    if symbols is None:
        return BINARY
    if isinstance(symbols, str):
        listed = any(c == "," or c.isspace() for c in symbols)
        symbols = symbols.replace(",", " ").split() if listed else composed(symbols)
    if not isinstance(symbols, Iterable):
        raise InputError(
            f'an alphabet is needed here, such as "01", not a {type(symbols).__name__}'
        )
    alphabet = tuple(symbols)
    if not alphabet:
        raise InputError("the alphabet is empty")
    for symbol in alphabet:
        if not isinstance(symbol, str) or symbol.split() != [symbol]:
            raise InputError(f"{symbol!r} cannot be a symbol: a symbol is text without spaces")
    if not (joined := "".join(alphabet)).isascii():
        if any("\ud800" <= character <= "\udfff" for character in joined):
            raise InputError("a symbol is damaged text, not a character")
        alphabet = tuple(map(composed, alphabet))
    if len(set(alphabet)) < len(alphabet):
        raise InputError(f"the alphabet lists {Counter(alphabet).most_common(1)[0][0]!r} twice")
    return alphabet


def sorted_alphabet(symbols: Iterable[str]) -> Alphabet:
    """The distinct symbols in their natural order, with 2 before 10."""
    return tuple(sorted(set(symbols), key=lambda s: (len(s) if s.isdigit() else 1 << 30, s)))


def union(first: Alphabet, second: Alphabet) -> Alphabet:
    """The first alphabet, followed by the second's other symbols."""
    return tuple(dict.fromkeys(first + second))


def powers(word: Sequence[str], between: str = "") -> str:
    """A word with its long repeats as powers, such as `1 0^1514` or `(01)^20 1`."""
    letters = {symbol: chr(0x100 + number) for number, symbol in enumerate(dict.fromkeys(word))}
    text, parts, done = "".join(map(letters.__getitem__, word)), [], 0
    for run in re.finditer(r"(.{1,12}?)\1{5,}", text, re.S):
        if len(run[0]) >= 12:
            cycle = between.join(word[run.start() : run.end(1)])
            base = cycle if len(run[1]) == 1 else f"({cycle})"
            parts += [
                between.join(word[done : run.start()]),
                f"{base}^{len(run[0]) // len(run[1])}",
            ]
            done = run.end()
    return " ".join(filter(None, [*parts, between.join(word[done:])]))


def separator(alphabet: Alphabet) -> str:
    """What stands between the symbols of a word."""
    return " " if any(len(symbol) > 1 for symbol in alphabet) else ""


def spell(alphabet: Alphabet, indices: Iterable[int]) -> str:
    """The word whose symbols have these positions in the alphabet."""
    return separator(alphabet).join(alphabet[i] for i in indices)


def encode(alphabet: Alphabet, word: Sequence[str]) -> list[int]:
    """The positions in the alphabet of a word's symbols."""
    symbols = word.split() if isinstance(word, str) and separator(alphabet) else word
    try:
        return [alphabet.index(symbol) for symbol in symbols]
    except ValueError:
        stray = next(symbol for symbol in symbols if symbol not in alphabet)
    tidy = composed(word) if isinstance(word, str) else [composed(str(s)) for s in word]
    if all(isinstance(symbol, str) for symbol in word) and list(tidy) != list(word):
        return encode(alphabet, tidy)
    raise InputError(f"{stray!r} is not in the alphabet {braced(alphabet)}")


def braced(symbols: Sequence[str]) -> str:
    """Symbols as a set, short enough for a one-line message."""
    return "{" + ", ".join([*symbols[:30], "…"] if len(symbols) > 31 else symbols) + "}"


def words(alphabet: Alphabet, longest: int, shortest: int = 0) -> Iterator[str]:
    """Every word with a length in the given range, in shortlex order."""
    join = separator(alphabet).join
    for length in range(shortest, longest + 1):
        yield from map(join, product(alphabet, repeat=length))


def compare_up_to(
    first: Language,
    second: Language,
    alphabet: Alphabet,
    length: int,
    min_length: int = 0,
    timeout: float | None = None,
) -> Comparison:
    """Try every word up to `length`. The answer is a shortest witness, or "undecided"."""
    deadline = deadline_after(timeout)
    for level in range(min_length, length + 1):
        for word in words(alphabet, level, level):
            if first.accepts(word) != second.accepts(word):
                return Comparison.decided(word)
            if expired(deadline):
                return Comparison(None, checked=level - 1)
    return Comparison(None, checked=length)
