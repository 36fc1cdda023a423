"""What a model is asked to say about each prefix of a word.

``label``
    The prefix's class.
``next-set``
    Which symbols may come next, and whether the word may end. A model has an output for each
    symbol, in the alphabet's order, and then one for the end. Just the allowed ones are positive.
``next-symbol``
    One of those. The largest output is allowed, and the output for the end is optional.

Under the last two, nothing is asked after a prefix that cannot be completed.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError
from lengen_core.languages.automaton import Automaton, reachable

TASKS = ("label", "next-set", "next-symbol")


def allowed(automaton: Automaton) -> NDArray[np.bool_]:
    """(states, symbols + 1): after which symbols a word can still be completed, and if it may end.

    The row of a state from which no word is accepted is all false.
    """
    if not isinstance(automaton, Automaton) or not set(automaton.outputs) <= {0, 1}:
        raise InputError(
            "next-set and next-symbol need a finite automaton that accepts or rejects every word"
        )
    sources = defaultdict(list)
    for state, row in enumerate(automaton.transitions):
        for target in row:
            sources[target].append(state)
    table, classes = automaton.arrays
    live = reachable(np.flatnonzero(classes).tolist(), sources.__getitem__)
    return np.column_stack([np.isin(table, list(live)), classes == 1])
