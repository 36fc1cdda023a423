"""Training networks to track a task's automaton, and proving them."""

from collections.abc import Mapping, Sequence
from typing import Any

from lengen_book.experiments import changes as changing
from lengen_book.experiments.benchmarks import tasks
from lengen_book.experiments.plans import Case, Made, digest, grid
from lengen_core.errors import InputError
from lengen_core.rnn.network import Cell
from lengen_core.rnn.saving import weights_bytes
from lengen_core.rnn.training.recipes import get_recipe
from lengen_core.rnn.training.train import default_hidden
from lengen_core.runs.restarts import train_proved

REPORTED = 80_000
"""The first seed. The recipe was fixed before any seed from here on was trained."""


def cases(
    names: Sequence[str], cells: Sequence[str], seeds: int, changes: Mapping[str, Any]
) -> list[Case]:
    """A case for each task and cell. A faulty change is refused before anything is trained."""
    if seeds < 1:
        raise InputError(f"the number of seeds must be at least 1, not {seeds}")
    settings = changing.checked(changes, hidden=int)
    changing.changed(get_recipe("tracking"), {k: v for k, v in settings.items() if k != "hidden"})
    return grid(task=list(names), cell=list(cells), seeds=seeds, **settings)


def proved(
    task: str,
    cell: Cell,
    seeds: int,
    hidden: int | None = None,
    *,
    folder: str = "",
    device: str = "cpu",
    keep_weights: bool = False,
    **changes: Any,
) -> Made:
    """A row for each seed. `seconds` covers every attempt, with its proof and the proof's check."""
    automaton = tasks.automaton(task, folder)
    recipe = changing.changed(get_recipe("tracking"), changes)
    hidden = default_hidden(automaton, recipe) if hidden is None else hidden
    about = {"condition": task, "cell": cell, "hidden": hidden, **changes}
    chosen, made = range(REPORTED, REPORTED + seeds), Made([])
    options: dict[str, Any] = {"seeds": chosen, "cell": cell, "hidden": hidden, "device": device}
    for run in sorted(train_proved(automaton, recipe, **options), key=lambda run: run.seed):
        outcome = {
            "seed": run.seed,
            "states": automaton.states,
            "symbols": len(automaton.alphabet),
            "verdict": run.verification.verdict,
            "attempts": run.attempts,
            "seconds": round(run.seconds, 2),
        }
        made.rows.append(about | outcome)
        if keep_weights and run.network is not None:
            path = f"benchmarks/{task}-{cell}-{digest(about)}/seed-{run.seed}.safetensors"
            made.files[path] = weights_bytes(run.network)
    return made
