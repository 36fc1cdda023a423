"""State merging on a prefix tree: an exhaustive search for the least automaton, and a greedy one.

*Red* nodes are distinct states. A *blue* node is a child of a red one and the root of a tree. In
any automaton that fits the sample, a blue node either is one of the red states, so that its tree
folds into that state's, or is a new state. Trying both for one blue node at a time visits every
fitting automaton once, whichever blue node is chosen. The choice decides the speed: ours is the
one with the fewest options for the number of words below it.

All that a merge changes lives in one array of cells, and every write goes on a trail, so undoing a
merge costs as little as making it. A node is the offset of its cells: a child for each symbol,
then its label, its weight (words below it) and its rank among the red nodes. The kernels stop after
a given number of steps and can be resumed, which is how timeouts and Ctrl-C reach them.

Where some labels may be wrong, a node also counts its labels of each class. A state's errors are
those outside its majority. Merging never lowers their sum, so a merge fails once they are too many.

Loading Numba takes longer than most small samples do. So a process runs its first steps in plain
Python, and only then compiles the same kernels and resumes where it stood.
"""

import math
import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import loading, paced
from lengen_core.errors import InputError
from lengen_core.languages.dfa import DFA
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Classes

Cells = NDArray[np.int32]
Registers = NDArray[np.int64]

MAX_RED = 1024
"""The exhaustive search gives up beyond this many states."""
LABEL, WEIGHT, RANK, VOTES = range(4)
TOP, REDS, STEPS, LIMIT, PENDING, CLASSES = range(6)
SLACK = -1
"""The last cell: how many more errors are allowed."""
PAUSED, FOUND, EXHAUSTED = range(3)
PROMOTE, ROOT = -1, -2
BITS = 16
_MAX_CELLS, _MAX_CHOICES, _BLOCK = 1 << 29, 1 << 27, 1 << 20
PLAIN_STEPS, PLAIN_NODES = 100_000, 10_000
"""The most steps in a process, and nodes in a tree, that are left to plain Python."""
_plain_steps_left = PLAIN_STEPS


class Merger:
    """A sample's prefix tree, part of which has been merged into states."""

    def __init__(
        self, sample: Sample, spare_cells: int = 0, spare_trail: int = 0, errors: int = 0
    ) -> None:
        nodes, k = sample.children.shape
        counted = sample.classes if errors else 0
        self.width = width = k + VOTES + counted
        if nodes * width > _MAX_CELLS:
            raise InputError("the sample has too many prefixes and classes to allow errors")
        self.alphabet, self.k, self.tree_cells = sample.alphabet, k, nodes * width
        self.cells = np.zeros(self.tree_cells + spare_cells + 1, np.int32)
        table = self.cells[: self.tree_cells].reshape(nodes, width)
        rows = 1 + _BLOCK // k
        for at in paced(range(0, nodes, rows), 1):
            table[at : at + rows, :k] = np.maximum(sample.children[at : at + rows] * width, -1)
        table[:, k + LABEL], table[1:, k + RANK] = sample.labels, -1
        if errors:
            votes = table[:, k + VOTES :]
            np.add.at(votes, sample.votes(), 1)
            table[:, k + LABEL] = np.where(sample.labels < 0, -1, votes.argmax(1))
            self.cells[SLACK] = min(errors, votes.sum()) - (votes.sum() - votes.max(1).sum())
        if nodes > PLAIN_NODES or "numba" in sys.modules:
            _compile()
        with loading(_weigh):
            _weigh(*_views(self.cells, nodes, k, width))
        self.trail = np.empty(2 * (nodes * (width + 2) + spare_trail), np.int32)
        self.stack = np.empty(2 * nodes + 2, np.int32)
        self.reds = np.zeros(nodes, np.int32)
        self.registers = np.array([0, 1, 0, 1, 0, counted], np.int64)

    @property
    def steps(self) -> int:
        """The work done so far, in pairs of nodes visited: the same on every machine."""
        return int(self.registers[STEPS])

    def automaton(self, open_target: int = 0, open_label: int = 0) -> DFA | Classes:
        """The nodes in use as an automaton, with these values where the sample is silent.

        `open_target` is the rank of a red state.
        """
        cells, k, default = self.cells.data, self.k, int(self.reds[open_target])
        return Classes.explored(
            self.alphabet,
            0,
            lambda node, symbol: default if cells[node + symbol] < 0 else cells[node + symbol],
            lambda node: open_label if cells[node + k + LABEL] < 0 else cells[node + k + LABEL],
            limit=len(self.reds),
        ).narrowed()

    def merge(self, edge: int, red: int) -> bool:
        """Fold the blue node that the cell `edge` points at into `red`, unless labels clash."""
        _compile()
        state = (self.cells, self.trail, self.stack, self.registers, self.k, edge, red)
        with loading(_merge):
            return _merge(*state, False) >= 0 and _merge(*state, True) >= 0

    def promote(self, edge: int) -> None:
        """Make a new state of the blue node that the cell `edge` points at."""
        with loading(_promote):
            _promote(self.cells, self.trail, self.reds, self.registers, self.k, edge)

    def merge_greedily(self, steps: int, every_blue: bool) -> bool:
        """Go on with the merges that match most labels; True once no blue node is left.

        The candidates are the heaviest blue node's merges, or every blue node's.
        """
        _compile()
        state = (self.cells, self.trail, self.stack, self.reds, self.registers, self.k)
        with loading(_greedy):
            return _greedy(*state, self.steps + steps, every_blue)


class Search(Merger):
    """Depth-first search through the automata with at most `limit` states and `errors` errors."""

    def __init__(self, sample: Sample, errors: int = 0) -> None:
        nodes, k = sample.children.shape
        self.capacity = min(nodes, MAX_RED, math.isqrt(_MAX_CHOICES // k))
        self.mask_cells = self.capacity // BITS + 1
        choices = min(self.capacity * k, nodes) * (self.capacity + 1) + 1
        super().__init__(sample, self.capacity * k * self.mask_cells, choices, errors)
        self.agenda = np.empty((choices, 4), np.int32)
        self.options = np.empty((2, self.capacity + 1), np.int64)
        self.root = np.array([0, 1], np.int64)
        self.restart(1)

    @property
    def limit(self) -> int:
        """No automaton with fewer states fits, provided every restart followed an exhaustion."""
        return int(self.registers[LIMIT])

    def restart(self, limit: int) -> None:
        """Begin again with a larger limit, keeping the states that the sample forces."""
        self.agenda[0] = (0, ROOT, *self.root)
        self.registers[[LIMIT, PENDING]] = limit, 1

    def run(self, steps: int) -> int:
        """Search on until FOUND, EXHAUSTED, or PAUSED after about this many steps."""
        global _plain_steps_left
        state = (self.cells, self.trail, self.stack, self.reds, self.registers, self.k)
        masks = (self.tree_cells, self.mask_cells, self.capacity)
        arguments, began = (*state, self.agenda, self.options, self.root, *masks), self.steps
        if _plain_steps_left > 0:
            outcome = _search(*_views(*arguments, began + min(steps, _plain_steps_left)))
            _plain_steps_left -= self.steps - began
            if outcome != PAUSED:
                return outcome
        _compile()
        with loading(_search):
            return _search(*arguments, began + steps)


@cache
def _compile() -> None:
    """Replace each kernel below by its compiled form."""
    global _plain_steps_left
    _plain_steps_left = 0
    with loading(_compile):
        from lengen_core.jit import jit
    for helper in (_write, _undo, _push, _pool):
        globals()[helper.__name__] = jit(inline="always")(helper)
    for kernel in (_weigh, _merge, _promote, _heaviest, _search, _greedy):
        globals()[kernel.__name__] = jit(_nrt=False)(kernel)


def _views(*arguments: Any) -> Any:
    """Plain Python reads an array several times faster through its buffer."""
    plain = _plain_steps_left > 0
    return [a.data if plain and isinstance(a, np.ndarray) else a for a in arguments]


def _weigh(cells: Cells, nodes: int, k: int, width: int) -> None:
    for node in range((nodes - 1) * width, -1, -width):
        weight = int(cells[node + k + LABEL] >= 0)
        for symbol in range(k):
            if cells[node + symbol] >= 0:
                weight += cells[cells[node + symbol] + k + WEIGHT]
        cells[node + k + WEIGHT] = weight


def _write(cells: Cells, trail: Cells, top: int, at: int, value: int) -> int:
    trail[top], trail[top + 1] = at, cells[at]
    cells[at] = value
    return top + 2


def _undo(cells: Cells, trail: Cells, top: int, mark: int) -> None:
    for at in range(top - 2, mark - 2, -2):
        cells[trail[at]] = trail[at + 1]


def _pool(cells: Cells, trail: Cells, top: int, into: int, node: int, classes: int) -> int:
    """Add the votes that follow one label cell to another's, and pay for the new errors."""
    right = cells[node + VOTES + cells[node]]
    winner = cells[into]
    if winner < 0:
        winner = cells[node]
    right += cells[into + VOTES + winner]
    for label in range(classes):
        at = into + VOTES + label
        if cells[node + VOTES + label]:
            top = _write(cells, trail, top, at, cells[at] + cells[node + VOTES + label])
    for label in range(classes):
        if cells[into + VOTES + label] > cells[into + VOTES + winner]:
            winner = label
    if winner != cells[into]:
        top = _write(cells, trail, top, into, winner)
    if right > cells[into + VOTES + winner]:
        top = _write(cells, trail, top, SLACK, cells[SLACK] - right + cells[into + VOTES + winner])
    return top


def _merge(
    cells: Cells,
    trail: Cells,
    stack: Cells,
    registers: Registers,
    k: int,
    edge: int,
    red: int,
    keep: bool,
) -> int:
    """Point `edge` at `red` and fold its blue tree in: the labels that agree, or −1 on a clash.

    Unless `keep`, this is a trial and is undone.
    """
    stack[0], stack[1] = red, cells[edge]
    top = _write(cells, trail, registers[TOP], edge, red)
    depth, agreed, steps, classes = 2, 0, 0, registers[CLASSES]
    while depth:
        depth -= 2
        steps += 1
        into, node = stack[depth], stack[depth + 1]
        label = cells[node + k + LABEL]
        if label >= 0 and classes:
            agreed += cells[into + k + LABEL] == label
            top = _pool(cells, trail, top, into + k + LABEL, node + k + LABEL, classes)
            if cells[SLACK] < 0:
                agreed = -1
                break
        elif label >= 0:
            if cells[into + k + LABEL] < 0:
                top = _write(cells, trail, top, into + k + LABEL, label)
            elif cells[into + k + LABEL] == label:
                agreed += 1
            else:
                agreed = -1
                break
        if keep:
            weight = min(cells[into + k + WEIGHT] + cells[node + k + WEIGHT], 1 << 30)
            top = _write(cells, trail, top, into + k + WEIGHT, weight)
        for symbol in range(k):
            child = cells[node + symbol]
            if child >= 0:
                if cells[into + symbol] < 0:
                    top = _write(cells, trail, top, into + symbol, child)
                else:
                    stack[depth], stack[depth + 1] = cells[into + symbol], child
                    depth += 2
    registers[STEPS] += steps
    if keep:
        registers[TOP] = top
    else:
        _undo(cells, trail, top, registers[TOP])
    return agreed


def _promote(
    cells: Cells, trail: Cells, reds: Cells, registers: Registers, k: int, edge: int
) -> None:
    registers[TOP] = _write(cells, trail, registers[TOP], cells[edge] + k + RANK, registers[REDS])
    reds[registers[REDS]] = cells[edge]
    registers[REDS] += 1


def _heaviest(cells: Cells, reds: Cells, registers: Registers, k: int) -> int:
    """The slot (rank × k + symbol) of the heaviest blue node, or −1 if there is none."""
    best, most = -1, -1
    for rank in range(registers[REDS]):
        for symbol in range(k):
            node = cells[reds[rank] + symbol]
            if node >= 0 and cells[node + k + RANK] < 0 and cells[node + k + WEIGHT] > most:
                best, most = rank * k + symbol, cells[node + k + WEIGHT]
    registers[STEPS] += registers[REDS]
    return best


def _search(
    cells: Cells,
    trail: Cells,
    stack: Cells,
    reds: Cells,
    registers: Registers,
    k: int,
    agenda: Cells,
    options: Registers,
    root: Registers,
    masks: int,
    mask_cells: int,
    capacity: int,
    stop: int,
) -> int:
    """Take moves (edge, target, trail mark, red count) off the agenda and push their sequels.

    A merge that fails fails in all that follows too, so each blue slot keeps a bit mask of the red
    states refuted for it, in the cells from `masks` on.
    """
    while registers[PENDING]:
        if registers[STEPS] >= stop:
            return PAUSED
        registers[PENDING] -= 1
        move = registers[PENDING]
        edge, target = agenda[move, 0], agenda[move, 1]
        _undo(cells, trail, registers[TOP], agenda[move, 2])
        registers[TOP], registers[REDS] = agenda[move, 2], agenda[move, 3]
        if target == PROMOTE:
            _promote(cells, trail, reds, registers, k, edge)
        elif target != ROOT:
            _merge(cells, trail, stack, registers, k, edge, target, True)
        heaviest = _heaviest(cells, reds, registers, k)
        if heaviest < 0:
            return FOUND

        count = registers[REDS]
        room = int(count < registers[LIMIT])
        best_edge, best_merges, best_score, row = -1, 0, np.inf, 0
        for turn in range(count * k):
            slot = (heaviest + turn) % (count * k)
            edge = reds[slot // k] + slot % k
            if cells[edge] < 0 or cells[cells[edge] + k + RANK] >= 0:
                continue
            weight, merges = float(cells[cells[edge] + k + WEIGHT]), 0
            for rank in range(count):
                at, bit = masks + slot * mask_cells + rank // BITS, 1 << rank % BITS
                if cells[at] & bit:
                    continue
                red = reds[rank]
                agreed = _merge(cells, trail, stack, registers, k, edge, red, False)
                if agreed < 0:
                    registers[TOP] = _write(cells, trail, registers[TOP], at, cells[at] | bit)
                    continue
                # Keep the options sorted by agreement, so that the likeliest is tried first.
                place = merges
                while place and options[row, place - 1] // MAX_RED >= agreed:
                    options[row, place] = options[row, place - 1]
                    place -= 1
                options[row, place] = agreed * MAX_RED + rank
                merges += 1
                if (merges + room - 1) / weight >= best_score:
                    break
            score = (merges + room - 1) / weight if merges else -1.0
            if score < best_score:
                best_edge, best_merges, best_score, row = edge, merges, score, 1 - row
                if score <= 0:
                    break

        if target == ROOT and best_merges == 0 and count < capacity:
            # No choice has been made yet, so this new state is forced at every limit.
            _promote(cells, trail, reds, registers, k, best_edge)
            root[0], root[1] = registers[TOP], registers[REDS]
            registers[LIMIT] = max(registers[LIMIT], registers[REDS])
            _push(agenda, registers, best_edge, ROOT)
            continue
        if room:
            _push(agenda, registers, best_edge, PROMOTE)
        for place in range(best_merges):
            _push(agenda, registers, best_edge, reds[options[1 - row, place] % MAX_RED])
    return EXHAUSTED


def _push(agenda: Cells, registers: Registers, edge: int, target: int) -> None:
    move = registers[PENDING]
    agenda[move, 0], agenda[move, 1] = edge, target
    agenda[move, 2], agenda[move, 3] = registers[TOP], registers[REDS]
    registers[PENDING] += 1


def _greedy(
    cells: Cells,
    trail: Cells,
    stack: Cells,
    reds: Cells,
    registers: Registers,
    k: int,
    stop: int,
    every_blue: bool,
) -> bool:
    while registers[STEPS] < stop:
        heaviest, slots = _heaviest(cells, reds, registers, k), registers[REDS] * k
        if heaviest < 0:
            return True
        best_edge, best_red, most = -1, PROMOTE, -1
        for turn in range(slots if every_blue else 1):
            slot = (heaviest + turn) % slots
            edge, mergeable = reds[slot // k] + slot % k, False
            if cells[edge] < 0 or cells[cells[edge] + k + RANK] >= 0:
                continue
            for rank in range(registers[REDS]):
                red = reds[rank]
                agreed = _merge(cells, trail, stack, registers, k, edge, red, False)
                mergeable |= agreed >= 0
                if agreed > most:
                    best_edge, best_red, most = edge, red, agreed
            if not mergeable:
                best_edge, best_red = edge, PROMOTE
                break
        if best_red == PROMOTE:
            _promote(cells, trail, reds, registers, k, best_edge)
        else:
            _merge(cells, trail, stack, registers, k, best_edge, best_red, True)
    return False
