"""Showing that a module is a one-layer transformer without positions, and running it on counts.

`torch.export` records the module's operations with the length left symbolic, and fails if the code
branches on it. Each tensor that the output needs must then be of one of these kinds:

    fixed     it depends on neither the word nor its length
    tokens    it has one axis of time, and each entry is a function of its own position's symbol
    pairs     two axes of time, and each entry of the last row is a function of that column's symbol
              and the last one; scores and causal masks are such
    weights   the softmax of pairs along their rows
    mixed     like tokens, but after attention: the last entry is a function of the counts and the
              last symbol
    final     it comes from last entries alone

An operation that no rule below admits has no kind, and neither has what uses its values. That is so
for positions, a second layer, pooling and recurrence. No rule looks at names or sampled behaviour.
"""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx, nn

from lengen_core.exporting import on_cpu, quiet_export

_COPIES = {"clone", "alias", "detach", "contiguous", "to", "_to_copy", "dropout"}
_VIEWS = {"view", "reshape", "_unsafe_view", "unflatten", "flatten"}
_AXES = {"unsqueeze", "squeeze", "expand"}
_FILLS = {"full", "zeros", "ones", "new_full", "new_zeros", "new_ones"}
_FILLS |= {"full_like", "zeros_like", "ones_like"}
_SOFTMAX = {"softmax", "_softmax", "log_softmax", "_log_softmax"}
_ACROSS_FEATURES = {
    *("embedding", "one_hot", "linear", "matmul", "mm", "addmm", "layer_norm", "rms_norm", "gelu"),
    *("transpose", "permute", "select", "slice", "split", "split_with_sizes", "chunk", "unbind"),
    *("mT", "t", "getitem", "cat", "stack", "sum", "mean", "var", "masked_fill"),
}
_JUMPS = {"sign", "sgn", "round", "floor", "ceil", "trunc", "fix", "frac", "heaviside", "copysign"}
_JUMPS |= {"remainder", "fmod", "floor_divide", "threshold", "hardshrink"}
_ATTENTION = "scaled_dot_product_attention"
_WIDEST_GAP = 600


class NotOneLayer(Exception):
    """The module was not shown to depend on the counts and the last symbol alone."""


class _Kind(NamedTuple):
    name: str
    markers: tuple[int, int] | None = None
    """How many fixed positions stand before the word and after it."""


_FIXED, _SIZE, _FINAL, _OTHER = map(_Kind, ("fixed", "size", "final", "other"))


class CountModel:
    """A module's answer on a whole word, in float64, from the word's counts and last symbol."""

    def __init__(self, module: nn.Module, symbols: int) -> None:
        self.symbols = symbols
        with _reading():
            self.module = on_cpu(module).double()
            for part in self.module.modules():
                if type(part) is nn.TransformerEncoder:
                    part.register_forward_pre_hook(_use_the_mask, with_kwargs=True)
            lengths = ({1: torch.export.Dim("time", min=2)},)
            example = (torch.zeros(1, 7, dtype=torch.long),)
            exported = torch.export.export(
                self.module, example, dynamic_shapes=lengths, strict=False
            )
            if any(map(_has_effect, exported.graph.nodes)):
                exported = exported.run_decompositions({})  # rewrites operations made in place
            self._graph = exported.module()
        nodes = list(self._graph.graph.nodes)
        if any(map(_has_effect, nodes)) or len(outputs := nodes[-1].all_input_nodes) != 1:
            raise NotOneLayer("it changes its own state, tests its input, or has several outputs")
        needed = {*outputs}
        for node in reversed(nodes):
            needed.update(node.all_input_nodes if node in needed else ())
        self._kinds: dict[fx.Node, _Kind] = {}
        self._heads: dict[fx.Node, tuple[int, int]] = {}
        for node in filter(needed.__contains__, nodes):
            self._kinds[node] = self._kind(node) or _OTHER
        if self._kinds[cause := outputs[0]].name not in ("mixed", "final"):
            while earlier := [n for n in cause.all_input_nodes if self._kinds[n] == _OTHER]:
                cause = earlier[0]
            raise NotOneLayer(f"its operation {_name(cause)} is not of one layer without positions")
        with _reading():
            self._answers = [self._after(symbol) for symbol in range(symbols)]
            self._compare_on_short_words()

    def logits(self, counts: Tensor, last: int) -> Tensor:
        """`[point, logit]` for `counts[point, symbol]`, which include the last symbol."""
        with torch.no_grad():
            return self._answers[last](counts.double())

    def _compare_on_short_words(self) -> None:
        """`torch.export` assumes two symbols or more, so the module itself is asked about fewer."""
        for length in (n for n in (1, 2, 3) if n == 1 or self.symbols**n <= 64):
            for word in map(torch.tensor, product(range(self.symbols), repeat=length)):
                ours = self.logits(word.bincount(minlength=self.symbols)[None], int(word[-1]))[0]
                if not torch.allclose(
                    self.module(word[None]).flatten()[-len(ours) :], ours, 0, 5e-10
                ):
                    raise NotOneLayer(
                        "its traced operations do not give its answers on short words"
                    )

    def _kind(self, node: fx.Node) -> _Kind | None:
        name, value, options = _name(node), node.meta.get("val"), _options(node)
        if node.op != "call_function":
            return _Kind("tokens", (0, 0)) if node.op == "placeholder" else _FIXED
        if isinstance(value, torch.SymInt):
            return _SIZE
        if options.get("train") or options.get("dropout_p") or _is_random(node, name):
            return None
        if name in _FILLS:
            if not isinstance(options.get("fill_value"), fx.Node):
                return _Kind("pairs") if _is_square(value) else None if _time(value) else _FIXED
            return None
        inputs = {n: self._kinds[n] for n in node.all_input_nodes if self._kinds[n] != _FIXED}
        if name in _VIEWS | _AXES:
            inputs = {n: kind for n, kind in inputs.items() if kind != _SIZE}
        names = {kind.name for kind in inputs.values()}
        if not inputs:
            return None if _time(value) else _FIXED
        if names & {"size", "other"} or any(
            map(_is_narrow, value if isinstance(value, list) else [value])
        ):
            return None
        if names & {"mixed", "final"} and _jumps(node):
            return None
        if names == {"final"}:
            return None if _time(value) else _FINAL
        if len(markers := {kind.markers for kind in inputs.values()} - {None}) > 1:
            return None
        if name == _ATTENTION or (_is_product(node) and "weights" in names):
            return self._attention(node, inputs)
        if names <= {"tokens", "mixed"} and len(_time(value)) < 2:
            return _by_position(node, inputs)
        found = _by_pair(node, inputs) if _is_square(value) else None
        return _Kind(found, next(iter(markers), None)) if found else None

    def _attention(self, node: fx.Node, inputs: dict[fx.Node, _Kind]) -> _Kind | None:
        options, arguments = _options(node), list[Any](node.args)
        if _name(node) == _ATTENTION:
            rows, rest = arguments[:3], [options["attn_mask"]] if options.get("attn_mask") else []
        else:
            rows, rest = arguments[1:], arguments[:1]
        if options.get("enable_gqa") or not all(n in inputs for n in (*rows, *rest)):
            return None
        found = [inputs[n] for n in inputs if n in rows]
        if any(kind.name != "tokens" for kind in found) or any(_axis(n) != -2 for n in rows):
            return None
        wanted = "pairs" if _name(node) == _ATTENTION else "weights"
        if any(inputs[n].name != wanted for n in inputs if n in rest):
            return None
        assert found[0].markers is not None
        self._heads[node] = found[0].markers
        return _Kind("mixed", found[0].markers)

    def _after(self, last: int) -> Callable[[Tensor], Tensor]:
        """Run a word that holds every symbol, and keep what the answer at its end is made from."""
        values: dict[fx.Node, Any] = {}
        for node in self._kinds:
            if node.op == "placeholder":
                values[node] = torch.tensor([[*range(self.symbols), last]])
            elif node.op == "get_attr":
                values[node] = operator.attrgetter(str(node.target))(self._graph)
            else:
                values[node] = _call(node, values)
        heads = {n: _on_counts(*_last_row(n, values), *m) for n, m in self._heads.items()}
        later = [n for n, kind in self._kinds.items() if kind.name in ("mixed", "final")]
        ends = {
            node: 1 if kind == _SIZE else _last_entry(node, values[node])
            for node, kind in self._kinds.items()
            if kind.name in ("fixed", "size", "tokens")
        }

        def answer(counts: Tensor) -> Tensor:
            known: dict[fx.Node, Any] = dict(ends)
            for node in later:
                if node in heads:
                    known[node] = heads[node](counts)
                elif _name(node) == "slice" and _is_along_time(node):
                    known[node] = known[node.all_input_nodes[0]]
                else:
                    known[node] = _call(node, known)
            return torch.flatten(known[later[-1]])

        return torch.vmap(answer)


def _by_position(node: fx.Node, inputs: dict[fx.Node, _Kind]) -> _Kind | None:
    """Operations that treat every position alike, add or drop markers, or take the last one."""
    name, options, source = _name(node), _options(node), next(iter(inputs))
    kind = min(inputs.values())  # mixed if any is
    assert kind.markers is not None
    before, after = kind.markers
    if name in ("pad", "constant_pad_nd") and kind.name == "tokens" and _axis(source) == -1:
        left, right, *more = options["pad"]
        plain = not more and min(left, right) >= 0 and options.get("mode", "constant") == "constant"
        return _Kind("tokens", (before + left, after + right)) if plain else None
    if name in ("cat", "slice", "select", *_SOFTMAX) and _is_along_time(node, source):
        if name == "cat" and kind.name == "tokens":
            parts = options["tensors"]
            if sum(part in inputs for part in parts) == 1:
                sizes = [n.meta["val"].shape[_axis(source)] for n in parts]
                place = parts.index(source)
                return _Kind(
                    "tokens", (before + sum(sizes[:place]), after + sum(sizes[place + 1 :]))
                )
        if name == "select" and options["index"] == -1:
            return _FINAL if kind.name == "mixed" else None
        to_the_end = (options.get("end") is None or options["end"] >= 2**62) and name == "slice"
        if to_the_end and options.get("step", 1) == 1 and 0 <= (options["start"] or 0) <= before:
            return _Kind(kind.name, (before - (options["start"] or 0), after))
        return None
    if not (name in _COPIES | _VIEWS | _AXES | _SOFTMAX | _ACROSS_FEATURES or _is_pointwise(node)):
        return None
    value, given = node.meta["val"], _tensors(source.meta["val"])[0]
    length = given.shape[_time(given)[0]]
    for result in _tensors(value):
        if [str(result.shape[axis]) for axis in _time(result)] != [str(length)]:
            return None
        strides = (math.prod(x.shape[: _time(x)[0]]) for x in (given, result))
        if name in _VIEWS and len(set(strides)) > 1:
            return None
    looks_up = name == "embedding" and node.args[0] in inputs
    return None if looks_up else kind


def _by_pair(node: fx.Node, inputs: dict[fx.Node, _Kind]) -> str | None:
    """Operations that make scores and masks, and keep their last row a function of the symbols."""
    name, options, names = _name(node), _options(node), [kind.name for kind in inputs.values()]
    if _is_product(node) or name == "baddbmm":
        *rest, query, key = node.args[: 2 + (name == "baddbmm")]
        wanted = {query: "tokens", key: "tokens"} | dict.fromkeys(rest, "pairs")
        fits = wanted == {n: kind.name for n, kind in inputs.items()}
        return "pairs" if fits and (_axis(query), _axis(key)) == (-2, -1) else None
    if names == ["weights"]:
        return "weights" if name in _COPIES else None
    if set(names) != {"pairs"}:
        return None
    if name in ("softmax", "_softmax"):
        return "weights" if options["dim"] in (-1, node.meta["val"].ndim - 1) else None
    if name in ("triu", "tril"):
        return "pairs" if options.get("diagonal", 0) >= (name == "triu") else None
    others = _COPIES | _VIEWS | _AXES | {"masked_fill"}
    return "pairs" if name in others or _is_pointwise(node) else None


def _last_row(node: fx.Node, values: dict[fx.Node, Any]) -> tuple[Tensor, Tensor]:
    """An attention's scores at the last position, and its values."""
    if _name(node) != _ATTENTION:
        weights, rows = node.all_input_nodes
        while _name(weights) in _COPIES:
            weights = weights.all_input_nodes[0]
        return values[weights.all_input_nodes[0]][..., -1:, :], values[rows]
    options = {k: values[v] if isinstance(v, fx.Node) else v for k, v in _options(node).items()}
    query, scale, mask = options["query"], options.get("scale"), options.get("attn_mask")
    scores = query @ options["key"].mT * (query.shape[-1] ** -0.5 if scale is None else scale)
    if mask is not None:
        scores = scores + (mask.double().log() if mask.dtype == torch.bool else mask)
    return scores[..., -1:, :], options["value"]


def _on_counts(scores: Tensor, rows: Tensor, before: int, after: int) -> Callable[[Tensor], Tensor]:
    """Attention as a ratio of two sums, each linear in the counts.

    The keys are `before` markers, each symbol once, the last symbol again, and `after` markers.
    """
    gaps = scores - scores.amax(-1, keepdim=True)
    if (gaps[gaps.isfinite()] < -_WIDEST_GAP).any():
        raise NotOneLayer("its attention scores are too far apart for float64")
    weighted = (weights := gaps.exp().mT) * rows
    terms = torch.stack([weighted, weights.expand_as(weighted)]).movedim(-2, 0)
    each, shape = terms[before : -after - 1].flatten(1), terms.unsqueeze(-2).shape[1:]
    markers = torch.cat([terms[:before], terms[len(terms) - after :]]).sum(0).flatten()

    def mix(counts: Tensor) -> Tensor:
        numerator, denominator = (counts @ each + markers).reshape(shape)
        return torch.div(numerator, denominator)

    return mix


def _last_entry(node: fx.Node, value: Any) -> Any:
    if isinstance(value, Tensor) and (axes := _time(node.meta.get("val"))):
        return value.narrow(axes[0], -1, 1)
    return value


def _call(node: fx.Node, values: dict[fx.Node, Any]) -> Any:
    function: Any = torch.reshape if _name(node) in ("view", "_unsafe_view") else node.target
    arguments, keywords = fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
    return function(*arguments, **keywords)


def _name(node: fx.Node) -> str:
    """An ATen operation's own name. Any other library's keeps its prefix, and so has no rule."""
    if schema := getattr(node.target, "_schema", None):
        return str(schema.name).removeprefix("aten::")
    return "getitem" if node.target is operator.getitem else str(node.target)


def _options(node: fx.Node) -> dict[str, Any]:
    arguments = getattr(getattr(node.target, "_schema", None), "arguments", ())
    defaults = {argument.name: argument.default_value for argument in arguments}
    return defaults | dict(zip(defaults, node.args, strict=False)) | dict(node.kwargs)


def _tensors(value: Any) -> list[Tensor]:
    values = value if isinstance(value, list | tuple) else [value]
    return [item for item in values if isinstance(item, Tensor)]


def _time(value: Any) -> list[int]:
    """The axes, counted from the end, whose size depends on the length."""
    shape = tensors[0].shape if (tensors := _tensors(value)) else ()
    return [i - len(shape) for i, size in enumerate(shape) if isinstance(size, torch.SymInt)]


def _axis(node: Any) -> int:
    return _time(node.meta["val"])[0]


def _is_along_time(node: fx.Node, source: fx.Node | None = None) -> bool:
    value = (source or node.all_input_nodes[0]).meta["val"]
    return bool(_options(node)["dim"] % value.ndim - value.ndim in _time(value))


def _is_square(value: Any) -> bool:
    return _time(value) == [-2, -1] and str(value.shape[-1]) == str(value.shape[-2])


def _is_product(node: fx.Node) -> bool:
    return _name(node) in ("matmul", "bmm", "mm")


def _is_pointwise(node: fx.Node) -> bool:
    return "::" not in _name(node) and torch.Tag.pointwise in getattr(node.target, "tags", ())


def _is_random(node: fx.Node, name: str) -> bool:
    seeded = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    return "::" in name or "empty" in name or (seeded and name not in ("dropout", _ATTENTION))


def _jumps(node: fx.Node) -> bool:
    """Whether it may turn a sum's rounding, which depends on the order, into a wide margin."""
    discrete = not all(value.is_floating_point() for value in _tensors(node.meta.get("val")))
    return discrete or _name(node) in _JUMPS or bool(_options(node).get("rounding_mode"))


def _is_narrow(value: Any) -> bool:
    """Whether a value that depends on the word is cast below float64. Masks may be."""
    narrow = isinstance(value, Tensor) and value.is_floating_point() and value.itemsize < 8
    return narrow and not _is_square(value)


def _has_effect(node: fx.Node) -> bool:
    mutable = getattr(getattr(node.target, "_schema", None), "is_mutable", False)
    return mutable or ("assert" in (name := _name(node)) and name != "_assert_tensor_metadata")


def _use_the_mask(_: nn.Module, arguments: Any, keywords: dict[str, Any]) -> tuple[Any, Any]:
    """An encoder would test whether its mask is causal, only for speed. That cannot be traced."""
    return arguments, keywords if len(arguments) > 3 else {"is_causal": False} | keywords


@contextmanager
def _reading() -> Iterator[None]:
    """Take any failure as "not shown"."""
    try:
        with quiet_export():
            yield
    except NotOneLayer:
        raise
    except Exception as error:
        cause = type(error).__name__
        raise NotOneLayer(f"it cannot be traced for all lengths at once ({cause})") from error
