"""Trained networks in a store: one folder per setting.

`networks/NAME/setting.json` holds the whole configuration, and NAME ends in its hash, so a changed
setting never meets a stale row. Beside it lie `seed-N.safetensors` and one CSV per stage
(`training`, `measures`, `verdicts`, `ways`), each with a row per seed.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from safetensors import SafetensorError

from lengen_core.errors import InputError, warn
from lengen_core.files import write_atomic
from lengen_core.rnn.network import Network
from lengen_core.runs.setting import Setting
from lengen_core.runs.store import Store, locked, provenance, read_record, resume, write_record

Row = dict[str, Any]
STAGES = ("training", "measures", "verdicts", "ways")
SECONDS_AT_RISK = 1
"""A seed can finish sooner than its stage's file is rewritten, so rows are kept in batches."""
_TEXT_COLUMNS = dict.fromkeys(("counterexample", "forgotten", "reason"), str)


class Outcome(NamedTuple):
    """Of training one seed: its weights file unless it diverged, and its row."""

    weights: bytes | None
    row: Row


@dataclass(frozen=True)
class NetworkFolder:
    """The networks of one setting."""

    store: Store
    setting: Setting

    @property
    def path(self) -> Path:
        """Where it lies."""
        return self.store.root / "networks" / self.setting.name

    def weights(self, seed: int) -> Path:
        """Where a seed's weights lie."""
        return self.path / f"seed-{seed}.safetensors"

    def network(self, seed: int) -> Network:
        """A seed's network."""
        try:
            return self.setting.load(self.weights(seed).read_bytes())
        except (SafetensorError, InputError):
            raise InputError(f"{self.weights(seed)}: damaged; train the seed again") from None

    def lacking(self, stage: str, version: int, seeds: Iterable[int]) -> list[int]:
        """The trained seeds that have no row of this version in a later stage."""
        status = self.read("training").get("status", pd.Series()).to_dict()
        done = self.read(stage).get("version", pd.Series()).to_dict()
        return [s for s in seeds if status.get(s) == "trained" and done.get(s) != version]

    def read(self, stage: str) -> pd.DataFrame:
        """A stage's rows, indexed by seed."""
        path = self.path / f"{stage}.csv"
        if not path.is_file():
            return pd.DataFrame(index=pd.Index([], dtype=int, name="seed"))
        read_record(self.path / "setting.json")
        try:
            rows = pd.read_csv(path, index_col="seed", converters=_TEXT_COLUMNS)
        except (KeyError, ValueError) as error:
            raise InputError(f"{path}: damaged ({' '.join(str(error).split())})") from None
        if not pd.api.types.is_integer_dtype(rows.index) or not path.read_bytes().endswith(b"\n"):
            raise InputError(f"{path}: damaged (a row is cut short or has no seed)")
        if missing := ({"status", "seconds"} if stage == "training" else {"version"}) - {*rows}:
            raise InputError(f"{path}: damaged (there is no column {min(missing)})")
        if stage == "training" and not rows["status"].isin(("trained", "failed")).all():
            raise InputError(f"{path}: damaged (a status is neither trained nor failed)")
        return rows

    def fill(
        self, stage: str, version: int, seeds: Iterable[int], row_of: Callable[[Network], Row]
    ) -> None:
        """Give the seeds that lack one a row in a later stage, from their stored weights."""
        resume(
            self.lacking(stage, version, seeds),
            lambda missing: ((seed, row_of(self.network(seed))) for seed in missing),
            partial(self.add, stage),
            seconds_at_risk=SECONDS_AT_RISK,
        )

    def keep(self, outcomes: Mapping[int, Outcome]) -> None:
        """Store newly trained seeds: the weights, and then the rows that say they are there."""
        for seed, (weights, _) in outcomes.items():
            if weights is not None:
                write_atomic(self.weights(seed), weights)
        self.add("training", {seed: row for seed, (_, row) in outcomes.items()})

    def add(self, stage: str, rows: Mapping[int, Mapping[str, Any]]) -> None:
        """Merge rows, by seed, into a stage. Safe beside other writers."""
        if not rows:
            return
        with locked(self.store.root / ".lock"):
            merged = self.read(stage).to_dict("index") | dict(rows)
            if stage == "training":
                seconds = float(sum(row["seconds"] for row in merged.values()))
                about = {"setting": self.setting.record, "provenance": provenance(seconds)}
                write_record(self.path / "setting.json", about)
                for later in STAGES[1:]:  # what was measured on earlier weights is void
                    if (old := self.read(later)).index.isin(list(rows)).any():
                        self._write(later, old.drop(list(rows), errors="ignore"))
            self._write(stage, pd.DataFrame.from_dict(merged, orient="index"))

    def _write(self, stage: str, frame: pd.DataFrame) -> None:
        path = self.path / f"{stage}.csv"
        if frame.empty:
            path.unlink()
        else:
            options = {"index_label": "seed", "lineterminator": "\n", "float_format": "%.6g"}
            write_atomic(path, frame.sort_index().to_csv(**options))

    def copy_from(self, store: Store, seeds: Iterable[int]) -> None:
        """Take what another store has of these seeds, unless they are trained here already."""
        other, wanted = NetworkFolder(store, self.setting), self.untrained(seeds)
        found = sorted(set(wanted) - set(other.untrained(wanted)))
        for seed in (seed for seed in found if other.weights(seed).is_file()):
            write_atomic(self.weights(seed), other.weights(seed).read_bytes())
        for stage in STAGES if found else ():
            self.add(stage, other.read(stage).filter(found, axis=0).to_dict("index"))

    def untrained(self, seeds: Iterable[int]) -> list[int]:
        """The seeds that have neither whole weights nor a recorded failure."""
        status = self.read("training").get("status", pd.Series()).to_dict()
        return [
            s for s in seeds if s not in status or not (status[s] == "failed" or self._whole(s))
        ]

    def _whole(self, seed: int) -> bool:
        try:
            self.network(seed)
        except FileNotFoundError:
            return False
        except InputError:
            warn(f"{self.weights(seed)}: damaged, so the seed is trained again")
            return False
        return True

    def rows(self, seeds: Iterable[int]) -> pd.DataFrame:
        """The setting and every stage side by side, for those of `seeds` that were trained."""
        training, *later = map(self.read, STAGES)
        joined = training[training.index.isin(list(seeds))]
        for stage in later:
            joined = joined.join(stage.drop(columns="version", errors="ignore"))
        s = self.setting
        labels = {"language": s.language, "cell": s.cell, "hidden": s.hidden}
        labels |= {"recipe": s.recipe.name, "train_length": s.train_length, "backend": s.backend}
        return joined.reset_index().assign(**labels)[[*labels, "seed", *joined.columns]]


def network_folders(store: Store) -> list[NetworkFolder]:
    """Every setting that a store holds."""
    found = []
    for path in sorted(store.root.glob("networks/*/setting.json")):
        try:
            found.append(NetworkFolder(store, Setting.from_record(read_record(path)["setting"])))
        except (KeyError, TypeError) as error:
            raise InputError(f"{path}: not a setting ({error})") from None
        if found[-1].path != path.parent:
            raise InputError(f"{path}: the setting does not match the name of its folder")
    return found


def all_rows(store: Store | str | os.PathLike[str]) -> pd.DataFrame:
    """A row for every network in a store, or in the folder that holds one."""
    store = store if isinstance(store, Store) else Store.open(store)
    frames = [folder.rows(folder.read("training").index) for folder in network_folders(store)]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
