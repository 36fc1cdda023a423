"""Automata on disk: DOT as AALpy writes it, AT&T text, and JSON. The extension tells which.

A file may leave transitions out; they go to a rejecting dead state.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.automaton_att import from_att, to_att
from lengen_core.languages.automaton_dot import from_dot, to_dot
from lengen_core.languages.automaton_json import from_json, to_json
from lengen_core.languages.dfa import DFA
from lengen_core.languages.text import FilePath, in_file, read_text

FORMATS: dict[str, tuple[Callable[[str], Automaton], Callable[[Any], str]]] = {
    ".dot": (from_dot, to_dot),
    ".gv": (from_dot, to_dot),
    ".att": (from_att, to_att),
    ".json": (from_json, to_json),
}


def read_automaton(path: FilePath, *, openfst: bool = False) -> Automaton:
    """Read a `.dot`, `.att` or `.json` file as a complete automaton, not yet minimised.

    With `openfst` the file is AT&T text in which the label 0 is the empty word, not a symbol.
    """
    read = (lambda text: from_att(text, openfst=True)) if openfst else _format(path)[0]
    text = read_text(path)
    with in_file(path):
        return read(text)


def write_automaton(dfa: Automaton, path: FilePath) -> None:
    """Write a `.dot`, `.att` or `.json` file. Only the last can hold several classes, or nulls."""
    write = _format(path)[1]
    if write is not to_json and not isinstance(dfa, DFA):
        raise InputError(f"{path}: an automaton with several classes needs a .json file")
    write_atomic(path, write(dfa))


def _format(path: FilePath) -> tuple[Callable[[str], Automaton], Callable[[Any], str]]:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"{path}: an automaton's file ends in {', '.join(FORMATS)}")
    return FORMATS[suffix]
