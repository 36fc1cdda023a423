"""Training and measuring the multiverse's networks, of which only the rows are kept.

Settings that differ only after phase 1 share it: its state is copied, with Adam's, so each network
has the bits that training it alone would give.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from lengen_book.experiments.multiverse import protocol
from lengen_core.languages.dfa import DFA
from lengen_core.rnn import box, dynamics
from lengen_core.rnn.evaluation import accuracy, exhaustive_errors, survival
from lengen_core.rnn.margin import margin
from lengen_core.rnn.network import Network
from lengen_core.rnn.saving import NAMES
from lengen_core.rnn.training import kernel
from lengen_core.rnn.training.devices import KERNEL, resolve_device
from lengen_core.rnn.training.shapes import Shape
from lengen_core.runs import measuring
from lengen_core.runs.setting import DYCK, Setting
from lengen_core.runs.training import outcomes

Row = dict[str, Any]
_Trained = tuple[Setting, int, Network | None, Network | None]
"""A setting, a seed, and its network after the first phase and after the last."""
_GROUP = 5


@dataclass(frozen=True)
class Job:
    """Some seeds of settings that share their first phase."""

    settings: tuple[Setting, ...]
    seeds: tuple[int, ...]
    device: str = KERNEL


def jobs(wanted: Iterable[tuple[Setting, int]], device: str = KERNEL) -> list[Job]:
    """Networks, grouped so that no first phase is trained twice."""
    trunks: dict[str, dict[str, Setting]] = {}
    seeds: dict[str, dict[int, None]] = {}
    names: dict[str, str] = {}
    for setting, seed in wanted:
        if setting.name not in names:
            names[setting.name] = _first_phase(setting).name
        trunks.setdefault(names[setting.name], {})[setting.name] = setting
        seeds.setdefault(names[setting.name], {})[seed] = None
    found = []
    for trunk, settings in trunks.items():
        own = tuple(seeds[trunk])
        place = device if device.startswith("cuda") else resolve_device(device, len(own))
        size = _GROUP if place == KERNEL else len(own)
        groups = (own[first : first + size] for first in range(0, len(own), size))
        found += [Job(tuple(settings.values()), group, place) for group in groups]
    return found


def work(job: Job) -> list[Row]:
    """A row for each setting and seed. One that diverged has no measures."""
    rows, started = [], time.process_time()
    for setting, seed, before, network in (_shared if job.device == KERNEL else _apart)(job):
        row: Row = {"folder": setting.name, "seed": seed}
        if network and before and setting.dfa:
            row |= _dyck(network) if setting.language == DYCK else _measures(network, setting.dfa)
            if len(setting.recipe.phases) > 1:
                old, new = (
                    np.concatenate([getattr(n, a) for a in NAMES], None) for n in (before, network)
                )
                row["moved"] = float(np.linalg.norm(new - old) / np.linalg.norm(old))
                row["margin_before"] = margin(before, setting.dfa).value
        rows.append(row | {"seconds": time.process_time() - started})
        started = time.process_time()
    return rows


def _first_phase(setting: Setting) -> Setting:
    return replace(setting, recipe=replace(setting.recipe, phases=setting.recipe.phases[:1]))


def _shared(job: Job) -> Iterator[_Trained]:
    first = job.settings[0]
    assert first.dfa is not None
    shape, fork = Shape(first.cell, first.hidden, first.dfa.alphabet), first.recipe.phases[0].epochs
    trainers = [kernel.Trainer(first.dfa, shape, s.recipe, s.train_length) for s in job.settings]
    for seed in job.seeds:
        shared = trainers[0].start(seed)
        trainers[0].run(shared, seed, 0, fork)
        for setting, trainer in zip(job.settings, trainers, strict=True):
            trainer.run(state := shared.copy(), seed, fork, setting.recipe.epochs)
            before, after = (shape.network(s[0]) for s in (shared, state))
            yield setting, seed, before, after if np.isfinite(state[0]).all() else None


def _apart(job: Job) -> Iterator[_Trained]:
    """The plain way, and the only one off the kernel: each setting from its first epoch."""

    @cache
    def trained(setting: Setting) -> dict[int, Network | None]:
        found = outcomes(setting, job.seeds, job.device)
        return {seed: setting.load(weights) if weights else None for seed, (weights, _) in found}

    first = job.settings[0]
    trunk = _first_phase(first) if len(first.recipe.phases) > 1 else first
    for seed, setting in product(job.seeds, job.settings):
        yield setting, seed, trained(trunk)[seed], trained(setting)[seed]


def _measures(network: Network, dfa: DFA) -> Row:
    """Each of the paper's measures, under every way of taking it that the protocol lists."""
    escapes = survival(network, dfa)
    row = {
        "persistence word+500": np.mean(escapes < 0),
        "persistence word+100": np.mean((escapes < 0) | (escapes > 100)),
        "persistence pattern+500": np.mean(survival(network, dfa, dfa.states - 1) < 0),
        "fixed_logit": network.logit(dynamics.fixed_points(network, dfa)).min(),
        "errors_at_length": exhaustive_errors(network, dfa)[-1],
        "uniform_short": accuracy(network, dfa, "uniform", 15, 1024),
        "uniform_long": accuracy(network, dfa, "uniform", measuring.LONG, 128),
        "rejected_long": accuracy(network, dfa, "rejected", measuring.LONG, 64),
    }
    for reference in protocol.MEASURING["reference"]:
        found = margin(network, dfa, reference)
        row[f"margin {reference}"] = found.value
        for slack in protocol.MEASURING["slack"] if network.cell == "elman" else ():
            passed = box.sampled_box_check(network, *box.widened(found, slack))
            row[f"box_sampled {reference} {slack}"] = int(passed)
    return row


def _dyck(network: Network, count: int = 1024) -> Row:
    import torch

    from lengen_core.rnn.training.dyck import Dyck2

    found, length = measuring.measure_dyck(network, 16), measuring.STRETCH * 16
    draws = torch.from_numpy(np.random.default_rng(0).random((1, length, count), dtype=np.float32))
    balanced = Dyck2().sampler(length, torch.device("cpu"))(draws)[0][0, :, ::2].numpy()
    accepted = np.mean(kernel.Stream(network, count // 2).read(balanced)[-1] > 0)
    return {
        "accuracy near-misses": found["near_pairs_long"],
        "accuracy balanced-or-uniform": (accepted + found["uniform_long"]) / 2,
        "accuracy uniform": found["uniform_long"],
        "accepts_balanced": accepted,
    }
