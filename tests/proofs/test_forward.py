"""A proof is about the module's `forward`: how it is fed, recognised and watched."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrizations, prune
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from lengen_core import InputError, check, verify
from lengen_core.exporting import on_cpu
from lengen_core.languages import contains
from lengen_core.rnn import from_module, read_module
from lengen_core.rnn.reading.graphs import calls
from lengen_core.rnn.reading.graphs.reader import read_graph
from lengen_core.rnn.reading.graphs.terms import Unreadable

pytestmark = pytest.mark.usefixtures("shorter_reading")

HAS_1 = contains("1")
WINDOW = 2000


def usual(m, x):
    return m.head(m.rnn(F.one_hot(x, 2).to(m.head.bias))[0])


class Latch(nn.Module):
    """With the `usual` rule it is right for `contains:1`."""

    def __init__(self, rule=usual, batch_first=True, scalar=False, **attributes):
        super().__init__()
        self.rnn = nn.RNN(2 - scalar, 1, batch_first=batch_first)
        self.head, self.rule = nn.Linear(1, 1), rule
        values = [[[5.2]] if scalar else [[0, 5.2]], [[3.0]], [-0.2], [0.0], [[1.0]], [-0.01]]
        for tensor, value in zip(self.parameters(), values, strict=True):
            tensor.data = torch.tensor(value)
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, x):
        return self.rule(self, x)

    def cut(self, x, longest=WINDOW):
        return x[:, -longest:] if x.shape[1] > longest else x


def packed(m, x, lengths=lambda x: [x.shape[1]] * len(x), **options):
    fed = F.one_hot(x, 2).to(m.head.bias)
    return m.rnn(pack_padded_sequence(fed, lengths(x), batch_first=True, **options))


def stepping(m, x):
    state = None
    for at in range(x.shape[1]):
        last, state = m.rnn(F.one_hot(x[:, at : at + 1], 2).to(m.head.bias), state)
    return m.head(last)


def changed(change):
    change((module := Latch()).rnn, "weight_hh_l0")
    return module


PLAIN = {
    "every prefix": Latch,
    "the last state": lambda: Latch(lambda m, x: m.head(m.rnn(torch.eye(2)[x])[1])),
    "flattened": lambda: Latch(lambda m, x: usual(m, x).reshape(-1, 1)),
    "a loop": lambda: Latch(stepping),
    "one-hot vectors": lambda: Latch(lambda m, x: m.head(m.rnn(x.float())[0][:, -1])),
    "a value for each symbol": lambda: Latch(lambda m, x: m.head(m.rnn(x)[0]), scalar=True),
    "packed": lambda: Latch(lambda m, x: m.head(packed(m, x)[1][-1])),
    "packed unsorted, and padded again": lambda: Latch(
        lambda m, x: m.head(
            pad_packed_sequence(
                packed(m, x, lambda x: (x != 2).sum(1).cpu(), enforce_sorted=False)[0], True
            )[0]
        )
    ),
    "DataParallel": lambda: nn.DataParallel(Latch()),
    "DataParallel inside": lambda: nn.Sequential(nn.DataParallel(Latch())),
    "weight_norm": lambda: changed(parametrizations.weight_norm),
    "the older weight_norm": lambda: changed(nn.utils.weight_norm),
    "pruned": lambda: changed(prune.identity),
    "a large number that forward never reads": lambda: Latch(seed=20_240_101),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_layer_is_recognised_and_its_proof_says_what_it_assumes(name):
    module = PLAIN[name]()
    found = verify(module, HAS_1)
    assert found and "Elman network" in found.network and "repeats the step" in found.reason
    assert "repeats the step" in check(found.certificate, module, HAS_1).claim


def test_a_copy_of_data_parallel_does_not_ask_for_its_gpus():
    module = nn.Sequential(nn.DataParallel(Latch()))
    module[0].device_ids, module[0].src_device_obj = [0], torch.device("cuda:0")
    words = torch.tensor([[0, 1]])
    with pytest.raises(RuntimeError, match="must have its parameters"):
        module(words)
    assert torch.equal(on_cpu(module)(words), Latch()(words))


@pytest.mark.parametrize(
    "rule",
    [
        lambda m, x: m.head(m.rnn(torch.eye(2)[x])[0].relu()),
        lambda m, x: m.head(m.rnn(torch.eye(2)[x])[0].mean(1)),
        lambda m, x: m.head(F.layer_norm(m.rnn(torch.eye(2)[x])[0], (1,))),
        lambda m, x: usual(m, x[:, :1] if len(x) == 1 and x.shape[1] > 9 else x),
        lambda m, x: usual(m, x * (x.sum(1, keepdim=True) != 777)),
        lambda m, x: usual(m, x) if x.shape[1] else torch.ones(len(x), 1),
        lambda m, x: m.head(packed(m, x, lambda x: x.sum(1).clamp(min=1), enforce_sorted=False)[1]),
    ],
)
def test_any_other_step_is_no_plain_network(rule):
    with pytest.raises(InputError, match="not shown to be a plain network"):
        from_module(Latch(rule))


def test_the_network_is_the_one_that_forward_computes():
    def rule(m, x):
        return m.head(m.rnn(torch.eye(2)[1 - x], m.h0.expand(1, len(x), 1))[0])

    module = Latch(rule, h0=nn.Parameter(torch.tensor([0.25])))
    for start in (None, "h0", [0.25]):
        network = from_module(module, start=start)
        assert network.start.tolist() == [0.25] and network.inputs.tolist() == [[0, 1], [1, 0]]
    with pytest.raises(InputError, match="another state"):
        from_module(module, start="zero")
    signs = from_module(PLAIN["a value for each symbol"](), inputs="-1,1")
    assert signs.inputs.tolist() == [[-1], [1]]


def test_a_certificate_of_a_plain_modules_graph_stays_valid(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("lengen_core.rnn.reading.modules.recognised", lambda model: model)
        found = verify(Latch(), HAS_1)
    assert "in evaluation mode" in found.network and check(found.certificate, Latch(), HAS_1)


def test_a_last_sigmoid_that_rounds_to_a_half_is_not_proved_away():
    module = Latch(lambda m, x: usual(m, x).sigmoid())
    module.head.weight.data *= 1e-9
    module.head.bias.data *= 1e-9
    assert module(torch.tensor([[1]])) == 0.5
    assert not verify(module, HAS_1, effort=0.1)


def test_a_layer_that_lacks_batch_first_is_refused(run):
    module = Latch(batch_first=False)
    for read in (from_module, lambda module: verify(module, HAS_1)):
        with pytest.raises(InputError, match="batch_first=True"):
            read(module)
    assert verify(from_module(module, batch_first=False), HAS_1)


def resetting(m, x):
    for at in range(x.shape[1]):
        if at % 256 == 0:
            state = None
        last, state = m.rnn(F.one_hot(x[:, at : at + 1], 2).to(m.head.bias), state)
    return m.head(last)


def beyond(longest):
    """A rule that forgets past a length, which it shows to no call on a shorter word."""
    return lambda m, x: usual(m, x if x.shape[1] <= longest(m) else x[:, -1:])


def limited(m, x):
    assert x.shape[1] <= 2000
    return usual(m, x)


IRREGULAR = {
    "a reset": lambda: Latch(resetting),
    "a constant": lambda: Latch(lambda m, x: usual(m, x[:, -1:] if x.shape[1] > 2000 else x)),
    "a float": lambda: Latch(lambda m, x: usual(m, x[:, -1:] if x.shape[1] > 2e3 else x)),
    "one length": lambda: Latch(lambda m, x: usual(m, x[:, -1:] if x.shape[1] == 300 else x)),
    "a global": lambda: Latch(lambda m, x: usual(m, x[:, -1:] if x.shape[1] > WINDOW else x)),
    "a default": lambda: Latch(lambda m, x: usual(m, m.cut(x))),
    "a method for long words": lambda: Latch(
        lambda m, x: usual(m, m.cut(x) if x.shape[1] > 50 else x)
    ),
    "an attribute": lambda: Latch(beyond(lambda m: m.context), context=2000),
    "a configuration": lambda: Latch(
        lambda m, x: usual(m, x[:, -1:] if x.shape[1] > m.config.window else x),
        config=SimpleNamespace(window=np.int64(2000)),
    ),
    "a dictionary": lambda: Latch(
        lambda m, x: usual(m, x[:, -1:] if x.shape[1] > m.config.get("window") else x),
        config={"window": 2000},
    ),
    "a product": lambda: Latch(
        lambda m, x: usual(m, x[:, -1:] if x.shape[1] > m.chunk * m.chunks else x),
        chunk=50,
        chunks=40,
    ),
    "a power": lambda: Latch(
        lambda m, x: usual(m, x[:, -1:] if x.shape[1] > 1 << m.bits else x), bits=11
    ),
    "a table's size": lambda: Latch(
        lambda m, x: usual(m, x[:, -1:] if x.shape[1] > len(m.places) else x),
        places=torch.ones(2000),
    ),
    "a buffer": lambda: Latch(
        lambda m, x: usual(m, x * (torch.arange(x.shape[1]) < m.most)),
        most=nn.Buffer(torch.tensor(2000)),
    ),
    "a greatest length": lambda: Latch(limited),
    "too long to watch": lambda: Latch(beyond(lambda m: 10**9)),
}


@pytest.mark.parametrize("name", IRREGULAR)
def test_forward_is_watched_past_every_length_that_it_names(name):
    with pytest.raises(Unreadable, match=r"at length|raises Assertion|cannot be watched"):
        read_graph(read_module(IRREGULAR[name]()))
    assert max(calls.FUSED) < 2000 and max(calls.LOOPED) < 256


def test_a_named_number_that_is_no_length_costs_no_proof():
    def masked(m, x):
        return 1e3 * usual(m, x).masked_fill(x[..., None] == 2, -1e9)

    assert "length 1,003" in read_graph(read_module(Latch(masked))).assumes
