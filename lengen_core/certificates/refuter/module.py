"""A model that can only be run on whole words, as the refuter's target."""

import math
import time

import numpy as np

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.product import Integers
from lengen_core.certificates.refuter.search import Answers, Failed
from lengen_core.languages.alphabets import spell
from lengen_core.rnn.labels import Labels
from lengen_core.rnn.reading.black_box import BlackBox, Unanswered, judge

_SYMBOLS_PER_EFFORT = 1_000_000


class ModuleTarget:
    """A black box that should agree with a language of any kind."""

    clear, listable = 0.0, float(2**17)

    def __init__(self, box: BlackBox, language: object, min_length: int, budget: Budget) -> None:
        self.box, self.language, self.labels = box, language, Labels(language, box.alphabet)
        self.min_length, self.budget = min_length, budget

    def answers(self, words: Integers, steps: int) -> Answers:
        """From one batch. Where effort need not be repeatable, a slow model pays for its time."""
        began = time.process_time()
        try:
            logits = self.box.logits(words, self.budget.deadline)
        except Unanswered as fault:
            raise Failed(fault) from None
        finally:
            timed = time.process_time() - began if self.budget.effort == math.inf else 0
            self.budget.charge(max((words.size + len(words)) / _SYMBOLS_PER_EFFORT, timed))
        classes = self.labels(words, min(steps, logits.shape[1]))
        return Answers(*judge(logits[:, -classes.shape[1] :], classes), classes)

    def confirm(self, word: Integers) -> str | None:
        """From the module run alone, and from a float64 copy if one runs."""
        try:
            answers = self.box.alone(word, self.budget.deadline)
        except Unanswered:
            return None
        logits, expected = np.array([*answers.values()]), self.labels(word[None])[0, 0]
        if not judge(logits, np.full(len(logits), expected))[1].all():
            return None
        given = int(logits[0].argmax())
        does = f"answers class {given} on a word of class {expected}"
        if max(logits.shape[1] - 1, expected) == 1:
            does = f"{'accepts a word outside' if given else 'rejects a word in'} the language"
        shown = [f"{value:.3g}" for value in logits[0, -self.box.classes :][:12]]
        return (
            f"the model {does}: at length {len(word):,}, run alone, it gives the "
            f"logit{'s' * (len(shown) > 1)} {', '.join(shown)} (wrong in {' and '.join(answers)})"
        )

    def spell(self, word: Integers) -> str:
        """The box adds the markers itself."""
        return spell(self.box.alphabet, word.tolist())
