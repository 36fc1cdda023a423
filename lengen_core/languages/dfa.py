"""The automaton of a regular language: every word is accepted or rejected."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from lengen_core.languages.alphabets import Alphabet
from lengen_core.languages.automaton import Automaton, Outputs, Table


@dataclass(frozen=True)
class DFA(Automaton):
    """A complete automaton whose start state is 0.

    `transitions[q][i]` is the state after reading `alphabet[i]` in state `q`.
    """

    alphabet: Alphabet
    transitions: Table
    accepting: tuple[bool, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "accepting", tuple(map(bool, self.accepting)))
        self._hold(self.alphabet, self.transitions, self.accepting)

    @classmethod
    def _from_table(cls, alphabet: Alphabet, transitions: Table, outputs: Outputs) -> Self:
        return cls(alphabet, transitions, tuple(map(bool, outputs)))

    def accepts(self, word: Sequence[str]) -> bool:
        """Whether `word` is in the language."""
        return self.accepting[self.run(word)]

    def complement(self) -> "DFA":
        """The automaton for all other words."""
        return DFA(self.alphabet, self.transitions, tuple(not flag for flag in self.accepting))

    def dead_states(self) -> frozenset[int]:
        """The rejecting states that no symbol leaves. A minimal automaton has at most one."""
        return frozenset(
            state
            for state, row in enumerate(self.transitions)
            if not self.accepting[state] and set(row) == {state}
        )

    def _marks(self) -> tuple[Sequence[bool], Sequence[str]]:
        return self.accepting, ()


explore = DFA.explored
