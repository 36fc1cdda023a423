"""The README's and the manual's examples run, a page at a time in an empty folder.

In a `console` block each `$` line must succeed, unless the output shown is a `lengen:` error, and
must print the lines shown under it, in order; `...` stands for anything. `python` blocks share one
namespace, and those written with `>>>` are doctests. `sh` blocks need a checkout or an installer,
and each has a test of its own.
"""

import doctest
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^```(console|python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(
    r"^\$ ([^\n]*<<-? ?['\"]?(\w+)['\"]?[^\n]*\n.*?^\2$|(?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)",
    re.MULTILINE | re.DOTALL,
)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "book").rglob("*.md")))
    if page.exists() and FENCE.search(page.read_text(encoding="utf-8"))
]


def commands(block: str) -> Iterator[tuple[str, list[str]]]:
    for command, _, shown in COMMAND.findall(block):
        yield command, [line for line in shown.splitlines() if line.strip()]


def run_command(command: str, shown: list[str]) -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    report = f"$ {command}\n{run.stdout}"
    assert bool(run.returncode) == any(line.startswith("lengen: ") for line in shown), report
    printed = (" ".join(line.split()) for line in run.stdout.splitlines())
    for line in (line for line in shown if line.strip() != "..."):
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        assert any(re.fullmatch(pattern, text) for text in printed), f"no {line!r} in\n{report}"


def run_page(text: str) -> None:
    namespace: dict[str, object] = {"__name__": "__main__"}
    for language, block in FENCE.findall(text):
        if language == "console":
            for command, shown in commands(block):
                run_command(command, shown)
        elif block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, namespace, "example", None, 0)
            result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(
                test, clear_globs=False
            )
            assert not result.failed
            namespace.update(test.globs)
        else:
            exec(compile(block, "example", "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("chapter", ["puzzle", "crasp-one-layer", "crasp-witnesses"])
def test_papermill_examples_run_in_a_checkout(chapter, block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("notebooks", "results", "book"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    run_command(block(f"papermill notebooks/{chapter}.ipynb"), [])
    assert len(list(tmp_path.glob("*.ipynb"))) == 1


def test_every_shell_block_has_a_test(shell_blocks):
    """A new block fails this until a test runs it, and it is named here."""
    assert sorted(" ".join(text.split("\n")[0].split()[:5]) for text in shell_blocks) == [
        "conda env create -f environment-cuda.yml",  # tests/install/test_conda.py
        "conda env create -f environment.yml",  # tests/install/test_conda.py
        "lengen sweep notebooks/grids/pattern-length.yml --out runs/pattern-length",  # test_make.py
        "make book serve # build",  # .ci/run
        "papermill notebooks/crasp-one-layer.ipynb longer.ipynb -p max_precision",
        "papermill notebooks/crasp-witnesses.ipynb mine.ipynb \\",
        "papermill notebooks/puzzle.ipynb puzzle-out.ipynb -r language",
        "papermill notebooks/recipe.ipynb heavier.ipynb -p out",  # tests/networks/test_chapters.py
        "pip install .",  # tests/install/test_library.py
    ]


def test_files_and_names_carry_over_between_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(
        "```console\n$ cat > a <<'END'\n$ 12\nEND\n$ cat \\\n  a | tr '$' x\nx 1...\n```\n"
        "```python\nwith open('a') as f: a = f.read()\n```\n```python\n>>> len(a)\n5\n```\n"
    )
    assert (tmp_path / "a").read_text() == "$ 12\n"


@pytest.mark.parametrize("block", ["console\n$ false", "console\n$ echo a\nb", "python\n>>> 1\n2"])
def test_a_wrong_example_fails(block):
    with pytest.raises(AssertionError):
        run_page(f"```{block}\n```\n")
