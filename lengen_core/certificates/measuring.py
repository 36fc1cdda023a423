"""`measure`: accuracy against length for several models and seeds, with where each first errs."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lengen_core.certificates.measurement import Measurement, Run, destinations
from lengen_core.certificates.question import Question
from lengen_core.certificates.verification import language_for, verify
from lengen_core.deadlines import TIMEOUT
from lengen_core.errors import InputError
from lengen_core.languages.automaton import Automaton
from lengen_core.rnn.evaluation import accuracy_by_length, check_lengths, context_limit
from lengen_core.rnn.network import Network
from lengen_core.rnn.probes import COUNT, KINDS, LENGTHS, words
from lengen_core.rnn.training.train import Trained
from lengen_core.specs import alphabet_of

_SEED = re.compile(r"[-_./]?(?<![a-z])seed[-_=]?(\d+)", re.IGNORECASE)
_DIGEST = re.compile("-[0-9a-f]{10}$")
"""What ends the name of a folder that `lengen train` made."""


def measure(
    models: Any,
    language: Any,
    *,
    task: str = "label",
    lengths: Iterable[int] | None = None,
    kinds: Sequence[str] = KINDS,
    count: int = COUNT,
    seed: int = 0,
    timeout: float = TIMEOUT,
    bos: str | None = None,
    eos: str | None = None,
    alphabet: Iterable[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Measurement:
    """Sample each model's accuracy at each length, and `verify` it for its first wrong length.

    `models` is one model as `verify` takes it, a list of them, or `{name: seeds}`, where the seeds
    are a model, a list or `{seed: model}`. In a list, the results of `train` are the seeds of one
    model, and so are files whose paths differ only in a part such as `seed-3`.

    Every model gets the same `count` words of each of the `kinds`, drawn with `seed`. The lengths
    are by default 1, 2, 5, 10 and so on to 10,000, and those past a model's context limit give way
    to that limit. Each network has `timeout` seconds for its words, and as many for `verify`.
    The folder `out` gets what `Measurement.save` writes.
    """
    wanted = check_lengths(LENGTHS if lengths is None else lengths, count)
    if out is not None:
        destinations(out, force=force)
    posed = []  # whatever is refused is refused before the work
    for name, seeds in named(models).items():
        for number, model in seeds.items():
            if isinstance(model, str | os.PathLike) and not os.path.isfile(model):
                raise InputError(f"{model}: no such file of weights; the models come first")
            target = language_for(language, model, alphabet, (bos, eos))
            question = Question(
                target, "agreement", 1, bos, eos, alphabet_of(target, alphabet), task
            )
            posed.append((name, number, question, question.read(model)))
    if lengths is None and isinstance(target, Automaton):
        wanted = [_with_a_class(target, length) for length in wanted]
    sampling: dict[str, Any] = {"kinds": kinds, "count": count, "seed": seed}
    runs = tuple(_run(*one, sorted(set(wanted)), timeout, sampling) for one in posed)
    found = Measurement(runs, count)
    if out is not None:
        found.save(out, force=force)
    return found


def _with_a_class(automaton: Automaton, length: int) -> int:
    """The length, or one just above if no word has a class there, as happens in arithmetic."""
    near = (n for n in range(length, length + 4) if words(automaton, "uniform", n, 1, 0).size)
    return next(near, length)


def _run(
    name: str,
    seed: int,
    question: Question,
    model: Any,
    lengths: list[int],
    timeout: float,
    sampling: dict[str, Any],
) -> Run:
    language, markers = question.language, (question.bos, question.eos)
    asked: dict[str, Any] = {"task": question.task, "alphabet": question.alphabet}
    limit = None if isinstance(model, Network) else context_limit(model, lengths, timeout)
    if limit is not None:
        lengths = [*(length for length in lengths if length < limit), limit]
    fed = model
    if isinstance(model, Network) and question.markers:
        from lengen_core.rnn.reading.black_box import BlackBox

        fed = BlackBox(model, question.alphabet, markers=markers)
    shares = accuracy_by_length(fed, language, lengths, timeout=timeout, **asked, **sampling)
    verdict = verify(model, language, timeout=timeout, bos=markers[0], eos=markers[1], **asked)
    return Run(name, seed, shares, verdict, limit)


def named(models: Any) -> dict[str, dict[int, Any]]:
    """The `models` of `measure`, by name and then by seed."""
    if isinstance(models, Mapping):
        groups = {str(name): _by_seed(_listed(seeds)) for name, seeds in models.items()}
    else:
        listed = [model for _, model in _listed(models)]
        together: dict[str, list[tuple[int | None, Any]]] = {}
        for name, model in zip(_names(listed), listed, strict=True):
            together.setdefault(name, []).append((None, model))
        groups = {name: _by_seed(seeds) for name, seeds in together.items()}
    if not (groups and all(groups.values())):
        raise InputError("there is no model to measure, or none under one of the names")
    return groups


def _listed(given: Any) -> list[tuple[int | None, Any]]:
    """One model or several, each with its seed if that is a key."""
    if isinstance(given, Mapping):
        return list(given.items())
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [(None, m) for m in (given if several and not hasattr(given, "forward") else [given])]


def _by_seed(seeds: list[tuple[int | None, Any]]) -> dict[int, Any]:
    """A seed is the key, or what `train` or the path says, or else the place in the list."""
    found = {}
    for place, (key, model) in enumerate(seeds):
        said = _SEED.findall(os.fspath(model)) if isinstance(model, str | os.PathLike) else []
        if isinstance(model, Trained):
            if model.failed:
                raise InputError(f"seed {model.seed} diverged, and has no network to measure")
            said, model = [model.seed], model.network
        if (seed := key if key is not None else int(said[-1]) if said else place) in found:
            raise InputError(f"a model has the seed {seed} twice; give each model its own name")
        found[seed] = model
    return found


def _names(models: list[Any]) -> list[str]:
    """A name for each, which only the seeds of one model share."""
    files = [Path(m).absolute() for m in models if isinstance(m, str | os.PathLike)]
    bare = {file: Path(_SEED.sub("", file.as_posix())) for file in files}
    common = os.path.commonpath([path.parent for path in bare.values()]) if files else ""
    long = {
        file: path.relative_to(common).with_suffix("").as_posix() for file, path in bare.items()
    }
    short = {name: _DIGEST.sub("", name) for name in long.values()}
    names, distinct = list[str](), len(set(short.values())) == len(short)
    for place, model in enumerate(models):
        if isinstance(model, str | os.PathLike):
            path = long[Path(model).absolute()]
            names.append(short[path] if distinct else path)
        elif isinstance(model, Trained):
            names.append(f"{getattr(model.network, 'cell', 'network')} from train")
        else:
            name = getattr(model, "cell" if isinstance(model, Network) else "name", None)
            name = name if isinstance(name, str) else type(model).__name__
            names.append(f"{name} {place + 1}" if len(models) > 1 else name)
    return names
