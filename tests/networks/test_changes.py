import numpy as np
import pytest

from lengen_book.experiments.changes import changed, settings
from lengen_core.errors import InputError
from lengen_core.languages import contains
from lengen_core.rnn import get_recipe, train
from lengen_core.rnn.training.recipes import RECIPES
from lengen_core.rnn.training.shapes import Shape
from lengen_core.rnn.training.train import memory_per_seed

TWO_PHASE = get_recipe("two-phase")


def test_a_weight_changes_only_where_the_loss_is_used():
    assert [p.losses["gap"] for p in changed(TWO_PHASE, {"gap": 0.01}).phases] == [0.01, 0.01]
    assert "prefix" not in changed(TWO_PHASE, {"prefix": 2}).phases[1].losses
    for name in ("baseline", "no-gap"):
        assert changed(get_recipe(name), {"gap": 0.01}) == get_recipe(name)
    assert changed(TWO_PHASE, {"gap": 0}).phases == get_recipe("no-gap").phases
    assert changed(get_recipe("baseline"), {"decay": 1e-4}).losses == ("decay", "last")


def test_rates_and_epochs_keep_their_proportion_unless_a_phase_is_named():
    found = changed(TWO_PHASE, {"phase2_epochs": 7, "lr": "2e-3", "epochs": 100})
    assert [(p.epochs, p.learning_rate) for p in found.phases] == [(100, 2e-3), (7, 2e-6)]
    fast = changed(TWO_PHASE, {"phase2_learning_rate": 1e-3})
    assert fast.phases == get_recipe("two-phase-one-rate").phases


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_recipes_own_settings_change_nothing(recipe):
    assert changed(recipe, settings(recipe)) == recipe


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gaps": 1}, "did you mean gap"),
        ({"gap": "much"}, "gap cannot be 'much'"),
        ({"gap": True}, "gap cannot be True"),
        ({"gap": -1}, "not negative"),
        ({"epochs": 2.5}, "epochs cannot be"),
        ({"epochs": 10**12}, "at most"),
        ({"batch": 10**9}, "at most"),
        ({"sampler": "fair"}, "unknown sampler"),
        ({"lr": 1, "rate": 1}, "given twice"),
        ({"phase2_sampler": "mixed"}, "no setting phase2_sampler"),
    ],
)
def test_a_bad_change_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        changed(TWO_PHASE, changes)


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_both_back_ends_start_from_the_normal_weights(device):
    recipe = changed(get_recipe("baseline"), {"initial": "normal", "epochs": 1, "lr": 0})
    (trained,) = train(contains("11"), recipe, hidden=64, device=device)
    assert not trained.network.bias_hh.any()
    assert np.std(trained.network.weight_hh) == pytest.approx(1 / 8, rel=0.05)


def test_the_memory_estimate_grows_with_the_alphabet():
    sizes = [Shape("elman", 4, tuple(map(str, range(n)))) for n in (2, 256)]
    small, large = (memory_per_seed(shape, get_recipe("baseline"), 100) for shape in sizes)
    assert large - small >= 4 * 100 * 256 * 254  # the one-hot words alone


def test_a_setting_that_would_exhaust_memory_is_refused():
    with pytest.raises(InputError, match="GB"):
        train(contains("11"), cell="lstm", hidden=1024, train_length=10_000, device="reference")
