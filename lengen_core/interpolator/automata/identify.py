"""The smallest automaton that fits a sample.

A complete sample D_N needs no search. Call two words *similar* if they agree on every suffix that
keeps both within length N. Going through words in shortlex order and making a state of each that is
similar to no earlier state gives pairwise dissimilar words, which every fitting automaton must keep
apart; and sending each other word to any similar state fits the sample.

For a sparse sample the problem is NP-hard, and `red_blue` searches with a growing limit on the
number of states. If that is slow, heuristics supply a fit to fall back on; only the search makes a
fit `optimal`.
"""

import math
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lengen_core.deadlines import (
    GRACE,
    TIMEOUT,
    OutOfTime,
    check_time,
    deadline_after,
    expired,
    paced,
    time_left,
)
from lengen_core.interpolator.automata.candidates import Candidates
from lengen_core.interpolator.automata.descriptions import Hypothesis, is_convincing
from lengen_core.interpolator.automata.prefixes import decide_by_prefix
from lengen_core.interpolator.system import Interpolation
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Classes

SLICE = 2_000_000
"""Steps between two looks at the clock: about a hundredth of a second."""
_OUT_OF_REACH = 4
"""Each limit takes several times as long as the last, so this many more are out of reach."""


def learn_dfa(sample: Sample, timeout: float | None = TIMEOUT) -> Interpolation[Any]:
    """A complete automaton with the fewest states that fits `sample`, and whether another does.

    If `timeout` seconds pass first, the answer is the smallest automaton found, with a lower bound
    and `optimal` false. A sample with more than two classes gives `Classes`, and any other a `DFA`.
    """
    return smallest_fit(Candidates(sample), deadline_after(timeout))


def smallest_fit(candidates: Candidates, deadline: float) -> Interpolation[Any]:
    """`learn_dfa` on the candidates' sample. They keep whatever is proposed on the way."""
    sample = candidates.sample
    sample.require_consistent()
    if sample.is_complete:
        return _from_complete(sample)
    return search(sample, deadline, candidates=candidates)[0]


def _from_complete(sample: Sample) -> Interpolation[Any]:
    k, levels = len(sample.alphabet), list(sample.levels())

    def future(level: int, index: int) -> bytes:
        """The labels of the word's extensions in shortlex order: less room keeps a prefix."""
        return b"".join(
            sample.labels[nodes][index * k**extra : (index + 1) * k**extra].tobytes()
            for extra, nodes in enumerate(levels[level:])
        )

    futures, frontier = [future(0, 0)], [0]
    targets: list[int] = []
    choice: tuple[int, int] | None = None
    for level in range(1, len(levels) + 1):
        check_time()
        size = levels[-level - 1].stop if level < len(levels) else 0
        similar: dict[bytes, list[int]] = {}
        for state, known in paced(enumerate(futures)):
            similar.setdefault(known[:size], []).append(state)
        candidates, frontier = [index * k + symbol for index in frontier for symbol in range(k)], []
        for index in paced(candidates, 16):
            known = future(level, index)
            if known not in similar:
                similar[known] = [len(futures)]
                futures.append(known)
                frontier.append(index)
            if choice is None and len(similar[known]) > 1:
                choice = len(targets), similar[known][1]
            targets.append(similar[known][0])
        if not frontier:
            break

    def automaton() -> Hypothesis:
        rows = tuple(tuple(targets[at : at + k]) for at in range(0, len(targets), k))
        return Classes(sample.alphabet, rows, tuple(known[0] for known in futures)).narrowed()

    found = _smallest(automaton())
    if choice is None:
        return replace(found, unique=True)
    targets[choice[0]] = choice[1]
    return _with_rival(found, automaton())


def search(
    sample: Sample,
    deadline: float = math.inf,
    steps: float = math.inf,
    candidates: Candidates | None = None,
) -> tuple[Interpolation[Any], int]:
    """The red-blue search, stopped at a time or after a number of steps, and the steps it took.

    With `candidates`, a search that has used a tenth of its time asks for proposals.
    """
    from lengen_core.interpolator.automata.red_blue import EXHAUSTED, FOUND, Search

    tree, allowed = Search(sample), time_left(deadline)
    found: Interpolation[Any] | None = None
    fit: Hypothesis | None = None
    while True:
        outcome = tree.run(steps_per_slice(sample))
        if outcome == FOUND:
            found = found or _smallest(tree.automaton())
            # With the fewest states possible, automata that differ anywhere differ in language.
            for rival in (tree.automaton(), tree.automaton(min(1, tree.limit - 1), 1)):
                if rival != found.program:
                    return _with_rival(found, rival), tree.steps
        elif outcome == EXHAUSTED and found:
            return replace(found, unique=True), tree.steps
        elif outcome == EXHAUSTED and tree.limit < tree.capacity:
            tree.restart(tree.limit + 1)
        elif outcome == EXHAUSTED or expired(deadline) or tree.steps >= steps:
            break
        elif found or tree.steps <= 10 * SLICE:
            continue
        elif fit and time_left(deadline) < allowed / 2 and is_out_of_reach(sample, fit, tree.limit):
            break
        elif not fit and time_left(deadline) < 0.9 * allowed:
            fit = _proposed(sample, deadline - time_left(deadline) / 2, candidates)
    if found:
        return found, tree.steps
    fit = fit or _proposed(sample, deadline, candidates)
    return Interpolation(fit, fit.states, fit.states == tree.limit, tree.limit), tree.steps


def is_out_of_reach(sample: Sample, fit: Hypothesis, limit: int) -> bool:
    """Whether a search at this limit will neither prove `fit` least nor be likely to better it."""
    return fit.states - limit >= _OUT_OF_REACH and is_convincing(sample, fit)


def _proposed(sample: Sample, deadline: float, candidates: Candidates | None) -> Hypothesis:
    """The smallest fit among the heuristics' proposals, which stop at a convincing one."""
    if candidates is None or expired(deadline):
        return greedy_fit(sample, deadline)
    candidates.follow_positives(deadline - time_left(deadline) / 2)
    if not candidates.has_convincing():
        candidates.offer([greedy_fit(sample, deadline - time_left(deadline) / 2)])
    if not candidates.has_convincing():
        candidates.anneal(deadline)
    fit = candidates.smallest()
    assert fit is not None
    return fit


def greedy_fit(sample: Sample, deadline: float) -> Hypothesis:
    """The smallest of three fits: by prefixes, and by each greedy merger that finishes.

    The quick merger always has a moment to itself, even past the deadline.
    """
    from lengen_core.interpolator.automata.red_blue import Merger

    results = [decide_by_prefix(sample)]
    with suppress(OutOfTime):
        for every_blue in (False, True):
            if every_blue and expired(deadline):
                break
            merger = Merger(sample)
            merger.merge_greedily(0, every_blue)  # compile before the clock starts
            stop = deadline if every_blue else max(deadline, time.monotonic() + GRACE / 2)
            while not merger.merge_greedily(steps_per_slice(sample), every_blue):
                check_time(stop)
            results.insert(-1, merger.automaton().minimise())
    return min(results, key=lambda dfa: dfa.states)


def steps_per_slice(sample: Sample) -> int:
    """A step visits every symbol, so a slice has fewer steps when there are many."""
    return SLICE // (1 + len(sample.alphabet) // 8)


def _smallest(dfa: Hypothesis) -> Interpolation[Any]:
    return Interpolation(dfa, dfa.states, True, dfa.states)


def _with_rival(found: Interpolation[Any], rival: Hypothesis) -> Interpolation[Any]:
    assert found.program is not None
    return replace(found, unique=False, rival=rival, query=found.program.distinguish(rival))
