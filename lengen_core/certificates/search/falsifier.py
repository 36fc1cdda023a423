"""The search for a wrong word that knows nothing of the model's architecture, and proves nothing.

Each round doubles the work. It tries all words of one more length or so, and then, at lengths that
reach ever further, pumped words, boundary words, and variations on those with the least margin. A
word counts once the model has got it wrong on its own, in every precision that it runs in.
"""

import itertools
import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lengen_core.deadlines import OutOfTime, time_left, time_limit
from lengen_core.languages.alphabets import spell
from lengen_core.languages.specification import FREE
from lengen_core.rnn.hard_words import HardWords
from lengen_core.rnn.reading.black_box import BlackBox, Logits, Unanswered, Words, judge

_SYMBOLS_PER_EFFORT = 1_000_000
_LONGEST, _LONGEST_PARSED = 20_000, 2000
_ELITE, _CHUNK, _LISTED = 4, 2048, 2**17


@dataclass(frozen=True)
class Finding:
    """A wrong word and how it is wrong, or else None and what was tested."""

    word: str | None
    shortest: bool
    reason: str


def falsify(
    model: BlackBox,
    source: HardWords,
    min_length: int = 1,
    deadline: float = math.inf,
    effort: float = math.inf,
    pause: Callable[[float], bool] = lambda _: False,
) -> Finding:
    """Search until a word is found and shrunk, the deadline passes or the effort is spent.

    After each length `pause` is told the effort that it took, and can end the search.
    """
    search = _Search(model, source, min_length, deadline, effort)
    with suppress(OutOfTime), time_limit(time_left(deadline)):
        search.find(pause)
        search.shrink()
    if search.wrong is None:
        return Finding(None, False, search.tested())
    shortest = search.right_to >= len(search.wrong) - 1
    return Finding(spell(source.alphabet, search.wrong.tolist()), shortest, search.how)


class _Search:
    def __init__(
        self, model: BlackBox, source: HardWords, min_length: int, deadline: float, effort: float
    ) -> None:
        self.model, self.source, self.min_length = model, source, min_length
        self.deadline = source.deadline = deadline
        self.symbols_left = effort * _SYMBOLS_PER_EFFORT
        self.wrong: Words | None = None
        self.how = ""
        self.listed_to = self.right_to = min_length - 1
        """All words up to these lengths were tried, and were right."""
        self.counts, self.reached, self.doubts = Counter[str](), 0, 0
        self.faults: dict[int, str] = {}

    def find(self, pause: Callable[[float], bool]) -> None:
        """Run rounds until there is a wrong word, or no length is left to try."""
        most = _LONGEST if self.source.regular else _LONGEST_PARSED
        for level in itertools.count() if self.min_length < _LONGEST else ():
            work, tried = 2 ** min(13 + level, 18), self.counts.total()
            self._list(2 ** min(9 + level, 22), self.min_length + 16 * (level + 1))
            elite, scale = np.empty((0, 0), np.int64), 8.0
            while self.wrong is None and (scale := scale * 1.5) < min(140 * 4**level, most):
                length = self.min_length + int(scale * self.source.random.uniform(0.8, 1.2))
                if length >= (limit := self._limit()):  # close in on the model's greatest length
                    length = (self.reached + limit) // 2
                if length > self.listed_to:
                    began, count = time.process_time(), min(max(work // length, 8), 1024)
                    elite = self._attack(length, count, elite)
                    nominal = 0.01 + 3 * count * length / _SYMBOLS_PER_EFFORT
                    timed = (time.process_time() - began) * (self.symbols_left == math.inf)
                    if self.wrong is None and pause(max(nominal, timed)):
                        return
            if self.wrong is not None or (level > 12 and self.counts.total() == tried):
                return

    def shrink(self) -> None:
        """Cut out stretches while the word stays wrong, then list shorter words."""
        self.deadline = self.source.deadline = self.deadline + 0.5
        self.symbols_left = math.inf if self.deadline < math.inf else _SYMBOLS_PER_EFFORT
        while (word := self.wrong) is not None and self.right_to < len(word) - 1:
            spare = len(word) - self.min_length
            halves = {spare >> k for k in range(spare.bit_length())}
            for size in sorted(halves | {*range(1, min(spare, 6) + 1)}, reverse=True):
                places = np.unique(np.linspace(0, len(word) - size, 32).astype(int))
                self._try("cut", np.array([np.delete(word, np.s_[i : i + size]) for i in places]))
                if self.wrong is not word:
                    break
            else:
                few = self.source.size ** min(len(word) - 1, 64) <= _LISTED
                self._list(_LISTED if few else _CHUNK, len(word) - 1)
                return

    def tested(self) -> str:
        """Exactly what a search that found nothing covered."""
        parts = [f"{n:,} {kind}" for kind, n in self.counts.items() if kind != "short"]
        said = [f"{', '.join(parts)} words of length up to {self.reached:,}"] * bool(parts)
        if self.listed_to >= self.min_length:
            said.insert(0, f"every word of length {self.min_length} to {self.listed_to}")
        text = (
            f"no wrong word was found after testing {' and '.join(said)}"
            if said
            else "no word could be tested"
        )
        if self.doubts:
            text += f", but {self.doubts:,} answers were not numbers, "
            text += "or were wrong only in a batch or in one precision"
        limit = self._limit()
        if skipped := sorted(length for length in self.faults if length < limit):
            lengths = ", ".join(map(str, skipped[:8])) + ", ..." * (len(skipped) > 8)
            text += f", except at length {lengths}, where {self.faults[skipped[0]]}"
        if limit in self.faults:
            text += f"; at length {limit:,} {self.faults[limit]}"
        return text

    def _limit(self) -> int:
        """The least length that failed, beyond all that were answered."""
        return min((n for n in self.faults if n > self.reached > 0), default=2**62)

    def _list(self, most: int, longest: int) -> None:
        """Try all words of each next length, while there are no more than `most`."""
        size, before = self.source.size, self.wrong
        while (length := self.listed_to + 1) <= longest and size ** min(length, 64) <= most:
            doubts, powers = self.doubts, size ** np.arange(length - 1, -1, -1)
            for first in range(0, size**length, _CHUNK):
                numbers = np.arange(first, min(first + _CHUNK, size**length))
                self._try("short", numbers[:, None] // powers % size)
                if self.wrong is not before or length >= self._limit():
                    return
                if length in self.faults:
                    break
            self.listed_to = length
            if (self.right_to, self.doubts) == (length - 1, doubts) and length not in self.faults:
                self.right_to = length

    def _attack(self, length: int, count: int, elite: Words) -> Words:
        """Try words of one length, and return those of each class that came nearest to failing."""
        source, seeds = self.source, [tuple(word) for word in elite.tolist()]
        words = source.pumped(length, count)
        tried = [(words, *self._try("pumped", words))]
        for step in range(5):
            words, margins, classes = (np.concatenate(part) for part in zip(*tried, strict=True))
            if self.wrong is not None or length in self.faults:
                break
            distinct = np.unique(margins, return_index=True)[1]  # by rising margin
            best = np.concatenate(
                [distinct[classes[distinct] == c][:_ELITE] for c in np.unique(classes[distinct])]
            )
            elite = words[best]
            if step == 0:
                kind, words = "boundary", source.boundary(length, count, words)
            elif step == 1 and seeds:
                kind, words = "margin-guided", source.pumped(length, count // 4, seeds)
            else:
                kind, words = "margin-guided", source.mutated(elite, count // 4)
            tried = [(elite, margins[best], classes[best]), (words, *self._try(kind, words))]
        return elite

    def _try(self, kind: str, words: Words) -> tuple[Logits, Words]:
        """Each word's margin and class. A wrong word is confirmed and kept."""
        if self.symbols_left <= 0:
            raise OutOfTime
        length = words.shape[1]
        self.symbols_left -= words.size + len(words)
        try:
            logits = self.model.logits(words, self.deadline)
        except Unanswered as fault:
            self.faults[length] = str(fault)
            return np.full(len(words), np.inf), np.full(len(words), FREE)
        # Only the whole word counts, but the answers on the way suggest which prefixes to try.
        hinted = self.source.regular and kind != "short"
        logits = logits[:, -max(length - self.min_length + 1 if hinted else 1, 1) :]
        classes = self.source.classes(words, logits.shape[1])
        margins, wrong = judge(logits, classes)
        self.counts[kind] += len(words)
        self.reached = max(self.reached, length)
        rows, steps = np.nonzero(wrong)
        early, clear = np.lexsort((margins[wrong], steps)), np.argsort(margins[wrong])
        for at in dict.fromkeys(
            [*early[:2], *clear[:2], *np.flatnonzero(steps == wrong.shape[1] - 1)[:4]]
        ):
            row, step = rows[at], steps[at]
            if self._confirm(words[row, : length - wrong.shape[1] + step + 1], classes[row, step]):
                break
        else:
            self.doubts += int((wrong | np.isnan(margins))[:, -1].sum())
        return margins[:, -1], classes[:, -1]

    def _confirm(self, word: Words, expected: int) -> bool:
        try:
            answers = self.model.alone(word, self.deadline)
        except Unanswered:
            return False
        logits = np.array([*answers.values()])
        if not judge(logits, np.full(len(logits), expected))[1].all():
            return False
        given = int(logits[0].argmax())
        does = f"answers class {given} on a word of class {expected}"
        if max(logits.shape[1] - 1, expected) == 1:
            does = f"{'accepts a word outside' if given else 'rejects a word in'} the language"
        precisions = f"wrong in {' and '.join(answers)}"
        shown = [f"{value:.3g}" for value in logits[0, -self.model.classes :][:12]]
        self.wrong, self.how = (
            word,
            (
                f"the model {does}: at length {len(word):,}, run alone, it gives the "
                f"logit{'s' * (len(shown) > 1)} {', '.join(shown)} ({precisions})"
            ),
        )
        return True
