"""Training many seeds, on the compiled kernel or in PyTorch."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from joblib import cpu_count

from lengen_core.errors import InputError
from lengen_core.languages.dfa import DFA
from lengen_core.languages.names import as_automaton
from lengen_core.languages.specification import Automaton, Classes, Specification
from lengen_core.rnn.network import GATES, Cell, Network
from lengen_core.rnn.training import kernel
from lengen_core.rnn.training.devices import KERNEL, REFERENCE, memory_limit, resolve_device
from lengen_core.rnn.training.recipes import (
    LOSSES,
    MAX_LENGTH,
    TRACKING_LOSSES,
    Recipe,
    Restarting,
    get_recipe,
)
from lengen_core.rnn.training.shapes import Flat, Parameters, Shape
from lengen_core.rnn.training.tracking import training as tracking
from lengen_core.rnn.training.tracking.problem import Problem

if TYPE_CHECKING:
    from lengen_core.rnn.training.losses import Loss
    from lengen_core.rnn.training.samplers import Task

MAX_SEED, MAX_SYMBOLS = 2**32 - 1, 256
_GROUP_BYTES = 2**28
"""For seeds that PyTorch trains together on the CPU. A GPU gives half of its free memory."""
Progress = Callable[[int], object]
"""Told how many more epochs are done, summed over seeds."""


@dataclass(frozen=True)
class Trained:
    """One seed's outcome. `network` is None when its weights stopped being finite."""

    seed: int
    network: Network | None
    seconds: float

    @property
    def failed(self) -> bool:
        """Whether training diverged."""
        return self.network is None


def default_hidden(task: "Automaton | Task", recipe: Recipe) -> int:
    """The paper's 4k for k ones, which have k + 1 states; about half for `provable`."""
    if recipe.tracks and isinstance(task, Automaton):
        return tracking.default_hidden(Problem(task, "elman", 1))
    if not isinstance(task, DFA):
        return 32
    wanted = 2 * task.states + 2 if isinstance(recipe, Restarting) else 4 * (task.states - 1)
    return min(128, max(12, wanted))


def default_length(task: "Automaton | Task", recipe: Recipe) -> int:
    """The paper's 15, or if the aim is a proof, enough for noise to add up in every state."""
    if recipe.tracks:
        return 15  # it draws no words, but its networks are measured on some
    if not isinstance(task, DFA):
        return 16
    return min(MAX_LENGTH, max(64, 4 * task.states)) if isinstance(recipe, Restarting) else 15


def parse_seeds(seeds: str | int | Iterable[int]) -> list[int]:
    """Seeds from a range "0:20" (end excluded), a list "1,5,9", a mix, a number or numbers."""
    try:
        if isinstance(seeds, str):
            bounds = [[int(end) for end in part.split(":")] for part in seeds.split(",")]
            if max(map(len, bounds)) > 2 or sum(abs(b[-1] - b[0]) for b in bounds) > 10**7:
                raise ValueError
            seeds = [seed for b in bounds for seed in (range(*b) if len(b) == 2 else b)]
        found = [seeds] if isinstance(seeds, int) else list(seeds)
        if found and all(int(s) == s and 0 <= s <= MAX_SEED for s in found):
            return list(dict.fromkeys(map(int, found)))
    except (ValueError, TypeError):
        pass
    raise InputError(f"seeds must look like 0:20 (end excluded) or 1,5,9, each 0 to {MAX_SEED}")


def check_setting(
    task: "Automaton | Task", recipe: Recipe, length: int, losses: Iterable[str]
) -> None:
    """Refuse what cannot be trained, before any work starts."""
    size = len(task.alphabet)
    if not isinstance(length, int) or not 1 <= length <= MAX_LENGTH:
        raise InputError(f"train_length must be from 1 to {MAX_LENGTH:,}, not {length!r}")
    if size > MAX_SYMBOLS:
        raise InputError(f"the alphabet has {size} symbols; at most {MAX_SYMBOLS} can be trained")
    if recipe.tracks and (losses or not isinstance(task, Automaton)):
        raise InputError(f"the recipe {recipe.name} needs an automaton, and takes no new losses")
    if isinstance(task, Classes | Specification) and not recipe.tracks:
        raise InputError(
            f"the recipe {recipe.name} learns to accept or reject every word; "
            "for several classes or null outputs, use the recipe tracking"
        )
    if unknown := set(recipe.losses) - {*LOSSES, *TRACKING_LOSSES, *losses}:
        raise InputError(f"unknown loss {min(unknown)!r}; built in are {', '.join(LOSSES)}")
    if recipe.continues:
        if not isinstance(task, DFA):
            raise InputError("the losses gap, projection and trail need an automaton as the task")
        if size > kernel.LANES or size >= recipe.continuations:
            raise InputError(
                f"with {size} symbols the losses gap, projection and trail need more than {size} "
                f"continuations, and they allow at most {kernel.LANES} symbols"
            )


def memory_per_seed(shape: Shape, recipe: Recipe, length: int, compiled: bool = False) -> int:
    """About how many bytes an epoch holds. The kernel holds one vector of words at a time."""
    continued = (length + recipe.trail_length) * recipe.continues
    if compiled:
        steps = kernel.LANES * max(length, continued) // 3
    else:
        steps = length * recipe.batch + continued * recipe.continuations
        steps *= 3 if any(np.any(p.noise) or np.any(p.state_noise) for p in recipe.phases) else 1
    floats = 6 * GATES[shape.cell] * shape.hidden + 3 * len(shape.alphabet) + 32
    return 4 * steps * floats + 32 * shape.size


def check_memory(
    task: "Automaton | Task", shape: Shape, recipe: Recipe, length: int, device: str
) -> None:
    """Refuse a setting that would exhaust memory, before any is taken."""
    needed = memory_per_seed(shape, recipe, length, device == KERNEL)
    advice = "lower train_length, hidden or the batch"
    if recipe.tracks and isinstance(task, Automaton):
        needed = Problem(task, shape.cell, shape.hidden).bytes_needed(device == KERNEL)
        advice = "use fewer units, states or classes"
    elif isinstance(task, DFA):
        modes = {"mixed": 4 * len(task.alphabet) + 34}.get(recipe.sampler, 2)
        needed += 8 * modes * length * task.states * len(task.alphabet)
    if needed > (limit := memory_limit(device)):
        raise InputError(
            f"one seed would need about {needed / 2**30:,.1f} GB, and the device {device} has "
            f"room for {limit / 2**30:.1f}; {advice}"
        )


def train(
    task: "Automaton | Task | str",
    recipe: str | Recipe = "two-phase",
    *,
    cell: Cell = "elman",
    hidden: int | None = None,
    train_length: int | None = None,
    seeds: str | int | Iterable[int] = 0,
    device: str = "auto",
    losses: "Mapping[str, Loss] | None" = None,
    jobs: int | None = None,
    progress: Progress = lambda epochs: None,
) -> Iterator[Trained]:
    """Train one network per seed, yielding each as it finishes.

    `losses` gives the functions behind any loss names of the recipe that are not built in; these,
    like tasks that are not automata, run in PyTorch. `jobs` limits the kernel's threads.
    """
    recipe, chosen = get_recipe(recipe), parse_seeds(seeds)
    if isinstance(task, str) or not hasattr(task, "sampler"):
        task = as_automaton(task)
    task = task.narrowed() if isinstance(task, Classes) else task
    if hidden is None:
        hidden = default_hidden(task, recipe)
    if train_length is None:
        train_length = default_length(task, recipe)
    shape = Shape(cell, hidden, task.alphabet)
    check_setting(task, recipe, train_length, losses or ())
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    device = resolve_device(device, len(chosen), isinstance(task, Automaton) and not losses)
    check_memory(task, shape, recipe, train_length, device)
    if recipe.tracks:
        assert isinstance(task, Automaton)
        problem = Problem(task, cell, hidden)
        if device == KERNEL:
            one = partial(tracking.on_kernel, problem, recipe)
            return _in_threads(one, problem, chosen, jobs, progress)
        group = partial(tracking.in_pytorch, problem, recipe, progress)
        return _in_groups(group, problem, problem.bytes_needed(compiled=False), chosen, device)
    assert isinstance(task, DFA) or not isinstance(task, Automaton)
    if device == KERNEL:
        assert isinstance(task, DFA)
        trainer = kernel.Trainer(task, shape, recipe, train_length)
        return _in_threads(trainer.train, shape, chosen, jobs, progress)

    def on_words(seeds: Sequence[int], place: str) -> Iterable[tuple[int, Flat]]:
        from lengen_core.rnn.training import reference

        trainer = reference.Trainer(task, shape, recipe, train_length, seeds, place, losses)
        return zip(seeds, trainer.run(progress).cpu().numpy(), strict=True)

    return _in_groups(on_words, shape, memory_per_seed(shape, recipe, train_length), chosen, device)


def _outcome(shape: Parameters, seed: int, flat: Flat, seconds: float) -> Trained:
    return Trained(seed, shape.network(flat) if np.isfinite(flat).all() else None, seconds)


def _in_threads(
    one: Callable[[int, Progress], tuple[Flat, float]],
    shape: Parameters,
    seeds: Sequence[int],
    jobs: int | None,
    progress: Progress,
) -> Iterator[Trained]:
    """Keep `jobs` seeds in flight. Once nobody waits for a seed, its next report ends it."""
    jobs, stop = jobs or cpu_count(), threading.Event()

    def advance(epochs: int) -> None:
        if stop.is_set():
            raise CancelledError
        progress(epochs)

    def train_seed(seed: int) -> Trained:
        return _outcome(shape, seed, *one(seed, advance))

    waiting = iter(seeds)
    running: set[Future[Trained]] = set()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while True:
                room = 2 * jobs - len(running)
                running |= {pool.submit(train_seed, seed) for seed in islice(waiting, room)}
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            stop.set()


def _in_groups(
    together: Callable[[Sequence[int], str], Iterable[tuple[int, Flat]]],
    shape: Parameters,
    bytes_each: int,
    seeds: Sequence[int],
    device: str,
) -> Iterator[Trained]:
    """Train in PyTorch as many seeds at once as fit in memory. They share their time equally."""
    import torch  # noqa: F401  # here, so that no seed is charged for it

    if device == REFERENCE:
        place, clock, room = "cpu", time.process_time, _GROUP_BYTES
    else:
        place, clock, room = device, time.perf_counter, memory_limit(device) // 2
    size = max(1, room // bytes_each)
    for first in range(0, len(seeds), size):
        group, begun = seeds[first : first + size], clock()
        yield from [  # a list, so that the clock does not count the caller's work
            _outcome(shape, seed, flat, (clock() - begun) / len(group))
            for seed, flat in together(group, place)
        ]
