"""The right classes of many words at once, for a language of any kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import check_time
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, spell
from lengen_core.languages.automaton import FREE, Automaton


class Labels:
    """An automaton, a grammar, a program or a function of a word, on rows of symbol numbers."""

    def __init__(self, language: Any, alphabet: Alphabet) -> None:
        self.alphabet, self._function = alphabet, getattr(language, "accepts", language)
        self.automaton = language.over(alphabet) if isinstance(language, Automaton) else None

    def __call__(self, words: NDArray[np.int64], steps: int = 1) -> NDArray[np.int64]:
        """(words, steps): the classes of each word's longest prefixes, the whole word last.

        Only an automaton gives more than one step.
        """
        if self.automaton:
            return self.automaton.arrays[1][self.automaton.along(words)[:, -steps:]]
        return np.array([self._class(word) for word in words.tolist()], np.int64)[:, None]

    def _class(self, word: Sequence[int]) -> int:
        check_time()
        answer = self._function(spell(self.alphabet, word))
        whole = isinstance(answer, int | np.integer | np.bool_) and answer >= 0
        if answer is not None and not whole:
            raise InputError(
                f"the language must answer with a bool, a class or None, not {answer!r}"
            )
        return FREE if answer is None else int(answer)
