"""The automaton that a model has learned, and how far the model keeps to it.

The model labels every short word, and the interpolator fits the smallest automaton to the labels up
to each length. The last fit is verified against the model. While that gives a counterexample, the
model labels the words around it too, and the interpolator fits again.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lengen_core.certificates.checker.certificate import Certificate
from lengen_core.certificates.question import Model, Question
from lengen_core.certificates.result import Verification
from lengen_core.certificates.verification import require_limits, verify
from lengen_core.deadlines import OutOfTime, deadline_after, loading, time_left, time_limit
from lengen_core.display import Summarised
from lengen_core.errors import InputError
from lengen_core.interpolator import learn_dfa
from lengen_core.languages.alphabets import as_alphabet, encode, spell
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Classes
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.weights import read_own

if TYPE_CHECKING:
    from lengen_core.rnn.reading.black_box import BlackBox

Word = tuple[int, ...]
_FITTING = 3.0
"""Seconds for a fit after a counterexample. It need not be the smallest."""
_MOST_WORDS, _LONGEST = 5000, 12
"""Every word is labelled, up to the last length that has no more than so many."""
_LONGEST_USED, _PATIENCE = 64, 3
"""Refining ends at a longer counterexample, or after so many fits that get no further."""


@dataclass(frozen=True, repr=False)
class Extraction(Summarised):
    """An automaton for a model, and how far it holds. It is true only if it is proved equal."""

    automaton: Automaton
    sizes: dict[int, int]
    """By length: the fewest states of any automaton that agrees with the model up to there."""
    verification: Verification
    """Of the model against the automaton, on the non-empty words."""
    fitted_to: int
    """The length of the longest word that the automaton was fitted to."""

    def __bool__(self) -> bool:
        return bool(self.verification)

    @property
    def states(self) -> int:
        """The automaton's."""
        return self.automaton.states

    @property
    def verdict(self) -> Literal["proved", "refuted", "unknown"]:
        """On whether the model and the automaton are equal."""
        return self.verification.verdict

    @property
    def counterexample(self) -> str | None:
        """A word on which the model leaves the automaton."""
        return self.verification.counterexample

    @property
    def right_up_to(self) -> int | None:
        """Short of a proof, the length up to which the two agree on every word."""
        return self.verification.right_up_to

    @property
    def certificate(self) -> Certificate | None:
        """The proof that they are equal."""
        return self.verification.certificate

    def summary(self) -> list[str]:
        """The automaton's size and reach, the verdict on it, and the sizes by length."""
        reach = f"agrees with the model up to length {self.right_up_to or 0:,}"
        size = f"an automaton of {self.states:,} state{'s' * (self.states > 1)}"
        sizes = ", ".join(f"{states:,} at {length}" for length, states in self.sizes.items())
        return [
            f"{size} {'is proved equal to the model' if self else reach}",
            *self.verification.summary(),
            f"states of the smallest automaton, by length: {sizes}",
        ]

    def picture(self) -> Automaton:
        """The automaton."""
        return self.automaton


def extract(
    model: Model,
    alphabet: Iterable[str] | None = None,
    *,
    timeout: float = 60.0,
    bos: str | None = None,
    eos: str | None = None,
) -> Extraction:
    """An automaton that is proved equal to a model, or else the small one that holds the longest.

    The model is as for `verify`, and only a module needs an `alphabet`. An automaton of c states is
    small if it holds up to length 2c - 2, which is enough to tell it from all others no larger.
    Of those, the one returned holds over the most lengths beyond the ones that it was fitted to.
    """
    require_limits(timeout=timeout)
    with loading(extract):
        from lengen_core.rnn.reading.black_box import BlackBox
    model = read_own(model) if isinstance(model, str | os.PathLike) else model
    own = model.alphabet if isinstance(model, Network | BlackBox) else ()
    if alphabet is None and not own:
        raise InputError('extract needs the alphabet of a module, such as "01"')
    letters = as_alphabet(alphabet or [s for s in own if s not in (bos, eos)])
    model = Question(None, "agreement", 1, bos, eos, letters).read(model)
    box = BlackBox(model, letters, markers=(bos, eos)) if isinstance(model, Network) else model
    with time_limit(timeout):
        labels, fits = dict[Word, int](), list[Extraction]()
        sizes = _fit_each_length(box, labels, fits, deadline_after(timeout / 3))
        with suppress(OutOfTime):
            _refine(model, box, labels, fits)
    return replace(max(fits, key=_merit), sizes=sizes)


def _merit(fit: Extraction) -> tuple[bool, bool, int, int]:
    reach = fit.right_up_to or 0
    return bool(fit), 2 * fit.states - 2 <= reach, reach - fit.fitted_to, -fit.states


def _fit_each_length(
    box: "BlackBox", labels: dict[Word, int], fits: list[Extraction], deadline: float
) -> dict[int, int]:
    """Label the short words. Keep each length's fit, with the first word that it gets wrong."""
    size, sizes, automata = len(box.alphabet), dict[int, int](), dict[Automaton, int]()
    for length in range(1, _LONGEST + 1):
        if length > 1 and size**length > _MOST_WORDS:
            break
        try:
            labels |= _labelled(box, np.ndindex((size,) * length), deadline)
        except (OutOfTime, InputError):
            if length == 1:
                raise
            break
        sizes[length] = (fit := _smallest(box, labels, None)).states
        automata.setdefault(fit, length)
    automata[fit] = automata.pop(fit)  # the last is the one to verify
    for automaton, length in automata.items():
        fits.append(Extraction(automaton, {}, _compared(box, automaton, labels), length))
    return sizes


def _refine(
    model: "Network | BlackBox", box: "BlackBox", labels: dict[Word, int], fits: list[Extraction]
) -> None:
    """Verify the last fit, and fit again after each counterexample."""
    deadline, (bos, eos), reached = deadline_after(None), box.markers, list[int]()
    while (seconds := time_left(deadline)) > 0.1:
        found = verify(model, fits[-1].automaton, timeout=0.8 * seconds, bos=bos, eos=eos)
        if found.verdict == "unknown" and (found.right_up_to or 0) < (fits[-1].right_up_to or 0):
            return
        fits[-1] = replace(fits[-1], verification=found)
        word = tuple(encode(box.alphabet, found.counterexample or ""))
        reached.append(fits[-1].right_up_to or 0)
        stalled = len(reached) - 1 - reached.index(max(reached)) >= _PATIENCE
        if stalled or not 0 < len(word) <= _LONGEST_USED:
            return
        labels |= _labelled(box, _around(word, len(box.alphabet)), deadline)
        automaton = _smallest(box, labels, min(time_left(deadline) / 8, _FITTING))
        fits.append(Extraction(automaton, {}, _compared(box, automaton, labels), len(word)))


def _around(word: Word, symbols: int) -> Iterator[Word]:
    """Each prefix, alone or with one more symbol, and then each suffix."""
    for cut, extra in product(range(len(word) + 1), [(), *np.ndindex(symbols)]):
        yield from (word[:cut] + extra + word[rest:] for rest in range(len(word) + 1))


def _labelled(box: "BlackBox", words: Iterable[Word], deadline: float) -> dict[Word, int]:
    """The model's class for each non-empty word."""
    from lengen_core.rnn.reading.black_box import Unanswered

    labels = dict[Word, int]()
    for length, group in groupby(sorted(set(words) - {()}, key=lambda w: (len(w), w)), len):
        try:
            logits = box.logits(np.array(alike := list(group)), deadline)[:, -1]
        except Unanswered as fault:
            if labels:  # it has a greatest length
                break
            raise InputError(f"on words of length {length}, {fault}") from None
        if np.isnan(logits).any():
            raise InputError(f"on a word of length {length}, the model's output is not a number")
        labels.update(zip(alike, logits.argmax(1).tolist(), strict=True))
    return labels


def _smallest(box: "BlackBox", labels: dict[Word, int], timeout: float | None) -> Automaton:
    """The interpolator's fit. The empty word has no label, so it takes the one that costs least."""
    pairs = [([box.alphabet[i] for i in word], label) for word, label in labels.items()]
    # With that label a sample of all short words is complete, and needs no search.
    empty: list[Any] = (
        [[([], c)] for c in sorted(set(labels.values()))] if timeout is None else [[]]
    )
    fits = (learn_dfa(Sample.of(pairs + own, box.alphabet), timeout).program for own in empty)
    least: list[Automaton] = [fit.minimise() for fit in fits if fit]
    best = min(least, key=lambda fit: fit.states)
    several = Classes(best.alphabet, best.transitions, tuple(int(c or 0) for c in best.outputs))
    return several if box.classes > 2 else best


def _compared(box: "BlackBox", automaton: Automaton, labels: dict[Word, int]) -> Verification:
    """What the labels alone say of an automaton. They begin with all short words, in order."""
    size, listed, number = len(box.alphabet), 0, 0
    for word, label in labels.items():
        if (own := automaton.output(text := spell(box.alphabet, word))) != label:
            how = f"the model gives class {label} where the automaton gives {int(own or 0)}"
            fields: dict[str, Any] = {"right_up_to": listed, "wrong_at": len(word)}
            return Verification("refuted", how, text, len(word) == listed + 1, **fields)
        if len(word) == listed + 1 and (number := number + 1) == size ** len(word):
            listed, number = len(word), 0
    return Verification("unknown", "the time ran out before it was verified", right_up_to=listed)
