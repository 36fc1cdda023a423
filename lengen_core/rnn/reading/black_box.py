"""A model known only by its `forward`, from symbol numbers (batch, time) to logits.

Nothing is assumed of its cost but that it is at most quadratic in the length. Calls are timed, and
each batch is sized from those before it, which bounds its memory too.
"""

import copy
import math
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from lengen_core.deadlines import OutOfTime, check_time, time_left
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet, encode, sorted_alphabet, union
from lengen_core.rnn.layers import prefix_logits
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.adapters import Adapter, Encoded, logits_of
from lengen_core.rnn.reading.factories import in_one_line
from lengen_core.rnn.reading.graphs.calls import CallLog

Words = NDArray[np.int64]
"""(words, length): positions in the language's alphabet."""
Logits = NDArray[np.float64]
Output = TypeVar("Output", torch.Tensor, NDArray[Any])

_BATCH_SECONDS, _WORD_SECONDS, _BATCH_SYMBOLS = 0.4, 1.0, 2**18
_PROBE_LENGTHS = (7, 4, 12, 2, 1, *range(3, 65))


class Unanswered(Exception):
    """The model fails, or is too slow, on words of some length."""


class Raised(Unanswered):
    """Its `forward` raises, as it does past a context limit."""


class BlackBox:
    """A module or a network, run in evaluation mode on words over `alphabet`.

    `symbols` lists its inputs by number, and `markers` are those fed before and after every word.
    A lone output accepts above `threshold`: by default 0, or 0.5 if it comes from a sigmoid.
    """

    def __init__(
        self,
        model: nn.Module | Network,
        alphabet: Alphabet,
        symbols: Iterable[str] | None = None,
        markers: tuple[str | None, str | None] = (None, None),
        threshold: float | None = None,
    ) -> None:
        self.model, self.alphabet, self.markers = model, alphabet, markers
        inputs = union(alphabet, tuple(filter(None, markers)))
        default = model.alphabet if isinstance(model, Network) else inputs
        self.symbols = default if symbols is None else as_alphabet(symbols)
        self.order_in_doubt = symbols is None and self.symbols != sorted_alphabet(self.symbols)
        """Whether the order was not given, and differs from that of a plain network."""
        if missing := [symbol for symbol in inputs if symbol not in self.symbols]:
            raise InputError(f"the order of symbols leaves out {missing[0]!r}")
        self.name, self._codes, inner = "the network", "", model
        while isinstance(inner, Adapter):
            if isinstance(inner, Encoded):
                values = ", ".join(f"{value:g}" for value in inner.codes.flatten().tolist())
                scalar = inner.codes.numel() == len(self.symbols)
                self._codes = (
                    f", given as {f'the values {values}' if scalar else 'one-hot vectors'}"
                )
            inner = inner.module
        if isinstance(inner, nn.Module):
            self.name = type(inner).__name__
        self.threshold, self.squashed = threshold or 0.0, False
        """What a lone output must exceed, and whether that is a sigmoid's 0.5."""
        self._seconds: dict[tuple[int, int], tuple[int, int, float]] = {}
        self._time_axis: int | None = None
        self._probe(threshold)

    def __str__(self) -> str:
        """What the model was taken to be."""
        fed = ", ".join(f"{symbol} as {number}" for number, symbol in enumerate(self.symbols))
        places = zip(self.markers, ("first", "last"), strict=True)
        fed += self._codes + "".join(
            f", with {marker} {place}" for marker, place in places if marker
        )
        over = f"{'a probability' if self.squashed else 'an output'} over {self.threshold:g}"
        lone = over if self.threshold else "a positive logit"
        rule = {1: f"{lone} accepts", 2: "a larger second logit accepts"}
        return (
            f"{self.name} in evaluation mode, fed the symbols {fed}; on the whole word, "
            f"{rule.get(self.classes, f'the largest of {self.classes} logits is the class')}"
        )

    def without_markers(self) -> "BlackBox":
        """The same model on words that may hold the markers anywhere, in its own order."""
        bare, fed = copy.copy(self), {*self.alphabet, *self.markers}
        bare.alphabet, bare.markers = tuple(s for s in self.symbols if s in fed), (None, None)
        return bare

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
                    output = logits_of(model(torch.tensor(fed, device=device))).detach().cpu()
        except OutOfTime:
            raise
        except Exception as error:  # the module's own code
            raise Raised(f"forward raises {in_one_line(error)}") from None
        output = by_word(output, *fed.shape)
        rows, length = len(words), max(words.shape[1], 1)
        timing = rows, length, time.monotonic() - began
        self._seconds[rows.bit_length(), length.bit_length()] = timing
        result: torch.Tensor = output
        return result

    def by_step(self, output: NDArray[Any]) -> NDArray[Any]:
        """An output that has a row for each word, as (words, steps, outputs)."""
        values = output.swapaxes(1, 2) if self._time_axis == 2 == output.ndim - 1 else output
        if not values.size or values[0].size % self.classes:
            raise Unanswered(f"forward gives the shape {output.shape}")
        return values.reshape(len(values), -1, self.classes)

    def scores(self, output: torch.Tensor) -> Logits:
        """`by_step`, where a lone output follows the threshold that it must exceed."""
        values = self.by_step(output.double().numpy())
        if self.classes == 1:
            return np.dstack([np.full_like(values, self.threshold), values])
        return values

    def _arranged(self, output: torch.Tensor, length: int) -> Logits:
        values = self.scores(output)
        return values[:, -(max(length, 1) if self.causal else 1) :]

    def _probe(self, threshold: float | None) -> None:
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
        seen = np.nan_to_num(np.concatenate([whole[:, -1], part[:, -1]]))
        self.normalised = bool(
            np.all((seen >= 0) & (seen <= 1))
            or np.allclose(np.logaddexp.reduce(seen, 1), 0, 0, 1e-4)
        )
        """Whether several outputs look like probabilities, or their logarithms."""
        if isinstance(self.model, Network):
            self.normalised = self.model.normalised
            return
        # Each word beside itself, and then behind the others: a layer along the batch shows.
        batches = [*sample[:, None, :long].repeat(2, 1), sample[::-1, :long]]
        try:
            *singly, again = (self._arranged(self.run(b), long)[:, -1] for b in batches)
        except Unanswered as fault:
            raise InputError(f"{contract}, but {fault}") from None
        if not (close(np.stack(singly)[:, 0], whole[:, -1]) and close(again[::-1], whole[:, -1])):
            raise InputError(
                f"{contract}, but its answer is random or depends on the batch; a recurrent layer "
                "needs batch_first=True for that"
            )
        if self.classes > 1 and threshold is not None:
            raise InputError(f"--threshold is for one output, and {self.name} has {self.classes}")
        values = torch.cat([output.flatten() for output in outputs.values()])
        if self.classes == 1 and threshold in (None, 0.5) and ((values >= 0) & (values <= 1)).all():
            self._read_probability(sample[:, :long], stated=threshold is not None)

    def _read_probability(self, words: Words, stated: bool) -> None:
        """A lone output lies in 0 to 1. The call that made it tells a probability from a logit."""
        with CallLog() as log:
            output = self.run(words)
        makers = {kind for kind, last in log.last.items() if torch.isin(output, last.cpu()).all()}
        if "sigmoid" in makers:
            self.threshold, self.squashed = 0.5, True
        elif not (stated or makers or ((output == 0) | (output == 1)).all()):
            raise InputError(
                f"{self.name}'s outputs lie in 0 to 1, so they may be logits or probabilities; "
                "give --threshold 0 or --threshold 0.5 (in Python, to read_module)"
            )


def by_word(output: Output, words: int, length: int) -> Output:
    """An output with a row for each word, though its batch be squeezed, nested or flattened."""
    if output.shape[:1] == (words,):
        return output
    if words == 1:
        return output[None]
    if output.shape[:2] == (1, words):
        return output[0]  # type: ignore[no-any-return]
    if output.shape[:1] == (words * length,):
        return output.reshape(words, length, *output.shape[1:])
    raise Unanswered(f"forward gives the shape {tuple(output.shape)} for {(words, length)}")


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Run a module in evaluation mode, leaving its modes and the random generator as they were."""
    modes = {part: part.training for part in module.modules()}
    cudnn: Any = torch.backends.cudnn
    was_enabled, cudnn.enabled = cudnn.enabled, False  # it uses TF32 by default; no proof covers it
    try:
        with torch.no_grad(), torch.random.fork_rng(devices=[]), redirect_stdout(sys.stderr):
            module.eval()
            yield
    finally:
        cudnn.enabled = was_enabled
        for part, training in modes.items():
            part.training = training
