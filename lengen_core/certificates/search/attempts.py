"""The general prover and the search for a horizon, with the checker as their judge."""

import math
from contextlib import suppress

from lengen_core.certificates import checker
from lengen_core.certificates.checker.arithmetic import OutOfRange
from lengen_core.certificates.checker.certificate import Box, Certificate, Node, fingerprint
from lengen_core.certificates.checker.claims import Claim
from lengen_core.certificates.search.general import GeneralProver, Style
from lengen_core.certificates.search.horizon import FURTHEST, furthest
from lengen_core.certificates.search.stepping import Stepper
from lengen_core.certificates.search.system import Budget
from lengen_core.deadlines import OutOfTime
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.cells import graph_of
from lengen_core.rnn.reading.graphs.graph import Graph

STYLES = (Style(256, 0.3, 0.6), Style(256, 0.5, 0.6), Style(32, 0.7, 0.5))
_LEAST_SLICE = 0.2


class Attempts:
    """Searches for a proof of one claim, which can be run a slice at a time."""

    def __init__(
        self, model: Network | Graph, claim: Claim, min_length: int, budget: Budget
    ) -> None:
        self.model, self.claim, self.min_length, self.budget = model, claim, min_length, budget
        self.certificate: Certificate | None = None
        self.doubt, self._credit = "the boxes had not closed when the search ended", 0.0
        self._provers: list[GeneralProver] = []
        try:
            stepper = Stepper(_as_graph(model), claim, min_length, budget)
            self._provers = [GeneralProver(stepper, style) for style in STYLES]
        except OutOfRange:
            self.doubt = "a value is too large, or a sum too long, to bound its rounding"

    @property
    def hopeful(self) -> bool:
        """Whether more effort may give a proof."""
        return bool(self._provers) and self.certificate is None

    def run(self, effort: float) -> bool:
        """Share out this much effort more, and say whether there is a checked proof."""
        self._credit += effort
        with suppress(OutOfTime):
            while self._credit >= _LEAST_SLICE and self.hopeful and self.budget.left:
                prover = self._provers.pop(0)
                before = prover.stepper.spent
                if prover.run(_LEAST_SLICE, self.budget):
                    self._check(prover.boxes(self.budget))
                elif prover.stuck:
                    self.doubt = "the boxes shrank to the size of rounding errors without closing"
                else:
                    self._provers.append(prover)
                self._credit -= prover.stepper.spent - before
        return self.certificate is not None

    def _check(self, boxes: list[Box]) -> None:
        try:
            subject = self.model, self.claim, self.min_length
            self.certificate = checked(*subject, boxes, self.budget.deadline)
        except checker.Invalid as fault:
            self.doubt = f"the checker refused the boxes found ({fault})"
        except TimeoutError:
            self.doubt = "boxes were found, but the time ran out while checking them; allow more"


def horizon(
    model: Network | Graph, claim: Claim, min_length: int, longest: float, seconds: float
) -> Certificate | None:
    """A checked proof up to some length, no more than `longest`, found within `seconds`."""
    whole, search = Budget(math.inf, seconds), Budget(math.inf, 0.6 * seconds)
    with suppress(OutOfRange, OutOfTime, checker.Invalid, TimeoutError):
        stepper = Stepper(_as_graph(model), claim, min_length, search)
        length, boxes = furthest(stepper, int(min(longest, FURTHEST)), search)
        if length >= max(min_length, 1):
            return checked(model, claim, min_length, boxes, whole.deadline, length)
    return None


def _as_graph(model: Network | Graph) -> Graph:
    return model if isinstance(model, Graph) else graph_of(model)


def checked(
    model: Network | Graph,
    claim: Claim,
    min_length: int,
    boxes: list[Box],
    deadline: float,
    length: int | None = None,
) -> Certificate:
    """The boxes as a certificate, in the first format that holds them, once it has passed."""
    plain = isinstance(model, Network) and length is None and all(_plain(b.tree) for b in boxes)
    certificate = Certificate(
        format=1 if plain else 2,
        network=fingerprint(model),
        min_length=min_length,
        boxes=boxes,
        claim=claim.name,
        horizon=length,
    )
    checker.validate(certificate, model, claim, deadline + 0.5)
    return certificate


def _plain(node: Node) -> bool:
    """Whether every cut is in the middle, as format 1 has them."""
    if isinstance(node, dict):
        return "at" not in node and _plain(node["halves"])
    return isinstance(node, int) or all(map(_plain, node))
