"""Kafka inputs and outputs in runs that keep state."""

import shutil
import signal
from contextlib import closing
from typing import Any

from confluent_kafka import Consumer, TopicPartition

from support.broker import Broker
from support.runner import TIMEOUT_SECS, Runner
from support.specs import copy_spec, inserted, rows, transport
from test_kafka import delete_before, received, send, sink, source

KEPT = ("--once", "--state-dir", "state")
COUNT_SQL = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT COUNT(*) AS n FROM t;"


def test_latest_is_settled_by_the_first_run(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, [1])
    spec = copy_spec(source(kafka.address, topic), sql=COUNT_SQL)
    run = frun.start(spec)
    run.wait_for_lines(1)
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    send(kafka, topic, [2, 3])
    run = frun.start(spec)
    run.wait_for_stdout('{"insert":{"n":2}}')
    assert run.stop().lines[-1] == '{"insert":{"n":2}}'


def test_a_new_partition_is_read_from_its_beginning(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    spec = copy_spec(source(kafka.address, topic, {"start_from": "latest"}))
    frun.run(spec, *KEPT)
    kafka.grow_topic(topic, 2)
    send(kafka, topic, [7], partition=1)
    assert inserted(frun.run(spec, *KEPT).lines) == [7]


def test_expired_offsets_stop_the_run(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    spec = copy_spec(source(kafka.address, topic))
    send(kafka, topic, range(3))
    frun.run(spec, *KEPT)
    send(kafka, topic, range(3, 9))
    delete_before(kafka, topic, 6)
    assert "partition 0: offsets 3 to 5 have expired" in frun.run(spec, *KEPT, code=1).stderr


def test_offsets_reach_the_group_and_no_credential_the_state(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, range(4))
    for address, password in (
        (kafka.address, "hunter2"),
        (f"{kafka.address},{kafka.address}", "hunter3"),
    ):
        config = {"group.id": topic, "sasl.password": password}
        frun.run(copy_spec(source(address, topic, config)), *KEPT)
    with closing(Consumer({"bootstrap.servers": kafka.address, "group.id": topic})) as consumer:
        assert consumer.committed([TopicPartition(topic, 0)], TIMEOUT_SECS)[0].offset == 4
    assert not any(b"hunter" in path.read_bytes() for path in (frun.folder / "state").iterdir())


def followed_to_topic(frun: Runner, kafka: Broker) -> tuple[dict[str, Any], str]:
    topic = kafka.create_topic()
    frun.write("in.jsonl", rows([1]))
    followed = transport("file_input", path="in.jsonl", follow=True)
    return copy_spec(followed, sink(kafka.address, topic)), topic


def append(frun: Runner, number: int) -> None:
    with (frun.folder / "in.jsonl").open("ab") as file:
        file.write(rows([number]))


def test_an_older_process_is_fenced(frun: Runner, kafka: Broker) -> None:
    spec, topic = followed_to_topic(frun, kafka)
    older = frun.start(spec, "--state-dir", "state")
    assert received(kafka, topic, at_least=1) == [1]
    shutil.copytree(frun.folder / "state", frun.folder / "copy")
    frun.run(spec, "--once", "--state-dir", "copy")
    append(frun, 2)
    assert "another process" in older.wait(code=1).stderr
    assert received(kafka, topic) == [1]


def test_an_old_copy_of_the_state_is_refused_but_fresh_state_skips_nothing(
    frun: Runner, kafka: Broker
) -> None:
    spec, topic = followed_to_topic(frun, kafka)
    frun.run(spec, *KEPT)
    shutil.copytree(frun.folder / "state", frun.folder / "copy")
    append(frun, 2)
    frun.run(spec, *KEPT)
    assert "old copy" in frun.run(spec, "--once", "--state-dir", "copy", code=1).stderr
    frun.run(spec, *KEPT, "--fresh")
    assert received(kafka, topic) == [1, 2, 1, 2]


def expire_step_number(frun: Runner, kafka: Broker) -> None:
    """Deletes the group that holds it, as the brokers do after offsets.retention.minutes."""
    checkpoint = max((frun.folder / "state").glob("checkpoint-*")).read_bytes()
    admin = kafka.admin()
    groups = [
        group.group_id
        for group in admin.list_consumer_groups().result().valid
        if group.group_id.startswith("feldera-run-")
        and group.group_id.split("-")[2].encode() in checkpoint
    ]
    assert len(groups) == 1
    admin.delete_consumer_groups(groups)[groups[0]].result()


def test_steps_in_doubt_are_repeated_only_on_request(frun: Runner, kafka: Broker) -> None:
    spec, topic = followed_to_topic(frun, kafka)
    run = frun.start(spec, "--state-dir", "state")
    assert received(kafka, topic, at_least=1) == [1]
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    expire_step_number(frun, kafka)
    for _ in range(2):
        assert "repeat_steps_in_doubt" in frun.run(spec, *KEPT, code=1).stderr
    spec["connectors"][1]["transport"]["config"]["repeat_steps_in_doubt"] = True
    assert "sent again" in frun.run(spec, *KEPT).stderr
    assert received(kafka, topic) == [1, 1]


def test_a_clean_stop_leaves_no_step_in_doubt(frun: Runner, kafka: Broker) -> None:
    spec, topic = followed_to_topic(frun, kafka)
    frun.run(spec, *KEPT)
    expire_step_number(frun, kafka)
    append(frun, 2)
    assert "forgotten" not in frun.run(spec, *KEPT).stderr
    assert received(kafka, topic) == [1, 2]
