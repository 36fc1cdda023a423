"""How chapters show figures, tables and prose that holds computed numbers.

Each function writes HTML or Markdown that reads the same in JupyterLab and in the book.
"""

import html
import io
import math
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
from cycler import cycler
from IPython.display import HTML, Markdown, display
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from lengen_book.figures import downloads, phones
from lengen_book.figures.tidy import table_of

COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "grey": "#777777",
    "black": "#222222",
}
"""Okabe and Ito's palette, whose colours stay apart for colour-blind readers."""

THEIRS: dict[str, Any] = {"marker": "D", "ms": 6, "mfc": "white", "color": "black", "ls": ""}
"""How `Axes.plot` marks a value that a paper reports."""

DATA_URL = "../data/"
"""Where the built book serves the store's files, seen from a chapter."""

CHAPTER = "LENGEN_CHAPTER"
"""The environment variable that names the chapter while the book is being built."""

LEAST_PIXELS = 11
"""The height of a chart's smallest text. On a narrower screen the chart scrolls instead."""

_PIXELS_PER_POINT = 1.45
_PHONE_PIXELS = 325
_LINE_STYLES = ("-", "--", "-.", ":") * 2


class Changed(str):
    """The name of a data file that is not the replication's. A caption that cites one says so."""


def style() -> None:
    """Set the book's plot style: successive lines differ in dashes as well as in colour."""
    mpl.rcParams.update(
        {
            "figure.figsize": (6.8, 3.4),
            "figure.constrained_layout.use": True,
            "figure.facecolor": "white",
            "font.size": 10,
            "axes.titlesize": 10,
            "axes.titlelocation": "left",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=list(COLOURS.values()))
            + cycler(linestyle=_LINE_STYLES),
            "grid.color": "#e3e3e3",
            "legend.frameon": False,
            "lines.linewidth": 1.6,
            "svg.hashsalt": "lengen",
        }
    )


def figure(
    fig: Figure,
    *,
    caption: str,
    alt: str,
    data: str | list[str] | None = None,
    name: str = "figure",
) -> None:
    """Show a figure on a white card, so that it reads in both themes, and close it.

    The caption may hold `code`, *emphasis* and $mathematics$. Links under it download the figure
    and the table that a `tidy.from_table` function drew it from, under `name`. `data` names the
    stored files behind that table.
    """
    in_book = bool(os.environ.get(CHAPTER))
    show_html(named_figure(name, fig, inline(caption), alt, source(data), in_book=in_book))


def named_figure(
    name: str, fig: Figure, caption: str, alt: str, origin: str = "", *, in_book: bool = True
) -> str:
    """The HTML of `figure`. In the book, a figure with a table gets a second layout for phones."""
    sizes = [float(t.get_fontsize()) for t in fig.findobj(Text) if t.get_visible() and t.get_text()]
    least_scale = LEAST_PIXELS / min(sizes, default=LEAST_PIXELS)
    drawn, box = table_of(fig), _settled(fig)
    files = {} if drawn is None else {"csv": downloads.as_csv(drawn)}
    files |= {kind: _saved(fig, box, kind) for kind in ("pdf", "svg")}
    for_phones, least = "", f"--wide:{math.ceil(72 * box.width * least_scale) + 1}px"
    if drawn is not None and in_book:
        phones.rearrange(fig, _PHONE_PIXELS / least_scale / 72)
        narrow = _settled(fig)
        address = downloads.address("figure.svg", _saved(fig, narrow, "svg"))
        for_phones = f'<source media="(max-width: 600px)" srcset="{address}" {_size(narrow)}>'
        least += f";--narrow:{math.ceil(72 * narrow.width * least_scale) + 1}px"
    plt.close(fig)
    return (
        f'<figure class="lengen-figure" id="figure-{html.escape(name)}">'
        f'<div class="lengen-scroll" tabindex="0"><picture>{for_phones}'
        f'<img src="{downloads.address("figure.svg", files["svg"])}" alt="{html.escape(alt)}" '
        f'{_size(box)} style="{least};max-width:100%;height:auto"></picture></div>'
        f"<figcaption>{caption} {offer(name, files)}{origin}</figcaption></figure>"
    )


def _settled(fig: Figure) -> Bbox:
    """Lay a figure out once for all its files, and return what it covers, in inches."""
    if engine := fig.get_layout_engine():
        engine.execute(fig)
    fig.set_layout_engine("none")
    return fig.get_tightbbox().padded(0.05)


def _saved(fig: Figure, box: Bbox, kind: str) -> bytes:
    undated = {"Date" if kind == "svg" else "CreationDate": None}
    image = io.BytesIO()
    fig.savefig(image, format=kind, dpi=200, bbox_inches=box, facecolor="white", metadata=undated)
    return image.getvalue()


def _size(box: Bbox) -> str:
    width, height = (72 * _PIXELS_PER_POINT * inches for inches in box.size)
    return f'width="{width:.0f}" height="{height:.0f}"'


def table(
    frame: pd.DataFrame, *, caption: str, data: str | list[str] | None = None, name: str = "table"
) -> None:
    """Show a table with its caption; the index appears only if it has a name.

    Links download it under `name`, and `data` names the file or files behind it, relative to the
    store. Cells stay plain text; headings are like captions.
    """
    shown = frame.reset_index() if any(frame.index.names) else frame
    headings = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in shown.columns]
    rows = [[html.escape(_text(cell)) for cell in row] for row in shown.astype(object).to_numpy()]
    values, marked = shown.set_axis(headings, axis=1), [inline(h) for h in headings]
    show_html(named_table(name, marked, rows, inline(caption), source(data), values))


def named_table(
    name: str,
    headings: list[str],
    rows: list[list[str]],
    caption: str,
    origin: str = "",
    values: pd.DataFrame | None = None,
) -> str:
    """`table_html` with its downloads. The CSV holds `values`, or else the text of the cells."""
    if values is None:
        text = [list(map(downloads.plain, row)) for row in rows]
        values = pd.DataFrame(text, columns=list(map(downloads.plain, headings)))
    files = {"csv": downloads.as_csv(values), "tex": downloads.as_latex(headings, rows, caption)}
    markup = table_html(headings, rows, f"{caption} {offer(name, files)}{origin}")
    return markup.replace(">", f' id="table-{html.escape(name)}">', 1)


def offer(name: str, files: Mapping[str, bytes]) -> str:
    """Links to files by their extension. In the book their names start with the chapter's."""
    chapter = os.environ.get(CHAPTER, "")
    stem = name if name.startswith(chapter) else f"{chapter}-{name}"
    links = (
        downloads.link(f"{stem}.{kind}", content, "LaTeX" if kind == "tex" else kind.upper())
        for kind, content in files.items()
    )
    return f'<span class="lengen-source">Download: {", ".join(links)}.</span>'


def automata(dfas: Mapping[str, Any], *, caption: str, name: str) -> None:
    """Show some automata as one figure, each under its title."""
    parts = (f"<div><p>{inline(title)}</p>{dfa.to_svg()}</div>" for title, dfa in dfas.items())
    show_html(
        f'<figure class="lengen-automata" id="figure-{html.escape(name)}">{"".join(parts)}'
        f"<figcaption>{inline(caption)}</figcaption></figure>"
    )


def say(markdown: str) -> None:
    """Show prose, typically an f-string that holds computed numbers."""
    display(Markdown(markdown))  # type: ignore[no-untyped-call]


def table_html(headings: list[str], rows: list[list[str]], caption: str) -> str:
    """A captioned table that scrolls sideways on a phone. Every argument is HTML already."""
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return (
        '<figure class="lengen-table"><div class="lengen-scroll" tabindex="0"><table>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        f"<figcaption>{caption}</figcaption></figure>"
    )


def inline(text: str) -> str:
    """HTML for one line of text with `code`, **bold**, *emphasis* and $mathematics$."""

    def marked(match: re.Match[str]) -> str:
        code, formula, bold, emphasis = match.groups()
        if formula:
            return rf'<span class="math">\({formula}\)</span>'
        tag = "code" if code else "strong" if bold else "em"
        return f"<{tag}>{code or bold or emphasis}</{tag}>"

    marks = r"`([^`]+)`|\$([^$]+)\$|\*\*([^*]+)\*\*|(?<![\w)])\*([^*\s][^*]*)\*(?!\w)"
    return re.sub(marks, marked, html.escape(text))


def data_link(name: str, text: str, base: str = DATA_URL) -> str:
    """A download link to a file of the store."""
    return f'<a href="{base}{html.escape(name)}" download>{html.escape(text)}</a>'


def viewer_address(folder: str, seed: int, word: str = "") -> str:
    """Where the book's viewer shows a stored network, seen from the top of the site."""
    query = {"network": folder, "seed": seed} | ({"word": word} if word else {})
    return f"viewer.html?{urlencode(query)}#viewer"


def source(data: str | list[str] | None = None, shown: str = "") -> str:
    """The line under a caption: its stored files or a link to what is shown, and its command."""
    names, chapter = [data] if isinstance(data, str) else data or [], os.environ.get(CHAPTER)
    # Outside the built book nothing serves the store's files.
    changed = any(isinstance(name, Changed) for name in names)
    served = chapter and not changed
    files = [data_link(n, n) if served else f"<code>{html.escape(n)}</code>" for n in names]
    parts = [f"Data: {', '.join(links)}."] if (links := files + [shown] * bool(shown)) else []
    if changed:
        parts.insert(0, "<strong>Changed run: not the replication.</strong>")
    elif files:
        parts.append("Computed by <code>make reproduce SCALE=paper</code>.")
    elif chapter:
        parts.append("Computed as this page was built.")
    return f'<span class="lengen-source">{" ".join(parts)}</span>'


def _text(value: object) -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    if isinstance(value, int) and abs(value) >= 10_000:
        return f"{value:,}"
    return str(value)


def show_html(markup: str) -> None:
    """Show HTML that is safe already."""
    display(HTML(markup))  # type: ignore[no-untyped-call]
