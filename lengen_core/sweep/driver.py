"""Planning a sweep, handing its runs to workers, and storing each as it comes back."""

import importlib.util
import math
import tempfile
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.files import require_writable
from lengen_core.languages.formats.text import FilePath
from lengen_core.runs.pool import Failure, check_workers, connect, run_jobs
from lengen_core.runs.store import resume
from lengen_core.sweep import inputs
from lengen_core.sweep.execution import Executed, Runner
from lengen_core.sweep.folder import Folder
from lengen_core.sweep.grid import OUT, Grid, Parameters, read_grid
from lengen_core.sweep.reporting import Row


@dataclass(frozen=True)
class FailedRun:
    """A run that failed, why, and its notebook as far as it got (None if its worker died)."""

    parameters: Parameters
    error: str
    notebook: Path | None


@dataclass(frozen=True)
class Summary:
    """How many runs were `done` now and `skipped` as finished before, and those that `failed`.

    `pending` has the parameters of the runs that a dry run would have started.
    """

    done: int
    skipped: int
    failed: list[FailedRun]
    pending: list[Parameters]
    table: Path


def sweep(
    grid: FilePath,
    out: FilePath,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
    progress: Callable[[int, int], object] = lambda ended, total: None,
) -> Summary:
    """Run a grid file's notebook for each setting that the folder `out` lacks.

    Runs go to `jobs` local processes (by default one per core) or to the Dask `scheduler`, and
    each may take `timeout` seconds. `progress` is told how many have ended, of how many to run.
    A dry run refuses whatever the real one would, and starts and writes nothing.
    """
    check_workers(jobs, scheduler)
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
    plan, folder = read_grid(grid), Folder(Path(out))
    require_writable(out, folder=True)
    folder.check()
    if not scheduler and not all(map(importlib.util.find_spec, ("papermill", "ipykernel"))):
        raise InputError("a sweep needs papermill and ipykernel; install lengen's extra cluster")
    if dry_run:
        finished, todo = _survey(plan, folder)
        if scheduler and todo:
            _to_send(plan, todo)
            connect(scheduler).close()
        return Summary(0, len(finished), [], list(todo.values()), folder.table)
    with folder.held():
        finished, todo = _survey(plan, folder)
        skipped, failed = len(finished), dict[str, FailedRun]()

        def keep(runs: dict[str, Executed]) -> None:
            for name, run in runs.items():
                if run.error is None:
                    folder.keep(name, todo[name], run)
                    finished[name] = run.rows
                else:
                    kept = folder.keep_failed(name, run.notebook)
                    failed[name] = FailedRun(todo[name], run.error, kept)

        try:
            lost = resume(todo, partial(_execute, plan, jobs, scheduler, timeout), keep, progress)
        finally:
            folder.write_table(plan, finished)
    failed |= {name: FailedRun(todo[name], why.message, None) for name, why in lost.items()}
    return Summary(len(finished) - skipped, skipped, list(failed.values()), [], folder.table)


def _survey(plan: Grid, folder: Folder) -> tuple[dict[str, list[Row]], dict[str, Parameters]]:
    """The finished runs' rows, and the other runs' parameters."""
    finished = {name: rows for name in plan.runs if (rows := folder.rows(name)) is not None}
    return finished, {name: run for name, run in plan.runs.items() if name not in finished}


def _to_send(plan: Grid, todo: dict[str, Parameters]) -> inputs.Files:
    """The files that a cluster's workers need."""
    settings = (plan.notebook.defaults | parameters for parameters in todo.values())
    values = (value for whole in settings for name, value in whole.items() if name != OUT)
    return inputs.pack([*plan.files, *values])


def _execute(
    plan: Grid,
    jobs: int | None,
    scheduler: str | None,
    timeout: float | None,
    names: list[str],
) -> Generator[tuple[str, Executed | Failure], None, None]:
    todo = {name: plan.runs[name] for name in names}
    # The driver owns local workers' scratch space, since a stopped worker cannot clear its own.
    with tempfile.TemporaryDirectory(prefix="lengen", ignore_cleanup_errors=True) as scratch:
        runner = Runner(plan.notebook, timeout, Path.cwd(), scratch)
        if scheduler:
            runner = Runner(plan.notebook, timeout, files=_to_send(plan, todo))
        with closing(run_jobs(runner, todo.items(), workers=jobs, scheduler=scheduler)) as runs:
            yield from ((name, run) for (name, _), run in runs)
