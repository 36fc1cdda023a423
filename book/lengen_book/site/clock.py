"""The wall time of a reproduction: what to expect, how far it has come, and what it took.

A chapter's *share* is its wall time, halved while another chapter runs beside it. So the shares add
up to the whole, and `shares.yml` has those of a measured run at each scale.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from lengen_core.runs.store import Scale, read_record, write_record

FINISHED = "finished.json"
"""Written into a store once all of it is computed, with the `record` of its clock."""

_SECONDS_BETWEEN_NOTES, _SECONDS_BETWEEN_LINES = 5, 60
_UNLISTED = 2.0
_UNFINISHED = 0.95
"""The most of its expected share that a chapter counts for until it ends."""


def expected_shares(names: Sequence[str], scale: Scale) -> dict[str, float]:
    """In seconds, on two cores."""
    listed = yaml.safe_load((files(__package__) / "shares.yml").read_bytes())
    return {name: listed.get(name, {}).get(scale, _UNLISTED) for name in names}


class Clock:
    """One sitting at some chapters. It is noted often at `path`, so a killed one counts."""

    def __init__(self, names: Sequence[str], scale: Scale, path: Path, commit: str) -> None:
        self.expected, self.path = expected_shares(names, scale), path
        old = read_record(path) if path.exists() else {}
        self.record: dict[str, Any] = {
            "commits": list(dict.fromkeys([*old.get("commits", ()), commit])),
            "sittings": [*old.get("sittings", ()), 0.0],
            "shares": dict.fromkeys(names, 0.0) | old.get("shares", {}),
        }
        self._running, self._ended = set[str](), set[str]()
        self._lock, self._stop = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_time, daemon=True)
        self._noted = self._shown = time.perf_counter()

    def __enter__(self) -> "Clock":
        whole = f"This takes about {_minutes(sum(self.expected.values()))} on two fast cores"
        spent = sum(self.record["sittings"])
        print(whole + f", and resumes after {_minutes(spent)}" * bool(spent) + ".", flush=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    @contextmanager
    def running(self, name: str) -> Iterator[None]:
        """Around the execution of a chapter."""
        with self._lock:
            self._note()
            self._running.add(name)
        yield
        with self._lock:
            self._note()
            self._running.remove(name)
            self._ended.add(name)
            self._show()

    def progress(self) -> str:
        """How much is done, and the time that the rest would take at the pace so far."""
        done = sum(
            share if name in self._ended else min(self.record["shares"][name], _UNFINISHED * share)
            for name, share in self.expected.items()
        )
        whole, spent = sum(self.expected.values()), sum(self.record["sittings"])
        prior = whole / 20  # the first seconds say little about the pace
        left = (whole - done) * (spent + prior) / (done + prior)
        return (
            f"Overall: {done / whole:.0%} done, {len(self._ended)} of {len(self.expected)} "
            f"chapters, {_minutes(spent)} spent" + f", about {_minutes(left)} left" * (left > 0)
        )

    def _keep_time(self) -> None:
        last = False
        while not last:
            last = self._stop.wait(_SECONDS_BETWEEN_NOTES)
            with self._lock:
                self._note()
                write_record(self.path, self.record)
                if not last and self._noted > self._shown + _SECONDS_BETWEEN_LINES:
                    self._show()

    def _note(self) -> None:
        before, self._noted = self._noted, time.perf_counter()
        passed = self._noted - before
        sittings, shares = self.record["sittings"], self.record["shares"]
        sittings[-1] = round(sittings[-1] + passed, 2)
        for name in self._running:
            shares[name] = round(shares[name] + passed / len(self._running), 2)

    def _show(self) -> None:
        self._shown = self._noted
        print(self.progress(), flush=True)


def _minutes(seconds: float) -> str:
    return f"{max(round(seconds / 60), 1)} min"
