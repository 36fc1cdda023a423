"""What a checkpoint says beside its weights: each entry is used, changes nothing, or is refused."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import Alphabet, as_alphabet, braced
from lengen_core.languages.formats.text import quote

VOCABULARY = "alphabet|symbols|vocab|vocabulary|tokens|stoi|itos|[a-z]+(2|_to_)i(d[sx]?|x|ndex)"
VOCABULARY += "|i(d[sx]?|x|ndex)(2|_to_)[a-z]+"
RECORDS = "opt|random|epochs?|steps?|lr|loss(es)?|accs?|accuracy|accuracies|scores?"
"""Bookkeeping that may be a tensor."""
_NOTES = (
    "seeds?|iter(ation)?s?|batch(es)?|bs|learning_rate|decay|wd|momentum|betas?|patience|clip|dropout"
    "|warmup|version|format|date|time(stamp)?|seconds|elapsed|created|device|cuda|gpus?|workers"
    "|commit|author|license|name|title|description|comments?|notes?|url|dir|path|file|out|output|save"
    "|resume|log|verbose|debug|wandb|run|exp|experiment|data|dataset|task|language|samples|examples"
    "|train|val|valid|test|eval|f1|auc|best|horizon|(min|max|seq)_len(gth)?|criterion"
)
"""Bookkeeping that is a number or a text."""
_TRAINING = "optim(i[sz]er)?s?|param_groups|schedulers?|scaler|rng|callbacks|loops|history|metrics?"
"""Entries whose whole content is bookkeeping."""
_SHAPES = (
    "((n|num)_?)?(hid(den)?|emb(d|ed|edding)?|input|output|state|vocab|alphabet|symbols|tokens"
    "|embeddings|outputs|classes|layers?|units|width|dim)(_?(size|dim|units))?|d_model|emsize"
    "|bidirectional|bias|batch_first"
)
"""What the tensors or a trial of `forward` settle, whatever the setting says."""
_CELL = "(cell|rnn|model|arch|architecture)(_type)?"
_NONLINEARITY = "non_?linearity|nonlin|activation(_fn|_function)?|act(_fn)?"
_THRESHOLD = "thr|thresh|thresholds?|cutoff"
_START = "start|init[a-z]*|[hc]_?0"
_OF_THE_NETWORK = (
    f"{VOCABULARY}|{_THRESHOLD}|{_NONLINEARITY}|{_START}|ema|swa|inputs?|first|reversed?|temperature"
    "|relu|bos|eos|hidden|bias|weights?|pool[a-z]*|logits?|labels?|class(es)?|norm[a-z]*|scale|shift"
    "|offset|mean|std|window|context|boundary|flip[a-z]*|invert[a-z]*|encoding|order|map[a-z]*"
)
"""Words that keep a name from counting as a record or a note."""


def says(name: str, words: str) -> bool:
    """Whether one of the words stands on its own in a name."""
    return bool(re.search(f"(?<![a-z])({words})(?![a-z])", name.lower()))


def is_threshold(name: str) -> bool:
    """Whether an entry may say where the output is cut. A scheduler has a threshold of its own."""
    return says(name.rpartition(".")[2], _THRESHOLD) and not says(name, "schedulers?")


def is_bookkeeping(name: str, words: str = f"{RECORDS}|{_NOTES}") -> bool:
    """Whether an entry of this dotted name is about the training, and not about the network."""
    top, last = name.partition(".")[0], name.rpartition(".")[2]
    if is_threshold(name):
        return False
    if says(top, "scaler") and says(name, "mean|std|var|min|max"):
        return False  # it scales the inputs, not the gradients
    if says(name, _TRAINING) or re.search(r"(clip|grad)_?norm|(pos|class|loss)_weights?$", last):
        return True
    telling = name.replace("weight_decay", "decay")
    return says(last, words) and not says(telling, _OF_THE_NETWORK)


def vocabulary(settings: Mapping[str, Any], needed: Alphabet) -> Alphabet | None:
    """The symbols in the order that the settings give, if they give one."""
    found = {name: _order(value) for name, value in settings.items() if _is_vocabulary(name, value)}
    for name, order in found.items():
        if order is None or not set(needed) <= set(order) or len(set(found.values())) > 1:
            raise InputError(
                f"{name} is {quote(settings[name])}, which gives no one order of {braced(needed)}; "
                "give --alphabet, or the order with --symbols"
            )
    return next(iter(found.values()), None)


def require_heeded(
    settings: Mapping[str, Any],
    cells: Collection[str],
    uses: Callable[[str, str], bool],
    *,
    start: bool,
    threshold: bool,
) -> None:
    """Refuse any setting that could mean another network than the one read.

    `cells` are names for the network, and `uses` says whether it has the function that an entry
    names. `start` and `threshold` say whether options gave those. A vocabulary has been used.
    """
    unheeded = {}
    for name, value in settings.items():
        key, text = name.rpartition(".")[2].lower(), str(value).lower()
        relu = re.search("(leaky_?)?relu", text) if isinstance(value, str) else None
        if value is None or _is_vocabulary(name, value):
            continue
        if relu or re.fullmatch(_NONLINEARITY, key):
            function = relu[0] if relu else text.removesuffix("()").rpartition(".")[2]
            heeded, option = uses(key, function.replace("_", "")), "--nonlinearity or --module"
        elif is_threshold(name):
            heeded, option = threshold, "--threshold"
        elif says(key, _START) and not says(key, f"{RECORDS}|time"):
            heeded, option = start or text in ("zero", "zeros"), "--start"
        elif re.fullmatch(_CELL, key):
            heeded, option = text.removesuffix("_tanh") in cells, "--module"
        else:
            shape = isinstance(value, int) and re.fullmatch(_SHAPES, key)
            heeded, option = bool(shape) or is_bookkeeping(name), "--module"
        if not heeded:
            unheeded[name] = option
    if unheeded:
        name, option = next(iter(unheeded.items()))
        more = f", as may {len(unheeded) - 1} more entries" * (len(unheeded) > 1)
        raise InputError(
            f"{name} is {quote(settings[name])}, which was not used and may change the answer"
            f"{more}; heed it with {option}, or pass over it with --ignore {','.join(unheeded)}"
        )


def _is_vocabulary(name: str, value: Any) -> bool:
    key = name.rpartition(".")[2]
    listed = isinstance(value, str | list | tuple | Mapping)
    return listed and says(key, VOCABULARY) and not says(key, "labels?|class(es)?|tags?|special")


def _order(value: Any) -> Alphabet | None:
    """From a text, a list, or a mapping between symbols and their numbers in either direction."""
    if isinstance(value, Mapping):
        by_symbol = all(isinstance(number, int) for number in value.values())
        pairs = {str(v if by_symbol else k): k if by_symbol else v for k, v in value.items()}
        if len(pairs) < len(value) or not all(n.isdecimal() and len(n) < 6 for n in pairs):
            return None
        size = max(map(int, pairs), default=-1) + 1
        value = [pairs.get(str(number), f"unused{number}") for number in range(size)]
    try:
        return as_alphabet(value if isinstance(value, str) else map(str, value))
    except InputError:
        return None
