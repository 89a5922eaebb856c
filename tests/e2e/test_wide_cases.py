"""The cases of the benchmark suite `wide` equal DuckDB, also after deletes and upserts."""

import pytest

from benchmark.wide import queries, runs
from benchmark.wide.cases import CASES
from benchmark.wide.tables import Scale
from benchmark.wide.transports import section as transports
from benchmark.wide.transports.trial import Servers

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


@pytest.fixture(scope="module")
def servers():
    with Servers() as servers:
        yield servers


@pytest.mark.parametrize("name", transports.CASES)
def test_a_transport_carries_every_row(name, scale, servers):
    transports.time_once(transports.CASES[name].ours, scale, servers)
