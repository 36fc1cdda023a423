"""Words that models tend to get wrong, chosen from the language and the model's margins alone.

*Pumped* words u vⁿ w stretch a short word around a cycle of the automaton, or at up to three places
at once. *Boundary* words are walks that put off the final answer, and pairs that differ in one
symbol and in their class. *Margin-guided* words vary those that came nearest to failing.
"""

import random
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, islice, product

import numpy as np

from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.refuter.search import Refuter
from lengen_core.deadlines import OutOfTime, check_time
from lengen_core.languages.specification import FREE
from lengen_core.rnn.labels import Labels

Word = tuple[int, ...]
_LONGEST, _LONGEST_PARSED = 20_000, 2000
_ELITE, _NEAREST, _SEEDS, _MISSES = 4, 256, 600, 6


def hard_words(refuter: Refuter) -> Iterator[None]:
    """The strategy. Each round doubles the work, at lengths that reach ever further."""
    source = HardWords(refuter.target.labels)
    most = _LONGEST if source.regular else _LONGEST_PARSED
    for level in count() if refuter.min_length < _LONGEST else ():
        work, tried = 2 ** min(13 + level, 18), refuter.tested.total()
        elite, scale = np.empty((0, 0), np.int64), 8.0
        while (scale := scale * 1.5) < min(140 * 4**level, most):
            length = refuter.min_length + int(scale * source.random.uniform(0.8, 1.2))
            if length >= refuter.limit:  # close in on the model's greatest length
                length = int(refuter.reached + refuter.limit) // 2
            if length > refuter.listed_to:
                number = min(max(work // length, 8), 1024)
                refuter.budget.charge(2e-5 * (number + length))  # for making the words
                elite = yield from _attack(refuter, source, length, number, elite)
        if level > 12 and refuter.tested.total() == tried:
            return


def look_for_shorter(refuter: Refuter, effort: float) -> None:
    """Try lengths between the right ones and the wrong word, until several show nothing."""
    source, end, misses = HardWords(refuter.target.labels), refuter.budget.spent + effort, 0
    with suppress(OutOfTime):
        while (
            (word := refuter.word) is not None and misses < _MISSES and refuter.budget.spent < end
        ):
            low, high = (
                max(refuter.listed_to, refuter.right_to) + 1,
                min(len(word), _LONGEST_PARSED),
            )
            if low >= high:
                return
            length = high - 1 - int((high - low) * source.random.random() ** 2)  # most are near it
            for _ in _attack(refuter, source, length, max(2**13 // length, 8), word[:0, None]):
                refuter.budget.check()
            misses = misses + 1 if refuter.word is word else 0
            if not misses:
                refuter.shrink()


def _attack(
    refuter: Refuter, source: "HardWords", length: int, number: int, elite: Integers
) -> Generator[None, None, Integers]:
    """Try words of one length, and return those of each class that came nearest to failing."""
    seeds, words = [tuple(word) for word in elite.tolist()], source.pumped(length, number)
    tried = [_tried(refuter, "pumped", words)]
    for step in range(5):
        yield
        if length in refuter.faults:
            break
        words, margins, classes = (np.concatenate(part) for part in zip(*tried, strict=True))
        distinct = np.unique(margins, return_index=True)[1]  # by rising margin
        best = np.concatenate(
            [distinct[classes[distinct] == c][:_ELITE] for c in np.unique(classes[distinct])]
        )
        elite = words[best]
        if step == 0:
            kind, words = "boundary", source.boundary(length, number, words)
        elif step == 1 and seeds:
            kind, words = "margin-guided", source.pumped(length, number // 4, seeds)
        else:
            kind, words = "margin-guided", source.mutated(elite, number // 4)
        tried = [(elite, margins[best], classes[best]), _tried(refuter, kind, words)]
    yield
    return elite


def _tried(refuter: Refuter, kind: str, words: Integers) -> tuple[Integers, Array, Integers]:
    margins, _, classes = refuter.test(kind, words)
    return words, margins[:, -1], classes[:, -1]


class HardWords:
    """A seeded source of words."""

    def __init__(self, labels: Labels) -> None:
        self.classes, self.size = labels, len(labels.alphabet)
        self.random, self.rng = random.Random(0), np.random.default_rng(0)
        self.regular = labels.automaton is not None
        if labels.automaton:
            self.rows = labels.automaton.transitions
            self.table, self.outputs = labels.automaton.arrays
        self.paths, self._seeds = cache(self._find_paths), cache(self._find_seeds)

    def pumped(self, length: int, number: int, seeds: Sequence[Word] = ()) -> Integers:
        """Up to `number` words, grown from `seeds` or else from short words of every class."""
        pick, words = self.random, []
        if self.regular and not seeds:
            starts = [*product(self.paths(0).items(), range(self.size), (False, True))]
            for (state, u), symbol, leave in pick.sample(starts, min(len(starts), number // 2)):
                w = self._exit(state) if leave else ()
                words.append(_pump(u + w, [(len(u), self.cycle(state, symbol))], length))
        while len(words) < number:
            check_time()
            word = pick.choice(seeds or pick.choice(self._seeds()))
            cuts = sorted(pick.choices(range(len(word) + 1), k=pick.choice((1, 1, 1, 2, 2, 3))))
            words.append(_pump(word, [(cut, self._loop(word, cut)) for cut in cuts], length))
        return np.array([*dict.fromkeys(words)], np.int64)

    def boundary(self, length: int, number: int, others: Integers) -> Integers:
        """Walks, and the two sides of class changes between those and `others`, by bisection."""
        walks = self._walks(length, number // 2 + 1)
        pool = np.concatenate([walks, others[self.rng.permutation(len(others))[:number]]])
        classes = self.classes(pool)[:, 0]
        first = self.rng.integers(len(pool), size=number // 8 + 1)
        second = (
            (classes != classes[first, None]) + self.rng.random((len(first), len(pool)))
        ).argmax(1)
        ranks = np.tile(np.arange(length), (len(first), 1))
        ranks[1::2] = self.rng.permuted(ranks[1::2], axis=1)
        low, high = np.zeros((len(first), 1), np.int64), np.full((len(first), 1), length)
        for _ in range(length.bit_length()):
            middle = (low + high) // 2
            mixed = np.where(ranks < middle, pool[second], pool[first])
            same = self.classes(mixed) == classes[first, None]
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        sides = (np.where(ranks < cut, pool[second], pool[first]) for cut in (low, high))
        return np.concatenate([walks, *sides])

    def mutated(self, parents: Integers, number: int) -> Integers:
        """Words of the same length, each with one stretch of a parent rewritten or moved."""
        pick, length = self.random, parents.shape[1]
        words: Integers = parents[self.rng.integers(len(parents), size=number)]
        for word in words:
            size = int(length ** (pick.random() ** 2))
            at = pick.choice((0, length - size, *pick.choices(range(length - size + 1), k=4)))
            match pick.randrange(3):
                case 0:
                    word[at : at + size] = np.resize(self._short(1), size)
                case 1:
                    source = pick.choice(parents)[pick.randrange(length) :]
                    word[at : at + size] = np.resize(source[: pick.randint(1, size)], size)
                case _:
                    word[at:] = np.roll(word[at:], pick.choice((size, -size)))
        return words

    def _walks(self, length: int, number: int) -> Integers:
        """Each has its own mix of symbols, and until some step avoids states with no way out."""
        weights = self.rng.dirichlet(np.full(self.size, 0.7), number) + 1e-9
        table = self.table if self.regular else np.zeros((1, self.size), np.int64)
        traps = (table == np.arange(len(table))[:, None]).all(1)
        release = length - length ** self.rng.random((number, 1))
        words, states = np.empty((number, length), np.int64), np.zeros(number, np.int64)
        for step in range(length):
            waits = self.rng.standard_exponential(weights.shape) / weights
            words[:, step] = (waits + 1e12 * (traps[table[states]] & (step < release))).argmin(1)
            states = table[states, words[:, step]]
        return words

    def _short(self, least: int) -> Word:
        size = least + int(self.random.expovariate(0.6))
        return tuple(self.random.choices(range(self.size), k=size))

    def _loop(self, word: Word, cut: int) -> Word:
        """What to repeat at a cut: a cycle there, the word's next symbols, or any short word."""
        short, kind = self._short(1), self.random.randrange(3)
        if kind or not self.regular:
            return (word[cut : cut + len(short)] if kind < 2 else ()) or short
        state = 0
        for symbol in word[:cut]:
            state = self.rows[state][symbol]
        return self.cycle(state, *short)

    def cycle(self, state: int, *symbols: int) -> Word:
        """The symbols, and then the shortest way back if there is one."""
        reached = state
        for symbol in symbols:
            reached = self.rows[reached][symbol]
        return symbols + self.paths(reached).get(state, ())

    def _exit(self, state: int) -> Word:
        """A shortest word that changes the class."""
        paths = self.paths(state).items()
        return next((w for q, w in paths if self.outputs[q] not in (self.outputs[state], FREE)), ())

    def _find_paths(self, start: int) -> dict[int, Word]:
        """A shortest word to each of the nearest states."""
        check_time()
        paths: dict[int, Word] = {start: ()}
        queue = [start]
        for state in islice(queue, _NEAREST):
            for symbol, target in enumerate(self.rows[state]):
                if target not in paths and len(paths) < _NEAREST:
                    paths[target] = (*paths[state], symbol)
                    queue.append(target)
        return paths

    def _find_seeds(self) -> list[list[Word]]:
        """Short words in groups, so that a rare class is drawn as often as a common one."""
        every = (w for n in range(12) for w in product(range(self.size), repeat=n))
        groups: dict[object, list[Word]] = {}
        for word in islice(every, _SEEDS):
            key = self.classes(np.array([word], np.int64))[0, 0], len(word) > 4
            groups.setdefault(key, []).append(word)
        for state, u in self.paths(0).items() if self.regular else ():
            groups.setdefault("states", []).extend([u, u + self._exit(state), u + self._short(1)])
        return [*groups.values()]


def _pump(word: Word, loops: list[tuple[int, Word]], length: int) -> Word:
    """Repeat each loop equally often at its cut. The last may stop part way, to fit `length`."""
    times, spare = divmod(max(length - len(word), 0), sum(len(loop) for _, loop in loops))
    for cut, loop in reversed(loops):
        word, spare = word[:cut] + loop * times + (loop * spare)[:spare] + word[cut:], 0
    return word[:length]
