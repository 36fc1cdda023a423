"""An invariant that closes in one step, with one box for each move of the automaton.

A network that was trained to track its automaton has one. On others the search fails at once.
"""

from dataclasses import replace

import numpy as np

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker.certificate import Box, Certificate, Node
from lengen_core.certificates.prover import Proving, checked
from lengen_core.certificates.question import Subject
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.tracking.closure import Closure, closure


def prove(network: Network, subject: Subject, budget: Budget) -> Proving:
    """The search, in one slice. It applies to a claim that asks for a class in each state."""
    if subject.claim.name == "confinement" or subject.claim.allowed:
        return
    claim = subject.claim
    rows = [network.alphabet.index(symbol) for symbol in claim.alphabet]
    ordered = replace(network, alphabet=claim.alphabet, inputs=network.inputs[rows])
    if found := closure(ordered, claim.transitions, claim.wanted, budget.deadline):
        length = min(subject.min_length, 1)
        boxes = _boxes(found, network, len(claim.transitions), length)
        proof = checked(subject._replace(min_length=length), boxes, budget)
        yield proof if isinstance(proof, Certificate) else None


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
