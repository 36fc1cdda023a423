"""The make targets that `.ci/run` does not call, as the manual describes them."""

import json
import re
import shutil
import socket
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
import psutil
import pytest

from lengen_core.runs.store import Store

pytestmark = pytest.mark.install


@pytest.fixture
def ready(clone, shell):
    """The clone with this environment as its .venv, which make is told not to set up again."""
    (clone / ".venv").symlink_to(sys.prefix)
    shell.env["MAKEFLAGS"] = "READY="
    return clone


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetch(server, port, path, body=None):
    """The answer of a server that may still be starting."""
    request, deadline = Request(f"http://127.0.0.1:{port}/{path}", body), time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), build_opener(ProxyHandler({})).open(request) as answer:
            return answer.read().decode()
        time.sleep(0.2)
    pytest.fail(f"no answer for {path}")


def test_the_manual_has_every_target(shell, ready):
    listed = set(re.findall(r"^make (\w+)", shell("make help", ready), re.MULTILINE))
    manual = (ready / "book" / "manual" / "install.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`make (\w+)", manual)) == listed


def test_lab_opens_the_notebooks_on_this_environments_kernel(shell, ready, port):
    settings = {"ip": "127.0.0.1", "port": port, "port_retries": 0}
    config = {"ServerApp": settings, "LabApp": {"open_browser": False}}
    (ready.parent / "jupyter_server_config.json").write_text(json.dumps(config))
    folders = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"), ready.parent)
    server = shell.start("make lab", ready, JUPYTER_TOKEN="word", **folders)
    notebook = json.loads(fetch(server, port, "api/contents/puzzle.ipynb?token=word"))["content"]
    wanted = json.dumps({"name": notebook["metadata"]["kernelspec"]["name"]}).encode()
    fetch(server, port, "api/kernels?token=word", wanted)
    commands = [child.cmdline() for child in psutil.Process(server.pid).children(recursive=True)]
    (kernel,) = (command for command in commands if "ipykernel_launcher" in command)
    assert Path(kernel[0]).parent.samefile(Path(sys.prefix, "bin"))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_preview_photographs_pages_and_an_address_adds_launch_buttons(shell, ready):
    address = "https://github.com/OWNER/lengen"  # only linked to
    printed = shell(
        'make preview PAGES="interpolator manual/chapters"', ready, REPOSITORY_URL=address
    )
    assert "WARNING" not in printed and ": 0 faults" in printed, printed
    page = (ready / "_build/preview/html/chapters/interpolator.html").read_text(encoding="utf-8")
    assert re.search('mybinder.org/v2/gh/OWNER/lengen/[^"]*notebooks/interpolator.ipynb"', page)
    assert "colab.research.google.com" not in page
    assert "Show the parameters and imports" in page
    pictures = {path.name for path in (ready / "_build" / "preview" / "screenshots").iterdir()}
    assert {"chapters-interpolator-light-1.png", "manual-chapters-phone-dark-1.png"} <= pictures


def test_serve_shows_the_book_and_clean_spares_a_paper_scale_run(shell, ready, port):
    for name in ("html", "paper"):
        (ready / "_build" / name).mkdir(parents=True)
    (ready / "_build" / "html" / "index.html").write_text("the book")
    assert fetch(shell.start("make serve", ready, PORT=port), port, "") == "the book"
    shell("make clean", ready)
    assert [path.name for path in (ready / "_build").iterdir()] == ["paper"]


def test_promote_and_pins_change_their_own_files(shell, ready):
    stored = (ready / "results").resolve()
    (ready / "results").unlink()
    assert "not a finished paper-scale run" in shell("make promote", ready, fails=True)
    shutil.copytree(stored, ready / "_build" / "paper")
    (ready / "constraints.txt").write_text("stale\n")
    shell("make promote pins", ready)
    assert Store.open(ready / "results").scale == "paper"
    assert f"pandas=={pd.__version__}" in (ready / "constraints.txt").read_text().splitlines()
    changed = set(shell("git diff --name-only", ready).split())
    assert changed <= {"constraints.txt", "results", "book/_static/failure.png"}


def test_torch_comes_from_the_chosen_index(shell, clone):
    """The index is a folder, with a stand-in for the pinned version."""
    version = re.search(r"^torch==(.*)", (clone / "constraints.txt").read_text(), re.MULTILINE)[1]
    (index := clone.parent / "index" / "torch").mkdir(parents=True)
    name = f"torch-{version}+standin"
    with zipfile.ZipFile(index / f"{name}-py3-none-any.whl", "w") as wheel:
        about = f"Metadata-Version: 2.1\nName: torch\nVersion: {version}+standin\n"
        wheel.writestr(f"{name}.dist-info/METADATA", about)
        wheel.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{name}.dist-info/RECORD", "")
    (index / "index.html").write_text(f'<a href="{name}-py3-none-any.whl">torch</a>')
    setup = f"make setup PYTHON={sys.executable} TORCH_INDEX={index.parent.as_uri()}"
    shell(setup, clone, PIP_NO_DEPS=1)
    assert list(clone.glob(f".venv/lib/*/site-packages/{name}.dist-info"))


@pytest.mark.slow
def test_the_benchmarks_run(shell, ready):
    printed = shell("make bench", ready)
    assert printed.count("== benchmarks/") == len(list((ready / "benchmarks").glob("*.py")))


@pytest.mark.slow
def test_the_example_grids_run(shell, ready, block):
    shell(block("lengen sweep"), ready, PATH=f"{sys.prefix}/bin:{shell.env['PATH']}")
    for name, settings in ("pattern-length", 8), ("training-length", 10):
        table = pd.read_csv(ready / "runs" / name / "table.csv")
        assert table.groupby("run")["persistence"].count().tolist() == [10] * settings
