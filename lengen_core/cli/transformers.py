"""`lengen classify` and `lengen compile`."""

from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

import typer

from lengen_core.cli.common import Json, answer
from lengen_core.cli.theory import Force, Language, Symbols
from lengen_core.deadlines import OutOfTime, time_limit

app = typer.Typer()


@app.command()
def classify(
    language: Language,
    alphabet: Symbols = None,
    timeout: Annotated[float, typer.Option(help="Seconds, after which it is undecided.")] = 60,
    as_json: Json = False,
) -> None:
    """Decide whether a regular language is in C-RASP, with a program or a witness."""
    from lengen_core.crasp import membership
    from lengen_core.crasp.membership import CLASSES

    found = None
    with suppress(OutOfTime), time_limit(timeout):
        found = membership.classify(language, alphabet)
    fields: dict[str, Any] = {key: getattr(found, key, None) for key in (*CLASSES, "states")}
    source = found.source if found else None
    fields |= {
        "program": source if fields["in_crasp"] else None,
        "witness": asdict(found.witness) if found and found.witness else None,
        "last_symbol_matters": found and found.in_crasp is False and bool(source or found.programs),
        "programs": (found and found.programs) or None,
        "last_symbol_program": None if fields["in_crasp"] else source,
        "depth": found.program.depth if found and found.program else None,
        "predictions": {k: {"if_true": what, "source": by} for k, (_, what, by) in CLASSES.items()},
    }
    if found is None:
        lines = [*membership.verdict_lines(None), "the timeout passed; raise --timeout"]
    else:
        lines = [*found.summary()[1:], *found.listing()]
    answer(as_json, fields, "\n".join(lines))


@app.command("compile")
def compile_(
    language: Language,
    out: Annotated[str, typer.Option(help="A .safetensors file. A .py file goes beside it.")],
    alphabet: Symbols = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Build a transformer for a C-RASP program, or for a regular language that has one."""
    from lengen_core.crasp import compiler

    compiler.destinations(out, force=force)
    program, symbols = compiler.program_for(language, alphabet)
    model = compiler.compile_program(program)
    code = compiler.save(model, out, symbols, force=force)
    fields = {
        "horizon": model.horizon,
        "layers": model.layers,
        "width": model.width,
        "alphabet": symbols,
        "weights": out,
        "module": f"{code}:build",
    }
    lines = [
        f"horizon: {model.horizon:,} (float32 is guaranteed right up to this length)",
        f"layers: {model.layers} of attention, in {len(model.plan)} sublayers",
        f"width: {model.width}",
        f"symbols, numbered from 0: {' '.join(symbols)}",
        f"written to {out} and {code}",
    ]
    answer(as_json, fields, "\n".join(lines))
