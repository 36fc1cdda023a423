"""The figures of the chapter on benchmarks."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lengen_book.figures.display import COLOURS
from lengen_book.figures.tidy import from_table


@from_table("states", "errors", "automaton_bits", "error_bits")
def description_lengths(table: pd.DataFrame) -> Figure:
    """A bar for each size of automaton: its own bits, under those of the list of its errors."""
    figure, axes = plt.subplots(figsize=(6.8, 3.2))
    own, states = table["automaton_bits"], table["states"]
    axes.bar(states, own, color=COLOURS["blue"], label="the automaton")
    light: dict[str, Any] = {"color": "white", "edgecolor": COLOURS["red"], "hatch": "///"}
    axes.bar(states, table["error_bits"], bottom=own, label="the list of its errors", **light)
    axes.set(xlabel="states", ylabel="bits to describe the labels")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def time_to_proof(runs: pd.DataFrame) -> Figure:
    """For each language and cell, the median time of its runs against the automaton's size."""
    groups = runs.groupby(["condition", "cell", "states"], as_index=False, sort=False)
    return _times(groups.agg(seconds=("seconds", "median"), proved=("proved", "all")))


@from_table()
def _times(table: pd.DataFrame) -> Figure:
    figure, axes = plt.subplots(figsize=(6.8, 3.2))
    names = {"elman": "Elman", "gru": "GRU", "lstm": "LSTM"}
    cells = table[table["proved"]].groupby("cell", sort=False)
    for (cell, rows), mark, colour in zip(cells, "os^", ("blue", "green", "purple"), strict=False):
        look: dict[str, Any] = {"color": COLOURS[colour], "fillstyle": "none", "label": names[cell]}
        axes.plot(rows["states"], rows["seconds"], mark, **look)
    if len(rows := table[~table["proved"]]):
        axes.plot(rows["states"], rows["seconds"], "X", color=COLOURS["red"], label="not proved")
    axes.set(xlabel="states of the automaton", ylabel="seconds", xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def span(counts: "pd.Series[int]") -> str:
    """The least and the greatest, or the one value."""
    return " to ".join(map(str, dict.fromkeys((counts.min(), counts.max()))))


def tally(runs: pd.DataFrame, unit: str) -> str:
    """How many rows are proved, and each condition that has one which is not."""
    text = f"Of {len(runs)} {unit}, {runs['proved'].sum()} are proved, "
    text += f"{runs['at_once'].sum()} of them with no restart."
    missed = runs[~runs["proved"]].groupby(["condition", "states", "cell"], sort=False)["verdict"]
    for (name, states, cell), verdicts in missed:
        outcome = " and ".join(f"{n} {verdict}" for verdict, n in verdicts.value_counts().items())
        text += f" On `{name}`, of {states} states, the cell `{cell}` leaves {outcome}."
    return text
