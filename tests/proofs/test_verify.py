import csv
import json
import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from lengen_core.certificates import check, checker, verify
from lengen_core.certificates.checker.claims import agreement
from lengen_core.errors import InputError
from lengen_core.languages import DFA, contains, from_regex
from lengen_core.rnn import read_network
from lengen_core.rnn.layers import prefix_logits
from lengen_core.specs import parse_automaton

SHARED = Path(__file__).parents[3] / "shared" / "data" / "networks"
ROWS = (
    [*csv.DictReader((SHARED / "expected.csv").read_text().splitlines())] if SHARED.exists() else []
)
PARITY = from_regex("0*1(0|10*1)*").minimise()
EVERYTHING = DFA(("0", "1"), ((0, 0),), (True,))


def first_error(network, dfa, lengths):
    """The least length at which PyTorch gets some word wrong."""
    for length in lengths:
        words = np.array(list(product(range(len(dfa.alphabet)), repeat=length)), int)
        truth = [dfa.accepts([dfa.alphabet[i] for i in word]) for word in words]
        if (prefix_logits(network, words)[-1, :, 0] > 0).tolist() != truth:
            return length


@pytest.mark.skipif(not ROWS, reason="../shared/data/networks is absent")
@pytest.mark.parametrize("row", ROWS or [{"file": ""}], ids=lambda row: row["file"][:-12])
def test_the_outside_networks_get_their_known_verdicts(row):
    dfa, path = parse_automaton(row["language"]), SHARED / row["file"]
    network = read_network(path, nonlinearity="tanh")
    result = verify(network, dfa, effort=0.1 if "k5-4" in row["file"] else 2, timeout=600)
    allowed = {"correct": ["proved"], "wrong": ["refuted"], "open": ["proved", "refuted"]}
    assert result.verdict in allowed[row["truth"]] + ["unknown"] * ("k5-4" in row["file"])
    if result.verdict == "refuted":
        tensors = load_file(path)
        size = tensors["fc.weight"].shape[1]
        model = nn.ModuleDict({"rnn": nn.RNN(2, size), "fc": nn.Linear(size, 1)})
        model.load_state_dict(tensors)
        word = torch.eye(2)[[int(symbol) for symbol in result.counterexample]]
        accepts = model["fc"](model["rnn"](word)[0][-1]).item() > 0
        assert accepts != dfa.accepts(result.counterexample)


@pytest.mark.parametrize("dfa", [PARITY, contains("ab", "abc")], ids=["parity", "three symbols"])
def test_a_network_built_from_an_automaton_is_proved(kind, dfa, built_network):
    network = built_network(dfa, kind)
    result = verify(network, dfa, min_length=0, effort=0.3, timeout=600)
    if kind == "relu":  # right, but it passes rounding errors on undamped
        assert result.verdict == "unknown"
    else:
        assert result.verdict == "proved"
        assert check(result.certificate, network, dfa, min_length=0)
    assert verify(network, dfa.complement()).counterexample in dfa.alphabet


@pytest.mark.parametrize("kind", ["elman", "gru", "lstm"])
def test_verdicts_near_the_edge_of_correctness_agree_with_brute_force(kind, built_network):
    verdicts = []
    for seed in range(14):
        network = built_network(PARITY, kind, gain=4.0, noise=0.05 * seed, seed=seed)
        result = verify(network, PARITY, effort=0.2, timeout=600)
        shortest = first_error(network, PARITY, range(1, 9))
        verdicts.append(result.verdict)
        if shortest:
            assert result.verdict == "refuted"
            assert len(result.counterexample) == shortest or not result.shortest
    assert {"proved", "refuted"} <= set(verdicts)


def test_a_contracting_network_of_any_cell_is_proved(kind, random_network):
    network = replace(random_network(kind, 18, 0, scale=0.4), head_bias=np.float32([3]))
    assert verify(network, EVERYTHING, effort=1, timeout=600).verdict == "proved"


@pytest.mark.parametrize("kind", ["elman", "gru"])
def test_what_the_search_cuts_the_checker_accepts(kind, random_network, compiled_proof):
    cuts = 0
    for seed in range(2):  # one slow coordinate, which the symbols push to and fro
        network = random_network(kind, 17, seed, scale=0.1)
        row, gain = (34, 1.9) if kind == "gru" else (0, 0.98)
        network.weight_hh[row, 0] = gain
        network.head_weight[0, 0] = 1
        states = network.start[None]
        for symbols in np.random.default_rng(0).random((60, 50)) < np.linspace(0, 1, 50):
            states = network.step(states, symbols.astype(int))
        bias = 0.02 * np.ptp(network.logit(states)) + 1e-3 - network.logit(states).min()
        network = replace(network, head_bias=np.float32(network.head_bias + bias))
        if proof := compiled_proof(network, agreement(EVERYTHING), 12, capped=False, effort=0.3):
            cuts += json.dumps(proof, default=vars).count("cut")
    assert cuts


def test_short_words_count_only_from_min_length(built_network):
    network = built_network(contains("11"))
    almost = from_regex("0|1|010|(0|1)*11(0|1)*")
    assert verify(network, almost, min_length=2).counterexample == "010"
    assert verify(network, almost, min_length=3).shortest
    assert verify(network, almost, min_length=4).verdict == "proved"
    assert verify(network, almost, min_length=40).verdict == "proved"
    assert verify(network, from_regex("|(0|1)*11(0|1)*"), min_length=0).counterexample == ""


def test_a_slow_leak_is_found(random_network):
    network = random_network("gru", 1, 0, scale=0)
    leaky = replace(
        network,
        bias_ih=np.float32([0, 8, -5]),  # keep all but 1/3000 of the state at each step
        start=np.float32([1]),
        head_weight=np.float32([[1]]),
    )
    result = verify(leaky, EVERYTHING, effort=5, timeout=600)
    assert len(result.counterexample) == pytest.approx(math.exp(8) * math.log(2), rel=0.02)
    assert not result.shortest


def test_a_zero_logit_rejects(random_network):
    silent = random_network("elman", 2, 0, scale=0)
    assert verify(silent, EVERYTHING).verdict == "refuted"
    result = verify(silent, EVERYTHING.complement(), effort=0.1)
    assert result.verdict == "unknown" and result.certificate is None


def test_nothing_is_proved_that_the_checker_refuses(built_network, monkeypatch):
    def refuse(*arguments):
        raise checker.Invalid("no")

    monkeypatch.setattr(checker, "validate", refuse)
    assert verify(built_network(PARITY), PARITY, effort=0.05).verdict == "unknown"


def test_the_same_effort_gives_the_same_result(built_network):
    network = built_network(PARITY, noise=0.2)
    assert verify(network, PARITY, effort=1) == verify(network, PARITY, effort=1)


def test_it_gives_up_when_the_time_is_over(built_network):
    result = verify(built_network(PARITY), PARITY, timeout=1e-9)
    assert result.verdict == "unknown" and "time" in result.reason


@pytest.mark.parametrize(
    "options", [{"timeout": 0}, {"timeout": math.nan}, {"effort": -1}, {"min_length": -1}]
)
def test_bad_limits_are_refused(built_network, options):
    with pytest.raises(InputError, match=next(iter(options))):
        verify(built_network(PARITY), PARITY, **options)


def test_another_alphabet_is_refused(built_network):
    with pytest.raises(InputError, match="reads the symbols 0, 1"):
        verify(built_network(PARITY), contains("a", "ab"))


class LastSymbol(nn.Module):
    """A user's own classifier, with an embedding and two logits. It accepts after a 1."""

    def __init__(self):
        super().__init__()
        self.embed, self.core, self.out = nn.Embedding(2, 3), nn.GRU(3, 1), nn.Linear(1, 2)
        with torch.no_grad():
            for parameter in self.parameters():
                parameter.zero_()
            self.embed.weight[:, 0] = torch.tensor([-2.0, 2.0])
            self.core.weight_ih_l0[2, 0], self.core.bias_ih_l0[1], self.out.weight[1] = 1, -2, 1

    def forward(self, words):
        return self.out(self.core(self.embed(words.transpose(0, 1)))[0][-1])


def test_a_live_module_is_proved_and_checked():
    model, language = LastSymbol(), from_regex("(0|1)*1")
    result = verify(model, language)
    assert result.verdict == "proved" and "GRU" in result.network
    assert check(result.certificate, model, language)
    assert verify(model, contains("1")).counterexample == "10"


def test_the_commands_and_their_exit_statuses(run):
    torch.save(LastSymbol().state_dict(), "net.pt")
    right, wrong = "net.pt --plain --language regex:(0|1)*1", "net.pt --plain --language contains:1"
    status, fields = run(f"verify {right} --certificate proof.json --json")
    assert (status, fields["verdict"], fields["counterexample"]) == (0, "proved", None)
    status, fields = run(f"verify {wrong} --certificate proof.json --json")
    assert (status, fields["counterexample"], fields["shortest"]) == (0, "10", True)
    status, fields = run(f"check proof.json {right} --json")
    assert (status, fields["valid"]) == (0, True) and "not TF32" in fields["claim"]
    assert run(f"check proof.json {wrong}")[0] == 1
    assert run(f"check proof.json {right} --symbols 10")[0] == 1
    weights = Path("net.pt").read_bytes()
    for line in (f"verify {right} --certificate net.pt", f"check absent.json {right}"):
        assert run(line)[0] == 2
    assert Path("net.pt").read_bytes() == weights
