"""What the proof search adds to the training kernel's 16-lane float32 vectors."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from lengen_core.jit import jit
from lengen_core.simd import vectors
from lengen_core.simd.vectors import FLOATS, INTS, LANES, VECTOR, Vector, instruction

routine = jit(cache=False, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""For a function that only compiled code calls, and that allocates nothing."""
inlined = jit(
    cache=False, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True
)
merged = jit(cache=False, inline="always")
"""For a large function with one caller. Compiled as part of that, it is optimised only once."""
ZERO: Any = np.int64(0)
"""Numba compiles a function once more for a literal argument, which a plain 0 would be."""


def _llvm(name: str) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(FLOATS, [FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [value])

    return instruction(VECTOR, emit, "vector")


def _if_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


def _broadcast(builder: Any, memory: Any, at: Any) -> Any:
    return vectors.splat(builder, builder.load(builder.gep(memory, [at])))


def _exponent(builder: Any, value: Any) -> Any:
    biased = builder.lshr(builder.bitcast(value, INTS), INTS([23] * LANES))
    return builder.sitofp(builder.sub(biased, INTS([127] * LANES)), FLOATS)


vectors.define_operator(operator.iadd, "fadd")
absolute, sqrt = _llvm("fabs"), _llvm("sqrt")
if_less = instruction(VECTOR, _if_less, "vector", "vector", "vector", "vector")
broadcast = instruction(VECTOR, _broadcast, "memory", "index")
"""The float at an index, in every lane."""
exponent = instruction(VECTOR, _exponent, "vector")


@inlined
def least(x: Vector, y: Vector) -> Vector:
    """The smaller of each pair."""
    return if_less(x, y, x, y)


@inlined
def most(x: Vector, y: Vector) -> Vector:
    """The larger of each pair."""
    return if_less(y, x, x, y)


@inlined
def log(x: Vector) -> Vector:
    """For positive x, from the series of atanh."""
    whole = exponent(x * 1.41421356)
    scale = vectors.power_of_two(whole)
    r = (x - scale) / (x + scale)
    s = r * r
    return whole * 0.6931471806 + r * (((s * (2 / 7) + 2 / 5) * s + 2 / 3) * s + 2.0)
