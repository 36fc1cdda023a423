"""An automaton as a DOT graph. Double circles accept, and an arrow from nowhere marks the start.

OpenFst's `fstdraw` has no such arrow, and draws the start in bold. A graph in which nothing accepts
and each label is `input/output` is a Mealy machine, as AALpy and LearnLib write one.
"""

import html
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

from lengen_core.deadlines import paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import composed
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats import dot_syntax as dot
from lengen_core.languages.formats.moves import (
    Move,
    assemble,
    determinise,
    is_whole_table,
    nothing_accepts,
    transduce,
)
from lengen_core.languages.formats.text import LineError, quote

_NAME, _MARKER = "automaton", "__start0"
_LABELS = ("label", "xlabel", "taillabel", "headlabel", "texlbl")
_UNSEEN = ("point", "none", "plain", "plaintext")
_START_LABELS = ("", "start", "initial", "init")
_NO_WEIGHT = re.compile(r"/0(\.0*)?$")
_INPUT_AND_OUTPUT = re.compile(r"((?:\\.|[^\\/])+)/\s*(\S.*?)\s*", re.DOTALL)
_ROLES = {
    "shape=doublecircle says what accepts": "accept(ing)?|final",
    f"an edge from {_MARKER} says where to start": "start|init(ial)?",
}
"""Words by which other tools mark a state, in an attribute's name or in its style."""


def from_dot(
    text: str,
    known: Collection[str] = (),
    openfst: bool = False,
    outputs: Sequence[str] | None = None,
) -> Automaton:
    """The complete automaton that a `.dot` file draws. The options are `read_automaton`'s."""
    graph = dot.parse(text)
    accepting = {node for node, attributes in graph.nodes.items() if _accepts(attributes)}
    start, edges = _start_and_edges(graph)
    if fst := start is None:
        edges = _without_outputs(graph, edges)
    start = _bold(graph) if start is None else start
    _refuse_other_marks(graph, start, accepting)
    numbered = {node for node, look in graph.nodes.items() if look.get("label") == node}
    if graph.name == _NAME and numbered == {f"s{n}" for n in range(len(graph.nodes) - 1)}:
        # In our own files a label is one symbol, even if it is ε or a/b.
        moves = [(p, _unescaped(label), q, line) for p, label, q, line in paced(edges)]
        written = all(_escaped(_unescaped(label)) == label for label in {e[1] for e in edges})
        plain = not any(isinstance(label, dot.Html) for _, label, _, _ in edges)
        if written and plain and is_whole_table(moves):
            return assemble(start, moves, accepting, {composed(m[1]) for m in moves}, fst=False)
    pairs = None if fst or accepting else _pairs(edges)
    if outputs is not None and not pairs:
        raise InputError("not a Mealy machine, whose labels are input/output and none accepts")
    edges, said = pairs or (edges, [""] * len(edges))
    moves, split, saying = [], cache(_symbols), list[str]()
    for (source, label, target, line), output in paced(zip(edges, said, strict=True)):
        try:
            symbols = split(label, isinstance(label, dot.Html))
        except InputError as error:
            raise LineError(str(error), line) from None
        moves += [(source, symbol, target, line) for symbol in symbols]
        saying += [output] * len(symbols)
    if pairs:
        return transduce(start, moves, saying, known, outputs)
    if not accepting:
        raise nothing_accepts("give the accepting states shape=doublecircle")
    if openfst:
        return determinise(start, moves, accepting, known)
    return assemble(start, moves, accepting, known, fst)


def to_dot(dfa: DFA) -> str:
    """The text of a `.dot` file, as AALpy writes it."""
    lines = [f"digraph {_NAME} {{"]
    for state, flag in enumerate(dfa.accepting):
        lines.append(f's{state} [label="s{state}"{", shape=doublecircle" if flag else ""}];')
    labels = list(map(_escaped, dfa.alphabet))
    for state, row in enumerate(dfa.transitions):
        lines += [f's{state} -> s{q} [label="{a}"];' for a, q in zip(labels, row, strict=True)]
    lines += [f'{_MARKER} [label="", shape=none];', f'{_MARKER} -> s0 [label=""];', "}"]
    return "\n".join(lines) + "\n"


def _escaped(symbol: str) -> str:
    """A symbol as a label. Text with spaces is no symbol, so it has no such form."""
    return re.sub(r'([\\",\s])', r"\\\1", symbol)


def _unescaped(label: str) -> str:
    return re.sub(r"\\(.)", r"\1", label) if "\\" in label else label


def _accepts(attributes: dot.Attributes) -> bool:
    if (rings := attributes.get("peripheries", "").strip()).isdecimal():
        return rings.lstrip("0") not in ("", "1")
    return attributes.get("shape", "").strip().lower().startswith(("double", "triple"))


def _arrows(graph: dot.Graph) -> list[Move]:
    """The arrows as they are drawn, each with its whole label."""
    arrows: list[Move] = []
    for source, target, attributes, line in paced(graph.edges):
        labels = [text for key in _LABELS if (text := attributes.get(key, "")).strip()]
        label, direction = next(iter(labels), ""), attributes.get("dir", "forward").lower()
        if "invis" in attributes.get("style", "") and not source.startswith("__start"):
            if not label:
                continue  # it only places the nodes
            raise LineError("an invisible edge has a label; show the edge, or delete that", line)
        if len(set(labels)) > 1:
            raise LineError("an edge has several labels; put its symbols in one", line)
        if isinstance(label, dot.Html) and re.search(r"<(o|s|img)\b", label, re.IGNORECASE):
            raise LineError("a label has an overline, strike or picture; write its symbols", line)
        if direction == "none":
            raise LineError("an edge with dir=none points nowhere; delete that, or say both", line)
        if direction != "back":
            arrows.append((source, label, target, line))
        if direction in ("back", "both"):
            arrows.append((target, label, source, line))
    return arrows


def _start_and_edges(graph: dot.Graph) -> tuple[str | None, list[Move]]:
    """The state that the start arrow points to, and the other arrows."""
    arrows = _arrows(graph)
    entered, leaving = {arrow[2] for arrow in arrows}, Counter(arrow[0] for arrow in arrows)
    starts, edges = dict[str, int](), list[Move]()
    for source, label, target, line in paced(arrows):
        look, bare = graph.nodes[source], label.strip().lower() in _START_LABELS
        unseen = look.get("shape") in _UNSEEN or "invis" in look.get("style", "")
        if source.startswith("__start") or (
            bare and (unseen or not label) and source not in entered
        ):
            starts.setdefault(target, line)
            if len(starts) > 1:
                raise LineError("two start states", *starts.values())
            if not bare:
                raise LineError(f"the start arrow has the label {quote(label)}; delete it", line)
            ringed = _accepts(look) and look.get("label") != "" and not unseen
            if leaving[source] > 1 or (ringed and not source.startswith("__start")):
                cause = f"{quote(source)} may be a state, or only the tail of the start arrow"
                raise LineError(f"{cause}; label its edge, or name it {_MARKER}", line)
        elif not label:
            raise LineError(f"the edge from {quote(source)} has no label", line)
        else:
            edges.append((source, label, target, line))
    return next(iter(starts), None), edges


def _pairs(edges: list[Move]) -> tuple[list[Move], list[str]] | None:
    """The edges with only their inputs, and each one's output; None unless all have both."""
    moves, said = list[Move](), list[str]()
    for source, label, target, line in paced(edges):
        for part in filter(str.strip, re.split(r"\\[nlr]|\n", label)):
            found = _INPUT_AND_OUTPUT.fullmatch(part)
            if not found or isinstance(label, dot.Html):
                return None
            if re.search("[,;].*/", found[2]):
                raise LineError(f"{quote(part)} may be several moves; give each its own edge", line)
            moves.append((source, found[1], target, line))
            said.append(_unescaped(found[2]))
    return (moves, said) if moves else None


def _bold(graph: dot.Graph) -> str:
    bold = [node for node, look in graph.nodes.items() if "bold" in look.get("style", "")]
    if len(bold) != 1:
        raise InputError(f"no start state; mark it with an edge such as {_MARKER} -> s0")
    return bold[0]


def _without_outputs(graph: dot.Graph, edges: list[Move]) -> list[Move]:
    """OpenFst draws an acceptor's symbol as a:a, and may add the weight /0, to a state too."""
    for look in graph.nodes.values():
        if "/" in _NO_WEIGHT.sub("", name := look.get("label", "")):
            raise InputError(f"the state {quote(name)} has a weight that is not 0; delete it")
    tidy = {label: re.sub(r"^(.+):\1$", r"\1", _NO_WEIGHT.sub("", label)) for _, label, *_ in edges}
    return [(p, tidy[a] if tidy[a] != a else a, q, line) for p, a, q, line in edges]


def _refuse_other_marks(graph: dot.Graph, start: str, accepting: set[str]) -> None:
    """Refuse what suggests another start or other accepting states."""
    for node, attributes, line in graph.unapplied:
        if _accepts(attributes) and node not in accepting:
            cause = f"in Graphviz {quote(node)} keeps the shape it had, so it may or may not accept"
            raise LineError(f"{cause}; give the node itself its shape", line)
    if apart := accepting - {start, *(node for edge in graph.edges for node in edge[:2])}:
        cause = f"the accepting state {quote(min(apart))} has no edges"
        raise InputError(f"{cause}; correct its name, or delete it")
    for (role, words), holders in zip(_ROLES.items(), (accepting, {start}), strict=True):
        named, styled = re.compile(f"(is_?)?({words})(_?state)?"), re.compile(rf"\b({words})\b")
        for node, attributes in paced(graph.nodes.items()):
            for key, value in attributes.items():
                if (key in ("style", "class") and styled.search(value) and node not in holders) or (
                    named.fullmatch(key) and _is_true(value) != (node in holders)
                ):
                    mark = quote(f"{key}={value}")
                    raise InputError(f"{quote(node)} has {mark}, but {role}; make the two agree")


def _is_true(value: str) -> bool:
    return value.lower() not in ("", "0", "false", "no")


def _symbols(label: str, is_html: bool) -> list[str]:
    """The symbols in a label, between commas or on separate lines."""
    text = label
    if is_html:
        text = re.sub(r"<(br|hr|/td)\b[^<>]*>", "\n", text, flags=re.IGNORECASE)
        text = re.sub(r"<[^<>]*>", "", text).replace("\\", "\\\\")
    text = re.sub(r"&#?\w{1,9};", lambda entity: html.unescape(entity[0]), text)
    text = re.sub(r"\\(.)", lambda pair: "\n" if pair[1] in "nlr" else pair[0], text).strip()
    pieces = [piece.strip() for piece in re.findall(r"(?:\\.|[^,\\\n])+|\\$", text)]
    if re.search(r"^[^\\]*\\[NGETHL]|(?<!\\),[ \t]*,", text):
        raise InputError(f"the label {quote(label)} is unclear; write \\, or \\\\ for the symbol")
    if any(re.search(r"[^\\/<]/", piece) for piece in pieces):
        raise InputError(
            f"{quote(label)} has an output or a weight, but a Mealy machine has an output on every "
            "edge and no accepting state; write \\/ if the slash is part of a symbol"
        )
    return [_unescaped(piece) for piece in pieces if piece] or [text]
