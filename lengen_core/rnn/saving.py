"""Writing a trained network as a PyTorch state dict in a safetensors file."""

import json
import os
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.checkpoints import FORMAT

NAMES = {
    "weight_ih": "rnn.weight_ih_l0",
    "weight_hh": "rnn.weight_hh_l0",
    "bias_ih": "rnn.bias_ih_l0",
    "bias_hh": "rnn.bias_hh_l0",
    "head_weight": "fc.weight",
    "head_bias": "fc.bias",
}


def weights_bytes(network: Network) -> bytes:
    """The state dict of `ModuleDict({"rnn": nn.RNN, nn.GRU or nn.LSTM, "fc": nn.Linear})`."""
    one_hot = np.array_equal(network.inputs, np.eye(len(network.alphabet)))
    if not one_hot or network.start.any() or network.nonlinearity != "tanh":
        raise InputError("only tanh networks with one-hot inputs and a zero start can be saved")
    tensors = {key: np.ascontiguousarray(getattr(network, name)) for name, key in NAMES.items()}
    # One key, because safetensors writes several in an order that changes from run to run.
    about = json.dumps({"format": FORMAT, "alphabet": network.alphabet})
    return save(tensors, metadata={"lengen": about})


def save_network(network: Network, path: str | os.PathLike[str]) -> Path:
    """Write `weights_bytes` atomically."""
    return write_atomic(path, weights_bytes(network))
