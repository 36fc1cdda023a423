"""A file is read as the network that was saved, or refused with the option that settles it."""

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from lengen_core import InputError, parse_language, verify
from lengen_core.languages import contains
from lengen_core.rnn import from_module, read_network, save_network
from lengen_core.rnn.reading.weights import from_state_dict

LAYERS = (nn.RNN, nn.GRU, nn.LSTM, nn.RNNCell, nn.GRUCell, nn.LSTMCell)


def latch(weight_ih=(-0.2, 5.0), **more):
    """One unit that accepts once it has read the second symbol."""
    values = {"rnn.weight_ih_l0": [weight_ih], "rnn.weight_hh_l0": [[3.0]], "fc.weight": [[1.0]]}
    values |= {"fc.bias": [-0.01]} | {name.replace("__", "."): v for name, v in more.items()}
    return {name: torch.tensor(value) for name, value in values.items()}


class Drawn:
    """A random network in a random layout, with the options that a user would have to give."""

    def __init__(self, seed):
        draw = random.Random(seed)
        torch.manual_seed(seed)
        self.feed = draw.choice(["one-hot", "scalar", "embedding", "embedding", "linear"])
        self.letters = draw.choice(["01", "ab", "abc"])
        self.order = draw.sample(self.letters, len(self.letters)) + ["pad"] * (draw.random() < 0.2)
        size, hidden = len(self.order), draw.randint(1, 4)
        width = {"one-hot": size, "scalar": 1}.get(self.feed, draw.randint(1, 4))
        layer, self.options = draw.choice(LAYERS), {}
        if layer in (nn.RNN, nn.RNNCell):
            self.options["nonlinearity"] = draw.choice(["tanh", "relu"])
        self.layer = layer(width, hidden, bias=draw.random() < 0.7, **self.options)
        self.head = nn.Linear(hidden, draw.randint(1, 2), bias=draw.random() < 0.7)
        parts = {draw.choice(["rnn", "net.core", "cell"]): self.layer}
        parts[draw.choice(["fc", "out", "head.0", "score"])] = self.head
        self.vectors = torch.eye(size)
        if self.feed == "scalar":
            self.vectors = torch.arange(size)[:, None].float()
            self.options |= {"inputs": range(size)} if size > 2 else {}
        elif self.feed != "one-hot":
            linear = self.feed == "linear"
            table = nn.Linear(size, width, bias=False) if linear else nn.Embedding(size, width)
            self.vectors = table(self.vectors if linear else torch.arange(size)).detach()
            parts[draw.choice(["embed", "embedding", "encoder", "first"])] = table
            self.options |= {"table": self.feed} if draw.random() < 0.4 else {}
        self.options |= {"symbols": self.order} if self.order != [*self.letters] else {}
        self.state = {
            f"{name}.{key}": value.to(draw.choice([torch.float32, torch.float64]))
            for name, part in draw.sample(list(parts.items()), len(parts))
            for key, value in part.state_dict().items()
        }
        self.start = torch.zeros(2 if "LSTM" in layer.__name__ else 1, 1, hidden)
        if draw.random() < 0.2:
            self.start = torch.randn_like(self.start)
            learned = dict(zip(("h0", "c0"), map(torch.clone, self.start), strict=False))
            self.state, self.options["start"] = self.state | learned, ",".join(learned)
        self.form = draw.choice(["safetensors", "pt", "state_dict", "model", "model_state_dict"])
        self.word = draw.choices(self.letters, k=8)

    def save(self, path):
        if self.form == "safetensors":
            save_file(self.state, path, {"format": "pt"})
        else:
            torch.save(
                self.state if self.form == "pt" else {self.form: self.state, "epoch": 1}, path
            )

    @torch.no_grad()
    def logits(self):
        state = tuple(self.start) if len(self.start) == 2 else self.start[0]
        for symbol in self.word:
            state = self.layer(self.vectors[[self.order.index(symbol)]], state)
            state = state[1] if isinstance(self.layer, nn.RNNBase) else state
            head = self.head(state[0] if isinstance(state, tuple) else state)[0]
            yield float(head[-1] - head[:-1].sum())


def read(path, **options):
    return read_network(path, **{"nonlinearity": "tanh"} | options)


def test_a_thousand_random_networks_are_read_right_or_refused(tmp_path):
    outcomes = Counter()
    for seed in range(1000):
        drawn = Drawn(seed)
        drawn.save(tmp_path / "weights")
        try:
            network = read_network(tmp_path / "weights", drawn.letters, **drawn.options)
        except InputError:
            assert drawn.feed in ("embedding", "linear"), seed
            outcomes["refused"] += 1
            continue
        state, logits = network.start, []
        for symbol in drawn.word:
            state = network.step(state, network.alphabet.index(symbol))
            logits.append(network.logit(state))
        assert np.allclose(logits, [*drawn.logits()], rtol=1e-4, atol=1e-5), seed
        outcomes["right"] += 1
    assert outcomes["right"] > 700 and outcomes["refused"], outcomes


def test_a_bare_file_gets_no_verdict_until_it_is_said_what_it_is(run):
    """With ReLUs it forgets, and with tanh it does not."""
    torch.save(latch((-9.0, 9.0), rnn__weight_hh_l0=[[0.5]]), "w.pt")
    for command in ("verify", "check p.json", "measure"):
        status, said = run(line := f"{command} w.pt --language 'regex:.*1'")
        assert status == 2 and f"`lengen {line} --module FILE.py:FACTORY`" in said
        assert f"`lengen {line} --plain --nonlinearity tanh`" in said
        assert "--nonlinearity relu" in run(f"{line} --plain")[1]
    with pytest.raises(InputError, match="read_network"):
        verify("w.pt", contains("1"))
    with pytest.raises(InputError, match="--nonlinearity"):
        read_network("w.pt")
    torch.save(latch((-1.0, 1.5)), "w.pt")
    for kind, word in (("relu", None), ("tanh", "01")):
        line = f"verify w.pt --language contains:1 --plain --nonlinearity {kind} --timeout 1"
        assert run(f"{line} --json")[1]["counterexample"] == word
    gated = nn.ModuleDict({"rnn": nn.GRU(2, 2), "fc": nn.Linear(2, 1)})
    torch.save(gated.state_dict(), "w.pt")
    assert run("verify w.pt --language contains:1")[1].endswith("--plain`\n")
    assert read_network("w.pt").cell == "gru"


def test_the_recorded_symbols_are_used_by_every_command(run):
    save_network(replace(from_state_dict(latch()), alphabet=("b", "a")), "w.safetensors")
    assert read_network("w.safetensors").alphabet == ("b", "a")
    for line in ("verify", "check p.json", "measure --lengths 5"):
        line += " --certificate p.json" * (line == "verify")
        status, found = run(f"{line} w.safetensors --language contains:a --json")
        assert (status, found["warnings"]) == (0, []) and "order b, a" in found["network"]
    assert run("verify w.safetensors --language contains:b --alphabet ab")[1].startswith("refuted")
    status, said = run("verify w.safetensors --language contains:1")
    assert status == 2 and "--symbols" in said
    assert run("verify w.safetensors --language contains:1 --symbols 01")[1].startswith("proved")


def test_a_partial_automaton_does_not_shrink_the_networks_alphabet(run):
    Path("ones.att").write_text("0 0 1\n0\n")
    always = latch(fc__bias=[5.0])
    save_network(from_state_dict(always), "own.safetensors")
    assert run("verify own.safetensors --language ones.att --json")[1]["counterexample"] == "0"
    with pytest.raises(InputError, match="the language is over 1"):
        verify("own.safetensors", parse_language("ones.att"))
    save_file(always, "other.safetensors")
    line = "verify other.safetensors --language ones.att --plain --nonlinearity tanh"
    assert run(line)[0] == 2
    assert "also reads 0" in run(f"{line} --symbols 01")[1]
    assert run(f"{line} --symbols 01 --alphabet 1")[1].startswith("proved")
    assert run(f"{line} --alphabet 01")[1].startswith("refuted")
    bit = nn.ModuleDict({"rnn": nn.RNN(1, 1), "fc": nn.Linear(1, 1)})
    for alphabet in ("1", ["-1", "1"]):
        with pytest.raises(InputError, match="--inputs"):
            from_module(bit, alphabet)
    assert from_module(bit, "1", inputs="1").alphabet == ("1",)


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({"nonlinearity": "relu"}, "metadata.nonlinearity is 'relu'"),
        ({"config": '{"act": "ReLU"}'}, "metadata.config.act"),
        ({"lengen": '{"format": 1, "alphabet": ["0", "1"], "flip": 1}'}, "flip"),
        ({"lengen": '{"format": 2, "alphabet": ["0", "1"]}'}, "format 2"),
        ({"lengen": '{"format": 1, "alphabet": ["0", "0"]}'}, "twice"),
        ({"lengen": '{"format": 1, "alph'}, "damaged"),
    ],
)
def test_metadata_is_never_ignored(tmp_path, metadata, cause):
    save_file(latch(), tmp_path / "w.safetensors", metadata)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "w.safetensors")
    save_file(latch(), tmp_path / "w.safetensors", {"format": "pt", "alphabet": "10"})
    assert read(tmp_path / "w.safetensors").alphabet == ("1", "0")


def test_one_bias_without_the_other_is_refused():
    with pytest.raises(InputError, match=r"rnn\.bias_hh_l0 is missing"):
        from_state_dict(latch(rnn__bias_ih_l0=[0.0]))


def test_one_named_value_is_not_both_h_and_c():
    state = nn.ModuleDict({"rnn": nn.LSTM(2, 1), "head": nn.Linear(1, 1)}).state_dict()
    with pytest.raises(InputError, match="start has 1 values"):
        from_state_dict(state | {"h0": torch.ones(1)}, start="h0")


def test_an_embedding_with_a_heads_shape_is_not_taken_for_it():
    parts = {"rnn": nn.RNN(3, 3), "a": nn.Embedding(2, 3), "b": nn.Linear(3, 2, bias=False)}
    model = nn.ModuleDict(parts)
    assert np.array_equal(from_module(model).head_weight, model["b"].weight.detach())
    with pytest.raises(InputError, match="expected one linear head"):
        from_state_dict(model.state_dict())
    headless = nn.ModuleDict({"rnn": nn.RNN(2, 2), "embed": nn.Embedding(2, 2)})
    with pytest.raises(InputError, match="the head would be embed"):
        from_state_dict(headless.state_dict())


def test_a_live_layer_is_read_as_it_runs():
    model = nn.ModuleDict({"rnn": nn.RNN(2, 2), "fc": nn.Linear(2, 1)})
    model["rnn"].nonlinearity = "relu"  # which PyTorch ignores
    assert from_module(model).nonlinearity == "tanh"


def test_markers_are_fed_when_asked_and_refused_when_not(run):
    """The start marker clears the latch and the end marker keeps it. Without them it sticks."""
    save_file(latch((0.0, 9.0, -9.0, 0.0), rnn__bias_ih_l0=[0.1], rnn__bias_hh_l0=[0.0]), "w")
    plain = "w --plain --nonlinearity tanh --symbols"
    net = f"{plain} '0,1,<s>,</s>'"
    status, said = run(f"verify {net} --language contains:1")
    assert status == 2 and "markers <s>, </s>" in said
    bare = f"{plain} 0,1,unused1,unused2"
    assert run(f"verify {bare} --language contains:1 --json")[1]["counterexample"] == "0"
    fed = f"{net} --bos '<s>' --eos '</s>'"
    found = run(f"verify {fed} --language contains:1 --min-length 0 --certificate p --json")[1]
    assert (found["verdict"], found["warnings"]) == ("proved", [])
    assert "on every word, when fed <s> before it and </s> after it" in found["reason"]
    assert run(f"check p {fed} --language contains:1")[0] == 0
    assert run(f"check p {bare} --language contains:1")[0] == 1
    assert run(f"check p {fed} --language contains:11")[0] == 1
    assert run(f"check p {net} --bos '</s>' --eos '<s>' --language contains:1")[0] == 1
    for language, least, word in (("contains:11", 1, "1"), ("regex:'|.*1.*'", 0, "")):
        found = run(f"verify {fed} --language {language} --min-length {least} --json")[1]
        assert found["counterexample"] == word
    assert run(f"verify {fed} --language regex:'|.*1.*' --json")[1]["verdict"] == "proved"
    assert run(f"verify {plain} 0,1,_,e --eos e --language contains:1")[1].startswith("refuted")
    assert run(f"verify {plain} 0,1,s,_ --bos s --language contains:1")[1].startswith("proved")
    assert run(f"verify {fed} --language contains:1 --claim confinement")[0] == 2
    assert run(f"verify {net} --bos 1 --language contains:1")[0] == 2


@pytest.mark.parametrize("name", ["w.pt", "w.safetensors"])
def test_a_cut_or_damaged_file_is_never_a_crash(tmp_path, name):
    path, draw = tmp_path / name, random.Random(0)
    torch.save(latch(), path) if name == "w.pt" else save_network(from_state_dict(latch()), path)
    whole, expected = path.read_bytes(), repr(read(path))
    for size in range(0, len(whole), 13):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError):
            read_network(path)
    # A safetensors file has no checksum, so only damage to its header can show.
    for place in draw.sample(range(len(whole) if name == "w.pt" else len(whole) - 28), 150):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        try:
            assert repr(read(path)) == expected
        except InputError as fault:
            assert "\n" not in str(fault)


def test_odd_contents_are_one_line(tmp_path):
    loop = []
    loop.append(loop)
    for state in (
        {"model": latch(), "extra": loop},
        {"model": latch(), "state_dict": latch()},
        latch() | {"fc.bias": torch.ones(1, device="meta")},
        {},
    ):
        torch.save(state, tmp_path / "w.pt")
        with pytest.raises(InputError):
            read_network(tmp_path / "w.pt")
