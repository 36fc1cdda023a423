"""Learning an automaton where some labels are wrong.

Heuristics propose automata of each size, and their errors are counted on the whole sample. The
answer is the smallest within a given number of errors, or the one that describes the labels most
briefly. The exhaustive search then tries the smaller sizes with as many errors, and only it makes
an answer `optimal`.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lengen_core.deadlines import OutOfTime, deadline_after, expired, time_left
from lengen_core.errors import InputError
from lengen_core.interpolator.automata.candidates import Candidates
from lengen_core.interpolator.automata.descriptions import Hypothesis, label_bits
from lengen_core.interpolator.automata.identify import (
    SLICE,
    greedy_fit,
    is_out_of_reach,
    smallest_fit,
    steps_per_slice,
)
from lengen_core.interpolator.automata.ties import settle_tie
from lengen_core.interpolator.system import Interpolation
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Classes

PROOF_STEPS = 25 * SLICE
"""What the exhaustive search may spend when description length chose the answer."""
_FAR_LARGER, _FEW_ERRORS = 2, 0.1
_FEWEST_STATES, _FEWEST_UNIQUE, _FEWEST_WORDS = 6, 16, 100


def learn_despite_errors(
    sample: Sample, max_errors: int | None, timeout: float | None
) -> Interpolation[Any]:
    """The smallest automaton that contradicts at most `max_errors` labels, or as many as pay."""
    deadline = deadline_after(timeout)
    candidates = _propose(sample, deadline_after(time_left(deadline) * 2 / 3))
    if max_errors is None:
        best = candidates.shortest()
        return _least(sample, best, len(sample.contradicted(best)), deadline, PROOF_STEPS)
    agreed, (nodes, labels) = _majority(sample), sample.votes()
    if (forced := np.count_nonzero(agreed.labels[nodes] != labels)) > max_errors:
        raise InputError(f"words with two labels alone make {forced:,} errors; allow as many")
    if not candidates.has_convincing(max_errors):  # let the rule overrule what labels it may
        rule, amended = candidates.shortest(), agreed.labels.copy()
        overruled = agreed.contradicted(rule)[: max_errors - forced]
        amended[overruled] = sample.answers(rule)[overruled]
        soon = deadline_after(time_left(deadline) / 2)
        candidates.offer(greedy_fit(s, soon) for s in (replace(agreed, labels=amended), agreed))
    within = candidates.smallest(max_errors)
    assert within is not None
    return _least(sample, within, max_errors, deadline, math.inf)


def _propose(sample: Sample, deadline: float) -> Candidates:
    """What the heuristics find by the deadline, and at least an automaton with one state."""
    candidates = _constant(sample)
    with suppress(OutOfTime):
        candidates.offer([greedy_fit(_majority(sample), 0)])
        candidates.follow_positives(deadline_after(time_left(deadline) / 3), noisy=True)
        candidates.anneal(deadline)
    return candidates


def learn_doubting(sample: Sample, timeout: float | None) -> Interpolation[Any]:
    """`learn_dfa`, with a far smaller automaton that makes a few errors if a short search finds it.

    Fitting wrong labels leaves choices open, so a small answer that is unique is left alone.
    """
    candidates = Candidates(sample)
    found = smallest_fit(candidates, deadline_after(timeout))
    with suppress(OutOfTime):
        found = settle_tie(sample, found)
    states, fewest = found.complexity or 0, _FEWEST_UNIQUE if found.unique else _FEWEST_STATES
    if found.program is None or states < fewest or len(sample) < _FEWEST_WORDS:
        return found
    with suppress(OutOfTime):
        if not candidates.annealed:
            candidates = _constant(sample)
            candidates.anneal(math.inf, efforts=(0.3, 0.3, 0.6))
        rule = candidates.shortest()
        errors = len(sample.contradicted(rule))
        few = errors <= _FEW_ERRORS * (len(sample) + len(sample.repeats))
        shorter = label_bits(sample, rule) < label_bits(sample, found.program)
        if errors and few and shorter and states >= _FAR_LARGER * rule.states:
            return replace(found, simpler=answer_with(sample, rule, 1))
    return found


def answer_with(sample: Sample, automaton: Hypothesis, lower_bound: int) -> Interpolation[Any]:
    """An automaton as an answer, with the labels that it contradicts."""
    wrong, states = sample.contradicted(automaton), automaton.states
    suspects = tuple(sample.spell(np.unique(wrong).tolist()))
    return Interpolation(
        automaton, states, states == lower_bound, lower_bound, errors=len(wrong), suspects=suspects
    )


def _least(
    sample: Sample, best: Hypothesis, errors: int, deadline: float, steps: float
) -> Interpolation[Any]:
    """`best`, unless the exhaustive search finds a smaller automaton within so many errors."""
    from lengen_core.interpolator.automata.red_blue import EXHAUSTED, FOUND, Search

    bound, allowed = 1, time_left(deadline)
    with suppress(OutOfTime):
        tree = Search(sample, errors)
        while (bound := tree.limit) < best.states and tree.steps < steps and not expired(deadline):
            outcome = tree.run(steps_per_slice(sample))
            if outcome == FOUND:
                best = tree.automaton()
            elif outcome == EXHAUSTED and tree.limit < tree.capacity:
                tree.restart(tree.limit + 1)
            elif outcome == EXHAUSTED or (
                time_left(deadline) < allowed / 2 and is_out_of_reach(sample, best, tree.limit)
            ):
                break
    return answer_with(sample, best, bound)


def _constant(sample: Sample) -> Candidates:
    """Candidates that start with the automaton which gives every word the commonest label."""
    candidates, row = Candidates(sample), (0,) * len(sample.alphabet)
    commonest = int(np.bincount(sample.votes()[1], minlength=1).argmax())
    candidates.offer([Classes(sample.alphabet, (row,), (commonest,)).narrowed()])
    return candidates


def _majority(sample: Sample) -> Sample:
    """Each word once, with its commonest label."""
    if not len(sample.repeats):
        return sample
    pairs, counts = np.unique(np.column_stack(sample.votes()), axis=0, return_counts=True)
    nodes, commonest = pairs[np.argsort(counts, kind="stable")].T
    labels = sample.labels.copy()
    labels[nodes] = commonest
    return Sample(sample.alphabet, sample.children, labels)
