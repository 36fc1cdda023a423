"""The lemma, both ways: a computable length bound exists exactly when equivalence is decidable."""

from collections.abc import Callable
from itertools import combinations, count

from lengen_core.interpolator.system import EncodingSystem, P, programs_up_to
from lengen_core.languages.alphabets import compare_up_to


def equivalent_by_bound(system: EncodingSystem[P], first: P, second: P, bound: int) -> bool:
    """Decide equivalence, given a `bound` of at least N(c) for the larger complexity c."""
    return compare_up_to(first, second, system.alphabet, bound, system.min_length).witness is None


def bound_by_decider(
    system: EncodingSystem[P], complexity: int, equivalent: Callable[[P, P], bool]
) -> int:
    """Compute N(c) from a decider that answers only yes or no.

    The decider picks one program for each function. Any two of these differ somewhere, so the
    search for their shortest witness ends, although nothing says in advance when.
    """
    distinct: list[P] = []
    for program in programs_up_to(system, complexity):
        if not any(equivalent(program, other) for other in distinct):
            distinct.append(program)
    return max(
        (
            next(n for n in count() if not equivalent_by_bound(system, first, second, n))
            for first, second in combinations(distinct, 2)
        ),
        default=0,
    )
