"""The queries of the benchmark suite `wide` equal DuckDB, also after deletes and upserts."""

import pytest

from benchmark.wide import queries, runs
from benchmark.wide.cases import CASES
from benchmark.wide.tables import Scale

ROWS = 10_000


@pytest.fixture(scope="module")
def scale(tmp_path_factory):
    return Scale(ROWS, tmp_path_factory.mktemp("wide"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_equals_duckdb(case, scale):
    inputs = runs.Inputs(case, scale)
    runs.check(inputs, inputs)
    for kind in queries.kinds_of_change(case):
        queries.check_changes(case, kind, scale)
