"""The exact DFA learner beside a SAT solver, on two million words, and from the command line.

Times are CPU seconds, after compilation.
"""

import json
import multiprocessing
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import combinations, product
from pathlib import Path

import numpy as np
from pysat.formula import IDPool
from pysat.solvers import Cadical195

from lengen_book.experiments.theory.traces import sparse_sample
from lengen_core.interpolator import learn_dfa
from lengen_core.interpolator.automata.identify import search
from lengen_core.languages import Sample, random_dfa, read_sample, write_sample

ABBADINGO = Path(__file__).parents[2] / "shared" / "data" / "abbadingo"
PATIENCE = 2000
"""The SAT solver is stopped once it has taken this many times as long as the learner."""


def report(what: str, measured: str, target: str = "") -> None:
    print(f"{what:46} {measured:46} {target and 'target: '}{target}".rstrip(), flush=True)


def encode(sample: Sample, n: int) -> Cadical195:
    """Colour the prefix tree with n states, numbered breadth first to break their symmetry.

    This is Heule and Verwer's encoding with the symmetry breaking of Ulyantsev and others.
    """
    solver, states, symbols = Cadical195(), range(n), range(len(sample.alphabet))
    add, pool = solver.add_clause, IDPool(len(sample.labels) * n + 1)
    colour = np.arange(1, len(sample.labels) * n + 1).reshape(-1, n).tolist()
    move = [[[pool.id((a, p, q)) for q in states] for p in states] for a in symbols]
    accepts = [pool.id(q) for q in states]
    for options in (*colour, *(row for table in move for row in table)):
        add(options)
        for x, y in combinations(options, 2):
            add([-x, -y])
    add([colour[0][0]])
    for node, label in enumerate(sample.labels.tolist()):
        for q in states if label >= 0 else ():
            add([-colour[node][q], accepts[q] if label else -accepts[q]])
        for a, child in enumerate(sample.children[node].tolist()):
            for p, q in product(states, states) if child >= 0 else ():
                add([-colour[node][p], -move[a][p][q], colour[child][q]])
                add([-colour[node][p], -colour[child][q], move[a][p][q]])

    def parent(q: int, p: int) -> int:
        return pool.id(("parent", q, p))

    for q in range(1, n):
        add([parent(q, p) for p in range(q)])
        for p in range(q):
            add([-parent(q, p), *(move[a][p][q] for a in symbols)])
            for a, earlier in product(symbols, range(p)):
                add([-parent(q, p), -move[a][earlier][q]])
            for earlier in range(p) if q + 1 < n else ():
                add([-parent(q, p), -parent(q + 1, earlier)])
            for a in symbols if q + 1 < n else ():
                before = (move[b][p][q] for b in range(a))
                add([-parent(q, p), -parent(q + 1, p), -move[a][p][q + 1], *before])
    return solver


def sat_seconds(sample: Sample, states: int, limit: float) -> float | None:
    """The solver's time to refute one state fewer and then find a fit; None past the limit.

    It is told the answer's size, and writing the formulas is not counted.
    """
    context = multiprocessing.get_context("fork")
    seconds = context.Value("d")

    def solve() -> None:
        solvers = [encode(sample, n) for n in (states - 1, states)]
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, limit)
        assert [solver.solve() for solver in solvers] == [False, True], "the solver disagrees"
        seconds.value = time.process_time() - start

    (process := context.Process(target=solve)).start()
    process.join()
    assert process.exitcode in (0, -signal.SIGPROF)
    return None if process.exitcode else seconds.value


def learn(sample: Sample, repeats: int = 5) -> tuple[int, float]:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        found = learn_dfa(sample, None)
        times.append(time.process_time() - start)
    return found.complexity, statistics.median(times)


def against_sat() -> None:
    samples = {path.name: read_sample(path) for path in sorted(ABBADINGO.glob("res*.txt"))}
    if not samples:
        print(f"{ABBADINGO} is absent, so random samples of the same sizes stand in")
        for n in range(4, 17):
            samples[f"random {n}"] = sparse_sample(random_dfa(n, seed=0), 50 * n, seed=0)
    learn_dfa(Sample.complete(random_dfa(3, seed=0), 14, min_length=1))  # large enough to compile
    learnt = {name: learn(sample) for name, sample in samples.items()}
    times = [1000 * seconds for _, seconds in learnt.values()]
    measured = f"median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms"
    report(f"{len(samples)} Abbadingo samples", measured, "median under 50 ms")
    ratios = []
    for name, (states, ours) in sorted(learnt.items(), key=lambda item: item[1]):
        theirs = sat_seconds(samples[name], states, PATIENCE * ours)
        ratio = f"over {PATIENCE:,}" if theirs is None else f"{theirs / ours:,.0f}"
        report(f"  {name}, {states} states", f"{1000 * ours:.1f} ms; SAT takes {ratio} times that")
        ratios += [PATIENCE if theirs is None else theirs / ours] * (states >= 10)
    measured = f"least {min(ratios):,.0f}; {ratios.count(PATIENCE)} of {len(ratios)} stopped"
    report("SAT over ours, 10 states or more", measured, "at least 1,000")


def thin_samples(limit: float = 5) -> None:
    """A few long words are the hard case, for both methods."""
    for states, words in ((16, 20), (8, 400)):
        sample = sparse_sample(random_dfa(states, seed=1), words, seed=1, mostly_long=True)
        start = time.process_time()
        found, _ = search(sample, steps=limit * 1e8)
        ours = f"{time.process_time() - start:.2f} s" + ("" if found.optimal else ", unfinished")
        theirs = sat_seconds(sample, min(found.complexity, states), limit)
        shown = f"over {limit}" if theirs is None else f"{theirs:.2f}"
        report(f"{words} long words, {found.lower_bound} states or more", f"{ours}; SAT {shown} s")


def command(*arguments: object) -> tuple[dict, float, float]:
    """What `lengen` answers, with its CPU seconds and its peak memory in MB."""
    line = [sys.executable, "-m", "lengen_core.cli", *map(str, arguments), "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        printed, (_, _, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return json.loads(printed), usage.ru_utime + usage.ru_stime, peak


def commands() -> None:
    target = random_dfa(10, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        write_sample(sparse_sample(target, 500, seed=0), small := Path(folder, "small.csv"))
        _, seconds, _ = command("learn", small)
        report("lengen learn, 500 words, whole command", f"{seconds:.2f} s", "under 2 s")
        write_sample(sparse_sample(target, 5000, seed=0), small)
        seconds = min(command("learn", small)[1] for _ in range(2))
        report("the same for 5,000 words, which load Numba", f"{seconds:.2f} s")
        for name in ("D_20.csv", "D_20.txt"):
            # A command starts with its parent's peak memory, so another process writes the file.
            arguments = (Sample.complete(target, 20), path := Path(folder, name))
            (writer := multiprocessing.Process(target=write_sample, args=arguments)).start()
            writer.join()
            found, seconds, peak = command("learn", path)
            assert found["complexity"] == target.states and found["optimal"]
            what = f"lengen learn {name}, {found['words']:,} words"
            report(what, f"{seconds:.1f} s, {peak:.0f} MB", "under 10 s and 1 GB")
    _, seconds = learn(Sample.complete(target, 20), 1)
    report("learn_dfa on D_20 in memory", f"{seconds:.2f} s")
    command("length-complexity", "--class", "dfa", "--complexity", 2)
    found, seconds, peak = command("length-complexity", "--class", "dfa", "--complexity", 5)
    what = f"length complexity of {found['functions']:,} languages"
    report(what, f"{seconds:.1f} s, {peak:.0f} MB", "under 2 minutes and 4 GB")


if __name__ == "__main__":
    commands()
    against_sat()
    thin_samples()
