import pytest

from lengen_core.runs.pool import Failure
from lengen_core.runs.store import resume


def squares(keys):
    for key in keys:
        if key == "stop":
            raise KeyboardInterrupt
        yield key, Failure("negative") if key < 0 else key**2


def test_each_result_is_kept_as_it_ends_and_a_failure_stops_no_other():
    kept, told = [], []
    failures = resume([2, -1, 3], squares, kept.append, lambda *state: told.append(state))
    assert (kept, failures) == ([{2: 4}, {3: 9}], {-1: Failure("negative")})
    assert told == [(ended, 3) for ended in range(4)]


def test_an_interruption_keeps_the_batch_that_was_waiting():
    kept = []
    with pytest.raises(KeyboardInterrupt):
        resume([2, 3, "stop", 4], squares, kept.append, seconds_at_risk=3600)
    assert kept == [{2: 4, 3: 9}]


def test_with_nothing_missing_no_worker_is_started():
    assert resume([], pytest.fail, pytest.fail) == {}


def test_the_workers_are_stopped_when_a_result_cannot_be_kept():
    def full_disk(results):
        raise OSError

    workers = squares([1, 2, 3])
    with pytest.raises(OSError):
        resume([1, 2, 3], lambda _: workers, full_disk)
    assert list(workers) == []
