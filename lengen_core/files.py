"""Writing a file so that it is either whole or untouched, and never over someone else's."""

import os
import tempfile
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lengen_core.errors import InputError


def write_atomic(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Write `content` beside `path`, flush it to disk and rename it into place."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target


def signed(text: bytes, comment: bytes) -> bytes:
    """Text that a person could have written, with a last line that marks it as ours, unedited."""
    return text + comment + b", checksum %08x\n" % zlib.crc32(text)


def is_signed(comment: bytes, path: Path) -> bool:
    """Whether a file is as `signed` left it."""
    content = path.read_bytes()
    return content == signed(content.rpartition(comment)[0], comment)


def require_writable(path: str | os.PathLike[str], *, folder: bool = False) -> None:
    """Refuse, before the work and by the name given, a file or folder that cannot be written."""
    target = Path(path)
    try:
        if target.exists() and target.is_dir() != folder:
            raise InputError(f"{path}: is {'not ' * folder}a folder")
        places = (target,) * folder + tuple(target.parents)
        tempfile.TemporaryFile(dir=next(filter(os.path.lexists, places))).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from None


def require_replaceable(
    path: str | os.PathLike[str], kind: str, is_own: Callable[[Path], object], force: bool
) -> None:
    """Refuse, before the work, to write over anything but lengen's own output of this kind.

    `is_own` says whether a file is that. It may raise `InputError` for one that it cannot read.
    """
    require_writable(path)
    target = Path(path)
    if force or not target.exists():
        return
    with suppress(InputError):
        if target.is_file() and (not target.stat().st_size or is_own(target)):
            return
    raise InputError(f"{path}: exists, and is not {kind} that lengen wrote; --force replaces it")
