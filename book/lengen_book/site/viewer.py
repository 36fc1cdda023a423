"""The data of the page "See a network fail": the stored networks that have one logit.

The files are scripts that call `lengenViewer`, since a page opened from a disk may fetch nothing.
"""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load

from lengen_book.experiments.networks import auditing, kept_certificates
from lengen_book.experiments.networks.grid import ROWS, rows_of
from lengen_core.certificates import verify
from lengen_core.certificates.checker.certificate import Certificate, fingerprint, read_certificate
from lengen_core.certificates.checker.claims import is_absorbing
from lengen_core.files import write_atomic
from lengen_core.languages import DFA
from lengen_core.rnn.dynamics import trajectory
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.weights import read_network
from lengen_core.runs.restarts import NO_HURRY
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton

FOLDER = "viewer"
_FALSE_ALARM, _FORGETS = "false alarm", "forgotten match"
_TENSORS = {f"rnn.{kind}_{of}_l0" for kind in ("weight", "bias") for of in ("ih", "hh")}
_FEATURED = {f"k{k}-two-phase": f"{k} ones in a row" for k in (3, 5, 8)} | {
    f"{cell}-two-phase": f"3 ones in a row, {cell.upper()}" for cell in ("gru", "lstm")
}


def write_viewer(store: Store, site: Path, of: str = "*") -> None:
    """Write an index of the conditions that match `of`, and a file for each of their settings."""
    if not store.has_table(ROWS):
        return _write(site, "index", {"settings": [], "examples": []})
    rows = rows_of(store, *of.split()).query("status == 'trained'").dropna(subset="verdict")
    rows = rows.groupby("folder").filter(lambda own: _can_run(store.root / _weights(own.iloc[0])))
    proofs, groups = _proofs(store, {*map(_weights, rows.itertuples())}), {}
    for folder, own in rows.groupby("folder"):
        groups[folder] = _networks(store, own.drop_duplicates("seed"), proofs)
        _write(site, folder, groups[folder])
    settings = [
        {"folder": row.folder, "label": f"{_described(row)}, length {row.train_length:.0f}"}
        for row in rows.drop_duplicates("folder").sort_values("folder").itertuples()
    ]
    _write(site, "index", {"settings": settings, "examples": _examples(rows, groups, proofs)})


def _write(site: Path, name: str, data: object) -> None:
    arguments = json.dumps([name, data], separators=(",", ":"), allow_nan=False)[1:-1]
    write_atomic(site / FOLDER / f"{name}.js", f"lengenViewer.receive({arguments});\n")


def _can_run(weights: Path) -> bool:
    """`network.js` knows one layer that starts from zero, with one logit."""
    tensors = load(weights.read_bytes())
    return {*tensors} == {*_TENSORS, "fc.weight", "fc.bias"} and tensors["fc.bias"].size == 1


def _proofs(store: Store, files: set[str]) -> dict[str, Certificate]:
    """For those files of weights that have one, the stored proof of agreement at every length.

    One made for a traced module has another fingerprint, and its boxes need not be of the units.
    """
    if not store.has_table(kept_certificates.TABLE):
        return {}
    proofs = {}
    for row in store.table(kept_certificates.TABLE).query("weights in @files").itertuples():
        proof = read_certificate(store.root / row.certificate)
        own = proof.network == fingerprint(read_network(store.root / row.weights))
        if own and proof.claim == "agreement" and proof.horizon is None:
            proofs[row.weights] = proof
    return proofs


def _weights(row: Any) -> str:
    return f"networks/{row.folder}/seed-{row.seed}.safetensors"


def _networks(store: Store, rows: pd.DataFrame, proofs: dict[str, Certificate]) -> dict[str, Any]:
    first = rows.iloc[0]
    dfa, folder = parse_automaton(first["language"]).minimise(), store.root / "networks"
    stages = (folder / first["folder"] / f"{stage}.csv" for stage in ("verdicts", "ways"))
    words = {"counterexample": str, "forgotten": str}
    read = [pd.read_csv(path, index_col="seed", dtype=words).filter(words) for path in stages]
    kept = pd.concat(read, axis=1).fillna("")
    seeds = {}
    for row in rows.itertuples():
        file = store.root / _weights(row)
        seeds[row.seed] = {
            "verdict": row.verdict,
            "forgets": row.forgot == "refuted",
            "words": _wrong_words(file, dfa, row, **kept.loc[row.seed]),
            "weights": base64.b64encode(file.read_bytes()).decode(),
        }
        if proof := proofs.get(_weights(row)):
            seeds[row.seed]["boxes"] = proof.model_dump()["boxes"]
    about = {"language": first["language"], "cell": first["cell"], "from": int(first["min_length"])}
    automaton = {"alphabet": dfa.alphabet, "moves": dfa.transitions, "accepting": dfa.accepting}
    return about | automaton | {"seeds": seeds}


def _wrong_words(
    weights: Path, dfa: DFA, row: Any, counterexample: str = "", forgotten: str = ""
) -> dict[str, str]:
    """The network's counterexamples by their kind, with any on which it forgets first.

    Those that the audit did not keep, for their length, are found again.
    """
    if row.verdict != "refuted" and row.forgot != "refuted":
        return {}
    network, start = read_network(weights), int(row.min_length)
    if row.verdict == "refuted" and not counterexample:
        counterexample = auditing.decided(network, dfa, start).counterexample or ""
    words = {_kind(network, dfa, counterexample, start): counterexample} if counterexample else {}
    if row.forgot == "refuted" and _FORGETS not in words:
        limits: dict[str, Any] = {"min_length": start, "timeout": NO_HURRY, "effort": 10}
        if word := forgotten or verify(network, dfa, claim="confinement", **limits).counterexample:
            return {_FORGETS: word} | words
    return words


def _kind(network: Network, dfa: DFA, word: str, start: int) -> str:
    if not dfa.accepts(word):
        return _FALSE_ALARM if is_absorbing(dfa) else "wrongly accepted word"
    if not is_absorbing(dfa):
        return "wrongly rejected word"
    due = next(n for n in range(start, len(word) + 1) if dfa.accepts(word[:n]))
    symbols = np.array([[dfa.alphabet.index(symbol)] for symbol in word])
    accepted = network.logit(trajectory(network, symbols))[due - 1 :] > 0
    return _FORGETS if accepted.any() else "missed match"


def _examples(
    rows: pd.DataFrame, groups: dict[str, Any], proofs: dict[str, Certificate]
) -> list[dict[str, object]]:
    """The failures with the best margin, and then each network whose proof is stored."""

    def word(row: Any, kind: str) -> str:
        return str(groups[row.folder]["seeds"][row.seed]["words"].get(kind, ""))

    found = []
    for condition, name in _FEATURED.items():
        own = rows[rows["condition"] == condition].query("persistent").sort_values("margin")
        for kind in (_FALSE_ALARM, _FORGETS):
            short = [row for row in own.itertuples() if 0 < len(word(row, kind)) <= 200]
            found += [(row, kind, f"{name}, two-phase") for row in short[-1:]]
    distinct = rows.sort_values("condition").drop_duplicates(["folder", "seed"])
    found += [(r, "proof", _described(r)) for r in distinct.itertuples() if _weights(r) in proofs]
    return [
        {"folder": row.folder, "seed": row.seed, "kind": kind, "label": f"{kind}: {name}"}
        for row, kind, name in found
    ]


def _described(row: Any) -> str:
    return f"{row.language}, {row.cell} of {row.hidden:.0f} units, recipe {row.recipe}"
