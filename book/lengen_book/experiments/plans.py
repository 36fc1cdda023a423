"""What a table is made from: a function that gives rows, and the cases to call it on.

A chapter writes its cases in view, and nowhere else. `sizes.yml` only shrinks them for the smaller
scales.
"""

import fnmatch
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any

import pandas as pd
import yaml

from lengen_core.errors import InputError
from lengen_core.runs.store import Scale

Case = Mapping[str, Any]
Row = dict[str, Any]


@dataclass(frozen=True)
class Made:
    """The rows of one case, and files to keep beside them, by their paths under `out`."""

    rows: list[Row]
    files: dict[str, bytes] = field(default_factory=dict)


def grid(**axes: object) -> list[Case]:
    """Every combination of the lists and ranges, the last varying fastest. The rest is fixed.

    >>> grid(k=2, n=[1, 3])
    [{'k': 2, 'n': 1}, {'k': 2, 'n': 3}]
    """
    values = (dict.fromkeys(v) if isinstance(v, list | range) else [v] for v in axes.values())
    return [dict(zip(axes, case, strict=True)) for case in product(*values)]


def named(names: Iterable[str], only: Sequence[str]) -> list[str]:
    """The conditions that `only` names, or all. A name may hold `*`, and must match something."""
    names = list(dict.fromkeys(names))
    for pattern in only:
        if not fnmatch.filter(names, pattern):
            raise InputError(f"only: no condition is {pattern}; there are {', '.join(names)}")
    return [name for name in names if any(fnmatch.fnmatch(name, p) for p in only or "*")]


def digest(value: object) -> str:
    """A short name for plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def run_case(function: Callable[..., Any], case: Case) -> Made:
    """Call a function that returns a row, a list of rows, a DataFrame or `Made`."""
    result = function(**case)
    if isinstance(result, Made):
        return result
    if isinstance(result, pd.DataFrame):
        return Made(result.to_dict("records"))
    return Made([result] if isinstance(result, dict) else list(result))


@cache
def chapters() -> dict[str, dict[str, dict[str, Any]]]:
    """`sizes.yml`, which names every chapter that has no grid of networks."""
    return dict(yaml.safe_load((files(__package__) / "sizes.yml").read_bytes()))


def sizes(chapter: str, scale: Scale | None) -> dict[str, Any]:
    """The parameters of such a chapter that a scale sets. Paper scale is its defaults."""
    return {name: at[scale] for name, at in chapters()[chapter].items() if scale in at}
