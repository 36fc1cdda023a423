"""A live PyTorch module as a model that can be run, and as a `Network` if it is one.

A module's tensors do not say what its `forward` does with them, so only a trace makes a `Network`
of it. A container has no `forward`, and is read as it stands.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import nn

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet, braced, sorted_alphabet, union
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.adapters import Encoded, Looped, TimeFirst, has_steps
from lengen_core.rnn.reading.black_box import BlackBox, evaluating
from lengen_core.rnn.reading.graphs.calls import CallLog
from lengen_core.rnn.reading.graphs.reader import read_plain
from lengen_core.rnn.reading.graphs.terms import Unreadable
from lengen_core.rnn.reading.settings import is_threshold, require_heeded
from lengen_core.rnn.reading.weights import Numbers, from_state_dict, input_vectors, start_state

_CONTAINERS = (nn.ModuleDict, nn.ModuleList)
_PLAIN = {*_CONTAINERS, nn.Sequential, nn.Identity, nn.Dropout, nn.Embedding, nn.Linear}
_PLAIN |= {nn.RNN, nn.GRU, nn.LSTM, nn.RNNCell, nn.GRUCell, nn.LSTMCell}


def read_module(
    module: nn.Module,
    alphabet: Iterable[str] | None = None,
    *,
    symbols: Iterable[str] | None = None,
    bos: str | None = None,
    eos: str | None = None,
    threshold: float | None = None,
    start: Numbers | None = None,
    inputs: Numbers | None = None,
    batch_first: bool = True,
) -> Network | BlackBox:
    """Say how any module is run on words over `alphabet`. `verify` and `check` take the result.

    `forward` is given symbol numbers (batch, time), by their places in `symbols` or else in the
    alphabet. If it cannot take those, it is given one-hot vectors, or the values `inputs`. Without
    `batch_first` it is given (time, batch). A lone output accepts above `threshold`. `start` is for
    an `nn.ModuleDict`, since a `forward` chooses its own. `bos` and `eos` are as for `verify`.
    """
    if not isinstance(module, nn.Module):
        raise InputError(f"expected a torch.nn.Module, not a {type(module).__name__}")
    module, letters = unwrapped(module), as_alphabet(alphabet)
    fed = union(letters, tuple(filter(None, (bos, eos))))
    order = None if symbols is None else as_alphabet(symbols)
    if type(module) in _CONTAINERS:
        if order is None:
            _require_sorted(fed)
        return _read_container(module, fed, order, start, inputs, threshold)
    ways = [
        way if batch_first else TimeFirst(way) for way in _ways_to_run(module, order or fed, inputs)
    ]
    runnable = next(filter(_runs, ways), ways[0])
    box = BlackBox(runnable, letters, order, (bos, eos), threshold)
    if start is not None:
        _require_start(module, _as_network(box), start)
    return box


def from_module(
    module: nn.Module,
    alphabet: Iterable[str] | None = None,
    *,
    symbols: Iterable[str] | None = None,
    start: Numbers | None = None,
    inputs: Numbers | None = None,
    batch_first: bool = True,
) -> Network:
    """A live module as a `Network`, if its trace shows one recurrent layer and a linear head.

    A plain `nn.ModuleDict` has no `forward` and is read as it stands, if it holds no other kind of
    layer. The symbols are in sorted order by default. Other options are as for `read_module`.
    """
    letters = sorted_alphabet(as_alphabet(alphabet))
    model = read_module(
        module, letters, symbols=symbols, start=start, inputs=inputs, batch_first=batch_first
    )
    return model if isinstance(model, Network) else _as_network(model)


def recognised(model: Network | BlackBox) -> Network | BlackBox:
    """The `Network` that a module's trace shows, which is far quicker to prove; or the same."""
    if isinstance(model, Network) or isinstance(model.model, Network):
        return model
    layers = [m for m in model.model.modules() if isinstance(m, nn.RNNBase | nn.RNNCellBase)]
    if len(layers) == 1 and getattr(layers[0], "num_layers", 1) == 1:  # or spare the tracing
        with suppress(Unreadable):
            network = read_plain(model)
            if model.order_in_doubt:
                _require_sorted(network.alphabet)
            return network
    return model


def require_heeded_by(
    module: nn.Module, model: Network | BlackBox, settings: Mapping[str, Any], **given: bool
) -> None:
    """Refuse the settings of a checkpoint that the module, read as `model`, does not bear out."""
    parts, elman = list(module.modules()), nonlinearities(module)

    def uses(key: str, function: str) -> bool:
        if elman and "nonlin" in key:
            return function in elman
        with CallLog() as log:
            if isinstance(model, BlackBox):
                model.run(np.zeros((1, 4), np.int64))
        called = {name.replace("_", "").removesuffix("cell") for name, _ in log.totals}
        return function in {*elman, *called, *["tanh"] * bool(called & {"gru", "lstm"})}

    names = {type(part).__name__.lower().removesuffix("cell") for part in parts}
    agreed = {
        name
        for name, value in settings.items()
        if isinstance(value, int | float | str) and "nonlin" not in name
        if _attribute(parts, name.rpartition(".")[2]) == {value} and not is_threshold(name)
    }
    rest = {name: value for name, value in settings.items() if name not in agreed}
    require_heeded(rest, names | ({"elman"} if elman else set()), uses, **given)


def _attribute(parts: list[nn.Module], name: str) -> set[object]:
    found = (vars(part).get(name) for part in parts)
    return {value for value in found if isinstance(value, int | float | str)}


def unwrapped(module: nn.Module) -> nn.Module:
    """The module inside `nn.DataParallel` or `torch.compile`."""
    parallel = isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel)
    inner = module._modules.get("module" if parallel else "_orig_mod")
    return module if inner is None else unwrapped(inner)


def nonlinearities(module: nn.Module) -> list[str]:
    """Of each Elman layer. An `nn.RNN` runs by its `mode`, whatever its `nonlinearity` says."""
    return [
        part.mode.removeprefix("RNN_").lower() if isinstance(part, nn.RNN) else part.nonlinearity
        for part in module.modules()
        if isinstance(part, nn.RNN | nn.RNNCell)
    ]


def _ways_to_run(module: nn.Module, order: Alphabet, inputs: Numbers | None) -> Iterator[nn.Module]:
    if has_steps(module) and type(module).forward is nn.Module.forward:
        module = Looped(module)
    if inputs is None:
        yield module
        yield Encoded(module, torch.eye(len(order)))
    try:
        values = torch.tensor(input_vectors(order, None, 1, inputs))
    except InputError:
        if inputs is None:
            return
        raise
    yield from (Encoded(module, values), Encoded(module, values[:, 0]))


def _runs(module: nn.Module) -> bool:
    device = next((tensor.device for tensor in module.parameters()), None)
    with suppress(Exception), evaluating(module):  # the module's own code
        for length in (7, 4):
            module(torch.zeros(3, length, dtype=torch.long, device=device))
        return True
    return False


def _as_network(box: BlackBox) -> Network:
    try:
        return read_plain(box)
    except Unreadable as fault:
        raise InputError(
            f"{box.name} is not shown to be a plain network, as {fault}; verify takes it as it is"
        ) from None


def _require_start(module: nn.Module, network: Network, start: Numbers) -> None:
    tensors = {name: value.cpu().numpy() for name, value in module.state_dict().items()}
    if not np.array_equal(start_state(tensors, start, len(network.start)), network.start):
        raise InputError(f"{type(module).__name__}.forward starts from another state than --start")


def _require_sorted(symbols: Alphabet) -> None:
    """A plain network's symbols are sorted, and a module's follow the language. It is both."""
    if symbols != sorted_alphabet(symbols):
        raise InputError(
            f"the module's symbols may be numbered in the language's order, {braced(symbols)}, or "
            "sorted; say which with read_module(module, alphabet, symbols=...)"
        )


def _read_container(
    module: nn.Module,
    alphabet: Alphabet,
    symbols: Alphabet | None,
    start: Numbers | None,
    inputs: Numbers | None,
    threshold: float | None,
) -> Network:
    """With no `forward` to trace, a step that has no weights would be lost, so none is allowed."""
    for name, part in module.named_modules():
        if type(part) not in _PLAIN:
            raise InputError(f"cannot model {name}, a {type(part).__name__}")
        if part._forward_hooks or part._forward_pre_hooks or getattr(part, "max_norm", None):
            raise InputError(f"cannot model {name or 'the module'}, which has a hook or a max_norm")
    linear = [name for name, part in module.named_modules() if isinstance(part, nn.Linear)]
    if len(linear) != 1:
        raise InputError(f"expected one nn.Linear, the head, and found {len(linear)}")
    return from_state_dict(
        module.state_dict(),
        alphabet,
        symbols=symbols,
        nonlinearity=(*nonlinearities(module), "tanh")[0],
        start=start,
        inputs=inputs,
        table="embedding" if any(isinstance(m, nn.Embedding) for m in module.modules()) else None,
        threshold=threshold,
        head=f"{linear[0]}.weight",
    )
