"""A fit that takes linear time, for samples on which merging states would take too long.

Read a word until all the sample's words with that prefix have the same label, and give that label.
Prefixes that lead to the same decisions share a state, so the automaton is minimal.
"""

import numpy as np

from lengen_core.deadlines import paced
from lengen_core.languages.dfa import DFA
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Classes


def decide_by_prefix(sample: Sample) -> DFA | Classes:
    """An automaton that fits `sample` and has no cycle but the loop on each class's last state."""
    k, children, classes = len(sample.alphabet), sample.children, sample.classes
    highest = np.append(sample.labels, np.int8(-1))  # of the labels in each subtree
    lowest = highest.astype(np.uint8)  # where "none" is now the largest
    for nodes in paced(reversed(list(sample.levels())), 16):
        highest[nodes] = np.maximum(highest[nodes], highest[children[nodes]].max(axis=1))
        lowest[nodes] = np.minimum(lowest[nodes], lowest[children[nodes]].min(axis=1))
    state = np.maximum(highest, 0).astype(np.int32).data
    rows: dict[tuple[int, ...], int] = {(label,) * (k + 1): label for label in range(classes)}
    mixed = np.flatnonzero(lowest < highest)[::-1]
    for node in paced(mixed.data, 1 + 4096 // k):
        row = (
            max(int(sample.labels[node]), 0),
            *(state[child] for child in children[node].tolist()),
        )
        state[node] = rows.setdefault(row, len(rows))
    table = list(rows)
    return Classes.explored(
        sample.alphabet, state[0], lambda q, a: table[q][a + 1], lambda q: table[q][0], len(table)
    ).narrowed()
