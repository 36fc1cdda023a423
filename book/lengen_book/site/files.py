"""What the site serves beside its pages: downloads, notebooks that can be run, and the code."""

import base64
import hashlib
import html
import json
import re
import tarfile
from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.files import write_atomic

FOLDER = "files"

_ADDRESS = r"data:[\w/+.-]+;base64,([\w+/=]*)"
_DOWNLOAD = re.compile(rf'href="({_ADDRESS})" download="([^"/]+)"')
_FOR_PHONES = re.compile(rf'srcset="({_ADDRESS})"')

ARCHIVE = "lengen.tar.gz"
"""The code, as a site with no repository's address serves it."""
_ARCHIVED = """.ci .github .gitignore *.md *.yml *.toml *.txt *.cff LICENSE Makefile
    benchmarks book lengen_core notebooks results tests"""
_NOT_ARCHIVED = {"__pycache__", ".ipynb_checkpoints"}

HOW_TO_RUN = """\
**To run this notebook,** {get}, and save the notebook in the
folder `lengen/notebooks/`. In `lengen/`, `make lab` installs everything and opens JupyterLab.

Or install the package with `pip install "./lengen[book]"`, copy `lengen/results` and `lengen/book`
beside the notebook, and run `papermill {name}.ipynb out.ipynb`. `results` holds the long
computations, and `book` the papers' figures.

On Colab, {upload}add this cell at the top, run it, and restart the session:

    !{fetch} && pip install -q ./lengen aalpy && cp -r lengen/results lengen/book .

The cell tagged `parameters` holds the settings. With other values, what `results` lacks is
computed under `runs/`."""


class Files:
    """The content of the data addresses in pages, which is lighter as files of its own."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def extract(self, markup: str, root: str = "") -> str:
        """The markup with links to files. `root` leads from its page to the top of the site."""
        for address, encoded, name in _DOWNLOAD.findall(markup):
            path = root + self._add(html.unescape(name), encoded)
            markup = markup.replace(f'"{address}" download="{name}"', f'"{path}" download="{name}"')
            markup = markup.replace(f'src="{address}"', f'src="{path}"')
        for address, encoded in _FOR_PHONES.findall(markup):
            name = f"narrow/{hashlib.sha256(encoded.encode()).hexdigest()[:12]}.svg"
            markup = markup.replace(address, root + self._add(name, encoded))
        return markup

    def extract_from_chapter(self, page: Path) -> None:
        """Rewrite the outputs of an executed notebook."""
        notebook = json.loads(page.read_bytes())
        for cell in notebook["cells"]:
            for data in (output.get("data", {}) for output in cell.get("outputs", ())):
                if "text/html" in data:
                    data["text/html"] = self.extract("".join(data["text/html"]), "../")
        page.write_text(json.dumps(notebook), encoding="utf-8")

    def write(self, site: Path) -> None:
        """Put the files where the links lead."""
        for path, content in self.contents.items():
            write_atomic(site / path, content)

    def _add(self, name: str, encoded: str) -> str:
        path, content = f"{FOLDER}/{name}", base64.b64decode(encoded)
        if self.contents.setdefault(path, content) != content:
            raise InputError(f"two downloads are called {name}; give each its own `name`")
        return html.escape(path)


def write_archive(path: Path) -> None:
    """Pack the project, which is the current folder, as a folder `lengen`."""

    def kept(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        name = Path(member.name)
        left_out = name.name in _NOT_ARCHIVED or name.match("notebooks/runs")
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if left_out else member

    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for part in sorted(part for name in _ARCHIVED.split() for part in Path().glob(name)):
            archive.add(part, f"lengen/{part}", filter=kept)


def with_instructions(notebook: Path, repository: str = "") -> str:
    """A committed notebook, which has no build's parameters, with a first cell on running it."""
    document = json.loads(notebook.read_bytes())
    if repository:
        get, upload, fetch = f"clone {repository}", "", f"git clone {repository} lengen"
    else:
        get = f'unpack `{ARCHIVE}`, the link "Get the code" at the foot of the book\'s pages'
        upload, fetch = "upload that archive, ", f"tar xf {ARCHIVE}"
    text = HOW_TO_RUN.format(name=notebook.stem, get=get, upload=upload, fetch=fetch)
    cell = {"cell_type": "markdown", "metadata": {}, "source": text}
    named = {"id": "how-to-run"} if document["nbformat_minor"] >= 5 else {}
    document["cells"].insert(0, cell | named)
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"
