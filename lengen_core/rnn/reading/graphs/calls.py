"""Watching a real `forward` on long words, for anything that short words do not show.

A loop that treats all positions alike calls each function a number of times that is linear in the
length. The sizes of its results, its numeric arguments and the ages of its tensor arguments add up
to polynomials of degree two at most. So three short words foretell the totals for a long one, and a
limit, a window, a reset or a branch on the length breaks the forecast. The words go past every
number that the module names (`constants.py`), since any of those may be a length.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from fractions import Fraction
from functools import partial
from math import isfinite
from typing import Any

from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakTensorKeyDictionary

from lengen_core.deadlines import check_time
from lengen_core.rnn.reading.graphs.constants import named_numbers
from lengen_core.rnn.reading.graphs.terms import Irregular

LOOPED, FUSED = (77, 600, 5120), (77, 1001, 6000, 20_480)
"""The lengths watched with and without a Python loop: odd ones, and multiples of usual chunks."""
MOST_LOOPED, MOST_FUSED = 40_000, 300_000
"""The greatest named lengths that are watched, with and without a loop."""
HIDDEN = "code that cannot be watched, as TorchScript"
_SHORT = 8
_LAST = {"sigmoid": "sigmoid", "sigmoid_": "sigmoid", "special_expit": "sigmoid"}
_LAST |= dict.fromkeys(("linear", "matmul", "addmm"), "linear")


class CallLog(TorchFunctionMode):
    """The totals for each function that is called inside it.

    `lasting` holds the `id` of each tensor that outlives a call, such as a weight.
    """

    def __init__(self, lasting: Collection[int] = ()) -> None:
        super().__init__()
        self.totals: defaultdict[tuple[str, str], int | Fraction] = defaultdict(int)
        self.clock, self.inside, self.lasting = 0, False, lasting
        self.given: dict[int, Tensor] = {}
        """The tensors that no watched call made."""
        self.numbers: set[int] = set()
        """The sizes of the whole numbers among the arguments."""
        self.last: dict[str, Tensor] = {}
        """The results of the last `sigmoid` and the last `linear` map."""
        self._born = WeakTensorKeyDictionary()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") != "_set_grad_enabled":  # leaving `no_grad` must succeed
            check_time()
        self.inside = True
        try:
            result = func(*args, **(kwargs or {}))
            self._count(func, args, kwargs, result)
        finally:
            self.inside = False
        return result

    def _count(self, func: Any, args: Any, kwargs: Any, result: Any) -> None:
        name = getattr(func, "__name__", "")
        name = func.__self__.__name__ if name == "__get__" else name
        self.clock += 1
        self.totals[name, "calls"] += 1
        self.note(name, (args, kwargs))
        if name in _LAST:
            self.last[_LAST[name]] = result
        made = args[0][args[1]] if name == "__setitem__" else result
        for tensor in (leaf for leaf in tree_leaves(made) if isinstance(leaf, Tensor)):
            self.totals[name, "entries"] += tensor.numel()
            if not any(tensor is arg for arg in args):
                self._born[tensor] = self.clock
            if not tensor.is_floating_point() and "empty" not in name:
                self.totals[name, "whole numbers"] += int(tensor.sum().real)

    def note(self, name: str, arguments: Any) -> None:
        """Add up the numbers and tensors among some arguments."""
        for leaf in tree_leaves(arguments):
            if isinstance(leaf, Tensor) and leaf in self._born:
                self.totals[name, "ages"] += self.clock - self._born[leaf]
            elif isinstance(leaf, Tensor):
                self.given[id(leaf)] = leaf
                self.totals[name, "weights"] += id(leaf) * (id(leaf) in self.lasting)
            elif isinstance(leaf, slice):
                self.note(name, (leaf.start, leaf.stop, leaf.step))
            elif isinstance(leaf, int):
                self.totals[name, "numbers"] += leaf
                self.numbers.add(abs(leaf))
            elif isinstance(leaf, float) and isfinite(leaf):
                self.totals[name, "numbers"] += Fraction(leaf)


class _Beneath(TorchDispatchMode):
    """Notices operations that are not part of a call which the watch sees."""

    def __init__(self, seen: CallLog) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.seen, self.hidden = seen, False

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # which spares importing it

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.hidden |= not self.seen.inside
        return func(*args, **(kwargs or {}))


def watch(run: Callable[[int], Tensor]) -> tuple[int, set[str]]:
    """The greatest length at which the forecast held, and the names of the functions called.

    `run` calls the module on one symbol, repeated. It raises `Irregular`.
    """
    with CallLog() as trial, _Beneath(trial) as beneath:
        run(_SHORT)

    def watched(length: int) -> CallLog:
        seen = CallLog(trial.given)
        with seen:
            output = run(length)
        seen.note("the answer", output)
        return seen

    first, second, third = (watched(_SHORT + more) for more in range(3))
    fused = first.clock == third.clock
    named = named_lengths(run, MOST_FUSED if fused else MOST_LOOPED)
    for length in sorted({*(FUSED if fused else LOOPED), *named}):
        long, n = watched(length), length - _SHORT
        for key in sorted({*first.totals, *second.totals, *third.totals, *long.totals}):
            a, b, c = (seen.totals.get(key, 0) for seen in (first, second, third))
            if long.totals.get(key, 0) != a + n * (b - a) + n * (n - 1) // 2 * (c - 2 * b + a):
                used = key[0].strip("_")
                raise Irregular(f"at length {length:,} it uses {used} unlike on short words")
    called = {name for name, kind in long.totals if kind == "calls"}
    return length, called | ({HIDDEN} if beneath.hidden else set())


def named_lengths(run: Callable[[int], Tensor], most: int) -> list[int]:
    """Each number that a module names whatever the word, and a length past them all."""

    def named(length: int) -> set[int]:
        with CallLog() as log:
            run(length)
        return {*log.numbers, *named_numbers(partial(run, length))}

    numbers = sorted(n for n in named(_SHORT) & named(_SHORT + 1) if n >= _SHORT - 1)
    if numbers and numbers[-1] > most:
        raise Irregular(
            f"it names the number {numbers[-1]:,}, which may be a length, and cannot be watched "
            f"past {most:,}"
        )
    return numbers + [last + 3 for last in numbers[-1:]]
