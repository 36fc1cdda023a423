"""C-RASP² as an encoding system: its interpolator and its exact length complexity.

The interpolator filters each level of programs through the examples that refuted earlier
candidates, and only a survivor meets the whole sample.

For the length complexity, programs are kept in classes that no word so far tells apart. A class is
split by the shortest witness of two of its members. Every word used is then at most as long as some
pair's shortest witness, and at the end every pair is told apart, so the longest word used is N.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from lengen_core.crasp import TwoLayer, distinguish
from lengen_core.crasp.classes.two_layer import MAX_HEADS
from lengen_core.deadlines import TIMEOUT, deadline_after, expired, loading, time_left
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.samples import Paths
from lengen_core.interpolator.crasp.two_layer_tables import (
    MAX_PRECISION,
    Integers,
    Table,
    level,
    level_size,
    prefix_counts,
    word_counts,
)
from lengen_core.interpolator.system import EncodingSystem, Interpolation, LengthComplexity
from lengen_core.languages.alphabets import Comparison
from lengen_core.languages.formats.text import quote
from lengen_core.languages.sample import Sample

MAX_TRIED = 200_000_000
"""The most programs that the interpolator tries."""
MAX_SPLIT = 1_000_000
"""The most functions for which the length complexity is computed exactly."""

_PAIRS_A_ROUND = 48
_CELLS = 1 << 19
_SEARCHED_BELOW = 1000

Example = tuple[str, bool]


class TwoLayerSystem(EncodingSystem[TwoLayer]):
    """Two-layer programs with distinct slopes, non-zero weights and Σλ_i > z.

    By default the complexity is T^K. With `heads`, programs have at most that many heads and the
    complexity is the precision T.
    """

    min_length = 1

    def __init__(self, heads: int | None = None) -> None:
        if heads is not None and not 1 <= heads <= MAX_HEADS:
            raise InputError(f"the number of heads must be from 1 to {MAX_HEADS}, not {heads}")
        self.heads = heads

    def programs(self, complexity: int) -> Iterator[TwoLayer]:
        """One program for each function of exactly this complexity."""
        for shape in self._shapes(complexity):
            if level_size(*shape) > MAX_TRIED:
                raise InputError(f"there are too many programs of complexity {complexity} to list")
            for table in level(*shape):
                yield from map(table.program, range(len(table)))

    def distinguish(self, first: TwoLayer, second: TwoLayer) -> Comparison:
        """Always decided, with a shortest witness where that is in reach."""
        return distinguish(first, second)

    def interpolate(
        self, sample: Sample, timeout: float | None = TIMEOUT
    ) -> Interpolation[TwoLayer]:
        """A program of least complexity that fits `sample`."""
        paths = Paths.of(sample)
        for label, ones, verb in (0, paths.lengths, "accepts"), (1, 0, "rejects"):
            if len(odd := np.flatnonzero((paths.labels == label) & (paths.ones == ones))):
                word = quote(paths.word(int(odd[0])))
                raise InputError(f"no program fits: every C-RASP² program {verb} {word}")
        return self._first_fit(paths.mistake, deadline_after(timeout))

    def interpolate_complete(
        self, target: TwoLayer, length: int, timeout: float | None = TIMEOUT
    ) -> Interpolation[TwoLayer]:
        """What `interpolate` returns on D_N(target), without listing its 2^(N+1) words."""
        from lengen_core.crasp.classes.shortest import shortest_witness

        def mistake(program: TwoLayer) -> Example | None:
            if program == target.canonical():
                return None
            word, checked = shortest_witness(program, target, length)
            if word is None and checked < length:
                raise InputError(f"length {length:,} is past the limit for {target}, {checked:,}")
            return None if word is None else (word, target.accepts(word))

        return self._first_fit(mistake, deadline_after(timeout))

    def length_complexity(
        self, complexity: int, timeout: float | None = TIMEOUT
    ) -> LengthComplexity[TwoLayer]:
        """N(c), exactly. Past `MAX_SPLIT` functions or the timeout, a lower bound."""
        if not 1 <= complexity <= MAX_PRECISION:
            raise InputError(f"the complexity must be from 1 to {MAX_PRECISION}, not {complexity}")
        deadline = deadline_after(timeout)
        shapes = [shape for c in range(complexity + 1) for shape in self._shapes(c)]
        sizes: list[float] = []
        for shape in shapes:
            if sum(sizes) <= MAX_TRIED:  # past this, the count is a lower bound too
                sizes.append(level_size(*shape))
        functions = int(sum(size for size in sizes if size < math.inf))
        best: LengthComplexity[TwoLayer] = LengthComplexity(0, functions, True)
        if functions < 2:
            return best
        if sum(sizes) <= MAX_SPLIT:
            table = Table.join([block for shape in shapes for block in level(*shape)])
            best = _split(table, max(t for _, t in shapes), best, deadline)
            if best.exact:
                return best
        return _lower_bound(best, dict(shapes), deadline)

    def _shapes(self, complexity: int) -> list[tuple[int, int]]:
        """The pairs (K, T) of this complexity."""
        if complexity < 2:
            return []
        if self.heads is not None:
            return [(k, complexity) for k in range(1, self.heads + 1)]
        roots = ((k, round(complexity ** (1 / k))) for k in range(1, complexity.bit_length()))
        return [(k, t) for k, t in roots if t**k == complexity]

    def _first_fit(
        self, mistake: Callable[[TwoLayer], Example | None], deadline: float
    ) -> Interpolation[TwoLayer]:
        examples: list[Example] = []
        complexity, tried = 1, 0.0
        while True:
            complexity += 1
            best: Interpolation[TwoLayer] = Interpolation(None, None, False, complexity)
            for heads, precision in self._shapes(complexity):
                if (tried := tried + level_size(heads, precision)) > MAX_TRIED:
                    return replace(best, unique=None)
                for program in _survivors(heads, precision, examples, deadline):
                    if (example := mistake(program)) is not None:
                        examples.append(example)
                    elif best.program is None:
                        best = Interpolation(program, complexity, True, complexity, unique=True)
                    else:
                        query = distinguish(best.program, program, time_left(deadline)).witness
                        return replace(best, unique=False, rival=program, query=query)
                if expired(deadline):
                    return replace(best, unique=None)
            if best.program is not None:
                return best


def hard_pair(heads: int, precision: int) -> tuple[TwoLayer, TwoLayer]:
    """A pair with K heads and precision T ≥ max(4, K + 1) that only long words tell apart.

    With two heads the shortest witness has length T(T+1)(T−2), as the book proves.
    """
    t = precision
    high, next_high = f"{t - 1}/{t}", f"{t - 2}/{t - 1}"
    if heads == 1:
        return TwoLayer([(t - 1, high)], t - 2), TwoLayer([(t, next_high)], t - 1)
    low = [(t, f"1/{t - i}") for i in range(heads - 1)]
    return TwoLayer([(1, high), *low], 1), TwoLayer([(1, next_high), *low], 1)


def _lower_bound(
    best: LengthComplexity[TwoLayer], precisions: dict[int, int], deadline: float
) -> LengthComplexity[TwoLayer]:
    """The best of `best`, the theorem for two heads, and a short search on one more hard pair."""
    if (t := precisions.get(2, 0)) >= 4 and (length := t * (t + 1) * (t - 2)) > best.length:
        witness = ("0" + "1" * (t - 1)).ljust(length, "0")
        best = replace(best, length=length, pair=hard_pair(2, t), witness=witness)
    shapes = [(k, t) for k, t in precisions.items() if k != 2 and t >= max(4, k + 1)]
    if shapes and best.length < _SEARCHED_BELOW:
        best, _ = _harder(best, *hard_pair(*shapes[-1]), deadline)
    return replace(best, exact=False)


def _survivors(
    heads: int, precision: int, examples: list[Example], deadline: float
) -> Iterator[TwoLayer]:
    """The programs of a level that fit `examples`, a list that may grow between them."""
    columns: list[tuple[Integers, Integers]] = []
    for table in level(heads, precision):
        used = 0
        while len(table) and not expired(deadline):
            if used == len(examples):
                yield table.program(0)
                table = table.take(slice(1, None))
                continue
            word, label = examples[used]
            if used == len(columns):
                columns.append((word_counts(word, precision), np.array([len(word)], np.int32)))
            table, used = table.take(table.accepts(*columns[used])[:, 0] == label), used + 1
        if expired(deadline):
            return


def _harder(
    best: LengthComplexity[TwoLayer], first: TwoLayer, second: TwoLayer, deadline: float
) -> tuple[LengthComplexity[TwoLayer], str | None]:
    """Raise the lower bound by one pair of different functions; also return their witness."""
    with loading("shortest"):
        from lengen_core.crasp.classes.shortest import shortest_witness

    word, checked = shortest_witness(first, second, deadline=deadline)
    word = word if word is not None and len(word) == checked + 1 else None
    if checked >= best.length:
        best = replace(best, length=checked + 1, pair=(first, second), witness=word)
    return best, word


def _split(
    table: Table, precision: int, best: LengthComplexity[TwoLayer], deadline: float
) -> LengthComplexity[TwoLayer]:
    """Split classes in rounds, trying every prefix of a round's witnesses on every program."""
    classes = np.zeros(len(table), np.int64)
    while len(table):
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        columns = []
        for row in starts[:: 1 + len(starts) // _PAIRS_A_ROUND]:
            best, word = _harder(best, table.program(row), table.program(row + 1), deadline)
            if word is None or expired(deadline):
                return replace(best, exact=False)
            lengths = np.arange(1, len(word) + 1, dtype=np.int32)
            columns.append(np.vstack([prefix_counts(word, precision), lengths]))
        questions = np.unique(np.hstack(columns), axis=1)
        step = 1 + _CELLS // questions.shape[1]
        answers = []
        for block in (table.take(slice(i, i + step)) for i in range(0, len(table), step)):
            if expired(deadline):
                return replace(best, exact=False)
            answers.append(np.packbits(block.accepts(questions[:-1], questions[-1]), axis=1))
        keys = np.hstack([classes[:, None].view(np.uint8), np.vstack(answers)])
        _, classes, sizes = np.unique(
            keys.view(f"V{keys.shape[1]}").ravel(), return_inverse=True, return_counts=True
        )
        order = np.argsort(classes, kind="stable")
        order = order[sizes[classes[order]] > 1]
        table, classes = table.take(order), classes[order]
    return best
