"""Transformers: membership, the compiler's horizon and real failures, count walks. CPU seconds."""

import copy
import random
import statistics
import sys
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from crasp import report, timed
from torch import nn

from lengen_book.experiments.crasp.random_programs import first_disagreement, random_program
from lengen_core import classify, compile_program, parse_language
from lengen_core.crasp import examples, parse_program
from lengen_core.crasp.circuit import Circuit
from lengen_core.crasp.counting import walk_counts
from lengen_core.languages import DFA, contains, from_regex, random_dfa

MLREGTEST = Path(__file__).parents[2] / "shared" / "data" / "mlregtest"


def membership() -> None:
    if automata := [parse_language(str(path)) for path in MLREGTEST.glob("*.att")]:
        seconds = [timed(partial(classify, dfa))[1] for dfa in automata]
        measured = f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s"
        report(f"classify, {len(automata)} MLRegTest automata", measured, "1 s; aim 0.05 s")
    word = "".join(random.Random(0).choices("01", k=999))
    ladder = [(min(q + 1, 999), q - 1 if 0 < q < 999 else 999) for q in range(1000)]
    chain = [(q + (a == "0"), q + (a == "1")) for q, a in enumerate(word)]
    large = {
        "random": random_dfa(1000, seed=0),
        "contains a word": contains(word),
        "repeats a word": from_regex(f"({word})*"),
        "has a subsequence": DFA("01", [*chain, (999, 999)], [q == 999 for q in range(1000)]),
        "bounded Dyck": DFA("01", ladder, [q == 0 for q in range(1000)]),
    }
    for name, dfa in large.items():
        found, seconds = timed(partial(classify, dfa))
        measured = f"{seconds:.2f} s, in C-RASP: {found.in_crasp}"
        report(f"classify, {found.states:,} states, {name}", measured, "60 s; aim 5 s")


def random_programs() -> None:
    horizons, wrong = [], 0
    for seed in range(500):
        model = compile_program(program := random_program(1 + seed % 4, seed))
        symbols, rng = len(program.alphabet), np.random.default_rng(seed)
        short = np.array([*product(range(symbols), repeat=7 - symbols)])
        long = rng.integers(symbols, size=(1, min(model.horizon, 2000)))
        wrong += any(first_disagreement(model, program, words) for words in (short, long))
        horizons.append(model.horizon)
    report("500 random programs, tried to length 2,000", f"{wrong} disagree", "0")
    measured = f"median {statistics.median(horizons):,.0f}, least {min(horizons):,}"
    report("their horizons", measured, "median 500")


def to_the_horizon() -> None:
    programs = (random_program(1 + seed % 4, seed) for seed in range(500))
    wrong, rng = 0, np.random.default_rng(0)
    for program in sorted(programs, key=lambda program: Circuit(program).horizon)[:5]:
        word = rng.integers(len(program.alphabet), size=(1, Circuit(program).horizon))
        wrong += first_disagreement(compile_program(program), program, word) is not None
    report("the five least, tried to their horizons", f"{wrong} disagree", "0")


def precisions() -> None:
    """Words on which a comparison stays at its threshold, so that rounding shows."""
    runs = classify(from_regex("a+b+c+d+e+", "abcde")).program
    steep = parse_program('5001 * count("1") + 5000 * count("0") > 10001 * count(not "1")')
    cases = {
        "Dyck-1": (examples.dyck(), [0, 1] * 50_000),
        "a+b+c+d+e+": (runs, [0] * 8000 + [1, 2, 3] + [4] * 7997),
        "weights near 10,000": (steep, [1, 0] * 2000),
    }
    for name, (program, word) in cases.items():
        model = compile_program(program)
        report(f"{name}: horizon", f"{model.horizon:,}", "1,000; aim 100,000" * ("0" not in name))
        for dtype in torch.float32, torch.bfloat16, torch.float16:
            words = np.array([word if dtype == torch.float32 else word[:16_000]])
            first = first_disagreement(copy.deepcopy(model).to(dtype), program, words)
            measured = f"{first:,}" if first else f"none to {words.size:,}"
            report(f"{name}: first wrong length in {dtype}", measured)


class OneLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.head = nn.Embedding(3, 8), nn.Linear(8, 1)
        self.block = nn.TransformerEncoderLayer(8, 2, 16, 0.0, batch_first=True)

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        x = self.embed(nn.functional.pad(words, (1, 0), value=2))
        mask = nn.Transformer.generate_square_subsequent_mask(x.shape[1], dtype=x.dtype)
        return self.head(self.block(x, mask, is_causal=True))[:, 1:]


def count_walk() -> None:
    """A task that training gets right at every length, so that the walk uses all of its time."""
    torch.manual_seed(0)
    optimiser = torch.optim.Adam((model := OneLayer()).parameters(), 0.01)
    for words in torch.randint(2, (100, 16, 12)):
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(words)[..., 0], 1.0 * words).backward()
        optimiser.step()
    for longest in 1000, 7000:
        walk = partial(walk_counts, model, from_regex(".*1"), longest=longest, timeout=None)
        found, seconds = timed(walk)
        measured = f"right to {found.checked_to:,} in {seconds:.1f} s"
        report("count walk, width 8", measured, "1,000 in 60 s; aim 10,000")


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = membership, random_programs, to_the_horizon, precisions, count_walk
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
