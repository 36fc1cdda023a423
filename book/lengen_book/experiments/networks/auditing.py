"""The auditing stage: the prover's verdict on a stored network."""

from typing import Any

import numpy as np

from lengen_core.certificates import Verification, verify
from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker.claims import is_absorbing
from lengen_core.certificates.question import CLAIMS
from lengen_core.certificates.refuter.network import NetworkTarget
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.languages.alphabets import encode
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.specification import Specification
from lengen_core.rnn.network import Network
from lengen_core.runs.restarts import NO_HURRY
from lengen_core.runs.setting import Setting

VERSION = 1
EFFORT = {"elman": 4.5, "gru": 13.0, "lstm": 51.0}
"""The most that a verdict may take. Most networks need a small part of it."""
LONGEST_KEPT = 2000
"""A longer counterexample is stored by its length alone; `verify` finds it again."""
WAYS = ("false_alarm", "missed", "forgot")
WAYS_EFFORT = 0.25
"""Confinement gets twice this; the other ways get it once if that was proved, or else 0.4."""


def first_length(setting: Setting) -> int:
    """The shortest length at which training labelled every kind of word."""
    recipe = setting.recipe
    return 1 if recipe.tracks or "prefix" in recipe.losses else setting.train_length


def decided(network: Network, target: DFA, start: int) -> Verification:
    """The verdict on words of length `start` or more, at the audit's efforts."""
    effort = EFFORT[network.cell]
    return verify(network, target, min_length=start, timeout=NO_HURRY, effort=effort)


def audited(setting: Setting, network: Network, target: DFA) -> dict[str, Any]:
    """A network's row of the auditing stage. The target need not be the task it was trained on."""
    start = first_length(setting)
    found = decided(network, target, start)
    row: dict[str, Any] = {"version": VERSION, "verdict": found.verdict, "min_length": start}
    if found.certificate:
        row["boxes"] = len(found.certificate.boxes)
    if (word := found.counterexample) is not None:
        row |= {"wrong_at": len(word), "shortest": int(found.shortest)}
        row |= {"wrongly": "rejected" if target.accepts(word) else "accepted"}
    kept = word if word and len(word) <= LONGEST_KEPT else ""
    return row | {"verify_seconds": round(found.seconds, 3), "counterexample": kept}


def ways_wrong(
    setting: Setting,
    network: Network,
    target: DFA,
    audit: dict[str, Any] | None,
    effort: float = WAYS_EFFORT,
) -> dict[str, str]:
    """A verdict on each of `WAYS`, where "proved" means that it cannot happen.

    `false_alarm` is accepting before any match, `missed` is rejecting at the first match, and
    `forgot` is breaking confinement; only answers from `first_length` on count, so an earlier
    match is due at that length. `audit` is the network's row from `audited`, for the same target.
    `forgotten` is a word that breaks confinement, if it is not the audit's and is short enough to
    keep. A target that is not absorbing gets {}.
    """
    if not is_absorbing(target):
        return {}
    audit, start, dfa = audit or {}, first_length(setting), network.aligned(target)
    if audit.get("verdict") == "proved":
        return dict.fromkeys(WAYS, "proved")
    nothing = DFA(dfa.alphabet, ((0,) * len(dfa.alphabet),), (False,))
    questions: dict[str, tuple[str, DFA | Specification]] = {
        "forgot": ("confinement", dfa),
        "missed": ("agreement", Specification(_first_matches(dfa, start), nothing.complement())),
        "false_alarm": ("agreement", Specification(nothing, dfa)),
    }
    verdicts = {"false_alarm": "refuted"} if audit.get("wrongly") == "accepted" else {}
    word = audit.get("counterexample") if audit.get("wrongly") == "rejected" else None
    if audit.get("wrongly") == "rejected" and not (word and isinstance(word, str)):
        # It was too long to keep. A row read from a store has NaN in its place.
        word = decided(network, dfa, start).counterexample
    for way, (claim, language) in questions.items():
        if way in verdicts:
            continue
        if isinstance(word, str):  # a rejected word may have been missed, forgotten or both
            symbols = encode(dfa.alphabet, word)
            tried = _to_first_match(dfa, symbols, start) if way == "missed" else symbols
            refuter = Refuter(NetworkTarget(network, CLAIMS[claim](language), start, Budget()))
            if refuter.confirm(np.array(tried, np.int64)):
                verdicts[way] = "refuted"
                continue
        # All three proofs must enclose the states before the match, which is the hard part.
        share = effort * (2 if way == "forgot" else 1 if verdicts["forgot"] == "proved" else 0.4)
        found = verify(
            network, language, claim=claim, min_length=start, timeout=NO_HURRY, effort=share
        )
        verdicts[way], word = found.verdict, found.counterexample or word
        if way == "forgot" and 0 < len(found.counterexample or "") <= LONGEST_KEPT:
            verdicts["forgotten"] = str(found.counterexample)
    return {name: verdicts[name] for name in (*WAYS, "forgotten") if name in verdicts}


def _first_matches(dfa: DFA, start: int) -> DFA:
    """The accepted words of `start` symbols or more that have no shorter such prefix."""

    def matched(at: tuple[int, int] | None) -> bool:
        return at is not None and dfa.accepting[at[0]] and at[1] == start

    def step(at: tuple[int, int] | None, symbol: int) -> tuple[int, int] | None:
        if at is None or matched(at):
            return None
        return dfa.transitions[at[0]][symbol], min(at[1] + 1, start)

    first: tuple[int, int] | None = (0, 0)
    return explore(dfa.alphabet, first, step, matched)


def _to_first_match(dfa: DFA, word: list[int], start: int) -> list[int]:
    state = 0
    for length, symbol in enumerate(word):
        if dfa.accepting[state] and length >= start:
            return word[:length]
        state = dfa.transitions[state][symbol]
    return word
