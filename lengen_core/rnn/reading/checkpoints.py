"""What a weights file holds: one network's tensors, and the settings that were saved beside them.

Nothing is dropped but bookkeeping, such as an optimiser, an epoch or a loss, and what the user says
to ignore. `settings.py` judges the settings.
"""

import os
import re
from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet
from lengen_core.languages.formats.text import in_file, load_json, quote
from lengen_core.rnn.reading.settings import RECORDS, VOCABULARY, is_bookkeeping, says

FORMAT = 1
"""Of the metadata `lengen`, which `saving.py` writes."""

_STATE_DICTS = ("state_dict", "model_state_dict", "model")
_SECOND_SET = "ema|swa|shadow|averaged?"
_NOT_THE_NETWORK = r"(.*\.)?(\w*(loss|criterion)\w*\.(pos_)?weight|n_averaged)"
_DEEPEST = 20


@dataclass
class Checkpoint:
    """A file's entries by dotted name."""

    path: Path
    tensors: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    recorded: Alphabet | None = None
    """The symbols in order, if lengen wrote the file."""

    def network_tensors(self, kept: Collection[str] = ()) -> dict[str, Any]:
        """The tensors without a loss's buffers, and with normalised or pruned weights worked out.

        Those named in `kept` stay as they are.
        """
        tensors = {
            name: value
            for name, value in self.tensors.items()
            if name in kept or value.ndim > 1 or not re.fullmatch(_NOT_THE_NETWORK, name)
        }
        for name in [name for name in tensors if name not in kept]:
            if found := re.fullmatch(r"(.*)parametrizations\.(\w+)\.original0", name):
                whole, other = found[1] + found[2], f"{name[:-1]}1"
            elif found := re.fullmatch(r"(.*)_(g|mask)", name):
                whole, other = found[1], found[1] + ("_v" if found[2] == "g" else "_orig")
            if found and other in tensors and whole not in tensors:
                first, second = tensors.pop(name), tensors.pop(other)
                tensors[whole] = _joined(name, first, second)
        return tensors


def read_checkpoint(
    path: str | os.PathLike[str], state_dict: str | None = None, ignore: Iterable[str] = ()
) -> Checkpoint:
    """Read a `.safetensors` or `.pt` file.

    `state_dict` names the set of weights to take, and `ignore` the entries to leave unread.
    """
    ignored = ignore.replace(",", " ").split() if isinstance(ignore, str) else list(ignore)
    with in_file(path):
        found, entries = Checkpoint(Path(path)), _entries(Path(path))
        if "metadata.lengen.alphabet" in entries:
            found.recorded = entries.pop("metadata.lengen.alphabet")
        for name in ignored:
            if not any(_names(name, entry) for entry in entries):
                raise InputError(f"--ignore names {name}, but there is no such entry")
        for name, value in entries.items():
            if not any(_names(one, name) for one in ignored):
                (found.tensors if hasattr(value, "detach") else found.settings)[name] = value
        found.tensors = _one_set(found.tensors, state_dict)
        return found


def _entries(path: Path) -> dict[str, Any]:
    from safetensors import safe_open

    from lengen_core.rnn.reading.unpickling import unpickle

    with path.open("rb") as stream:
        is_safetensors = stream.read(9)[8:] == b"{"
    try:
        if is_safetensors:
            with safe_open(path, "pt") as file:
                names, metadata = file.keys(), file.metadata() or {}
                state: Any = {name: file.get_tensor(name) for name in names}
        else:
            state, metadata = unpickle(path), {}
    except InputError:
        raise
    except Exception:  # the loaders raise many kinds of error on a damaged file
        raise InputError("not a whole .safetensors or .pt file") from None
    if not isinstance(state, Mapping):
        raise InputError(f"holds a {type(state).__name__}, not a state dict")
    entries = [pair for name, value in state.items() for pair in _leaves(str(name), value)]
    for name, text in sorted(metadata.items()):
        if text in state:  # how safetensors notes a tied weight
            entries.append((name, state[text]))
        else:
            entries += _leaves(f"metadata.{name}", _metadata(name, text))
    if len(found := dict(entries)) < len(entries):
        raise InputError("two entries have the same dotted name; save the state dict on its own")
    return found


def _metadata(name: str, text: str) -> Any:
    """What an entry of the metadata says. Any but our own may be plain text."""
    try:
        value = load_json(text)
    except InputError:
        value = text
    if name != "lengen":
        return text if says(name, VOCABULARY) and isinstance(value, int) else value
    if not isinstance(value, dict) or not isinstance(value.get("alphabet"), list):
        raise InputError("the metadata lengen is damaged: it lists no alphabet")
    if value.get("format") != FORMAT:
        raise InputError(
            f"format {quote(value.get('format'))} is unknown; a newer lengen may read it"
        )
    return value | {"alphabet": as_alphabet(value["alphabet"])}


def _leaves(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The values inside nested mappings. A list or a vocabulary with no tensor stays whole."""
    from lengen_core.rnn.reading.unpickling import Array

    if depth > _DEEPEST:
        raise InputError(f"{name.partition('.')[0]} is nested too deeply")
    value = vars(value) if isinstance(value, Namespace | SimpleNamespace) else value
    value = value.values if isinstance(value, Array) else value
    parts = dict(enumerate(value)) if isinstance(value, list | tuple) else value
    nested = (Mapping, list, tuple, Namespace, SimpleNamespace, Array)
    opened = isinstance(parts, Mapping) and (
        any(hasattr(part, "detach") or isinstance(part, nested) for part in parts.values())
        or (parts is value and not says(name.rpartition(".")[2], VOCABULARY))
    )
    if not opened:
        yield name, value
    for key, part in parts.items() if opened else ():
        yield from _leaves(f"{name}.{key}", part, depth + 1)


def _names(part: str, name: str) -> bool:
    return f".{part}." in f".{name}."


def _one_set(tensors: dict[str, Any], chosen: str | None) -> dict[str, Any]:
    """One state dict's tensors by their own names, and those beside it that may belong to it."""
    held = [key for key in _STATE_DICTS if any(name.startswith(f"{key}.") for name in tensors)]
    if chosen is not None and not any(name.startswith(f"{chosen}.") for name in tensors):
        raise InputError(f"--state-dict names {chosen}, but no tensors lie under that name")
    root = f"{chosen or held[0]}." if chosen or held else ""
    own = {name[len(root) :]: value for name, value in tensors.items() if name.startswith(root)}
    beside = {
        name: value for name, value in tensors.items() if not (root and name.startswith(root))
    }
    second, endings = {}, {tuple(name.split(".")[-2:]) for name in own}
    for name, value in beside.items():
        top, _, rest = name.partition(".")
        weight = bool(re.search(r"\.weight($|_hh)", name))
        twin = root and "." in rest and tuple(name.split(".")[-2:]) in endings
        if says(top, _SECOND_SET) or twin or (root and weight and is_bookkeeping(top, RECORDS)):
            second[top] = own.pop(name, None)
        elif not weight and (root or not rest.endswith("bias")) and is_bookkeeping(top, RECORDS):
            own.pop(name, None)
        elif root:
            own[f"checkpoint.{name}" if name in own else name] = value
    if second and chosen is None:
        first = root[:-1] or next(iter(own), "NAME").partition(".")[0]
        raise InputError(
            f"holds a second set of weights in {next(iter(second))}; pick one with "
            f"--state-dict {first} or --state-dict {next(iter(second))}"
        )
    return own


def _joined(name: str, first: Any, second: Any) -> Any:
    """A mask times a weight, or a length times a direction, computed as PyTorch does."""
    import torch

    if name.endswith("_mask") and first.shape == second.shape:
        return first.to(second) * second
    for dim in (*range(second.ndim), -1):
        if first.shape == torch.norm_except_dim(second, 2, dim).shape:
            return torch._weight_norm(second, first, dim)
    raise InputError(f"cannot model {name}, which fits neither pruning nor weight_norm")
