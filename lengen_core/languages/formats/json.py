"""An automaton as JSON: a table of transitions, with states numbered from 0.

    {"alphabet": ["0", "1"], "start": 0, "accepting": [1], "transitions": [[0, 1], [1, 1]]}

A target of `null` is a missing transition. Keys may go by their usual other names. In place of
`accepting`, `outputs` gives each state's class: 1 accepts, 0 rejects, and `null` allows any.
There may be more classes than two. If `outputs` is a table like `transitions`, the automaton is a
Mealy machine, with a class for each symbol read.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.dfa import DFA
from lengen_core.languages.formats.text import load_json, quote
from lengen_core.languages.specification import Classes, Specification, mealy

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
_NOTES = re.compile(
    "id|name|title|description|comments?|notes?|authors?|source|url|date|licen[cs]e|schema|version"
)


def from_json(text: str) -> Automaton:
    """A `DFA`; or `Classes` if an output is above 1, and else a `Specification` if one is null."""
    record = _fields(load_json(text, parse_float=_number))
    lists = ("alphabet", "transitions", "outputs" if "outputs" in record else "accepting")
    if not all(isinstance(record.get(key), list) for key in lists):
        raise InputError(
            "expected an object with the lists alphabet, transitions, and accepting or outputs"
        )
    if str(record.get("format", FORMAT)) != str(FORMAT):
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
    states = record.get("states", len(rows))
    if isinstance(states, list) and not any(re.search(r"^\d+$", str(name)) for name in states):
        states = len(states)  # names, which the table does not use
    if states not in (len(rows), list(range(len(rows)))):
        cause = f"the states are the rows of transitions, 0 to {len(rows) - 1}"
        raise InputError(f"states is {quote(record['states'])}, but {cause}; correct or delete it")
    if isinstance([*record.get("outputs", ()), None][0], list):
        return _mealy(record, alphabet, start)
    partial = any(None in row for row in rows)
    if "outputs" in record:
        outputs = _outputs(record, len(rows))
    else:
        check("accepting", listed := record["accepting"])
        # Taken as state numbers, [0, 1] would accept every word of a complete two-state table.
        trivial = len(rows) == 2 and not partial and "format" not in record
        if (
            len(listed) == len(rows)
            and max(listed) < 2
            and (listed not in ([0], [0, 1]) or trivial)
        ):
            raise InputError(
                "accepting may be state numbers or a flag for each state; write outputs in its "
                "place, with 1 for each state that accepts and 0 for the others"
            )
        accepting = set(listed)
        outputs = [state in accepting for state in range(len(rows))]
    if (several := not set(outputs) <= {0, 1, None}) and partial:
        raise InputError("a missing (null) transition has no class; lead it to a state")

    def step(state: int | None, symbol: int) -> Any:
        return None if state is None else rows[state][symbol]

    kind = Classes if several else Specification if None in outputs else DFA
    found = kind.explored(alphabet, start, step, lambda q: 0 if q is None else outputs[q])
    return (
        found.required if isinstance(found, Specification) and None not in found.outputs else found
    )


def _number(text: str) -> float:
    """A table that went through NumPy or a spreadsheet has 1.0 for 1."""
    return int(value) if (value := float(text)).is_integer() else value


def _outputs(record: dict[str, Any], states: int) -> list[int | None]:
    """Each state's class."""
    if len(outputs := list(record["outputs"])) != states:
        raise InputError(f"outputs has {len(outputs)} entries for {states} states")
    _require_classes("outputs", outputs)
    accepting = [state for state, output in enumerate(outputs) if output == 1]
    if record.get("accepting", accepting) != accepting:
        raise InputError("accepting does not list, in order, the states whose output is 1")
    return outputs


def _mealy(record: dict[str, Any], alphabet: Alphabet, start: int) -> Automaton:
    rows, said = record["transitions"], record["outputs"]
    widths = [len(row) if isinstance(row, list) else None for row in said]
    if widths != [len(alphabet)] * len(rows) or "accepting" in record:
        raise InputError("a Mealy machine has an output for each transition, and no accepting")
    for state, row in enumerate(said):
        _require_classes(f"outputs[{state}]", row)
    return mealy(alphabet, start, lambda q, a: None if q is None else (rows[q][a], said[q][a]))


def _require_classes(place: str, outputs: list[Any]) -> None:
    for at, output in enumerate(outputs):
        if output not in (0, 1, None) and not (type(output) is int and 0 < output < 2**31):
            raise InputError(
                f"{place}[{at}] is {quote(output)}: not a class; write 0, 1, 2, ... or null"
            )


def _fields(record: object) -> dict[str, Any]:
    """The object's values under the names in `_KEYS`. Any other key must be a note."""
    fields: dict[str, Any] = {}
    spelt: dict[str, str] = {}
    for written, value in record.items() if isinstance(record, dict) else ():
        plain = re.sub(r"[\W_]", "", written.lower())
        key = next((key for key, names in _KEYS.items() if re.fullmatch(names, plain)), None)
        if key is None:
            if not _NOTES.fullmatch(plain) and str(value).lower() != "dfa":
                raise InputError(
                    f"the key {quote(written)} is unknown; if it changes nothing, "
                    f"delete it or move it under notes"
                )
        elif fields.setdefault(key, value) != value:
            raise InputError(f"the keys {quote(spelt[key])} and {quote(written)} disagree")
        else:
            spelt[key] = written
    return fields


def as_record(automaton: Automaton) -> dict[str, object]:
    """The object that a `.json` file holds."""
    answers: dict[str, object]
    if isinstance(automaton, DFA):
        answers = {"accepting": [state for state, flag in enumerate(automaton.accepting) if flag]}
    else:
        answers = {"outputs": Classes.of(automaton).outputs}
    head = {"format": FORMAT, "alphabet": automaton.alphabet, "start": 0}
    return head | answers | {"transitions": automaton.transitions}


def to_json(automaton: Automaton) -> str:
    """The text of a `.json` file."""
    return json.dumps(as_record(automaton)) + "\n"
