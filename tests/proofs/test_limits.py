"""Budgets, absurd sizes, and what `check` stands on."""

import json
import math
import re
import subprocess
import sys
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import lengen_core
from lengen_core import certificates
from lengen_core.certificates import verify
from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker.claims import agreement
from lengen_core.certificates.product import product_of
from lengen_core.certificates.prover import one_step
from lengen_core.certificates.prover.compiled.partition import CELLS
from lengen_core.certificates.prover.compiled.search import Prover, Style
from lengen_core.certificates.refuter.network import follow
from lengen_core.languages import DFA, contains
from lengen_core.rnn import Network, save_network

ROOT = Path(lengen_core.__file__).parents[1]
EVERYTHING = DFA(("0", "1"), ((0, 0),), (True,))


def one_unit(weights, recurrent, bias, nonlinearity="tanh"):
    one = np.ones((1, 1), np.float32)
    layer = np.float32([weights]), recurrent * one, 0 * one[0], 0 * one[0]
    return Network(
        "elman", ("0", "1"), np.eye(2), *layer, one, bias * one[0], 0 * one[0], nonlinearity
    )


@pytest.fixture
def latch(run):
    save_network(one_unit([-0.2, 5], 3, -0.01), "w.safetensors")
    return "w.safetensors --language contains:1"


def prover_of(network, dfa, budget):
    product = product_of(network, agreement(dfa), 1, budget)
    return Prover(network, product, budget, Style(True, 0.001))


def test_a_counter_pays_for_the_chain_of_planes_that_it_makes():
    """Each new cell lies behind all the others, so n cells cost n^2 / 2 planes of 5 ns each."""
    counter = one_unit([0, 1], 1, -0.5, "relu")
    budget = Budget(0.1, 600)
    prover = prover_of(counter, contains("1"), budget)
    while budget.left and not prover.run():
        pass
    assert prover.cells.counts[CELLS] < 4 * math.sqrt(2 * 0.1 / 5e-9)


def test_one_tree_of_a_large_network_is_given_up_near_the_deadline(random_network):
    network = replace(random_network("lstm", 700, 0, 0.1), head_bias=np.float32([9]))
    prover = prover_of(network, EVERYTHING, budget := Budget(100, 600))
    budget.__class__, before = type("Late", (Budget,), {"seconds": 0.1}), budget.spent
    prover.run()
    assert budget.spent - before < 0.5


@pytest.mark.parametrize("min_length", [1, 20_000])
def test_every_stage_stops_at_the_deadline(built_network, monkeypatch, min_length):
    """The clock passes the deadline at its nth reading, and is then read only a few times more."""
    network = built_network(contains("11"))
    monkeypatch.setattr(one_step, "prove", lambda *_: iter(()))  # which ends in no time
    verify(network, contains("11"))
    for readings in (2, 4, 8, 16, 32):
        ticks = count()
        monkeypatch.setattr(time, "monotonic", lambda t=ticks, n=readings: 1e6 * (next(t) > n))
        found = verify(network, contains("11"), min_length=min_length, timeout=5)
        assert found.verdict == "unknown" and "time" in found.reason
        assert next(ticks) < readings + 25


@pytest.mark.parametrize(
    "line",
    [
        "verify {} --claim confinement --min-length 1000000000000000000000",
        "verify {} --min-length -1",
        "verify {} --timeout -1",
        "measure {} --lengths 15,1000000000000",
        "measure {} --lengths 100000000 --count 10000",
        "measure {} --lengths -5",
        "measure {} --count 1000000000000",
        "measure {} --train-length 1000000000000",
        "train --language contains:1 --out runs --seeds 0:1000000000000",
        "train --language contains:1 --out runs --hidden 1000000000000",
        "train --language contains:1 --out runs --train-length 1000000000000",
        "train --language contains:1 --out runs --epochs 1000000000000",
    ],
)
def test_absurd_sizes_get_one_line(run, latch, line):
    assert run(line.format(latch))[0] == 2
    assert not Path("runs").exists()


def test_an_unwritable_output_is_named_as_typed_before_the_work(run, latch, monkeypatch):
    monkeypatch.setattr(certificates, "verify", None)
    for line in (f"verify {latch} --certificate", "train --language contains:1 --out"):
        status, said = run(f"{line} ./w.safetensors/a//b")
        assert status == 2 and said.startswith("lengen: ./w.safetensors/a//b: cannot be written")


def test_check_loads_only_the_trusted_base_that_the_manual_lists(run, latch):
    assert run(f"verify {latch} --certificate p.json")[0] == 0
    script = (
        "import atexit, json, sys; from lengen_core.cli import main\n"
        "files = lambda: {n: getattr(m, '__file__', None) for n, m in list(sys.modules.items())\n"
        "                 if n.startswith(('lengen', 'numba', 'llvmlite'))}\n"
        "atexit.register(lambda: print(json.dumps(files()))); main()"
    )
    command = [sys.executable, "-c", script, "check", "p.json", *latch.split()]
    printed = subprocess.check_output(command, text=True)
    loaded = json.loads(printed.splitlines()[-1])
    assert printed.startswith("valid")
    assert [
        n for n in loaded if re.search("numba|llvmlite|prover|refuter|portfolio|simd|jit|book", n)
    ] == []

    section = (ROOT / "book/manual/architecture.md").read_text().partition("## What is trusted")[2]
    listed = set()
    for patterns, lines in re.findall(r"^\|[^|]+\| (`.*`) \| ([\d,]+) \|$", section, re.M):
        groups = [[*(ROOT / "lengen_core").glob(name)] for name in re.findall("`(.+?)`", patterns)]
        files = {path for group in groups for path in group}
        total = sum(len(path.read_bytes().splitlines()) for path in files)
        assert all(groups) and int(lines.replace(",", "")) == pytest.approx(total, rel=0.15)
        listed |= files
    stated = int(re.search(r"about ([\d,]+) lines", section)[1].replace(",", ""))
    assert stated == pytest.approx(sum(len(p.read_bytes().splitlines()) for p in listed), rel=0.15)
    # These are imported, by the command's help or by a package's index, and never called.
    idle = r"__init__|cli\W(theory|extraction|solving|sweeps|networks|transformers)"
    idle += "|drawing|grammar|sample|listed_words|display|result"
    unlisted = {Path(file) for file in loaded.values()} - listed
    assert [path for path in unlisted if not re.search(idle, str(path.relative_to(ROOT)))] == []


def test_the_refuters_compiled_step_is_the_plain_one(kind, random_network):
    network = random_network(kind, 7, 1, logits=2)
    word, state = np.random.default_rng(0).integers(2, size=30), network.start.astype(float)
    expected = network.start
    for symbol in word:
        expected = network.step(expected, symbol)
    product = product_of(network, agreement(EVERYTHING), 1, Budget())
    follow(product, state, 0, word, len(word), np.inf)
    assert state == pytest.approx(expected, abs=1e-12)


def test_a_timeout_in_a_watched_call_leaves_gradients_on(monkeypatch):
    import torch

    from lengen_core import deadlines
    from lengen_core.rnn.reading.black_box import evaluating
    from lengen_core.rnn.reading.graphs import calls

    with torch.enable_grad():
        with pytest.raises(deadlines.OutOfTime), calls.CallLog(), evaluating(torch.nn.Identity()):
            monkeypatch.setattr(calls, "check_time", lambda: deadlines.check_time(0))
            torch.zeros(1)
        assert torch.is_grad_enabled()
