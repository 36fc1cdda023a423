"""The ledger's measures on the stored tables, and the figures' geometry."""

import json
import re
from fractions import Fraction as F
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from lengen_book.experiments.crasp import beyond, lemmas, pairs, rows
from lengen_book.experiments.plans import grid, run_case
from lengen_book.figures import crasp_geometry as figures
from lengen_book.figures import crasp_interactive as interactive
from lengen_book.ledger import claims
from lengen_core.crasp import TwoLayer, activations, disagreement
from lengen_core.languages import words
from lengen_core.runs.store import Store

ROOT = Path(__file__).parents[2]
STORE = Store.open(ROOT / "results")
CLAIMS = {
    claim.id: claim
    for claim in claims.read_claims(ROOT / "book" / "claims.yml")
    if (claim.measure or "").startswith("crasp.")
}


def test_no_claim_is_left_unmeasured():
    assert len(CLAIMS) == 13
    assert "not run" not in {claims.evaluate(claim, STORE).verdict for claim in CLAIMS.values()}


DRAWN = pairs.random_pairs(12, 0, 3, 10)
SMALL = {
    "one_layer": (rows.one_layer, grid(precision=range(1, 7))),
    "two_layer": (rows.two_layer, grid(heads=[1, 2, 3], precision=[3, 4])),
    "witnesses": (
        rows.witnesses,
        [{"kind": k, "first": str(f), "second": str(g)} for k, f, g in DRAWN],
    ),
    "faces": (lemmas.face_sizes, grid(k=[2, 3], tries=20)),
    "three_layers": (beyond.stack_complexity, grid(layers=3, bias=False, precision=3)),
}


@pytest.mark.parametrize("name", SMALL)
def test_fresh_rows_are_among_the_stored_ones(name):
    function, cases = SMALL[name]
    fresh = pd.DataFrame(row for case in cases for row in run_case(function, case).rows)
    stored = STORE.table(f"crasp_{name}")
    columns = [column for column in fresh if fresh[column].dtype != float]
    assert len(fresh.merge(stored, on=columns)) == len(fresh) > 0


def embedded(markup):
    return json.loads(re.search(r"data = (\{.*?\});", markup)[1])


def test_the_interactive_figures_carry_the_points_that_words_reach():
    def reached(slopes):
        return {tuple(int(6 * b) for b in activations(w, slopes)) for w in words("01", 6, 6)}

    flat = interactive.sliders(3, 6, caption="", alt="")
    data = embedded(flat)
    assert data["slopes"] == ["1/3", "1/2", "2/3"]
    cells = data["regions"]["2,0"]["cells"]
    assert {divmod(i, 7) for i, c in enumerate(cells) if c != "0"} == reached([F(2, 3), F(1, 3)])
    solid = interactive.rotatable(lemmas.SLOPES[3], 6, caption="", alt="")
    points = {tuple(round(6 * b) for b in point) for point, _ in embedded(solid)["points"]}
    assert points == reached(lemmas.SLOPES[3])
    assert not re.search(r"https?:|src=|fetch", flat + solid)


@pytest.mark.parametrize(
    ("first", "second"),
    [("3@1/2,z=1", "3@1/2,z=2"), ("3@1/2,z=1", "z=1"), ("3@1/2,-1@2/3,z=1", "2@1/3,1@1/5,z=1")],
)
def test_the_drawn_centre_is_where_the_programs_disagree(first, second):
    found = disagreement(TwoLayer.parse(first), TwoLayer.parse(second))
    fig = figures.polytope(found)
    (star,) = [c for c in fig.axes[0].collections if c.get_label() == "centre of $P$"]
    assert np.allclose(star.get_offsets(), np.array(found.scores, float))
    plt.close(fig)
