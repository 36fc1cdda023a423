"""`python -m lengen_book.site`, which the Makefile calls from the repository's root."""

from pathlib import Path
from typing import Literal

import typer

from lengen_book.figures import failure
from lengen_book.site import building as site
from lengen_book.site import reproduce
from lengen_book.site.chapters import PAPERS_OWN
from lengen_core.errors import one_line_errors
from lengen_core.garbage import collect_rarely
from lengen_core.runs.store import Scale, Store

RESULTS, BUILD = Path("results"), Path("_build")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command("reproduce")
def reproduce_all(scale: Literal[Scale, "tables"] = "quick", scheduler: str = "") -> None:
    """Execute every chapter into a fresh store, build the book, and compare with results/.

    The scale `tables` is the first part of `paper`: the papers' own tables and figures.
    """
    own = scale == "tables"
    fresh = reproduce.compute("paper" if scale == "tables" else scale, scheduler or None, own)
    built = site.build(fresh, BUILD, PAPERS_OWN if own else (), reproduce.executed(fresh))
    if RESULTS.exists():
        print(f"\n{reproduce.comparison(fresh, Store.open(RESULTS))}\n")
    print(f"The book is in {built}; `make serve` shows it.")


@app.command()
def build(pages: str = "", results: Path = RESULTS, out: Path = BUILD) -> None:
    """Build the book, or only some pages of it, from stored results."""
    print(f"The book is in {site.build(Store.open(results), out, pages.split())}.")


@app.command()
def promote() -> None:
    """Replace results/ by the finished paper-scale run."""
    before = {*reproduce.table_names(Store(RESULTS, None))}
    reproduce.promote(BUILD / "paper", RESULTS)
    failure.draw_for_readme(Store.open(RESULTS))
    print(f"{RESULTS}/ is replaced; what it held is in {BUILD}/results-previous.")
    if lost := before - {*reproduce.table_names(Store.open(RESULTS))}:
        print(
            f"The run did not compute these tables, which are now gone: {', '.join(sorted(lost))}"
        )


if __name__ == "__main__":
    collect_rarely()
    with one_line_errors():
        app()
