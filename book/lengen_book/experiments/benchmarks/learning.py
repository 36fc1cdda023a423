"""Learning from samples like the benchmarks': long words, and labels of which some are wrong."""

import math
import random
import time
from dataclasses import replace

import pandas as pd

from lengen_book.experiments.benchmarks import flare
from lengen_book.experiments.plans import Row
from lengen_book.experiments.theory.traces import sparse_sample
from lengen_core import learn
from lengen_core.errors import InputError
from lengen_core.interpolator import explain, learn_dfa
from lengen_core.interpolator.automata.candidates import Candidates
from lengen_core.interpolator.automata.descriptions import (
    automaton_bits,
    error_bits,
    label_bits,
    positive_bits,
)
from lengen_core.languages import DFA, Sample, random_dfa

REPORTED = 70_000
"""Added to each seed. No setting of the learner was chosen on samples from this seed on."""


def flare_sample(task: str, words: int, seed: int) -> Sample:
    """A training set of one of FLaRe's tasks."""
    if task not in flare.LANGUAGES:
        raise InputError(f"no task is {task}; there are {', '.join(flare.LANGUAGES)}")
    language = flare.LANGUAGES[task]
    drawn = flare.examples(language, words, flare.TRAINING[1], REPORTED + 2 * seed)
    return Sample.of(drawn, language.alphabet)


def flare_learning(task: str, words: int, test_words: int, seed: int, timeout: float) -> list[Row]:
    """A row for the smallest fit that `learn` finds, and one for the automaton `solve` takes."""
    sample, language = flare_sample(task, words, seed), flare.LANGUAGES[task]
    test = flare.examples(language, test_words, flare.TEST[1], REPORTED + 2 * seed + 1)

    def row(method: str, dfa: DFA, lower_bound: int, began: float) -> Row:
        seconds, witness = time.process_time() - began, dfa.distinguish(language)
        return {
            "task": task,
            "seed": seed,
            "method": method,
            "true_states": language.states,
            "states": dfa.states,
            "lower_bound": lower_bound,
            "exact": witness is None,
            "witness": "" if witness is None else f'"{witness}"',
            "accepts_witness": witness is not None and dfa.accepts(witness),
            "test_words": test_words,
            "test_errors": 0 if witness is None else sum(dfa.accepts(w) != y for w, y in test),
            "automaton_bits": round(label_bits(sample, dfa)),
            "positive_bits": round(positive_bits(sample, dfa)),
            "seconds": round(seconds, 2),
        }

    began, found = time.process_time(), learn(sample, timeout=timeout)
    if found.program is None:
        raise InputError(f"no automaton for {task} was found in time")
    smallest = row("learn", found.program, found.lower_bound, began)
    began, chosen = time.process_time(), explain(sample, timeout)
    assert isinstance(chosen.automaton, DFA)
    return [smallest, row("solve", chosen.automaton, chosen.smallest.lower_bound, began)]


def mislabelled(sample: Sample, wrong: int, seed: int) -> tuple[Sample, set[str]]:
    """The sample with so many labels flipped, and the words that have them."""
    labels = dict(sample)
    if not 0 <= wrong <= len(labels):
        raise InputError(f"cannot flip {wrong:,} of {len(labels):,} labels")
    flipped = set(random.Random(seed).sample(list(labels), wrong))
    return Sample.of({w: y != (w in flipped) for w, y in labels.items()}, sample.alphabet), flipped


def noisy_recovery(seed: int, most_states: int, words: int, wrong: int, timeout: float) -> Row:
    """Whether `noisy` finds a random automaton. Seeds take the sizes from 2 up in turn."""
    target = random_dfa(2 + seed % max(most_states - 1, 1), seed=REPORTED + seed)
    clean = sparse_sample(target, words, seed=REPORTED + seed)
    sample, flipped = mislabelled(clean, wrong, seed)
    began, found = time.process_time(), learn(sample, timeout=timeout, noisy=True)
    if found.program is None:
        raise InputError("no automaton was found in time")
    return {
        "seed": seed,
        "true_states": target.states,
        "states": found.complexity,
        "optimal": found.optimal,
        "recovered": found.program == target,
        "suspects_right": set(found.suspects) == flipped,
        "bits_over_target": round(label_bits(sample, found.program) - label_bits(sample, target)),
        "seconds": round(time.process_time() - began, 2),
    }


def trade_off(sample: Sample, rule: DFA) -> pd.DataFrame:
    """The bits of automata that make fewer errors than any smaller one found.

    They come from annealing, and from fitting more and more of the labels that `rule` contradicts.
    """
    candidates = Candidates(sample)
    candidates.anneal(math.inf, efforts=(0.2,) * 5)
    labels = sample.labels.copy()
    for node in sample.contradicted(rule):
        fit = learn_dfa(replace(sample, labels=labels)).program
        candidates.offer([fit] if fit else [])
        labels[node] ^= 1
    candidates.offer([rule])
    rows = [
        {
            "states": states,
            "errors": errors,
            "automaton_bits": automaton_bits(states, len(sample.alphabet), sample.classes),
            "error_bits": error_bits(errors, len(sample), sample.classes),
        }
        for states, errors in candidates.fewest_errors().items()
    ]
    table = pd.DataFrame(rows)
    return table[table["errors"] == table["errors"].cummin()].drop_duplicates("errors")
