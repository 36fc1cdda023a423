"""Samples on disk: Abbadingo, CSV or TSV, and JSON Lines, told by content, or a folder."""

import csv
import io
import json
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from lengen_core.deadlines import paced
from lengen_core.errors import InputError
from lengen_core.files import write_atomic
from lengen_core.languages.alphabets import (
    BINARY,
    Alphabet,
    as_alphabet,
    composed,
    separator,
    sorted_alphabet,
)
from lengen_core.languages.formats.listed_words import as_listed, unlisted
from lengen_core.languages.formats.sample_doubts import (
    refuse_doubtful_class,
    refuse_doubtful_symbols,
)
from lengen_core.languages.formats.text import (
    FilePath,
    LineError,
    as_text_cell,
    in_file,
    quote,
    read_text,
)
from lengen_core.languages.names import EXPRESSIONS
from lengen_core.languages.sample import MAX_CLASS, BadExample, Sample, build

Row = tuple[int, Sequence[str], int]
"""A line number, a word and its label."""

Others = dict[str, set[str]]
"""The values, in lower case, of each column or key beside word and label."""

_YES = ("1", "+", "true", "t", "yes", "y", "accept", "accepted", "positive", "pos")
_NO = ("0", "-", "false", "f", "no", "n", "reject", "rejected", "negative", "neg")
_LABELS = dict.fromkeys(_YES, 1) | dict.fromkeys(_NO, 0) | {"-1": -1}
_LABELS |= {str(number): number for number in range(2, MAX_CLASS + 1)}
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)([.,]0+)?(e[-+]?0+)?")
_EMPTY_WORD = {"ε", "ϵ", "λ", "<eps>", "<epsilon>", '""'}
_SPREADSHEET_NUMBER = re.compile(r"\d+[.,]0+|\d([.,]\d+)?[eE]\+\d+")
_ABBADINGO_HEADER = re.compile(r"\s*(\d{1,12})\s+(\d{1,12})\s*")
_DATA = re.compile(
    r"""([,;\t|]|":)\s*"?([01]|true|false|yes|no)["}\s]*$|^[01][,;\t|]""", re.IGNORECASE
)
_HEADERLESS = re.compile(r'[^,;\t|]*([,;\t|]) *"?(true|false)"?\s*', re.IGNORECASE)
_NOTES = re.compile(r"(.+[ _])?(id|index|idx|no\.?|notes?|comments?|remarks?)|row|#|unnamed.*|")
"""Columns and keys that say nothing about the language."""
_WEIGHTS = re.compile(r"(.+[ _])?(weights?|counts?|freq(uency)?|times|n)")
_SELECTORS = re.compile(
    r".*(label|class|target|split|\bset|fold|partition|language|task).*|word.?\d"
)
_PARTS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval"}
_HEAD = 50
"""How many lines of titles and comments may come before the header."""
FOLDER_FILES = ("main.tok", "labels.txt")


def read_sample(
    path: FilePath, alphabet: Iterable[str] | None = None, *, noisy: bool = False
) -> Sample:
    """Read labelled words. The alphabet defaults to the one declared, or to the symbols seen.

    With `noisy`, a word may have several labels.
    """
    symbols = None if alphabet is None else as_alphabet(alphabet)
    if Path(path).is_dir():
        return _read_folder(Path(path), symbols, noisy)
    if Path(path).name in FOLDER_FILES and all(
        Path(path).with_name(n).exists() for n in FOLDER_FILES
    ):
        return _read_folder(Path(path).parent, symbols, noisy)
    text = read_text(path)
    with in_file(path):
        return _parse(text, symbols, noisy)


def as_sample(
    given: object, alphabet: Iterable[str] | None = None, *, noisy: bool = False
) -> Sample:
    """What an argument that takes a sample was given: it, its file, or `{word: label}`."""
    if isinstance(given, Sample):
        if alphabet is not None:
            raise InputError("a Sample has its alphabet already; give one only with a file")
        return given
    if isinstance(given, Mapping):
        return Sample.of(given, alphabet, noisy=noisy)
    if not isinstance(given, str | os.PathLike) or str(given).startswith(EXPRESSIONS):
        raise InputError(
            "labelled words are needed here: a file, {word: label}, Sample.of(pairs), or for a "
            "language Sample.complete(language, length)"
        )
    return read_sample(given, alphabet, noisy=noisy)


def _read_folder(folder: Path, symbols: Alphabet | None, noisy: bool) -> Sample:
    """FLaRe's layout: a word on each line of one file, and its label on that line of another.

    An empty line is the empty word, unless its label's line is empty too.
    """
    tokens, marks = (folder / name for name in FOLDER_FILES)
    if not (tokens.exists() and marks.exists()):
        inner = next((path.parent for path in sorted(folder.glob(f"*/{tokens.name}"))), None)
        hint = f"; {inner} is one" if inner else ""
        raise InputError(f"{folder}: a sample's folder holds {' and '.join(FOLDER_FILES)}{hint}")
    texts, given = (
        [line.strip() for line in read_text(path).removesuffix("\n").split("\n")]
        for path in (tokens, marks)
    )
    while not given[-1]:
        given.pop()
    if len(texts) < len(given) or any(texts[len(given) :]):
        counts = f"{len(texts):,} lines, but {marks.name} has {len(given):,}"
        raise InputError(f"{tokens}: {counts}; is one of them cut short?")
    lines = [n for n, pair in enumerate(zip(texts, given, strict=False), 1) if any(pair)]
    with in_file(marks), _at_lines(lines):
        labels = _classes(array("b", (_label(given[n - 1], n) for n in paced(lines))))
        refuse_doubtful_class(labels)
    with in_file(tokens), _at_lines(lines):
        words = [tuple(composed(texts[n - 1]).split()) for n in paced(lines)]
        sample = build(words, labels, symbols, noisy)
        if symbols is None:
            refuse_doubtful_symbols(words, sample.alphabet)
        return sample


@contextmanager
def _at_lines(lines: Sequence[int]) -> Iterator[None]:
    """Give a fault in some examples the lines on which they stand."""
    try:
        yield
    except BadExample as error:
        raise LineError(str(error), *sorted(lines[i] for i in error.positions)) from None


def write_sample(sample: Sample, path: FilePath) -> None:
    """Write CSV, TSV or JSON Lines by the file's extension, and Abbadingo for any other.

    Words that would not read back as they are, such as a lone symbol ε, make all words lists.
    """
    suffix = Path(path).suffix.lower()
    text = _written(sample, suffix, listed=False)
    plain = sample.alphabet == BINARY and sample.classes == 2
    if not (plain or _reads_back(text, sample)):
        text = _written(sample, suffix, listed=True)
    write_atomic(path, text)


def _written(sample: Sample, suffix: str, listed: bool) -> str:
    stream = io.StringIO()
    if suffix in (".csv", ".tsv"):
        writer = csv.writer(
            stream, delimiter="," if suffix == ".csv" else "\t", lineterminator="\n"
        )
        writer.writerow(("word", "label"))
        for word, label in _spelt(sample) if listed else sample:
            writer.writerow((_cell(word) if isinstance(word, str) else as_listed(word), int(label)))
    elif suffix == ".jsonl":
        for word, label in _spelt(sample) if listed else sample:
            stream.write(json.dumps({"word": word, "label": label}) + "\n")
    else:
        stream.write(f"{len(sample)} {len(sample.alphabet)}\n")
        for symbols, label in _spelt(sample):
            print(int(label), len(symbols), *symbols, file=stream)
    return stream.getvalue()


def _spelt(sample: Sample) -> Iterator[tuple[Sequence[str], int]]:
    """Each word as a list of symbols, and its label."""
    split = str.split if separator(sample.alphabet) else list
    return ((split(word), label) for word, label in sample)


def _reads_back(text: str, sample: Sample) -> bool:
    try:
        return sorted(_spelt(_parse(text, None))) == sorted(_spelt(sample))
    except InputError:
        return False


def _cell(word: str) -> str:
    return "'" + word if _SPREADSHEET_NUMBER.fullmatch(word) else as_text_cell(word)


def _parse(text: str, symbols: Alphabet | None, noisy: bool = False) -> Sample:
    lines, labels = array("i"), array("b")
    words: list[Sequence[str]] = []
    others: Others = defaultdict(set)
    rows, declared = _rows(text, others)
    for line, word, label in paced(rows):
        lines.append(line)
        words.append(word)
        labels.append(label)
    if not words:
        raise InputError("no labelled words")
    _refuse_other_columns(others, noisy)
    with _at_lines(lines):
        labels = _classes(labels)
        if declared is not None:
            symbols = symbols or _declared_alphabet(words, declared)
            return build(
                list(map(tuple, words)) if separator(symbols) else words, labels, symbols, noisy
            )
        if "[" in text or "(" in text:
            spelt = symbols and set("".join(symbols) + " ").issuperset("".join(map("".join, words)))
            words = words if spelt else unlisted(words, sure=symbols is not None)
        words = _without_empty_marks(words, symbols)
        sample = build(words, labels, symbols, noisy)
        if any(isinstance(word, str) for word in words):  # a list leaves no doubt
            refuse_doubtful_class(labels)
            if symbols is None:
                refuse_doubtful_symbols(words, sample.alphabet)
    return sample


def _classes(labels: "array[int]") -> "array[int]":
    """The labels as class numbers: beside 1 alone, −1 rejects."""
    if -1 not in (seen := set(labels)):
        return labels
    if other := seen - {-1, 1}:
        advice = "use one for rejection and drop unlabelled rows"
        cause = f"labels -1 and {min(other)} both occur; {advice}"
        raise BadExample(cause, labels.index(-1), labels.index(min(other)))
    return array("b", (label > 0 for label in labels))


def _refuse_other_columns(others: Others, noisy: bool) -> None:
    """Refuse a column that may pick some of the words, weigh them, or label them otherwise."""
    for name, values in others.items():
        if _WEIGHTS.fullmatch(name):
            matters = noisy or any(re.fullmatch(r"0+([.,]0*)?", value) for value in values)
        else:
            filled = values - {""}
            flags = bool(filled) and (filled <= _PARTS or filled <= {*_YES, *_NO})
            matters = flags or bool(_SELECTORS.fullmatch(name))
        if matters and len(values) > 1:
            raise InputError(
                f"{quote(name)} may choose, weigh or label the words; "
                f"to use every row as it is, delete that or rename it {quote(name + '_note')}"
            )


def _without_empty_marks(
    words: list[Sequence[str]], alphabet: Alphabet | None
) -> list[Sequence[str]]:
    """A mark such as ε stands for the empty word, unless the sample's symbols can spell it."""
    if not (marks := _EMPTY_WORD.intersection(words)):
        return words
    used = set("".join(alphabet or ("".join(word) for word in words if word not in marks)))
    marks = {mark for mark in marks if not used.issuperset(mark)}
    if (letters := {mark for mark in marks if len(mark) == 1}) and "" in words and not alphabet:
        cause = f"{min(letters)} may be a symbol, since the empty word has a row of its own"
        raise BadExample(f"{cause}; give --alphabet", words.index(""), words.index(min(letters)))
    return ["" if word in marks else word for word in words]


def _lines(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="\n")


def _rows(text: str, others: Others) -> tuple[Iterator[Row], int | None]:
    """The rows in whichever format the first lines show, and an Abbadingo file's alphabet size."""
    head = text[: 1 << 20].split("\n", _HEAD)[:_HEAD]
    for skip, line in enumerate(head):
        if found := _rows_from(text, skip, line, others):
            for number, title in enumerate(head[:skip], 1):
                if _DATA.search(title) and not title.lstrip().startswith("#"):
                    cause = f"{quote(title)} may be a title or a labelled word"
                    raise LineError(f"{cause}; begin it with #, or move it down", number)
            return found
    # MLRegTest's samples have no header. Labels that are numbers could as well be the words.
    first = next((line for line in head if line.strip() and not line.startswith("#")), "")
    if row := _HEADERLESS.fullmatch(first):
        return _table_rows(text, 0, row[1], ["word", "label"], others), None
    raise LineError(
        "expected a header with the columns word and label, JSON Lines with those keys, "
        "or an Abbadingo header (number of words, alphabet size)",
        1,
    )


def _rows_from(
    text: str, skip: int, line: str, others: Others
) -> tuple[Iterator[Row], int | None] | None:
    """The same as `_rows` if `line`, which follows `skip` others, begins a sample."""
    if re.match(r'\s*(\{\s*("|$)|\[\s*(\{|$))', line):
        return _json_rows(text, skip, others), None
    for delimiter in ",;\t|":
        cells = next(csv.reader([line[:50_000]], delimiter=delimiter, skipinitialspace=True))
        names = [cell.strip().lower() for cell in cells]
        if {"word", "label"} <= set(names):
            return _table_rows(text, skip + 1, delimiter, names, others), None
    if header := _ABBADINGO_HEADER.fullmatch(line):
        return _abbadingo_rows(composed(text), skip, int(header[1])), int(header[2])
    return None


@cache
def _is_other(name: str) -> bool:
    return name not in ("word", "label", "length") and not _NOTES.fullmatch(name)


def _label(value: object, line: int) -> int:
    text = str(value).strip().lower().replace("−", "-")
    label = _LABELS.get(number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text)
    if label is None:
        shown = "the label is missing" if value in ("", None) else f"{quote(value)} is not a label"
        kinds = f"1 or 0, true or false, yes or no, + or -, or a class up to {MAX_CLASS}"
        raise LineError(f"{shown}; write {kinds}", line)
    return label


def _table_rows(
    text: str, skip: int, delimiter: str, names: list[str], others: Others
) -> Iterator[Row]:
    """The rows that follow `skip` lines."""
    if names.count("word") > 1 or names.count("label") > 1:
        raise LineError("two columns have the same name", skip)
    word_at, label_at = names.index("word"), names.index("label")
    length_at = names.index("length") if "length" in names else None
    extra = [(at, name) for at, name in enumerate(names) if _is_other(name)]
    width = max(i for i, name in enumerate(names) if name) + 1
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    body = islice(_lines(text), skip, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skip
    try:
        for cells in reader:
            line = skip + reader.line_num
            if len(cells) != width or cells[label_at] not in _LABELS:
                tidy = [cell.strip().lower() for cell in cells]
                comment = len(cells) < width and "".join(tidy).startswith("#")
                if not any(tidy) or tidy == names or comment:
                    continue
                if len(cells) <= max(word_at, label_at) or any(tidy[len(names) :]):
                    raise LineError(f"{len(cells)} fields where the header has {width}", line)
            word = cells[word_at].strip()
            if not word.isdigit():
                word = _plain_word(word, line)
            elif length_at is not None and cells[length_at : length_at + 1] != [str(len(word))]:
                cause = f"the length given for {word} is not its own"
                raise LineError(f"{cause}; restore its zeros, or delete the column length", line)
            for at, name in extra:
                others[name].add("".join(cells[at : at + 1]).strip().lower())
            label = _LABELS.get(cells[label_at])
            yield line, word, _label(cells[label_at], line) if label is None else label
    except csv.Error as error:
        raise LineError(f"broken quoting ({error})", line + 1) from None


def _plain_word(word: str, line: int) -> str:
    """A cell without the marks that keep it text in a spreadsheet."""
    if _SPREADSHEET_NUMBER.fullmatch(word):
        cause = f"{word} looks like a word turned into a number; if it is meant, write '{word}"
        raise LineError(cause, line)
    if "\n" in word and not word.startswith(("[", "array([", "tensor([")):
        raise LineError("a quoted word runs over several lines", line - word.count("\n"))
    if marked := re.fullmatch(r"""="(.*)"|'([-=+@'].*|[\d.,eE+]*)""", word):
        return marked[1] or marked[2] or ""
    return word


def _json_rows(text: str, skip: int, others: Others) -> Iterator[Row]:
    """Objects one after another: one to a line, spread over lines, or inside an array."""
    decoder, between = json.JSONDecoder(object_pairs_hook=_fields), re.compile(r"[\s,]*")
    at = sum(map(len, islice(_lines(text), skip)))
    line, counted, end = skip + 1, at, len(text.rstrip())
    if opening := re.compile(r"\s*\[").match(text, at):
        if text[end - 1] != "]":
            raise LineError("the array is never closed; is the file cut short?", line)
        at, end = opening.end(), end - 1
    while (gap := between.match(text, at)) and (at := gap.end()) < end:
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise LineError(f"not valid JSON ({getattr(error, 'msg', error)})", line) from None
        if not isinstance(record, dict) or not {"word", "label"} <= record.keys():
            raise LineError("expected an object with the keys word and label", line)
        for key in filter(_is_other, record):
            others[key].add(str(record[key]).lower())
        word = record["word"]
        if isinstance(word, list) and all(type(symbol) in (str, int) for symbol in word):
            word = tuple(map(str, word))
        elif isinstance(word, str):
            word = word.strip()
        else:
            raise LineError(f"the word {quote(word)} must be in quotes, to keep its zeros", line)
        yield line, word, _label(record["label"], line)


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {key.strip().lower(): value for key, value in pairs}
    if len(record) < len(pairs):
        raise ValueError("a key occurs twice")
    return record


def _abbadingo_rows(text: str, skip: int, promised: int) -> Iterator[Row]:
    """Lines of `label length symbols...`. The label −1 means "unknown", and the word is dropped."""
    seen, labels = 0, set[int]()
    for line, content in paced(islice(enumerate(_lines(text), 1), skip + 1, None)):
        fields = content.split()
        if not fields or fields[0].startswith("#"):
            continue
        seen += 1
        symbols = fields[2:]
        if len(fields) < 2 or fields[1].lstrip("0") != str(len(symbols) or ""):
            raise LineError("expected a label, a length, and that many symbols", line)
        label, word = _LABELS.get(fields[0]), "".join(symbols)
        labels.add(label := _label(fields[0], line) if label is None else label)
        if label >= 0:
            yield line, word if len(word) == len(symbols) else tuple(symbols), label
    if seen != promised:
        raise LineError(f"the header promises {promised:,} words, but {seen:,} follow", skip + 1)
    if labels == {1, -1}:
        cause = "the label -1 means unknown in this format, but no word is labelled 0"
        raise InputError(f"{cause}; write 0 for rejection, or delete the unknown words")


def _declared_alphabet(words: list[Sequence[str]], size: int) -> Alphabet:
    """0 to size − 1, unless the file names that many symbols in another way."""
    seen: set[str] = set()
    seen.update(*words)
    numbered = tuple(map(str, range(min(size, 1 << 16))))
    if seen <= set(numbered) or (len(seen) > size and seen & set(numbered)):
        return numbered
    if len(seen) > size:
        raise InputError(f"the header promises {size} symbols, but {len(seen)} occur")
    return sorted_alphabet(seen)
