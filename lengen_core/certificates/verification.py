"""The two calls: `verify` a network against a language, and `check` a certificate."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from lengen_core.certificates import checker
from lengen_core.certificates.checker.certificate import Certificate, fingerprint, read_certificate
from lengen_core.certificates.checker.claims import agreement
from lengen_core.certificates.question import UNPROVABLE, Model, Question, Subject
from lengen_core.certificates.result import Verification
from lengen_core.deadlines import loading
from lengen_core.errors import InputError
from lengen_core.languages.specification import Automaton, Task
from lengen_core.rnn.reading.graphs.terms import Unreadable
from lengen_core.rnn.reading.weights import read_own
from lengen_core.specs import alphabet_of, parse_specification


@dataclass(frozen=True)
class Check:
    """What `check` found. It is true when the certificate is valid."""

    valid: bool
    """Whether it proves all that was asked."""
    claim: str
    """What a valid certificate establishes, in words."""
    reason: str = ""
    """Where an invalid one fails."""
    proved_to: int | None = None
    """For the certificate of a horizon: the greatest length that it covers."""
    network: str = ""
    """What the network was taken to be."""

    def __bool__(self) -> bool:
        return self.valid


def verify(
    network: Model,
    dfa: Task | Callable[[str], int | None] | str,
    *,
    task: str = "label",
    claim: str = "agreement",
    min_length: int = 1,
    timeout: float = 60.0,
    effort: float | None = None,
    bos: str | None = None,
    eos: str | None = None,
    alphabet: Iterable[str] | None = None,
) -> Verification:
    """Prove that a network agrees with `dfa` on every word of `min_length` or more, or refute it.

    `dfa` is a language or its string. `task` is what the network says after a word: its `label`, or
    what may come next (`next-set`, `next-symbol`). Short of a proof, the result tells how far the
    network is known to be right, in `right_up_to`, and where it is wrong, in `wrong_at`.

    With `claim="confinement"` it decides instead that the network, once it accepts at or after a
    match, never rejects later. Answers on words shorter than `min_length` count neither way.
    `bos` and `eos` name inputs that are fed before and after every word.

    `network` is a `Network`, a live module or the path of a file that lengen wrote. Any other
    file goes through `read_network`, and `read_module` takes options for a module.
    It stops after `timeout` seconds, not counting the first call's compilation. `effort` also
    bounds the search by a count of its work, in units of about a second, so that the verdict does
    not depend on the machine's load.

    Any module with a `forward` is searched for a wrong word, and can be proved if its trace shows
    a state of fixed size. It is given symbol numbers (batch, time), in the order of the language's
    alphabet. The search also serves a grammar, a program, or a function from a word over `alphabet`
    to a truth value, a class or None. Without `effort`, and short of a proof or of the shortest
    counterexample, a horizon is sought for `proved_to`.
    """
    require_limits(timeout=timeout, effort=effort)
    language = language_for(dfa, network, alphabet, (bos, eos))
    question = Question(
        language, claim, min_length, bos, eos, alphabet_of(language, alphabet), task
    )
    model, started = question.read(network), time.process_time()
    with loading(verify):  # `check` loads neither Numba nor the search
        from lengen_core.certificates.portfolio import decide

    with np.errstate(all="ignore"):  # a ReLU network may overflow
        found = decide(question, model, timeout, effort)
    automaton = language if question.regular else None
    return replace(found, automaton=automaton, seconds=time.process_time() - started)


def check(
    certificate: Certificate | str | os.PathLike[str],
    network: Model,
    dfa: Automaton | str,
    *,
    task: str = "label",
    claim: str = "agreement",
    min_length: int = 1,
    up_to: int | None = None,
    bos: str | None = None,
    eos: str | None = None,
    alphabet: Iterable[str] | None = None,
) -> Check:
    """Whether a certificate proves a claim, as `verify` makes it, on words of `min_length` or more.

    A proof of agreement also serves for confinement. A horizon's certificate is valid only if
    `up_to` asks about no longer words than it covers.
    """
    if not isinstance(certificate, Certificate | str | os.PathLike):
        raise InputError(
            "a certificate is needed here: the .certificate of a proved result or the path of a "
            f"saved one, not a {type(certificate).__name__}"
        )
    proof = certificate if isinstance(certificate, Certificate) else read_certificate(certificate)
    language = language_for(dfa, network, alphabet, (bos, eos))
    question = Question(
        language, claim, min_length, bos, eos, alphabet_of(language, alphabet), task
    )
    if not question.regular:
        raise InputError(f"no certificate covers this language, as {UNPROVABLE}")
    given = question.read(network)
    model = question.simplest(given)
    try:
        subject = question.subject(model)
        if model is not given and proof.network != fingerprint(subject.model):
            subject = question.subject(model := given)  # it may be about the module's graph
    except Unreadable as fault:
        return Check(False, "", f"no certificate covers this model, as {fault}", None, str(model))
    found = replace(_checked(proof, question, subject), network=str(model))
    if found and found.proved_to is not None and (up_to is None or up_to > found.proved_to):
        short = f"it covers only words up to length {found.proved_to:,}"
        return replace(
            found, valid=False, reason=f"{short}; --up-to {found.proved_to} asks no more"
        )
    return found


def language_for(
    given: Any, model: Model, alphabet: Iterable[str] | None, markers: tuple[str | None, ...]
) -> Any:
    """A language from its string is over `alphabet`, or if it can be, over the network's own."""
    if not isinstance(given, str | os.PathLike):
        return given
    own = getattr(
        read_own(model) if isinstance(model, str | os.PathLike) else model, "alphabet", ()
    )
    if alphabet is None and own and not hasattr(model, "state_dict"):
        with suppress(InputError):
            return parse_specification(os.fspath(given), [s for s in own if s not in markers])
    return parse_specification(os.fspath(given), alphabet)


def _checked(proof: Certificate, question: Question, subject: Subject) -> Check:
    """Whether the certificate holds as far as its own horizon."""
    horizon = None if proof.horizon is None else proof.horizon - subject.markers
    words = question.in_words(subject, horizon)
    if (proof.claim, subject.claim.name) == ("agreement", "confinement"):
        subject = subject._replace(claim=agreement(question.language.over(subject.claim.alphabet)))
    if proof.network != fingerprint(subject.model):
        return Check(False, words, "it was made for other weights, or for other options")
    if proof.claim != subject.claim.name:
        return Check(False, words, f"it was made for {proof.claim}, not for {subject.claim.name}")
    if horizon is not None and horizon < max(question.min_length, 1):
        return Check(False, words, f"it covers only words up to length {horizon}")
    if proof.min_length > subject.min_length:
        first = proof.min_length - subject.markers
        return Check(False, words, f"it covers only words of length {first} or more")
    try:
        with np.errstate(all="ignore"):  # what overflows is refused
            checker.validate(proof, subject.model, subject.claim)
    except checker.Invalid as fault:
        return Check(False, words, str(fault))
    return Check(True, words, proved_to=horizon)


def require_limits(**limits: float | None) -> None:
    """Refuse any that is not a positive number."""
    for name, limit in limits.items():
        if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
            raise InputError(f"{name} must be a positive number of seconds, not {limit!r}")
