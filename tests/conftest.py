import gc
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

gc.set_threshold(20_000)  # or a tenth of the time goes to walking PyTorch's objects again


@pytest.fixture(scope="session")
def shell_blocks():
    """Every fenced block of the README and the book that is neither Python nor a transcript."""
    pages = ROOT / "README.md", *(ROOT / "book").rglob("*.md")
    fence = re.compile(r"^```(\S*)[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = (pair for page in pages for pair in fence.findall(page.read_text(encoding="utf-8")))
    return [text for kind, text in found if not kind.startswith(("console", "py", "{"))]


@pytest.fixture(scope="session")
def block(shell_blocks):
    def starting_with(words):
        (text,) = (text for text in shell_blocks if text.startswith(words))
        return text

    return starting_with
