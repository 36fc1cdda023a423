import ast
import subprocess
import sys
from pathlib import Path

import pytest

import lengen_core

CORE = Path(lengen_core.__file__).parent
LAYERS = "simd languages crasp specs interpolator rnn certificates runs sweep cli".split()  # noqa: SIM905
SOURCES = sorted(path.relative_to(CORE).as_posix() for path in CORE.rglob("*.py"))


def imported(source):
    """Every dotted name that a file imports, inside functions too."""
    for node in ast.walk(ast.parse((CORE / source).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def level(name):
    """Single files beside the parts, such as errors.py, are below them all."""
    return LAYERS.index(name) if name in LAYERS else -1


def loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_every_part_has_a_layer():
    assert {source.split("/")[0] for source in SOURCES if "/" in source} < set(LAYERS)


def test_each_part_imports_only_the_parts_below_it():
    upward = [
        (source, name)
        for source in SOURCES
        for name in imported(source)
        if name.startswith("lengen_core.")
        and level(name.split(".")[1]) > level(source.split("/")[0].removesuffix(".py"))
    ]
    assert upward == []


def test_the_core_does_not_import_the_book():
    assert [(s, n) for s in SOURCES for n in imported(s) if n.startswith("lengen_book")] == []


def test_the_checker_imports_nothing_of_the_search():
    names = {n for s in SOURCES if s.startswith("certificates/checker/") for n in imported(s)}
    parts = {name.split(".")[2] for name in names if name.startswith("lengen_core.certificates.")}
    assert parts == {"checker"}


def test_importing_the_package_loads_no_heavy_library():
    assert not loaded_by("import lengen_core") & {"numpy", "numba", "torch", "lengen_book"}


def test_the_theory_verbs_do_not_load_pytorch():
    assert "torch" not in loaded_by("from lengen_core import classify, distinguish, learn")


def test_the_command_classify_does_not_load_pytorch():
    run = "from lengen_core.cli import app\napp(['classify', 'tomita:5'], standalone_mode=False)"
    assert not loaded_by(run) & {"torch", "numba"}


@pytest.mark.parametrize(
    ("package", "names"),
    [
        (
            "lengen_core",
            "InputError InputWarning batches check classify compile_program distinguish extract "
            "learn measure parse_language read_sample solve train train_proved verify",
        ),
        ("lengen_core.runs", "Attempted NotRun Solution Store all_rows record solve train_proved"),
    ],
)
def test_the_public_names_are_the_deliberate_ones(package, names):
    module = __import__(package, fromlist=["*"])
    assert sorted(module.__all__) == names.split()
    assert all(callable(getattr(module, name)) for name in module.__all__)
