import json
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

from lengen_book.experiments.crasp.random_programs import first_disagreement, random_program
from lengen_core import InputError, classify, compile_program
from lengen_core.cli import app
from lengen_core.crasp import compiler, examples, parse_program
from lengen_core.crasp.circuit import BIAS, Circuit
from lengen_core.languages import from_regex


def run(*arguments):
    command = ["compile", *map(str, arguments), "--json"]
    return json.loads(CliRunner().invoke(app, command, catch_exceptions=False).output)


def built(path):
    namespace = {}
    exec(path.with_suffix(".py").read_text(encoding="utf-8"), namespace)
    (model := namespace["build"]()).load_state_dict(load_file(path))
    return model


def test_random_programs_agree_with_the_interpreter():
    operations = set()
    for seed in range(60):
        model = compile_program(program := random_program(1 + seed % 4, seed))
        words = np.random.default_rng(seed).integers(len(program.alphabet), size=(6, 150))
        assert model.horizon >= 500 and model.layers <= program.depth == 1 + seed % 4
        assert first_disagreement(model, program, words) is None
        operations |= {step.operation for step in program.steps}
    assert len(operations) == 12


@pytest.mark.parametrize(
    "text",
    [
        "True",
        "False",
        '"1"',
        'not "1" and not "0"',
        "3 > 2",
        "max(1, 2) > min(1, 2)",
        'count(False) == count("1")',
        '(2 if "0" else -1) > 0',
        "count(count(True) < 3) == 2",
        'count(not "0") >= count(True)',
    ],
)
def test_corner_programs(text):
    words = np.array([*product(range(2), repeat=5)])
    assert first_disagreement(compile_program(p := parse_program(text)), p, words) is None


def test_dyck_and_five_runs_are_guaranteed_to_a_hundred_thousand():
    runs = classify(from_regex("a+b+c+d+e+", "abcde")).program
    assert min(compile_program(p).horizon for p in (examples.dyck(), runs)) >= 100_000


def test_long_words_get_logits_of_exactly_one():
    """Attention crosses its kernel's blocks here, and must still sum exactly."""
    model, half = compile_program(examples.dyck()), 1500
    with torch.no_grad():
        logits = model(torch.tensor([[0] * half + [1] * half + [1, 0]]))
    assert logits.shape == (1, 2 * half + 2, 1)
    assert logits.flatten().tolist() == [-1] * (2 * half - 1) + [1, -1, -1]


def test_the_error_bounds_hold_for_each_neuron():
    """Float32 beside float64, on the channels that are parts of counts."""
    for seed in range(12):
        circuit = Circuit(program := random_program(2, seed))
        words = torch.tensor(np.random.default_rng(seed).integers(2, size=(2, 300)))
        streams, model = [], compile_program(program)
        model.head.register_forward_pre_hook(lambda _, x, kept=streams: kept.append(x[0].detach()))
        model(words)
        model.double()(words)
        unit = 1 / torch.arange(2.0, 302).double()
        for channel, neuron in enumerate(circuit.neurons[i] for i in circuit.used):
            low, high = (stream[..., channel] for stream in streams)
            if neuron.error.any():
                assert ((low - high).abs() <= neuron.error[0] + neuron.error[1] * unit).all()
                assert (high <= neuron.size[0] + neuron.size[1] * unit + 1e-12).all()
            elif BIAS in neuron.form and neuron.kind == "relu":
                assert set(low.unique().tolist()) <= {0, 1}


def test_large_weights_shorten_the_horizon_and_float32_does_fail():
    program = parse_program('50001 * count("1") + 50000 * count("0") > 100001 * count(not "1")')
    model, words = compile_program(program), np.array([[1, 0] * 800])
    assert 0 < model.horizon < first_disagreement(model, program, words)
    assert first_disagreement(model.double(), program, words) is None


def test_a_number_that_float32_cannot_hold_is_refused():
    with pytest.raises(InputError, match="float32 weight cannot hold"):
        compile_program(parse_program('16777217 * count("1") > count("0")'))


def test_compiling_leaves_the_random_state_alone():
    before = torch.get_rng_state()
    compile_program(examples.anbncn())
    assert torch.equal(before, torch.get_rng_state())


def test_the_files_load_without_lengen(tmp_path):
    found = run("regex:(ab)*", "--alphabet", "ba", "--out", tmp_path / "pairs.safetensors")
    assert (found["layers"], found["alphabet"]) == (2, ["b", "a"])
    script = (
        "import sys; sys.modules['lengen_core'] = None\n"
        "import torch, pairs; from safetensors.torch import load_file\n"
        "model = pairs.build(); model.load_state_dict(load_file('pairs.safetensors'))\n"
        "print(model.horizon, model(torch.tensor([[1, 0, 0]])).int().tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == f"{found['horizon']} [[[-1], [1], [-1]]]\n"


@pytest.mark.parametrize(
    ("language", "alphabet", "accepted"),
    [("crasp1:a=2,b=1,d=0", "01", 1), ("crasp1:a=2,b=1,d=0", "10", 0), ("regex:.*1", "01", 1)],
)
def test_symbols_are_numbered_in_the_alphabets_order(language, alphabet, accepted, tmp_path):
    run(language, "--alphabet", alphabet, "--out", path := tmp_path / "m.safetensors")
    assert built(path)(torch.tensor([[accepted], [1 - accepted]])).flatten().tolist() == [1, -1]


def test_what_cannot_be_compiled_writes_nothing(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("precious")
    monkeypatch.setattr(compiler, "MAX_WIDTH", 10)
    for language, name, message in [
        ("contains:11", "a.safetensors", "is not in C-RASP"),
        ("tomita:1", "a.pt", "ends in .safetensors"),
        ("tomita:1", "mine.safetensors", "mine.py: exists"),
        ("tomita:7", "a.safetensors", "needs width"),
    ]:
        with pytest.raises(InputError, match=message):
            run(language, "--out", tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
    with pytest.raises(InputError, match="the language is not in C-RASP"):
        compile_program(from_regex("(11)*"))
