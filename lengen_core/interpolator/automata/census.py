"""How many regular languages with n states need each training length.

Each language with n states has one minimal automaton whose states are numbered breadth first. The
kernel runs through those transition tables and treats 64 choices of accepting states at once, one
to a bit. For each it finds which pairs of states a suffix of each length tells apart, which gives
both minimality and the length of `pinning`'s formula. A language and its complement need the same
length, so the start state always rejects and every count is doubled.
"""

import math
import time
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import expired, loading, paced
from lengen_core.jit import jit
from lengen_core.languages.alphabets import BINARY, Alphabet
from lengen_core.languages.dfa import DFA

Ints = NDArray[np.int64]
_SLICE = 40_000


@dataclass(frozen=True)
class Census:
    """`languages[N]` counts those whose least pinning length is N; `hardest` needs the most.

    `tables` is the number of transition tables visited.
    """

    languages: dict[int, int]
    hardest: DFA
    tables: int


def census(states: int, alphabet: Alphabet = BINARY, deadline: float = math.inf) -> Census | None:
    """The languages with exactly this many states; None once they clearly take too long."""
    k = len(alphabet)
    if states == 1:
        return Census({0: 2}, DFA(alphabet, ((0,) * k,), (False,)), 1)
    table = np.zeros(states * k, np.int64)
    table[k - 1 : (states - 1) * k : k] = range(1, states)
    counts = np.zeros(2 * states + 1, np.int64)
    examples = np.zeros((len(counts), states * k + 1), np.int64)
    total, done, spent = transition_tables(states, k), 0, 0.0
    step = max(1, (_SLICE >> max(states - 7, 0)) // (1 + k // 16))
    with loading(_count):
        _count(table, states, k, 0, counts, examples)
    while True:
        began = time.monotonic()
        visited, finished = _count(table, states, k, step, counts, examples)
        done, spent = done + visited, spent + time.monotonic() - began
        if finished:
            break
        if expired(deadline - spent / done * min(total - done, 1 << 100) * 0.8):
            return None
    *cells, accepting = examples[np.flatnonzero(counts)[-1]].tolist()
    rows = tuple(tuple(cells[at : at + k]) for at in range(0, len(cells), k))
    hardest = DFA(alphabet, rows, tuple(2 * accepting >> state & 1 for state in range(states)))
    return Census({n: 2 * count for n, count in enumerate(counts.tolist()) if count}, hardest, done)


@cache
def transition_tables(states: int, symbols: int) -> int:
    """How many tables reach every state from the start, up to renaming states."""
    ways = [0, 1] + [0] * states  # by the number of states mentioned so far
    for cell in paced(range(states * symbols), 64):
        ways[cell // symbols] = 0  # a state must be mentioned before its own row
        ways = [0] + [ways[seen] * seen + ways[seen - 1] for seen in range(1, states + 1)]
    return ways[states]


@jit(_nrt=False)
def _next_table(table: Ints, n: int, k: int) -> bool:
    """Step to the lexicographically next table numbered breadth first; False after the last."""
    for cell in range(n * k - 1, -1, -1):
        top = 0
        for before in range(cell):
            top = max(top, table[before])
        if table[cell] <= top and table[cell] < n - 1:
            table[cell] += 1
            top = max(top, table[cell])
            for after in range(cell + 1, n * k):
                # State top + 1 must be mentioned before its own row begins.
                due = after == (top + 1) * k - 1 and top < n - 1
                top += due
                table[after] = top if due else 0
            return True
    return False


@jit()
def _count(
    table: Ints, n: int, k: int, steps: int, counts: Ints, examples: Ints
) -> tuple[int, bool]:
    """Tally up to `steps` tables from `table` on: how many were done, and whether that was all."""
    lanes = min(64, 1 << (n - 1))
    full = -1 if lanes == 64 else (1 << lanes) - 1
    accepts, level, entry = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    for lane in range(lanes):
        for state in range(1, min(n, 7)):
            accepts[state] |= (lane >> (state - 1) & 1) << lane
    same, refined = np.full((n, n), full, np.int64), np.full((n, n), full, np.int64)
    base, needs = np.zeros((n, n), np.int64), np.zeros(len(counts), np.int64)
    for step in range(steps):
        top, entry[0] = 0, 0
        for r in range(n):
            for symbol in range(k):
                q = table[r * k + symbol]
                entry[q] = level[r] + 1  # the deepest transition into q
                if q > top:
                    top, level[q] = q, level[r] + 1
        for p in range(n):
            for q in range(p):
                base[p, q] = max(entry[p], entry[q])
        for block in range(1 << max(n - 7, 0)):
            for state in range(7, n):
                accepts[state] = -(block >> (state - 7) & 1)
            needs[:] = 0
            for p in range(n):
                for q in range(p):
                    same[p, q] = same[q, p] = ~(accepts[p] ^ accepts[q]) & full
                    needs[base[p, q]] = full
            gap, changed, merged = 0, 1, 0
            while changed:
                gap, changed, merged = gap + 1, 0, 0
                for p in range(n):
                    for q in range(p):
                        alike = same[p, q]
                        needs[base[p, q] + gap] |= alike
                        for symbol in range(k):
                            alike &= same[table[p * k + symbol], table[q * k + symbol]]
                        refined[p, q] = alike
                        changed |= alike ^ same[p, q]
                        merged |= alike
                for p in range(n):
                    for q in range(p):
                        same[p, q] = same[q, p] = refined[p, q]
            minimal = full & ~merged
            for length in range(len(counts) - 1, -1, -1):
                found = needs[length] & minimal
                minimal &= ~found
                if found and not counts[length]:
                    for cell in range(n * k):
                        examples[length, cell] = table[cell]
                    examples[length, n * k] = block * 64 + _ones(~found & (found - 1))
                counts[length] += _ones(found)
        if not _next_table(table, n, k):
            return step + 1, True
    return steps, False


@jit()
def _ones(bits: int) -> int:
    total = 0
    while bits:
        bits &= bits - 1
        total += 1
    return total
