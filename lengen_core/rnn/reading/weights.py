"""Reading anyone's network from a PyTorch state dict.

The tensors are recognised by their shapes and by PyTorch's own suffixes, whatever the modules are
called: one recurrent layer, a linear head, and perhaps an embedding. A tensor left over means the
network computes something else, so it is refused and never ignored.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet, sorted_alphabet
from lengen_core.languages.formats.text import in_file
from lengen_core.rnn.network import GATES, Cell, Floats, Network
from lengen_core.rnn.reading.checkpoints import Checkpoint, read_checkpoint
from lengen_core.rnn.reading.settings import require_heeded, vocabulary

Numbers = str | Sequence[float] | Floats

_MARKER = r"\W*(bos|eos|sos|start|end|stop|begin|cls|sep|go)\W*|</?s>|[\^$#<>]"
_INPUT_LAYER = "emb|^enc|input|lookup|wte"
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
    nonlinearity: str | None = None,
    start: Numbers | None = None,
    inputs: Numbers | None = None,
    table: str | None = None,
    threshold: float | None = None,
    state_dict: str | None = None,
    ignore: Iterable[str] = (),
) -> Network:
    """State that a file is one recurrent layer with its head on the last state, and read it so.

    Weights cannot show a step that has none, such as pooling: for that, give `verify` the module.
    An Elman layer that lengen did not write needs its `nonlinearity`, "tanh" or "relu".

    `alphabet` is by default that which lengen recorded, or else 01. `symbols` names the one-hot
    positions or embedding rows in order (default: as the file says, or else sorted); a name outside
    the alphabet marks an unused one. `start` is the start state (default zero), as numbers or as
    names of tensors in the file, with h before c for an LSTM. `inputs` gives each symbol's value
    for a scalar input (default 0, 1). `table` says whether a square matrix before the recurrent
    layer is an "embedding" or a "linear" layer on one-hot symbols. A lone logit accepts above
    `threshold`. `state_dict` picks one of several sets of weights, and `ignore` names entries to
    leave unread. Any other entry that could change the answer is refused.
    """
    file = read_checkpoint(path, state_dict, ignore)
    return network_in(file, alphabet, symbols, nonlinearity, start, inputs, table, threshold)


def read_own(path: str | os.PathLike[str]) -> Network:
    """A network that lengen wrote, of which nothing needs stating."""
    if not (file := read_checkpoint(path)).recorded:
        raise InputError(
            f"{path}: lengen did not write this file, and weights do not show what forward does. "
            "Give the module itself, or, if it is one recurrent layer with its head straight on "
            f"the last state, lengen_core.rnn.read_network({str(path)!r}, nonlinearity=...)"
        )
    return network_in(file)


def network_in(
    file: Checkpoint,
    alphabet: Iterable[str] | None = None,
    symbols: Iterable[str] | None = None,
    nonlinearity: str | None = None,
    start: Numbers | None = None,
    inputs: Numbers | None = None,
    table: str | None = None,
    threshold: float | None = None,
) -> Network:
    """`read_network`, on a file that is open."""
    with in_file(file.path):
        letters = as_alphabet(file.recorded if alphabet is None else alphabet)
        network = from_state_dict(
            file.network_tensors(),
            letters,
            symbols=order_of_symbols(file, letters, symbols),
            nonlinearity=nonlinearity or "tanh",
            start=start,
            inputs=inputs,
            table=table,
            threshold=threshold,
        )
        if network.cell == "elman" and not (nonlinearity or file.recorded):
            raise InputError(
                "weights do not show whether an Elman layer has tanh or ReLU units; "
                "give --nonlinearity tanh or --nonlinearity relu"
            )
        require_heeded(
            file.settings,
            {network.cell, *["rnn"] * (network.cell == "elman")},
            lambda _, function: function == network.nonlinearity,
            start=start is not None,
            threshold=threshold is not None,
        )
        return network


def order_of_symbols(
    file: Checkpoint, needed: Alphabet, symbols: Iterable[str] | None
) -> Alphabet | None:
    """The order that the user gives, or else the file. None if neither does."""
    if symbols is not None:
        return as_alphabet(symbols)
    if file.recorded and not set(needed) <= set(file.recorded):
        raise InputError(
            f"the file records the symbols {', '.join(file.recorded)}, not {', '.join(needed)}; "
            "to rename them, list the new names in that order with --symbols"
        )
    order = file.recorded or vocabulary(file.settings, needed)
    require_fed(order or (), needed)
    return order


def require_fed(order: Alphabet, fed: Alphabet) -> None:
    """Refuse inputs that are named like markers and that nothing feeds."""
    if idle := [name for name in order if name not in fed and re.fullmatch(_MARKER, name.lower())]:
        raise InputError(
            f"the markers {', '.join(idle)} would not be fed; name them with --bos and --eos, "
            "or call them unused1, unused2 in --symbols"
        )


def from_state_dict(
    state: Mapping[str, Any],
    alphabet: Iterable[str] | None = None,
    *,
    symbols: Iterable[str] | None = None,
    nonlinearity: str = "tanh",
    start: Numbers | None = None,
    inputs: Numbers | None = None,
    table: str | None = None,
    threshold: float | None = None,
    head: str | None = None,
) -> Network:
    """The network in a mapping of names to tensors or arrays. Options are as for `read_network`.

    `head` is the name of the head's weight, where the caller knows it.
    """
    tensors = {str(name): _array(str(name), value) for name, value in state.items()}
    cell, layer = _take_layer(tensors)
    hidden, width = layer["weight_hh"].shape[1], layer["weight_ih"].shape[1]
    first = start_state(tensors, start, 2 * hidden if cell == "lstm" else hidden)
    head_weight, head_bias = _take_head(tensors, hidden, head)
    embedding = _take_embedding(tensors, width, hidden, table)
    if tensors:
        raise InputError(
            f"cannot model {', '.join(list(tensors)[:4])}: a plain network is an embedding, one "
            "recurrent layer and a linear head; give --module, or --start for a start state"
        )
    letters = sorted_alphabet(as_alphabet(alphabet))
    order = letters if symbols is None else as_alphabet(symbols)
    if missing := [symbol for symbol in letters if symbol not in order]:
        raise InputError(f"the order of symbols leaves out {missing[0]!r}")
    if embedding is None and width == 1 and inputs is None and symbols is None and len(order) == 1:
        raise InputError(
            f"the language has only the symbol {order[0]}, but the network's one input may be a "
            "scalar bit; give the whole --alphabet, or --inputs"
        )
    vectors = input_vectors(order, embedding, width, inputs)
    require_fed(order, letters)
    used = [row for row, symbol in enumerate(order) if symbol in letters]
    network = Network(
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
    return _above(network, threshold) if threshold else network


def _above(network: Network, threshold: float) -> Network:
    """The threshold joins the bias. A proof still allows for the roundings that the two met."""
    if len(network.head_bias) > 1 or not np.isfinite(threshold):
        raise InputError("--threshold is a finite number, for a network with one logit")
    bias = network.head_bias.astype(np.float64)
    lead = (network.hidden + 4) * 2.0**-23 * (abs(bias[0]) + abs(threshold))
    return replace(network, head_bias=bias - threshold, lead=float(lead))


def _array(name: str, value: Any) -> Floats:
    if hasattr(value, "detach") and value.is_floating_point():
        with suppress(RuntimeError):  # a tensor with no values, as on the meta device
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
            raise InputError(f"cannot model {what} ({name}) as a plain network; give --module")
    found = [match for name in tensors if (match := re.fullmatch(r"(.*)weight_hh(_l0)?", name))]
    if len(found) != 1:
        raise InputError(
            f"expected one nn.RNN, nn.GRU or nn.LSTM layer, found {len(found)}; give --module"
            + ", or pick a set of weights with --state-dict" * bool(found)
        )
    prefix, suffix = found[0][1], found[0][2] or ""
    recurrent = tensors.pop(found[0][0])
    shapes = {
        (gates * recurrent.shape[-1],): cell for cell, gates in GATES.items() if recurrent.ndim
    }
    if (rows := recurrent.shape[:-1]) not in shapes:
        raise InputError(f"{found[0][0]} has shape {recurrent.shape}, which fits no known cell")
    layer = {"weight_hh": recurrent}
    absent = [
        name for end in ("ih", "hh") if (name := f"{prefix}bias_{end}{suffix}") not in tensors
    ]
    if len(absent) == 1:
        raise InputError(f"{absent[0]} is missing, though PyTorch saves both biases; give --module")
    for part, dimensions in (("weight_ih", 2), ("bias_ih", 1), ("bias_hh", 1)):
        layer[part] = tensors.pop(f"{prefix}{part}{suffix}", np.zeros(rows, np.float32))
        if layer[part].ndim != dimensions or layer[part].shape[:1] != rows:
            raise InputError(f"{prefix}{part}{suffix} is missing or does not have {rows[0]} rows")
    return cast(Cell, shapes[rows]), layer


def start_state(tensors: dict[str, Floats], start: Numbers | None, size: int) -> Floats:
    """What the option `start` says. The tensors that it names are taken out."""
    if start is None or (isinstance(start, str) and start == "zero"):
        return np.zeros(size, np.float32)
    names = start.replace(",", " ").split() if isinstance(start, str) else []
    if named := bool(names) and len(set(names) & tensors.keys()) == len(names):
        values = np.concatenate([tensors.pop(name).ravel() for name in names])
    else:
        values = _numbers("start", start, "numbers or names of the network's tensors")
    if len(values) != size and (named or len(values) != 1):
        raise InputError(f"start has {len(values)} values, and the state has {size}")
    return np.broadcast_to(values, size).copy()


def _take_head(tensors: dict[str, Floats], hidden: int, known: str | None) -> tuple[Floats, Floats]:
    heads = [
        name.removesuffix("weight")
        for name, value in tensors.items()
        if name.endswith("weight") and value.shape in ((1, hidden), (2, hidden))
        if known in (None, name)
    ]
    several = [
        name.removesuffix("weight")
        for name, value in tensors.items()
        if name.endswith("weight") and value.shape[1:] == (hidden,) and len(value) > 2
        if name == known or (known is None and f"{name.removesuffix('weight')}bias" in tensors)
    ]
    if not any(f"{h}bias" in tensors or len(tensors[f"{h}weight"]) == 1 for h in heads):
        heads = several or heads
    if len(heads) > 1:  # an embedding of two symbols can have a head's shape, but has no bias
        heads = [h for h in heads if f"{h}bias" in tensors or len(tensors[f"{h}weight"]) == 1]
    if len(heads) != 1:
        raise InputError(f"expected one linear head from {hidden} units; give --module")
    if known is None and re.search(_INPUT_LAYER, "".join(heads[0].lower().split(".")[-2:-1])):
        raise InputError(f"the head would be {heads[0]}weight, named like an input; give --module")
    weight = tensors.pop(f"{heads[0]}weight")
    bias = tensors.pop(f"{heads[0]}bias", np.zeros(len(weight), np.float32))
    if bias.shape != weight.shape[:1]:
        raise InputError(f"{heads[0]}bias has shape {bias.shape}, not ({len(weight)},)")
    return weight, bias


def _take_embedding(
    tensors: dict[str, Floats], width: int, hidden: int, table: str | None
) -> Floats | None:
    """A row for each symbol. An `nn.Linear` on one-hot symbols keeps a column for each."""
    if table not in (None, "embedding", "linear"):
        raise InputError(f"table must be embedding or linear, not {table!r}")
    found = {
        name: rows
        for name, value in tensors.items()
        if name.endswith("weight") and f"{name.removesuffix('weight')}bias" not in tensors
        if (rows := value.T if table == "linear" else value).shape[1:] == (width,)
    }
    if len(found) != 1:
        if table and not tensors:
            raise InputError(f"--table says {table}, but there is no input layer")
        return None
    ((name, rows),) = found.items()
    if table is None and len(rows) == width and not np.array_equal(rows, rows.T):
        raise InputError(
            f"{name} is square, so it may be an nn.Embedding or an nn.Linear; "
            "give --table embedding or --table linear"
        )
    if table is None and "emb" not in name.lower() and width == hidden == 1:
        raise InputError(
            f"{name} may be an nn.Embedding or a second head; give --table embedding, or --module"
        )
    del tensors[name]
    return np.ascontiguousarray(rows)


def input_vectors(
    order: Alphabet, embedding: Floats | None, width: int, inputs: Numbers | None
) -> Floats:
    """What is fed for each symbol: its embedding, a one-hot vector or one number."""
    scalar = embedding is None and width == 1
    numerals = all(re.fullmatch(r"[-+]?[\d.]+", name) for name in order)
    if scalar and inputs is None and numerals and set(order) - {"0", "1"}:
        raise InputError(
            f"the symbols {', '.join(order)} may be fed as their values; give --inputs"
        )
    if inputs is not None and not scalar:
        raise InputError("--inputs is for a network that is fed one number per symbol")
    if inputs is not None:
        vectors, what = _numbers("inputs", inputs, "numbers")[:, None], "input values"
    elif scalar and len(order) > 1:
        vectors, what = np.array([[0], [1]], np.float32), "input values (see --inputs)"
    elif embedding is None:
        vectors, what = np.eye(width, dtype=np.float32), "one-hot inputs"
    else:
        vectors, what = embedding, "embedding rows"
    if len(vectors) != len(order):
        raise InputError(
            f"the network has {len(vectors)} {what} for the {len(order)} symbols "
            f"{', '.join(order)}; give the whole --alphabet, or name each input in order with "
            "--symbols, as in pad,0,1"
        )
    return vectors


def _numbers(option: str, given: Numbers, expected: str) -> Floats:
    try:
        parts = given.replace(",", " ").split() if isinstance(given, str) else given
        values = np.asarray(parts, np.float32).ravel()
    except (TypeError, ValueError):
        raise InputError(f"{option} must be {expected}, not {given!r}") from None
    return _array(option, values)
