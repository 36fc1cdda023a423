"""`lengen learn`, `lengen length-complexity`, `lengen distinguish` and `lengen tasks`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lengen_core.cli.common import Json, answer
from lengen_core.deadlines import OutOfTime, time_limit
from lengen_core.display import quoted
from lengen_core.errors import InputError, warn
from lengen_core.files import is_signed, require_replaceable, signed, write_atomic

if TYPE_CHECKING:
    from lengen_core.interpolator import Interpolation
    from lengen_core.languages import Sample

app = typer.Typer()

Class = Annotated[str, typer.Option("--class", help="dfa, cfg, crasp1 or crasp2.")]
Heads = Annotated[int | None, typer.Option(min=1, help="For crasp2: at most this many heads.")]
Symbols = Annotated[str | None, typer.Option(help="The symbols, such as abc or coin,push.")]
Timeout = Annotated[float, typer.Option(help="Seconds after which the answer is bounds.")]
Examples = Annotated[
    Path,
    typer.Argument(
        help="Abbadingo; CSV, TSV or JSON Lines with word and label; "
        "or a folder with main.tok and labels.txt."
    ),
]
MaxErrors = Annotated[
    int | None, typer.Option(min=0, help="Let the automaton contradict so many labels.")
]
Noisy = Annotated[
    bool, typer.Option("--noisy", help="Choose how many labels are wrong, by description length.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace files that lengen did not write.")]
Language = Annotated[
    str,
    typer.Argument(
        metavar="LANGUAGE",
        help="contains:111, regex:(01)*, tomita:4, task:S3, crasp1:a=2,b=1,d=0, "
        "crasp2:3@1/2,-1@2/3,z=1, a .dot, .att, .json, .cfg or .crasp file, openfst:FILE (label 0 "
        "reads nothing), or mealy:OUTPUTS:FILE.",
    ),
]

_UNITS = {"dfa": "states", "cfg": "size"}
_MARK = b"# written by lengen learn"
_THEOREMS = {"dfa": "2c-2", "crasp1": "2T"}


@app.command()
def learn(
    sample: Examples,
    kind: Class = "dfa",
    out: Annotated[
        str | None, typer.Option(help="Write the answer: .dot, .att or .json; .cfg; .crasp.")
    ] = None,
    alphabet: Symbols = None,
    heads: Heads = None,
    timeout: Timeout = 60,
    as_json: Json = False,
    max_errors: MaxErrors = None,
    noisy: Noisy = False,
    force: Force = False,
) -> None:
    """Find the simplest automaton, grammar or program that fits labelled words."""
    from lengen_core.interpolator import Interpolation, classes, encoding_system
    from lengen_core.interpolator.system import listing
    from lengen_core.languages import read_sample

    encoding_system(kind, None, heads)
    lenient = classes.allows_errors(kind, max_errors, noisy)
    if out is not None:
        _check_destination(out, kind, sample, alphabet, force)
    examples, found = None, Interpolation[Any](None, None, False, 1)
    with suppress(OutOfTime), time_limit(timeout):
        examples = read_sample(sample, alphabet, noisy=lenient)
        if kind == "dfa" and examples.classes > 2 and out and not out.lower().endswith(".json"):
            raise InputError(f"{out}: an automaton with several classes needs a .json file")
        found = classes.learn(
            examples, kind, heads=heads, timeout=timeout, max_errors=max_errors, noisy=noisy
        )
    lines = []
    if examples is None:
        warn(f"{sample}: the timeout passed before the file was read; raise --timeout")
    else:
        lines.append(sample_line(examples))
    lines += found.summary(
        _UNITS.get(kind, "complexity"), found.errors if noisy else max_errors or None
    )
    if found.program is not None:
        lines.append(listing(found.program))
        if out is not None:
            _write(found.program, out)
            lines.append(f"written to {out}")
    elif out is not None:
        warn(f"{out}: not written, since no fit was found")
    warn_of_simpler(sample, found)
    fields = {
        "class": kind,
        "words": None if examples is None else len(examples),
        "alphabet": None if examples is None else examples.alphabet,
        "complexity": found.complexity,
        "optimal": found.optimal,
        "lower_bound": found.lower_bound,
        "unique": found.unique,
        "query": found.query,
        "program": _data(found.program),
        "rival": _data(found.rival),
        "errors": found.errors,
        "suspects": found.suspects,
    }
    answer(as_json, fields, "\n".join(lines))


def sample_line(examples: "Sample") -> str:
    """The line that says what was read."""
    from lengen_core.languages.alphabets import braced

    classes = f", in classes 0 to {examples.classes - 1}" * (examples.classes > 2)
    count = f"{len(examples):,} word{'s' * (len(examples) != 1)}"
    return f"sample: {count} over {braced(examples.alphabet)}{classes}"


def warn_of_simpler(sample: Path, found: "Interpolation[Any]") -> None:
    """Say so if a few wrong labels would explain an answer's size."""
    if simpler := found.simpler:
        warn(
            f"{sample}: the fit has {found.complexity:,} states, but an automaton with "
            f"{simpler.complexity} contradicts only {simpler.errors:,} of the labels; "
            "if those may be wrong, use --noisy or --max-errors"
        )


@app.command()
def length_complexity(
    kind: Class,
    complexity: Annotated[int, typer.Option(help="States, grammar size, or C-RASP's T.")],
    heads: Heads = None,
    alphabet: Symbols = None,
    timeout: Timeout = 60,
    as_json: Json = False,
) -> None:
    """Find the length of words that tells apart all functions up to a complexity."""
    from lengen_core.interpolator import LengthComplexity, encoding_system
    from lengen_core.interpolator.system import listing

    found = LengthComplexity[Any](0, 0, False)
    with suppress(OutOfTime), time_limit(timeout):
        found = encoding_system(kind, alphabet, heads).length_complexity(complexity, timeout)
    bound = "" if found.exact else "at least "
    lines = [f"length: {bound}{found.length}", f"functions: {bound}{found.functions:,}"]
    if kind in _THEOREMS and found.pair and not found.exact:
        lines[0] = f"length: {found.length} (the bound {_THEOREMS[kind]}, which this pair attains)"
    if found.pair is not None:
        lines += [f"these two first differ on {quoted(found.witness)}:", *map(listing, found.pair)]
    fields = {
        "length": found.length,
        "functions": found.functions,
        "exact": found.exact,
        "witness": found.witness,
        "pair": found.pair and [_data(program) for program in found.pair],
    }
    answer(as_json, fields, "\n".join(lines))


@app.command()
def distinguish(
    first: Language,
    second: Language,
    alphabet: Symbols = None,
    timeout: Timeout = 60,
    as_json: Json = False,
) -> None:
    """Decide whether two languages are equal, or find a word on which they differ."""
    from lengen_core.interpolator import classes
    from lengen_core.languages import DFA, Automaton, Comparison
    from lengen_core.specs import as_pair

    found, side = Comparison(None, reason="the timeout passed before they were read"), None
    outputs: list[int | None] = []
    with suppress(OutOfTime), time_limit(timeout):
        left, right = as_pair(first, second, alphabet)
        found = classes.distinguish(left, right, timeout)
        if found.witness is not None:
            outputs = classes.outputs_on(found.witness, left, right)
            if all(isinstance(a, DFA) for a in (left, right) if isinstance(a, Automaton)):
                side, outputs = "first" if outputs[0] else "second", []
    if found.witness is not None:
        accepts, rejects = (first, second) if side == "first" else (second, first)
        quality = "a shortest witness" if found.shortest else "perhaps not a shortest witness"
        lines = [f"different: {quoted(found.witness)} ({quality})"]
        lines += [f"{accepts} accepts it and {rejects} rejects it"] * (side is not None)
        lines += [
            f"{name} {'allows any answer' if output is None else f'gives it the class {output}'}"
            for name, output in zip((first, second), outputs, strict=False)
        ]
    elif found.equivalent is None:
        agree = f": they agree on every word up to length {found.checked}"
        lines = ["undecided" + agree * (found.checked is not None and found.checked >= 0)]
    else:
        lines = ["equivalent" if found.equivalent else "different"]
    fields = {
        "equivalent": found.equivalent,
        "witness": found.witness,
        "shortest": found.shortest,
        "accepted_by": side,
        "outputs": outputs or None,
        "checked": found.checked,
        "reason": found.reason,
    }
    answer(as_json, fields, "\n".join(filter(None, [*lines, found.reason])))


@app.command()
def tasks(as_json: Json = False) -> None:
    """List the benchmark tasks. Each name is a language."""
    from lengen_core.languages.benchmarks import BENCHMARKS, benchmark

    rows: list[dict[str, Any]] = []
    lines = [f"{'language':32} states classes  the class of a word, or the words accepted"]
    for name, (about, _) in BENCHMARKS.items():
        found = benchmark(name)
        classes = int(found.arrays[1].max()) + 1
        sizes = {"alphabet": found.alphabet, "states": found.states, "classes": classes}
        rows.append({"name": f"task:{name}", **sizes, "about": about})
        lines.append(f"task:{name:27} {found.states:6} {classes:7}  {about}")
    answer(as_json, {"tasks": rows}, "\n".join(lines))


def _check_destination(
    out: str, kind: str, sample: Path, alphabet: str | None, force: bool
) -> None:
    """Refuse before the search what could not, or must not, be written after it."""
    from lengen_core.languages.formats.automata import FORMATS, is_learned

    is_own = partial(is_learned, alphabet=alphabet) if kind == "dfa" else partial(is_signed, _MARK)
    suffixes = {"dfa": list(FORMATS), "cfg": [".cfg"]}.get(kind, [".crasp"])
    if Path(out).suffix.lower() not in suffixes:
        raise InputError(f"{out}: a file of the class {kind} ends in {', '.join(suffixes)}")
    if Path(out).exists() and sample.exists() and sample.samefile(out):
        raise InputError(f"{out}: is the sample itself; choose another name")
    require_replaceable(out, "a learned answer", is_own, force)


def _write(program: Any, out: str) -> None:
    from lengen_core.languages import Automaton, write_automaton

    if isinstance(program, Automaton):
        write_automaton(program, out)
    else:
        write_atomic(out, signed(program.to_text().encode(), _MARK))


def _data(program: object) -> object:
    from lengen_core.languages import Automaton
    from lengen_core.languages.formats.json import as_record

    if isinstance(program, Automaton):
        return as_record(program)
    return None if program is None else str(program)
