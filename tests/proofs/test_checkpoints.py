"""What a checkpoint says is used or refused, whether it is read as plain or into a module."""

import argparse
import os
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file, save_model
from torch import nn
from torch.nn.utils import parametrizations, prune

from lengen_core import InputError
from lengen_core.cli.weights import Arguments
from lengen_core.rnn import read_network
from lengen_core.rnn.reading.black_box import BlackBox
from lengen_core.rnn.reading.checkpoints import read_checkpoint
from lengen_core.rnn.reading.factories import load_module

pytestmark = pytest.mark.usefixtures("shorter_reading")

SHARED = Path(__file__).parents[3] / "shared" / "data"
LATCH = {
    "rnn.weight_ih_l0": torch.tensor([[-0.2, 5.0]]),
    "rnn.weight_hh_l0": torch.tensor([[3.0]]),
    "head.weight": torch.tensor([[1.0]]),
    "head.bias": torch.tensor([-0.01]),
}
FLIPPED = LATCH | {"head.weight": -LATCH["head.weight"]}
SOURCE = """
from torch import nn

class Latch(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn, self.head = nn.RNN(2, 1, bias=False, batch_first=True), nn.Linear(1, 1)
        self.style = "last"

    def forward(self, words):
        return self.head(self.rnn(nn.functional.one_hot(words, 2).to(self.head.bias))[0])

class Probability(Latch):
    def forward(self, words):
        return super().forward(words).sigmoid()

class Tied(Latch):
    def __init__(self):
        super().__init__()
        self.again = nn.Linear(1, 1, bias=False)
        self.again.weight = self.head.weight

def parallel():
    return nn.DataParallel(Latch())
"""
FORMS = {"plain": "--plain --nonlinearity tanh", "module": "--module m.py:Latch"}
RIGHT = [False, True, True]


@pytest.fixture(params=FORMS)
def form(request, run):
    Path("m.py").write_text(SOURCE)
    return request.param


def answers(form, saved, **options):
    """On the words 00, 01 and 10."""
    torch.save(saved, "w.pt")
    stated = (
        {"plain": True, "nonlinearity": "tanh"} if form == "plain" else {"module": "m.py:Latch"}
    )
    model, _ = Arguments.among(
        {"weights": "w.pt", "language": "contains:1"} | stated | options
    ).read()
    box = model if isinstance(model, BlackBox) else BlackBox(model, ("0", "1"))
    return (box.logits(np.array([[0, 0], [0, 1], [1, 0]]))[:, -1].argmax(1) == 1).tolist()


def prefixed(prefix, state=LATCH):
    return {prefix + name: value for name, value in state.items()}


def training_state():
    layer = nn.Linear(3, 3)
    optimiser = torch.optim.Adam(layer.parameters())
    layer.weight.sum().backward()
    optimiser.step()
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser)
    found = {"opt": optimiser.state_dict(), "lr_schedulers": [scheduler.state_dict()]}
    found |= {"epoch": 3, "global_step": 9, "val_loss": torch.tensor(0.1), "best_acc": 1.0}
    found |= {"rng_state": torch.get_rng_state(), "numpy_rng": np.random.RandomState(0).get_state()}
    return found | {"torch_version": torch.__version__, "losses": np.ones(3), "seed": 0}


ARGUMENTS = argparse.Namespace(
    lr=0.1, hidden_size=1, num_layers=1, weight_decay=0.1, nonlinearity="tanh", cell="RNN",
    batch_size=8, out_dir=Path("runs"), resume=None, vocab_size=2, max_grad_norm=1.0,
)  # fmt: skip
ORDINARY = {
    "a training state": {"model": LATCH, **training_state()},
    "a namespace": {"model": LATCH, "args": ARGUMENTS},
    "NumPy scalars": {"model": LATCH, "best_loss": np.float64(0.1), "epoch": np.int64(3)},
    "another key": {"net": LATCH, "loss": torch.tensor(0.1)},
    "DataParallel": prefixed("module."),
    "compiled": {"state_dict": prefixed("_orig_mod.module.")},
    "Lightning": {"state_dict": prefixed("model.") | {"criterion.pos_weight": torch.ones(1)}},
    "a loss's buffer": LATCH | {"loss_fn.weight": torch.ones(2)},
    "a vocabulary in order": {"model": LATCH, "stoi": {"0": 0, "1": 1}, "itos": ["0", "1"]},
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_checkpoint_opens(form, name):
    assert answers(form, ORDINARY[name]) == RIGHT


@pytest.mark.parametrize(
    "beside",
    [
        {"vocab": {"1": 0, "0": 1}},
        {"itos": ["1", "0"]},
        {"idx2char": {0: "1", 1: "0"}},
        {"opt": {"char2idx": {"1": 0, "0": 1}}},
        {"args": argparse.Namespace(alphabet="10")},
        {"token_to_id": {1: 0, 0: 1}},
    ],
    ids=str,
)
def test_a_vocabulary_is_used(form, beside):
    saved = {"model": LATCH, **beside}
    assert answers(form, saved) == [True, True, True]  # it detects a 0
    assert answers(form, saved, symbols="01") == RIGHT


@pytest.mark.parametrize(
    ("beside", "cause"),
    [
        ({"vocab": {"a": 0, "b": 1}}, "vocab is .*--symbols"),
        ({"vocab": "vocab.txt"}, "vocab is .*--symbols"),
        ({"stoi": {"0": 0, "1": 1}, "itos": ["1", "0"]}, "no one order"),
        ({"vocab": ["0", "1", "<bos>"]}, "--bos"),
        ({"config": {"model": {"nonlinearity": "relu"}}}, "config.model.nonlinearity is 'relu'"),
        ({"hyper_parameters": {"activation": "gelu"}}, "hyper_parameters.activation"),
        ({"notes": "a ReLU network"}, "notes"),
        ({"opt": {"pooling": "mean"}}, "opt.pooling"),
        ({"args": argparse.Namespace(reverse_input=True)}, "args.reverse_input"),
        ({"threshold": 0.9}, "--threshold"),
        ({"best_cutoff": np.float32(0.9)}, "best_cutoff"),
        ({"metrics": {"best_threshold": 0.9}}, "--threshold"),
        ({"val_threshold": torch.tensor(0.9)}, "val_threshold"),
        ({"input_scaler": {"mean": 0.5, "std": 0.5}}, "input_scaler.mean"),
        ({"label2id": {"no": 1, "yes": 0}}, "label2id"),
        ({"h0": [0.5]}, "--start"),
        ({"h0": np.ones(1)}, "--start"),
        ({"h0": torch.ones(1)}, "h0"),
        ({"random_start": torch.ones(1)}, "random_start"),
        ({"stages": [{"scale": 2}]}, "stages.0.scale"),
        ({"cell": "mingru"}, "cell is"),
    ],
    ids=str,
)
def test_an_entry_that_may_change_the_answer_is_refused_until_an_option_decides(
    form, beside, cause
):
    saved = {"model": LATCH, **beside}
    with pytest.raises(InputError, match=f"^w.pt: .*{cause}"):
        answers(form, saved)
    assert answers(form, saved, ignore=[*beside]) == RIGHT


def test_a_module_bears_out_the_settings_that_it_holds(form):
    assert answers("module", {"model": LATCH, "style": "last"}) == RIGHT
    for way, style in (("module", "mean"), ("plain", "last")):
        with pytest.raises(InputError, match="--ignore style"):
            answers(way, {"model": LATCH, "style": style})


def test_a_threshold_is_used_once_it_is_given(form, run):
    torch.save({"model": LATCH, "threshold": 0.9}, "w.pt")
    line = f"verify w.pt --language contains:1 {FORMS[form]} --json --threshold"
    assert run(f"{line} 0.9")[1]["verdict"] == "proved"
    assert run(f"{line} 0.995")[1]["counterexample"] == "1"
    if form == "module":
        line = line.replace("Latch", "Probability")
        assert run(f"{line} 0.7")[1]["verdict"] == "proved"
        assert run(f"{line} 0.9")[1]["counterexample"] == "1"


@pytest.mark.parametrize(
    ("saved", "other"),
    [
        ({"model": LATCH, "ema": FLIPPED}, "ema"),
        ({"model": LATCH, "state_dict": FLIPPED}, "state_dict"),
        ({"model": LATCH, "best_loss_model": FLIPPED}, "best_loss_model"),
        (
            {"model": LATCH, "swa": prefixed("module.", FLIPPED) | {"n_averaged": torch.ones(())}},
            "swa",
        ),
        ({"model": LATCH, "callbacks": {"Average": FLIPPED}}, "callbacks.Average"),
        ({"student": LATCH, "teacher": FLIPPED}, "teacher"),
        ({"state_dict": prefixed("net.") | prefixed("ema.", FLIPPED)}, "state_dict.ema"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_of_two_sets_of_weights_the_user_picks_one(form, saved, other):
    with pytest.raises(InputError, match="--state-dict"):
        answers(form, saved)
    assert answers(form, saved, state_dict=other) == [not answer for answer in RIGHT]
    with pytest.raises(InputError, match="no tensors lie under"):
        answers(form, saved, state_dict="nothing")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "change",
    [
        lambda layer, name: parametrizations.weight_norm(layer, name),
        lambda layer, name: parametrizations.weight_norm(layer, name, dim=1),
        lambda layer, name: nn.utils.weight_norm(layer, name, dim=None),
        lambda layer, name: prune.l1_unstructured(layer, name, 0.5),
    ],
)
def test_a_normalised_or_pruned_weight_is_worked_out(tmp_path, change):
    torch.manual_seed(0)
    model = nn.ModuleDict({"rnn": nn.GRU(2, 3), "head": nn.Linear(3, 1)})
    change(model.rnn, "weight_hh_l0")
    for parameter in model.parameters():
        parameter.data *= 1 + torch.rand_like(parameter)
    model.rnn(torch.zeros(1, 2))
    torch.save(model.state_dict(), tmp_path / "w.pt")
    assert np.array_equal(
        read_network(tmp_path / "w.pt").weight_hh, model.rnn.weight_hh_l0.detach()
    )


def test_a_tied_weight_is_saved_once_or_twice_alike(form):
    tied = runpy.run_path("m.py")["Tied"]()
    save_model(tied, "once.safetensors")
    save_file(LATCH, "bare.safetensors")
    for name, weight in (("once", tied.head.weight), ("bare", LATCH["head.weight"])):
        loaded = load_module("m.py:Tied", read_checkpoint(f"{name}.safetensors"))
        assert loaded.again.weight == loaded.head.weight == weight
    torch.save(LATCH | {"again.weight": torch.tensor([[2.0]])}, "w.pt")
    with pytest.raises(InputError, match="is tied to a weight with other values"):
        load_module("m.py:Tied", read_checkpoint("w.pt"))
    assert answers("module", LATCH, module="m.py:parallel") == RIGHT


def test_an_object_that_could_run_code_is_named_and_not_built(tmp_path):
    class Making:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "made"),)

    torch.save({"model": LATCH, "hook": Making()}, tmp_path / "w.pt")
    with pytest.raises(InputError, match=r"holds os\.makedirs"):
        read_checkpoint(tmp_path / "w.pt")
    assert not (tmp_path / "made").exists()


def listed(folder):
    """The commands of a table of inputs, each with its right answer."""
    page = SHARED / folder / "README.md"
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    rows = re.findall(r"^\| `(verify .*?)` \| (.*) \|$", text, re.MULTILINE)
    return [pytest.param(folder, *row, id=row[0]) for row in rows]


@pytest.mark.parametrize(("folder", "line", "right"), listed("guesses") + listed("faults"))
def test_the_shared_examples_get_their_listed_answers(run, monkeypatch, folder, line, right):
    monkeypatch.chdir(SHARED / folder)
    if folder == "faults":
        line += " --plain" + " --nonlinearity tanh" * ("relu" not in line and "marked" not in line)
    line = line.replace("--timeout 20", "--timeout 2")
    status, found = run(
        f"{line} --json" + " --timeout 15" * ("Resetting" in line or "Window" in line)
    )
    got, answer = found["verdict"] if status == 0 else "refused", right.partition(":")[0]
    assert status in (0, 2)
    assert (answer.split()[1] != got) if answer.startswith("not ") else (got in answer)
