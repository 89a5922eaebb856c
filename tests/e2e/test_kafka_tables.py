"""Topics as streams and tables: every parser with a key and mapped columns, and the start order."""

import json
import signal
from collections.abc import Callable
from typing import Any

import pytest

from support.api import eventually, serve
from support.avro import datum, record
from support.broker import Broker, refusing_port
from support.protos import Protos
from support.runner import Runner
from support.specs import COPY_SQL, from_file, inserted, rows, to_stdout
from test_kafka import send, source

TRADES_SQL = """CREATE TABLE t (id INT, settled BOOLEAN, traded DATE, seen TIMESTAMP, price DOUBLE,
        rate REAL, volume BIGINT, venue VARCHAR, opens TIME);
    CREATE VIEW v AS SELECT * FROM t;"""
# For each column: its field, that field's type in Avro and Protobuf, its value, and a date format.
FIELDS = {
    "id": ("f0", "int", "int32", 0, None),
    "settled": ("f1", "boolean", "bool", True, None),
    "traded": ("f2", "string", "string", "03/04/2024", "dd/MM/yyyy"),
    "seen": ("f3", "long", "int64", 1712102400500, "POSIXMILLIS"),
    "price": ("f4", "double", "double", 1.25, None),
    "rate": ("f5", "float", "float", 0.5, None),
    "volume": ("f6", "long", "int64", 1 << 40, None),
    "venue": ("f7", "string", "string", "", None),
    "opens": ("f8", "string", "string", "09.30.15", "HH.mm.ss"),
}
TRADE = {
    "settled": True,
    "traded": "2024-04-03",
    "seen": "2024-04-03 00:00:00.500",
    "price": 1.25,
    "rate": 0.5,
    "volume": 1 << 40,
    "opens": "09:30:15",
}

Fields = dict[str, Any]
# A format's options, how a column names its field, and what makes a message.
Parser = tuple[dict[str, Any], Callable[[str], dict[str, Any]], Callable[[Fields], bytes | str]]


def make_parser(frun: Runner, name: str) -> Parser:
    if name == "json":
        return {}, lambda f: {"path": f"$.trade.{f}"}, lambda fields: json.dumps({"trade": fields})
    if name == "xml":
        return (
            {},
            lambda f: {"path": f"@{f}"},
            lambda fields: "<trade " + " ".join(f'{f}="{v}"' for f, v in fields.items()) + "/>",
        )
    if name == "csv":
        return (
            {"delimiter": ";", "quote": "'", "headers": True},
            lambda f: {"index": int(f[1:])},
            lambda fields: ";".join(fields) + "\n" + ";".join(f"'{v}'" for v in fields.values()),
        )
    if name == "avro":
        schema = record(**{field[0]: field[1] for field in FIELDS.values()})
        options = {"schema": json.dumps(schema), "skip_schema_id": True}
        return options, lambda f: {"source": f}, lambda fields: datum(schema, fields)
    members = "".join(f"{f[2]} {f[0]} = {i + 1};" for i, f in enumerate(FIELDS.values()))
    protos = Protos(frun.write("trade.proto", f'syntax = "proto3"; message Trade {{{members}}}'))
    return (
        {"descriptor_file": str(protos.descriptor_file), "type_name": "Trade"},
        lambda f: {"source": f},
        lambda fields: protos["Trade"](**fields).SerializeToString(),
    )


@pytest.mark.parametrize("name", ["json", "xml", "csv", "avro", "protobuf"])
def test_every_parser_feeds_a_table(frun: Runner, kafka: Broker, name: str) -> None:
    options, locate, encode = make_parser(frun, name)
    columns = [
        {"target": column, **locate(field[0]), "date_format": field[4]}
        for column, field in FIELDS.items()
    ]
    topic = kafka.create_topic()
    values = {field[0]: field[3] for field in FIELDS.values()}
    trades = [(1, "old"), (2, "deleted"), (1, "a;b"), (3, "last")]
    kafka.produce(topic, [encode({**values, "f0": id, "f7": venue}) for id, venue in trades])
    kafka.produce(topic, [None], key="2")
    table = {
        "table": "t",
        "input_type": "table",
        "key": ["id"],
        "transport": source(kafka.address, topic),
        "format": {"name": name, "config": {**options, "columns": columns}},
    }
    assert frun.run({"sql": TRADES_SQL, "connectors": [table]}, "--final").records == [
        {"id": 1, "venue": "a;b", **TRADE},
        {"id": 3, "venue": "last", **TRADE},
    ]


def test_a_global_table_is_loaded_whole_before_a_stream(frun: Runner, kafka: Broker) -> None:
    known, events = kafka.create_topic(partitions=3), kafka.create_topic()
    send(kafka, known, range(200), partition=0)
    send(kafka, known, range(200, 400), partition=2)
    send(kafka, events, [199, 399])
    sql = """CREATE TABLE g (n BIGINT); CREATE TABLE t (n BIGINT);
        CREATE VIEW v AS SELECT g.n FROM t LEFT JOIN g ON t.n = g.n;"""
    table = {"input_type": "global_table", "key": "n", "max_batch_size": 7}
    connectors = [
        {"table": "t", "transport": source(kafka.address, events, {"from_beginning": True})},
        {"table": "g", "transport": source(kafka.address, known), **table},
        to_stdout("v"),
    ]
    run = frun.start({"sql": sql, "connectors": connectors})
    assert inserted(run.wait_for_lines(2)) == [199, 399]


def test_latest_is_settled_while_an_input_waits(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, [1])
    frun.write("old.json", rows([2]))
    live = {"table": "t", "transport": source(kafka.address, topic), "start_after": "old"}
    old = from_file("t", "old.json", labels="old")
    server = serve(frun, COPY_SQL, connectors=[live, {**old, "paused": True}])

    def token() -> str:
        return str(server.get("tables/t/connectors/kafka_input/completion_token").json["token"])

    # It counts the input's chunks, the first of which says where it starts.
    eventually(lambda: not token().endswith(".0"))
    eventually(lambda: server.get("completion_status", token=token()).json["status"] == "complete")
    send(kafka, topic, [3])
    server.process.stop(signal.SIGKILL, code=None)
    send(kafka, topic, [4])
    server = serve(frun, COPY_SQL, "--print", "v", connectors=[live, old])
    assert inserted(server.process.wait_for_lines(3)) == [2, 3, 4]


def test_an_application_topic_must_be_reached(frun: Runner) -> None:
    with refusing_port() as port:
        topic = {"table": "t", "transport": source(f"127.0.0.1:{port}", "t")}
        spec = {"sql": COPY_SQL, "connectors": [{**topic, "priority": "application"}]}
        assert "priority: application" in frun.run(spec, code=1).stderr
