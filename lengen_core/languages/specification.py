"""Automata that leave some words unconstrained, or that have more than two classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, Language, as_alphabet
from lengen_core.languages.automaton import FREE, Automaton, Outputs, Table
from lengen_core.languages.dfa import DFA

__all__ = ["FREE", "Automaton", "Classes", "Specification", "Task", "marked", "mealy"]

Task = Language | Automaton
"""Whatever gives words a class: an automaton, a grammar or a program."""


@dataclass(frozen=True)
class Classes(Automaton):
    """An automaton with a class number for each state, or None where any answer is right."""

    alphabet: Alphabet
    transitions: Table
    outputs: Outputs

    def __post_init__(self) -> None:
        self._hold(self.alphabet, self.transitions, tuple(self.outputs))

    @classmethod
    def _from_table(cls, alphabet: Alphabet, transitions: Table, outputs: Outputs) -> Self:
        return cls(alphabet, transitions, tuple(c if c is None else int(c) for c in outputs))

    @classmethod
    def of(cls, language: Automaton) -> "Classes":
        """Any automaton in this form. Class 1 accepts."""
        if isinstance(language, Classes):
            return language
        return cls._from_table(language.alphabet, language.transitions, language.outputs)

    def narrowed(self) -> "DFA | Classes":
        """The same as a `DFA` if it only accepts and rejects."""
        if set(self.outputs) <= {0, 1}:
            return DFA._from_table(self.alphabet, self.transitions, self.outputs)
        return self


@dataclass(frozen=True)
class Specification(Automaton):
    """Accept every word of `required` and none outside `allowed`. Between them any answer is right.

    Its outputs are True, False and None. An automaton's JSON gives one with `null` among its own.
    """

    required: DFA
    allowed: DFA

    def __post_init__(self) -> None:
        least, most = self.required, self.allowed
        if least.alphabet != most.alphabet:
            raise InputError("the required and the allowed words must have one alphabet")

        def step(pair: tuple[int, int], symbol: int) -> tuple[int, int]:
            return least.transitions[pair[0]][symbol], most.transitions[pair[1]][symbol]

        def output(pair: tuple[int, int]) -> bool | None:
            must, may = least.accepting[pair[0]], most.accepting[pair[1]]
            if must and not may:
                raise InputError("the specification requires a word that it does not allow")
            return must if must == may else None

        both = Classes.explored(least.alphabet, (0, 0), step, output)
        outputs = tuple(c if c is None else bool(c) for c in both.outputs)
        self._hold(both.alphabet, both.transitions, outputs)

    @classmethod
    def _from_table(cls, alphabet: Alphabet, transitions: Table, outputs: Outputs) -> Self:
        required = DFA(alphabet, transitions, tuple(c == 1 for c in outputs))
        allowed = DFA(alphabet, transitions, tuple(c != 0 for c in outputs))
        return cls(required.minimise(), allowed.minimise())


def mealy(
    alphabet: Alphabet, start: Any, move: Callable[[Any, int], tuple[Any, int | None] | None]
) -> Automaton:
    """A Mealy machine, whose `move` gives a state and a class for each symbol read.

    A word's class is that of its last move. The empty word has none, and nor has a word once a move
    is missing.
    """

    def step(place: Any, symbol: int) -> Any:
        return place and move(place[0], symbol)

    found = Classes.explored(alphabet, (start, None), step, lambda place: place and place[1])
    if set(found.outputs) <= {0, 1, None}:
        return Specification._from_table(alphabet, found.transitions, found.outputs)
    return found


def marked(language: DFA | Specification, bos: str | None, eos: str | None) -> Specification:
    """The same demands on each word between a start and an end marker, and none on any other."""
    markers = dict.fromkeys(marker for marker in (bos, eos) if marker is not None)
    alphabet, size = as_alphabet((*language.alphabet, *markers)), len(language.alphabet)

    def step(place: tuple[str, int], symbol: int) -> tuple[str, int]:
        part, state = place
        if part == "before" and alphabet[symbol] == bos:
            return "inside", 0
        if part == "inside" and symbol < size:
            return part, language.transitions[state][symbol]
        return ("after", state) if part == "inside" and alphabet[symbol] == eos else ("astray", 0)

    def output(place: tuple[str, int]) -> int | None:
        whole = place[0] == ("inside" if eos is None else "after")
        return language.outputs[place[1]] if whole else None

    return Specification.explored(
        alphabet, ("inside" if bos is None else "before", 0), step, output
    )
