"""The attributes of outputs: buffers, snapshots, and updates by key."""

import json
import random
import signal
from collections import Counter
from typing import Any

import pytest

from support.api import SHOP_SQL, Server, eventually, order, serve
from support.avro import json_format
from support.broker import Broker
from support.redis_server import RedisServer
from support.runner import Runner
from support.specs import COPY_SQL, from_file, inserted, json_lines, rows, to_stdout, transport
from support.web import Certificate
from test_kafka import sink

COUNT_SQL = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT COUNT(*) AS n FROM t;"
STORED_SQL = "CREATE TABLE t (n BIGINT); CREATE MATERIALIZED VIEW v AS SELECT n FROM t;"
BUFFERED = {"enable_output_buffer": True}
KEPT = ("--once", "--state-dir", "state")


def to_file(view: str, path: str = "out", **attributes: Any) -> dict[str, Any]:
    return {"view": view, "transport": transport("file_output", path=path), **attributes}


def written(frun: Runner, path: str = "out") -> list[Any]:
    text = (frun.folder / path).read_text()
    return [json.loads(line) for line in text[: text.rfind("\n") + 1].splitlines()]


def total(kind: str, amount: int) -> dict[str, Any]:
    return {kind: {"city": "Oslo", "total": amount}}


def kill(server: Server) -> None:
    server.process.stop(signal.SIGKILL, code=None)


def checkpoint(server: Server) -> None:
    number = server.post("checkpoint").json["checkpoint_sequence_number"]
    eventually(lambda: server.get("checkpoint_status").json["success"] == number)


def is_complete(server: Server, token: str) -> bool:
    return bool(server.get("completion_status", token=token).json["status"] == "complete")


def test_a_buffer_writes_only_the_net_change(frun: Runner) -> None:
    frun.write("in.json", rows(range(5)))
    outputs = [to_file("v", **BUFFERED), to_file("v", "plain", max_queued_records=1)]
    source = from_file("t", "in.json", max_batch_size=1)
    frun.run({"sql": COUNT_SQL, "connectors": [source, *outputs]}, "--once")
    assert written(frun) == [{"insert": {"n": 5}}]
    assert len(written(frun, "plain")) == 9


def test_a_buffer_keeps_the_order_of_an_append_only_view(frun: Runner) -> None:
    numbers = random.Random(1).choices(range(50), k=5000)
    frun.write("in.json", rows(numbers))
    source = from_file("t", "in.json", max_batch_size=700)
    output = to_stdout("v", **BUFFERED, max_output_buffer_size_records=3000)
    result = frun.run({"sql": COPY_SQL, "connectors": [source, output]}, "--once", "--workers=3")
    assert inserted(result.lines) == numbers


def test_a_buffer_is_written_when_full_and_at_a_stop(frun: Runner) -> None:
    output = to_file("large", name="out", **BUFFERED, max_output_buffer_size_records=3)
    server = serve(frun, connectors=[output])
    token = server.push("orders", order(2, amount=200), order(9, amount=200)).json["token"]
    server.push("orders", order(9, amount=1), order(1, amount=200))
    metrics = server.get("views/large/connectors/out/stats").json["metrics"]
    assert (metrics["buffered_records"], metrics["transmitted_records"]) == (2, 0)
    assert not is_complete(server, token)
    server.push("orders", order(3, amount=200))
    eventually(lambda: is_complete(server, token))
    assert written(frun) == [{"insert": {"id": number}} for number in [1, 2, 3]]
    server.push("orders", order(4, amount=200))
    server.process.stop()
    assert written(frun)[3:] == [{"insert": {"id": 4}}]


def test_a_buffer_is_written_in_time_without_further_input(frun: Runner) -> None:
    output = to_file("totals", **BUFFERED, max_output_buffer_time_millis=50)
    server = serve(frun, connectors=[output])
    for count in [1, 3]:
        server.push("orders", order(count))
        eventually(lambda count=count: len(written(frun)) == count)


@pytest.mark.parametrize("snapshot", [False, True])
@pytest.mark.parametrize("later", [BUFFERED, {}], ids=["buffered", "unbuffered"])
def test_a_buffer_survives_a_crash(frun: Runner, snapshot: bool, later: Any) -> None:
    server = serve(frun, connectors=[to_file("totals")], workers=1)
    token = server.push("orders", order(1)).json["token"]
    eventually(lambda: is_complete(server, token))
    kill(server)
    server = serve(frun, connectors=[to_file("totals", **BUFFERED)], workers=2)
    server.push("orders", order(2))
    if snapshot:
        checkpoint(server)
    server.push("orders", order(3))
    kill(server)
    assert written(frun) == [total("insert", 10)]
    serve(frun, connectors=[to_file("totals", **later)], workers=3).process.stop()
    assert written(frun) == [total("insert", 10), total("delete", 10), total("insert", 30)]


def test_a_replay_writes_buffers_where_the_first_run_did(frun: Runner) -> None:
    output = to_file("totals", **BUFFERED, max_output_buffer_time_millis=20)
    before: list[Any] = []
    for number in range(4):
        server = serve(frun, connectors=[output], snapshot_interval="30ms" if number % 2 else "1h")
        for i in range(30):
            server.push("orders", order(number * 30 + i))
        kill(server)
        assert written(frun)[: len(before)] == before
        before = written(frun)
    serve(frun, connectors=[output]).process.stop()
    net: Counter[int] = Counter()
    for ((kind, row),) in (change.items() for change in written(frun)):
        net[row["total"]] += 1 if kind == "insert" else -1
    assert {amount: count for amount, count in net.items() if count} == {1200: 1}


def test_a_held_order_survives_a_snapshot_on_other_workers(frun: Runner) -> None:
    numbers = random.Random(2).choices(range(50), k=9000)
    frun.write("in.json", rows(numbers))
    for paused, workers in [(True, 2), (True, 1), (False, 3)]:
        connectors = [from_file("t", "in.json", max_batch_size=700), to_file("v", paused=paused)]
        frun.run({"sql": COPY_SQL, "connectors": connectors}, *KEPT, f"--workers={workers}")
        assert written(frun) == [{"insert": {"n": number}} for number in numbers if not paused]


def test_a_paused_output_misses_nothing_through_stops_and_crashes(frun: Runner) -> None:
    outputs = [to_file("totals", name="out", paused=True)]
    for number, ending in enumerate([signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]):
        server = serve(frun, connectors=outputs)
        token = server.push("orders", order(number)).json["token"]
        assert server.get("views/totals/connectors/out/stats").json["paused"]
        assert not is_complete(server, token)
        server.process.stop(ending, code=None)
    server = serve(frun, connectors=outputs)
    server.post("views/totals/connectors/out/start")
    eventually(lambda: is_complete(server, token))
    assert written(frun) == [total("insert", 30)]

    server.post("views/totals/connectors/out/pause")
    server.push("orders", order(3))
    server.push("orders", order(4))
    kill(server)
    serve(frun, connectors=[to_file("totals", name="out")]).process.stop()
    assert written(frun)[1:] == [total("delete", 30), total("insert", 50)]


def test_only_an_output_with_a_buffer_can_be_paused(frun: Runner) -> None:
    held = to_file("totals", name="held", **BUFFERED, max_output_buffer_time_millis=0)
    server = serve(frun, SHOP_SQL, "--no-state", connectors=[held, to_file("large", "plain")])
    refusal = server.post("views/large/connectors/file_output/pause", status=409)
    assert "enable_output_buffer" in refusal.text
    server.post("views/large/connectors/held/pause", status=404)
    server.post("views/totals/connectors/held/pause")
    server.push("orders", order(1))
    assert "held is still paused" in server.process.stop(code=1).stderr
    assert written(frun) == []


@pytest.mark.parametrize("flag", ["--once", "--final"])
def test_a_paused_output_that_nothing_can_start_is_not_opened(frun: Runner, flag: str) -> None:
    frun.write("in.json", rows([1]))
    frun.write("out", "kept")
    connectors = [from_file("t", "in.json"), to_file("v", paused=True), to_stdout("v")]
    result = frun.run({"sql": COPY_SQL, "connectors": connectors}, flag)
    assert "v.file_output is paused" in result.stderr
    assert (len(result.lines), (frun.folder / "out").read_text()) == (1, "kept")


@pytest.mark.parametrize("attributes", [{}, BUFFERED], ids=["plain", "buffered"])
def test_a_snapshot_is_sent_once(frun: Runner, attributes: Any) -> None:
    first = to_file("totals", "first", name="first")
    server = serve(frun, connectors=[first])
    server.push("orders", order(1))
    checkpoint(server)
    server.push("orders", order(2))
    kill(server)

    added = to_file("totals", send_snapshot=True, **attributes)
    for _ in range(2):
        server = serve(frun, connectors=[first, added])
        eventually(lambda: written(frun) or attributes)
        kill(server)
    serve(frun, connectors=[first, added]).process.stop()
    assert written(frun) == [total("insert", 20)]
    server = serve(frun, connectors=[first, added])
    server.push("orders", order(3))
    server.process.stop()
    assert written(frun)[1:] == [total("delete", 20), total("insert", 30)]
    assert len(written(frun, "first")) == 5


def test_a_snapshot_outlasts_a_run_that_took_no_step(frun: Runner) -> None:
    server = serve(frun)
    server.push("orders", order(1))
    server.post("start_transaction")
    server.push("orders", order(2))
    kill(server)
    added = [to_file("totals", send_snapshot=True)]
    kill(serve(frun, connectors=added))
    server = serve(frun, connectors=added)
    assert written(frun) == []
    server.post("commit_transaction")
    server.process.stop()
    assert written(frun) == [total("insert", 20)]


def test_a_changed_output_starts_anew_only_with_send_snapshot(frun: Runner) -> None:
    def run(*outputs: Any, **options: Any) -> Any:
        spec = {"sql": STORED_SQL, "connectors": [from_file("t", "in.json"), *outputs]}
        return frun.run(spec, *KEPT, **options)

    frun.write("in.json", rows([1, 1, 2]))
    run(to_file("v"))
    assert "send_snapshot: true" in run(to_file("v"), to_file("v", "more"), code=2).stderr
    csv = {"name": "csv", "config": {"headers": True, "weights": False}}
    assert "has changed" in run(to_file("v", format=csv), code=2).stderr
    outputs = [to_file("v", format=csv, send_snapshot=True), to_stdout("v", send_snapshot=True)]
    assert sorted(inserted(run(*outputs).lines)) == [1, 1, 2]
    assert run(*outputs).lines == []
    header, *lines = (frun.folder / "out").read_text().split()
    assert (header, sorted(lines)) == ("n", ["1", "1", "2"])


@pytest.mark.parametrize(("index", "prefix", "key"), [("by_x", "", "a"), ("by_k", "new:", "new:1")])
def test_an_output_whose_keys_change_is_a_changed_output(
    frun: Runner, certificate: Certificate, index: str, prefix: str, key: str
) -> None:
    sql = """CREATE TABLE t (k INT, x VARCHAR); CREATE MATERIALIZED VIEW v AS SELECT * FROM t;
        CREATE INDEX by_k ON v (k); CREATE INDEX by_x ON v (x);"""
    frun.write("in.json", json_lines([{"k": 1, "x": "a"}]))
    with RedisServer(frun.folder, certificate) as redis:

        def run(index: str, prefix: str, code: int = 0, **attributes: Any) -> str:
            output = {"view": "v", "index": index, "transport": redis.output(key_prefix=prefix)}
            connectors = [from_file("t", "in.json"), {**output, **attributes}]
            return frun.run({"sql": sql, "connectors": connectors}, *KEPT, code=code).stderr

        run("by_k", "")
        assert "has changed" in run(index, prefix, code=2)
        run(index, prefix, send_snapshot=True)
        assert set(redis.contents()) == {"1", key}


def test_the_first_output_of_a_view_that_ran_lacks_nothing(frun: Runner) -> None:
    server = serve(frun)
    server.push("orders", order(1, amount=200))
    server.process.stop()
    with pytest.raises(AssertionError, match='would lack the changes that view "large"'):
        serve(frun, connectors=[to_file("large")])
    serve(frun, connectors=[to_file("totals")]).process.stop()
    assert written(frun) == [total("insert", 200)]


def upserting(kafka: Broker, topic: str, table: str, batch: int) -> dict[str, Any]:
    output = {"view": "v", "index": "by_k", "transport": sink(kafka.address, topic)}
    return {
        "sql": f"{table} CREATE VIEW v AS SELECT k, x FROM t; CREATE INDEX by_k ON v (k);",
        "connectors": [
            from_file("t", "in.json", max_batch_size=batch),
            {**output, "format": json_format(update_format="raw")},
        ],
    }


# The first puts a key across the end of a batch of a sorted step; the second is not sorted.
@pytest.mark.parametrize("keys", [1500, 6000])
def test_a_key_gets_one_change_in_steps_of_any_size(frun: Runner, kafka: Broker, keys: int) -> None:
    old = [{"k": k, "x": f"a string that is not inline {k}"} for k in range(keys)]
    new = [{**row, "x": row["x"].upper()} for row in old[1:]]
    changes = [*({"insert": row} for row in old + new), {"delete": {"k": 0}}]
    frun.write("in.json", json_lines(changes))
    topic = kafka.create_topic()
    table = "CREATE TABLE t (k INT NOT NULL PRIMARY KEY, x VARCHAR);"
    frun.run(upserting(kafka, topic, table, keys), "--once", "--workers=2")
    second_step = kafka.consume(topic)[keys:]
    second_step.sort(key=lambda message: json.loads(message.key())["k"])
    assert [json.loads(message.value() or "null") for message in second_step] == [None, *new]


def test_two_rows_of_a_key_stop_an_output_of_updates(frun: Runner, kafka: Broker) -> None:
    frun.write("in.json", json_lines({"insert": {"k": 7, "x": x}} for x in "ab"))
    topic = kafka.create_topic()
    spec = upserting(kafka, topic, "CREATE TABLE t (k INT, x VARCHAR);", 2)
    assert 'view "v" has two rows with the key k = 7' in frun.run(spec, "--once", code=1).stderr
    assert kafka.consume(topic) == []


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"send_snapshot": True}, "CREATE MATERIALIZED VIEW"),
        ({"max_output_buffer_time_millis": 1}, "add enable_output_buffer: true"),
        ({**BUFFERED, "max_output_buffer_size_records": 0}, "at least 1"),
        ({"start_after": "a"}, "only an input takes it"),
    ],
)
def test_check_refuses_a_bad_attribute(frun: Runner, attributes: Any, message: str) -> None:
    spec = frun.spec({"sql": COPY_SQL, "connectors": [to_stdout("v", **attributes)]})
    assert message in frun.command("check", spec, code=2).stderr
