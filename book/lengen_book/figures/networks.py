"""Figures that count networks: rates, margins and verdicts.

Each public function makes a tidy table and hands it to the function that draws it. A column whose
name starts with `paper_` holds Bugaud's value.
"""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, PercentFormatter

from lengen_book.experiments.networks.conditions import pattern_lengths
from lengen_book.experiments.networks.grid import selected
from lengen_book.figures.display import COLOURS, THEIRS
from lengen_book.figures.reported import LABEL, reported
from lengen_book.figures.tidy import from_table
from lengen_book.ledger.claims import nearby_claims
from lengen_book.ledger.findings import Count
from lengen_book.ledger.measures.networks import pearson
from lengen_book.ledger.verdicts import interval
from lengen_core.interpolator import pin_down
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton

RECIPES = {"baseline": (COLOURS["red"], "///", "s"), "two-phase": (COLOURS["blue"], "", "o")}
"""A colour, a hatching and a marker for each."""
VERDICTS = {
    "proved": (COLOURS["green"], ""),
    "unknown": ("#cccccc", ".."),
    "refuted": (COLOURS["red"], "///"),
}
_TESTS = {"persistent": "persistent", "margin": "certified", "box": "boxed"}
_DIAGNOSTIC_CLAIMS = {
    "spectral_radius": "puzzle-radius",
    "danger": "puzzle-danger",
    "saturation": "puzzle-saturation",
}


def _share(met: pd.Series) -> dict[str, float]:
    """How many networks meet a criterion, with the share's 95% interval."""
    low, high = interval(Count(int(met.sum()), len(met))) if len(met) else (math.nan, math.nan)
    share = met.mean() if len(met) else math.nan
    return {"count": int(met.sum()), "networks": len(met), "share": share, "low": low, "high": high}


def _errors(shares: pd.DataFrame) -> Any:
    return shares[["low", "high"]].sub(shares["share"], axis=0).abs().to_numpy().T


def _percent(axes: Axes, label: str) -> None:
    axes.set(ylabel=label, ylim=(-0.04, 1.05))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _legend(figure: Figure) -> None:
    """One legend for all panels, with the paper's mark last."""
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    marks = {label: handle for panel in pairs for handle, label in panel}
    labels = sorted(marks, key=lambda label: LABEL in label)
    figure.legend([marks[label] for label in labels], labels, loc="outside upper center", ncols=3)


def persistence_histogram(rows: pd.DataFrame) -> Figure:
    """How many networks have each persistence."""
    edges = np.linspace(0, 1, 21).round(2)
    counts = np.histogram(rows["persistence"].dropna(), edges)[0]
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "networks": counts})
    table.loc[table.index[-1], "paper_persistent"] = reported("puzzle-rate") * len(rows)
    return _histogram(table)


@from_table()
def _histogram(table: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(6, 2.8))
    bars = axes.bar((table["from"] + table["to"]) / 2, table["networks"], 0.045)
    axes.bar_label(bars, [str(n or "") for n in table["networks"]])
    expected = table["paper_persistent"].iloc[-1]
    axes.plot(1.025, expected, label=f"persistent, at the rate {LABEL}", **THEIRS)
    axes.set(xlabel="persistence", ylabel="networks")
    _legend(figure)
    return figure


def diagnostics(table: pd.DataFrame, names: Mapping[str, str]) -> Figure:
    """Persistence against each diagnostic."""
    long = table.melt(["seed", "persistence"], list(names), "diagnostic", "value")
    theirs = {name: reported(_DIAGNOSTIC_CLAIMS.get(name, "")) for name in names}
    column = long["diagnostic"]
    return _diagnostics(long.assign(diagnostic=column.map(names), paper_r=column.map(theirs)))


@from_table("diagnostic", "seed", "value", "persistence", "paper_r")
def _diagnostics(table: pd.DataFrame) -> Figure:
    figure, panels = plt.subplots(2, 2, sharey=True, figsize=(6.8, 4.2))
    groups = table.groupby("diagnostic", sort=False)
    for axes, (label, rows) in zip(panels.flat, groups, strict=True):
        axes.scatter(rows["value"], rows["persistence"], s=16, alpha=0.5)
        r, theirs = pearson(rows["value"], rows["persistence"]), rows["paper_r"].iloc[0]
        beside = "" if math.isnan(theirs) else f" (Bugaud: {theirs:+.2f})"
        axes.set(xlabel=label, title=f"r = {r:+.2f}{beside}, n = {len(rows)}")
    for axes in panels[:, 0]:
        axes.set_ylabel("persistence")
    return figure


def certification(store: Store) -> Figure:
    """Figure 1: certification rates and margins of the held-out networks."""
    runs = {name: selected(store, f"k3-{name}: held_out") for name in RECIPES}
    table: list[dict[str, Any]] = []
    edges = np.histogram_bin_edges(pd.concat(runs.values())["margin"].dropna(), 30)
    for name, rows in runs.items():
        for test, column in _TESTS.items():
            theirs = {"paper_share": reported(f"table1-{name}-{test}")}
            table.append(
                {"panel": "A", "recipe": name, "test": test} | _share(rows[column]) | theirs
            )
        counts = np.histogram(rows["margin"].dropna(), edges)[0]
        about = {"panel": "B", "recipe": name, "paper_mean_margin": reported(f"figure1-{name}")}
        for start, end, count in zip(edges, edges[1:], counts, strict=False):
            table.append(about | {"margin_from": start, "margin_to": end, "count": count})
    return _certification(pd.DataFrame(table))


@from_table()
def _certification(table: pd.DataFrame) -> Figure:
    figure, (left, right) = plt.subplots(1, 2, figsize=(7.2, 3.4))
    for offset, (recipe, (colour, hatch, _)) in zip((-0.2, 0.2), RECIPES.items(), strict=True):
        shares, bins = (part for _, part in table[table["recipe"] == recipe].groupby("panel"))
        places, label = np.arange(len(_TESTS)) + offset, f"{recipe}, n = {bins['count'].sum()}"
        look: dict[str, Any] = {"color": colour, "hatch": hatch, "edgecolor": "white"}
        left.bar(places, shares["share"], 0.4, yerr=_errors(shares), capsize=2, **look)
        left.plot(places + 0.11, shares["paper_share"], label=LABEL, **THEIRS)
        widths = bins["margin_to"] - bins["margin_from"]
        right.bar(bins["margin_from"], bins["count"], widths, align="edge", label=label, **look)
        if not math.isnan(mean := bins["paper_mean_margin"].max()):
            right.axvline(mean, color=colour, linestyle=":", linewidth=1)
            right.plot(mean, 0.97, transform=right.get_xaxis_transform(), **THEIRS)
    left.set_xticks(range(len(_TESTS)), list(_TESTS))
    left.set_title("A. Networks that pass each test")
    _percent(left, "share")
    right.axvline(0, color=COLOURS["black"], linewidth=0.8)
    right.set(xlabel="margin", ylabel="networks", title="B. Margins, and Bugaud's means")
    _legend(figure)
    return figure


def benchmark(store: Store) -> Figure:
    """Figure 2A, and beside it the same networks on words that the paper's measure never shows."""
    rows = []
    titles = {"persistent": "Persistent", "pattern_free": "Right on long pattern-free words"}
    for column, title in titles.items():
        for recipe, k in ((recipe, k) for recipe in RECIPES for k in pattern_lengths()):
            ids = [f"table2-k{k}-{recipe}", f"figure2-k{k}" * (recipe == "two-phase")]
            theirs = reported(*ids) if column == "persistent" else math.nan
            ours = _share(selected(store, f"k{k}-{recipe}")[column])
            rows.append({"measure": title, "recipe": recipe, "k": k, **ours, "paper_share": theirs})
    return _benchmark(pd.DataFrame(rows))


@from_table()
def _benchmark(table: pd.DataFrame) -> Figure:
    figure, panels = plt.subplots(1, 2, sharey=True, figsize=(7.2, 3.2))
    for axes, (title, part) in zip(panels, table.groupby("measure", sort=False), strict=True):
        for offset, (recipe, (colour, _, marker)) in zip((-0.1, 0.1), RECIPES.items(), strict=True):
            rows = part[part["recipe"] == recipe]
            look = {"fmt": marker, "color": colour, "label": recipe}
            axes.errorbar(rows["k"] + offset, rows["share"], _errors(rows), **look)
            beside = rows["k"] + 3.5 * offset
            axes.plot(beside, rows["paper_share"], **THEIRS | {"color": colour, "ms": 5})
        axes.set(xlabel="ones in a row, k", xticks=part["k"].unique(), title=title)
    panels[0].plot([], label=LABEL, **THEIRS)
    _percent(panels[0], "share of networks")
    _legend(figure)
    return figure


def ablation(store: Store, recipes: Mapping[str, str]) -> Figure:
    """Figure 2B: the share that succeeds under each recipe, and the margins behind it."""
    table = []
    tests = {"persistence 1": "perfect", "and margin > 0": "perfect and certified"}
    for label, of in recipes.items():
        theirs = reported(f"table3-{of.partition(':')[0].removeprefix('k3-')}-persistent")
        if len(rows := selected(store, of)):
            about = {"recipe": label, "paper_share_persistence_1": theirs}
            table += [about | {"test": t} | _share(rows.eval(met)) for t, met in tests.items()]
            table += [about | each for each in rows[["seed", "margin"]].to_dict("records")]
    columns = [
        "recipe",
        "test",
        *_share(pd.Series()),
        "paper_share_persistence_1",
        "seed",
        "margin",
    ]
    return _ablation(pd.DataFrame(table, columns=columns))


@from_table()
def _ablation(table: pd.DataFrame) -> Figure:
    figure, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(7.2, 3.6))
    groups = dict(list(table[table["test"].isna()].groupby("recipe", sort=False)))
    tests = table.groupby("test", sort=False)
    for offset, marker, (label, shares) in zip((-0.15, 0.15), "so", tests, strict=False):
        places = np.arange(len(shares)) + offset
        left.errorbar(shares["share"], places, xerr=_errors(shares), fmt=marker, label=label)
    for place, rows in enumerate(groups.values()):
        theirs = rows["paper_share_persistence_1"].max()
        left.plot(theirs, place - 0.42, label=f"persistence 1, {LABEL}", **THEIRS)
        spread = place + np.linspace(-0.25, 0.25, len(rows))
        right.scatter(rows["margin"], spread, s=6, alpha=0.6, color=COLOURS["blue"])
    left.set_yticks(range(len(groups)), list(groups))
    left.set(xlabel="share of networks", xlim=(0, 1.04))
    left.xaxis.set_major_formatter(PercentFormatter(1))
    right.axvline(0, color=COLOURS["black"], linewidth=0.8)
    right.set(xlabel="margin of each network")
    left.invert_yaxis()
    _legend(figure)
    return figure


def false_positives(rows: pd.DataFrame) -> Figure:
    """Among certified networks, by H/k: the share that is not persistent, and that is refuted."""
    ratio, table = (rows["hidden"] / (rows["states"] - 1)).round(1), []
    small = {round(11 / 6, 1): 1 - reported("small-persistent") / reported("small-certified")}
    for value, group in rows.groupby(ratio):
        theirs = reported("roomy-two-phase") if value >= 4 else small.get(value, math.nan)
        first = {"measure": "not persistent", **_share(~group["persistent"]), "paper_share": theirs}
        second = {"measure": "wrong on some word", **_share(group["refuted"])}
        table += [{"units_per_k": value} | row for row in (first, second)]
    return _false_positives(pd.DataFrame(table))


@from_table()
def _false_positives(table: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(6.8, 3.2))
    groups = table.groupby("measure", sort=False)
    for offset, marker, (label, rows) in zip((-0.07, 0.07), "os", groups, strict=True):
        places = np.arange(len(rows)) + offset
        axes.errorbar(places, rows["share"], _errors(rows), fmt=marker, label=label)
        axes.plot(places - 0.18, rows["paper_share"], label=f"not persistent, {LABEL}", **THEIRS)
    ticks = [f"{row.units_per_k:g}\nn = {row.networks}" for row in rows.itertuples()]
    axes.set_xticks(range(len(rows)), ticks)
    axes.set_xlabel("H / k")
    _percent(axes, "share of certified networks")
    _legend(figure)
    return figure


def beside_paper(store: Store, ids: Mapping[str, str]) -> pd.DataFrame:
    """For each label's claim that the store has networks for, our share and the paper's."""
    claims, table = nearby_claims(store), []
    for label, name in ids.items():
        if name in claims and len(rows := selected(store, claims[name].keywords["of"])):
            ours = _share(rows.eval(claims[name].keywords["meets"]))
            table.append({"claim": label, **ours, "paper_share": reported(name)})
    return pd.DataFrame(table)


@from_table()
def dots(table: pd.DataFrame) -> Figure:
    """A row for each claim of `beside_paper`."""
    figure, axes = plt.subplots(figsize=(6.8, 0.8 + 0.4 * len(table)))
    axes.errorbar(table["share"], table.index + 0.12, xerr=_errors(table), fmt="o", label="ours")
    axes.plot(table["paper_share"], table.index - 0.12, label=LABEL, **THEIRS)
    axes.set_yticks(table.index, table["claim"].str.replace(": ", ":\n"))
    axes.set(xlabel="share of networks", xlim=(-0.04, 1.04))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    _legend(figure)
    return figure


def _tally(verdicts: pd.Series) -> dict[str, int]:
    return {"networks": len(verdicts)} | {v: int((verdicts == v).sum()) for v in VERDICTS}


def verdicts(store: Store, selections: Mapping[str, str]) -> Figure:
    """The share proved, undecided and refuted in each selection of networks."""
    groups = {label: rows for label, of in selections.items() if len(rows := selected(store, of))}
    table = [{"selection": label} | _tally(rows["verdict"]) for label, rows in groups.items()]
    return _verdicts(pd.DataFrame(table, columns=["selection", "networks", *VERDICTS]))


@from_table()
def _verdicts(table: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(7, 1.1 + 0.36 * len(table)))
    _stacked(axes, table["selection"], table)
    axes.invert_yaxis()
    _legend(figure)
    return figure


def _stacked(axes: Axes, labels: pd.Series, table: pd.DataFrame) -> None:
    start = np.zeros(len(table))
    for verdict, (colour, hatch) in VERDICTS.items():
        share = (table[verdict] / table["networks"].clip(lower=1)).to_numpy(float)
        look: dict[str, Any] = {"color": colour, "hatch": hatch, "edgecolor": "white"}
        bars = axes.barh(list(labels), share, left=start, label=verdict, **look)
        texts = [f"{n:,}" if s > 0.16 else "" for n, s in zip(table[verdict], share, strict=True)]
        for text in axes.bar_label(bars, texts, label_type="center"):
            text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 0.6})
        start += share
    axes.set(xlim=(0, 1), xlabel="share of networks")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _by_k(store: Store, panels: Mapping[str, tuple[str, str]]) -> Figure:
    """For each title, a selection with `{}` for k, and the column of verdicts to count."""
    table = [
        {"property": title, "k": k} | _tally(selected(store, of.format(k))[column])
        for title, (of, column) in panels.items()
        for k in pattern_lengths()
    ]
    return _side_by_side(pd.DataFrame(table))


@from_table()
def _side_by_side(table: pd.DataFrame) -> Figure:
    panels = table.groupby("property", sort=False)
    figure, all_axes = plt.subplots(1, len(panels), sharey=True, figsize=(7.2, 3.9))
    for axes, (title, rows) in zip(all_axes, panels, strict=True):
        _stacked(axes, rows["k"].map("k = {}".format), rows)
        for place in np.flatnonzero(rows["networks"] == 0):
            axes.text(0.5, place, "not run", ha="center", va="center")
        axes.set(title=textwrap.fill(title, 19), xticks=[0, 0.5], xlabel="")
    all_axes[0].invert_yaxis()
    figure.supxlabel("share of networks", fontsize=10)
    _legend(figure)
    return figure


_CERTIFIED = "k{}-two-phase: certified and persistent"


def ways(store: Store) -> Figure:
    """The three ways to be wrong, for the persistent, certified two-phase networks at each k."""
    titles = {"after_pattern": "Never forgets a match at the start", "forgot": "Never forgets"}
    titles |= {"missed": "No missed match", "false_alarm": "No false alarm"}
    return _by_k(store, {title: (_CERTIFIED, way) for way, title in titles.items()})


def headline(store: Store) -> Figure:
    """The findings' figure: the paper's claim, the stronger one, and our recipe, at every k."""
    panels = {
        "Bugaud's recipe: never forgets a match at the start": (_CERTIFIED, "after_pattern"),
        "Bugaud's recipe: never forgets any match": (_CERTIFIED, "forgot"),
        "Bugaud's recipe: right on every word": (_CERTIFIED, "verdict"),
        "Our training for proofs: right on every word": ("provable-long-k{}", "verdict"),
    }
    return _by_k(store, panels)


def counterexample_lengths(rows: pd.DataFrame) -> Figure:
    """The share of networks with a known error by each length, by the kind of error."""
    kinds = {"accepted": "false alarm", "rejected": "missed or forgotten match"}
    found = rows.assign(error=rows["wrongly"].map(kinds), length=rows["wrong_at"])
    steps = found.groupby(["error", "length"], as_index=False).agg(
        networks=("seed", "size"), train_length=("train_length", "first")
    )
    return _lengths(steps.assign(share=steps.groupby("error")["networks"].cumsum() / len(rows)))


@from_table()
def _lengths(table: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(6.2, 3.2))
    for label, rows in table.groupby("error"):
        name = f"{label} ({rows['networks'].sum()})"
        axes.step(rows["length"], rows["share"], where="post", label=name)
    for length in table["train_length"].unique():
        axes.axvline(length, color=COLOURS["grey"], lw=0.8, linestyle=":", label="training length")
    axes.set(xscale="log", xlabel="length of the counterexample", ylabel="share of networks")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _legend(figure)
    return figure


def proved_by_length(store: Store) -> Figure:
    """The share proved against the longest labelled word, with the pinning length."""
    table = []
    for condition, rows in selected(store, "provable-curve-*").groupby("condition", sort=False):
        name = condition.removeprefix("provable-curve-")
        about = {"language": name.replace("k", "k = ").replace("-", " ")}
        enough = {"pinning_length": pin_down(parse_automaton(rows["language"].iloc[0])).length}
        groups = rows.groupby("train_length")["proved"]
        table += [about | enough | {"train_length": n} | _share(met) for n, met in groups]
    return _curves(pd.DataFrame(table).rename(columns={"count": "proved"}))


@from_table()
def _curves(table: pd.DataFrame) -> Figure:
    curves = table.groupby(["language", "pinning_length"], sort=False)
    figure, panels = plt.subplots(-(-len(curves) // 2), 2, sharey=True, squeeze=False)
    figure.set_size_inches(6.8, 2.3 * len(panels))
    for axes, ((name, enough), rows) in zip(panels.flat, curves, strict=False):
        axes.errorbar(rows["train_length"], rows["share"], _errors(rows), fmt="o-", elinewidth=0.7)
        axes.axvline(enough, color=COLOURS["red"], linestyle="--", linewidth=1)
        axes.set(title=f"{name}: determined at length {enough}", xlabel="training length")
    for axes in panels[:, 0]:
        _percent(axes, "proved")
    for axes in panels.flat[len(curves) :]:
        axes.remove()
    return figure
