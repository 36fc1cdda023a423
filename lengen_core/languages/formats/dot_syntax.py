"""Graphviz's DOT language for directed graphs, read with line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product

from lengen_core.deadlines import check_time, paced
from lengen_core.errors import InputError
from lengen_core.languages.formats.text import LineError, quote

Attributes = dict[str, str]
MAX_EDGES = 10_000_000
_TOKEN = re.compile(
    r"""(?:\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/)*+
        (?: "(?P<quoted>(?:[^"\\]+|\\.)*+)" | (?P<html><) | (?P<mark>->|--|[\[\]{}=;,:+])
          | (?P<bare>-?(?:[\w.]|[^\s\x00-\x7f])+) | (?P<stray>/\*|.) | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_ANGLE = re.compile("[<>]")
_NAMES = ("quoted", "html", "bare")


class Html(str):
    """A value that was written between angle brackets."""


@dataclass
class Graph:
    """Each node's attributes, and each edge as (source, target, attributes, line).

    `unapplied` lists attributes that stand beside a node but that Graphviz does not give it, as
    (node, attributes, line): defaults set after the node was made, and those of `{a b} [...]`.
    """

    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[str, str, Attributes, int]] = field(default_factory=list)
    name: str = ""
    unapplied: list[tuple[str, Attributes, int]] = field(default_factory=list)


@dataclass
class _Scope:
    """A subgraph: its nodes, and the defaults that it has set."""

    members: dict[str, None] = field(default_factory=dict)
    defaults: dict[str, Attributes] = field(default_factory=lambda: {"node": {}, "edge": {}})


def parse(text: str) -> Graph:
    """The nodes and edges of one `digraph`, with default attributes applied."""
    try:
        return _Parser(text).whole()
    except RecursionError:
        raise InputError("subgraphs are nested too deeply") from None


def _tokens(text: str) -> Iterator[tuple[str, str, int]]:
    """Each token's kind, text and line. The end repeats for ever."""
    at, line, counted = 0, 1, 0
    while match := _TOKEN.match(text, at):
        kind, at = match.lastgroup or "", match.end()
        value = match[kind]
        if kind != "end":
            line, counted = line + text.count("\n", counted, match.start(kind)), match.start(kind)
        if kind == "quoted" and "\\\n" in value:
            value = re.sub(r"(\\.)|\\\n", r"\1", value)
        elif kind == "html":
            depth, start = 1, at
            while depth:
                if not (angle := _ANGLE.search(text, at)):
                    raise LineError("an HTML label is never closed", line)
                depth, at = depth + (1 if angle[0] == "<" else -1), angle.end()
            value = Html(text[start : at - 1])
        yield kind, value, line


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens, self.graph = paced(_tokens(text)), Graph()
        self.subgraphs: dict[str, _Scope] = {}
        self.kind, self.value, self.line = next(self.tokens)

    def advance(self) -> str:
        value = self.value
        self.kind, self.value, self.line = next(self.tokens)
        return value

    def take(self, *choices: str) -> str:
        """Consume a mark or keyword among `choices` if it comes next; "" if none does."""
        found = self.kind in ("mark", "bare") and self.value.lower() in choices
        return self.advance().lower() if found else ""

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self.unexpected(mark)

    def unexpected(self, wanted: str) -> LineError:
        found = "the end of the file" if self.kind == "end" else quote(self.value)
        return LineError(f"expected {wanted} but found {found}", self.line)

    def name(self) -> str:
        if self.kind not in _NAMES:
            raise self.unexpected("a name")
        joinable, name = self.kind == "quoted", self.advance()
        while joinable and self.take("+"):
            if self.kind != "quoted":
                raise self.unexpected("a quoted string")
            name += self.advance()
        return name

    def attributes(self) -> Attributes:
        found: Attributes = {}
        while self.take("["):
            while not self.take("]"):
                line, key = self.line, self.name().lower()
                self.expect("=")
                value = self.name()
                if key in ("label", "shape") and found.get(key, value) != value:
                    raise LineError(f"{key} is given twice; keep one", line)
                found[key] = value
                self.take(",", ";")
        return found

    def whole(self) -> Graph:
        strict = self.take("strict")
        self.expect("digraph")
        self.graph.name = self.name() if self.kind in _NAMES else ""
        self.expect("{")
        self.statements(_Scope(), {"node": {}, "edge": {}})
        if self.kind != "end":
            raise self.unexpected("the end of the file")
        seen: dict[tuple[str, str, str], Attributes] = {}
        for source, target, attributes, line in paced(self.graph.edges):
            if strict or "key" in attributes:
                edge = source, target, "" if strict else attributes["key"]
                if seen.setdefault(edge, attributes).get("label") != attributes.get("label"):
                    cause = f"Graphviz merges the edges from {quote(source)} to {quote(target)}"
                    raise LineError(f"{cause}; delete {strict or 'their key'} to keep all", line)
        return self.graph

    def statements(self, scope: _Scope, inherited: dict[str, Attributes]) -> None:
        defaults = {kind: inherited[kind] | own for kind, own in scope.defaults.items()}
        while (word := self.take("}", ";", ",", "graph", "node", "edge")) != "}":
            if word in defaults:
                scope.defaults[word] |= self.attributes()
                defaults[word] = inherited[word] | scope.defaults[word]
            elif word == "graph":
                self.attributes()
            elif not word:
                self.statement(scope, defaults)

    def statement(self, scope: _Scope, defaults: dict[str, Attributes]) -> None:
        line, chain = self.line, list[list[str]]()
        grouped = False
        while not chain or self.take("->"):
            nodes = self.subgraph(defaults)
            grouped = nodes is not None
            if nodes is None:
                nodes = self.node_list()
                if not chain and len(nodes) == 1 and self.take("="):
                    self.name()  # an attribute of the graph
                    return
            for node in nodes:
                scope.members[node] = None
                if node not in self.graph.nodes:
                    self.graph.nodes[node] = dict(defaults["node"])
            chain.append(nodes)
        own = self.attributes()
        for node in chain[0] if len(chain) == 1 else ():
            if not grouped:
                self.graph.nodes[node] |= own
            if beside := own if grouped else defaults["node"] | own:
                self.graph.unapplied += [(node, beside, line)] * (
                    not beside.items() <= self.graph.nodes[node].items()
                )
        for sources, targets in pairwise(chain):
            if len(self.graph.edges) + len(sources) * len(targets) > MAX_EDGES:
                raise LineError(f"the graph has more than {MAX_EDGES:,} edges", line)
            check_time()
            attributes = defaults["edge"] | own
            self.graph.edges += [(*ends, attributes, line) for ends in product(sources, targets)]

    def subgraph(self, defaults: dict[str, Attributes]) -> list[str] | None:
        """The nodes of a subgraph, if one comes next."""
        if not (word := self.take("subgraph", "{")):
            return None
        scope = _Scope()
        if word == "subgraph" and self.kind in _NAMES:
            scope = self.subgraphs.setdefault(self.name(), scope)
        if word == "{" or self.take("{"):
            self.statements(scope, defaults)
        return list(scope.members)

    def node_list(self) -> list[str]:
        """Names separated by commas. A port only says where an edge meets the node's outline."""
        nodes: list[str] = []
        while not nodes or (self.take(",") and self.kind in _NAMES):
            nodes.append(str(self.name()))
            while self.take(":"):
                self.name()
        return nodes
