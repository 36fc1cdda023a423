"""From a program to a transformer: lay its neurons out as sublayers, and write their weights.

Each neuron has its own channel of the residual stream, which is zero until its sublayer writes it.
"""

import inspect
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from lengen_core.crasp import transformer
from lengen_core.crasp.circuit import BIAS, AffineForm, Circuit, fits_float32
from lengen_core.crasp.membership import classify
from lengen_core.crasp.names import as_program_or_automaton
from lengen_core.crasp.program import Program
from lengen_core.crasp.transformer import Transformer
from lengen_core.crasp.witness import CRasp
from lengen_core.errors import InputError
from lengen_core.files import require_replaceable, write_atomic
from lengen_core.languages.alphabets import Alphabet, as_alphabet
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.names import as_dfa

MAX_WIDTH = 8192
"""The weights take about 8 bytes times the square of the width."""

_BUILDER = '''

ALPHABET = {1!a}  # a symbol's number is its place here


def build() -> Transformer:
    """The module that the weights beside this file fit, by `load_state_dict`."""
    return Transformer({0.symbols}, {0.width}, {0.plan}, horizon={0.horizon})
'''


def program_for(
    language: object, alphabet: Iterable[str] | None = None
) -> tuple[Program, Alphabet]:
    """A program itself, or the one that `classify` gives an automaton, and its symbols in order."""
    target = as_program_or_automaton(language, alphabet)
    if isinstance(target, CRasp):
        program = target.to_program()
        symbols = program.alphabet if alphabet is None else as_alphabet(alphabet)
        return replace(program, alphabet=symbols), symbols
    name = f"{language}:" if isinstance(language, str) else "the language"
    if (found := classify(as_dfa(target))).program:
        return found.program, target.alphabet
    if found.source:
        raise InputError(f"{name} is in C-RASP, but its program is too large to compile")
    raise InputError(f"{name} is not in C-RASP; lengen classify shows why")


def compile_program(program: CRasp | Automaton | str) -> Transformer:
    """A transformer that gives the logit +1 where the program accepts a prefix, and −1 elsewhere.

    Symbols are numbered in the alphabet's order. In real numbers it is right at every length. In
    float32 it is guaranteed up to its `horizon`, with any order of summation, if attention divides
    after summing, as PyTorch's fused kernels do, and TF32 is off. A regular language stands for
    its program.
    """
    circuit = Circuit(program_for(program)[0])
    neurons, channels = circuit.neurons, {n: channel for channel, n in enumerate(circuit.used)}
    if len(channels) > MAX_WIDTH:
        raise InputError(f"the transformer needs width {len(channels):,}, over {MAX_WIDTH:,}")
    if not all(fits_float32(neurons[n].form) for n in channels):
        raise InputError(
            "a float32 weight cannot hold one of the program's numbers; use smaller ones"
        )

    def slot(neuron: int) -> tuple[tuple[int, int], str]:
        return neurons[neuron].time, neurons[neuron].kind

    stages = []
    for (_, kind), group in groupby(sorted(circuit.used[circuit.marker + 1 :], key=slot), slot):
        members = list(group)
        forms = [neurons[n].form for n in members]
        if kind == "norm":  # opposite pairs have mean zero, and the last is never zero
            forms.append({circuit.unit: 1 / 16})
            forms += [{n: -weight for n, weight in form.items()} for form in forms]
        stages.append((kind, forms, [channels[n] for n in members]))
    plan = [(kind, len(forms)) for kind, forms, _ in stages]
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        model = Transformer(circuit.marker, len(channels), plan, circuit.horizon)
        for parameter in model.parameters():
            parameter.zero_()
        model.embed.weight.fill_diagonal_(1)
        for sublayer, (_, forms, targets) in zip(model.sublayers, stages, strict=True):
            *_, read, write = (m for m in sublayer.modules() if isinstance(m, nn.Linear))
            _fill(read, forms, channels)
            write.weight[targets, range(len(targets))] = 1
        _fill(model.head, [circuit.logit], channels)
    return model.eval()


def _fill(linear: nn.Linear, forms: Sequence[AffineForm], channels: dict[int, int]) -> None:
    weights, biases = linear.weight.detach().numpy(), linear.bias.detach().numpy()
    for row, form in enumerate(forms):
        biases[row] = form.get(BIAS, 0)
        for neuron in form.keys() - {BIAS}:
            weights[row, channels[neuron]] = form[neuron]


def destinations(path: str | os.PathLike[str], *, force: bool = False) -> tuple[Path, Path]:
    """Where `save` would write. Only with `force` does it replace what it did not write."""
    weights = Path(path)
    if weights.suffix.lower() != ".safetensors":
        raise InputError(f"{path}: the weights' file ends in .safetensors")
    code = weights.with_suffix(".py")
    for target, is_own in ((weights, _is_compiled_weights), (code, _is_compiled_code)):
        require_replaceable(target, "a compiled transformer", is_own, force)
    return weights, code


def _is_compiled_weights(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "numpy") as weights:
            return set(weights.metadata() or ()) == {"alphabet", "horizon"}
    except safetensors.SafetensorError:
        return False


def _is_compiled_code(path: Path) -> bool:
    """Whether a file is as `save` wrote it, with no line added or changed but for the sizes."""
    source, form = inspect.getsource(transformer), re.escape(_BUILDER)
    form = re.escape(source) + re.sub(r"\\\{.*\\\}", ".*", form)
    return re.fullmatch(form.encode(), path.read_bytes()) is not None


def save(
    model: Transformer,
    path: str | os.PathLike[str],
    alphabet: Sequence[str],
    *,
    force: bool = False,
) -> Path:
    """Write the weights, and beside them the Python file whose `build()` they fit. Return that.

    Files of those names that it did not write are replaced only with `force`.
    """
    weights, code = destinations(path, force=force)
    about = {"alphabet": json.dumps(list(alphabet)), "horizon": str(model.horizon)}
    write_atomic(weights, safetensors.torch.save(model.state_dict(), about))
    builder = _BUILDER.format(model, tuple(alphabet))
    return write_atomic(code, inspect.getsource(transformer) + builder)
