"""Whole training epochs (256 words of 15 symbols, sampling and Adam included) on one thread.

The kernel and a plain PyTorch loop take turns, and the best time of each is kept. GFLOP/s are
nominal: three matrix products a step over every word, though the kernel runs shared prefixes once.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import nn

from lengen_core.languages import contains
from lengen_core.rnn import get_recipe, train
from lengen_core.rnn.evaluation import accuracy
from lengen_core.rnn.network import GATES, Cell
from lengen_core.rnn.training import kernel
from lengen_core.rnn.training.shapes import Shape

TARGET, BASELINE = contains("111"), get_recipe("baseline")
MODULES = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
WORKER = """
import resource, sys, time
from lengen_core.languages import contains
from lengen_core.rnn import get_recipe, train
started = time.process_time()
for _ in train(contains("111"), get_recipe("baseline").with_epochs(1), hidden=128,
               seeds=range(int(sys.argv[1])), device="cpu", jobs=1): pass
status = open("/proc/self/status").read() if sys.platform == "linux" else ""
peak = int(status.split("VmHWM:")[1].split()[0]) if status else resource.getrusage(0)[2] / 1024
print(time.process_time() - started, peak / 1024)
"""


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def plain_loop(cell: Cell, hidden: int) -> Callable[[], None]:
    rnn, head = MODULES[cell](2, hidden), nn.Linear(hidden, 1)
    adam = torch.optim.Adam([*rnn.parameters(), *head.parameters()], lr=1e-3)

    def epoch() -> None:
        bits = torch.randint(2, (15, 256))
        labels = (bits[:-2] & bits[1:-1] & bits[2:]).any(0).float()
        logits = head(rnn(nn.functional.one_hot(bits, 2).float())[0][-1])[:, 0]
        adam.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
        adam.step()

    return epoch


def against_pytorch(cell: Cell, hidden: int, least: int, aim: int) -> None:
    trainer = kernel.Trainer(TARGET, Shape(cell, hidden, TARGET.alphabet), BASELINE, 15)
    state, epoch, ours, theirs = trainer.start(0), plain_loop(cell, hidden), [], []
    for _ in range(12):
        ours.append(seconds(lambda: trainer.run(state, 0, 0, 200)) / 200)
        theirs.append(seconds(lambda: [epoch() for _ in range(20)]) / 20)
    flops = 256 * 15 * 3 * 2 * GATES[cell] * hidden * (hidden + 2)
    print(
        f"{cell} H={hidden}: {min(ours) * 1e6:.0f} us against {min(theirs) * 1e6:.0f} us, "
        f"{min(theirs) / min(ours):.1f}x (at least {least}x, aim {aim}x), "
        f"{flops / min(ours) / 1e9:.0f} GFLOP/s"
    )


def late_against_early(cell: Cell) -> None:
    """At ten times the paper's learning rate, so that units saturate further."""
    recipe = replace(BASELINE, phases=(replace(BASELINE.phases[0], learning_rate=1e-2),))
    trainer = kernel.Trainer(TARGET, Shape(cell, 12, TARGET.alphabet), recipe, 15)
    trainer.run(trained := trainer.start(0), 0, 0, 9800)
    early, late = [], []
    for _ in range(10):
        early.append(seconds(lambda: trainer.run(trainer.start(0), 0, 0, 200)))
        late.append(seconds(lambda: trainer.run(trained.copy(), 0, 9800, 10_000)))
    print(f"{cell}: a late epoch takes {min(late) / min(early):.2f} of an early one (at most 1.2)")


def two_cores() -> None:
    def run(jobs: int) -> float:
        recipe = BASELINE.with_epochs(3000)
        return seconds(lambda: list(train(TARGET, recipe, seeds="0:8", device="cpu", jobs=jobs)))

    one, two = (min(times) for times in zip(*[(run(1), run(2)) for _ in range(3)], strict=True))
    print(f"two cores against one: {one / two:.2f}x (at least 1.7x, aim 2x)")


def streaming() -> None:
    network = next(train(TARGET, BASELINE.with_epochs(500), device="cpu")).network
    assert network is not None
    accuracy(network, TARGET, "uniform", 10)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    taken = seconds(lambda: accuracy(network, TARGET, "uniform", 1_000_000, 100))
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / before - 1
    print(f"100 words of length 1,000,000: {taken:.1f} s (under 10), peak memory {grown:+.0%}")


def fresh_workers() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for label, seeds in (("compiling, then 1 seed", 1), ("1 seed", 1), ("500 seeds", 500)):
            command = [sys.executable, "-c", WORKER, str(seeds)]
            output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
            taken, peak = map(float, output.split())
            print(f"new process at H=128, {label}: {taken:.0f} s, {peak:.0f} MB (under 60, 1000)")


def gpu() -> None:
    if not torch.cuda.is_available():
        print("GPU: none here")
        return
    recipe = BASELINE.with_epochs(1000)
    on_gpu = seconds(lambda: list(train(TARGET, recipe, seeds="0:256", device="cuda"))) / 256
    on_cpu = seconds(lambda: list(train(TARGET, recipe, seeds="0:8", device="cpu", jobs=1))) / 8
    print(f"{torch.cuda.get_device_name()}, 256 seeds: {on_cpu / on_gpu:.1f}x one kernel thread")


if __name__ == "__main__":
    torch.set_num_threads(1)
    against_pytorch("elman", 12, 20, 40)
    against_pytorch("elman", 48, 6, 10)
    against_pytorch("gru", 12, 8, 15)
    against_pytorch("lstm", 12, 8, 15)
    for kind in GATES:
        late_against_early(kind)
    two_cores()
    streaming()
    fresh_workers()
    gpu()
