"""Is a regular language in C-RASP? The answer comes with a program or with a witness.

`in_crasp` follows the published class, whose programs read symbols only under `count`. Ours may
also test the last symbol. With that symbol fixed, every count is a count over the word before it
plus a known term. So ours can recognise L exactly when each {u : ua ∈ L} is in the published class,
and these languages together have L's automaton with the states of equal rows merged.

An automaton with several classes belongs to a class of languages if the words of each class do. Its
monoid is a subdirect product of theirs, so the same tests run on it. Where it leaves words
unconstrained, yes holds if it does with those words as one more class. No holds if the part from
which no such word can be reached fails, since all four classes are closed under quotients.
"""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count, islice

import numpy as np

from lengen_core.crasp.groups import survey
from lengen_core.crasp.program import Program
from lengen_core.crasp.refinement import Component, components, refine
from lengen_core.crasp.syntax import parse_program
from lengen_core.crasp.synthesis import write_program
from lengen_core.display import Summarised
from lengen_core.errors import InputError, warn
from lengen_core.languages.alphabets import separator
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.names import as_automaton

CLASSES = {
    "in_crasp": (
        "in C-RASP",
        "transformers without positions generalise in length on it",
        "Yang et al., arXiv 2608.13433",
    ),
    "r_trivial": (
        "R-trivial",
        "fixed-precision transformers with strict masking and no positions can express it",
        "Li and Cotterell, arXiv 2505.23623",
    ),
    "star_free": (
        "star-free",
        "finite-precision state-space models with non-negative gates can express it",
        "Sarrof et al., arXiv 2405.17394",
    ),
    "solvable": (
        "solvable",
        "transformers of constant depth, built for each length, can express it",
        "Liu et al., arXiv 2210.10749",
    ),
}
"""For each key: the class's name, what membership predicts, and the source."""
_TESTED_VALUES, _SHOWN_LINES = 1 << 23, 60


@dataclass(frozen=True)
class Witness:
    """Two states of the minimal automaton that reach each other, and that counting confuses.

    Every count that stays bounded in their component has one value in both. A long enough detour
    through the component drives any other count past all of a program's thresholds. After it, the
    program cannot tell the two states apart, and `suffix` shows that it must.
    """

    states: tuple[int, int]
    words: tuple[str, str]
    """A shortest word that leads to each."""
    suffix: str
    accepted: str
    """The first word and the suffix."""
    rejected: str
    """The second word and the suffix."""
    classes: tuple[int, int] = (1, 0)
    """The classes of those two words."""


@dataclass(frozen=True, repr=False)
class Classification(Summarised):
    """The classes of a regular language. None is left open, by a budget or by null outputs."""

    in_crasp: bool | None
    r_trivial: bool | None
    star_free: bool | None
    solvable: bool | None
    states: int
    """The size of the minimal automaton."""
    witness: Witness | None = None
    source: str | None = None
    """A program for the non-empty words. If not `in_crasp`, it needs to read the last symbol."""
    program: Program | None = None
    """The source, parsed and tested; None also if it exceeds the interpreter's limits."""
    tested_length: int = 0
    """The length of the random walks on every prefix of which the program was tested."""
    programs: dict[int, str] = field(default_factory=dict)
    """In place of `source`, for an automaton with `outputs`: a program for each class's words."""
    automaton: Automaton | None = None
    """The minimal automaton, whose states the witness names."""

    def summary(self) -> list[str]:
        """The answer, each class with what it predicts, and the evidence."""
        answer = {True: "in C-RASP", False: "not in C-RASP", None: "undecided"}[self.in_crasp]
        size = f"{self.states:,} state{'s' * (self.states > 1)}"
        lines = [f"{answer}; its minimal automaton has {size}", *verdict_lines(self)]
        if witness := self.witness:
            (p, q), (u, v) = witness.states, witness.words
            one, other = (f"has the class {number}" for number in witness.classes)
            if witness.classes == (1, 0):
                one, other = "is accepted", "is rejected"
            lines += [
                f'witness: "{u}" and "{v}" lead to states {p} and {q} of the minimal automaton, '
                "which reach each other and which no bounded count tells apart",
                f'yet "{witness.accepted}" {one} and "{witness.rejected}" {other}',
            ]
        if self.in_crasp is None:
            lines.append("the answer may turn on the unconstrained words; give each null a class")
        if self.in_crasp is False and (self.source or self.programs):
            lines.append(
                "the last symbol matters: the published class cannot read it, but our programs and "
                "a transformer that answers at that symbol can, and that is enough here"
            )
        return lines

    def listing(self) -> list[str]:
        """The program under a heading, as the command prints it."""
        if self.source is None:
            return ["each class has a program; --json lists them"] * bool(self.programs)
        tested = self.program and (
            f" of depth {self.program.depth}, right by construction on non-empty words and "
            f"tested on random walks to length {self.tested_length:,}"
        )
        long = self.source.count("\n") > _SHOWN_LINES
        text = "(too long to list here; --json has it)" if long else self.source.rstrip()
        return [f"program{tested or ''}:", text]

    def picture(self) -> object:
        """The minimal automaton."""
        return self.automaton


def verdict_lines(found: Classification | None) -> list[str]:
    """A line for each of the `CLASSES`. With nothing found, each is undecided."""
    words = {True: "yes", False: "no", None: "undecided"}
    return [
        f"{name}: {words[getattr(found, key, None)]} (yes predicts that {what}; {by})"
        for key, (name, what, by) in CLASSES.items()
    ]


def classify(language: Automaton | str, alphabet: Iterable[str] | None = None) -> Classification:
    """Decide membership in C-RASP, exactly and in polynomial time, and in the classes around it."""
    least = as_automaton(language, alphabet).minimise()
    parts = _refined(least)
    answers, constrained = _memberships(least, parts), parts
    if None in least.outputs:
        constrained = _constrained(least, parts)
        pairs = zip(answers, _memberships(least, constrained), strict=True)
        answers = [whole or (False if part is False else None) for whole, part in pairs]
    in_crasp, r_trivial, star_free, solvable = answers
    failed = [part for part in constrained if not part.separated]
    witness = _witness(least, failed) if failed else None
    found = Classification(
        in_crasp, r_trivial, star_free, solvable, least.states, witness, automaton=least
    )
    if isinstance(least, DFA):
        return _with_program(found, least, parts)
    programs = {}
    for number in sorted({int(output) for output in least.outputs if output is not None}):
        flags = tuple(output == number for output in least.outputs)
        dfa = DFA(least.alphabet, least.transitions, flags).minimise()
        if (source := _with_program(found, dfa, _refined(dfa)).source) is None:
            return found
        programs[number] = source
    return replace(found, programs=programs)


def _memberships(least: Automaton, parts: list[Component]) -> list[bool | None]:
    """Whether these components allow C-RASP, R-trivial, star-free and solvable."""
    failed = [list(part.blocks) for part in parts if not part.separated]
    acyclic = all(len(part.blocks) == 1 for part in parts)
    return [not failed, acyclic, *survey(least.transitions, failed)]


def _constrained(least: Automaton, parts: list[Component]) -> list[Component]:
    """The components from which every word has a class."""
    loose = {state for state, output in enumerate(least.outputs) if output is None}
    for part in reversed(parts):
        if any(not loose.isdisjoint((q, *least.transitions[q])) for q in part.blocks):
            loose.update(part.blocks)
    return [part for part in parts if loose.isdisjoint(part.blocks)]


def _with_program(found: Classification, dfa: DFA, parts: list[Component]) -> Classification:
    if (source := _source(dfa, parts)) is None:
        return found
    try:
        program = parse_program(source)
    except InputError as error:
        warn(f"the program is too large for the interpreter, and was not tested ({error})")
        return replace(found, source=source)
    return replace(found, source=source, program=program, tested_length=_test(program, dfa))


def _refined(dfa: Automaton) -> list[Component]:
    return [refine(dfa.transitions, states) for states in components(dfa.transitions)]


def _source(dfa: DFA, parts: list[Component]) -> str | None:
    """A program in the published class, or else one that reads the last symbol, or else None."""
    letters, legend = dfa.alphabet, ""
    if any(len(symbol) > 1 for symbol in letters):
        letters = tuple(islice(filter(str.isalpha, map(chr, count(ord("a")))), len(letters)))
        pairs = zip(letters, dfa.alphabet, strict=True)
        legend = "".join(f"# {letter!a} stands for {symbol!a}\n" for letter, symbol in pairs)
    if all(part.separated for part in parts):
        return legend + write_program(replace(dfa, alphabet=letters), parts)
    rows = dfa.transitions
    last = {row: [a for a, target in enumerate(row) if dfa.accepting[target]] for row in rows}
    if len(last) == dfa.states:
        return None
    # Both automata are numbered breadth first, so `last` lists the rows in `merged`'s order.
    merged = explore(letters, rows[0], lambda row, a: rows[row[a]], lambda row: bool(last[row]))
    parts = _refined(merged)
    if all(part.separated for part in parts):
        return legend + write_program(merged, parts, list(last.values()))
    return None


def _witness(dfa: Automaton, failed: list[Component]) -> Witness:
    part = min(failed, key=lambda part: min(part.blocks))
    sizes = Counter(part.blocks.values())
    first = min(state for state, block in part.blocks.items() if sizes[block] > 1)
    pair = sorted(q for q, block in part.blocks.items() if block == part.blocks[first])[:2]
    step, output = (lambda q, a: dfa.transitions[q][a]), dfa.outputs.__getitem__
    one, two = (dfa.explored(dfa.alphabet, state, step, output) for state in pair)
    suffix = one.distinguish(two)
    assert suffix is not None, "the states of a minimal automaton differ"
    classes = {state: int(dfa.arrays[1][dfa.run(suffix, state)]) for state in pair}
    q, p = sorted(pair, key=classes.__getitem__)
    nothing = DFA(dfa.alphabet, ((0,) * len(dfa.alphabet),), (False,))

    def reach(state: int) -> str:
        only = tuple(other == state for other in range(dfa.states))
        return DFA(dfa.alphabet, dfa.transitions, only).distinguish(nothing) or ""

    join = separator(dfa.alphabet).join
    accepted, rejected = (join(filter(None, [reach(state), suffix])) for state in (p, q))
    words = reach(p), reach(q)
    return Witness((p, q), words, suffix, accepted, rejected, (classes[p], classes[q]))


def _test(program: Program, dfa: DFA) -> int:
    """Hold the program to the automaton on random walks that seldom die, and give their length."""
    positions, rng, dead = _TESTED_VALUES // len(program.steps), random.Random(0), dfa.dead_states()
    length = max(1, min(2 * dfa.states + 32, positions))
    symbols = range(len(dfa.alphabet))
    live = [[a for a in symbols if row[a] not in dead] or symbols for row in dfa.transitions]
    codes = np.empty((max(1, min(32, positions // length)), length), np.int64)
    labels = np.empty(codes.shape, bool)
    for walk in range(len(codes)):
        state = 0
        for position in range(length):
            symbol = rng.choice(symbols if rng.random() * length < 2 else live[state])
            state = dfa.transitions[state][symbol]
            codes[walk, position] = ord(program.alphabet[symbol])
            labels[walk, position] = dfa.accepting[state]
    values = program.run(codes, np.zeros((len(codes), len(program.counters)), np.int64))
    if (values[program.output] != labels).any():
        raise AssertionError("the program disagrees with the automaton that it was written for")
    return length
