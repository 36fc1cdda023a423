import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pytest

from lengen_book.experiments.networks.grid import learned_automaton
from lengen_core.certificates import check
from lengen_core.cli import main
from lengen_core.errors import InputError
from lengen_core.languages import contains
from lengen_core.rnn import get_recipe
from lengen_core.rnn.training import devices
from lengen_core.rnn.training.recipes import Recipe
from lengen_core.runs import all_rows, record, train_proved
from lengen_core.runs import restarts as provable
from lengen_core.runs.networks import NetworkFolder, network_folders
from lengen_core.runs.setting import Setting, make_setting
from lengen_core.runs.store import Store

BRIEF = {"language": "contains:111", "epochs": 5, "device": "cpu"}


def run(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["lengen", *map(str, arguments)])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code, *capsys.readouterr()


def test_a_second_call_trains_only_what_is_missing(tmp_path):
    first = record(**BRIEF, seeds="0:2", out=tmp_path)
    (path,) = tmp_path.rglob("seed-0.safetensors")
    written = path.stat().st_mtime_ns
    second = record(**BRIEF, seeds="0:3", out=tmp_path)
    assert path.stat().st_mtime_ns == written
    pd.testing.assert_frame_equal(first, second[:2], check_dtype=False)
    weights = path.read_bytes()
    path.unlink()
    record(**BRIEF, seeds=0, out=tmp_path)
    assert path.read_bytes() == weights


def test_a_changed_setting_never_meets_a_stale_row(tmp_path):
    changed = replace(get_recipe("two-phase"), projection_margin=4.0)
    for options in ({}, {"recipe": changed}, {"device": "reference"}, {"recipe": "provable"}):
        record(**BRIEF | options, seeds=0, out=tmp_path)
    assert len(network_folders(Store.open(tmp_path))) == len(all_rows(Store.open(tmp_path))) == 4


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("training.csv", lambda text: text[:-3]),
        ("training.csv", lambda text: b""),
        ("training.csv", lambda text: text.replace(b"status", b"state")),
        ("training.csv", lambda text: text.replace(b"trained", b"Trained")),
        ("training.csv", lambda text: text.replace(b",", b";").replace(b".", b",")),
        ("setting.json", lambda text: text[:50]),
        ("setting.json", lambda text: text.replace(b'"format": 1', b'"format": 2')),
    ],
)
def test_damage_is_named_and_nothing_is_overwritten(tmp_path, name, damage):
    record(**BRIEF, seeds=0, out=tmp_path)
    (path,) = tmp_path.rglob(name)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(InputError, match=name):
        record(**BRIEF, seeds="0:2", out=tmp_path)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("kept", [0, 9, -1])
def test_truncated_weights_are_trained_again_and_never_ready(tmp_path, monkeypatch, capsys, kept):
    command = ("train", "--language", "contains:11", "--epochs", 5, "--out", tmp_path, "--json")
    (path,) = map(Path, json.loads(run(monkeypatch, capsys, *command)[1])["networks"])
    whole = path.read_bytes()
    path.write_bytes(whole[:kept])
    (warning,) = json.loads(run(monkeypatch, capsys, *command)[1])["warnings"]
    assert f"{path.name}: damaged" in warning
    assert path.read_bytes() == whole


def test_rows_of_earlier_weights_go_when_a_seed_is_trained_again(tmp_path):
    record(**BRIEF, seeds="0:2", out=tmp_path)
    (folder,) = network_folders(Store.open(tmp_path))
    folder.add("training", {1: {"status": "trained", "seconds": 0}})
    assert folder.read("measures").index.tolist() == [0]


def test_stored_runs_keep_their_names_when_a_field_is_added():
    @dataclass(frozen=True)
    class Later(Recipe):
        momentum: float = 0.9

    names = {
        "baseline": "contains-111-elman12-baseline-354273aa26",
        "two-phase": "contains-111-elman12-two-phase-a278ac05ee",
        "provable": "contains-111-elman12-provable-47ae201f29",
    }
    assert {name: make_setting("contains:111", recipe=name).name for name in names} == names
    old = make_setting("contains:111")
    assert replace(old, recipe=Later(**vars(old.recipe))).name == old.name
    assert replace(old, recipe=Later(**vars(old.recipe), momentum=0.5)).name != old.name


def test_a_later_field_survives_its_record():
    setting = make_setting("contains:11", recipe=replace(get_recipe("baseline"), initial="normal"))
    assert Setting.from_record(setting.record).recipe == setting.recipe


def test_auto_names_one_folder_with_or_without_a_gpu(monkeypatch):
    names = set()
    for gpus in (0, 1):
        monkeypatch.setattr(devices, "_gpus", lambda gpus=gpus: gpus)
        names.add(make_setting("contains:11", device="auto").name)
    assert names == {make_setting("contains:11", device="cpu").name}


def test_a_folder_copies_whole_seeds_from_another_store(tmp_path):
    rows = record(**BRIEF, seeds="0:2", out=tmp_path / "a")
    (folder,) = network_folders(Store.open(tmp_path / "a"))
    copy = NetworkFolder(Store.create(tmp_path / "b"), folder.setting)
    copy.copy_from(folder.store, [1, 2])
    assert copy.untrained([0, 1, 2]) == [0, 2]
    assert copy.rows([1])["margin"].tolist() == rows["margin"][1:].tolist()


def test_train_then_measure(tmp_path, monkeypatch, capsys):
    language = ("--language", "contains:ab", "--alphabet", "abc")
    arguments = ("--recipe", "provable", "--seeds", "0:2", "--out", tmp_path, "--json")
    code, out, _ = run(monkeypatch, capsys, "train", *language, *arguments)
    paths = json.loads(out)["networks"]
    assert (code, json.loads(out)["proved"]) == (0, [0, 1])
    assert all(Path(path).is_file() for path in paths)
    code, out, _ = run(monkeypatch, capsys, "measure", paths[0], *language, "--json")
    found = json.loads(out)
    assert (code, found["persistence"], found["accuracy_by_length"]["10000"]) == (0, 1, 1)
    assert isinstance(found["margin"], float)


@pytest.mark.parametrize(
    "options", [("--device", "cuda:9"), ("--seeds", "a"), ("--cell", "x"), ("--hidden", "0")]
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, monkeypatch, capsys, options):
    command = ("train", "--language", "contains:11", "--out", tmp_path / "out", *options)
    code, _, error = run(monkeypatch, capsys, *command)
    assert (code, error.count("\n")) == (2, 1)
    assert not (tmp_path / "out").exists()


def test_a_proved_network_comes_with_a_certificate_that_checks():
    (result,) = train_proved(contains("101"), seeds=1_000_000)
    assert check(result.verification.certificate, result.network, contains("101"))


def test_restarts_are_counted_and_start_afresh():
    (result,) = train_proved(contains("111"), get_recipe("provable").with_epochs(2), seeds=5)
    assert (result.seed, result.attempts, result.verification.verdict) == (5, 4, "refuted")
    assert len({provable.attempt_seed(s, a) for s in range(100) for a in range(4)}) == 400


def test_short_labels_give_another_automaton_and_enough_give_the_target():
    assert learned_automaton(contains("111"), 2).states == 1
    assert learned_automaton(contains("111"), 5) == contains("111")
