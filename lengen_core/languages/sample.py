"""Labelled words, stored as a prefix tree in two arrays.

The training set D_N(f) labels every word of length at most N by f. It has millions of words at
N = 20, so a sample holds no strings: it spells them when iterated.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lengen_core.deadlines import check_time, paced
from lengen_core.errors import InputError
from lengen_core.languages.alphabets import (
    BINARY,
    Alphabet,
    Language,
    as_alphabet,
    braced,
    composed,
    separator,
    sorted_alphabet,
    spell,
    words,
)
from lengen_core.languages.automaton import Automaton
from lengen_core.languages.formats.text import quote
from lengen_core.languages.names import as_automaton

MAX_ENTRIES = 1 << 27
"""The most entries (prefixes times symbols) in a prefix tree: D_25 over two symbols."""
MAX_CLASS = 127


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """A finite set of labelled words. Make one with `Sample.of` or `Sample.complete`.

    Nodes are the words' prefixes in shortlex order, so node 0 is the empty word.
    `children[node, i]` is the node one symbol longer, or −1. `labels[node]` is 1 (accept),
    0 (reject), a higher class number, or −1 (not in the sample). Iterating gives `(word, label)` in
    shortlex order. A word that was given more than once has its first label there, and a row
    (node, label) in `repeats` for each later one. These agree, unless the sample is `noisy`.
    """

    alphabet: Alphabet
    children: NDArray[np.int32]
    labels: NDArray[np.int8]
    repeats: NDArray[np.int32] = field(default_factory=lambda: np.empty((0, 2), np.int32))

    @classmethod
    def of(
        cls,
        examples: Mapping[str, int] | Iterable[tuple[Sequence[str], int]],
        alphabet: Iterable[str] | None = None,
        *,
        noisy: bool = False,
    ) -> "Sample":
        """A sample from `{word: label}` or from pairs. A word is a string or a list of symbols.

        The alphabet defaults to the symbols that occur, and to 01 if only those do. With `noisy`, a
        word may have several labels.
        """
        pairs = list(examples.items() if isinstance(examples, Mapping) else examples)
        for word, label in pairs:
            if label not in range(MAX_CLASS + 1):
                kinds = f"True or False, or a class from 0 to {MAX_CLASS}"
                raise InputError(f"the label of {word!r} is {label!r}, not {kinds}")
            if not isinstance(word, str | list | tuple):
                raise InputError(f"the word {word!r} is not text; a number loses leading zeros")
        return build([word for word, _ in pairs], [label for _, label in pairs], alphabet, noisy)

    @classmethod
    def complete(
        cls,
        language: Language | Automaton | str,
        length: int,
        alphabet: Iterable[str] | None = None,
        min_length: int = 0,
    ) -> "Sample":
        """D_N: every word from `min_length` to `length` symbols, labelled by `language`."""
        language = as_automaton(language, alphabet) if isinstance(language, str) else language
        symbols = as_alphabet(alphabet or getattr(language, "alphabet", None))
        if length < 0:
            raise InputError(f"a length cannot be {length}")
        width, starts = len(symbols), [0]
        _check_size(length, width)
        for level in range(length + 1):
            starts.append(starts[-1] + width**level)
            _check_size(starts[-1], width)
        children = np.arange(1, starts[-1] * width + 1, dtype=np.int32).reshape(-1, width)
        children[starts[-2] :] = -1
        labels = np.full(starts[-1], -1, np.int8)
        if isinstance(language, Automaton):
            table, flags = _compact(language.over(symbols))
            states = np.zeros(1, table.dtype)
            for level in range(length + 1):
                states = table[states].ravel() if level else states
                if level >= min_length:
                    labels[starts[level] : starts[level + 1]] = flags[states]
        elif min_length <= length:
            labels[starts[min_length] :] = [
                language.accepts(word) for word in words(symbols, length, min_length)
            ]
        return cls(symbols, children, labels)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.labels >= 0))

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        gap, level = separator(self.alphabet), [""]
        kind = bool if self.classes == 2 else int
        for nodes in self.levels():
            labelled = paced(zip(level, self.labels[nodes].tolist(), strict=True))
            yield from ((word, kind(label)) for word, label in labelled if label >= 0)
            parents, symbols = np.nonzero(self.children[nodes] >= 0)
            level = [
                level[parent] + (gap if nodes.start else "") + self.alphabet[symbol]
                for parent, symbol in zip(parents.tolist(), symbols.tolist(), strict=True)
            ]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Sample)
            and self.alphabet == other.alphabet
            and np.array_equal(self.children, other.children)
            and np.array_equal(self.labels, other.labels)
        )

    def __repr__(self) -> str:
        return f"<Sample of {len(self):,} words over {{{', '.join(self.alphabet)}}}>"

    def levels(self) -> Iterator[slice]:
        """The nodes at each depth, from the root down."""
        start, stop = 0, 1
        while start < stop:
            check_time()
            yield slice(start, stop)
            start, stop = stop, stop + int(np.count_nonzero(self.children[start:stop] >= 0))

    @property
    def longest(self) -> int:
        """The length of the longest word."""
        return sum(1 for _ in self.levels()) - 1

    @property
    def is_complete(self) -> bool:
        """Whether this is some D_N: every word up to the longest has a label."""
        *_, last = self.levels()
        return bool(self.labels.min() >= 0 and self.children[: last.start].min(initial=0) >= 0)

    @property
    def classes(self) -> int:
        """One more than the highest label, and at least two."""
        return 1 + max(int(self.labels.max(initial=1)), int(self.repeats[:, 1].max(initial=1)))

    def votes(self) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
        """The node and the label of every example, repeats included."""
        nodes = np.flatnonzero(self.labels >= 0)
        later, labels = self.repeats.T
        return np.append(nodes, later), np.append(self.labels[nodes], labels)

    def require_consistent(self) -> None:
        """Refuse a sample that nothing can fit."""
        nodes, labels = self.repeats.T
        if (clash := nodes[self.labels[nodes] != labels]).size:
            raise InputError(f"{quote(self.spell(clash[:1])[0])} has two labels; allow errors")

    def require_two_classes(self) -> None:
        """Refuse a sample that no set of words can fit."""
        self.require_consistent()
        if self.classes > 2:
            raise InputError(f"the label {self.classes - 1} is a class; only automata have those")

    def spell(self, nodes: Iterable[int]) -> list[str]:
        """The words at these nodes."""
        edges, found = np.flatnonzero(self.children >= 0), []
        for node in paced(nodes, 64):
            backwards = []
            while node:
                node, symbol = divmod(int(edges[node - 1]), len(self.alphabet))
                backwards.append(symbol)
            found.append(spell(self.alphabet, reversed(backwards)))
        return found

    def answers(self, automaton: Automaton) -> NDArray[np.int8]:
        """The class that an automaton over the same alphabet gives each node, or −1 for none."""
        table, outputs = _compact(automaton)
        states, found = np.zeros(1, table.dtype), np.empty_like(self.labels)
        for nodes in self.levels():
            found[nodes] = outputs[states]
            states = table[states][self.children[nodes] >= 0]
        return found

    def contradicted(self, automaton: Automaton) -> NDArray[np.intp]:
        """The node of each example, repeats included, whose label the automaton does not give."""
        nodes, labels = self.votes()
        return np.sort(nodes[self.answers(automaton)[nodes] != labels])

    def errors(self, language: Language | Automaton) -> int:
        """How many of the words `language` labels wrongly."""
        if isinstance(language, Automaton) and language.alphabet == self.alphabet:
            given = self.answers(language)
            return int(np.count_nonzero((self.labels != given) & (self.labels >= 0) & (given >= 0)))
        if isinstance(language, Automaton):
            return sum(language.output(word) not in (label, None) for word, label in self)
        return sum(language.accepts(word) != label for word, label in self)


class BadExample(InputError):
    """A fault in the examples at these positions, which a file reader turns into lines."""

    def __init__(self, cause: str, *positions: int) -> None:
        super().__init__(cause)
        self.positions = positions


def build(
    texts: Sequence[Sequence[str]],
    labels: Sequence[int],
    alphabet: Iterable[str] | None,
    noisy: bool = False,
) -> Sample:
    """The prefix tree of the words, grown one level at a time."""
    symbols, codes, lengths = _encode_all(texts, alphabet)
    width = len(symbols)
    active = np.arange(len(texts), dtype=np.int32)
    cursor = np.cumsum(lengths) - lengths
    node, end = np.zeros(len(texts), np.int32), np.zeros(len(texts), np.int32)
    rows, first, count = list[NDArray[np.int32]](), 0, 1
    while count:
        _check_size(first + count, width)
        check_time()
        done = np.equal(lengths[active], len(rows))
        if done.any():
            end[active[done]] = first + node[done]
            active, node, cursor = active[~done], node[~done], cursor[~done]
        edge = node * width + codes[cursor + len(rows)]
        present = np.zeros(count * width, bool)
        present[edge] = True
        rank = np.cumsum(present, dtype=np.int32) - 1
        first, count, node = first + count, int(rank[-1]) + 1, rank[edge]
        rows.append(np.where(present, first + rank, np.int32(-1)))
    given, tree_labels = np.array(labels, np.int8), np.full(first, -1, np.int8)
    tree_labels[end[::-1]] = given[::-1]
    if not noisy and (clash := np.flatnonzero(tree_labels[end] != given)).size:
        later = int(clash[0])
        word = (
            texts[later] if isinstance(texts[later], str) else separator(symbols).join(texts[later])
        )
        shown = quote(word) if word else "the empty word"
        cause = f"{shown} has {'both' if given.max() < 2 else 'two'} labels; --noisy allows that"
        raise BadExample(cause, int(np.argmax(end == end[later])), later)
    order, earliest = np.arange(len(end), dtype=np.int32), np.empty(first, np.int32)
    earliest[end[::-1]] = order[::-1]
    again = earliest[end] != order
    repeats = np.column_stack([end[again], given[again]])
    return Sample(symbols, np.concatenate(rows).reshape(-1, width), tree_labels, repeats)


def _encode_all(
    texts: Sequence[Sequence[str]], alphabet: Iterable[str] | None
) -> tuple[Alphabet, NDArray[Any], NDArray[np.int64]]:
    """The alphabet, all words end to end as positions in it, and each word's length."""
    symbols = None if alphabet is None else as_alphabet(alphabet)
    joined = "".join(text for text in texts if isinstance(text, str))
    # An accent joins its letter, unless the alphabet has accents as symbols of their own.
    if composed(joined) != joined and not any(unicodedata.combining(s[0]) for s in symbols or ()):
        texts = [composed(text) if isinstance(text, str) else text for text in paced(texts)]
        joined = "".join(text for text in texts if isinstance(text, str))
    spaced = bool(re.search(r"\s", joined) or (symbols and separator(symbols)))
    plain = not spaced and set(map(type, texts)) <= {str}
    if spaced:
        texts = _split_at_spaces(texts, symbols)
    if plain:
        narrow = joined.isascii()
        raw = joined.encode("ascii" if narrow else "utf-32-le", "surrogatepass")
        points: NDArray[Any] = np.frombuffer(raw, np.uint8 if narrow else np.uint32)
        occurs = np.zeros(int(points.max(initial=0)) + 1, bool)
        occurs[points] = True
        seen = set(map(chr, np.flatnonzero(occurs)))
    else:
        seen = {symbol for text in paced(texts, 64) for symbol in text}
        tidy = {symbol: as_alphabet([symbol])[0] for symbol in seen}
        if set(tidy.values()) != seen:
            texts, seen = [[tidy[s] for s in text] for text in paced(texts, 64)], set(tidy.values())
    if symbols is None:
        as_alphabet(list(seen) or BINARY)
        symbols = BINARY if seen <= set(BINARY) else sorted_alphabet(seen)
    if stray := seen - set(symbols):
        at, symbol = next((i, s) for i, text in enumerate(texts) for s in text if s in stray)
        raise BadExample(f"{symbol!r} is not in the alphabet {braced(symbols)}", at)
    index, dtype = {s: i for i, s in enumerate(symbols)}, np.min_scalar_type(len(symbols))
    if plain:
        codes = np.array([index.get(chr(point), 0) for point in range(len(occurs))], dtype)[points]
    else:
        codes = np.fromiter((index[symbol] for text in paced(texts, 64) for symbol in text), dtype)
    return symbols, codes, np.fromiter(map(len, texts), np.int64, len(texts))


def _split_at_spaces(
    texts: Sequence[Sequence[str]], alphabet: Alphabet | None
) -> Sequence[Sequence[str]]:
    """If any word has spaces in it, spaces separate the symbols of all of them."""
    split = [text.split() if isinstance(text, str) else text for text in paced(texts, 64)]
    if alphabet is not None:
        return split if separator(alphabet) else ["".join(word) for word in split]
    inside = {symbol for word in paced(split, 64) if len(word) > 1 for symbol in word}
    for at, word in enumerate(split):
        whole = word[0] if len(word) == 1 else ""
        if inside and len(whole) > 1 and whole not in inside and max(map(len, inside)) == 1:
            cause = f"only some words have spaces: is {quote(whole)} one symbol? Give --alphabet"
            raise BadExample(cause, next(i for i, w in enumerate(split) if len(w) > 1), at)
    return split


def _compact(automaton: Automaton) -> tuple[NDArray[Any], NDArray[np.int8]]:
    """An automaton's arrays in the narrowest types, since a sample has millions of nodes."""
    table, outputs = automaton.arrays
    if outputs.max() > MAX_CLASS:
        raise InputError(f"a sample holds the classes 0 to {MAX_CLASS}, not {outputs.max()}")
    return table.astype(np.min_scalar_type(len(table))), outputs.astype(np.int8)


def _check_size(nodes: int, width: int) -> None:
    if nodes * width > MAX_ENTRIES:
        raise InputError(f"the sample has more than {MAX_ENTRIES // width:,} distinct prefixes")
