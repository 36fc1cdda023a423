"""Training recipes as data, read by both the compiled kernel and the PyTorch reference.

A new recipe is one more entry of `RECIPES`.

The losses, for logits l, labels s = +1 or -1 and the readout w:

``last``
    Cross-entropy, softplus(-s l), after the last symbol of each training word.
``prefix``
    The same, averaged over every non-empty prefix.
``gap``
    sum_d abs(w_d) (h0_d - h1_d)^2, where hx is the state after an accepted word and then
    `trail_length` copies of the symbol x. Larger alphabets sum over pairs of symbols.
``projection``
    The mean over x of max(0, `projection_margin` - l(hx)).
``trail``
    Cross-entropy at every step of random continuations of accepted words.
``memory``
    The mean square of an LSTM's cell values, which keeps them bounded. Zero for other cells.
``decay``
    The sum of the squares of all parameters.

The losses ``output``, ``state`` and ``containment`` are on boxes and not on words, and mix with no
others. `lengen_core.rnn.training.tracking` defines them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError

LOSSES = ("last", "prefix", "gap", "projection", "trail", "memory", "decay")
TRACKING_LOSSES = ("output", "state", "containment")
SAMPLERS = ("uniform", "balanced", "mixed")
INITIALS = ("uniform", "normal")
MAX_EPOCHS, MAX_BATCH, MAX_LENGTH = 10_000_000, 1_000_000, 10_000
MAX_RESTARTS = 1000
ADAM = (0.9, 0.999, 1e-8)
"""PyTorch's default decay rates and epsilon."""

Ramp = float | tuple[float, float]
"""A constant, or the first and last value of a straight line over a phase."""


@dataclass(frozen=True)
class Phase:
    """A stretch of Adam steps, one fresh batch each, on a weighted sum of losses."""

    epochs: int
    losses: Mapping[str, float]
    learning_rate: Ramp = 1e-3
    noise: Ramp = 0.0
    """Half-width of uniform noise on the input of the cell's tanh, on training words."""
    state_noise: Ramp = 0.0
    """The same on the carried state: h, or c in an LSTM."""

    def __post_init__(self) -> None:
        if not isinstance(self.epochs, int) or self.epochs < 0:
            raise InputError(f"epochs must be a whole number, 0 or more, not {self.epochs!r}")
        if not any(self.losses.values()):
            raise InputError("a phase needs at least one loss with a positive weight")
        ramps = {name: getattr(self, name) for name in ("learning_rate", "noise", "state_noise")}
        for name, value in {**self.losses, **ramps}.items():
            if not all(math.isfinite(end) and end >= 0 for end in np.atleast_1d(value)):
                raise InputError(f"{name} must be finite and not negative, not {value!r}")


@dataclass(frozen=True)
class Recipe:
    """Everything about training except the task, the network's shape and the seed."""

    name: str
    phases: tuple[Phase, ...]
    sampler: str = "balanced"
    batch: int = 256
    continuations: int = 16
    """Continued words per epoch: one constant trail for each symbol, and the rest random."""
    trail_length: int = 30
    trail_labels: Literal["accept", "automaton"] = "accept"
    """Whether trails must stay accepted or follow the task: the same if acceptance absorbs."""
    projection_margin: float = 5.0
    clip: float = 0.0
    """The largest gradient norm allowed, or 0 for no clipping."""
    version: int = 1
    """Raised whenever the code gives these settings a new meaning, so no stale run is reused."""
    initial: str = field(default="uniform", kw_only=True)
    """How weights start: see `Shape.initial`."""

    def __post_init__(self) -> None:
        if self.sampler not in SAMPLERS:
            raise InputError(f"unknown sampler {self.sampler!r}; choose {', '.join(SAMPLERS)}")
        if self.trail_labels not in ("accept", "automaton"):
            raise InputError(f"trail_labels is accept or automaton, not {self.trail_labels!r}")
        if not self.phases or min(self.batch, self.continuations, self.trail_length) < 1:
            raise InputError("a recipe needs a phase, a batch, continuations and a trail_length")
        if self.initial not in INITIALS:
            raise InputError(f"unknown initial {self.initial!r}; choose {', '.join(INITIALS)}")
        limits = {"epochs": MAX_EPOCHS, "batch": MAX_BATCH, "continuations": MAX_BATCH}
        for name, most in (limits | {"trail_length": MAX_LENGTH}).items():
            if getattr(self, name) > most:
                raise InputError(f"{name} may be at most {most:,}, not {getattr(self, name):,}")
        if not (math.isfinite(self.projection_margin) and self.clip >= 0):
            raise InputError("projection_margin must be finite, and clip not negative")
        shaken = any(np.any(phase.state_noise) for phase in self.phases)
        if self.tracks and (set(self.losses) - set(TRACKING_LOSSES) or shaken or self.clip):
            raise InputError(
                f"the losses {', '.join(TRACKING_LOSSES)} go with no other loss, "
                "and with neither state_noise nor clip"
            )

    @property
    def epochs(self) -> int:
        """The number of epochs over all phases."""
        return sum(phase.epochs for phase in self.phases)

    @property
    def losses(self) -> tuple[str, ...]:
        """The names of the losses that some phase uses."""
        return tuple(sorted({n for p in self.phases for n, weight in p.losses.items() if weight}))

    @property
    def continues(self) -> bool:
        """Whether a built-in loss needs continued words."""
        return bool({"gap", "projection", "trail"} & set(self.losses))

    @property
    def tracks(self) -> bool:
        """Whether it trains on the automaton's transitions, and draws no words."""
        return bool(set(TRACKING_LOSSES) & set(self.losses))

    def with_epochs(self, epochs: int) -> "Recipe":
        """This recipe with `epochs` in its longest phase and the others in proportion."""
        longest = max(1, *(phase.epochs for phase in self.phases))
        scaled = (replace(p, epochs=-(-p.epochs * epochs // longest)) for p in self.phases)
        return replace(self, phases=tuple(scaled))

    def reweighted(self, name: str, **factors: float) -> "Recipe":
        """This recipe under a new name with some losses scaled; a factor of 0 removes one."""
        phases = []
        for phase in self.phases:
            weights = {n: w * factors.get(n, 1.0) for n, w in phase.losses.items()}
            phases.append(replace(phase, losses={n: w for n, w in weights.items() if w}))
        return replace(self, name=name, phases=tuple(phases))

    def schedule(self, losses: Sequence[str] = LOSSES) -> NDArray[np.float32]:
        """A row per epoch: learning rate, noise, state noise, then the weight of each loss."""
        blocks = []
        for phase in self.phases:
            weights = (phase.losses.get(name, 0.0) for name in losses)
            ramps = (phase.learning_rate, phase.noise, phase.state_noise, *weights)
            first, last = np.array([np.broadcast_to(ramp, 2) for ramp in ramps]).T
            blocks.append(np.linspace(first, last, phase.epochs, dtype=np.float32))
        return np.ascontiguousarray(np.concatenate(blocks), dtype=np.float32)


@dataclass(frozen=True)
class Restarting(Recipe):
    """A recipe that starts again from fresh random weights until its network is proved right.

    `train` makes one attempt, and `train_proved` runs the loop.
    """

    restarts: int = 3
    effort: float = 1.0
    """The prover's budget for each attempt."""


def with_restarts(recipe: Recipe, restarts: int | None) -> Recipe:
    """The recipe with another number of restarts, or with None as it is."""
    if restarts is None:
        return recipe
    if not isinstance(recipe, Restarting):
        raise InputError(f"the recipe {recipe.name} has no restarts; use provable or tracking")
    if not isinstance(restarts, int) or not 0 <= restarts <= MAX_RESTARTS:
        raise InputError(f"restarts must be from 0 to {MAX_RESTARTS:,}, not {restarts!r}")
    return replace(recipe, restarts=restarts)


# The named recipes. The book's page of settings gives the reason for each number.

EPOCHS = 10_000
_AUXILIARY = {"gap": 0.001, "projection": 0.001, "trail": 0.01}


def _two_phase(name: str, rate: float = 1e-6, epochs: int = EPOCHS) -> Recipe:
    """Cross-entropy with the three auxiliary losses, then those alone at the given rate."""
    first = Phase(EPOCHS, {"prefix": 1.0, **_AUXILIARY})
    return Recipe(name, (first, Phase(epochs, _AUXILIARY, rate)), sampler="mixed")


def _one_phase(name: str, loss: str, auxiliary: str) -> Recipe:
    return Recipe(name, (Phase(EPOCHS, {loss: 1.0, auxiliary: _AUXILIARY[auxiliary]}),), "mixed")


def _provable() -> Restarting:
    """Learn the task, raise the noise until the state must be restored at every step, settle."""
    losses = {"prefix": 1.0, "memory": 0.03, "decay": 1e-5}
    phases = (
        Phase(6000, losses, (2e-3, 5e-3)),
        Phase(14_000, losses, (4e-3, 6e-3), noise=(0.0, 0.4), state_noise=(0.1, 0.5)),
        Phase(3000, losses, (6e-3, 5e-4), noise=0.4, state_noise=0.5),
    )
    return Restarting("provable", phases, "mixed", batch=32, clip=1.0)


def _tracking() -> Restarting:
    """Tell the states apart, then insist ever more on containment, against ever wider boxes."""
    epochs = (0, 100, 200, 300, 400, 550, 750, 1000, 1500, 2500)
    containment = (0.5, 2, 8, 32, 200, 2000, 10_000, 10_000, 10_000)
    rates = (0.02, 0.018, 0.016, 0.014, 0.013, 0.011, 0.009, 0.007, 0.004, 0.001)
    noises = (0.08, 0.16, 0.24, 0.32, 0.4, 0.5, 0.65, 0.8, 1.0, 1.0)
    ramps = map(pairwise, (epochs, rates, noises))
    phases = (
        Phase(stop - first, {"output": 0.6, "state": 1.0, "containment": weight}, rate, noise)
        for weight, (first, stop), rate, noise in zip(containment, *ramps, strict=True)
    )
    return Restarting("tracking", tuple(phases))


_BASELINE = Recipe("baseline", (Phase(EPOCHS, {"last": 1.0}),), sampler="uniform")
_TWO_PHASE = _two_phase("two-phase")

RECIPES: dict[str, Recipe] = {
    recipe.name: recipe
    for recipe in (
        _BASELINE,
        _TWO_PHASE,
        _provable(),
        _tracking(),
        _one_phase("trail", "last", "trail"),
        _one_phase("prefix-gap", "prefix", "gap"),
        *(_TWO_PHASE.reweighted(f"no-{loss}", **{loss: 0}) for loss in _AUXILIARY),
        *(replace(_BASELINE, name=f"baseline-{s}", sampler=s) for s in ("balanced", "mixed")),
        *(replace(_TWO_PHASE, name=f"two-phase-{s}", sampler=s) for s in ("uniform", "balanced")),
        _TWO_PHASE.reweighted("two-phase-light", **dict.fromkeys(_AUXILIARY, 0.01)),
        _TWO_PHASE.reweighted("two-phase-heavy", **dict.fromkeys(_AUXILIARY, 100)),
        _two_phase("two-phase-one-rate", rate=1e-3),
        replace(_TWO_PHASE, name="phase-one", phases=_TWO_PHASE.phases[:1]),
        replace(_TWO_PHASE, name="joint", phases=_TWO_PHASE.phases[:1] * 2),
        Recipe("baseline-prefix", (Phase(EPOCHS, {"prefix": 1.0}),), "mixed"),
        _two_phase("two-phase-doubled", epochs=2 * EPOCHS),
        replace(_TWO_PHASE, name="two-phase-relabelled", trail_labels="automaton").reweighted(
            "two-phase-relabelled", gap=0, projection=0
        ),
    )
}


def get_recipe(recipe: str | Recipe) -> Recipe:
    """A recipe by name; a `Recipe` is returned as it is."""
    if isinstance(recipe, Recipe):
        return recipe
    if recipe not in RECIPES:
        raise InputError(f"unknown recipe {recipe!r}; choose {', '.join(RECIPES)}")
    return RECIPES[recipe]
