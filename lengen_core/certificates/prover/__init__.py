"""The searches for a proof: an inductive invariant, or failing that a horizon.

The invariant is a union of boxes of hidden states that the network can never leave. Both provers
find it by branch and bound. They follow every word from a box, bounding the states by zonotopes,
until each branch lands in a box again, and they split what proves too coarse. `plain/` reads any
graph, with the checker's own arithmetic, and is the reference. `compiled/` reads one recurrent
layer with two classes, and is much faster. Neither is trusted: only `checked` makes a certificate.
"""

from collections.abc import Iterator
from typing import TypeAlias

from lengen_core.certificates import checker
from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker.certificate import Box, Certificate, fingerprint
from lengen_core.certificates.question import Subject

Proving: TypeAlias = Iterator[Certificate | str | None]
"""A prover's search. It may yield the latest reason why there is no proof, and last a proof."""

RETRAIN = "retrain: the recipe tracking trains a network together with its proof"
TIME_UP = f"the time ran out; allow more, or {RETRAIN}"
UNDAMPED = (
    "somewhere the network does not damp rounding errors, or its logit comes close to zero; "
    f"more time may not help, so {RETRAIN}"
)


def checked(
    subject: Subject, boxes: list[Box], budget: Budget, horizon: int | None = None
) -> Certificate | str:
    """The boxes as a certificate, once the checker has passed it; or else why it has not."""
    certificate = Certificate(
        format=2,
        network=fingerprint(subject.model),
        min_length=subject.min_length,
        boxes=boxes,
        claim=subject.claim.name,
        horizon=horizon,
    )
    try:
        checker.validate(certificate, subject.model, subject.claim, budget.deadline + 0.5)
    except checker.Invalid as fault:
        return f"the checker refused the boxes found ({fault}); allow more time"
    except TimeoutError:
        return "boxes were found, but the time ran out while checking them; allow more"
    return certificate
