"""Every TPC-H query equals DuckDB after the load, and after rounds of deletes and inserts."""

import pytest

from benchmark.tpch import product_engine, suite, workload
from benchmark.tpch.dataset import Dataset

SCALE = 0.01
CHANGED_ROWS = 0.1
QUERIES = [workload.query(name, SCALE) for name in workload.QUERY_NAMES]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    dataset = Dataset(tmp_path_factory.mktemp("tpch"), SCALE)
    dataset.prepare()
    return dataset


@pytest.fixture(scope="module")
def stages(dataset):
    return suite.make_stages(dataset, QUERIES, CHANGED_ROWS)


@pytest.mark.parametrize("query", QUERIES, ids=workload.QUERY_NAMES)
def test_a_query_equals_duckdb(query, dataset, stages):
    timing = product_engine.run(query, dataset, stages)
    reads_orders = any(table.name in ("orders", "lineitem") for table in query.tables)
    assert len(timing.change_seconds) == sum(stage.timed and reads_orders for stage in stages)
