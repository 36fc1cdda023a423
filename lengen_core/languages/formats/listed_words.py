"""Words that are written as lists, as pandas writes a column of lists, tuples or arrays."""

import ast
import re
from collections.abc import Sequence
from functools import cache

from lengen_core.deadlines import paced
from lengen_core.languages.formats.text import quote
from lengen_core.languages.sample import BadExample

_TEXT = r"""'(?:[^'\\\n]|\\.)+'|"(?:[^"\\\n]|\\.)+\""""
_ITEM = rf"""np\.\w+\((?:{_TEXT}|[-+]?[\w.]+)\)|{_TEXT}|[-+]?[\w.]++"""
_ITEMS = re.compile(_ITEM)
_BODY = rf"(?:\s*(?:{_ITEM})(?:(?:,\s*|\s+)(?:{_ITEM}))*+,?)?"
_LIST = re.compile(
    rf"\[({_BODY})\]|\(((?=.*,|\)|np\.){_BODY})\)"
    rf"|(?:array|tensor)\(\[({_BODY})\](?:,\s*(?:dtype|shape|size)=.*)?\)"
)
_SEVERAL = re.compile(r"""[,\s'"]""")


def as_listed(symbols: Sequence[str]) -> str:
    """A word as a list, which can hold any symbols."""
    return repr(list(symbols))


def unlisted(words: list[Sequence[str]], sure: bool) -> list[Sequence[str]]:
    """The words' symbols if every word is a list, and otherwise the words as they are.

    Brackets can be symbols too, so the whole column decides, unless it is `sure` that they are not.
    """
    texts = [word for word in words if isinstance(word, str) and word]
    lists = [found for text in paced(texts) if (found := _LIST.fullmatch(text))]
    if len(lists) < len(texts):
        telling = sum(bool(_SEVERAL.search(found[0])) for found in lists)
        if 2 * telling >= len(texts) or any(", " in found[0] for found in lists):
            odd = next(text for text in texts if not _LIST.fullmatch(text))
            cause = f"{quote(odd)} is not a list, as other words are"
            remedy = "make it one, or name the brackets in --alphabet"
            raise BadExample(f"{cause}; {remedy}", words.index(odd))
        return words
    if not any(found[found.lastindex or 0] for found in lists):
        return words
    if not sure and not any(_SEVERAL.search(found[0]) for found in lists):
        raise BadExample("the brackets may be lists or symbols; give --alphabet", 0)
    bodies, symbol = (found[found.lastindex or 0] for found in lists), cache(_symbol)
    result = list(words)
    for at, word in paced(enumerate(words), 64):
        if isinstance(word, str) and word:
            items = _ITEMS.findall(next(bodies))
            if "..." in items:
                raise BadExample("the array was shortened to ... when it was written", at)
            try:
                result[at] = tuple(map(symbol, items))
            except (ValueError, SyntaxError):
                raise BadExample(f"{quote(word)} is not a list of symbols", at) from None
    return result


def _symbol(item: str) -> str:
    if item.startswith("np.") and item.endswith(")"):
        item = item.partition("(")[2][:-1]
    if item[0] in "'\"":
        return str(ast.literal_eval(item)) if "\\" in item else item[1:-1]
    if item in ("nan", "None"):
        raise ValueError(item)
    return re.sub(r"^(-?\d+)\.0*$", r"\1", item)
