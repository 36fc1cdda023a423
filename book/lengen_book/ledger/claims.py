"""The claims ledger: what the sources say, what we measure, and the verdict on each.

`book/claims.yml` lists the claims. Each names a function of `lengen_book.ledger.measures.AREA`
that reads our finding from a store, and `verdicts.judge` compares the two. Below paper scale
nothing "agrees", and only an exact statement can "differ".
"""

import fnmatch
import html
import importlib
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lengen_book.experiments.networks.grid import Selection
from lengen_book.figures import display
from lengen_book.figures.downloads import as_csv, as_latex, with_plain_formulas
from lengen_book.ledger.anchors import setting_anchor
from lengen_book.ledger.findings import Checked, Correlation, Count, Estimate, Finding
from lengen_book.ledger.verdicts import UNSTATED, Verdict, interval, judge
from lengen_core.errors import InputError
from lengen_core.runs.store import NotRun, Store

SOURCES = {"chen2025": "Chen, Ma and Li", "bugaud2026": "Bugaud"}
_SAMPLED_AREAS = ("networks.", "proofs.")
_BARE_COUNT = re.compile(r"(\d+) (?!to )[A-Za-z].*")
"""As in "1 FP" or "7 such networks", and not the range "2 to 4"."""


class Claim(BaseModel):
    """One entry of the ledger. `value` is the source's own figure or statement."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    id: str = Field(pattern=r"^[\w.-]+$")
    source: Literal["chen2025", "bugaud2026"]
    where: str
    claim: str
    value: str
    measure: str | None = Field(None, pattern=r"^\w+\.\w+$")
    keywords: dict[str, Any] = Field(default_factory=dict, alias="with")
    chapter: str | None = None
    settings: tuple[str, ...] = ()
    """The rows of `settings.md`, by their first cell, that our figure turns on most."""
    note: str = ""
    sampled: bool = False
    """Marks a statement in words that rests on random runs; those on networks always do."""
    counts: str = ""
    """A bare count such as "1 FP" over its total, as "1/75", if the source gives that total."""
    size: int = Field(UNSTATED, gt=3)
    """The size of the source's sample, where the value is not a count."""
    undefined: str = ""
    """What the source does not define and our figure turns on. The two are then not comparable."""
    repeats: str = ""
    """The id of the claim whose evidence this one repeats. It is shown, and not counted."""
    also: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Other settings that were tried, each with the keywords of `with` that it replaces."""

    @property
    def lacks_total(self) -> bool:
        """Whether the value is a count out of an unknown number. None is ever assumed."""
        bare = _BARE_COUNT.fullmatch(self.value)
        return bare is not None and not re.fullmatch(rf"{bare[1]}/\d+", self.counts)

    def judge(self, finding: Finding) -> tuple[Verdict, str]:
        """What the test says of a finding, whether or not the source defines the measure."""
        if self.lacks_total:
            return "not comparable", "the source gives a count with no total"
        try:
            return judge(self.counts or self.value, finding, self.size)
        except InputError as error:
            raise InputError(f"claim {self.id}: {error}") from None


@dataclass(frozen=True)
class Row:
    """A claim with our finding, its verdict and the test that gave it."""

    claim: Claim
    finding: Finding | None = None
    verdict: Verdict = "not run"
    reason: str = ""
    tried: str = ""
    """For a claim that differs: the settings that were tried, and the one that comes nearest."""
    fragile: str = ""
    """For a claim that holds under only some reconstructions: how many, and what decides it."""

    @property
    def label(self) -> str:
        """The verdict as printed, which for a checked theorem says how far."""
        if self.verdict == "checked" and isinstance(self.finding, Checked):
            return f"checked to {self.finding.up_to}"
        return self.verdict

    @property
    def ours(self) -> str:
        """Our finding in a few characters."""
        match self.finding:
            case None:
                return "–"
            case Count(successes, trials):
                return f"{successes}/{trials}"
            case Correlation(r):
                return "undefined" if math.isnan(r) else f"r = {r:+.2f}"
            case Estimate(value):
                return f"{value:.3g}"
            case _:
                return self.finding.ours


def read_claims(path: Path) -> list[Claim]:
    """The entries of a ledger file."""
    try:
        document = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    entries = document.get("claims") if isinstance(document, dict) else None
    if not isinstance(entries, list) or document.get("format") != 1:
        raise InputError(f"{path}: expected `format: 1` and a list under `claims:`")
    claims = []
    for number, entry in enumerate(entries, 1):
        try:
            claims.append(Claim.model_validate(entry))
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise InputError(f"{path}: claim {number}, {key}: {fault['msg']}") from None
    for name, count in Counter(claim.id for claim in claims).items():
        if count > 1:
            raise InputError(f"{path}: the id {name} is used {count} times")
    for claim in claims:
        if claim.repeats and claim.repeats not in {c.id for c in claims if not c.repeats}:
            raise InputError(f"{path}: {claim.id} repeats {claim.repeats}, which is not counted")
    return claims


def evaluate(claim: Claim, store: Store) -> Row:
    """Measure one claim on a store and judge it."""
    if claim.measure is None:
        return Row(claim)
    area, name = claim.measure.split(".")
    measure = getattr(importlib.import_module(f"lengen_book.ledger.measures.{area}"), name, None)
    if measure is None:
        raise InputError(f"claim {claim.id}: there is no measuring function {claim.measure}")
    try:
        finding: Finding = measure(store, **claim.keywords)
    except NotRun:
        return Row(claim)
    if isinstance(finding, Count) and finding.trials == 0:
        return Row(claim)
    verdict, reason = claim.judge(finding)
    sampled = (
        claim.sampled
        or claim.measure.startswith(_SAMPLED_AREAS)
        or isinstance(finding, Count | Correlation | Estimate)
    )
    withheld = verdict == "agrees" or (sampled and verdict in ("differs", "inconclusive"))
    if isinstance(store, Selection) and store.changed:
        return Row(claim, finding, "not run", "a changed run is not judged")
    if withheld and store.scale != "paper":
        return Row(claim, finding, "not run", "judged at paper scale only")
    if claim.undefined and not claim.lacks_total:
        reason = f"the source does not define {claim.undefined}; by our definition: {verdict}"
        return Row(claim, finding, "not comparable", reason)
    return Row(claim, finding, verdict, reason)


def nearby_claims(store: Store | None) -> dict[str, Claim]:
    """The ledger of the checkout or of the store, by id; empty if neither has one."""
    folders = [folder / "book" for folder in (Path.cwd(), *Path.cwd().parents)]
    places = [folder / "claims.yml" for folder in (*folders, *([store.root] if store else []))]
    places.append(Path(__file__).parents[2] / "claims.yml")  # beside an editable installation
    path = next((place for place in places if place.is_file()), None)
    return dict(_by_id(path, path.stat().st_mtime_ns)) if path else {}


@lru_cache(maxsize=4)
def _by_id(path: Path, written: int) -> dict[str, Claim]:
    return {claim.id: claim for claim in read_claims(path)}


def required_claims(store: Store | None) -> dict[str, Claim]:
    """`nearby_claims`, for a chapter that cannot do without the paper's numbers."""
    if not (claims := nearby_claims(store)):
        raise InputError("book/claims.yml is not here; copy it from the lengen repository")
    return claims


def compare(store: Store, ids: Iterable[str]) -> None:
    """Show a chapter's rows of the ledger. An id may hold `*`. A changed run has none."""
    if not (claims := nearby_claims(store)):
        display.say(
            "To compare with the source, copy `book/claims.yml` from the lengen repository into "
            f"`{store.root.name}/`."
        )
        return
    if isinstance(store, Selection) and store.changed:
        return
    rows = []
    for pattern in ids:
        if not (names := fnmatch.filter(claims, pattern)):
            raise InputError(f"claims.yml: no claim has the id {pattern}")
        rows += [evaluate(claims[name], store) for name in names]
    caption = 'The source and this replication, from the <a href="../ledger.html">ledger</a>.'
    name = f"claims-{rows[0].claim.id}" if rows else "claims"
    display.show_html(ledger_table(rows, caption, root="../", name=name))


def linked_claim(claim: Claim, root: str = "../") -> str:
    """A claim in words, with its place in the source as a link to its row of the ledger."""
    place = f'<a href="{root}ledger.html#claim-{claim.id}">{html.escape(claim.where)}</a>'
    return display.inline(claim.claim) + _small(place)


def rows_file(claim: Claim) -> str:
    """Where the built book serves the rows behind a claim, under `data/`."""
    return f"claims/{claim.id}.csv"


def ledger_table(
    rows: Sequence[Row], caption: str, *, root: str, full: bool = False, name: str = "claims"
) -> str:
    """Rows as HTML. `root` leads from the page to the top of the site.

    A claim's anchor is in the full table, on the ledger's own page, and in its chapter.
    """
    sampled = any(isinstance(row.finding, Count | Correlation | Estimate) for row in rows)
    headings = ["Claim", "Theirs", "Ours" + " (95% interval)" * sampled, "Verdict"]
    cells = [[*map(with_plain_formulas, _cells(row, root, full))] for row in rows]
    values = pd.DataFrame(map(_values, rows)).convert_dtypes()
    brief = [[*map(display.inline, (r.claim.claim, _theirs(r), r.ours, r.label))] for r in rows]
    files = {
        "csv": as_csv(values),
        "tex": as_latex([*headings[:2], "Ours", "Verdict"], brief, caption),
    }
    markup = display.table_html(headings, cells, f"{caption} {display.offer(name, files)}")
    return markup.replace('">', f' lengen-ledger" id="table-{name}">', 1)


def _values(row: Row) -> dict[str, object]:
    claim, found = row.claim, row.finding
    values: dict[str, object] = claim.model_dump(include={"id", "source", "where", "claim"})
    values |= {"theirs": claim.value, "ours": row.ours, "verdict": row.label, "test": row.reason}
    if isinstance(found, Count):
        values |= {"count": found.successes, "of": found.trials}
    if isinstance(found, Count | Correlation | Estimate):
        values |= dict(zip(("low", "high"), interval(found), strict=True))
    return values | {"repeats": claim.repeats}


def _theirs(row: Row) -> str:
    return row.claim.value.replace(">=", "≥").replace("<=", "≤").replace("+-", "±")


def _cells(row: Row, root: str, full: bool) -> list[str]:
    claim, found = row.claim, row.finding
    anchor, ledger = f"claim-{claim.id}", "" if full else f"{root}ledger.html"
    where = claim.where if not root else f"{SOURCES[claim.source]}, {claim.where}"
    own = f'id="{anchor}" ' if full or root else ""
    if full:
        text = " | ".join([claim.id, claim.where, claim.claim, claim.value, row.fragile])
        own += f'data-text="{html.escape(text)}" '
    places = [f'<a {own}href="{ledger}#{anchor}">{html.escape(where)}</a>']
    if claim.chapter and not root:
        places.append(f'<a href="chapters/{claim.chapter}.html#{anchor}">our table</a>')
    settings = "; ".join(
        f'<a href="{root}settings.html#{setting_anchor(name)}">{html.escape(name)}</a>'
        for name in claim.settings
    )
    details, explained = [], full or (root and row.verdict == "differs")
    if isinstance(found, Count):
        details.append("{:.0%} to {:.0%}".format(*interval(found)))
    elif isinstance(found, Correlation | Estimate) and row.ours != "undefined":
        low, high = interval(found)
        details.append(f"{low:.3g} to {high:.3g}, n = {found.samples}")
    if (
        found
        and (full or root)
        and (file := found.data if found.rows is None else rows_file(claim))
    ):
        details.append(display.data_link(file, "rows", f"{root}data/"))
    again = f'repeats <a class="repeats" href="{ledger}#claim-{claim.repeats}">another row</a>'
    badge = f'<span class="verdict {row.verdict.replace(" ", "-")}">'
    return [
        display.inline(claim.claim)
        + _small(*places)
        + _small(display.inline(claim.note) if full or root else "")
        + _small(f"Our settings: {settings}." if settings and explained else "")
        + _small(display.inline(f"{row.fragile} {row.tried}".strip()) if full else ""),
        display.inline(_theirs(row)),
        display.inline(row.ours)
        + _small(*details)
        + _small(display.inline(found.how) if found and full else ""),
        f"{badge}{display.inline(row.label)}</span>"
        + _small(display.inline(row.reason) if full or root else "")
        + _small(f"{again}; not counted" if claim.repeats else ""),
    ]


def _small(*parts: str) -> str:
    return f"<br><small>{' · '.join(parts)}</small>" if any(parts) else ""
