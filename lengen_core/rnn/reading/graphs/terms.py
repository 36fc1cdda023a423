"""Symbolic numbers: what a model computes, entry by entry, from symbols that are left open.

A *value* is a complex number, so that NumPy and PyTorch can slice, stack and transpose arrays of
them. A real one is a constant, and n j names term n. Equal terms get one number, so two values are
equal just when they are computed alike. Nothing is simplified: a step from the start state has the
same shape as any other.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lengen_core.deadlines import check_time
from lengen_core.rnn.reading.graphs.graph import Operation, Program

Values = NDArray[np.complex128]
MOST_TERMS = 3_000_000
_PLUS, _MINUS = ((1.0, 1.0), 1), ((1.0, -1.0), 1)


class Unreadable(Exception):
    """A model is not shown to be a recurrence; the message says what stands in the way."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.remedy = remedy or (
            "If its state has a fixed size, give it the methods initial(batch), step(state, "
            'symbols) and output(state), using what the manual lists under "What can be proved"'
        )


class Irregular(Unreadable):
    """A module treats some lengths or positions in another way than the rest."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "For a proof, forward must take the same step at every length")


class Term(NamedTuple):
    """An operation of `graph.py` on single numbers, or one of four other kinds.

    A `symbol` has the data (word, position, a value for each symbol). A `state` has an index. A
    `vector` only lists its arguments, and an `opaque` names an operation. The data of an `affine`
    are its weights (a number for each plain argument, and the bytes of a row for each vector) and
    its roundings.
    """

    kind: str
    args: tuple[complex, ...] = ()
    data: Any = None


class Terms:
    """A growing table of terms, in which each comes after its arguments."""

    def __init__(self) -> None:
        self._terms, self._times, self._calls = [Term("constant")], [0], [0]
        self._values: dict[Term, complex] = {}
        self._call = 0

    def __getitem__(self, value: complex) -> Term:
        return self._terms[int(value.imag)]

    def time(self, value: complex) -> int:
        """The position, from 1, of the last symbol that a value depends on; 0 if there is none."""
        return self._times[int(value.imag)]

    def make(self, kind: str, args: Iterable[complex] = (), data: Any = None) -> complex:
        """The value of a term."""
        term = Term(kind, tuple(args), data)
        if term not in self._values:
            if len(self._terms) > MOST_TERMS:
                raise Unreadable(f"it computes over {MOST_TERMS:,} numbers on a few short words")
            self._values[term] = 1j * len(self._terms)
            self._terms.append(term)
            self._times.append(
                data[1] if kind == "symbol" else max(map(self.time, (0, *term.args)))
            )
            self._calls.append(self._call)
        return self._values[term]

    def symbol(self, word: int, position: int, values: Iterable[float]) -> complex:
        """A number that the symbol at one position decides."""
        return self.make("symbol", (), (word, position, tuple(values)))

    def unknowns(self, count: int) -> Values:
        """A state of which nothing is known."""
        return np.array([self.make("state", (), index) for index in range(count)], complex)

    def opaque(self, name: str, shape: Sequence[int]) -> Values:
        """The results of an operation that is not understood. Each equals no other value."""
        made = [self.make("opaque", (), (name, len(self._terms))) for _ in np.ndindex(*shape)]
        return np.array(made, complex).reshape(shape)

    def each(self, kind: str, *arrays: ArrayLike, data: Any = None) -> Values:
        """An operation applied entry by entry."""
        self._begin()
        full = np.broadcast_arrays(*(np.asarray(array, complex) for array in arrays))
        rows = zip(*(array.ravel().tolist() for array in full), strict=True)
        made = [self.make(*self._gated(Term(kind, args, data))) for args in rows]
        return np.array(made, complex).reshape(full[0].shape)

    def add(self, x: ArrayLike, y: ArrayLike, factor: float = 1.0) -> Values:
        """x + factor y."""
        return self.each("affine", x, y, data=((1.0, factor), 1 if abs(factor) == 1 else 3))

    def affine(
        self, products: Sequence[tuple[ArrayLike, Values]], plain: Sequence[ArrayLike], spare: int
    ) -> Values:
        """The sum of each constant matrix times its vectors (..., n), and of the `plain` values.

        It may be added up in any order. A term then meets a rounding for each column, `spare` more,
        and 4 for the biases, its product and the conversion of its factors to float32.
        """
        self._begin()
        matrices = [np.asarray(matrix, np.float64) for matrix, _ in products]
        roundings = sum(matrix.shape[1] for matrix in matrices) + 4 + spare
        ones = (1.0,) * len(plain)
        rows = [
            ((*map(np.ndarray.tobytes, r), *ones), roundings) for r in zip(*matrices, strict=True)
        ]
        shape = np.broadcast_shapes(
            *((*x.shape[:-1], len(rows)) for _, x in products), *map(np.shape, plain)
        )
        sources = [np.broadcast_to(x, (*shape[:-1], x.shape[-1])) for _, x in products]
        others = [np.broadcast_to(np.asarray(x, complex), shape) for x in plain]
        result = np.empty(shape, complex)
        for at in np.ndindex(shape[:-1]):
            vectors = [self.make("vector", x[at].tolist()) for x in sources]
            entries = zip(rows, *(x[at].tolist() for x in others), strict=True)
            result[at] = [self.make("affine", (*vectors, *rest), row) for row, *rest in entries]
        return result

    def below(self, roots: Iterable[complex], stop: Collection[complex] = ()) -> list[complex]:
        """The terms that `roots` are computed from, down to `stop`, arguments first."""
        found, waiting = set(), list(roots)
        while waiting:
            value = waiting.pop()
            if value.imag and value not in found and value not in stop:
                found.add(value)
                waiting.extend(self[value].args)
        return sorted(found, key=lambda value: value.imag)

    def program(self, state: Sequence[complex], *results: Sequence[complex]) -> Program:
        """The operations that compute `results` from `state`, one symbol and constants."""
        places = {value: (0, index) for index, value in enumerate(state)}
        groups: dict[Any, list[complex]] = defaultdict(list)
        for value in self.below((v for result in results for v in result), places):
            kind, args, data = self[value]
            if kind not in ("symbol", "vector"):
                shared = tuple(arg if self[arg].kind == "vector" else None for arg in args)
                roundings = data[1] if kind == "affine" else 0
                groups[self._calls[int(value.imag)], kind, shared, roundings].append(value)
        operations: list[Operation] = []
        numbers = {tuple(state): 0}
        widths = [len(state)]

        def emit(operation: Operation, values: Sequence[complex]) -> int:
            operations.append(operation)
            widths.append(len(values))
            for index, value in enumerate(values):
                if operation.kind not in ("table", "take"):
                    places[value] = len(operations), index
            numbers[tuple(values)] = len(operations)
            return len(operations)

        def gather(values: Sequence[complex]) -> int:
            leaves = [value for value in values if value not in places]
            if leaves and tuple(leaves) not in numbers:
                columns = [self[v].data[2] if v.imag else (v.real,) for v in leaves]
                emit(Operation("table", (), (np.stack(np.broadcast_arrays(*columns), 1),)), leaves)
            if tuple(values) in numbers:
                return numbers[tuple(values)]
            tabled = {value: (numbers[tuple(leaves)], i) for i, value in enumerate(leaves)}
            found = [places.get(value) or tabled[value] for value in values]
            inputs = tuple(dict.fromkeys(number for number, _ in found))
            firsts = dict(zip(inputs, np.cumsum([0, *(widths[i] for i in inputs)]), strict=False))
            return emit(
                Operation("take", inputs, (np.array([firsts[n] + i for n, i in found]),)), values
            )

        for (_, kind, shared, roundings), values in groups.items():
            columns = zip(*(self[value].args for value in values), strict=True)
            inputs = tuple(
                gather(column if vector is None else self[vector].args)
                for vector, column in zip(shared, columns, strict=True)
            )
            weights = [self[value].data[0] for value in values if kind == "affine"]
            matrices = tuple(map(as_matrix, zip(*weights, strict=True)))
            emit(Operation(kind, inputs, matrices, roundings), values)
        returned = tuple(gather(list(result)) for result in results)
        return Program(tuple(operations), returned)

    def _begin(self) -> None:
        """The terms of one call become one operation of a program."""
        check_time()
        self._call += 1

    def _gated(self, term: Term) -> Term:
        """A `mix`, if the term is z x + (1 - z) y or y + z (x - y) for a sigmoid z."""
        if (term.kind, term.data) != ("affine", _PLUS):
            return term
        for first, second in (term.args, term.args[::-1]):
            for z, x in self._factors(first):
                if self[z].kind != "sigmoid":
                    continue
                for rest, y in self._factors(second):
                    if self[rest] == ("affine", (1, z), _MINUS):
                        return Term("mix", (z, x, y))
                if (self[x].kind, self[x].args[1:], self[x].data) == ("affine", (second,), _MINUS):
                    return Term("mix", (z, self[x].args[0], second))
        return term

    def _factors(self, value: complex) -> list[tuple[complex, ...]]:
        kind, args, _ = self[value]
        return [args, args[::-1]] if kind == "multiply" else []


def as_matrix(weights: Sequence[bytes | float]) -> NDArray[np.float64]:
    """The weights that several affine terms give one argument: a matrix, or its diagonal."""
    return np.array([np.frombuffer(w) if isinstance(w, bytes) else w for w in weights], np.float64)
