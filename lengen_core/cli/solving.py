"""`lengen solve`."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lengen_core.cli.common import Json, answer
from lengen_core.cli.theory import (
    Examples,
    Force,
    MaxErrors,
    Noisy,
    Symbols,
    sample_line,
    warn_of_simpler,
)

if TYPE_CHECKING:
    from lengen_core.runs import Solution

app = typer.Typer()

_SCOPE = "the network equals the learned automaton; no sample can prove that this is your rule"


@app.command()
def solve(
    sample: Examples,
    out: Annotated[str, typer.Option(help="The folder for automaton, weights and certificate.")],
    alphabet: Symbols = None,
    timeout: Annotated[float, typer.Option(help="Seconds for learning the automaton.")] = 60,
    max_errors: MaxErrors = None,
    noisy: Noisy = False,
    smallest: Annotated[
        bool, typer.Option("--smallest", help="Take learn's fit, not the best explanation.")
    ] = False,
    cell: Annotated[str, typer.Option(help="elman, gru or lstm.")] = "elman",
    hidden: Annotated[int | None, typer.Option(help="By default from the automaton.")] = None,
    seed: Annotated[int, typer.Option(help="Of the network's first weights.")] = 0,
    restarts: Annotated[
        int | None, typer.Option(min=0, help="Further attempts if a network is not proved.")
    ] = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Learn an automaton from labelled words, train a network on it, and prove the two equal."""
    from lengen_core import runs
    from lengen_core.interpolator.system import suspects_line

    options: dict[str, Any] = {"cell": cell, "hidden": hidden, "seed": seed, "restarts": restarts}
    options |= {"timeout": timeout, "max_errors": max_errors, "noisy": noisy, "smallest": smallest}
    found = runs.solve(sample, out, alphabet=alphabet, progress=_tell, force=force, **options)
    chosen, result = found.explanation, found.verification
    least, errors = chosen.smallest, len(found.sample.contradicted(found.automaton))
    allowed = least.errors if noisy else max_errors or 0  # the errors that `lower_bound` is for
    files = {part: str(path) for part, path in found.files.items()}

    lines = [
        sample_line(found.sample),
        f"automaton: {_choice(found, allowed)}",
    ]
    lines += [suspects_line(chosen.suspects)] * bool(noisy or max_errors)
    if result.network:
        lines.append(f"network: {result.network}")
    lines += result.summary()
    if result.certificate:
        lines.append(f"what is proved: {_SCOPE}")
    elif found.attempts:
        lines.append(f"attempts: {found.attempts}; try more --restarts or a larger --hidden")
    lines.append(f"written: {', '.join(files.values())}")
    if result.certificate:
        paths = files["certificate"], files["network"], "--language", files["automaton"]
        lines.append(f"to check again: lengen check {shlex.join(paths)} --min-length 0")
    warn_of_simpler(sample, least)
    fields = {
        **{part: files.get(part) for part in ("automaton", "network", "certificate")},
        "verdict": result.verdict,
        "reason": result.reason,
        "statement": _SCOPE if result.certificate else None,
        "counterexample": result.counterexample,
        "attempts": found.attempts,
        "states": found.automaton.states,
        "optimal": found.automaton.states == least.lower_bound and errors <= allowed,
        "smallest_fit": least.complexity,
        "bits_saved": round(chosen.bits_saved, 1),
        "errors": errors,
        "suspects": chosen.suspects,
    }
    answer(as_json, fields, "\n".join(lines))


def _tell(stage: str) -> None:
    print(stage, file=sys.stderr, flush=True)


def _choice(found: "Solution", allowed: int) -> str:
    """The automaton's size, and why it was taken."""
    chosen, states = found.explanation, found.automaton.states
    size, least = f"{states:,} state{'s' * (states > 1)}", chosen.smallest
    if chosen.bits_saved:
        does = f"contradicts {least.errors:,} of the labels" if least.errors else "fits too"
        return (
            f"{size} (one with {least.complexity:,} {does}, but this one describes the sample "
            f"in {chosen.bits_saved:,.0f} fewer bits)"
        )
    return f"{size} ({least.standing(allowed)})"
