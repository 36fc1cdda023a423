"""One recurrent layer with two classes as the refuter's target, whose step a strategy may use.

It is searched in float64. A leak may come later in float32, so a strategy whose word PyTorch gets
right goes on to look for a `clearer` error.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker.claims import Claim
from lengen_core.certificates.product import GRU, LSTM, RELU, Array, Integers, Product, product_of
from lengen_core.certificates.refuter.search import Answers, Failed
from lengen_core.jit import jit
from lengen_core.languages.specification import Classes
from lengen_core.rnn.labels import Labels
from lengen_core.rnn.network import Floats, Network
from lengen_core.rnn.reading.graphs.graph import Graph

_AT_REST = 1e-9
_CAUTION = 30
"""PyTorch's rounding is taken to move a logit by at most so many times what ours does."""


def clearer(margin: float) -> float:
    """How far on the wrong side a logit must be next, after this much was not enough."""
    return max(0.01, 8 * margin)


class NetworkTarget:
    """A network and a claim over its symbols in its order. Those include any `markers`."""

    clear = 1e-3  # a logit this far from zero has the same sign in float32, on a short word

    def __init__(
        self,
        network: Network,
        claim: Claim,
        min_length: int,
        budget: Budget,
        markers: tuple[str, ...] = (),
    ) -> None:
        self.network, self.claim, self.markers = network, claim, markers
        self.min_length, self.budget = min_length, budget
        self.product = product_of(network, claim, min_length, budget)
        self.start, self.gated = np.array(network.start, np.float64), network.cell != "elman"
        self.raises = claim.raised != (*range(len(claim.raised)),)
        """Whether the tags depend on the network's answers."""
        self.word_cost = 8e-7 + 4 * self.product.step_cost
        self.graph: Graph | None = None

    @cached_property
    def labels(self) -> Labels:
        """The claim's automaton."""
        claim = self.claim
        outputs = tuple(None if wanted < 0 else wanted for wanted in claim.wanted)
        return Labels(Classes(claim.alphabet, claim.transitions, outputs), claim.alphabet)

    @property
    def steps_in_time(self) -> int:
        """How many symbols compiled code may read before the clock is looked at again."""
        return int(min(max(self.budget.seconds / 8, 0.05), 1e3) / self.product.step_cost)

    def judge(self, logits: Floats, tags: Integers) -> tuple[Array, NDArray[np.bool_]]:
        """How far each logit is on the right side (inf if it has none), and which are wrong."""
        signs = self.product.sign[tags]
        if self.raises:  # a tag that has not been raised is a close call near zero, and never wrong
            signs = np.where(self.product.raised[tags] != tags, -1, signs)
        margins = np.where(signs == 0, np.inf, signs * logits)
        return margins, (margins < 0) | ((margins == 0) & (signs > 0))

    def answers(self, words: Integers, steps: int, listed: bool = False) -> Answers:
        """From the compiled step. If `listed`, a margin is less what float32 might take off."""
        logits, tags = self._logits(words, steps, single=False)
        margins, wrong = self.judge(logits, tags)
        if listed and self.network.weight_hh.dtype == np.float32:
            drift = _CAUTION * np.abs(logits - self._logits(words, steps, single=True)[0])
            margins = np.where(margins > 0, np.maximum(margins - drift, 0), margins)
        return Answers(margins, wrong, self.product.sign[tags])

    def _logits(self, words: Integers, steps: int, single: bool) -> tuple[Array, Integers]:
        shape, found = (len(words), min(steps, words.shape[1] + 1)), 0
        logits, tags, words = np.empty(shape), np.empty(shape, np.int64), words.copy()
        while found < len(words):
            self.budget.check()
            rest = words[found:], logits[found:], tags[found:]
            rows, taken = _read(self.product, self.start, *rest, self.steps_in_time, single)
            self.budget.charge(1e-4 + taken * self.product.step_cost + 2e-8 * rows * words.shape[1])
            found += rows
        return logits, tags

    def answers_prefixes(self, lengths: list[int]) -> bool:
        """A step passes through every prefix."""
        return True

    def confirm(self, word: Integers) -> str | None:
        """From PyTorch's layer."""
        cost = len(word) * (5e-5 if self.gated else 2e-5)
        seconds = cost + len(word) * 6 * self.product.step_cost  # which counts in a large network
        fault = f"a word of length {len(word):,} is wrong in float64, and "
        if cost > max(self.budget.effort, 0.5) or seconds > self.budget.seconds + 0.5:
            fault += f"confirming it in PyTorch needs about {math.ceil(seconds)} s; allow more time"
        else:
            self.budget.charge(3e-3 + cost)
            if how := self._misjudged(word):
                return how
            fault += "PyTorch does not confirm it in both float32 and float64, "
            fault += "so the network's answers depend on rounding"
        raise Failed(fault)

    def _misjudged(self, word: Integers) -> str | None:
        import torch

        from lengen_core.rnn.layers import prefix_logits

        claim, symbols, state, accepted = self.claim, word.tolist(), 0, None
        lead = self.network.lead  # within it, the module's own last step may decide otherwise
        heads = [prefix_logits(self.network, word[None], t) for t in (torch.float, torch.double)]
        logits = np.array([(h.diff() if h.shape[2] == 2 else h).double().ravel() for h in heads])
        for length, accepts in enumerate(np.all(logits > lead, axis=0).tolist()):
            state = claim.transitions[state][symbols[length - 1]] if length else 0
            if accepts and length >= self.min_length and claim.raised[state] != state:
                state, accepted = claim.raised[state], length
        sign, last = claim.signs[state] * (len(word) >= self.min_length), logits[:, -1]
        if not (sign and np.all(np.isfinite(last) & (last <= -lead if sign > 0 else last > lead))):
            return None
        does = f"{'accepts a word outside' if sign < 0 else 'rejects a word in'} the language"
        if accepted is not None:
            does = f"accepts at length {accepted:,}, at or after a match, and rejects later"
        length = len(word) - len(self.markers)
        return f"the network {does}: at length {length:,}, PyTorch gives the logit {last[0]:.3g}"


@jit()
def _tanh(x: float) -> float:
    """tanh to an absolute 1e-15, at a third of the library's cost."""
    return 1 - 2 / (math.exp(2 * min(max(x, -20.0), 20.0)) + 1)


@jit()
def _sigmoid(x: float) -> float:
    return 0.5 + 0.5 * _tanh(0.5 * x)


@jit(fastmath={"reassoc", "contract"}, _nrt=False)
def step(product: Product, state: Array, tag: Any, symbol: int, total: Array) -> tuple[Any, Any]:
    """Move `state`, and return its logit and tag. `total` is room for the gates.

    It is a fast copy of `Network.step`, whose overhead would swamp one small state.
    """
    weight, drive, kind = product.weight, product.drive, product.kind
    units, size = weight.shape
    for i in range(units):
        value = product.bias[i]
        for j in range(size):
            value += weight[i, j] * state[j]
        total[i] = value if kind == GRU and i >= 2 * size else value + drive[symbol, i]
    logit = product.readout[size]
    for i in range(size):
        if kind == GRU:
            new = _tanh(drive[symbol, 2 * size + i] + _sigmoid(total[i]) * total[2 * size + i])
            state[i] = new + _sigmoid(total[size + i]) * (state[i] - new)
        elif kind == LSTM:
            state[size + i] *= _sigmoid(total[size + i])
            state[size + i] += _sigmoid(total[i]) * _tanh(total[2 * size + i])
            state[i] = _sigmoid(total[3 * size + i]) * _tanh(state[size + i])
        else:
            state[i] = max(total[i], 0.0) if kind == RELU else _tanh(total[i])
        logit += product.readout[i] * state[i]
    tag = product.after[tag, symbol]
    return logit, product.raised[tag] if logit > 0 else tag


@jit()
def follow(
    product: Product, state: Array, tag: Any, cycle: Integers, steps: int, margin: float
) -> tuple[int, int, float, bool]:
    """Read `cycle` round and round, moving `state`, until a wrong answer, rest, or `steps` symbols.

    Returns the number of symbols read, the last tag and logit, and whether that was wrong.
    """
    total, before, tag_before, logit = np.empty(len(product.bias)), state.copy(), tag, 0.0
    for taken in range(1, steps + 1):
        logit, tag = step(product, state, tag, cycle[(taken - 1) % len(cycle)], total)
        sign = product.sign[tag]
        if (sign > 0 and logit <= -margin) or (sign < 0 and logit > margin):
            return taken, tag, logit, True
        if taken % (2 * len(cycle)) == 0:
            moved = 0.0
            for i in range(len(state)):
                moved += abs(state[i] - before[i])
                before[i] = state[i]
            if tag == tag_before and not moved > _AT_REST:
                return taken, tag, logit, False
            tag_before = tag
    return steps, tag, logit, False


@jit()
def _read(
    product: Product,
    start: Array,
    words: Integers,
    logits: Array,
    tags: Integers,
    most: int,
    single: bool,
) -> tuple[int, int]:
    """Fill in the last steps of words, until `most` symbols are read. Returns both counts.

    A word starts from the state after the prefix that it shares with the one before. If `single`,
    each state is rounded to float32, so that a network which magnifies rounding shows it.
    """
    length, steps, taken = words.shape[1], logits.shape[1], 0
    states, total = np.empty((length + 1, len(start))), np.empty(len(product.bias))
    logit, tag = np.full(length + 1, product.readout[-1]), np.zeros(length + 1, np.int64)
    for i in range(len(start)):
        states[0, i] = start[i]
        logit[0] += product.readout[i] * start[i] if i < len(product.readout) - 1 else 0.0
    for row in range(len(words)):
        shared = row > 0
        for at in range(length):
            shared = shared and words[row, at] == words[row - 1, at]
            if not shared:
                for i in range(len(start)):
                    states[at + 1, i] = states[at, i]
                logit[at + 1], tag[at + 1] = step(
                    product, states[at + 1], tag[at], words[row, at], total
                )
                for i in range(len(start) if single else 0):
                    states[at + 1, i] = np.float32(states[at + 1, i])
                taken += 1
        for at in range(steps):
            logits[row, at], tags[row, at] = logit[at - steps], tag[at - steps]
        if taken > most:
            return row + 1, taken
    return len(words), taken
