"""The training stage: train the seeds that a setting's folder lacks."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any

from lengen_core.rnn.saving import weights_bytes
from lengen_core.rnn.training.devices import KERNEL, resolve_device
from lengen_core.rnn.training.recipes import Restarting
from lengen_core.rnn.training.train import Progress, train
from lengen_core.runs.networks import SECONDS_AT_RISK, NetworkFolder, Outcome
from lengen_core.runs.restarts import Attempted, train_proved
from lengen_core.runs.setting import Setting
from lengen_core.runs.store import resume

Report = Callable[[Attempted], object]


def outcomes(
    setting: Setting,
    seeds: Sequence[int],
    device: str | None = None,
    jobs: int | None = 1,
    progress: Progress = lambda epochs: None,
    report: Report = lambda best: None,
) -> Generator[tuple[int, Outcome], None, None]:
    """Train seeds without touching a disk, so that any machine can do it."""
    place = resolve_device(device or setting.backend, len(seeds), setting.backend == KERNEL)
    options: dict[str, Any] = {
        "cell": setting.cell,
        "hidden": setting.hidden,
        "train_length": setting.train_length,
        "seeds": seeds,
        "device": place,
        "jobs": jobs,
        "progress": progress,
    }
    run: Any = train
    if isinstance(setting.recipe, Restarting):
        run, options["report"] = train_proved, report
    for trained in run(setting.task, setting.recipe, **options):
        weights = None if trained.network is None else weights_bytes(trained.network)
        row = {"status": "trained" if weights else "failed", "seconds": round(trained.seconds, 3)}
        if (backend := place.partition(":")[0]) != setting.backend:
            row["trained_on"] = backend
        if isinstance(trained, Attempted):
            row |= {"attempts": trained.attempts, "task_verdict": trained.verification.verdict}
        yield trained.seed, Outcome(weights, row)


def train_missing(
    folder: NetworkFolder,
    seeds: Iterable[int],
    device: str,
    jobs: int | None = None,
    progress: Progress = lambda epochs: None,
    report: Report = lambda best: None,
) -> None:
    """Train and store the seeds that are missing. `device` matters if it is auto or cuda:N."""
    place = device if ":" in device or device == "auto" else None
    resume(
        folder.untrained(seeds),
        lambda missing: outcomes(folder.setting, missing, place, jobs, progress, report),
        folder.keep,
        seconds_at_risk=SECONDS_AT_RISK,
    )
