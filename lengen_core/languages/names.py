"""The automaton or grammar that a string names. `lengen_core.specs` adds C-RASP programs."""

import os
from collections.abc import Iterable
from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.benchmarks import benchmark
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats.automata import FORMATS, read_automaton
from lengen_core.languages.formats.text import in_file
from lengen_core.languages.grammar import Grammar, read_grammar
from lengen_core.languages.regex import from_regex
from lengen_core.languages.regular import contains, tomita

SUFFIXES = (*FORMATS, ".cfg", ".crasp")
EXPRESSIONS = ("contains:", "regex:", "tomita:", "task:")
"""How the name of an automaton that needs no file begins."""


def parse_name(text: str, alphabet: Iterable[str] | None = None) -> Automaton | Grammar:
    """What any name but that of a program stands for."""
    kind, _, rest = text.partition(":")
    if text.startswith(EXPRESSIONS):
        with in_file(text):
            if kind in ("contains", "regex"):
                return (contains if kind == "contains" else from_regex)(rest, alphabet)
            if kind == "tomita" and not (rest.isdecimal() and len(rest) < 10):
                raise InputError("Tomita's languages are numbered 1 to 7")
            found = tomita(int(rest)) if kind == "tomita" else benchmark(rest)
            return found if alphabet is None else found.over(alphabet)
    if text.startswith("mealy:"):
        return read_automaton(file_in(text), alphabet, outputs=rest.partition(":")[0].split(","))
    if (suffix := Path(text).suffix.lower()) == ".cfg":
        return read_grammar(text, alphabet)
    if (openfst := text.startswith("openfst:")) or suffix in FORMATS:
        return read_automaton(file_in(text), alphabet, openfst=openfst)
    raise InputError(
        f"{text}: not a language; write contains:111, regex:(01)*, tomita:4, task:S3, "
        f"crasp1:a=2,b=1,d=0, crasp2:3@1/2,-1@2/3,z=1, or a file that ends in {', '.join(SUFFIXES)}"
    )


def file_in(text: str) -> str:
    """The path in a language's name, without what says how it is read."""
    return text.split(":", 2)[-1] if text.startswith("mealy:") else text.removeprefix("openfst:")


def names_program(text: str) -> bool:
    """Whether a name is that of a C-RASP program."""
    is_file = Path(text).suffix.lower() == ".crasp" and not text.startswith(EXPRESSIONS)
    return is_file or text.startswith(("crasp1:", "crasp2:"))


def as_automaton(language: object, alphabet: Iterable[str] | None = None) -> Automaton:
    """An automaton as it is, or the minimal one that a string or a path names."""
    if isinstance(language, Automaton):
        return language if alphabet is None else language.over(alphabet)
    if not isinstance(language, str | os.PathLike):
        raise InputError(
            'a finite automaton is needed here, or its name such as "contains:111", '
            f"not a {type(language).__name__}"
        )
    text = os.fspath(language)
    if names_program(text) or not isinstance(found := parse_name(text, alphabet), Automaton):
        raise InputError(f"{text}: a finite automaton is needed here")
    return found.minimise()


def as_dfa(language: object, alphabet: Iterable[str] | None = None) -> DFA:
    """`as_automaton`, where every word must be accepted or rejected."""
    found = as_automaton(language, alphabet)
    if not set(found.outputs) <= {0, 1}:
        place = "" if isinstance(language, Automaton) else f"{language}: "
        raise InputError(f"{place}a finite automaton with two classes and no null is needed here")
    return DFA(found.alphabet, found.transitions, tuple(map(bool, found.outputs)))
