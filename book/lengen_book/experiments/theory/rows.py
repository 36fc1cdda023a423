"""The rows of the tables on automata and grammars, each from plain values that a grid gives."""

from itertools import combinations
from string import digits
from typing import Any

import pandas as pd

from lengen_book.experiments.plans import Row
from lengen_book.experiments.theory import correspondence
from lengen_book.experiments.theory.learners import rpni
from lengen_book.experiments.theory.traces import sparse_sample, trace
from lengen_core import languages
from lengen_core.errors import InputError
from lengen_core.interpolator import (
    Automata,
    EncodingSystem,
    Grammars,
    OneLayerSystem,
    bound_by_decider,
    equivalent_by_bound,
    learn_dfa,
)
from lengen_core.interpolator.automata.census import census
from lengen_core.interpolator.automata.identify import search
from lengen_core.interpolator.system import length_complexity_by_splitting, programs_up_to
from lengen_core.languages import Grammar, Sample, random_dfa

SYSTEMS: dict[str, EncodingSystem[Any]] = {
    "binary automata": Automata(),
    "unary automata": Automata("1"),
    "C-RASP¹": OneLayerSystem(),
}


def dfa_census(symbols: int, states: int) -> list[Row]:
    """How many languages with exactly this many states need each training length."""
    if symbols > len(digits):
        raise InputError(f"the census takes at most {len(digits)} symbols, not {symbols}")
    found = census(states, tuple(digits[:symbols]))
    assert found is not None  # it has no deadline
    return [
        {"symbols": symbols, "states": states, "length": length, "languages": count}
        for length, count in found.languages.items()
    ]


def dfa_splitting(states: int) -> Row:
    """N(c) by the generic method, which shares no formula with the census."""
    found = length_complexity_by_splitting(Automata(), states, None)
    if not found.exact:
        raise InputError(f"the languages of {states} states are too many for the decision tree")
    return {"states": states, "functions": found.functions, "length": found.length}


def identification(tomita: int, longest: int) -> pd.DataFrame:
    """The interpolator on one of Tomita's languages, at each length."""
    found = trace(Automata(), languages.tomita(tomita), range(longest + 1)).assign(tomita=tomita)
    return found[["tomita", "length", "complexity", "unique", "right"]]


def equivalence_lemma(name: str, complexity: int) -> Row:
    """A bound from a yes-or-no decider, and how many pairs that bound, or one less, misjudges."""
    if name not in SYSTEMS:
        raise InputError(f"there is no class {name!r}; choose from {', '.join(SYSTEMS)}")
    system = SYSTEMS[name]

    def equivalent(first: Any, second: Any) -> bool:
        return bool(system.distinguish(first, second).equivalent)

    bound = bound_by_decider(system, complexity, equivalent)
    pairs = list(combinations(programs_up_to(system, complexity), 2))
    truth = [equivalent(*pair) for pair in pairs]

    def mistakes(length: int) -> int:
        guesses = (equivalent_by_bound(system, first, second, length) for first, second in pairs)
        return sum(guess != right for guess, right in zip(guesses, truth, strict=True))

    return {
        "class": name,
        "complexity": complexity,
        "bound": bound,
        "length_complexity": system.length_complexity(complexity).length,
        "pairs": len(pairs),
        "mistakes": mistakes(bound),
        "mistakes_below": mistakes(bound - 1),
    }


def grammar_learning(
    name: str, rules: str, longest: int, horizon: int, seconds: int
) -> pd.DataFrame:
    """The interpolator on a grammar at each length. Past `seconds`, a search gives bounds."""
    target = Grammar.parse(rules)
    found = trace(
        Grammars(target.alphabet, horizon=horizon), target, range(1, longest + 1), seconds
    )
    guesses = [str(guess).replace("\n", "; ") for guess in found["guess"]]
    columns = ["target", "length", "guess", "complexity", "lower_bound", "wrong", "first_mistake"]
    return found.assign(target=name, guess=guesses, wrong=found["right"].eq(False))[columns]


def post_instance(tiles: str) -> Row:
    """The first disagreement of an instance's two grammars, confirmed by the parser."""
    instance = correspondence.parse_tiles(tiles)
    everything, rest = correspondence.grammars(instance)
    if (word := correspondence.shortest_solution(instance)) is None:
        raise InputError(f"{tiles}: the search found no solution, so there is no row to show")
    return {
        "tiles": tiles,
        "size": rest.size,
        "moves": word.index("#"),
        "length": len(word),
        "confirmed": everything.accepts(word) and not rest.accepts(word),
        "witness": word,
    }


def sparse_learners(states: int, words: int, seed: int) -> Row:
    """Whether RPNI, the exact learner, and the exact learner with its queries find the target."""
    target = random_dfa(states, seed=seed)
    sample = sparse_sample(target, words, seed=seed)
    labels, first = dict(sample), learn_dfa(sample, None)
    last = first
    while last.query is not None:
        labels[last.query] = target.accepts(last.query)
        last = learn_dfa(Sample.of(labels), None)
    return {
        "states": states,
        "words": words,
        "seed": seed,
        "rpni": rpni(sample).minimise() == target,
        "exact": first.program == target,
        "asking": last.program == target,
        "asked": len(labels) - words,
    }


def search_limit(mostly_long: bool, states: int, words: int, seed: int, budget: int) -> Row:
    """The exact search on a random automaton, with a budget in steps so that any machine agrees."""
    target = random_dfa(states, seed=seed)
    sample = sparse_sample(target, words, seed=seed, mostly_long=mostly_long)
    found, steps = search(sample, steps=budget)
    return {
        "states": states,
        "words": words,
        "seed": seed,
        "complexity": found.complexity,
        "lower_bound": found.lower_bound,
        "optimal": found.optimal,
        "recovered": found.program == target,
        "steps": steps,
        "mostly_long": mostly_long,
    }
