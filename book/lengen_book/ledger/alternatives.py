"""What else was tried for a claim that differs, and which of it comes nearest to the source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from lengen_book.experiments.multiverse import fitting
from lengen_book.experiments.multiverse.study import ELMAN, FAMILIES, Multiverse
from lengen_book.experiments.networks.experiment import Options
from lengen_book.ledger import wording
from lengen_book.ledger.claims import Claim, Row, evaluate
from lengen_book.ledger.findings import Count, Estimate, Statement
from lengen_book.ledger.verdicts import parse_reported
from lengen_core.runs.store import NotRun, Store


class _ReadOnly(Options):
    def writable(self, missing: str) -> Store:
        raise NotRun(f"{missing} is not stored")


@dataclass(frozen=True)
class Readings:
    """The stored multiverse: by table, the outcomes of all readings and of the best one."""

    explored: dict[str, pd.DataFrame]
    confirmed: dict[str, pd.DataFrame]
    first: list[Row]
    """The first reconstruction on the held-out claims, judged as the best reading is."""

    @classmethod
    def of(cls, store: Store, claims: Mapping[str, Claim]) -> "Readings":
        """What a store holds of it."""
        rows = (evaluate(claims[name], store) for name in ELMAN.held_out)
        first = [replace(r, verdict=r.claim.judge(r.finding)[0]) for r in rows if r.finding]
        found, root = cls({}, {}, first), str(store.root)
        multiverse = Multiverse(claims, _ReadOnly(out=root, results=root))
        for family in FAMILIES:
            try:
                found.explored[family.table] = outcomes = multiverse.explore(family)
                found.confirmed[family.table] = multiverse.confirm(family, outcomes)
            except NotRun:
                continue
        return found

    def values(self) -> dict[str, str]:
        """The figures that the book's pages quote."""
        names = ("readings", "held_out_alike", "first_alike", "robust", "fragile", "never")
        if ELMAN.table not in self.confirmed:
            return dict.fromkeys(names, "(not run)")
        ranked = fitting.ranked(self.explored[ELMAN.table], ELMAN.fitted)
        verdicts = self.confirmed[ELMAN.table]["verdict"]
        explored = self.explored[ELMAN.table]
        kinds = fitting.robustness(explored[explored["claim"].isin(ELMAN.fitted)])["kind"]
        figures = (
            f"{len(ranked):,}",
            f"{(verdicts != 'differs').sum()} of {len(verdicts)}",
            f"{sum(row.verdict != 'differs' for row in self.first)} of {len(self.first)}",
            *(str(kinds.str.startswith(kind).sum()) for kind in ("robust", "fragile", "not")),
        )
        return dict(zip(names, figures, strict=True))


def with_alternatives(rows: Sequence[Row], store: Store, readings: Readings) -> list[Row]:
    """The rows with what the multiverse adds to them.

    A sampled claim that differs or is not comparable says what was tried. A fragile one says
    which setting decides it, and has that among its settings.
    """
    robustness = (fitting.robustness(t) for t in readings.explored.values() if len(t))
    fragile = {
        claim: (holds, decided)
        for table in robustness
        for claim, _, holds, kind, decided in table.itertuples(index=False)
        if kind == "fragile" and decided
    }
    rows = [_fragile(r, *fragile[r.claim.id]) if r.claim.id in fragile else r for r in rows]
    return [
        replace(row, tried=_tried(row, store, readings))
        if row.verdict in ("differs", "not comparable") and row.claim.source == "bugaud2026"
        else row
        for row in rows
    ]


def _fragile(row: Row, holds: float, decided: str) -> Row:
    name, for_baseline, for_recipe = wording.SETTINGS[key := decided.partition(":")[0]]
    setting = for_baseline if "baseline" in row.claim.keywords["of"] else for_recipe
    claim = row.claim.model_copy(
        update={"settings": tuple(dict.fromkeys([setting, *row.claim.settings]))}
    )
    text = f"Fragile: it holds under {holds:.0%} of our reconstructions, and turns on the {name}"
    return replace(row, claim=claim, fragile=f"{text} (`{key}`).")


def _tried(row: Row, store: Store, readings: Readings) -> str:
    claim, tried = row.claim, []
    candidates = {"the first reconstruction": row}
    for label, keywords in claim.also.items():
        other = claim.model_copy(update={"keywords": claim.keywords | keywords})
        candidates[label] = evaluate(other, store)
        tried.append(label)
    for tables, held_out in ((readings.explored, False), (readings.confirmed, True)):
        for table in (t for t in tables.values() if claim.id in set(t["claim"])):
            best, own = fitting.nearest(table, claim.id), table[table["claim"] == claim.id]
            finding = Count(int(best["successes"]), int(best["trials"]))
            candidates[f"{wording.named(fitting.described(best))}, on other seeds"] = Row(
                claim, finding
            )
            varied = [name for name in fitting.settings_in(own) if own[name].nunique() > 1]
            tried.append(
                "the reconstruction that fits the paper best, on fresh seeds"
                if held_out
                else f"{len(own):,} reconstructions, which vary the "
                f"{', '.join(map(wording.named, varied))} "
                f"(it holds under {own['holds'].mean():.0%} of them)"
            )
    if not tried:
        return "Tried: the first reconstruction alone." if row.verdict == "differs" else ""
    label = min(candidates, key=lambda label: _distance(candidates[label]))
    return f"Also tried: {'; '.join(tried)}. Nearest: {candidates[label].ours} ({label})."


def _distance(row: Row) -> float:
    match row.finding:
        case Count(successes, trials) if trials:
            ours = successes / trials
        case Estimate(value):
            ours = value
        case Statement(holds):
            return {True: 0.0, None: 0.5, False: 1.0}[holds]
        case _:
            return float("inf")
    return abs(ours - parse_reported(row.claim.counts or row.claim.value).nearest(ours))
