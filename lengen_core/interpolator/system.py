"""Encoding systems, the minimum-complexity interpolator, and length complexity.

An encoding system R maps programs to functions, and a complexity measure C gives finitely many
programs to each c. The interpolator returns, for a sample S,

    argmin C(p)  subject to  R(p)(x) = y for all (x, y) in S.

The length complexity N(c) is the least n such that any two different functions of complexity at
most c differ on a word of length at most n. The interpolator recovers every such function from
D_N(c), and no learner does so from less.
"""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Generic, Protocol, TypeVar

from lengen_core.deadlines import TIMEOUT, deadline_after, expired
from lengen_core.display import Summarised, quoted
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import (
    BINARY,
    Alphabet,
    Comparison,
    Language,
    compare_up_to,
    encode,
)
from lengen_core.languages.sample import Sample

P = TypeVar("P", bound=Language)
Fit = TypeVar("Fit")
MAX_PROGRAMS = 2_000_000
_SHOWN_STATES, _SHOWN_RULES, _SHOWN_SUSPECTS = 60, 200, 50


@dataclass(frozen=True, repr=False)
class Interpolation(Summarised, Generic[Fit]):
    """A program that fits a sample, and what is known about it.

    `optimal` says that no simpler program fits; none simpler than `lower_bound` does in any case.
    `program` is None when none was found. `unique` says whether every fitting program of this
    complexity computes the same function (None: unknown). If not, `rival` is another and `query`
    is a shortest word on which the two differ: the word to label next.

    Where errors were allowed, a fit is a program that makes no more. This one contradicts `errors`
    labels, those of the words in `suspects`. Where none were, `simpler` may be a far smaller
    program that makes a few.
    """

    program: Fit | None
    complexity: int | None
    optimal: bool
    lower_bound: int
    unique: bool | None = None
    rival: Fit | None = None
    query: str | None = None
    errors: int = 0
    suspects: tuple[str, ...] = ()
    simpler: "Interpolation[Any] | None" = None

    def summary(self, unit: str = "", allowed: int | None = None) -> list[str]:
        """The fit's size in a `unit`, and what is proved, if it was `allowed` so many errors."""
        unit = unit or ("states" if hasattr(self.program, "states") else "complexity")
        if self.program is None:
            return [f"no fit found; a fit needs {unit} of at least {self.lower_bound}"]
        size = f"{unit}: {self.complexity} ({self.standing(allowed or self.errors)})"
        if allowed is not None or self.errors:
            return [size, suspects_line(self.suspects)]
        unique = {
            True: "yes, nothing else this simple fits",
            False: f"no, another fits as well; label {quoted(self.query)} next",
            None: "unknown",
        }
        return [size, f"unique: {unique[self.unique]}"]

    def standing(self, errors: int) -> str:
        """What is proved about the size of a fit that was allowed so many errors."""
        within = f" with at most {errors:,} error{'s' * (errors != 1)}" if errors else ""
        if self.optimal:
            return f"proved least{within}"
        return f"the best found in time; no fit{within} has under {self.lower_bound}"

    def picture(self) -> object:
        """An automaton's drawing, or any other program's text."""
        drawn = self.program is None or hasattr(self.program, "states")
        return self.program if drawn else listing(self.program)


def suspects_line(suspects: Sequence[str]) -> str:
    """The line that lists the words whose labels an answer contradicts."""
    shown = [*map(quoted, suspects[:_SHOWN_SUSPECTS])]
    shown += ["... (--json has them all)"] * (len(suspects) > _SHOWN_SUSPECTS)
    return f"suspects: {len(suspects):,}{': ' * bool(shown)}{', '.join(shown)}"


def listing(program: object) -> str:
    """A program's text, unless it is too long to read."""
    if getattr(program, "states", 0) > _SHOWN_STATES:
        return "(too many states to list here; --json has them)"
    if len(getattr(program, "rules", ())) > _SHOWN_RULES:
        return "(too many rules to list here; --json has them)"
    return str(program)


@dataclass(frozen=True)
class LengthComplexity(Generic[P]):
    """N(c), the number of functions it ranges over, and a hardest pair with its shortest witness.

    Unless `exact`, `length` and `functions` are lower bounds.
    """

    length: int
    functions: int
    exact: bool
    pair: tuple[P, P] | None = None
    witness: str | None = None


class EncodingSystem(Protocol[P]):
    """A class of programs with a complexity measure. Subclass it and write `programs`.

    A program is anything with `accepts(word)`. Override `distinguish` if equivalence is decidable,
    and `interpolate` or `length_complexity` if there is a faster exact method than enumeration.
    """

    alphabet: Alphabet = BINARY
    min_length: int = 0
    """Programs are defined on words of at least this length."""

    @abstractmethod
    def programs(self, complexity: int) -> Iterable[P]:
        """The finitely many programs whose complexity is exactly this (1, 2, 3, ...)."""

    def distinguish(self, first: P, second: P) -> Comparison:
        """Compare two programs. By default: on the first thousand or so words, so never "equal"."""
        horizon = int(math.log(1024.5, len(self.alphabet))) if len(self.alphabet) > 1 else 64
        return compare_up_to(first, second, self.alphabet, horizon, self.min_length)

    def interpolate(self, sample: Sample, timeout: float | None = TIMEOUT) -> Interpolation[P]:
        """A program of least complexity that fits `sample`."""
        return interpolate_by_enumeration(self, sample, timeout)

    def length_complexity(
        self, complexity: int, timeout: float | None = TIMEOUT
    ) -> LengthComplexity[P]:
        """N(c) for c = `complexity`."""
        return length_complexity_by_splitting(self, complexity, timeout)


def programs_up_to(system: EncodingSystem[P], complexity: int) -> Iterator[P]:
    """The programs of at most this complexity, simplest first."""
    if complexity < 1:
        raise InputError(f"the complexity must be at least 1, not {complexity}")
    for level in range(1, complexity + 1):
        yield from system.programs(level)


def interpolate_by_enumeration(
    system: EncodingSystem[P], sample: Sample, timeout: float | None = TIMEOUT
) -> Interpolation[P]:
    """The interpolator as defined: try programs in order of complexity and keep the first fit.

    The rest of its level is then searched for a rival. Words below `min_length` are left out.
    """
    deadline = deadline_after(timeout)
    sample.require_two_classes()
    encode(system.alphabet, sample.alphabet)
    examples = [e for e in sample if len(encode(sample.alphabet, e[0])) >= system.min_length]
    for complexity in count(1):
        best: Interpolation[P] = Interpolation(None, None, False, complexity)
        for program in system.programs(complexity):
            if _fits(program, examples):
                if best.program is None:
                    best = Interpolation(program, complexity, True, complexity, unique=True)
                    continue
                comparison = system.distinguish(best.program, program)
                if comparison.equivalent is False:
                    return replace(best, unique=False, rival=program, query=comparison.witness)
                if comparison.equivalent is None:
                    best = replace(best, unique=None)
            if expired(deadline):
                return replace(best, unique=None)
        if best.program is not None or expired(deadline):
            break
    return best


def _fits(program: Language, examples: list[tuple[str, bool]]) -> bool:
    """Whether every label is right. A word that refutes one program is tried first on the next."""
    for position, (word, label) in enumerate(examples):
        if program.accepts(word) != label:
            examples.insert(0, examples.pop(position))
            return False
    return True


def length_complexity_by_splitting(
    system: EncodingSystem[P], complexity: int, timeout: float | None = TIMEOUT
) -> LengthComplexity[P]:
    """N(c) from about one comparison per program, instead of one per pair.

    Programs are sorted into a decision tree whose questions are words. Each question is some pair's
    shortest witness, so N(c) is at least the longest; any two functions part at some question, so
    N(c) is at most the longest.
    """
    deadline = deadline_after(timeout)
    questions: dict[tuple[bool, ...], str] = {}
    leaves: dict[tuple[bool, ...], P] = {}
    best: LengthComplexity[P] = LengthComplexity(0, 0, True)
    exact = True
    for program in programs_up_to(system, complexity):
        if expired(deadline) or len(leaves) >= MAX_PROGRAMS:
            exact = False
            break
        path: tuple[bool, ...] = ()
        while path in questions:
            path += (bool(program.accepts(questions[path])),)
        if path not in leaves:
            leaves[path] = program
            continue
        comparison = system.distinguish(leaves[path], program)
        exact &= comparison.equivalent is True or comparison.shortest
        if (witness := comparison.witness) is not None:
            other, side = leaves.pop(path), bool(program.accepts(witness))
            questions[path] = witness
            leaves[(*path, side)], leaves[(*path, not side)] = program, other
            length = len(encode(system.alphabet, witness))
            if comparison.shortest and (best.pair is None or length > best.length):
                best = LengthComplexity(length, 0, True, (other, program), witness)
    return replace(best, functions=len(leaves), exact=exact)
