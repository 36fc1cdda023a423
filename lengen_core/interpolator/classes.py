"""The built-in classes by name, and comparing two languages of any of them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from lengen_core import crasp
from lengen_core.deadlines import TIMEOUT, OutOfTime, deadline_after, time_limit
from lengen_core.errors import InputError
from lengen_core.interpolator.automata.noise import learn_despite_errors, learn_doubting
from lengen_core.interpolator.automata.system import Automata
from lengen_core.interpolator.crasp.one_layer import OneLayerSystem
from lengen_core.interpolator.crasp.two_layer import TwoLayerSystem
from lengen_core.interpolator.grammars import Grammars
from lengen_core.interpolator.system import EncodingSystem, Interpolation
from lengen_core.languages.alphabets import (
    BINARY,
    Alphabet,
    Comparison,
    Language,
    as_alphabet,
    encode,
    separator,
    union,
)
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats.samples import as_sample
from lengen_core.languages.formats.text import FilePath
from lengen_core.languages.grammar import Grammar
from lengen_core.languages.sample import Sample
from lengen_core.languages.specification import Automaton, Task
from lengen_core.specs import as_pair


def encoding_system(
    name: str, alphabet: Iterable[str] | None = None, heads: int | None = None
) -> EncodingSystem[Any]:
    """The class `dfa`, `cfg`, `crasp1` or `crasp2`; the last may be limited to `heads` heads."""
    symbols = as_alphabet(alphabet)
    if name not in ("dfa", "cfg", "crasp1", "crasp2"):
        raise InputError(f"the class must be dfa, cfg, crasp1 or crasp2, not {name!r}")
    if heads is not None and name != "crasp2":
        raise InputError(f"only the class crasp2 has heads, not {name}")
    if name in ("dfa", "cfg"):
        return Automata(symbols) if name == "dfa" else Grammars(symbols)
    if set(symbols) != set(BINARY):
        raise InputError(f"the class {name} reads words over 0 and 1, not {', '.join(symbols)}")
    return OneLayerSystem() if name == "crasp1" else TwoLayerSystem(heads)


def learn(
    sample: Sample | Mapping[str, int] | FilePath,
    kind: str = "dfa",
    *,
    heads: int | None = None,
    timeout: float | None = TIMEOUT,
    max_errors: int | None = None,
    noisy: bool = False,
) -> Interpolation[Any]:
    """The simplest member of a class of `encoding_system` that fits a sample, or its file.

    The timeout covers reading the file. If it passes before any fit is known, `program` is None.

    An automaton may contradict up to `max_errors` labels, or with `noisy` as many as make the
    description of the labels shortest.
    """
    lenient = allows_errors(kind, max_errors, noisy)
    try:
        with time_limit(timeout):
            examples = as_sample(sample, noisy=lenient)
            system = encoding_system(kind, examples.alphabet, heads)
            if lenient:
                return learn_despite_errors(examples, max_errors, timeout)
            if kind == "dfa":
                return learn_doubting(examples, timeout)
            return system.interpolate(examples, timeout)
    except OutOfTime:
        return Interpolation(None, None, False, 1)


def allows_errors(kind: str, max_errors: int | None, noisy: bool) -> bool:
    """Whether these options of `learn` allow wrong labels. They must make sense together."""
    if noisy and max_errors is not None:
        raise InputError("give the most errors, or let noisy choose their number, but not both")
    if max_errors is not None and max_errors < 0:
        raise InputError(f"the most errors cannot be {max_errors}")
    if (noisy or max_errors) and kind != "dfa":
        raise InputError(f"only the class dfa allows wrong labels, not {kind}")
    return noisy or bool(max_errors)


def distinguish(
    first: Task | str,
    second: Task | str,
    timeout: float | None = TIMEOUT,
    *,
    alphabet: Iterable[str] | None = None,
) -> Comparison:
    """Whether two automata, grammars or C-RASP programs are equal, and a word on which they differ.

    Two automata are decided in near-linear time. With a grammar the question is undecidable in
    general, so `equivalent` may be None. A comparison with a C-RASP program leaves out the empty
    word. Automata with `outputs` are equal if each word has the same class in both, or none in
    both; the witness is a word with two different classes if there is one.
    """
    try:
        with time_limit(timeout):
            return _compare(*as_pair(first, second, alphabet), timeout)
    except OutOfTime:
        return Comparison(None, reason="the timeout passed before they could be compared")


def _compare(first: Task, second: Task, timeout: float | None) -> Comparison:
    if isinstance(first, Automaton) and isinstance(second, Automaton):
        return _compare_automata(first, second)
    first, second = _two_classes(first), _two_classes(second)
    deadline = deadline_after(timeout)
    if isinstance(first, crasp.CRasp) or isinstance(second, crasp.CRasp):
        return crasp.distinguish(first, second, timeout)
    result = _as_grammar(first).compare(_as_grammar(second), deadline=deadline)
    if result.equivalent is None:
        return replace(result, reason="equivalence is undecidable for grammars in general")
    return result


def _compare_automata(first: Automaton, second: Automaton) -> Comparison:
    witness = first.distinguish(second)
    if witness is None or None not in first.outputs + second.outputs:
        return Comparison.decided(witness)
    first, second = first.minimise(), second.minimise()
    if (conflict := first.distinguish(second, skip_open=True)) is None:
        return Comparison(False, witness, True, reason="they agree wherever both give a class")
    lengths = {
        len(encode(union(first.alphabet, second.alphabet), word)) for word in (witness, conflict)
    }
    if len(lengths) == 1:
        return Comparison.decided(conflict)
    return Comparison(False, conflict, reason="no shorter word is given two different classes")


def outputs_on(witness: str, first: Task, second: Task) -> list[int | None]:
    """The class that each side gives a witness from `distinguish`, in the symbols of either."""
    first_own, second_own = (getattr(task, "alphabet", BINARY) for task in (first, second))
    symbols = witness.split() if separator(first_own + second_own) else list(witness)

    def output(task: Task, own: Alphabet) -> int | None:
        if not set(symbols) <= set(own):
            return 0
        word = separator(own).join(symbols)
        answer = task.output(word) if isinstance(task, Automaton) else task.accepts(word)
        return None if answer is None else int(answer)

    return [output(first, first_own), output(second, second_own)]


def _two_classes(task: Task) -> Language:
    if isinstance(task, Automaton) and not isinstance(task, DFA):
        raise InputError("an automaton with outputs can be compared only with another automaton")
    return task


def _as_grammar(language: Language) -> Grammar:
    if isinstance(language, DFA):
        return Grammar.from_dfa(language.minimise())
    if not isinstance(language, Grammar):
        raise InputError(f"cannot compare a {type(language).__name__}; use compare_up_to")
    return language
