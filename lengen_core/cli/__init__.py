"""The `lengen` command. Each command imports what it needs when it runs, so start-up is quick."""

import io
import sys

import typer

from lengen_core.cli import extraction, networks, proofs, solving, sweeps, theory, transformers
from lengen_core.cli.common import collecting_warnings
from lengen_core.errors import one_line_errors
from lengen_core.garbage import collect_rarely

app = typer.Typer(
    help="Length generalisation: learn automata, train small RNNs, and prove them right.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (theory, transformers, networks, proofs, extraction, solving, sweeps):
    app.add_typer(module.app)


@app.callback()
def _before_each_command(context: typer.Context) -> None:
    context.with_resource(collecting_warnings())


def main() -> None:
    """Run a command; bad input gets one line and exit status 2, and a crash gets 70."""
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no ε
        sys.stdout.reconfigure(errors="backslashreplace")
    with one_line_errors():
        app()
