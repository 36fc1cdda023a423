"""The paper's claims under each reading: shares, the best fit, and robustness, by the protocol."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import pandas as pd

from lengen_book.experiments.multiverse import protocol
from lengen_book.experiments.multiverse.protocol import Axes
from lengen_book.experiments.multiverse.readings import Reading, combinations
from lengen_book.experiments.networks.criteria import with_criteria
from lengen_book.ledger.claims import Claim
from lengen_book.ledger.findings import Count
from lengen_book.ledger.verdicts import judge, parse_reported

_FIRST = protocol.TRAINING | {name: protocol.DYCK[name] for name in ("hidden", "test")}
_FIRST |= protocol.MEASURING


def measured_under(rows: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The rows with the ledger's criteria, from the measures as this reading takes them."""
    sources = {
        "persistence": "persistence {protocol}",
        "margin": "margin {reference}",
        "box_sampled": "box_sampled {reference} {slack}",
        "near_pairs_long": "accuracy {test}",
    }
    chosen = {name: values[0] for name, values in _FIRST.items()} | dict(reading)
    columns = {name: source.format(**chosen) for name, source in sources.items()}
    return with_criteria(rows.assign(**{n: rows[c] for n, c in columns.items() if c in rows}))


def outcomes(
    rows: pd.DataFrame, plan: pd.DataFrame, measuring: Axes, claims: Iterable[Claim]
) -> pd.DataFrame:
    """A row for each claim and reading, with our count and whether the claim holds.

    `plan` has a row for each trained reading and condition, with its `folder` in `rows`.
    """
    frames, claims = [], [c for c in claims if c.keywords["of"] in set(plan["condition"])]
    for way in combinations(measuring):
        measured = dict(measured_under(rows, way))  # `DataFrame.eval` would do this for each claim
        for claim in claims:
            met = pd.eval(claim.keywords["meets"], resolvers=[measured]).groupby(measured["folder"])
            own = plan[plan["condition"] == claim.keywords["of"]]
            counts = met.agg(successes="sum", trials="size")
            found = own.join(counts, on="folder").drop(columns=["condition", "folder"])
            pairs = zip(found["successes"], found["trials"], strict=True)
            judged = [_judged(claim.counts or claim.value, *pair) for pair in pairs]
            found[["misfit", "verdict"]] = pd.DataFrame(judged, index=found.index)
            frames.append(found.assign(**way, claim=claim.id))
    if not frames:
        return pd.DataFrame(columns=["claim", "successes", "trials", "misfit", "verdict", "holds"])
    table = pd.concat(frames, ignore_index=True)
    return table.assign(holds=(table["verdict"] != "differs") & (table["misfit"] <= protocol.NEAR))


@cache
def _judged(value: str, successes: int, trials: int) -> tuple[float, str]:
    share = successes / trials
    misfit = round(abs(share - parse_reported(value).nearest(share)), 9)
    return misfit, judge(value, Count(successes, trials))[0]


def settings_in(table: pd.DataFrame) -> list[str]:
    """The columns that are a reading's settings."""
    return [name for name in table if name in _FIRST and table[name].notna().all()]


def ranked(table: pd.DataFrame, fitted: Sequence[str]) -> pd.DataFrame:
    """The readings by their mean misfit on some claims, the best first."""
    names = settings_in(table)
    fit = table[table["claim"].isin(fitted)].groupby(names, sort=False)
    found = fit.agg(misfit=("misfit", "mean"), holding=("holds", "sum")).round(9).reset_index()
    places = pd.DataFrame({name: pd.factorize(found[name])[0] for name in names})
    departures = sum(found[name] != _FIRST[name][0] for name in names)
    order = places.assign(misfit=found["misfit"], departures=departures)
    listed = [name for name in _FIRST if name in names]
    return found.loc[order.sort_values(["misfit", "departures", *listed]).index]


def robustness(table: pd.DataFrame) -> pd.DataFrame:
    """For each claim: the share of readings under which it holds, and what decides that."""
    rows = []
    for claim, own in table.groupby("claim", sort=False):
        by_value = {name: own.groupby(name)["holds"].mean() for name in settings_in(own)}
        name = max(by_value, key=lambda name: by_value[name].max() - by_value[name].min())
        shares, share = by_value[name], own["holds"].mean()
        decides = (
            f"{name}: {shares.idxmax()} {shares.max():.0%}, {shares.idxmin()} {shares.min():.0%}"
        )
        kind = "robust" if share >= protocol.ROBUST else "fragile"
        rows.append(
            {"claim": claim, "readings": len(own), "holds": share}
            | {"kind": kind if share else "not reproduced under any reading"}
            | {"decided by": decides if shares.nunique() > 1 else ""}
        )
    return pd.DataFrame(rows, columns=["claim", "readings", "holds", "kind", "decided by"])


def nearest(table: pd.DataFrame, claim: str) -> dict[str, Any]:
    """The reading that comes nearest to one claim, with its count."""
    own = table[table["claim"] == claim].dropna(axis="columns")
    best = ranked(own, [claim]).head(1).drop(columns=["misfit", "holding"])
    found: dict[str, Any] = best.merge(own).iloc[0].to_dict()
    return found


def described(reading: Mapping[str, Any]) -> str:
    """A reading by its departures from the first reconstruction."""
    changed = [f"{n} {v}" for n, v in reading.items() if n in _FIRST and v != _FIRST[n][0]]
    return "; ".join(changed) or "no setting changed"
