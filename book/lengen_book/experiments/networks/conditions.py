"""The replication's grid of networks: which settings are trained, and on which seeds.

It is written in three chapters, each in a cell tagged `grid`. Other chapters and the ledger read it
from there.

Reported seeds count from 0. Tuning used seeds from 1,000,000 only. It left out k = 12 for the
paper's recipes, but not for `provable`.
"""

import fnmatch
import json
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from lengen_core.rnn.network import Cell
from lengen_core.runs.store import Scale

CHAPTERS = ("recipe", "breakdowns", "provable")
HELD_OUT = range(100, 200)
"""The seeds of Table 1. No other table of baselines uses them."""

PATTERNS = """
    1-1 0-0 0-1 1-0
    1-10 01-0 1-01 0-00
    100-1 101-1 01-01 01-10 000-0
    11-000 00-110 1-1111 10-110 01-001
    1-10000 0-00001 1-00000 100-010 00-0111
    010-0101 10000-01 10100-11 111100-1 010-1001
    11011-100 0-1000111 1100-1010 1001111-0 1-0000111
    000-000011 011-001101 100100-001 10111-1001 0-00111101
    01001110-10 00-10011111 0-111101011 1-100100000
""".split()  # noqa: SIM905
"""`p1-p2` is the words with p1 and later p2. Drawn at random; a line per size, 3 to 11 states."""

GATED_PATTERNS = PATTERNS[2:4] + PATTERNS[4:11] + PATTERNS[13:16]
"""Twelve patterns of 3 to 6 states: a gated network costs three to four Elman ones."""


@dataclass(frozen=True)
class Condition:
    """One setting of the grid. Conditions that share a `name` are pooled."""

    name: str
    language: str
    recipe: str
    seeds: int
    quick: int = field(default=0, compare=False)
    """How many seeds the quick and tiny scales train."""
    cell: Cell = "elman"
    hidden: int | None = None
    train_length: int | None = None
    device: str = "cpu"
    labels_to: int | None = None
    """If set, the task is the automaton learned from the labels of all words up to this length."""

    def seeds_at(self, scale: Scale | None) -> list[int]:
        """The seeds that a scale trains. The small ones take as many held-out seeds, if any."""
        if scale not in ("tiny", "quick"):
            return list(range(self.seeds))
        count = self.quick if scale == "quick" else min(self.quick, 2)
        return [seed for seed in (*range(count), *HELD_OUT[:count]) if seed < self.seeds]


def ones(k: int) -> str:
    """The language of k consecutive ones."""
    return "contains:" + "1" * k


def in_order(pattern: str) -> str:
    """The language of one of `PATTERNS`."""
    return "regex:.*{}.*{}.*".format(*pattern.split("-"))


def replication(*patterns: str) -> list[Condition]:
    """The conditions whose name fits a shell-style pattern."""
    return [c for c in all_conditions() if any(fnmatch.fnmatch(c.name, p) for p in patterns)]


@cache
def all_conditions() -> tuple[Condition, ...]:
    """Every condition of `CHAPTERS`, whose notebooks are installed with this package."""
    found: list[Condition] = []
    for chapter in CHAPTERS:
        notebook = files("lengen_book") / "notebooks" / f"{chapter}.ipynb"
        cells = json.loads(notebook.read_bytes())["cells"]
        (cell,) = (cell for cell in cells if "grid" in cell["metadata"].get("tags", ()))
        names: dict[str, Any] = {}
        exec("".join(cell["source"]), names)
        found += names["grid"]
    return tuple(found)


def pattern_lengths() -> list[int]:
    """The k for which the two-phase recipe is trained on k ones."""
    matches = (re.fullmatch(r"k(\d+)-two-phase", c.name) for c in all_conditions())
    return sorted(int(match[1]) for match in matches if match)
