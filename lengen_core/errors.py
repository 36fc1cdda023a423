"""The one error that means "the input is at fault", and how a command ends on it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line naming the file or argument, the place and the cause."""


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn bad input, or a fault such as a full disk, into one line and exit status 2."""
    try:
        yield
    except InputError as error:
        print(f"lengen: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"lengen: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
