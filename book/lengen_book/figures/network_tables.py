"""The tables of the chapters on networks: counts with their intervals, beside the paper's."""

import html
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lengen_book.experiments.networks.experiment import Experiment
from lengen_book.experiments.networks.grid import ROWS, selected
from lengen_book.figures import display, downloads
from lengen_book.ledger.claims import Claim, evaluate, nearby_claims
from lengen_book.ledger.findings import Count
from lengen_book.ledger.verdicts import interval
from lengen_core.runs.store import Store

AUDIT = "proved / refuted / unknown"
BLIND_SPOTS = {
    "persistent": "persistent",
    "right on all words of length 15": "exact_at_length",
    "and on all shorter": "exact_up_to_length",
    "pattern-free, length 1,000": "pattern_free",
    "late match, length 1,000": "late",
    "one-edit pairs, length 100": "pairs",
}
"""The paper's measure, and then what it cannot see."""


def fraction(met: pd.Series) -> str:
    """A count for running prose."""
    return f"{int(met.sum()):,} of {len(met):,}"


def _unbroken(markup: str, spacing: str = "normal") -> str:
    return f'<span style="white-space:nowrap;word-spacing:{spacing}">{markup}</span>'


def _count(found: Count, *notes: str) -> str:
    if not found.trials:
        return "–"
    low, high = (round(100 * end) for end in interval(found))
    small = "<br>".join([f"{low}–{high}%", *notes])
    return _unbroken(f"{found.successes}/{found.trials}<br><small>{small}</small>")


@dataclass(frozen=True)
class Cell:
    """What a table says of some networks, and the id of the paper's claim about the same."""

    found: Count | str = ""
    claim: str = ""

    def __str__(self) -> str:
        found = self.found
        return f"{found.successes}/{found.trials}" if isinstance(found, Count) else found


def tally(rows: pd.DataFrame, measure: str, claim: str = "") -> Cell:
    """A measure of some networks: how many meet a criterion, "mean COLUMN", `AUDIT`, or
    "verdicts COLUMN", which counts a column as `AUDIT` does the whole verdict.
    """
    if rows.empty:
        return Cell(claim=claim)
    if measure == AUDIT:
        return Cell(" / ".join(str(rows[verdict].sum()) for verdict in AUDIT.split(" / ")))
    if measure.startswith("verdicts "):
        verdicts = rows[measure.removeprefix("verdicts ")]
        return Cell(" / ".join(str((verdicts == v).sum()) for v in AUDIT.split(" / ")))
    if measure.startswith("mean "):
        return Cell(f"{rows[measure.removeprefix('mean ')].mean():.1f}")
    return Cell(Count(int(rows.eval(measure).sum()), len(rows)), claim)


def _html(cell: Cell, store: Store, claims: Mapping[str, Claim]) -> str:
    if not cell.found and cell.claim in claims:  # the ledger links here, even with no rows
        return f'<span id="claim-{cell.claim}">–</span>'
    if not isinstance(cell.found, Count):
        return _unbroken(display.inline(cell.found or "–"), "-0.24em")
    if not (claim := claims.get(cell.claim)):
        return _count(cell.found)
    row = evaluate(claim, store)
    theirs = f"paper: {display.inline(claim.value.replace('>=', '≥'))}"
    if row.ours != str(cell) or (isinstance(store, Experiment) and store.changed):
        return _count(cell.found, theirs)
    link = f'<a id="claim-{claim.id}" href="../ledger.html#claim-{claim.id}">{row.verdict}</a>'
    return _count(
        cell.found, theirs, f"<strong>{link}</strong>" if row.verdict == "differs" else link
    )


def _values(cell: Cell, claims: Mapping[str, Claim]) -> dict[str, object]:
    """A cell as a tidy row. A count is split, since a spreadsheet reads 3/20 as a date."""
    if not isinstance(cell.found, Count):
        return {"value": cell.found}
    low, high = interval(cell.found)
    ours = {"count": cell.found.successes, "of": cell.found.trials, "low": low, "high": high}
    return ours | ({"paper": claims[cell.claim].value} if cell.claim in claims else {})


def show(
    store: Store,
    name: str,
    table: Mapping[str, Mapping[str, Cell]],
    *,
    caption: str,
    corner: str = "",
    of: str = ROWS,
) -> None:
    """Show a table of cells, by row and then column, and write a chapter's as `NAME.csv`.

    It is made `of` a stored one. Rows with no networks are left out, and so is a table with none.
    """
    if not (rows := {k: row for k, row in table.items() if any(map(str, row.values()))}):
        return
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    grid = {k: [row.get(column, Cell()) for column in columns] for k, row in rows.items()}
    data = f"tables/{of}.csv"
    if isinstance(store, Experiment):
        frame = pd.DataFrame(grid, index=columns).T.map(str).rename_axis(corner or "networks")
        store.options.export(name, frame)
        data = store.data(of)
    claims = nearby_claims(store) if any(c.claim for row in grid.values() for c in row) else {}
    cells = [
        [display.inline(k), *(_html(c, store, claims) for c in row)] for k, row in grid.items()
    ]
    headings = [display.inline(heading) for heading in (corner, *columns)]
    values = pd.DataFrame(
        {downloads.plain(headings[0]) or "networks": k, "measure": column} | _values(cell, claims)
        for k, row in rows.items()
        for column, cell in row.items()
        if str(cell)
    ).convert_dtypes()
    text, origin = display.inline(caption), display.source(data)
    display.show_html(display.named_table(name, headings, cells, text, origin, values))


def counts(
    store: Store,
    rows: Mapping[str, str],
    columns: Mapping[str, str],
    *,
    caption: str,
    corner: str = "",
    name: str = "counts",
) -> None:
    """`show` a row for each selection of networks and a column for each measure of `tally`."""
    chosen = {label: selected(store, of) for label, of in rows.items()}
    table = {k: {h: tally(found, m) for h, m in columns.items()} for k, found in chosen.items()}
    show(store, name, table, caption=caption, corner=corner)


def watch(run: Experiment, row: Any, text: str, word: str = "") -> None:
    """In the book, link to a stored network in the viewer."""
    if os.environ.get(display.CHAPTER) and not run.changed:
        address = html.escape(display.viewer_address(row.folder, row.seed, word))
        display.say(f'<a href="../{address}">{text}</a>, symbol by symbol.')


def listing(
    run: Experiment, name: str, frame: pd.DataFrame, *, caption: str, of: str = ROWS
) -> None:
    """Show a plain table that is made `of` a stored one, and write it as `NAME.csv`."""
    display.table(frame, caption=caption, data=run.data(of), name=name)
    run.options.export(name, frame)
