"""`measure` on models whose errors are known by construction."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
from torch import nn
from typer.testing import CliRunner

from lengen_core import InputError, measure, train
from lengen_core.certificates import Verification
from lengen_core.certificates.measurement import Measurement, Run
from lengen_core.certificates.measuring import named
from lengen_core.cli import app
from lengen_core.rnn import get_recipe, read_network, save_network
from lengen_core.rnn.probes import KINDS

PROVED = Path(__file__).parents[1] / "proofs" / "released" / "k3.safetensors"
QUICK = {"lengths": [4, 30], "count": 12}


class Counts(nn.Module):
    """The number of 1s modulo `classes`, among the first `window` symbols of at most `limit`."""

    def __init__(self, classes, window, limit=10**6):
        super().__init__()
        self.classes, self.window, self.limit = classes, window, limit

    def forward(self, x):
        assert x.shape[1] <= self.limit, "too long"
        ones = (x * (torch.arange(x.shape[1]) < self.window)).cumsum(1)
        return 2.0 * nn.functional.one_hot(ones % self.classes, self.classes) - 1


@pytest.fixture(scope="module")
def compared():
    models = {"wide": {3: Counts(7, 9), 5: Counts(7, 6)}, "=short_$": Counts(7, 5, limit=23)}
    return measure(models, "task:mod-7", **QUICK)


def test_several_models_and_seeds_give_one_tidy_table(compared):
    table = compared.table
    assert len(table) == 3 * 2 * len(KINDS) and table["accuracy"].notna().all()
    runs = table.groupby(["model", "seed"], sort=False)
    assert runs["wrong_at"].first().to_dict() == {
        ("wide", 3): 10,
        ("wide", 5): 7,
        ("=short_$", 0): 6,
    }
    assert (table["wrong_at"] == table["right_up_to"] + 1).all()
    assert runs["length"].max().tolist() == [30, 30, 23]
    assert (table.query("length == 4")["accuracy"] == 1).all()
    seeds = table.query("model == 'wide' and length == 30").groupby("seed")["accuracy"].mean()
    assert compared.curves.loc["wide", 30].tolist() == pytest.approx(
        seeds.agg(["mean", "min", "max"])
    )
    assert seeds.max() < 0.6
    assert repr(compared) == "<Measurement: first wrong length: 7 for wide, 6 for =short_$>"
    assert "23 symbols" in compared._repr_html_() and "<img" in compared._repr_html_()


def test_it_saves_four_files_and_replaces_only_those(compared, tmp_path):
    csv, tex, pdf, png = compared.save(tmp_path)
    saved = pd.read_csv(csv)
    assert saved["accuracy"].tolist() == pytest.approx(compared.table["accuracy"])
    assert set(saved["model"]) == {"wide", "'=short_$"}
    assert r"=short\_\$" in tex.read_text() and "First wrong length & 7 & 6" in tex.read_text()
    assert pdf.read_bytes().startswith(b"%PDF") and png.read_bytes().startswith(b"\x89PNG")
    compared.save(tmp_path)
    for path in (csv, tex, pdf, png):
        ours = path.read_bytes()
        path.write_bytes(mine := b"% mine\n" + ours * (path == tex))
        with pytest.raises(InputError, match="--force"):
            measure(None, None, out=tmp_path)
        assert path.read_bytes() == mine
        path.write_bytes(ours)
    tex.write_text("mine")
    assert compared.save(tmp_path, force=True)[1].read_text() != "mine"


def run(seed, shares, verdict, right_up_to=None, wrong_at=None):
    found = Verification(verdict, "", right_up_to=right_up_to, wrong_at=wrong_at)
    return Run("m", seed, pd.DataFrame({"uniform": shares}, [10, 100]), found)


@pytest.mark.parametrize(
    ("runs", "said", "marks"),
    [
        ([run(0, [1, 1], "proved")], "none", []),
        ([run(0, [1, 1], "refuted", 11, 12)], "12", [("x", 12)]),
        ([run(0, [1, 1], "refuted", 20, 500)], "21 to 500", [("$[$", 21), ("$]$", 500)]),
        ([run(0, [1, 0.9], "refuted", 20, 500)], "21 to 100", [("$[$", 21), ("$]$", 100)]),
        ([run(0, [1, 1], "unknown", 20), run(1, [1, 1], "proved")], "none up to 20", [("$[$", 21)]),
        (
            [run(0, [1, 1], "unknown", 5), run(1, [1, 1], "refuted", 11, 12)],
            "6 to 12",
            [("$[$", 6), ("x", 12)],
        ),
    ],
)
def test_a_bracket_is_never_shown_as_the_first_wrong_length(runs, said, marks):
    found = Measurement(tuple(runs), 10)
    assert found.summary()[0] == f"first wrong length: {said} for m"
    lines = found.figure().axes[1].lines
    drawn = [(line.get_marker(), line.get_xdata()[0]) for line in lines]
    assert [mark for mark in drawn if mark[0] in ("x", "$[$", "$]$")] == marks


def test_a_mean_hides_neither_a_missing_seed_nor_a_rare_error():
    found = Measurement((run(0, [0.9999, None], "unknown"), run(1, [1, 1], "unknown")), 10)
    assert found.curves.index.tolist() == [("m", 10)]
    assert "10 & 99.9 (99.9--100.0)" in found.to_latex() and "100 & --" in found.to_latex()


def test_a_kind_with_no_words_leaves_the_figure_without_a_curve():
    found = measure(PROVED, "contains:111", kinds="late", lengths=1)
    assert found.curves.empty and "<img" in found._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "contains:111", "language": PROVED}, "the models come first"),
        ({"language": "task:S3"}, "6 classes"),
        ({"kinds": ["hard"]}, "kinds of word"),
        ({"lengths": [1e3]}, "whole numbers"),
        ({"seed": -1}, "0 or more"),
    ],
)
def test_a_wrong_argument_gets_one_line(options, message):
    with pytest.raises(InputError, match=message):
        measure(**{"models": PROVED, "language": "contains:111"} | options)


def test_the_default_lengths_are_ones_at_which_something_is_asked():
    found = measure(Counts(5, 1, limit=60), "task:deletang/modular-arithmetic", count=5)
    assert found.curves.loc["Counts"].index.tolist() == [1, 3, 5, 11, 15, 21, 51]


def test_a_language_may_be_a_function():
    (found,) = measure(Counts(3, 8), lambda w: w.count("b") % 3, alphabet="ab", **QUICK).runs
    assert found.wrong_at == 9 and found.accuracy["uniform"][4] == 1 > found.accuracy["uniform"][30]


@pytest.mark.parametrize("task", ["next-set", "next-symbol"])
def test_a_model_that_says_what_comes_next(task):
    class Alternates(nn.Module):
        """After 0 comes 1, and after 1 comes 0 or the end, until it is stuck from length 11."""

        def forward(self, x):
            last = x * (torch.arange(x.shape[1]) < 10)
            return torch.tensor([[-2.0, 2, -2], [2, -2, 1]])[last]

    (found,) = measure(Alternates(), "task:flare/repeat-01", task=task, **QUICK).runs
    assert found.accuracy["uniform"].tolist() == [1, 0] and found.wrong_at == 12
    with pytest.raises(InputError, match="--task next-symbol"):
        measure(Alternates(), "task:flare/repeat-01")


def test_models_are_named_and_only_seeds_are_pooled():
    paths = ["r/gru/seed-1.pt", "r/gru/seed-10.pt", "r/lstm_seed=2/model.pt", "r/a.pt", "r/b.pt"]
    found = {name: list(seeds) for name, seeds in named(paths).items()}
    assert found == {"gru": [1, 10], "lstm/model": [2], "a": [0], "b": [0]}
    assert list(named([Counts(2, 1), Counts(2, 2)])) == ["Counts 1", "Counts 2"]
    assert list(named(nn.Sequential(Counts(2, 1), nn.Identity()))) == ["Sequential"]
    trained = list(train("contains:1", get_recipe("baseline").with_epochs(1), seeds="4:6"))
    assert [sorted(seeds) for seeds in named(trained).values()] == [[4, 5]]
    for models, message in [
        ([replace(trained[0], network=None)], "diverged"),
        ({"m": ["a/seed-1.pt", "b/seed-1.pt"]}, "seed 1 twice"),
        ({"m": []}, "no model"),
    ]:
        with pytest.raises(InputError, match=message):
            named(models)


def test_one_command_gives_the_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    right = read_network(PROVED)
    save_network(right, "net/seed-0.safetensors")
    save_network(replace(right, head_bias=right.head_bias - 1e3), "net/seed-1.safetensors")
    line = "measure net/seed-0.safetensors net/seed-1.safetensors --language contains:111 --out f"
    line += " --lengths 5,50 --kinds accepted,rejected"
    found = json.loads(CliRunner().invoke(app, [*line.split(), "--json"]).stdout)
    assert [
        (r["verdict"], r["wrong_at"], r["accuracy_by_length"]["50"]) for r in found["runs"]
    ] == [
        ("proved", None, 1),
        ("refuted", 3, 0.5),
    ]
    assert found["accuracy_by_length"] is None and all(map(Path.exists, map(Path, found["files"])))
    said = CliRunner().invoke(app, line.split()).stdout
    assert "net: 1 of 2 proved, 1 of 2 refuted" in said and "0.750" in said
