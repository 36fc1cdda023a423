"""Running one function over many jobs, in local processes or on a Dask cluster.

Jobs and results travel as pickled values and only the caller writes results, so workers need no
shared disk, and a worker that dies costs only the job it was running.
"""

import importlib.util
import logging
import os
import queue
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from lengen_core.errors import InputError
from lengen_core.garbage import collect_rarely

Job = TypeVar("Job")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(
    (
        "LOKY_MAX_CPU_COUNT",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "NUMEXPR_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)
"""The environment in which numerical libraries keep to one thread."""
ATTEMPTS = 3
"""How many local workers a job may take down before it counts as failed."""
CONNECT_SECONDS = 15
_IDLE_SECONDS = 120
"""After this a local worker ends, and the next job starts another."""
_KEPT: list[Any] = []


@dataclass(frozen=True)
class Failure:
    """Why a job has no result: one line, and the worker's traceback if there is one."""

    message: str
    traceback: str = ""


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    reuse: bool = False,
) -> Generator[tuple[Job, Result | Failure], None, None]:
    """Yield each job with `function(job)`, or with a `Failure`, in the order they finish.

    Jobs run in `workers` local processes of one thread each (by default one per core), or on the
    Dask cluster at `scheduler`. `jobs` is read only as workers come free. A job whose worker dies
    is run again. Ctrl-C, or closing the generator, stops the local workers.

    With `reuse`, idle workers also serve later calls, which saves seconds of importing. They keep
    the folder, the environment and the modules that they started with.
    """
    check_workers(workers, scheduler)
    waiting = iter(jobs)
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    running: dict[Any, tuple[Job, int]] = {}
    pool = _Cluster(function, scheduler) if scheduler else _Processes(function, workers, reuse)
    with closing(pool):

        def start(job: Job, attempt: int) -> None:
            future = pool.submit(job)
            running[future] = job, attempt
            future.add_done_callback(finished.put)

        def fill() -> None:
            for job in islice(waiting, max(pool.capacity() - len(running), 0)):
                start(job, 1)

        fill()
        while running:
            try:
                future = finished.get(timeout=1)
            except queue.Empty:
                fill()
                continue
            job, attempt = running.pop(future)
            try:
                outcome = pool.result(future)
            except _WorkerDied:
                if attempt < pool.attempts:
                    start(job, attempt + 1)
                    continue
                outcome = Failure("its worker died at every attempt; did it run out of memory?")
            fill()
            yield job, outcome


def check_workers(workers: int | None, scheduler: str | None) -> None:
    """Refuse a choice of workers that `run_jobs` would refuse."""
    if workers is not None and scheduler:
        raise InputError("give a number of local processes or a scheduler, not both")
    if workers is not None and workers < 1:
        raise InputError(f"the number of processes must be at least 1, not {workers}")
    if scheduler:
        if not importlib.util.find_spec("distributed"):
            raise InputError("a scheduler needs Dask; install lengen's extra cluster")
        from distributed.comm.addressing import get_address_host_port

        try:
            port = get_address_host_port(scheduler)[1]
        except NotImplementedError:  # a transport without ports
            return
        except (ValueError, ImportError):
            port = 0
        if not 0 < port < 1 << 16:
            raise InputError(f"{scheduler}: not a scheduler's address, which is tcp://HOST:PORT")


def connect(scheduler: str) -> Any:
    """A client of the Dask scheduler at this address."""
    from distributed import Client

    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers ({error})") from None


def _guarded(job: Job, function: Callable[[Job], Result]) -> Result | Failure:
    try:
        return function(job)
    except (Exception, SystemExit) as error:
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return Failure(kind + " ".join(str(error).split()), "".join(traceback.format_exception(error)))


class _WorkerDied(Exception):
    pass


class _Processes:
    """An executor for each process, since an executor that loses one process drops all its jobs.

    loky sends lambdas and a notebook's functions, and sets a worker's environment before it starts.
    """

    attempts = ATTEMPTS

    def __init__(self, function: Callable[[Any], object], workers: int | None, reuse: bool) -> None:
        from joblib import cpu_count

        self.size: int = cpu_count() if workers is None else workers
        self.function = function
        self.idle: list[Any] = _KEPT if reuse else []
        self.busy: dict[Any, Any] = {}
        # loky warns when it replaces a worker whose memory has grown, although no job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", module=r".*\.loky\.")

    def capacity(self) -> int:
        return self.size

    def submit(self, job: object) -> Any:
        from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

        if not self.idle:
            follow = partial(_follow, os.getpid())
            self.idle.append(
                ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, initializer=follow, env=ONE_THREAD)
            )
        try:
            future = self.idle[-1].submit(_guarded, job, self.function)
        except BrokenProcessPool:  # it died while idle
            self.idle.pop().shutdown()
            return self.submit(job)
        self.busy[future] = self.idle.pop()
        return future

    def result(self, future: Any) -> Any:
        from joblib.externals.loky.process_executor import TerminatedWorkerError

        executor, error = self.busy.pop(future), future.exception()
        if error is None:
            self.idle.append(executor)
            return future.result()
        executor.shutdown(kill_workers=True)
        if isinstance(error, TerminatedWorkerError):
            raise _WorkerDied
        return _failure(error)

    def close(self) -> None:
        for executor in self.busy.values():
            executor.shutdown(kill_workers=True)
        for executor in self.idle if self.idle is not _KEPT else ():
            executor.shutdown()


def _follow(driver: int) -> None:
    """Leave Ctrl-C to the driver, and end this worker if the driver is killed."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    collect_rarely()
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=watch, daemon=True).start()


class _Cluster:
    """A Dask scheduler, which itself gives a dead worker's job to another."""

    attempts = 1

    def __init__(self, function: Callable[[Any], object], address: str) -> None:
        self.address, self.threads, self.counted = address, 0, -float("inf")
        self.client = connect(address)
        # The function may carry data, so it is a task of its own and reaches each worker once.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self.function = self.client.submit(lambda: function, key=_key("function"))

    def capacity(self) -> int:
        """Two jobs for each thread, so none waits and an adaptive cluster sees a queue."""
        if self.client.status != "running":
            raise self._lost()
        if time.monotonic() > self.counted + 2:
            try:
                threads = sum(self.client.nthreads().values())
            except OSError:
                raise self._lost() from None
            if not threads and (self.threads or self.counted < 0):
                logging.getLogger(__name__).warning("%s has no workers; waiting", self.address)
            self.threads, self.counted = threads, time.monotonic()
        return max(2 * self.threads, 4)

    def submit(self, job: object) -> Any:
        return self.client.submit(partial(_guarded, job), self.function, key=_key("job"))

    def result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            raise _WorkerDied from None
        except Exception as error:
            if future.cancelled() or self.client.status != "running":
                raise self._lost() from None
            return _failure(error)
        finally:
            future.release()

    def _lost(self) -> ConnectionError:
        logging.getLogger("distributed.client").addFilter(_not_a_traceback)
        return ConnectionError(f"{self.address}: lost the scheduler; run again to resume")

    def close(self) -> None:
        self.client.close()


def _not_a_traceback(record: logging.LogRecord) -> bool:
    """Dask logs its abandoned attempt to reconnect at length, which says no more than we do."""
    return not record.exc_info


def _key(kind: str) -> str:
    return f"lengen_{kind}-{os.urandom(16).hex()}"
