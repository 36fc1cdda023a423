"""The Sphinx extension for a book of some pages: a link to a page that it lacks becomes text."""

import logging
import posixpath
import re
from typing import Any
from urllib.parse import urlsplit

from bs4 import BeautifulSoup
from sphinx.application import Sphinx
from sphinx.config import Config


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the handlers."""
    app.connect("config-inited", _expect_missing_targets)
    app.connect("html-page-context", _unlink_page)
    return {"parallel_read_safe": True}


def _expect_missing_targets(app: Sphinx, config: Config) -> None:
    config.suppress_warnings = [*config.suppress_warnings, "myst.xref_missing"]
    proofs = logging.getLogger("sphinx.sphinx_proof.domain")  # its warnings have no type
    proofs.addFilter(lambda record: not record.getMessage().endswith("not found."))


def _unlink_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object
) -> None:
    if "body" in context:
        context["body"] = unlinked(context["body"], page, app.env.found_docs)


def unlinked(markup: str, page: str, pages: set[str]) -> str:
    """A page's HTML without its links to other pages than these."""
    body = BeautifulSoup(markup, "html.parser")
    for link in body.select("a[href]"):
        scheme, _, path, _, fragment = urlsplit(str(link["href"]))
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), path))
        absent = target.endswith(".html") and target.removesuffix(".html") not in pages
        unresolved = re.search(r"\.(md|ipynb)\b", fragment)  # as MyST leaves it
        if not scheme and (absent or unresolved):
            link.name = "span"
            del link["href"]
    return str(body)
