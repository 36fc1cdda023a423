"""A command replaces its own earlier output, and anything else only with --force."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

import lengen_core
from lengen_core.languages import Sample, contains, write_automaton, write_sample
from lengen_core.runs import solving

WEIGHTS = save({"rnn.weight_hh_l0": np.eye(2)}, {"note": "mine"})
JSON = b'{"alphabet": ["0", "1"], "start": 0, "accepting": [1], "transitions": [[0, 1], [1, 1]]}\n'
CRASP = b'alphabet = "01"\naccept = count("1") > 0\n'


@pytest.mark.parametrize(
    ("command", "name", "mine"),
    [
        ("learn s.csv --out a.json", "a.json", JSON),
        ("learn s.csv --out a.json", "a.json", b'{"name": "package"}'),
        ("learn s.csv --alphabet 10 --out a.att", "a.att", b"0 1 a\n1\n"),
        ("learn s.csv --out a.dot", "a.dot", b"digraph { a -> b }"),
        ("learn s.csv --class cfg --out a.cfg", "a.cfg", b"S -> 1 | 0 S\n"),
        ("learn s.csv --class crasp1 --out a.crasp", "a.crasp", CRASP),
        ("compile contains:1 --out a.safetensors", "a.safetensors", WEIGHTS),
        ("compile contains:1 --out a.safetensors", "a.safetensors", b"\x80not weights"),
        ("compile contains:1 --out a.safetensors", "a.py", b"import torch\n"),
    ],
)
def test_only_a_commands_own_output_is_replaced(lengen, command, name, mine):
    write_sample(Sample.of({"1": True, "0": False, "11": True}), "s.csv")
    (path := Path(name)).write_bytes(mine)
    status, error = lengen(command)
    assert status == 2 and "--force" in error and path.read_bytes() == mine
    assert lengen(f"{command} --force")[0] == 0 and path.read_bytes() != mine
    assert lengen(command)[0] == 0
    if path.suffix not in (".py", ".safetensors"):
        assert lengen_core.parse_language(name).accepts("11")
    path.write_bytes(edited := path.read_bytes() + b"\n")
    assert lengen(command)[0] == 2 and path.read_bytes() == edited


@pytest.mark.parametrize(
    ("name", "mine", "beside_a_solution"),
    [
        ("automaton.json", JSON, False),
        ("network.safetensors", WEIGHTS, True),
        ("network.safetensors", save({"w": np.eye(2)}, {"lengen": "{}"}), False),
        ("certificate.json", b'{"issuer": "me"}', True),
    ],
)
def test_solve_keeps_what_is_not_part_of_a_solution(
    tmp_path, monkeypatch, name, mine, beside_a_solution
):
    monkeypatch.setattr(solving, "MOST_STATES", 0)  # no network is trained
    if beside_a_solution:
        write_automaton(contains("1"), tmp_path / "automaton.json")
    (path := tmp_path / name).write_bytes(mine)
    sample = Sample.complete(contains("11"), 3)
    with pytest.raises(lengen_core.InputError, match=f"{name}.*--force"):
        lengen_core.solve(sample, tmp_path)
    assert path.read_bytes() == mine
    with pytest.warns(lengen_core.InputWarning):
        found = lengen_core.solve(sample, tmp_path, force=True)
    assert list(tmp_path.iterdir()) == [found.files["automaton"]]
