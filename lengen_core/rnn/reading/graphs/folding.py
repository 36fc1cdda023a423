"""Folding a model's traces at several lengths into one step, repeated.

The state after some symbol is whatever later answers need of the words so far. Finding it is a
guess, and needs no trust: the step is then unrolled, and must give each traced answer, term by
term.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from lengen_core.rnn.reading.graphs.graph import Graph
from lengen_core.rnn.reading.graphs.terms import Irregular, Terms, Unreadable, as_matrix

Answers = Callable[[int], list[list[complex]]]
"""For a length: the logits on each of a few words of open symbols."""

CUTS = (3, 6)
"""The positions at which a state is sought. It may hold on to up to 5 past symbols."""
FURTHER = (11, 24)
"""Lengths that are traced only to be compared."""
_AHEAD = 3
_FIRST = (1, 1)
"""The word and position of a first step of its own. No term of that word is part of a state."""


@dataclass(frozen=True)
class Recurrence:
    """The terms that lead from the state `before` position `cut` to the one `after` it."""

    terms: Terms
    cut: int
    start: list[complex]
    before: list[complex]
    after: list[complex]
    logits: list[complex]
    opening: list[complex] | None = None
    """If the first symbol has a step of its own: the logits after it, as `start` is the state."""

    def graph(self, alphabet: tuple[str, ...], empty: list[complex] | None) -> Graph:
        """The same as a graph. `empty` is the answer on the empty word."""
        if self.opening:
            return self._flagged().graph(alphabet, empty)
        terms, nothing = self.terms, None
        features, head, roundings = head_of(terms, self.logits, self.before)
        if empty is not None:
            seen, its_head, its_roundings = head_of(terms, empty, self.before)
            if np.array_equal(its_head, head) and its_roundings == roundings:
                nothing = terms.program([], seen)
        before = self.before or terms.unknowns(1).tolist()
        read = [terms[value] for value in terms.below([*self.after, *features], set(before))]
        if {term.data[:2] for term in read if term.kind == "symbol"} - {(0, self.cut), _FIRST}:
            raise Unreadable("its step would read an earlier symbol")
        step = terms.program(before, self.after or [0j], features)
        return Graph(
            alphabet, terms.program([], self.start or [0j]), step, head, roundings, nothing
        )

    def gives(self, answers: Answers, length: int) -> bool:
        """Whether the step, repeated, computes the very terms that were traced."""
        terms, results, size = self.terms, [*self.after, *self.logits], len(self.after)
        if len(set(self.before)) < len(self.before) or not all(map(terms.time, self.before)):
            return False
        step, first = terms.below(results, set(self.before)), [*self.start, *(self.opening or ())]
        for body, at in ((step, self.cut), (terms.below(first), 1 if self.opening else 0)):
            if any(terms[v].kind == "symbol" and terms[v].data[:2] != (0, at) for v in body):
                return False
        for word, traced in enumerate(answers(length)):
            values = self._moved(first, terms.below(first), {}, word, 1)
            for position in range(2 if self.opening else 1, length + 1):
                state = dict(zip(self.before, values[:size], strict=True))
                values = self._moved(results, step, state, word, position)
            if values[size:] != traced:
                return False
        return True

    def _moved(
        self, values: list[complex], body: list[complex], now: dict[complex, complex], *place: int
    ) -> list[complex]:
        """The same computation from the state `now`, on the symbol of another word and position."""
        for value in body:
            kind, args, data = self.terms[value]
            data = (*place, data[2]) if kind == "symbol" else data
            now[value] = self.terms.make(kind, (now.get(arg, arg) for arg in args), data)
        return [now.get(value, value) for value in values]

    def _flagged(self) -> "Recurrence":
        """One step for all symbols, with a flag in the state that is 1 at the start and then 0."""
        terms, size, first = self.terms, len(self.after), [*self.start, *(self.opening or ())]
        first = self._moved(first, terms.below(first), {}, *_FIRST)
        flag = terms.unknowns(1)
        later = terms.each("multiply", terms.add(1.0, flag, -1.0), [*self.after, *self.logits])
        both = terms.add(terms.each("multiply", flag, first), later).tolist()
        start, before = [0j] * size + [1 + 0j], [*self.before, *flag.tolist()]
        return Recurrence(terms, self.cut, start, before, [*both[:size], 0j], both[size:])


def head_of(
    terms: Terms, logits: list[complex], state: Iterable[complex] = ()
) -> tuple[list[complex], np.ndarray, int]:
    """What the last affine map reads, the map and its roundings; or else the identity."""
    last, fresh = [terms[value] for value in logits], set(logits).isdisjoint(state)
    if fresh and all(kind == "affine" and len(args) <= 2 for kind, args, _ in last):
        vectors, roundings = {t.args[0] for t in last}, {t.data[1] for t in last}
        biases = [sum(args[1:], 0j) for _, args, _ in last]
        shared = terms[min(vectors, key=abs)]
        alike = len(vectors) == len(roundings) == 1 and shared.kind == "vector"
        if alike and not any(bias.imag for bias in biases):
            weight = as_matrix([data[0][0] for _, _, data in last])
            return list(shared.args), np.column_stack([weight, np.real(biases)]), min(roundings)
    return logits, np.eye(len(logits), len(logits) + 1), 1  # as where a late answer is the state


def fold(terms: Terms, answers: Answers) -> tuple[Recurrence, list[int]]:
    """A step that gives the answers at several lengths, and those lengths."""
    for cut in CUTS:
        lengths = range(1, cut + _AHEAD + 1)
        firsts = [answers(length)[0] for length in lengths]
        earlier = _shift(terms, firsts)
        needed = _needed(terms, [value for answer in firsts[cut:] for value in answer], cut)
        for opening, after in product((None, firsts[0]), (_reduced(terms, needed, cut), needed)):
            states = [after]
            for _ in range(cut):
                states.append([earlier.get(value, value) for value in states[-1]])
            start = states[-2 if opening else -1]
            found = Recurrence(terms, cut, start, states[1], after, firsts[cut - 1], opening)
            if all(found.gives(answers, length) for length in lengths):
                for length in FURTHER:
                    if not found.gives(answers, length):
                        raise Irregular(f"at length {length} it does not do as on short words")
                return found, [*lengths, *FURTHER]
    raise Unreadable(
        "its traces show no state of fixed size: it may pool over time, attend, read backwards "
        "or use the length"
    )


def _shift(terms: Terms, answers: Sequence[list[complex]]) -> dict[complex, complex]:
    """For each term, the one that has its place in the answer on a word one symbol shorter."""
    earlier: dict[complex, complex] = {}
    waiting = [pair for short, long in pairwise(answers) for pair in zip(long, short, strict=False)]
    while waiting:
        late, early = waiting.pop()
        if terms.time(late) and late not in earlier:
            earlier[late] = early
            first, second = terms[late], terms[early]
            if (first.kind, first.data) == (second.kind, second.data):
                waiting.extend(zip(first.args, second.args, strict=False))
    return earlier


def _needed(terms: Terms, answers: Iterable[complex], cut: int) -> list[complex]:
    """The numbers known by position `cut` that later ones are computed from."""
    found, seen, waiting = [], set(), list(answers)
    while waiting:
        if terms.time(value := waiting.pop()) and value not in seen:
            seen.add(value)
            if terms.time(value) > cut or terms[value].kind == "vector":
                waiting.extend(terms[value].args)
            else:
                found.append(value)
    return sorted(found, key=abs)


def _reduced(terms: Terms, state: list[complex], cut: int) -> list[complex]:
    """A smaller state: products with a matrix give way to their vectors, and what follows goes."""
    kept: set[complex] = set()
    for value in state:
        kind, args, _ = terms[value]
        dense = kind == "affine" and terms[args[0]].kind == "vector"
        sources = _needed(terms, args, cut) if dense else []
        kept.update(sources if {*map(terms.time, sources)} == {cut} else [value])
    follows: set[complex] = set()
    for value in terms.below(kept):
        args = terms[value].args
        if args and all(arg in kept or arg in follows or not terms.time(arg) for arg in args):
            follows.add(value)
    return sorted(kept - follows, key=abs)
