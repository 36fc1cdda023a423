"""Context-free grammars as an encoding system, with size as the complexity.

Adding a rule never removes a word. So the search starts from no rules, takes the shortest accepted
word that is not derived yet, tries each way of adding rules that derives it, and drops a grammar as
soon as it derives a rejected word. Every rule of a smallest fitting grammar is needed for some
accepted word, so the search reaches it.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, product

from lengen_core.deadlines import TIMEOUT, OutOfTime, check_time, deadline_after, paced
from lengen_core.interpolator.automata.identify import learn_dfa
from lengen_core.interpolator.system import EncodingSystem, Interpolation
from lengen_core.languages.alphabets import Comparison, as_alphabet, encode, separator
from lengen_core.languages.grammar import Grammar, Rule, Symbol
from lengen_core.languages.sample import Sample

Rules = frozenset[Rule]
Word = tuple[str, ...]
_CACHE = 300_000


class Grammars(EncodingSystem[Grammar]):
    """Grammars over an alphabet. Equivalence is undecidable, so comparisons stop at `horizon`."""

    def __init__(self, alphabet: Iterable[str] | None = None, horizon: int = 8) -> None:
        self.alphabet, self.horizon = as_alphabet(alphabet), horizon

    def programs(self, complexity: int) -> Iterator[Grammar]:
        """Every grammar of this size in which each nonterminal has a rule and is reachable."""

        def extend(rules: tuple[Rule, ...], room: int, known: int) -> Iterator[Grammar]:
            last = rules[-1][0] if rules else -1
            if room == 0 and last == known - 1:
                yield Grammar(self.alphabet, rules)
            for head, length in product(range(max(last, 0), min(last + 2, known)), range(room)):
                for body, now in _all_bodies(self.alphabet, length, known):
                    if head > last or _order((head, body)) > _order(rules[-1]):
                        yield from extend((*rules, (head, body)), room - 1 - length, now)

        return extend((), complexity, 1)

    def distinguish(self, first: Grammar, second: Grammar) -> Comparison:
        """A shortest witness if there is one within the horizon."""
        return first.compare(second, self.horizon)

    def interpolate(
        self, sample: Sample, timeout: float | None = TIMEOUT
    ) -> Interpolation[Grammar]:
        """A smallest fitting grammar; past the timeout, the smallest found and a lower bound."""
        sample.require_two_classes()
        encode(self.alphabet, sample.alphabet)
        deadline, began = deadline_after(timeout), time.monotonic()
        if not (sample.labels == 1).any():
            # S -> S is the smallest grammar that derives nothing; S -> ε is smaller still.
            rule: Rule = (0, (0,) if sample.labels[0] == 0 else ())
            empty = Grammar(self.alphabet, (rule,))
            return Interpolation(empty, empty.size, True, empty.size)
        # The last fifth of the time goes to an upper bound.
        examples, stop = _Examples(sample), began + (deadline - began) * 0.8
        for size in count(1):
            # Grammars with one nonterminal are few, so they go first.
            fits = (g for n in (1, size) for g in _Search(examples, size, n, stop).run())
            try:
                first = next(fits, None)
            except (OutOfTime, RecursionError):
                break
            if first is not None:
                spare = deadline_after(time.monotonic() - began + 1)
                found = Interpolation(replace(first, alphabet=self.alphabet), size, True, size)
                search = _Search(examples, size, size, min(spare, deadline))
                return self._look_for_rival(found, search)
        best = replace(_upper_bound(examples, size, deadline), alphabet=self.alphabet)
        return Interpolation(best, best.size, best.size == size, size)

    def _look_for_rival(
        self, found: Interpolation[Grammar], search: "_Search"
    ) -> Interpolation[Grammar]:
        assert found.program is not None
        unique: bool | None = True
        try:
            for other in search.run():
                rival = replace(other, alphabet=self.alphabet)
                longest = search.sample.longest + self.horizon
                comparison = found.program.compare(rival, longest, search.deadline)
                if comparison.equivalent is False:
                    return replace(found, unique=False, rival=rival, query=comparison.witness)
                unique = unique and comparison.equivalent
        except (OutOfTime, RecursionError):
            unique = None
        return replace(found, unique=unique)


class _Examples:
    """A sample in the plain lists that the search reads."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.labels = sample, sample.labels.data
        self.children = sample.children.ravel().data
        split = str.split if separator(sample.alphabet) else tuple
        self.accepted: list[Word] = [tuple(split(word)) for word, yes in sample if yes]
        self.terminals = set[str]().union(*paced(self.accepted))


def _upper_bound(examples: _Examples, smallest: int, deadline: float) -> Grammar:
    """The best of a list of the accepted words, an automaton, and one-nonterminal grammars."""
    best = Grammar(examples.sample.alphabet, tuple((0, word) for word in examples.accepted))
    with suppress(OutOfTime, RecursionError):
        dfa = learn_dfa(examples.sample, 0).program
        assert dfa is not None
        best = min(best, Grammar.from_dfa(dfa), key=lambda grammar: grammar.size)
        for size in range(smallest, best.size):
            check_time(deadline)
            for grammar in _Search(examples, size, 1, deadline).run():
                return grammar
    return best


def _order(rule: Rule) -> tuple[int, int, list[tuple[bool, Symbol]]]:
    return rule[0], len(rule[1]), [(isinstance(symbol, int), symbol) for symbol in rule[1]]


def _all_bodies(
    alphabet: Word, length: int, known: int
) -> Iterator[tuple[tuple[Symbol, ...], int]]:
    """Bodies that number new nonterminals in order of appearance, each with the new count."""
    if length == 0:
        yield (), known
        return
    for body, now in _all_bodies(alphabet, length - 1, known):
        yield from (((*body, terminal), now) for terminal in alphabet)
        yield from (((*body, other), max(now, other + 1)) for other in range(now + 1))


class _Search:
    """The fitting grammars of at most `size`, with at most `nonterminals`, and no idle rule."""

    def __init__(self, examples: _Examples, size: int, nonterminals: int, deadline: float) -> None:
        self.sample, self.size, self.deadline = examples.sample, size, deadline
        self.nonterminals = nonterminals
        self.children, self.labels = examples.children, examples.labels
        self.accepted, self.terminals = examples.accepted, examples.terminals
        self.memo: dict[tuple[Rules, int, Word, frozenset[int]], list[Rules]] = {}
        self.verdicts: dict[Rules, set[Word] | None] = {}

    def run(self) -> Iterator[Grammar]:
        pending, seen = [Rules()], set[Rules]()
        while pending:
            rules = pending.pop()
            derived = self.derived(rules) or set()
            missing = next((word for word in self.accepted if word not in derived), None)
            if missing is None:
                yield Grammar(self.sample.alphabet, tuple(sorted(rules, key=_order)))
                continue
            for larger in self.derive(rules, 0, missing, frozenset()):
                if larger not in seen:
                    seen.add(larger)
                    pending.append(larger)

    def derived(self, rules: Rules) -> set[Word] | None:
        """The accepted words that the rules derive, or None if they derive a rejected one."""
        if rules not in self.verdicts:
            self.verdicts[rules] = None
            grammar, found = Grammar(self.sample.alphabet, tuple(rules)), set()
            queue = [(0, Word(), grammar.begin())]
            for node, word, column in queue:
                check_time(self.deadline)
                if column.accepts and self.labels[node] == 0:
                    return None
                if column.accepts:
                    found.add(word)
                for cell, symbol in enumerate(grammar.alphabet, node * len(grammar.alphabet)):
                    if symbol in column.waiting and (child := self.children[cell]) >= 0:
                        queue.append((child, (*word, symbol), grammar.advance(column, symbol)))
            self.verdicts[rules] = found
        return self.verdicts[rules]

    def derive(self, rules: Rules, head: int, word: Word, above: frozenset[int]) -> list[Rules]:
        """The ways to extend `rules` so that `head` derives `word`.

        `above` are the nonterminals already on the way to this same word: none need come twice.
        """
        if head in above:
            return []
        if len(self.memo) + len(self.verdicts) > _CACHE:
            self.memo.clear()
            self.verdicts.clear()
        key = (rules, head, word, above)
        if key in self.memo:
            return self.memo[key]
        check_time(self.deadline)
        if Grammar(self.sample.alphabet, tuple(rules)).accepts(word, head):
            ways = {rules: None}
        else:
            old = sorted((rule for rule in rules if rule[0] == head), key=_order)
            ways = {
                result: None
                for rule in (*old, *self.new_rules(rules, head, word))
                for result in self.match(rules | {rule}, rule[1], word, len(word), above | {head})
            }
        self.memo[key] = list(ways)
        return self.memo[key]

    def match(
        self, rules: Rules, body: tuple[Symbol, ...], word: Word, whole: int, above: frozenset[int]
    ) -> Iterator[Rules]:
        """The ways to extend `rules` so that `body` derives `word`, the end of `whole` symbols."""
        if not _could_derive(body, word) or self.derived(rules) is None:
            return
        if not body:
            yield rules
        elif isinstance(body[0], str):
            yield from self.match(rules, body[1:], word[1:], whole, above)
        else:
            for cut in range(len(word) + 1):
                check_time(self.deadline)
                if _could_derive(body[1:], word[cut:]):
                    chain = above if cut == whole else frozenset()
                    for larger in self.derive(rules, body[0], word[:cut], chain):
                        yield from self.match(larger, body[1:], word[cut:], whole, above)

    def new_rules(self, rules: Rules, head: int, word: Word) -> Iterator[Rule]:
        known = 1 + max((s for _, body in rules for s in body if isinstance(s, int)), default=0)
        bodies: list[tuple[tuple[Symbol, ...], int]] = [((), known)]
        for body, now in bodies:
            check_time(self.deadline)
            if self.least_size([*rules, (head, body)], now) > self.size:
                continue
            if _could_derive(body, word) and (head, body) not in rules:
                yield head, body
            for symbol in (*dict.fromkeys(word), *range(min(now + 1, self.nonterminals))):
                if _could_derive((*body, symbol, 0), word):
                    bodies.append(((*body, symbol), now + (symbol == now)))

    def least_size(self, rules: list[Rule], known: int) -> int:
        """A lower bound on the size of a smallest grammar that has these rules.

        It must mention every terminal of an accepted word, and give each nonterminal but the start
        a second rule or so many uses that substituting its one body would cost more than it saves.
        The last rule's body may still grow.
        """
        symbols = [symbol for _, body in rules for symbol in body]
        owed = len(self.terminals.difference(symbols))
        for nonterminal in range(1, known):
            own = [len(body) for head, body in rules if head == nonterminal]
            uses = symbols.count(nonterminal)
            if not own or (len(own) == 1 and nonterminal == rules[-1][0]):
                owed += (not own) + (uses < 2)
            elif len(own) == 1 and uses * (own[0] - 1) <= own[0] + 1:
                owed += 1
        return len(rules) + len(symbols) + owed


def _could_derive(body: tuple[Symbol, ...], word: Word) -> bool:
    """Whether `body` would derive `word` if its nonterminals could derive anything."""
    if not body:
        return not word
    if isinstance(body[0], str):
        return word[:1] == body[:1] and _could_derive(body[1:], word[1:])
    if isinstance(body[-1], str):
        return word[-1:] == body[-1:] and _could_derive(body[:-1], word[:-1])
    rest = iter(word)
    return all(symbol in rest for symbol in body if isinstance(symbol, str))
