"""The few certificates that a store keeps. The others are made again on demand."""

import time
from pathlib import Path

import pandas as pd

from lengen_book.experiments.networks.experiment import Experiment
from lengen_book.experiments.networks.grid import networks_of, rows_of
from lengen_book.experiments.networks.proof_examples import nodes
from lengen_core.certificates import Certificate, check, verify
from lengen_core.runs.restarts import NO_HURRY
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton

TABLE = "certificates"
CONDITIONS = (
    "k3-baseline",
    "k3-two-phase",
    "last-2-baseline",
    "provable-long-k3",
    "provable-long-k8",
    "provable-long-k12",
    "provable-long-parity",
    "provable-long-mod-3",
    "provable-long-tomita-3",
    "provable-long-gru",
    "provable-long-lstm",
)
_COLUMNS = "condition seed language min_length units boxes nodes check_seconds weights certificate"
_EFFORT = 0.2


def first_proofs(store: Store) -> pd.DataFrame:
    """For each of `CONDITIONS`, save and list the first seed's proof that is quickly found."""
    out = Path(store.options.out) if isinstance(store, Experiment) else store.root
    names = [name for name in rows_of(store, "*")["condition"].unique() if name in CONDITIONS]
    rows = []
    for name in names:
        for row, network in networks_of(store, name, "seed < 20"):
            dfa, least = parse_automaton(row.language), int(row.min_length)
            found = verify(network, dfa, min_length=least, timeout=NO_HURRY, effort=_EFFORT)
            if proof := found.certificate:
                started = time.process_time()
                if not (checked := check(proof, network, dfa, min_length=least)):
                    raise AssertionError(f"{name}, seed {row.seed}: {checked.reason}")
                seconds = round(time.process_time() - started, 3)
                proof.write(out / (path := f"{TABLE}/{name}-seed-{row.seed}.json"))
                weights = f"networks/{row.folder}/seed-{row.seed}.safetensors"
                about = name, row.seed, row.language, least, network.hidden
                rows.append((*about, len(proof.boxes), size(proof), seconds, weights, path))
                break
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def size(certificate: Certificate) -> int:
    """The number of nodes in all of a certificate's trees."""
    return sum(1 for box in certificate.boxes for _ in nodes(box.tree))
