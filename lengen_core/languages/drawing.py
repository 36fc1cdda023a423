"""An automaton as SVG, without Graphviz.

States stand in columns by their distance from the start. Each edge is a parabola, bent by the least
amount that keeps it clear of other states. Its label then takes the place beside it that covers no
state and no other label, and lies on the fewest edges; if there is none, the drawing is spread out.
Points are complex numbers, and every stroke takes the colour of the surrounding text, so it reads
in any theme.
"""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError

MAX_DRAWN = 60
RADIUS = 16
_BENDS = (0.0, 0.2, -0.2, 0.35, -0.35, 0.5, -0.5, 0.7, -0.7)
_SPREADS = (1, 1.25, 1.6, 2, 3, 5, 8)
_LINE, _LINE_LENGTH, _MOST_LINES = 15, 12, 4
_ALONG = np.linspace(0, 1, 65)
_NEAR, _CROSSED, _COVERED = 2, 20, 100_000
"""The cost of a label close to another edge, on that edge, and on a label or state."""

Edge = tuple[int, int]
Points = NDArray[np.complex128]


def draw(
    alphabet: Sequence[str],
    transitions: Sequence[Sequence[int]],
    accepting: Sequence[bool],
    classes: Sequence[str],
) -> str:
    """The SVG element for an automaton whose start state is 0, with any classes."""
    if len(transitions) > MAX_DRAWN:
        raise InputError(
            f"an automaton of over {MAX_DRAWN} states is not drawn; write it to a file"
        )
    symbols: dict[Edge, list[str]] = defaultdict(list)
    for state, row in enumerate(transitions):
        for symbol, target in zip(alphabet, row, strict=True):
            symbols[state, target].append(symbol)
    labels = {edge: _wrapped(names) for edge, names in symbols.items()}
    sizes = {edge: _half_size(lines) for edge, lines in labels.items()}
    pitch = 80 + 2 * max(size.real for size in sizes.values())
    for spread in _SPREADS:
        place = _layout(transitions, pitch * spread, 104 * spread)
        curves = _route(place, list(labels))
        spots, worst = _place_labels(place, curves, sizes)
        if worst < (_CROSSED if spread < 1.6 else _COVERED):
            break

    shapes = [_arrow(place[0] - 44, place[0] - 30, place[0] - RADIUS)]
    extent = [place[0] - 44]
    for state, centre in place.items():
        for radius in (RADIUS, RADIUS - 3.5)[: 1 + accepting[state]]:
            shapes.append(f'<circle cx="{centre.real:g}" cy="{centre.imag:g}" r="{radius}"/>')
        if classes:
            shapes.append(f'<path d="M{_xy(centre - RADIUS)} h{2 * RADIUS}" stroke-width="0.6"/>')
            shapes.append(
                f'<g font-size="11">{_text(centre - 1j, [str(state), classes[state]])}</g>'
            )
        else:
            shapes.append(_text(centre, [str(state)]))
        extent += [centre - RADIUS * (1 + 1j), centre + RADIUS * (1 + 1j)]
    for edge, lines in labels.items():
        shapes += [_arrow(*curves[edge]), _text(spots[edge], lines)]
        extent += [spots[edge] - sizes[edge], spots[edge] + sizes[edge], *_trace(curves[edge])]
    left, top = min(p.real for p in extent) - 6, min(p.imag for p in extent) - 6
    width = max(p.real for p in extent) + 6 - left
    height = max(p.imag for p in extent) + 6 - top
    moves = "; ".join(f"{p} to {q} on {','.join(names)}" for (p, q), names in symbols.items())
    finals = ", ".join(str(state) for state, flag in enumerate(accepting) if flag) or "none"
    answers = f"Classes, by state: {', '.join(classes)}" if classes else f"Accepting: {finals}"
    summary = escape(f"Automaton starting in state 0. {answers}. Moves: {moves}.")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{summary}" '
        f'viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" width="{width:.0f}" '
        'style="max-width:100%;height:auto" fill="none" stroke="currentColor" stroke-width="1.3" '
        f'font-family="sans-serif" font-size="13" text-anchor="middle">{"".join(shapes)}</svg>'
    )


def _wrapped(names: Sequence[str]) -> list[str]:
    """An edge's symbols on a few short lines, broken only after commas."""
    width = max(_LINE_LENGTH, len(",".join(names)) // _MOST_LINES)
    lines = [names[0]]
    for name in names[1:]:
        lines[-1] += ","
        if len(lines[-1] + name) > width:
            lines.append("")
        lines[-1] += name
    return lines


def _half_size(lines: Sequence[str]) -> complex:
    """From the centre of a text to its corner, with room for a wide font."""

    def advance(character: str) -> float:
        wide = character in "mwMW@%" or east_asian_width(character) in "WF"
        return 13 if wide else 5 if character in ",.()[]" else 9 if character.isalnum() else 11

    return complex(max(sum(map(advance, line)) for line in lines) + 3, _LINE * len(lines) + 1) / 2


def _layout(transitions: Sequence[Sequence[int]], pitch: float, drop: float) -> dict[int, complex]:
    queue, depth = [0], {0: 0}
    for state in queue:
        for target in transitions[state]:
            if target not in depth:
                depth[target] = depth[state] + 1
                queue.append(target)
    columns: dict[int, list[int]] = defaultdict(list)
    for state in queue + [q for q in range(len(transitions)) if q not in depth]:
        columns[depth.get(state, depth[queue[-1]] + 1)].append(state)
    return {
        state: complex(column * pitch, (row - (len(states) - 1) / 2) * drop)
        for column, states in columns.items()
        for row, state in enumerate(states)
    }


def _route(place: dict[int, complex], edges: list[Edge]) -> dict[Edge, tuple[complex, ...]]:
    """The control points of each edge. A loop takes the side that other edges leave most free."""
    curves: dict[Edge, tuple[complex, ...]] = {}
    middles = [place[0] - 30]
    for source, target in edges:
        if source == target:
            continue
        start, end = place[source], place[target]
        others = np.array([at for state, at in place.items() if state not in (source, target)])
        options = []
        for bend in (b for b in _BENDS if b > 0 or (target, source) not in edges):
            control = (start + end) / 2 + bend * (end - start) * -1j
            curve = _rim(start, control), control, _rim(end, control)
            points = _trace(curve)
            cost = 10 * abs(bend) + np.maximum(30 - abs(points - others[:, None]).min(1), 0).sum()
            options.append((cost + max(0, 14 - abs(points[32] - np.array(middles)).min()), curve))
        curves[source, target] = min(options, key=lambda option: option[0])[1]
        middles.append(_trace(curves[source, target])[32])
    ink = np.concatenate([place[0] - np.arange(RADIUS, 44.0), *map(_trace, curves.values())])
    for state in (source for source, target in edges if source == target):
        centre = place[state]
        side = min((-1j, 1j, 1, -1), key=lambda way: (abs(ink - centre - 40 * way) < 24).sum())
        curves[state, state] = tuple(
            centre + side * p for p in (14 - 8j, 46 - 22j, 46 + 22j, 14 + 8j)
        )
    return curves


def _trace(curve: tuple[complex, ...]) -> Points:
    """Points along a Bézier curve."""
    points = np.array(curve)[:, None]
    while len(points) > 1:
        points = (1 - _ALONG) * points[:-1] + _ALONG * points[1:]
    return np.asarray(points[0])


def _place_labels(
    place: dict[int, complex], curves: dict[Edge, tuple[complex, ...]], sizes: dict[Edge, complex]
) -> tuple[dict[Edge, complex], float]:
    """The centre of each label, and the cost of the worst placed."""
    traces = {edge: _trace(curve) for edge, curve in curves.items()}
    ink = np.array(list(traces.values()))
    taken = [*place.values(), place[0] - 30]
    room = [RADIUS * (1 + 1j)] * len(place) + [14 + 4j]
    spots, worst = {}, 0.0

    def meet(gap: Points, reach: Points | complex) -> NDArray[np.bool_]:
        half = np.asarray(reach)
        return np.asarray((abs(gap.real) < half.real) & (abs(gap.imag) < half.imag))

    for edge in sorted(curves, key=lambda e: abs(place[e[0]] - place[e[1]])):
        points, size = traces[edge], sizes[edge]
        at = np.tile(np.arange(8, 57, 3), 2)
        heading = points[at + 1] - points[at - 1]
        normal = heading / abs(heading) * np.repeat([-1j, 1j], len(at) // 2)
        options = points[at] + normal * (
            abs(normal.real) * size.real + abs(normal.imag) * size.imag
        )
        cost = abs(at - 32) / 16 + 0.2 * (np.arange(len(at)) >= len(at) // 2)
        cost += _COVERED * meet(options[:, None] - taken, size + np.array(room)).any(1)
        others = ink[[other != edge for other in traces]]
        for margin, price in ((0j, _CROSSED), (7 + 7j, _NEAR)):
            cost += price * meet(options[:, None, None] - others, size + margin).any(2).sum(1)
        spots[edge] = complex(options[cost.argmin()])
        worst = max(worst, cost.min())
        taken.append(spots[edge])
        room.append(size)
    return spots, worst


def _rim(centre: complex, towards: complex) -> complex:
    return centre + RADIUS * (towards - centre) / abs(towards - centre)


def _arrow(*points: complex) -> str:
    """A Bézier curve through three or four control points, with a head at the last."""
    tip, back = points[-1], (points[-2] - points[-1]) / abs(points[-2] - points[-1])
    head = (tip, tip + back * (8 + 3j), tip + back * (8 - 3j))
    curve = f"M{_xy(points[0])} {'Q' if len(points) == 3 else 'C'}{_xy(*points[1:])}"
    return f'<path d="{curve}"/><polygon points="{_xy(*head)}" fill="currentColor"/>'


def _xy(*points: complex) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def _text(centre: complex, lines: Sequence[str]) -> str:
    top = centre.imag + 4.5 - _LINE * (len(lines) - 1) / 2
    return "".join(
        f'<text x="{centre.real:.1f}" y="{top + _LINE * row:.1f}" fill="currentColor" '
        f'stroke="none">{escape(line)}</text>'
        for row, line in enumerate(lines)
    )
