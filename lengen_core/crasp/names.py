"""The C-RASP program that a string names."""

import os
from collections.abc import Iterable

from lengen_core.crasp.classes.one_layer import OneLayer
from lengen_core.crasp.classes.two_layer import TwoLayer
from lengen_core.crasp.syntax import read_program
from lengen_core.crasp.witness import CRasp
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import as_alphabet
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.formats.text import in_file
from lengen_core.languages.names import as_automaton, names_program


def as_program_or_automaton(
    language: object, alphabet: Iterable[str] | None = None
) -> CRasp | Automaton:
    """Either as it is, or what a string or a path names."""
    if isinstance(language, CRasp):
        return language
    if not isinstance(language, str | os.PathLike | Automaton):
        wanted = "a C-RASP program, an automaton or the name of one is needed here"
        raise InputError(f"{wanted}, not a {type(language).__name__}")
    if isinstance(language, Automaton) or not names_program(text := os.fspath(language)):
        return as_automaton(language, alphabet)
    program: CRasp
    if text.startswith(("crasp1:", "crasp2:")):
        with in_file(text):
            program = (OneLayer if text.startswith("crasp1:") else TwoLayer).parse(text)
    else:
        program = read_program(text)
    own = program.to_program().alphabet
    if alphabet is not None and set(as_alphabet(alphabet)) != set(own):
        raise InputError(f"{text}: the program's alphabet is {{{', '.join(own)}}}")
    return program
