"""An executed notebook as a page: its picture comes first, and its plumbing is folded."""

import json
import re
from pathlib import Path
from typing import Any

Cell = dict[str, Any]

PICTURE = re.compile(r"^\[(?P<caption>[^]]+)\]\(#(?P<id>figure-[\w-]+)\)$", re.MULTILINE)
"""A paragraph of a chapter's first cell that is only a link to one of its figures."""

_FOLDED = "hide-input"
_SETUP = {"parameters", "injected-parameters"}


def lay_out(page: Path) -> None:
    """Rewrite an executed notebook."""
    notebook = json.loads(page.read_bytes())
    cells = notebook["cells"]
    opening = "".join(cells[0]["source"])
    cells[0]["source"] = PICTURE.sub(lambda link: _picture(cells, link), opening)
    notebook["cells"] = _folded(cells)
    page.write_text(json.dumps(notebook), encoding="utf-8")


def _picture(cells: list[Cell], link: re.Match[str]) -> str:
    """The figure that a link names, over the link's text; nothing if this run did not draw it."""
    for output in (output for cell in cells for output in cell.get("outputs", ())):
        markup = "".join(output.get("data", {}).get("text/html", ""))
        if found := re.search(f'<figure [^>]*id="{link["id"]}">(.*?)<figcaption>', markup):
            return (
                f'<figure class="lengen-figure lengen-opening">{found[1]}<figcaption>\n\n'
                f'{link["caption"]} <a href="#{link["id"]}">Explained below.</a>\n\n'
                "</figcaption></figure>"
            )
    return ""


def _folded(cells: list[Cell]) -> list[Cell]:
    """Fold the parameters and the imports after them, and join folded cells that are neighbours."""
    kept: list[Cell] = []
    after_setup = False
    for cell in cells:
        tags = cell["metadata"].setdefault("tags", [])
        if _SETUP & {*tags} or after_setup:
            tags.append(_FOLDED)
        after_setup = bool(_SETUP & {*tags})
        if kept and _FOLDED in tags and _FOLDED in kept[-1]["metadata"]["tags"]:
            kept[-1]["source"] = "\n\n".join("".join(c["source"]) for c in (kept[-1], cell))
            kept[-1]["outputs"] += cell["outputs"]
            continue
        names = {
            "parameters": "the parameters and imports",
            "hide-cell": "the solution",
            "grid": "the grid of networks",
            _FOLDED: "the code",
            "hide-output": "the table",
        }
        if what := next((name for tag, name in names.items() if tag in tags), None):
            prompts = {f"code_prompt_{verb}": f"{verb.title()} {what}" for verb in ("show", "hide")}
            cell["metadata"]["mystnb"] = prompts
        kept.append(cell)
    return kept
