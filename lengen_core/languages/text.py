"""Reading a text file however it was saved."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lengen_core.errors import InputError

FilePath = str | os.PathLike[str]
MAX_BYTES = 1 << 30


def read_text(path: FilePath) -> str:
    """The file's text with plain line ends: UTF-8, UTF-16 with its mark, or else Windows-1252."""
    try:
        with Path(path).open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GB")
            raw = stream.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        # Text that was good UTF-8 up to the fault is damaged, not in another encoding.
        if wide or not raw[: error.start].isascii() or error.end == len(raw):
            line = raw.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line}: damaged text; save it as UTF-8") from None
        text = raw.decode("cp1252", "replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file; save it as UTF-8 text")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").rstrip("\x1a")
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    return text


class LineError(InputError):
    """A fault at some lines of a text whose file name the caller knows."""

    def __init__(self, cause: str, *lines: int) -> None:
        place = " and ".join(map(str, dict.fromkeys(lines)))
        super().__init__(f"line{'s' if ' ' in place else ''} {place}: {cause}")


@contextmanager
def in_file(path: FilePath) -> Iterator[None]:
    """Open the message of any `InputError` raised inside with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}{',' if isinstance(error, LineError) else ':'} {error}") from None


def as_text_cell(text: str) -> str:
    """A spreadsheet would run a cell such as `=1+1`; a leading apostrophe keeps it text."""
    return "'" + text if text.lstrip().startswith(tuple("=+-@'")) else text


def quote(value: object) -> str:
    """A value from a file, short enough for a one-line message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:40]}…{shown[-15:]}"
