"""The kernel against the PyTorch reference, and the reference against PyTorch's own modules."""

import os
import platform
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from lengen_core.languages import contains, from_regex, tomita
from lengen_core.rnn import Phase, Recipe, get_recipe, save_network, train
from lengen_core.rnn.dynamics import trajectory
from lengen_core.rnn.training import kernel, reference
from lengen_core.rnn.training.recipes import LOSSES
from lengen_core.rnn.training.shapes import Shape

CELLS = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
TARGET = contains("111")
ALL_LOSSES = dict.fromkeys(LOSSES, 0.5)


def gradients(dfa, shape, recipe, length, seed=3):
    compiled = kernel.Trainer(dfa, shape, recipe, length)
    state = compiled.start(seed)
    compiled.run(state, seed, 0, 1)
    plain = reference.Trainer(dfa, shape, recipe, length, [seed], "cpu")
    return state[3], plain.gradient(recipe.phases[0])[0].numpy()


def assert_same_gradient(*setting):
    ours, autograd = gradients(*setting)
    assert np.abs(autograd).max() > 1e-5
    np.testing.assert_allclose(ours, autograd, atol=2e-5 * np.abs(autograd).max())


def module(cell, hidden, symbols=2):
    return nn.ModuleDict({"rnn": CELLS[cell](symbols, hidden), "fc": nn.Linear(hidden, 1)})


@pytest.mark.parametrize(
    ("cell", "loss"), [(c, n) for c in CELLS for n in LOSSES if n != "memory" or c == "lstm"]
)
def test_each_loss_matches_autograd(cell, loss):
    recipe = Recipe("one", (Phase(1, {loss: 1.0}),), trail_length=4)
    assert_same_gradient(TARGET, Shape(cell, 12, TARGET.alphabet), recipe, 15)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(
    ("dfa", "hidden", "length", "batch", "noise"),
    [
        (tomita(3), 1, 1, 5, 0.0),
        (tomita(5), 11, 6, 37, 0.4),
        (from_regex("(ab|c)*", "abc"), 7, 4, 33, 0.0),
        (contains("bad", "abcde"), 5, 9, 16, 0.2),
        (TARGET, 130, 5, 20, 0.0),
    ],
)
def test_awkward_sizes_match_autograd(cell, dfa, hidden, length, batch, noise):
    phase = Phase(1, ALL_LOSSES, noise=noise, state_noise=noise / 2)
    recipe = Recipe("all", (phase,), "mixed", batch, 19, 3, "automaton")
    assert_same_gradient(dfa, Shape(cell, hidden, dfa.alphabet), recipe, length + 2)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("name", ["baseline", "two-phase-one-rate", "provable"])
def test_a_short_run_follows_the_reference(cell, name):
    recipe = get_recipe(name).with_epochs(6)
    ours, theirs = (
        next(train(TARGET, recipe, cell=cell, seeds=4, device=device)).network
        for device in ("cpu", "reference")
    )
    shape = Shape(cell, 12, TARGET.alphabet)
    assert np.abs(ours.weight_hh - shape.split(shape.initial(4))["weight_hh"]).max() > 1e-3
    for part in shape.parts:
        np.testing.assert_allclose(getattr(ours, part), getattr(theirs, part), atol=5e-5)


@pytest.mark.parametrize("cell", CELLS)
def test_the_reference_follows_torch_modules_and_adam(cell):
    shape, recipe = Shape(cell, 6, TARGET.alphabet), Recipe("p", (Phase(8, {"prefix": 1.0}),))
    trainer = reference.Trainer(TARGET, shape, replace(recipe, clip=0.05), 7, [1], "cpu")
    model = module(cell, 6)
    nn.utils.vector_to_parameters(torch.tensor(shape.initial(1)), model.parameters())
    adam = torch.optim.Adam(model.parameters(), lr=1e-3)
    for _ in range(8):
        symbols, labels = trainer.words(trainer._draws(0, 7, 256))
        logits = model["fc"](model["rnn"](torch.eye(2)[symbols[0]])[0])[..., 0]
        adam.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels[0].float()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.05)
        adam.step()
        trainer.step(recipe.phases[0])
    theirs = nn.utils.parameters_to_vector(model.parameters())
    torch.testing.assert_close(trainer.parameters[0], theirs, atol=2e-6, rtol=0)


@pytest.mark.parametrize("cell", CELLS)
def test_saved_weights_give_the_same_logits_in_torch(cell, tmp_path):
    network = next(train(TARGET, get_recipe("baseline").with_epochs(50), cell=cell)).network
    model = module(cell, 12)
    model.load_state_dict(load_file(save_network(network, tmp_path / "w.safetensors")))
    words = np.random.default_rng(0).integers(2, size=(150, 21), dtype=np.uint8)
    with torch.no_grad():
        theirs = model["fc"](model["rnn"](torch.eye(2)[words.astype(int)])[0])[..., 0].numpy()
    stream = kernel.Stream(network, 21)
    pieces = np.concatenate([stream.read(words[:70]), stream.read(words[70:])])
    np.testing.assert_allclose(pieces, theirs, atol=2e-5)
    np.testing.assert_allclose(network.logit(trajectory(network, words)), theirs, atol=2e-5)


def test_a_seed_has_the_same_bits_however_runs_are_grouped():
    recipe = get_recipe("two-phase").with_epochs(40)
    together = {t.seed: t.network for t in train(TARGET, recipe, seeds="0:5", jobs=2)}
    trainer = kernel.Trainer(TARGET, Shape("elman", 12, TARGET.alphabet), recipe, 15)
    state = trainer.start(3)
    for first in range(0, recipe.epochs, 7):
        trainer.run(state, 3, first, first + 7)
    assert np.array_equal(trainer.shape.network(state[0]).weight_hh, together[3].weight_hh)
    assert not np.array_equal(together[2].weight_hh, together[3].weight_hh)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 instruction set")
def test_gradients_match_without_avx512(tmp_path):
    script = (
        "import runpy, numba; t = runpy.run_path(sys.argv[1]); dfa = t['TARGET']\n"
        "recipe = t['Recipe']('all', (t['Phase'](1, t['ALL_LOSSES'], noise=0.1),))\n"
        "for cell in t['CELLS']:\n"
        "    t['assert_same_gradient'](dfa, t['Shape'](cell, 11, dfa.alphabet), recipe, 15)\n"
        "(code,) = t['kernel'].run_epochs.inspect_asm().values()\n"
        "assert 'zmm' not in code and 'xmm' in code"
    )
    plain = {"NUMBA_CPU_NAME": "x86-64-v2", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": tmp_path}
    command = [sys.executable, "-c", f"import sys; {script}", __file__]
    run = subprocess.run(command, env=os.environ | plain, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
