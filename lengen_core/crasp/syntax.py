"""The text syntax of C-RASP: a fragment of Python's, which is parsed and never executed.

    alphabet = "()"                  # optional; "01" by default
    depth = count("(") - count(")")
    dips = count(depth < 0)
    accept = dips == 0 and depth == 0

Each line names a Boolean or a count, and the last line is the output.
"""

import ast
import operator
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise
from typing import Any

from lengen_core.crasp import program as ops
from lengen_core.crasp.program import LOOKALIKES, Boolean, Count, Expression, Program
from lengen_core.deadlines import check_time
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY, composed, encode
from lengen_core.languages.automaton import reachable
from lengen_core.languages.formats.text import read_text

MAX_CHARACTERS = 1_000_000

_COMPARISONS: dict[type, Callable[[Count, Any], Boolean]] = {
    ast.Gt: operator.gt,
    ast.Lt: operator.lt,
    ast.GtE: operator.ge,
    ast.LtE: operator.le,
    ast.Eq: Count.equals,
    ast.NotEq: lambda left, right: ~left.equals(right),
}
_RESERVED = ("alphabet", "count", "min", "max")


def read_program(path: str | os.PathLike[str]) -> Program:
    """The program in a `.crasp` file."""
    return parse_program(read_text(path), os.fspath(path))


def parse_program(text: str, source: str = "program") -> Program:
    """The program that `text` spells. An error gives `source`, the line and the column."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source}: longer than the limit, {MAX_CHARACTERS:,} characters")
    parser = _Parser(text, source)
    try:
        return parser.program()
    except (RecursionError, MemoryError):
        raise InputError(f"{source}: an expression is nested too deeply; name its parts") from None


class _Parser:
    def __init__(self, text: str, source: str) -> None:
        plain = composed(text).translate(str.maketrans(LOOKALIKES))
        self.lines = re.split(r"\r\n|\r|\n", plain)
        self.source = source
        self.alphabet = BINARY
        self.names: dict[str, Expression] = {}

    def program(self) -> Program:
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse("\n".join(line.lstrip() for line in self.lines)).body
        except SyntaxError as error:
            raise self.error(error.lineno or 1, (error.offset or 1) - 1, error.msg) from None
        except ValueError as error:
            raise InputError(f"{self.source}: not a text file ({error})") from None
        for statement in body:
            self.define(statement, first=statement is body[0], last=statement is body[-1])
        if not self.names:
            raise InputError(f"{self.source}: the program has no operations")
        with self.blame(body[-1]):
            output = list(self.names.values())[-1]
            if not isinstance(output, Boolean):
                raise InputError("the last line is the output, so it must be Boolean, not a count")
            used = reachable(list[Expression]([output]), lambda expression: expression.operands)
            if self.names.get("accept", output) not in used:
                raise InputError("the output may be accept, or the last line; move or rename it")
            return Program.of(output, self.alphabet, self.names)

    def define(self, statement: ast.stmt, first: bool, last: bool) -> None:
        match statement:
            case ast.Assign([ast.Name("alphabet")], value) if first and (symbols := _texts(value)):
                with self.blame(statement):
                    self.alphabet = Program.of(ops.TRUE, symbols).alphabet
            case ast.Assign([ast.Name("alphabet")]):
                raise self.error_at(statement, 'the alphabet comes first, as in alphabet = "abc"')
            case ast.Assign([ast.Name(name)], value):
                if name in self.names or name in _RESERVED:
                    raise self.error_at(statement, f"the name {name} is already taken")
                self.names[name] = self.expression(value)
            case ast.Expr(value) if last:
                self.names.pop("output", None)
                self.names["output"] = self.expression(value)
            case _:
                raise self.error_at(statement, "expected NAME = EXPRESSION")

    def expression(self, node: ast.expr) -> Expression:
        check_time()
        if (number := _integer(node)) is not None:
            with self.blame(node):
                return ops.as_count(number)
        match node:
            case ast.Constant(bool(truth)):
                return ops.TRUE if truth else ~ops.TRUE
            case ast.Constant(str(letter)):
                with self.blame(node):
                    return ops.symbol(self.alphabet[encode(self.alphabet, [letter])[0]])
            case ast.Name(name) if name in self.names:
                return self.names[name]
            case ast.Name(name):
                raise self.error_at(node, f"{name} is not defined above; a symbol needs quotes")
            case ast.UnaryOp(ast.Not(), operand):
                return ~self.boolean(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return -self.count(operand)
            case ast.BoolOp(connective, values):
                join = operator.and_ if isinstance(connective, ast.And) else operator.or_
                return reduce(join, map(self.boolean, values))
            case ast.BinOp(left, ast.Add(), right):
                return self.count(left) + self.count(right)
            case ast.BinOp(left, ast.Sub(), right):
                return self.count(left) - self.count(right)
            case ast.BinOp(left, ast.Mult(), right):
                return self.multiple(node, left, right)
            case ast.Compare(left, relations, rest) if {*map(type, relations)} <= {*_COMPARISONS}:
                sides = pairwise(map(self.count, [left, *rest]))
                tests = (
                    _COMPARISONS[type(relation)](a, 0 if _integer(right) == 0 else b)
                    for relation, (a, b), right in zip(relations, sides, rest, strict=True)
                )
                return reduce(operator.and_, tests)
            case ast.IfExp(test, then, otherwise):
                return ops.where(self.boolean(test), self.count(then), self.count(otherwise))
            case ast.Call(ast.Name("count"), [condition], []):
                return ops.count(self.boolean(condition))
            case ast.Call(ast.Name("min" | "max" as name), [first, second], []):
                choose = ops.minimum if name == "min" else ops.maximum
                return choose(self.count(first), self.count(second))
            case ast.Call():
                raise self.error_at(node, "the functions are count(P), min(C, D) and max(C, D)")
        raise self.error_at(
            node, "not C-RASP, which has not, and, or, if, +, -, comparisons and whole numbers"
        )

    def multiple(self, node: ast.expr, left: ast.expr, right: ast.expr) -> Count:
        for number, other in ((left, right), (right, left)):
            if (factor := _integer(number)) is not None:
                operand = self.count(other)
                with self.blame(number):
                    return operand * factor
        raise self.error_at(node, "a count can be multiplied only by a whole number")

    def boolean(self, node: ast.expr) -> Boolean:
        value = self.expression(node)
        with self.blame(node):
            return ops.as_boolean(value)

    def count(self, node: ast.expr) -> Count:
        value = self.expression(node)
        with self.blame(node):
            return ops.as_count(value)

    @contextmanager
    def blame(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise self.error_at(node, str(error)) from None

    def error_at(self, node: ast.expr | ast.stmt, cause: str) -> InputError:
        before = self.lines[node.lineno - 1].lstrip().encode()[: node.col_offset]
        return self.error(node.lineno, len(before.decode()), cause)

    def error(self, line: int, offset: int, cause: str) -> InputError:
        text = self.lines[min(line, len(self.lines)) - 1]
        column = len(text) - len(text.lstrip()) + offset + 1
        return InputError(f"{self.source}, line {line}, column {column}: {cause}")


def _texts(node: ast.expr) -> str | list[str] | None:
    """A string, or a list of strings."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.List(items) | ast.Tuple(items):
            texts = [one for one in map(_texts, items) if isinstance(one, str)]
            return texts if len(texts) == len(items) else None
    return None


def _integer(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(int(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), operand) if (inner := _integer(operand)) is not None:
            return -inner
    return None
