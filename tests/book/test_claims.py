import math
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.stats import binomtest

from lengen_book.ledger.claims import Claim, Row, evaluate, ledger_table, read_claims
from lengen_book.ledger.findings import (
    Checked,
    Correlation,
    Count,
    Estimate,
    Illustrated,
    Statement,
)
from lengen_book.ledger.verdicts import interval, judge
from lengen_core.errors import InputError
from lengen_core.runs.store import NotRun, Store

ROOT = Path(__file__).parents[2]
PAPER = ROOT.parent / "shared" / "papers" / "bugaud-paper.txt"


@pytest.mark.parametrize(
    ("value", "finding", "verdict"),
    [
        ("94/100", Count(90, 100), "agrees"),
        ("94/100", Count(80, 100), "differs"),
        ("20/20", Count(20, 20), "agrees"),
        ("16/20", Count(16, 20), "inconclusive"),  # equal, but both samples are too small to tell
        ("200/200", Count(194, 200), "differs"),  # close, but rejected
        ("~80%", Count(870, 1000), "inconclusive"),  # a bare percentage stands for 20 seeds
        ("80%", Count(6, 20), "differs"),
        ("0%", Count(1, 20), "inconclusive"),
        ("0/100", Count(4, 1297), "agrees"),
        ("0%", Count(6, 20), "differs"),
        (">= 99/100", Count(20, 20), "agrees"),
        (">= 99/100", Count(93, 100), "differs"),  # p = 0.032 on one side, 0.065 on two
        ("99/100", Count(93, 100), "agrees"),
        ("<= 5%", Count(0, 20), "agrees"),
        ("<= 5%", Count(8, 20), "differs"),
        ("80-100%", Count(20, 20), "agrees"),
        ("80–100%", Count(13, 20), "inconclusive"),
        ("r = -0.22", Correlation(-0.22, 100), "inconclusive"),
        ("r = +0.99", Correlation(0.985, 100), "agrees"),
        ("r = +0.59", Correlation(0.1, 100), "differs"),
        ("|r| < 0.07", Correlation(-0.6, 100), "differs"),
        ("r = 0.3", Correlation(math.nan, 100), "inconclusive"),
        ("+13.5", Estimate(13.3, 13.1, 13.5, 100), "agrees"),
        ("+13.5", Estimate(12, 11, 13, 100), "inconclusive"),
        ("+13.5", Estimate(9, 8, 10, 100), "differs"),
        ("13.5 ± 2", Estimate(12, 11.5, 12.5, 100), "agrees"),  # as format 1 may have it
        ("> 0.99", Estimate(0.995, 0.98, 1, 100), "agrees"),
        ("2 to 4.2", Estimate(5, 4.9, 5.1, 100), "differs"),
        ("2c - 2", Checked("c = 4", "6"), "checked"),
        ("2c - 2", Checked("c = 4", "7", counterexample="a pair"), "differs"),
        ("undecidable", Illustrated("examples"), "illustrated"),
        ("bimodal", Statement(True, "two modes"), "agrees"),
        ("bimodal", Statement(False, "one mode"), "differs"),
        ("bimodal", Statement(None, "too few"), "inconclusive"),
    ],
)
def test_verdict_rules(value, finding, verdict):
    assert judge(value, finding)[0] == verdict


def test_intervals_match_their_closed_forms():
    assert interval(Count(20, 20)) == pytest.approx((0.025 ** (1 / 20), 1))
    assert interval(Correlation(0, 103))[1] == pytest.approx(math.tanh(0.196), abs=1e-4)


@pytest.mark.parametrize(
    ("value", "finding"),
    [("most", Count(1, 2)), ("r = 0.3", Count(1, 2)), ("80%", Correlation(0.8, 9))],
)
def test_a_value_that_does_not_fit_its_finding_is_refused(value, finding):
    with pytest.raises(InputError):
        judge(value, finding)


def row(monkeypatch, scale, finding, area="toy", **more):
    def measure(store, *, key):
        if finding is None:
            raise NotRun(key)
        return finding

    module = SimpleNamespace(measure=measure)
    monkeypatch.setitem(sys.modules, f"lengen_book.ledger.measures.{area}", module)
    entry = {
        "id": "a",
        "source": "bugaud2026",
        "where": "Table 1",
        "claim": "<b>",
        "value": "90/100",
    }
    claim = Claim.model_validate(
        entry | {"measure": f"{area}.measure", "with": {"key": "k"}} | more
    )
    return evaluate(claim, Store(Path("unused"), scale))


@pytest.mark.parametrize(
    ("scale", "finding", "area", "label"),
    [
        ("paper", Count(90, 100), "toy", "agrees"),
        ("paper", None, "toy", "not run"),
        ("paper", Count(0, 0), "toy", "not run"),
        ("quick", Count(9, 10), "toy", "not run"),
        ("quick", Count(0, 10), "toy", "not run"),
        ("quick", Statement(True, "yes"), "toy", "not run"),
        ("quick", Statement(False, "no"), "toy", "differs"),
        ("quick", Statement(False, "no"), "networks", "not run"),
        ("quick", Checked("c = 3", "4"), "toy", "checked to c = 3"),
    ],
)
def test_only_paper_scale_judges_sampled_claims(monkeypatch, scale, finding, area, label):
    assert row(monkeypatch, scale, finding, area).label == label


@pytest.mark.parametrize("successes", [0, 90])
def test_a_figure_that_turns_on_our_definition_is_not_comparable(monkeypatch, successes):
    found = row(monkeypatch, "paper", Count(successes, 100), undefined="success")
    assert found.verdict == "not comparable"
    assert found.reason.endswith("agrees" if successes else "differs")


@pytest.mark.parametrize(
    ("value", "counts", "finding", "verdict"),
    [
        ("0 FP", "", Count(52, 2189), "not comparable"),
        ("0 FP", "0%", Count(52, 2189), "not comparable"),  # a share would stand for 20 seeds
        ("1 FP", "0/100", Count(0, 100), "not comparable"),  # the total of another count
        ("7 such networks", "", Statement(True, "some"), "not comparable"),
        ("0 FP", "0/100", Count(0, 100), "agrees"),
        ("27 to 82", "", Statement(True, "in range"), "agrees"),
    ],
)
def test_a_count_with_no_total_is_not_comparable(monkeypatch, value, counts, finding, verdict):
    assert row(monkeypatch, "paper", finding, value=value, counts=counts).verdict == verdict


def test_these_are_the_papers_counts_with_no_total():
    claims = read_claims(ROOT / "book" / "claims.yml")
    lacking = [claim.id for claim in claims if claim.lacks_total]
    assert lacking == ["puzzle-extraction", "basins-exist", "roomy-all"]


@pytest.mark.skipif(not PAPER.exists(), reason="needs the paper's text")
def test_every_total_in_the_ledger_is_printed_in_the_paper():
    text = PAPER.read_text(encoding="utf-8")
    in_words = re.findall(r"of (\d+) \w+ models, [^;]*? (?:in|breaks) (\d+)", text)
    printed = {*re.findall(r"\d+/\d+", text), *(f"{count}/{total}" for total, count in in_words)}
    for claim in read_claims(ROOT / "book" / "claims.yml"):
        assert set(re.findall(r"\d+/\d+", claim.value)) <= printed, claim.id
        if claim.counts:  # false positives are out of those certified: the 75 of 75/100
            total = claim.counts.partition("/")[2]
            assert any(total in fraction.split("/") for fraction in printed), claim.id


def test_the_interval_of_a_difference_is_newcombes():
    ours, theirs = (binomtest(*n).proportion_ci(0.9, "wilson") for n in ((56, 70), (60, 80)))
    low = 0.05 - math.hypot(0.8 - ours.low, theirs.high - 0.75)
    high = 0.05 + math.hypot(ours.high - 0.8, 0.75 - theirs.low)
    shown = f"difference {100 * low:+.0f} to {100 * high:+.0f} points"
    assert judge("60/80", Count(56, 70)) == ("inconclusive", shown)


def test_the_table_links_to_rows_and_escapes_text(monkeypatch):
    measured = row(monkeypatch, "paper", Count(9, 10, "runs.csv"))
    page = ledger_table([measured, Row(measured.claim)], "", root="../")
    assert 'href="../data/runs.csv"' in page
    assert 'href="../ledger.html#claim-a"' in page
    assert "<b>" not in page


ENTRY = "- {id: a, source: chen2025, where: x, claim: y, value: z}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"format: 1\nclaims:\n{ENTRY}{ENTRY}", "used 2 times"),
        (f"format: 2\nclaims:\n{ENTRY}", "format: 1"),
        (f"format: 1\nclaims:\n{ENTRY.replace('}', ', mesure: a.b}')}", "claim 1, mesure"),
        ("claims: [", "line 1"),
    ],
)
def test_a_faulty_ledger_names_its_fault(tmp_path, text, message):
    (tmp_path / "claims.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_claims(tmp_path / "claims.yml")
