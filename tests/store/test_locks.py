import errno
import fcntl
import logging
from pathlib import Path

import pytest

import lengen_book
import lengen_core
from lengen_core.runs import store


@pytest.mark.filterwarnings("ignore:flock not supported")
def test_a_lock_left_on_another_host_is_named_and_deleting_it_resumes(tmp_path, monkeypatch):
    def no_flock(*_):
        raise OSError(errno.ENOSYS, "not implemented")

    def follow_the_advice(message, path):
        named.append(path)
        path.unlink()

    named, stale = [], tmp_path / ".lock"
    stale.write_text("4242\nanother-host\n")
    monkeypatch.setattr(fcntl, "flock", no_flock)
    monkeypatch.setattr(store, "_SECONDS_IN_SILENCE", 0.1)
    monkeypatch.setattr(logging.getLogger(store.__name__), "warning", follow_the_advice)
    with store.locked(stale):
        assert named == [stale]


def test_every_lock_is_taken_there():
    folders = (Path(package.__file__).parent for package in (lengen_core, lengen_book))
    sources = (path for folder in folders for path in folder.rglob("*.py"))
    assert [path.name for path in sources if b"filelock" in path.read_bytes()] == ["store.py"]
