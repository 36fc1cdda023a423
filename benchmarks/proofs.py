"""Proofs and refutations of stored and outside networks. CPU seconds, after compilation."""

import csv
import statistics
import time
from collections import Counter
from itertools import islice
from pathlib import Path

from lengen_book.experiments.networks.grid import networks_of
from lengen_book.experiments.networks.kept_certificates import size
from lengen_book.experiments.networks.proof_examples import latch
from lengen_core.certificates import check, verify
from lengen_core.languages import contains
from lengen_core.rnn import read_network
from lengen_core.runs.store import Store
from lengen_core.specs import parse_automaton

SHARED = Path(__file__).parents[2] / "shared" / "data" / "networks"


def report(what: str, measured: str, target: str = "") -> None:
    print(f"{what:52} {measured:44} {target and 'target: '}{target}".rstrip(), flush=True)


def stored() -> None:
    dfa = contains("111")
    networks = [network for _, network in islice(networks_of(Store.open(), "k3-two-phase"), 30)]
    found = [verify(network, dfa, effort=2) for network in networks]
    for verdict, target in (("proved", "2 s, aim 0.2 s"), ("refuted", ""), ("unknown", "")):
        if seconds := [result.seconds for result in found if result.verdict == verdict]:
            measured = f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.2f} s"
            report(f"H = 12, two-phase: {len(seconds)} of 30 {verdict}", measured, target)
    proofs = [(r.certificate, n) for r, n in zip(found, networks, strict=True) if r.certificate]
    start = time.process_time()
    assert all(check(proof, network, dfa) for proof, network in proofs)
    seconds = time.process_time() - start
    share = seconds / sum(result.seconds for result in found if result.certificate)
    each = seconds / sum(size(proof) for proof, _ in proofs)
    report("the checker alone", f"{each * 1e6:.0f} µs a node, {share:.0%} of a proof's time")


def outside() -> None:
    if not SHARED.exists():
        print("The outside networks are skipped: ../shared/data/networks is absent.")
        return
    verdicts: dict[str, Counter[str]] = {truth: Counter() for truth in ("correct", "wrong", "open")}
    for row in csv.DictReader((SHARED / "expected.csv").read_text().splitlines()):
        network = read_network(SHARED / row["file"], nonlinearity="tanh")
        result = verify(network, parse_automaton(row["language"]), effort=10)
        verdicts[row["truth"]][result.verdict] += 1
    targets = "all proved", "all refuted", "half decided, aim all"
    for (truth, counts), target in zip(verdicts.items(), targets, strict=True):
        measured = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
        report(f"outside networks known as {truth}", measured, target)


if __name__ == "__main__":
    for gain in (2.0, 4.0):
        verify(latch(gain), contains("11"))
    stored()
    outside()
