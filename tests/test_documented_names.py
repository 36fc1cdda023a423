"""A program that follows the released documentation keeps working. Parameters may be added."""

import inspect
import re
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

LISTING = Path(__file__).with_name("documented_names.txt").read_text(encoding="utf-8")
DOCUMENTED = dict(re.findall(r"^\[(.+)\]\n([^[]+)", LISTING, re.M))


@pytest.mark.parametrize("module", DOCUMENTED)
def test_documented_names_keep_their_parameters(module):
    for entry in DOCUMENTED[module].strip().splitlines():
        dotted, called, parameters = entry.rstrip(")").partition("(")
        found = reduce(getattr, dotted.split("."), import_module(module))
        if called:
            now = {n: p for n, p in inspect.signature(found).parameters.items() if n != "self"}
            by_place = [n for n, p in now.items() if p.kind != p.KEYWORD_ONLY]
            positional, _, keywords = (part.split() for part in parameters.partition("*"))
            assert by_place[: len(positional)] == positional, entry
            assert set(keywords) <= set(now), entry
