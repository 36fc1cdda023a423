"""From labelled words to a proved network: learn an automaton, train on it, and prove.

The proof ties the network to the learned automaton. Nothing can tie that automaton to the rule
behind the sample, which shows only finitely many words.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from safetensors import SafetensorError, safe_open

from lengen_core.certificates import Verification
from lengen_core.certificates.checker.certificate import read_certificate
from lengen_core.deadlines import TIMEOUT
from lengen_core.errors import InputError, warn
from lengen_core.files import require_replaceable, require_writable
from lengen_core.interpolator import Explanation, explain
from lengen_core.interpolator.automata.descriptions import Hypothesis, is_convincing
from lengen_core.interpolator.classes import allows_errors
from lengen_core.languages import Sample, write_automaton
from lengen_core.languages.formats.automata import is_learned
from lengen_core.languages.formats.samples import as_sample
from lengen_core.languages.formats.text import FilePath
from lengen_core.rnn.network import Cell, Network
from lengen_core.rnn.saving import save_network
from lengen_core.rnn.training.shapes import Shape
from lengen_core.rnn.training.train import parse_seeds
from lengen_core.runs.restarts import train_proved

FILES = {
    "automaton": "automaton.json",
    "network": "network.safetensors",
    "certificate": "certificate.json",
}
MOST_STATES = 200
"""A larger automaton that may know the labels by rote is written, but no network is trained."""


@dataclass(frozen=True)
class Solution:
    """What `solve` made. The verdict compares the network with the learned automaton."""

    sample: Sample
    explanation: Explanation
    """How the automaton was chosen."""
    network: Network | None
    verification: Verification
    attempts: int
    files: dict[str, Path] = field(default_factory=dict)
    """Of `automaton`, `network` and `certificate`, those that were written."""

    @property
    def automaton(self) -> Hypothesis:
        """The learned automaton."""
        return self.explanation.automaton

    @property
    def verdict(self) -> str:
        """`proved`, `refuted` or `unknown`."""
        return self.verification.verdict


def solve(
    sample: Sample | Mapping[str, int] | FilePath,
    out: FilePath | None = None,
    *,
    alphabet: Iterable[str] | None = None,
    timeout: float | None = TIMEOUT,
    max_errors: int | None = None,
    noisy: bool = False,
    smallest: bool = False,
    cell: Cell = "elman",
    hidden: int | None = None,
    seed: int = 0,
    restarts: int | None = None,
    progress: Callable[[str], object] = lambda stage: None,
    force: bool = False,
) -> Solution:
    """Learn an automaton from a sample or its file, train a network on it, and prove them equal.

    The automaton is that of `interpolator.explain`, or with `smallest` that of `learn`, and the
    `timeout` covers only the search for it. The recipe is `tracking`, and a proof covers the empty
    word too. `progress` is told each stage in words. The folder `out` is written last, and keeps no
    file of an earlier solution. Any other file of one of its names is replaced only with `force`.
    """
    lenient = allows_errors("dfa", max_errors, noisy)
    if out is not None:
        _check_destination(Path(out), sample, force)
    sample = as_sample(sample, alphabet, noisy=lenient)
    Shape(cell, 1 if hidden is None else hidden, sample.alphabet)  # refuse these before the search
    parse_seeds(seed)

    progress(f"learning from {len(sample):,} words")
    chosen = explain(sample, timeout, max_errors=max_errors, noisy=noisy, positives=not smallest)
    task = chosen.automaton
    if doubtful := not is_convincing(sample, task):
        size = f"{task.states:,} state{'s' * (task.states > 1)}"
        warn(f"the labels are weak evidence for an automaton with {size}; it may not be the rule")
    if doubtful and task.states > MOST_STATES:
        reason = f"no network is trained on a doubtful automaton of over {MOST_STATES} states"
        solution = Solution(sample, chosen, None, Verification("unknown", reason), 0)
    else:
        progress("training a network on the automaton, and proving it")
        (run,) = train_proved(
            task,
            "tracking",
            seeds=seed,
            cell=cell,
            hidden=hidden,
            restarts=restarts,
            report=lambda best: progress(f"attempt {best.attempts}: {best.verification.verdict}"),
        )
        solution = Solution(sample, chosen, run.network, run.verification, run.attempts)
    return solution if out is None else replace(solution, files=_write(solution, Path(out)))


def _check_destination(out: Path, sample: object, force: bool) -> None:
    require_writable(out, folder=True)
    source = Path(sample) if isinstance(sample, str | os.PathLike) else None
    automaton, network, certificate = paths = [out / name for name in FILES.values()]
    for path in paths:
        if source and source.exists() and path.exists() and path.samefile(source):
            raise InputError(f"{path}: is the sample itself; choose another folder")
    require_replaceable(automaton, "a learned automaton", is_learned, force)
    solved = automaton.exists()  # without it, the other two are from `train` or `verify`
    for path, is_own in ((network, _is_saved_network), (certificate, read_certificate)):
        require_replaceable(
            path, "part of a solution", is_own if solved else lambda _: False, force
        )


def _is_saved_network(path: Path) -> bool:
    try:
        with safe_open(path, "numpy") as weights:
            return "lengen" in (weights.metadata() or {})
    except SafetensorError:
        return False


def _write(solution: Solution, out: Path) -> dict[str, Path]:
    paths = {part: out / name for part, name in FILES.items()}
    for part in ("certificate", "network"):  # they must never lie beside another automaton
        paths[part].unlink(missing_ok=True)
    write_automaton(solution.automaton, paths["automaton"])
    if solution.network is not None:
        save_network(solution.network, paths["network"])
    if certificate := solution.verification.certificate:
        certificate.write(paths["certificate"])
    return {part: path for part, path in paths.items() if path.exists()}
