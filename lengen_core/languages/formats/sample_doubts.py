"""Rows that a sample's reader could take for words, though they may be something else.

A total, a slip of the finger or a mark for a missing value would change the alphabet or the
classes, and so the answer. Each is known by standing apart from the other rows, in any language.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from lengen_core.deadlines import paced
from lengen_core.languages.alphabets import BINARY, Alphabet, composed, separator
from lengen_core.languages.formats.text import quote
from lengen_core.languages.sample import BadExample

_TOTAL = re.compile(r"(grand|sub)? ?totals?|sum|count|mean|average", re.IGNORECASE)
_RARER, _RARER_IF_UNLIKE = 8, 3
"""How many times rarer than the other symbols a stray one is: any, and an x among digits."""
_SETTLE = "correct or delete the row, or give --alphabet"


def refuse_doubtful_symbols(words: Sequence[Sequence[str]], alphabet: Alphabet) -> None:
    """Refuse an alphabet that was gathered from words in text, if a symbol may be none."""
    if alphabet == BINARY:
        return
    texts = [composed(word if isinstance(word, str) else " ".join(word)) for word in paced(words)]
    spaced = bool(separator(alphabet))
    split = [text.split() for text in paced(texts)] if spaced else texts
    if spaced:
        _refuse_stray_space(split)
    _refuse_punctuation(texts, alphabet)
    if len(texts) > 2 and _TOTAL.fullmatch(texts[-1]):
        raise BadExample(f"{quote(texts[-1])} may be a total; {_SETTLE}", len(texts) - 1)
    if stray := _stray_symbols(split):
        at, symbol = next((i, s) for i, word in enumerate(split) for s in word if s in stray)
        cause = f"few words have the symbol {quote(symbol)}"
        raise BadExample(f"{cause}, so {quote(texts[at])} may be a total or a slip; {_SETTLE}", at)


def refuse_doubtful_class(labels: Sequence[int]) -> None:
    """Refuse a highest label that occurs once, if it may be a total or a slip."""
    if (top := max(labels)) < 2 or labels.count(top) > 1:
        return
    others, at = Counter(labels), labels.index(top)
    del others[top]
    is_total = at in (0, len(labels) - 1) and top in (sum(labels) - top, len(labels) - 1)
    apart = max(others, default=top) < 2 and (top > 2 or min(others.values()) >= _RARER)
    if apart or (is_total and len(labels) > top + 1 > 3):
        cause = f"the label {top} occurs only here, and may be a total or a slip"
        raise BadExample(f"{cause}; delete the row, or give it twice if {top} is a class", at)


def _refuse_stray_space(words: Sequence[Sequence[str]]) -> None:
    """A space, as in 01 10, would make one symbol of each word that has none."""
    inside = {symbol for word in paced(words) if len(word) > 1 for symbol in word}
    alone = {word[0] for word in paced(words) if len(word) == 1 and len(word[0]) > 1} - inside
    letters = set("".join(inside))
    if len(alone) > max(len(inside), 2) or any(map(letters.issuperset, alone)):
        at = next((i for i, word in enumerate(words) if len(word) > 1), 0)
        spaced = f", unlike {quote(' '.join(words[at]))}" * bool(inside)
        cause = f"{quote(min(alone))} has no spaces{spaced}, and may be one symbol or several"
        raise BadExample(f"{cause}; put spaces in all words or none, or give --alphabet", at)


def _refuse_punctuation(texts: Sequence[str], alphabet: Alphabet) -> None:
    """Marks that stand around, between or after the symbols of every word, as in '011' or 0,1,1."""
    for mark in sorted(set("".join(alphabet)).intersection(",;|-'\"")):
        forms = [f"{mark}.*{mark}" if mark in "'\"" else f"[^{mark}]+([{mark}][^{mark}]+)*"]
        if not separator(alphabet):
            forms.append(f"[^{mark}]*[{mark}]")
        elif mark == "-":  # as in turn-left
            continue
        if any(all(map(re.compile(f"|{form}").fullmatch, paced(texts))) for form in forms):
            cause = f"each {mark!r} may be a symbol, or only punctuation"
            at = next(at for at, text in enumerate(texts) if mark in text)
            raise BadExample(f"{cause}; delete it, or name it in --alphabet", at)


def _stray_symbols(words: Sequence[Sequence[str]]) -> set[str]:
    """The symbols that are unseen in print, far rarer than the rest, or peculiar to one word."""
    rows = Counter(chain.from_iterable(map(set, paced(words))))
    del rows[" "]
    if unseen := {s for s in rows if not s.isprintable()}:
        return unseen
    ranked, kinds = rows.most_common(), set[str]()
    for place, ((symbol, many), (rarer, few)) in enumerate(pairwise(ranked), 1):
        kinds.add(unicodedata.category(symbol[0]))
        unlike = place > len(kinds) == 1 and unicodedata.category(rarer[0]) not in kinds
        handful = few <= 3 + len(words) // 100
        if (unlike or handful) and many >= few * (
            _RARER_IF_UNLIKE if unlike and handful else _RARER
        ):
            return {stray for stray, _ in ranked[place:]}
    once = {symbol for symbol, count in ranked if count == 1}
    peculiar = len(once) > 1 and len(words) > 4 and any(map(once.issubset, paced(words)))
    return once if peculiar else set()
