"""A notebook's code and the parameters it declares, read without running it."""

import ast
import json
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lengen_core.errors import InputError
from lengen_core.languages.formats.text import read_text
from lengen_core.sweep.parameters import assignments

_TYPES = {kind.__name__: kind for kind in (bool, int, float, str, list, dict)} | {
    name: getattr(typing, name) for name in ("Any", "Literal", "Optional", "Union")
}
_BY_DEFAULT = {bool: bool, int: int | float, float: float, str: str}


@dataclass(frozen=True)
class Notebook:
    """`types` has each parameter's annotation, or else what its default suggests.

    `defaults` has those defaults that are plain data.
    """

    text: str
    code: list[str]
    types: dict[str, Any]
    defaults: dict[str, Any]


def read_notebook(path: Path) -> Notebook:
    """Read a Python notebook that has a cell tagged `parameters`."""
    text = read_text(path)
    try:
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        code = ["".join(cell["source"]) for cell in cells]
        tagged = ["parameters" in cell["metadata"].get("tags", ()) for cell in cells]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path}: not a Jupyter notebook") from None
    if tagged.count(True) != 1:
        raise InputError(f"{path}: needs one cell tagged parameters, and has {tagged.count(True)}")
    types, defaults = dict[str, Any](), dict[str, Any]()
    try:
        for name, annotation, value in assignments(code[tagged.index(True)]):
            defaults |= _default(name, value)
            usual = _BY_DEFAULT.get(type(defaults.get(name)), Any)
            types[name] = _type(annotation) if annotation else usual
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno} of the parameters: {error.msg}") from None
    return Notebook(text, code, types, defaults)


def _default(name: str, value: ast.expr | None) -> dict[str, Any]:
    try:
        return {} if value is None else {name: json.loads(json.dumps(ast.literal_eval(value)))}
    except (ValueError, TypeError):
        return {}


def _type(annotation: ast.expr) -> Any:
    """The annotation if it is made of plain types; any other is left for the notebook to check."""
    if any(isinstance(node, ast.Call | ast.Attribute) for node in ast.walk(annotation)):
        return Any
    try:
        kind = eval(ast.unparse(annotation), {"__builtins__": _TYPES})
    except (NameError, TypeError):
        return Any
    return kind if isinstance(kind, type) or typing.get_origin(kind) else Any
