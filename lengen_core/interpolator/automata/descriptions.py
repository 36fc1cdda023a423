"""Description lengths, in bits: the measure by which automata of different sizes are weighed.

Someone who knows the words can be told their labels by an automaton and a list of its errors.
Someone who knows only how long the positive words are can be told those words too, the more briefly
the fewer others the automaton accepts.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lengen_core.languages.dfa import DFA
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Classes

Hypothesis = DFA | Classes
_BIT = math.log(2)


def automaton_bits(states: int, symbols: int, classes: int) -> float:
    """A target for each transition and a class for each state, less the choice of their names."""
    return states * (symbols * math.log2(states) + math.log2(classes)) - math.lgamma(states) / _BIT


def error_bits(errors: int, labels: int, classes: int) -> float:
    """How many labels are wrong, which ones, and what each of them says."""
    places = math.lgamma(labels + 1) - math.lgamma(errors + 1) - math.lgamma(labels - errors + 1)
    return math.log2(errors + 1) + places / _BIT + errors * math.log2(classes - 1)


def label_bits(sample: Sample, automaton: Hypothesis) -> float:
    """The automaton and its errors."""
    own = automaton_bits(automaton.states, len(sample.alphabet), sample.classes)
    labels = len(sample) + len(sample.repeats)
    return own + error_bits(len(sample.contradicted(automaton)), labels, sample.classes)


def is_convincing(sample: Sample, automaton: Hypothesis) -> bool:
    """Whether the automaton takes under a third of the bits that listing the labels would."""
    counts = np.bincount(sample.labels[sample.labels >= 0])
    listed = -sum(count * math.log2(count / counts.sum()) for count in counts if count)
    own = automaton_bits(automaton.states, len(sample.alphabet), sample.classes)
    return bool(3 * own < listed)


def positive_bits(sample: Sample, dfa: DFA) -> float:
    """The positive words that a minimal automaton accepts, given their lengths.

    They are taken to be drawn in whichever of two ways makes them likelier: evenly from the
    accepted words of their length, or by a walk that picks evenly among the moves that are open.
    Any other positive word is spelt out.
    """
    table, accepting = np.array(dfa.transitions), np.array(dfa.accepting)
    moves = (~np.isin(table, list(dfa.dead_states()))).sum(1) + accepting
    return min(_walk_bits(sample, dfa, np.log2(np.maximum(m, 1))) for m in (moves, 0 * moves))


def _walk_bits(sample: Sample, dfa: DFA, price: NDArray[np.float64]) -> float:
    """`positive_bits` for a walk that pays so many bits for each visit to each state."""
    table, accepting = np.array(dfa.transitions), np.array(dfa.accepting)
    ending = np.where(accepting, -price, -np.inf)  # log₂ of the weight of words of this length
    states, paid, bits = np.zeros(1, int), price[:1], 0.0
    for length, nodes in enumerate(sample.levels()):
        positive = sample.labels[nodes] == 1
        spelt = length * math.log2(len(sample.alphabet))
        bits += np.where(accepting[states], paid + ending[0], spelt)[positive].sum()
        parents, symbols = np.nonzero(sample.children[nodes] >= 0)
        states = table[states[parents], symbols]
        paid = paid[parents] + price[states]
        ending = np.logaddexp2.reduce(ending[table], axis=1) - price
    return float(bits)
