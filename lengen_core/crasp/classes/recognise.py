"""Recognising a program of the full language as a member of C-RASP¹ or C-RASP².

The program is evaluated on linear forms in place of numbers. A count is a whole-number combination
of 1, the length, the number of ones and the heads' partial sums, and a Boolean is the statement
that such a form is positive. Each rewriting holds at every position of every word.
"""

from collections import Counter
from fractions import Fraction

from lengen_core.crasp.classes.one_layer import OneLayer
from lengen_core.crasp.classes.two_layer import TwoLayer
from lengen_core.crasp.program import Program
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY

LinearForm = dict[str | Fraction, int]
"""Non-zero coefficients of "1", "bit" (the present symbol), "length", "ones" and, under its slope,
each head's partial sum."""

_ONE: LinearForm = {"1": 1}


def recognise(program: Program) -> OneLayer | TwoLayer | None:
    """The same function as a one- or two-layer program, if `program` is written like one.

    None does not mean that no such program exists.
    """
    if set(program.alphabet) != set(BINARY):
        return None
    forms: list[LinearForm | None] = []
    for operation, operands, letter in program.steps:
        known = [form for i in operands if (form := forms[i]) is not None]
        forms.append(_apply(operation, known, letter) if len(known) == len(operands) else None)
    if (output := forms[program.output]) is None:
        return None
    heads = [(weight, key) for key, weight in output.items() if isinstance(key, Fraction)]
    try:
        if output.keys() <= {"ones", "length", "1"}:
            return OneLayer(output.get("ones", 0), -output.get("length", 0), -output.get("1", 0))
        if len(output) == len(heads) + 1:
            return TwoLayer(heads, -output.get("length", 0))
    except InputError:  # a sign or a size that the class does not allow
        pass
    return None


def _apply(operation: str, operands: list[LinearForm], letter: str) -> LinearForm | None:
    match operation, operands:
        case "true" | "one", _:
            return _ONE
        case "symbol", _:
            return {"bit": 1} if letter == "1" else _subtract(_ONE, {"bit": 1})
        case "sign", [form]:
            return form
        case "not", [form]:
            return _subtract(_ONE, form)
        case "add", [left, right]:
            return _subtract(left, _subtract({}, right))
        case "subtract", [left, right]:
            return _subtract(left, right)
        case "count", [form]:
            if (direct := _partial_sum(form)) is not None:
                return direct
            if (opposite := _partial_sum(_subtract(_ONE, form))) is not None:
                return _subtract({"length": 1}, opposite)
    return None


def _partial_sum(condition: LinearForm) -> LinearForm | None:
    if condition == _ONE:
        return {"length": 1}
    if condition == {"bit": 1}:
        return {"ones": 1}
    if condition.keys() == {"ones", "length"} and 0 < -condition["length"] < condition["ones"]:
        return {Fraction(-condition["length"], condition["ones"]): 1}
    return None


def _subtract(left: LinearForm, right: LinearForm) -> LinearForm:
    total = Counter(left)
    total.subtract(right)
    return {key: value for key, value in total.items() if value}
