"""The conditions under which a user's module is given to `torch.export`."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from io import StringIO

import torch
from torch import nn


def on_cpu(module: nn.Module) -> nn.Module:
    """A copy on the CPU, in evaluation mode."""
    copied = copy.deepcopy(module).cpu().eval()
    for part in copied.modules():
        if isinstance(part, nn.DataParallel):  # it would demand the GPUs
            part.forward = part.module.__call__  # type: ignore[method-assign]
    return copied


@contextmanager
def quiet_export() -> Iterator[None]:
    """Keep PyTorch's fused transformer layers out of a trace, and its chatter off the screen."""
    fused, silenced = torch.backends.mha.get_fastpath_enabled(), logging.root.manager.disable
    logging.disable(logging.ERROR)
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(StringIO()),
            redirect_stderr(StringIO()),  # a failed export prints its graph
            torch.no_grad(),
        ):
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)
        logging.disable(silenced)
