"""The numbers that a module's Python names: any of them may be a length at which it changes.

A function names its constants, the variables that it loads, their attributes by any name in its
code, and what it works out from these by arithmetic. That holds for each function that runs, and
for each that one of those refers to. PyTorch's code and the standard library's are left out.
"""

import dis
import inspect
import math
import operator
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from numbers import Integral, Real
from types import CodeType, FrameType
from typing import Any

import numpy as np
from torch import Tensor, nn

_LIBRARIES = {"torch", "numpy", "lengen_core", *sys.stdlib_module_names}
_DEEPEST = 6
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "**": lambda base, power: base ** min(power, 64),
    "<<": lambda base, power: base << min(power, 64),
}


def named_numbers(run: Callable[[], object]) -> set[int]:
    """The sizes, rounded up, of the numbers that the functions under `run` name."""
    found: set[int] = set()

    def note(frame: FrameType, event: str, result: Any) -> None:
        if event == "return" and _is_users(frame.f_globals):
            scope = frame.f_globals | dict(frame.f_locals)
            found.update(_in_code(frame.f_code, scope, set()), _in_value(result, (), set(), 0))

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        run()
    finally:
        sys.setprofile(before)
    return found


def _is_users(namespace: Mapping[str, Any]) -> bool:
    return str(namespace.get("__name__")).partition(".")[0] not in _LIBRARIES


def _in_code(code: CodeType, scope: Mapping[str, Any], done: set[Any]) -> Iterator[int]:
    done.add(code)
    names = (*code.co_names, *(text for text in code.co_consts if isinstance(text, str)))
    seen: dict[int, Any] = {}
    for value in _loaded(code, scope):
        if isinstance(value, CodeType):
            yield from _in_code(value, scope, done)
        elif id(value) not in seen:
            seen[id(value)] = value
            yield from _in_value(value, names, done, _DEEPEST)


def _loaded(code: CodeType, scope: Mapping[str, Any]) -> Iterator[Any]:
    """What each instruction would load or work out, whichever branches were taken."""
    stack: list[Any] = []
    for step in dis.get_instructions(code):
        kind, argument, size = step.opname, step.argval, len(stack)
        try:
            if kind in ("LOAD_CONST", "LOAD_SMALL_INT"):
                stack.append(argument)
            elif kind in ("LOAD_ATTR", "LOAD_METHOD"):
                stack.append(getattr(stack.pop(), argument))
            elif "LOAD_" in kind:
                names = argument if isinstance(argument, tuple) else (argument,)
                stack += [scope.get(name) for name in names]
            elif kind == "BINARY_SUBSCR" or (kind, step.argrepr) == ("BINARY_OP", "[]"):
                stack[-2:] = [stack[-2][stack[-1]] if _is_plain(stack[-1]) else None]
            elif kind == "BINARY_OP" and all(isinstance(x, Real) for x in stack[-2:]):
                stack[-2:] = [_OPERATORS[step.argrepr.rstrip("=")](*stack[-2:])]
            elif kind != "EXTENDED_ARG":
                stack = []
        except Exception:  # the value is not known here
            stack = [None]
        yield from stack[min(size, len(stack) - 1) :]


def _is_plain(key: object) -> bool:
    return isinstance(key, str | Integral)


def _in_value(value: Any, names: tuple[str, ...], done: set[Any], depth: int) -> Iterator[int]:
    function = getattr(value, "__func__", value) if inspect.ismethod(value) else value
    if isinstance(value, Integral):
        yield abs(int(value))
    elif isinstance(value, Real):  # a negative one is a mask or a weight, and never an index
        yield from [math.ceil(float(value))] if 0 < float(value) < math.inf else []
    elif isinstance(value, Tensor | np.ndarray):
        yield from value.shape
        whole = "int" in str(value.dtype) and 0 not in value.shape
        if whole or (math.prod(value.shape) == 1 and not getattr(value, "requires_grad", False)):
            entries: Any = abs(value) if whole else value
            yield from _in_value(entries.max().item(), (), done, 0)
    elif inspect.isfunction(function):
        if _is_users(function.__globals__) and function.__code__ not in done:
            yield from _in_code(function.__code__, _scope(value), done)
    elif depth and not isinstance(value, str | bytes):
        for part in _parts(value, names):
            yield from _in_value(part, names, done, depth - 1)


def _scope(function: Any) -> dict[str, Any]:
    """The variables of a function that has not been called."""
    scope: dict[str, Any] = dict(function.__globals__)
    with suppress(ValueError):  # a variable of the closure has no value yet
        scope |= inspect.getclosurevars(function).nonlocals
    scope |= {name: p.default for name, p in inspect.signature(function).parameters.items()}
    if inspect.ismethod(function) and function.__code__.co_argcount:
        scope[function.__code__.co_varnames[0]] = function.__self__
    return scope


def _parts(value: Any, names: tuple[str, ...]) -> Iterator[Any]:
    if isinstance(value, range | slice):
        yield from (value.start, value.stop, value.step)
    elif isinstance(value, list | tuple | set | frozenset | deque | nn.ModuleList | nn.Sequential):
        yield from (len(value), getattr(value, "maxlen", None), *value)
    elif isinstance(value, Mapping):  # an entry counts if its key is named, or is no name
        yield from ((k, v) for k, v in value.items() if k in names or not isinstance(k, str))
    for name in names:
        with suppress(Exception):  # no such attribute, or a property that fails
            yield getattr(value, name)
