"""The automata on which networks are trained and proved, by name."""

from pathlib import Path

from lengen_core.errors import InputError
from lengen_core.languages.benchmarks import BENCHMARKS, benchmark
from lengen_core.languages.specification import Classes
from lengen_core.specs import parse_automaton

TASKS = [name if "/" in name else f"other/{name}" for name in BENCHMARKS]
"""Those that `lengen tasks` lists, each under its source."""

_MLREGTEST = {
    "04.03.TLT": ("2.1.0", "4.1.6", "6.1.7"),
    "04.03.TLTT": ("2.2.1", "4.2.5", "4.3.9"),
    "04.03.TPLT": ("2.2.0", "2.2.9", "6.3.8"),
    "04.03.TSL": ("2.1.0", "4.1.3", "6.1.7"),
    "04.04.LT": ("2.1.0", "4.1.6", "6.1.7"),
    "04.04.LTT": ("2.2.1", "4.2.5", "4.3.9"),
    "04.04.PLT": ("2.2.0", "6.3.0", "6.3.8"),
    "04.04.PT": ("2.1.0", "4.1.9", "6.1.8"),
    "04.04.Reg": ("0.0.0", "0.0.5", "0.0.9"),
    "04.04.SF": ("0.0.0", "0.0.4", "0.0.7"),
    "04.04.SL": ("2.1.0", "4.1.3", "6.1.7"),
    "04.04.SP": ("2.1.0", "4.1.4", "6.1.8"),
    "04.04.Zp": ("2.1.0", "3.1.5", "5.1.9"),
}
MLREGTEST = [f"mlregtest/{kind}.{end}" for kind, ends in _MLREGTEST.items() for end in ends]
"""Three languages of each of 13 classes. Their files are MLRegTest's, and are not kept here."""
NAMES = [*TASKS, *MLREGTEST]


def automaton(name: str, folder: str = "") -> Classes:
    """The minimal automaton of a task. `folder` holds MLRegTest's `.att` files."""
    if name in TASKS:
        return Classes.of(benchmark(name.removeprefix("other/")))
    if name not in MLREGTEST:
        raise InputError(f"no task is {name}; there are {', '.join(NAMES)}")
    return Classes.of(parse_automaton(str(Path(folder, f"{name.partition('/')[2]}.att"))))
