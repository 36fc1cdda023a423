"""What differs on a GPU, tested with fakes."""

import weakref
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from lengen_core.errors import InputError
from lengen_core.languages import contains
from lengen_core.rnn import from_module, get_recipe, train
from lengen_core.rnn.training import devices
from lengen_core.rnn.training import reference as on_words
from lengen_core.rnn.training.dyck import Dyck2
from lengen_core.rnn.training.losses import BUILT_IN
from lengen_core.rnn.training.reference import Trainer
from lengen_core.rnn.training.shapes import Shape
from lengen_core.rnn.training.tracking import reference as on_boxes


class OwnTask(Dyck2):
    pass


@pytest.mark.parametrize(
    ("task", "losses", "captured"),
    [
        (contains("1"), None, True),
        (Dyck2(), None, True),
        (OwnTask(), None, False),
        (contains("1"), {"last": lambda epoch: BUILT_IN["last"](epoch)}, False),
    ],
)
def test_only_our_own_code_is_captured_in_a_graph(task, losses, captured):
    recipe = get_recipe("baseline").with_epochs(6)
    trainer = Trainer(task, Shape("elman", 2, task.alphabet), recipe, 4, [0], "cpu", losses)
    calls = []
    trainer.device, trainer.step = SimpleNamespace(type="cuda"), lambda _: calls.append("eager")
    trainer._capture = lambda *_: lambda: calls.append("replay")
    trainer.run()
    assert calls == (["replay"] * 3 if captured else ["eager"] * 6)


def test_a_phases_graph_is_freed_before_the_next_is_captured():
    class Graph:
        def replay(self):
            pass

    def capture(*_):
        alive_before.append(len(graphs))
        graphs.add(graph := Graph())
        return graph.replay

    task, graphs, alive_before = contains("1"), weakref.WeakSet(), []
    recipe = get_recipe("two-phase").with_epochs(6)
    trainer = Trainer(task, Shape("elman", 2, task.alphabet), recipe, 4, [0], "cpu")
    trainer.device, trainer._capture = SimpleNamespace(type="cuda"), capture
    trainer.run()
    assert alive_before == [0, 0]


@pytest.fixture
def gpu(monkeypatch):
    """One GPU with `free` bytes. Its work is done on the CPU, and `groups` has each one's seeds."""

    def on_the_cpu(trainer):
        def made(*arguments):
            at = [*map(type, arguments)].index(str)
            fake.groups.append(list(arguments[at - 1]))
            return trainer(*arguments[:at], "cpu", *arguments[at + 1 :])

        return made

    fake = SimpleNamespace(free=0, groups=[])
    monkeypatch.setattr(devices, "_gpus", lambda: 1)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (fake.free, 80 << 30))
    for module in (on_words, on_boxes):
        monkeypatch.setattr(module, "Trainer", on_the_cpu(module.Trainer))
    return fake


@pytest.mark.parametrize(("name", "enough"), [("baseline", 4 << 20), ("tracking", 400_000)])
def test_a_gpu_takes_as_many_seeds_as_fit_and_refuses_if_none_does(gpu, name, enough):
    def trained(free):
        gpu.free, gpu.groups = free, []
        recipe = get_recipe(name).with_epochs(1)
        return [t.seed for t in train(contains("11"), recipe, seeds="0:3", device="cuda")]

    assert trained(1 << 30) == [0, 1, 2] and gpu.groups == [[0, 1, 2]]
    assert trained(enough) == [0, 1, 2] and gpu.groups == [[0], [1], [2]]
    with pytest.raises(InputError, match="the device cuda has room for"):
        trained(1000)
    assert gpu.groups == []


class Coarse(nn.Module):
    """It loses precision, as TF32 does, for as long as cuDNN would be used."""

    def __init__(self):
        super().__init__()
        self.rnn, self.head = nn.GRU(2, 4, batch_first=True), nn.Linear(4, 1)

    def forward(self, x):
        states = self.rnn(x)[0]
        return self.head(states.round(decimals=1) if torch.backends.cudnn.enabled else states)


def test_a_live_module_is_compared_without_cudnn_which_is_then_restored():
    assert from_module(Coarse()).cell == "gru"
    assert torch.backends.cudnn.enabled
