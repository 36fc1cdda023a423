from dataclasses import replace

import numpy as np
import pytest
import torch

from lengen_core.errors import InputError
from lengen_core.languages import contains, from_regex
from lengen_core.rnn import Phase, Recipe, exhaustive_errors, get_recipe, train
from lengen_core.rnn.training import devices, reference
from lengen_core.rnn.training.dyck import Dyck2
from lengen_core.rnn.training.shapes import Shape
from lengen_core.rnn.training.train import parse_seeds

TARGET = contains("111")
BRIEF = get_recipe("two-phase").with_epochs(3)


def test_training_learns_the_task():
    recipe = Recipe("quick", (Phase(600, {"prefix": 1.0}, 1e-2),), "mixed", batch=64)
    before, after = (next(train(TARGET, r)).network for r in (recipe.with_epochs(1), recipe))
    assert exhaustive_errors(before, TARGET, 10).sum() > 100
    assert exhaustive_errors(after, TARGET, 10).sum() == 0


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_a_seed_that_diverges_harms_no_other(device, monkeypatch):
    alone = {t.seed: t for t in train(TARGET, BRIEF, seeds="0:3", device=device)}
    initial = Shape.initial
    monkeypatch.setattr(
        Shape,
        "initial",
        lambda shape, seed, kind: initial(shape, seed) * (np.nan if seed == 1 else 1),
    )
    found = {t.seed: t for t in train(TARGET, BRIEF, seeds="0:3", device=device)}
    assert [found[seed].failed for seed in range(3)] == [False, True, False]
    for seed in (0, 2):
        assert np.array_equal(found[seed].network.weight_hh, alone[seed].network.weight_hh)


@pytest.mark.parametrize("cell", ["elman", "gru", "lstm"])
@pytest.mark.parametrize(
    ("task", "name"), [(TARGET, "two-phase"), (TARGET, "provable"), (Dyck2(), "baseline")]
)
def test_an_epoch_never_reads_a_value_from_its_device(cell, task, name):
    """Tensors on the meta device have no values, so any transfer to the host would raise."""
    recipe = replace(get_recipe(name), trail_length=2).with_epochs(3)
    trainer = reference.Trainer(task, Shape(cell, 4, task.alphabet), recipe, 4, [0, 1], "meta")
    trainer.step(recipe.phases[-2 if len(recipe.phases) > 1 else 0])
    assert trainer.parameters.is_meta
    with pytest.raises((NotImplementedError, RuntimeError)):
        trainer.epoch.item()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ["two-phase", "provable"])
def test_cuda_graphs_follow_the_kernel(name):
    recipe = get_recipe(name).with_epochs(30)
    cpu, gpu = (next(train(TARGET, recipe, device=d)).network for d in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu.weight_hh, cpu.weight_hh, atol=1e-3)


def test_a_new_loss_runs_in_pytorch():
    recipe = Recipe("decay", (Phase(30, {"size": 1.0}, 1e-2),))
    losses = {"size": lambda epoch: epoch.weights["weight_hh"].square().sum((1, 2))}
    network = next(train(TARGET, recipe, losses=losses, device="cpu")).network
    shape = Shape("elman", 12, TARGET.alphabet)
    initial = shape.split(shape.initial(0))
    assert np.abs(network.weight_hh).mean() < np.abs(initial["weight_hh"]).mean() / 3
    assert np.array_equal(network.weight_ih, initial["weight_ih"])


def test_dyck_words_carry_their_true_labels():
    draws = torch.rand((2, 12, 400), generator=torch.Generator().manual_seed(0))
    symbols, labels = Dyck2().sampler(12, torch.device("cpu"))(draws)
    words = ["".join(Dyck2.alphabet[i] for i in word) for word in symbols[1].T]
    assert [Dyck2().accepts(word) for word in words] == labels[1, -1].tolist()
    assert labels[1, -1].sum() == 200
    assert len(set(words)) > 300


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "two_phase"}, "unknown recipe"),
        ({"cell": "rnn"}, "unknown cell"),
        ({"hidden": 0}, "hidden must be"),
        ({"train_length": 0}, "train_length must be"),
        ({"train_length": 2}, "no word of length 1 to 2"),
        ({"device": "gpu"}, "unknown device"),
        ({"device": "cuda:99"}, "not available"),
        ({"jobs": 0}, "jobs must be"),
        ({"recipe": Recipe("r", (Phase(1, {"mine": 1.0}),))}, "unknown loss 'mine'"),
    ],
)
def test_bad_settings_are_refused_before_training(options, message):
    with pytest.raises(InputError, match=message):
        train(TARGET, **options)


def test_a_language_with_one_class_trains():
    (trained,) = train(from_regex("(0|1)*"), get_recipe("provable").with_epochs(200))
    assert exhaustive_errors(trained.network, from_regex("(0|1)*"), 8).sum() == 0


@pytest.mark.parametrize(
    ("gpus", "seeds", "compiled", "expected"),
    [(0, 99, True, "cpu"), (0, 1, False, "reference"), (1, 2, True, "cpu"), (1, 99, True, "cuda")],
)
def test_auto_takes_a_gpu_only_for_enough_work(monkeypatch, gpus, seeds, compiled, expected):
    monkeypatch.setattr(devices, "_gpus", lambda: gpus)
    assert devices.resolve_device("auto", seeds, compiled) == expected


def test_seeds():
    assert parse_seeds("0:3, 7,1") == [0, 1, 2, 7]
    for bad in ("", "3:3", "-1", "1.5", "0:2:1", [0.5], 2**32, None):
        with pytest.raises(InputError, match="seeds must"):
            parse_seeds(bad)
