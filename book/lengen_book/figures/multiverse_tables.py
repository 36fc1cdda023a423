"""Tables of the multiverse, with claims and settings in words. Their files keep the stored keys."""

import html
import re

import pandas as pd

from lengen_book.experiments.multiverse import fitting
from lengen_book.experiments.multiverse.study import Family, Multiverse
from lengen_book.figures import display
from lengen_book.ledger.claims import linked_claim
from lengen_book.ledger.wording import named


def show_robustness(study: Multiverse, name: str, outcomes: pd.DataFrame, of: str) -> None:
    """Under how many readings each claim holds, and which setting decides that."""
    table = fitting.robustness(outcomes).drop(columns="readings")
    kinds = table["kind"].replace("not reproduced under any reading", "never holds")
    shown = {"holds": table["holds"].map("{:.0%}".format), "kind": kinds}
    tally = ", ".join(f"{kind}: {n}" for kind, n in kinds.value_counts().items())
    caption = (
        f"The share of reconstructions under which each claim holds ({tally}). The last column "
        "gives that share under the best and the worst value of the deciding setting."
    )
    shown["decided by"] = table["decided by"].map(_decided)
    _show(study, name, table, pd.DataFrame(shown), caption, of)


def _decided(text: str) -> str:
    """From "weights: 1 40%, 100 4%" to the setting's name and "40% with 1; 4% with 100"."""
    return re.sub(r": (.+?) (\d+%), (.+) (\d+%)", r": \2 with \1; \4 with \3", named(text))


def show_fit(study: Multiverse, name: str, family: Family, outcomes: pd.DataFrame) -> None:
    """The readings that fit best, and the test of the first on claims that were held out."""
    if not outcomes["claim"].isin(family.fitted).any():
        return
    best = fitting.ranked(outcomes, family.fitted).head(5)
    shown = {
        "changes from the first reconstruction": best.apply(fitting.described, axis=1).map(named),
        "misfit": best["misfit"].map("{:.1%}".format),
        "claims that hold": best["holding"],
    }
    caption = f"The five reconstructions that fit {len(family.fitted)} claims best."
    data, table = study.data(family.table), f"{name}-best-readings"
    display.table(pd.DataFrame(shown), caption=caption, data=data, name=table)
    study.options.export(table, best)

    test = study.confirm(family, outcomes)[["claim", "successes", "trials", "verdict"]]
    ours = test["successes"].astype(str) + "/" + test["trials"].astype(str)
    caption = (
        "Held-out numbers under the best fit, by the ledger's tests. Not differing: "
        f"{(test['verdict'] != 'differs').sum()} of {len(test)}; agreeing: "
        f"{(test['verdict'] == 'agrees').sum()}."
    )
    columns = pd.DataFrame({"best fit": ours, "test": test["verdict"]})
    _show(study, f"{name}-held-out", test, columns, caption, f"{family.table}-held-out")


def _show(
    study: Multiverse, name: str, table: pd.DataFrame, shown: pd.DataFrame, caption: str, of: str
) -> None:
    """Show columns after each claim of `table` and the paper's value, and write `table`."""
    if table.empty:
        return
    claims = [study.claims[claim] for claim in table["claim"]]
    cells = [
        [linked_claim(claim), *map(html.escape, (claim.value, *row))]
        for claim, row in zip(claims, shown.to_numpy(), strict=True)
    ]
    table, origin = table.assign(paper=[c.value for c in claims]), display.source(study.data(of))
    headings = ["claim", "paper", *shown]
    display.show_html(display.named_table(name, headings, cells, caption, origin, table))
    study.options.export(name, table)
