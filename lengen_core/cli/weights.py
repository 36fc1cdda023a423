"""The arguments that name a network and its language, and reading the two."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lengen_core.languages import DFA
    from lengen_core.rnn.network import Network

Weights = Annotated[Path, typer.Argument(help="A .safetensors or .pt state dict.")]
Language = Annotated[str, typer.Option(help="A regular language, such as contains:111, or a file.")]
Alphabet = Annotated[str | None, typer.Option(help="The symbols, if not 01.")]
Symbols = Annotated[
    str | None,
    typer.Option(help="The one-hot positions or embedding rows in order, as 10 or pad,0,1."),
]
Nonlinearity = Annotated[str, typer.Option(help="Of an Elman network: tanh or relu.")]
Start = Annotated[
    str | None,
    typer.Option(help="The start state, if not zero: numbers, or names of tensors such as h0,c0."),
]
Inputs = Annotated[
    str | None, typer.Option(help="Each symbol's value, if a scalar input is not 0,1.")
]


def read(
    weights: Path,
    language: str,
    alphabet: str | None,
    symbols: str | None,
    nonlinearity: str,
    start: str | None,
    inputs: str | None,
) -> "tuple[Network, DFA]":
    """The network and the automaton that a command's arguments name."""
    from lengen_core.rnn.weights import read_network
    from lengen_core.specs import parse_automaton

    dfa = parse_automaton(language, alphabet)
    network = read_network(
        weights,
        dfa.alphabet,
        symbols=symbols,
        nonlinearity=nonlinearity,
        start=start,
        inputs=inputs,
    )
    return network, dfa
