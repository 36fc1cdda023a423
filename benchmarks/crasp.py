"""C-RASP: witnesses on random pairs, exact length complexity, and refusals. CPU seconds."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from lengen_book.experiments.crasp.pairs import random_pairs
from lengen_core.crasp import disagreement, distinguish
from lengen_core.crasp.search import search
from lengen_core.interpolator.crasp.one_layer import OneLayerSystem
from lengen_core.interpolator.crasp.two_layer import TwoLayerSystem, hard_pair
from lengen_core.interpolator.system import length_complexity_by_splitting

T = TypeVar("T")


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return call(), time.process_time() - start


def report(what: str, measured: str, target: str = "") -> None:
    print(f"{what:52} {measured:44} {target and 'target: '}{target}".rstrip(), flush=True)


def witnesses() -> None:
    pairs = [(f, g) for _, f, g in random_pairs(1000, seed=0)]
    found = [timed(partial(distinguish, f, g)) for f, g in pairs]
    proofs = [timed(lambda f=f, g=g: disagreement(f, g).word()) for f, g in pairs]
    for what, runs in ("distinguish", found), ("the proof's string", proofs):
        seconds = [taken for _, taken in runs]
        measured = f"median {statistics.median(seconds):.4f} s, slowest {max(seconds):.3f} s"
        report(f"{what}, 1,000 pairs, K ≤ 3, T ≤ 10", measured, "median under 1 s")
    report("witnesses known to be shortest", f"{sum(c.shortest for c, _ in found):,} of 1,000")
    f, g = hard_pair(2, 4)
    _, fast = timed(partial(distinguish, f, g))
    _, plain = timed(partial(search, f.to_program(), g.to_program(), ("0", "1")))
    report("Pareto fronts against the general search", f"{plain / fast:.0f} times as fast")


def length_complexity() -> None:
    result, seconds = timed(partial(OneLayerSystem().length_complexity, 30))
    report("C-RASP¹, T = 30", f"N = {result.length}, exact: {result.exact}, {seconds:.2f} s")
    for k, t in (1, 12), (2, 6), (3, 4), (2, 8), (3, 5):
        result, seconds = timed(partial(TwoLayerSystem(k).length_complexity, t, None))
        measured = f"N = {result.length}, exact: {result.exact}, {seconds:.2f} s"
        report(f"C-RASP², K = {k}, T = {t}", measured, "exact in under 60 s")
    _, fast = timed(partial(TwoLayerSystem(2).length_complexity, 5))
    _, plain = timed(partial(length_complexity_by_splitting, TwoLayerSystem(2), 5))
    report(
        "arrays against the generic splitting, K = 2, T = 5", f"{plain / fast:.0f} times as fast"
    )
    for k, t in (3, 8), (16, 200):
        result, seconds = timed(partial(TwoLayerSystem(k).length_complexity, t))
        measured = f"N ≥ {result.length:,}, {seconds:.2f} s"
        report(f"past the limits, K = {k}, T = {t}", measured, "a bound, quickly")


if __name__ == "__main__":
    distinguish(*hard_pair(2, 4))  # compiles
    witnesses()
    length_complexity()
