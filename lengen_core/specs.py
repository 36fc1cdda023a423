"""A LANGUAGE string, as the command line and the notebooks take it, to the language it names."""

from collections.abc import Iterable
from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.languages import (
    DFA,
    Automaton,
    Language,
    contains,
    from_regex,
    read_automaton,
    read_grammar,
    tomita,
)
from lengen_core.languages.alphabets import Alphabet, as_alphabet
from lengen_core.languages.formats.automata import FORMATS
from lengen_core.languages.formats.text import in_file
from lengen_core.languages.specification import Task

OPENFST = "openfst:"


def parse_language(text: str, alphabet: Iterable[str] | None = None) -> Task:
    """The automaton, grammar or program that `text` names.

    `text` is `contains:111`, `regex:(01)*`, `tomita:4`, `crasp1:a=2,b=1,d=0`,
    `crasp2:3@1/2,-1@2/3,z=1`, or a `.dot`, `.att`, `.json`, `.cfg` or `.crasp` file. In
    `openfst:FILE.att` the label 0 is the empty word. The alphabet defaults to a file's own symbols,
    and otherwise to 01.
    """
    symbols = None if alphabet is None else as_alphabet(alphabet)
    kind, colon, rest = text.partition(":")
    suffix = Path(text).suffix.lower()
    if colon and kind in ("contains", "regex", "tomita"):
        with in_file(text):
            if kind != "tomita":
                return (contains if kind == "contains" else from_regex)(rest, symbols)
            if not rest.isdecimal() or len(rest) > 9:
                raise InputError("Tomita's languages are numbered 1 to 7")
            return tomita(int(rest)).over(symbols or "01")
    if (colon and kind in ("crasp1", "crasp2")) or suffix == ".crasp":
        return _program(text, symbols)
    if suffix == ".cfg":
        return read_grammar(text, symbols)
    if (openfst := text.startswith(OPENFST)) or suffix in FORMATS:
        return read_automaton(text.removeprefix(OPENFST), symbols, openfst=openfst)
    raise InputError(
        f"{text}: not a language; write contains:111, regex:(01)*, tomita:4, crasp1:a=2,b=1,d=0, "
        "crasp2:3@1/2,-1@2/3,z=1, or a .dot, .att, .json, .cfg or .crasp file"
    )


def parse_automaton(text: str, alphabet: Iterable[str] | None = None) -> DFA:
    """The minimal automaton of the regular language that `text` names."""
    language = parse_language(text, alphabet)
    if not isinstance(language, DFA):
        two = " with two classes and no null" * isinstance(language, Automaton)
        raise InputError(f"{text}: a finite automaton{two} is needed here")
    return language.minimise()


def parse_specification(text: str, alphabet: Iterable[str] | None = None) -> Task:
    """`parse_language`, with an automaton minimised."""
    language = parse_language(text, alphabet)
    return language.minimise() if isinstance(language, Automaton) else language


def alphabet_of(language: object, alphabet: Iterable[str] | None = None) -> Alphabet:
    """The symbols of a language. A function from a word to its class needs them given."""
    whole = language.to_program() if hasattr(language, "to_program") else language
    own: Alphabet | None = getattr(whole, "alphabet", None)
    if not (callable(language) or hasattr(language, "accepts") or isinstance(language, Automaton)):
        raise InputError(
            "the language must be a DFA, a grammar, a program or a function, "
            f"not a {type(language).__name__}"
        )
    if own is None and alphabet is None:
        raise InputError("a language given as a function needs an alphabet")
    symbols = as_alphabet(own if alphabet is None else alphabet)
    if own is not None and set(own) != set(symbols):
        raise InputError(f"the language's alphabet is {{{', '.join(own)}}}")
    return symbols


def _program(text: str, symbols: tuple[str, ...] | None) -> Language:
    from lengen_core.crasp import CRasp, OneLayer, TwoLayer, read_program

    program: CRasp
    if text.startswith(("crasp1:", "crasp2:")):
        with in_file(text):
            program = (OneLayer if text.startswith("crasp1:") else TwoLayer).parse(text)
    else:
        program = read_program(text)
    if symbols is not None and set(symbols) != set(own := program.to_program().alphabet):
        raise InputError(f"{text}: the program's alphabet is {{{', '.join(own)}}}")
    return program
