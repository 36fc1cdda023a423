"""The regular tasks on which the field tests length generalisation, by name.

`deletang/` is Delétang et al. (2023), and `flare/` is Butoi et al. (2025). Both define their tasks
in words, and these automata follow those. A name after `task:` is a language.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from lengen_core.errors import InputError
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.regex import from_regex
from lengen_core.languages.specification import Classes

Permutation = tuple[int, ...]
_DIGITS, _END = tuple("01234"), "end"


def _counter(modulus: int, **steps: int) -> Classes:
    """The sum of each symbol's step, modulo a number."""
    by = list(steps.values())
    return Classes.explored(tuple(steps), 0, lambda n, a: (n + by[a]) % modulus, lambda n: n)


def _group(*generators: Permutation) -> Classes:
    """The product of a word's permutations. Each element is a class, and the identity is 0."""
    number: dict[Permutation, int] = {}
    return Classes.explored(
        tuple("abcdefgh"[: len(generators)]),
        tuple(range(len(generators[0]))),
        lambda product, a: tuple(generators[a][place] for place in product),
        lambda product: number.setdefault(product, len(number)),
    )


def _arithmetic() -> Classes:
    """A state is the sum of the finished terms, the product so far, and if a digit came last."""
    alphabet = tuple("01234+-*")

    def step(state: Any, a: int) -> Any:
        if state is None or state[2] == alphabet[a].isdigit():
            return None
        total, product, _ = state
        if alphabet[a].isdigit():
            return total, product * a % 5, True
        if alphabet[a] == "*":
            return total, product, False
        return (total + product) % 5, 1 if alphabet[a] == "+" else 4, False

    def value(state: Any) -> int | None:
        return (state[0] + state[1]) % 5 if state and state[2] else None

    return Classes.explored(alphabet, (0, 1, False), step, value)


def _by_rule(
    alphabet: tuple[str, ...], start: Any, step: Callable[[Any, str], Any], final: Any
) -> DFA:
    """The automaton of a rule that answers None where it has no move."""

    def total(state: Any, symbol: int) -> Any:
        return None if state is None else step(state, alphabet[symbol])

    return explore(alphabet, start, total, lambda state: bool(state == final))


def _navigate(place: int | str, symbol: str) -> int | str | None:
    if isinstance(place, str):
        return None
    if symbol in _DIGITS:
        return _END if int(symbol) == place else None
    return (place + "<=>".index(symbol) - 1) % 5


def _calculate(state: tuple[int, str], symbol: str) -> tuple[int, str] | None:
    value, pending = state
    if pending == _END or (symbol in _DIGITS) != bool(pending):
        return None
    if not pending:
        return value, symbol
    digit = int(symbol)
    if pending == "=":
        return (0, _END) if digit == value else None
    return {"+": value + digit, "-": value - digit, "*": value * digit}[pending] % 5, ""


def _nest(stack: str, symbol: str) -> str | None:
    side, kind = symbol[0], symbol[1]
    if side == "(":
        return stack + kind if len(stack) < 3 else None
    return stack[:-1] if stack.endswith(kind) else None


class Benchmark(NamedTuple):
    """What a task asks, and how its automaton is built."""

    about: str
    build: Callable[[], Automaton]


BENCHMARKS = {
    "deletang/even-pairs": Benchmark(
        "the number of pairs 01 and 10, modulo 2", partial(from_regex, "0.*1|1.*0")
    ),
    "deletang/modular-arithmetic": Benchmark(
        "an expression's value modulo 5, where * binds first", _arithmetic
    ),
    "deletang/parity": Benchmark("the number of b's, modulo 2", partial(_counter, 2, a=0, b=1)),
    "deletang/cycle-navigation": Benchmark(
        "the place on a cycle of five, where 1 goes on and 2 back",
        partial(_counter, 5, **{"0": 0, "1": 1, "2": -1}),
    ),
    "flare/even-pairs": Benchmark(
        "an even number of pairs 01 and 10", partial(from_regex, "|0|1|0.*0|1.*1")
    ),
    "flare/repeat-01": Benchmark("01, any number of times", partial(from_regex, "(01)*")),
    "flare/parity": Benchmark("an odd number of 1s", partial(from_regex, "0*1(0*10*1)*0*")),
    "flare/cycle-navigation": Benchmark(
        "moves on a cycle of five places, and then the place reached",
        partial(_by_rule, (*_DIGITS, "<", "=", ">"), 0, _navigate, _END),
    ),
    "flare/modular-arithmetic": Benchmark(
        "an expression modulo 5, worked from left to right, then = and its value",
        partial(_by_rule, (*_DIGITS, "*", "+", "-", "="), (0, "+"), _calculate, (0, _END)),
    ),
    "flare/dyck-2-3": Benchmark(
        "balanced brackets of two kinds, at most three deep",
        partial(_by_rule, ("(0", "(1", ")0", ")1"), "", _nest, ""),
    ),
    "flare/first": Benchmark("the first symbol is 1", partial(from_regex, "1.*")),
    "flip-flop": Benchmark(
        "the last bit that was written; i leaves it alone",
        partial(Classes, ("0", "1", "i"), ((1, 2, 0), (1, 2, 1), (1, 2, 2)), (None, 0, 1)),
    ),
    "mod-7": Benchmark("the number of b's, modulo 7", partial(_counter, 7, a=0, b=1)),
    "S3": Benchmark(
        "a product of permutations of three things: a swap and a rotation",
        partial(_group, (1, 0, 2), (1, 2, 0)),
    ),
    "A5": Benchmark(
        "a product of even permutations of five things: a 3-cycle and a rotation",
        partial(_group, (1, 2, 0, 3, 4), (1, 2, 3, 4, 0)),
    ),
    "S5": Benchmark(
        "a product of permutations of five things: a swap and a rotation",
        partial(_group, (1, 0, 2, 3, 4), (1, 2, 3, 4, 0)),
    ),
}


@cache
def benchmark(name: str) -> DFA | Classes:
    """The minimal automaton of a task: a `DFA` if it only accepts and rejects."""
    if name not in BENCHMARKS:
        raise InputError(f"no task has that name; there are {', '.join(BENCHMARKS)}")
    return Classes.of(BENCHMARKS[name].build()).minimise().narrowed()
