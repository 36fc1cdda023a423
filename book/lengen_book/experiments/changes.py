"""A recipe's settings under flat names, to read as a table's columns or to lay over a recipe.

- A loss's name sets its weight in every phase that has it, so a baseline stays a baseline and an
  ablation an ablation. The regularisers `memory` and `decay` are added where they are absent.
- `epochs` and `learning_rate` set the largest of the recipe's, and the others keep their
  proportion. `noise` and `state_noise` are set in every phase.
- After a phase's number, as in `phase2_learning_rate` or `phase2_prefix`, a name sets that phase's
  value outright. A recipe without such a phase is unchanged.
- Any other field of the recipe, such as `sampler`, goes by its own name.
"""

import difflib
import re
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from lengen_core.errors import InputError
from lengen_core.rnn.training.recipes import (
    LOSSES,
    TRACKING_LOSSES,
    Phase,
    Ramp,
    Recipe,
    Restarting,
)

_LOSSES = LOSSES + TRACKING_LOSSES
_OF_PHASE: dict[str, Any] = dict.fromkeys(_LOSSES, float) | {"epochs": int}
_OF_PHASE |= dict.fromkeys(("learning_rate", "noise", "state_noise"), Ramp)
_OF_RECIPE: dict[str, Any] = {
    f.name: f.type for f in fields(Restarting) if f.name not in ("name", "phases", "version")
}
_NUMBERED = re.compile(r"(?:phase([1-9])_)?(.*)", re.DOTALL)
_SYNONYMS = {"rate": "learning_rate", "lr": "learning_rate"}


def checked(changes: Mapping[str, Any], **others: Any) -> dict[str, Any]:
    """The changes with their proper names and types. `others` gives further names their types.

    Text that spells a number is that number, since YAML leaves `1e-3` as text.
    """
    found = {}
    for key, value in changes.items():
        phase, name = _split(str(key))
        kinds = _OF_PHASE if phase else _OF_PHASE | _OF_RECIPE | others
        if name not in kinds:
            close = difflib.get_close_matches(name, kinds, n=1)
            hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(kinds)}"
            raise InputError(f"changes: there is no setting {key}; {hint}")
        if (proper := f"phase{phase}_{name}" if phase else name) in found:
            raise InputError(f"changes: {proper} is given twice")
        try:
            found[proper] = TypeAdapter(kinds[name]).validate_python(
                None if isinstance(value, bool) else value
            )
        except ValidationError as error:
            cause = error.errors()[0]["msg"].lower()
            raise InputError(f"changes: {key} cannot be {value!r} ({cause})") from None
    return found


def changed(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """The recipe with the changes laid over it."""
    for key, value in sorted(checked(changes).items(), key=lambda pair: _split(pair[0])):
        number, name = _split(key)
        if name in _OF_RECIPE:
            recipe = replace(recipe, **{name: value}) if hasattr(recipe, name) else recipe
        elif key == "epochs":
            recipe = recipe.with_epochs(value)
        else:
            phases = list(recipe.phases)
            for index, phase in enumerate(phases):
                if key == "learning_rate" and np.ndim(value) == 0:
                    phases[index] = _scaled(phase, value / (_peak(recipe) or 1))
                elif number == index + 1 or (not number and _applies(phase, name)):
                    phases[index] = _with(phase, name, value)
            recipe = replace(recipe, phases=tuple(phases))
    return recipe


def settings(recipe: Recipe) -> dict[str, Any]:
    """Every setting, under the names that `changed` takes."""
    losses = TRACKING_LOSSES if recipe.tracks else LOSSES
    flat = {loss: max(p.losses.get(loss, 0.0) for p in recipe.phases) for loss in losses}
    flat |= {"epochs": max(p.epochs for p in recipe.phases), "learning_rate": _peak(recipe)}
    for name in ("noise", "state_noise"):
        flat[name] = max(float(np.max(getattr(phase, name))) for phase in recipe.phases)
    flat |= {name: getattr(recipe, name) for name in _OF_RECIPE if hasattr(recipe, name)}
    for number, phase in enumerate(recipe.phases, 1):
        own = {name: value for name, value in vars(phase).items() if name != "losses"}
        flat |= {f"phase{number}_{name}": value for name, value in {**own, **phase.losses}.items()}
    return flat


def _split(key: str) -> tuple[int, str]:
    number, name = _NUMBERED.findall(key)[0]
    return int(number or 0), _SYNONYMS.get(name, name)


def _peak(recipe: Recipe) -> float:
    return max(float(np.max(phase.learning_rate)) for phase in recipe.phases)


def _applies(phase: Phase, name: str) -> bool:
    return name in phase.losses or name not in _LOSSES or name in ("memory", "decay")


def _with(phase: Phase, name: str, value: Any) -> Phase:
    if name not in _LOSSES:
        return replace(phase, **{name: value})
    return replace(phase, losses={n: w for n, w in {**phase.losses, name: value}.items() if w})


def _scaled(phase: Phase, factor: float) -> Phase:
    """Rounded, so that scaling there and back gives the same recipe."""
    ends = [float(f"{end * factor:.12g}") for end in np.atleast_1d(phase.learning_rate)]
    return replace(phase, learning_rate=ends[0] if len(ends) == 1 else (ends[0], ends[1]))
