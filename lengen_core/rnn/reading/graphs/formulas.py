"""PyTorch's arithmetic as terms. Each method is named after an operator, and takes its arguments.

A formula gives the operator's exact value, and meets at least the roundings that its kernel does.
Whatever no formula covers raises `NotImplementedError`.
"""

import math
from collections.abc import Callable, Sequence
from functools import partialmethod, reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lengen_core.rnn.reading.graphs.cells import cell
from lengen_core.rnn.reading.graphs.terms import Terms, Values

Axes = int | Sequence[int] | None


class Formulas:
    """`stored` gives the size of the weights that an array is part of, or 0."""

    def __init__(self, terms: Terms, stored: Callable[[Values], int]) -> None:
        self._terms, self._stored = terms, stored
        self.squashed: dict[tuple[complex, ...], list[complex]] = {}
        """The logits behind each row of a softmax or of its logarithm."""
        self.first_cell: tuple[str, Values, list[Values], list[Any]] | None = None
        """The arguments with which `cell` was first called."""

    def _each(self, kind: str, x: Values) -> Values:
        return self._terms.each(kind, x)

    def _weighted(self, roundings: int, *pairs: tuple[float, Any]) -> Values:
        weights, arrays = zip(*pairs, strict=True)
        return self._terms.each("affine", *arrays, data=(weights, roundings))

    tanh, sigmoid, relu, exp, log, sqrt, reciprocal, square = map(
        partialmethod,
        [_each] * 8,
        ("tanh", "sigmoid", "relu", "exp", "log", "sqrt", "reciprocal", "square"),
    )

    def add(self, x: Values, other: Values, alpha: float = 1) -> Values:
        return self._terms.add(x, other, float(alpha))

    def sub(self, x: Values, other: Values, alpha: float = 1) -> Values:
        return self.add(x, other, -alpha)

    def rsub(self, x: Values, other: Values, alpha: float = 1) -> Values:
        return self.add(other, x, -alpha)

    def neg(self, x: Values) -> Values:
        return self._weighted(0, (-1.0, x))

    def mul(self, x: Values, other: Values) -> Values:
        return self.square(x) if x is other else self._terms.each("multiply", x, other)

    def div(self, x: Values, other: Any, rounding_mode: str | None = None) -> Values:
        _require(rounding_mode is None)
        if isinstance(other, int | float) and other:
            return self._weighted(4, (1 / other, x))
        return self.mul(x, self.reciprocal(other))

    def addcmul(self, x: Values, tensor1: Values, tensor2: Values, value: float = 1) -> Values:
        return self._weighted(4, (1.0, x), (float(value), self.mul(tensor1, tensor2)))

    def pow(self, x: Values, exponent: Any) -> Values:
        _require(isinstance(exponent, int | float) and exponent in (2, 3, 0.5, -0.5, -1))
        if exponent > 1:
            return self.square(x) if exponent == 2 else self.mul(self.square(x), x)
        root = x if exponent == -1 else self.sqrt(x)
        return self.reciprocal(root) if exponent < 0 else root

    def rsqrt(self, x: Values) -> Values:
        return self.pow(x, -0.5)

    def lerp(self, x: Values, end: Values, weight: Any) -> Values:
        if isinstance(weight, int | float):  # from whichever end is nearer
            ends = (1.0 - weight, x), (float(weight), end), (1.0, x), (-1.0, x)
            return self._weighted(4, *ends, (1.0, end), (-1.0, end))
        _require(all(self._terms[v].kind == "sigmoid" for v in np.ravel(weight).tolist()))
        return self._terms.each("mix", weight, end, x)

    def abs(self, x: Values) -> Values:
        return self.leaky_relu(x, -1.0)

    def leaky_relu(self, x: Values, negative_slope: float = 0.01) -> Values:
        below = self.relu(self.neg(x))
        return self._weighted(3, (1.0, self.relu(x)), (-float(negative_slope), below))

    def prelu(self, x: Values, weight: Values) -> Values:
        slopes = weight.reshape(-1, *[1] * (x.ndim - 2))
        return self.sub(self.relu(x), self.mul(self.relu(self.neg(x)), slopes))

    def maximum(self, x: Values, other: Values) -> Values:
        return self.add(other, self.relu(self.sub(x, other)))

    def minimum(self, x: Values, other: Values) -> Values:
        return self.sub(other, self.relu(self.sub(other, x)))

    def amax(self, x: Values, dim: Axes = None, keepdim: bool = False) -> Values:
        return self._over(x, dim, keepdim, lambda parts: reduce(self.maximum, parts))

    def clamp(self, x: Values, min: Any = None, max: Any = None) -> Values:
        x = x if min is None else self.maximum(x, min)
        return x if max is None else self.minimum(x, max)

    clip = clamp_min = clamp_max = clamp

    def hardtanh(self, x: Values, min_val: float = -1, max_val: float = 1) -> Values:
        return self.clamp(x, min_val, max_val)

    def relu6(self, x: Values) -> Values:
        return self.clamp(x, 0, 6)

    def hardsigmoid(self, x: Values) -> Values:
        return self.clamp(self._weighted(4, (1 / 6, x), (1.0, 0.5)), 0, 1)

    def expm1(self, x: Values) -> Values:
        return self.sub(self.exp(x), np.ones((), complex))

    def log1p(self, x: Values) -> Values:
        return self.log(self.add(x, np.ones((), complex)))

    def elu(self, x: Values, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Values:
        _require(input_scale == 1)
        below = self.sub(self.exp(self.minimum(x, np.zeros((), complex))), np.ones((), complex))
        return self._weighted(6, (float(scale), self.relu(x)), (float(scale * alpha), below))

    def silu(self, x: Values) -> Values:
        return self.mul(x, self.sigmoid(x))

    def gelu(self, x: Values, approximate: str = "none") -> Values:
        if approximate == "none":
            return self.mul(x, self._each("normal", x))
        slope = math.sqrt(8 / math.pi)
        inner = self._weighted(10, (slope, x), (0.044715 * slope, self.pow(x, 3)))
        return self.mul(x, self.sigmoid(inner))

    def glu(self, x: Values, dim: int = -1) -> Values:
        value, gate = np.split(x, 2, dim)
        return self.mul(value, self.sigmoid(gate))

    def softplus(self, x: Values, beta: float = 1, threshold: float = 20) -> Values:
        _require(beta == 1 and 20 <= threshold <= 80)
        return self._each("softplus", x)

    def log_sigmoid(self, x: Values) -> Values:
        return self.neg(self.softplus(self.neg(x)))

    def softmax(self, x: Values, dim: int, dtype: None = None) -> Values:
        """1 / sum over j of exp(x_j - x_i)."""
        rows = np.moveaxis(x, dim, -1)
        _require(dtype is None and rows.shape[-1] <= 256)
        gaps = self._weighted(8, (1.0, rows[..., None, :]), (-1.0, rows[..., None]))
        shares = self.reciprocal(self.sum(self.exp(gaps), -1))
        return self._squashing(rows, self._weighted(rows.shape[-1] + 16, (1.0, shares)), dim)

    def log_softmax(self, x: Values, dim: int, dtype: None = None) -> Values:
        """It is read only as a model's last operation."""
        _require(dtype is None)
        rows = np.moveaxis(x, dim, -1)
        return self._squashing(rows, self._terms.opaque("log_softmax", rows.shape), dim)

    def _squashing(self, logits: Values, rows: Values, dim: int) -> Values:
        for at in np.ndindex(rows.shape[:-1]):
            self.squashed[tuple(rows[at].tolist())] = logits[at].tolist()
        return np.moveaxis(rows, -1, dim)

    def sum(self, x: Values, dim: Axes = None, keepdim: bool = False, dtype: None = None) -> Values:
        return self._total(x, dim, keepdim, dtype, False)

    def mean(
        self, x: Values, dim: Axes = None, keepdim: bool = False, dtype: None = None
    ) -> Values:
        return self._total(x, dim, keepdim, dtype, True)

    def _total(self, x: Values, dim: Axes, keepdim: bool, dtype: None, mean: bool) -> Values:
        def added(parts: Values) -> Values:
            weight = 1 / len(parts) if mean else 1.0
            return self._weighted(len(parts) + 4, *((weight, part) for part in parts))

        _require(dtype is None)
        return self._over(x, dim, keepdim, added)

    def _over(self, x: Values, dim: Axes, keepdim: bool, join: Callable[[Values], Any]) -> Values:
        axes = [dim] if isinstance(dim, int) else list(dim or range(x.ndim))
        _require(x.size > 0 and x.ndim > 0)
        moved = np.moveaxis(x, axes, range(len(axes)))
        joined = np.asarray(join(moved.reshape(-1, *moved.shape[len(axes) :])))
        return np.expand_dims(joined, axes) if keepdim else joined

    def linalg_vector_norm(
        self, x: Values, ord: float = 2, dim: Axes = None, keepdim: bool = False, dtype: None = None
    ) -> Values:
        _require(ord == 2)
        return self.sqrt(self.sum(self.square(x), dim, keepdim, dtype))

    def linear(self, x: Values, weight: Values, bias: Values | None = None) -> Values:
        _require(weight.ndim == 2)
        plain = [] if bias is None else [bias]
        if self._stored(weight):
            return self._terms.affine([(weight.real, x)], plain, 0)
        products = np.moveaxis(self.mul(x[..., None, :], weight), -1, 0)
        return self._weighted(len(products) + 4, *((1.0, part) for part in [*products, *plain]))

    def addmm(self, x: Values, mat1: Values, mat2: Values, beta: int = 1, alpha: int = 1) -> Values:
        _require(beta == alpha == 1)
        products = np.moveaxis(self.mul(mat1[:, None], mat2.T), -1, 0)
        return self._weighted(len(products) + 4, *((1.0, part) for part in [*products, x]))

    def matmul(self, x: Values, other: Values) -> Values:
        left, right = x[None] if x.ndim == 1 else x, other[:, None] if other.ndim == 1 else other
        sizes = [self._stored(matrix) * (matrix.ndim <= 2) for matrix in (x, other)]
        if sizes[1] >= max(sizes[0], 1):
            product = self._terms.affine([(right.real.T, left)], [], 0)
        elif sizes[0]:
            product = self._terms.affine([(left.real, right.mT)], [], 0).mT
        else:
            product = self.sum(self.mul(left[..., None], right[..., None, :, :]), -2)
        return product.squeeze((-2,) * (x.ndim == 1) + (-1,) * (other.ndim == 1))

    def mm(self, x: Values, mat2: Values) -> Values:
        return self.matmul(x, mat2)

    bmm = mm

    def einsum(self, equation: str, tensors: list[Values], path: Any = None) -> Values:
        """Three factors meet two roundings in whichever order they are multiplied."""
        given, arrow, kept = equation.replace(" ", "").partition("->")
        names = given.split(",")
        _require(bool(arrow) and len(tensors) in (2, 3) and "." not in equation)
        # A letter that one factor alone sums over may be summed first, which rounds differently.
        summed = sorted(set(given) - set(kept) - {","})
        _require(all(set(summed) <= set(name) and len(set(name)) == len(name) for name in names))
        order = [*kept, *summed]
        spread = [
            np.expand_dims(
                tensor.transpose([name.index(letter) for letter in order if letter in name]),
                [axis for axis, letter in enumerate(order) if letter not in name],
            )
            for name, tensor in zip(names, tensors, strict=True)
        ]
        _require(len({factor.shape[len(kept) :] for factor in spread}) == 1)
        products = reduce(self.mul, spread)
        return self.sum(products, range(len(kept), len(order))) if summed else products

    def conv1d(
        self,
        x: Values,
        weight: Values,
        bias: Values | None = None,
        stride: Sequence[int] = (1,),
        padding: Sequence[int] = (0,),
        dilation: Sequence[int] = (1,),
        groups: int = 1,
    ) -> Values:
        _require(x.ndim == 3 and not isinstance(padding, str) and list(stride) == [1])
        padded = np.pad(x, [(0, 0), (0, 0), (padding[0],) * 2])
        span = dilation[0] * (weight.shape[-1] - 1) + 1
        windows = sliding_window_view(padded, span, -1)[..., :: dilation[0]].swapaxes(1, 2)
        blocks = _constant(weight).reshape(groups, len(weight) // groups, 1, -1)
        matrix = (blocks * np.eye(groups)[:, None, :, None]).reshape(len(weight), -1)
        vectors, plain = windows.reshape(*windows.shape[:2], -1), [] if bias is None else [bias]
        return self._terms.affine([(matrix, vectors)], plain, 0).swapaxes(1, 2)

    def layer_norm(
        self,
        x: Values,
        normalized_shape: Sequence[int],
        weight: Values | None = None,
        bias: Values | None = None,
        eps: float = 1e-5,
        cudnn_enable: bool = True,
    ) -> Values:
        """The mean's roundings also cover a variance that is updated entry by entry."""
        n = x.shape[-1]
        mean = self._terms.affine([(np.full((1, n), 1 / n), x)], [], 2 * n * n + 12)
        scaled = self.rms_norm(
            self._weighted(8, (1.0, x), (-1.0, mean)), normalized_shape, None, eps
        )
        return self._scaled(scaled, weight, bias)

    def rms_norm(
        self,
        x: Values,
        normalized_shape: Sequence[int],
        weight: Values | None = None,
        eps: float | None = None,
    ) -> Values:
        _require(len(normalized_shape) == 1)
        n, floor = x.shape[-1], np.array(eps or 0, complex)
        if eps is None:  # that of the precision in use, which these roundings span
            floor = self._weighted(1, (1.0, 0.5), (-1.0, 0.5), (1.0, 2.0**-24))
        power = self._terms.affine([(np.full((1, n), 1 / n), self.square(x))], [floor], 2 * n + 8)
        return self._scaled(self.mul(x, self.rsqrt(power)), weight, None)

    def batch_norm(
        self,
        x: Values,
        weight: Values | None,
        bias: Values | None,
        running_mean: Values,
        running_var: Values,
        training: bool,
        momentum: float,
        eps: float,
        cudnn_enabled: bool,
    ) -> Values:
        _require(not training)
        centred = self._weighted(8, (1.0, np.moveaxis(x, 1, -1)), (-1.0, running_mean))
        scale = self.rsqrt(self.add(running_var, np.array(eps, complex)))
        return np.moveaxis(self._scaled(self.mul(centred, scale), weight, bias), -1, 1)

    def _scaled(self, x: Values, weight: Values | None, bias: Values | None) -> Values:
        x = x if weight is None else self.mul(x, weight)
        return x if bias is None else self._weighted(4, (1.0, x), (1.0, bias))

    def _cell(
        self,
        kind: str,
        x: Values,
        hx: Values | list[Values],
        w_ih: Values,
        w_hh: Values,
        b_ih: Values | None = None,
        b_hh: Values | None = None,
    ) -> Values | list[Values]:
        biases = [np.zeros(len(w_hh), complex) if b is None else b for b in (b_ih, b_hh)]
        weights = [_constant(array) for array in (w_ih, w_hh, *biases)]
        arguments = kind, x, list(hx) if isinstance(hx, list) else [hx], weights
        self.first_cell, after = self.first_cell or arguments, cell(self._terms, *arguments)
        return after if isinstance(hx, list) else after[0]

    def _layers(
        self,
        kind: str,
        x: Values,
        hx: Values | list[Values],
        params: list[Values],
        has_biases: bool,
        num_layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        batch_first: bool,
    ) -> list[Values]:
        _require(not (train and dropout))
        starts = hx if isinstance(hx, list) else [hx]
        finals: list[Any] = []
        size, own = len(params) // len(starts[0]), 4 if has_biases else 2
        x = x.swapaxes(0, 1) if batch_first else x
        for _ in range(num_layers):
            outputs = []
            for direction in (1, -1)[: 1 + bidirectional]:
                weights = params[size * len(finals) :][:size]
                state, seen = [start[len(finals)] for start in starts], []
                for fed in x[::direction]:
                    state = list(self._cell(kind, fed, state, *weights[:own]))
                    for projection in weights[own:]:
                        state[0] = self.linear(state[0], projection)
                    seen.append(state[0])
                outputs.append(np.stack(seen[::direction]))
                finals.append(state)
            x = np.concatenate(outputs, -1)
        return [x.swapaxes(0, 1) if batch_first else x, *map(np.stack, zip(*finals, strict=True))]

    rnn_tanh, rnn_relu, gru, lstm = map(
        partialmethod, [_layers] * 4, ("tanh", "relu", "gru", "lstm")
    )
    rnn_tanh_cell, rnn_relu_cell, gru_cell, lstm_cell = map(
        partialmethod, [_cell] * 4, ("tanh", "relu", "gru", "lstm")
    )


def _constant(array: Values) -> Any:
    _require(not array.imag.any())
    return array.real


def _require(holds: bool) -> None:
    if not holds:
        raise NotImplementedError
