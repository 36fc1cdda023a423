"""Are two languages, at least one of them a C-RASP program, equal on the non-empty words?

Within C-RASP¹ and within C-RASP² a theorem decides, also for a program of the full language that is
written like one of them. Anything else gets a bounded search, whose failure is "undecided". The
interpreter confirms every witness before it is returned.
"""

import math
from dataclasses import replace

from lengen_core.crasp.classes.one_layer import OneLayer
from lengen_core.crasp.classes.paths import MAX_LENGTH
from lengen_core.crasp.classes.proof import disagreement
from lengen_core.crasp.classes.recognise import recognise
from lengen_core.crasp.classes.two_layer import TwoLayer
from lengen_core.crasp.program import Program
from lengen_core.crasp.search import search
from lengen_core.deadlines import TIMEOUT, OutOfTime, deadline_after, loading, time_left
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, Comparison, Language, compare_up_to
from lengen_core.languages.dfa import DFA

CRasp = OneLayer | TwoLayer | Program

MAX_WORDS = 20_000
"""How many words are tried against a language that is neither a program nor an automaton."""


def distinguish(first: Language, second: Language, timeout: float | None = TIMEOUT) -> Comparison:
    """Compare two languages, one or both of them C-RASP, leaving out the empty word.

    `timeout` limits the search for a shortest witness. Two-layer programs that outlast it get the
    proof's string instead.
    """
    deadline = deadline_after(timeout)
    f, g = (recognise(side) if isinstance(side, Program) else side for side in (first, second))
    if _rejects_everything(f) and _rejects_everything(g):
        result = Comparison(True, reason="both reject every word")
    elif isinstance(f, OneLayer) and isinstance(g, OneLayer):
        result = _one_layer(f, g)
    elif isinstance(f, TwoLayer) and isinstance(g, TwoLayer):
        try:
            return _confirmed(_two_layer(f, g, deadline), first, second)
        except OutOfTime:
            reason = "their canonical forms differ, and the timeout passed before a word was found"
            return Comparison(False, reason=reason)
    else:
        result = _general(_translate(first), _translate(second), deadline)
    return _confirmed(result, first, second)


def _confirmed(result: Comparison, first: Language, second: Language) -> Comparison:
    if (word := result.witness) is not None:
        one, two = (_translate(side).accepts(word) for side in (first, second))
        if one == two:
            raise AssertionError(f"the interpreter rejects the witness for {first} and {second}")
    return result


def _translate(language: Language) -> Language:
    return language.to_program() if isinstance(language, CRasp) else language


def _rejects_everything(language: Language | None) -> bool:
    if isinstance(language, OneLayer):
        return language.shortest_witness(OneLayer(1, 1)) is None
    return isinstance(language, TwoLayer) and max(language.gains()) <= 0


def _one_layer(first: OneLayer, second: OneLayer) -> Comparison:
    if (word := first.shortest_witness(second)) is not None:
        return Comparison.decided(word)
    bound = 2 * max(first.precision, second.precision)
    return Comparison(True, reason=f"they agree up to length 2T = {bound}, and so at every length")


def _two_layer(first: TwoLayer, second: TwoLayer, deadline: float) -> Comparison:
    if first.canonical() == second.canonical():
        return Comparison(True, reason="they have the same slopes and proportional weights")
    with loading("shortest"):  # Numba loads only when it is needed
        from lengen_core.crasp.classes.shortest import shortest_witness

    word, checked = shortest_witness(first, second, deadline=deadline)
    if word is not None and len(word) == checked + 1:
        return Comparison.decided(word)
    reason = f"no word of length {checked:,} or less tells them apart"
    if word is None:
        region = disagreement(first, second)
        assert region is not None, "programs with different canonical forms have a polytope P"
        word = region.word()
        reason += (
            "; this one comes from the centre of their polytope"
            if word
            else f"; the proof's string has length {region.guaranteed_length:,}, and words "
            f"longer than {MAX_LENGTH:,} are not written out"
        )
    return Comparison(False, word, checked=checked, reason=reason)


def _general(first: Language, second: Language, deadline: float) -> Comparison:
    alphabet = _shared_alphabet(first, second)
    if isinstance(first, Program) and isinstance(second, Program) and _same_steps(first, second):
        return Comparison(True, reason="they are the same program")
    if isinstance(first, Program | DFA) and isinstance(second, Program | DFA):
        result = search(first, second, alphabet, deadline=deadline)
    else:
        longest = int(math.log(MAX_WORDS, max(len(alphabet), 1.1)))
        result = compare_up_to(first, second, alphabet, longest, 1, time_left(deadline))
    if result.equivalent is None:
        return replace(result, reason="no method decides equivalence for all C-RASP programs")
    return result


def _shared_alphabet(first: Language, second: Language) -> Alphabet:
    one, two = (getattr(side, "alphabet", None) for side in (first, second))
    if one and two and set(one) != set(two):
        raise InputError(f"the alphabets differ: {{{', '.join(one)}}} and {{{', '.join(two)}}}")
    return tuple(one or two or "01")


def _same_steps(first: Program, second: Program) -> bool:
    """Whether the outputs are the same expression, whatever the names and the order of lines."""
    numbers: dict[tuple[str, str, tuple[int, ...]], int] = {}
    outputs = []
    for program in first, second:
        seen: list[int] = []
        for operation, operands, letter in program.steps:
            key = operation, letter, tuple(seen[i] for i in operands)
            seen.append(numbers.setdefault(key, len(numbers)))
        outputs.append(seen[program.output])
    return outputs[0] == outputs[1]
