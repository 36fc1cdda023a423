"""The arguments that name a network and its language, and reading the two."""

import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lengen_core.deadlines import loading
from lengen_core.errors import InputError

if TYPE_CHECKING:
    from lengen_core.rnn.network import Network
    from lengen_core.rnn.reading.black_box import BlackBox
    from lengen_core.rnn.reading.checkpoints import Checkpoint

Weights = Annotated[Path, typer.Argument(help="A .safetensors or .pt state dict.")]
Language = Annotated[str, typer.Option(help="A language, such as contains:111, or a file.")]
Module = Annotated[
    str | None,
    typer.Option(help="FILE.py:FACTORY, which builds the module for WEIGHTS. It runs that code."),
]
Plain = Annotated[
    bool,
    typer.Option("--plain", help="WEIGHTS is one recurrent layer with its head on the last state."),
]
Task = Annotated[
    str, typer.Option(help="What the model says after a word: label, next-set or next-symbol.")
]
Alphabet = Annotated[str | None, typer.Option(help="The symbols, if not 01.")]
Symbols = Annotated[
    str | None,
    typer.Option(help="The one-hot positions or embedding rows in order, as 10 or pad,0,1."),
]
Nonlinearity = Annotated[str | None, typer.Option(help="Of an Elman network: tanh or relu.")]
Start = Annotated[
    str | None,
    typer.Option(help="The start state, if not zero: numbers, or names of tensors such as h0,c0."),
]
Inputs = Annotated[
    str | None, typer.Option(help="Each symbol's value, if a scalar input is not 0,1.")
]
Table = Annotated[
    str | None, typer.Option(help="What the input layer is, if square: embedding or linear.")
]
Threshold = Annotated[float | None, typer.Option(help="What a lone output must exceed to accept.")]
StateDict = Annotated[str | None, typer.Option(help="Which of several sets of weights, as ema.")]
Ignore = Annotated[
    list[str] | None, typer.Option(help="Entries of the file that change no answer, as a,b.")
]

_PADDING = r"\W*(pad|padding|unk|unknown|mask|unused|blank|_)\d*\W*"


@dataclass(frozen=True)
class Arguments:
    """What a command was told about a model and its language."""

    weights: Path
    language: str
    module: str | None
    plain: bool
    alphabet: str | None
    symbols: str | None
    nonlinearity: str | None
    start: str | None
    inputs: str | None
    table: str | None
    threshold: float | None
    state_dict: str | None
    ignore: list[str] | None
    bos: str | None
    eos: str | None

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> "Arguments":
        """From all of a command's arguments, by name."""
        return cls(*(given.get(field.name) for field in fields(cls)))  # type: ignore[arg-type]

    def read(self) -> "tuple[Network | BlackBox, Any]":
        """The model and the language.

        Without `alphabet`, the language is over the symbols that lengen recorded, if it can be.
        """
        with loading(Arguments):
            import torch  # noqa: F401

            from lengen_core.languages.alphabets import sorted_alphabet, union
            from lengen_core.languages.formats.text import in_file
            from lengen_core.rnn.reading.checkpoints import read_checkpoint
            from lengen_core.rnn.reading.weights import network_in, order_of_symbols
            from lengen_core.specs import alphabet_of, parse_specification

        if self.module and (self.plain or self.nonlinearity or self.table):
            raise InputError("--plain, --nonlinearity and --table do not go with --module")
        file = read_checkpoint(self.weights, self.state_dict, ",".join(self.ignore or ()))
        if not (file.recorded or self.module or self.plain):
            raise InputError(self._both_forms(file))
        markers, target = tuple(filter(None, (self.bos, self.eos))), None
        if self.alphabet is None and self.symbols is None and file.recorded:
            with suppress(InputError):
                recorded = sorted_alphabet(set(file.recorded) - set(markers))
                target = parse_specification(self.language, recorded)
        target = target or parse_specification(self.language, self.alphabet)
        letters = alphabet_of(target)
        fed = union(letters, markers)
        with in_file(self.weights):
            order = order_of_symbols(file, fed, self.symbols)
        if self.module:
            model = self._module(self.module, file, letters, order or fed)
        else:
            options = self.nonlinearity, self.start, self.inputs, self.table, self.threshold
            model = network_in(file, fed, order, *options)
        idle = [s for s in order or () if s not in fed and not re.fullmatch(_PADDING, s.lower())]
        if idle and self.alphabet is None:
            raise InputError(
                f"the network also reads {', '.join(idle[:8])}, and the language has only "
                f"{', '.join(letters)}; give --alphabet with the symbols that the answer must cover"
            )
        return model, target

    def _module(
        self, factory: str, file: "Checkpoint", letters: tuple[str, ...], order: tuple[str, ...]
    ) -> "Network | BlackBox":
        with loading(Arguments._module):
            from lengen_core.languages.formats.text import in_file
            from lengen_core.rnn.reading.factories import load_module
            from lengen_core.rnn.reading.modules import read_module, require_heeded_by

            built = load_module(factory, file)
        options: dict[str, Any] = {"bos": self.bos, "eos": self.eos, "inputs": self.inputs}
        options |= {"threshold": self.threshold, "start": self.start}
        model = read_module(built, letters, symbols=order, **options)
        with in_file(self.weights):
            given = {"start": self.start is not None, "threshold": self.threshold is not None}
            require_heeded_by(built, model, file.settings, **given)
        return model

    def _both_forms(self, file: "Checkpoint") -> str:
        recurrent = (t for name, t in file.network_tensors().items() if "weight_hh" in name)
        elman = any(t.shape[:1] == t.shape[1:] for t in recurrent) and not self.nonlinearity
        command = shlex.join(["lengen", *sys.argv[1:]])
        return (
            f"{self.weights}: lengen did not write this file, and weights do not show what forward "
            f"does. Run `{command} --module FILE.py:FACTORY`, or, if it is one recurrent layer "
            f"with its head straight on the last state, `{command} --plain"
            + (" --nonlinearity tanh` (or relu)" if elman else "`")
        )
