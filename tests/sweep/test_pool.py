"""The executor, in local processes."""

import os
import signal
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import psutil
import pytest

from lengen_core.errors import InputError
from lengen_core.runs.pool import Failure, run_jobs


def test_every_job_gets_its_result_or_its_failure():
    outcomes = dict(run_jobs(lambda n: 12 // n, range(5), workers=2))
    failure = outcomes.pop(0)
    assert outcomes == {1: 12, 2: 6, 3: 4, 4: 3}
    assert failure.message.startswith("ZeroDivisionError") and "<lambda>" in failure.traceback


def test_workers_keep_to_one_thread(monkeypatch):
    def threads(_):
        import joblib

        return os.environ["OMP_NUM_THREADS"], joblib.cpu_count()

    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert list(run_jobs(threads, [0], workers=1)) == [(0, ("1", 1))]


def test_a_killed_worker_costs_only_its_own_job(tmp_path):
    def work(name):
        mark = Path(tmp_path, name)
        first = not mark.exists()
        mark.touch()
        if name == "always" or (name == "once" and first):
            os.kill(os.getpid(), signal.SIGKILL)
        return first

    outcomes = dict(run_jobs(work, ["a", "once", "always", "b"], workers=2))
    assert isinstance(outcomes.pop("always"), Failure)
    assert outcomes == {"a": True, "once": False, "b": True}


def test_jobs_are_read_lazily_and_closing_stops_the_workers():
    def work(n):
        time.sleep(600 * bool(n))
        return os.getpid()

    jobs = count()
    with closing(run_jobs(work, jobs, workers=2)) as outcomes:
        _, worker = next(outcomes)
    assert next(jobs) == 3
    assert not psutil.pid_exists(worker)


def test_a_result_that_cannot_travel_is_a_failure():
    ((_, outcome),) = run_jobs(lambda n: (i for i in range(n)), [1], workers=1)
    assert "pickle" in outcome.message


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 1, "scheduler": "unused"}])
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError):
        list(run_jobs(abs, [1], **options))


def test_a_worker_serves_a_later_call_only_if_both_reuse_and_is_replaced_if_it_died():
    def worker(**options):
        return next(pid for _, pid in [*run_jobs(lambda _: os.getpid(), [0], **options)])

    first = worker(reuse=True)
    assert worker(reuse=True) == first != worker()
    os.kill(first, signal.SIGKILL)
    assert psutil.pid_exists(worker(reuse=True))
