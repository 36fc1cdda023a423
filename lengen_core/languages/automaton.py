"""Complete deterministic automata whose states give a class to the words that end in them.

Two states are equivalent when every suffix gets the same output from both. Merging equivalent
states gives the minimal automaton, which is unique once its states are numbered in breadth-first
order: two minimised automata of one type and alphabet are `==` exactly when their outputs agree.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import check_time, paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet, encode, spell, union
from lengen_core.languages.drawing import MAX_DRAWN, draw

State = TypeVar("State", bound=Hashable)
Table = tuple[tuple[int, ...], ...]
Outputs = tuple[int | None, ...]
FREE = -1
"""In an array of classes: any answer is right."""
MAX_STATES = 500_000
MAX_TRANSITIONS = 1 << 25
MAX_PAIRS = 5_000_000


class Automaton:
    """What `DFA`, `Specification` and `Classes` are underneath. The start state is 0.

    `transitions[q][i]` is the state after reading `alphabet[i]` in state `q`, and `outputs[q]` is
    its class, or None where any answer is right. Of two classes, 1 accepts and 0 rejects.
    """

    alphabet: Alphabet
    transitions: Table
    outputs: Outputs

    def _hold(self, alphabet: Iterable[str], transitions: Table, outputs: Outputs) -> None:
        """Check the three parts and keep them, past the guard of a frozen dataclass."""
        symbols = as_alphabet(alphabet)
        rows = tuple(tuple(map(int, row)) for row in paced(transitions))
        if not rows or len(outputs) != len(rows):
            raise InputError("an automaton needs a state, and one flag or class for each state")
        for state, row in paced(enumerate(rows)):
            if len(row) != len(symbols) or min(row) < 0 or max(row) >= len(rows):
                raise InputError(f"state {state} needs one target below {len(rows)} per symbol")
        vars(self).update(alphabet=symbols, transitions=rows, outputs=outputs)

    @classmethod
    def _from_table(cls, alphabet: Alphabet, transitions: Table, outputs: Outputs) -> Self:
        raise NotImplementedError

    @classmethod
    def explored(
        cls,
        alphabet: Alphabet,
        start: State,
        step: Callable[[State, int], State],
        output: Callable[[State], int | None],
        limit: int = MAX_STATES,
    ) -> Self:
        """The automaton on the states that `step` reaches from `start`, numbered breadth first."""
        found, number, rows = [start], {start: 0}, []
        most = min(limit, MAX_TRANSITIONS // len(alphabet))
        for state in paced(found, _stride(alphabet)):
            row = []
            for symbol in range(len(alphabet)):
                target = step(state, symbol)
                if target not in number:
                    number[target] = len(found)
                    found.append(target)
                row.append(number[target])
            rows.append(tuple(row))
            if len(found) > most:
                require_size(len(found), alphabet)
                raise InputError(f"the automaton has more than {limit:,} states")
        return cls._from_table(alphabet, tuple(rows), tuple(map(output, found)))

    @property
    def states(self) -> int:
        """The number of states."""
        return len(self.transitions)

    def run(self, word: Sequence[str], state: int = 0) -> int:
        """The state after reading `word`."""
        for symbol in encode(self.alphabet, word):
            state = self.transitions[state][symbol]
        return state

    def output(self, word: Sequence[str]) -> int | None:
        """The class of `word`, or None if any answer is right."""
        return self.outputs[self.run(word)]

    @cached_property
    def arrays(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The transitions and each state's class, shared between callers: do not write."""
        classes = [FREE if output is None else output for output in self.outputs]
        return np.array(self.transitions, np.int64), np.array(classes, np.int64)

    def along(self, words: NDArray[np.int64]) -> NDArray[np.int64]:
        """The states (words, 1 + steps) after each prefix of rows of symbol numbers."""
        states = [np.zeros(len(words), np.int64)]
        for symbols in words.T:
            states.append(self.arrays[0][states[-1], symbols])
        return np.stack(states, 1)

    def over(self, alphabet: Iterable[str]) -> Self:
        """The same over a reordered or larger alphabet. A word with a new symbol is rejected.

        Among more than two classes none rejects, so there the alphabet cannot grow.
        """
        symbols = as_alphabet(alphabet)
        if symbols == self.alphabet:
            return self
        place = {symbol: index for index, symbol in enumerate(self.alphabet)}
        encode(symbols, sorted(place.keys() - set(symbols)))
        column = [place.get(symbol) for symbol in symbols]
        if None in column and not set(self.outputs) <= {0, 1, None}:
            new = symbols[column.index(None)]
            raise InputError(f"the alphabets differ, and a word with {new!r} has no class")

        def step(state: int, symbol: int) -> int:
            old = column[symbol]
            return -1 if state < 0 or old is None else self.transitions[state][old]

        return self.explored(symbols, 0, step, lambda q: self.outputs[q] if q >= 0 else 0)

    def minimise(self) -> Self:
        """The smallest automaton with the same output on every word. None is an output too."""
        block_of = _equivalent_states(self.alphabet, self.transitions, self.outputs)
        member = {block: state for state, block in enumerate(block_of)}
        return self.explored(
            self.alphabet,
            block_of[0],
            lambda block, symbol: block_of[self.transitions[member[block]][symbol]],
            lambda block: self.outputs[member[block]],
            limit=self.states,
        )

    def distinguish(
        self, other: "Automaton", min_length: int = 0, *, skip_open: bool = False
    ) -> str | None:
        """The shortlex-first word on which the outputs differ, or None if there is none.

        Words shorter than `min_length` are left out, and with `skip_open` those to which either
        gives no class. A symbol that only one automaton knows is rejected by the other.

        The search is breadth first over pairs of states, and skips a pair that earlier pairs link
        (Hopcroft and Karp), so it keeps fewer pairs than there are states. A suffix that tells the
        skipped pair apart does so for one of the earlier pairs, which gives an earlier word. That
        needs agreement to be transitive, so with `skip_open` only a repeated pair is skipped.
        """
        alphabet = union(self.alphabet, other.alphabet)
        left, right = self.over(alphabet), other.over(alphabet)
        leader: dict[int, int] = {}
        size = left.states + right.states

        def find(item: int) -> int:
            while item in leader:
                parent = leader[item]
                leader[item] = item = leader.get(parent, parent)
            return item

        queue = [(0, 0, max(min_length, 0), -1, -1)]
        for at, (p, q, owed, _, _) in paced(enumerate(queue), _stride(alphabet)):
            answers = left.outputs[p], right.outputs[q]
            if not owed and answers[0] != answers[1] and not (skip_open and None in answers):
                path = []
                while at:
                    *_, at, symbol = queue[at]
                    path.append(symbol)
                return spell(alphabet, reversed(path))
            # Pairs are linked only among words that owe as many symbols to `min_length`.
            owed = max(owed - 1, 0)
            for symbol, (r, s) in enumerate(
                zip(left.transitions[p], right.transitions[q], strict=True)
            ):
                one, two = owed * size + r, owed * size + left.states + s
                one, two = (find(one * size + s), -1) if skip_open else (find(one), find(two))
                if one != two:
                    leader[one] = two
                    queue.append((r, s, owed, at, symbol))
            if len(queue) > MAX_PAIRS:
                raise InputError(f"the comparison takes over {MAX_PAIRS:,} pairs of states")
        return None

    def _marks(self) -> tuple[Sequence[bool], Sequence[str]]:
        """How a table or a drawing shows the outputs: as states that accept, or as classes."""
        return [False] * self.states, ["any" if c is None else str(int(c)) for c in self.outputs]

    def __str__(self) -> str:
        """The transition table; `>` marks the start and `*` the accepting states."""
        accepting, classes = self._marks()
        rows = [["state", *["class"] * bool(classes), *self.alphabet]]
        for state, row in enumerate(self.transitions):
            name = ">" * (state == 0) + "*" * accepting[state] + str(state)
            rows.append([name, *classes[state : state + 1], *map(str, row)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    def to_svg(self) -> str:
        """A drawing, made without Graphviz. In a notebook an automaton shows it by itself."""
        return draw(self.alphabet, self.transitions, *self._marks())

    def _repr_html_(self) -> str | None:
        return self.to_svg() if self.states <= MAX_DRAWN else None


def _equivalent_states(
    alphabet: Alphabet, transitions: Sequence[Sequence[int]], outputs: Sequence[Hashable]
) -> list[int]:
    """A number for each state, shared by those that no suffix tells apart (Hopcroft)."""
    sources: dict[tuple[int, int], list[int]] = defaultdict(list)
    for state, row in paced(enumerate(transitions), _stride(alphabet)):
        for symbol, target in enumerate(row):
            sources[target, symbol].append(state)
    number = {output: block for block, output in enumerate(dict.fromkeys(outputs))}
    block_of, waiting = [number[output] for output in outputs], list(number.values())
    blocks: list[set[int]] = [set() for _ in waiting]
    for state, block in enumerate(block_of):
        blocks[block].add(state)
    while waiting:
        splitter = tuple(blocks[waiting.pop()])
        for symbol in range(len(alphabet)):
            check_time()
            hit: dict[int, set[int]] = defaultdict(set)
            for target in splitter:
                for state in sources.get((target, symbol), ()):
                    hit[block_of[state]].add(state)
            for block, inside in hit.items():
                if len(inside) < len(blocks[block]):
                    blocks[block] -= inside
                    blocks[block], smaller = sorted((blocks[block], inside), key=len)[::-1]
                    for state in smaller:
                        block_of[state] = len(blocks)
                    waiting.append(len(blocks))
                    blocks.append(smaller)
    return block_of


def reachable(starts: Iterable[State], targets: Callable[[State], Iterable[State]]) -> set[State]:
    """The nodes of a graph to which a path leads from one of `starts`, those included."""
    found = list(seen := set(starts))
    for node in paced(found, 64):
        found += (new := set(targets(node)) - seen)
        seen |= new
    return seen


def require_size(states: int, alphabet: Alphabet) -> None:
    """Refuse an automaton whose table would not fit in memory."""
    if states * len(alphabet) > MAX_TRANSITIONS:
        raise InputError(f"the automaton has more than {MAX_TRANSITIONS:,} transitions")


def _stride(alphabet: Alphabet) -> int:
    """How many states to visit between two looks at the clock."""
    return 1 + 4096 // len(alphabet)
