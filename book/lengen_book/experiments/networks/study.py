"""The replication as a whole: what a store lacks of it, its pooled table, and two runs compared."""

import time
from collections.abc import Iterator

import pandas as pd

from lengen_book.experiments.networks import pipeline
from lengen_book.experiments.networks.grid import (
    ROWS,
    conditions_of,
    folder_of,
    pooled_rows,
    rows_of,
)
from lengen_core.errors import InputError
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton


def plan(store: Store) -> Iterator[pipeline.Job]:
    """What the store lacks. Conditions that share a setting share its networks."""
    planned: set[tuple[str, int]] = set()
    for condition in conditions_of(store):
        folder = folder_of(store, condition)
        name = folder.setting.name
        target = folder.setting.dfa and parse_automaton(condition.language)
        seeds = [s for s in condition.seeds_at(store.scale) if (name, s) not in planned]
        planned.update((name, seed) for seed in seeds)
        yield from pipeline.jobs_for(folder, target, seeds)


def finish(store: Store, whole: bool = True) -> None:
    """Pool the networks that the chapters have made into the table that the ledger reads."""
    if whole and (job := next(plan(store), None)):
        raise InputError(f"{store.root.name}: no chapter has finished {job.setting.name}")
    started = time.process_time()
    store.put_table(ROWS, pooled_rows(store), time.process_time() - started)


def compare_runs(fresh: Store, stored: Store) -> pd.DataFrame:
    """For each condition, the fresh networks beside the stored ones of the same seeds.

    Weights are the same to the bit on one kind of processor. On another, rounding may differ and
    training amplifies it; then only the rates can be expected to match. Proofs are compared only
    if they were sought, which at the scale `tables` they are not.
    """
    new, old = rows_of(fresh, "*"), rows_of(stored, "*")
    keys = ["condition", "language", "train_length", "seed"]
    both = new.merge(old, on=keys, suffixes=("", "_stored"))

    def weights(store: Store, folder: str, seed: int) -> bytes | None:
        path = store.root / "networks" / folder / f"seed-{seed}.safetensors"
        return path.read_bytes() if path.is_file() else None

    both["same weights"] = [
        weights(fresh, r.folder, r.seed) == weights(stored, r.folder_stored, r.seed)
        for r in both.itertuples()
    ]
    groups = both.groupby("condition", sort=False)
    report = pd.DataFrame({"seeds": groups.size(), "same weights": groups["same weights"].sum()})
    audited = (
        both["verdict"].notna() | both["verdict_stored"].isna() | both["status"].eq("failed")
    ).all()
    for name in ["persistent", "certified"] + ["proved"] * int(audited):
        counts = (groups[column].sum().astype(str) for column in (name, f"{name}_stored"))
        report[f"{name} (stored)"] = next(counts) + " (" + next(counts) + ")"
    return report
