"""The rules that turn a source's value and our finding into a verdict.

The source's figure is a sample too, of `UNSTATED` seeds where it gives no size. A claim *differs*
when a test of the two samples rejects at 5%: Fisher's exact test for counts, and a z test for
correlations (after Fisher's transformation) and other numbers. It *agrees* when it does not differ
and the 90% interval of the difference lies within `CLOSE`: 15 points of a share, 0.15 of a
correlation, and 15% of another number. Otherwise it is *inconclusive*. A bound such as ">= 99/100"
is tested on one side, and a range at its nearer end. A count with no total is not a share, and
`Claim.judge` never brings it here.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scipy import stats

from lengen_book.ledger.findings import (
    Checked,
    Correlation,
    Count,
    Estimate,
    Finding,
    Illustrated,
    Statement,
)
from lengen_core.errors import InputError

Verdict = Literal[
    "agrees", "differs", "inconclusive", "not comparable", "checked", "illustrated", "not run"
]
Interval = tuple[float, float]

LEVEL = 0.05
CLOSE = 0.15
UNSTATED = 20
_Z90, _Z95 = (float(stats.norm.isf(tail)) for tail in (LEVEL, LEVEL / 2))

_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_VALUE = re.compile(
    rf"(?P<symbol>r|\|r\|)? ?(?P<relation>[<>]=?|[=~≈≥≤])? ?(?P<first>{_NUMBER})"
    rf"(?:/(?P<trials>[1-9]\d*)| ?(?:±|\+-) ?(?P<tolerance>{_NUMBER})"
    rf"|%? ?(?:-|–|to) ?(?P<last>{_NUMBER}))?(?P<percent>%)?"
)


@dataclass(frozen=True)
class Reported:
    """The values a source's figure allows, `low` to `high`, and its sample size if it gives one."""

    low: float
    high: float
    kind: Literal["share", "correlation", "number"]
    trials: int | None = None

    def nearest(self, ours: float) -> float:
        """The allowed value closest to ours."""
        return min(max(ours, self.low), self.high)


def parse_reported(text: str) -> Reported:
    """Read "94/100", "~80%", ">= 99/100", "80-100%", "r = -0.22", "|r| < 0.07" or "13.5 ± 2"."""
    match = _VALUE.fullmatch(text.strip().replace("−", "-"))
    if not match:
        raise InputError(f"the value {text!r} is not a count, percentage, correlation or number")
    trials = int(match["trials"]) if match["trials"] else None
    unit = trials or (100 if match["percent"] else 1)
    first, tolerance = float(match["first"]), float(match["tolerance"] or 0)
    low, high = (first - tolerance) / unit, (float(match["last"] or first) + tolerance) / unit
    if match["relation"] in (">", ">=", "≥"):
        high = math.inf
    elif match["relation"] in ("<", "<=", "≤"):
        low = -high if match["symbol"] == "|r|" else -math.inf
    if match["symbol"]:
        return Reported(low, high, "correlation")
    return Reported(low, high, "share" if trials or match["percent"] else "number", trials)


def interval(finding: Count | Correlation | Estimate) -> tuple[float, float]:
    """Our 95% interval: Clopper and Pearson's for a count, Fisher's z for a correlation."""
    if isinstance(finding, Count):
        low, high = stats.binomtest(finding.successes, finding.trials).proportion_ci(1 - LEVEL)
        return float(low), float(high)
    if isinstance(finding, Estimate):
        return finding.low, finding.high
    if finding.samples <= 3 or math.isnan(finding.r):
        return -1.0, 1.0
    return _fisher_z(finding.r, finding.samples, _Z95)


def judge(value: str, finding: Finding, size: int = UNSTATED) -> tuple[Verdict, str]:
    """The verdict on a source's `value`, and the test behind it in a few words.

    `size` is that of the source's sample, where the value is not a count.
    """
    match finding:
        case Illustrated():
            return "illustrated", ""
        case Checked(counterexample=None):
            return "checked", ""
        case Checked():
            return "differs", f"counterexample: {finding.counterexample}"
        case Statement(holds=None):
            return "inconclusive", ""
        case Statement():
            return "agrees" if finding.holds else "differs", ""
        case Count():
            return _judge_count(parse_reported(value), finding, size)
        case _:
            return _judge_number(parse_reported(value), finding, size)


def _judge_count(theirs: Reported, ours: Count, size: int) -> tuple[Verdict, str]:
    if theirs.kind != "share":
        raise InputError("a count can be compared only with a count or a percentage")
    share, size = ours.successes / ours.trials, theirs.trials or size
    nearest, p = theirs.nearest(share), 1.0
    if nearest != share:
        one_sided = math.isinf(theirs.high - theirs.low)
        side = "two-sided" if not one_sided else "less" if share < nearest else "greater"
        successes = round(nearest * size)
        counts = [[ours.successes, ours.trials - ours.successes], [successes, size - successes]]
        p = stats.fisher_exact(counts, alternative=side).pvalue
    ends = _difference(theirs, share, _wilson(share, ours.trials), lambda x: _wilson(x, size))
    return _verdict("Fisher", p, ends, CLOSE, 100)


def _judge_number(theirs: Reported, ours: Correlation | Estimate, size: int) -> tuple[Verdict, str]:
    if isinstance(ours, Correlation):
        if theirs.kind == "share":
            raise InputError("a correlation cannot be compared with a count or a percentage")
        if math.isnan(ours.r) or ours.samples <= 3:
            return "inconclusive", "undefined on our runs"
        value, close, own = ours.r, CLOSE, _fisher_z(ours.r, ours.samples, _Z90)
        distance = _atanh(value) - _atanh(theirs.nearest(value))
        error = math.sqrt(1 / (ours.samples - 3) + 1 / (size - 3))
        ends = _difference(theirs, value, own, lambda r: _fisher_z(r, size, _Z90))
    else:  # the source gives no spread, so its sample is taken to have ours
        value, close = ours.value, CLOSE * abs(theirs.nearest(ours.value))
        mine = (ours.high - ours.low) / (2 * _Z95)
        distance, error = value - theirs.nearest(value), mine * math.sqrt(1 + ours.samples / size)
        reach = _Z90 * error
        ends = _difference(theirs, value, (value - reach, value + reach), lambda x: (x, x))
    sides = 1 if math.isinf(theirs.high - theirs.low) else 2
    p = sides * stats.norm.sf(abs(distance) / max(error, 1e-300)) if distance else 1.0
    return _verdict("z test", p, ends, close, 1)


def _difference(
    theirs: Reported, ours: float, own: Interval, interval_of: Callable[[float], Interval]
) -> Interval:
    """The 90% interval of ours less theirs, from the two samples' own, as Newcombe and Zou form it.

    Against a range it runs from our least less its bottom to our most less its top.
    """
    low = high = 0.0
    if math.isfinite(bottom := theirs.low):
        low = ours - bottom - math.hypot(ours - own[0], interval_of(bottom)[1] - bottom)
    if math.isfinite(top := theirs.high):
        high = ours - top + math.hypot(own[1] - ours, top - interval_of(top)[0])
    return (low, high) if bottom == top else (min(low, 0), max(high, 0))


def _wilson(share: float, trials: int) -> Interval:
    weight = _Z90**2 / trials
    spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (share + weight / 2 - spread) / (1 + weight), (share + weight / 2 + spread) / (
        1 + weight
    )


def _atanh(r: float) -> float:
    return math.atanh(min(max(r, -1 + 1e-12), 1 - 1e-12))


def _fisher_z(r: float, samples: int, z: float) -> Interval:
    width = z / math.sqrt(samples - 3)
    return math.tanh(_atanh(r) - width), math.tanh(_atanh(r) + width)


def _verdict(test: str, p: float, ends: Interval, close: float, unit: int) -> tuple[Verdict, str]:
    if p < LEVEL:
        return "differs", f"{test} p < 0.001" if p < 0.001 else f"{test} p = {p:.2g}"
    low, high = (f"{unit * end:+z.{2 * (unit == 1)}f}" for end in ends)
    shown = f"difference {low} to {high}{' points' * (unit > 1)}"
    return "agrees" if max(-ends[0], ends[1]) <= close else "inconclusive", shown
