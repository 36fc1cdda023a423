"""After `mutmut run`: fail unless the surviving mutants are just those in `survivors.toml`.

mutmut leaves out properties and a module's constants, which have tests of their own.
"""

import sys
import tomllib
from collections import Counter
from pathlib import Path

from mutmut.mutation.data import SourceFileMutationData
from mutmut.mutation.diff_apply import get_diff_for_mutant
from mutmut.stats import status_by_exit_code
from mutmut.utils.file_utils import walk_mutatable_files


def change(name, path):
    """A mutant as its function and its new lines, which outlast edits that renumber mutants."""
    function = name.partition("__mutmut_")[0].rpartition(".")[2].split("ǁ")[-1].removeprefix("x_")
    lines = get_diff_for_mutant(name, path=path).splitlines()[2:]
    new = [line[1:] for line in lines if line.startswith("+")]
    shown = new or ["without", *(line[1:] for line in lines if line.startswith("-"))]
    return f"{function}: {' '.join(' '.join(shown).split())}"


def main():
    reasons = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    explained = Counter(line for lines in reasons.values() for line in lines)
    statuses, survived, faults = Counter(), Counter(), []
    for path in walk_mutatable_files():
        results = SourceFileMutationData(path=path)
        results.load()
        for name, code in results.exit_code_by_key.items():
            statuses[status := status_by_exit_code[code]] += 1
            if status == "survived":
                survived[change(name, path)] += 1
            elif status not in ("killed", "timeout"):
                faults.append(f"{status}: {change(name, path)}")
    faults += [f"not explained: {line}" for line in (survived - explained).elements()]
    faults += [f"no such survivor: {line}" for line in (explained - survived).elements()]
    counts = f"{statuses['killed']} fail a test, {statuses['timeout']} never end, "
    counts += f"{(survived & explained).total()} are explained"
    print(*faults, f"{statuses.total()} mutants: {counts}", sep="\n")
    return bool(faults) or not statuses


if __name__ == "__main__":
    sys.exit(main())
