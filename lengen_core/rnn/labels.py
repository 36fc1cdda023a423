"""The right answers on many words at once, for any language and task, and judging a model's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import check_time
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, spell
from lengen_core.languages.automaton import FREE, Automaton
from lengen_core.languages.dfa import DFA
from lengen_core.languages.specification import Classes
from lengen_core.languages.tasks import TASKS, allowed
from lengen_core.rnn.network import Network

if TYPE_CHECKING:
    from lengen_core.rnn.reading.black_box import BlackBox

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


class Labels:
    """An automaton, a grammar, a program or a function of a word, on rows of symbol numbers.

    Under a task that asks what comes next, a class is a row of `sets`: those of a model's `outputs`
    that are allowed.
    """

    def __init__(
        self, language: Any, alphabet: Alphabet, task: str = "label", outputs: int | None = None
    ) -> None:
        self.alphabet, self.task = alphabet, task
        self._function = getattr(language, "accepts", language)
        self.automaton = language.over(alphabet) if isinstance(language, Automaton) else None
        if task != "label":
            rows = allowed(self.automaton or language)[:, :outputs]
            self.sets, numbers = np.unique(rows, axis=0, return_inverse=True)
            classes = [int(n) if row.any() else None for n, row in zip(numbers, rows, strict=True)]
            assert self.automaton
            self.automaton = Classes(alphabet, self.automaton.transitions, tuple(classes))

    def __call__(self, words: Integers, steps: int = 1) -> Integers:
        """(words, steps): the classes of each word's longest prefixes, the whole word last.

        Only an automaton gives more than one step.
        """
        if self.automaton:
            return self.automaton.arrays[1][self.automaton.along(words)[:, -steps:]]
        return np.array([self._class(word) for word in words.tolist()], np.int64)[:, None]

    def judge(self, logits: Floats, classes: Integers) -> tuple[Floats, NDArray[np.bool_]]:
        """By how much each answer is right, and whether it is wrong. NaN is neither.

        `logits` has a last axis of outputs, in which a lone logit follows a zero.
        """
        if self.task == "label":
            right = np.arange(logits.shape[-1]) == classes[..., None]
        else:
            right = self.sets[classes]
        with np.errstate(invalid="ignore"):
            if self.task == "next-set":
                margins = np.where(right, logits, -logits).min(-1)
                differs = ((logits > 0) != right).any(-1)
            else:
                best, rival = (np.where(side, logits, -np.inf).max(-1) for side in (right, ~right))
                margins = best - rival
                differs = ~np.take_along_axis(right, logits.argmax(-1)[..., None], -1)[..., 0]
        margins[classes == FREE] = np.inf
        return margins, (margins <= 0) & differs

    def mistake(self, logits: Floats, expected: int) -> str:
        """What a model does that gives these wrong logits."""
        given, names = int(logits.argmax()), [*self.alphabet, "the end"]
        if self.task == "next-symbol":
            return f"predicts {names[given]}, which cannot come next"
        if self.task == "next-set":
            at = int(((logits > 0) != self.sets[expected]).argmax())
            does = (
                "rules out {}, which may" if self.sets[expected, at] else "allows {}, which cannot"
            )
            return f"{does.format(names[at])} come next"
        if max(len(logits) - 1, expected) > 1:
            return f"answers class {given} on a word of class {expected}"
        return f"{'accepts a word outside' if given else 'rejects a word in'} the language"

    def _class(self, word: Sequence[int]) -> int:
        check_time()
        answer = self._function(spell(self.alphabet, word))
        whole = isinstance(answer, int | np.integer | np.bool_) and answer >= 0
        if answer is not None and not whole:
            raise InputError(
                f"the language must answer with a bool, a class or None, not {answer!r}"
            )
        return FREE if answer is None else int(answer)


def labels_for(
    model: "Network | BlackBox", language: Any, alphabet: Alphabet, task: str = "label"
) -> Labels:
    """The labels by which to judge a model. One whose outputs do not fit the task is refused."""
    if task not in TASKS:
        raise InputError(f"unknown task {task!r}; choose {', '.join(TASKS)}")
    outputs, size = model.classes, len(alphabet)
    has = f"the model has {outputs} output{'s' * (outputs > 1)}"
    if task == "label":
        classes = 1 + int(language.arrays[1].max()) if isinstance(language, Automaton) else 2
        accepts = isinstance(language, DFA) or not isinstance(language, Automaton)
        if max(outputs, 2) < classes:
            raise InputError(f"{has}, and the language has {classes} classes")
        if outputs > 2 and accepts and hasattr(language, "accepts"):
            raise InputError(
                f"{has}, and to accept or reject takes one or two; if it predicts what comes next, "
                "give --task next-symbol or --task next-set"
            )
        return Labels(language, alphabet)
    order = ", ".join(alphabet)
    if outputs < 2 or outputs not in (size + 1, size + (task == "next-set")):
        end = "and one" if task == "next-set" else "and perhaps one"
        raise InputError(f"{has}, and {task} needs one for each of {order}, {end} for the end")
    inputs = model.alphabet if isinstance(model, Network) else model.symbols
    letters = tuple(symbol for symbol in inputs if symbol in alphabet)
    if letters != alphabet or (outputs == len(inputs) and inputs[:size] != alphabet):
        raise InputError(
            f"the model's inputs are in the order {', '.join(inputs)}, and {task} reads its "
            f"outputs as {order} and the end; give --alphabet in its order, with other inputs last"
        )
    if task == "next-set" and model.normalised:
        raise InputError(
            "the model's outputs look like probabilities or their logarithms, and next-set reads "
            "the sign of each; return the logits, from before any sigmoid or softmax"
        )
    return Labels(language, alphabet, task, outputs)
