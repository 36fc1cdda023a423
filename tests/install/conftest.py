"""A new user's view: a copy of the checkout, and a shell that has activated nothing."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Shell:
    def __init__(self):
        self.started = []
        inherited = ("MAKE", "MFLAGS", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "VIRTUAL_ENV", "PYTHON")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(inherited)}
        path = os.environ["PATH"].split(os.pathsep)
        self.env["PATH"] = os.pathsep.join(p for p in path if Path(p) != Path(sys.prefix, "bin"))

    def start(self, script, folder, **env):
        process = subprocess.Popen(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            cwd=folder,
            env=self.env | {name: str(value) for name, value in env.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def __call__(self, script, folder, fails=False, **env):
        process = self.start(script, folder, **env)
        output = process.communicate(timeout=1800)[0]
        assert bool(process.returncode) == fails, f"{script}\n{output[-6000:]}"
        return output


@pytest.fixture
def shell():
    yield (shell := Shell())
    for process in shell.started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
            process.communicate(timeout=60)


@pytest.fixture(scope="session")
def scratch():
    """Room for environments. Some disks take minutes to delete them, so nothing waits for that."""
    yield (folder := Path(tempfile.mkdtemp(prefix="lengen-install-")))
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run(["bash", "-c", 'rm -rf "$0" &', folder], check=True, **quiet)


@pytest.fixture
def clone(scratch, shell):
    """The working tree as a repository of its own, so uncommitted changes are tested too."""
    folder = Path(tempfile.mkdtemp(dir=scratch), "clone")
    for name in shell("git ls-files -z -co --exclude-standard :^results", ROOT).split("\0"):
        if (ROOT / name).is_file() or (ROOT / name).is_symlink():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    (folder / "results").symlink_to(ROOT / "results")  # thousands of files, which are only read
    author = "-c user.name=lengen -c user.email=lengen@example.invalid -c commit.gpgsign=false"
    shell(f"git init -q && git add -A && git {author} commit -qm Copy", folder)
    return folder
