"""A grid file, checked against its notebook and expanded into runs.

YAML would read the word `0110` as 72 and the seeds `0:20` as 20, and leave `1e-3` as text. So
values are taken as typed, and read as whatever the notebook declares.
"""

import hashlib
import json
import math
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from lengen_core.errors import InputError
from lengen_core.languages.formats.text import FilePath, LineError, in_file, quote, read_text
from lengen_core.sweep import inputs
from lengen_core.sweep.notebook import Notebook, read_notebook
from lengen_core.sweep.parameters import check_values, conforms, type_name

MAX_RUNS = 1_000_000
MAX_VALUE_PARTS = 100_000
OUT = "out"
"""The parameter through which each run is given a folder of its own."""
Parameters = dict[str, Any]

_KEYS = ("notebook", "parameters", "grid", "cases", "files")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9](_?[0-9]){0,99})")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Grid:
    """`runs` maps each run's name to its parameters, in the order of the file.

    A name is the hash of all that decides the run, so a changed setting never meets a stale one.
    """

    notebook: Notebook
    runs: dict[str, Parameters]
    files: list[str]


def read_grid(path: FilePath) -> Grid:
    """Read a grid file, refusing whatever would stop or mislead a run."""
    text = read_text(path)
    with in_file(path):
        try:
            root = yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            if root is None:
                raise InputError("has only comments")
            return _grid(root, Path(path).parent)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise LineError(f"not valid YAML ({error.problem})", line) from None
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"not valid YAML ({' '.join(str(error).split())})") from None


def _grid(root: yaml.Node, folder: Path) -> Grid:
    top = _mapping(root, "a grid file")
    for key, node in top.items():
        if key not in _KEYS:
            raise _at(node, f"unknown key {quote(key)}; the keys are {', '.join(_KEYS)}")
    if "notebook" not in top:
        raise InputError("needs a line such as notebook: notebooks/puzzle.ipynb")
    name = os.path.expanduser(_text(top["notebook"], "notebook"))
    notebook = read_notebook(folder / name if os.path.exists(folder / name) else Path(name))
    files = [_file(node) for node in _sequence(top["files"], "files")] if "files" in top else []

    def values(node: yaml.Node, what: str) -> Parameters:
        return {n: _value(notebook, n, value) for n, value in _mapping(node, what).items()}

    fixed = values(top["parameters"], "parameters") if "parameters" in top else {}
    axes = {
        name: [_value(notebook, name, item) for item in _sequence(node, f"grid: {name}")]
        for name, node in (_mapping(top["grid"], "grid") if "grid" in top else {}).items()
    }
    cases: list[Parameters] = [{}]
    if "cases" in top:
        cases = [values(node, "a case") for node in _sequence(top["cases"], "cases")]
    for name in axes:
        if name in fixed or any(name in case for case in cases):
            raise _at(top["grid"], f"{name} is in grid, and in parameters or cases as well")
    if (count := len(cases) * math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(f"makes {count:,} runs; the limit is {MAX_RUNS:,}")
    points = (dict(zip(axes, point, strict=True)) for point in product(*axes.values()))
    settings = (fixed | case | point for case, point in product(cases, points))
    return Grid(notebook, _named(notebook, files, settings), files)


def _named(
    notebook: Notebook, files: list[str], settings: Iterable[Parameters]
) -> dict[str, Parameters]:
    """Spelling out a default, or editing the notebook's prose, leaves a run's name as it is."""
    common = json.dumps([metadata.version("lengen"), notebook.code, *map(inputs.digest, files)])
    start, content, runs = hashlib.sha256(common.encode()), cache(inputs.language_digest), {}
    for parameters in settings:
        whole, digest = notebook.defaults | parameters, start.copy()
        read = {name: content(value) for name, value in whole.items() if isinstance(value, str)}
        for name, value in whole.items():
            if isinstance(value, dict) and any(held := list(map(content, inputs.texts(value)))):
                read[name] = "".join(sorted(filter(None, held)))
        digest.update(json.dumps([whole, read], sort_keys=True).encode())
        runs[digest.hexdigest()[:16]] = parameters
    return runs


def _value(notebook: Notebook, name: str, node: yaml.Node) -> Any:
    """The first reading of `node` that has the parameter's type."""
    if name not in notebook.types:
        try:
            check_values({name: None}, notebook.types)
        except InputError as error:
            raise _at(node, str(error)) from None
    if name == OUT:
        raise _at(node, f"parameter {OUT}: the sweep gives each run its own folder, under --out")
    kind = notebook.types[name]
    for reading in (_typed, str, lambda text: _BOOLEANS.get(text.lower(), text)):
        if conforms(value := _read(node, reading, [0]), kind):
            return value
    shown, hint = _read(node, _typed, [0]), ""
    if conforms([shown], kind):
        hint = f"; a list of one is [{shown}]"
    elif isinstance(shown, list):
        hint = "; values to try in turn go under grid"
    raise _at(node, f"parameter {name}: expected {type_name(kind)}, got {quote(shown)}{hint}")


def _read(node: yaml.Node, reading: Callable[[str], object], parts: list[int]) -> Any:
    parts[0] += 1
    if parts[0] > MAX_VALUE_PARTS:
        raise _at(node, f"a value has more than {MAX_VALUE_PARTS:,} parts")
    if isinstance(node, yaml.SequenceNode):
        return [_read(item, reading, parts) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {key: _read(item, reading, parts) for key, item in _mapping(node, "").items()}
    if not node.tag.startswith("tag:yaml.org,2002:") or "/" in node.tag:
        raise _at(node, f"the tag {node.tag} is not supported")
    if getattr(node, "style", None):  # quoted
        return node.value
    value = None if node.tag.endswith(":null") else reading(node.value)
    if isinstance(value, float) and math.isinf(value):
        return node.value  # too large for a number, and perhaps a word such as 1e999
    return value


def _typed(text: str) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _mapping(node: yaml.Node, what: str) -> dict[str, yaml.Node]:
    if node.tag.endswith(":null"):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise _at(node, f"{what} must be lines of name: value")
    merged, own = dict[str, yaml.Node](), dict[str, yaml.Node]()
    for key, value in node.value:
        if (name := _text(key, "a name")) == "<<":
            merged |= _mapping(value, "what << merges")
        elif name in own:
            raise _at(key, f"{name} is given twice")
        else:
            own[name] = value
    return merged | own


def _sequence(node: yaml.Node, what: str) -> list[yaml.Node]:
    if not isinstance(node, yaml.SequenceNode) or not node.value:
        raise _at(node, f"{what} must be a list with at least one entry, such as [a, b]")
    return list(node.value)


def _text(node: yaml.Node, what: str) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value or "\0" in node.value:
        raise _at(node, f"{what} must be text")
    return str(node.value)


def _file(node: yaml.Node) -> str:
    if not os.path.exists(path := _text(node, "a file")):
        raise _at(node, f"{path} is not in the current folder")
    return path


def _at(node: yaml.Node, cause: str) -> LineError:
    return LineError(cause, node.start_mark.line + 1)
