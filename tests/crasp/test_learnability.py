from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from lengen_book.experiments.crasp.transformer import checked
from lengen_book.experiments.learnability import models, protocol, training, words
from lengen_core import InputError, classify
from lengen_core.languages.alphabets import encode, spell
from lengen_core.runs import Store

RESULTS = Path(__file__).parents[2] / "results"
SMALL = {"epochs": 5, "train_length": 5, "test_length": 20, "test_words": 8, "width": 4}


def test_half_of_the_languages_are_inside_and_the_rest_have_no_program():
    found = [classify(words.target(*task)) for task in protocol.LANGUAGES.values()]
    assert [(f.in_crasp, bool(f.source)) for f in found] == [(True,) * 2] * 12 + [(False,) * 2] * 12


def test_the_stored_rows_are_the_protocols_with_every_seed():
    store = Store.open(RESULTS)
    lengths = store.table("learnability_programs")["train_length"].unique()
    assert lengths.tolist() == protocol.PROGRAM_LENGTHS
    for name, tasks in ("languages", protocol.LANGUAGES), ("programs", protocol.PROGRAMS):
        rows = store.table(f"learnability_{name}")
        seeds = rows.groupby(["language", "architecture", "train_length"])["seed"].agg(tuple)
        assert set(seeds) == {tuple(range(protocol.SEEDS))}
        assert set(rows["language"]) == {language for language, _ in tasks.values()}
        assert rows["accepted_share"].between(0.02, 0.98).all()


@pytest.mark.parametrize("name", ["one-d", "tomita-3", "two-heads"])
def test_labels_are_the_languages_own(name):
    task = words.target(*(protocol.LANGUAGES | protocol.PROGRAMS)[name])
    batch = words.sample(task, 10, 8, np.random.default_rng(0))
    expected = [[task.accepts(spell(task.alphabet, w[:n])) for n in range(1, 9)] for w in batch]
    assert words.labels(task, batch).tolist() == expected


@pytest.mark.parametrize("architecture", protocol.ARCHITECTURES)
def test_a_network_is_causal_and_independent_of_the_seeds_beside_it(architecture):
    task, size = words.target("tomita:4", "01"), protocol.Settings(**SMALL)
    batch = torch.tensor([[[0, 1, 1, 0, 1]]])
    pair, alone = (training.train(task, architecture, seeds, size) for seeds in ([0, 1], [1]))
    whole = models.logits(architecture, pair, batch.expand(2, 1, 5), size)[1, :, :3]
    assert torch.allclose(
        whole, models.logits(architecture, alone, batch[..., :3], size), atol=1e-2
    )


def test_the_wrong_word_is_wrong_for_the_saved_weights_and_none_shorter_is():
    made = training.trained("contains:11", "01", "elman", 1, **SMALL)
    (row,), (saved,) = made.rows, made.files.values()
    weights = {name: value[None] for name, value in safetensors.torch.load(saved).items()}
    task, size = words.target("contains:11", "01"), protocol.Settings(**SMALL)

    def wrong(batch):
        return training.answers("elman", weights, batch, size)[0] != words.labels(task, batch)

    assert wrong(np.array([encode(task.alphabet, row["wrong_word"])]))[0, -1]
    assert row["shortest"] and not wrong(words.short(2))[:, : row["wrong_length"] - 1].any()


def test_balanced_accuracy_weighs_both_labels_alike():
    assert training.balanced_accuracy(np.ones(4, bool), np.array([True] * 3 + [False])) == 0.5


def test_heads_must_divide_the_width():
    with pytest.raises(InputError, match="3 heads do not divide the width"):
        checked({"heads": 3}, protocol.Settings)
