"""Python's garbage collector, in the processes that lengen itself starts."""

import atexit
import gc


def collect_rarely() -> None:
    """By default it walks PyTorch's objects many times on import, and for a second more on exit."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
