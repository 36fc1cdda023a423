"""What the strategies share: testing words, and confirming and shrinking a wrong one.

Words are arrays of symbol numbers. One counts once PyTorch has got it wrong on its own, in every
precision that the model runs in. Only trying all shorter words can show that it is the shortest.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.product import Array, Integers
from lengen_core.deadlines import OutOfTime
from lengen_core.languages.alphabets import powers, separator
from lengen_core.rnn.labels import Labels
from lengen_core.rnn.reading.graphs.graph import Graph

_SHRINKING, _PLOTTED = 4_000_000, 400
"""Symbols that shrinking may read, and prefixes of the wrong word whose margins are kept."""


class Failed(Exception):
    """The model gives no answer on words of some length."""


class Answers(NamedTuple):
    """Arrays (words, steps), on the longest prefixes of some words. The whole word is last."""

    margins: Array
    """By how much the right class leads; infinite where any is right."""
    wrong: NDArray[np.bool_]
    classes: Integers


class Target(Protocol):
    """A model with its claim, as every strategy may use it."""

    min_length: int
    budget: Budget
    clear: float
    """The least margin in `answers` at which PyTorch is taken to agree."""
    markers: tuple[str, ...]
    """Those that stand in its words as symbols, and are no part of the user's word."""
    graph: Graph | None
    """The model's step, once it has been read. It may be a quicker way to the answers."""

    @property
    def labels(self) -> Labels:
        """The right answers."""

    @property
    def word_cost(self) -> float:
        """The effort that each word takes, in a list of all words of a length."""

    def answers_prefixes(self, lengths: list[int]) -> bool:
        """Whether `answers` on the last of these lengths also gives those on the others."""

    def answers(self, words: Integers, steps: int, listed: bool = False) -> Answers:
        """The answers on up to so many steps, charged to the budget. It raises `Failed`.

        `listed` words are part of a list of all words, which are to be called right.
        """

    def confirm(self, word: Integers) -> str | None:
        """How PyTorch gets the word wrong, if it does in every precision. It raises `Failed`."""


class Refuter:
    """The shortest wrong word so far, and what has been tested."""

    def __init__(self, target: Target) -> None:
        self.target, self.budget = target, target.budget
        self.symbols, self.min_length = len(target.labels.alphabet), target.min_length
        self.word: Integers | None = None
        self.how = ""
        self.listed_to = self.right_to = self.min_length - 1
        """All words up to these lengths were tried, and are known to be right."""
        self.looks_ahead = False
        """Whether an answer on the way was seen to depend on later symbols."""
        self.checked_to: int | None = None
        self.check = ""
        """The length up to which a strategy has checked every word in float64, and how."""
        self.tested, self.reached, self.doubts = Counter[str](), 0, 0
        self.faults: dict[int, str] = {}
        self.unconfirmed = ""

    def test(self, kind: str, words: Integers, steps: int | None = None) -> Answers:
        """The answers on words of one length. A wrong one is confirmed and kept.

        Answers on the way to a whole word, all or in a list the last `steps`, suggest prefixes.
        """
        length = words.shape[1]
        try:
            every = max(length - self.min_length + 1, 1)
            answers = self.target.answers(words, steps or every, listed=steps is not None)
        except Failed as fault:
            self.faults[length], shape = str(fault), (len(words), 1)
            return Answers(np.full(shape, np.inf), np.zeros(shape, bool), np.full(shape, -1))
        margins, wrong, _ = answers
        self.count(kind, len(words), length)
        rows, early = np.nonzero(wrong)
        ends = length - wrong.shape[1] + early + 1
        first, clearest = np.lexsort((margins[wrong], ends)), np.argsort(margins[wrong])
        chosen = dict.fromkeys([*first[:2], *clearest[:2], *np.flatnonzero(ends == length)[:4]])
        if not any(self.confirm(words[rows[at], : ends[at]]) for at in chosen):
            self.doubts += int((wrong | np.isnan(margins))[:, -1].sum())
        return answers

    def count(self, kind: str, words: int, length: int) -> None:
        """Note that some words were tested, for the `reason`."""
        self.tested[kind] += words
        self.reached = max(self.reached, length)

    def confirm(self, word: Integers, *, cut: bool = True) -> bool:
        """Whether PyTorch gets the word wrong, or else what `cut` leaves of it. That is kept.

        In a chaotic network two precisions part on a long word, and may agree on a shorter one.
        """
        try:
            how = self.target.confirm(word)
        except Failed as fault:
            self.unconfirmed, shorter = str(fault), self._cut(word) if cut else []
            return bool(shorter) and self.confirm(shorter[-1], cut=False)
        if how and (self.word is None or len(word) < len(self.word)):
            self.word, self.how = word, how
            self.right_to = min(self.right_to, len(word) - 1)
            if len(word) <= (self.checked_to or -1):  # the module is not what the check took it for
                self.checked_to = None
        return bool(how)

    def shrink(self) -> None:
        """Cut stretches out of the wrong word while it stays wrong."""
        shorter = [] if self.word is None else self._cut(self.word)
        with suppress(OutOfTime):
            for word in [*shorter[:-4:-1], *shorter[:-3][:1]]:  # the last are the closest calls
                if self.confirm(word, cut=False):
                    break

    def known_right(self, length: int) -> None:
        """Note that a horizon covers the words up to this length."""
        self.right_to = max(self.right_to, length)

    def _cut(self, word: Integers) -> list[Integers]:
        """Ever shorter words that seem wrong, as many as there is time for."""
        shorter: list[Integers] = []
        with suppress(OutOfTime, Failed):
            shorter.extend(self._cuts(word))
        return shorter

    def _cuts(self, word: Integers) -> Iterator[Integers]:
        symbols, floor = _SHRINKING, max(self.right_to, self.checked_to or -1)
        while len(word) > floor + 1:
            spare = len(word) - self.min_length
            halves = {spare >> k for k in range(spare.bit_length())}
            for size in sorted(halves | {*range(1, min(spare, 6) + 1)}, reverse=True):
                self.budget.check()
                places = np.unique(np.linspace(0, len(word) - size, 32).astype(int))
                if (symbols := symbols - len(places) * len(word)) < 0:
                    return
                kept = np.arange(len(word) - size)
                trials = word[kept + size * (kept >= places[:, None])]
                wrong = self.target.answers(trials, spare - size + 1).wrong
                if wrong.any():
                    step, row = np.argwhere(wrong.T)[0]
                    yield (word := trials[row, : len(kept) - wrong.shape[1] + step + 1])
                    break
            else:
                return

    def findings(self) -> dict[str, Any]:
        """The fields of a `Verification` that tell of the wrong word and of the right lengths."""
        markers, alphabet = self.target.markers, self.target.labels.alphabet
        fields: dict[str, Any] = {"checked_to": self.checked_to, "shortest": self.shortest}
        if self.right_to >= self.min_length or self.min_length - len(markers) == 1:
            fields["right_up_to"] = self.right_to - len(markers)
        fields["min_length"] = self.min_length - len(markers)
        if self.word is not None:
            word = [alphabet[i] for i in self.word.tolist() if alphabet[i] not in markers]
            between = separator(tuple(symbol for symbol in alphabet if symbol not in markers))
            fields |= {"counterexample": between.join(word), "wrong_at": len(word)}
            fields |= {"family": powers(word, between), "margins": self._margins(self.word)}
        return fields

    def _margins(self, word: Integers) -> dict[int, float]:
        """Those after some prefixes on which anything is asked, as far as there is time."""
        found, first = dict[int, float](), max(self.min_length, min(len(word), 1))
        with suppress(OutOfTime, Failed):
            row = self.target.answers(word[None], len(word) - first + 1).margins[0]
            found = dict(enumerate(row.tolist(), len(word) - len(row) + 1))
            for length in np.unique(np.linspace(first, len(word), 24, dtype=int)).tolist():
                if length not in found:  # the model answers only a whole word
                    found[length] = self.target.answers(word[None, :length], 1).margins.item()
        lengths = sorted(length for length, margin in found.items() if math.isfinite(margin))
        kept = lengths[:: -(1 + len(lengths) // _PLOTTED)][::-1]
        return {length - len(self.target.markers): found[length] for length in kept}

    @property
    def shortest(self) -> bool:
        """Whether there is a wrong word, and every shorter one is right."""
        return self.word is not None and self.right_to >= len(self.word) - 1

    @property
    def limit(self) -> float:
        """The least length at which the model failed, beyond all that it answered."""
        return min((n for n in self.faults if n > self.reached > 0), default=math.inf)

    @property
    def reason(self) -> str:
        """How the word is wrong, or else exactly what was tested."""
        found = self.how or self._coverage()
        return found if self.checked_to is None else f"{found}. It is {self.check}"

    def _coverage(self) -> str:
        parts = [f"{n:,} {kind}" for kind, n in self.tested.items() if kind != "short"]
        said = [f"{', '.join(parts)} words of length up to {self.reached:,}"] * bool(parts)
        if self.listed_to >= self.min_length:
            first, last = (n - len(self.target.markers) for n in (self.min_length, self.listed_to))
            said.insert(0, f"every word of length {first} to {last}")
        text = f"no wrong word was found after testing {' and '.join(said)}"
        text = text if said else "no word could be tested"
        if self.unconfirmed:
            text += f", but {self.unconfirmed}"
        elif self.doubts:
            text += f", but {self.doubts:,} answers were not numbers, "
            text += "or were wrong only in a batch or in one precision"
        if skipped := sorted(length for length in self.faults if length < self.limit):
            lengths = ", ".join(map(str, skipped[:8])) + ", ..." * (len(skipped) > 8)
            text += f", except at length {lengths}, where {self.faults[skipped[0]]}"
        if self.limit < math.inf:
            text += f"; at length {self.limit:,} {self.faults[int(self.limit)]}"
        return text
