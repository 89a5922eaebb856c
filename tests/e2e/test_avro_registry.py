"""Avro messages, with confluent-kafka's serializers, a real broker and the tests' registry."""

import base64
import json

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from support.avro import avro, copying, datum, envelope, json_format, record
from support.broker import refusing_port
from support.registry import Registry
from support.specs import json_lines, transport

PEOPLE = record("Person", id="long", name=["null", "string"])
KEYED_SQL = "id INT NOT NULL PRIMARY KEY, name VARCHAR"
ANN = {"id": 1, "name": "Ann"}
BO = {"id": 1, "name": "Bo"}


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


def topic_of(kafka, topic, direction="input"):
    return transport(f"kafka_{direction}", topic=topic, **{"bootstrap.servers": kafka.address})


def framed(schema_id, payload):
    return b"\0" + schema_id.to_bytes(4, "big") + payload


def serialized(registry, schema, row):
    serializer = AvroSerializer(SchemaRegistryClient({"url": registry.url}), json.dumps(schema))
    return serializer(row, SerializationContext("people", MessageField.VALUE))


def reading(kafka, messages, **config):
    topic = kafka.create_topic()
    kafka.produce(topic, messages)
    return copying(KEYED_SQL, avro(**config), source=topic_of(kafka, topic))


def ann_by_id(kafka, registry, **config):
    message = framed(registry.register("s", json.dumps(PEOPLE)), datum(PEOPLE, ANN))
    return reading(kafka, [message], **{"registry_urls": [registry.url], **config})


def test_each_message_is_read_by_its_writers_schema(frun, kafka, registry):
    newer = record("Person", age="int", name="string", id="int")
    place = record("Place", city="string")
    registry.register("a/place", json.dumps(place))
    references = [{"name": "Place", "subject": "a/place", "version": 1}]
    referring = registry.register("s", json.dumps(record(at="Place", id="int")), "AVRO", references)
    protobuf = registry.register("p", "message M {}", "PROTOBUF")
    old = serialized(registry, PEOPLE, ANN)
    messages = [
        old,
        serialized(registry, newer, {"age": 9, "name": "Cy", "id": 2}),
        framed(referring, datum(place, {"city": "Oslo"}) + datum("int", 3)),
        *[framed(99, b""), framed(protobuf, b"\0"), b"{}", old + b"\0", old[:-1], framed(99, b"")],
        old,
    ]
    registry.requests.clear()
    spec = reading(kafka, messages, registry_urls=[registry.url + "/"])
    rows = frun.run(spec, "--final", code=3).records
    assert rows == [ANN, {"id": 2, "name": "Cy"}, {"id": 3, "name": None}]
    causes = ["no schema 99", "is Protobuf", "zero byte", "follow the", "cut off", "no schema 99"]
    for reject, cause in zip(frun.rejects(), causes, strict=True):
        assert cause in reject["reason"]
    paths = [request.path for request in registry.requests]
    assert len(paths) == len(set(paths)) == 6


def test_an_outage_is_retried_and_a_stop_ends_the_wait(frun, kafka, registry):
    spec = ann_by_id(kafka, registry, registry_retry_timeout_secs=0)
    spec["connectors"][0]["transport"]["config"]["start_from"] = "earliest"
    registry.down = True
    frun.command("check", frun.spec(spec))
    assert registry.requests == []
    assert "gave up" in frun.run(spec, "--once", code=1).stderr

    stopped = frun.start(spec)
    stopped.wait_for_stderr("HTTP status 503; retrying")
    assert stopped.stop().output == b""

    resumed = frun.start(spec)
    resumed.wait_for_stderr("retrying")
    registry.down = False
    resumed.wait_for_lines(1)
    assert resumed.stop().records == [{"insert": ANN}]

    registry.down = True
    restarted = frun.start(spec)
    assert restarted.stop(code=None).output == b""
    assert frun.rejects() == []


def test_the_next_url_is_tried_and_a_wrong_one_is_no_bad_record(frun, kafka, registry):
    with refusing_port() as port:
        spec = ann_by_id(kafka, registry, registry_urls=[f"http://127.0.0.1:{port}", registry.url])
        assert frun.run(spec, "--final").records == [ANN]
    spec["connectors"][0]["format"] = avro(registry_urls=registry.url + "/elsewhere")
    assert "HTTP status 404" in frun.run(spec, "--final", code=1).stderr
    assert frun.rejects() == []


def test_credentials_are_sent_and_never_shown(frun, kafka, registry):
    basic = base64.b64encode(b"me:hunter2").decode()
    spec = ann_by_id(kafka, registry)
    for authorization, config in [
        (f"Basic {basic}", {"registry_username": "me", "registry_password": "hunter2"}),
        (f"Basic {basic}", {"registry_urls": registry.url.replace("//", "//me:hunter2@")}),
        ("Bearer hunter2", {"registry_authorization_token": "hunter2"}),
        ("Key hunter2", {"registry_headers": {"Authorization": "Key hunter2"}}),
    ]:
        spec["connectors"][0]["format"] = avro(**{"registry_urls": registry.url, **config})
        registry.authorization = authorization
        assert frun.run(spec, "--final").records == [ANN]
        registry.authorization = "another"
        errors = frun.run(spec, "--final", code=1).stderr
        assert "access denied" in errors
        assert "hunter2" not in errors
        assert basic not in errors


def test_a_debezium_topic_is_read_from_its_beginning(frun, kafka, registry):
    def event(op, before, after):
        source = {"connector": "postgresql", "lsn": 1}
        change = {"before": before, "after": after, "source": source, "op": op, "ts_ms": None}
        return serialized(registry, envelope(PEOPLE), change)

    other = {"id": 2, "name": "Cy"}
    events = [event("r", None, other), event("d", other, None), None, event("c", None, ANN)]
    run = frun.start(reading(kafka, events, registry_urls=registry.url, update_format="debezium"))
    run.wait_for_stdout("Ann")
    assert run.stop().records[-1] == {"insert": ANN}
    assert frun.rejects() == []


def write_changes(frun, kafka, writes, code=0):
    """Inserts, updates and deletes one row, in three steps."""
    topic = kafka.create_topic()
    spec = copying(
        KEYED_SQL, json_format(), writes, sink=topic_of(kafka, topic, "output"), index="id"
    )
    spec["connectors"][0]["max_batch_size"] = 1
    changes = json_lines([{"insert": ANN}, {"insert": BO}, {"delete": BO}])
    return topic, frun.run(spec, "--once", stdin=changes, code=code)


def change(op, before, after):
    return {"before": before, "after": after, "op": op}


@pytest.mark.parametrize(
    ("form", "subjects", "values", "operations"),
    [
        ("raw", ["v", "by_key"], [ANN, BO, BO], [b"insert", b"update", b"delete"]),
        ("confluent_jdbc", ["{}-value", "{}-key"], [ANN, BO, None], []),
        (
            "debezium",
            ["{}-value", "{}-key"],
            [change("c", None, ANN), change("u", ANN, BO), change("d", BO, None), None],
            [],
        ),
    ],
)
def test_output_registers_its_schemas(frun, kafka, registry, form, subjects, values, operations):
    topic, _ = write_changes(frun, kafka, avro(registry_urls=registry.url, update_format=form))
    assert list(registry.subjects) == [subject.format(topic) for subject in subjects]
    deserialize = AvroDeserializer(SchemaRegistryClient({"url": registry.url}))
    context = SerializationContext(topic, MessageField.VALUE)
    messages = kafka.consume(topic)
    assert [deserialize(message.value(), context) for message in messages] == values
    assert [deserialize(message.key(), context) for message in messages] == [{"id": 1}] * len(
        values
    )
    assert [dict(m.headers())["op"] for m in messages if m.headers()] == operations


def test_an_incompatible_schema_stops_the_run(frun, kafka, registry):
    registry.incompatible.add("v")
    _, result = write_changes(frun, kafka, avro(registry_urls=registry.url), code=1)
    assert 'cannot register subject "v"' in result.stderr
    assert "incompatible" in result.stderr


def test_debezium_json_has_keys_and_tombstones(frun, kafka):
    topic, _ = write_changes(frun, kafka, json_format(update_format="debezium", key_fields=["id"]))
    messages = kafka.consume(topic)
    assert [json.loads(message.key())["payload"] for message in messages] == [{"id": 1}] * 4
    assert [m.value() and json.loads(m.value())["payload"]["op"] for m in messages] == [
        *"cud",
        None,
    ]
