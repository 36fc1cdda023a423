"""Reading anyone's network from a PyTorch state dict.

The tensors are recognised by their shapes and by PyTorch's own suffixes, whatever the modules are
called: one recurrent layer, a linear head, and perhaps an embedding. A tensor left over means the
network computes something else, so it is refused and never ignored.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet, sorted_alphabet
from lengen_core.languages.text import in_file
from lengen_core.rnn.network import GATES, Cell, Floats, Network

Numbers = str | Sequence[float] | Floats

_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model")
_BOOKKEEPING = re.compile(
    r"(^|_)(optim[a-z]*|opt|scheduler|schedulers|scaler|rng|random|callbacks|loops|ema|epoch|step|lr"
    r"|loss|losses|acc|accuracy|metric|metrics|score|history)($|_)",
    re.IGNORECASE,
)
"""The entries of a checkpoint that cannot be part of the network."""
_UNSUPPORTED = {
    r"weight_hh_l\d+_reverse$": "a bidirectional layer",
    r"weight_hh_l[1-9]\d*$": "a second recurrent layer",
    r"weight_hr_l\d+$": "an LSTM projection",
}


def read_network(
    path: str | os.PathLike[str],
    alphabet: Iterable[str] | None = None,
    *,
    symbols: Iterable[str] | None = None,
    nonlinearity: str = "tanh",
    start: Numbers | None = None,
    inputs: Numbers | None = None,
) -> Network:
    """Read a `.safetensors` or `.pt` state dict as a network over `alphabet` (default 01).

    A state dict does not record the rest. `symbols` names the one-hot positions or embedding rows
    in order (default: the sorted alphabet); a name outside the alphabet marks an unused one.
    `start` is the start state (default zero), as numbers or as names of tensors in the file, with
    h before c for an LSTM. `inputs` gives each symbol's value for a scalar input (default 0, 1).
    """
    with in_file(path):
        return from_state_dict(
            _load(Path(path)),
            alphabet,
            symbols=symbols,
            nonlinearity=nonlinearity,
            start=start,
            inputs=inputs,
        )


def from_state_dict(
    state: Mapping[str, Any],
    alphabet: Iterable[str] | None = None,
    *,
    symbols: Iterable[str] | None = None,
    nonlinearity: str = "tanh",
    start: Numbers | None = None,
    inputs: Numbers | None = None,
) -> Network:
    """The network in a mapping of names to tensors or arrays. Options are as for `read_network`."""
    tensors = {str(name): _array(str(name), value) for name, value in state.items()}
    cell, layer = _take_layer(tensors)
    hidden, width = layer["weight_hh"].shape[1], layer["weight_ih"].shape[1]
    first = _take_start(tensors, start, 2 * hidden if cell == "lstm" else hidden)
    head_weight, head_bias = _take_head(tensors, hidden)
    embedding = _take_embedding(tensors, width, declared=symbols is not None)
    if tensors:
        raise InputError(
            f"cannot model {', '.join(list(tensors)[:4])}: only an embedding, one recurrent layer "
            "and a linear head are read (name a learned start state with the option start)"
        )
    letters = sorted_alphabet(as_alphabet(alphabet))
    order = letters if symbols is None else as_alphabet(symbols)
    if missing := [symbol for symbol in letters if symbol not in order]:
        raise InputError(f"the order of symbols leaves out {missing[0]!r}")
    vectors = _input_vectors(order, embedding, width, inputs)
    used = [row for row, symbol in enumerate(order) if symbol in letters]
    return Network(
        cell=cell,
        alphabet=tuple(order[row] for row in used),
        inputs=vectors[used],
        weight_ih=layer["weight_ih"],
        weight_hh=layer["weight_hh"],
        bias_ih=layer["bias_ih"],
        bias_hh=layer["bias_hh"],
        head_weight=head_weight,
        head_bias=head_bias,
        start=first,
        nonlinearity=cast(Literal["tanh", "relu"], nonlinearity),
    )


def describe(network: Network) -> str:
    """What a network was taken to be, including what a state dict does not record."""
    cell = {"elman": f"{network.nonlinearity} Elman", "gru": "GRU", "lstm": "LSTM"}[network.cell]
    vectors, order = network.inputs, ", ".join(network.alphabet)
    if vectors.shape[1] == 1:
        fed = f"symbols {order} fed as {', '.join(f'{value:g}' for value in vectors[:, 0])}"
    elif np.isin(vectors, (0, 1)).all() and (vectors.sum(axis=1) == 1).all():
        fed = f"one-hot symbols in the order {order}"
    else:
        fed = f"embedded symbols in the order {order}"
    start = "a given start state" if network.start.any() else "a zero start state"
    accepts = "a positive logit" if len(network.head_weight) == 1 else "a larger second logit"
    units = f"{network.hidden} unit{'s' * (network.hidden > 1)}"
    head = "the head straight on the last state"
    return f"{cell} network of {units}, {fed}, {start}, {head}; {accepts} accepts"


def _load(path: Path) -> Mapping[str, Any]:
    import safetensors.torch
    import torch

    with path.open("rb") as stream:
        is_safetensors = stream.read(9)[8:] == b"{"
    try:
        if is_safetensors:
            return safetensors.torch.load_file(path)
        state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # the loaders raise many kinds of error on a damaged file
        raise InputError(
            "not a whole .safetensors file or a state dict of plain tensors; "
            "save one with torch.save(model.state_dict(), path)"
        ) from None
    if not isinstance(state, Mapping):
        raise InputError(f"holds a {type(state).__name__}, not a state dict")
    keys = [key for key in _CHECKPOINT_KEYS if isinstance(state.get(key), Mapping)]
    if len(keys) != 1:
        return state
    merged = dict(state[keys[0]])
    for key, value in state.items():  # a start state, say, may be saved beside the state dict
        if key != keys[0] and not _BOOKKEEPING.search(str(key)):
            for name, tensor in _tensors(str(key), value):
                merged[f"checkpoint.{name}" if name in merged else name] = tensor
    return merged


def _tensors(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(value, "detach"):
        yield name, value
    elif isinstance(value, Mapping | list | tuple):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _tensors(f"{name}.{key}", part)


def _array(name: str, value: Any) -> Floats:
    if hasattr(value, "detach") and value.is_floating_point():
        value = value.detach().cpu().to_dense()
        value = (value if value.element_size() == 8 else value.float()).numpy()
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f":
        raise InputError(f"{name} is not a tensor of floating-point numbers")
    if value.size == 0 or not np.isfinite(value).all():
        raise InputError(f"{name} is empty or holds a value that is not finite")
    return value.copy()


def _take_layer(tensors: dict[str, Floats]) -> tuple[Cell, dict[str, Floats]]:
    for pattern, what in _UNSUPPORTED.items():
        if name := next((name for name in tensors if re.search(pattern, name)), None):
            raise InputError(f"cannot model {what} ({name})")
    found = [match for name in tensors if (match := re.fullmatch(r"(.*)weight_hh(_l0)?", name))]
    if len(found) != 1:
        raise InputError(f"expected one nn.RNN, nn.GRU or nn.LSTM layer, found {len(found)}")
    prefix, suffix = found[0][1], found[0][2] or ""
    recurrent = tensors.pop(found[0][0])
    shapes = {
        (gates * recurrent.shape[-1],): cell for cell, gates in GATES.items() if recurrent.ndim
    }
    if (rows := recurrent.shape[:-1]) not in shapes:
        raise InputError(f"{found[0][0]} has shape {recurrent.shape}, which fits no known cell")
    layer = {"weight_hh": recurrent}
    for part, dimensions in (("weight_ih", 2), ("bias_ih", 1), ("bias_hh", 1)):
        layer[part] = tensors.pop(f"{prefix}{part}{suffix}", np.zeros(rows, np.float32))
        if layer[part].ndim != dimensions or layer[part].shape[:1] != rows:
            raise InputError(f"{prefix}{part}{suffix} is missing or does not have {rows[0]} rows")
    return cast(Cell, shapes[rows]), layer


def _take_start(tensors: dict[str, Floats], start: Numbers | None, size: int) -> Floats:
    if start is None or (isinstance(start, str) and start == "zero"):
        return np.zeros(size, np.float32)
    names = start.replace(",", " ").split() if isinstance(start, str) else []
    if names and len(set(names) & tensors.keys()) == len(names):
        values = np.concatenate([tensors.pop(name).ravel() for name in names])
    else:
        values = _numbers("start", start, "numbers or names of the network's tensors")
    if len(values) not in (1, size):
        raise InputError(f"start has {len(values)} values, and the state has {size}")
    return np.broadcast_to(values, size).copy()


def _take_head(tensors: dict[str, Floats], hidden: int) -> tuple[Floats, Floats]:
    heads = [
        name.removesuffix("weight")
        for name, value in tensors.items()
        if name.endswith("weight") and value.shape in ((1, hidden), (2, hidden))
    ]
    if len(heads) > 1:  # an embedding of two symbols can have a head's shape, but has no bias
        heads = [h for h in heads if f"{h}bias" in tensors or len(tensors[f"{h}weight"]) == 1]
    if len(heads) != 1:
        raise InputError(f"expected one linear head from {hidden} units to one logit or two")
    weight = tensors.pop(f"{heads[0]}weight")
    bias = tensors.pop(f"{heads[0]}bias", np.zeros(len(weight), np.float32))
    if bias.shape != weight.shape[:1]:
        raise InputError(f"{heads[0]}bias has shape {bias.shape}, not ({len(weight)},)")
    return weight, bias


def _take_embedding(tensors: dict[str, Floats], width: int, declared: bool) -> Floats | None:
    names = [
        name
        for name, value in tensors.items()
        if name.endswith("weight")
        and value.shape[1:] == (width,)
        and f"{name.removesuffix('weight')}bias" not in tensors
    ]
    if len(names) != 1:
        return None
    if len(tensors[names[0]]) == width and not declared and "emb" not in names[0].lower():
        raise InputError(
            f"{names[0]} is square, so it may be an nn.Embedding or an nn.Linear, which cannot be "
            "modelled; if it is an embedding, name its rows with the option symbols"
        )
    return tensors.pop(names[0])


def _input_vectors(
    order: Alphabet, embedding: Floats | None, width: int, inputs: Numbers | None
) -> Floats:
    scalar = embedding is None and width == 1
    if inputs is not None and not scalar:
        raise InputError("the option inputs is for a network that is fed one number per symbol")
    if inputs is not None:
        vectors, what = _numbers("inputs", inputs, "numbers")[:, None], "input values"
    elif scalar and len(order) > 1:
        vectors, what = np.array([[0], [1]], np.float32), "input values (see the option inputs)"
    elif embedding is None:
        vectors, what = np.eye(width, dtype=np.float32), "one-hot inputs"
    else:
        vectors, what = embedding, "embedding rows"
    if len(vectors) != len(order):
        raise InputError(
            f"the network has {len(vectors)} {what} for the {len(order)} symbols "
            f"{', '.join(order)}; name each in order with the option symbols, as in pad,0,1"
        )
    return vectors


def _numbers(option: str, given: Numbers, expected: str) -> Floats:
    try:
        parts = given.replace(",", " ").split() if isinstance(given, str) else given
        values = np.asarray(parts, np.float32).ravel()
    except (TypeError, ValueError):
        raise InputError(f"{option} must be {expected}, not {given!r}") from None
    return _array(option, values)
