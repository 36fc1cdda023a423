"""The package outside its checkout: from a wheel, a folder and a git URL, and as Colab gets it."""

import json
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import nbformat
import pytest

import lengen_core
from lengen_book.site.files import with_instructions

pytestmark = pytest.mark.install

SAMPLE = "word,label\n,0\n0,0\n1,1\n00,0\n01,1\n10,1\n11,1\n"


def learn_train_and_verify(run):
    def answer(command):
        return json.loads(run(f"lengen {command} --json").splitlines()[-1])

    assert answer("learn sample.csv --out learned.json")["complexity"] == 2
    assert answer("distinguish learned.json contains:1")["equivalent"]
    run("rm -rf runs proof.json")
    (weights,) = answer("train --language learned.json --recipe provable --out runs")["networks"]
    network = f"{weights} --language learned.json"
    assert answer(f"verify {network} --certificate proof.json")["verdict"] == "proved"
    assert answer(f"check proof.json {network}")["valid"]


def lend_compiled_kernels(installed):
    """Numba takes them only if the installed sources are the same, and a minute is saved."""
    own = Path(lengen_core.__file__).parent
    for path in own.rglob("__pycache__/*.nb[ic]"):
        (folder := installed / path.parent.relative_to(own)).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)


def test_each_way_of_installing(shell, clone, block):
    """One environment serves them all in turn, since filling it takes a minute."""
    home, address = clone.parent / "home", f"file://localhost{clone}"
    home.mkdir()
    (home / "sample.csv").write_text(SAMPLE)
    shell(f"{sys.executable} -m build --outdir dist {clone}; {sys.executable} -m venv env", home)
    shell.env |= {
        "PATH": f"{home}/env/bin:{shell.env['PATH']}",
        "PIP_CONSTRAINT": str(clone / "constraints.txt"),
        "PIP_QUIET": "1",
        "PIP_COMPILE": "0",
    }
    run = partial(shell, folder=home)

    run("pip install dist/*.whl")
    run("python -c 'import papermill'", fails=True)
    lend_compiled_kernels(*home.glob("env/lib/*/site-packages/lengen_core"))
    learn_train_and_verify(run)

    shutil.copy(clone / "notebooks" / "dfa-learning.ipynb", home)
    shutil.copy(clone / "notebooks" / "puzzle.ipynb", home)
    (home / "grid.yml").write_text("{notebook: puzzle.ipynb, parameters: {seeds: 0}}")
    assert "extra cluster" in run("lengen sweep grid.yml --out swept", fails=True)

    for from_folder in block("pip install .").splitlines():
        shell(f"pip uninstall -y lengen; {from_folder}", clone)
        assert "states: 2" in run("lengen learn sample.csv")
    run(f'pip uninstall -y lengen; pip install "lengen[cluster] @ git+{address}"')
    learn_train_and_verify(run)

    assert "1 done" in run("lengen sweep grid.yml --out swept")
    (executed,) = home.glob("swept/runs/*/notebook.ipynb")
    assert "Copy the results/ folder" in executed.read_text(encoding="utf-8")

    downloaded = nbformat.reads(with_instructions(home / "dfa-learning.ipynb", address), 4)
    run(re.search("    !(.*)", downloaded.cells[0].source)[1])
    run("papermill dfa-learning.ipynb executed.ipynb")
    cells = nbformat.read(home / "executed.ipynb", as_version=4).cells
    assert all(cell.execution_count for cell in cells if cell.cell_type == "code")
