"""The files that a sweep's runs read: their hashes, and their way to a worker with its own disk."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.languages.names import SUFFIXES, file_in

MAX_SENT = 256 << 20
Files = dict[str, bytes]
"""Contents by relative path."""


def digest(path: str) -> str:
    """The hash of a file, or of all the files in a folder."""
    total = hashlib.sha256()
    for file in _files_under(Path(path)):
        with file.open("rb") as stream:
            total.update(os.fsencode(file) + hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()


def language_digest(value: str) -> str | None:
    """The hash of the file that a parameter names, if it is an automaton, grammar or program."""
    path = file_in(value)
    named = path != value or path.lower().endswith(SUFFIXES)
    return digest(path) if named and os.path.isfile(path) else None


def texts(value: object) -> Iterator[str]:
    """The text that a parameter is, or that it holds as settings do in `changes`."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for inner in value.values():
            yield from texts(inner)


def pack(values: Iterable[object]) -> Files:
    """The files and folders that any of `values` names by a relative path."""
    here, files, size = Path.cwd(), Files(), 0
    for name in {file_in(text) for value in values for text in texts(value)}:
        if (
            os.path.isabs(name)
            or not os.path.exists(name)
            or here.is_relative_to(os.path.abspath(name))
        ):
            continue
        for file in _files_under(Path(os.path.normpath(name))):
            if (size := size + file.stat().st_size) > MAX_SENT:
                raise InputError(
                    f"{name}: over {MAX_SENT >> 20} MB in all is too much to send; copy it to the "
                    "workers and give its absolute path"
                )
            files[file.as_posix()] = file.read_bytes()
    return files


def unpack(files: Files, scratch: Path) -> Path:
    """Lay the files out around a working folder, deep enough that `..` stays inside `scratch`."""
    depth = max((Path(name).parts.count("..") for name in files), default=0)
    folder = scratch.joinpath(*["work"] * (depth + 1))
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def collect(folder: Path) -> Files:
    """What a run wrote into its folder."""
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in _files_under(folder)}


def _files_under(path: Path) -> Iterator[Path]:
    """Python's caches and hidden files, such as locks, are left out."""
    if path.is_file():
        yield path
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if not name.startswith((".", "__pycache__")))
        found = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, found)
