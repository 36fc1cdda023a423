"""How often a classifier agrees with an automaton: sampled at any length, or exhaustively."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lengen_core.deadlines import (
    TIMEOUT,
    OutOfTime,
    check_time,
    deadline_after,
    time_left,
    time_limit,
)
from lengen_core.errors import InputError, warn
from lengen_core.languages.alphabets import Alphabet, Language, spell
from lengen_core.languages.dfa import DFA
from lengen_core.languages.names import as_dfa
from lengen_core.languages.specification import FREE
from lengen_core.rnn import probes, sampling
from lengen_core.rnn.labels import Labels, labels_for
from lengen_core.rnn.network import Network
from lengen_core.rnn.training.kernel import Stream
from lengen_core.specs import alphabet_of, as_language

if TYPE_CHECKING:
    from lengen_core.rnn.reading.black_box import BlackBox

Classifier = Network | Callable[[str], Any]
"""A network, or any function from a word to a truth value or a logit (positive accepts)."""

PERSISTENT = 0.99
"""The persistence from which Bugaud counts a network as generalising."""

_MOST_WORDS = 2**22
_MOST_SAMPLED, _LONGEST, _MOST_STREAMED, _MOST_HELD = 10**5, 10**8, 10**10, 2 * 10**8
_MOST_KEPT, _kept_words = 10**6, lru_cache(maxsize=96)(probes.words)
"""Samples of up to so many symbols are drawn once, for all the models that are measured."""


def _check_size(length: int, count: int, most: int = _MOST_STREAMED) -> None:
    if length < 1 or count < 1:
        raise InputError(f"length and count must be at least 1, not {length} and {count}")
    if length > _LONGEST or count > _MOST_SAMPLED or length * count > most:
        raise InputError(
            f"{count:,} words of length {length:,} are too much to test; the limits are "
            f"{_MOST_SAMPLED:,} words, length {_LONGEST:,} and {most:,} symbols in all"
        )


def _right(logits: NDArray[Any], labels: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A logit that is not a number is right for neither label."""
    return np.where(labels, logits > 0, logits <= 0)


def accuracy(
    model: Classifier, dfa: DFA, kind: str, length: int, count: int = 100, seed: int = 0
) -> float:
    """The share right among `count` sampled words of a kind in `probes`; NaN if it has none."""
    _check_size(length, count)
    stream = Stream(model, count) if isinstance(model, Network) else None
    dfa = model.aligned(dfa) if isinstance(model, Network) else dfa
    states, kept, labels = np.zeros(count, dtype=np.int32), [], None
    for piece in probes.pieces(dfa, kind, length, count, seed):
        labels = sampling.labels(dfa, piece, states)[-1]
        if stream:
            logits = stream.read(piece)[-1]
        else:
            kept.append(piece)
    if labels is None:
        return float("nan")
    if not isinstance(model, Network):
        words = (spell(dfa.alphabet, word.tolist()) for word in np.concatenate(kept).T)
        logits = np.array([float(model(word)) for word in words])
    return float(_right(logits, labels).mean())


def check_lengths(lengths: Iterable[int], count: int) -> list[int]:
    """The lengths as a list, unless `count` words of one of them cannot be tested."""
    listed = list(lengths) if isinstance(lengths, Iterable) else [lengths]
    if not (listed and all(isinstance(n, int | np.integer) for n in (*listed, count))):
        raise InputError("lengths must be whole numbers such as [10, 100], and so must count")
    for length in listed:
        _check_size(length, count)
    return listed


def accuracy_by_length(
    model: "Classifier | Language | BlackBox",
    dfa: Any,
    lengths: Iterable[int] = (15, 100, 1000, 10_000),
    *,
    kinds: Sequence[str] = probes.KINDS,
    count: int = 100,
    seed: int = 0,
    task: str = "label",
    alphabet: Iterable[str] | None = None,
    timeout: float = TIMEOUT,
) -> pd.DataFrame:
    """Sampled accuracy with a row per length and a column per kind of word, hard negatives too.

    A word counts as right if the answer after its last symbol is. A network of two classes streams
    in constant memory. A function, a C-RASP program or another language is given each word whole.
    A module is read as `verify` reads it, and if it can only be run, what it cannot answer within
    the `timeout` is NaN. A language that is no automaton has only uniform words.
    """
    lengths, language = check_lengths(lengths, count), as_language(dfa, alphabet)
    kinds = kinds.split(",") if isinstance(kinds, str) else kinds
    if not (kinds and set(kinds) <= set(probes.KINDS)):
        raise InputError(f"the kinds of word are {', '.join(probes.KINDS)}; not {list(kinds)}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    letters, deadline = alphabet_of(language, alphabet), deadline_after(timeout)
    binary = isinstance(language, DFA) and task == "label"
    subject: Any = getattr(model, "accepts", model)
    if hasattr(subject, "state_dict"):  # PyTorch is loaded only for what needs it
        from lengen_core.rnn.reading.modules import read_module, recognised

        subject = read_module(subject, letters)
        subject = recognised(subject) if binary else subject
    if binary and (isinstance(subject, Network) or callable(subject)):
        rows = {n: [accuracy(subject, language, k, n, count, seed) for k in kinds] for n in lengths}
    else:
        box = _as_box(subject, type(model).__name__, letters)
        labels = labels_for(box, language, letters, task)
        rows = {
            n: _run_accuracy(box, labels, kinds, n, count, seed, deadline) for n in sorted(lengths)
        }
    table = pd.DataFrame.from_dict({n: rows[n] for n in lengths}, "index", columns=list(kinds))
    return table.rename_axis("length")


def _as_box(model: object, given: str, alphabet: Alphabet) -> "BlackBox":
    from lengen_core.rnn.reading.black_box import BlackBox

    if not isinstance(model, Network | BlackBox):
        raise InputError(
            f"cannot measure a {given} against this language: give a network or a module, "
            "or against a DFA a program or a function of a word"
        )
    return BlackBox(model, alphabet) if isinstance(model, Network) else model


def _run_accuracy(
    box: "BlackBox",
    labels: Labels,
    kinds: Sequence[str],
    length: int,
    count: int,
    seed: int,
    deadline: float,
) -> list[float]:
    """One row of `accuracy_by_length`, for a model that is run on whole words."""
    from lengen_core.rnn.reading.black_box import Unanswered

    _check_size(length, count, _MOST_HELD // 8)
    shares, draw = {}, _kept_words if length * count <= _MOST_KEPT else probes.words
    source = labels.automaton or DFA(box.alphabet, ((0,) * len(box.alphabet),), (True,))
    try:
        for kind in kinds if labels.automaton else {"uniform"} & {*kinds}:
            check_time(deadline)
            if (words := draw(source, kind, length, count, seed).T.astype(np.int64)).size:
                with time_limit(time_left(deadline)):
                    classes = labels(words)[:, 0]
                margins, wrong = labels.judge(box.logits(words, deadline)[:, -1], classes)
                if (asked := classes != FREE).any():
                    shares[kind] = float(1 - (wrong | np.isnan(margins))[asked].mean())
    except (Unanswered, OutOfTime) as fault:
        cause = fault if isinstance(fault, Unanswered) else "the timeout passed"
        warn(f"length {length:,} was not measured, as {cause}")
        shares = {}  # a mean over some of the kinds would pass for one over all
    return [shares.get(kind, float("nan")) for kind in kinds]


def context_limit(box: "BlackBox", lengths: Sequence[int], timeout: float) -> int | None:
    """The greatest length that a model takes, if its `forward` raises at one of these, in order."""
    from lengen_core.rnn.reading.black_box import Raised, Unanswered

    def raises(length: int) -> bool:
        try:
            box.logits(np.zeros((1, length), np.int64), deadline)
        except Raised:
            return True
        return False

    deadline, taken = deadline_after(timeout), 0
    with suppress(Unanswered, OutOfTime):  # it is only slow
        for length in sorted({*lengths, min(4, *lengths)}):
            if not raises(length):
                taken = length
            elif taken:
                return bisect_left(range(length), True, taken, key=raises) - 1
    return None


@lru_cache(maxsize=4)
def _trails(
    dfa: DFA, length: int, trail: int, count: int, seed: int
) -> tuple[sampling.Symbols, NDArray[np.bool_]]:
    walk = sampling.continued_walk(dfa, length, trail)
    words = sampling.draw(dfa, walk, count, np.random.default_rng(seed))
    return words, sampling.labels(dfa, words)


def survival(
    network: Network, dfa: DFA, length: int = 15, trail: int = 500, count: int = 1000, seed: int = 0
) -> NDArray[np.int64]:
    """For each sampled trajectory, the steps from detection to its first error; -1 if it has none.

    A trajectory is a uniform accepted word of `length` symbols and then `trail` uniform symbols.
    Step 0 is the end of the accepted word.
    """
    _check_size(length + trail, count, _MOST_HELD)
    words, labels = _trails(network.aligned(dfa), length, trail, count, seed)
    right = _right(Stream(network, count).read(words), labels)[-trail - 1 :]
    return np.where(right.all(0), -1, right.argmin(0))


def persistence(
    network: Network,
    dfa: DFA | str,
    length: int = 15,
    trail: int = 500,
    count: int = 1000,
    seed: int = 0,
) -> float:
    """The share of the trajectories of `survival` that stay correctly classified throughout."""
    return float(np.mean(survival(network, as_dfa(dfa), length, trail, count, seed) < 0))


@lru_cache(maxsize=2)
def all_words(symbols: int, length: int) -> sampling.Symbols:
    """Every word of one length, in alphabetical order."""
    if not 0 < length < 64:
        raise InputError(f"listed words must have a length from 1 to 63, not {length}")
    if symbols**length > _MOST_WORDS:
        raise InputError(f"{symbols}^{length} words are too many to list; at most {_MOST_WORDS:,}")
    return np.indices((symbols,) * length, dtype=np.uint8).reshape(length, -1)


def exhaustive_errors(network: Network, dfa: DFA | str, length: int = 15) -> NDArray[np.int64]:
    """How many words of each length from 1 to `length` the network gets wrong, trying them all."""
    dfa, size = network.aligned(as_dfa(dfa)), len(network.alphabet)
    words, wrong = all_words(size, length), np.zeros(length, dtype=np.int64)
    for part in np.array_split(words, -(-words.shape[1] // 4096), axis=1):
        logits = Stream(network, part.shape[1]).read(part)
        wrong += (~_right(logits, sampling.labels(dfa, part))).sum(1)
    return wrong // size ** np.arange(length - 1, -1, -1)
