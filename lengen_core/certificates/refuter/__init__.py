"""The search for a word that a model gets wrong. It proves nothing.

A *strategy* is a search (`budget.py`) that is given the `Refuter`, and hands it words to `test` or
to `confirm`. It needs no more than a line in `strategies`.
"""

from collections.abc import Iterator

from lengen_core.certificates.budget import Stage
from lengen_core.certificates.refuter.beam import beam, flood
from lengen_core.certificates.refuter.cycles import cycles
from lengen_core.certificates.refuter.hard_words import hard_words
from lengen_core.certificates.refuter.long_runs import long_runs
from lengen_core.certificates.refuter.network import NetworkTarget
from lengen_core.certificates.refuter.sampled import sampled
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.certificates.refuter.short_words import short_words
from lengen_core.deadlines import loading


def glance(refuter: Refuter) -> Iterator[None]:
    """The cheapest strategies for a module, one after another."""
    with loading(glance):  # PyTorch, which the proof of a `Network` does without
        from lengen_core.certificates.refuter.counts import counts

    yield from counts(refuter)
    yield from short_words(refuter, 256)
    yield from sampled(refuter, (15, 100))


def strategies(refuter: Refuter) -> list[Stage[None]]:
    """Those that apply to the model, each with its first turn and its share."""
    target = refuter.target
    stages = [Stage(hard_words(refuter), 1, 0.1), Stage(sampled(refuter), 10, 0.1)]
    if not isinstance(target, NetworkTarget):
        return [Stage(short_words(refuter), 0, 0.03), *stages]
    return [
        *stages,
        Stage(short_words(refuter), 1, 0.01),  # a beam meets the short words sooner
        Stage(beam(refuter, target), 0, 0.2 if target.gated else 0.08),
        # A gate near 1 makes the slowest leaks.
        Stage(cycles(refuter, target), 0.03, 0.3 if target.gated else 0.06),
        # Confinement asks nothing before the match, so nothing steers a narrow beam there.
        Stage(flood(refuter, target), *((0.03, 1) if target.raises else (1, 0.15))),
        Stage(long_runs(refuter, target), 1, 0.15),
    ]
