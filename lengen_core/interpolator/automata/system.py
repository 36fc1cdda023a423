"""Automata as an encoding system, with the number of states as the complexity."""

from collections.abc import Iterable, Iterator
from itertools import product

from lengen_core.deadlines import TIMEOUT, deadline_after, loading
from lengen_core.errors import InputError
from lengen_core.interpolator.automata.identify import learn_dfa
from lengen_core.interpolator.automata.pinning import pin_down
from lengen_core.interpolator.system import EncodingSystem, Interpolation, LengthComplexity
from lengen_core.languages.alphabets import Comparison, as_alphabet, encode
from lengen_core.languages.automaton import require_size
from lengen_core.languages.dfa import DFA
from lengen_core.languages.regular import tight_pair
from lengen_core.languages.sample import Sample

MAX_COMPLEXITY = 100_000
_MOST_TABLES_A_SECOND = 1e7


class Automata(EncodingSystem[DFA]):
    """Complete deterministic automata over an alphabet."""

    def __init__(self, alphabet: Iterable[str] | None = None) -> None:
        self.alphabet = as_alphabet(alphabet)

    def programs(self, complexity: int) -> Iterator[DFA]:
        """Every automaton with this many states, all reachable and numbered breadth first."""
        k = len(self.alphabet)

        def tables(cells: tuple[int, ...], seen: int) -> Iterator[tuple[int, ...]]:
            if len(cells) < seen * k:
                for target in range(min(seen + 1, complexity)):
                    yield from tables((*cells, target), max(seen, target + 1))
            elif seen == complexity:
                yield cells

        for cells in tables((), 1):
            rows = tuple(cells[at : at + k] for at in range(0, len(cells), k))
            for accepting in product((False, True), repeat=complexity):
                yield DFA(self.alphabet, rows, accepting)

    def distinguish(self, first: DFA, second: DFA) -> Comparison:
        """Decide equivalence on the product automaton."""
        return Comparison.decided(first.distinguish(second))

    def interpolate(self, sample: Sample, timeout: float | None = TIMEOUT) -> Interpolation[DFA]:
        """The same as `learn_dfa`, over this system's alphabet."""
        if sample.alphabet != self.alphabet:
            encode(self.alphabet, sample.alphabet)
            sample = Sample.of(sample, self.alphabet)
        return learn_dfa(sample, timeout)

    def length_complexity(
        self, complexity: int, timeout: float | None = TIMEOUT
    ) -> LengthComplexity[DFA]:
        """N(c) by a census of every language with at most c states.

        If the census cannot finish in time, the pair comes from `tight_pair` and the count covers
        only the sizes that did finish.
        """
        with loading("census"):
            from lengen_core.interpolator.automata.census import census, transition_tables

        if not 1 <= complexity <= MAX_COMPLEXITY:
            raise InputError(f"the complexity must be from 1 to {MAX_COMPLEXITY:,} states")
        require_size(complexity, self.alphabet)
        deadline, functions, found = deadline_after(timeout), 0, []
        size = min(complexity, 40, 2 + 200 // len(self.alphabet))
        work = transition_tables(size, len(self.alphabet)) << max(size - 7, 0)
        if timeout is not None and work > _MOST_TABLES_A_SECOND * timeout:
            deadline = deadline_after(min(timeout / 2, 5))  # only bounds can come of it
        for states in range(1, complexity + 1):
            if (result := census(states, self.alphabet, deadline)) is None:
                pair = tight_pair(complexity, self.alphabet)
                witness = pair[0].distinguish(pair[1]) or ""
                length = len(encode(self.alphabet, witness))
                return LengthComplexity(length, functions, False, pair, witness)
            functions += sum(result.languages.values())
            found.append(result)
        hardest = max(found, key=lambda result: max(result.languages))
        pin = pin_down(hardest.hardest)
        pair = (hardest.hardest, pin.rival)
        return LengthComplexity(max(hardest.languages), functions, True, pair, pin.witness)
