"""Loading a `.pt` file without running any code of its choosing.

PyTorch's `weights_only` loader builds only tensors and plain containers. To those are added the
harmless things that training scripts save beside their weights. NumPy's own constructors trust
their arguments, so stand-ins take their place, which read numbers and nothing else.
"""

import zipfile
from argparse import Namespace
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from lengen_core.errors import InputError
from lengen_core.languages.formats.text import quote


class _Type:
    def __init__(self, code: str, *flags: bool) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code  # the order of bytes

    def values(self, data: bytes) -> list[Any]:
        return list(np.frombuffer(data, self.code).tolist())  # which refuses objects


class Array:
    """The `values` of a NumPy array, as one flat list."""

    def __init__(self, *shape: Any) -> None:
        self.values: list[Any] = []

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.values = state[-1] if isinstance(state[-1], list) else state[2].values(state[-1])


def _scalar(kind: _Type, data: bytes) -> Any:
    return kind.values(data)[0]


_ALLOWED: list[Any] = [Namespace, SimpleNamespace, defaultdict, dict, list, int, float]
_ALLOWED += [torch.torch_version.TorchVersion, (_Type, "numpy.dtype"), (Array, "numpy.ndarray")]
for _core in ("numpy.core.multiarray", "numpy._core.multiarray"):
    _ALLOWED += [(_scalar, f"{_core}.scalar"), (Array, f"{_core}._reconstruct")]
for _paths in ("pathlib", "pathlib._local"):
    _ALLOWED += [(PurePosixPath, f"{_paths}.{kind}Path") for kind in ("Posix", "Windows")]


def unpickle(path: Path) -> Any:
    """What `torch.save` wrote. A damaged file raises one of many kinds of error."""
    with torch.serialization.safe_globals(_ALLOWED):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:  # PyTorch does not compare the checksums
                if member := archive.testzip():
                    raise InputError(f"damaged: {quote(member)} fails its checksum")
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except Exception:
            barred = []
            with suppress(Exception):  # it is no checkpoint at all
                barred = sorted(torch.serialization.get_unsafe_globals_in_checkpoint(path))
            if not barred:
                raise
    raise InputError(
        f"holds {', '.join(barred[:3])}, which cannot be loaded safely; save the weights alone, "
        "with torch.save(model.state_dict(), path)"
    )
