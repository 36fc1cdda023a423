"""Running a module's operations, as `torch.export` records them at one length, on symbolic values.

Each tensor becomes a complex tensor of values (`terms.py`) with the same strides, so PyTorch itself
does whatever only moves entries, views and writes in place included. Whole numbers and truth values
are worked out for each symbol in turn, and arithmetic follows `formulas.py`. The results of any
other operation are opaque, which matters only if the answer needs them.
"""

import inspect
import operator
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, fx, nn
from torch.utils._pytree import tree_leaves, tree_map_only

from lengen_core.deadlines import OutOfTime, check_time
from lengen_core.exporting import quiet_export
from lengen_core.rnn.reading.factories import in_one_line
from lengen_core.rnn.reading.graphs.formulas import Formulas
from lengen_core.rnn.reading.graphs.symbols import CHOICES, BySymbol
from lengen_core.rnn.reading.graphs.terms import Terms, Unreadable, Values

_MOVES = """alias cat chunk clone concat concatenate constant_pad_nd contiguous copy detach diag
diag_embed diagonal expand expand_as fill flatten flip hstack lift_fresh_copy movedim moveaxis mT
narrow numpy_T pad permute repeat reshape reshape_as roll select slice split split_with_sizes
squeeze stack swapaxes t tile transpose tril triu unbind unflatten unfold unsafe_chunk unsafe_split
unsqueeze view view_as vstack zero _unsafe_view""".split()  # noqa: SIM905
_FILLS = "zeros ones full eye scalar_tensor".split()  # noqa: SIM905
_CASTS = ("to", "_to_copy", "type_as")
_DROPOUTS = ("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout")
_PRECISE = (torch.float32, torch.float64)


class Tracer:
    """Traces of one module over an alphabet of `symbols` letters, in one table of terms."""

    def __init__(self, module: nn.Module, symbols: int) -> None:
        self.module, self.terms = module, Terms()
        self.formulas = Formulas(self.terms, self._stored)
        self._by_symbol = BySymbol(self.terms, symbols)
        self._weights: dict[int, Tensor] = {}
        """By the address of their storage: the module's own tensors, and rearranged copies."""
        self._own: set[int] = set()

    def __call__(self, fed: Values) -> Values:
        """What the module returns on the symbol numbers (batch, time)."""
        try:
            with quiet_export():
                example = (torch.zeros(fed.shape, dtype=torch.long),)
                exported = torch.export.export(self.module, example, strict=False)
                return self._run(exported, torch.tensor(fed))
        except (Unreadable, OutOfTime):
            raise
        except Exception as error:  # the module's own code, or PyTorch's tracer
            cause = in_one_line(error)
            if "DataDependent" in type(error).__name__:
                cause = "Python code looks at the value of a tensor"
            raise Unreadable(f"its forward cannot be traced ({cause})") from error

    def _run(self, exported: torch.export.ExportedProgram, fed: Tensor) -> Values:
        stored, signature = exported.state_dict | exported.constants, exported.graph_signature
        if len(signature.output_specs) != 1:
            raise Unreadable("its forward changes the module")
        values: dict[fx.Node, Any] = {}
        self._weights, self._own = {}, set()
        *nodes, last = exported.graph.nodes
        for node, spec in zip(nodes, signature.input_specs, strict=False):
            values[node] = fed
            if spec.target is not None:
                values[node] = tensor = stored[spec.target].detach().to(torch.complex128, copy=True)
                self._weights[_address(tensor)] = tensor
            _require_precision(node)
        self._own = {_address(value) for value in values.values()}
        for node in nodes[len(values) :]:
            check_time()
            _require_precision(node)
            args, kwargs = fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
            if node.target is operator.getitem:
                values[node] = args[0][args[1]]
            elif isinstance(node.target, torch._ops.OpOverload) and node.target.namespace == "aten":
                values[node] = self._apply(node, node.target, args, kwargs)
            else:
                raise Unreadable(f"it uses {node.name}, as autocast or a custom operator does")
        return np.array(values[last.args[0][0]].numpy())

    def _apply(self, node: fx.Node, op: Any, args: Any, kwargs: Any) -> Any:
        schema = op._schema
        like: Any = node.meta.get("val")
        name, names = schema.name.removeprefix("aten::"), [a.name for a in schema.arguments]
        named = dict(zip(names, args, strict=False)) | kwargs
        if name == "_assert_tensor_metadata":
            return None
        if name == "_assert_async":  # `Unpacked` asks this of the lengths
            if args[0].item() != 1:
                raise Unreadable(
                    "it asserts, or packs words by, something that depends on the word"
                )
            return None
        if not all(isinstance(leaf, Tensor) for leaf in tree_leaves(like)) or "out" in named:
            raise Unreadable(f"its operation {name} is not understood")
        written = [a.name for a in schema.arguments if a.alias_info and a.alias_info.is_write]
        if written:
            if written != names[:1] or (_address(args[0]) in self._own and name != "detach_"):
                raise Unreadable(f"its operation {name} changes the module or its input")
            if any(_overlaps(args[0], other) for other in tree_leaves((args[1:], kwargs))):
                raise Unreadable(f"its operation {name} writes over what it reads")
            name = name.removesuffix("_")
        sources = dict(zip(names, node.args, strict=False)) | dict(node.kwargs)
        kinds: Any = fx.node.map_arg(sources, lambda source: source.meta["val"])
        dtypes = {leaf.dtype for leaf in tree_leaves(kinds) if isinstance(leaf, Tensor)}
        tensors = [leaf for leaf in tree_leaves(named) if isinstance(leaf, Tensor)]
        result = tree_leaves(like)[0]
        exact = all(_holds(result.dtype, dtype) for dtype in dtypes)
        if name in _DROPOUTS and not (named["train"] and named["p"]):
            return args[0]
        if name in _MOVES and exact and "dtype" not in named and _fits(named, result.dtype):
            moved = op(*args, **kwargs)
            if not written and tensors and all(_address(t) in self._weights for t in tensors):
                self._weights |= {_address(t): t for t in tree_leaves(moved)}
            return moved
        if name in _CASTS and kinds["self"].dtype == result.dtype:
            same = result.untyped_storage() is kinds["self"].untyped_storage()
            return args[0] if same else _laid_out(args[0].numpy(), result)
        if not written and name not in _CASTS and any(r.alias_info for r in schema.returns):
            raise Unreadable(f"its operation {name} is not understood")
        found: Any = None
        with suppress(NotImplementedError):
            found = self._computed(op, name, named, kinds, result, exact)
        if found is None:
            found = tree_map_only(Tensor, lambda t: self.terms.opaque(name, t.shape), like)
        if written:
            if torch.Tag.inplace_view in op.tags:
                raise Unreadable(f"its operation {name} is not understood")
            return args[0].copy_(torch.tensor(found))
        if isinstance(like, Tensor):
            return _laid_out(found, like)
        if name == "lstm":  # `preparing.py` takes the spare axis off again
            found[1:] = map(np.reshape, found[1:], (last.shape for last in like[1:]))
        return [_laid_out(*pair) for pair in zip(found, like, strict=True)]

    def _computed(
        self,
        op: Any,
        name: str,
        named: dict[str, Any],
        kinds: dict[str, Any],
        result: Tensor,
        exact: bool,
    ) -> Any:
        """Arrays of values for an operation that does more than move entries."""
        arrays = tree_map_only(Tensor, Tensor.numpy, named)
        stem = name.removeprefix("new_").removesuffix("_like")
        if torch.Tag.nondeterministic_seeded in op.tags and not hasattr(Formulas, name):
            return None
        if stem in _FILLS and result.dtype in _PRECISE:
            value = named.get("fill_value", named.get("s", stem != "zeros"))
            filled = np.eye(*result.shape) if stem == "eye" else np.full(result.shape, value)
            return filled.astype(complex)
        if name in _CASTS and _holds(result.dtype, kinds["self"].dtype):
            return arrays["self"]
        if name in CHOICES and op._overloadname in CHOICES[name]:
            return self._by_symbol.chosen(op, name, named, kinds, result)
        if name in ("sort", "scatter") and result.dtype == torch.long:
            return self._by_symbol.permuted(name, named)
        if not result.dtype.is_floating_point:
            return None if "empty" in name else self._by_symbol.exactly(op, name, named, kinds)
        name = f"{name}imum" if name in ("max", "min") and "other" in named else name
        if not exact or name.startswith("_") or not hasattr(Formulas, name):
            return None
        formula = getattr(self.formulas, name)
        given = {"x" if key in ("self", "input") else key: value for key, value in arrays.items()}
        if name == "mul" and named["self"] is named["other"]:
            given["other"] = given["x"]
        try:
            inspect.signature(formula).bind(**given)
        except TypeError:  # another form of the operator
            return None
        return formula(**given)

    def _stored(self, array: Values) -> int:
        """The size of the weights that an array lies in."""
        if array.imag.any():
            return 0
        at = array.__array_interface__["data"][0]
        sizes = ((start, t.untyped_storage().nbytes()) for start, t in self._weights.items())
        return next((size for start, size in sizes if start <= at < start + size), 0)


def _address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _overlaps(written: Tensor, other: object) -> bool:
    """Then the result may depend on the order in which a kernel takes the entries."""
    if not isinstance(other, Tensor) or not np.shares_memory(written.numpy(), other.numpy()):
        return False
    return not other.is_set_to(written)


def _laid_out(values: Any, like: Tensor) -> Tensor:
    """With the traced strides, on which it depends whether a later reshape is a view."""
    if np.shape(values) != like.shape:
        raise Unreadable("a traced operation gives another shape than was worked out for it")
    tensor = torch.empty_strided(like.shape, like.stride(), dtype=torch.complex128)
    return tensor.copy_(torch.from_numpy(np.array(values, complex)))


def _holds(wide: torch.dtype, narrow: torch.dtype) -> bool:
    """Whether converting changes nothing that a proof does not allow for."""
    return wide in (narrow, torch.float64) or (wide in _PRECISE and not narrow.is_floating_point)


def _fits(named: dict[str, Any], dtype: torch.dtype) -> bool:
    """Whether a number that is written into a tensor stays as it is."""
    value = named.get("value")
    if dtype in _PRECISE or not isinstance(value, int | float):
        return True
    return bool(torch.tensor(value).to(dtype).item() == value)


def _require_precision(node: fx.Node) -> None:
    for value in tree_leaves(node.meta.get("val")):
        dtype = getattr(value, "dtype", torch.long)
        if (dtype.is_floating_point or dtype.is_complex) and dtype not in _PRECISE:
            raise Unreadable(f"it computes in {str(dtype).removeprefix('torch.')}")
