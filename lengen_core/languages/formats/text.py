"""Reading a text file however it was saved."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from lengen_core.errors import InputError

FilePath = str | os.PathLike[str]
MAX_BYTES = 1 << 30
_SIGNED_NUMBER = re.compile(r"[+-][\d.]+(e[+-]?\d+)?")
_ENCODINGS = ("utf-", "windows-1252")
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # a refusal is one line


def read_text(path: FilePath) -> str:
    """The file's text with plain line ends, from UTF-8, Windows-1252, or what its BOM names."""
    try:
        with Path(path).open("rb") as stream:
            too_large = os.fstat(stream.fileno()).st_size > MAX_BYTES
            raw = b"" if too_large else stream.read(MAX_BYTES + 1)  # a pipe states no size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if too_large or len(raw) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GB")
    decoded = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    damaged = decoded.contains_replacement_characters or not encoding.startswith(_ENCODINGS)
    if text and (damaged or "\0" in text):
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
    """Open the message of any `InputError` inside with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}{',' if isinstance(error, LineError) else ':'} {error}") from None


def load_json(text: str, **options: Any) -> Any:
    """The value of a JSON text. No key may have two values."""

    def once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for key, value in pairs:
            if record.setdefault(key, value) is not value and record[key] != value:
                raise KeyError(key)
        return record

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a number")

    try:
        return json.loads(text, object_pairs_hook=once, parse_constant=refuse, **options)
    except KeyError as error:
        last = max(text.rfind(json.dumps(error.args[0])), 0)
        cause = f"the key {quote(error.args[0])} has two values"
        raise LineError(cause, 1 + text.count("\n", 0, last)) from None
    except (ValueError, RecursionError) as error:
        cause = f"not valid JSON ({getattr(error, 'msg', error)})"
        at = getattr(error, "lineno", None)
        raise (LineError(cause, at) if at else InputError(cause)) from None


def as_text_cell(text: str, *, numbers: bool = False) -> str:
    """A spreadsheet would run a cell such as `=1+1`; a leading apostrophe keeps it text.

    With `numbers`, a signed number is left to be read as one.
    """
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@'"))
    return "'" + text if risky and not (numbers and _SIGNED_NUMBER.fullmatch(text)) else text


def quote(value: object) -> str:
    """A value from a file, short enough for a one-line message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:40]}…{shown[-15:]}"
