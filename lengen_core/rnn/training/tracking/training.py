"""Training seeds until their boxes close, on the compiled epoch or in PyTorch."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lengen_core.rnn.training.recipes import TRACKING_LOSSES, Recipe
from lengen_core.rnn.training.shapes import Flat
from lengen_core.rnn.training.tracking.closure import closure, starts_right
from lengen_core.rnn.training.tracking.intervals import step
from lengen_core.rnn.training.tracking.problem import Problem

STRETCH = 50
"""Epochs between attempts to close the boxes."""
PATIENCE = 250
"""Epochs without progress after which a seed is given up."""
_GATED_WIDENING = 0.7
Run = Callable[[int, int], Flat]
"""Trains from one epoch up to another, and returns (seeds, parameters)."""


def schedule(problem: Problem, recipe: Recipe) -> Flat:
    """The recipe's schedule for this cell.

    `containment` is a mean over a box's blocks, of which one does the work, so it is multiplied by
    their number. A gated cell is widened in every block, and so by less.
    """
    rows = recipe.schedule(TRACKING_LOSSES)
    rows[:, 1] *= 1 if problem.cell == "elman" else _GATED_WIDENING
    rows[:, 3 + TRACKING_LOSSES.index("containment")] *= problem.blocks
    return rows


def is_closed(problem: Problem, flat: Flat) -> bool:
    """Whether the network of these parameters is right on every word, rounding apart."""
    network, outputs = problem.network(flat), problem.outputs
    right = starts_right(network, outputs[0])
    return right and closure(network, problem.transitions, outputs) is not None


def misplaced(problem: Problem, flat: Flat) -> int:
    """How many transitions lead from the centre of their box to the name of a wrong state."""
    parts = problem.split(flat)
    (h, _), *_ = step(np, problem.cell, parts["centre"], 0 * parts["radius"], parts["drive"])
    named = (h @ parts["state_head"] + parts["state_bias"]).argmax(1)
    return int(np.count_nonzero(named != problem.targets[: len(named)]))


def until_closed(
    problem: Problem, run: Run, seeds: int, epochs: int, progress: Callable[[int], object]
) -> Iterator[tuple[int, Flat]]:
    """Each seed's place in its group and its parameters, once they close, diverge or run out.

    A seed has also run out once it has `misplaced` some transitions, and no fewer than before,
    for `PATIENCE` epochs.
    """
    fewest, improved = [math.inf] * seeds, [0] * seeds

    def stalled(place: int, flat: Flat, epoch: int) -> bool:
        if (wrong := misplaced(problem, flat)) < max(fewest[place], 1):
            fewest[place], improved[place] = wrong, epoch
        return epoch - improved[place] >= PATIENCE

    waiting = set(range(seeds))
    for first in range(0, max(epochs, 1), STRETCH):
        stop = min(first + STRETCH, epochs)
        rows = run(first, stop)
        progress((stop - first) * len(waiting))
        for place in sorted(waiting):
            flat = rows[place]
            over = stop == epochs or not np.isfinite(flat).all()
            if over or stalled(place, flat, stop) or is_closed(problem, flat):
                waiting.remove(place)
                progress(epochs - stop)
                yield place, flat
        if not waiting:
            return


def on_kernel(
    problem: Problem, recipe: Recipe, seed: int, progress: Callable[[int], object]
) -> tuple[Flat, float]:
    """One seed's parameters, and its processor time without any compilation."""
    from lengen_core.rnn.training.tracking.compiled import Trainer

    trainer = Trainer(problem, schedule(problem, recipe), seed)
    trainer.run(0, 0)
    begun = time.thread_time()
    ((_, flat),) = until_closed(
        problem, lambda first, stop: trainer.run(first, stop)[None], 1, recipe.epochs, progress
    )
    return flat, time.thread_time() - begun


def in_pytorch(
    problem: Problem,
    recipe: Recipe,
    progress: Callable[[int], object],
    seeds: Sequence[int],
    device: str,
) -> Iterator[tuple[int, Flat]]:
    """Each seed of a group, with its parameters, as it ends."""
    from lengen_core.rnn.training.tracking.reference import Trainer

    run = Trainer(problem, schedule(problem, recipe), seeds, device).run
    for place, flat in until_closed(problem, run, len(seeds), recipe.epochs, progress):
        yield seeds[place], flat


def default_hidden(problem: Problem) -> int:
    """Whole vectors of units, growing with the square root of the number of transitions."""
    return 16 * min(16, math.ceil(math.sqrt(problem.states * problem.kinds) / 2))
