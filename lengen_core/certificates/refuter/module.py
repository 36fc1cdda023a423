"""Any model as the refuter's target. It is run on whole words, unless its step is known."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.refuter.search import Answers, Failed
from lengen_core.rnn.labels import labels_for
from lengen_core.rnn.reading.black_box import BlackBox, Unanswered
from lengen_core.rnn.reading.graphs.graph import Graph

_SYMBOLS_PER_EFFORT = 1_000_000
_STEPPED, _CLOSE_CALL = 32, 1e-3
"""Words up to this length go by the step. The model itself decides a margin below this."""


class ModuleTarget:
    """A black box that should do a task, on a language of any kind."""

    clear, markers = 0.0, tuple[str, ...]()

    def __init__(
        self, box: BlackBox, language: object, task: str, min_length: int, budget: Budget
    ) -> None:
        self.box, self.language, self.min_length, self.budget = box, language, min_length, budget
        self.labels = labels_for(box, language, box.alphabet, task)
        self.graph: Graph | None = None
        self._costs = [2e-5, 2e-6]

    @property
    def word_cost(self) -> float:
        """As in the last large batch that went the same way."""
        return self._costs[self.graph is not None]

    def answers(self, words: Integers, steps: int, listed: bool = False) -> Answers:
        """From one batch. Where effort need not be repeatable, a slow model pays for its time."""
        began, stepped = (
            time.process_time(),
            bool(listed and self.graph and steps <= words.shape[1] <= _STEPPED),
        )
        try:
            return self._by_step(words, steps) if stepped else self._run(words, steps)
        finally:
            timed = time.process_time() - began if self.budget.effort == math.inf else 0
            symbols = len(words) * (2 if stepped else words.shape[1] + 1)
            self.budget.charge(cost := max(symbols / _SYMBOLS_PER_EFFORT, timed))
            if len(words) > 1024:
                self._costs[stepped] = cost / len(words)

    def answers_prefixes(self, lengths: list[int]) -> bool:
        """By the step it does. Otherwise some words of each length must bear that out."""
        if self.graph and lengths[0] > 0 and lengths[-1] <= _STEPPED:
            return True
        words = np.random.default_rng(0).integers(len(self.box.alphabet), size=(16, lengths[-1]))
        with suppress(Unanswered):
            if self.box.causal and self.labels.automaton and lengths[0] and not self.box.markers[1]:
                whole = self.box.logits(words)[:, -len(lengths) :]
                apart = np.stack([self.box.logits(words[:, :n])[:, -1] for n in lengths], 1)
                return np.allclose(whole, apart, 1e-4, 1e-5)
        return False

    def confirm(self, word: Integers) -> str | None:
        """From the module run alone, and from a float64 copy if one runs."""
        try:
            answers = self.box.alone(word, self.budget.deadline)
        except Unanswered:
            return None
        logits, expected = np.array([*answers.values()]), self.labels(word[None])[0, 0]
        if not self.labels.judge(logits, np.full(len(logits), expected))[1].all():
            return None
        shown = [f"{value:.3g}" for value in logits[0, -self.box.classes :][:12]]
        return (
            f"the model {self.labels.mistake(logits[0], expected)}: at length {len(word):,}, run "
            f"alone, it gives the logit{'s' * (len(shown) > 1)} {', '.join(shown)} "
            f"(wrong in {' and '.join(answers)})"
        )

    def _run(self, words: Integers, steps: int) -> Answers:
        try:
            logits = self.box.logits(words, self.budget.deadline)
        except Unanswered as fault:
            raise Failed(fault) from None
        return self._judged(words, logits[:, -steps:])

    def _judged(self, words: Integers, logits: Array) -> Answers:
        classes = self.labels(words, logits.shape[1])
        return Answers(*self.labels.judge(logits[:, -classes.shape[1] :], classes), classes)

    def _by_step(self, words: Integers, steps: int) -> Answers:
        """Words that share a prefix share its state, so in a list each costs about two steps."""
        graph, dtype = self._in_own_precision
        symbols, states = np.arange(len(graph.alphabet))[:, None], graph.origin[None].astype(dtype)
        prefix, found = np.zeros(len(words), np.int64), []
        for column in words.T:
            kept, prefix = np.unique(column * len(states) + prefix, return_inverse=True)
            states, logits = (
                a.reshape(-1, a.shape[-1])[kept] for a in graph.follow(states, symbols)
            )
            found.append(logits[prefix])
        answers = self._judged(words, np.stack(found[-steps:], 1).astype(np.float64))
        close = ~(np.abs(answers.margins) >= _CLOSE_CALL)
        for step in np.flatnonzero(close.any(0)):
            rows, length = close[:, step], words.shape[1] - steps + step + 1
            own = self._run(words[rows, :length], 1)
            answers.margins[rows, step], answers.wrong[rows, step] = (a[:, 0] for a in own[:2])
        return answers

    @cached_property
    def _in_own_precision(self) -> tuple[Graph, Any]:
        assert self.graph
        double = self.box.run(np.zeros((1, 2), np.int64)).dtype == torch.float64
        dtype = np.float64 if double else np.float32
        lines = tuple(
            line
            if line.kind == "take"
            else line._replace(data=tuple(a.astype(dtype) for a in line.data))
            for line in self.graph.step.operations
        )
        return replace(self.graph, step=self.graph.step._replace(operations=lines)), dtype
