"""Files that a reader takes away: CSV, LaTeX, and links that hold their own content."""

import base64
import html
import mimetypes
import re
from collections.abc import Sequence

import pandas as pd
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexencode import UnicodeToLatexEncoder

from lengen_core.languages.formats.text import as_text_cell

_ENCODER = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
_DECODER = LatexNodes2Text(keep_braced_groups=True)
_MARKUP = re.compile(r'<span class="math">\\\((.*?)\\\)</span>|<(/?\w+)[^>]*>', re.DOTALL)
_TAGS = {"code": r"\texttt{", "strong": r"\textbf{", "em": r"\emph{", "small": r"{\footnotesize "}
_CHARACTERS_IN_A_LINE, _PADDING = 90, 2


def address(file: str, content: bytes) -> str:
    """A data address, which works in a notebook as it does in the book."""
    kind = mimetypes.guess_type(file)[0] or "text/plain"
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def link(file: str, content: bytes, text: str) -> str:
    """A link that saves `content` as `file`."""
    return f'<a href="{address(file, content)}" download="{html.escape(file)}">{text}</a>'


def as_csv(frame: pd.DataFrame) -> bytes:
    """A table without its index. Text that a spreadsheet would run gets a leading quote."""

    def inert(cell: object) -> object:
        return as_text_cell(cell, numbers=True) if isinstance(cell, str) else cell

    safe = frame.astype(object).map(inert, na_action="ignore").rename(columns=inert)
    return str(safe.to_csv(index=False, lineterminator="\n")).encode()


def as_latex(headings: Sequence[str], rows: Sequence[Sequence[str]], caption: str) -> bytes:
    """A LaTeX document of one table, from the HTML of its cells. Any installation compiles it."""
    columns = list(zip(headings, *rows, strict=True))
    widths = [max(len(line) for cell in column for line in _lines(cell)) for column in columns]
    lines = (" & ".join(map(_latex, row)) for row in (headings, *rows))
    head, *body = ("{}" * line.startswith(("[", "*")) + line + r" \\" for line in lines)
    if sum(widths) + _PADDING * len(widths) <= _CHARACTERS_IN_A_LINE and "<br>" not in f"{rows}":
        layout = "l" * len(columns)
    else:  # the columns share the line, and their text wraps
        words = [max(map(len, plain(" ".join(column)).split()), default=1) for column in columns]
        needs = [1 + max(n, min(w, 4 * w**0.5)) for n, w in zip(words, widths, strict=True)]
        shares = (rf"\dimexpr{need / sum(needs):.3f}\linewidth-2.1\tabcolsep" for need in needs)
        layout = "".join(rf">{{\raggedright\arraybackslash}}p{{{share}}}" for share in shares)
    table = [r"\small\setlength{\tabcolsep}{4pt}", rf"\begin{{longtable}}{{{layout}}}"]
    table += [rf"\caption{{{_latex(caption, ' ')}}} \\", r"\hline", head, r"\hline\endfirsthead"]
    table += [r"\hline", head, r"\hline\endhead", *body, r"\hline", r"\end{longtable}"]
    preamble = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath,amssymb,array,longtable}",
    ]
    return "\n".join([*preamble, r"\begin{document}", *table, r"\end{document}", ""]).encode()


def plain(markup: str) -> str:
    """The text of a cell's HTML, with formulas between dollars."""
    return " ".join(filter(None, _lines(markup)))


def with_plain_formulas(markup: str) -> str:
    """The HTML with each formula's text in `data-text`, for a browser that runs no scripts."""

    def marked(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        text = html.escape(_DECODER.latex_to_text(f"${html.unescape(match[1])}$"))
        return match[0].replace(">", f' data-text="{text}">', 1)

    return _MARKUP.sub(marked, markup)


def _lines(markup: str) -> list[str]:
    text = _MARKUP.sub(lambda m: f"${m[1]}$" if m[1] else "\n" * (m[2] == "br"), markup)
    return html.unescape(text).split("\n")


def _latex(markup: str, newline: str = r"\newline ") -> str:
    tags = _TAGS | {f"/{tag}": "}" for tag in _TAGS} | {"br": newline}
    pieces = _MARKUP.split(markup)
    pieces[::3] = [_text(html.unescape(text)) for text in pieces[::3]]
    pieces[1::3] = [f"${html.unescape(formula)}$" if formula else "" for formula in pieces[1::3]]
    pieces[2::3] = [tags.get(tag, "") for tag in pieces[2::3]]
    return "".join(pieces)


def _text(text: str) -> str:
    """LaTeX's default font encoding has no bar and no straight quote."""
    encoded = str(_ENCODER.unicode_to_latex(re.sub(r"\s+", " ", text)))
    return encoded.replace("|", r"\textbar{}").replace(r"\textquotedbl", r"\textquotedblright")
