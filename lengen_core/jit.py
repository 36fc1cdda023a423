"""Numba's compiler as a typed decorator, with a cache that follows the sources.

Numba dates a cached kernel by its own file alone, so it would keep running the old code of
whatever the kernel inlines. Here the stamp is a digest of each file that holds a function the
kernel can reach, and of each constant that those functions read.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

from lengen_core.deadlines import excuse

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = {str(path): path.read_bytes() for path in Path(__file__).parent.rglob("[!.]*.py")}
"""Read on import, so that an edit while a process runs cannot stamp old code as new."""


def jit(*, cache: bool = True, slow: str = "", **options: Any) -> Callable[[F], F]:
    """`numba.njit`, cached on disk and free of the GIL, keeping the function's signature.

    `slow` names a kernel whose compilation is long enough to be announced.
    """

    def decorate(function: F) -> F:
        compiled = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        if cache:
            with suppress(RuntimeError):  # no folder is writable, so each process compiles
                compiled._cache = _Cache(function)
        if slow:
            compiled._compiler.compile = _announced(compiled._compiler.compile, slow)
        return cast(F, compiled)

    return decorate


def _announced(compile_: Callable[..., Any], name: str) -> Callable[..., Any]:
    def announced(*arguments: Any) -> Any:
        print(f"compiling {name} for this machine, in up to half a minute", file=sys.stderr)
        return compile_(*arguments)

    return announced


class Compiling(event.TimingListener):  # type: ignore[misc]
    """While `installed`, it counts the time spent compiling and keeps it out of `time_limit`."""

    seconds = 0.0

    def installed(self) -> Any:
        """A context manager."""
        return event.install_listener("numba:compiler_lock", self)

    def on_end(self, happened: Any) -> None:
        super().on_end(happened)
        if self.done:
            excuse(self.duration - self.seconds)
            self.seconds = self.duration


class _Cache(FunctionCache):  # type: ignore[misc]
    def _stamp(self) -> None:
        if parts := sorted(set(_ingredients(self._py_func, set()))):
            self._cache_file._source_stamp = hashlib.sha256(
                b"\0".join([_SOURCES[__file__], *parts])
            ).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba looks here before it compiles, when every name has been defined."""
        self._stamp()
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged entry, or one that names a class which has moved
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next process's time
            super().save_overload(signature, result)


def _ingredients(function: FunctionType, seen: set[FunctionType]) -> Iterator[bytes]:
    """The source of a function of this package and of all it reaches, and their constants."""
    source = _SOURCES.get(function.__code__.co_filename)
    if source is None or function in seen:
        return
    seen.add(function)
    yield source
    names, code = set(_names(function.__code__)), function.__code__
    used = [(name, function.__globals__.get(name)) for name in names]
    modules = [vars(value) for _, value in used if isinstance(value, ModuleType)]
    used += [(name, module.get(name)) for module in modules for name in names]
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    used += [*zip(code.co_freevars, cells, strict=True), *function.__annotations__.items()]
    for name, value in [*used, ("defaults", function.__defaults__)]:
        inner = getattr(value, "py_func", None) or getattr(value, "_defn", value)  # an intrinsic's
        if inspect.isfunction(inner):
            options = sorted(getattr(value, "targetoptions", {}).items())
            yield repr([(k, sorted(v) if isinstance(v, set) else v) for k, v in options]).encode()
            yield from _ingredients(inner, seen)
        elif isinstance(value, np.ndarray):
            yield name.encode() + value.tobytes()
        elif isinstance(value, int | float | str | tuple | np.generic) or hasattr(value, "_fields"):
            yield repr((name, value, getattr(value, "_fields", None))).encode()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
