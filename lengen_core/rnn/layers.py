"""A `Network` run by PyTorch's own layers, which have the last word on what it answers."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from lengen_core.rnn.network import Network

_LAYERS: dict[str, Callable[..., nn.Module]] = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


def prefix_logits(network: Network, words: ArrayLike, dtype: torch.dtype = torch.float32) -> Tensor:
    """The head's outputs after every prefix, the empty one first: (length + 1, words, 1 or 2)."""

    def tensor(array: ArrayLike) -> Tensor:
        return torch.tensor(np.asarray(array), dtype=dtype, device="cpu")

    indices = np.asarray(words, np.int64)
    options = {"nonlinearity": network.nonlinearity} if network.cell == "elman" else {}
    # Built without values, so that the caller's random generator is not drawn from.
    layer = _LAYERS[network.cell](network.inputs.shape[1], network.hidden, device="meta", **options)
    parts = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    layer.load_state_dict({f"{p}_l0": tensor(getattr(network, p)) for p in parts}, assign=True)
    start = torch.split(tensor(network.start).repeat(1, len(indices), 1), network.hidden, -1)
    states = start[0]
    with torch.no_grad():
        if indices.shape[1]:
            state = tuple(s.contiguous() for s in start) if network.cell == "lstm" else start[0]
            states = torch.cat([states, layer(tensor(network.inputs[indices.T]), state)[0]])
        return nn.functional.linear(states, tensor(network.head_weight), tensor(network.head_bias))
