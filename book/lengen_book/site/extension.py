"""The book's Sphinx extension: offline formulas, links, anchors and readable API pages."""

import html
import re
import shutil
import textwrap
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from lengen_book.ledger.anchors import setting_anchor
from lengen_book.site import glossary

_MATHJAX = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"
_SHORTER = {
    r"~?(?:[a-z_]\w*\.)+(?=[A-Z]|ndarray|dtype|u?int\d|float\d|floating|integer|bool)": "",
    r"ndarray\[tuple\[[^]]*\], dtype\[(\w+)(?:\[Any\])?\]\]": r"NDArray[\1]",
    r"Annotated\[([\w ]+), (?:[^][]|\[[^]]*\])*\]": r"\1",
    r"PathLike\[str\]": "PathLike",
    r"<(?:[^<>]|<\w+>)*>|mappingproxy\(\{\}\)": "...",
}
"""What autodoc prints for a type or a default, and what a person would write."""


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the handlers."""
    app.set_html_assets_policy("always")  # tables and captions hold formulas that Sphinx cannot see
    app.add_config_value("lengen_code", "", "html")
    app.connect("build-finished", _copy_mathjax)
    app.connect("html-page-context", _launch_from_notebooks, priority=900)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("html-page-context", _link_code, priority=900)
    app.connect("html-page-context", glossary.link_page, priority=900)
    app.connect("autodoc-process-docstring", _plain_docstring)
    app.connect("source-read", _import_lazy_names)
    app.connect("autodoc-process-signature", _short_signature)
    app.connect("doctree-read", _short_attributes)
    app.connect("doctree-read", _anchor_settings)
    return {"parallel_read_safe": True}


def shortened(signature: str) -> str:
    """A signature or a type without module paths, array shapes and addresses of objects."""
    for pattern, short in _SHORTER.items():
        signature = re.sub(pattern, short, signature)
    return signature


def _short_signature(app: Sphinx, *about: Any) -> tuple[str | None, ...]:
    return tuple(text and shortened(text) for text in about[-2:])


def _short_attributes(app: Sphinx, tree: nodes.document) -> None:
    for node in tree.findall(addnodes.desc_annotation):
        once = node.deepcopy()  # a link holds its text twice, for if it resolves and if not
        for choice in list(once.findall(addnodes.pending_xref_condition)):
            if choice["condition"] != "resolved":
                choice.parent.remove(choice)
        if (text := shortened(once.astext())) != once.astext():
            node[:] = [nodes.Text(text)]


def _anchor_settings(app: Sphinx, tree: nodes.document) -> None:
    """Give each setting an anchor, and a link back to the claims that rest on it."""
    if app.env.docname == "settings":
        claims = app.config.myst_substitutions["claims_on"]
        for row in (row for body in tree.findall(nodes.tbody) for row in body.findall(nodes.row)):
            row["ids"].append(anchor := setting_anchor(row[0].astext()))
            if count := claims.get(anchor):
                address = f"ledger.html?setting={anchor}#ledger-filters"
                link = (
                    f'<small><a href="{address}">{count}&nbsp;claim{"s" * (count > 1)}</a></small>'
                )
                row[0].append(nodes.raw("", link, format="html"))


def _link_code(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object
) -> None:
    """The foot of each page leads to the code, as does a link to `code:` in the prose."""
    address = html.escape(context["pathto"](app.config.lengen_code, resource=True))
    context["theme_extra_footer"] += f' <a href="{address}">Get the code.</a>'
    if "body" in context:
        context["body"] = context["body"].replace('href="code:"', f'href="{address}"')


def _import_lazy_names(app: Sphinx, page: str, source: list[str]) -> None:
    """autodoc lists only the names that a module holds already."""
    for package in ("lengen_core", "lengen_core.rnn", "lengen_core.runs"):
        if page.startswith("api"):
            module = import_module(package)
            vars(module).update({name: getattr(module, name) for name in module.__all__})


def _copy_mathjax(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        script = metadata.distribution("sphinx-mathjax-offline").locate_file(_MATHJAX)
        shutil.copy(str(script), Path(app.outdir, "_static"))


def _launch_from_notebooks(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object
) -> None:
    """A chapter is built from an executed copy; its buttons must open the committed notebook."""
    for group in context.get("header_buttons", []):
        if group.get("label") == "launch-buttons":
            for button in group["buttons"]:
                button["url"] = button["url"].replace(page, f"notebooks/{Path(page).name}")


def _drop_thebe(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object
) -> None:
    """Jupyter Book always adds Thebe, twice, which is a script error on every page."""
    scripts = context.get("script_files", [])
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename} {s.attributes}"]


def _plain_docstring(
    app: Sphinx, kind: str, name: str, thing: object, options: object, lines: list[str]
) -> None:
    """Docstrings are prose with `code` and indented formulas; say so in reStructuredText."""
    paragraphs = []
    for text in re.split(r"\n\n+", "\n".join(lines).strip("\n")):
        if text.startswith((" ", ">>>")) or ("\n " in text and not text.startswith("- ")):
            paragraphs.append("::\n\n" + textwrap.indent(text, "    "))
        else:
            pieces = re.split(r"`+([^`]+)`+", text)
            pieces[::2] = [re.sub(r"([|*_\\])", r"\\\1", piece) for piece in pieces[::2]]
            pieces[1::2] = [rf"\ ``{piece}``\ " for piece in pieces[1::2]]
            paragraphs.append("".join(pieces))
    lines[:] = [*"\n\n".join(paragraphs).splitlines(), ""]
