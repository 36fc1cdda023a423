"""Our side of each of Bugaud's claims in the ledger.

A claim that something can happen is undecided, not contradicted, when our sample has no case of it.
"""

import math
import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from lengen_book.experiments.networks import grid
from lengen_book.experiments.networks.analyses import FAILING
from lengen_book.experiments.networks.criteria import ACCURATE
from lengen_book.experiments.networks.grid import data_of, rows_of
from lengen_book.ledger.findings import (
    COUNTED,
    Checked,
    Correlation,
    Count,
    Estimate,
    Illustrated,
    Statement,
)
from lengen_book.ledger.verdicts import LEVEL, judge
from lengen_book.ledger.wording import criterion
from lengen_core.rnn.evaluation import PERSISTENT
from lengen_core.rnn.margin import TIGHT
from lengen_core.runs.store import NotRun, Store

MOST = 0.9
"""The share of networks that must fit a description in words, such as "bimodal"."""
ROOMY = "language.str.startswith('contains:') and hidden >= 4 * (states - 1)"
_NARROW = "certified and 2 * tight >= hidden and ~persistent"


def _among(store: Store, of: str, among: str = "") -> pd.DataFrame:
    return grid.among(store, rows_of(store, *of.split()), among)


def _table(store: Store, name: str, among: str = "") -> tuple[pd.DataFrame, str]:
    table = store.table(f"rnn-{name}")
    if table.empty:
        raise NotRun(f"{store.root.name}: the table rnn-{name} has no rows")
    return table.query(among) if among else table, f"tables/rnn-{name}.csv"


def pearson(x: pd.Series, y: pd.Series) -> float:
    """Pearson's r, or NaN if either variable is constant."""
    return float(x.corr(y)) if min(x.nunique(), y.nunique()) > 1 else math.nan


def _listed(rows: pd.DataFrame, *queries: str, **columns: pd.Series) -> pd.DataFrame:
    """Networks to download: who they are, new `columns`, what the queries name, and measures."""
    named = re.findall(r"\w+", " ".join(queries))
    measures = rows.select_dtypes(exclude=bool).dropna(axis="columns", how="all")
    order = dict.fromkeys(["condition", "seed", *columns, *named, *measures])
    return rows.assign(**columns).filter(list(order))


def _tally(rows: pd.DataFrame, data: str, meaning: str) -> Count:
    how = f"The column `{COUNTED}` marks those that {meaning}"
    return Count(int(rows[COUNTED].sum()), len(rows), data, rows=rows, how=how)


def _correlation(rows: pd.DataFrame, data: str, x: str, y: str) -> Correlation:
    how = f"`{x}` against `{y}`"
    return Correlation(pearson(rows[x], rows[y]), len(rows), data, rows=rows, how=how)


def _by_condition(holds: bool | None, ours: str, rows: pd.DataFrame, meets: str) -> Statement:
    listed = _listed(rows, meets, counted=rows.eval(meets))
    how = f"The column `{COUNTED}` marks those that {criterion(meets)}; count by `condition`"
    return Statement(holds, ours, data_of(rows), rows=listed, how=how)


def count(store: Store, of: str, meets: str, among: str = "") -> Count:
    """How many networks of the conditions `of` meet a criterion, among those that meet another."""
    rows = _among(store, of, among)
    listed = _listed(rows, meets, among, counted=rows.eval(meets))
    return _tally(listed, data_of(rows), criterion(meets))


def false_positives(store: Store, of: str) -> Count:
    """Certified but not persistent, among certified Elman networks for k ones with H >= 4k."""
    return count(store, of, "~persistent", f"certified and cell == 'elman' and {ROOMY}")


def mean_margin(store: Store, of: str, column: str = "margin") -> Estimate:
    """The mean margin of the held-out networks, with Student's interval."""
    rows = _among(store, of, "held_out")
    if len(rows) < 2:
        raise NotRun("no held-out networks")
    low, high = stats.ttest_1samp(rows[column], 0).confidence_interval(1 - LEVEL)
    mean, listed, how = float(rows[column].mean()), _listed(rows, column), f"the mean of `{column}`"
    return Estimate(mean, low, high, len(rows), data_of(rows), rows=listed, how=how)


def bimodal(store: Store) -> Statement:
    """Whether some baselines fail, and most of those lose nearly every trajectory."""
    rows = _among(store, "k3-baseline", "~held_out")
    listed = _listed(rows, "persistent persistence", lost=rows["persistence"] <= 0.05)
    high, low = int(listed["persistent"].sum()), int(listed["lost"].sum())
    ours = f"{high} persistent, {low} at 5% or less, {len(rows) - high - low} between"
    holds = high > 0 and low > 0 and low >= MOST * (len(rows) - high)
    return Statement(holds, ours, data_of(rows), rows=listed, how="count `persistent` and `lost`")


def diagnostic(store: Store, x: str, y: str = "persistence") -> Correlation:
    """A correlation over the baseline networks that are not held out."""
    return _correlation(*_table(store, "standard-diagnostics"), x, y)


def extraction_misleads(store: Store) -> Statement:
    """Whether some network fails although the automaton extracted from it is the target."""
    table, data = _table(store, "standard-diagnostics", "dfa_perfect == 1")
    found = _tally(
        table.assign(counted=table["persistence"] < PERSISTENT), data, "are not persistent"
    )
    ours = f"{found.successes} of {found.trials} such networks fail"
    return Statement(found.successes > 0 or None, ours, data, rows=found.rows, how=found.how)


def singular_values(store: Store, low: float, high: float = math.inf) -> Statement:
    """Whether the largest singular value of most baselines lies in a range."""
    table, data = _table(store, "standard-diagnostics")
    sigma = table["sigma_max"]
    found = _tally(
        table.assign(counted=sigma.between(low, high)), data, "have `sigma_max` in range"
    )
    ours = f"{sigma.min():.2f} to {sigma.max():.2f}; {found.successes} of {len(sigma)} in range"
    holds = found.successes >= MOST * len(sigma)
    return Statement(holds, ours, data, rows=found.rows, how=found.how)


def confinement(store: Store) -> Illustrated | Statement:
    """Theorem 1 on the networks whose box is invariant and accepting."""
    table, data = _table(store, "confinement", "invariant == 1")
    entered, wrong = int(table["entered"].sum()), int(table["rejections_after_entering"].sum())
    ours = f"{wrong} rejections on {entered:,} trajectories in {len(table)} invariant boxes"
    how = "sum `rejections_after_entering` and `entered`"
    if wrong:
        return Statement(False, ours, data, rows=table, how=how)
    return Illustrated(ours, data, rows=table, how=how)


def gap_bound(store: Store) -> Statement:
    """Equation 1 in each dimension whose sampled states meet its precondition."""
    table, data = _table(store, "dimensions", "same_sign")
    within = ~(table["step_gap"] > table["bound"] + 1e-8)
    found = _tally(table.assign(counted=within), data, "have a `step_gap` of at most `bound`")
    ours = f"holds in {found.successes} of {found.trials} dimensions"
    return Statement(bool(within.all()), ours, data, rows=found.rows, how=found.how)


def slope_of_tanh(store: Store, at: float, most: float) -> Statement:
    """The derivative of tanh at a point."""
    slope = math.cosh(at) ** -2
    return Statement(slope <= most, f"{slope:.5f}")


def preconditions(store: Store) -> Count:
    """The two-phase networks in which every tight dimension keeps one sign."""
    table, data = _table(store, "dimensions", "recipe == 'two-phase'")
    tight = table["gap"] < TIGHT
    units = table[["seed"]].assign(tight=tight, tight_of_both_signs=tight & ~table["same_sign"])
    rows = units.groupby("seed", as_index=False).sum().eval("counted = tight_of_both_signs == 0")
    return _tally(rows, data, "have no tight dimension of both signs")


def predicted_gaps(store: Store) -> Correlation:
    """Predicted against measured gaps, over the dimensions of the baselines."""
    return _correlation(*_table(store, "dimensions", "recipe == 'baseline'"), "predicted", "gap")


def predicted_tight(store: Store, recipe: str = "baseline") -> Estimate:
    """F1 of the prediction that a dimension is tight, with a bootstrap over networks."""
    table, data = _table(store, "dimensions", f"recipe == '{recipe}'")
    said, tight = (table["predicted"] < TIGHT).astype(int), (table["gap"] < TIGHT).astype(int)
    parts = pd.concat([2 * said * tight, said + tight], axis=1).groupby(table["seed"]).sum()
    sums = parts.to_numpy()
    draws = sums[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(1)
    low, high = np.quantile(draws[:, 0] / np.maximum(draws[:, 1], 1), [LEVEL / 2, 1 - LEVEL / 2])
    rows, f1 = (
        table.assign(said_tight=said, tight=tight),
        sums[:, 0].sum() / max(1, sums[:, 1].sum()),
    )
    return Estimate(f1, low, high, len(sums), data, rows=rows, how="`said_tight` against `tight`")


def initial_dimensions(store: Store) -> Correlation:
    """The initial difference between a dimension's input weights, against its ending tight."""
    table, data = _table(store, "dimensions", "recipe == 'baseline'")
    rows = table.assign(tight=(table["gap"] < TIGHT).astype(int))
    return _correlation(rows, data, "initial_push", "tight")


def margin_bound(store: Store) -> Checked:
    """Proposition 2 against every corner of every box."""
    table, data = _table(store, "confinement")
    wrong = table[table["least_corner"] < table["margin"] - 1e-6]
    ours = f"no corner of {len(table)} boxes lies below its margin"
    fault = f"seed {wrong['seed'].iloc[0]}" if len(wrong) else None
    return Checked("H = 12", ours, fault, data, rows=table, how="`least_corner` against `margin`")


def _one_clamp(table: pd.DataFrame, counted: pd.Series, *, lowest: bool) -> pd.DataFrame:
    """For each network, its best or its worst clamp; one that counts, if there is one."""
    keys, order = ["seed", COUNTED, "after"], [True, False, lowest]
    return table.assign(counted=counted).sort_values(keys, ascending=order).drop_duplicates("seed")


def rescued(store: Store) -> Count:
    """The failing networks that some single clamp makes persistent."""
    table, data = _table(store, "clamping", f"before < {FAILING}")
    rows = _one_clamp(table, table["after"] >= PERSISTENT, lowest=False)
    return _tally(rows, data, "are persistent `after` their best clamp")


def broken(store: Store) -> Count:
    """The persistent networks that fail when some tight dimension is held at zero."""
    table, data = _table(store, "clamping", f"before >= {PERSISTENT}")
    breaks = table.eval(f"tight == 1 and value == 0 and after < {FAILING}")
    rows = _one_clamp(table, breaks, lowest=True)
    return _tally(rows, data, "fail `after` a `tight` dimension is held at 0")


def million(store: Store) -> Count:
    """The certified networks that get every sampled uniform word of a million symbols right."""
    table, data = _table(store, "million")
    return _tally(
        table.assign(counted=table["uniform"] == 1), data, "get every `uniform` word right"
    )


def tight_correlation(store: Store, of: str) -> Correlation:
    """The share of tight dimensions against persistence."""
    rows = _among(store, of, "status == 'trained'")
    listed = _listed(rows, "persistence", tight_share=rows["tight"] / rows["hidden"])
    return _correlation(listed, data_of(rows), "tight_share", "persistence")


def _fisher(first: pd.Series, second: pd.Series, side: str = "two-sided") -> float:
    counts = [[int(met.sum()), int((~met).sum())] for met in (first, second)]
    return float(stats.fisher_exact(counts, alternative=side).pvalue)


def _fraction(met: pd.Series) -> str:
    return f"{int(met.sum())}/{len(met)}"


def gated_alike(store: Store) -> Statement:
    """Whether GRUs and LSTMs do equally well under the recipe, by the ledger's rule for counts."""
    rows = _among(store, "gru-two-phase lstm-two-phase")
    gru, lstm = (_among(store, f"{cell}-two-phase")["persistent"] for cell in ("gru", "lstm"))
    verdict, test = judge(_fraction(gru), Count(int(lstm.sum()), len(lstm)))
    ours = f"{_fraction(gru)} and {_fraction(lstm)}; {test}"
    return _by_condition({"agrees": True, "differs": False}.get(verdict), ours, rows, "persistent")


def varies(store: Store, of: str) -> Statement:
    """Whether some networks are persistent and some are not."""
    rows = _among(store, of)
    met = rows["persistent"]
    return _by_condition(bool(met.any() and not met.all()), _fraction(met), rows, "persistent")


def occurs_without(store: Store, loss: str, meets: str) -> Statement:
    """Whether removing a loss makes a failure significantly more frequent."""
    arms = [_among(store, name) for name in (f"k3-no-{loss}", "k3-two-phase")]
    without, full = (rows.eval(meets) for rows in arms)
    ours = f"{_fraction(without)}, against {_fraction(full)} with it"
    holds = _fisher(without, full, "greater") < LEVEL or None
    return _by_condition(holds, ours, pd.concat(arms), meets)


def looser_without_gap_loss(store: Store) -> Statement:
    """Whether removing the gap loss leaves fewer tight dimensions, by a rank test."""
    without, full = _among(store, "k3-no-gap"), _among(store, "k3-two-phase")
    p = stats.mannwhitneyu(without["tight"], full["tight"], alternative="less").pvalue
    ours = f"{without['tight'].mean():.1f} tight dimensions against {full['tight'].mean():.1f}"
    rows, how = pd.concat([without, full]), "the mean of `tight`, by `condition`"
    return Statement(bool(p < LEVEL), ours, data_of(rows), rows=_listed(rows, "tight"), how=how)


def each_loss_needed(store: Store, success: str = "perfect and certified") -> Statement:
    """Whether removing any one loss leaves significantly fewer successful networks."""
    whole, losses = _among(store, "k3-two-phase"), ("gap", "projection", "trail")
    arms = {loss: _among(store, f"k3-no-{loss}") for loss in losses}
    full, without = whole.eval(success), {loss: rows.eval(success) for loss, rows in arms.items()}
    needed = all(_fisher(met, full, "less") < LEVEL for met in without.values())
    ours = ", ".join(f"no {loss} {_fraction(met)}" for loss, met in without.items())
    rows = pd.concat([whole, *arms.values()])
    return _by_condition(needed, f"full {_fraction(full)}, {ours}", rows, success)


def basins(store: Store, within: tuple[float, float] | None = None) -> Statement:
    """Whether the paper's two recipes give such networks that fail only after the match.

    With `within`, whether most that do so, under any recipe, escape within a range of steps.
    """
    of = "k5-*" if within else "k5-baseline k5-two-phase"
    found = count(store, of, f"{_NARROW} and escape > 0")
    assert found.rows is not None
    holds: bool | None = found.successes > 0 or None
    ours = f"{found.successes} of {found.trials} networks"
    if within and found.successes:
        steps = found.rows["escape"][found.rows[COUNTED]]
        span = " to ".join(dict.fromkeys(f"{end:.0f}" for end in (steps.min(), steps.max())))
        holds = bool(steps.between(*within).mean() >= MOST)
        ours += f", after a median of {span} steps"
    return Statement(holds, ours, found.data, rows=found.rows, how=found.how)


def interference(store: Store, column: str = "margin") -> Statement:
    """Whether dropping cross-entropy for phase 2 raises the margin, at both k.

    The two arms share their seeds, phase 1 and the rate, so the test is Wilcoxon's on pairs.
    """
    sides, parts, arms = set(), [], list[pd.DataFrame]()
    for k in (3, 5):
        arms += [_among(store, name) for name in (f"k{k}-two-phase-one-rate", f"joint-k{k}")]
        alone, kept = (rows.set_index("seed")[column] for rows in arms[-2:])
        gain = (alone - kept).dropna()
        clear = gain.any() and stats.wilcoxon(gain).pvalue < LEVEL
        sides.add(bool(gain.median() > 0) if clear else None)
        parts.append(f"{alone.median():.1f} against {kept.median():.1f} at $k={k}$")
    holds = False if False in sides else None if None in sides else True
    rows, ours = pd.concat(arms), f"median {column} {', and '.join(parts)}"
    how = f"the median of `{column}`, by `condition`"
    return Statement(holds, ours, data_of(rows), rows=_listed(rows, column), how=how)


def more_time(store: Store, success: str = "persistent") -> Statement:
    """Whether the same seeds fail when phase 2 is doubled; undecided if none fails."""
    plain, doubled = (_among(store, f"k*-4k-two-phase{end}") for end in ("", "-doubled"))
    failing = [
        set(rows[~rows[success]].set_index(["language", "seed"]).index) for rows in (plain, doubled)
    ]
    ours = f"{len(failing[0])} of {len(plain)} fail, and {len(failing[1])} when it is doubled"
    holds = failing[0] == failing[1] if any(failing) else None
    return _by_condition(holds, ours, pd.concat([plain, doubled]), f"~{success}")


def more_units(store: Store) -> Statement:
    """Whether some networks fail at H = 4k and almost none at 5k; undecided if none fails at 4k."""
    arms = _among(store, "k*-4k-two-phase"), _among(store, "k9-two-phase k10-two-phase")
    small, large = (rows["persistent"] for rows in arms)
    ours = f"{_fraction(small)} persistent at 4k, {_fraction(large)} at 5k"
    holds = None if small.all() else bool(large.mean() >= ACCURATE)
    return _by_condition(holds, ours, pd.concat(arms), "persistent")


def _share(of: str, meets: str, among: str = "") -> Callable[[Store], str]:
    def value(store: Store) -> str:
        found = count(store, of, meets, among)
        return f"{found.successes:,} of {found.trials:,}"

    return value


def _number(of: str, meets: str, among: str = "") -> Callable[[Store], str]:
    return lambda store: f"{count(store, of, meets, among).successes:,}"


def _percent(of: str, meets: str, among: str = "") -> Callable[[Store], str]:
    return lambda store: f"{_among(store, of, among).eval(meets).mean():.0%}"


def _on_equal_terms(name: str, lengths: str = "min_length > 1") -> Callable[[Store], str]:
    def value(store: Store) -> str:
        table, _ = _table(store, "equal-terms", f"condition == '{name}' and {lengths}")
        return f"{(table['verdict'] == 'proved').sum()} of {len(table)}"

    return value


def _early(verdict: str, among: str = "") -> Callable[[Store], str]:
    def value(store: Store) -> str:
        table, _ = _table(store, "early-matches", among)
        return f"{(table['verdict'] == verdict).sum():,} of {len(table):,}"

    return value


_BOTH = "certified and persistent"
PAPER = "k[0-9]* regex-* gru-* lstm-* pytorch-* mod-3-* last-2-* alternating-* dyck"
"""The conditions that replicate the paper."""
MAIN = "k?-two-phase k1?-two-phase"
"""Those of its Figure 2A."""

VALUES: dict[str, Callable[[Store], object]] = {
    "networks": lambda store: f"{len(rows_of(store, *PAPER.split(), 'joint-*', 'prefix-*')):,}",
    "two_phase_persistent": _share(MAIN, "persistent"),
    "two_phase_certified": _share(MAIN, "certified"),
    "passing": _number(MAIN, _BOTH),
    "certified_refuted": _share(MAIN, "refuted", _BOTH),
    "refuted_k3": _percent("k3-two-phase", "refuted", _BOTH),
    "confined_after_pattern": _share(MAIN, "after_pattern == 'proved'", _BOTH),
    "confined_early": _early("proved"),
    "unknown_only_late": _early("proved", "forgot == 'unknown'"),
    "confined": _number(MAIN, "forgot == 'proved'", _BOTH),
    "forgot": _number(MAIN, "forgot == 'refuted'", _BOTH),
    "confinement_unknown": _number(MAIN, "forgot == 'unknown'", _BOTH),
    "false_alarms": _number(MAIN, "false_alarm == 'refuted'", _BOTH),
    "refuted_rarely": _share(MAIN, "wrong_words == 0", f"{_BOTH} and refuted"),
    "gru_after_pattern": _share("gru-two-phase", "after_pattern == 'proved'", _BOTH),
    "one_rate_passing": _share("k?-two-phase-one-rate", _BOTH),
    "one_rate_right": _share("k?-two-phase-one-rate", "exact_at_length"),
    "equal_baseline": _on_equal_terms("k5-baseline-mixed"),
    "equal_baseline_from_1": _on_equal_terms("k5-baseline-mixed", "min_length == 1"),
    "equal_prefix": _on_equal_terms("prefix-k5"),
    "equal_two_phase": _on_equal_terms("k5-two-phase"),
    "provable_short_k12": _share("provable-short-k12", "proved"),
    "provable_proved": _share("provable-long-*", "proved"),
}
"""The numbers that the prose pages quote."""
