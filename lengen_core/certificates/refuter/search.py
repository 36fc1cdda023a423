"""What the strategies share: testing words, and confirming and shrinking a wrong one.

Words are arrays of symbol numbers. One counts once PyTorch has got it wrong on its own, in every
precision that the model runs in. Only trying all shorter words can show that it is the shortest.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.product import Array, Integers
from lengen_core.deadlines import OutOfTime
from lengen_core.rnn.labels import Labels

_CHUNK, _MOST_LISTED, _SHRINKING = 2048, 2**22, 4_000_000
"""Words in a batch and of one length, and symbols that shrinking may read."""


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

    labels: Labels
    min_length: int
    budget: Budget
    clear: float
    """The least margin in `answers` at which PyTorch is taken to agree."""
    listable: float
    """The most words of one length that are tried to show that a longer one is the shortest."""

    def answers(self, words: Integers, steps: int) -> Answers:
        """The answers on up to so many steps, charged to the budget. It raises `Failed`."""

    def confirm(self, word: Integers) -> str | None:
        """How PyTorch gets the word wrong, if it does in every precision. It raises `Failed`."""

    def spell(self, word: Integers) -> str:
        """The word as the user writes it."""


class Refuter:
    """The shortest wrong word so far, and what has been tested."""

    def __init__(self, target: Target, seed: int = 0) -> None:
        self.target, self.budget, self.seed = target, target.budget, seed
        self.symbols, self.min_length = len(target.labels.alphabet), target.min_length
        self.word: Integers | None = None
        self.how = ""
        self.listed_to = self.right_to = self.min_length - 1
        """All words up to these lengths were tried, and were clearly right."""
        self.checked_to: int | None = None
        self.check = ""
        """The length up to which a strategy has checked every word in float64, and how."""
        self.tested, self.reached, self.doubts = Counter[str](), 0, 0
        self.faults: dict[int, str] = {}
        self.unconfirmed = ""

    def test(self, kind: str, words: Integers, *, prefixes: bool = True) -> tuple[Array, Integers]:
        """Each word's margin and class, for words of one length. A wrong one is confirmed and kept.

        Only the answer on a whole word counts, but those on the way suggest `prefixes` to try.
        """
        length = words.shape[1]
        try:
            steps = max(length - self.min_length + 1, 1) if prefixes else 1
            margins, wrong, classes = self.target.answers(words, steps)
        except Failed as fault:
            self.faults[length] = str(fault)
            return np.full(len(words), np.inf), np.full(len(words), -1)
        self.count(kind, len(words), length)
        rows, early = np.nonzero(wrong)
        ends = length - wrong.shape[1] + early + 1
        first, clearest = np.lexsort((margins[wrong], ends)), np.argsort(margins[wrong])
        chosen = dict.fromkeys([*first[:2], *clearest[:2], *np.flatnonzero(ends == length)[:4]])
        if not any(self.confirm(words[rows[at], : ends[at]]) for at in chosen):
            self.doubts += int((wrong | np.isnan(margins))[:, -1].sum())
        return margins[:, -1], classes[:, -1]

    def count(self, kind: str, words: int, length: int) -> None:
        """Note that some words were tested, for the `reason`."""
        self.tested[kind] += words
        self.reached = max(self.reached, length)

    def confirm(self, word: Integers) -> bool:
        """Whether PyTorch gets the word wrong. It is then kept."""
        try:
            how = self.target.confirm(word)
        except Failed as fault:
            self.unconfirmed = str(fault)
            return False
        if how:
            self.word, self.how = word, how
            if len(word) <= (self.checked_to or -1):  # the module is not what the check took it for
                self.checked_to = None
        return bool(how)

    def shrink(self) -> None:
        """Cut stretches out of the wrong word while it stays wrong, then list shorter words."""
        shorter: list[Integers] = []
        with suppress(OutOfTime, Failed):
            shorter.extend(self._cuts())
        with suppress(OutOfTime):
            for word in [*shorter[:-4:-1], *shorter[:-3][:1]]:  # the last are the closest calls
                if self.confirm(word):
                    break
            if self.word is not None and self.checked_to is None:
                few = self.symbols ** min(len(self.word) - 1, 64) <= self.target.listable
                for _ in short_words(self, self.target.listable if few else _CHUNK):
                    self.budget.check()

    def _cuts(self) -> Iterator[Integers]:
        """Ever shorter words that seem wrong."""
        word, symbols, floor = self.word, _SHRINKING, max(self.right_to, self.checked_to or -1)
        while word is not None and len(word) > floor + 1:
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

    @property
    def counterexample(self) -> str | None:
        """The wrong word, spelt out."""
        return None if self.word is None else self.target.spell(self.word)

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
            said.insert(0, f"every word of length {self.min_length} to {self.listed_to}")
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


def short_words(refuter: Refuter, most: float = _MOST_LISTED) -> Iterator[None]:
    """The strategy of trying all words of each next length, while there are no more than `most`."""
    size, known = refuter.symbols, refuter.word
    for length in range(refuter.listed_to + 1, refuter.min_length + 256):
        if size ** min(length, 64) > most or (known is not None and length >= len(known)):
            return
        clear, doubts, powers = True, refuter.doubts, size ** np.arange(length - 1, -1, -1)
        for first in range(0, size**length, _CHUNK):
            numbers = np.arange(first, min(first + _CHUNK, size**length))
            margins, _ = refuter.test("short", numbers[:, None] // powers % size, prefixes=False)
            clear &= bool(np.all(margins >= refuter.target.clear))
            if refuter.word is not known or length >= refuter.limit:
                return
            if length in refuter.faults:
                break
            if size**length > _CHUNK / 4:  # the first lengths cost less than a turn is worth
                yield
        refuter.listed_to = length
        if clear and (refuter.right_to, refuter.doubts) == (length - 1, doubts):
            refuter.right_to += length not in refuter.faults
