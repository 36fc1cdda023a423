import ast
import json
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest

from lengen_core.errors import InputError
from lengen_core.sweep.parameters import check_parameters, check_values

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
FOLDED = {"hide-cell", "hide-input", "remove-cell", "remove-input"}

each_chapter = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    """The tags and the source of each."""
    cells = [c for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"]
    return [(set(cell["metadata"].get("tags", [])), "".join(cell["source"])) for cell in cells]


@each_chapter
def test_a_chapter_is_clean_and_checks_its_parameters(path):
    notebook, code = json.loads(path.read_bytes()), code_cells(path)
    (place,) = [i for i, (tags, _) in enumerate(code) if "parameters" in tags]
    assert "check_parameters(globals())" in code[place + 1][1]
    assert not any(cell.get("outputs") for cell in notebook["cells"])
    assert notebook["metadata"]["kernelspec"]["name"] == "python3"


@each_chapter
def test_papermill_sees_every_parameter(path):
    """It reads lines with a regular expression, and warns that what it missed is unknown.

    It misses a line with a second `=`, in a comment too, and an annotation with `|` or a dot. For
    `int | None` write `Optional[int]`, and import that at the top of the parameters cell.
    """
    (source,) = (source for tags, source in code_cells(path) if "parameters" in tags)
    lines = [line for line in ast.parse(source).body if not isinstance(line, ast.ImportFrom)]
    assert all(isinstance(line, ast.AnnAssign) for line in lines)
    assert list(papermill.inspect_notebook(str(path))) == [line.target.id for line in lines]
    assert "results" in {line.target.id for line in lines}


@each_chapter
def test_a_chapter_shows_some_code_and_only_in_short_cells(path):
    shown = [source for tags, source in code_cells(path)[2:] if not tags & FOLDED]
    assert shown
    assert path.stem == "your-model" or max(source.count("\n") for source in shown) < 22


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-r", "word", "0110", "-p", "rate", "1"], None),
        (["-p", "wrod", "ab"], "parameter wrod: the notebook has no such parameter; did you mean"),
        (["-p", "word", "0110"], "parameter word: expected str, got the int 110"),
    ],
)
def test_plain_papermill_stops_on_a_bad_parameter(tmp_path, options, message):
    cells = [
        nbformat.v4.new_code_cell('word: str = "1"\nrate: float = 0.5'),
        nbformat.v4.new_code_cell(
            "from lengen_core.sweep.parameters import check_parameters\ncheck_parameters(globals())"
        ),
    ]
    cells[0].metadata["tags"] = ["parameters"]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, tmp_path / "in.ipynb")
    command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert bool(run.returncode) == bool(message), run.stderr
    assert (message or "") in run.stderr


@pytest.mark.parametrize(
    ("value", "kind"), [(True, int), (2.5, int), ("1e-3", float), ("[1]", list[int]), (0, bool)]
)
def test_no_value_is_converted_silently(value, kind):
    with pytest.raises(InputError, match="parameter x: expected"):
        check_values({"x": value}, {"x": kind})


def test_annotations_are_found_where_the_namespace_keeps_none():
    history = ["oops(", "x: Unknown = 1", "size: int | None = None", "# Parameters\nsize = 3"]
    check_parameters({"In": history, "size": 3})
    with pytest.raises(InputError, match=r"parameter size: expected int \| None, got the str"):
        check_parameters({"In": history, "size": "3"})
