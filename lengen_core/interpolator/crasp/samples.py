"""A binary sample as lattice paths: each prefix is a point (length, ones) with a parent."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lengen_core.crasp import TwoLayer
from lengen_core.deadlines import paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BINARY
from lengen_core.languages.sample import Sample


@dataclass(frozen=True)
class Paths:
    """Arrays over the nodes of a sample's prefix tree. The empty word is left unlabelled."""

    sample: Sample
    parents: NDArray[np.int64]
    lengths: NDArray[np.int64]
    ones: NDArray[np.int64]
    labels: NDArray[np.int8]
    levels: list[slice]

    @classmethod
    def of(cls, sample: Sample) -> "Paths":
        """The paths of a sample over the symbols 0 and 1."""
        sample.require_two_classes()
        if strays := [letter for letter in sample.alphabet if letter not in BINARY]:
            raise InputError(f"the C-RASP classes read only 0 and 1, not {strays[0]!r}")
        parents, symbols = (np.append(0, axis) for axis in np.nonzero(sample.children >= 0))
        ones = np.array([int(letter) for letter in sample.alphabet])[symbols]
        lengths, labels = np.zeros_like(ones), sample.labels.copy()
        ones[0], labels[0] = 0, -1
        levels = list(sample.levels())[1:]
        for depth, nodes in paced(enumerate(levels, 1)):
            lengths[nodes] = depth
            ones[nodes] += ones[parents[nodes]]
        return cls(sample, parents, lengths, ones, labels, levels)

    def word(self, node: int) -> str:
        """The word that ends at `node`."""
        return self.sample.spell([node])[0]

    def mistake(self, program: TwoLayer) -> tuple[str, bool] | None:
        """The first example that `program` gets wrong."""
        scores = np.full(len(self.ones), -program.z)
        scores[0] = 0
        for weight, s in program.heads:
            scores += weight * (s.denominator * self.ones > s.numerator * self.lengths)
        for nodes in paced(self.levels):
            scores[nodes] += scores[self.parents[nodes]]
        wrong = np.flatnonzero(self.labels == (scores <= 0))
        return (self.word(int(wrong[0])), bool(self.labels[wrong[0]])) if len(wrong) else None
