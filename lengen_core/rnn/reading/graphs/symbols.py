"""Operations on symbols: look-ups, masks and whole numbers, worked out for each symbol in turn.

That is exact for an entry that one position of one word decides, which is its *owner*. Any other
case raises `NotImplementedError`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from lengen_core.rnn.reading.graphs.terms import Terms, Values

CHOICES = {
    "embedding": ("default",),
    "one_hot": ("default",),
    "index": ("Tensor",),
    "index_select": ("default",),
    "gather": ("default",),
    "where": ("self", "ScalarSelf", "ScalarOther", "Scalar"),
    "masked_fill": ("Scalar", "Tensor"),
}
"""The operators in which one entry of an index or a mask picks each entry of the result."""
_PICKERS = ("indices", "index", "condition", "mask")
_ENTRYWISE = ("to", "_to_copy", "type_as", "__and__", "__or__", "__xor__", "floor_divide")
_WORDS = 8
"""An owner is the number position * _WORDS + word, and a constant has 0."""


class BySymbol:
    """For an alphabet of this many symbols."""

    def __init__(self, terms: Terms, symbols: int) -> None:
        self.terms, self.symbols = terms, symbols

    def exactly(self, op: Any, name: str, named: dict[str, Any], kinds: dict[str, Any]) -> Values:
        """An operation that gives whole numbers or truth values."""
        tensors = {key: value for key, value in named.items() if isinstance(value, Tensor)}
        if sum(isinstance(leaf, Tensor) for leaf in tree_leaves(named)) > len(tensors):
            raise NotImplementedError
        if name.startswith("new_") or name.endswith("_like"):  # only the shape is read
            tensors["self"] = torch.zeros_like(tensors["self"])
        cases = {key: self._cases(value, kinds[key].dtype) for key, value in tensors.items()}
        owners = [owner for _, owner in cases.values() if owner.any()]
        if owners and torch.Tag.pointwise not in op.tags and name not in _ENTRYWISE:
            raise NotImplementedError
        results = [
            op(**named | {key: values[symbol] for key, (values, _) in cases.items()})
            for symbol in range(self.symbols if owners else 1)
        ]
        if not all(
            isinstance(r, Tensor) and bool((r.double().abs() < 2**24).all()) for r in results
        ):
            raise NotImplementedError
        spread = np.array([np.broadcast_to(owner, results[0].shape) for owner in [0, *owners]])
        if np.any((spread != 0) & (spread != spread.max(0))):
            raise NotImplementedError
        return self._joined(
            np.array([result.numpy() for result in results], complex), spread.max(0)
        )

    def chosen(
        self, op: Any, name: str, named: dict[str, Any], kinds: dict[str, Any], like: Tensor
    ) -> Values:
        """One of the `CHOICES`."""
        key = next((key for key in _PICKERS if key in named), "self")
        if name == "index":
            pickers, types = named[key], kinds[key]
        else:
            pickers, types = [named[key]], [kinds[key]]
        cases = {
            axis: self._cases(picker, types[axis].dtype)
            for axis, picker in enumerate(pickers)
            if picker is not None
        }
        varying = [axis for axis, (_, owner) in cases.items() if owner.any()]
        sources = [kind for k, kind in kinds.items() if k != key and isinstance(kind, Tensor)]
        if len(varying) > 1 or any(source.dtype != like.dtype for source in sources):
            raise NotImplementedError
        if named.get("num_classes", 0) < 0:
            raise NotImplementedError

        def run(picked: dict[int, Tensor], **changes: Any) -> Any:
            listed = [picked.get(axis) for axis in range(len(pickers))]
            given = named | changes | {key: listed if name == "index" else listed[0]}
            for scalar in ("self", "other", "value"):
                if isinstance(value := given.get(scalar), int | float):
                    if not like.dtype.is_floating_point and value not in (0, 1):
                        value = torch.tensor(value).to(like.dtype).item()
                    given[scalar] = complex(value)
            return op(*given.values()).numpy()

        results = [
            run({axis: values[symbol] for axis, (values, _) in cases.items()})
            for symbol in range(self.symbols if varying else 1)
        ]
        owner = cases[varying[0]][1] if varying else np.zeros((), int)
        if varying and name in ("embedding", "one_hot"):
            owner = owner[..., None]
        elif varying and name.startswith("index"):  # pick from the owners themselves
            if any(values[0].dtype != torch.long for values, _ in cases.values()):
                raise NotImplementedError
            axis, shape = named.get("dim", varying[0]), list(named["self"].shape)
            shape[axis] = owner.size
            source = (
                torch.tensor(owner.ravel()).view(-1, *[1] * len(shape[axis:][1:])).expand(shape)
            )
            places = torch.arange(owner.size).view(owner.shape)
            picked = {axis: values[0] for axis, (values, _) in cases.items()}
            owner = run(picked | {varying[0]: places}, self=source)
        return self._joined(np.array(results, complex), np.broadcast_to(owner, like.shape))

    def permuted(self, name: str, named: dict[str, Any]) -> Any:
        """Sorting fixed whole numbers, or scattering by a fixed permutation, as packing does."""
        cases, owners = self._cases(named["self" if name == "sort" else "index"], torch.long)
        if owners.any() or owners.ndim != 1:
            raise NotImplementedError
        if name == "sort":
            both = cases[0].sort(stable=True, descending=named.get("descending", False))
            return [part.numpy() for part in both]
        whole = sorted(cases[0].tolist()) == [*range(len(named["self"]))]
        if not whole or named.keys() != {"self", "dim", "index", "src"}:
            raise NotImplementedError
        return named["src"][cases[0].argsort()].numpy()

    def _cases(self, tensor: Tensor, dtype: torch.dtype) -> tuple[list[Tensor], Any]:
        """A tensor as it is on each symbol, and the owners of its entries."""
        flat = tensor.numpy().ravel()
        values, owners = np.tile(flat.real, (self.symbols, 1)), np.zeros(len(flat), int)
        for at in np.flatnonzero(flat.imag).tolist():
            kind, _, data = self.terms[flat[at]]
            if kind != "symbol":
                raise NotImplementedError
            values[:, at], owners[at] = data[2], data[1] * _WORDS + data[0]
        if dtype.is_floating_point and not np.array_equal(values, values.astype(np.float32)):
            raise NotImplementedError  # the result would depend on the precision
        cases = [torch.tensor(row).to(dtype).view(tensor.shape) for row in values]
        return cases, owners.reshape(tensor.shape)

    def _joined(self, results: Values, owners: Any) -> Values:
        """One value for each entry, from its value on each symbol."""
        flat, owners = results.reshape(len(results), -1), np.ravel(owners)
        joined, varies = flat[0].copy(), (flat != flat[0]).any(0)
        if not owners[varies].all():
            raise NotImplementedError  # it varies by being NaN

        def symbol(at: int, values: Any) -> complex:
            position, word = divmod(int(owners[at]), _WORDS)
            return self.terms.symbol(word, position, values.tolist())

        computed = varies & flat.imag.any(0)
        for at in np.flatnonzero(varies & ~computed).tolist():
            joined[at] = symbol(at, flat[:, at].real)
        if places := np.flatnonzero(computed).tolist():
            flags = [[symbol(at, row) for at in places] for row in np.eye(self.symbols)]
            parts = self.terms.each("multiply", flags, flat[:, places])
            joined[places] = self.terms.each("affine", *parts, data=((1.0,) * len(parts), 1))
        return np.asarray(joined.reshape(results.shape[1:]), complex)
