"""Drawings of paths, lines and polytopes. The geometry is exact until it enters a table.

A drawing's table has a row for each point, and says of which `element` the point is part.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from lengen_book.experiments.crasp.lemmas import inside, path_of
from lengen_book.experiments.crasp.reached import reached_counts
from lengen_book.figures.display import COLOURS
from lengen_book.figures.tidy import from_table
from lengen_core.crasp import Disagreement, OneLayer, TestFunction, TwoLayer, schema_of, schemas
from lengen_core.crasp.classes.paths import Point, Slopes, lattice_path
from lengen_core.errors import InputError

BLUE, RED, GREEN, GREY, BLACK = (
    COLOURS[name] for name in ("blue", "red", "green", "grey", "black")
)
_LONGEST_DRAWN = 200
_AGREE, _DIFFER, _WITNESS = "the programs agree", "the programs differ", "a shortest witness"
_SCALED = "scaled test function"


def two_layers(program: TwoLayer, word: str) -> Figure:
    """The first layer as a path among lines, and the second as a running score."""
    j, ones = np.arange(1, len(word) + 1), lattice_path(word)
    heads = [(w, s, s.denominator * ones > s.numerator * j) for w, s in program.heads]
    score = sum((weight * np.cumsum(on) for weight, _, on in heads), -program.z * j)
    steps = pd.DataFrame({"position": j, "symbol": list(word), "ones": ones, "score": score})
    frames = [steps.assign(slope=str(slope), weight=w, above=on) for w, slope, on in heads]
    return _two_layers(pd.concat(frames or [steps.assign(slope=None, weight=None, above=None)]))


@from_table()
def _two_layers(table: pd.DataFrame) -> Figure:
    fig, (top, middle, bottom) = plt.subplots(
        3, sharex=True, figsize=(6.8, 5.4), height_ratios=(5, 1.4, 2.6)
    )
    steps, heads = table.drop_duplicates("position"), table.groupby(["slope", "weight"], sort=False)
    j, labels = steps["position"], []
    for row, ((slope, weight), head) in enumerate(heads):
        _draw_line(top, slope, len(j), float(Fraction(slope) * len(j)))
        faces = np.where(head["above"], BLUE, "white")
        middle.scatter(j, [row] * len(j), 30, faces, marker="s", edgecolors=BLUE)
        labels.append(f"{weight}@{slope}")
    top.plot([0, *j], [0, *steps["ones"]], "o-", color=BLACK, markersize=3)
    top.set(ylabel="ones so far", title="First layer: is the path above each line?")
    middle.set_yticks(range(len(labels)), labels)
    middle.set_ylabel("heads")
    middle.set_ylim(len(labels) - 0.4, -0.6)
    bottom.axhline(0, color=GREY, linewidth=0.8)
    bottom.plot([0, *j], [0, *steps["score"]], "o-", color=RED, markersize=3)
    bottom.set(xlabel="position $j$", ylabel="score", title="Second layer: is the score positive?")
    _whole_ticks(top, bottom)
    return fig


def two_lines(first: OneLayer, second: OneLayer, word: str) -> Figure:
    """Two one-layer programs, the points where they differ, and a word's path to one of them."""
    if len(word) > _LONGEST_DRAWN:
        raise InputError(f"a witness of length {len(word):,} is too long to draw point by point")
    longest = len(word) + max(4, len(word) // 2)
    n, m = lattice = np.array(np.tril_indices(longest + 1))[:, 1:]
    differ = np.not_equal(*(line.a * m > line.b * n + line.d for line in (first, second)))
    elements = {_AGREE: lattice.T[~differ], _DIFFER: lattice.T[differ]}
    for line in first, second:
        elements[str(line)] = np.array([(n, (line.b * n + line.d) / line.a) for n in (0, longest)])
    elements[_WITNESS] = np.array(list(enumerate([0, *lattice_path(word)])))
    return _two_lines(_table(elements, "length", "ones"))


@from_table()
def _two_lines(table: pd.DataFrame) -> Figure:
    fig, ax = plt.subplots(figsize=(6.8, 4))
    for name, points in _elements(table, "length", "ones").items():
        if name == _AGREE:
            _dots(ax, points, s=4, c=GREY)
        elif name == _DIFFER:
            _dots(ax, points, s=45, c="none", edgecolors=BLACK, label=name)
        elif name == _WITNESS:
            ax.plot(*points.T, "-", color=BLACK, linewidth=2.2, label=name)
        else:
            ax.plot(*points.T, label=name)
    ax.set(xlabel="length $n$", ylabel="ones $m$", ylim=(-0.5, table["length"].max() + 0.5))
    ax.legend(loc="upper left")
    _whole_ticks(ax)
    return fig


def paths(panels: dict[str, TestFunction], slopes: Slopes, columns: int = 2) -> Figure:
    """Test functions among the lines, with a bar under each for the time above each line."""
    return _paths(pd.concat(_continuous(*panel, slopes) for panel in panels.items()), columns)


def discrete_and_continuous(word: str, path: TestFunction, slopes: Slopes) -> Figure:
    """A word's lattice path beside a continuous test function."""
    panels = _discrete(f"Discrete: {word}", word, slopes), _continuous("Continuous", path, slopes)
    return _paths(pd.concat(panels), 2)


def schema_paths(slopes: Slopes) -> Figure:
    """For each schema, the test function at the centre of its simplex."""
    panels = {}
    for schema in schemas(slopes):
        centre = [sum(axis, Fraction(0)) / len(axis) for axis in zip(*schema.vertices, strict=True)]
        panels[_name(schema.order)] = schema.test_function(centre)
    return paths(panels, slopes)


def rearrangement(word: str, slopes: Slopes) -> Figure:
    """A path that wanders, and the schema's path with the same activations."""
    path = path_of(word)
    schema = schema_of(path, slopes)
    tidy = schema.test_function(path.activations(slopes))
    return paths({"Any test function": path, f"Rearranged: {_name(schema.order)}": tidy}, slopes)


def discretisation(path: TestFunction, slopes: Slopes, lengths: Sequence[int]) -> Figure:
    """A test function, scaled to each length, over the word that rounds it down."""
    frames = []
    for n in lengths:
        scaled = _table({_SCALED: n * _floats(path.corners)}, "time", "height")
        frames += [
            _discrete(f"n = {n}", path.discretise(n), slopes),
            scaled.assign(panel=f"n = {n}"),
        ]
    return _paths(pd.concat(frames), len(lengths))


def region(slopes: Slopes, length: int) -> Figure:
    """The two triangles for k = 2, under the points that the words of one length reach."""
    simplices, counts = schemas(slopes), reached_counts(slopes, length)
    within = inside(simplices, counts, length)
    elements = {_name(schema.order): _floats(schema.vertices) for schema in simplices}
    elements[f"words of length {length}"] = counts[within] / length
    elements["words that overshoot"] = counts[~within] / length
    return _region(_table(elements, *_activations(slopes)))


@from_table()
def _region(table: pd.DataFrame) -> Figure:
    fig, ax = plt.subplots(figsize=(6.8, 4.2))
    looks = iter([{"color": BLUE, "hatch": "//"}, {"color": GREEN, "hatch": "\\\\"}])
    ways = iter(["the path crosses down", "the path crosses up"])
    for name, points in _elements(table, *table.columns[1:]).items():
        if name.startswith("schema"):
            _fill(ax, points, alpha=0.22, label=next(ways), **next(looks))
        elif name.startswith("words of"):
            _dots(ax, points, s=6, c=BLACK, label=name)
        else:
            _dots(ax, points, s=18, c=RED, marker="x", label=name)
    ax.plot([0, 1], [0, 1], ":", color=GREY, label="$B_1 = B_2$")
    _label_plane(ax, table)
    fig.legend(loc="outside right center")
    return fig


def polytope(found: Disagreement) -> Figure:
    """P and its centre: among the activations if k = 2, otherwise seen through the two scores."""
    slopes, programs = found.schema.slopes, (found.accepting, found.rejecting)
    weights = np.array([-np.diff(program.gains(slopes)) for program in programs]).T
    z, flat = np.array([program.z for program in programs]), len(slopes) == 2
    length = 24 if len(slopes) <= 3 else 12
    elements = {_name(s.order): _floats(s.vertices) for s in (schemas(slopes) if flat else [])}
    elements |= {"the simplex": _floats(found.schema.vertices), "$P$": _floats(found.vertices)}
    elements[f"words of length {length}"] = reached_counts(slopes, length) / length
    elements["centre of $P$"] = _floats([found.centre])
    if not flat:
        elements = {name: points @ weights - z for name, points in elements.items()}
    sides = "accepting", "rejecting"
    for i, side in enumerate(sides):
        normal, offset = (weights[:, i], z[i]) if flat else (np.eye(2)[i], 0)
        if normal.any():
            foot = normal * offset / (normal @ normal)
            along = foot + np.array([-normal[1], normal[0]])
            elements[f"{side} program's threshold"] = np.array([foot, along])
    scores = [f"score of the {side} program" for side in sides]
    return _polytope(_table(elements, *(_activations(slopes) if flat else scores)))


@from_table()
def _polytope(table: pd.DataFrame) -> Figure:
    fig, ax = plt.subplots(figsize=(6.8, 4.2))
    for name, points in _elements(table, *table.columns[1:]).items():
        if name.startswith("schema"):
            _fill(ax, points, color=GREY, alpha=0.1)
        elif name == "the simplex":
            _fill(ax, points, color=BLUE, alpha=0.18, label=name)
        elif name == "$P$":
            _fill(ax, points, color=RED, alpha=0.45, hatch="//", label=name)
        elif name.startswith("words"):
            _dots(ax, points, s=3, c=BLACK, label=name)
        elif name.startswith("centre"):
            _dots(ax, points, s=190, c="white", marker="*", edgecolors=BLACK, zorder=5, label=name)
        else:
            ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())  # a line must not widen the view
            style = "-" if name.startswith("accepting") else "--"
            ax.axline(points[0], points[1], color=BLACK, linestyle=style, linewidth=1, label=name)
    _label_plane(ax, table)
    fig.legend(loc="outside right center")
    return fig


def _table(elements: Mapping[str, NDArray[Any]], *axes: str) -> pd.DataFrame:
    rows = [(name, *point) for name, points in elements.items() for point in points.tolist()]
    return pd.DataFrame(rows, columns=["element", *axes])


def _elements(table: pd.DataFrame, *axes: str) -> dict[str, NDArray[np.float64]]:
    groups = table.groupby("element", sort=False)
    return {name: rows[list(axes)].to_numpy(float) for name, rows in groups}


def _name(order: Sequence[int]) -> str:
    return "schema " + ", ".join(str(line + 1) for line in order)


def _floats(points: Sequence[Point]) -> NDArray[np.float64]:
    return np.array(points, float)


def _fill(ax: Axes, points: NDArray[np.float64], **style: Any) -> None:
    corners = points[ConvexHull(points, qhull_options="QJ").vertices] if len(points) > 3 else points
    ax.fill(*corners.T, **style)


def _dots(ax: Axes, points: NDArray[np.float64], **style: Any) -> None:
    ax.scatter(points[:, 0], points[:, 1], **style)


def _activations(slopes: Slopes) -> list[str]:
    return [f"B{i}: time above slope {slope}" for i, slope in enumerate(slopes, 1)]


def _label_plane(ax: Axes, table: pd.DataFrame) -> None:
    first, second = (re.sub(r"^B(\d)", r"$B_\1$", name) for name in table.columns[1:])
    ax.set(xlabel=first, ylabel=second)
    if first.startswith("$B"):
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")


def _whole_ticks(*axes: Axes) -> None:
    for ax in axes:
        ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def _draw_line(ax: Axes, slope: str, end: float, height: float) -> None:
    ax.plot([0, end], [0, height], "-", color=GREY, linewidth=0.8)
    ax.annotate(f" {slope}", (end, height), va="center", color=BLACK)


def _discrete(title: str, word: str, slopes: Slopes) -> pd.DataFrame:
    ones, j = lattice_path(word), np.arange(1, len(word) + 1)
    above = [np.flatnonzero(s.denominator * ones > s.numerator * j).tolist() for s in slopes]
    spans = [[(start, start + 1) for start in starts] for starts in above]
    return _panel(title, "word", list(enumerate([0, *ones])), slopes, spans)


def _continuous(title: str, path: TestFunction, slopes: Slopes) -> pd.DataFrame:
    spans = [path.spans_above(slope) for slope in slopes]
    return _panel(title, "test function", path.corners, slopes, spans)


def _panel(
    title: str, kind: str, corners: Sequence[Any], slopes: Slopes, spans: Sequence[Iterable[Any]]
) -> pd.DataFrame:
    """A path's corners, each line's end, and the spans of time that the path is above the line."""
    end = corners[-1][0]
    rows: list[tuple[Any, ...]] = [(kind, None, time, height, None) for time, height in corners]
    for slope, own in zip(slopes, spans, strict=True):
        rows.append(("line", str(slope), end, slope * end, None))
        rows += [("above the line", str(slope), start, None, until) for start, until in own]
    table = pd.DataFrame(rows, columns=["element", "slope", "time", "height", "until"])
    return table.astype(dict.fromkeys(["time", "height", "until"], float)).assign(panel=title)


@from_table("panel", "element", "slope", "time", "height", "until")
def _paths(table: pd.DataFrame, columns: int) -> Figure:
    panels = table.groupby("panel", sort=False)
    rows = math.ceil(len(panels) / columns)
    fig, axes = plt.subplots(rows, columns, figsize=(6.8, 3 * rows), squeeze=False)
    for ax, (title, panel) in zip(axes.flat, panels, strict=False):
        elements = _elements(panel, "time", "height")
        if (word := elements.get("word")) is not None:
            ax.plot(*word.T, "o-" if len(word) <= 41 else "-", color=BLACK, ms=3, clip_on=False)
            ax.set(xlabel="position $j$", ylabel="ones so far")
            _whole_ticks(ax)
        else:
            ax.plot(*elements["test function"].T, "-", color=BLACK)
            ax.set(xlabel="time $t$", ylabel="$Y(t)$")
        if _SCALED in elements:
            ax.plot(*elements[_SCALED].T, "--", color=RED, linewidth=1.3)
        _draw_lines_and_bars(ax, panel)
        ax.set_title(title)
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    return fig


def _draw_lines_and_bars(ax: Axes, panel: pd.DataFrame) -> None:
    """Under the axis, a row for each line: when the path is above it, and the share of time."""
    lines, end = panel[panel["element"] == "line"], panel["time"].max()
    height = end * min(0.085, 0.4 / len(lines))
    for i, line in enumerate(lines.itertuples(), 1):
        _draw_line(ax, f"$s_{{{i}}}$ = {line.slope}", end, line.height)
        spans = panel[panel["slope"] == line.slope].dropna(subset="until")
        widths, y = spans["until"] - spans["time"], -i * height
        bars = list(zip(spans["time"], widths, strict=True))
        ax.broken_barh(bars, (y - height / 4, height / 2), color=BLUE, linewidth=0)
        ax.annotate(f" $B_{{{i}}}$ = {widths.sum() / end:.2f}", (end, y), va="center")
    ax.set_xlim(0, end)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= ax.get_ylim()[1]])
