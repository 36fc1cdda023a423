"""What turns a notebook into a page, and what the prose pages say of the results."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from lengen_book.experiments.learnability import protocol
from lengen_book.experiments.multiverse import fitting
from lengen_book.ledger import wording
from lengen_book.ledger.alternatives import Readings, with_alternatives
from lengen_book.ledger.claims import evaluate, read_claims
from lengen_book.site.glossary import Entry, linked
from lengen_book.site.layout import lay_out
from lengen_book.site.partial import unlinked
from lengen_core.runs.store import Store

ROOT = Path(__file__).parents[2]
STORE = Store.open(ROOT / "results")
TERMS = dict.fromkeys(["automaton", "automata"], Entry("a", "A machine."))
TERMS |= {"word": Entry("w", ""), "box check": Entry("b", "")}


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        ("<p>Automata, an automaton, a word and a word.</p>", ["Automata", "word"]),
        ("<h1>Word</h1><code>word</code><a>word</a><!-- word --><p>Two words</p>", ["words"]),
        ("<p>A keyword, word-wise, 1 &lt; 2 and the box\ncheck.</p>", ["box\ncheck"]),
    ],
)
def test_each_term_is_linked_once_and_only_in_prose(markup, links):
    page = linked(markup, TERMS, "glossary.html")
    link = r'<a class="lengen-term"[^>]*>([^<]*)</a>'
    assert re.findall(link, page) == links
    assert re.sub(link, r"\1", page) == markup


@pytest.mark.parametrize(
    ("address", "kept"),
    [
        *((a, True) for a in ("crasp.html#x", "../glossary.html", "#x", "../data/rows.csv")),
        ("https://example.org/ledger.html", True),
        *((a, False) for a in ("../ledger.html?text=a#b", "audit.html", "#../manual/verify.md#x")),
    ],
)
def test_a_book_of_some_pages_links_to_no_other(address, kept):
    link = f'<a href="{address}">there</a>'
    page = unlinked(link, "chapters/puzzle", {"chapters/crasp", "glossary"})
    assert page == (link if kept else "<span>there</span>")


def test_a_page_opens_with_its_picture_and_folds_its_plumbing(tmp_path):
    def code(source, *tags, **more):
        return new_code_cell(source, metadata={"tags": list(tags)}, **more)

    figure = '<figure class="x" id="figure-a"><img><figcaption>Long.</figcaption></figure>'
    drawn = [new_output("display_data", {"text/html": figure})]
    cells = [new_markdown_cell("# T\n\n[Short.](#figure-a)\n\n[Not drawn.](#figure-b)")]
    cells += [code("a", "parameters"), code("b", "injected-parameters"), code("c"), code("d")]
    cells += [code("e", "hide-input"), code("f", "hide-input", outputs=drawn)]
    nbformat.write(new_notebook(cells=cells), page := tmp_path / "page.ipynb")
    lay_out(page)
    opening, *rest = json.loads(page.read_bytes())["cells"]
    assert "<img><figcaption>\n\nShort." in opening["source"] and "Not" not in opening["source"]
    found = [("".join(c["source"]).split(), "hide-input" in c["metadata"]["tags"]) for c in rest]
    assert found == [(["a", "b", "c"], True), (["d"], False), (["e", "f"], True)]
    assert len(rest[-1]["outputs"]) == 1


def test_a_fragile_claim_names_the_setting_that_decides_it():
    claims = {claim.id: claim for claim in read_claims(ROOT / "book" / "claims.yml")}
    readings = Readings.of(STORE, claims)
    tables = (fitting.robustness(table) for table in readings.explored.values())
    fragile = [
        row for table in tables for row in table.to_dict("records") if row["kind"] == "fragile"
    ]
    rows = with_alternatives(
        [evaluate(claims[r["claim"]], STORE) for r in fragile], STORE, readings
    )
    assert rows
    for row, found in zip(rows, fragile, strict=True):
        name, *places = wording.SETTINGS[found["decided by"].partition(":")[0]]
        assert row.claim.settings[0] in places and name in row.fragile
    page = (ROOT / "book" / "settings.md").read_text(encoding="utf-8")
    assert all(
        f"| {place} |" in page for _, *places in wording.SETTINGS.values() for place in places
    )


def test_the_manual_quotes_what_transformers_learned_of_its_example():
    runs = STORE.table("learnability_languages").query("architecture == 'transformer'")
    passed = runs["accuracy"][runs["language"] == "tomita:2"] >= protocol.PASS
    page = (ROOT / "book" / "manual" / "transformers.md").read_text(encoding="utf-8")
    assert f"{passed.sum()} of {len(passed)} did" in page
