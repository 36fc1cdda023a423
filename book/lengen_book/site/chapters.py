"""Executing the chapters with papermill: to fill a store, or to read one."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from threading import Event
from typing import Any, TypeVar

import papermill
from jupyter_client.manager import KernelManager
from nbclient.exceptions import DeadKernelError
from papermill.iorw import local_file_io_cwd

from lengen_book.experiments import plans
from lengen_book.experiments.cache import REPRODUCING, STORED_ONLY
from lengen_book.figures.display import CHAPTER
from lengen_core.errors import InputError
from lengen_core.runs.store import Store

NOTEBOOKS = Path("notebooks")
Job = TypeVar("Job")

COLLECT_RARELY = "import lengen_core.garbage; lengen_core.garbage.collect_rarely()"
_KERNEL_OPTIONS = [
    "--HistoryManager.hist_file=:memory:",
    f"--IPKernelApp.exec_lines={COLLECT_RARELY}",
]
_SECONDS_TO_START, _SECONDS_TO_FORGET = 120, 30
PAPERS_OWN = (
    *("paper-tables", "regular-languages", "interpolator", "length-complexity", "grammars"),
    *("crasp", "crasp-one-layer", "crasp-polytopes", "crasp-witnesses", "crasp-length"),
)
"""The chapters with the papers' own tables and figures, the longest first."""
_LONGEST = ("benchmarks", "learnability", "your-model")
"""These keep one core busy for longest, and some of their searches end by the clock."""
_EARLY = ("puzzle", "mechanism", "recipe")
_FILLER = "multiverse"
"""It shares no network, so it runs beside the chapters that come after `_EARLY`."""
_COMPILES_PROVER = "proofs"
"""It is read first. In its place, its neighbour would compile the same code at the same time."""


def rounds(names: Sequence[str]) -> list[list[Sequence[str]]]:
    """The order of work. A round has chains, which run two at a time, each chapter after the last.

    A chapter of `sizes.yml` takes one core, and each other one all that are free. Those that share
    networks form a chain, and other work runs beside it, to take a core that it leaves idle.
    """
    alone = [n for n in dict.fromkeys([*_LONGEST, *plans.chapters()]) if n not in PAPERS_OWN]
    late = [name for name in names if name not in (*PAPERS_OWN, *alone, *_EARLY, _FILLER)]
    planned: list[list[Sequence[str]]] = [
        [[name] for name in PAPERS_OWN],
        [*([name] for name in alone), _EARLY],
        [late, [_FILLER]],
    ]
    return [[[name for name in chain if name in names] for chain in chains] for chains in planned]


def compute_chapters(
    names: Sequence[str],
    store: Store,
    folder: Path,
    scheduler: str | None = None,
    running: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Fill a store. Each chapter is executed within `running(name)`."""

    def run(chain: Sequence[str], kernel: KernelManager) -> None:
        for name in chain:
            with running(name):
                _execute(name, store, folder, kernel, scheduler=scheduler)

    _on_two_kernels(run, rounds(names), stored_only=False)


def read_chapters(names: Sequence[str], store: Store, folder: Path, out: Path) -> None:
    """Run chapters on a store that must hold all they need. Each writes only to `out/NAME`."""

    def run(name: str, kernel: KernelManager) -> None:
        shutil.rmtree(out / name, ignore_errors=True)
        _execute(name, store, folder, kernel, out / name)
        if made := [*(out / name).rglob("*.safetensors"), *(out / name).glob("tables/*.json")]:
            raise InputError(
                f"chapter {name} had to compute {made[0]}, which {store.root.name}/ lacks; "
                "make reproduce computes everything"
            )

    _on_two_kernels(run, [sorted(names, key=_COMPILES_PROVER.__ne__)], stored_only=True)


def _on_two_kernels(
    run: Callable[[Job, KernelManager], None],
    batches: Sequence[Sequence[Job]],
    *,
    stored_only: bool,
) -> None:
    """Starting a kernel and importing costs more than most chapters then do, so two serve all."""

    def on_one(job: Job) -> None:
        if not stop.is_set():
            kernel = idle.get()
            try:
                run(job, kernel)
            except BaseException:
                stop.set()
                raise
            idle.put(kernel)

    idle, stop = SimpleQueue[KernelManager](), Event()
    # The kernels stop before the pool is awaited, so a failure or Ctrl-C ends the other chapter.
    with (
        local_file_io_cwd(),  # a global of papermill's, which two threads would restore wrongly
        ThreadPoolExecutor(2) as pool,
        _kernel(stored_only) as one,
        _kernel(stored_only) as two,
    ):
        idle.put(one)
        idle.put(two)
        try:
            for jobs in batches:
                for ended in as_completed([pool.submit(on_one, job) for job in jobs]):
                    ended.result()
        finally:
            stop.set()


@contextmanager
def _kernel(stored_only: bool) -> Iterator[KernelManager]:
    kernel = KernelManager(client_class="jupyter_client.asynchronous.AsyncKernelClient")
    settings = os.environ | {"OMP_NUM_THREADS": "1"}
    settings |= {STORED_ONLY: "1" * stored_only, REPRODUCING: "1" * (not stored_only)}
    with tempfile.TemporaryDirectory() as sockets:
        kernel.transport, kernel.ip = "ipc", f"{sockets}/kernel"
        kernel.start_kernel(env=settings, extra_arguments=_KERNEL_OPTIONS)
        try:
            yield kernel
        finally:
            kernel.shutdown_kernel(now=sys.exception() is not None)


def _execute(
    name: str,
    store: Store,
    folder: Path,
    kernel: KernelManager,
    out: Path | None = None,
    scheduler: str | None = None,
) -> float:
    """The kernel first forgets the last chapter. Progress and warnings go to the terminal."""
    notebook, page = NOTEBOOKS / f"{name}.ipynb", folder / f"{name}.ipynb"
    folder.mkdir(parents=True, exist_ok=True)
    started, client = time.perf_counter(), kernel.blocking_client()
    client.start_channels()
    client.wait_for_ready(_SECONDS_TO_START)
    forget = f"__import__('os').environ[{CHAPTER!r}] = {name!r}; get_ipython().reset()"
    client.execute(forget, silent=True, reply=True, timeout=_SECONDS_TO_FORGET)
    client.stop_channels()
    quiet = {"progress_bar": False, "request_save_on_cell_execute": False}
    values = _parameters(notebook, store, out, scheduler)
    try:
        papermill.execute_notebook(
            notebook, page, values, km=kernel, stderr_file=_Terminal(name), **quiet
        )
    except (papermill.PapermillExecutionError, DeadKernelError) as error:
        if kernel.has_kernel:  # or else it was stopped for another's fault
            print(error, file=sys.stderr)
        raise InputError(f"{notebook}: failed as shown above and in {page}") from None
    _tidy(page, seconds := time.perf_counter() - started)
    return seconds


@dataclass(frozen=True)
class _Terminal:
    """A file whose lines are shown after a chapter's name."""

    chapter: str

    def write(self, text: str) -> None:
        for line in filter(str.strip, text.splitlines()):
            print(f"  {self.chapter}: {line.rstrip()}", file=sys.stderr)

    def flush(self) -> None:
        sys.stderr.flush()


def seconds_of(page: Path) -> float:
    """How long an executed chapter took."""
    return float(json.loads(page.read_bytes())["metadata"]["seconds"])


def _parameters(
    notebook: Path, store: Store, out: Path | None, scheduler: str | None
) -> dict[str, Any]:
    offered = {"results": os.path.relpath(store.root), "out": os.path.relpath(out or store.root)}
    offered |= {"scheduler": scheduler} if scheduler else {}
    declared = papermill.inspect_notebook(str(notebook))
    values: dict[str, Any] = {key: value for key, value in offered.items() if key in declared}
    if notebook.stem in plans.chapters():
        values |= plans.sizes(notebook.stem, store.scale)
    return values


def _tidy(path: Path, seconds: float) -> None:
    """Record the time taken, and drop from the page what went to the terminal."""
    print(f"chapter {path.stem}: {seconds:.0f} s", flush=True)
    notebook = json.loads(path.read_bytes())
    del notebook["metadata"]["papermill"]
    notebook["metadata"]["seconds"] = seconds
    for cell in notebook["cells"]:
        if "outputs" in cell:
            cell["outputs"] = [o for o in cell["outputs"] if o.get("name") != "stderr"]
    path.write_text(json.dumps(notebook, indent=1), encoding="utf-8")
