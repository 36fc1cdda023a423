"""One seed's training on the compiled epoch: where its parameters lie, and running it."""

import numpy as np
from numpy.typing import NDArray

from lengen_core.rnn.training.shapes import Flat
from lengen_core.rnn.training.tracking.fused import CHUNK, Layout, run_epochs
from lengen_core.rnn.training.tracking.problem import Problem
from lengen_core.simd.vectors import LANES

_ABSENT = -1e9
"""The bias of a logit that only fills a vector."""


def plan(problem: Problem) -> Layout:
    """Rows are padded to whole vectors, and the start state's box follows the others."""
    p = problem
    units, classes, states = (-(-n // LANES) for n in (p.hidden, p.classes, p.states))
    columns = np.cumsum([p.gates * units, classes, states]).tolist()
    matrix, boxes = units * LANES * columns[-1], (p.states + 1) * p.blocks * units
    places = np.cumsum([matrix, columns[-1], p.kinds * p.gates * units, boxes, boxes]).tolist()
    pair, values = 2 * CHUNK * units, 2 * CHUNK * columns[-1]
    rest = [4 * places[-1], places[-1], matrix, matrix, 2 * matrix, pair, pair, values, pair, pair]
    sizes = (p.gates, p.blocks, p.hidden, units, p.states, p.kinds, p.outputs[0])
    return Layout(*sizes, *columns, *places, *np.cumsum(rest).tolist())


def places(problem: Problem, at: Layout) -> NDArray[np.int64]:
    """Where in memory each of the flat vector's parameters lies."""
    hidden, size = problem.hidden, at.units * LANES
    index = np.arange(at.size * LANES).reshape(-1, LANES)
    matrix, bias, drive, centre, radius = np.split(index, [at.bias, at.drive, at.centre, at.radius])
    matrix, bias = matrix.reshape(size, -1)[:hidden], bias.ravel()
    outputs = at.output_column * LANES + np.arange(problem.classes)
    states = at.state_column * LANES + np.arange(problem.states)
    parts = (
        matrix[:, : at.gates * size].reshape(-1, size)[:, :hidden],
        *(array[..., columns] for array in (matrix, bias) for columns in (outputs, states)),
        drive.reshape(-1, size)[:, :hidden],
        *(box.reshape(-1, size)[: -at.blocks, :hidden] for box in (centre, radius)),
    )
    return np.concatenate([part.ravel() for part in parts])


class Trainer:
    """A seed in training. Padding has a pace of zero, so it keeps its value."""

    def __init__(self, problem: Problem, schedule: Flat, seed: int) -> None:
        self.at = at = plan(problem)
        self.schedule, self.places = schedule, places(problem, at)
        self.moves = np.stack([problem.targets, problem.wanted]).astype(np.int64)
        spare = np.zeros((at.end + 1) * LANES, np.float32)
        self.memory = spare[-spare.ctypes.data % 64 // 4 :]  # starts on a cache line
        self.memory[at.bias * LANES : at.drive * LANES] = _ABSENT
        self.memory[self.places] = problem.initial(seed)
        self.memory[at.pace * LANES + self.places] = problem.paces()

    def run(self, first: int, stop: int) -> Flat:
        """The parameters after the epochs from `first` up to `stop`."""
        run_epochs(self.memory, self.at, self.schedule, self.moves, first, stop)
        return self.memory[self.places]

    @property
    def gradient(self) -> Flat:
        """That of the last epoch."""
        return self.memory[self.at.size * LANES + self.places]
