"""Walking the counts of symbols, which settles a one-layer transformer without positions."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor, nn

from lengen_core.certificates.refuter.module import ModuleTarget
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.crasp.attention import NotOneLayer
from lengen_core.crasp.counting import LONGEST, Countable, walk_counts
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, encode
from lengen_core.rnn.reading.adapters import logits_of
from lengen_core.rnn.reading.black_box import BlackBox, Unanswered
from lengen_core.specs import alphabet_of

_SHARE = 0.75
"""Of the time left. The rest is for the other strategies, which reach longer words."""
_POINTS_PER_EFFORT = 1_000_000


class _Fed(nn.Module):
    """The module as the black box feeds it, so that the numbering and the markers are read too."""

    def __init__(self, box: BlackBox, module: nn.Module, alphabet: Alphabet) -> None:
        super().__init__()
        self.module, self.threshold = module, box.threshold
        self.numbers = nn.Buffer(torch.tensor(encode(box.symbols, alphabet))[:, None])
        self.markers = [encode(box.symbols, [marker] if marker else []) for marker in box.markers]

    def forward(self, words: Tensor) -> Tensor:
        fed = nn.functional.embedding(words, self.numbers)[..., 0]
        for side, numbers in zip([(1, 0), (0, 1)], self.markers, strict=True):
            fed = nn.functional.pad(fed, side, value=numbers[0]) if numbers else fed
        logits = logits_of(self.module(fed))
        return logits - self.threshold if self.threshold else logits


def counts(refuter: Refuter) -> Iterator[None]:
    """The strategy, in one slice. It leaves out the empty word."""
    target, budget = refuter.target, refuter.budget
    if not (
        isinstance(target, ModuleTarget) and target.labels.task == "label" and refuter.min_length
    ):
        return
    box, language = target.box, target.language
    if not (isinstance(box.model, nn.Module) and isinstance(language, Countable)):
        return
    if any(isinstance(part, nn.RNNBase | nn.RNNCellBase) for part in box.model.modules()):
        return
    alphabet = alphabet_of(language)
    with suppress(NotOneLayer, InputError, Unanswered):
        if _plainly_ordered(box):
            return
        walked = walk_counts(
            _Fed(box, box.model, alphabet),
            language,
            longest=int(min(LONGEST, (budget.effort * _POINTS_PER_EFFORT) ** (1 / len(alphabet)))),
            min_length=refuter.min_length,
            timeout=_SHARE * budget.seconds,
        )
        if walked.checked_to >= refuter.min_length:
            refuter.checked_to, refuter.check = walked.checked_to, walked.claim
        if walked.counterexample is not None:
            refuter.confirm(np.array(encode(box.alphabet, walked.counterexample)))
    yield


def _plainly_ordered(box: BlackBox) -> bool:
    """A quick test that spares most other models the reading. Passing it shows nothing."""
    rng = np.random.default_rng(0)
    words = np.tile(rng.integers(len(box.alphabet), size=(4, 1, 10)), (1, 4, 1))
    words[..., :-1] = rng.permuted(words[..., :-1], axis=2)
    logits = box.logits(words.reshape(16, 10))[:, -1].reshape(4, 4, -1)
    return bool(np.ptp(logits, axis=1).max() > 1e-4 * (1 + np.abs(logits).max()))
