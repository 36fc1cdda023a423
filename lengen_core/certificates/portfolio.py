"""The portfolio: which searches a question gets, in what order, and how they share its budget.

None of them is trusted. Boxes count once the checker has passed them, and a word once PyTorch has
misclassified it.
"""

import math
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from lengen_core.certificates.budget import Budget, Stage, interleave
from lengen_core.certificates.checker.certificate import Certificate
from lengen_core.certificates.prover import TIME_UP, Proving, one_step
from lengen_core.certificates.prover.compiled import search as compiled
from lengen_core.certificates.prover.plain import horizon
from lengen_core.certificates.prover.plain import search as plain
from lengen_core.certificates.question import Question, Subject
from lengen_core.certificates.refuter import glance, strategies
from lengen_core.certificates.refuter.hard_words import look_for_shorter
from lengen_core.certificates.refuter.network import NetworkTarget
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.certificates.refuter.short_words import close_in
from lengen_core.certificates.result import Verification
from lengen_core.deadlines import OutOfTime, loading, time_limit
from lengen_core.jit import Compiling
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.graph import Graph
from lengen_core.rnn.reading.graphs.terms import Unreadable

if TYPE_CHECKING:
    from lengen_core.rnn.reading.black_box import BlackBox

_COMPILED = {
    "elman": [
        (compiled.Style(True, 0.015), 0.06, 1.0),
        (compiled.Style(False, 0.05), 0.4, 0.1),
        (compiled.Style(True, 0.15), 1.0, 0.4),
    ],
    "gru": [(compiled.Style(True, 0.015), 0.06, 1.0), (compiled.Style(False, 0.05), 0.2, 1.5)],
    "lstm": [(compiled.Style(True, 0.015), 0.06, 0.7), (compiled.Style(True, 0.3), 0.4, 4.0)],
}
_PLAIN = [
    (plain.Style(256, 0.3, 0.6), 1.5, 0.07),
    (plain.Style(256, 0.5, 0.6), 3.0, 0.07),
    (plain.Style(32, 0.7, 0.5), 4.5, 0.07),
]
"""The provers' styles, each with its first turn and its share. None is best for all networks."""
_TRACING, _SHORTENING, _HORIZON, _LISTING = 0.7, 0.05, 0.1, 0.25
"""Shares of the timeout: to trace, for a shorter word, a horizon, and all words of one length."""
_HORIZON_SECONDS, _LISTING_BY_EFFORT, _CHEAP = 3.0, 1 / 200, 0.1


def decide(
    question: Question, model: "Network | BlackBox", timeout: float, effort: float | None
) -> Verification:
    """The verdict, from the cheapest searches first."""
    thorough = effort is None and question.claim == "agreement"
    spare = min(_HORIZON * timeout, _HORIZON_SECONDS) * thorough * question.regular
    case = _Case(question, model, timeout)
    with suppress(OutOfTime), Compiling().installed(), time_limit(timeout):
        with time_limit(timeout - spare):
            case.begin(Budget(effort or math.inf))
            # 1. A glance at a module, since tracing it takes seconds.
            if case.refuter and not isinstance(model, Network):
                if model.order_in_doubt:
                    question.simplest(model)  # it refuses a plain network, which only a trace shows
                case.search([Stage(glance(case.refuter))])
            # 2. The provers and the refuter's strategies in turn, until one has the answer.
            if not case.decided:
                case.recognise()
                case.search(_stages(case))
        # 3. Short of a proof, closing in on the first wrong length: by a shorter wrong word, by a
        # horizon, and by trying every word while that is cheap.
        if case.refuter and not case.proof:
            case.refuter.shrink()
            close_in(case.refuter, effort * _LISTING_BY_EFFORT if effort else _CHEAP)
            if thorough and not (case.refuter.shortest or case.refuter.checked_to):
                look_for_shorter(case.refuter, _SHORTENING * timeout)
                case.seek_horizon(spare)
                case.budget.renew()
                close_in(case.refuter, _LISTING * timeout)
        return case.result()
    late = Verification("unknown", "the time ran out while reading; allow more", network=str(model))
    return case.result() if case.decided else late


def _stages(case: "_Case") -> list[Stage[Certificate | str | None]]:
    """Each search with its first turn and its share."""
    model, budget = case.model, case.budget
    stages: list[Stage[Certificate | str | None]] = []
    if isinstance(model, Network) and case.subject:
        stages.append(Stage(one_step.prove(model, case.subject, budget)))
    if case.refuter:
        stages += strategies(case.refuter)
    if subject := case.one_layer:
        for style, *part in _COMPILED[model.cell]:  # type: ignore[union-attr]
            stages.append(Stage(compiled.prove(subject, budget, style), *part))
    else:
        stages += [Stage(_plain(case, style), *part) for style, *part in _PLAIN]
    return stages


def _plain(case: "_Case", style: plain.Style) -> Proving:
    """The plain prover, which puts off tracing until its turn. A transformer is spared that."""
    if not (case.refuter and case.refuter.checked_to) and case.subject:
        yield from plain.prove(case.subject, case.budget, style)


class _Case:
    """One question about one model, and what has been found so far."""

    def __init__(self, question: Question, model: "Network | BlackBox", timeout: float) -> None:
        self.question, self.model, self.timeout = question, model, timeout
        self.refuter: Refuter | None = None
        self.proof: Certificate | None = None
        self.horizon: Certificate | None = None
        self.doubt, self.unread = TIME_UP, "No proof for all lengths was attempted"

    @property
    def decided(self) -> bool:
        return bool(self.proof or (self.refuter and self.refuter.word is not None))

    @cached_property
    def subject(self) -> Subject | None:
        """What a certificate would be about, if anything. For a module it takes a trace."""
        try:
            with time_limit(self.timeout * (1 if isinstance(self.model, Network) else _TRACING)):
                subject = self.question.subject(self.model)
        except Unreadable as fault:
            self.unread = f"No proof was attempted, as {fault}. {fault.remedy}"
        except OutOfTime:
            self.unread = "No proof was attempted, as the time ran out while reading; allow more"
        else:
            self._lend_step(subject)
            return subject
        return None

    @property
    def one_layer(self) -> Subject | None:
        """The subject, if it is one recurrent layer with two classes, as compiled code needs."""
        subject = self.subject if isinstance(self.model, Network) else None
        return subject if subject and isinstance(subject.model, Network) else None

    def begin(self, budget: Budget) -> None:
        """Set up the refuter. It may use the step of one layer, and only runs any other model."""
        question, box, self.budget = self.question, self.model, budget
        if isinstance(box, Network) and (subject := self.one_layer):
            target = NetworkTarget(box, subject.claim, subject.min_length, budget, question.markers)
            self.refuter = Refuter(target)
        elif question.claim == "agreement":
            with loading(_Case):
                from lengen_core.certificates.refuter.module import ModuleTarget
                from lengen_core.rnn.reading.black_box import BlackBox
            if isinstance(box, Network):
                box = BlackBox(box, question.alphabet, markers=(question.bos, question.eos))
            about = question.language, question.task, int(question.min_length), budget
            self.refuter = Refuter(ModuleTarget(box, *about))
            self._lend_step(self.subject if isinstance(self.model, Network) else None)

    def _lend_step(self, subject: Subject | None) -> None:
        if self.refuter and subject and isinstance(subject.model, Graph):
            self.refuter.target.graph = subject.model

    def recognise(self) -> None:
        """Go on with the `Network` that a module's trace shows, if it shows one."""
        with suppress(OutOfTime), time_limit(_TRACING * self.timeout):
            if (simplest := self.question.simplest(self.model)) is not self.model:
                self.model = simplest
                self.begin(self.budget)

    def search(self, stages: list[Stage[Certificate | str | None]]) -> None:
        """Run the stages in turn, until there is a proof or a wrong word."""
        for found in interleave(stages, self.budget):
            if isinstance(found, Certificate):
                self.proof = found
            elif found:
                self.doubt = found
            if self.decided:
                return

    def seek_horizon(self, seconds: float) -> None:
        """Prove the words right up to some length, short of any wrong one."""
        if self.refuter and (subject := self.subject):
            word, markers = self.refuter.word, self.refuter.target.markers
            wrong = math.inf if word is None else len(word) - len(markers) + subject.markers
            self.horizon = horizon.prove(subject, wrong - 1, seconds)
            if self.horizon and self.horizon.horizon:
                self.refuter.known_right(self.horizon.horizon - subject.markers + len(markers))

    def result(self) -> Verification:
        """All but the time taken."""
        refuter, in_words = self.refuter, self.question.in_words
        if self.proof and self.subject:
            says = in_words(self.subject)
            return Verification("proved", says, certificate=self.proof, network=str(self.model))
        fields = refuter.findings() if refuter else {}
        reason = refuter.reason if refuter else "no word was tested"
        if not self.decided:
            checked = refuter and refuter.checked_to is not None
            doubt = (
                f"No proof was found: {self.doubt}" if not checked and self.subject else self.unread
            )
            reason += f". {doubt}"
        if self.horizon and self.horizon.horizon and self.subject:
            length = self.horizon.horizon - self.subject.markers
            reason += f". It is proved that {in_words(self.subject, length)}"
            fields |= {"proved_to": length, "horizon_certificate": self.horizon}
        return Verification(
            "refuted" if self.decided else "unknown", reason, network=str(self.model), **fields
        )
