"""Figures of the multiverse: a claim under every reading, and what phase 2 does."""

import textwrap
from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from lengen_book.experiments.multiverse import fitting, protocol
from lengen_book.figures.display import COLOURS
from lengen_book.figures.reported import LABEL
from lengen_book.figures.tidy import from_table
from lengen_book.ledger.claims import Claim
from lengen_book.ledger.verdicts import parse_reported
from lengen_book.ledger.wording import named


def _ordered(outcomes: pd.DataFrame, claim: Claim) -> pd.DataFrame:
    """A claim's readings in the order of our share, beside the paper's."""
    own = outcomes[outcomes["claim"] == claim.id]
    own = own.sample(frac=1, random_state=0)  # ties in their listed order would look like effects
    own = own.assign(share=own["successes"] / own["trials"]).sort_values("share", kind="stable")
    columns = ["claim", *fitting.settings_in(own), "successes", "trials", "share", "holds"]
    return own[columns].assign(paper_share=parse_reported(claim.counts or claim.value).low)


def _curve(axes: Axes, own: pd.DataFrame) -> None:
    edges, theirs = np.linspace(0, 1, len(own) + 1), own["paper_share"].iloc[0]
    for holds, colour, width in ((False, "grey", 1.2), (True, "blue", 3.0)):
        shares = own["share"].where(own["holds"] == holds).to_numpy()
        keep = np.flatnonzero(np.diff(np.nan_to_num(shares, nan=-1), prepend=-2))
        label = "holds" if holds else "does not hold"
        axes.hlines(
            shares[keep],
            edges[keep],
            edges[[*keep[1:], -1]],
            COLOURS[colour],
            lw=width,
            label=label,
        )
    axes.axhline(theirs, color=COLOURS["red"], linestyle="--", linewidth=1, label=LABEL)
    axes.set(xlim=(0, 1), ylim=(-0.06, 1.06))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def holding(outcomes: pd.DataFrame, claims: Mapping[str, Claim]) -> Figure:
    """The share of readings under which each claim holds, the greatest first."""
    table = fitting.robustness(outcomes).sort_values("holds", ascending=False, kind="stable")
    return _holding(table.assign(label=[claims[name].claim for name in table["claim"]]))


@from_table("claim", "label", "holds")
def _holding(table: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(6.8, 0.6 + 0.235 * len(table)))
    axes.barh(table.index, table["holds"], 0.85, color="#cfe6f5")
    for place, label in enumerate(table["label"]):
        axes.text(0.01, place, label, va="center_baseline", fontsize=9, in_layout=False)
    axes.axvline(protocol.ROBUST, color=COLOURS["grey"], linestyle="--", linewidth=1, zorder=1)
    axes.set(
        xlabel="share of reconstructions", xlim=(0, 1), ylim=(len(table) - 0.4, -0.6), yticks=[]
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def curves(outcomes: pd.DataFrame, claims: Mapping[str, Claim]) -> Figure:
    """A specification curve for each claim."""
    table = pd.concat(_ordered(outcomes, claims[name]) for name in outcomes["claim"].unique())
    steps = ["claim", "successes", "trials", "share", "holds", "paper_share"]
    return _curves(table.groupby(steps, sort=False).size().reset_index(name="readings"))


@from_table()
def _curves(table: pd.DataFrame) -> Figure:
    groups = table.loc[table.index.repeat(table["readings"])].groupby("claim", sort=False)
    height = -(-len(groups) // 3)
    figure, panels = plt.subplots(height, 3, sharex=True, sharey=True, squeeze=False)
    figure.set_size_inches(7.2, 0.9 + 1.4 * height)
    for axes, (name, own) in zip(panels.flat, groups, strict=False):
        _curve(axes, own)
        axes.set_title(textwrap.fill(f"{name}: {own['holds'].mean():.0%}", 18), fontsize=9)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in panels.flat[len(groups) :]:
        axes.remove()
    figure.supxlabel("reconstructions, in the order of our share", fontsize=10)
    figure.supylabel("share of networks", fontsize=10)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def specification(outcomes: pd.DataFrame, claim: Claim, bins: int = 36) -> Figure:
    """One claim's curve, and under it which values the readings have along it."""
    order = {name: list(outcomes[name].unique()) for name in outcomes}
    return _specification(_ordered(outcomes, claim), order, bins)


@from_table()
def _specification(own: pd.DataFrame, order: Mapping[str, list[object]], bins: int) -> Figure:
    figure, (top, bottom) = plt.subplots(2, sharex=True, height_ratios=(1, 3), figsize=(7.2, 7))
    _curve(top, own)
    parts = np.arange(len(own)) * min(bins, len(own)) // len(own)
    has = {
        named(f"{name}: {value}"): (own[name] == value).groupby(parts).mean()
        for name in fitting.settings_in(own)
        for value in order[name]
    }
    extent = (0, 1, len(has) - 0.5, -0.5)
    image = bottom.imshow(list(has.values()), "Greys", vmin=0, vmax=1, aspect="auto", extent=extent)
    bottom.set_yticks(range(len(has)), list(has), fontsize=9)
    bottom.set_xlabel("reconstructions, in the order of our share")
    bottom.xaxis.set_major_formatter(PercentFormatter(1))
    figure.colorbar(image, ax=bottom, label="share with that value", aspect=40)
    top.set_ylabel("share of networks")
    figure.legend(*top.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


@from_table()
def phase_two(work: pd.DataFrame) -> Figure:
    """How far phase 2 moves each setting's networks, against how many it leaves right."""
    figure, axes = plt.subplots(figsize=(6.2, 3.3))
    for (rate, own), marker in zip(work.groupby("phase2_learning_rate"), "osx^v+d", strict=False):
        axes.plot(own["moved"], own["right"], marker, alpha=0.6, label=f"rate {rate:g}")
    axes.fill_between([protocol.MOVED, 3], protocol.KEPT, 1, color="#e8e8e8", label="real work")
    axes.set(xscale="log", xlabel="median change of the weights, as a share of their norm")
    axes.set_ylabel("right on all words of length 15")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=4)
    return figure
