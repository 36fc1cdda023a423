"""Choosing among fits of one size.

The search fills in a transition that the labels leave open with the first state that does no harm.
If the automaton has a dead state, that is the better guess for a move that no positive word makes:
the fit is no larger, and it accepts fewer words, so the positive ones become likelier.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from lengen_core.interpolator.automata.descriptions import is_convincing
from lengen_core.interpolator.system import Interpolation
from lengen_core.languages.dfa import DFA
from lengen_core.languages.sample import Sample


def settle_tie(sample: Sample, found: Interpolation[Any]) -> Interpolation[Any]:
    """The same answer with its fit `tightened`, if the sample is large enough to go by."""
    fit = found.program
    if found.unique or not isinstance(fit, DFA) or not is_convincing(sample, fit):
        return found
    if (tight := tightened(sample, fit)) == fit:
        return found
    if tight.states < fit.states:
        optimal = tight.states == found.lower_bound
        return replace(found, program=tight, complexity=tight.states, optimal=optimal)
    if not found.optimal:
        return replace(found, program=tight)
    return replace(found, program=tight, unique=False, rival=fit, query=tight.distinguish(fit))


def tightened(sample: Sample, fit: DFA) -> DFA:
    """A fit with each move that no positive word makes sent to its dead state, if it has one."""
    if not (dead := fit.dead_states()):
        return fit
    levels, table = list(sample.levels()), np.array(fit.transitions)
    wanted = np.append(sample.labels == 1, False)  # the prefixes of positive words
    for nodes in reversed(levels):
        wanted[nodes] |= wanted[sample.children[nodes]].any(1)
    made, states = np.zeros(table.shape, bool), np.zeros(1, int)
    for nodes in levels:
        parents, symbols = np.nonzero(wanted[sample.children[nodes]])
        made[states[parents], symbols] = True
        states = table[states][sample.children[nodes] >= 0]
    rows = np.where(made, table, min(dead)).tolist()
    return DFA(fit.alphabet, rows, fit.accepting).minimise()
