"""Budgets, on a clock that advances with each function call and so measures work.

Compiled code hardly moves this clock, so no test here leaves a compiled search to stop by it.
"""

import random
import sys
import time
from pathlib import Path

import pytest

from lengen_core import deadlines, distinguish, learn
from lengen_core.interpolator.automata.prefixes import decide_by_prefix
from lengen_core.languages import DFA, Sample, write_automaton, write_sample

CALLS_A_SECOND = 200_000


@pytest.fixture
def seconds(monkeypatch):
    """Run a function on the slow clock: what it returns, and how long it took."""

    def run(function):
        calls, before = 0, deadlines._loading_seconds

        def tick(*_):
            nonlocal calls
            calls += 1

        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: calls / CALLS_A_SECOND)
            sys.setprofile(tick)
            try:
                result = function()
            finally:
                sys.setprofile(None)
        return result, calls / CALLS_A_SECOND - (deadlines._loading_seconds - before)

    return run


def noise(count, length=24, alphabet="01"):
    rng = random.Random(0)
    texts = ("".join(rng.choices(alphabet, k=rng.randint(0, length))) for _ in range(count))
    return Sample.of({word: rng.random() < 0.5 for word in texts}, alphabet)


def cycle(states):
    return DFA("01", [(q, (q + 1) % states) for q in range(states)], [True] * states)


@pytest.mark.parametrize(
    ("line", "write"),
    [
        ("learn f.csv", lambda: write_sample(noise(90_000), "f.csv")),
        ("learn f.csv --class cfg", lambda: write_sample(noise(5000), "f.csv")),
        ("distinguish f.dot tomita:1", lambda: write_automaton(cycle(5000), "f.dot")),
        ("distinguish f.att tomita:1", lambda: write_automaton(cycle(20_000), "f.att")),
        ("distinguish f.json tomita:1", lambda: write_automaton(cycle(15_000), "f.json")),
        ("distinguish f.cfg tomita:1", lambda: Path("f.cfg").write_text("S -> 0 S | 1\n" * 9000)),
        ("distinguish f.crasp tomita:1", lambda: Path("f.crasp").write_text(PROGRAM)),
        ("distinguish regex:.*1.{15} tomita:1", list),
        ("length-complexity --class cfg --complexity 99", list),
    ],
)
def test_a_command_answers_within_its_timeout_and_two_seconds(lengen, seconds, line, write):
    write()
    lengen("distinguish tomita:1 crasp1:a=1,b=0")  # start-up
    (status, found), spent = seconds(lambda: lengen(f"{line} --timeout 1 --json"))
    assert status == 0 and spent < 3
    assert not (found.get("optimal") or found.get("exact") or found.get("equivalent"))


PROGRAM = "".join(f"h{i} = count('1') > {i}\n" for i in range(9000))


def test_the_verbs_answer_unknown_when_time_runs_out(tmp_path, seconds):
    write_sample(noise(90_000), tmp_path / "f.csv")
    assert seconds(lambda: learn(tmp_path / "f.csv", timeout=0))[0].program is None
    pair = cycle(50_000), cycle(50_001)
    assert seconds(lambda: distinguish(*pair, timeout=0))[0].equivalent is None


def test_a_sample_too_hard_to_merge_in_time_still_gets_a_fit(monkeypatch):
    monkeypatch.setattr("lengen_core.interpolator.automata.identify.GRACE", 0)
    monkeypatch.setattr("lengen_core.interpolator.automata.identify.SLICE", 100)
    found = learn(sample := noise(500), timeout=0)
    assert found.program == decide_by_prefix(sample) and not found.optimal


@pytest.mark.parametrize("alphabet", ["a", "01", "abc"])
def test_deciding_by_prefixes_gives_a_minimal_fit(alphabet):
    for count in range(1, 60):
        dfa = decide_by_prefix(sample := noise(count, 6, alphabet))
        assert sample.errors(dfa) == 0 and dfa == dfa.minimise()


def test_loading_compiled_code_does_not_count(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    with deadlines.time_limit(1):
        with deadlines.loading(code := object()):
            now[0] += 30
        deadlines.check_time()
        with deadlines.loading(code):
            now[0] += 3
        with pytest.raises(deadlines.OutOfTime):
            deadlines.check_time()


def test_an_unwritable_out_is_named_as_typed_before_the_sample_is_read(lengen):
    Path("file").touch()
    status, error = lengen("learn missing.csv --out ./file//a.dot")
    assert status == 2 and "./file//a.dot: cannot be written" in error


def test_an_absurd_table_gets_one_line(lengen):
    symbols = ",".join(map(str, range(1000)))
    status, error = lengen(
        f"length-complexity --class dfa --complexity 100000 --alphabet {symbols}"
    )
    assert status == 2 and "transitions" in error and error.count("\n") == 1
