"""The measuring stage: a row per network, with the paper's measures and their blind spots."""

from typing import Any

import numpy as np

from lengen_core.errors import InputError
from lengen_core.languages.dfa import DFA
from lengen_core.languages.specification import Classes
from lengen_core.rnn import box, dynamics
from lengen_core.rnn.evaluation import accuracy, accuracy_by_length, exhaustive_errors, survival
from lengen_core.rnn.margin import least_logit, margin
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.kernel import Stream

VERSION = 1
"""Raised when a column changes its meaning, so that stored rows are measured again."""

LONG, VERY_LONG = 1000, 50_000
STRETCH = 16
"""Dyck-2 is tested at this many times its training length."""


def measure_network(network: Network, dfa: DFA, train_length: int = 15) -> dict[str, Any]:
    """The columns that the book's page of settings defines. One that does not apply is left out."""
    row: dict[str, Any] = {}
    try:
        escapes = survival(network, dfa, train_length)
    except InputError:  # no accepted word is this short, so there is no detection to persist
        escapes = None
    if escapes is not None:
        row["persistence"] = float(np.mean(escapes < 0))
        if row["persistence"] < 1:
            row["escape"] = float(np.median(escapes[escapes >= 0]))
        if network.nonlinearity == "tanh":
            row |= _certificate(network, dfa)
    if len(dfa.alphabet) ** train_length <= 2**18:
        errors = exhaustive_errors(network, dfa, train_length)
        row |= {"errors_at_length": int(errors[-1]), "errors_up_to_length": int(errors.sum())}
    row["uniform_short"] = accuracy(network, dfa, "uniform", train_length, 1024)
    row["uniform_long"] = accuracy(network, dfa, "uniform", LONG, 128)
    row["uniform_very_long"] = accuracy(network, dfa, "uniform", VERY_LONG, 16)
    row["rejected_long"] = accuracy(network, dfa, "rejected", LONG, 64)
    row["late_long"] = accuracy(network, dfa, "late", LONG, 64)
    sides = [accuracy(network, dfa, f"near-{side}", 100, 128) for side in ("rejected", "accepted")]
    return row | {"near_pairs": float(np.mean(sides))}


def _certificate(network: Network, dfa: DFA) -> dict[str, Any]:
    found = margin(network, dfa)
    row = {
        "margin": found.value,
        "tight": int(found.tight.sum()),
        "orbit_margin": margin(network, dfa, "orbit").value,
        "fixed_logit": float(network.logit(dynamics.fixed_points(network, dfa)).min()),
    }
    if network.cell == "elman":
        corners = box.widened(found)
        row["box_sampled"] = int(box.sampled_box_check(network, *corners))
        row["box_exact"] = int(box.exact_box_check(network, *corners))
        row["box_logit"] = least_logit(network, *corners)
    return row


def measure_classes(network: Network, task: Classes, train_length: int) -> dict[str, Any]:
    """Accuracy on uniform words. The other measures need a task that accepts or rejects."""
    shares = accuracy_by_length(network, task, (train_length, LONG), kinds=["uniform"])["uniform"]
    return {"uniform_short": float(shares[train_length]), "uniform_long": float(shares[LONG])}


def measure_dyck(network: Network, train_length: int, count: int = 1024) -> dict[str, Any]:
    """Accuracy on balanced words and their one-edit negatives, and on uniform words."""
    import torch

    from lengen_core.rnn.training.dyck import Dyck2

    row, rng, long = {}, np.random.default_rng(0), STRETCH * train_length
    for name, length in (("short", train_length), ("double", 2 * train_length), ("long", long)):
        draws = torch.from_numpy(rng.random((1, length, count), dtype=np.float32))
        words, labels = (t[0].numpy() for t in Dyck2().sampler(length, torch.device("cpu"))(draws))
        says = Stream(network, count).read(words)[-1] > 0
        row[f"near_pairs_{name}"] = float(np.mean(says == labels[-1]))
    words = rng.integers(4, size=(long, count), dtype=np.uint8)
    truth = [Dyck2().accepts("".join(word)) for word in np.array(Dyck2.alphabet)[words.T]]
    says = Stream(network, count).read(words)[-1] > 0
    return row | {"uniform_long": float(np.mean(says == truth))}
