"""Each measure of the ledger, on rows built to agree with the paper and rows built to differ."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lengen_book.experiments.networks.criteria import with_criteria
from lengen_book.experiments.networks.grid import Selection
from lengen_book.ledger.claims import evaluate, read_claims

CLAIMS = {c.id: c for c in read_claims(Path(__file__).parents[2] / "book" / "claims.yml")}
GOOD = {"status": "trained", "folder": "f", "language": "contains:111", "cell": "elman"}
GOOD |= {"hidden": 12, "states": 4, "persistence": 1.0, "margin": 5.0, "tight": 10}
NOISE = np.random.default_rng(0).normal(size=(2, 400))


def networks(condition, count=100, first=0, **values):
    seeds = range(first, first + count)
    return pd.DataFrame({"condition": condition, "seed": seeds, **GOOD | values})


def some(share, count=100, yes=1.0, no=0.0):
    return np.where(np.arange(count) < share * count, yes, no)


def correlated(r, x, y):
    a, b = NOISE[0], NOISE[1] - NOISE[0] * (NOISE[0] @ NOISE[1]) / (NOISE[0] @ NOISE[0])
    return {x: a, y: r * a / a.std() + np.sqrt(1 - r * r) * b / b.std()}


def table(name, **columns):
    return {f"rnn-{name}": pd.DataFrame(columns)}


def diagnostics(**columns):
    return table("standard-diagnostics", **columns)


def dimensions(recipe="baseline", **columns):
    size = len(next(iter(columns.values())))
    return table("dimensions", recipe=recipe, seed=np.arange(size) % 100, **columns)


def clamps(before, after):
    return table("clamping", seed=range(len(after)), before=before, after=after, tight=1, value=0)


def boxes(wrong=0, corner=1.0):
    columns = {"rejections_after_entering": wrong, "least_corner": corner, "margin": 1.0}
    return table("confinement", seed=[0], invariant=1, entered=9, **columns)


def ablations(**values):
    without = (networks(f"k3-no-{loss}", **values) for loss in ("gap", "projection", "trail"))
    return [networks("k3-two-phase"), *without]


def phases(*gains):
    margins = 5 + NOISE[0, :20]
    alone = zip((3, 5), gains, strict=True)
    kept = [networks(f"joint-k{k}", 20, margin=margins) for k in (3, 5)]
    return kept + [networks(f"k{k}-two-phase-one-rate", 20, margin=margins + g) for k, g in alone]


def capacity(small, doubled=1.0, large=1.0):
    shares = {"k9-4k-two-phase": small, "k9-4k-two-phase-doubled": doubled, "k9-two-phase": large}
    return [networks(name, persistence=some(share)) for name, share in shares.items()]


def basin(escape):
    return [networks("k5-two-phase", 5, persistence=0.5, escape=escape)]


def tight(r):
    return [networks("k3-baseline", 400, **correlated(r, "tight", "persistence"))]


def gated(share):
    return [
        networks("gru-two-phase", cell="gru"),
        networks("lstm-two-phase", cell="lstm", persistence=some(share)),
    ]


def held_out(**values):
    return [networks("k3-baseline", first=100, **values)]


SPREAD = np.linspace(-1, 1, 100)
SAME = {"same_sign": [True, False], "bound": 0.1}
HALF = some(0.5, 400)
CASES = [
    # A claim, then rows that bear it out, rows that do not, and the verdict on those.
    (
        "table1-baseline-persistent",
        *(held_out(persistence=some(s)) for s in (0.94, 0.5)),
        "differs",
    ),
    ("table1-baseline-margin-false", *(held_out(persistence=some(s)) for s in (1, 0.5)), "differs"),
    ("figure1-baseline", *(held_out(margin=m + SPREAD) for m in (4.7, -4.7)), "differs"),
    (
        "roomy-two-phase",
        *([networks("k3-two-phase", persistence=some(s))] for s in (1, 0.5)),
        "differs",
    ),
    (
        "puzzle-bimodal",
        *([networks("k3-baseline", persistence=some(0.8, no=n))] for n in (0, 0.5)),
        "differs",
    ),
    (
        "table2-regex-baseline",
        *([networks("regex-baseline", persistence=some(s))] for s in (0.5, 1)),
        "differs",
    ),
    (
        "puzzle-extraction",
        *(diagnostics(dfa_perfect=[1, 0], persistence=p) for p in ([0, 1], [1, 0])),
        "inconclusive",
    ),
    ("puzzle-sigma", *(diagnostics(sigma_max=[s] * 9) for s in (3, 5)), "differs"),
    ("puzzle-expanding", *(diagnostics(sigma_max=[s] * 9) for s in (3, 0.9)), "differs"),
    ("mechanism-equation", *(dimensions(**SAME, step_gap=g) for g in ([0, 1], [1, 0])), "differs"),
    (
        "mechanism-preconditions",
        *(dimensions("two-phase", same_sign=HALF > 0, gap=g) for g in (1 - HALF, HALF)),
        "differs",
    ),
    (
        "mechanism-predicted",
        *(dimensions(**correlated(r, "predicted", "gap")) for r in (0.743, -0.743)),
        "differs",
    ),
    (
        "mechanism-f1",
        *(dimensions(gap=1 - HALF, predicted=1 - some(s, 400)) for s in (0.39, 0.05)),
        "differs",
    ),
    (
        "mechanism-init-dimension",
        *(dimensions(gap=HALF, initial_push=p) for p in (np.arange(400) % 2, HALF)),
        "differs",
    ),
    ("mechanism-theorem", boxes(), boxes(wrong=1), "differs"),
    ("mechanism-proposition", boxes(), boxes(corner=0.9), "differs"),
    ("transfer-gated-alike", gated(1), gated(0.5), "differs"),
    ("ablation-gap", ablations(tight=3), ablations(tight=11), "differs"),
    ("ablation-projection", ablations(margin=some(0.5, no=-1)), ablations(), "inconclusive"),
    ("ablation-trail", ablations(persistence=some(0.5)), ablations(), "inconclusive"),
    ("ablation-each", ablations(persistence=some(0.5)), ablations(), "differs"),
    ("phases-interfere", phases(1, 1), phases(1, -1), "differs"),
    ("basins-exist", basin(40), basin(0), "inconclusive"),
    ("basins-steps", basin(40), basin(300), "differs"),
    ("capacity-time", capacity(0.9, 0.9), capacity(0.9, 1), "differs"),
    ("capacity-units", capacity(0.5), capacity(0.5, large=0.5), "differs"),
]
VALUES = [
    # The source's sample is too small for rows to agree: rows like it, rows unlike, our figure.
    (
        "puzzle-radius",
        *(diagnostics(**correlated(r, "spectral_radius", "persistence")) for r in (-0.22, 0.8)),
        "r = -0.22",
    ),
    ("transfer-tight-elman", tight(0.59), tight(-0.59), "r = +0.59"),
    ("length-million", *(table("million", uniform=[u] * 10) for u in (1, 0.99)), "10/10"),
    ("mechanism-rescued", *(clamps(0.1, some(s)) for s in (0.6, 0)), "60/100"),
    ("mechanism-broken", *(clamps(1.0, some(s)) for s in (0.7, 0)), "30/100"),
]


def judged(claim, data):
    rows, tables = ([networks("none", 1)], data) if isinstance(data, dict) else (data, {})
    rows = with_criteria(pd.concat(rows, ignore_index=True))
    store = Selection(Path("unused"), "paper", rows, {}, tables=tables)
    comparable = {"undefined": ""} | ({"value": "some"} if CLAIMS[claim].lacks_total else {})
    return evaluate(CLAIMS[claim].model_copy(update=comparable), store)


@pytest.mark.parametrize(("claim", "alike", "unlike", "verdict"), CASES, ids=[c[0] for c in CASES])
def test_a_measure_tells_agreement_from_difference(claim, alike, unlike, verdict):
    assert judged(claim, alike).verdict in ("agrees", "checked", "illustrated")
    assert judged(claim, unlike).verdict == verdict


@pytest.mark.parametrize(("claim", "alike", "unlike", "ours"), VALUES, ids=[c[0] for c in VALUES])
def test_a_measure_gives_the_figure_that_was_built_in(claim, alike, unlike, ours):
    assert (judged(claim, alike).ours, judged(claim, alike).verdict) == (ours, "inconclusive")
    assert judged(claim, unlike).verdict == "differs"


def test_the_slope_is_held_to_its_bound():
    lower = CLAIMS["mechanism-slope"].model_copy(update={"keywords": {"at": 3, "most": 0.0098}})
    assert judged("mechanism-slope", {}).verdict == "agrees"
    assert (
        evaluate(lower, Selection(Path("unused"), "paper", pd.DataFrame(), {})).verdict == "differs"
    )


def test_every_measure_of_networks_is_tested_here():
    tested = {CLAIMS[case[0]].measure for case in [*CASES, *VALUES, ["mechanism-slope"]]}
    assert tested == {c.measure for c in CLAIMS.values() if c.measure.startswith("networks.")}


def test_no_evidence_is_counted_twice():
    counted = [(c.measure, str(c.keywords)) for c in CLAIMS.values() if not c.repeats]
    assert len(counted) == len(set(counted))
