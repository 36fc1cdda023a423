"""Tasks: what gives each word a class. Whatever reads a regular one takes it as `Classes`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, Language, as_alphabet, encode
from lengen_core.languages.dfa import DFA, MAX_STATES, State, aligned, equivalent_states, explore
from lengen_core.languages.drawing import MAX_DRAWN, draw

FREE = -1
"""In an array of classes: any answer is right."""


@dataclass(frozen=True)
class Specification:
    """Accept every word of `required` and none outside `allowed`. Between them any answer is right.

    An automaton's JSON gives one with `null` among its `outputs`.
    """

    required: DFA
    allowed: DFA

    def __post_init__(self) -> None:
        if self.required.alphabet != self.allowed.alphabet:
            raise InputError("the required and the allowed words must have one alphabet")

    @property
    def alphabet(self) -> Alphabet:
        """The symbols."""
        return self.required.alphabet

    def output(self, word: Sequence[str]) -> bool | None:
        """Whether `word` must be accepted, or None if any answer is right."""
        required = self.required.accepts(word)
        return required if required == self.allowed.accepts(word) else None

    def over(self, alphabet: Iterable[str]) -> "Specification":
        """The same over a reordered or larger alphabet. A word with a new symbol is rejected."""
        required = self.required.over(alphabet)
        return Specification(required, self.allowed.over(required.alphabet))

    def minimise(self) -> "Specification":
        """The same with minimal automata."""
        return Specification(self.required.minimise(), self.allowed.minimise())

    def to_svg(self) -> str:
        """A drawing, as `Classes` makes it."""
        return Classes.of(self).minimise().to_svg()

    def _repr_html_(self) -> str | None:
        return Classes.of(self).minimise()._repr_html_()


@dataclass(frozen=True)
class Classes:
    """An automaton with a class number for each state, or None where any answer is right."""

    alphabet: Alphabet
    transitions: tuple[tuple[int, ...], ...]
    outputs: tuple[int | None, ...]

    @classmethod
    def explored(
        cls,
        alphabet: Alphabet,
        start: State,
        step: Callable[[State, int], State],
        output: Callable[[State], int | None],
        limit: int = MAX_STATES,
    ) -> "Classes":
        """As `explore`, with a class in place of acceptance."""
        outputs = []

        def note(state: State) -> bool:
            outputs.append(output(state))
            return False

        return cls(
            alphabet, explore(alphabet, start, step, note, limit).transitions, tuple(outputs)
        )

    @classmethod
    def of(cls, language: "Automaton") -> "Classes":
        """Any regular task in this form. Class 1 accepts."""
        if isinstance(language, Classes):
            return language
        if isinstance(language, DFA):
            return cls(language.alphabet, language.transitions, (*map(int, language.accepting),))
        least, most = language.required, language.allowed
        return cls.explored(
            language.alphabet,
            (0, 0),
            lambda pair, a: (least.transitions[pair[0]][a], most.transitions[pair[1]][a]),
            lambda pair: 1 if least.accepting[pair[0]] else None if most.accepting[pair[1]] else 0,
        )

    def output(self, word: Sequence[str]) -> int | None:
        """The class of `word`."""
        state = 0
        for symbol in encode(self.alphabet, word):
            state = self.transitions[state][symbol]
        return self.outputs[state]

    @cached_property
    def arrays(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The transitions and each state's class, shared between callers: do not write."""
        classes = [FREE if output is None else output for output in self.outputs]
        return np.array(self.transitions, np.int64), np.array(classes, np.int64)

    def along(self, words: NDArray[np.int64]) -> NDArray[np.int64]:
        """The states (words, 1 + steps) after each prefix of rows of symbol numbers."""
        states = [np.zeros(len(words), np.int64)]
        for symbols in words.T:
            states.append(self.arrays[0][states[-1], symbols])
        return np.stack(states, 1)

    def over(self, alphabet: Iterable[str]) -> "Classes":
        """The same with the symbols in another order. A new symbol would have no class."""
        symbols = as_alphabet(alphabet)
        encode(symbols, self.alphabet)
        columns = encode(self.alphabet, symbols)
        rows = tuple(tuple(row[column] for column in columns) for row in self.transitions)
        return Classes(symbols, rows, self.outputs)

    @property
    def states(self) -> int:
        """The number of states."""
        return len(self.transitions)

    def minimise(self) -> "Classes":
        """The smallest automaton with the same output on every word. None is an output too."""
        block_of = equivalent_states(self.alphabet, self.transitions, self.outputs)
        member = {block: state for state, block in enumerate(block_of)}
        return Classes.explored(
            self.alphabet,
            block_of[0],
            lambda block, symbol: block_of[self.transitions[member[block]][symbol]],
            lambda block: self.outputs[member[block]],
            self.states,
        )

    def narrowed(self) -> "DFA | Classes":
        """The same as a `DFA` if it only accepts and rejects."""
        if set(self.outputs) <= {0, 1}:
            return DFA(self.alphabet, self.transitions, tuple(map(bool, self.outputs)))
        return self

    def distinguish(self, other: "Classes", *, skip_open: bool = False) -> str | None:
        """The shortlex-first word on which the outputs differ, or None if there is none.

        With `skip_open`, only words to which both give a class count.
        """
        left, right = self.minimise(), other.over(self.alphabet).minimise()

        def differ(pair: tuple[int, int]) -> bool:
            one, two = left.outputs[pair[0]], right.outputs[pair[1]]
            return one != two and not (skip_open and None in (one, two))

        def step(pair: tuple[int, int], symbol: int) -> tuple[int, int]:
            if differ(pair):  # no later word can be the first
                return pair
            return left.transitions[pair[0]][symbol], right.transitions[pair[1]][symbol]

        nothing = DFA(self.alphabet, ((0,) * len(self.alphabet),), (False,))
        return explore(self.alphabet, (0, 0), step, differ).distinguish(nothing)

    def __str__(self) -> str:
        """The transition table, with each state's class; `>` marks the start."""
        rows = [["state", "class", *self.alphabet]]
        for state, (output, row) in enumerate(zip(self.outputs, self.transitions, strict=True)):
            name = ">" * (state == 0) + str(state)
            rows.append([name, "any" if output is None else str(output), *map(str, row)])
        return aligned(rows)

    def to_svg(self) -> str:
        """A drawing, with each state's class under its number."""
        return draw(self.alphabet, self.transitions, [False] * self.states, self.outputs)

    def _repr_html_(self) -> str | None:
        return self.to_svg() if self.states <= MAX_DRAWN else None


Automaton = DFA | Specification | Classes
"""A regular task."""
Task = Language | Automaton
"""Any task: also a grammar or a program."""


def marked(language: DFA | Specification, bos: str | None, eos: str | None) -> Specification:
    """The same demands on each word between a start and an end marker, and none on any other."""
    markers = dict.fromkeys(marker for marker in (bos, eos) if marker is not None)
    alphabet, size = as_alphabet((*language.alphabet, *markers)), len(language.alphabet)
    before, done, malformed = -1, -2, -3

    def wrap(dfa: DFA) -> DFA:
        def step(state: int, symbol: int) -> int:
            if state == before:
                return 0 if alphabet[symbol] == bos else malformed
            if state >= 0 and symbol < size:
                return dfa.transitions[state][symbol]
            ends = state >= 0 and alphabet[symbol] == eos and dfa.accepting[state]
            return done if ends else malformed

        def accepting(state: int) -> bool:
            return state == done or (eos is None and state >= 0 and dfa.accepting[state])

        return explore(alphabet, 0 if bos is None else before, step, accepting)

    whole = Specification(language, language) if isinstance(language, DFA) else language
    return Specification(wrap(whole.required), wrap(whole.allowed.complement()).complement())
