"""Ordinary mistakes and checkpoints that once got "proved" without a word."""

import pytest
import torch
from torch import nn

from lengen_core import InputError, InputWarning, parse_language, verify
from lengen_core.rnn import from_module, read_network

LATCH = {
    "rnn.weight_ih_l0": torch.tensor([[-0.2, 5.0]]),
    "rnn.weight_hh_l0": torch.tensor([[3.0]]),
    "head.weight": torch.tensor([[1.0]]),
    "head.bias": torch.tensor([-0.01]),
}
SOURCE = """
from torch import nn

class Forgot(nn.Module):
    def __init__(self, batch_first=False):
        super().__init__()
        self.rnn, self.head = nn.RNN(2, 1, bias=False, batch_first=batch_first), nn.Linear(1, 1)

    def forward(self, words):
        return self.head(self.rnn(nn.functional.one_hot(words, 2).to(self.head.bias))[0])

def right():
    return Forgot(True)
"""


def verified(run, tmp_path, saved, factory):
    (tmp_path / "m.py").write_text(SOURCE)
    torch.save(saved, tmp_path / "w.pt")
    return run(f"verify w.pt --language contains:1 --module m.py:{factory} --json")[1]


def test_a_layer_without_batch_first_is_not_proved(run, tmp_path):
    assert verified(run, tmp_path, LATCH, "Forgot")["verdict"] == "refuted"
    exec(SOURCE, namespace := {})
    (module := namespace["Forgot"]()).load_state_dict(LATCH)
    with pytest.warns(InputWarning, match="batch_first"):
        from_module(module)


def test_a_module_does_not_silence_what_its_checkpoint_says(run, tmp_path):
    clean = verified(run, tmp_path, LATCH, "right")
    assert (clean["verdict"], clean["warnings"]) == ("proved", [])
    saved = {"state_dict": LATCH, "vocab": {"1": 0, "0": 1}}
    assert "vocab" in str(verified(run, tmp_path, saved, "right")["warnings"])


@pytest.mark.parametrize(
    "extra",
    [
        {"optimal_threshold": 0.9999},
        {"best_cutoff": 0.9999},
        {"metrics": {"best_threshold": 0.9999}},
        {"opt": {"char2idx": {"1": 0, "0": 1}}},
        {"input_scaler": {"mean": 0.5, "std": 0.5}},
    ],
    ids=str,
)
def test_a_setting_that_looks_like_bookkeeping_is_named(tmp_path, extra):
    torch.save({"state_dict": LATCH, **extra}, tmp_path / "w.pt")
    with pytest.warns(InputWarning, match=next(iter(extra))):
        read_network(tmp_path / "w.pt")


def test_one_named_value_is_not_both_h_and_c(tmp_path):
    state = nn.ModuleDict({"rnn": nn.LSTM(2, 1), "head": nn.Linear(1, 1)}).state_dict()
    torch.save(state | {"h0": torch.ones(1)}, tmp_path / "w.pt")
    with pytest.raises(InputError, match="start has 1 values"):
        read_network(tmp_path / "w.pt", start="h0")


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
