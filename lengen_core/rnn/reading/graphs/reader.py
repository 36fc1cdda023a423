"""Reading a live module as a graph or as a `Network`, and refusing what is not shown to be one.

1. Its traces at several lengths must be one step repeated (`tracing.py`, `folding.py`).
2. On long words it must make just the calls that short words foretell (`calls.py`).
3. The module itself must give the step's logits, on short and long words.

A module with `initial`, `step` and `output` whose `forward` does not fold, such as a parallel scan,
is read through those methods, and must then agree with them on short and long words.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np
from torch import Tensor, nn

from lengen_core.deadlines import loading
from lengen_core.languages.alphabets import encode
from lengen_core.rnn.network import Network
from lengen_core.rnn.reading.adapters import Looped, has_steps
from lengen_core.rnn.reading.black_box import BlackBox, Unanswered, Words, by_word
from lengen_core.rnn.reading.factories import in_one_line
from lengen_core.rnn.reading.graphs.calls import HIDDEN, LOOPED, MOST_LOOPED, named_lengths, watch
from lengen_core.rnn.reading.graphs.cells import graph_of
from lengen_core.rnn.reading.graphs.folding import FURTHER, fold
from lengen_core.rnn.reading.graphs.graph import Graph
from lengen_core.rnn.reading.graphs.preparing import Traceable, Unpacked
from lengen_core.rnn.reading.graphs.recognition import plain_network
from lengen_core.rnn.reading.graphs.terms import Irregular, Unreadable
from lengen_core.rnn.reading.graphs.tracing import Tracer

MARGIN = 1e-4
"""A lead that float32 keeps through a softmax, its logarithm or a sigmoid."""
_TOLERANCE = 1e-3
_ONLY_SEARCHED = (
    "That has no state of fixed size, so more time can only widen the search for errors"
)
_UNTRACEABLE = {
    "__bool__",
    "__int__",
    "__float__",
    "__index__",
    "__array__",
    "__contains__",
    HIDDEN,
}
_UNTRACEABLE |= {"__set__", "item", "tolist", "numpy", "equal", "allclose", "is_nonzero"}
"""Calls by which a real run can part from its trace."""
_BATCHES = dict(zip(FURTHER, (3, 1), strict=True))


def read_graph(box: BlackBox) -> Graph:
    """The step of a black box's module. It raises `Unreadable`."""
    if isinstance(box.model, Network):
        return graph_of(box.model, box.alphabet, box.markers)
    traces = _Traces(box)
    try:
        recurrence, lengths = fold(traces.terms, traces.answers)
    except Unreadable as fault:
        stepped = has_steps(box.model) and not isinstance(box.model, Looped)
        if isinstance(fault, Irregular) or not stepped:
            raise
        return _through_steps(box)
    empty = None
    with suppress(Unreadable):
        first, second = traces.answers(0) if traces.takes_empty_word else (None, None)
        empty = first if first == second else None
    graph = replace(recurrence.graph(box.alphabet, empty), margin=traces.margin)
    return replace(graph, assumes=traces.borne_out(graph, lengths))


def read_plain(box: BlackBox) -> Network:
    """The module as one recurrent layer and a linear head. It raises `Unreadable`."""
    traces = _Traces(box := box.without_markers())
    lengths = [*range(1, 7), *FURTHER]
    compared = [*lengths, 0] if traces.takes_empty_word else lengths
    network = plain_network(traces.tracer, traces.answers, compared, box.alphabet)
    network = replace(network, lead=traces.margin)
    return replace(network, assumes=traces.borne_out(graph_of(network), lengths))


class _Traces:
    """A module's logits as terms, on words of open symbols."""

    def __init__(self, box: BlackBox) -> None:
        assert isinstance(box.model, nn.Module)
        with loading(Tracer):
            import torch._export.non_strict_utils  # noqa: F401
        try:
            self._copy = Traceable(box.model)
        except Exception as error:  # the module's own code
            raise Unreadable(f"it cannot be copied ({in_one_line(error)})") from None
        self.box, self.tracer = box, Tracer(self._copy, len(box.alphabet))
        self.terms, self.answers, self.margin = self.tracer.terms, cache(self._answers), 0.0

    @property
    def takes_empty_word(self) -> bool:
        with suppress(Unanswered):
            return bool(self.box.logits(np.zeros((2, 0), np.int64)).size)
        return False

    def borne_out(self, graph: Graph, lengths: list[int]) -> str:
        """What a proof then assumes, once the module itself has been watched and compared."""
        try:
            watched, called = watch(partial(_on_one_symbol, self.box))
            if found := sorted(called & _UNTRACEABLE):
                raise Unreadable(f"a trace does not follow its use of {found[0].strip('_')}")
            _compare(self.box, graph)
        except Unanswered as fault:
            raise Unreadable(f"on some words {fault}") from None
        fixed = ". Weights that it works out from others are taken at their present values"
        return (
            "This assumes that at every length the module repeats the step that it was traced to "
            f"take at lengths {', '.join(map(str, lengths))}; its calls at length {watched:,} "
            f"bear that out{fixed * self._copy.fixed}"
        )

    def _answers(self, length: int) -> list[list[complex]]:
        box = self.box
        numbers = [float(number) for number in encode(box.symbols, box.alphabet)]
        bos, eos = (encode(box.symbols, [marker] if marker else []) for marker in box.markers)
        fed = [
            [*bos, *(self.terms.symbol(word, at + 1, numbers) for at in range(length)), *eos]
            for word in range(_BATCHES.get(length, 2))
        ]
        try:
            output = by_word(self.tracer(np.array(fed, complex)), len(fed), len(fed[0]))
            return [self._logits(row) for row in box.by_step(output)[:, -1].tolist()]
        except Unanswered as fault:
            raise Unreadable(f"on some words {fault}") from None

    def _logits(self, row: list[complex]) -> list[complex]:
        """The outputs before a last softmax or sigmoid, or less a threshold."""
        terms, logits = self.terms, row
        if self.box.squashed:
            if terms[row[0]].kind != "sigmoid":
                raise Unreadable("its probability does not come straight from a sigmoid")
            logits = list(terms[row[0]].args)
        elif len(row) > 1:
            logits = self.tracer.formulas.squashed.get(tuple(row), row)
        if logits is not row:
            self.margin = MARGIN
        elif self.box.threshold:
            logits = terms.add(row, self.box.threshold, -1.0).tolist()
        for value in terms.below(logits):
            if terms[value].kind == "opaque":
                if "attention" in (name := terms[value].data[0]):
                    raise Unreadable("it uses attention", _ONLY_SEARCHED)
                raise Unreadable(f"the prover has no rule for its use of {name}")
        return logits


def _on_one_symbol(box: BlackBox, length: int) -> Tensor:
    with Unpacked():
        return box.run(np.zeros((1, length), np.int64))


def _compare(box: BlackBox, graph: Graph) -> None:
    """The trace is of a copy that was given no numbers, so the module itself is asked too.

    A twin of each state is jostled by a rounding error at every step. Where that moves the logits,
    as in a chaotic network, a difference says nothing.
    """
    random = np.random.default_rng(0)
    for words in _probes(box, LOOPED):
        states = np.tile(graph.origin, (2, len(words), 1))
        noise = 1 + 2e-7 * random.choice([-1, 1], (61, *states.shape)) * [[[0]], [[1]]]
        with np.errstate(all="ignore"):
            for at, symbols in enumerate(words.T):
                states, (logits, twin) = graph.follow(states * noise[at % 61], symbols)
            size = np.abs(logits).max(1)
            size = np.maximum(size, np.median(np.nan_to_num(size)))
            slack = 1e-6 + size * _TOLERANCE * max(1, words.shape[1] / 200)
            steady = (np.abs(logits - twin).max(1) < slack / 100) & (size < 1e30)
            given = box.scores(box.run(words))[:, -1] - box.threshold
            right = np.abs(given - logits).max(1) <= slack
            if graph.margin:  # only the order of the outputs is that of the logits
                chosen = logits[np.arange(len(words)), given.argmax(1)]
                right = logits.max(1) - chosen <= slack + graph.margin
        if not right[steady].all():
            raise Irregular(f"at length {words.shape[1]:,} it does not give its step's answers")


def _probes(box: BlackBox, long: Iterable[int]) -> Iterator[Words]:
    """Random words, and runs of one symbol with another near either end, which show a lost past."""
    random, symbols = np.random.default_rng(0), len(box.alphabet)
    for length in (1, 2, 3, 5, 8, 32, *long):
        mixes = random.dirichlet(np.full(symbols, 0.5), 16)
        words = np.array([random.choice(symbols, length, p=mix) for mix in mixes])
        words[:8] = np.arange(8)[:, None] // 2 % symbols
        words[0:8:2, 0], words[1:8:2, -1] = (np.arange(1, 5) % symbols,) * 2
        words[8:10, 8:] = words[10:12, :-8] = np.arange(2)[:, None] % symbols
        yield words


def _through_steps(box: BlackBox) -> Graph:
    assert isinstance(box.model, nn.Module)
    threshold = box.threshold if box.classes == 1 else None
    try:
        looped = BlackBox(Looped(box.model), box.alphabet, box.symbols, box.markers, threshold)
        graph = read_graph(looped)
        for words in _probes(
            box, [*LOOPED, *named_lengths(partial(_on_one_symbol, box), MOST_LOOPED)]
        ):
            given, stepped = (each.scores(each.run(words))[:, -1] for each in (box, looped))
            slack = 1e-6 + _TOLERANCE * np.abs(stepped).max()
            close = given.shape == stepped.shape and np.allclose(given, stepped, 0, slack)
            if not close or np.any(given.argmax(1) != stepped.argmax(1)):
                length = words.shape[1]
                raise Irregular(f"at length {length:,} its forward differs from its step, repeated")
    except (ValueError, Unanswered) as error:
        raise Unreadable(f"its methods cannot be compared with its forward: {error}") from None
    note = (
        ". The proof is about the methods initial, step and output: forward was only compared "
        "with them, on a sample of words"
    )
    return replace(graph, assumes=graph.assumes + note)
