"""Reading a module's step from its traces, proving it, and proving a horizon."""

import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional as F

from lengen_core import check, verify
from lengen_core.certificates import read_certificate
from lengen_core.certificates.checker import arithmetic, validation
from lengen_core.certificates.checker.claims import agreement
from lengen_core.certificates.checker.enclosure import Enclosure
from lengen_core.languages import contains, from_regex
from lengen_core.languages.specification import Classes
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.black_box import BlackBox
from lengen_core.rnn.reading.graphs.reader import read_graph
from lengen_core.rnn.reading.graphs.terms import Unreadable

HAS_1, BITS = contains("1"), ("0", "1")
ODD = from_regex("0*1(0*10*1)*0*")
torch.manual_seed(0)  # for the modules that are built on import


@pytest.fixture(autouse=True)
def shorter(monkeypatch, shorter_reading):
    monkeypatch.setattr("lengen_core.certificates.refuter.counts.counts", lambda _: ())


class Model(nn.Module):
    def __init__(self, rule, **parts):
        super().__init__()
        self.rule = rule
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.rule(self, x)


def looped(step, output=lambda m, h: m.head(h), size=3, **parts):
    def rule(m, x):
        h = m.head.weight.new_zeros(len(x), size)
        for at in range(x.shape[1]):
            h = step(m, h, x[:, at])
        return output(m, h)

    return Model(rule, emb=nn.Embedding(2, size), head=nn.Linear(size, 2), **parts)


def fused(layer, rule, width=3):
    return Model(rule, emb=nn.Embedding(4, 3), rnn=layer, head=nn.Linear(width, 3))


def in_place(m, h, x):
    h = h.clone()
    h[:, :2].mul_(m.emb(x)[:, 1:].sigmoid())
    h += F.one_hot(x, 3) * m.emb(x)
    return h.tanh_()


def marked(m, x):
    fed = m.emb(torch.cat([x.new_full((len(x), 1), 2), x, x.new_full((len(x), 1), 3)], 1))
    return m.head(m.rnn(fed.transpose(0, 1))[1][-1].relu())


def unpadded(m, x):
    states = m.rnn(m.emb(x) * (x != 3)[..., None])[0]
    return m.head(states[torch.arange(len(x)), (x != 3).sum(1) - 1])


def convolved(m, x):
    mixed = m.conv(m.emb(x).mT)[..., : x.shape[1]].mT
    return m.head(m.rnn(F.silu(mixed))[0])


def from_first(m, x):
    gates, new = m.emb(x).sigmoid(), m.emb(x).tanh()
    h = new[:, 0]
    for at in range(1, x.shape[1]):
        h = gates[:, at] * h + (1 - gates[:, at]) * new[:, at]
    return m.head(h)


def from_a_number(m, x):
    h = 0
    for at in range(x.shape[1]):
        h = (h + m.emb(x[:, at])).tanh()
    return m.head(h)


def late(m, x):
    h = F.pad(m.rnn(m.emb(x))[0], (0, 0, 2, 0))
    return m.head(torch.cat([h[:, 1:-1], h[:, :-2]], -1))


SHAPES = {
    "an answer that lags": lambda: fused(nn.RNN(3, 3, batch_first=True), late, 6),
    "started by its first symbol": lambda: Model(
        from_first, emb=nn.Embedding(2, 3), head=nn.Linear(3, 3)
    ),
    "started from a number": lambda: Model(
        from_a_number, emb=nn.Embedding(2, 3), head=nn.Linear(3, 1)
    ),
    "stacked and projected": lambda: fused(
        nn.LSTM(3, 4, 2, proj_size=3, dropout=0.5, batch_first=True),
        lambda m, x: m.head(m.rnn(m.emb(x))[0]),
    ),
    "markers, time first": lambda: fused(nn.GRU(3, 3), marked),
    "padding that never occurs": lambda: fused(nn.RNN(3, 3, batch_first=True), unpadded),
    "a causal convolution": lambda: Model(
        convolved,
        emb=nn.Embedding(2, 3),
        conv=nn.Conv1d(3, 3, 4, padding=3, groups=3),
        rnn=nn.RNN(3, 3, nonlinearity="relu", batch_first=True),
        head=nn.Linear(3, 1),
    ),
    "a selective state space": lambda: looped(
        lambda m, h, x: torch.exp(-m.a.exp() * F.softplus(m.emb(x))) * h + m.emb(x) / 3,
        lambda m, h: m.head(F.gelu(m.norm(h))),
        a=nn.Parameter(torch.randn(3)),
        norm=nn.LayerNorm(3, eps=0.1),
    ),
    "a matrix for each symbol": lambda: looped(
        lambda m, h, x: torch.einsum("bij,bj->bi", m.a.softmax(1)[x], h) + m.emb(x),
        lambda m, h: m.head(F.leaky_relu(h).clamp(-1, 2) + F.elu(h) + (h @ m.a[0]).abs()),
        a=nn.Parameter(torch.randn(2, 3, 3)),
    ),
    "rarer functions": lambda: looped(
        lambda m, h, x: torch.max(h.lerp(m.emb(x), 0.7), F.hardsigmoid(m.emb.weight.data[x])),
        lambda m, h: m.head(F.normalize(m.prelu(h - 1).expm1()) + h.log1p().amax(1, True)),
        prelu=nn.PReLU(3),
    ),
    "writes in place": lambda: looped(in_place),
    "a cell behind a mask": lambda: looped(
        lambda m, h, x: torch.where((x == 1)[:, None], m.cell(m.emb(x), h), h),
        lambda m, h: m.head(m.norm(h) * F.gelu(h, approximate="tanh")),
        cell=nn.GRUCell(3, 3),
        norm=nn.BatchNorm1d(3),
    ),
}


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("shape", SHAPES)
def test_the_graph_gives_the_modules_logits_and_its_enclosure_holds_them(shape):
    torch.manual_seed(0)
    box = BlackBox(SHAPES[shape](), BITS)
    graph, words = read_graph(box), np.arange(32)[:, None] >> np.arange(5)[::-1] & 1
    given = box.logits(words)[:, -1]
    states, model = np.tile(graph.origin, (32, 1)), Enclosure(graph)
    sets = arithmetic.box(*(corner[None, None] for corner in model.start))
    for symbols in words.T:
        states, logits = graph.follow(states, symbols)
        sets, features = map(validation.flatten, model.step(arithmetic.refresh(sets)))
    assert logits == pytest.approx(given, abs=1e-4)
    lead = model.difference(features, 1, np.array([0]))
    low, high, real = lead.low.ravel(), lead.high.ravel(), given[:, 1] - given[:, 0]
    assert np.all((low <= real) & (real <= high) & (high - low < 0.02))


def latch(after=lambda h: h[:, -1], before=lambda x: x, last=lambda y: y):
    """Two layers that are right for `contains:1`."""
    rnn, head = nn.RNN(2, 1, 2, bias=False, batch_first=True), nn.Linear(1, 1)
    values = [[[-0.2, 5.0]], [[3.0]], [[4.0]], [[0.1]], [[1.0]], [-0.01]]
    for tensor, value in zip([*rnn.parameters(), *head.parameters()], values, strict=True):
        tensor.data = torch.tensor(value)

    def rule(m, x):
        return last(m.head(after(m.rnn(F.one_hot(before(x), 2).to(m.head.bias))[0])))

    return Model(rule, rnn=rnn, head=head)


def test_a_stack_is_proved_and_its_certificate_fits_nothing_else():
    found = verify(latch(), HAS_1)
    assert found.verdict == "proved" and "assumes" in found.reason and found.proved_to is None
    assert check(found.certificate, latch(), HAS_1)
    assert not check(found.certificate, latch(), contains("11"))
    assert not check(found.certificate, latch(last=lambda y: -y), HAS_1)


@pytest.mark.parametrize(
    "last", [torch.sigmoid, lambda y: torch.cat([-y, y], 1).log_softmax(1)], ids=["p", "log p"]
)
def test_probabilities_are_proved_through_their_logits(last):
    assert verify(latch(last=last), HAS_1).verdict == "proved"


def test_a_first_step_of_its_own_is_part_of_the_proof():
    def held(m, x):
        h = m.first(x[:, 0])
        for at in range(1, x.shape[1]):
            h = (4 * h + 0 * m.first(x[:, at])).tanh()
        return h

    def module(zero):
        return Model(held, first=nn.Embedding.from_pretrained(torch.tensor([[zero], [1.0]])))

    starts = from_regex("1(0|1)*")
    found = verify(module(-1.0), starts)
    assert found.verdict == "proved"
    graph = read_graph(BlackBox(module(0.01), BITS, threshold=0))
    with pytest.raises(validation.Invalid):
        validation.validate(found.certificate, graph, agreement(starts))


def stale(m, x):
    first = h = m.head.weight.new_zeros(len(x), 3)
    for at in range(x.shape[1]):
        h = (first if at % 100 == 99 else h) + m.emb(x[:, at])
    return m.head(h)


def blanked(x):
    x = x.clone()
    x[:, 512:] = 0
    return x


def wide_window(x):
    return x[:, -100_000:]


def scripted():
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return torch.jit.script(wide_window)


def untraced(x):
    return 1 - x if not torch.compiler.is_compiling() and x.sum() == 999 else x


def overlapping(m, h, x):
    h = h + m.emb(x)
    h[:, 1:] += h[:, :-1]
    return h


def table(*values):
    return nn.Embedding.from_pretrained(torch.tensor(values)[:, None])


def two_phases(m, x):
    h = torch.zeros(len(x), 1)
    for at in range(x.shape[1]):
        h = (h + (m.a if at < 32 else m.b)(x[:, at])).tanh()
    return h


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (latch(after=lambda h: h.mean(1)), "no state of fixed size"),
        (latch(before=lambda x: x.flip(1)), "no state of fixed size"),
        (latch(after=lambda h: h.amin(1)), "its use of amin"),
        (latch(before=lambda x: x[:, -10:]), "at length 11"),
        (latch(before=lambda x: x[:, -512:]), "at length 515"),
        (latch(before=lambda x: x[:, :1_000_000]), "names the number 1,000,000"),
        (latch(before=lambda x: x * (torch.arange(x.shape[1]) < 300)), "at length 303"),
        (latch(before=blanked), "at length 515"),
        (latch(before=lambda x: x[:, -64:] if x.shape[1] % 64 == 0 else x), "at length 64 "),
        (latch(before=lambda x: x.split(8192, 1)[-1]), "at length 8,195"),
        (latch(before=scripted()), "TorchScript"),
        (latch(before=untraced), "use of bool"),
        (looped(overlapping), "writes over what it reads"),
        (Model(two_phases, a=table(-1.0, 2.0), b=table(3.0, -2.0)), "at length"),
        (latch(before=lambda x: 1 - x if x.sum() == 999 else x), "looks at the value"),
        (latch(last=lambda y: y.half().float()), "float16"),
        (Model(stale, emb=nn.Embedding(2, 3), head=nn.Linear(3, 1)), "at length"),
    ],
)
def test_what_is_no_recurrence_is_not_read_as_one(module, cause):
    with pytest.raises(Unreadable, match=cause):
        read_graph(BlackBox(module, BITS))


class Sign(nn.Module):
    """Parity as a sign that flips and fades. The threshold is passed at length 44."""

    def __init__(self):
        super().__init__()
        self.factor = nn.Parameter(torch.tensor([0.9, -0.9]))

    def initial(self, batch):
        return self.factor.new_ones(batch)

    def step(self, state, symbols):
        return state * self.factor[symbols]

    def output(self, state):
        return -state - 0.01


def test_a_drifting_state_gets_a_horizon_and_never_a_proof():
    found = verify(Sign(), ODD)
    assert (found.verdict, found.proved_to, found.certificate) == ("refuted", 43, None)
    assert found.shortest == (len(found.counterexample) == 44)
    proof = found.horizon_certificate
    assert not found
    for up_to, valid in ((None, False), (44, False), (43, True)):
        checked = check(proof, Sign(), ODD, up_to=up_to)
        assert checked.valid == bool(checked) == valid
        assert checked.proved_to == 43 and "up to length 43" in checked.claim
    for horizon in (44, None):
        assert not check(proof.model_copy(update={"horizon": horizon}), Sign(), ODD, up_to=1)


def test_a_scan_is_read_through_its_methods_only_if_it_agrees_with_them():
    class Scan(Sign):
        def __init__(self, longest):
            super().__init__()
            self.longest = longest

        def forward(self, x):
            return self.output(self.factor[x[:, : self.longest]].cumprod(1))

    assert "about the methods" in read_graph(BlackBox(Scan(None), BITS)).assumes
    with pytest.raises(Unreadable, match="differs from its step"):
        read_graph(BlackBox(Scan(30), BITS))


def test_a_network_with_three_classes():
    eye, zero = np.eye(3), np.zeros(3)
    network = Network("elman", tuple("abc"), eye, 3 * eye, eye / 4, zero, zero, eye, zero, zero)
    last = Classes(tuple("cab"), ((2, 0, 1),) * 3, (0, 1, 2))
    found = verify(network, last)
    assert found.verdict == "proved" and check(found.certificate, network, last)
    other = Classes(tuple("cab"), ((2, 0, 1),) * 3, (0, 2, 1))
    assert verify(network, other).counterexample == "c"
    assert not check(found.certificate, network, other)


def test_the_command_saves_a_horizon_and_spares_other_files(run):
    source = Path(__file__).read_text().partition("class Sign")[2].partition("def test_")[0]
    Path("m.py").write_text(f"import torch\nfrom torch import nn\nclass Sign{source}")
    save_file(Sign().state_dict(), "w.safetensors")
    model = "w.safetensors --module m.py:Sign --language regex:0*1(0*10*1)*0*"
    assert run(f"verify {model} --certificate h.json --json")[1]["proved_to"] == 43
    status, printed = run(f"check h.json {model}")
    assert status == 1 and "--up-to 43" in printed
    assert run(f"check h.json {model} --up-to 44 --json")[1]["valid"] is False
    status, printed = run(f"check h.json {model} --up-to 43")
    assert status == 0 and "up to length 43 (longer words are not covered)" in printed
    Path("h.json").write_text("mine")
    status, printed = run(f"verify {model} --certificate h.json")
    assert status == 2 and "--force" in printed and Path("h.json").read_text() == "mine"
    proof = verify(latch(), HAS_1).certificate
    proof.write("h.json")
    assert "not saved" in run(f"verify {model} --certificate h.json")[1]
    assert read_certificate("h.json") == proof
    assert "saved in h.json" in run(f"verify {model} --certificate h.json --force")[1]
    assert read_certificate("h.json").horizon == 43
