"""Charts of the tables on C-RASP."""

from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from lengen_book.figures.crasp_geometry import BLACK, BLUE, GREEN, GREY, RED
from lengen_book.figures.tidy import from_table
from lengen_book.ledger.findings import Count
from lengen_book.ledger.verdicts import interval
from lengen_core.crasp import OneLayer

_MARKS = ((BLUE, "o"), (RED, "s"), (GREEN, "^"), (BLACK, "D"))


@from_table("precision", "length")
def one_layer(table: pd.DataFrame) -> Figure:
    """The exact length complexity of C-RASP¹ beside 2T and T²."""
    fig, ax = plt.subplots()
    t = table["precision"]
    ax.plot(t, t**2, "--", color=RED, label="$T^2$, the order of Chen, Ma and Li's bound")
    ax.plot(t, 2 * t, "-", color=GREY, label="$2T$")
    ax.plot(t, table["length"], "o", color=BLUE, markersize=4, label="computed $N(T)$")
    ax.set(xlabel="precision $T$", ylabel="length", yscale="log")
    fig.legend(loc="outside upper center", ncols=3)
    return fig


@from_table("heads", "precision", "length", "exact")
def two_layer(table: pd.DataFrame) -> Figure:
    """The length complexity of C-RASP² for each K; hollow marks are lower bounds."""
    fig, ax = plt.subplots(figsize=(6.8, 4))
    for (k, rows), (colour, mark) in zip(table.groupby("heads"), cycle(_MARKS)):
        exact, bounds = rows[rows["exact"]], rows[~rows["exact"]]
        style: dict[str, Any] = {"color": colour, "marker": mark, "markersize": 5}
        ax.plot(exact["precision"], exact["length"], linestyle="-", label=f"$K = {k}$", **style)
        ax.plot(bounds["precision"], bounds["length"], linestyle="", fillstyle="none", **style)
    t = np.array([3, min(12, table["precision"].max())])
    ax.plot(t, t**3, ":", color=GREY, label="$T^3$")
    ax.set(xlabel="precision $T$", ylabel="length complexity $N(K, T)$", xscale="log", yscale="log")
    ax.set_xticks([t for t in (3, 4, 5, 6, 8, 10, 12, 16, 20) if t <= table["precision"].max()])
    ax.xaxis.set_major_formatter(ScalarFormatter())
    ax.xaxis.set_minor_formatter(NullFormatter())
    fig.legend(loc="outside upper center", ncols=5)
    return fig


@from_table(
    "heads", "precision", "first", "second", "witness_length", "proof_length", "guaranteed_length"
)
def witness_lengths(table: pd.DataFrame) -> Figure:
    """Shortest witnesses and the proof's lengths for each K and T, beside T^K and T^3K."""
    groups = list(table.groupby("heads"))
    fig, axes = plt.subplots(1, len(groups), sharey=True, figsize=(6.8, 3.8), squeeze=False)
    series = {
        "guaranteed_length": "length that the proof guarantees",
        "proof_length": "the proof's string",
        "witness_length": "shortest witness",
    }
    for ax, (k, rows) in zip(axes.flat, groups, strict=True):
        t = np.arange(3.0, table["precision"].max() + 1)
        ax.plot(t, t**k, ":", color=GREY, label="$T^K$")
        ax.plot(t, t ** (3 * k), "--", color=GREY, label="$T^{3K}$")
        for shift, (column, label), (colour, mark) in zip(
            (0.22, 0, -0.22), series.items(), _MARKS[2::-1], strict=True
        ):
            ax.scatter(rows["precision"] + shift, rows[column], 3, colour, alpha=0.25, linewidths=0)
            worst = rows.groupby("precision")[column].max()
            ax.plot(
                worst.index + shift,
                worst,
                "-",
                color=colour,
                marker=mark,
                markersize=3.5,
                linewidth=1,
                label=label,
            )
        ax.set(xlabel="precision $T$", title=f"$K = {k}$, {len(rows)} pairs", yscale="log")
        ax.set_xticks(t)
    axes[0, 0].set_ylabel("length")
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return fig


@from_table(
    "first",
    "second",
    "log_vertex_bound",
    "log_vertex_margin",
    "log_centre_bound",
    "log_centre_margin",
    "discretisation_bound",
    "discretisation_error",
)
def margins(table: pd.DataFrame) -> Figure:
    """Measured margins and discretisation errors against their bounds."""
    fig, axes = plt.subplots(1, 3, figsize=(6.8, 2.7))
    panels = {
        "Least vertex margin": 10 ** table[["log_vertex_bound", "log_vertex_margin"]],
        "Least centre margin": 10 ** table[["log_centre_bound", "log_centre_margin"]],
        r"Rounding error $\times\, n$": table[["discretisation_bound", "discretisation_error"]],
    }
    bounds = "the slides' lower bound", "the slides' lower bound", "our upper bound"
    for ax, (title, columns), side in zip(axes, panels.items(), bounds, strict=True):
        bound, measured = columns.to_numpy().T
        ax.scatter(bound, measured, 5, BLUE, alpha=0.4, linewidths=0)
        ax.plot(*[[bound.min(), bound.max()]] * 2, "--", color=GREY)
        ax.set(title=title, xlabel=side, xscale="log", yscale="log")
    axes[0].set_ylabel("measured")
    return fig


@from_table("target", "learner", "train_length", "seed", "test_length", "right_to")
def transformers(table: pd.DataFrame) -> Figure:
    """For each target, how far each learner is right after training on D_N."""
    targets = list(table.groupby("target"))
    shape = (len(targets) + 1) // 2, min(len(targets), 2)
    size = 6.8, 0.6 + 2.4 * shape[0]
    fig, axes = plt.subplots(*shape, sharex=True, sharey=True, figsize=size, squeeze=False)
    lengths, tested = sorted(set(table["train_length"])), table["test_length"].max()
    for ax, (spec, rows) in zip(axes.flat, targets, strict=False):
        line = OneLayer.parse(str(spec))
        exact, trained = (rows[rows["learner"] == name] for name in ("interpolator", "transformer"))
        ax.axvline(2 * line.precision, color=GREY, linestyle="--", linewidth=1, label="$N = 2T$")
        ax.plot(lengths, lengths, ":", color=GREY, label="training length")
        ax.plot(
            exact["train_length"],
            exact["right_to"],
            "s-",
            color=RED,
            markersize=4,
            label="interpolator",
        )
        ax.scatter(trained["train_length"], trained["right_to"], 12, BLUE, alpha=0.35, linewidths=0)
        ax.plot(
            trained.groupby("train_length")["right_to"].median(),
            "-",
            color=BLUE,
            label="transformers (median)",
        )
        ax.set(
            title=f"$a = {line.a},\\ b = {line.b},\\ d = {line.d}$", xscale="log", yscale="symlog"
        )
        ax.set_xticks(lengths, map(str, lengths))
        ticks = [tick for tick in (2, 8, 32) if 2 * tick <= tested]
        ax.set_yticks([*ticks, tested], [*map(str, ticks), f"≥ {tested}"])
        ax.minorticks_off()
    for ax in axes[-1]:
        ax.set_xlabel("training length $N$")
    for ax in axes[:, 0]:
        ax.set_ylabel("right on every word up to")
    for ax in axes.flat[len(targets) :]:
        ax.remove()
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return fig


def sampled(runs: pd.DataFrame) -> Figure:
    """How often the interpolator finds the target from random words, and its error on long ones."""
    table = runs.groupby(["source", "words"], as_index=False).agg(
        found=("exact", "sum"),
        targets=("exact", "size"),
        share=("exact", "mean"),
        mean_error=("error_stretches", "mean"),
    )
    table[["low", "high"]] = [interval(Count(row.found, row.targets)) for row in table.itertuples()]
    return _sampled(table)


@from_table()
def _sampled(table: pd.DataFrame) -> Figure:
    fig, (left, right) = plt.subplots(1, 2)
    for (source, rows), (colour, mark) in zip(table.groupby("source"), _MARKS, strict=False):
        reach = rows[["low", "high"]].sub(rows["share"], axis=0).abs().to_numpy().T
        style: dict[str, Any] = {"color": colour, "marker": mark, "markersize": 4}
        left.errorbar(rows["words"], rows["share"], reach, capsize=2, label=str(source), **style)
        right.plot(rows["words"], rows["mean_error"].where(rows["mean_error"] > 0), **style)
    left.set(xlabel="training words", ylabel="share of targets found exactly", xscale="log")
    right.set(xlabel="training words", ylabel="mean error on long words")
    if table["mean_error"].any():
        right.set(xscale="log", yscale="log")
    left.legend()
    return fig
