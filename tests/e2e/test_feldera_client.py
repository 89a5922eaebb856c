"""Feldera's own Python package, unmodified, against a running pipeline."""

import signal
from decimal import Decimal

import pandas as pd
import pytest
from feldera import FelderaClient, Pipeline
from feldera.enums import CheckpointStatus, PipelineStatus, TransactionStatus
from feldera.rest.errors import FelderaAPIError

from support.api import NAME, Server, eventually, order, serve
from support.runner import TIMEOUT_SECS, Runner
from support.specs import from_file, json_lines, transport


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("no_proxy", "*")


def connect(server: Server, **options: str) -> Pipeline:
    return Pipeline.get(NAME, FelderaClient(server.url, timeout=TIMEOUT_SECS, **options))


def test_get_input_json_listen_query_and_execute(frun: Runner) -> None:
    pipeline = connect(
        serve(frun, env={"FELDERA_RUN_TOKEN": "a-long-token"}), api_key="a-long-token"
    )
    assert pipeline.status() == PipelineStatus.RUNNING
    assert [table.name for table in pipeline.tables()] == ["orders"]
    assert [(v.name, v.materialized) for v in pipeline.views()] == [
        ("totals", True),
        ("large", False),
    ]

    listener = pipeline.listen("totals")
    pipeline.input_json("orders", [order(1), order(2, "Bergen", 5)])
    token = pipeline.input_json("orders", {"delete": order(1)}, update_format="insert_delete")
    listener.wait_for_token(token, TIMEOUT_SECS)
    assert listener.to_dict() == [
        {"city": "Bergen", "total": 5, "insert_delete": 1},
        {"city": "Oslo", "total": 10, "insert_delete": 1},
        {"city": "Oslo", "total": 10, "insert_delete": -1},
    ]

    pipeline.execute("INSERT INTO orders VALUES (3, 'Bergen', 7), (4, NULL, 1)", wait=True)
    assert list(pipeline.query("SELECT * FROM totals ORDER BY total")) == [
        {"city": None, "total": 1},
        {"city": "Bergen", "total": 12},
    ]
    assert any("Bergen" in line for line in pipeline.query_tabular("SELECT * FROM totals"))

    with pytest.raises(FelderaAPIError, match="ParseErrors"):
        pipeline.input_json("orders", {"id": "five"})
    with pytest.raises(FelderaAPIError, match="nowhere"):
        pipeline.execute("SELECT * FROM nowhere")
    with pytest.raises(FelderaAPIError, match="other not found"):
        Pipeline.get("other", pipeline.client)


# The package calls pandas in a way that pandas has deprecated.
@pytest.mark.filterwarnings("ignore:'epoch' date format")
def test_input_pandas_comes_back_with_its_types(frun: Runner) -> None:
    sql = """
        CREATE TABLE t (n BIGINT, x DOUBLE, s VARCHAR, b BOOLEAN, ts TIMESTAMP, d DECIMAL(9, 2));
        CREATE VIEW "Copy" AS SELECT * FROM t;"""
    pipeline = connect(serve(frun, sql))
    numbers = range(2500)
    frame = pd.DataFrame(
        {
            "n": numbers,
            "x": [n / 4 for n in numbers],
            "s": [f'é"{n}\n' for n in numbers],
            "b": [n % 2 == 0 for n in numbers],
            "ts": pd.date_range("2024-02-25 12:12:33", periods=len(numbers), freq="1500ms"),
            "d": [Decimal(n) / 100 for n in numbers],
        }
    )
    listener = pipeline.listen("Copy")
    listener.wait_for_token(pipeline.input_pandas("t", frame), TIMEOUT_SECS)
    assert listener.to_dict() == frame.assign(insert_delete=1).to_dict(orient="records")


def test_stats_wait_for_completion_pause_and_resume(frun: Runner) -> None:
    frun.write("orders.json", json_lines(map(order, range(100))))
    connectors = [
        from_file("orders", "orders.json", name="file", paused=True),
        {"view": "totals", "name": "out", "transport": transport("file_output", path="out.json")},
    ]
    pipeline = connect(serve(frun, connectors=connectors))
    assert not pipeline.is_complete()
    pipeline.start_input_connector("orders", "file")
    pipeline.wait_for_completion(timeout_s=TIMEOUT_SECS)
    assert (frun.folder / "out.json").read_text() == '{"insert":{"city":"Oslo","total":1000}}\n'

    stats = pipeline.stats()
    totals = stats.global_metrics
    assert totals.state == PipelineStatus.RUNNING
    assert totals.total_input_records == totals.total_completed_records == 100
    assert totals.rss_bytes > 0
    assert [(i.metrics.total_records, i.metrics.end_of_input) for i in stats.inputs] == [
        (100, True)
    ]
    assert pipeline.output_connector_stats("totals", "out").metrics.transmitted_records == 1
    assert "records_processed_total" in pipeline.client.get_pipeline_metrics(NAME)

    pipeline.pause()
    assert pipeline.status() == PipelineStatus.PAUSED
    pipeline.input_json("orders", order(100), force=True)
    pipeline.resume()
    assert pipeline.status() == PipelineStatus.RUNNING
    assert list(pipeline.query("SELECT total FROM totals")) == [{"total": 1010}]


def test_transactions_checkpoint_and_stop(frun: Runner) -> None:
    server = serve(frun)
    pipeline = connect(server)
    number = pipeline.start_transaction()
    pipeline.input_json("orders", order(1), wait=False)
    assert pipeline.transaction_status() == TransactionStatus.TransactionInProgress
    pipeline.commit_transaction(number, poll_interval_s=0.01)
    assert pipeline.transaction_id() is None

    checkpoint = pipeline.checkpoint(wait=True, timeout_s=TIMEOUT_SECS)
    assert pipeline.checkpoint_status(checkpoint) == CheckpointStatus.Success
    listener = pipeline.listen("totals")
    pipeline.stop(force=False, timeout_s=TIMEOUT_SECS)
    assert pipeline.status() == PipelineStatus.STOPPED
    eventually(lambda: listener.ended)
    # A signal spares the wait for further requests.
    server.process.stop(signal.SIGTERM)

    assert list(connect(serve(frun)).query("SELECT * FROM orders")) == [order(1)]
