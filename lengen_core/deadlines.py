"""The time limit that every exponential search takes."""

import math
import time

from lengen_core.errors import InputError

TIMEOUT = 60.0
"""Seconds that a search may take unless told otherwise."""


def deadline_after(timeout: float | None) -> float:
    """The reading of `time.monotonic` at which a search must stop; None is never."""
    if timeout is not None and not timeout >= 0:
        raise InputError(f"the timeout must be a number of seconds, not {timeout}")
    return math.inf if timeout is None else time.monotonic() + timeout
