import math
from dataclasses import replace
from itertools import product

import pytest
import torch
from torch import nn

from lengen_core import InputError, compile_program, parse_language, verify
from lengen_core.crasp import OneLayer, TwoLayer, counting, parse_program
from lengen_core.crasp.attention import CountModel, NotOneLayer
from lengen_core.crasp.counting import walk_counts
from lengen_core.languages import DFA, random_dfa
from lengen_core.languages.specification import Specification
from lengen_core.rnn.reading.black_box import BlackBox


class Encoder(nn.Module):
    """PyTorch's own layer, behind a start marker."""

    def __init__(self, symbols=2, layers=1):
        super().__init__()
        self.symbols, self.embed, self.head = symbols, nn.Embedding(symbols + 1, 4), nn.Linear(4, 1)
        block = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True, activation="gelu")
        self.blocks = nn.TransformerEncoder(block, layers, enable_nested_tensor=False)

    def forward(self, x):
        x = torch.cat([torch.full_like(x[:, :1], self.symbols), x], 1)
        mask = nn.Transformer.generate_square_subsequent_mask(x.shape[1], dtype=torch.float64)
        return self.head(self.blocks(self.embed(x), mask))[:, 1:]


class Plain(nn.Module):
    """Attention written out, with three classes. Each keyword edits one of its tensors."""

    def __init__(self, **edits):
        super().__init__()
        self.embed, self.mix, self.head = nn.Embedding(3, 3), nn.Linear(3, 9), nn.Linear(3, 3)
        self.edits = {"read": lambda y: y[:, -1], "mask": lambda ones: ones.triu(1)} | edits

    def forward(self, x):
        def edit(name, value):
            return self.edits.get(name, lambda same: same)(value)

        h = edit("stream", self.embed(nn.functional.pad(x, (1, 1), value=2)))
        query, key, value = self.mix(h).chunk(3, -1)
        hidden = edit("mask", torch.ones(h.shape[1], h.shape[1], dtype=torch.bool))
        weights = edit("scores", (query @ key.mT).masked_fill(hidden, -math.inf)).softmax(-1)
        return edit("read", self.head((h + edit("weights", weights) @ value).tanh()))


def seeded(build, *arguments, **keywords):
    torch.manual_seed(0)
    return build(*arguments, **keywords).double().eval()


@pytest.fixture(scope="module")
def encoder():
    model = seeded(Encoder, 3)
    model.head.bias.data -= model(torch.randint(3, (50, 5))).mean().detach()
    return CountModel(model, 3)


def answers(module, symbols, length):
    words = torch.tensor([*product(range(symbols), repeat=length)])
    with torch.no_grad():
        logits = module(words)
    return words, logits[:, -1] if logits.ndim == 3 else logits


def test_counts_give_the_modules_own_logits(encoder):
    for model in encoder, CountModel(seeded(Plain), 2):
        for word, own in zip(*answers(model.module, model.symbols, 4), strict=True):
            counts = word.bincount(minlength=model.symbols)[None]
            assert torch.allclose(model.logits(counts, int(word[-1]))[0], own, 0, 1e-12)


def test_the_first_wrong_length_is_that_of_trying_every_word(encoder, monkeypatch):
    monkeypatch.setattr(counting, "CountModel", lambda *_: encoder)
    given = {}
    for length in range(1, 8):
        words, logits = answers(encoder.module, 3, length)
        spelt = ("".join("abc"[a] for a in word) for word in words.tolist())
        given |= zip(spelt, (logits[:, 0] > 0).tolist(), strict=True)
    lengths = set()
    for seed in range(40):
        dfa, least = random_dfa(2 + seed % 4, "abc", seed=seed), 1 + seed % 3
        rare = parse_language("contains:" + "abcabca"[seed % 3 :][: 1 + seed % 5], "abc")
        everything = DFA("abc", [[0, 0, 0]], [True])
        for task in dfa, Specification(rare, everything):
            output = getattr(task, "output", dfa.accepts)
            wrong = [w for w in given if len(w) >= least and output(w) == (not given[w])]
            found = walk_counts(encoder.module, task, longest=7, min_length=least)
            assert found.checked_to == (len(wrong[0]) - 1 if wrong else 7)
            assert (
                found.counterexample in [w for w in wrong if len(w) == len(wrong[0])] or not wrong
            )
            lengths.add(found.checked_to)
    assert len(lengths) >= 4


def test_a_slope_slightly_off_is_found_wrong_where_the_theory_says(monkeypatch):
    near, majority = OneLayer(a=301, b=150, d=0), OneLayer(a=2, b=1, d=0)
    model = Plain(scores=lambda s: s * 0, mask=lambda ones: ones.tril(0).logical_not())
    with torch.no_grad():  # the second class wins where the mean of 301 x - 150 is positive
        for parameter in model.parameters():
            parameter.zero_()
        model.embed.weight[:, 0] = torch.tensor([-150, 151, -0.25])
        model.mix.weight[7, 0] = model.head.weight[1, 1] = 1
        model.head.bias[2] = -9
    model.edits.pop("scores")
    read = CountModel(model, 2)
    monkeypatch.setattr(counting, "CountModel", lambda *_: read)
    found = walk_counts(model, majority)
    assert len(found.counterexample) == len(near.shortest_witness(majority)) == found.checked_to + 1
    assert near.accepts(found.counterexample) != majority.accepts(found.counterexample)
    right = walk_counts(model, near, longest=400)
    assert (right.checked_to, right.counterexample) == (400, None) and "float64" in right.claim
    assert walk_counts(model, near, timeout=0).checked_to < 400
    monkeypatch.setattr(counting, "TOLERANCE", right.margin)
    unsure = walk_counts(model, near, longest=400)
    assert unsure.checked_to < 400 and unsure.counterexample is None


@pytest.mark.slow
def test_a_compiled_program_of_one_layer_is_walked():
    program = parse_program('"1" and count("1") > 2 * count("0")')
    assert walk_counts(compile_program(program), program, longest=60).checked_to == 60
    with pytest.raises(InputError, match="more than one layer"):
        walk_counts(Plain(), TwoLayer.parse("crasp2:2@1/2,z=1"))


ORDERED = {
    "positions": {"stream": lambda h: h + 1e-12 * torch.arange(h.shape[1])[:, None]},
    "only long words differ": {"stream": lambda h: h.flip(1) if h.shape[1] == 5000 else h},
    "a softmax over time": {"stream": lambda h: h.softmax(1)},
    "a shift": {"stream": lambda h: h + torch.cat([h[:, 1:], h.new_zeros(1, 1, 3)], 1)},
    "a reshape for a transpose": {"stream": lambda h: h.reshape(1, 3, -1).mT},
    "a window": {"mask": lambda ones: ones.triu(1) | ones.tril(-500)},
    "a strict mask": {"mask": lambda ones: ones.triu(0)},
    "columns for rows": {"weights": lambda w: w.mT},
    "pooling": {"read": lambda y: y.mean(1)},
    "an earlier position": {"read": lambda y: y[:, -2]},
    "a write in place": {"stream": lambda h: (h[:, 1].mul_(2), h)[1]},
}


QUICK = ("positions", "only long words differ", "a window", "a reshape for a transpose")


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in ORDERED],
)
def test_any_dependence_on_order_is_refused(name):
    with pytest.raises(NotOneLayer):
        CountModel(seeded(Plain, **ORDERED[name]), 2)


@pytest.mark.slow
def test_a_second_layer_is_refused():
    with pytest.raises(NotOneLayer, match="scaled_dot_product_attention"):
        CountModel(seeded(Encoder, layers=2), 2)


def test_a_branch_on_one_symbol_is_noticed():
    model = seeded(Plain, stream=lambda h: 2 * h if h.shape[1] == 3 else h)
    with pytest.raises(NotOneLayer, match="short words"):
        walk_counts(model, parse_language("contains:1"))


def test_verify_walks_the_counts_of_a_module_fed_in_another_order():
    ones_first = replace(OneLayer(a=199, b=100).to_program(), alphabet=("1", "0"))
    box = BlackBox(compile_program(ones_first), ("0", "1"), symbols="10")
    found = verify(box, majority := OneLayer(a=2, b=1))
    assert (found.verdict, found.checked_to, found.shortest) == ("refuted", 198, False)
    assert majority.accepts(found.counterexample) != ones_first.accepts(found.counterexample)
    assert "float64" in found.reason and "assumes" in found.reason


def test_a_walk_is_no_proof_and_two_layers_get_none():
    for text, horizon in ('count("1") > 0', 100), ('count(count("1") > 0) > 0', None):
        model = compile_program(parse_program(text))
        found = verify(model, parse_language("contains:1"), effort=0.01)
        assert (found.verdict, found.checked_to) == ("unknown", horizon)


def test_a_check_in_float64_is_not_reported_as_proved():
    program = parse_program('10001*count("1") + 9999*count("0") > 10000*count(True)')
    model = compile_program(program)
    found = verify(model, program, effort=0.25)
    assert found.proved_to is None and not found and found.checked_to >= 447
    assert "no proof for float32" in found.reason


def test_a_step_after_attention_gets_no_length_from_counts():
    """At a tie the sum's rounding depends on the order, and `sign` would make a margin of it."""

    class Hard(nn.Module):
        def __init__(self):
            super().__init__()
            self.values = nn.Embedding.from_pretrained(torch.tensor([[-1.0], [1.0]]))

        def forward(self, words):
            values = self.values(words)
            flat = 0 * values
            return torch.sign(((flat @ flat.mT).softmax(-1) @ values)[:, -1]) - 0.5

    assert verify(Hard(), parse_language("crasp1:a=199,b=100"), effort=0.1).checked_to is None
