"""From a reading of the paper to the settings that are trained under it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

from lengen_book.experiments.changes import changed
from lengen_book.experiments.multiverse import protocol
from lengen_book.experiments.multiverse.protocol import Axes
from lengen_book.experiments.networks.conditions import Condition
from lengen_core.languages.alphabets import BRACKETS
from lengen_core.languages.dfa import DFA, explore
from lengen_core.rnn.training.recipes import get_recipe
from lengen_core.runs.setting import DYCK, Setting
from lengen_core.specs import parse_automaton

Reading = Mapping[str, Any]
DYCK_LENGTH = 16
_AUXILIARY = ("gap", "projection", "trail")
_automaton = cache(parse_automaton)


def combinations(axes: Axes) -> Iterator[dict[str, Any]]:
    """Every choice of one value for each setting, in the order listed."""
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def readings(axes: Axes) -> list[dict[str, Any]]:
    """The combinations that are trained: the protocol's half of them."""

    def departs(name: str, value: Any) -> bool:
        return _pair(value)[1] != _pair(protocol.TRAINING[name][0])[1]

    if not set(protocol.FRACTION) <= set(axes):
        return list(combinations(axes))
    even = (
        r for r in combinations(axes) if sum(departs(n, r[n]) for n in protocol.FRACTION) % 2 == 0
    )
    return list(even)


def setting_of(condition: Condition, reading: Reading) -> Setting:
    """One of the paper's conditions under a reading. A size that the paper states is kept."""
    recipe, own = get_recipe(condition.recipe), int(condition.recipe != "baseline")
    changes = {"sampler": _pair(reading["sampler"])[own], "initial": reading["initial"]}
    if condition.language == DYCK:
        recipe = changed(recipe, changes)
        return Setting(DYCK, _dyck(), "elman", reading["hidden"], recipe, DYCK_LENGTH, "cpu")
    recipe = recipe.reweighted(recipe.name, **{n: reading["weights"] for n in _AUXILIARY})
    if condition.recipe != "prefix-gap":  # "baseline and trail loss" keeps the baseline's labels
        labels = _pair(reading["labels"])[condition.recipe == "two-phase"]
        first, *later = recipe.phases
        auxiliary = {name: w for name, w in first.losses.items() if name in _AUXILIARY}
        recipe = replace(recipe, phases=(replace(first, losses={labels: 1.0} | auxiliary), *later))
    recipe = changed(recipe, changes | {"phase2_learning_rate": reading["phase2_rate"]})
    dfa = _automaton(condition.language)
    k = dfa.states - 1
    stated = condition.hidden not in (None, 4 * k)
    hidden = condition.hidden if stated else {"4k": 4 * k, "4k+4": 4 * k + 4}[reading["units"]]
    return Setting(condition.language, dfa, condition.cell, hidden or 0, recipe, 15, "cpu")


def _pair(value: Any) -> tuple[str, str]:
    """The baseline's value and the recipe's."""
    parts = str(value).split(", ")
    return parts[0], parts[-1]


@cache
def _dyck() -> DFA:
    """Dyck-2 nested no deeper than a training word can be, which the kernel can train on."""

    def step(stack: str | None, symbol: int) -> str | None:
        if stack is None:
            return None
        if symbol % 2 == 0:
            return stack + BRACKETS[symbol] if 2 * len(stack) < DYCK_LENGTH else None
        return stack[:-1] if stack.endswith(BRACKETS[symbol - 1]) else None

    start: str | None = ""
    return explore(BRACKETS, start, step, lambda stack: stack == "")
