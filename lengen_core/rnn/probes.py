"""Test words of any length, drawn piece by piece so that memory stays constant.

``uniform``
    Every word that has a class equally likely. For most languages nearly all long words then
    share one label.
``accepted``, ``rejected``
    Words of one class. For substring detection, the rejected ones are pattern-free.
``late``
    Accepted words with no accepted proper prefix: the first match comes at the very end.
``near-rejected``, ``near-accepted``
    The two sides of pairs that differ in one symbol and in their label: hard negatives.

Among several classes, up to eight are picked, and each in turn stands for acceptance. The two sides
of a pair are then the lower and the higher class.

A word that fits in one piece is uniform over its kind. In a longer word each piece is uniform
over those that leave the goal reachable.
"""

import random
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from lengen_core.errors import InputError
from lengen_core.languages.automaton import FREE, Automaton
from lengen_core.languages.dfa import DFA
from lengen_core.rnn import sampling
from lengen_core.rnn.sampling import Symbols, Walk

KINDS = ("uniform", "accepted", "rejected", "late", "near-rejected", "near-accepted")
LENGTHS, COUNT = (1, 2, 5, 10, 15, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000), 100
"""What `measure` samples by default, and so `verify` too."""
_PIECE, _TABLE_ENTRIES, _PAIR_ENTRIES = 1024, 2**22, 2**18
_PICKED, MOST_SYMBOLS = 8, 256


def words(automaton: Automaton, kind: str, length: int, count: int, seed: int) -> Symbols:
    """`count` whole words of one kind, for any number of classes; none if the kind has none."""
    classes = sorted({int(output) for output in automaton.outputs if output is not None})
    picked = [1]
    if max(classes, default=0) > 1 and kind in ("accepted", "rejected", "late"):
        random.Random(seed).shuffle(classes)
        possible = (c for c in classes if (s := _source(automaton, kind, c)) and _plan(s, length))
        picked = list(islice(possible, min(count, _PICKED)))
    drawn = [np.empty((length, 0), np.uint8)]
    for turn, wanted in enumerate(picked):
        share = len(range(turn, count, len(picked)))
        if some := list(pieces(automaton, kind, length, share, seed + (turn << 32), wanted)):
            drawn.append(np.concatenate(some))
    return np.hstack(drawn)


def pieces(
    automaton: Automaton, kind: str, length: int, count: int, seed: int, wanted: int = 1
) -> Iterator[Symbols]:
    """`count` words of one kind in consecutive pieces; nothing if the kind has no such word.

    The class `wanted` is the one that accepts.
    """
    if kind not in KINDS:
        raise InputError(f"unknown kind of word {kind!r}; choose {', '.join(KINDS)}")
    size, rng = len(automaton.alphabet), np.random.default_rng(seed)
    if size > MOST_SYMBOLS:
        raise InputError(f"words are drawn over at most {MOST_SYMBOLS} symbols, not {size:,}")
    if kind == "uniform" and None not in automaton.outputs:
        for start in range(0, length, _PIECE):
            yield rng.integers(size, size=(min(_PIECE, length - start), count), dtype=np.uint8)
        return
    source = _source(automaton, kind.partition("-")[0], wanted)
    states = np.zeros(count, dtype=np.int32)
    for walk in _plan(source, length) if source else ():
        assert source is not None
        drawn = sampling.draw(source, walk, count, rng, states)
        if kind.startswith("near"):
            drawn = drawn // size if kind == "near-accepted" else drawn % size
        yield drawn


@lru_cache(maxsize=32)
def _source(automaton: Automaton, kind: str, wanted: int) -> DFA | None:
    """An automaton for the words of a kind; None when that for the pairs would be too large."""
    alphabet, (table, classes) = automaton.alphabet, automaton.arrays
    asked, inside = classes != FREE, classes == wanted
    ends = {"uniform": asked, "accepted": inside, "rejected": asked & ~inside}
    if kind in ends:
        return DFA(alphabet, automaton.transitions, tuple(ends[kind]))
    count, size = table.shape
    if kind == "late":  # a fresh start state, so that accepting the empty word ends nothing
        dead = (count + 1,) * size
        moves = [tuple(q + 1 for q in row) for row in automaton.transitions]
        rows = [dead if done else row for done, row in zip(inside, moves, strict=True)]
        return DFA(alphabet, (moves[0], *rows, dead), (False, *inside, False))
    if size > 16 or (count * size) ** 2 > _PAIR_ENTRIES:
        return None
    # Read both words at once, as the symbol first * size + second. States: equal so far, then
    # the pairs of states after the one edit, then a dead state for a second edit.
    first, second = np.divmod(np.arange(size * size), size)
    p, q = np.divmod(np.arange(count * count), count)
    trap, same = count + count * count, first == second
    before = np.where(same, table[:, first], count + table[:, first] * count + table[:, second])
    after = np.where(same, count + table[p][:, first] * count + table[q][:, second], trap)
    pairs = np.concatenate([before, after, np.full((1, size * size), trap)])
    apart = [False] * count + (asked[q] & (classes[p] > classes[q])).tolist() + [False]
    names = tuple(f"{a}_{b}" for a, b in zip(first, second, strict=True))
    return DFA(names, tuple(map(tuple, pairs.tolist())), tuple(apart))


@lru_cache(maxsize=32)
def _plan(dfa: DFA, length: int) -> list[Walk]:
    """One table per piece, found from the end backwards. Equal pieces share a table."""
    table, ends = sampling.arrays(dfa)
    piece = max(1, min(_PIECE, _TABLE_ENTRIES // table.size))
    known: dict[tuple[int, bytes], tuple[Walk, sampling.States]] = {}
    walks = []
    for left in range(length, 0, -piece):
        key = (min(piece, left), ends.tobytes())
        if key not in known:
            known[key] = sampling.walks_to(dfa, key[0], ends)
        walk, ends = known[key]
        walks.append(walk)
    return walks[::-1] if ends[0] else []
