"""What a reader takes away from a figure, a table or a chapter."""

import base64
import io
import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest

from lengen_book.figures import display
from lengen_book.figures.downloads import with_plain_formulas
from lengen_book.figures.tidy import from_table
from lengen_book.site.files import Files, with_instructions
from lengen_core.errors import InputError

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def downloads(markup):
    links = re.findall(r'href="data:[^,]*,([^"]*)" download="([^"]*)"', markup)
    return {name: base64.b64decode(content) for content, name in links}


@from_table("length", "share")
def line(table):
    assert list(table) == ["length", "share"]
    figure, axes = plt.subplots()
    axes.plot(table["length"], table["share"])
    table["share"] = 0  # a drawing cannot change the download
    return figure


def test_a_figure_offers_the_table_that_it_was_drawn_from(monkeypatch):
    monkeypatch.setenv(display.CHAPTER, "puzzle")
    table = pd.DataFrame({"length": [1, 2], "share": [0.5, 0.25], "unused": 7})
    files = downloads(display.named_figure("decay", line(table), "", "alt"))
    assert list(files) == ["puzzle-decay.csv", "puzzle-decay.pdf", "puzzle-decay.svg"]
    assert pd.read_csv(io.BytesIO(files["puzzle-decay.csv"])).equals(table[["length", "share"]])
    assert files["puzzle-decay.pdf"].startswith(b"%PDF") and b"<svg" in files["puzzle-decay.svg"]


def test_a_table_stays_text_in_a_spreadsheet_and_in_latex(monkeypatch):
    shown = []
    monkeypatch.setattr(display, "show_html", shown.append)
    display.table(pd.DataFrame({"$T^2$": ["=1+1", r"5% \a_b&c"]}), caption="`x_1`", name="odd")
    files = {name: content.decode() for name, content in downloads(shown[0]).items()}
    assert files["odd.csv"].splitlines() == ["$T^2$", "'=1+1", r"5% \a_b&c"]
    for part in (r"$T^2$ \\", r"\texttt{x\_1}", r"5\% {\textbackslash}a\_b\&c"):
        assert part in files["odd.tex"]


def test_two_downloads_cannot_share_a_name():
    files = Files()
    assert 'href="files/a.csv"' in files.extract(display.offer("a", {"csv": b"1"}))
    with pytest.raises(InputError, match=r"two downloads are called a\.csv"):
        files.extract(display.offer("a", {"csv": b"2"}))


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_downloaded_chapter_is_the_notebook_and_says_how_to_run_it(path):
    nbformat.validate(notebook := nbformat.reads(with_instructions(path), 4))
    assert f"papermill {path.name}" in notebook.cells[0].source
    assert notebook.cells[1:] == nbformat.read(path, 4).cells


def test_a_formula_keeps_its_meaning_without_scripts():
    markup = with_plain_formulas(display.inline(r"*all* $2^{k-1} \le T$ and $\sigma<1$"))
    assert re.findall('data-text="(.*?)"', markup) == ["2^{k-1}≤ T", "σ&lt;1"]
    assert markup.startswith("<em>all</em> <span")


def test_a_downloaded_chapter_has_the_manuals_cell_for_colab(block):
    notebook = Path(__file__).parents[2] / "notebooks" / "puzzle.ipynb"
    first = nbformat.reads(with_instructions(notebook, "https://example.org/lengen"), 4).cells[0]
    assert block("!git clone").replace("ADDRESS", "https://example.org/lengen") in first.source
