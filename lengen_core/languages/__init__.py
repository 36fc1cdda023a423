"""Automata, grammars, labelled samples and their file formats."""

from lengen_core.languages.alphabets import Comparison, Language, words
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats.automata import read_automaton, write_automaton
from lengen_core.languages.formats.samples import read_sample, write_sample
from lengen_core.languages.grammar import Grammar, read_grammar
from lengen_core.languages.regex import from_regex
from lengen_core.languages.regular import contains, random_dfa, tight_pair, tomita
from lengen_core.languages.sample import Sample

__all__ = [
    "DFA",
    "Automaton",
    "Comparison",
    "Grammar",
    "Language",
    "Sample",
    "contains",
    "from_regex",
    "random_dfa",
    "read_automaton",
    "read_grammar",
    "read_sample",
    "tight_pair",
    "tomita",
    "words",
    "write_automaton",
    "write_sample",
]
