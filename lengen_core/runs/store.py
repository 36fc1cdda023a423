"""Results on disk, and how all work on them resumes.

A result is filed under a hash of all that decides it, so a changed setting never meets a stale
one. To resume is to ask which keys are missing and hand them to `resume`, which keeps results as
they finish. Files are written atomically, and writers that could meet hold `locked`.

In a `Store`, `store.json` gives the format version and the scale, and `tables/NAME.csv` is a
computed table whose provenance is in `tables/NAME.json`. `runs.networks` lays out trained networks
beside them, and `sweep.folder` a sweep's runs.
"""

import json
import logging
import os
import platform
import time
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, TypeVar

import pandas as pd
from filelock import FileLock, Timeout

from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.runs.pool import Failure

FORMAT = 1
Scale = Literal["tiny", "quick", "paper"]
Key = TypeVar("Key")
Result = TypeVar("Result")
_SECONDS_IN_SILENCE = 2


class NotRun(InputError):
    """The store does not hold what was asked for."""


class Damaged(InputError):
    """A stored record is cut short or garbled, as opposed to being of a later format."""


@dataclass(frozen=True)
class Store:
    """A folder of results. Get one from `Store.open` or `Store.create`."""

    root: Path
    scale: Scale | None

    @classmethod
    def open(cls, folder: str | os.PathLike[str] = "results") -> "Store":
        """Open a store; a relative path is also looked for in each parent directory."""
        for base in (Path.cwd(), *Path.cwd().parents):
            if (base / folder / "store.json").is_file():
                return cls(base / folder, read_record(base / folder / "store.json").get("scale"))
        raise NotRun(
            f"{folder}: no results here. Copy the results/ folder of the lengen repository "
            "beside this notebook, or set `results` to where it is."
        )

    @classmethod
    def create(cls, folder: str | os.PathLike[str], scale: Scale | None = None) -> "Store":
        """Open the store in `folder`, making it if need be."""
        root = Path(folder).absolute()
        if not (root / "store.json").exists():
            write_record(root / "store.json", {"scale": scale})
        store = cls.open(root)
        if scale not in (None, store.scale):
            raise InputError(f"{folder}: holds results at scale {store.scale}, not {scale}")
        return store

    def has_table(self, name: str) -> bool:
        """Whether the table is stored whole."""
        return (self.root / "tables" / f"{name}.json").is_file()

    def record(self, name: str) -> dict[str, Any]:
        """A stored table's provenance, with `about` if it was stored with that."""
        if not self.has_table(name):
            raise NotRun(f"{self.root.name}: the table {name} has not been computed")
        return read_record(self.root / "tables" / f"{name}.json")

    def table(self, name: str) -> pd.DataFrame:
        """A stored table. Text columns stay text, so the word `0110` keeps its zero."""
        as_text = dict.fromkeys(self.record(name)["text_columns"], str)
        return pd.read_csv(self.root / "tables" / f"{name}.csv", converters=as_text)

    def put_table(
        self, name: str, table: pd.DataFrame, seconds: float, about: dict[str, Any] | None = None
    ) -> None:
        """Store a table with the time it took to compute, and `about` what it was computed for."""
        path = self.root / "tables" / f"{name}.csv"
        text = [c for c in table if any(isinstance(value, str) for value in table[c])]
        record = {"text_columns": text, **provenance(seconds)}
        path.with_suffix(".json").unlink(missing_ok=True)  # never an old record beside new rows
        write_atomic(path, table.to_csv(index=False, lineterminator="\n"))
        write_record(
            path.with_suffix(".json"), record | ({} if about is None else {"about": about})
        )


def resume(
    missing: Collection[Key],
    compute: Callable[[list[Key]], Generator[tuple[Key, Result | Failure], None, None]],
    keep: Callable[[dict[Key, Result]], object],
    progress: Callable[[int, int], object] = lambda ended, total: None,
    seconds_at_risk: float = 0,
) -> dict[Key, Failure]:
    """Compute the missing results, `keep` them as they finish, and return the failures.

    Where writing costs more than computing, results are kept together every `seconds_at_risk`.
    An error or Ctrl-C loses none that has finished, and a killed process only those.
    """
    failures, pending, kept_at = dict[Key, Failure](), dict[Key, Result](), time.monotonic()
    progress(0, len(missing))
    if not missing:
        return failures
    with closing(compute(list(missing))) as finished:
        try:
            for ended, (key, result) in enumerate(finished, 1):
                if isinstance(result, Failure):
                    failures[key] = result
                else:
                    pending[key] = result
                if pending and time.monotonic() >= kept_at + seconds_at_risk:
                    keep(pending)
                    pending, kept_at = {}, time.monotonic()
                progress(ended, len(missing))
        finally:
            if pending:
                keep(pending)
    return failures


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock at `path`, and name it if that means waiting.

    Where the file system has `flock`, a lock goes with its process, however that ends. Elsewhere
    it is the file itself, which a killed run leaves behind, and no other host can tell it is stale.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(_SECONDS_IN_SILENCE)
    except Timeout:
        logging.getLogger(__name__).warning(
            "waiting for another run, which holds %s; if none is running, delete that file", path
        )
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def write_record(path: Path, record: dict[str, Any]) -> None:
    """Write a JSON object stamped with the format version."""
    write_atomic(path, json.dumps({"format": FORMAT, **record}, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    """Read what `write_record` wrote, refusing damaged files and later formats."""
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise Damaged(f"{path}: damaged JSON ({error})") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(f"{path}: not in result format {FORMAT}; a newer lengen may read it")
    return record


def provenance(seconds: float) -> dict[str, Any]:
    """Versions, hardware and time, with nothing that names a person or a path."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    packages = ("lengen", "numpy", "numba", "torch")
    return {
        "seconds": round(seconds, 2),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "processor": models[0] if models else platform.processor(),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in packages},
    }
