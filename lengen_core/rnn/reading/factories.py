"""Building a user's module from `FILE.py:FACTORY`: the one place where their code is loaded."""

import re
import sys
import traceback
from collections import Counter
from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import torch
from torch import nn

from lengen_core.errors import InputError
from lengen_core.languages.formats.text import in_file
from lengen_core.rnn.reading.checkpoints import Checkpoint

_WRAPPERS = r"(?<![^.])(module|_orig_mod)\."
"""What `nn.DataParallel` and `torch.compile` add to a tensor's name."""


def load_module(factory: str, weights: Checkpoint) -> nn.Module:
    """Call the factory with no arguments, and load every tensor of `weights` into its module."""
    file, _, name = factory.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"--module must look like FILE.py:FACTORY, not {factory!r}")
    with in_file(file):
        module = _build(Path(file), name)
    return load_weights(module, weights, factory)


def load_weights(module: nn.Module, weights: Checkpoint, name: str) -> nn.Module:
    """Load every tensor into the module, which `name` stands for in a refusal."""
    with in_file(weights.path):
        own = module.state_dict(keep_vars=True)
        tensors = replace(weights, tensors=_renamed(weights.tensors, own)).network_tensors(own)
        saved_as: dict[int, str] = {}
        for key in own.keys() & tensors.keys():
            if not torch.equal(tensors[saved_as.setdefault(id(own[key]), key)], tensors[key]):
                raise InputError(f"{key} is tied to a weight with other values, or is not a number")
        tied = {key: tensors[saved_as[id(own[key])]] for key in own if id(own[key]) in saved_as}
        try:
            module.load_state_dict(tensors | tied, strict=True)
        except Exception as error:  # PyTorch lists the keys and shapes under a heading
            faults = " ".join(str(error).split("\n\t", 1)[-1].split())
            advice = " --ignore NAME leaves out an entry" * ("Unexpected" in faults)
            raise InputError(f"does not fit {name}: {faults[:400]}{advice}") from None
    return module


def _renamed(tensors: dict[str, torch.Tensor], own: Collection[str]) -> dict[str, torch.Tensor]:
    """The tensors under the module's names: without wrappers, or a prefix that they all share."""
    names = {re.sub(_WRAPPERS, "", name): name for name in own}
    bare = {re.sub(_WRAPPERS, "", name): value for name, value in tensors.items()}
    if len(names) < len(own) or len(bare) < len(tensors):
        return tensors
    prefixes = Counter(
        name[:start]
        for name in bare
        for start in (0, *(dot.end() for dot in re.finditer(r"\.", name)))
        if name[start:] in names
    )
    prefix, *others = [p for p in prefixes if prefixes[p] == max(prefixes.values())] or [""]
    if others and prefixes[prefix] == len(names):
        raise InputError(
            f"holds sets of weights under {prefix[:-1] or 'no prefix'} and {others[0][:-1]}; "
            "pick one with --state-dict, or leave one out with --ignore"
        )
    inner = {name.removeprefix(prefix): value for name, value in bare.items()}
    return {names.get(n, n): v for n, v in inner.items()} if len(inner) == len(bare) else tensors


def in_one_line(error: BaseException) -> str:
    """An exception from the user's code."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:120]}"


def _build(path: Path, name: str) -> nn.Module:
    if not path.is_file():
        raise InputError("no such file")
    # As when Python runs a script, the file's neighbours come first, now and in `forward`.
    sys.path.insert(0, str(path.resolve().parent))
    source = sys.modules["_user_module"] = ModuleType("_user_module")
    source.__file__ = str(path)
    try:
        with redirect_stdout(sys.stderr):
            exec(compile(path.read_bytes(), str(path), "exec"), vars(source))
            module = getattr(source, name)() if hasattr(source, name) else None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        place = [f"line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(f"{(place or [name])[-1]} raised {in_one_line(error)}") from None
    if not hasattr(source, name):
        raise InputError(f"defines no {name}")
    if not isinstance(module, nn.Module):
        raise InputError(f"{name}() returned a {type(module).__name__}, not a torch.nn.Module")
    return module
