"""FLaRe's seven regular languages, and samples drawn as Butoi et al. (2025) describe.

A fair coin gives each word's label. A positive word has a uniform length, among those that the
language has. It is a walk on the automaton that picks evenly among the moves that can still lead to
acceptance, and stopping where it may, given that length. A negative word is either uniform or a
positive one after some edits, drawn again until it is outside the language.
"""

import random
from pathlib import Path

import numpy as np

from lengen_core.files import write_atomic
from lengen_core.languages import DFA
from lengen_core.languages.benchmarks import BENCHMARKS
from lengen_core.specs import parse_automaton

Example = tuple[list[str], bool]
TRAINING, TEST = (10_000, 40), (5_010, 500)
"""How many words each set has, and the greatest length."""
LANGUAGES: dict[str, DFA] = {
    name.removeprefix("flare/"): parse_automaton(f"task:{name}")
    for name in BENCHMARKS
    if name.startswith("flare/")
}


def examples(language: DFA, count: int, longest: int, seed: int) -> list[Example]:
    """`count` labelled words of a minimal automaton. As in the benchmark, words may repeat."""
    rng, symbols = random.Random(seed), range(len(language.alphabet))
    table = np.array(language.transitions)
    live = ~np.isin(table, list(language.dead_states()))
    choices = np.maximum(live.sum(1) + language.accepting, 1)
    ends = np.array(language.accepting) / choices  # the chance of stopping after so many steps
    lengths, odds = [0] * language.accepting[0], []
    for length in range(1, longest + 1):
        odds.append(ends[table].cumsum(1).tolist())
        ends = ends[table].sum(1) / choices
        ends /= ends.max() or 1
        lengths += [length] * bool(ends[0])

    def positive() -> list[int]:
        state, word = 0, []
        for left in reversed(range(rng.choice(lengths))):
            word += rng.choices(symbols, cum_weights=odds[left][state])
            state = language.transitions[state][word[-1]]
        return word

    def edited(word: list[int]) -> list[int]:
        kind = rng.choice(["insert"] * (len(word) < longest) + ["replace", "delete"] * bool(word))
        at = rng.randrange(len(word) + (kind == "insert"))
        if kind == "insert":
            word.insert(at, rng.choice(symbols))
        elif kind == "replace":
            word[at] = rng.choice([symbol for symbol in symbols if symbol != word[at]])
        else:
            del word[at]
        return edited(word) if rng.random() < 0.5 else word

    def draw(label: bool) -> Example:
        while True:
            if label:
                word = positive()
            elif rng.random() < 0.5:
                word = edited(positive())
            else:
                word = rng.choices(symbols, k=rng.randint(0, longest))
            if language.accepts(spelt := [language.alphabet[a] for a in word]) == label:
                return spelt, label

    return [draw(rng.random() < 0.5) for _ in range(count)]


def write_folder(folder: Path, labelled: list[Example]) -> Path:
    """Write words in the benchmark's layout."""
    write_atomic(folder / "main.tok", "".join(" ".join(word) + "\n" for word, _ in labelled))
    write_atomic(folder / "labels.txt", "".join(f"{label:d}\n" for _, label in labelled))
    return folder
