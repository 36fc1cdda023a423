"""Links from the first use of each term on a page to `glossary.md`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bs4 import BeautifulSoup
from bs4.element import NavigableString
from docutils import nodes
from sphinx.application import Sphinx

PAGE = "glossary"

_NOT_PROSE = """a, em, h1, h2, h3, h4, code, pre, script, style, svg, summary, label, noscript,
    .math, .sig, .admonition-title, .lengen-source, .citation, .verdict, .lengen-summary"""
"""Italics are left out since they are a title, or a term that is being defined on the spot."""


@dataclass(frozen=True)
class Entry:
    """Where a term is defined, and the first sentence of the definition."""

    anchor: str
    brief: str


def link_page(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: object) -> None:
    """Sphinx's handler. It works on the HTML, since captions and tables are HTML from the start."""
    if page != PAGE and not page.startswith("api/") and "body" in context:
        entries = _entries(app.env.get_doctree(PAGE))
        context["body"] = linked(context["body"], entries, context["pathto"](PAGE))


def _entries(tree: nodes.document) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for item in tree.findall(nodes.definition_list_item):
        terms = list(item.findall(nodes.term))
        brief = re.split(r"(?<=\.) (?=[A-Z])", " ".join(item[-1].astext().split()))[0]
        entries |= {term.astext().lower(): Entry(terms[0]["ids"][0], brief) for term in terms}
    return entries


def linked(markup: str, entries: Mapping[str, Entry], address: str) -> str:
    """The HTML with a link on the first use of each entry, under any of its names or plurals."""
    names = (re.escape(n).replace(r"\ ", r"\s+") for n in sorted(entries, key=len, reverse=True))
    term = re.compile(rf"(?<![\w-])({'|'.join(names)})s?(?![\w-])", re.IGNORECASE)
    page, seen = BeautifulSoup(markup, "html.parser"), set[Entry]()
    for text in page.find_all(string=True):
        if type(text) is not NavigableString:
            continue
        done = 0
        for use in term.finditer(text):
            entry = entries[" ".join(use[1].lower().split())]
            if entry not in seen and not (text.parent and text.parent.css.closest(_NOT_PROSE)):
                seen.add(entry)
                link = page.new_tag("a", href=f"{address}#{entry.anchor}", title=entry.brief)
                link["class"], link.string = "lengen-term", use[0]
                text.insert_before(text[done : use.start()], link)
                done = use.end()
        if done:
            text.replace_with(text[done:])
    return str(page)
