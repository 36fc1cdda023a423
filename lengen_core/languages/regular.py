"""Named regular languages. Each constructor returns a minimal automaton."""

import random
from collections.abc import Iterable

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY, as_alphabet, encode
from lengen_core.languages.automaton import require_size
from lengen_core.languages.dfa import DFA
from lengen_core.languages.regex import from_regex


def contains(pattern: str, alphabet: Iterable[str] | None = None) -> DFA:
    """The words in which `pattern` occurs. State j means "its first j symbols were just read"."""
    symbols = as_alphabet(alphabet)
    wanted = encode(symbols, pattern)
    require_size(len(wanted), symbols)
    rows: list[list[int]] = []
    fallback = 0
    for state, symbol in enumerate(wanted):
        row = list(rows[fallback]) if rows else [0] * len(symbols)
        fallback, row[symbol] = row[symbol], state + 1
        rows.append(row)
    rows.append([len(wanted)] * len(symbols))
    return DFA(symbols, tuple(map(tuple, rows)), (False,) * len(wanted) + (True,))


def tomita(n: int) -> DFA:
    """One of Tomita's seven binary languages. Definitions vary between papers; ours are:

    1. `1*`
    2. `(10)*`, with the empty word
    3. no odd run of 0s anywhere after an odd run of 1s
    4. no `000`
    5. an even number of 0s and an even number of 1s
    6. the numbers of 0s and 1s differ by a multiple of 3
    7. `0*1*0*1*`
    """
    match n:
        case 1 | 2 | 7:
            return from_regex({1: "1*", 2: "(10)*", 7: "0*1*0*1*"}[n])
        case 3:
            return from_regex("(.*0)?1(11)*(0.*1)?0(00)*(1.*)?").complement()
        case 4:
            return contains("000").complement()
        case 5:
            return DFA(BINARY, ((1, 2), (0, 3), (3, 0), (2, 1)), (True, False, False, False))
        case 6:
            return DFA(BINARY, ((1, 2), (2, 0), (0, 1)), (True, False, False))
    raise InputError(f"Tomita's languages are numbered 1 to 7, not {n}")


def tight_pair(states: int, alphabet: Iterable[str] | None = None) -> tuple[DFA, DFA]:
    """Two automata with c = `states` states that first differ at length 2c − 2.

    Both count the 1s (the alphabet's last symbol) and accept at c − 2. The first stops counting at
    c − 1, and the second counts modulo c, so it accepts again after 2c − 2 of them.
    """
    if states < 2:
        raise InputError(f"the family starts at 2 states, not {states}")
    symbols = as_alphabet(alphabet)
    require_size(states, symbols)
    flags = tuple(q == states - 2 for q in range(states))
    others = len(symbols) - 1
    stops = tuple((q,) * others + (min(q + 1, states - 1),) for q in range(states))
    wraps = tuple((q,) * others + ((q + 1) % states,) for q in range(states))
    return DFA(symbols, stops, flags), DFA(symbols, wraps, flags)


def random_dfa(states: int, alphabet: Iterable[str] | None = None, *, seed: int) -> DFA:
    """A random minimal automaton with exactly this many states.

    A random spanning tree makes every state reachable and the other transitions are uniform; the
    draw is repeated until it is minimal.
    """
    symbols, rng = as_alphabet(alphabet), random.Random(seed)
    if states < 1:
        raise InputError(f"an automaton has at least one state, not {states}")
    require_size(states, symbols)
    while True:
        rows = [[rng.randrange(states) for _ in symbols] for _ in range(states)]
        free = [(0, symbol) for symbol in range(len(symbols))]
        for state in range(1, states):
            parent, symbol = free.pop(rng.randrange(len(free)))
            rows[parent][symbol] = state
            free += [(state, symbol) for symbol in range(len(symbols))]
        flags = tuple(rng.random() < 0.5 for _ in rows)
        dfa = DFA(symbols, tuple(map(tuple, rows)), flags).minimise()
        if dfa.states == states:
            return dfa
