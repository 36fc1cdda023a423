"""A model known only by its `forward`, from symbol numbers (batch, time) to logits.

Nothing is assumed of its cost but that it is at most quadratic in the length. Calls are timed, and
each batch is sized from those before it, which bounds its memory too.
"""

import copy
import math
import time
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lengen_core.deadlines import OutOfTime, check_time, loading, time_left
from lengen_core.errors import InputError, warn
from lengen_core.languages.alphabets import (
    Alphabet,
    as_alphabet,
    braced,
    encode,
    sorted_alphabet,
    union,
)
from lengen_core.languages.specification import FREE
from lengen_core.rnn.factories import in_one_line
from lengen_core.rnn.graphs.cells import graph_of
from lengen_core.rnn.graphs.graph import Graph
from lengen_core.rnn.graphs.terms import Unreadable
from lengen_core.rnn.graphs.watching import Watch
from lengen_core.rnn.modules import evaluating, prefix_logits, read_plain, sampled_only
from lengen_core.rnn.network import Network
from lengen_core.rnn.stepped import Looped, has_steps

Words = NDArray[np.int64]
"""(words, length): positions in the language's alphabet."""
Logits = NDArray[np.float64]

_BATCH_SECONDS, _WORD_SECONDS, _BATCH_SYMBOLS = 0.4, 1.0, 2**18
_PROBE_LENGTHS = (7, 4, 12, 2, 1, *range(3, 65))


class Unanswered(Exception):
    """The model fails, or is too slow, on words of some length."""


class BlackBox:
    """A module or a network, run in evaluation mode on words over `alphabet`.

    `symbols` lists its inputs by number, `markers` are those fed before and after every word, and
    `why`, if given, says what keeps it from the prover.
    """

    def __init__(
        self,
        model: nn.Module | Network,
        alphabet: Alphabet,
        symbols: Iterable[str] | None = None,
        markers: tuple[str | None, str | None] = (None, None),
        why: str = "",
    ) -> None:
        self.model, self.alphabet, self.markers, self.why = model, alphabet, markers, why
        inputs = union(alphabet, tuple(filter(None, markers)))
        default = model.alphabet if isinstance(model, Network) else inputs
        self.symbols = default if symbols is None else as_alphabet(symbols)
        if missing := [symbol for symbol in inputs if symbol not in self.symbols]:
            raise InputError(f"the order of symbols leaves out {missing[0]!r}")
        named = model.module if isinstance(model, Looped) else model
        self.name = "the network" if isinstance(model, Network) else type(named).__name__
        self.threshold = 0.0
        """What a lone output must exceed: 0.5 if it comes from a sigmoid."""
        self._seconds: dict[tuple[int, int], tuple[int, int, float]] = {}
        self._time_axis: int | None = None
        self._probe()

    def __str__(self) -> str:
        """What the model was taken to be."""
        fed = ", ".join(f"{symbol} as {number}" for number, symbol in enumerate(self.symbols))
        places = zip(self.markers, ("first", "last"), strict=True)
        fed += "".join(f", with {marker} {place}" for marker, place in places if marker)
        lone = "a probability over 0.5" if self.threshold else "a positive logit"
        rule = {1: f"{lone} accepts", 2: "a larger second logit accepts"}
        return (
            f"{self.name} in evaluation mode, fed the symbols {fed}; on the whole word, "
            f"{rule.get(self.classes, f'the largest of {self.classes} logits is the class')}"
        )

    @cached_property
    def graph(self) -> Graph:
        """The module's step, as its traces show it. It raises `Unreadable`."""
        if self.why:
            raise Unreadable(self.why)
        if isinstance(self.model, Network):
            return graph_of(self.model, self.alphabet, self.markers)
        with loading(Graph):
            import torch._export.non_strict_utils  # noqa: F401

            from lengen_core.rnn.graphs.reader import read_graph
        return read_graph(self)

    def run(self, words: Words) -> torch.Tensor:
        """The model's own output, from one call that may take any time."""
        return self._run(self.model, words)

    def logits(self, words: Words, deadline: float = math.inf) -> Logits:
        """(words, steps, classes), where the last step is the answer and a lone logit follows a 0.

        Earlier steps, if there are any, seem to be the answers on the prefixes.
        """
        parts, length = list[Logits](), words.shape[1]
        while len(words):
            check_time(deadline)
            alone = self._cost(1, length)
            slow = max(_WORD_SECONDS, 10 * self._cost(1, 1))
            if alone > slow and 1.5 * max(n for _, n, _ in self._seconds.values()) < length:
                self.logits(words[:1, : math.ceil(length / 1.5)], deadline)
                alone = self._cost(1, length)
            if alone > slow:
                raise Unanswered(f"one word may take over {slow:.0f} s")
            if 4 * alone > time_left(deadline) + 1:  # a wrong word must still be confirmed
                raise OutOfTime
            rows = min(len(words), _BATCH_SYMBOLS // (length + 1) + 1)
            seconds = max(_BATCH_SECONDS, min(2 * alone, _WORD_SECONDS))
            while rows > 1 and self._cost(rows, length) > seconds:
                rows //= 2
            parts.append(self._arranged(self._run(self.model, words[:rows]), length))
            words = words[rows:]
        return np.concatenate(parts)

    def alone(self, word: Words, deadline: float = math.inf) -> dict[str, Logits]:
        """The logits on one word: from the model itself, and from a float64 copy if that runs."""
        check_time(deadline + 1 - 3 * self._cost(1, len(word)))
        outputs = [self._run(self.model, word[None])]
        with suppress(Exception):  # not every module can be copied, or runs in float64
            outputs.append(self._run(self._double, word[None], torch.float64))
        found: dict[str, Logits] = {}
        for output in outputs:
            precision = str(output.dtype).removeprefix("torch.")
            found.setdefault(precision, self._arranged(output, len(word))[0, -1])
        return found

    @cached_property
    def _double(self) -> nn.Module | Network:
        return self.model if isinstance(self.model, Network) else copy.deepcopy(self.model).double()

    def _cost(self, rows: int, length: int) -> float:
        """The most seconds that a batch should take."""
        timed = self._seconds.values()
        return min(t * max(1, rows / b) * max(1, length / n) ** 2 for b, n, t in timed)

    def _run(
        self, model: nn.Module | Network, words: Words, dtype: torch.dtype = torch.float32
    ) -> torch.Tensor:
        bos, eos = (
            np.tile(encode(self.symbols, [m] if m else []), (len(words), 1)) for m in self.markers
        )
        inner = np.array(encode(self.symbols, self.alphabet))[words]
        fed, began = np.hstack([bos, inner, eos]).astype(np.int64), time.monotonic()
        output: Any
        try:
            if isinstance(model, Network):
                output = prefix_logits(model, fed, dtype).transpose(0, 1)
            else:
                device = next((tensor.device for tensor in model.parameters()), None)
                with evaluating(model):
                    output = model(torch.tensor(fed, device=device))
                if isinstance(output, Mapping) and "logits" not in output:
                    raise Unanswered("forward gives a mapping without the key logits")
                output = output["logits"] if isinstance(output, Mapping) else output
                output = (output[0] if isinstance(output, tuple | list) else output).detach().cpu()
        except (OutOfTime, Unanswered):
            raise
        except Exception as error:  # the module's own code
            raise Unanswered(f"forward raises {in_one_line(error)}") from None
        if output.shape[:1] != (len(words),) and (output.ndim, len(words)) != (0, 1):
            if len(words) > 1:
                raise Unanswered(f"forward gives the shape {tuple(output.shape)} for {fed.shape}")
            output = output[None]  # a batch of one, squeezed away
        rows, length = len(words), max(words.shape[1], 1)
        timing = rows, length, time.monotonic() - began
        self._seconds[rows.bit_length(), length.bit_length()] = timing
        result: torch.Tensor = output
        return result

    def by_step(self, output: NDArray[Any], words: int) -> NDArray[Any]:
        """An output on so many words as (words, steps, outputs)."""
        values = output if output.shape[:1] == (words,) else output[None]
        if self._time_axis == 2 == values.ndim - 1:
            values = values.swapaxes(1, 2)
        if len(values) != words or not values.size or values[0].size % self.classes:
            raise Unanswered(f"forward gives the shape {output.shape}")
        return values.reshape(words, -1, self.classes)

    def scores(self, output: torch.Tensor, words: int) -> Logits:
        """`by_step`, where a lone output follows the threshold that it must exceed."""
        values = self.by_step(output.double().numpy(), words)
        if self.classes == 1:
            return np.dstack([np.full_like(values, self.threshold), values])
        return values

    def _arranged(self, output: torch.Tensor, length: int) -> Logits:
        values = self.scores(output, len(output) if output.ndim else 1)
        return values[:, -(max(length, 1) if self.causal else 1) :]

    def _probe(self) -> None:
        """Learn the output's layout from two lengths, and refuse what is no function of a word."""
        sample, faults = np.random.default_rng(0).integers(len(self.alphabet), size=(5, 64)), []
        sample[0], sample[1] = 0, len(self.alphabet) - 1
        outputs: dict[int, torch.Tensor] = {}
        for length in _PROBE_LENGTHS:
            try:
                outputs[length] = self._run(self.model, sample[:, :length])
            except Unanswered as fault:
                faults.append(fault)
            if len(outputs) == 2:
                break
        contract = f"{self.name} must map symbol numbers of shape (batch, time) to logits"
        if not outputs:
            raise InputError(f"{contract}, but {faults[0]}")
        short, long = min(outputs), max(outputs)
        shape, other = outputs[long].shape, outputs[short].shape
        moving = [axis for axis, size in enumerate(shape) if other[axis : axis + 1] != (size,)]
        if len(shape) > 3 or len(moving) > 1 or 0 in shape:
            raise InputError(f"{contract}, but gives the shape {tuple(shape)} for {(5, long)}")
        self._time_axis = (
            moving[0] if moving else 1 if len(shape) == 3 and shape[1] == long else None
        )
        fixed = [size for axis, size in enumerate(shape) if axis not in (0, self._time_axis)]
        self.classes, self.causal = math.prod(fixed), True
        whole, part = (self._arranged(outputs[n], n) for n in (long, short))

        def close(first: Logits, second: Logits) -> bool:
            size = np.abs(whole[np.isfinite(whole)]).max(initial=0)
            slack = 0.05 if outputs[long].element_size() < 4 else 1e-3
            return np.allclose(first, second, 0, slack * size + 1e-6, equal_nan=True)

        self.causal = whole.shape[1] == long > short and close(whole[:, :short], part)
        if isinstance(self.model, Network):
            return
        try:
            again = self._arranged(self._run(self.model, sample[:1:-1, :long]), long)
        except Unanswered as fault:
            raise InputError(f"{contract}, but {fault}") from None
        if not close(again[::-1, -1], whole[2:, -1]):
            raise InputError(f"{contract}, but its answer is random or depends on the batch")
        if self.classes == 1 and all(((out >= 0) & (out <= 1)).all() for out in outputs.values()):
            with Watch() as seen:
                output = self.run(sample[:, :long])
            if any(torch.isin(output, squashed.cpu()).all() for squashed in seen.sigmoids):
                self.threshold = 0.5
            else:
                warn(
                    f"{self.name}'s outputs were read as logits, but those tried lie in 0 to 1; "
                    "if they are probabilities, return the logit instead"
                )


def judge(logits: Logits, classes: Words) -> tuple[Logits, NDArray[np.bool_]]:
    """By how much the right class leads, and whether another is chosen. NaN chooses none."""
    right = np.arange(logits.shape[-1]) == classes[..., None]
    with np.errstate(invalid="ignore"):
        margins = np.where(right, logits, -np.inf).max(-1) - np.where(right, -np.inf, logits).max(
            -1
        )
    margins[classes == FREE] = np.inf
    return margins, (margins <= 0) & (logits.argmax(-1) != classes)


def read_module(
    module: nn.Module,
    alphabet: Alphabet,
    symbols: Iterable[str] | None = None,
    markers: tuple[str | None, str | None] = (None, None),
    provable: bool = True,
    **options: Any,
) -> Network | BlackBox:
    """What `from_module` reads, if the language is `provable` for it; failing that, a black box.

    A module that calls more than a plain network does is a black box too, if it can be one, since
    only a trace shows what else it computes.
    """
    runs = isinstance(module, nn.Module) and type(module).forward is not nn.Module.forward
    if has_steps(module) and not runs:
        return BlackBox(Looped(module), alphabet, symbols, markers)
    if runs and not provable:
        return BlackBox(module, alphabet, symbols, markers)
    inputs = union(alphabet, tuple(filter(None, markers)))
    try:
        with warnings.catch_warnings(record=True) as heard:
            network, extras = read_plain(module, inputs, symbols=symbols, **options)
    except InputError:
        if not runs:
            raise
        return BlackBox(module, alphabet, symbols, markers)
    for warning in heard:
        warnings.warn(warning.message, stacklevel=2)
    if symbols is None and network.alphabet != inputs:
        warn(
            f"the module's symbols were taken in sorted order, {braced(network.alphabet)}, "
            "not in the language's; from_module takes another order"
        )
    if extras:
        with suppress(InputError):
            return BlackBox(module, alphabet, symbols or sorted_alphabet(inputs), markers)
        warn(sampled_only(module, extras))
    return network
