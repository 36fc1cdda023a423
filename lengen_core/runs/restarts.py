"""Training until the prover succeeds: train, prove, and try again."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lengen_core import draws
from lengen_core.certificates import Verification, verify
from lengen_core.errors import InputError
from lengen_core.languages.names import as_automaton
from lengen_core.languages.specification import Automaton
from lengen_core.rnn.training.recipes import Recipe, Restarting, get_recipe, with_restarts
from lengen_core.rnn.training.train import Trained, parse_seeds, train

NO_HURRY = 3600.0
"""A timeout that is never met, so that a verdict depends on the prover's effort and not on load."""


@dataclass(frozen=True)
class Attempted(Trained):
    """A seed's best network. `seconds` covers every attempt, with its proof."""

    attempts: int
    verification: Verification


def attempt_seed(seed: int, attempt: int) -> int:
    """The seed itself, and then a hash of it for each restart."""
    return int(draws.bits(draws.bits(draws.GOLDEN, seed), attempt)) if attempt else seed


def train_proved(
    dfa: Automaton | str,
    recipe: str | Recipe = "provable",
    *,
    seeds: str | int | Iterable[int] = 0,
    restarts: int | None = None,
    report: Callable[[Attempted], object] = lambda best: None,
    **options: Any,
) -> Iterator[Attempted]:
    """`lengen_core.rnn.train`, with its options, restarting each seed until it is proved right.

    A seed that is never proved yields its last undecided network, or failing that its last one.
    `restarts` replaces the recipe's own number. `report` is told of a seed's best network after
    each attempt. The proof covers every non-empty word, and for `tracking` the empty word too.
    """
    dfa, plan = as_automaton(dfa), with_restarts(get_recipe(recipe), restarts)
    if not isinstance(plan, Restarting):
        raise InputError(f"the recipe {plan.name} has no restarts; use provable or tracking")
    waiting, best = parse_seeds(seeds), dict[int, Attempted]()
    for attempt in range(plan.restarts + 1):
        owners = {attempt_seed(seed, attempt): seed for seed in waiting}
        for trained in train(dfa, plan, seeds=owners, **options) if owners else ():
            seed = owners[trained.seed]
            best[seed] = _judged(trained, seed, best.get(seed), dfa, plan)
            report(best[seed])
            if best[seed].verification.verdict == "proved" or attempt == plan.restarts:
                yield best.pop(seed)
        waiting = [seed for seed in waiting if seed in best]


def _judged(
    new: Trained, seed: int, old: Attempted | None, dfa: Automaton, plan: Restarting
) -> Attempted:
    network, found = new.network, Verification("unknown", "training diverged")
    begun = time.thread_time()  # the process's clock would count the seeds that train meanwhile
    if network is not None:
        found = verify(
            network, dfa, min_length=int(not plan.tracks), timeout=NO_HURRY, effort=plan.effort
        )
    seconds = new.seconds + time.thread_time() - begun
    if old is None:
        return Attempted(seed, network, seconds, 1, found)
    worse = network is None or (found.verdict, old.verification.verdict) == ("refuted", "unknown")
    if worse and old.network is not None:
        network, found = old.network, old.verification
    return Attempted(seed, network, old.seconds + seconds, old.attempts + 1, found)
