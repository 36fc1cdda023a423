"""The proof of a network that was trained to track its automaton: one box for each move."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from lengen_core.certificates import checker
from lengen_core.certificates.checker.certificate import Box, Certificate, Node
from lengen_core.certificates.question import Subject
from lengen_core.certificates.search.attempts import checked
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.tracking.closure import Closure, closure


def prove_by_moves(network: Network, subject: Subject, deadline: float) -> Certificate | None:
    """A checked certificate, or None. On other networks it fails within a few steps."""
    claim = subject.claim
    rows = [network.alphabet.index(symbol) for symbol in claim.alphabet]
    ordered = replace(network, alphabet=claim.alphabet, inputs=network.inputs[rows])
    with suppress(checker.Invalid, TimeoutError):
        if found := closure(ordered, claim.transitions, claim.wanted, deadline):
            length = min(subject.min_length, 1)
            boxes = _boxes(found, network, len(claim.transitions), length)
            return checked(subject.model, claim, length, boxes, deadline)
    return None


def _boxes(found: Closure, network: Network, first: int, length: int) -> list[Box]:
    kinds = int(found.kind_of.max()) + 1
    number: dict[int, int] = {}
    moves: list[int] = []

    def tree(state: int) -> list[Node]:
        leaves = (state * kinds + found.kind_of).tolist()
        for move in leaves:
            if move not in number:
                moves.append(move)
                number[move] = len(moves)
        return [number[move] for move in leaves]

    low, high = np.sort([network.start, network.start.astype(np.float32)], axis=0).tolist()
    boxes = [Box(state=0, length=0, low=low, high=high, tree=tree(first))]
    for move in moves:
        state = int(found.targets[move])
        low, high = (corner[move].round(6).tolist() for corner in (found.low, found.high))
        boxes.append(Box(state=state, length=length, low=low, high=high, tree=tree(state)))
    return boxes
