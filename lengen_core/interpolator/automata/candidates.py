"""The automata that heuristics propose for a sample, each checked against every word."""

from collections.abc import Iterable

from lengen_core.deadlines import expired, loading
from lengen_core.interpolator.automata.descriptions import Hypothesis, is_convincing, label_bits
from lengen_core.languages.sample import Sample

EFFORTS = (1,) * 10 + (2,) * 5 + (4,) * 5 + (8,) * 5
"""The effort of each run of annealing, if none is enough."""
_FEWEST_RUNS, _CONFIRMATIONS, _FEW_ERRORS = 5, 3, 0.05


class Candidates:
    """For each number of states, the automaton with the fewest errors so far."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.annealed = sample, False
        self._best: dict[int, tuple[int, Hypothesis]] = {}

    def offer(self, automata: Iterable[Hypothesis]) -> None:
        """Count the errors of these minimal automata, and keep those that are best so far."""
        for automaton in automata:
            errors, rival = (
                len(self.sample.contradicted(automaton)),
                self._best.get(automaton.states),
            )
            if rival is None or errors < rival[0]:
                self._best[automaton.states] = errors, automaton

    def fewest_errors(self) -> dict[int, int]:
        """The errors of the best of each size, from the smallest up."""
        return {size: self._best[size][0] for size in sorted(self._best)}

    def smallest(self, errors: int = 0) -> Hypothesis | None:
        """The one with the fewest states that contradicts at most so many labels."""
        sizes = [size for size, (count, _) in self._best.items() if count <= errors]
        return self._best[min(sizes)][1] if sizes else None

    def shortest(self) -> Hypothesis:
        """The one that describes the labels most briefly, its errors included."""
        automata = (automaton for _, automaton in self._best.values())
        return min(automata, key=lambda automaton: label_bits(self.sample, automaton))

    def has_convincing(self, errors: int = 0) -> bool:
        """Whether one with at most so many errors is too small to know the labels by rote."""
        found = self.smallest(errors)
        return found is not None and is_convincing(self.sample, found)

    def follow_positives(self, deadline: float, noisy: bool = False) -> None:
        """Offer what the statistics of the positive words suggest."""
        with loading("positives"):
            from lengen_core.interpolator.automata.positives import proposals

        self.offer(proposals(self.sample, deadline, noisy))

    def anneal(self, deadline: float, efforts: Iterable[float] = EFFORTS) -> None:
        """Offer the results of annealing, until several runs agree on a rule with few errors."""
        with loading("annealing"):
            from lengen_core.interpolator.automata.annealing import Annealer

        annealer, lengths = Annealer(self.sample), list[float]()
        for _, automaton in list(self._best.values()):
            self.offer(annealer.improve(automaton, deadline))
        labels, room = len(self.sample) + len(self.sample.repeats), 0
        for effort in efforts:
            if expired(deadline) or not (found := annealer.run(effort, room, deadline)):
                return
            self.offer(found)
            self.annealed = True
            lengths.append(min(label_bits(self.sample, automaton) for automaton in found))
            best = self.shortest()
            room = best.states * 5 // 4
            agreed = lengths.count(label_bits(self.sample, best)) >= _CONFIRMATIONS
            few = self._best[best.states][0] <= _FEW_ERRORS * labels
            if agreed and few and len(lengths) >= _FEWEST_RUNS:
                return
