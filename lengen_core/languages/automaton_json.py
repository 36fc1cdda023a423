"""An automaton as JSON: a table of transitions, with states numbered from 0.

    {"alphabet": ["0", "1"], "start": 0, "accepting": [1], "transitions": [[0, 1], [1, 1]]}

A target of `null` is a missing transition. Keys may go by their usual other names. In place of
`accepting`, `outputs` gives each state's class: 1 accepts, 0 rejects, and `null` allows any.
There may be more classes than two.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import as_alphabet
from lengen_core.languages.dfa import DFA, explore
from lengen_core.languages.specification import Automaton, Classes, Specification
from lengen_core.languages.text import load_json, quote, warn_at

FORMAT = 1
_KEYS = {
    "format": "format",
    "states": "(n|num|numberof)?states|statecount",
    "alphabet": "(input)?(alphabet|symbols)|sigma",
    "start": "(start(ing)?|init(ial)?)(states?)?|[qs]0",
    "accepting": "(accept(ing)?|finals?)(states?)?",
    "outputs": "outputs",
    "transitions": "transitions|transition(table|function)?|delta",
}
"""Each key, and the spellings that mean it once case and punctuation are dropped."""
_NOTES = {"name", "title", "description", "comment", "comments", "author", "source", "schema"}


def from_json(text: str) -> DFA:
    """The complete automaton that a `.json` file's text describes."""
    language = specification_from_json(text)
    if not isinstance(language, DFA):
        cause = "a null in outputs leaves words unconstrained"
        raise InputError(
            f"{'outputs has more than two classes' if isinstance(language, Classes) else cause}, "
            "which cannot be used here (from Python, read the file with "
            "lengen_core.specs.parse_specification)"
        )
    return language


def specification_from_json(text: str) -> Automaton:
    """The same, or `Classes` if an output is above 1, or a `Specification` if one is `null`."""
    record = _fields(load_json(text))
    lists = ("alphabet", "transitions", "outputs" if "outputs" in record else "accepting")
    if not all(isinstance(record.get(key), list) for key in lists):
        raise InputError(
            "expected an object with the lists alphabet, transitions, and accepting or outputs"
        )
    if record.get("format", FORMAT) != FORMAT:
        raise InputError(f"format {quote(record['format'])} is unknown; a newer lengen may read it")
    alphabet = as_alphabet([str(s) if type(s) is int else s for s in record["alphabet"]])
    rows, start = record["transitions"], record.get("start", 0)
    if isinstance(start, list) and len(start) == 1:
        start = start[0]

    def check(place: str, states: Iterable[object]) -> None:
        for state in states:
            if type(state) is not int or not 0 <= state < len(rows):
                raise InputError(f"{place}: {quote(state)} is not a state (0 to {len(rows) - 1})")

    check("start", [start])
    for state, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(alphabet):
            raise InputError(f"transitions[{state}]: expected one target for each symbol")
        check(f"transitions[{state}]", (target for target in row if target is not None))
    if record.get("states", len(rows)) not in (len(rows), list(range(len(rows)))):
        warn_at(
            f"states is {quote(record['states'])}, and was not used: the states are the rows of "
            f"transitions, 0 to {len(rows) - 1}"
        )
    if "outputs" in record:
        accepting, either = _classes(record["outputs"], len(rows))
        if record.get("accepting", sorted(accepting)) != sorted(accepting):
            raise InputError("accepting does not list, in order, the states whose output is 1")
    else:
        check("accepting", record["accepting"])
        accepting, either = set(record["accepting"]), set()
        if len(accepting) < len(record["accepting"]) == len(rows) and accepting <= {0, 1}:
            warn_at("accepting was read as a list of state numbers, not as a flag for each state")

    def step(state: int | None, symbol: int) -> Any:
        return None if state is None else rows[state][symbol]

    if any(output not in (0, 1, None) for output in record.get("outputs", ())):
        outputs = record["outputs"]
        if any(None in row for row in rows):
            warn_at("a word that takes a missing transition was given the class 0")
        return Classes.explored(alphabet, start, step, lambda q: 0 if q is None else outputs[q])
    required, allowed = (
        explore(alphabet, start, step, some.__contains__)
        for some in (accepting, accepting | either)
    )
    return required if required == allowed else Specification(required, allowed)


def _classes(outputs: list[Any], states: int) -> tuple[set[int], set[int]]:
    """The states that accept, and those where any answer is right."""
    if len(outputs) != states:
        raise InputError(f"outputs has {len(outputs)} entries for {states} states")
    for state, output in enumerate(outputs):
        if output not in (0, 1, None) and not (type(output) is int and 0 < output < 2**31):
            raise InputError(
                f"outputs[{state}] is {quote(output)}: not a class; write 0, 1, 2, ... or null"
            )
    accepting, either = ({q for q, out in enumerate(outputs) if out == c} for c in (1, None))
    return accepting, either


def _fields(record: object) -> dict[str, Any]:
    """The object's values under the names in `_KEYS`. Any other key is reported."""
    fields: dict[str, Any] = {}
    spelt: dict[str, str] = {}
    for written, value in record.items() if isinstance(record, dict) else ():
        plain = re.sub(r"[\W_]", "", written.lower())
        key = next((key for key, names in _KEYS.items() if re.fullmatch(names, plain)), None)
        if key is None:
            if plain not in _NOTES:
                warn_at(f"the key {quote(written)} is unknown, and was not used")
        elif fields.setdefault(key, value) != value:
            raise InputError(f"the keys {quote(spelt[key])} and {quote(written)} disagree")
        else:
            spelt[key] = written
    return fields


def as_record(dfa: DFA | Classes) -> dict[str, object]:
    """The object that a `.json` file holds."""
    answers: dict[str, object]
    if isinstance(dfa, Classes):
        answers = {"outputs": dfa.outputs}
    else:
        answers = {"accepting": [state for state, flag in enumerate(dfa.accepting) if flag]}
    head = {"format": FORMAT, "alphabet": dfa.alphabet, "start": 0}
    return head | answers | {"transitions": dfa.transitions}


def to_json(dfa: DFA | Classes) -> str:
    """The text of a `.json` file."""
    return json.dumps(as_record(dfa)) + "\n"
