"""The rows of the C-RASP tables, each from plain values that a chapter's grid gives."""

import time
from typing import Any

from lengen_book.experiments.crasp import lemmas, pairs
from lengen_book.experiments.plans import Row
from lengen_core.crasp import TwoLayer
from lengen_core.crasp.classes.paths import as_slopes
from lengen_core.errors import InputError
from lengen_core.interpolator.crasp.one_layer import OneLayerSystem
from lengen_core.interpolator.crasp.two_layer import TwoLayerSystem
from lengen_core.interpolator.system import EncodingSystem


def one_layer(precision: int) -> Row:
    """The exact length complexity of C-RASP¹."""
    return _length(OneLayerSystem(), precision)


def two_layer(heads: int, precision: int) -> Row:
    """The length complexity of C-RASP² with at most this many heads, or a lower bound on it."""
    return {"heads": heads, **_length(TwoLayerSystem(heads), precision)}


def _length(system: EncodingSystem[Any], precision: int) -> Row:
    start = time.process_time()
    result = system.length_complexity(precision, timeout=None)
    if result.pair is None:
        raise InputError(f"precision {precision} gives no two functions to tell apart")
    return {
        "precision": precision,
        "functions": result.functions,
        "length": result.length,
        "exact": result.exact,
        "first": str(result.pair[0]),
        "second": str(result.pair[1]),
        "cpu_seconds": round(time.process_time() - start, 2),
    }


def witnesses(kind: str, first: str, second: str) -> Row:
    """Both witnesses of a pair of programs, and the lemmas' quantities."""
    return {"kind": kind, **pairs.measure_pair(TwoLayer.parse(first), TwoLayer.parse(second))}


def coverage(slopes: str, length: int) -> Row:
    """Every word of this length against the polytopes."""
    return lemmas.coverage(as_slopes(slopes.split()), length)


def rearrangement(slopes: str, longest: int, samples: int) -> Row:
    """Paths rearranged into schemas, and points turned into paths."""
    return lemmas.rearrangement(as_slopes(slopes.split()), longest, samples)
