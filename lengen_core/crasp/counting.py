"""The first wrong length of a one-layer transformer without positions, checked in float64.

Such a model's answer depends only on how often each symbol occurs, and on the last symbol. So it is
enough to walk the count vectors of each length, carrying the automaton's states that some word with
those counts reaches. On two symbols that is 2n evaluations at length n, in place of 2ⁿ.
No rounding is bounded, so this is an exhaustive check and no proof: float32 may err sooner.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lengen_core.crasp.attention import CountModel
from lengen_core.crasp.names import as_program_or_automaton
from lengen_core.crasp.program import Program
from lengen_core.crasp.witness import CRasp
from lengen_core.deadlines import TIMEOUT, deadline_after, expired, loading
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import spell
from lengen_core.languages.dfa import DFA
from lengen_core.languages.specification import Automaton, Classes

LONGEST = 10_000
TOLERANCE = 1e-9
"""A margin this small may be float64's rounding, so the walk stops there without an answer."""
MAX_BITS = 1 << 32
"""The size of the record of reached states, from which a wrong word is spelt out."""
_POINTS, _CELLS = 1 << 14, 1 << 25

Countable = Automaton | CRasp
_Flags = NDArray[np.bool_]
_Counts = NDArray[np.int64]


@dataclass(frozen=True)
class CountWalk:
    """Every word from `min_length` up to `checked_to` is answered rightly in float64."""

    checked_to: int
    counterexample: str | None
    """A word one symbol longer that is wrong in float64; None if the walk stopped first."""
    margin: float
    """The least amount by which a right answer's logit won, up to `checked_to`."""
    min_length: int = 1
    wanted: int | None = None
    """The counterexample's right class."""

    @property
    def claim(self) -> str:
        """What was shown, with its rounding and its assumptions."""
        return (
            f"right in float64 on every word of length {self.min_length} to {self.checked_to:,}, "
            "as checked on every vector of counts and last symbol. That is no proof for float32, "
            f"which may err where its rounding exceeds the least margin, {self.margin:.2g}. It "
            "assumes that the module computes what torch.export records for one word"
        )


def walk_counts(
    module: nn.Module,
    language: Countable | str,
    *,
    longest: int = LONGEST,
    min_length: int = 1,
    timeout: float | None = TIMEOUT,
) -> CountWalk:
    """Find a one-layer transformer's first wrong length, or show that there is none to `longest`.

    The module maps symbol numbers (batch, time) to logits. `NotOneLayer` is raised unless its own
    operations show that it is such a model. The language is regular, or a program of depth 1.
    """
    task, min_length = _Needs(as_program_or_automaton(language)), max(min_length, 1)
    with loading("export"):
        import_module("torch._dynamo")  # which takes seconds, and `torch.export` needs it
    deadline, model = deadline_after(timeout), CountModel(module, task.symbols)
    checked, least = min_length - 1, math.inf
    for batch in _batches(task.levels(longest), min_length):
        margins = [_margins(model, [level[a] for level in batch], a) for a in range(task.symbols)]
        for level, found in zip(batch, zip(*margins, strict=True), strict=True):
            worst = np.array([values.min(initial=math.inf) for values in found])
            if (worst < -TOLERANCE).any():
                last = int(np.nanargmin(worst))
                output, point = np.unravel_index(found[last].argmin(), found[last].shape)
                word = task.word(level[last][0][point], last, int(output))
                return CountWalk(
                    checked, spell(task.alphabet, word), least, min_length, int(output)
                )
            if not (worst > TOLERANCE).all():
                return CountWalk(checked, None, least, min_length)
            checked, least = checked + 1, min(least, float(worst.min()))
        if expired(deadline):
            break
    return CountWalk(checked, None, least, min_length)


_Demands = tuple[_Counts, _Flags]
"""For one length and last symbol: `counts[point, symbol]`, and `wanted[output, point]`."""


class _Needs:
    """The outputs that words of each count vector need. The last count is left implicit."""

    def __init__(self, language: Countable) -> None:
        self.program: Program | None = None
        if isinstance(language, CRasp):
            self.program = language.to_program()
            if self.program.depth > 1:
                raise InputError("counts do not determine a program of more than one layer")
            language = DFA(self.program.alphabet, ((0,) * len(self.program.alphabet),), (True,))
        self.alphabet, self.symbols = language.alphabet, len(language.alphabet)
        self.transitions, self.outputs = Classes.of(language).arrays
        self.history: list[NDArray[np.uint8]] = []

    def levels(self, longest: int) -> Iterator[list[_Demands]]:
        """From length 1 up, the demands for each last symbol."""
        states, axes = len(self.transitions), self.symbols - 1
        reached, bits = (np.arange(states) == 0).reshape(-1, *[1] * axes), 0
        classes = [self.outputs == c for c in range(max(2, self.outputs.max() + 1))]
        for length in range(1, longest + 1):
            shape = (states, *[length + 1] * axes)
            if math.prod(shape) > _CELLS or (bits := bits + reached.size) > MAX_BITS:
                return
            self.history.append(np.packbits(reached))
            level, following = [], np.zeros(shape, bool)
            for last in range(self.symbols):
                moved = np.zeros(shape, bool)
                shift = [slice(1, None) if a == last else slice(-1) for a in range(axes)]
                for state, row in enumerate(self.transitions):
                    moved[row[last], *shift] |= reached[state]
                following |= moved
                wanted = np.stack([moved[members].any(0).ravel() for members in classes])
                cells = np.flatnonzero(wanted.any(0))
                known = np.unravel_index(cells, shape[1:]) if axes else ()
                counts = np.stack([*known, length - sum(known, 0 * cells)], 1)
                level.append((counts, self._wanted(counts, last, wanted[:, cells])))
            reached = following
            yield level

    def _wanted(self, counts: _Counts, last: int, usual: _Flags) -> _Flags:
        if (program := self.program) is None:
            return usual
        codes, counters = np.array([[ord(letter)] for letter in self.alphabet]), program.counters
        alone = program.run(codes, np.zeros((self.symbols, len(counters)), np.int64))
        gains = np.array([alone[i][:, 0] for i in counters], np.int64).reshape(-1, self.symbols).T
        values = program.run(codes[[last] * len(counts)], counts @ gains - gains[last])
        return np.stack([~values[program.output][:, 0], values[program.output][:, 0]])

    def word(self, counts: _Counts, last: int, output: int) -> list[int]:
        """A word with these counts and this last symbol that needs this output."""
        word, left, states = list[int](), counts.copy(), len(self.transitions)
        goals = np.ones(states, bool) if self.program else self.outputs == output
        for length in reversed(range(counts.sum())):
            shape = (states, *[length + 1] * (self.symbols - 1))
            reached = np.unpackbits(self.history[length], count=math.prod(shape)).reshape(shape)
            symbol, state = next(
                (a, q)
                for a in (np.flatnonzero(left).tolist() if word else [last])
                for q in np.flatnonzero(goals[self.transitions[:, a]])
                if reached[q, *(left - (np.arange(self.symbols) == a))[:-1]]
            )
            word.append(symbol)
            left[symbol] -= 1
            goals = np.arange(states) == state
        return word[::-1]


def _batches(levels: Iterator[list[_Demands]], first: int) -> Iterator[list[list[_Demands]]]:
    batch, points = [], 0
    for length, level in enumerate(levels, 1):
        if length >= first:
            batch.append(level)
            points += max(len(counts) for counts, _ in level) + 64
        if points >= _POINTS:
            yield batch
            batch, points = [], 0
    yield from filter(None, [batch])


def _margins(
    model: CountModel, demands: Sequence[_Demands], last: int
) -> list[NDArray[np.float64]]:
    """For each length, `[output, point]`: by how much a wanted output's logit beats the others."""
    counts = torch.from_numpy(np.concatenate([counts for counts, _ in demands]))
    wanted = np.concatenate([flags for _, flags in demands], 1)
    margins = np.full(wanted.shape, math.inf)
    if len(counts):
        logits = torch.cat([model.logits(part, last) for part in torch.split(counts, _POINTS // 4)])
        scores = logits.numpy().T if logits.shape[1] > 1 else logits.numpy().T * [[0], [1]]
        if len(scores) < len(wanted):
            raise InputError(f"the model has {len(scores)} classes, and the task {len(wanted)}")
        for output, flags in enumerate(wanted):
            lead = scores[output] - np.delete(scores, output, 0).max(0)
            margins[output] = np.where(flags, lead, math.inf)
    return np.split(margins, np.cumsum([len(counts) for counts, _ in demands[:-1]], dtype=int), 1)
