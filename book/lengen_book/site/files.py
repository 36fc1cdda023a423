"""What the site serves beside its pages: downloads as files, and notebooks that can be run."""

import base64
import hashlib
import html
import json
import re
from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.files import write_atomic

FOLDER = "files"

_ADDRESS = r"data:[\w/+.-]+;base64,([\w+/=]*)"
_DOWNLOAD = re.compile(rf'href="({_ADDRESS})" download="([^"/]+)"')
_FOR_PHONES = re.compile(rf'srcset="({_ADDRESS})"')

HOW_TO_RUN = """\
**To run this notebook,** clone the lengen repository{address}, and save the notebook in its
folder `notebooks/`. There `make lab` installs everything and opens JupyterLab.

Or install the package with `pip install "./lengen[book]"`, copy `lengen/results` and `lengen/book`
beside the notebook, and run `papermill {name}.ipynb out.ipynb`. `results` holds the long
computations, and `book` the papers' figures.

On Colab, add this cell at the top, run it, and restart the session:

    !git clone {clone} lengen && pip install -q ./lengen aalpy && cp -r lengen/results lengen/book .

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


def with_instructions(notebook: Path, repository: str = "") -> str:
    """A committed notebook, which has no build's parameters, with a first cell on running it."""
    document = json.loads(notebook.read_bytes())
    address = f" ({repository})" * bool(repository)
    text = HOW_TO_RUN.format(name=notebook.stem, address=address, clone=repository or "ADDRESS")
    cell = {"cell_type": "markdown", "metadata": {}, "source": text}
    named = {"id": "how-to-run"} if document["nbformat_minor"] >= 5 else {}
    document["cells"].insert(0, cell | named)
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"
