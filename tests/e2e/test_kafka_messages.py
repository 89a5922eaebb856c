"""Keys, headers, timestamps and tombstones, from Kafka through SQL and back."""

import json
import signal
from collections.abc import Iterable
from typing import Any

import pytest
from confluent_kafka import Message

from support.avro import avro, copying, datum, json_format, record
from support.broker import Broker
from support.protos import Protos
from support.registry import Registry
from support.runner import REPOSITORY, TIMEOUT_SECS, Runner
from support.specs import STDIN, copy_spec, inserted, json_lines, rows
from test_avro_registry import framed
from test_kafka import send, sink, source
from test_protobuf import serialize

FORWARDER = REPOSITORY / "configs/topic-forwarder/pipeline.yaml"
INCLUDE_ALL = {
    f"include_{part}": True
    for part in ("topic", "partition", "offset", "timestamp", "key", "headers")
}
NEW_YEAR = 1704067200000
PEOPLE = "id INT NOT NULL PRIMARY KEY, name VARCHAR"

Json = dict[str, Any]


def topic_with(kafka: Broker, messages: Iterable[Json], partitions: int = 1) -> str:
    """Each message has the arguments of Producer.produce."""
    topic = kafka.create_topic(partitions=partitions, config={"retention.ms": "-1"})
    producer = kafka.producer()
    for message in messages:
        producer.produce(topic, **message)
    assert producer.flush(TIMEOUT_SECS) == 0
    return topic


def meta(column: str, kind: str, field: str | None = None) -> str:
    member = f"CONNECTOR_METADATA()['{field or 'kafka_' + column}']"
    return f'"{column}" {kind} DEFAULT CAST({member} AS {kind.removesuffix(" NOT NULL")})'


def reading(
    kafka: Broker, topic: str, columns: str, form: Json | None = None, **attributes: Any
) -> Json:
    config = attributes.pop("config", INCLUDE_ALL)
    spec = copying(columns, form or json_format(), source=source(kafka.address, topic, config))
    spec["connectors"][0].update(attributes)
    return spec


def parts(message: Message) -> tuple[Any, ...]:
    return message.key(), message.value(), message.headers() or [], message.timestamp()[1]


def test_every_member_of_the_metadata(frun: Runner, kafka: Broker) -> None:
    headers = [("b", b"\0\1"), ("a", None), ("b", b"last")]
    messages = [
        {"value": '{"n":1} {"n":2,"offset":9}', "key": "k", "headers": headers, "partition": 1},
        {"value": '{"n":3}', "partition": 1},
    ]
    topic = topic_with(kafka, [{**m, "timestamp": NEW_YEAR + 5} for m in messages], 2)
    columns = [
        meta("topic", "VARCHAR"),
        meta("partition", "VARCHAR"),
        meta("offset", "BIGINT NOT NULL"),
        meta("timestamp", "TIMESTAMP"),
        meta("key", "VARBINARY"),
        meta("headers", "MAP<VARCHAR, VARBINARY>"),
        meta("header_list", 'ROW(name VARCHAR, "value" VARBINARY) ARRAY'),
        meta("unknown", "INT"),
    ]
    spec = reading(kafka, topic, f"n INT, {', '.join(columns)}")
    common = {"topic": topic, "partition": "1", "timestamp": "2024-01-01 00:00:00.005"}
    first = common | {
        "key": list(b"k"),
        "headers": {"a": None, "b": list(b"last")},
        "header_list": [{"name": name, "value": value and list(value)} for name, value in headers],
        "unknown": None,
    }
    bare = {"key": None, "headers": {}, "header_list": [], "unknown": None}
    assert frun.run(spec, "--final").records == [
        first | {"n": 1, "offset": 0},
        first | {"n": 2, "offset": 9},
        common | bare | {"n": 3, "offset": 1},
    ]

    columns = ["n INT", "whole VARIANT DEFAULT CONNECTOR_METADATA()", meta("topic", "VARCHAR")]
    spec = reading(kafka, topic, ", ".join(columns), config={"include_offset": True})
    last = {"n": 3, "whole": {"kafka_offset": 1}, "topic": None}
    assert frun.run(spec, "--final").records[-1] == last


@pytest.mark.parametrize(
    ("form", "template"),
    [
        (json_format(update_format="raw"), '{{"text":"{}"}}'),
        ({"name": "csv", "config": {"flexible": True}}, "{}"),
        ({"name": "xml"}, "<r><text>{}</text></r>"),
        ({"name": "raw", "config": {"column_name": "text"}}, "{}"),
    ],
    ids=["json", "csv", "xml", "raw"],
)
def test_each_row_has_its_own_messages_metadata(
    frun: Runner, kafka: Broker, form: Json, template: str
) -> None:
    count = 5000
    messages = [{"value": template.format(f"m{n}"), "key": f"k{n}"} for n in range(count)]
    messages.insert(7, {"key": "tombstone"})
    columns = f"text VARCHAR, {meta('offset', 'BIGINT')}, {meta('key', 'VARBINARY')}"
    found = frun.run(reading(kafka, topic_with(kafka, messages), columns, form), "--final").records
    assert found == [
        {"text": f"m{n}", "offset": n + (n >= 7), "key": list(b"k%d" % n)} for n in range(count)
    ]


def test_a_member_that_is_not_included_gets_a_warning(frun: Runner) -> None:
    columns = f"{meta('offset', 'BIGINT')}, {meta('key', 'VARBINARY')}"
    topic = source("127.0.0.1:1", "unused", {"include_offset": True})
    errors = frun.command("check", frun.spec(copying(columns, json_format(), source=topic))).stderr
    assert 'column "key" reads kafka_key, which is NULL without `include_key: true`' in errors
    assert errors.count("which is NULL") == 1


def test_a_default_that_fails_rejects_only_its_record(frun: Runner, kafka: Broker) -> None:
    keys = ["1", "one", None, "4"]
    topic = topic_with(kafka, [{"value": rows([n]), "key": key} for n, key in enumerate(keys)])
    key = "CAST(BIN2UTF8(CAST(CONNECTOR_METADATA()['kafka_key'] AS VARBINARY)) AS INT)"
    spec = reading(kafka, topic, f"n INT, id INT NOT NULL PRIMARY KEY DEFAULT {key}")
    assert frun.run(spec, "--final", code=3).records == [{"n": 0, "id": 1}, {"n": 3, "id": 4}]
    failed, missing = frun.rejects()
    assert failed["position"] == "partition 0, offset 1"
    assert "its DEFAULT failed" in failed["reason"]
    assert "NOT NULL" in missing["reason"]


def test_metadata_and_tombstones_are_replayed_from_the_journal(frun: Runner, kafka: Broker) -> None:
    messages = [{"key": str(n), "value": json.dumps({"id": n})} for n in range(3)]
    topic = topic_with(kafka, [*messages, {"key": "1"}, {"key": "last", "value": '{"id":9}'}])
    columns = f"id INT NOT NULL PRIMARY KEY, {meta('key', 'VARBINARY')}"
    spec = reading(kafka, topic, columns, input_type="table")
    run = frun.start(spec, "--state-dir", "state")
    run.wait_for_stdout('"id":9')
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    frun.run(spec, "--once", "--state-dir", "state")
    for key in "019":
        kafka.produce(topic, [None], key=key)
    assert frun.run(spec, "--once", "--state-dir", "state").records == [
        {"delete": {"id": 0, "key": list(b"0")}},
        {"delete": {"id": 9, "key": list(b"last")}},
    ]


def test_a_tombstone_deletes_the_row_that_its_key_names(frun: Runner, kafka: Broker) -> None:
    people = [{"value": json.dumps({"id": n, "name": "old"})} for n in range(7)]
    keys = ["0", '{"ID": 1}', '{"schema": {}, "payload": {"id": 2}}', '{"payload": 3}', "4"]
    bad = [{"key": "five"}, {}, {"key": '{"other": 5}'}, {"key": b"\xff"}]
    again = {"value": '{"id":4,"name":"new"}'}
    topic = topic_with(kafka, [*people, *({"key": key} for key in keys), *bad, again])
    found = frun.run(reading(kafka, topic, PEOPLE, input_type="table"), "--final", code=3).records
    assert [(row["id"], row["name"]) for row in found] == [(4, "new"), (5, "old"), (6, "old")]
    causes = ["five", "has none", "key column", "UTF-8"]
    for reject, cause in zip(frun.rejects(), causes, strict=True):
        assert cause in reject["reason"]
    assert frun.rejects()[1]["position"] == "partition 0, offset 13"


def test_an_empty_message_is_rejected_at_its_own_offset(frun: Runner, kafka: Broker) -> None:
    topic = topic_with(kafka, [{"value": b'{"id":1}'}, {"key": b""}, {"value": b'{"id":2}'}])
    frun.run(reading(kafka, topic, PEOPLE, input_type="table"), "--once", code=3)
    assert [reject["position"] for reject in frun.rejects()] == ["partition 0, offset 1"]


def test_a_key_of_two_columns_is_a_json_object_in_any_format(frun: Runner, kafka: Broker) -> None:
    messages = [{"value": "1,a"}, {"value": "1,b"}, {"key": '{"id":1,"name":"a"}'}, {"key": "1"}]
    columns = "id INT, name VARCHAR, PRIMARY KEY (id, name)"
    spec = reading(kafka, topic_with(kafka, messages), columns, {"name": "csv"}, input_type="table")
    result = frun.run(spec, "--final", code=3)
    assert result.records == [{"id": 1, "name": "b"}]
    assert "a key of 2 columns" in result.stderr


def test_keys_in_avro_and_protobuf(frun: Runner, kafka: Broker) -> None:
    person, key = record("Person", id="int", name="string"), record("Key", id="int")
    text = "syntax = 'proto3'; message P {int32 id = 1; string name = 2;} message K {int32 id = 1;}"
    protos = Protos(frun.write("people.proto", text))
    with Registry() as registry:

        def in_avro(schema: Any, value: Any) -> bytes:
            return framed(registry.register("s", json.dumps(schema)), datum(schema, value))

        values = [{"value": in_avro(person, {"id": n, "name": "a"})} for n in range(4)]
        keys = [{"key": in_avro(key, {"id": 0})}, {"key": in_avro("long", 1)}, {"key": "2"}]
        columns = f"{PEOPLE}, {meta('schema', 'INT UNSIGNED', 'avro_schema_id')}"
        form = avro(registry_urls=[registry.url])
        spec = reading(kafka, topic_with(kafka, values + keys), columns, form, input_type="table")
        schema_id = int.from_bytes(values[0]["value"][1:5])
        assert frun.run(spec, "--final").records == [{"id": 3, "name": "a", "schema": schema_id}]

        values = [{"value": serialize(registry, protos["P"](id=n, name="p"))} for n in range(2)]
        keys = [{"key": serialize(registry, protos["K"](id=1), "keys")}]
        form = {"name": "protobuf", "config": {"registry_urls": [registry.url], "type_name": "P"}}
        spec = reading(kafka, topic_with(kafka, values + keys), PEOPLE, form, input_type="table")
        assert frun.run(spec, "--final").records == [{"id": 0, "name": "p"}]


def test_keys_headers_and_timestamps_from_columns(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic(config={"retention.ms": "-1"})
    named = {"key_column": "id", "headers_column": "tags", "timestamp_column": "sent"}
    output = sink(kafka.address, topic, {**named, "headers": [{"key": "by", "value": "us"}]})
    columns = "id INT, tags MAP<VARCHAR, VARCHAR>, sent TIMESTAMP"
    plain = json_format(update_format="raw")
    spec = copying(columns, plain, plain, sink=output)
    given = [{"id": 7, "sent": "2024-01-01 00:00:00"}, {"id": None, "sent": None}]
    frun.run(spec, stdin=json_lines([given[0] | {"tags": {"a": "", "b": None}}, given[1]]))
    first, second = kafka.consume(topic)
    assert [json.loads(message.value()) for message in (first, second)] == given
    assert (first.key(), first.timestamp()[1]) == (b"7", NEW_YEAR)
    assert first.headers() == [("by", b"us"), ("a", b""), ("b", None)]
    assert (second.key(), second.headers()) == (None, [("by", b"us")])
    assert second.timestamp()[1] > NEW_YEAR
    assert "before 1970" in frun.run(spec, stdin='{"sent":"1960-01-01 00:00:00"}', code=1).stderr


@pytest.mark.parametrize(
    ("config", "index", "fault"),
    [
        ({"key_column": "nmae"}, None, "no such column"),
        ({"timestamp_column": "name"}, None, "must be a TIMESTAMP"),
        ({"headers_column": "name"}, None, "must be a MAP"),
        ({"key_column": "name"}, "id", "the one column of the `index`"),
        ({}, None, "has an `index`"),
    ],
)
def test_columns_that_do_not_fit(frun: Runner, config: Json, index: str | None, fault: str) -> None:
    output = sink("127.0.0.1:1", "unused", config)
    spec = copying(
        PEOPLE, json_format(), json_format(update_format="raw"), sink=output, index=index
    )
    assert fault in frun.command("check", frun.spec(spec), code=2).stderr


def test_upserts_give_a_key_one_message_a_step(frun: Runner, kafka: Broker) -> None:
    count = 6000
    topic, bare = kafka.create_topic(partitions=3), kafka.create_topic()
    plain = json_format(update_format="raw")
    spec = copying(PEOPLE, json_format(), plain, sink=sink(kafka.address, topic), index="id")
    spec["connectors"][0]["transport"] = {"name": "file_input", "config": {"path": "in.json"}}
    spec["connectors"][0]["max_batch_size"] = count
    names = {"name": "raw", "config": {"column_name": "name"}}
    by_column = sink(kafka.address, bare, {"key_column": "id"})
    spec["connectors"].append({**spec["connectors"][1], "transport": by_column, "format": names})
    old = [{"insert": {"id": n, "name": "old"}} for n in range(count)]
    new = [
        {"insert": {"id": n, "name": ""}} if n % 2 else {"delete": {"id": n}} for n in range(count)
    ]
    frun.write("in.json", json_lines(old + new))
    frun.run(spec, "--once")

    def histories(name: str) -> dict[bytes, list[bytes | None]]:
        found: dict[bytes, list[bytes | None]] = {}
        for message in kafka.consume(name):
            found.setdefault(message.key(), []).append(message.value())
        return found

    def row(n: int, name: bytes) -> bytes:
        return b'{"id":%d,"name":"%s"}\n' % (n, name)

    assert histories(topic) == {
        b'{"id":%d}' % n: [row(n, b"old"), row(n, b"") if n % 2 else None] for n in range(count)
    }
    assert histories(bare) == {b"%d" % n: [b"old", b"" if n % 2 else None] for n in range(count)}
    again = frun.run(reading(kafka, topic, PEOPLE, input_type="table"), "--final").records
    assert again == [{"id": n, "name": ""} for n in range(1, count, 2)]


def test_the_forwarder_keeps_everything(frun: Runner, kafka: Broker) -> None:
    headers = [("z", b"1"), ("a", None), ("z", b"\0\1"), ("", b"")]
    odd = [
        {"key": b"\xff\0", "value": b"\xef\xbb\xbf\0\n", "headers": headers},
        {"key": b"gone", "headers": headers[:1]},
        {"key": b"", "value": b""},
        {"value": b""},
        {},
        {"value": b"x" * 900_000},
    ]
    usual = [{"key": b"%d" % (n % 7), "value": b"%d" % n} for n in range(6000)]
    messages = [
        {**message, "partition": n % 3, "timestamp": NEW_YEAR + n}
        for n, message in enumerate(odd * 2 + usual)
    ]
    first = topic_with(kafka, messages, partitions=3)
    sent = kafka.consume(first)
    for partitions, codec, flags in [(3, "zstd", ["--once"]), (2, "none", [])]:
        second = kafka.create_topic(partitions=partitions, config={"retention.ms": "-1"})
        environment = {
            "SOURCE_TOPIC": first,
            "DEST_TOPIC": second,
            "KAFKA_BROKER_HOST": kafka.address,
            "KAFKA_COMPRESSION_TYPE": codec,
        }
        run = frun.start(FORWARDER, *flags, env=environment)
        copied = kafka.consume(second, len(messages))
        run.wait() if flags else run.stop()
        for partition in range(3):
            own = [m for m in copied if (m.timestamp()[1] - NEW_YEAR) % 3 == partition]
            assert {message.partition() for message in own} == {partition % partitions}
            assert list(map(parts, own)) == [parts(m) for m in sent if m.partition() == partition]


def test_the_forwarder_makes_a_topic_like_its_source(frun: Runner, kafka: Broker) -> None:
    first = topic_with(kafka, [{"value": b"x", "partition": 2}], partitions=3)
    named = {"SOURCE_TOPIC": first, "DEST_TOPIC": f"{first}-copy"}
    frun.run(FORWARDER, "--once", env={**named, "KAFKA_BROKER_HOST": kafka.address})
    assert [message.partition() for message in kafka.consume(f"{first}-copy")] == [2]
    alone = copy_spec(STDIN, sink(kafka.address, f"{first}-other", {"partition_count": "source"}))
    assert "needs an input that reads Kafka" in frun.run(alone, code=1).stderr


def test_a_header_filter_drops_messages_unread(frun: Runner, kafka: Broker) -> None:
    headers = [
        [("kind", b"order")],
        [("kind", b"other"), ("kind", b"refund")],
        [("kind", b"order"), ("test", None)],
        [("kind", b"orders")],
        [],
    ]
    messages = [{"value": rows([n]), "headers": own} for n, own in enumerate(headers)]
    topic = topic_with(kafka, [*messages, {"value": b"no JSON"}])
    kind = {"header": {"name": "kind", "pattern": "order|refund"}}
    test = {"header": {"name": "test", "pattern": ".*"}}

    def spec(header_filter: Json) -> Json:
        return copy_spec(source(kafka.address, topic, {"header_filter": header_filter}))

    kept = ("--once", "--state-dir", "state")
    assert inserted(frun.run(spec({"and": [kind, {"not": test}]}), *kept).lines) == [0, 1]
    assert inserted(frun.run(spec({"or": [test, kind]}), "--once").lines) == [0, 1, 2]
    frun.run(spec(kind), *kept, code=2)


def test_a_partition_that_is_added_while_running_is_read(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, [1])
    config = {"from_beginning": True, "topic.metadata.refresh.interval.ms": 100}
    spec = copy_spec(source(kafka.address, topic, config))
    run = frun.start(spec, "--state-dir", "state")
    run.wait_for_lines(1)
    kafka.grow_topic(topic, 3)
    send(kafka, topic, [2, 3], partition=2)
    run.wait_for_lines(3)
    assert inserted(run.stop().lines) == [1, 2, 3]
    assert frun.run(spec, "--once", "--state-dir", "state").lines == []


def test_partition_count_creates_a_missing_topic(frun: Runner, kafka: Broker) -> None:
    existing = kafka.create_topic()
    read, written = f"{existing}-read", f"{existing}-written"
    frun.run(copy_spec(source(kafka.address, read, {"partition_count": 3})), "--once")
    for topic in (written, existing):
        frun.run(
            copy_spec(STDIN, sink(kafka.address, topic, {"partition_count": 4})), stdin=rows([1])
        )
        assert len(kafka.consume(topic)) == 1
    admin = kafka.admin()
    topics = admin.list_topics(timeout=TIMEOUT_SECS).topics
    assert [len(topics[name].partitions) for name in (read, written, existing)] == [3, 4, 1]
