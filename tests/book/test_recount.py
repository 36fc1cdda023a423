"""A reader who downloads a claim's rows, and knows nothing else, gets the printed figure."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest

from lengen_book.ledger.anchors import setting_anchor
from lengen_book.ledger.claims import evaluate, read_claims
from lengen_book.ledger.findings import Correlation, Count
from lengen_book.site.pages import counted_rows
from lengen_core.runs.store import Store

ROOT = Path(__file__).parents[2]
CLAIMS = read_claims(ROOT / "book" / "claims.yml")


def tally(rows):
    return f"{rows.counted.sum()}/{len(rows)}"


def arm(rows, pattern):
    return rows[rows.condition.str.fullmatch(pattern)]


def listed(values):
    return ", ".join(map(str, values))


def stacks(r):
    return f"{listed(r.length)} for $T$ = {r.precision.min()} to {r.precision.max()}"


def on_pairs(r):
    return f"holds on {r.counted.sum():,} of {len(r):,} random pairs"


def basins(r):
    steps = r.escape[r.counted]
    span = " to ".join(dict.fromkeys(f"{end:.0f}" for end in (steps.min(), steps.max())))
    return f"{r.counted.sum()} of {len(r)} networks", f", after a median of {span} steps"


def needs(r):
    done = r[(r.learner == "interpolator") & (r.recovered == r.languages)].groupby("states")
    return (
        f"needs {listed(done.length.min())}; "
        f"the length complexity is {listed(done.length_complexity.max())}"
    )


def medians(r, k):
    alone, kept = (arm(r, name).margin.median() for name in (f"k{k}-.*", f"joint-k{k}"))
    return f"{alone:.1f} against {kept:.1f} at $k={k}$"


RECOUNTS = {
    "gold_limit": lambda r: (
        f"{r.tomita.nunique()} languages settle, "
        f"by length {r[r.right].groupby('tomita').length.min().max()}"
    ),
    "dfa_bound": lambda r: (
        (
            "exactly $2c-2$"
            if (r.length - 2 * r.states).groupby(r.states).max().eq(-2).all()
            else "?"
        )
        + f", over {r.languages.sum():,} languages"
    ),
    "interpolator_optimal": needs,
    "equivalence_lemma": lambda r: f"on {r.pairs.sum():,} pairs",
    "grammar_unbounded": lambda r: (
        f"{len(r.tiles[r.length.idxmax()].split())} tiles give grammars "
        f"that first differ at {r.length.max()}"
    ),
    "one_layer_bound": lambda r: "exactly $2T$" if r.length.equals(2 * r.precision) else "?",
    "two_layer_bound": lambda r: "; ".join(
        f"$N({k}, {own.precision.max()})$ = {own.length.max()}"
        for k, own in r[r.exact].groupby("heads")
    ),
    "strings_are_test_functions": lambda r: (
        f"{r.words.sum():,} words, {r.different_paths.sum():,} paths"
    ),
    "activation_polytopes": lambda r: f"{r.reached.sum():,} of {r.points.sum():,} sampled",
    "schema_rearrangement": lambda r: f"{r.rearranged.sum():,} of {r.paths.sum():,} paths",
    "face_precision": lambda r: " to ".join(
        f"{row.boundary_degree:.1f} at $k = {row.k}$" for row in r.iloc[[0, -1]].itertuples()
    ),
    "vertex_margin": on_pairs,
    "centre_margin": on_pairs,
    "discretisation": on_pairs,
    "rasp_l_conjecture": lambda r: (
        f"{r.counted.sum()} of {len(r)} are right on every word to length {r.test_length.max()}; "
        f"mean accuracy there {r.accuracy.mean():.1%}"
    ),
    "bias_terms": stacks,
    "three_layers": stacks,
    "sampled_training": lambda r: listed(
        f"{own.exact.sum()} of {len(own)} ({name})" for name, own in r.groupby("source")
    ),
    "mean_margin": lambda r: f"{r.margin.mean():.3g}",
    "predicted_tight": lambda r: (
        f"{2 * (r.said_tight & r.tight).sum() / (r.said_tight.sum() + r.tight.sum()):.3g}"
    ),
    "bimodal": lambda r: (
        f"{r.persistent.sum()} persistent, {r.lost.sum()} at 5% or less, "
        f"{(~r.persistent & ~r.lost).sum()} between"
    ),
    "extraction_misleads": lambda r: f"{r.counted.sum()} of {len(r)} such",
    "singular_values": lambda r: (
        f"{r.sigma_max.min():.2f} to {r.sigma_max.max():.2f}; {r.counted.sum()} of {len(r)} in"
    ),
    "confinement": lambda r: (
        f"{r.rejections_after_entering.sum()} rejections on {r.entered.sum():,} trajectories "
        f"in {len(r)} invariant"
    ),
    "gap_bound": lambda r: f"in {r.counted.sum()} of {len(r)} dimensions",
    "margin_bound": lambda r: f"no corner of {(r.least_corner >= r.margin - 1e-6).sum()} boxes",
    "varies": tally,
    "gated_alike": lambda r: f"{tally(arm(r, 'gru.*'))} and {tally(arm(r, 'lstm.*'))};",
    "occurs_without": lambda r: (
        f"{tally(arm(r, 'k3-no-.*'))}, against {tally(arm(r, 'k3-two-phase'))} with"
    ),
    "looser_without_gap_loss": lambda r: (
        f"{arm(r, 'k3-no-gap').tight.mean():.1f} tight dimensions "
        f"against {arm(r, 'k3-two-phase').tight.mean():.1f}"
    ),
    "each_loss_needed": lambda r: listed(
        f"{name[3:].replace('two-phase', 'full').replace('-', ' ')} {tally(own)}"
        for name, own in r.groupby("condition", sort=False)
    ),
    "basins": lambda r: "".join(basins(r)[: 1 + (r.condition.nunique() > 2 and r.counted.any())]),
    "interference": lambda r: f"{medians(r, 3)}, and {medians(r, 5)}",
    "more_time": lambda r: (
        f"{tally(arm(r, '.*phase')).replace('/', ' of ')} fail, "
        f"and {arm(r, '.*doubled').counted.sum()} when"
    ),
    "more_units": lambda r: (
        f"{tally(arm(r, '.*4k.*'))} persistent at 4k, {tally(arm(r, 'k[0-9]+-two-phase'))} at 5k"
    ),
}
"""By measure, for findings that are no plain count or correlation: the figure as it is printed."""


@pytest.fixture(scope="module")
def ledger():
    store = Store.open(ROOT / "results")
    rows = {claim.id: evaluate(claim, store) for claim in CLAIMS}
    return rows, counted_rows(rows.values())


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_the_download_recounts_to_the_printed_figure(ledger, claim):
    row, file = ledger[0][claim.id], ledger[1].get(f"claims/{claim.id}.csv")
    if claim.measure == "networks.slope_of_tanh":  # a formula, with no rows
        assert file is None
        return
    rows = pd.read_csv(io.BytesIO(file))
    assert "~" not in row.finding.how
    named = re.findall(r"`([^`]+)`", row.finding.how)
    assert named and set(re.findall(r"[a-z_]+", " ".join(named))) <= {*rows, "and"}
    if isinstance(row.finding, Count):
        assert tally(rows) == row.ours
        assert not rows.duplicated(list(rows.filter(["condition", "language", "seed"]))).any()
        if meets := claim.keywords.get("meets"):
            assert rows.counted.equals(rows.eval(meets))
    elif isinstance(row.finding, Correlation):
        assert f"r = {rows[named[0]].corr(rows[named[1]]):+.2f}" == row.ours
        assert len(rows) == row.finding.samples
    else:
        figure = RECOUNTS[claim.measure.partition(".")[2]](rows)
        assert re.search(rf"(?<![\d.]){re.escape(figure)}(?!\.?\d)", row.ours), (figure, row.ours)


def test_each_claim_on_trained_networks_names_settings_that_exist():
    page = (ROOT / "book" / "settings.md").read_text(encoding="utf-8")
    anchors = [setting_anchor(cell) for cell in re.findall(r"^\| (.*?) \|", page, re.MULTILINE)]
    for claim in CLAIMS:
        assert claim.settings or claim.source == "chen2025" or claim.id == "mechanism-slope"
        assert all(anchors.count(setting_anchor(name)) == 1 for name in claim.settings), claim.id
