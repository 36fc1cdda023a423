"""Which searches a question gets, and how they share its time.

One recurrent layer is first tried with a box for each move (`by_moves.py`), and with two classes it
then goes to the compiled prover and refuter (`decision.py`). Any other model is searched by running
it (`falsifier.py`), in turn with the general prover if it has a graph (`attempts.py`). Short of a
proof or of the shortest wrong word, a horizon is sought last.
"""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from lengen_core.certificates.checker.certificate import Certificate
from lengen_core.certificates.question import Question, Subject, Verification
from lengen_core.certificates.search.attempts import Attempts, horizon
from lengen_core.certificates.search.by_moves import prove_by_moves
from lengen_core.certificates.search.decision import Counterexample, decide
from lengen_core.certificates.search.system import Budget
from lengen_core.deadlines import OutOfTime, loading, time_limit
from lengen_core.jit import Compiling
from lengen_core.languages.alphabets import encode, separator
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.terms import Unreadable

if TYPE_CHECKING:
    from lengen_core.rnn.reading.black_box import BlackBox

_HORIZON_SHARE, _HORIZON_SECONDS = 0.1, 3.0
"""A horizon is sought for this share of the timeout, and for no longer than this."""
_READING_SHARE = 0.7
_HEAD_START = 0.05
"""The effort spent on wrong words before a module is traced, which takes seconds."""


class Inquiry:
    """One call of `verify`."""

    def __init__(
        self, question: Question, model: "Network | BlackBox", timeout: float, effort: float | None
    ) -> None:
        self.question, self.model, self.timeout = question, model, timeout
        self.effort, self.why, self._owed = effort or math.inf, "", -_HEAD_START
        wanted = effort is None and question.claim == "agreement" and question.regular
        self.spare = min(_HORIZON_SHARE * timeout, _HORIZON_SECONDS) * wanted
        self.budget = Budget(self.effort, timeout - self.spare)

    def verdict(self) -> Verification:
        """All but the description of the network and the time taken."""
        found = Verification("unknown", "the time ran out while reading; allow more")
        with suppress(OutOfTime), time_limit(self.timeout):
            subject = self.subject if isinstance(self.model, Network) else None
            if subject and (proof := self._by_moves(subject)):
                found = Verification("proved", self.question.in_words(subject), certificate=proof)
            elif subject and isinstance(subject.model, Network):
                found = self._compiled(subject, subject.model)
            else:
                found = self._general()
            if self.spare and not (found.certificate or found.shortest or found.checked_to):
                found = self._with_horizon(found)
        return found

    @cached_property
    def subject(self) -> Subject | None:
        """What a certificate would be about; or None, and `why` says why."""
        share = 1 if isinstance(self.model, Network) else _READING_SHARE
        try:
            with time_limit(share * self.timeout):
                return self.question.subject(self.model)
        except Unreadable as fault:
            self.why = str(fault)
        except OutOfTime:
            if isinstance(self.model, Network):
                raise
            self.why = "the time ran out while tracing the module"
        return None

    @cached_property
    def attempts(self) -> Attempts | None:
        """The general prover, if there is a graph."""
        return self.subject and Attempts(*self.subject[:3], self.budget)

    def _by_moves(self, subject: Subject) -> Certificate | None:
        if self.question.claim != "agreement" or not isinstance(self.model, Network):
            return None
        return prove_by_moves(self.model, subject, self.budget.deadline)

    def _compiled(self, subject: Subject, network: Network) -> Verification:
        question = self.question
        with Compiling().installed():
            found = decide(network, subject.claim, subject.min_length, self.budget)
        match found:
            case Certificate():
                return Verification("proved", question.in_words(subject), certificate=found)
            case Counterexample(fed, shortest, logit, accepted):
                symbols = (network.alphabet[i] for i in fed.tolist())
                word = [symbol for symbol in symbols if symbol not in question.markers]
                does = "accepts a word outside" if logit > 0 else "rejects a word in"
                does += " the language"
                if accepted is not None:
                    does = f"accepts at length {accepted:,}, at or after a match, and rejects later"
                gives = f"at length {len(word):,}, PyTorch gives the logit {logit:.3g}"
                text = separator(question.alphabet).join(word)
                return Verification("refuted", f"the network {does}: {gives}", text, shortest)
        return Verification("unknown", found)

    def _general(self) -> Verification:
        with loading(Inquiry):
            from lengen_core.certificates.search.by_counts import falsify_by_counts
            from lengen_core.certificates.search.falsifier import Finding
            from lengen_core.rnn.hard_words import HardWords
            from lengen_core.rnn.reading.black_box import BlackBox

        question, box = self.question, self.model
        if isinstance(box, Network):
            box = BlackBox(box, question.alphabet, markers=(question.bos, question.eos))
        found = Finding(None, False, "no word was tested, since the search is for agreement alone")
        reach = None
        if question.claim == "agreement":
            source = HardWords(question.language, question.alphabet)
            limits = int(question.min_length), self.budget.deadline, self.effort
            found, reach = falsify_by_counts(box, question.language, source, *limits, self._pause)
        if found.word is not None:
            return Verification(
                "refuted", found.reason, found.word, found.shortest, checked_to=reach
            )
        if reach is not None:
            unproved = "No proof for all lengths was attempted"
        elif not (self.subject and self.attempts):
            unproved = f"No proof was attempted, as {self.why}"
        elif self.attempts.run(math.inf):
            says = question.in_words(self.subject)
            return Verification("proved", says, certificate=self.attempts.certificate)
        else:
            unproved = f"No proof was found: {self.attempts.doubt}"
        return Verification("unknown", f"{found.reason}. {unproved}", checked_to=reach)

    def _pause(self, effort: float) -> bool:
        """Give the prover twice the effort that wrong words have had."""
        self._owed += effort
        if self._owed < 0 or self.attempts is None:
            return False
        owed, self._owed = self._owed, 0.0
        return self.attempts.run(2 * owed)

    def _with_horizon(self, found: Verification) -> Verification:
        if (subject := self.subject) is None:
            return found
        word = found.counterexample
        wrong = math.inf if word is None else len(encode(self.question.alphabet, word))
        proof = horizon(*subject[:3], wrong - 1 + subject.markers, self.spare)
        if proof is None or proof.horizon is None:
            return found
        length = proof.horizon - subject.markers
        reason = f"{found.reason}. It is proved that {self.question.in_words(subject, length)}"
        shortest = wrong == length + 1
        return replace(
            found, reason=reason, shortest=shortest, proved_to=length, horizon_certificate=proof
        )
