"""`lengen train` and `lengen measure`."""

import math
from collections.abc import Callable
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
    Threshold,
    Weights,
)
from lengen_core.errors import InputError
from lengen_core.files import require_writable

app = typer.Typer()

_LARGEST = 10_000
_SEARCH_EFFORT = 1.5


@app.command()
def train(
    language: Language,
    out: Annotated[str, typer.Option(help="The folder for weights and rows.")],
    cell: Annotated[str, typer.Option(help="elman, gru or lstm.")] = "elman",
    hidden: Annotated[int | None, typer.Option(help="By default, from the automaton.")] = None,
    recipe: Annotated[
        str, typer.Option(help="baseline, two-phase, provable, tracking, ...")
    ] = "two-phase",
    train_length: Annotated[
        int | None, typer.Option(help="Of training words: 15, or for provable 64 or more.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Of the longest phase.")] = None,
    restarts: Annotated[
        int | None, typer.Option(help="For provable and tracking: 3 more attempts at a proof.")
    ] = None,
    seeds: Annotated[str, typer.Option(help="Such as 0:20 (end excluded) or 1,5.")] = "0",
    device: Annotated[str, typer.Option(help="auto, cpu, reference or cuda[:N].")] = "auto",
    jobs: Annotated[int | None, typer.Option(min=1, help="Threads; by default all.")] = None,
    alphabet: Alphabet = None,
    as_json: Json = False,
) -> None:
    """Train one network per seed. Seeds already in the folder are kept."""
    from lengen_core.rnn.training.train import parse_seeds
    from lengen_core.runs.networks import NetworkFolder
    from lengen_core.runs.progress import Tally
    from lengen_core.runs.restarts import Attempted
    from lengen_core.runs.setting import make_setting
    from lengen_core.runs.store import Store
    from lengen_core.runs.training import train_missing

    require_writable(out, folder=True)
    chosen = parse_seeds(seeds)
    options: dict[str, Any] = {"epochs": epochs, "alphabet": alphabet, "restarts": restarts}
    setting = make_setting(language, cell, hidden, recipe, train_length, device, **options)
    stored = NetworkFolder(Store.create(Path(out)), setting)
    if missing := stored.untrained(chosen):
        each, again = setting.recipe.epochs, getattr(setting.recipe, "restarts", 0)
        with Tally("epochs", len(missing) * each) as tally:

            def report(best: Attempted) -> None:
                verdict = best.verification.verdict
                line = f"seed {best.seed}: {verdict} after attempt {best.attempts}"
                tally.say(f"{line}, {best.seconds:.1f} s")
                tally.total += each * (verdict != "proved" and best.attempts <= again)

            train_missing(stored, missing, device, jobs, tally.add, report)
    rows, folder = stored.rows(chosen), out / stored.path.relative_to(stored.store.root)
    failed = rows["seed"][rows["status"] == "failed"].tolist()
    paths = [str(folder / stored.weights(seed).name) for seed in chosen if seed not in failed]
    fields: dict[str, Any] = {"networks": paths, "failed": failed, "device": setting.backend}
    ready, proved, notes = len(paths), "", {"diverged": failed}
    if "attempts" in rows:
        for verdict in ("proved", "refuted", "unknown"):
            judged = (rows["task_verdict"] == verdict) & (rows["status"] == "trained")
            fields[verdict] = rows["seed"][judged].tolist()
        ready, word = len(fields["proved"]), "word" if setting.recipe.tracks else "non-empty word"
        proved = f", {ready} proved right on every {word}"
        notes |= {"refuted seeds": fields["refuted"], "undecided seeds": fields["unknown"]}
    summary = f"{ready} of {len(chosen)} networks ready, {len(missing)} trained now{proved}"
    for note, some in notes.items():
        summary += f"; {note}: {', '.join(map(str, some))}" if some else ""
    answer(as_json, fields, "\n".join([*paths, summary]))


@app.command()
def measure(
    weights: Weights,
    language: Language,
    module: Module = None,
    plain: Plain = False,
    lengths: Annotated[str, typer.Option(help="The lengths to test.")] = "15,100,1000,10000",
    count: Annotated[int, typer.Option(help="Words of each kind.")] = 100,
    train_length: Annotated[
        int, typer.Option(help="The length of persistence's accepted words.")
    ] = 15,
    seed: Annotated[int, typer.Option(min=0, help="Of the sampled words.")] = 0,
    alphabet: Alphabet = None,
    symbols: Symbols = None,
    nonlinearity: Nonlinearity = None,
    start: Start = None,
    inputs: Inputs = None,
    table: Table = None,
    threshold: Threshold = None,
    state_dict: StateDict = None,
    ignore: Ignore = None,
    as_json: Json = False,
) -> None:
    """Sample a network's persistence, margin and accuracy by length. For a proof, use verify."""
    from lengen_core.certificates import verify
    from lengen_core.languages.dfa import DFA
    from lengen_core.rnn.evaluation import accuracy_by_length, persistence
    from lengen_core.rnn.margin import margin
    from lengen_core.rnn.network import Network
    from lengen_core.rnn.reading.modules import recognised

    try:
        tested = [int(length) for length in lengths.split(",")]
    except ValueError:
        raise InputError(f"--lengths must look like 15,100,1000, not {lengths!r}") from None
    for name, size in (("--count", count), ("--train-length", train_length)):
        if not 1 <= size <= _LARGEST:
            raise InputError(f"{name} must be from 1 to {_LARGEST:,}, not {size}")
    network, dfa = Arguments.among(locals()).read()
    network = recognised(network)
    shares = accuracy_by_length(network, dfa, tested, count=count, seed=seed)
    fields: dict[str, Any] = {"network": str(network)}
    lines = [fields["network"]]
    measures: dict[str, Callable[[Network], float]] = {
        "persistence": lambda plain: persistence(plain, dfa, train_length, seed=seed),
        "margin": lambda plain: margin(plain, dfa).value,
    }
    for name, compute in measures.items():
        try:
            if not (isinstance(network, Network) and isinstance(dfa, DFA)):
                raise InputError("it needs one recurrent layer, and a DFA as the language")
            fields[name] = compute(network)
            lines.append(f"{name}: {fields[name]:.3f}")
        except InputError as error:
            fields[name] = None
            lines.append(f"{name}: not defined, as {error}")
    fields["accuracy_by_length"] = _nulled(shares.mean(axis=1).to_dict())
    fields["accuracy_by_kind"] = {n: _nulled(row) for n, row in shares.to_dict("index").items()}
    found = verify(network, dfa, effort=_SEARCH_EFFORT)
    shortest = None if found.counterexample is None else found.shortest
    fields |= {"counterexample": found.counterexample, "shortest": shortest, "search": found.reason}
    lines += found.summary()
    shown = shares.reset_index().to_string(index=False, na_rep="-", float_format="{:.3f}".format)
    answer(as_json, fields, "\n".join([*lines, f"accuracy on {count} words of each kind:", shown]))


def _nulled(shares: dict[Any, Any]) -> dict[Any, float | None]:
    return {key: None if math.isnan(share) else share for key, share in shares.items()}
