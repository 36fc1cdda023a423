"""Two figures that a reader can move, as self-contained HTML.

All geometry is computed here, by the code that the tests cover, and travels with the page. The
scripts only draw it, so the figures need no server and no library.
"""

import html
import json
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lengen_book.experiments.crasp.lemmas import inside
from lengen_book.experiments.crasp.pairs import farey
from lengen_book.experiments.crasp.reached import reached_counts
from lengen_book.figures import display
from lengen_book.figures.downloads import as_csv
from lengen_core.crasp import schemas
from lengen_core.crasp.classes.paths import Slopes
from lengen_core.errors import InputError

_PALETTE = [display.COLOURS[name] for name in ("blue", "green", "orange", "purple", "red")]
_WORDS = "word", "word that overshoots"

_PRELUDE = """
const svg = root.querySelector("svg"), inputs = [...root.querySelectorAll("input")];
// After Back the browser restores the controls, and tells no one.
addEventListener("pageshow", () => setTimeout(() => draw({})));
const save = root.querySelector('a[download$=".svg"]');
save.onclick = () => {
  const text = new XMLSerializer().serializeToString(svg);
  save.href = `data:image/svg+xml,${encodeURIComponent(text)}`;
};
const dashes = ["", "7 3", "2 3", "9 3 2 3"];
const polygon = (points, i, opacity) =>
  `<polygon points="${points.join(" ")}" fill="${colours[i]}" fill-opacity="${opacity}"
    stroke="${colours[i]}" stroke-dasharray="${dashes[i]}" stroke-linejoin="round"/>`;
const line = ([a, b], [c, d], colour) =>
  `<line x1="${a}" y1="${b}" x2="${c}" y2="${d}" stroke="${colour}"/>`;
const text = ([x, y], words) =>
  `<text x="${x}" y="${y}" text-anchor="middle" font-size="15" fill="#222">${words}</text>`;
const dot = ([x, y], within) => within
  ? `<circle cx="${x}" cy="${y}" r="1.7" fill="#222"/>`
  : `<path d="M${x - 3} ${y - 3}l6 6m0 -6l-6 6" stroke="${colours[4]}" stroke-width="1.6"/>`;
"""

_SLIDERS = """
const place = ([x, y]) => [50 + 330 * x, 350 - 330 * y];
const key = (y, name, mark) =>
  `<g class="legend">${mark(212, y)}${text([224, y + 5], name).replace("middle", "start")}</g>`;
function draw(event) {
  const [upper, lower] = inputs;
  if (+upper.value <= +lower.value) {
    if (event.target === upper) lower.value = upper.value - 1;
    else upper.value = +lower.value + 1;
  }
  for (const input of inputs) {
    input.nextElementSibling.textContent = data.slopes[input.value];
    input.setAttribute("aria-valuetext", data.slopes[input.value]);
  }
  const { triangles, cells } = data.regions[`${upper.value},${lower.value}`], n = data.length;
  const points = [...cells].flatMap((cell, i) => cell === "0" ? [] :
    dot(place([Math.floor(i / (n + 1)) / n, i % (n + 1) / n]), cell === "1"));
  svg.innerHTML = [
    line(place([0, 0]), place([1, 0]), "#777"), line(place([0, 0]), place([1, 1]), "#ccc"),
    ...triangles.map((corners, i) => polygon(corners.map(place), i, 0.22)), ...points,
    text([215, 374], "B₁"), text([24, 190], "B₂"),
    text([40, 366], "0"), text([380, 368], "1"), text([36, 25], "1"),
    ...["crossing down", "crossing up"].map((name, i) => key(250 + 22 * i, name,
      (x, y) => polygon([[x - 7, y + 6], [x + 7, y + 6], [x, y - 7]], i, 0.22))),
    ...["a word", "a word that overshoots"].map((name, i) => key(294 + 22 * i, name,
      (x, y) => dot([x, y], !i))),
    text([300, 342], `${points.length} points reached`),
  ].join("");
}
root.addEventListener("input", draw);
draw({});
"""

_ROTATION = """
const [turn, tilt, ...boxes] = inputs;
function place(point) {
  const [x, y, z] = point.map((b) => b - 0.5);
  const [a, e] = [turn, tilt].map((input) => input.value * Math.PI / 180);
  const depth = x * Math.sin(a) + y * Math.cos(a);
  return [200 + 205 * (x * Math.cos(a) - y * Math.sin(a)),
          195 - 205 * (z * Math.cos(e) + depth * Math.sin(e))];
}
function draw() {
  const corner = (i) => place([i & 1, i >> 1 & 1, i >> 2]), parts = [];
  for (let i = 0; i < 8; i++)
    for (const bit of [1, 2, 4])
      if (!(i & bit)) parts.push(line(corner(i), corner(i | bit), i ? "#ddd" : "#777"));
  data.simplices.forEach((vertices, i) => {
    if (boxes[i].checked)
      for (const left of vertices)
        parts.push(polygon(vertices.filter((v) => v !== left).map(place), i, 0.09));
  });
  if (boxes[4].checked) parts.push(...data.points.map(([b, within]) => dot(place(b), within)));
  parts.push(text(place([-0.05, -0.05, -0.05]), "0"), ...["B₁", "B₂", "B₃"].map((name, axis) =>
    text(place([0, 1, 2].map((i) => i === axis ? 1.07 : -0.04)), name)));
  svg.innerHTML = parts.join("");
}
let last = null;
svg.style.cssText += "cursor:grab;touch-action:pan-y;user-select:none";
svg.onpointerdown = (event) => { last = event; svg.setPointerCapture(event.pointerId); };
svg.onpointerup = svg.onpointercancel = () => { last = null; };
svg.onpointermove = (event) => {
  if (!last) return;
  turn.value = (+turn.value + event.clientX - last.clientX + 720) % 360;
  tilt.value = +tilt.value + event.clientY - last.clientY;
  last = event;
  draw();
};
root.addEventListener("input", draw);
draw();
"""


def sliders(precision: int, length: int, *, caption: str, alt: str) -> str:
    """The region for k = 2, with a slider for each slope over all fractions of this precision."""
    slopes, regions, tables = farey(precision), {}, []
    for low, high in combinations(range(len(slopes)), 2):
        table = _table((slopes[high], slopes[low]), length)
        tables.append(table.assign(slope_1=str(slopes[high]), slope_2=str(slopes[low])))
        cells = np.zeros((length + 1, length + 1), int)  # 0 not reached, 1 inside, 2 overshoots
        for mark, name in enumerate(_WORDS, 1):
            cells[*np.rint(length * _points(table, name)).astype(int).T] = mark
        regions[f"{high},{low}"] = {
            "triangles": list(_simplices(table).values()),
            "cells": "".join(map(str, cells.flat)),
        }
    top = len(slopes) - 1
    controls = [
        _slider("slope s₁", 1, top, 3 * top // 4),
        _slider("slope s₂", 0, top - 1, top // 3),
    ]
    data = {"slopes": list(map(str, slopes)), "regions": regions, "length": length}
    return _figure("crasp-sliders", data, pd.concat(tables), _SLIDERS, controls, caption, alt)


def rotatable(slopes: Slopes, length: int, *, caption: str, alt: str) -> str:
    """The four tetrahedra for k = 3 and the words of one length, turned by dragging or by keys."""
    if len(slopes) != 3:
        raise InputError(f"only three slopes can be drawn in space, not {len(slopes)}")
    table = _table(slopes, length)
    simplices = _simplices(table)
    points = [(b, name == _WORDS[0]) for name in _WORDS for b in _points(table, name).tolist()]
    data, names = {"simplices": list(simplices.values()), "points": points}, [*simplices, "words"]
    controls = [_slider("turn", 0, 359, 290), _slider("tilt", -90, 90, 20), "<br>"] + [
        f'<input type="checkbox" checked autocomplete="off" style="accent-color:{colour}"> {name}'
        for name, colour in zip(names, [*_PALETTE[:4], "#777"], strict=True)
    ]
    return _figure("crasp-rotatable", data, table, _ROTATION, controls, caption, alt)


def _table(slopes: Slopes, length: int) -> pd.DataFrame:
    """The vertices of each schema's simplex, and the activations that words reach."""
    simplices, counts = schemas(slopes), reached_counts(slopes, length)
    names = (f"schema {', '.join(str(i + 1) for i in s.order)}" for s in simplices)
    rows = [(n, *map(float, v)) for n, s in zip(names, simplices, strict=True) for v in s.vertices]
    within = zip(inside(simplices, counts, length), counts / length, strict=True)
    rows += [(_WORDS[not met], *point) for met, point in within]
    columns = ["element", *(f"B{i + 1}" for i in range(len(slopes)))]
    return pd.DataFrame(rows, columns=columns).round(4)


def _points(table: pd.DataFrame, element: str) -> NDArray[np.float64]:
    return np.asarray(table[table["element"] == element].filter(like="B"))


def _simplices(table: pd.DataFrame) -> dict[str, list[list[float]]]:
    names = (name for name in table["element"].unique() if name not in _WORDS)
    return {name: _points(table, name).tolist() for name in names}


def _slider(name: str, least: int, most: int, value: int) -> str:
    return (
        f'{name} <input type="range" min="{least}" max="{most}" value="{value}" '
        'autocomplete="off" style="vertical-align:middle"> '
        '<span style="display:inline-block;width:2em"></span>'
    )


def _figure(
    name: str,
    data: object,
    table: pd.DataFrame,
    script: str,
    controls: list[str],
    caption: str,
    alt: str,
) -> str:
    labels = "".join(
        part
        if part == "<br>"
        else f'<label style="display:inline-block;margin:4px 8px">{part}</label>'
        for part in controls
    )
    files = display.offer(name.removeprefix("crasp-"), {"csv": as_csv(table)})
    files = files.replace(".</span>", f', <a href="#" download="{name}.svg">SVG</a>.</span>')
    return (
        f'<figure class="lengen-figure {name}"><svg role="img" aria-label="{html.escape(alt)}" '
        'viewBox="0 0 400 390" style="background:#fff;border-radius:0.3rem;width:100%;'
        f'max-width:460px"></svg><div>{labels}</div>'
        f"<figcaption>{display.inline(caption)} {files}</figcaption></figure>"
        f'<script>for (const root of document.querySelectorAll(".{name}:not([data-drawn])")) {{'
        f"root.dataset.drawn = true; const colours = {json.dumps(_PALETTE)}, "
        f"data = {json.dumps(data, separators=(',', ':'))};{_PRELUDE}{script}}}</script>"
    )
