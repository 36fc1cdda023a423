import json
import shlex
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from lengen_core import cli
from lengen_core.rnn.network import GATES, Network

KINDS = ("elman", "relu", "gru", "lstm")


def _random_network(kind, hidden, seed, scale=1.0, logits=1):
    random, cell = np.random.default_rng(seed), "elman" if kind == "relu" else kind
    rows = GATES[cell] * hidden

    def draw(*shape):
        return (scale * random.normal(size=shape) / hidden**0.5).astype(np.float32)

    return Network(
        cell,
        ("0", "1"),
        random.normal(size=(2, 3)).astype(np.float32),
        *(draw(rows, 3), draw(rows, hidden), draw(rows), draw(rows)),
        *(draw(logits, hidden), draw(logits)),
        np.zeros(2 * hidden if cell == "lstm" else hidden, np.float32),
        "relu" if kind == "relu" else "tanh",
    )


def _built_network(dfa, kind="elman", gain=6.0, noise=0.0, seed=0):
    """A unit for each transition, on just after it is taken. It is right if the gain is large."""
    symbols, targets = len(dfa.alphabet), np.ravel(dfa.transitions)
    size, off = len(targets), 0.0 if kind == "relu" else -1.0
    on = np.tanh(1) if kind == "lstm" else 1.0
    off *= on
    follows = (np.arange(size)[:, None] // symbols == targets) / (on - off)
    reads = 1.0 * (np.arange(size)[:, None] % symbols == np.arange(symbols))
    gain, threshold = (1.0, 1.0) if kind == "relu" else (gain, 1.5)
    parts = [gain * reads, gain * follows, -gain * (threshold + off * follows.sum(axis=1))]
    biases = {"gru": (4, -4, None), "lstm": (4, -4, None, 4)}.get(kind, (None,))
    w_ih, w_hh, bias = (
        np.concatenate([part if b is None else 0 * part + b * (part.ndim == 1) for b in biases])
        for part in parts
    )
    head = np.where(np.array(dfa.accepting)[targets], 1.0, -1.0)
    start = np.where(np.arange(size) == np.flatnonzero(targets == 0)[0], on, off)
    random = np.random.default_rng(seed)

    def shaken(array):
        return (array + noise * random.normal(size=array.shape)).astype(np.float32)

    return replace(
        _random_network(kind, size, 0),
        alphabet=dfa.alphabet,
        inputs=np.eye(symbols, dtype=np.float32),
        weight_ih=shaken(w_ih),
        weight_hh=shaken(w_hh),
        bias_ih=shaken(bias),
        bias_hh=np.zeros(len(bias), np.float32),
        head_weight=head[None].astype(np.float32),
        head_bias=np.array([-off * head.sum()], np.float32),
        start=np.tile(start, 2 if kind == "lstm" else 1).astype(np.float32),
    )


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def random_network():
    return _random_network


@pytest.fixture(scope="session")
def built_network():
    return _built_network


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def shorter_listing(monkeypatch):
    """A refuted model is not listed for seconds on end, unless a test undoes this."""
    monkeypatch.setattr("lengen_core.certificates.portfolio._LISTING", 1e-3)


@pytest.fixture(scope="session")
def compiled_proof():
    """The compiled prover on its own: its checked certificate, or None."""
    from lengen_core.certificates import Certificate
    from lengen_core.certificates.budget import Budget, Stage, interleave
    from lengen_core.certificates.prover.compiled import search
    from lengen_core.certificates.question import Subject

    def prove(network, claim, min_length=1, capped=True, effort=2):
        budget, style = Budget(effort, 600), search.Style(capped, 0.015)
        stage = Stage(search.prove(Subject(network, claim, min_length), budget, style))
        return next((x for x in interleave([stage], budget) if isinstance(x, Certificate)), None)

    return prove


@pytest.fixture
def shorter_reading(monkeypatch):
    """The same reading of a module, at smaller lengths."""
    from lengen_core.rnn.reading.graphs import calls, folding, reader

    monkeypatch.setattr(calls, "FUSED", (77, 640))
    for part in (folding, reader):
        monkeypatch.setattr(part, "FURTHER", (11,))
    for part in (calls, reader):
        monkeypatch.setattr(part, "LOOPED", (120,))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in `tmp_path`: its exit status, and its JSON or else all it printed."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["lengen", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        out, err = capsys.readouterr()
        if stop.value.code == 2:
            assert not out and err.count("\n") == 1
        return stop.value.code, json.loads(out) if "--json" in line and out else out + err

    return command
