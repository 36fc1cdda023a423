"""Bugaud's margin condition (Proposition 2). It is evidence, not a proof.

A dimension is tight when its values after detection span a gap below 0.2. The margin is the
least logit over the box in which tight dimensions keep to their span and loose ones roam [-1, 1]:

    b + sum over tight d of (w_d middle_d - abs(w_d) gap_d / 2) - sum over loose d of abs(w_d).

Nothing here shows that the state enters this box or stays in it. For a GRU or LSTM the
dimensions are those of h, which the readout sees and which also lies in [-1, 1].
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from lengen_core.errors import InputError
from lengen_core.languages.dfa import DFA
from lengen_core.languages.names import as_dfa
from lengen_core.rnn import dynamics
from lengen_core.rnn.network import Floats, Network

TIGHT = 0.2


@dataclass(frozen=True, eq=False)
class Margin:
    """The box of Proposition 2 and the least logit on it."""

    value: float
    gaps: Floats
    low: Floats
    high: Floats

    @property
    def tight(self) -> NDArray[np.bool_]:
        """Which dimensions are tight."""
        return self.gaps < TIGHT

    @property
    def holds(self) -> bool:
        """Whether the paper would call the network margin-certified."""
        return self.value > 0


def least_logit(network: Network, low: Floats, high: Floats) -> float:
    """The minimum of the logit over a box of h."""
    weight, bias = network.readout
    return float(np.minimum(weight * low, weight * high).sum() + bias)


def margin(
    network: Network, dfa: DFA | str, over: Literal["fixed-points", "orbit"] = "fixed-points"
) -> Margin:
    """The margin, with gaps taken between constant-input fixed points or over random orbits."""
    if network.nonlinearity != "tanh":
        raise InputError("the margin needs states within [-1, 1], which ReLU units do not keep")
    sample = {"fixed-points": dynamics.fixed_points, "orbit": dynamics.orbit}
    if over not in sample:
        raise InputError(f"the margin is over fixed-points or orbit, not {over!r}")
    states = sample[over](network, as_dfa(dfa))[:, : network.hidden]
    gaps = np.ptp(states, axis=0)
    low = np.where(gaps < TIGHT, states.min(0), -1.0)
    high = np.where(gaps < TIGHT, states.max(0), 1.0)
    return Margin(least_logit(network, low, high), gaps, low, high)
