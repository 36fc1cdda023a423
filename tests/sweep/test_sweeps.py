"""Sweeps that really run, locally and on a Dask cluster on loopback, and what interrupts them."""

import csv
import errno
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import dask
import dask_jobqueue.local
import nbformat
import psutil
import pytest

from lengen_core.errors import InputError
from lengen_core.runs.pool import run_jobs
from lengen_core.sweep import sweep
from lengen_core.sweep.grid import read_grid


def table():
    return list(csv.DictReader(Path("sweep/table.csv").read_text().splitlines()))


def assert_whole(grid):
    """The folder is what an uninterrupted sweep of the lab's notebook leaves."""
    runs = {name: run["n"] for name, run in read_grid(grid).runs.items()}
    expected = "".join(f"{name},{n},{n * n},1\n" for name, n in runs.items())
    assert Path("sweep/table.csv").read_text() == "run,n,square,threads\n" + expected
    for name, n in runs.items():
        assert Path("sweep/runs", name, "out/made.txt").read_text() == "0" * n
        notebook = nbformat.read(Path("sweep/runs", name, "notebook.ipynb"), 4)
        assert notebook.metadata.papermill.parameters.n == n
        assert all(cell.execution_count for cell in notebook.cells)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_failure_is_listed_and_only_it_runs_again(lab):
    grid = lab.grid("grid: {n: [1, 2]}")
    Path("fail-1").touch()
    driver = lab.start("--jobs", "1", "--json")
    printed, progress = driver.communicate(timeout=300)
    answer = json.loads(printed)
    assert (driver.returncode, answer["done"], answer["skipped"], answer["failed"]) == (1, 1, 0, 1)
    (failure,) = answer["failures"]
    assert (failure["parameters"], failure["error"]) == ({"n": 1}, "ValueError: no 1")
    assert "no 1" in Path(failure["notebook"]).read_text() and "1/2 runs" in progress
    assert [row["n"] for row in table()] == ["2"]

    Path("fail-1").unlink()
    summary = sweep(grid, "sweep", jobs=1)
    assert (summary.done, summary.skipped, summary.failed) == (1, 1, [])
    assert not Path(failure["notebook"]).exists()
    assert_whole(grid)

    next(Path("sweep").glob("runs/*/run.json")).write_text('{"format": 1, "ro')
    assert len(sweep(grid, "sweep", dry_run=True).pending) == 1


def test_a_killed_worker_a_killed_driver_and_ctrl_c_lose_nothing(lab):
    grid = lab.grid("grid: {n: [1, 2, 3]}")
    Path("hold-2").touch()
    Path("hold-3").touch()

    def start_number(count):
        return lab.until(lambda: lab.started()[count - 1 :])[0]

    driver = lab.start("--jobs", "1")
    os.kill(start_number(2)[2], signal.SIGKILL)
    assert start_number(3)[0] == 2
    driver.kill()
    assert lab.finished() == 1

    Path("hold-2").unlink()
    driver = lab.start("--jobs", "1")
    assert start_number(5)[0] == 3
    lab.until(lambda: lab.finished() == 2)
    os.killpg(driver.pid, signal.SIGINT)
    _, errors = driver.communicate(timeout=120)
    assert driver.returncode == 130 and "run again to resume" in errors
    assert "Traceback" not in errors
    assert [row["n"] for row in table()] == ["1", "2"]
    lab.until(lambda: all(gone(pid) for _, *pids in lab.started() for pid in pids))

    Path("hold-3").unlink()
    assert sweep(grid, "sweep", jobs=1).skipped == 2
    assert_whole(grid)


def test_a_full_disk_keeps_what_was_finished(lab, monkeypatch):
    def fsync(descriptor):
        if lab.finished():
            raise OSError(errno.ENOSPC, "No space left on device")

    grid = lab.grid("grid: {n: [1, 2]}")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        sweep(grid, "sweep", jobs=1)
    assert not list(Path("sweep").rglob("*.partial"))
    assert sweep(grid, "sweep", jobs=1).skipped == 1
    assert_whole(grid)


def test_a_second_sweep_on_one_folder_waits_and_repeats_nothing(lab):
    grid = lab.grid("grid: {n: [1]}")
    Path("hold-1").touch()
    first = lab.start("--json")
    lab.until(lab.started)
    second = lab.start("--json")
    assert ".sweep.lock; if none is running" in second.stderr.readline()
    Path("hold-1").unlink()
    answers = [json.loads(driver.communicate(timeout=300)[0]) for driver in (first, second)]
    assert [(a["done"], a["skipped"]) for a in answers] == [(1, 0), (0, 1)]
    assert_whole(grid)


def test_a_dead_kernel_and_an_endless_run_are_failures(lab):
    lab.notebook("import os, time\ntime.sleep(600) if n else os._exit(1)")
    assert "kernel died" in sweep(lab.grid("grid: {n: [0]}"), "sweep").failed[0].error
    assert sweep(lab.grid(""), "sweep", timeout=0.5).failed[0].error == "stopped after 0.5 s"


def test_reported_glued_and_trained_rows_reach_the_table(lab):
    lab.notebook(
        "import numpy, pandas\nfrom lengen_core.sweep import report\n"
        "from lengen_core.runs import record\n"
        "record(language=language, hidden=width, seeds='0:2', epochs=2, device='cpu', out=out)\n"
        "report(pandas.DataFrame({'n': [7]}), mean=numpy.float32(0.5), text='=1+1')\n"
        "scrap = {'name': 'glued', 'data': 3}\n"
        "display({'application/scrapbook.scrap.json+json': scrap}, raw=True)\n"
        "raise SystemExit(0)",
        "report(never=1)",
    )
    summary = sweep(lab.grid("parameters: {n: 1, language: contains:11, width: 4}"), "sweep")
    assert summary.failed == []
    *networks, reported = table()
    assert [(row["seed"], row["hidden"]) for row in networks] == [("0", "4"), ("1", "4")]
    assert len(list(Path("sweep").glob("runs/*/out/networks/*/*.safetensors"))) == 2
    wanted = {"n": "1", "n_reported": "7", "mean": "0.5", "text": "'=1+1", "glued": "3"}
    assert wanted.items() <= reported.items() and "seconds" not in reported


def test_networks_that_are_both_listed_and_reported_stand_once(lab):
    lab.notebook(
        "import pandas\nfrom lengen_core.sweep import report\n"
        "networks = pandas.DataFrame({'seed': range(table_seeds), 'accuracy': 0.5})\n"
        "networks.to_csv(f'{out}/rows.csv', index=False)\n"
        "report(networks)\nreport(mean=0.5)",
        parameters="table_seeds: int = 1\nout: str = 'runs'",
    )
    assert sweep(lab.grid("parameters: {table_seeds: 2}"), "sweep").failed == []
    assert [(row["seed"], row["mean"]) for row in table()] == [("0", ""), ("1", ""), ("", "0.5")]


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, working in a folder away from the sweep's."""
    home, processes = tmp_path_factory.mktemp("cluster"), []

    def start(kind, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *options]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))

    start("scheduler", "--port", "0")
    for _ in range(2):
        start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
    yield home / "scheduler.json", processes
    for process in processes:
        process.kill()
        process.wait()


def test_on_dask_files_travel_and_neither_a_lost_worker_nor_scheduler_loses_a_run(lab, cluster):
    file, (scheduler, *_) = cluster
    address = json.loads(lab.until(lambda: file.exists() and file.read_text()))["address"]
    Path("helper.py").write_text("HOME = 'sent'")
    Path("a.dot").write_text("sent")
    lab.notebook(
        "import helper, os\nassert open(language).read() == helper.HOME\n"
        "assert not os.path.exists('grid.yml')",
        nbformat.read("mine.ipynb", 4).cells[1].source,
        parameters="n = 1\nword = '0'\nlanguage = 'a.dot'\nout = 'results'",
    )
    grid = lab.grid("files: [helper.py]\ngrid: {n: [1, 2]}")
    Path("hold-1").touch()
    Path("hold-2").touch()
    driver = lab.start("--scheduler", address, "--json")
    first, second = lab.until(lambda: len(lab.started()) == 2 and lab.started())
    assert first[2] != second[2]
    os.kill(first[2], signal.SIGKILL)
    Path("hold-1").unlink()
    Path("hold-2").unlink()
    assert json.loads(driver.communicate(timeout=300)[0])["done"] == 2
    assert_whole(grid)

    Path("hold-3").touch()
    lab.grid("files: [helper.py]\ngrid: {n: [1, 2, 3]}")
    driver = lab.start("--scheduler", address)
    lab.until(lambda: lab.started()[-1][0] == 3)
    scheduler.kill()
    _, errors = driver.communicate(timeout=120)
    assert driver.returncode == 2 and "lost the scheduler" in errors and "Traceback" not in errors
    assert len(table()) == 2


def test_the_manuals_slurm_recipe_replaces_workers_that_retire(tmp_path):
    page = (Path(__file__).parents[2] / "book/manual/sweeps.md").read_text(encoding="utf-8")
    recipe = {}
    exec(re.search(r"```python\n(from dask_jobqueue.*?)```", page, re.DOTALL)[1], recipe)
    assert recipe["LIFETIME"][::2] == ["--lifetime", "--lifetime-stagger"]
    recipe["LIFETIME"][1::2] = "3s", "0s"

    def loopback(worker_extra_args, **job):
        here = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return dask_jobqueue.local.LocalCluster(
            **job,
            worker_extra_args=[*worker_extra_args, *here],
            scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path),
            nanny=False,
        )

    def work(n):
        """Job 1 outlasts the first worker that takes it."""
        if n == 1 and not (tmp_path / "cut").exists():
            (tmp_path / "cut").write_text(str(os.getpid()))
            time.sleep(5)
        return os.getpid()

    def run(grid, out, scheduler):
        return dict(run_jobs(work, range(3), scheduler=scheduler))

    recipe |= {"SLURMCluster": loopback, "sweep": run}
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "1s"}):
        workers = recipe["sweep_on_slurm"]("", "", recipe["CPU_JOB"], most_jobs=1)
    assert {type(worker) for worker in workers.values()} == {int} and len(workers) == 3
    assert workers[1] != int((tmp_path / "cut").read_text())


def test_an_address_where_no_scheduler_listens_is_bad_input(monkeypatch):
    monkeypatch.setattr("lengen_core.runs.pool.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours, pytest.raises(InputError, match="no Dask scheduler answers"):
        ours.bind(("127.0.0.1", 0))
        list(run_jobs(abs, [1], scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}"))
