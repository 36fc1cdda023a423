"""What walking the counts adds to the search, for a one-layer transformer without positions."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from lengen_core.certificates.search.falsifier import Finding, falsify
from lengen_core.crasp.attention import NotOneLayer
from lengen_core.crasp.counting import LONGEST, Countable, CountWalk, walk_counts
from lengen_core.deadlines import OutOfTime, deadline_after, time_left
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, encode
from lengen_core.rnn.hard_words import HardWords
from lengen_core.rnn.reading.black_box import BlackBox, Unanswered
from lengen_core.specs import alphabet_of

_SHARE = 0.75
"""Of the time left. The rest is for the search, which reaches longer words."""
_POINTS_PER_EFFORT = 1_000_000


class _Fed(nn.Module):
    """The module as the black box feeds it, so that the numbering and the markers are read too."""

    def __init__(self, box: BlackBox, module: nn.Module, alphabet: Alphabet) -> None:
        super().__init__()
        self.module = module
        self.numbers = nn.Buffer(torch.tensor(encode(box.symbols, alphabet))[:, None])
        self.markers = [encode(box.symbols, [marker] if marker else []) for marker in box.markers]

    def forward(self, words: Tensor) -> Tensor:
        fed = nn.functional.embedding(words, self.numbers)[..., 0]
        for side, numbers in zip([(1, 0), (0, 1)], self.markers, strict=True):
            fed = nn.functional.pad(fed, side, value=numbers[0]) if numbers else fed
        output = self.module(fed)
        output = output["logits"] if isinstance(output, Mapping) else output
        logits: Tensor = output[0] if isinstance(output, tuple | list) else output
        return logits


def falsify_by_counts(
    box: BlackBox,
    language: object,
    source: HardWords,
    min_length: int,
    deadline: float,
    effort: float,
    pause: Callable[[float], bool],
) -> tuple[Finding, int | None]:
    """`falsify`, after the walk if there can be one; and the length to which that checked."""
    allowed = time_left(deadline)  # `time_limit` holds the steps below to one deadline
    if (walked := _walk(box, language, min_length, deadline, effort)) is None:
        return falsify(box, source, min_length, deadline_after(allowed), effort, pause), None
    if (word := walked.counterexample) is None:
        found = falsify(box, source, min_length, deadline_after(allowed), effort)
    else:
        reason = f"the module misses the class {walked.wanted} at length {walked.checked_to + 1:,}"
        found = Finding(word, False, reason)
    length = math.inf if found.word is None else len(encode(box.alphabet, found.word))
    if not min_length <= walked.checked_to < length:
        return found, None
    return replace(found, reason=f"{found.reason}. It is {walked.claim}"), walked.checked_to


def _walk(
    box: BlackBox, language: object, min_length: int, deadline: float, effort: float
) -> CountWalk | None:
    """The walk, if the model and the language allow one and the empty word is left out.

    Its counterexample is kept only if the module itself gets it wrong in every precision.
    """
    if not (isinstance(box.model, nn.Module) and isinstance(language, Countable) and min_length):
        return None
    if any(isinstance(part, nn.RNNBase | nn.RNNCellBase) for part in box.model.modules()):
        return None
    found, alphabet = None, alphabet_of(language)
    with suppress(NotOneLayer, InputError, OutOfTime, Unanswered):
        if _plainly_ordered(box):
            return None
        walked = walk_counts(
            _Fed(box, box.model, alphabet),
            language,
            longest=int(min(LONGEST, (effort * _POINTS_PER_EFFORT) ** (1 / len(alphabet)))),
            min_length=min_length,
            timeout=_SHARE * time_left(deadline),
        )
        found = replace(walked, counterexample=None)
        if walked.counterexample is not None:
            given = box.alone(np.array(encode(box.alphabet, walked.counterexample)))
            if all(logits.argmax() != walked.wanted for logits in given.values()):
                found = walked
    return found


def _plainly_ordered(box: BlackBox) -> bool:
    """A quick test that spares most other models the reading. Passing it shows nothing."""
    rng = np.random.default_rng(0)
    words = np.tile(rng.integers(len(box.alphabet), size=(4, 1, 10)), (1, 4, 1))
    words[..., :-1] = rng.permuted(words[..., :-1], axis=2)
    logits = box.logits(words.reshape(16, 10))[:, -1].reshape(4, 4, -1)
    return bool(np.ptp(logits, axis=1).max() > 1e-4 * (1 + np.abs(logits).max()))
