"""The figures of the chapters on automata and the interpolator."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lengen_book.experiments.theory.learners import CEILING
from lengen_book.figures.display import COLOURS
from lengen_book.figures.tidy import from_table


@from_table("tomita", "length", "complexity", "right", "unique")
def settling(traces: pd.DataFrame) -> Figure:
    """A row of marks for each target: the size of each guess, and whether it is right."""
    figure, axes = plt.subplots(figsize=(6.8, 3.3))
    right, unique, numbers = traces["right"], traces["unique"].eq(True), set(traces["tomita"])
    kinds = (
        ("wrong", ~right, "s", "white", COLOURS["red"]),
        ("right, but another fits", right & ~unique, "D", "#cfe6f5", "black"),
        ("right and unique", right & unique, "o", "#cfe6f5", COLOURS["blue"]),
    )
    for label, chosen, marker, face, edge in kinds:
        rows, size = traces[chosen], 170 if marker == "D" else 270
        axes.scatter(
            rows["length"], rows["tomita"], size, face, marker=marker, edgecolors=edge, label=label
        )
    for row in traces.itertuples():
        axes.text(row.length, row.tomita, str(row.complexity), ha="center", va="center_baseline")
    axes.set(xlabel="training length $N$", ylabel="Tomita's language", yticks=sorted(numbers))
    axes.set_ylim(max(numbers) + 0.6, min(numbers) - 0.6)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3, markerscale=0.6)
    return figure


def length_distribution(census: pd.DataFrame) -> Figure:
    """For each number of states, the share of languages that need each length."""
    shown = census[census["states"].isin(sorted(set(census["states"]))[-4:])]
    return _length_distribution(shown.assign(paper_bound=2 * shown["states"] - 2))


@from_table("states", "length", "languages", "paper_bound")
def _length_distribution(census: pd.DataFrame) -> Figure:
    sizes = sorted(set(census["states"]))
    figure, panels = plt.subplots(1, len(sizes), figsize=(6.8, 3), sharey=True, squeeze=False)
    for axes, states in zip(panels[0], sizes, strict=True):
        rows = census[census["states"] == states]
        axes.bar(rows["length"], 100 * rows["languages"] / rows["languages"].sum())
        axes.set(xlabel="length needed", xlim=(-0.7, 2 * sizes[-1] - 1.2))
        axes.set_xticks(range(0, 2 * sizes[-1] - 1, 2))
        axes.axvline(rows["paper_bound"].max(), color=COLOURS["red"], linestyle=":")
        axes.set_title(f"$c={states}$\n{rows['languages'].sum():,}")
    panels[0, 0].set_ylabel("% of languages")
    figure.legend(axes.lines, ["$2c-2$, the bound of Chen, Ma and Li"], loc="outside upper center")
    return figure


@from_table("learner", "length", "recovered", "languages")
def learning_curves(table: pd.DataFrame) -> Figure:
    """The languages that each learner recovers from D_N, under the ceiling for all learners."""
    figure, axes = plt.subplots()
    ceiling = table[table["learner"] == CEILING]
    axes.bar(
        ceiling["length"], ceiling["recovered"], color="#dddddd", label="ceiling for any learner"
    )
    for (name, rows), marker in zip(
        table[table["learner"] != CEILING].groupby("learner", sort=False), "ox^", strict=True
    ):
        axes.plot(rows["length"], rows["recovered"], marker=marker, fillstyle="none", label=name)
    axes.set(xlabel="training length $N$", yscale="log", ylim=(1, None))
    axes.set_ylabel(f"languages recovered, of {table['languages'].max():,}")
    figure.legend(loc="outside upper center", ncols=4)
    return figure


@from_table("size", "length")
def first_disagreements(pairs: pd.DataFrame) -> Figure:
    """For each pair of grammars, their size beside the length at which they first differ."""
    figure, axes = plt.subplots(figsize=(6.8, 2.8))
    places = np.arange(len(pairs))
    sizes = axes.bar(places - 0.2, pairs["size"], 0.4, color="#cccccc", label="size of the grammar")
    lengths = axes.bar(places + 0.2, pairs["length"], 0.4, label="length of the first disagreement")
    for bars in (sizes, lengths):
        axes.bar_label(bars)
    axes.set_xticks(places, [f"pair {place + 1}" for place in places])
    axes.set(ylabel="symbols", ymargin=0.12)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def search_limits(runs: pd.DataFrame) -> Figure:
    """By size and sample, how many searches proved their answer smallest."""
    cells = runs.groupby(["mostly_long", "states", "words"], as_index=False)["optimal"]
    return _search_limits(cells.agg(finished="sum", searches="size"))


@from_table()
def _search_limits(table: pd.DataFrame) -> Figure:
    figure, panels = plt.subplots(1, 2, figsize=(7.2, 3.3), sharey=True)
    trials = table["searches"].max()
    titles = ("Every length equally likely", "Every word equally likely")
    for axes, title, (_, rows) in zip(panels, titles, table.groupby("mostly_long"), strict=True):
        counts = rows.pivot(index="states", columns="words", values="finished")
        axes.imshow(counts, cmap="Blues", vmin=0, vmax=trials, origin="lower", aspect="auto")
        for (row, at), count in np.ndenumerate(counts.to_numpy()):
            colour = "white" if count > trials / 2 else "black"
            axes.text(at, row, str(count), ha="center", va="center", color=colour)
        axes.set_xticks(range(counts.shape[1]), counts.columns, rotation=45)
        axes.set_yticks(range(counts.shape[0]), counts.index)
        axes.set(title=title, xlabel="labelled words")
    panels[0].set_ylabel("states of the target")
    return figure
