"""Automata on disk: DOT as AALpy writes it, AT&T text, and JSON. The extension tells which.

A file may leave transitions out; they go to a rejecting dead state. A new format is a module
beside this one, and its entry in `FORMATS`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.languages.alphabets import as_alphabet
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats.att import from_att, to_att
from lengen_core.languages.formats.dot import from_dot, to_dot
from lengen_core.languages.formats.json import from_json, to_json
from lengen_core.languages.formats.text import FilePath, in_file, read_text


class Format(NamedTuple):
    """`read` takes the text, the labels that are known to be symbols, and `openfst`."""

    read: Callable[[str, set[str], bool], Automaton]
    write: Callable[[Any], str]


FORMATS = {
    ".dot": Format(from_dot, to_dot),
    ".gv": Format(from_dot, to_dot),
    ".att": Format(from_att, to_att),
    ".json": Format(lambda text, known, openfst: from_json(text), to_json),
}


def read_automaton(
    path: FilePath,
    alphabet: Iterable[str] | None = None,
    *,
    openfst: bool = False,
    outputs: Sequence[str] | None = None,
) -> Automaton:
    """Read a `.dot`, `.att` or `.json` file as a complete automaton, not yet minimised.

    It is a `DFA` unless the file has several classes or null outputs. A label that `alphabet` names
    is a symbol, whatever it looks like. With `openfst` the file is AT&T text or a drawing in which
    the label 0 is the empty word. `outputs` are those of a Mealy machine's drawing, from class 0
    up, if they are not numbers.
    """
    symbols = None if alphabet is None else as_alphabet(alphabet)
    other = openfst and Path(path).suffix.lower() not in FORMATS
    read, text = FORMATS[".att"].read if other else _format(path).read, read_text(path)
    if outputs is not None:
        read = partial(from_dot, outputs=outputs)
    with in_file(path):
        automaton = read(text, set(symbols or ()), openfst)
        return automaton.over(symbols or automaton.alphabet)


def write_automaton(dfa: Automaton, path: FilePath) -> None:
    """Write a `.dot`, `.att` or `.json` file. Only the last can hold several classes, or nulls."""
    write = _format(path).write
    if write is not to_json and not isinstance(dfa, DFA):
        raise InputError(f"{path}: an automaton with several classes needs a .json file")
    write_atomic(path, write(dfa))


def is_learned(path: Path, alphabet: Iterable[str] | None = None) -> bool:
    """Whether a file is, byte for byte, a minimal automaton as `learn` and `solve` write it.

    DOT and AT&T do not keep the symbols' order, so it is their natural one or that of `alphabet`.
    """
    write, content = _format(path).write, path.read_bytes()
    orders = (read_automaton(path, order).minimise() for order in (None, alphabet))
    return any(write(automaton).encode() == content for automaton in orders)


def _format(path: FilePath) -> Format:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"{path}: an automaton's file ends in {', '.join(FORMATS)}")
    return FORMATS[suffix]
