"""Choosing where to train."""

import re
import sys
from importlib import metadata

from lengen_core.errors import InputError

KERNEL = "cpu"
REFERENCE = "reference"
MAX_BYTES = 8 << 30
"""The most memory that training one seed may need on the CPU."""


def _gpus() -> int:
    if "torch" not in sys.modules and metadata.version("torch").endswith("+cpu"):
        return 0  # spares the seconds that importing PyTorch takes
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def resolve_device(device: str, seeds: int = 1, compiled: bool = True) -> str:
    """`cpu` (the kernel), `reference` (PyTorch on the CPU), or a PyTorch accelerator.

    `auto` takes a CUDA device when there is one and it has enough to do: an epoch there costs
    about the same for one seed as for hundreds, so a few seeds finish sooner in the kernel.
    `compiled` says whether the kernel can run this task and recipe at all.
    """
    on_cpu = KERNEL if compiled else REFERENCE
    if device == "auto":
        return "cuda" if (seeds >= 32 or not compiled) and _gpus() else on_cpu
    if device in (KERNEL, REFERENCE):
        return on_cpu if device == KERNEL else REFERENCE
    if match := re.fullmatch(r"cuda(?::(\d+))?", str(device)):
        if int(match[1] or 0) >= (found := _gpus()):
            raise InputError(
                f"device {device} is not available: PyTorch sees {found} CUDA devices. "
                "Use device cpu, or install a CUDA build of PyTorch"
            )
        return device
    raise InputError(f"unknown device {device!r}; choose auto, cpu, reference, cuda or cuda:N")


def memory_limit(device: str) -> int:
    """The bytes that training may take: on a GPU, those that are free now."""
    if device in (KERNEL, REFERENCE):
        return MAX_BYTES
    import torch

    torch.cuda.empty_cache()  # or what an earlier group of seeds used would count as taken
    return torch.cuda.mem_get_info(device)[0]
