"""kafka_input and kafka_output, against a real broker."""

import json
import os
import time
from collections import defaultdict
from typing import Any

import pytest
from confluent_kafka import TopicPartition

from support.broker import Broker, refusing_port
from support.runner import TIMEOUT_SECS, Process, Runner
from support.specs import STDIN, Transport, copy_spec, inserted, rows, transport

CODECS = ["gzip", "snappy", "lz4", "zstd"]
QUICK_GROUP = {"session.timeout.ms": 2000, "heartbeat.interval.ms": 100, "fetch.wait.max.ms": 20}
TEXT_SQL = "CREATE TABLE t (n VARCHAR); CREATE VIEW v AS SELECT n FROM t;"


def source(address: str, topic: str, config: dict[str, Any] | None = None) -> Transport:
    return transport("kafka_input", topic=topic, **{"bootstrap.servers": address, **(config or {})})


def sink(address: str, topic: str, config: dict[str, Any] | None = None) -> Transport:
    return {**source(address, topic, config), "name": "kafka_output"}


def send(kafka: Broker, topic: str, numbers: range | list[int], **attributes: Any) -> None:
    kafka.produce(topic, [rows([number]) for number in numbers], **attributes)


def read_once(frun: Runner, kafka: Broker, topic: str, **config: Any) -> list[int]:
    return inserted(frun.run(copy_spec(source(kafka.address, topic, config)), "--once").lines)


def received(kafka: Broker, topic: str, at_least: int = 0) -> list[int]:
    return inserted(message.value() for message in kafka.consume(topic, at_least))


def delete_before(kafka: Broker, topic: str, offset: int) -> None:
    admin = kafka.admin()
    for deleted in admin.delete_records([TopicPartition(topic, 0, offset)]).values():
        deleted.result()


def start_held(frun: Runner, kafka: Broker, topic: str, **config: Any) -> Process:
    """A run under --once that has found its offsets, and fetches once the FIFO "out" is read."""
    os.mkfifo(frun.folder / "out")
    spec = copy_spec(source(kafka.address, topic, config), transport("file_output", path="out"))
    run = frun.start(spec, "--once")
    run.wait_for_stderr("no reader")
    return run


def texts(*values: str) -> str:
    return "".join(json.dumps({"n": value}) + "\n" for value in values)


def test_once_reads_every_partition_in_order(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic(partitions=3)
    send(kafka, topic, range(5000), partition=0)
    send(kafka, topic, range(-1, -5000, -1), partition=2)
    numbers = read_once(frun, kafka, topic)
    assert [n for n in numbers if n >= 0] == list(range(5000))
    assert [n for n in numbers if n < 0] == list(range(-1, -5000, -1))


def test_a_full_consumer_queue_loses_nothing(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, range(5000), settings={"batch.num.messages": 100})
    small = {"queued.min.messages": 10, "max.partition.fetch.bytes": 1000}
    assert read_once(frun, kafka, topic, **small) == list(range(5000))


def test_once_ends_on_an_empty_topic(frun: Runner, kafka: Broker) -> None:
    assert read_once(frun, kafka, kafka.create_topic(partitions=2)) == []


def test_once_stops_at_the_end_as_it_stood(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, range(3))
    run = start_held(frun, kafka, topic)
    send(kafka, topic, range(3, 6))
    assert inserted((frun.folder / "out").read_text().splitlines()) == [0, 1, 2]
    run.wait()


def test_once_reads_committed_transactions_only(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions(TIMEOUT_SECS)
    ends = [producer.commit_transaction, producer.abort_transaction, producer.flush]
    for number, end in enumerate(ends):
        producer.begin_transaction()
        producer.produce(topic, rows([number]))
        producer.flush(TIMEOUT_SECS)
        end(TIMEOUT_SECS)
    assert read_once(frun, kafka, topic) == [0]
    producer.abort_transaction(TIMEOUT_SECS)


def test_tombstones_are_skipped_and_a_bad_message_costs_only_itself(
    frun: Runner, kafka: Broker
) -> None:
    topic = kafka.create_topic()
    kafka.produce(topic, [rows([1, 2]), None, b'{"n":', b'{"n":3}', None], key="k")
    result = frun.run(copy_spec(source(kafka.address, topic)), "--once", code=3)
    assert inserted(result.lines) == [1, 2, 3]
    assert [reject["record"] for reject in frun.rejects()] == ['{"n":']


def test_start_from_and_partitions(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic(partitions=2)
    now = int(time.time() * 1000)
    send(kafka, topic, [0, 1], partition=0, timestamp=now - 2000)
    send(kafka, topic, [2], partition=0, timestamp=now)
    send(kafka, topic, [10, 11], partition=1, timestamp=now - 2000)

    def read(**config: Any) -> list[int]:
        return sorted(read_once(frun, kafka, topic, **config))

    assert read(start_from="latest") == []
    assert read(start_from={"offsets": [3, 1]}) == [11]
    assert read(start_from={"offsets": [0, 2]}, partitions=[1, 0]) == [2, 10, 11]
    assert read(start_from={"timestamp": now - 1000}) == [2]
    assert read(partitions=[1]) == [10, 11]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"partitions": [1]}, "it has no partition 1"),
        ({"start_from": {"offsets": [0, 0]}}, "one offset for each partition"),
        ({"start_from": {"offsets": [9]}}, "partition 0 has no offset 9"),
        ({"start_from": {"offsets": [1]}}, "it starts at 2 and ends at 3"),
    ],
)
def test_a_start_that_the_topic_lacks_is_an_error(
    frun: Runner, kafka: Broker, config: dict[str, Any], cause: str
) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, range(3))
    delete_before(kafka, topic, 2)
    assert cause in frun.run(copy_spec(source(kafka.address, topic, config)), code=1).stderr


def test_messages_that_expire_unread_stop_the_run(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, range(3))
    run = start_held(frun, kafka, topic)
    delete_before(kafka, topic, 2)
    assert (frun.folder / "out").read_text() == ""
    assert "offset 0 is gone" in run.wait(code=1).stderr


@pytest.mark.parametrize(("config", "total"), [({}, 2), ({"from_beginning": True}, 3)])
def test_a_live_run_starts_at_the_end_by_default(
    frun: Runner, kafka: Broker, config: dict[str, Any], total: int
) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, [1])
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT COALESCE(SUM(n), 0) AS n FROM t;"
    run = frun.start(copy_spec(source(kafka.address, topic, config), sql=sql))
    run.wait_for_lines(1)
    send(kafka, topic, [2])
    run.wait_for_stdout(f'{{"insert":{{"n":{total}}}}}')
    assert run.stop().records[-1] == {"insert": {"n": total}}


def test_a_missing_topic_is_an_error_and_is_not_created(frun: Runner, kafka: Broker) -> None:
    for spec in (
        copy_spec(source(kafka.address, "misspelt")),
        copy_spec(STDIN, sink(kafka.address, "misspelt")),
    ):
        stderr = frun.run(spec, code=1).stderr
        assert f'topic "misspelt" at {kafka.address}: no such topic' in stderr
    assert "misspelt" not in kafka.admin().list_topics(timeout=TIMEOUT_SECS).topics


def test_topics_are_created_on_request(frun: Runner, kafka: Broker) -> None:
    create = {"allow.auto.create.topics": True}
    assert read_once(frun, kafka, "created-by-input", **create) == []
    frun.run(copy_spec(STDIN, sink(kafka.address, "created-by-output", create)), stdin=rows([1]))
    assert received(kafka, "created-by-output") == [1]


def test_a_topic_that_is_deleted_stops_the_run(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, [1])
    run = frun.start(copy_spec(source(kafka.address, topic, {"start_from": "earliest"})))
    run.wait_for_lines(1)
    admin = kafka.admin()
    admin.delete_topics([topic])[topic].result()
    assert "the topic was deleted" in run.wait(code=1).stderr


def test_an_unreachable_broker_fails_a_run_under_once(frun: Runner) -> None:
    with refusing_port() as port:
        address = f"127.0.0.1:{port}"
        for spec in (
            copy_spec(source(address, "t", {"retry_timeout_secs": 1})),
            copy_spec(STDIN, sink(address, "t", {"initialization_timeout_secs": 1})),
        ):
            stderr = frun.run(spec, "--once", "--quiet", code=1).stderr
            assert "Connection refused; gave up after 1 s" in stderr
            assert len(stderr.splitlines()) <= 2


def test_a_signal_ends_the_wait_for_a_broker(frun: Runner) -> None:
    with refusing_port() as port:
        address = f"127.0.0.1:{port}"
        patient = {"initialization_timeout_secs": 3600}
        for spec, code in (
            (copy_spec(source(address, "t")), 0),
            (copy_spec(STDIN, sink(address, "t", patient)), 1),
        ):
            run = frun.start(spec)
            run.wait_for_stderr("Connection refused; retrying")
            run.stop(code=code)


def test_the_debug_log_shows_no_password(frun: Runner, kafka: Broker) -> None:
    config = {
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.username": "ann",
        "sasl.password": "hunter2",
        "debug": "all",
    }
    stderr = frun.run(copy_spec(STDIN, sink(kafka.address, "t", config)), code=1).stderr
    assert "librdkafka: " in stderr
    assert "SASL" in stderr.splitlines()[-1]
    assert "hunter2" not in stderr


def test_output_is_one_change_a_message_with_headers(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    headers = [{"key": "a", "value": "text"}, {"key": "b", "value": [0, 255]}, {"key": "c"}]
    frun.run(copy_spec(STDIN, sink(kafka.address, topic, {"headers": headers})), stdin=rows([1, 2]))
    messages = kafka.consume(topic)
    assert [m.value() for m in messages] == [b'{"insert":{"n":1}}\n', b'{"insert":{"n":2}}\n']
    for message in messages:
        assert message.headers() == [("a", b"text"), ("b", b"\x00\xff"), ("c", None)]


def test_a_full_producer_queue_loses_nothing(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    spec = copy_spec(STDIN, sink(kafka.address, topic, {"queue.buffering.max.messages": 500}))
    frun.run(spec, stdin=rows(range(20_000)))
    assert received(kafka, topic) == list(range(20_000))


def test_changes_to_one_key_share_a_partition(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic(partitions=4)
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT n, COUNT(*) AS c FROM t GROUP BY n;"
    spec = copy_spec(STDIN, sink(kafka.address, topic), sql)
    spec["connectors"][0]["max_batch_size"] = 40
    frun.run(spec, "--workers", "2", stdin=rows(range(40)) * 3)

    partitions, histories = defaultdict(set), defaultdict(list)
    for message in kafka.consume(topic):
        ((kind, row),) = json.loads(message.value()).items()
        partitions[row["n"]].add(message.partition())
        histories[row["n"]].append((kind, row["c"]))
    history = [("insert", 1), ("delete", 1), ("insert", 2), ("delete", 2), ("insert", 3)]
    assert histories == dict.fromkeys(range(40), history)
    assert {len(used) for used in partitions.values()} == {1}
    assert set().union(*partitions.values()) == {0, 1, 2, 3}


@pytest.mark.parametrize("codec", CODECS)
def test_compression_both_ways(frun: Runner, kafka: Broker, codec: str) -> None:
    # Only a compressed message fits these topics.
    first, second = (kafka.create_topic(config={"max.message.bytes": "20000"}) for _ in range(2))
    long = "x" * 100_000
    kafka.produce(first, [texts(long)], {"compression.type": codec})
    output = sink(kafka.address, second, {"compression.type": codec})
    frun.run(copy_spec(source(kafka.address, first), output, TEXT_SQL), "--once")
    assert received(kafka, second) == [long]


def test_an_oversized_message_fails_the_run_after_those_before_it(
    frun: Runner, kafka: Broker
) -> None:
    topic = kafka.create_topic()
    spec = copy_spec(STDIN, sink(kafka.address, topic, {"message.max.bytes": 1000}), TEXT_SQL)
    result = frun.run(spec, stdin=texts("small", "x" * 2000, "later"), code=1)
    assert "it is over message.max.bytes" in result.stderr
    assert received(kafka, topic) == ["small"]


def test_a_message_that_the_broker_refuses_fails_the_run(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic(config={"max.message.bytes": "1000"})
    spec = copy_spec(STDIN, sink(kafka.address, topic), TEXT_SQL)
    stderr = frun.run(spec, stdin=texts("x" * 2000), code=1).stderr
    assert "was not delivered" in stderr
    assert "max.message.bytes" in stderr


def finals_beside(topic: Transport) -> dict[str, Any]:
    """Puts out a number from standard input once a later one has come, if `topic` is idle."""
    sql = """CREATE TABLE t (n BIGINT NOT NULL LATENESS 0);
        CREATE VIEW v WITH ('emit_final' = 'n') AS SELECT n FROM t GROUP BY n;"""
    spec = {**copy_spec(STDIN, sql=sql), "runtime": {"idle_timeout": "100ms"}}
    spec["connectors"].append({"table": "t", "transport": topic})
    return spec


def test_a_broker_restart(frun: Runner, kafka: Broker) -> None:
    """Several runs share one outage, which takes seconds."""
    first, copied, piped, expiring, quiet, grouped = (kafka.create_topic() for _ in range(6))
    from_first = source(kafka.address, first, {"start_from": "earliest"})
    send(kafka, first, range(100))
    copier = frun.start(copy_spec(from_first, sink(kafka.address, copied)))
    patient = frun.start(copy_spec(STDIN, sink(kafka.address, piped)))
    hasty = frun.start(
        copy_spec(STDIN, sink(kafka.address, expiring, {"message.timeout.ms": 5000}))
    )
    left = kafka.create_topic()
    stopped = frun.start(copy_spec(STDIN, sink(kafka.address, left)))
    for run, topic in ((patient, piped), (hasty, expiring), (stopped, left)):
        run.send(rows([0]))
        kafka.consume(topic, 1)
    kafka.consume(copied, 100)
    once = start_held(frun, kafka, first, retry_timeout_secs=1)
    beside_quiet = frun.start(finals_beside(source(kafka.address, quiet)), "--no-state")
    beside_quiet.send(rows([0, 1]))
    beside_quiet.wait_for_lines(1)
    group = {"group.id": grouped, "join_group": True, "from_beginning": True, **QUICK_GROUP}
    member = frun.start(
        copy_spec(source(kafka.address, first, group), sink(kafka.address, grouped))
    )
    kafka.consume(grouped, 100)

    with kafka.outage():
        assert (frun.folder / "out").read_text() == ""
        assert "gave up after 1 s" in once.wait(code=1).stderr
        late = frun.start(copy_spec(from_first))
        patient.send(rows(range(1, 100)))
        hasty.send(rows([1]))
        stopped.send(rows([1]))
        stopped.wait_for_stderr("retrying")
        assert "gave up 10 s after the stop" in stopped.stop(code=1).stderr
        assert "was not delivered" in hasty.wait(code=1).stderr
        for run in (copier, patient, late, beside_quiet):
            run.wait_for_stderr("retrying")

    send(kafka, first, range(100, 200))
    kafka.consume(copied, 200)
    late.wait_for_lines(200)
    beside_quiet.send(rows([2]))
    beside_quiet.wait_for_lines(2)  # The quiet topic is idle again.
    kafka.consume(grouped, 200)
    member.stop()
    assert received(kafka, grouped) == list(range(200))
    copier.stop()
    patient.finish()
    assert inserted(late.stop().lines) == list(range(200))
    assert received(kafka, copied) == list(range(200))
    assert received(kafka, piped) == list(range(100))
