"""The rows of the benchmarks' table."""

import pytest

from lengen_book.experiments.benchmarks import proving, published, tasks
from lengen_core.errors import InputError


def test_a_case_gives_a_row_and_weights_for_each_seed():
    (case,) = proving.cases(["other/S3"], ["gru"], 2, {"hidden": 24, "restarts": 0})
    made = proving.proved(**case, keep_weights=True)
    assert [(row["hidden"], row["verdict"]) for row in made.rows] == [(24, "proved")] * 2
    assert len(made.files) == 2 and set(published.DELETANG.index) <= set(tasks.TASKS)
    with pytest.raises(InputError, match="did you mean hidden"):
        proving.cases(["other/S3"], ["gru"], 2, {"hiden": 24})
