"""An automaton as a list of transitions, and the parameters that are trained on it."""

import numpy as np

from lengen_core.languages.specification import Automaton, Classes
from lengen_core.rnn.network import GATES, Cell, Network
from lengen_core.rnn.training.shapes import Flat, Parameters

ADAM = (0.9, 0.99, 1e-10)
"""The decay rates and epsilon. Gradients shrink quickly, so the second moment is short-lived."""
_SPREADS = {"drive": 1.7, "centre": 1.4}
"""How far from zero these start. The rest start within 1/sqrt(H), as in PyTorch."""
_FIRST_RADIUS, _AJAR, _GATE_PACE = 0.1, 4.0, 0.15
_GATE_SIGNS = {"elman": {}, "gru": {0: 1, 1: -1}, "lstm": {0: 1, 1: -1, 3: 1}}
"""Gates start `_AJAR` from zero, on the side that renews the state, and move slowly. What a gate
keeps, it never corrects, and training seldom finds its way out of that."""


class Problem(Parameters):
    """The minimal automaton of a task, for a cell of `hidden` units.

    Symbols that act alike in every state are of one *kind*, and share their input weights. The zero
    start state is a source of its own, numbered `states`, whose box is a point.
    """

    def __init__(self, task: Automaton, cell: Cell, hidden: int) -> None:
        machine = Classes.of(task).minimise()
        table, self.kind_of = np.unique(machine.transitions, axis=1, return_inverse=True)
        self.alphabet, self.cell, self.hidden = machine.alphabet, cell, hidden
        self.states, self.kinds = table.shape
        self.targets = np.concatenate([table, table[:1]]).ravel()
        """Where each transition leads. Its number is source * kinds + kind."""
        self.transitions = machine.transitions
        self.outputs = machine.arrays[1].tolist()
        self.wanted = np.array(self.outputs)[self.targets]
        self.classes = max(2, max(self.outputs) + 1)
        self.gates = GATES[cell]
        self.blocks = self.gates + (cell != "elman")
        """A box has `hidden` coordinates for each gate, and as many for what is carried."""

    @property
    def parts(self) -> dict[str, tuple[int, ...]]:
        """The parameters, in the order in which the flat vector holds them."""
        size, box = self.hidden, (self.states, self.blocks, self.hidden)
        return {
            "recurrent": (size, self.gates, size),
            "output_head": (size, self.classes),
            "state_head": (size, self.states),
            "output_bias": (self.classes,),
            "state_bias": (self.states,),
            "drive": (self.kinds, self.gates, size),
            "centre": box,
            "radius": box,
        }

    def bytes_needed(self, compiled: bool) -> int:
        """About how much memory one seed takes. PyTorch holds every transition's graph at once."""
        box, logits = self.blocks * self.hidden, self.states + self.classes
        each = 100 * box + 32 * self.classes if compiled else 250 * box + 40 * logits
        return int(64 * self.size + len(self.targets) * each + 2048 * logits)

    def initial(self, seed: int) -> Flat:
        """Uniform random parameters, which know nothing of the automaton but its size."""
        flat = np.random.default_rng(seed).uniform(-1, 1, self.size).astype(np.float32)
        parts = self.split(flat)
        for name, part in parts.items():
            part *= _SPREADS.get(name, self.hidden**-0.5)
        parts["radius"][:] = _FIRST_RADIUS
        parts["centre"][:, self.gates :] = 0
        for gate, sign in _GATE_SIGNS[self.cell].items():
            parts["centre"][:, gate] /= 3
            parts["drive"][:, gate] = parts["drive"][:, gate] / 3 + sign * _AJAR
        return flat

    def paces(self) -> Flat:
        """Each parameter's multiple of the learning rate. What feeds a tanh must grow large."""
        flat = np.ones(self.size, np.float32)
        parts = self.split(flat)
        parts["recurrent"][:] = 24 / self.hidden**0.5
        parts["centre"][:] = 3.5 * self.hidden**0.5
        parts["drive"][:], parts["radius"][:] = 8, 5
        for gate in _GATE_SIGNS[self.cell]:
            for name in ("recurrent", "drive", "centre"):
                parts[name][:, gate] *= _GATE_PACE
        return flat

    def network(self, flat: Flat) -> Network:
        """The network alone. The drives make biases needless, and two classes get one logit."""
        parts, rows = self.split(flat), self.gates * self.hidden
        head, bias = parts["output_head"].T, parts["output_bias"]
        if self.classes == 2:
            head, bias = np.diff(head, axis=0), np.diff(bias)
        return Network(
            self.cell,
            self.alphabet,
            np.eye(len(self.alphabet), dtype=np.float32),
            parts["drive"][self.kind_of.ravel()].reshape(-1, rows).T.copy(),
            parts["recurrent"].reshape(-1, rows).T.copy(),
            np.zeros(rows, np.float32),
            np.zeros(rows, np.float32),
            head.copy(),
            bias.copy(),
            np.zeros(self.hidden * (2 if self.cell == "lstm" else 1), np.float32),
        )
