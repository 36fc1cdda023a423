"""`lengen extract`."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lengen_core.cli.common import Json, answer
from lengen_core.cli.proofs import Bos, Eos
from lengen_core.cli.weights import (
    Alphabet,
    Arguments,
    Ignore,
    Inputs,
    Module,
    Nonlinearity,
    Plain,
    Start,
    StateDict,
    Symbols,
    Table,
    Threshold,
    Weights,
)
from lengen_core.errors import InputError
from lengen_core.files import require_replaceable

app = typer.Typer()

_MOST_SHOWN = 30


@app.command()
def extract(
    weights: Weights,
    alphabet: Alphabet = None,
    module: Module = None,
    plain: Plain = False,
    timeout: Annotated[float, typer.Option(help="Seconds in all.")] = 60,
    out: Annotated[str | None, typer.Option(help="A .json, .dot or .att file.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Save it over any file.")] = False,
    symbols: Symbols = None,
    nonlinearity: Nonlinearity = None,
    start: Start = None,
    inputs: Inputs = None,
    table: Table = None,
    threshold: Threshold = None,
    state_dict: StateDict = None,
    ignore: Ignore = None,
    bos: Bos = None,
    eos: Eos = None,
    as_json: Json = False,
) -> None:
    """Find the automaton that a model has learned, and how far the model keeps to it."""
    from lengen_core import certificates
    from lengen_core.languages.formats.automata import FORMATS, is_learned, write_automaton

    if alphabet is None and (module or plain):
        raise InputError("give --alphabet with the model's symbols, such as 01")
    arguments = Arguments.among(locals() | {"language": "contains:"})  # every word
    if out is not None:
        if Path(out).suffix.lower() not in FORMATS:
            raise InputError(f"{out}: an automaton's file ends in {', '.join(FORMATS)}")
        require_replaceable(out, "an automaton", partial(is_learned, alphabet=alphabet), force)
    with redirect_stdout(sys.stderr):
        model, everything = arguments.read()
        if out is not None and model.classes > 2 and Path(out).suffix.lower() != ".json":
            raise InputError(f"{out}: an automaton with several classes needs a .json file")
        found = certificates.extract(model, everything.alphabet, timeout=timeout, bos=bos, eos=eos)
    lines = [*found.summary(), *[str(found.automaton)] * (found.states <= _MOST_SHOWN)]
    if out is not None:
        write_automaton(found.automaton, out)
        lines.append(f"saved in {out}")
    names = "states", "sizes", "verdict", "counterexample", "right_up_to"
    fields = {name: getattr(found, name) for name in names}
    fields |= {"reason": found.verification.reason, "automaton": out, "network": str(model)}
    answer(as_json, fields, "\n".join([*lines, f"network: {model}"]))
