from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from lengen_core.errors import InputError
from lengen_core.rnn.layers import prefix_logits
from lengen_core.rnn.reading.modules import from_module
from lengen_core.rnn.reading.weights import from_state_dict, read_network

pytestmark = pytest.mark.usefixtures("shorter_reading")

WORDS = np.random.default_rng(0).integers(0, 2, (6, 9))


class Classifier(nn.Module):
    def __init__(self, layer=nn.RNN, feed="one-hot", logits=1, finish=None, **options):
        super().__init__()
        torch.manual_seed(0)
        self.feed, self.finish = feed, finish or (lambda head, states: head(states[:, -1]))
        self.table = nn.Embedding(2, 5) if feed == "embedding" else None
        width = {"one-hot": 2, "bit": 1, "embedding": 5}[feed]
        self.core = layer(width, 5, batch_first=True, **options)
        self.out = nn.Linear(5, logits)

    def forward(self, words):
        if self.feed == "embedding":
            fed = self.table(words)
        else:
            fed = nn.functional.one_hot(words, 2) if self.feed == "one-hot" else words[..., None]
        return self.finish(self.out, self.core(fed.float())[0])


@pytest.mark.parametrize("layer", [nn.RNN, nn.GRU, nn.LSTM])
@pytest.mark.parametrize("feed", ["one-hot", "bit", "embedding"])
@pytest.mark.parametrize("logits", [1, 2])
def test_a_file_gives_the_modules_own_logits(tmp_path, layer, feed, logits):
    module = Classifier(layer, feed, logits, bias=logits == 1)
    save_file(module.state_dict(), tmp_path / "w.safetensors")
    torch.save({"epoch": 3, "state_dict": module.state_dict()}, tmp_path / "w.pt")
    expected = module(torch.tensor(WORDS)).detach()
    for name in ("w.safetensors", "w.pt"):
        network = read_network(tmp_path / name, nonlinearity="tanh")
        assert torch.allclose(prefix_logits(network, WORDS)[-1], expected, atol=1e-6)
    state = np.tile(network.start, (len(WORDS), 1))
    for column in WORDS.T:
        state = network.step(state, column)
    margin = expected[:, 0] if logits == 1 else expected[:, 1] - expected[:, 0]
    assert network.logit(state) == pytest.approx(margin.numpy(), abs=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"nonlinearity": "relu"},
        {"layer": nn.LSTM, "feed": "embedding", "logits": 2},
        {"layer": nn.GRU, "feed": "bit", "finish": lambda head, states: head(states)[..., 0]},
        {"finish": lambda head, states: (head(states[:, -1]).sigmoid(), states)},
    ],
)
def test_a_live_module_is_read_and_left_as_it_was(options):
    module = Classifier(**options)
    generator = torch.get_rng_state()
    network = from_module(module)
    assert network.nonlinearity == options.get("nonlinearity", "tanh")
    assert module.training and "repeats the step" in network.assumes
    assert torch.equal(generator, torch.get_rng_state())


@pytest.mark.parametrize(
    "finish",
    [
        lambda head, states: head(states.mean(1)),
        lambda head, states: head(states[:, -1].relu()),
        lambda head, states: -head(states[:, -1]),
        lambda head, states: head(states[:, :100][:, -1]),
    ],
)
def test_a_forward_that_does_something_else_is_refused(finish):
    with pytest.raises(InputError, match="not shown to be a plain network"):
        from_module(Classifier(finish=finish))


def test_options_say_what_a_state_dict_does_not():
    state = Classifier(nn.LSTM, "embedding").state_dict()
    state |= {"table.weight": torch.eye(3, 5), "h0": torch.ones(1, 1, 5), "c0": torch.zeros(5)}
    network = from_state_dict(state, "ab", symbols="pad,b,a", start="h0,c0")
    assert network.alphabet == ("b", "a")
    assert network.inputs.argmax(1).tolist() == [1, 2]
    assert network.start.tolist() == [1] * 5 + [0] * 5
    assert "order b, a, a given start state" in str(network)
    signs = from_state_dict(Classifier(feed="bit").state_dict(), inputs="-1,1")
    assert "fed as -1, 1" in str(signs)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (Classifier(num_layers=2).state_dict(), "second recurrent layer"),
        (Classifier(bidirectional=True).state_dict(), "bidirectional"),
        (Classifier(nn.LSTM, proj_size=2).state_dict(), "projection"),
        (Classifier().state_dict() | {"norm.weight": torch.ones(5)}, "cannot model norm.weight"),
        (Classifier().state_dict() | {"out.bias": torch.tensor([np.nan])}, "not finite"),
        (Classifier().state_dict() | {"core.weight_ih_l0": torch.ones(5, 3)}, "3 one-hot inputs"),
        (Classifier().state_dict() | {"core.weight_hh_l0": torch.ones(5)}, "fits no known cell"),
        (nn.Linear(2, 1).state_dict(), "found 0"),
        (nn.Linear(2, 1), "holds torch.nn.modules.linear.Linear"),
        (torch.ones(2), "not a state dict"),
    ],
)
def test_what_cannot_be_modelled_is_refused_by_name(tmp_path, state, message):
    torch.save(state, tmp_path / "w.pt")
    with pytest.raises(InputError, match=rf"w\.pt: .*{message}"):
        read_network(tmp_path / "w.pt")


@pytest.mark.parametrize("keep", [0, 12, -3])
def test_a_truncated_file_is_refused(tmp_path, keep):
    path = tmp_path / "w.safetensors"
    save_file(Classifier().state_dict(), path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match="not a whole"):
        read_network(path)


def scaled(scale, **options):
    module = Classifier(**options)
    with torch.no_grad():
        module.out.weight *= scale
        module.out.bias *= scale
    return module


@pytest.mark.parametrize("logits", [1, 2])
@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_the_size_of_the_head_neither_hides_nor_makes_a_mismatch(scale, logits):
    def last(head, states):
        return head(states[:, -1])

    for squash in (lambda y: y, torch.sigmoid if logits == 1 else lambda y: y.log_softmax(-1)):
        from_module(scaled(scale, logits=logits, finish=lambda *a, f=squash: f(last(*a))))
    for finish in (lambda head, states: head(states.mean(1)), lambda *a: -last(*a)):
        with pytest.raises(InputError, match="not shown to be a plain network"):
            from_module(scaled(scale, logits=logits, finish=finish))


def test_a_sigmoid_on_two_logits_may_tie_them_and_is_no_plain_network():
    with pytest.raises(InputError, match="not shown to be a plain network"):
        from_module(Classifier(logits=2, finish=lambda head, h: head(h[:, -1]).sigmoid()))


def test_a_flipped_answer_is_refused_even_if_the_logit_is_a_small_difference():
    module = Classifier(finish=lambda head, states: -head(states[:, -1]))
    with torch.no_grad():
        module.core.bias_ih_l0[0] = 50
        module.out.weight[:], module.out.bias[:] = torch.eye(1, 5), -1 + 5e-5
    with pytest.raises(InputError, match="not shown to be a plain network"):
        from_module(module)


def test_a_chaotic_module_is_read_all_the_same():
    torch.manual_seed(0)
    module = Classifier()
    module.core, module.out = nn.RNN(2, 64, batch_first=True), nn.Linear(64, 1)
    nn.init.normal_(module.core.weight_hh_l0, std=0.6)
    assert np.array_equal(from_module(module).weight_hh, module.core.weight_hh_l0.detach())


def hooked():
    layer = nn.Identity()
    layer.register_forward_hook(lambda layer, given, output: -output)
    return layer


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (nn.Sequential(nn.Dropout(), nn.ReLU()), "extra.1, a ReLU"),
        (nn.LayerNorm(3, elementwise_affine=False), "a LayerNorm"),
        (nn.Linear(2, 2, bias=False), "expected one nn.Linear"),
        (nn.Embedding(2, 2, max_norm=1), "max_norm"),
        (hooked(), "hook"),
    ],
)
def test_a_container_may_hold_nothing_that_would_be_lost(extra, message):
    parts = {"rnn": nn.RNN(2, 3), "head": nn.Sequential(nn.Dropout(), nn.Linear(3, 1))}
    assert (
        from_module(
            nn.ModuleDict(parts | {"extra": nn.Embedding.from_pretrained(torch.eye(2))})
        ).hidden
        == 3
    )
    with pytest.raises(InputError, match=message):
        from_module(nn.ModuleDict(parts | {"extra": extra}))


def test_a_square_table_must_be_known_to_be_an_embedding():
    state, table = Classifier().state_dict(), torch.tensor([[1.0, 2], [3, 4]])
    with pytest.raises(InputError, match=r"proj\.weight is square"):
        from_state_dict(state | {"proj.weight": table})
    for name, symbols in (("Embed.weight", None), ("proj.weight", "01")):
        with pytest.raises(InputError, match=f"{name} is square.*--table"):
            from_state_dict(state | {name: table}, symbols=symbols)
    assert from_state_dict(state | {"proj.weight": table + table.T}).inputs[0, 1] == 5
    for kind, row in (("embedding", [1, 2]), ("linear", [1, 3])):
        assert from_state_dict(state | {"proj.weight": table}, table=kind).inputs[0].tolist() == row


@pytest.mark.parametrize(
    ("beside", "name"),
    [
        ({"h0": torch.ones(1, 1, 5)}, "h0"),
        ({"initial": (torch.ones(5),)}, "initial.0"),
        ({"extra": {"h": torch.ones(5)}}, "extra.h"),
        ({"out.bias": torch.ones(5)}, "checkpoint.out.bias"),
    ],
)
def test_a_tensor_beside_a_checkpoints_state_dict_is_never_dropped(tmp_path, beside, name):
    notes = {"val_loss": torch.tensor(0.1), "optimizer_state_dict": {0: torch.ones(5)}, "seed": 3}
    torch.save({"model": Classifier().state_dict(), **notes, **beside}, tmp_path / "w.pt")
    with pytest.raises(InputError, match=f"cannot model {name}:"):
        read_network(tmp_path / "w.pt")
    assert (
        read_network(tmp_path / "w.pt", nonlinearity="tanh", start=name).start.tolist() == [1] * 5
    )


@pytest.mark.parametrize(
    "change",
    [
        {"nonlinearity": "ReLU"},
        {"cell": "GRU"},
        {"cell": "gru"},
        {"alphabet": ("0", "0")},
        {"alphabet": ("0", "1", "2")},
        {"head_weight": np.ones((3, 5)), "head_bias": np.ones(2)},
        {"head_bias": np.ones(2)},
        {"bias_hh": np.ones(1)},
        {"start": np.ones((1, 5))},
        {"start": [0.0] * 5},
        {"weight_hh": np.ones((5, 5), complex)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_network_that_does_not_hang_together_cannot_be_made(change):
    with pytest.raises(InputError):
        replace(from_state_dict(Classifier().state_dict()), **change)
