"""The theory chapters at sizes other than the replication's, run in this process."""

import json
from pathlib import Path

import pandas as pd
import pytest
from safetensors.torch import load_file

from lengen_book.experiments import plans
from lengen_book.figures import display
from lengen_core.errors import InputError
from lengen_core.sweep.notebook import read_notebook

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
INSTANCES = ["0/100 01/00 110/11"]
SMALLEST = {
    "regular-languages": {"max_states": 1, "census_states": [1, 1]},
    "interpolator": {"tomita_languages": [4], "max_length": 0},
    "length-complexity": {
        "learner_states": 1,
        "census_states": [1, 1],
        "tree_states": 2,
        "lemma_sizes": {"unary automata": 1},
    },
    "grammars": {
        "tiles": INSTANCES[0],
        "targets": {"ab": "S -> a b"},
        "max_length": 2,
        "instances": INSTANCES,
    },
    "dfa-learning": {
        "states": 3,
        "trial_states": 2,
        "trial_words": [5],
        "trial_seeds": 1,
        "limit_states": [2],
        "limit_words": [10],
        "limit_seeds": 1,
    },
    "crasp-one-layer": {"max_precision": 1},
    "crasp-polytopes": {
        "word_lengths": {"2/3 1/3": [2]},
        "round_trip_length": 1,
        "path_length": 1,
        "path_samples": 1,
        "max_lines": 2,
    },
    "crasp-witnesses": {"pairs": 1, "max_heads": 5, "max_precision": 4},
    "crasp-length": {
        "max_precisions": [3],
        "further": [],
        "proof_sizes": [[1, 3]],
        "proof_pairs": 1,
        "census_states": [1, 1],
        "one_layer_precision": 1,
        "instances": INSTANCES,
    },
    "crasp-transformers": {
        "table_seeds": 1,
        "only": ["three-fifths"],
        "changes": {"epochs": 1, "train_length": 1, "test_length": 2},
    },
    "learnability": {
        "table_seeds": 1,
        "only": ["three-fifths"],
        "changes": {"epochs": 1, "train_length": 1, "test_length": 2, "test_words": 1},
    },
    "crasp-beyond": {
        "bias_precision": 2,
        "deep_precision": 3,
        "sample_sizes": [1],
        "sample_targets": 1,
    },
}


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs a chapter with no results, and returns what it showed."""

    def chapter(name, **parameters):
        shown, namespace = [], {}
        monkeypatch.setattr(display, "show_html", shown.append)
        monkeypatch.setattr(display, "say", shown.append)
        for cell in json.loads((NOTEBOOKS / f"{name}.ipynb").read_bytes())["cells"]:
            if cell["cell_type"] == "code":
                exec("".join(cell["source"]), namespace)
            if "parameters" in cell["metadata"].get("tags", []):
                assert parameters.keys() <= namespace.keys()
                namespace |= {"results": "", "out": str(tmp_path), **parameters}
        return shown

    return chapter


@pytest.mark.parametrize("name", plans.chapters())
def test_the_small_scales_set_only_parameters_that_a_chapter_has(name):
    assert plans.chapters()[name].keys() <= read_notebook(NOTEBOOKS / f"{name}.ipynb").types.keys()


@pytest.mark.parametrize("name", SMALLEST)
def test_a_chapter_survives_its_smallest_sizes(run, tmp_path, name):
    shown = run(name, **SMALLEST[name])
    assert any("Changed run" in text for text in shown)
    assert not [text for text in shown if 'class="verdict' in text or " nan" in text]
    assert list(tmp_path.glob("tables/*.csv"))


def test_the_learnability_chapter_takes_a_language_of_ones_own(run, tmp_path):
    sizes = {key: value for key, value in SMALLEST["learnability"].items() if key != "only"}
    shown = run("learnability", language="regex:(ab)*", **sizes)
    assert set(pd.read_csv(tmp_path / "rows.csv")["language"]) == {"regex:(ab)*"}
    assert any("<td>(ab)*</td><td>yes</td>" in text for text in shown)


def test_changes_reach_the_transformers_and_their_rows(run, tmp_path):
    changes = {"epochs": 2, "width": 4, "rate": "1e-3", "test_length": 8}
    parameters = {"only": ["th*s"], "table_seeds": 2, "train_lengths": [2, 3], "changes": changes}
    run("crasp-transformers", **parameters)
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert len(rows) == len(rows.drop_duplicates(["condition", "train_length", "seed"])) == 8
    assert set(rows["condition"]) == {"three-quarters", "three-fifths"}
    assert set(zip(rows["epochs"], rows["width"], rows["rate"], strict=True)) == {(2, 4, 0.001)}
    weights = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.safetensors")}
    assert [load_file(path)["query"].shape for path in weights] == [(1, 4, 4)] * 8
    run("crasp-transformers", **parameters)
    assert weights == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.safetensors")}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"changes": {"widht": 4}}, "there is no setting widht"),
        ({"changes": {"epochs": 0}}, "changes, epochs"),
        ({"only": ["majority", "parity"]}, "no condition is parity"),
        ({"table_seeds": 0}, "at least 1"),
        ({"device": "tpu"}, "unknown device"),
    ],
)
def test_the_transformers_refuse_what_they_cannot_do(run, parameters, message):
    with pytest.raises(InputError, match=message):
        run("crasp-transformers", **parameters)
