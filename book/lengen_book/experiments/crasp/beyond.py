"""The slides' future directions as experiments: bias terms, a third layer, sampled training sets.

No theorem decides equivalence in the first two classes. Their length complexity is computed with a
bounded search, so it is a lower bound unless the search told every two programs apart.
"""

import math
import random
from collections.abc import Iterator
from itertools import product

from lengen_core.crasp import TRUE, Boolean, Program, count, symbol
from lengen_core.crasp.search import search
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.two_layer import TwoLayerSystem
from lengen_core.interpolator.system import EncodingSystem, programs_up_to
from lengen_core.languages.alphabets import Comparison
from lengen_core.languages.sample import Sample

HORIZON = 96
SAMPLED_HEADS, SAMPLED_PRECISION, TRAIN_LENGTH, TEST_LENGTH = 2, 4, 40, 400
SOURCES = ("coin flips", "stretches")

_BUDGET = 150_000
Layer = tuple[int, int, int]


class Stacks(EncodingSystem[Program]):
    """One head to a layer: each layer is 1[a·ps(previous layer)_j > b·j + d], with 0 < b < a.

    Without `bias`, d is 0. With it |d| ≤ T, and the last layer may have b = a, which is how a
    program says "at all but a few positions". The complexity is the largest parameter.
    """

    min_length = 1

    def __init__(self, layers: int, bias: bool) -> None:
        self.layers, self.bias = layers, bias
        self.descriptions: dict[Program, str] = {}
        self.undecided: list[int] = []

    def programs(self, complexity: int) -> Iterator[Program]:
        """The stacks whose largest parameter is exactly `complexity`."""
        t = complexity
        ratios = [(a, b) for a in range(2, t + 1) for b in range(1, a) if math.gcd(a, b) == 1]
        offsets = range(-t, t + 1) if self.bias else [0]
        inner = [(a, b, d) for a, b in ratios for d in offsets]
        last = inner + [(1, 1, d) for d in offsets if d < 0]
        for layers in product(*[inner] * (self.layers - 1), last):
            if max(max(a, abs(d)) for a, _, d in layers) == t:
                program = stack(layers)
                self.descriptions[program] = " → ".join(f"({a},{b},{d})" for a, b, d in layers)
                yield program

    def distinguish(self, first: Program, second: Program) -> Comparison:
        """A shortest witness or "undecided", whose depth is noted."""
        result = search(first, second, self.alphabet, HORIZON, budget=_BUDGET)
        if result.checked is not None:
            self.undecided.append(result.checked)
        return result


def stack(layers: tuple[Layer, ...]) -> Program:
    """The program whose layers have these parameters (a, b, d), from the input up."""
    holds: Boolean = symbol("1")
    length = count(TRUE)
    for a, b, d in layers:
        holds = a * count(holds) > b * length + d
    return Program.of(holds)


def stack_complexity(layers: int, bias: bool, precision: int) -> dict[str, object]:
    """The length complexity of one class of stacks, or a lower bound on it."""
    system = Stacks(layers, bias)
    result = system.length_complexity(precision, timeout=None)
    assert result.pair is not None
    return {
        "layers": layers,
        "bias": bias,
        "precision": precision,
        "programs": len(system.descriptions),
        "functions": result.functions,
        "length": result.length,
        "exact": result.exact,
        "undecided": len(system.undecided),
        "searched_to": min(system.undecided, default=0),
        "first": system.descriptions[result.pair[0]],
        "second": system.descriptions[result.pair[1]],
    }


def draw(rng: random.Random, source: str, length: int) -> str:
    """Fair coin flips, or three stretches that each have a coin of their own."""
    cuts = sorted(rng.choices(range(length + 1), k=2)) if source == "stretches" else [0, 0]
    pieces = []
    for size in cuts[0], cuts[1] - cuts[0], length - cuts[1]:
        share = rng.betavariate(0.5, 0.5) if source == "stretches" else 0.5
        pieces += rng.choices("01", (1 - share, share), k=size)
    return "".join(pieces)


def sampled_training(source: str, sizes: tuple[int, ...], targets: int) -> list[dict[str, object]]:
    """The interpolator on random words no longer than the exact length complexity.

    Errors are measured on 200 words ten times that long, from each source.
    """
    system, rng = TwoLayerSystem(SAMPLED_HEADS), random.Random(0)
    programs = list(programs_up_to(system, SAMPLED_PRECISION))
    if not 1 <= targets <= len(programs) or min(sizes, default=0) < 1:
        raise InputError(f"sampling needs 1 to {len(programs)} targets, and sizes of at least 1")
    chosen = rng.sample(programs, targets)
    tests = {name: [draw(rng, name, TEST_LENGTH) for _ in range(200)] for name in SOURCES}
    rows: list[dict[str, object]] = []
    for target in chosen:
        drawn = [draw(rng, source, rng.randint(1, TRAIN_LENGTH)) for _ in range(max(sizes))]
        labels = {word: target.accepts(word) for word in drawn}
        for size in sizes:
            learnt = system.interpolate(Sample.of({w: labels[w] for w in drawn[:size]})).program
            assert learnt is not None
            errors = {
                f"error_{name.replace(' ', '_')}": 0.0
                if learnt == target
                else sum(learnt.accepts(w) != target.accepts(w) for w in words) / len(words)
                for name, words in tests.items()
            }
            row = {"source": source, "words": size, "target": str(target), "learnt": str(learnt)}
            rows.append({**row, "exact": learnt == target, **errors})
    return rows
