"""The answer of `measure`: a tidy table, and the figure and LaTeX table that a paper prints."""

import io
import math
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lengen_core.certificates.result import Verification
from lengen_core.display import Summarised, new_figure
from lengen_core.files import is_signed, require_replaceable, require_writable, signed, write_atomic
from lengen_core.languages.formats.text import as_text_cell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMNS = ("model", "seed", "length", "kind", "accuracy", "verdict", "right_up_to", "wrong_at")
_MAKER = "lengen measure"
_TEX_MARK = f"% written by {_MAKER}".encode()
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
"""Okabe and Ito's, which stay apart for colour-blind readers."""
_DASHES, _MARKERS = ("-", "--", "-.", ":"), "osD^v"


@dataclass(frozen=True, eq=False)
class Run:
    """One seed of one model."""

    model: str
    seed: int
    accuracy: pd.DataFrame
    """A row per length and a column per kind of word."""
    verification: Verification
    limit: int | None = None
    """The model's context limit, if a length that was asked for lies past it."""

    @property
    def right_up_to(self) -> int | None:
        """Short of a proof, the length up to which every word is right."""
        return None if self.verification else self.verification.right_up_to or 0

    @property
    def wrong_at(self) -> int | None:
        """The least length at which `verify`, or past `right_up_to` the sample, found an error."""
        if self.right_up_to is None:
            return None
        missed = self.accuracy.index[(self.accuracy < 1).any(axis=1)]
        lengths = [int(n) for n in missed if n > self.right_up_to] + [self.verification.wrong_at]
        return min(filter(None, lengths), default=None)


@dataclass(frozen=True, eq=False, repr=False)
class Measurement(Summarised):
    """What `measure` found. Accuracy is sampled, on `count` words of each kind at each length."""

    runs: tuple[Run, ...]
    count: int

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, seed, length and kind of word, with the seed's verdict beside it.

        The first wrong length is above `right_up_to` and at most `wrong_at`.
        """
        rows = [
            (run.model, run.seed, *cell, run.verification.verdict, run.right_up_to, run.wrong_at)
            for run in self.runs
            for cell in _cells(run.accuracy)
        ]
        whole = dict.fromkeys(("right_up_to", "wrong_at"), "Int64")
        return pd.DataFrame(rows, columns=COLUMNS).astype(whole)

    @property
    def curves(self) -> pd.DataFrame:
        """By model and length, the `mean`, `min` and `max` over seeds of the mean over kinds.

        A length at which some seed of a model was not measured is left out.
        """
        curves = {}
        for name, runs in self._models().items():
            seeds = pd.concat([run.accuracy.mean(axis=1) for run in runs], axis=1)
            whole = seeds.dropna().sort_index()
            curves[name] = pd.DataFrame(
                {s: getattr(whole, s)(axis=1) for s in ("mean", "min", "max")}
            )
        return pd.concat(curves, names=["model", "length"])

    def summary(self) -> list[str]:
        """Each model's first wrong length over all its seeds, and how those were judged."""
        firsts, lines = [], []
        for name, runs in self._models().items():
            verdicts = Counter(run.verification.verdict for run in runs)
            judged = ", ".join(f"{n} of {len(runs)} {verdict}" for verdict, n in verdicts.items())
            limit = min(filter(None, (run.limit for run in runs)), default=0)
            firsts.append(f"{_first_wrong(runs)} for {name}")
            lines.append(
                f"{name}: {judged}" + f"; it takes {limit:,} symbols at most" * bool(limit)
            )
        return [f"first wrong length: {', '.join(firsts)}", *lines]

    def to_latex(self) -> str:
        """Accuracy in percent, with its range over seeds, and the verdicts. It needs booktabs."""
        columns = {}
        for name, runs in self._models().items():
            cells = {
                f"{length:,}": _percent(mean)
                + f" ({_percent(low)}--{_percent(high)})" * (low < high)
                for length, (mean, low, high) in self._curve(name).iterrows()
            }
            for verdict in ("proved", "refuted"):
                number = sum(run.verification.verdict == verdict for run in runs)
                cells[f"Seeds {verdict}"] = f"{number} of {len(runs)}"
            columns[name] = cells | {"First wrong length": _first_wrong(runs)}
        lengths = sorted(set(self.table["length"]))
        rows = [*map("{:,}".format, lengths), "Seeds proved", "Seeds refuted", "First wrong length"]
        frame = pd.DataFrame(columns, rows).rename_axis(columns="Length")
        text: str = frame.to_latex(na_rep="--", escape=True, column_format="l" + "r" * len(columns))
        return text.replace("\nSeeds proved &", "\n\\midrule\nSeeds proved &")

    def figure(self) -> "Figure":
        """Accuracy against length, and under it where each seed first goes wrong."""
        figure, models = new_figure(), self._models()
        depth = sum(0.12 + 0.08 * min(len(runs), 8) for runs in models.values())
        grid = figure.add_gridspec(2, height_ratios=(2.6, depth))
        figure.set_figheight(3.5 + depth)
        (top,) = figure.axes
        top.set_subplotspec(grid[0])
        below, lines = figure.add_subplot(grid[1], sharex=top), []
        top.update_datalim([(length, 1) for length in self.runs[0].accuracy.index])
        for place, (name, runs) in enumerate(models.items()):
            curve, colour = self._curve(name), _COLOURS[place % len(_COLOURS)]
            look: dict[str, Any] = {
                "ls": _DASHES[place % 4],
                "marker": _MARKERS[place % 5],
                "ms": 3.5,
            }
            lines += top.plot(curve["mean"], color=colour, **look)
            top.fill_between(curve.index, curve["min"], curve["max"], fc=colour, alpha=0.18)
            beside: dict[str, Any] = {"transform": below.get_yaxis_transform(), "clip_on": False}
            below.plot(-0.02, place, color=colour, scalex=False, **look, **beside)
            for turn, run in enumerate(runs):
                _mark(below, run, place + 0.8 * ((turn + 0.5) / len(runs) - 0.5), colour)
        names = [name.replace("$", r"\$") for name in models]
        seeds = [f" ({len(runs)} seeds)" * (len(runs) > 1) for runs in models.values()]
        labels, across = list(map(str.__add__, names, seeds)), max(1, 60 // max(map(len, names)))
        look = {"ncols": min(across, 3), "frameon": False, "fontsize": 8}
        figure.legend(lines, labels, loc="outside upper center", **look)
        band = " (band: range over seeds)" * any(seeds)
        top.set(xscale="log", ylim=(-0.03, 1.03), ylabel=f"accuracy{band}")
        top.tick_params(labelbottom=False)
        below.xaxis.set_major_formatter("{x:,.0f}")
        below.set(xlabel="length", yticks=[], ylim=(len(names) - 0.5, -0.5))
        below.set_title(_KEY, loc="left", fontsize=8)
        below.spines[["top", "right"]].set_visible(False)
        return figure

    picture = figure

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
        """Write `measure.csv`, `.tex`, `.pdf` and `.png`. Others' files need `force` to replace."""
        csv, tex, pdf, png = paths = destinations(folder, force=force)
        table, figure = self.table, self.figure()
        table["model"] = table["model"].map(as_text_cell)
        write_atomic(csv, table.to_csv(index=False, lineterminator="\n"))
        write_atomic(tex, signed(self.to_latex().encode(), _TEX_MARK))
        for path, key in ((pdf, "Creator"), (png, "Software")):
            image = io.BytesIO()
            figure.savefig(image, format=path.suffix[1:], dpi=300, metadata={key: _MAKER})
            write_atomic(path, image.getvalue())
        return paths

    def _models(self) -> dict[str, list[Run]]:
        return {run.model: [r for r in self.runs if r.model == run.model] for run in self.runs}

    def _curve(self, name: str) -> pd.DataFrame:
        curves = self.curves
        return curves[curves.index.get_level_values("model") == name].droplevel("model")


def destinations(folder: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
    """Where `Measurement.save` would write. It refuses what that must not replace."""
    is_own: dict[str, Callable[[Path], object]] = {
        "csv": lambda path: path.read_bytes().startswith(",".join(COLUMNS).encode() + b"\n"),
        "tex": partial(is_signed, _TEX_MARK),
        "pdf": lambda path: _MAKER.encode() in path.read_bytes(),
        "png": lambda path: _MAKER.encode() in path.read_bytes(),
    }
    require_writable(folder, folder=True)
    paths = [Path(folder, f"measure.{suffix}") for suffix in is_own]
    for path, test in zip(paths, is_own.values(), strict=True):
        require_replaceable(path, "a measurement", test, force)
    return paths


def _cells(accuracy: pd.DataFrame) -> list[tuple[int, str, float]]:
    return [(n, kind, share) for n, row in accuracy.iterrows() for kind, share in row.items()]


def _first_wrong(runs: list[Run]) -> str:
    """Over all seeds: the length, or what is known of it."""
    unproved = [run.right_up_to for run in runs if run.right_up_to is not None]
    if not unproved:
        return "none"
    first, last = min(unproved) + 1, min(filter(None, (r.wrong_at for r in runs)), default=None)
    if last is None:
        return f"none up to {first - 1:,}" if first > 1 else "not known"
    return f"{last:,}" if first == last else f"{first:,} to {last:,}"


def _percent(share: float) -> str:
    """Rounded down, so that only a sample with no error shows 100."""
    return f"{math.floor(1000 * share + 1e-6) / 10:.1f}"


_KEY = (
    "first wrong length of each seed:   ×  exactly   [··]  within   [  no sooner   —  none (proved)"
)


def _mark(axes: Any, run: Run, height: float, colour: str) -> None:
    """What is known of one seed's first wrong length."""
    if run.right_up_to is None:
        axes.axhline(height, color=colour, linewidth=1)
        return
    first, last = run.right_up_to + 1, run.wrong_at
    if first == last:
        axes.plot(last, height, "x", color=colour, ms=5, mew=1.5)
        return
    axes.plot(first, height, marker="$[$", color=colour, ms=7, mew=0.4)
    if last is not None:
        axes.plot([first, last], [height] * 2, ":", color=colour, linewidth=1)
        axes.plot(last, height, marker="$]$", color=colour, ms=7, mew=0.4)
