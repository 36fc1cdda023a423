"""C-RASP programs, the one- and two-layer classes, and their polytopes."""

from lengen_core.crasp import examples
from lengen_core.crasp.classes.one_layer import OneLayer
from lengen_core.crasp.classes.paths import TestFunction, activations
from lengen_core.crasp.classes.polytopes import Face, Schema, realise, schema_of, schemas
from lengen_core.crasp.classes.proof import Disagreement, disagreement
from lengen_core.crasp.classes.two_layer import TwoLayer
from lengen_core.crasp.program import (
    ONE,
    TRUE,
    Boolean,
    Count,
    Program,
    Trace,
    count,
    maximum,
    minimum,
    symbol,
    where,
)
from lengen_core.crasp.syntax import parse_program, read_program
from lengen_core.crasp.witness import CRasp, distinguish

__all__ = [
    "ONE",
    "TRUE",
    "Boolean",
    "CRasp",
    "Count",
    "Disagreement",
    "Face",
    "OneLayer",
    "Program",
    "Schema",
    "TestFunction",
    "Trace",
    "TwoLayer",
    "activations",
    "count",
    "disagreement",
    "distinguish",
    "examples",
    "maximum",
    "minimum",
    "parse_program",
    "read_program",
    "realise",
    "schema_of",
    "schemas",
    "symbol",
    "where",
]
