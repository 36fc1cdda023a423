"""What a reader takes away from a figure, a table or a chapter."""

import base64
import io
import re
import tarfile
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest

from lengen_book.experiments.networks.grid import rows_of
from lengen_book.figures import crasp_charts, display, networks, theory
from lengen_book.figures.downloads import as_latex, with_plain_formulas
from lengen_book.figures.tidy import from_table, table_of
from lengen_book.site.files import ARCHIVE, Files, with_instructions, write_archive
from lengen_core.errors import InputError
from lengen_core.runs.store import Store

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


@pytest.mark.parametrize(
    ("repository", "command"),
    [
        ("https://example.org/x", "!git clone https://example.org/x lengen"),
        ("", f"!tar xf {ARCHIVE}"),
    ],
)
def test_a_downloaded_chapter_says_where_the_code_is(repository, command):
    first = nbformat.reads(with_instructions(NOTEBOOKS / "puzzle.ipynb", repository), 4).cells[0]
    assert command in first.source and "ADDRESS" not in first.source


def test_the_archive_has_the_project_and_nothing_else(tmp_path, monkeypatch):
    kept = ["Makefile", "README.md", "lengen_core/runs/store.py", "notebooks/a.ipynb"]
    for name in (*kept, ".env", "notebooks/runs/a.csv", "book/__pycache__/a.pyc", "_build/a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    write_archive(tmp_path / ARCHIVE)
    with tarfile.open(ARCHIVE) as archive:
        assert [part.name for part in archive if part.isfile()] == [f"lengen/{n}" for n in kept]
        assert {(part.uid, part.uname, part.gname) for part in archive} == {(0, "", "")}


@pytest.mark.parametrize(
    "draw",
    [
        lambda s: networks.persistence_histogram(rows_of(s, "k3-baseline")),
        lambda s: networks.certification(s),
        lambda s: networks.counterexample_lengths(rows_of(s, "k3-two-phase")),
        lambda s: networks.ablation(s, {"a": "k3-baseline", "b": "k3-trail"}),
        lambda s: crasp_charts.sampled(s.table("crasp_sampled")),
        lambda s: theory.search_limits(s.table("search_limits")),
    ],
)
def test_a_figure_that_sums_up_runs_offers_what_it_plots(draw):
    figure = draw(Store.open(NOTEBOOKS.parent / "results"))
    offered = table_of(figure).select_dtypes("number").to_numpy(float).ravel()
    plotted = [bar.get_height() for axes in figure.axes for bar in axes.patches]
    for axes in figure.axes:
        plotted += [count for image in axes.images for count in image.get_array().ravel()]
        for line in (line for line in axes.lines if len(line.get_xdata()) > 2):
            plotted += [*line.get_ydata()]
        for marks in (c for c in axes.containers if getattr(c, "has_xerr", False)):
            plotted += [*marks[0].get_xdata()]
    plt.close(figure)
    assert plotted and all(np.isclose(v, offered).any() for v in plotted if not np.isnan(v))


def test_a_wide_table_wraps_in_latex_and_keeps_its_type():
    text = as_latex(["a long heading"] * 9, [["some more words"] * 9], "").decode()
    assert text.count("p{") == 9 and "resizebox" not in text
