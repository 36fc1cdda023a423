"""A LANGUAGE string, as the command line and the notebooks take it, to the language it names."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import permutations
from typing import Any

from lengen_core.errors import InputError, warn
from lengen_core.languages import DFA, Automaton
from lengen_core.languages.alphabets import (
    BINARY,
    Alphabet,
    as_alphabet,
    braced,
    sorted_alphabet,
    union,
)
from lengen_core.languages.names import as_dfa, names_program, parse_name
from lengen_core.languages.specification import Task


def parse_language(text: str, alphabet: Iterable[str] | None = None) -> Task:
    """The automaton, grammar or program that `text` names.

    `text` is `contains:111`, `regex:(01)*`, `tomita:4`, `task:S3`, `crasp1:a=2,b=1,d=0`,
    `crasp2:3@1/2,-1@2/3,z=1`, or a `.dot`, `.att`, `.json`, `.cfg` or `.crasp` file. In
    `openfst:FILE.att` the label 0 is the empty word, and `mealy:off,on:FILE.dot` numbers a Mealy
    machine's outputs. The alphabet defaults to a file's or a task's own, and otherwise to 01.
    """
    symbols = None if alphabet is None else as_alphabet(alphabet)
    if not names_program(text):
        return parse_name(text, symbols)
    from lengen_core.crasp.names import as_program_or_automaton

    return as_program_or_automaton(text, symbols)


def parse_automaton(text: str, alphabet: Iterable[str] | None = None) -> DFA:
    """The minimal automaton of the regular language that `text` names."""
    return as_dfa(text, alphabet)


def parse_specification(text: str, alphabet: Iterable[str] | None = None) -> Task:
    """`parse_language`, with an automaton minimised."""
    language = parse_language(text, alphabet)
    return language.minimise() if isinstance(language, Automaton) else language


def as_language(language: object, alphabet: Iterable[str] | None = None) -> Any:
    """What an argument that takes a language was given: it, or what its string or path names.

    A language is an automaton, a grammar, a program, or a function from a word to its class.
    """
    if isinstance(language, str | os.PathLike):
        return parse_specification(os.fspath(language), alphabet)
    is_function = callable(language) and not hasattr(language, "state_dict")
    if not (is_function or hasattr(language, "accepts") or isinstance(language, Automaton)):
        raise InputError(
            'a language is needed here: a name such as "contains:111", an automaton, a grammar, '
            f"a program or a function of a word, not a {type(language).__name__}"
        )
    return language


def as_pair(
    first: object, second: object, alphabet: Iterable[str] | None = None
) -> tuple[Any, Any]:
    """Two languages to compare. An expression whose words depend on the alphabet is refused."""
    given = [first, second]
    left, right = (
        parse_language(one, alphabet) if isinstance(one, str) else as_language(one, alphabet)
        for one in given
    )
    pair: tuple[Any, Any] = left, right
    own = [getattr(language, "alphabet", BINARY) for language in pair]
    if set(own[0]) == set(own[1]) or not any(isinstance(one, str) for one in given):
        return pair
    names = [one if isinstance(one, str) else "the other language" for one in given]
    for this, other in permutations(range(2)):
        differs = False
        for symbols in (own[other], union(BINARY, own[other])):
            if names[this].startswith(("contains:", "regex:")):
                with suppress(InputError):  # it cannot be read over these
                    differs |= as_dfa(names[this], symbols).distinguish(pair[this]) is not None
        if differs:
            cause = f"its words depend on the alphabet, and {names[other]} has {braced(own[other])}"
            raise InputError(f"{names[this]}: {cause}; give --alphabet")
    only = zip(names, (set(a) - set(b) for a, b in permutations(own)), strict=True)
    extra = [f"only {name} has {braced(sorted_alphabet(s))}" for name, s in only if s]
    warn(f"the alphabets differ: {', and '.join(extra)}; a language has no word with other symbols")
    return pair


def alphabet_of(language: object, alphabet: Iterable[str] | None = None) -> Alphabet:
    """The symbols of a language. A function from a word to its class needs them given."""
    language = as_language(language, alphabet)
    whole = language.to_program() if hasattr(language, "to_program") else language
    own: Alphabet | None = getattr(whole, "alphabet", None)
    if own is None and alphabet is None:
        raise InputError("a language given as a function needs an alphabet")
    symbols = as_alphabet(own if alphabet is None else alphabet)
    if own is not None and set(own) != set(symbols):
        raise InputError(f"the language's alphabet is {{{', '.join(own)}}}")
    return symbols
