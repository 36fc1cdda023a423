"""The checker's arithmetic: zonotopes that hold whatever a float32 evaluation can give.

A zonotope is the image of a cube under an affine map. Ours also carry bounds on each coordinate, so
a `Zonotope` encloses a vector v in two ways at once. For one vector t in [-1, 1]^m, shared by all
the zonotopes of a computation,

    |v - centre - generators t| <= error    and    low <= v <= high.

The first keeps track of cancellation from step to step, and the second is exact where a unit
saturates. Each function takes zonotopes for the arguments of one operation and returns one for its
result, widened twice over:

- for the network's float32 rounding, by `UNIT` for each rounding and `ACTIVATION` for each tanh,
  sigmoid, exp, log, square root, reciprocal, softplus or normal distribution function. A tanh and
  a sigmoid must also keep to their ranges;
- for our own float64 rounding, by `OUTWARD` times the size of everything that went in. A sum of at
  most `MAX_TERMS` terms errs by under 2^-38 of that size, and the float64 versions of those eight
  functions are trusted to `FUNCTION_ERROR`, which reaches a result at most 8 times.

The compiled search uses none of this code.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lengen_core.rnn.reading.graphs.graph import FUNCTIONS

Array = NDArray[np.float64]

UNIT = 1.01 * 2.0**-24
"""k float32 roundings give a relative error of at most k UNIT, for k up to MAX_TERMS."""
ACTIVATION = 2.0**-20
"""The error allowed to the network's float32 functions: absolute, or relative above 1."""
FUNCTION_ERROR = 2.0**-44
"""The same for our own float64 functions."""
OUTWARD = 2.0**-36
MAX_TERMS = 2**14
HUGE = 2.0**50
"""Below this no float32 product or sum overflows, and underflow is lost in OUTWARD."""


class OutOfRange(ArithmeticError):
    """A computation left the range in which the bounds above hold."""


class Zonotope(NamedTuple):
    """Arrays of shape (..., n), with generators (..., n, m). `reach` bounds |generators t|."""

    centre: Array
    generators: Array
    reach: Array
    error: Array
    low: Array
    high: Array

    @property
    def magnitude(self) -> Array:
        """An upper bound on |v|."""
        return np.maximum(-self.low, self.high)

    @property
    def size(self) -> Array:
        """An upper bound on every number in the zonotope."""
        return np.abs(self.centre) + self.reach + self.error


def enclose(
    centre: Array,
    generators: Array,
    error: Array,
    low: Array,
    high: Array,
    size: Array,
    reach: Array | None = None,
) -> Zonotope:
    """Round outward, for operands of the given size, and trim the bounds by the generators."""
    if not (np.all(size < HUGE) and generators.shape[-1] <= MAX_TERMS):  # a NaN fails too
        raise OutOfRange
    pad = OUTWARD * (1 + size)
    reach = (np.abs(generators).sum(-1) if reach is None else reach) + pad
    error = error + pad
    low = np.maximum(low - pad, centre - reach - error)
    high = np.minimum(high + pad, centre + reach + error)
    return Zonotope(centre, generators, reach, error, low, high)


def box(low: Array, high: Array) -> Zonotope:
    """Every vector between two corners."""
    size = np.abs(low) + np.abs(high)
    return enclose((low + high) / 2, np.zeros((*low.shape, 0)), (high - low) / 2, low, high, size)


def refresh(x: Zonotope) -> Zonotope:
    """Give each coordinate's error a new entry of t, so that later steps can cancel it."""
    fresh = x.error[..., None] * np.eye(x.error.shape[-1])
    generators = np.concatenate([x.generators, fresh], -1)
    return Zonotope(x.centre, generators, x.reach + x.error, np.zeros_like(x.error), x.low, x.high)


def halve(x: Zonotope, pivot: NDArray[np.int64]) -> Zonotope:
    """Cut each set (nodes, 1, n) at the middle of its coordinate p, giving (nodes, 2, n).

    For any vector k, v = (v - k v_p) + k v_p. The first term is a zonotope again, and small if k
    is a good fit. In the second, v_p ranges over half an interval and gets a new entry of t.
    """
    own = np.arange(x.centre.shape[-1]) == pivot[:, None, None]
    p = Zonotope(*(a[np.arange(len(pivot)), :, pivot][:, :, None] for a in x))
    fit = (x.generators @ p.generators.mT)[..., 0] / ((p.generators**2).sum(-1) + p.error**2)
    k, radius = np.where(own, 1.0, fit), (p.high - p.low) / 4
    error = np.where(own, 0.0, x.error + np.abs(k) * p.error)
    fresh = error[..., None] * np.eye(own.shape[-1]) + (k * radius)[..., None] * own[:, None]
    centre = x.centre + k * (p.low + np.array([[1], [3]]) * radius - p.centre)
    generators = np.concatenate([x.generators - k[..., None] * p.generators, fresh], -1)
    size = x.size + 2 * np.abs(k) * p.size
    half = enclose(centre, generators, np.zeros_like(centre), x.low, x.high, size)
    return half._replace(generators=generators.repeat(2, 1), reach=half.reach.repeat(2, 1))


def linear(weight: Array, bias: Array, x: Zonotope, rounding: Array) -> Zonotope:
    """weight x + bias + d, for any d with |d| <= rounding."""
    if not np.all(np.abs(weight) < HUGE):
        raise OutOfRange
    up, down = np.maximum(weight, 0).T, np.minimum(weight, 0).T
    return enclose(
        x.centre @ weight.T + bias,
        weight @ x.generators,
        x.error @ np.abs(weight).T + rounding,
        x.low @ up + x.high @ down + bias - rounding,
        x.high @ up + x.low @ down + bias + rounding,
        x.size @ np.abs(weight).T + np.abs(bias) + rounding,
    )


def affine(terms: Sequence[tuple[Array, Zonotope]], roundings: int) -> Zonotope:
    """The sum of each matrix, or diagonal, times its vector. No term meets more `roundings`."""
    if roundings > MAX_TERMS or not all(np.abs(weight).max() < HUGE for weight, _ in terms):
        raise OutOfRange
    parts, generators, deepest = [], [], max(x.generators.ndim for _, x in terms)
    for weight, x in terms:
        times = np.matmul if weight.ndim == 2 else np.multiply
        up, down, whole = np.maximum(weight, 0).T, np.minimum(weight, 0).T, np.abs(weight).T
        rounding = roundings * UNIT * times(x.magnitude, whole)
        low = times(x.low, up) + times(x.high, down) - rounding
        high = times(x.high, up) + times(x.low, down) + rounding
        error, size = times(x.error, whole) + rounding, times(x.size, whole) + rounding
        parts.append((times(x.centre, weight.T), error, low, high, size))
        if x.generators.ndim == deepest or x.generators.any():
            generators.append(times(weight.reshape(len(weight), -1), x.generators))
    centre, *others = (reduce(np.add, column) for column in zip(*parts, strict=True))
    return enclose(centre, reduce(np.add, generators), *others)


def clip(x: Zonotope, pivot: NDArray[np.int64], at: Array) -> Zonotope:
    """Cut each set (nodes, 1, n) where its coordinate p passes `at`, giving (nodes, 2, n).

    Only the bounds on p change. A side that holds nothing keeps an edge of the set.
    """
    own = np.arange(x.centre.shape[-1]) == pivot[:, None, None]
    edge = np.clip(at[:, None, None], x.low, x.high)
    low = np.concatenate([x.low, np.where(own, edge, x.low)], 1)
    high = np.concatenate([np.where(own, edge, x.high), x.high], 1)
    return Zonotope(*(array.repeat(2, 1) for array in x))._replace(low=low, high=high)


def combine(
    terms: Sequence[tuple[Array | float, Zonotope]],
    offset: Array | float,
    remainder: Array | float,
    extremes: Sequence[Array],
    rounding: Array | float,
) -> Zonotope:
    """f + d with |d| <= rounding, given two facts about f.

    It is within `remainder` of offset + sum of slope x over the terms (slope, x), and it lies
    between the least and the greatest of `extremes`.
    """
    return enclose(
        offset + reduce(np.add, (slope * x.centre for slope, x in terms)),
        reduce(np.add, (np.asarray(slope)[..., None] * x.generators for slope, x in terms)),
        remainder + rounding + reduce(np.add, (np.abs(slope) * x.error for slope, x in terms)),
        reduce(np.minimum, extremes) - rounding,
        reduce(np.maximum, extremes) + rounding,
        sum(((1 + np.abs(s)) * x.size for s, x in terms), np.abs(offset) + remainder + rounding),
        np.abs(terms[0][0]) * terms[0][1].reach if len(terms) == 1 else None,
    )


def multiply(x: Zonotope, y: Zonotope) -> Zonotope:
    """x y = b x + a y - a b + (x - a)(y - b), about the midpoints a and b."""
    a, b = (x.low + x.high) / 2, (y.low + y.high) / 2
    remainder = (x.high - x.low) * (y.high - y.low) / 4
    corners = [p * q for p, q in product((x.low, x.high), (y.low, y.high))]
    return combine([(b, x), (a, y)], -a * b, remainder, corners, UNIT * x.magnitude * y.magnitude)


def mix(z: Zonotope, x: Zonotope, y: Zonotope) -> Zonotope:
    """z x + (1 - z) y for a gate z, evaluated as written or as y + z (x - y).

    It is `multiply` on z and x - y, plus y. Linear in each argument, it is extreme at corners.
    """
    a, b = (z.low + z.high) / 2, (x.low + x.high - y.low - y.high) / 2
    remainder = (z.high - z.low) * (x.high - x.low + y.high - y.low) / 4
    corners = [q + g * (p - q) for g, p, q in product(*((v.low, v.high) for v in (z, x, y)))]
    rounding = 4 * UNIT * (x.magnitude + y.magnitude)
    return combine([(a, x), (1 - a, y), (b, z)], -a * b, remainder, corners, rounding)


def tanh(x: Zonotope, scale: float = 1.0) -> Zonotope:
    """1 - scale + scale tanh(scale x): tanh for scale 1, and the sigmoid for scale 1/2."""
    low, high = scale * x.low, scale * x.high
    ends = np.tanh(low), np.tanh(high)
    slope = np.clip((ends[1] - ends[0]) / (high - low), 1e-30, 1)  # any slope is sound
    most, least = _excess(low, high, slope), -_excess(-high, -low, slope)  # tanh is odd
    offset, remainder = 1 - scale + scale * (most + least) / 2, scale * (most - least) / 2
    extremes = [1 - scale + scale * end for end in ends]
    return combine([(scale * scale * slope, x)], offset, remainder, extremes, ACTIVATION)


def _excess(low: Array, high: Array, slope: Array) -> Array:
    """An upper bound on g(z) = tanh z - slope z over [low, high].

    Left of zero g is convex, so it is largest at an end. Right of zero it is concave, so it lies
    under its tangent at any point there; the guess at its peak affects tightness alone.
    """
    zero = np.clip(0, low, high)
    peak = np.clip(np.arccosh(slope**-0.5), zero, high)
    height = np.tanh(peak)
    gradient = 1 - height**2 - slope
    tangent = height - slope * peak + np.maximum(gradient * (zero - peak), gradient * (high - peak))
    return np.asarray(np.maximum(np.tanh(low) - slope * low, tangent))


def relu(x: Zonotope) -> Zonotope:
    """max(x, 0). Less a line, it is extreme at an end or at the kink."""
    ends = [np.maximum(x.low, 0), np.maximum(x.high, 0)]
    slope = np.clip((ends[1] - ends[0]) / (x.high - x.low), 0, 1)
    points = np.stack([x.low, np.clip(0, x.low, x.high), x.high])
    excess = np.maximum(points, 0) - slope * points
    most, least = excess.max(0), excess.min(0)
    return combine([(slope, x)], (most + least) / 2, (most - least) / 2, ends, 0.0)


def square(x: Zonotope) -> Zonotope:
    """x x = 2 a x - a a + (x - a)^2, about the midpoint a."""
    a, most = (x.low + x.high) / 2, ((x.high - x.low) / 2) ** 2
    extremes = [np.clip(0, x.low, x.high) ** 2, x.magnitude**2]
    return combine([(2 * a, x)], most / 2 - a * a, most / 2, extremes, UNIT * extremes[1])


def monotone(name: str, x: Zonotope) -> Zonotope:
    """A monotone function f, which lies within max |f''| w^2 / 8 of its chord over a width w."""
    low, high = x.low, x.high
    near = np.abs(np.clip(0, low, high))
    if name in ("log", "sqrt", "reciprocal") and not np.all(
        (near if name == "reciprocal" else low) > 0
    ):
        raise OutOfRange
    ends = FUNCTIONS[name](low), FUNCTIONS[name](high)
    rise, size = ends[1] - ends[0], np.maximum(*map(np.abs, ends))
    curvatures: dict[str, Callable[[], Array]] = {
        "exp": lambda: ends[1],
        "log": lambda: near**-2,
        "sqrt": lambda: near**-1.5 / 4,
        "reciprocal": lambda: 2 * near**-3,
        "softplus": lambda: np.minimum(0.25, np.exp(-near)),
        "normal": lambda: np.minimum(0.25, np.exp(-near * near / 4)),
    }
    bend = curvatures[name]() * (high - low) ** 2 / 8
    flat = ~(bend < np.abs(rise) / 2)  # then a constant is closer than the chord
    slope = np.where(flat, 0.0, rise / np.where(flat, 1.0, high - low))
    offset = np.where(flat, ends[0] + rise / 2, ends[0] - slope * low)
    remainder = np.where(flat, np.abs(rise) / 2, bend)
    return combine([(slope, x)], offset, remainder, ends, ACTIVATION * np.maximum(1, size))
