"""The C-RASP program that follows an automaton whose components counting separates.

The components are taken in the order in which a run can visit them, and this holds of each state
q where one is entered: until the run dies, `enter_q` is first true at the position where the run
enters there, and never true if it does not.

From that position on the component's counters run. While the run stays, each equals the potential
of the state, because it starts at the potential of the entry and adds the weight of the block that
the earlier counters show. A count less its present term gives the same for the state *before* the
symbol, so the first move out of the component is seen rightly. Later values mean nothing. They are
harmless: where there is a choice of exits only the first is passed on, and a move to the dead state
counts only if no exit came earlier. So the program is right by construction.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lengen_core.crasp.refinement import Block, Component
from lengen_core.deadlines import paced
from lengen_core.languages.dfa import DFA


def write_program(
    dfa: DFA, parts: Sequence[Component], last: Sequence[Sequence[int]] | None = None
) -> str:
    """The source of a program for `dfa`, whose components `parts` lists in order.

    It reads symbols only under `count`. Given `last`, it accepts instead where the symbol is among
    `last[q]`, for the state q before it; the accepting states must be those that have any.
    """
    writer = _Writer(dfa, last)
    for part in paced(parts, 1):
        if writer.dead.isdisjoint(part.blocks):
            writer.follow(part)
    accept = "True" if writer.only_deaths else _any(writer.endings)
    if writer.deaths:
        accept = _all([writer.never(writer.line("dies", _any(writer.deaths))), accept])
    return "\n".join([f"alphabet = {list(dfa.alphabet)!a}", *writer.lines, f"accept = {accept}\n"])


class _Writer:
    def __init__(self, dfa: DFA, last: Sequence[Sequence[int]] | None) -> None:
        self.dfa, self.last, self.dead = dfa, last, dfa.dead_states()
        self.only_deaths = last is None and 0 < sum(dfa.accepting) == dfa.states - len(self.dead)
        self.lines: list[str] = []
        self.names: dict[str, str] = {}
        self.arrivals: dict[int, list[str]] = defaultdict(list)
        self.deaths: list[str] = []
        self.endings: list[str] = []

    def line(self, name: str, text: str) -> str:
        """A name for `text`, which is defined at its first use."""
        if " " in text and text not in self.names:
            self.names[text] = name.format(len(self.lines))
            self.lines.append(f"{self.names[text]} = {text}")
        return self.names.get(text, text)

    def never(self, event: str) -> str:
        """That `event` has not happened, up to the position whose state decides acceptance."""
        return f"count({event}) <= {'0' if self.last is None else _present(1, event)}"

    def among(self, symbols: Sequence[int]) -> str:
        letters = self.dfa.alphabet
        return "True" if len(symbols) == len(letters) else _any(ascii(letters[a]) for a in symbols)

    def follow(self, part: Component) -> None:
        """Write a component's lines, and note the moves out of it and the endings in it."""
        root = min(part.blocks)
        entered = (q for q in sorted(part.blocks) if q in self.arrivals)
        entries = {q: self.line(f"enter_{q}", _any(self.arrivals[q])) for q in entered}
        entry = self.line(f"enter_any_{root}", _any(entries.values()))
        origin = next(iter(entries), 0)
        sums: list[tuple[str, str]] = []

        def inside(block: Block, before: bool) -> str:
            """That the run has come here and is in `block`, before or after the symbol."""
            begun = f"count({entry}) > {_present(1, entry) if before else 0}"
            name = "was_{}" if before else "is_{}"
            found = self.line(name, begun) if entries else "True"
            for index, value in block:
                value -= part.counters[index].potential[origin]
                total = self.line("before_{}" if before else "sum_{}", sums[index][before])
                found = self.line(name, _all([found, f"{total} == {value}"]))
            return found

        def moves(labels: Iterable[tuple[Block, int]]) -> str:
            symbols = defaultdict(list)
            for block, symbol in labels:
                symbols[block].append(symbol)
            return _any(_all([inside(b, True), self.among(symbols[b])]) for b in symbols)

        for weights, potential in paced(part.counters, 1):
            events = {
                weight: self.line("move_{}", moves(x for x in weights if weights[x] == weight))
                for weight in sorted(set(weights.values()), reverse=True)
            }
            terms = [f"{w} * count({e})".removeprefix("1 * ") for w, e in events.items()]
            offsets = {q: potential[q] - potential[origin] for q in entries}
            terms += [_present(v, f"count({entries[q]}) > 0") for q, v in offsets.items() if v]
            text = " + ".join(terms).replace("+ -1 * ", "- ").replace("+ -", "- ")
            total = self.line("sum_{}", text)
            sums.append((total, " - ".join([total, *map(_present, events, events.values())])))

        exits = defaultdict(list)
        for state, block in sorted(part.blocks.items()):
            for symbol, target in enumerate(self.dfa.transitions[state]):
                if target not in part.blocks:
                    exits[target].append((block, symbol))
        live = [q for q in exits if q not in self.dead]
        leaves = self.line(f"leave_{root}", moves(label for q in live for label in exits[q]))
        for target in live:
            if len(live) == 1:
                self.arrivals[target].append(leaves)
            else:
                first = self.line(f"once_{root}", f"count({leaves}) <= 1")
                self.arrivals[target].append(_all([first, moves(exits[target])]))
        for target in self.dead & exits.keys():
            stayed = f"count({leaves}) <= 0" if live else "True"
            self.deaths.append(_all([moves(exits[target]), stayed]))

        final = [q for q in sorted(part.blocks) if self.dfa.accepting[q]]
        if self.only_deaths or not final:
            return
        if self.last is not None:
            ending = moves((part.blocks[q], symbol) for q in final for symbol in self.last[q])
        elif len(final) == len(part.blocks):
            ending = inside((), False)
        else:
            ending = _any(inside(part.blocks[q], False) for q in final)
        self.endings.append(_all([ending, self.never(leaves) if live else "True"]))


def _present(value: int, condition: str) -> str:
    return f"({value} if {condition} else 0)"


def _any(parts: Iterable[str]) -> str:
    return " or ".join(parts) or "False"


def _all(parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != "True"]
    wrapped = (f"({part})" if " or " in part and len(kept) > 1 else part for part in kept)
    return " and ".join(wrapped) or "True"
