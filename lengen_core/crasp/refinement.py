"""Which states of an automaton counting can tell apart.

Take a strongly connected component, with its states in blocks. Give each pair (block, symbol) a
weight, and add up the weights of the moves made. If every cycle sums to zero, the sum is a function
of the state, its *potential*, and comparing it with constants splits the blocks further. Start from
one block and repeat until nothing splits.

A language is in C-RASP exactly when each component of its minimal automaton ends in single states.
Yang et al. (arXiv 2608.13433, lemma 84) prove that with "terms whose subterms all stay bounded in
the component" in place of potentials, and the two separate the same states. A potential is such a
term. Conversely, by induction on depth: a bounded term is a function of the state (their lemma 83).
What a term of depth r + 1 adds at a position depends on the symbol and on terms of depth r there,
and those are fixed by the symbol and the block after round r of the state before. So it adds a
weight of (block, symbol), it sums to zero on cycles, and it is a potential of round r + 1.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from lengen_core.deadlines import check_time, paced

Graph = Sequence[Sequence[int]]
Block = tuple[tuple[int, int], ...]
"""The tests that pick a block out of its component, each a counter's number and its value."""
Label = tuple[Block, int]
_LinearForm = dict[int, Fraction | int]


class Counter(NamedTuple):
    """A running sum of `weights`, which equals the state's `potential` up to a constant."""

    weights: dict[Label, int]
    potential: dict[int, int]


class Component(NamedTuple):
    """A component's states with their final blocks, and the counters that split it, in order."""

    blocks: dict[int, Block]
    counters: list[Counter]

    @property
    def separated(self) -> bool:
        """Whether each state has a block to itself."""
        return len(set(self.blocks.values())) == len(self.blocks)


def components(graph: Graph) -> list[list[int]]:
    """The strongly connected components that node 0 reaches, each before those that it reaches.

    >>> components([[1], [2], [1, 3], []])
    [[0], [1, 2], [3]]
    """
    sources: dict[int, list[int]] = defaultdict(list)
    finished, seen, stack = [], {0}, [(0, iter(graph[0]))]
    while stack:
        node, targets = stack[-1]
        for target in targets:
            sources[target].append(node)
            if target not in seen:
                seen.add(target)
                stack.append((target, iter(graph[target])))
                break
        else:
            finished.append(stack.pop()[0])
    found = []
    for root in paced(reversed(finished)):
        if root in seen:
            seen.remove(root)
            found.append(members := [root])
            for node in members:
                members += (new := sorted(seen.intersection(sources[node])))
                seen.difference_update(new)
    return found


def refine(transitions: Graph, states: Sequence[int]) -> Component:
    """Split a strongly connected component as far as counting can."""
    component = Component(dict.fromkeys(states, ()), [])
    while not component.separated:
        before = len(component.counters)
        for counter in _counters(transitions, dict(component.blocks)):
            values = defaultdict(set)
            for state, block in component.blocks.items():
                values[block].add(counter.potential[state])
            if split := [q for q, block in component.blocks.items() if len(values[block]) > 1]:
                for state in split:
                    test = len(component.counters), counter.potential[state]
                    component.blocks[state] += (test,)
                component.counters.append(counter)
            if component.separated:
                break
        if len(component.counters) == before:
            break
    return component


def _counters(transitions: Graph, blocks: dict[int, Block]) -> Iterator[Counter]:
    """A basis of the weightings under which every cycle sums to zero, in whole numbers.

    A state's potential is the sum of the unknown weights along a spanning tree. Each other move
    closes a cycle, whose equation is solved for its newest unknown.
    """
    unknowns: dict[Label, int] = {}
    solved: dict[int, _LinearForm] = {}
    queue = [next(iter(blocks))]
    forms: dict[int, _LinearForm] = {queue[0]: {}}
    for state in queue:
        check_time()
        for symbol, target in enumerate(transitions[state]):
            if target not in blocks:
                continue
            unknown = unknowns.setdefault((blocks[state], symbol), len(unknowns))
            after = _substitute(_add(forms[state], {unknown: 1}, 1), solved)
            if target not in forms:
                forms[target] = after
                queue.append(target)
            elif cycle := _substitute(_add(after, forms[target], -1), solved):
                pivot = max(cycle)
                factor = -1 / Fraction(cycle.pop(pivot))
                row = {pivot: _add({}, cycle, int(factor) if factor.denominator == 1 else factor)}
                solved |= {u: _substitute(f, row) for u, f in solved.items() if pivot in f} | row
    forms = {state: _substitute(form, solved) for state, form in paced(forms.items(), 16)}
    for free in paced(sorted(set().union(*forms.values())), 1):
        weights = {label: solved.get(u, {u: 1}).get(free, 0) for label, u in unknowns.items()}
        scale = math.lcm(*(weight.denominator for weight in weights.values()))
        yield Counter(
            {label: int(weight * scale) for label, weight in weights.items() if weight},
            {state: int(form.get(free, 0) * scale) for state, form in forms.items()},
        )


def _add(form: _LinearForm, other: _LinearForm, factor: Fraction | int) -> _LinearForm:
    total = dict(form)
    for unknown, coefficient in other.items():
        if value := total.pop(unknown, 0) + factor * coefficient:
            total[unknown] = value
    return total


def _substitute(form: _LinearForm, solved: Mapping[int, _LinearForm]) -> _LinearForm:
    total = {unknown: value for unknown, value in form.items() if unknown not in solved}
    for unknown in form.keys() - total.keys():
        if solved[unknown]:
            total = _add(total, solved[unknown], form[unknown])
    return total
