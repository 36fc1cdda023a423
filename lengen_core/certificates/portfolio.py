"""The portfolio: which searches a question gets, and how they share its budget.

None of them is trusted. Boxes count once the checker has passed them, and a word once PyTorch has
misclassified it.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from lengen_core.certificates.budget import Budget, Stage, interleave
from lengen_core.certificates.checker.certificate import Certificate
from lengen_core.certificates.prover import TIME_UP, Proving, one_step
from lengen_core.certificates.prover.compiled import search as compiled
from lengen_core.certificates.prover.plain import horizon
from lengen_core.certificates.prover.plain import search as plain
from lengen_core.certificates.question import Question, Subject, Verification
from lengen_core.certificates.refuter import strategies
from lengen_core.certificates.refuter.network import NetworkTarget
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.deadlines import OutOfTime, loading, time_limit
from lengen_core.jit import Compiling
from lengen_core.languages.alphabets import encode
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.terms import Unreadable

if TYPE_CHECKING:
    from lengen_core.rnn.reading.black_box import BlackBox

Reading = Callable[[], Subject | str]
"""What a certificate would be about, or why there is no such thing. A module takes seconds."""

_HORIZON_SHARE, _HORIZON_SECONDS = 0.1, 3.0
"""A horizon is sought for this share of the timeout, and for no longer than this."""
_TRACING_SHARE = 0.7
_COMPILED = {
    "elman": [(compiled.Style(True, 0.015), 0.06, 1.0)],
    "gru": [(compiled.Style(True, 0.015), 0.06, 1.0), (compiled.Style(False, 0.05), 0.2, 1.5)],
    "lstm": [(compiled.Style(True, 0.015), 0.06, 0.7), (compiled.Style(True, 0.3), 0.4, 4.0)],
}
_PLAIN = [
    (plain.Style(256, 0.3, 0.6), 1.5, 0.07),
    (plain.Style(256, 0.5, 0.6), 3.0, 0.07),
    (plain.Style(32, 0.7, 0.5), 4.5, 0.07),
]
"""The provers' styles, each with its first turn and its share. None is best for all networks."""


def _stages(
    model: "Network | BlackBox", read: Reading, refuter: Refuter | None, budget: Budget
) -> list[Stage[Certificate | str | None]]:
    """Each search with its first turn and its share. The first answer ends them all."""
    stages: list[Stage[Certificate | str | None]] = []
    subject = read() if isinstance(model, Network) else None
    if isinstance(model, Network) and isinstance(subject, Subject):
        stages.append(Stage(one_step.prove(model, subject, budget)))
    if refuter:
        stages += strategies(refuter)
    if isinstance(subject, Subject) and isinstance(subject.model, Network):
        for style, *part in _COMPILED[subject.model.cell]:
            stages.append(Stage(compiled.prove(subject, budget, style), *part))
    else:
        stages += [Stage(_plain(read, refuter, budget, style), *part) for style, *part in _PLAIN]
    return stages


def decide(
    question: Question, model: "Network | BlackBox", timeout: float, effort: float | None
) -> Verification:
    """The verdict. Short of a proof or of the shortest wrong word, a horizon is sought last."""
    wanted = effort is None and question.claim == "agreement" and question.regular
    spare = min(_HORIZON_SHARE * timeout, _HORIZON_SECONDS) * wanted
    read = cache(partial(_read, question, model, timeout))
    found = Verification("unknown", "the time ran out while reading; allow more")
    with suppress(OutOfTime), Compiling().installed(), time_limit(timeout):
        with time_limit(timeout - spare):
            found = _search(question, model, read, Budget(effort or math.inf))
        if spare and not (found.certificate or found.shortest or found.checked_to):
            found = _with_horizon(question, read(), found, spare)
    return found


def _search(
    question: Question, model: "Network | BlackBox", read: Reading, budget: Budget
) -> Verification:
    refuter, doubt = _refuter(question, model, read, budget), TIME_UP
    for found in interleave(_stages(model, read, refuter, budget), budget):
        if isinstance(found, Certificate) and isinstance(subject := read(), Subject):
            return Verification("proved", question.in_words(subject), certificate=found)
        if refuter and refuter.word is not None:
            break
        doubt = found if isinstance(found, str) else doubt
    checked_to = refuter.checked_to if refuter else None
    if refuter and refuter.word is not None:
        refuter.shrink()
        word, shortest = refuter.counterexample, refuter.shortest
        return Verification("refuted", refuter.reason, word, shortest, checked_to=checked_to)
    tested = refuter.reason if refuter else "no word was tested, as the search is for agreement"
    if checked_to is not None:
        unproved = "No proof for all lengths was attempted"
    elif isinstance(why := read(), str):
        unproved = f"No proof was attempted, as {why}"
    else:
        unproved = f"No proof was found: {doubt}"
    return Verification("unknown", f"{tested}. {unproved}", checked_to=checked_to)


def _read(question: Question, model: "Network | BlackBox", timeout: float) -> Subject | str:
    try:
        with time_limit(timeout * (1 if isinstance(model, Network) else _TRACING_SHARE)):
            return question.subject(model)
    except Unreadable as fault:
        return str(fault)
    except OutOfTime:
        if isinstance(model, Network):
            raise
        return "the time ran out while tracing the module"


def _refuter(
    question: Question, model: "Network | BlackBox", read: Reading, budget: Budget
) -> Refuter | None:
    """One that may use the step of a `Network` with two classes, and only runs any other model."""
    subject = read() if isinstance(model, Network) else None
    if isinstance(subject, Subject) and isinstance(subject.model, Network):
        about = subject.model, subject.claim, subject.min_length
        return Refuter(NetworkTarget(*about, budget, question.markers))
    if question.claim != "agreement":
        return None
    with loading(_refuter):
        from lengen_core.certificates.refuter.module import ModuleTarget
        from lengen_core.rnn.reading.black_box import BlackBox
    if isinstance(model, Network):
        model = BlackBox(model, question.alphabet, markers=(question.bos, question.eos))
    return Refuter(ModuleTarget(model, question.language, int(question.min_length), budget))


def _plain(read: Reading, refuter: Refuter | None, budget: Budget, style: plain.Style) -> Proving:
    """The plain prover, which puts off tracing until its turn. A transformer is spared that."""
    if not (refuter and refuter.checked_to) and isinstance(subject := read(), Subject):
        yield from plain.prove(subject, budget, style)


def _with_horizon(
    question: Question, subject: Subject | str, found: Verification, seconds: float
) -> Verification:
    if isinstance(subject, str):
        return found
    word = found.counterexample
    wrong = math.inf if word is None else len(encode(question.alphabet, word))
    proof = horizon.prove(subject, wrong - 1 + subject.markers, seconds)
    if proof is None or proof.horizon is None:
        return found
    length = proof.horizon - subject.markers
    reason = f"{found.reason}. It is proved that {question.in_words(subject, length)}"
    shortest = wrong == length + 1
    return replace(
        found, reason=reason, shortest=shortest, proved_to=length, horizon_certificate=proof
    )
