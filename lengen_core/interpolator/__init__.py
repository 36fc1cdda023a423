"""Encoding systems, the minimum-complexity interpolator and length complexity."""

from lengen_core.interpolator.automata.explanation import Explanation, explain
from lengen_core.interpolator.automata.identify import learn_dfa
from lengen_core.interpolator.automata.pinning import Pinning, pin_down
from lengen_core.interpolator.automata.system import Automata
from lengen_core.interpolator.classes import distinguish, encoding_system, learn
from lengen_core.interpolator.crasp.one_layer import OneLayerSystem
from lengen_core.interpolator.crasp.two_layer import TwoLayerSystem
from lengen_core.interpolator.equivalence import bound_by_decider, equivalent_by_bound
from lengen_core.interpolator.grammars import Grammars
from lengen_core.interpolator.system import EncodingSystem, Interpolation, LengthComplexity
from lengen_core.languages.alphabets import compare_up_to

__all__ = [
    "Automata",
    "EncodingSystem",
    "Explanation",
    "Grammars",
    "Interpolation",
    "LengthComplexity",
    "OneLayerSystem",
    "Pinning",
    "TwoLayerSystem",
    "bound_by_decider",
    "compare_up_to",
    "distinguish",
    "encoding_system",
    "equivalent_by_bound",
    "explain",
    "learn",
    "learn_dfa",
    "pin_down",
]
