"""A sweep's folder.

`runs/NAME/` holds `notebook.ipynb`, the files written to `out/`, and `run.json`. That is written
last, so a run is finished exactly when it is there. `failed/NAME.ipynb` is a failed run as far as
it got. `table.csv` is made from the finished runs and can always be made again.
"""

import csv
import io
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.files import require_writable, write_atomic
from lengen_core.languages.formats.text import as_text_cell
from lengen_core.runs.store import Damaged, locked, read_record, write_record
from lengen_core.sweep.execution import Executed
from lengen_core.sweep.grid import OUT, Grid, Parameters
from lengen_core.sweep.reporting import Row


@dataclass(frozen=True)
class Folder:
    """The folder given as `--out`."""

    root: Path

    @property
    def table(self) -> Path:
        """Where the table lies."""
        return self.root / "table.csv"

    def check(self) -> None:
        """Refuse a folder in which a sweep would overwrite what it did not write, or cannot."""
        taken = [name for name in ("table.csv", "runs", "failed") if (self.root / name).exists()]
        if taken and not (self.root / "sweep.json").exists():
            raise InputError(f"{self.root}: holds {taken[0]} but no sweep; choose another folder")
        for name in ("table.csv", ".sweep.lock", "runs", "failed"):
            require_writable(self.root / name, folder="." not in name)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other sweeps waiting."""
        with locked(self.root / ".sweep.lock"):
            if not (self.root / "sweep.json").exists():
                write_record(self.root / "sweep.json", {})
            yield

    def rows(self, name: str) -> list[Row] | None:
        """A finished run's rows; None if it is missing or damaged, and so must be run."""
        path = self.root / "runs" / name / "run.json"
        try:
            rows = read_record(path).get("rows")
        except (FileNotFoundError, Damaged):
            return None
        return (
            rows if isinstance(rows, list) and path.with_name("notebook.ipynb").exists() else None
        )

    def keep(self, name: str, parameters: Parameters, run: Executed) -> None:
        """Store a finished run."""
        folder = self.root / "runs" / name
        shutil.rmtree(folder, ignore_errors=True)
        for file, content in run.files.items():
            write_atomic(folder / OUT / file, content)
        write_atomic(folder / "notebook.ipynb", run.notebook)
        record = {"parameters": parameters, "rows": run.rows, "provenance": run.provenance}
        write_record(folder / "run.json", record)
        (self.root / "failed" / f"{name}.ipynb").unlink(missing_ok=True)

    def keep_failed(self, name: str, notebook: str) -> Path:
        """Store a failed run's notebook."""
        return write_atomic(self.root / "failed" / f"{name}.ipynb", notebook)

    def write_table(self, grid: Grid, finished: Mapping[str, list[Row]]) -> None:
        """Write the rows in the grid's order, each after its run's name and parameters."""
        named = dict.fromkeys(name for parameters in grid.runs.values() for name in parameters)
        usual = {name: grid.notebook.defaults.get(name) for name in named}
        table = [
            _joined(_joined({"run": name}, usual | parameters, "parameter"), row, "reported")
            for name, parameters in grid.runs.items()
            for row in finished.get(name, ())
        ]
        columns = dict.fromkeys(["run", *named, *(column for row in table for column in row)])
        writer = csv.writer(stream := io.StringIO(), lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in table)
        write_atomic(self.table, stream.getvalue())


def _joined(row: Row, more: Row, suffix: str) -> Row:
    """Where a name already has another value, the newcomer's column gets a suffix."""
    return row | {
        name if row.get(name) in (None, value) else f"{name}_{suffix}": value
        for name, value in more.items()
    }


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text_cell(value)
    return json.dumps(value) if isinstance(value, list | dict) else value
