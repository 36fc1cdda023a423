"""The data of the page "See a network fail": the stored networks that have one logit.

The files are scripts that call `lengenViewer`, since a page opened from a disk may fetch nothing.
"""

import base64
import json
from pathlib import Path
from typing import Any

import pandas as pd
from safetensors.numpy import load

from lengen_book.experiments.networks import kept_certificates
from lengen_book.experiments.networks.grid import ROWS, rows_of
from lengen_core.certificates.checker.certificate import Certificate, fingerprint, read_certificate
from lengen_core.files import write_atomic
from lengen_core.rnn.reading.weights import read_network
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton

FOLDER = "viewer"
_FAILURES = {
    "false alarm": "wrongly == 'accepted'",
    "missed or forgotten match": "wrongly == 'rejected'",
}
_TENSORS = {f"rnn.{kind}_{of}_l0" for kind in ("weight", "bias") for of in ("ih", "hh")}
_FEATURED = ("k3-two-phase", "k5-two-phase", "k8-two-phase", "gru-two-phase", "lstm-two-phase")


def write_viewer(store: Store, site: Path, of: str = "*") -> None:
    """Write an index of the conditions that match `of`, and a file for each of their settings."""
    if not store.has_table(ROWS):
        return _write(site, "index", {"settings": [], "examples": []})
    rows = rows_of(store, *of.split()).query("status == 'trained'").dropna(subset="verdict")
    rows = rows.groupby("folder").filter(lambda own: _can_run(store.root / _weights(own.iloc[0])))
    proofs, settings = _proofs(store, {*map(_weights, rows.itertuples())}), []
    for folder, own in rows.groupby("folder"):
        _write(site, folder, _networks(store, own.drop_duplicates("seed"), proofs))
    keys = ["condition", "language", "cell", "hidden", "train_length", "folder"]
    for condition, language, cell, hidden, length, folder in rows.groupby(keys).groups:
        label = f"{condition}: {language}, {cell} of {hidden} units, length {length}"
        settings.append({"folder": folder, "label": label})
    _write(site, "index", {"settings": settings, "examples": _examples(rows, proofs)})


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
    audit = pd.read_csv(folder / first["folder"] / "verdicts.csv", dtype={"counterexample": str})
    words, seeds = audit.set_index("seed")["counterexample"].fillna(""), {}
    for row in rows.itertuples():
        weights = base64.b64encode((store.root / _weights(row)).read_bytes()).decode()
        seeds[row.seed] = {"verdict": row.verdict, "word": words[row.seed], "weights": weights}
        if proof := proofs.get(_weights(row)):
            seeds[row.seed]["boxes"] = proof.model_dump()["boxes"]
    about = {"language": first["language"], "cell": first["cell"], "from": int(first["min_length"])}
    automaton = {"alphabet": dfa.alphabet, "moves": dfa.transitions, "accepting": dfa.accepting}
    return about | automaton | {"seeds": seeds}


def _examples(rows: pd.DataFrame, proofs: dict[str, Certificate]) -> list[dict[str, object]]:
    """The failures with the best margin, and then each network whose proof is stored."""
    found = []
    for condition in _FEATURED:
        for kind, query in _FAILURES.items():
            own = rows[rows["condition"] == condition].query(f"persistent and {query}")
            best = own[own["wrong_at"] <= 200].sort_values("margin").tail(1)
            found += [(row, kind) for row in best.itertuples()]
    distinct = rows.sort_values("condition").drop_duplicates(["folder", "seed"])
    found += [(row, "proof") for row in distinct.itertuples() if _weights(row) in proofs]
    return [
        {
            "folder": row.folder,
            "seed": row.seed,
            "label": f"{kind}: {row.condition}, seed {row.seed}",
        }
        for row, kind in found
    ]
