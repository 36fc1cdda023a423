"""A proof that a network is right at every length, or up to a horizon, and its file.

A certificate is an inductive invariant: a set of hidden states that holds the start, that the
network's steps lead back into, and from which every answer is right. It is given as a list of
boxes. Each has a tree of words, and each leaf of the tree names the box in which that word lands.
`validation.py` says when such a list is a proof.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Literal, NotRequired

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    FiniteFloat,
    NonNegativeInt,
    ValidationError,
    model_validator,
)
from typing_extensions import TypeAliasType, TypedDict

from lengen_core.certificates.checker.claims import Name
from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.graphs.graph import Graph

Node = TypeAliasType("Node", "int | list[Node] | Cut")
"""A leaf, which is the number of a box; or a list with a node for each symbol; or a cut."""


class Cut(TypedDict):
    """The states in the lower and the upper half of one coordinate's range go on apart.

    The halves meet `at` a given value, or else in the middle.
    """

    cut: int
    halves: list[Node]
    at: NotRequired[FiniteFloat]


class Box(BaseModel):
    """The hidden states from `low` to `high`, met in one state of the claim's automaton.

    `length` is how many symbols have been read, counted no further than the proof's `min_length`.
    Under a horizon, at least `age` have been read.
    """

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)

    state: NonNegativeInt
    length: NonNegativeInt
    low: list[float]
    high: list[float]
    tree: list[Node]
    age: NonNegativeInt = 0


class Certificate(BaseModel):
    """Boxes that close under a network's steps. The first holds the start state."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")

    format: Literal[1, 2]
    """Format 2 has `at`, `age`, `horizon` and models other than a `Network`."""
    network: str
    """The `fingerprint` of the network that it was made for."""
    min_length: NonNegativeInt
    boxes: list[Box]
    claim: Name = "agreement"
    horizon: NonNegativeInt | None = None
    """If there is one, nothing is claimed of longer words."""

    @model_validator(mode="after")
    def _keeps_to_its_format(self) -> "Certificate":
        if self.format == 1 and self.horizon is not None:
            raise ValueError("a horizon needs format 2")
        return self

    def __repr__(self) -> str:
        limit = "" if self.horizon is None else f", to length {self.horizon}"
        return f"<Certificate of {len(self.boxes)} boxes{limit}>"

    __str__ = __repr__

    def write(self, path: str | os.PathLike[str]) -> Path:
        """Save as JSON. Defaults go unsaid."""
        text = json.dumps(self, default=_said, separators=(",", ":"))
        return write_atomic(path, text + "\n")


def _said(model: BaseModel) -> dict[str, object]:
    fields = type(model).model_fields
    return {name: value for name, value in model if value != fields[name].default}


def read_certificate(path: str | os.PathLike[str]) -> Certificate:
    """Read what `Certificate.write` wrote. Reading does not check the proof."""
    try:
        return Certificate.model_validate(json.loads(Path(path).read_bytes()))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][:4])) or "top level"
        why = f"{place}: {fault['msg']}"
        raise InputError(f"{path}: not a format 1 certificate, nor format 2 ({why})") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged JSON ({error})") from None


def fingerprint(network: Network | Graph) -> str:
    """A SHA-256 digest of everything that decides the network's answers."""
    if isinstance(network, Graph):
        return network.digest
    digest = hashlib.sha256(repr((network.cell, network.nonlinearity, network.alphabet)).encode())
    names = "inputs weight_ih weight_hh bias_ih bias_hh head_weight head_bias start"
    for name in names.split():
        digest.update(np.asarray(getattr(network, name), "<f8").tobytes())
    return digest.hexdigest()
