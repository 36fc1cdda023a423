"""What a proof can claim, each as an automaton that watches the word and the network's answers.

*Agreement*: the network gives every word the automaton's class. *Partial agreement*: the same,
but any answer is right on some words. *Confinement*: the language keeps accepting once it has
matched, and a network that accepts at or after the match never rejects later. *Next-set*
and *next-symbol*: the network says what may come next, as `languages/tasks.py` defines.
"""

from dataclasses import dataclass
from typing import Literal

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet
from lengen_core.languages.dfa import DFA
from lengen_core.languages.specification import Automaton
from lengen_core.languages.tasks import allowed

Name = Literal["agreement", "partial agreement", "confinement", "next-set", "next-symbol"]


@dataclass(frozen=True)
class Claim:
    """It holds if the answer is always the class that the state asks for. The start state is 0."""

    name: Name
    alphabet: Alphabet
    transitions: tuple[tuple[int, ...], ...]
    signs: tuple[int, ...]
    """+1 where the network must accept, -1 where it must reject, and 0 where it may do either."""
    raised: tuple[int, ...]
    """The state to go on from if the network accepts: the same, or one that asks more for ever."""
    classes: tuple[int, ...] = ()
    """With more than two classes, `wanted`. The sign is then +1 wherever a class is asked for."""
    allowed: tuple[tuple[bool, ...], ...] = ()
    """Under next-set or next-symbol, in place of a class: each state's allowed outputs."""

    @property
    def wanted(self) -> tuple[int, ...]:
        """For each state, the class that must lead, or -1."""
        return self.classes or tuple(int(sign > 0) if sign else -1 for sign in self.signs)

    @property
    def free(self) -> tuple[bool, ...]:
        """For each state, whether nothing is asked there or ever after."""
        return tuple(
            not self.signs[state] and {self.raised[state], *row} == {state}
            for state, row in enumerate(self.transitions)
        )


def agreement(language: Automaton) -> Claim:
    """Agreement, on the states of the minimal automaton, numbered breadth first."""
    task = language.minimise()
    if any(output is not None and output < 0 for output in task.outputs):
        raise InputError("a class must be 0 or more")
    wanted = tuple(-1 if output is None else int(output) for output in task.outputs)
    several = max(wanted) > 1
    signs = tuple(0 if output < 0 else 1 if output or several else -1 for output in wanted)
    name: Name = "agreement" if all(signs) else "partial agreement"
    same = (*range(len(signs)),)
    return Claim(name, task.alphabet, task.transitions, signs, same, wanted if several else ())


def what_comes_next(language: Automaton, task: Name, outputs: int) -> Claim:
    """A task of a model with so many outputs. Nothing is asked where none of them is allowed."""
    least = language.minimise()
    rows = tuple(tuple(row[:outputs]) for row in allowed(least).tolist())
    signs = tuple(int(any(row)) for row in rows)
    return Claim(task, least.alphabet, least.transitions, signs, (*range(len(rows)),), allowed=rows)


def is_absorbing(dfa: DFA) -> bool:
    """Whether every continuation of an accepted word is accepted."""
    least = dfa.minimise()
    return all(set(row) == {q} for q, row in enumerate(least.transitions) if least.accepting[q])


def confinement(language: Automaton) -> Claim:
    """The minimal automaton asking nothing, and a last state that an accepted match leads to."""
    if not isinstance(language, DFA):
        raise InputError("confinement needs two classes, and no unconstrained (null) outputs")
    if not is_absorbing(language):
        raise InputError(
            "confinement needs a language whose acceptance is absorbing, as in contains:111, "
            "and this one rejects some continuation of an accepted word"
        )
    dfa = language.minimise()
    confined = dfa.states
    return Claim(
        "confinement",
        dfa.alphabet,
        (*dfa.transitions, (confined,) * len(dfa.alphabet)),
        (0,) * dfa.states + (1,),
        (*(confined if flag else state for state, flag in enumerate(dfa.accepting)), confined),
    )
