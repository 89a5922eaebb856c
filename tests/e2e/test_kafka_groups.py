"""Processes that share a topic as a consumer group."""

import json
import os
import signal
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import pytest
from confluent_kafka import Consumer, TopicPartition

from support.broker import Broker
from support.runner import TIMEOUT_SECS, Runner
from support.specs import STDIN, copy_spec, inserted, rows, transport
from test_kafka import QUICK_GROUP, delete_before, received, send, sink, source
from test_kafka_messages import FORWARDER

NOWHERE = "127.0.0.1:1"


def member(address: str, topic: str, **config: Any) -> dict[str, Any]:
    """The group has the topic's name."""
    return source(address, topic, {"group.id": topic, "join_group": True, **QUICK_GROUP, **config})


def committed(kafka: Broker, topic: str, partitions: int = 1) -> int:
    """The sum of the group's offsets."""
    with closing(Consumer({"bootstrap.servers": kafka.address, "group.id": topic})) as consumer:
        asked = [TopicPartition(topic, index) for index in range(partitions)]
        return sum(max(found.offset, 0) for found in consumer.committed(asked, TIMEOUT_SECS))


def shares(kafka: Broker, group: str) -> list[int]:
    """How many partitions each member has."""
    admin = kafka.admin()
    answer = admin.describe_consumer_groups([group])[group]
    members = [] if answer.exception() else answer.result().members
    return sorted(len(one.assignment.topic_partitions) for one in members)


def eventually(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def spread(kafka: Broker, topic: str, numbers: range, partitions: int = 4) -> None:
    for partition in range(partitions):
        send(kafka, topic, numbers[partition::partitions], partition=partition)


def test_forwarders_share_a_topic_and_a_kill_loses_nothing(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic(partitions=4)
    copy = f"{topic}-copy"
    quick = "".join(f"\n        {name}: {value}" for name, value in QUICK_GROUP.items())
    spec = frun.spec(FORWARDER.read_text().replace("join_group: true", "join_group: true" + quick))
    named = {"SOURCE_TOPIC": topic, "DEST_TOPIC": copy, "KAFKA_GROUP_ID": topic}
    environment = {**named, "KAFKA_BROKER_HOST": kafka.address}
    spread(kafka, topic, range(400))
    first = frun.start(spec, env=environment)
    eventually(lambda: committed(kafka, topic, 4) == 400)
    second = frun.start(spec, env=environment)
    spread(kafka, topic, range(400, 800))
    eventually(lambda: shares(kafka, topic) == [2, 2])
    spread(kafka, topic, range(800, 1200))
    eventually(lambda: committed(kafka, topic, 4) == 1200)
    assert len(kafka.consume(copy)) == 1200

    spread(kafka, topic, range(1200, 5200))
    first.stop(signal.SIGKILL, code=-signal.SIGKILL)
    spread(kafka, topic, range(5200, 5600))
    eventually(lambda: committed(kafka, topic, 4) == 5600)
    second.stop()
    copied = kafka.consume(copy)
    for partition in range(4):
        numbers = [json.loads(m.value())["n"] for m in copied if m.partition() == partition]
        assert list(dict.fromkeys(numbers)) == list(range(partition, 5600, 4))
    assert not (frun.folder / ".feldera-run").exists()


def test_nothing_is_committed_before_every_output_has_it(frun: Runner, kafka: Broker) -> None:
    topic, copy = kafka.create_topic(), kafka.create_topic()
    os.mkfifo(frun.folder / "out")
    spec = copy_spec(member(kafka.address, topic, from_beginning=True), sink(kafka.address, copy))
    spec["connectors"].append({"view": "v", "transport": transport("file_output", path="out")})
    count = 100_000  # More than a pipe holds.
    kafka.produce(topic, [rows(range(count // 2)), rows(range(count // 2, count))])
    run = frun.start(spec)
    with (frun.folder / "out").open():
        kafka.consume(copy, count // 2)
        time.sleep(1)
        assert committed(kafka, topic) == 0
        run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    again = frun.run(copy_spec(member(kafka.address, topic)), "--once")
    assert inserted(again.lines) == list(range(count))
    assert committed(kafka, topic) == 2


def test_a_run_goes_on_from_the_groups_offsets(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    config = {"start_from": "latest", "topic.metadata.refresh.interval.ms": 200}
    spec = copy_spec(member(kafka.address, topic, **config))
    send(kafka, topic, [1])
    assert frun.run(spec, "--once").lines == []
    send(kafka, topic, [2])
    run = frun.start(spec)
    run.wait_for_lines(1)
    kafka.grow_topic(topic, 2)
    send(kafka, topic, [3, 4], partition=1)
    run.wait_for_lines(3)
    assert inserted(run.stop().lines) == [2, 3, 4]
    assert (committed(kafka, topic, 2), shares(kafka, topic)) == (4, [])

    send(kafka, topic, [5, 6], partition=0)
    delete_before(kafka, topic, 3)
    assert "reset the group's offsets" in frun.run(spec, "--once", code=1).stderr
    lenient = copy_spec(member(kafka.address, topic, resume_earliest_if_data_expires=True))
    result = frun.run(lenient, "--once")
    assert inserted(result.lines) == [6]
    assert "offsets 2 to 2 have expired" in result.stderr


def test_a_lone_member_with_state_repeats_nothing(frun: Runner, kafka: Broker) -> None:
    topic, copy = kafka.create_topic(), kafka.create_topic()
    spec = copy_spec(member(kafka.address, topic, from_beginning=True), sink(kafka.address, copy))
    run = frun.start(spec, "--state-dir", "state")
    for number in range(3):
        send(kafka, topic, [number])
        kafka.consume(copy, number + 1)
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    send(kafka, topic, [3])
    frun.run(spec, "--state-dir", "state", "--once")
    assert received(kafka, copy) == [0, 1, 2, 3]
    assert committed(kafka, topic) == 4


def test_two_inputs_may_be_in_one_group(frun: Runner, kafka: Broker) -> None:
    topics = [kafka.create_topic(), kafka.create_topic()]
    spec = copy_spec(member(kafka.address, topics[0]))
    other = member(kafka.address, topics[1], **{"group.id": topics[0]})
    spec["connectors"].append({"table": "t", "transport": other})
    for number, topic in enumerate(topics):
        send(kafka, topic, [number])
    assert sorted(inserted(frun.run(spec, "--once").lines)) == [0, 1]


@pytest.mark.parametrize(
    ("table", "view", "named"),
    [
        ("n INT", "SELECT COUNT(*) AS n FROM t", "keeps state: aggregate"),
        ("n INT", "SELECT DISTINCT n FROM t", "in view v"),
        ("n INT", "SELECT a.n FROM t a JOIN t b ON a.n = b.n + 1", "keeps state: inner join"),
        ("n INT", "SELECT n FROM t ORDER BY n LIMIT 3", "keeps state: top 3"),
        ("n INT NOT NULL PRIMARY KEY", "SELECT n FROM t", "table t has a key"),
        ("n INT NOT NULL LATENESS 5", "SELECT n FROM t", "LATENESS judges the rows of table t"),
    ],
)
def test_state_is_refused_by_name(frun: Runner, table: str, view: str, named: str) -> None:
    sql = f"CREATE TABLE t ({table}); CREATE VIEW v AS {view};"
    spec = copy_spec(member(NOWHERE, "topic"), sql=sql)
    assert named in frun.command("check", frun.spec(spec), code=2).stderr
    alone = copy_spec(member(NOWHERE, "topic", **{"group.id": ""}), sql=sql)
    frun.command("check", frun.spec(alone))


@pytest.mark.parametrize(
    ("connector", "named"),
    [
        ({"table": "t", "transport": STDIN}, "every member would read all of it"),
        ({"table": "t", "transport": member(NOWHERE, "topic")}, "a group.id of its own"),
        ({"view": "v", "transport": transport("file_output", path="out")}, "would overwrite"),
        (
            {"view": "v", "transport": sink(NOWHERE, "copy"), "paused": True},
            "holds changes back",
        ),
    ],
)
def test_connectors_that_would_lose_or_repeat(frun: Runner, connector: Any, named: str) -> None:
    spec = copy_spec(member(NOWHERE, "topic"))
    spec["connectors"].append(connector)
    assert named in frun.command("check", frun.spec(spec), code=2).stderr
