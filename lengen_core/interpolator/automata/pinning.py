"""The least N for which D_N determines a given automaton, in closed form.

Let f be minimal, level(q) the length of the shortest word that reaches q, and gap(p, q) the length
of the shortest suffix that tells p from q. Redirect the transition r --a--> q to another state p.
The result has no more states than f and first differs from it at length level(r) + 1 + gap(p, q).
No rival is harder than the hardest of these: once N reaches

    max  level(r) + 1 + gap(p, q),

D_N separates the shortest words of any two states, so a fitting automaton with no more states has
exactly these states, and it leaves each transition one possible target.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError
from lengen_core.languages.dfa import DFA
from lengen_core.languages.names import as_dfa

MAX_STATES = 4000


@dataclass(frozen=True)
class Pinning:
    """The least N that rules out every other language with no more states.

    `rival` is one that survives D_(N−1), and `witness` is the word of length N that refutes it.
    """

    length: int
    rival: DFA
    witness: str


def pin_down(language: DFA | str) -> Pinning:
    """The least N such that D_N determines `language` among automata that are no larger."""
    dfa = as_dfa(language).minimise()
    if dfa.states > MAX_STATES:
        raise InputError(f"the automaton has {dfa.states:,} states; the limit is {MAX_STATES:,}")
    if dfa.states == 1:
        return Pinning(0, dfa.complement(), "")
    level = np.zeros(dfa.states, np.int32)
    for state, row in enumerate(dfa.transitions):
        for target in row:
            if target and not level[target]:
                level[target] = level[state] + 1
    gap, table = _gaps(dfa), np.array(dfa.transitions)
    lengths = level[:, None] + 1 + gap.max(axis=1)[table]
    state, symbol = divmod(int(lengths.argmax()), len(dfa.alphabet))
    rows = [list(row) for row in dfa.transitions]
    rows[state][symbol] = int(gap[table[state, symbol]].argmax())
    rival = DFA(dfa.alphabet, tuple(map(tuple, rows)), dfa.accepting).minimise()
    witness = dfa.distinguish(rival)
    assert witness is not None
    return Pinning(int(lengths.max()), rival, witness)


def _gaps(dfa: DFA) -> NDArray[np.int16]:
    """gap(p, q) for a minimal automaton, with −1 on the diagonal, by Moore's refinement."""
    table, block = np.array(dfa.transitions), np.array(dfa.accepting, np.int64)
    gap = np.zeros((dfa.states, dfa.states), np.int16)
    while len(np.unique(block)) < dfa.states:
        gap += block[:, None] == block
        block = np.unique(np.column_stack([block, block[table]]), axis=0, return_inverse=True)[1]
    np.fill_diagonal(gap, -1)
    return gap
