"""`lengen train` and `lengen measure`."""

import math
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lengen_core.cli.common import Json, answer
from lengen_core.cli.proofs import Bos, Eos
from lengen_core.cli.theory import Force
from lengen_core.cli.weights import (
    Alphabet,
    Arguments,
    Ignore,
    Inputs,
    Language,
    Nonlinearity,
    Plain,
    Start,
    StateDict,
    Symbols,
    Table,
    Task,
    Threshold,
)
from lengen_core.errors import InputError
from lengen_core.files import require_writable

if TYPE_CHECKING:
    from lengen_core.certificates.measurement import Run

app = typer.Typer()

_LARGEST = 10_000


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
    models: Annotated[
        list[Path],
        typer.Argument(help="Weights. Paths that differ only in seed-N are one model's seeds."),
    ],
    language: Language,
    modules: Annotated[
        list[str] | None,
        typer.Option(
            "--module", help="FILE.py:FACTORY, once or for each model. It runs that code."
        ),
    ] = None,
    plain: Plain = False,
    task: Task = "label",
    lengths: Annotated[
        str | None, typer.Option(help="By default 1,2,5,10 and on to 10000.")
    ] = None,
    kinds: Annotated[str | None, typer.Option(help="Kinds of word, as uniform,late.")] = None,
    count: Annotated[int, typer.Option(help="Words of each kind.")] = 100,
    train_length: Annotated[
        int, typer.Option(help="The length of persistence's accepted words.")
    ] = 15,
    seed: Annotated[int, typer.Option(min=0, help="Of the sampled words.")] = 0,
    timeout: Annotated[
        float, typer.Option(help="Seconds for each network's words, and as many for verify.")
    ] = 60,
    out: Annotated[str | None, typer.Option(help="A folder for the table and figure.")] = None,
    force: Force = False,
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
    """Sample accuracy against length for models and their seeds, and find where each first errs."""
    arguments = Arguments.among(locals())
    from lengen_core.certificates import measuring
    from lengen_core.certificates.measurement import destinations

    try:
        tested = None if lengths is None else [*map(int, lengths.split(","))]
    except ValueError:
        raise InputError(f"--lengths must look like 15,100,1000, not {lengths!r}") from None
    for name, size in (("--count", count), ("--train-length", train_length)):
        if not 1 <= size <= _LARGEST:
            raise InputError(f"{name} must be from 1 to {_LARGEST:,}, not {size}")
    files = destinations(out, force=force) if out else []
    options: dict[str, Any] = {"task": task, "lengths": tested, "count": count, "seed": seed}
    options |= {"timeout": timeout, "bos": bos, "eos": eos, "out": out, "force": force}
    options |= {"kinds": kinds} if kinds else {}
    with redirect_stdout(sys.stderr):
        networks, target = _read_all(arguments, measuring.named(models), modules or [])
        found = measuring.measure(networks, target, **options)
    runs, lines = [], found.summary()
    for run in found.runs:
        network = None if task != "label" or bos or eos else networks[run.model][run.seed]
        papers, said = _papers_measures(network, target, train_length, seed)
        runs.append(_fields(run) | papers)
    if len(runs) == 1:
        lines, shares = [run.verification.network, *said, *run.verification.summary()], run.accuracy
        lines += [f"it takes at most {run.limit:,} symbols"] if run.limit else []
        lines.append(f"accuracy on {count} words of each kind:")
    else:
        shares = found.curves["mean"].unstack("model")[list(networks)].sort_index()
        lines.append(f"accuracy on {count} words of each kind, as a mean over kinds and seeds:")
    shown = shares.reset_index().rename_axis(columns=None)
    lines.append(shown.to_string(index=False, na_rep="-", float_format="{:.3f}".format))
    lines += [f"written: {', '.join(map(str, files))}"] * bool(files)
    alone = runs[0] if len(runs) == 1 else dict.fromkeys(runs[0])
    answer(as_json, alone | {"runs": runs, "files": [*map(str, files)]}, "\n".join(lines))


def _read_all(
    arguments: Arguments, paths: dict[str, dict[int, Path]], modules: list[str]
) -> tuple[dict[str, dict[int, Any]], Any]:
    """Each model's networks by seed, and their language."""
    from lengen_core.rnn.reading.modules import recognised

    if len(modules) not in (0, 1, len(paths)):
        raise InputError(f"give --module once, or once for each of {', '.join(paths)}, in order")
    networks: dict[str, dict[int, Any]] = {name: {} for name in paths}
    for (name, seeds), module in zip(paths.items(), cycle(modules or [None])):
        for seed, path in seeds.items():
            model, language = replace(arguments, weights=path, module=module).read()
            networks[name][seed] = recognised(model)
    return networks, language


def _papers_measures(
    network: object, dfa: object, train_length: int, seed: int
) -> tuple[dict[str, float | None], list[str]]:
    """Bugaud's persistence and margin, and a line for each."""
    from lengen_core.languages.dfa import DFA
    from lengen_core.rnn.evaluation import persistence
    from lengen_core.rnn.margin import margin
    from lengen_core.rnn.network import Network

    values, lines = dict[str, float | None](persistence=None, margin=None), []
    for name in values:
        try:
            if not (isinstance(network, Network) and isinstance(dfa, DFA)):
                raise InputError("it needs one recurrent layer that accepts or rejects bare words")
            if name == "margin":
                values[name] = margin(network, dfa).value
            else:
                values[name] = persistence(network, dfa, train_length, seed=seed)
            lines.append(f"{name}: {values[name]:.3f}")
        except InputError as error:
            lines.append(f"{name}: not defined, as {error}")
    return values, lines


def _fields(run: "Run") -> dict[str, Any]:
    shares, found = run.accuracy, run.verification
    return {
        "model": run.model,
        "seed": run.seed,
        "network": found.network,
        "accuracy_by_length": _nulled(shares.mean(axis=1).to_dict()),
        "accuracy_by_kind": {n: _nulled(row) for n, row in shares.to_dict("index").items()},
        "verdict": found.verdict,
        "right_up_to": run.right_up_to,
        "wrong_at": run.wrong_at,
        "counterexample": found.counterexample,
        "shortest": None if found.counterexample is None else found.shortest,
        "search": found.reason,
        "context_limit": run.limit,
    }


def _nulled(shares: dict[Any, Any]) -> dict[Any, float | None]:
    return {key: None if math.isnan(share) else share for key, share in shares.items()}
