"""How a result shows itself: one line at a prompt, and in a notebook a few lines with a picture."""

import base64
import html
import io
import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REPR_WIDTH, _SHOWN_SYMBOLS = 160, 2000


class Summarised:
    """Subclass it and write `summary`. A dataclass needs `repr=False`."""

    def summary(self) -> list[str]:
        """Lines of plain text, with the answer in the first."""
        raise NotImplementedError

    def picture(self) -> object:
        """A Matplotlib figure, anything that a notebook shows as HTML, text, or None."""
        return None

    def __repr__(self) -> str:
        answer = textwrap.shorten(self.summary()[0], _REPR_WIDTH, placeholder=" ...")
        return f"<{type(self).__name__}: {answer}>"

    def _repr_html_(self) -> str:
        answer, *rest = map(html.escape, self.summary())
        text = "<br>".join([f"<b>{answer}</b>", *rest])
        return f'<div class="lengen-summary"><p>{text}</p>{_as_html(self.picture(), answer)}</div>'


def new_figure() -> "Figure":
    """A figure that `pyplot` does not know of, so it needs no screen and is never shown twice."""
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.4), layout="constrained", facecolor="white")
    figure.add_subplot().spines[["top", "right"]].set_visible(False)
    return figure


def quoted(word: str | None) -> str:
    """A word as it stands in a sentence. None is one that was too long to build."""
    if word is None:
        return "a word too long to write out"
    if len(word) > _SHOWN_SYMBOLS:
        return f'"{word[:60]}..." ({len(word):,} characters; --json has them all)'
    return f'"{word}"' if word else "the empty word"


def _as_html(picture: Any, alt: str) -> str:
    if hasattr(picture, "savefig"):
        picture.savefig(image := io.BytesIO(), format="png", dpi=200)
        source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        width = f"width:{100 * picture.get_figwidth():.0f}px;max-width:100%"
        return f'<img src="{source}" alt="{alt}" style="{width}">'
    if hasattr(picture, "_repr_html_"):
        return picture._repr_html_() or ""
    return "" if picture is None else f"<pre>{html.escape(str(picture))}</pre>"
