"""Running the two searches in turn, with doubling effort, and having their answers judged.

Neither search is trusted. Boxes count once `checker.validate` has passed them, and a word once
PyTorch has misclassified it.
"""

import math
import time
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from lengen_core.certificates import checker
from lengen_core.certificates.checker.certificate import Certificate
from lengen_core.certificates.checker.claims import Claim, as_claim
from lengen_core.certificates.search.attempts import Attempts, checked
from lengen_core.certificates.search.patient import PatientProver, suits
from lengen_core.certificates.search.prover import CLOSED, SEARCHING, Prover, ready, strategies
from lengen_core.certificates.search.refuter import Refuter
from lengen_core.certificates.search.rulers import measure_rulers
from lengen_core.certificates.search.system import Array, Budget, Integers, System, couple
from lengen_core.certificates.search.wanderer import Wanderer
from lengen_core.deadlines import OutOfTime
from lengen_core.languages.dfa import DFA
from lengen_core.rnn.network import Network

_LEVELS = 24
_LATE = 6
"""The round, some three seconds in, from which the searches for stubborn networks join in."""
_SHARES = {"elman": (0.0, 3.0), "gru": (3.0, 1.0), "lstm": (0.3, 8.0)}
"""Of the patient prover's two manners, without caps and with them."""
_RETRAIN = "the recipe tracking trains a network together with its proof"
TIME_UP = f"the time ran out before a proof or a counterexample; allow more, or retrain: {_RETRAIN}"
_COLLAPSED = 2e-5  # a cap this small is lost in the allowance for rounding


class Counterexample(NamedTuple):
    """A word, whether it is known to be the shortest, and PyTorch's float32 logit on it."""

    word: Integers
    shortest: bool
    logit: float
    accepted: int | None = None
    """Against confinement: the length of a prefix, at or after the match, that PyTorch accepts."""


def decide(
    network: Network, dfa: DFA | Claim, min_length: int, budget: Budget
) -> Certificate | Counterexample | str:
    """A checked proof, a confirmed counterexample, or the reason why there is neither."""
    claim = as_claim(dfa)
    coupled = cache(partial(couple, network, claim, budget=budget))
    stand_in = _StandIn(network, claim, min_length, budget)
    hunt, proof = _Hunt(network, claim, coupled(min_length)[0], min_length, budget), None
    with suppress(OutOfTime):
        for level in range(_LEVELS):
            if found := hunt.round(level, proof.suspects if proof else []):
                return found
            if not hunt.doubt and stand_in.serves:
                if certificate := stand_in.round(level):
                    return certificate
            elif not hunt.doubt:
                if proof is None:
                    budget.check()
                    first = hunt.refuter.settled(claim, min_length)
                    proof = _Proof(network, claim, *coupled(first), first, budget)
                if certificate := proof.round(level):
                    return certificate
            if not budget.left:
                break
    return hunt.doubt or (proof.doubt if proof else TIME_UP)


def confirmed(
    network: Network, claim: Claim, word: Integers, min_length: int
) -> Counterexample | None:
    """The word as a counterexample, if PyTorch breaks the claim at its end in both precisions."""
    logits, symbols = _logits(network, word), word.tolist()
    state, accepted = 0, None
    for length, accepts in enumerate(np.all(logits > 0, axis=0).tolist()):
        state = claim.transitions[state][symbols[length - 1]] if length else 0
        if accepts and length >= min_length and claim.raised[state] != state:
            state, accepted = claim.raised[state], length
    sign = claim.signs[state] * (len(word) >= min_length)
    if sign and all(math.isfinite(x) and (x > 0) != (sign > 0) for x in logits[:, -1]):
        return Counterexample(word, False, float(logits[0, -1]), accepted)
    return None


class _Hunt:
    """The refuter, and PyTorch as its judge."""

    def __init__(
        self, network: Network, claim: Claim, system: System, min_length: int, budget: Budget
    ) -> None:
        self.refuter = Refuter(network, system, budget)
        self.claim, self.min_length, self.budget, self.doubt = claim, min_length, budget, ""

    @cached_property
    def wanderer(self) -> Wanderer:
        return Wanderer(self.refuter)

    def round(self, level: int, suspects: list[tuple[int, ...]]) -> Counterexample | None:
        """Search, asking for an ever clearer error while PyTorch fails to confirm it."""
        refuter, late = self.refuter, 0.005 * 2**level * (level >= _LATE)
        # Confinement asks nothing before the match, so nothing steers a narrow beam there.
        flooding = 0.04 * 2**level if refuter.raises else late
        while True:
            word = self.wanderer.search(late) if late else None
            word = refuter.search(level) if word is None else word
            if word is None and flooding:
                word = refuter.flood(flooding)
            if word is None and suspects:
                word = refuter.inspect(suspects, level)
            if word is None:
                return None
            if found := self._confirm(word):
                return found
            refuter.margin = max(0.01, 8 * refuter.margin)
            if not self.budget.left:
                return None

    def _confirm(self, word: Integers) -> Counterexample | None:
        refuter, budget = self.refuter, self.budget
        short = refuter.shorten(word)
        reach = refuter.affordable(min(max(budget.effort / 200, 0.002), 0.5))
        least, clear = refuter.enumerate(min(len(short) - 1, reach))
        shortest = clear and (least is not None or reach >= len(short) - 1)
        short = short if least is None else least
        cost = len(short) * (2e-5 if refuter.network.cell == "elman" else 5e-5)
        seconds = cost + len(short) * 6 * refuter.step_cost  # which counts in a large network
        if cost > max(budget.effort, 0.5) or seconds > budget.seconds + 0.5:
            budget.effort = 0
            self.doubt = (
                f"a word of length {len(short):,} is wrong in float64, and confirming it in "
                f"PyTorch needs about {math.ceil(seconds)} s more; allow more time"
            )
            return None
        budget.effort -= cost
        if found := confirmed(refuter.network, self.claim, short, self.min_length):
            return found._replace(shortest=shortest)
        self.doubt = (
            f"a word of length {len(short):,} is wrong in float64 but PyTorch does not confirm it "
            "in both float32 and float64, so the network's answers depend on rounding; retrain it"
        )
        return None


class _StandIn:
    """The general prover, which spares easy proofs the wait for the compiled one.

    A process has one allowance of processor time for it, and a call a quarter of its time. A search
    that must be repeatable never uses it.
    """

    allowance = 8.0

    def __init__(self, network: Network, claim: Claim, min_length: int, budget: Budget) -> None:
        self._wanted = budget.effort == math.inf and not ready()
        self._attempts = cache(partial(Attempts, network, claim, min_length, budget))
        self._budget, self._reserve = budget, 0.75 * budget.seconds

    @property
    def serves(self) -> bool:
        """Whether it is still worth putting off the compilation."""
        allowed = _StandIn.allowance > 0 and self._budget.seconds >= self._reserve
        return self._wanted and allowed and self._attempts().hopeful

    def round(self, level: int) -> Certificate | None:
        """Search for twice as long as in the round before."""
        for _ in range(2**level):
            if self.serves:
                began = time.process_time()
                self._attempts().run(0.25)
                _StandIn.allowance -= time.process_time() - began
        return self._attempts().certificate


class _Proof:
    """The provers, and the checker as their judge."""

    def __init__(
        self,
        network: Network,
        claim: Claim,
        system: System,
        tags: list[tuple[int, int]],
        min_length: int,
        budget: Budget,
    ) -> None:
        self.network, self.claim, self.min_length, self.budget = network, claim, min_length, budget
        self.system, self.tags = system, tags
        self.provers: dict[int, Prover] = {}
        self.attempts, self.slack = [0, 0, 0], 2e-3
        self.suspects: list[tuple[int, ...]] = []
        self.doubt = TIME_UP

    def round(self, level: int) -> Certificate | None:
        """Give each prover its share."""
        self.suspects = []
        late = _LATE + 2 * (self.network.cell == "elman")  # whose quick provers last longer
        if level >= late and (certificate := self._patiently(0.02 * 2**level)):
            return certificate
        for index, attempt in enumerate(self.attempts):
            self.budget.check()
            strategy, share = strategies(self.network, attempt)[index]
            if index not in self.provers:
                self.provers[index] = Prover(self.network, self.system, strategy, self.slack)
            prover = self.provers[index]
            status = prover.run(max(0.02 * share * 2**level, 0.01), self.budget)
            if status == CLOSED and (certificate := self._checked(prover)):
                return certificate
            self.suspects += prover.suspects(8) if level else []
            if status != SEARCHING or prover.caps.min() < _COLLAPSED or index == 0:
                del self.provers[index]
                self.attempts[index] += 1
        if min(self.attempts) > 1:
            self.doubt = (
                "no counterexample was found, but somewhere the network does not damp rounding "
                "errors, or its logit comes close to zero; more time may not help, so retrain: "
                + _RETRAIN
            )
        return None

    @cached_property
    def _patient(self) -> list[tuple[PatientProver, float]]:
        """The provers for stubborn networks, with their shares."""
        if not suits(self.network, self.system):
            return []
        rulers = measure_rulers(self.network, self.system, self.budget)
        return [
            (PatientProver(self.network, self.system, rulers, capped=capped), share)
            for capped, share in zip((False, True), _SHARES[self.network.cell], strict=True)
            if share
        ]

    def _patiently(self, effort: float) -> Certificate | None:
        for prover, share in self._patient:
            for _ in range(2):
                if prover.run(share * effort, self.budget) != CLOSED:
                    break
                if certificate := self._checked(prover):
                    return certificate
                prover.reopen()
        return None

    def _checked(self, prover: Prover | PatientProver) -> Certificate | None:
        boxes = prover.boxes(self.tags, self.budget)
        try:
            return checked(self.network, self.claim, self.min_length, boxes, self.budget.deadline)
        except checker.Invalid as fault:
            self.slack *= 4
            self.doubt = f"the checker refused the boxes found ({fault}); allow more time"
        except TimeoutError:
            self.doubt = "boxes were found, but the time ran out while checking them; allow more"
        return None


def _logits(network: Network, word: Integers) -> Array:
    """PyTorch's logit after each prefix, the empty one first, in float32 and in float64."""
    import torch

    from lengen_core.rnn.layers import prefix_logits

    heads = [prefix_logits(network, word[None], t)[:, 0] for t in (torch.float32, torch.float64)]
    return np.array([(h.diff() if h.shape[1] == 2 else h)[:, 0].double().numpy() for h in heads])
