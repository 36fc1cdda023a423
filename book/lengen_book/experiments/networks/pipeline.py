"""Training, measuring and proving whatever some settings lack, resumably.

A job carries all it needs and returns all it made, so workers need no shared disk.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from lengen_book.experiments.networks import auditing
from lengen_core.certificates import verify
from lengen_core.errors import InputError
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.specification import Specification
from lengen_core.rnn import dynamics, sampling
from lengen_core.rnn.network import GATES, Network
from lengen_core.rnn.training.devices import KERNEL, resolve_device
from lengen_core.rnn.training.kernel import Stream
from lengen_core.runs import measuring
from lengen_core.runs.networks import NetworkFolder, Outcome
from lengen_core.runs.pool import run_jobs
from lengen_core.runs.progress import Meter
from lengen_core.runs.recording import measured
from lengen_core.runs.restarts import NO_HURRY
from lengen_core.runs.setting import Setting
from lengen_core.runs.store import Store, resume
from lengen_core.runs.training import outcomes

_GROUP = {"cpu": 5, "reference": 50, "cuda": 256}
"""Seeds to a job: PyTorch gains from a wide batch of them, and the kernel does not."""
_VERSIONS = {"measures": measuring.VERSION, "verdicts": auditing.VERSION, "ways": 1}
UNIFORM_WORDS, UNIFORM_LENGTH = 1024, 200
_EFFORT = 0.3

Rows = dict[str, dict[int, dict[str, Any]]]
"""By stage, then by seed."""


@dataclass(frozen=True, eq=False)
class Job:
    """Some seeds of one setting, and the stages that each still lacks."""

    setting: Setting
    target: DFA | None
    stages: dict[int, list[str]]
    weights: dict[int, bytes]
    """Of the seeds that are trained already."""
    audits: dict[int, dict[str, Any]] = field(default_factory=dict)
    """Of the seeds that are audited already."""
    device: str = KERNEL


def work(job: Job) -> tuple[dict[int, Outcome], Rows]:
    """Train, measure and audit, without touching a disk."""
    untrained = [seed for seed in job.stages if seed not in job.weights]
    trained = dict(outcomes(job.setting, untrained, job.device)) if untrained else {}
    rows: Rows = defaultdict(dict)
    for seed, weights in (job.weights | {s: w for s, (w, _) in trained.items() if w}).items():
        network = job.setting.load(weights)
        if "measures" in job.stages[seed]:
            rows["measures"][seed] = measured(job.setting, network, job.target)
        if "verdicts" in job.stages[seed] and job.target:
            rows["verdicts"][seed] = auditing.audited(job.setting, network, job.target)
        if "ways" in job.stages[seed] and job.target:
            audit = rows["verdicts"].get(seed) or job.audits.get(seed)
            rows["ways"][seed] = _ways(job.setting, network, job.target, audit)
    return trained, rows


def _ways(
    setting: Setting, network: Network, target: DFA, audit: dict[str, Any] | None
) -> dict[str, Any]:
    """The three ways to be wrong, and how many uniform words meet an error at some prefix."""
    shape, first = (UNIFORM_LENGTH, UNIFORM_WORDS), auditing.first_length(setting)
    words = np.random.default_rng(0).integers(len(target.alphabet), size=shape, dtype=np.uint8)
    wrong = (Stream(network, UNIFORM_WORDS).read(words) > 0) != sampling.labels(target, words)
    row = {"version": _VERSIONS["ways"], **auditing.ways_wrong(setting, network, target, audit)}
    if "forgot" in row:
        kept = row["forgot"] == row["missed"] == "proved" and first == 1
        row["after_pattern"] = "proved" if kept else _after_pattern(network, target, first)
    return row | {"wrong_words": int(wrong[first - 1 :].any(0).sum())}


def _after_pattern(network: Network, target: DFA, first: int) -> str:
    """The verdict on accepting every word that starts with the shortest match, such as 1^k."""
    word = dynamics.reference_word(target).tolist()

    def step(read: int, symbol: int) -> int:
        return read if read in (-1, len(word)) else read + 1 if symbol == word[read] else -1

    required = explore(target.alphabet, 0, step, lambda read: read == len(word))
    anything = explore(target.alphabet, 0, lambda *_: 0, lambda _: True)
    claim = Specification(required, anything)
    return verify(network, claim, min_length=first, timeout=NO_HURRY, effort=_EFFORT).verdict


def lacking(
    folder: NetworkFolder, seeds: Sequence[int], audit: bool = True
) -> dict[int, list[str]]:
    """The stages that each unfinished seed lacks, `training` among them."""
    later = list(_VERSIONS) if audit and folder.setting.dfa else ["measures"]
    untrained = set(folder.untrained(seeds))
    absent = {stage: set(folder.lacking(stage, _VERSIONS[stage], seeds)) for stage in later}
    stages = {
        seed: ["training", *later] if seed in untrained else [x for x in later if seed in absent[x]]
        for seed in seeds
    }
    return {seed: wanted for seed, wanted in stages.items() if wanted}


def jobs_for(
    folder: NetworkFolder,
    target: DFA | None,
    seeds: Sequence[int],
    device: str = KERNEL,
    audit: bool = True,
) -> Iterator[Job]:
    """The jobs that would finish these seeds, with or without the prover's verdicts."""
    if not (stages := lacking(folder, seeds, audit)):
        return
    audits, todo = folder.read("verdicts").to_dict("index"), list(stages)
    if not device.startswith("cuda"):  # that may be a worker's, and unknown here
        device = resolve_device(device, len(todo), folder.setting.backend == KERNEL)
    size = _GROUP[device.partition(":")[0]]
    for first in range(0, len(todo), size):
        group = todo[first : first + size]
        weights = {s: folder.weights(s).read_bytes() for s in group if "training" not in stages[s]}
        later = {s: [stage for stage in stages[s] if stage != "training"] for s in group}
        known = {seed: audits[seed] for seed in weights if seed in audits}
        yield Job(folder.setting, target, later, weights, known, device)


def run(store: Store, jobs: Sequence[Job], scheduler: str | None = None) -> None:
    """Do the jobs, and keep each one's weights and rows as it finishes.

    PyTorch's take longest and then those of gated cells, so they start first and no core waits.
    """
    jobs = sorted(jobs, key=lambda job: (job.device == KERNEL, -GATES[job.setting.cell]))

    def keep(finished: dict[Job, tuple[dict[int, Outcome], Rows]]) -> None:
        for job, (trained, stages) in finished.items():
            folder = NetworkFolder(store, job.setting)
            folder.keep(trained)
            for stage, rows in stages.items():
                folder.add(stage, rows)

    on_gpu = not scheduler and any(job.device.startswith("cuda") for job in jobs)
    workers = 1 if on_gpu else None
    compute = partial(run_jobs, work, workers=workers, scheduler=scheduler, reuse=not on_gpu)
    meter = Meter("groups of networks", store.root / "progress.log")
    for job, failure in (failures := resume(jobs, compute, keep, meter)).items():
        first = f"{job.setting.name}: {failure.message}"
        raise InputError(f"{len(failures)} jobs failed and the rest are kept; first, {first}")
