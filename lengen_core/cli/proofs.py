"""`lengen verify` and `lengen check`."""

import os
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from lengen_core.cli.common import Json, answer
from lengen_core.cli.weights import (
    Alphabet,
    Arguments,
    Ignore,
    Inputs,
    Language,
    Module,
    Nonlinearity,
    Plain,
    Start,
    StateDict,
    Symbols,
    Table,
    Task,
    Threshold,
    Weights,
)
from lengen_core.deadlines import OutOfTime, time_limit
from lengen_core.errors import InputError
from lengen_core.files import require_replaceable

app = typer.Typer()

Claim = Annotated[
    str, typer.Option(help="agreement, or confinement: having accepted a match, it never rejects.")
]
MinLength = Annotated[int, typer.Option(help="Leave out shorter words; 0 counts the empty word.")]
Bos = Annotated[str | None, typer.Option(help="An input to feed before every word.")]
Eos = Annotated[str | None, typer.Option(help="An input to feed after every word.")]


def _holds_a_proof(path: str) -> bool:
    from lengen_core.certificates import read_certificate

    return os.path.isfile(path) and os.path.getsize(path) > 0 and not read_certificate(path).horizon


@app.command()
def verify(
    weights: Weights,
    language: Language,
    module: Module = None,
    plain: Plain = False,
    task: Task = "label",
    claim: Claim = "agreement",
    min_length: MinLength = 1,
    timeout: Annotated[float, typer.Option(help="Seconds, after which it is unknown.")] = 60,
    certificate: Annotated[str | None, typer.Option(help="Where to save a proof.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Save it over any file.")] = False,
    alphabet: Alphabet = None,
    symbols: Symbols = None,
    nonlinearity: Nonlinearity = None,
    start: Start = None,
    inputs: Inputs = None,
    table: Table = None,
    threshold: Threshold = None,
    state_dict: StateDict = None,
    ignore: Ignore = None,
    bos: Bos = None,
    eos: Eos = None,
    as_json: Json = False,
) -> None:
    """Prove a network right on every word of every length, or find a word that it gets wrong."""
    from lengen_core import certificates
    from lengen_core.languages.names import file_in

    arguments = Arguments.among(locals())
    if certificate is not None:
        named = weights, file_in(language), (module or "").rpartition(":")[0]
        files = [path for path in named if os.path.exists(path)]
        if os.path.exists(certificate) and any(map(Path(certificate).samefile, files)):
            raise InputError(f"{certificate}: is an input; save the proof elsewhere")
        require_replaceable(certificate, "a certificate", certificates.read_certificate, force)
    result = certificates.Verification("unknown", "the time ran out while reading; allow more")
    with suppress(OutOfTime), time_limit(timeout), redirect_stdout(sys.stderr):
        network, dfa = arguments.read()
        asked: dict[str, Any] = {"task": task, "claim": claim, "min_length": min_length}
        result = certificates.verify(network, dfa, timeout=timeout, bos=bos, eos=eos, **asked)

    lines, word, saved = result.summary(), result.counterexample, None
    if len(result.margins) > 20:
        lines.insert(2, f"margin along it: {result.sparkline}")
    if proof := result.certificate or result.horizon_certificate:
        kept = bool(proof.horizon and certificate and not force and _holds_a_proof(certificate))
        saved = str(proof.write(certificate)) if certificate and not kept else None
        where = f"saved in {saved}" if saved else "--certificate FILE saves it"
        where = f"not saved over the proof in {certificate} without --force" if kept else where
        reach = "" if proof.horizon is None else f" up to length {result.proved_to:,}"
        lines.append(f"certificate{reach}: {len(proof.boxes):,} boxes, checked; {where}")
    fields = {
        "verdict": result.verdict,
        "counterexample": word,
        "shortest": None if word is None else result.shortest,
        "reason": result.reason,
        "family": result.family,
        "wrong_at": result.wrong_at,
        "right_up_to": result.right_up_to,
        "proved_to": result.proved_to,
        "checked_to": result.checked_to,
        "certificate": saved,
        "min_length": min_length,
        "network": result.network,
        "seconds": round(result.seconds, 3),
    }
    answer(as_json, fields, "\n".join([*lines, f"network: {result.network or 'not read'}"]))


@app.command()
def check(
    certificate: Annotated[Path, typer.Argument(help="A file saved by verify.")],
    weights: Weights,
    language: Language,
    module: Module = None,
    plain: Plain = False,
    task: Task = "label",
    claim: Claim = "agreement",
    min_length: MinLength = 1,
    up_to: Annotated[
        int | None, typer.Option(min=0, help="Ask only about words this short.")
    ] = None,
    alphabet: Alphabet = None,
    symbols: Symbols = None,
    nonlinearity: Nonlinearity = None,
    start: Start = None,
    inputs: Inputs = None,
    table: Table = None,
    threshold: Threshold = None,
    state_dict: StateDict = None,
    ignore: Ignore = None,
    bos: Bos = None,
    eos: Eos = None,
    as_json: Json = False,
) -> None:
    """Check a certificate against the weights and the language. Exit status 1 unless it holds."""
    from lengen_core import certificates

    with redirect_stdout(sys.stderr):
        network, dfa = Arguments.among(locals()).read()
        asked: dict[str, Any] = {"task": task, "claim": claim, "min_length": min_length}
        result = certificates.check(
            certificate, network, dfa, up_to=up_to, bos=bos, eos=eos, **asked
        )
    verdict = f"valid: {result.claim}" if result.valid else f"invalid: {result.reason}"
    answer(as_json, vars(result), f"{verdict}\nnetwork: {result.network}")
    raise typer.Exit(0 if result.valid else 1)
