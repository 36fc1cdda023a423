"""The automaton that best explains a sample, which need not be the smallest that fits.

Labels refute an automaton only where a negative word happens to show its fault. Positive words say
more, if they were drawn from the language: an automaton that accepts words which never occur makes
those that do less likely. So fits are weighed by their own bits plus those of the positive words.
"""

import math
from dataclasses import dataclass
from typing import Any

from lengen_core.deadlines import TIMEOUT, deadline_after, time_left
from lengen_core.errors import InputError
from lengen_core.interpolator.automata.descriptions import (
    Hypothesis,
    is_convincing,
    label_bits,
    positive_bits,
)
from lengen_core.interpolator.automata.noise import answer_with
from lengen_core.interpolator.classes import allows_errors, learn
from lengen_core.interpolator.system import Interpolation
from lengen_core.languages.dfa import DFA
from lengen_core.languages.sample import Sample

SEARCH_SHARE = 0.2
"""The share of its time that the search for the smallest fit gets, once a proposal convinces."""


@dataclass(frozen=True)
class Explanation:
    """The automaton chosen, with the words whose labels it contradicts, and `learn`'s answer."""

    automaton: Hypothesis
    suspects: tuple[str, ...]
    smallest: Interpolation[Any]
    bits_saved: float
    """How much more briefly it describes the sample than the smallest fit does."""


def explain(
    sample: Sample,
    timeout: float | None = TIMEOUT,
    *,
    max_errors: int | None = None,
    noisy: bool = False,
    positives: bool = True,
) -> Explanation:
    """Of `learn`'s answer and the fits that the positive words suggest, the briefest.

    A fit that is large enough to know the labels by rote is never preferred. Without `positives`,
    or with more than two classes, the answer is `learn`'s.
    """
    lenient, deadline = allows_errors("dfa", max_errors, noisy), deadline_after(timeout)
    allowed = math.inf if noisy else max_errors or 0
    fits = _suggested(sample, allowed, time_left(deadline) / 2) if positives else []
    if fits and not lenient:
        deadline = deadline_after(SEARCH_SHARE * min(time_left(deadline), TIMEOUT))
    smallest = learn(sample, timeout=time_left(deadline), max_errors=max_errors, noisy=noisy)
    for dfa in fits:
        if not noisy and dfa.states < (smallest.complexity or math.inf):
            smallest = answer_with(sample, dfa, smallest.lower_bound)
    if (least := smallest.program) is None:
        raise InputError("the timeout passed before any automaton was found; allow more time")
    if not fits:
        return Explanation(least, smallest.suspects, smallest, 0.0)
    bits = {dfa: sample_bits(sample, dfa) for dfa in (least, *fits)}
    best = min(bits, key=bits.__getitem__)
    suspects = answer_with(sample, best, 1).suspects
    return Explanation(best, suspects, smallest, bits[least] - bits[best])


def _suggested(sample: Sample, errors: float, seconds: float) -> list[DFA]:
    """The convincing proposals that make at most so many errors."""
    from lengen_core.interpolator.automata.positives import proposals

    found = dict.fromkeys(proposals(sample, deadline_after(seconds), errors > 0))
    return [d for d in found if is_convincing(sample, d) and len(sample.contradicted(d)) <= errors]


def sample_bits(sample: Sample, dfa: DFA) -> float:
    """A minimal automaton, its errors, and the positive words given their lengths."""
    return label_bits(sample, dfa) + positive_bits(sample, dfa)
