"""Building the site: execute the chapters on a store, stage them beside the prose, run Sphinx.

Everything is written under one output folder, `source/` and then `html/`, so a build never
touches the checkout and two builds never meet.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from lengen_book.ledger.claims import evaluate, read_claims
from lengen_book.site.chapters import COLLECT_RARELY, NOTEBOOKS, read_chapters, seconds_of
from lengen_book.site.files import ARCHIVE, Files, with_instructions, write_archive
from lengen_book.site.layout import lay_out
from lengen_book.site.pages import counted_rows, from_ledger
from lengen_book.site.viewer import write_viewer
from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.runs.store import Store

BOOK = Path("book")
NOT_RESULTS = shutil.ignore_patterns(".*", "*.log")
"""What a store holds only for the run that filled it."""
_JUPYTER_BOOK = "from jupyter_book.cli.main import main; main()"


def chapter_names() -> list[str]:
    """Every notebook, in the order of the table of contents."""
    names = _chapters(_toc())
    if unlisted := {path.stem for path in NOTEBOOKS.glob("*.ipynb")} - {*names}:
        raise InputError(f"{BOOK / '_toc.yml'}: does not list {', '.join(sorted(unlisted))}")
    return names


def build(store: Store, out: Path, only: Sequence[str] = (), executed: Path | None = None) -> Path:
    """Build the book into `out/html`, with warnings as errors.

    `only` previews some pages, such as `puzzle` or `manual/verify`, and opens on the first. It
    merely prints its warnings, and has no links to the pages it leaves out. The chapters are
    taken from the folder `executed`, or else run now, and must then find all they need stored.
    """
    source, site = out / "source", out / "html"
    toc = _preview_toc(only) if only else _toc()
    pages, chapters = _pages(toc), _chapters(toc) if only else chapter_names()

    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(BOOK, source, ignore=shutil.ignore_patterns("lengen_book"))
    if executed:
        shutil.copytree(executed, source / "chapters", dirs_exist_ok=True)
    elif chapters:
        read_chapters(chapters, store, source / "chapters", out / "chapter-runs")
    seconds = {name: seconds_of(source / "chapters" / f"{name}.ipynb") for name in chapters}
    files = Files()
    for name in chapters:
        files.extract_from_chapter(source / "chapters" / f"{name}.ipynb")
        lay_out(source / "chapters" / f"{name}.ipynb")

    config = yaml.safe_load(Path("_config.yml").read_bytes())
    rows = [evaluate(claim, store) for claim in read_claims(BOOK / "claims.yml")]
    if any("{{" in _prose(page) for page in pages):
        values = from_ledger(store, rows, seconds)
        config["sphinx"]["config"]["myst_substitutions"] = _extracted(values, files)
    if only:
        config["sphinx"]["extra_extensions"].append("lengen_book.site.partial")
    config["bibtex_bibfiles"] = sorted(path.name for path in BOOK.glob("*.bib"))
    repository = _link_repository(config)
    (source / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    (source / "_toc.yml").write_text(yaml.safe_dump(toc), encoding="utf-8")

    strict = [] if only else ["--warningiserror", "--keep-going"]
    command = [sys.executable, "-c", f"{COLLECT_RARELY}; {_JUPYTER_BOOK}", "build"]
    built = source / "_build" / "html"
    with subprocess.Popen([*command, source, "--quiet", *strict], stdout=subprocess.DEVNULL) as run:
        shutil.copytree(store.root, built / "data", ignore=NOT_RESULTS)
        shutil.copy(BOOK / "claims.yml", built / "data")
        for path, content in counted_rows(rows).items():
            write_atomic(built / "data" / path, content)
        files.write(built)
        if "viewer" in pages:
            write_viewer(store, built)
        if not repository:
            write_archive(built / ARCHIVE)
    if run.returncode:
        raise InputError(f"{BOOK}: the build failed for the reasons above")
    for name in chapters:
        notebook = with_instructions(NOTEBOOKS / f"{name}.ipynb", repository)
        write_atomic(built / "_sources" / "chapters" / f"{name}.ipynb", notebook)
    shutil.rmtree(site, ignore_errors=True)
    return built.rename(site)


def _extracted(value: Any, files: Files) -> Any:
    if isinstance(value, dict):
        return {key: _extracted(part, files) for key, part in value.items()}
    return files.extract(value) if isinstance(value, str) else value


def _toc() -> dict[str, Any]:
    return dict(yaml.safe_load((BOOK / "_toc.yml").read_bytes()))


def _pages(toc: dict[str, Any]) -> list[str]:
    return [toc["root"], *(entry["file"] for part in toc["parts"] for entry in part["chapters"])]


def _chapters(toc: dict[str, Any]) -> list[str]:
    return [Path(page).name for page in _pages(toc) if page.startswith("chapters/")]


def _link_repository(config: dict[str, Any]) -> str:
    """Say where the code is. A repository's address also turns on the source and Binder buttons."""
    url = os.environ.get("REPOSITORY_URL") or config["repository"]["url"]
    config["sphinx"]["config"]["lengen_code"] = url or ARCHIVE
    if url:
        config["repository"]["url"] = url
        config["html"]["use_repository_button"] = True
    else:
        del config["repository"], config["launch_buttons"]
    return str(url)


def _preview_toc(names: Sequence[str]) -> dict[str, Any]:
    pages = [f"chapters/{n}" if (NOTEBOOKS / f"{n}.ipynb").exists() else n for n in names]
    for page in pages:
        if not page.startswith("chapters/") and not _prose(page):
            raise InputError(f"{page}: neither a notebook nor a page of {BOOK}/")
    root, *others = dict.fromkeys([*pages, "glossary", "bibliography"])
    entries = [{"file": page} for page in others]
    return {"format": "jb-book", "root": root, "parts": [{"chapters": entries}]}


def _prose(page: str) -> str:
    path = BOOK / f"{page}.md"
    return path.read_text(encoding="utf-8") if path.exists() else ""
