"""All that determines a network, but for its seed."""

import hashlib
import json
import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from safetensors.numpy import load

from lengen_core.errors import InputError, warn
from lengen_core.languages.alphabets import BRACKETS
from lengen_core.languages.dfa import DFA
from lengen_core.languages.names import EXPRESSIONS, as_automaton
from lengen_core.languages.specification import Classes
from lengen_core.rnn.network import Cell, Network
from lengen_core.rnn.reading.weights import from_state_dict
from lengen_core.rnn.training.devices import resolve_device
from lengen_core.rnn.training.recipes import Phase, Recipe, Restarting, get_recipe, with_restarts
from lengen_core.rnn.training.shapes import Shape
from lengen_core.rnn.training.train import (
    check_memory,
    check_setting,
    default_hidden,
    default_length,
)

if TYPE_CHECKING:
    from lengen_core.rnn.training.samplers import Task

DYCK = "dyck-2"

_FIRST_FIELDS = frozenset(
    "language dfa cell hidden recipe train_length backend alphabet transitions accepting name "  # noqa: SIM905
    "phases sampler batch continuations trail_length trail_labels projection_margin clip version "
    "restarts effort epochs losses learning_rate noise state_noise".split()
)
"""The fields of format 1, which every record holds. A later field is recorded, and hashed into a
run's name, only where it departs from its default, so adding one renames no stored run."""


@dataclass(frozen=True, eq=False)
class Setting:
    """All that determines a network, but for its seed."""

    language: str
    """A label for people; `dfa` is the task."""
    dfa: DFA | None
    """None for Dyck-2, and for a task that has `classes`."""
    cell: Cell
    hidden: int
    recipe: Recipe
    train_length: int
    backend: str
    """`cpu` (the kernel), `reference` or `cuda`."""
    classes: Classes | None = None
    """The task, if it has more than two classes or leaves some words unconstrained."""

    @cached_property
    def record(self) -> dict[str, Any]:
        """The setting as plain data."""
        plain: dict[str, Any] = json.loads(json.dumps(self, default=_recorded))
        return plain

    @cached_property
    def name(self) -> str:
        """The folder's name."""
        digest = hashlib.sha256(json.dumps(self.record, sort_keys=True).encode()).hexdigest()
        label = f"{self.language[:32]}-{self.cell}{self.hidden}-{self.recipe.name[:32]}"
        return f"{re.sub('[^a-z0-9]+', '-', label.lower()).strip('-')}-{digest[:10]}"

    @classmethod
    def from_record(cls, plain: dict[str, Any]) -> "Setting":
        """The setting whose `record` this is."""
        recipe, dfa = plain["recipe"], plain["dfa"]
        phases = tuple(Phase(**phase) for phase in recipe["phases"])
        kind = Restarting if "restarts" in recipe else Recipe
        parts = {"recipe": kind(**recipe | {"phases": phases}), "dfa": dfa and DFA(**dfa)}
        if task := plain.get("classes"):
            rows = tuple(map(tuple, task["transitions"]))
            parts["classes"] = Classes(tuple(task["alphabet"]), rows, tuple(task["outputs"]))
        whole: dict[str, Any] = plain | parts
        return cls(**whole)

    @property
    def task(self) -> "DFA | Classes | Task":
        """What is trained on."""
        return _task(self.classes or self.dfa)

    def load(self, weights: bytes) -> Network:
        """The network in a weights file of this setting."""
        automaton = self.classes or self.dfa
        alphabet = automaton.alphabet if automaton else BRACKETS
        return from_state_dict(load(weights), alphabet, symbols=alphabet)


def _recorded(part: Any) -> dict[str, Any]:
    values = ((field, getattr(part, field.name)) for field in fields(part))
    return {f.name: value for f, value in values if f.name in _FIRST_FIELDS or value != f.default}


def _task(dfa: DFA | Classes | None) -> "DFA | Classes | Task":
    if dfa is not None:
        return dfa
    from lengen_core.rnn.training.dyck import Dyck2  # loads PyTorch

    return Dyck2()


def _automaton(language: str, alphabet: str | None) -> DFA | Classes:
    named = as_automaton(language, alphabet)
    return named if isinstance(named, DFA) else Classes.of(named).minimise().narrowed()


def make_setting(
    language: str,
    cell: str = "elman",
    hidden: int | None = None,
    recipe: str | Recipe = "two-phase",
    train_length: int | None = None,
    device: str = "cpu",
    *,
    epochs: int | None = None,
    alphabet: str | None = None,
    restarts: int | None = None,
) -> Setting:
    """A checked setting with every default filled in.

    `auto` names the CPU's back end on every machine and for any number of seeds, so that a run
    can resume anywhere. A seed that it trains on a GPU says so in its row.
    """
    dfa = None if language == DYCK else _automaton(language, alphabet)
    chosen = with_restarts(get_recipe(recipe), restarts)
    chosen = chosen if epochs is None else chosen.with_epochs(epochs)
    if hidden is None:
        hidden = default_hidden(_task(dfa), chosen)
    if dfa is None and (chosen.losses != ("last",) or isinstance(chosen, Restarting)):
        raise InputError(f"{DYCK} labels whole words only; train it with the recipe baseline")
    if chosen.tracks and train_length is not None:
        warn(f"the recipe {chosen.name} draws no words, so train_length does not affect training")
    if train_length is None:
        train_length = default_length(_task(dfa), chosen)
    backend = resolve_device("cpu" if device == "auto" else device, compiled=dfa is not None)
    label = language if language.startswith(EXPRESSIONS) else Path(language).name
    binary, classes = (None, dfa) if isinstance(dfa, Classes) else (dfa, None)
    place = backend.partition(":")[0]
    setting = Setting(label, binary, cast(Cell, cell), hidden, chosen, train_length, place, classes)
    shape = Shape(setting.cell, hidden, dfa.alphabet if dfa else BRACKETS)
    if dfa is None:  # Dyck-2 is checked by a stand-in, so that naming it loads no PyTorch
        if train_length % 2:
            raise InputError(f"balanced words have even length, not {train_length}")
        dfa = DFA(BRACKETS, ((0,) * 4,), (False,))
    check_setting(dfa, chosen, train_length, ())
    check_memory(dfa, shape, chosen, train_length, backend)
    return setting
