"""The words that are drawn for any automaton, and their targets, against the definitions."""

from collections import Counter
from itertools import islice

import pytest
import torch

from lengen_core import InputError, batches, parse_language
from lengen_core.languages import words
from lengen_core.languages.alphabets import spell
from lengen_core.rnn import probes


def prefixes(language, row):
    return [spell(language.alphabet, row[:end]) for end in range(1, len(row) + 1)]


def drawn(automaton, kind, length, count=60):
    found = probes.words(automaton, kind, length, count, 0).T.tolist()
    return [[automaton.output(word) for word in prefixes(automaton, row)] for row in found]


@pytest.mark.parametrize("name", ["S3", "deletang/modular-arithmetic", "flip-flop"])
def test_every_kind_of_word_exists_for_several_classes(name):
    machine = parse_language(f"task:{name}")
    found = {kind: drawn(machine, kind, 9) for kind in probes.KINDS}
    assert all(len(rows) == 60 and None not in (r[-1] for r in rows) for rows in found.values())
    assert all(row[-1] not in row[:-1] for row in found["late"])
    pairs = zip(found["near-rejected"], found["near-accepted"], strict=True)
    assert all(low[-1] < high[-1] for low, high in pairs)
    low, high = (probes.words(machine, kind, 9, 60, 0) for kind in probes.KINDS[-2:])
    assert ((low != high).sum(0) == 1).all()
    classes = set(machine.outputs) - {None}
    shares = Counter(row[-1] for row in found["accepted"])
    assert shares == (
        {1: 60} if name == "flip-flop" else dict.fromkeys(classes, 60 // len(classes))
    )


@pytest.mark.parametrize("name", ["contains:111", "task:S3", "task:deletang/modular-arithmetic"])
def test_a_label_is_the_class_of_each_prefix(name):
    machine = parse_language(name)
    for fed, targets in islice(batches(name, range(1, 12), 7), 10):
        assert fed.shape == targets.shape and len(fed) == 7
        assert fed.dtype == targets.dtype == torch.long and (targets[:, -1] >= 0).all()
        for row, given in zip(fed.tolist(), targets.tolist(), strict=True):
            classes = map(machine.output, prefixes(machine, row))
            assert given == [-100 if output is None else output for output in classes]


def test_half_of_the_words_are_accepted_however_rare_those_are():
    assert next(batches("regex:(01)*", 200, 10))[1][:, -1].sum() == 5


def test_a_function_labels_every_prefix():
    fed, targets = next(batches(lambda word: word.count("b") % 3, 9, alphabet="ab"))
    assert torch.equal(targets, fed.cumsum(1) % 3)


def may_follow(dfa, word):
    endings = list(words(dfa.alphabet, 3))
    goes_on = [any(dfa.accepts(f"{word} {s} {end}") for end in endings) for s in dfa.alphabet]
    return [*goes_on, dfa.accepts(word)]


def test_what_comes_next_is_allowed():
    dyck = parse_language("task:flare/dyck-2-3")
    fed, targets = next(batches(dyck, 6, 20, task="next-set"))
    assert targets.dtype == torch.float32
    assert targets.tolist() == [
        [may_follow(dyck, w) for w in prefixes(dyck, r)] for r in fed.tolist()
    ]
    fed, targets = next(batches(dyck, 6, 200, task="next-symbol"))
    assert torch.equal(targets[:, :-1], fed[:, 1:]) and set(targets[:, -1].tolist()) == {*range(5)}
    last = zip(fed[:40].tolist(), targets[:, -1], strict=False)
    assert all(may_follow(dyck, spell(dyck.alphabet, row))[symbol] for row, symbol in last)


def test_a_seed_decides_the_stream():
    first, again, other = (
        [fed.tolist() for fed, _ in islice(batches("task:S3", seed=seed), 3)] for seed in (1, 1, 2)
    )
    assert first == again != other and first[0] != first[1]


@pytest.mark.parametrize(
    ("language", "options", "message"),
    [
        ("task:S3", {"task": "next-set"}, "accepts or rejects"),
        ("tomita:1", {"task": "next"}, "unknown task"),
        ("tomita:1", {"lengths": [0]}, "whole numbers"),
        ("regex:01", {"task": "next-set", "lengths": 3}, "asks nothing"),
        (len, {}, "needs an alphabet"),
    ],
)
def test_what_cannot_be_drawn_is_refused_at_once(language, options, message):
    with pytest.raises(InputError, match=message):
        batches(language, **options)
