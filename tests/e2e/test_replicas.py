"""What replicas share, refuse and wait for."""

import json
import shutil
import signal
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka import OFFSET_END, TopicPartition

from support.api import NAME, Server, eventually
from support.broker import PASSWORD, USER, Broker
from support.replicas import Replicas, from_topic, produce_parts, to_file, topic_of
from support.runner import Result, Runner
from support.specs import from_file, from_stdin, json_lines, transport

SUMS_SQL = """
CREATE TABLE t (k INT, x BIGINT) WITH ('append_only' = 'true');
CREATE VIEW v AS SELECT k, SUM(x) AS total FROM t GROUP BY k;
"""
KEYS = range(20)
NO_BROKERS = {"bootstrap.servers": "127.0.0.1:1"}


def ones() -> list[dict[str, int]]:
    return [{"k": k, "x": 1} for k in KEYS]


def sums(frun: Runner, kafka: Broker, **runtime: Any) -> tuple[Replicas, str]:
    """Two replicas, and their topic, in which each key adds up to 2."""
    topic = topic_of(kafka, [ones(), ones()])
    connectors = [from_topic(kafka, "t", topic), to_file("v")]
    return Replicas(frun, {"sql": SUMS_SQL, "connectors": connectors, "runtime": runtime}, 2), topic


def cut_off_at_the_end(replicas: Replicas) -> Path:
    """As if the second had been killed before its last snapshot was whole. Returns its folder."""
    folder = replicas.folder / "state/replica-1-of-2"
    for part in ("checkpoint", "snapshot", "journal"):
        max(folder.glob(f"{part}-*")).unlink()
    return folder


def through(kafka: Broker) -> dict[str, Any]:
    return {"repartition": {"bootstrap.servers": kafka.address}}


def offline(sql: str, tables: str = "t", **attributes: Any) -> dict[str, Any]:
    source = transport("kafka_input", topic="in", **NO_BROKERS)
    inputs = [{"table": table, "transport": source, **attributes} for table in tables]
    return {"name": "shop", "sql": sql, "connectors": [*inputs, to_file("v")]}


def test_explain_shows_stages_and_the_topic(frun: Runner) -> None:
    lines = frun.command("explain", "--replicas=3", frun.spec(offline(SUMS_SQL))).lines
    assert lines[:3] == [
        "3 replicas, 2 stages",
        "  topic: feldera-run-shop-3, with 3 partitions",
        "  input t.kafka_input: split",
    ]
    assert "    combine and repartition by (k), from stage 0 to stage 1" in lines


@pytest.mark.parametrize(
    ("query", "stages"),
    [
        ("SELECT k FROM t WHERE x > 0", "1 stage"),
        ("SELECT t.k, t.x, MAX(u.x) FROM t JOIN u ON t.k = u.k GROUP BY 1, 2", "2 stages"),
        ("SELECT t.x, COUNT(*) FROM t JOIN u ON t.k = u.k GROUP BY 1", "3 stages"),
        ("SELECT u.k, COUNT(*) FROM t LEFT JOIN u ON t.k = u.k GROUP BY 1", "3 stages"),
    ],
)
def test_rows_move_only_for_another_key(frun: Runner, query: str, stages: str) -> None:
    tables = "".join(
        f"CREATE TABLE {name} (k INT, x INT) WITH ('append_only' = 'true');" for name in "tu"
    )
    spec = frun.spec(offline(f"{tables} CREATE VIEW v AS {query}", "tu"))
    assert frun.command("explain", "--replicas=2", spec).lines[0] == f"2 replicas, {stages}"


@pytest.mark.parametrize(
    ("view", "cause"),
    [
        (
            "WITH RECURSIVE r (k) AS (SELECT k FROM t UNION SELECT k / 2 FROM r) SELECT k FROM r",
            'view "v": the recursion "r" needs all its rows',
        ),
        ("SELECT * FROM ERROR_VIEW", 'view "v": each of them has only its own part of ERROR_VIEW'),
        ("SELECT MAX(x) AS x FROM t GROUP BY k; LATENESS v.x 5", "which rows miss its LATENESS"),
    ],
)
def test_a_plan_that_cannot_be_split_is_refused(frun: Runner, view: str, cause: str) -> None:
    spec = offline(f"CREATE TABLE t (k INT, x INT); CREATE VIEW v AS {view};")
    frun.command("check", frun.spec(spec))
    assert cause in frun.run(spec, "--replica=1/2", code=2).stderr
    assert [path.name for path in frun.folder.iterdir()] == ["pipeline.json"]


@pytest.mark.parametrize(
    ("flag", "index", "message"),
    [
        ("2/2", "", "with I from 0 to N - 1"),
        ("0/1025", "", "N up to 1024"),
        ("one", "", "the first of three is 0/3"),
        ("2", "", "JOB_COMPLETION_INDEX does not say"),
        ("2", "2", "JOB_COMPLETION_INDEX does not say"),
    ],
)
def test_a_bad_replica_is_refused(frun: Runner, flag: str, index: str, message: str) -> None:
    env = {"JOB_COMPLETION_INDEX": index}
    assert message in frun.run(offline(SUMS_SQL), f"--replica={flag}", env=env, code=2).stderr


def test_what_replicas_lack_is_named(frun: Runner) -> None:
    spec = {"sql": SUMS_SQL, "connectors": [from_file("t", "*.json"), to_file("v")]}
    assert "the spec names no brokers" in frun.run(spec, "--replica=0/2", code=2).stderr
    spec = {"sql": SUMS_SQL, "connectors": [to_file("v")], "runtime": {"repartition": NO_BROKERS}}
    assert 'table "t" has no input' in frun.run(spec, "--replica=0/2", code=2).stderr
    spec = offline(SUMS_SQL) | {"runtime": {"repartition": {"partitions": [0]}}}
    assert '"repartition" has no key "partitions"' in frun.run(spec, code=2).stderr


def test_a_global_table_must_be_the_same_in_each(frun: Runner) -> None:
    def check(code: int, **config: Any) -> str:
        source = transport("datagen", plan=[{"limit": 5}], **config)
        connectors = [{"table": "g", "transport": source, "input_type": "global_table"}]
        sql = "CREATE TABLE g (k INT PRIMARY KEY, x INT); CREATE VIEW v AS SELECT * FROM g;"
        spec = frun.spec({"sql": sql, "connectors": [*connectors, to_file("v")]})
        return frun.command("check", "--replicas=2", spec, code=code).stderr

    assert "give it a seed, or make it a `table`" in check(2)
    check(0, seed=1)


def test_a_consumer_group_cannot_feed_the_topic(frun: Runner) -> None:
    """The changes of a row meet on one replica, though nothing keeps state."""
    sql = "CREATE TABLE t (k INT); CREATE VIEW v AS SELECT k FROM t UNION ALL SELECT -k FROM t;"
    group = {"group.id": "shop", "join_group": True}
    source = {
        "table": "t",
        "transport": transport("kafka_input", topic="in", **group, **NO_BROKERS),
    }
    spec = frun.spec({"sql": sql, "connectors": [source]})
    frun.command("check", spec)
    refused = frun.command("check", "--replicas=2", spec, code=2)
    assert "still on their way between replicas" in refused.stderr


def test_a_stateless_plan_splits_files_without_kafka(frun: Runner) -> None:
    for k in KEYS:
        frun.write(f"in/{k}.json", json_lines([{"k": k, "x": 0}]))
    sql = SUMS_SQL + "CREATE VIEW w AS SELECT k FROM t UNION ALL VALUES (-1);"
    connectors = [from_file("t", "../in/*.json"), to_file("w")]
    replicas = Replicas(frun, {"sql": sql, "connectors": connectors}, 3)
    replicas.run("--once")
    assert replicas.rows("w") == [(k,) for k in range(-1, 20)]
    assert all(replicas.parts("w"))


def test_files_whose_order_matters_are_read_by_the_first(frun: Runner, kafka: Broker) -> None:
    for version in range(10):
        frun.write(f"in/{version}.json", json_lines({"k": k, "x": version} for k in KEYS))
    spec = {
        "sql": "CREATE TABLE t (k INT PRIMARY KEY, x INT); CREATE VIEW v AS SELECT * FROM t;",
        "connectors": [from_file("t", "../in/*.json"), to_file("v")],
        "runtime": through(kafka),
    }
    replicas = Replicas(frun, spec, 2)
    replicas.run("--once")
    assert replicas.rows("v") == [(k, 9) for k in KEYS]
    assert all(replicas.parts("v"))


def test_a_global_table_is_read_whole_by_each(frun: Runner, kafka: Broker) -> None:
    sql = """CREATE TABLE t (k INT, x INT) WITH ('append_only' = 'true');
        CREATE TABLE g (k INT PRIMARY KEY, name VARCHAR);
        CREATE VIEW v AS SELECT name FROM t LEFT JOIN g ON t.k = g.k;
        CREATE VIEW w AS SELECT COUNT(*) AS n FROM g;"""
    names = topic_of(kafka, [[{"k": k, "name": f"n{k}"}] for k in (0, 1)])
    events = topic_of(kafka, [[{"k": 1}], [{"k": 0}]])
    inputs = [from_topic(kafka, "g", names, input_type="global_table")]
    inputs.append(from_topic(kafka, "t", events))
    replicas = Replicas(frun, {"sql": sql, "connectors": [*inputs, to_file("v"), to_file("w")]}, 2)
    assert "topic: none" in frun.command("explain", "--replicas=2", replicas.spec).stdout
    replicas.run("--once")
    assert replicas.parts("v") == [{'{"name": "n1"}': 1}, {'{"name": "n0"}': 1}]
    assert replicas.parts("w") == [{'{"n": 2}': 1}, {}]


def test_a_row_that_moves_stays_one_update(frun: Runner, kafka: Broker) -> None:
    """Its delete and its insert are made in different replicas, and must meet in one step."""
    sql = """CREATE TABLE t (id INT PRIMARY KEY, k INT); CREATE TABLE u (k INT PRIMARY KEY, x INT);
        CREATE VIEW v AS SELECT id, x FROM t JOIN u ON t.k = u.k; CREATE INDEX by_id ON v (id);"""
    moves = [[{"id": id, "k": k} for k in KEYS for id in range(part, 6, 2)] for part in (0, 1)]
    known = topic_of(kafka, [[{"k": k, "x": -k} for k in KEYS]])
    out = kafka.create_topic()
    connectors = [
        from_topic(kafka, "u", known),
        from_topic(kafka, "t", topic_of(kafka, moves), max_batch_size=2),
        {
            "view": "v",
            "index": "by_id",
            "transport": transport(
                "kafka_output", topic=out, **{"bootstrap.servers": kafka.address}
            ),
            "format": {"name": "json", "config": {"update_format": "raw"}},
        },
    ]
    Replicas(frun, {"sql": sql, "connectors": connectors}, 3).run("--once")
    values = [message.value() for message in kafka.consume(out)]
    assert None not in values
    assert {row["id"]: row["x"] for row in map(json.loads, values)} == dict.fromkeys(range(6), -19)


def test_an_unproven_index_sees_one_copy_of_a_global_table(frun: Runner, kafka: Broker) -> None:
    """The second's copy stays behind, as any may for a while."""
    sql = """CREATE TABLE t (k INT, x BIGINT) WITH ('append_only' = 'true');
        CREATE TABLE g (k INT PRIMARY KEY, name VARCHAR);
        CREATE VIEW v AS SELECT t.k, name, SUM(x) FROM t JOIN g ON t.k = g.k GROUP BY 1, 2;
        CREATE INDEX by_k ON v (k);"""
    names = transport("file_input", path="../${COPY}.json", follow=True)
    connectors = [
        {"table": "g", "transport": names, "input_type": "global_table"},
        from_topic(kafka, "t", topic_of(kafka, [ones(), ones()])),
        to_file("v", index="by_k"),
    ]
    spec = {"sql": sql, "connectors": connectors, "parameters": {"COPY": None}}
    replicas = Replicas(frun, spec, 2)
    for index in range(2):
        frun.write(f"{index}.json", json_lines({"k": k, "name": "old"} for k in KEYS))
        replicas.start_one(index, f"--set=COPY={index}")
    eventually(lambda: replicas.rows("v") == [(k, "old", 2) for k in KEYS])
    with (frun.folder / "0.json").open("a") as file:
        file.write(json_lines({"k": k, "name": "new"} for k in KEYS))
    eventually(lambda: replicas.rows("v") == [(k, "new", 2) for k in KEYS])
    assert all(replicas.parts("v"))
    replicas.stop()


def test_an_unproven_index_sees_one_clock(frun: Runner) -> None:
    def explain(key: str, query: str, code: int = 0) -> Result:
        sql = f"""CREATE TABLE t (k INT NOT NULL {key}, since TIMESTAMP, until TIMESTAMP);
            CREATE VIEW v AS {query}; CREATE INDEX by_k ON v (k);"""
        spec = offline(sql)
        spec["connectors"][-1]["index"] = "by_k"
        return frun.command("explain", "--replicas=2", frun.spec(spec), code=code)

    current = "SELECT k FROM t WHERE since <= NOW() AND NOW() < until"
    assert "send to replica 0" in explain("", current).stdout
    assert "send to replica 0" not in explain("PRIMARY KEY", current).stdout
    refused = explain("", current.replace("SELECT k", "SELECT k, NOW()"), code=2)
    assert 'cannot share view "v": it reads NOW() in several stages' in refused.stderr


def test_final_contents_are_in_one_order(frun: Runner, kafka: Broker) -> None:
    sql = SUMS_SQL.replace("GROUP BY k", "GROUP BY k ORDER BY k DESC LIMIT 3")
    connectors = [from_topic(kafka, "t", topic_of(kafka, [ones(), ones()]))]
    first, second = Replicas(frun, {"sql": sql, "connectors": connectors}, 2).run("--final")
    assert first.records == [{"k": k, "total": 2} for k in (19, 18, 17)]
    assert second.records == []


def test_rejects_of_rows_that_were_sent(frun: Runner, kafka: Broker) -> None:
    sql = "CREATE TABLE t (k INT, s VARCHAR); CREATE VIEW v AS SELECT DISTINCT k FROM t;"
    topic = topic_of(kafka, [[{"insert": {"k": 1}}], [{"delete": {"k": 2, "s": "two"}}]])
    spec = {"sql": sql, "connectors": [from_topic(kafka, "t", topic), to_file("v")]}
    replicas = Replicas(frun, spec, 2)
    assert sorted(result.code for result in replicas.run("--once", code=None)) == [0, 3]
    assert replicas.rejects() == [
        {
            "connector": "table t",
            "position": "read by replica 1",
            "reason": "the row to delete was never inserted",
            "record": "k = 2, s = 'two'",
        }
    ]


def test_on_error_stop_holds_for_rows_that_were_sent(frun: Runner, kafka: Broker) -> None:
    sql = "CREATE TABLE t (k INT); CREATE VIEW v AS SELECT DISTINCT k FROM t;"
    topic = topic_of(kafka, [[{"insert": {"k": 1}}], [{"delete": {"k": 2}}]])
    connectors = [from_topic(kafka, "t", topic, on_error="stop"), to_file("v")]
    results = Replicas(frun, {"sql": sql, "connectors": connectors}, 2).run("--once", code=None)
    assert any(result.code == 1 and "`on_error: stop`" in result.stderr for result in results)


def test_waterlines_pass_an_idle_replica(frun: Runner, kafka: Broker) -> None:
    sql = """CREATE TABLE t (k INT, ts BIGINT NOT NULL LATENESS 0) WITH ('append_only' = 'true');
        CREATE VIEW v WITH ('emit_final' = 'ts') AS SELECT ts, COUNT(*) AS n FROM t GROUP BY ts;"""
    topic = topic_of(kafka, [[{"ts": ts} for ts in range(10)], [{"ts": 1}]])
    connectors = [from_topic(kafka, "t", topic), to_file("v")]
    spec = {"sql": sql, "connectors": connectors, "runtime": {"idle_timeout": "100ms"}}
    replicas = Replicas(frun, spec, 3)
    replicas.start()
    final = [(ts, 2 if ts == 1 else 1) for ts in range(9)]
    eventually(lambda: replicas.rows("v") == final)
    # Its replica has let the others go on, so must now find it late.
    produce_parts(kafka, topic, [[], [{"ts": 5}, {"ts": 10}]])
    eventually(lambda: replicas.rows("v") == [*final, (9, 1)])
    replicas.stop()
    assert [reject["record"] for reject in replicas.rejects()] == ['{"ts": 5}']


def test_runs_without_state_do_not_meet(frun: Runner, kafka: Broker) -> None:
    replicas, _ = sums(frun, kafka)
    for _ in range(3):
        assert [result.stderr for result in replicas.run("--once", "--quiet")] == ["", ""]
        assert replicas.rows("v") == [(k, 2) for k in KEYS]


def test_a_failure_without_state_ends_the_others(frun: Runner, kafka: Broker) -> None:
    sql = SUMS_SQL.replace("SUM(x)", "1 / (SUM(x) - 5)")
    topic = topic_of(kafka, [[{"k": 1, "x": 5}], []])
    sql += "CREATE VIEW w AS SELECT COUNT(total) FROM v;"
    spec = {"sql": sql, "connectors": [from_topic(kafka, "t", topic), to_file("w")]}
    errors = "".join(result.stderr for result in Replicas(frun, spec, 2).run("--once", code=1))
    assert "division by zero" in errors
    assert "has stopped before the end, and keeps no state" in errors


@pytest.mark.parametrize("flags", [["--once"], []])
def test_a_restart_without_state_ends_the_others(
    frun: Runner, kafka: Broker, flags: list[str]
) -> None:
    """Under --once, the inputs of the killed one have ended, since it has none."""
    sql = SUMS_SQL + "CREATE VIEW w AS SELECT k FROM v;"
    idle = from_topic(kafka, "t", kafka.create_topic())
    spec = {"sql": sql, "connectors": [from_stdin("t"), idle, to_file("w")]}
    replicas = Replicas(frun, spec, 3)
    flags = [*flags, "--no-state"]
    first, _, third = replicas.start(*flags)
    first.send(json_lines(ones()))
    eventually(lambda: len(replicas.rows("w")) == len(KEYS))
    replicas.kill(1)
    replicas.start_one(1, *flags)
    errors = first.wait(code=1).stderr + third.wait(code=1).stderr
    assert "replica 1 was started again and keeps no state" in errors

    replicas.start_one(0, *flags).send(json_lines({"k": -k, "x": 1} for k in KEYS))
    replicas.start_one(2, *flags)
    eventually(lambda: replicas.rows("w") == sorted((-k,) for k in KEYS))


def test_replicas_go_on_through_stops_and_an_outage(frun: Runner, kafka: Broker) -> None:
    replicas, topic = sums(frun, kafka)
    replicas.start()
    eventually(lambda: replicas.rows("v") == [(k, 2) for k in KEYS])
    replicas.running[1].stop()
    produce_parts(kafka, topic, [ones(), ones()])
    with kafka.outage():
        replicas.start_one(1)
    eventually(lambda: replicas.rows("v") == [(k, 4) for k in KEYS])
    replicas.stop()


def test_a_stop_does_not_wait_for_ever_for_brokers(frun: Runner, kafka: Broker) -> None:
    log = frun.write("in.json", json_lines(ones()))
    source = {"table": "t", "transport": transport("file_input", path=str(log), follow=True)}
    sql = SUMS_SQL + "CREATE VIEW w AS SELECT * FROM t;"
    connectors = [source, to_file("v"), to_file("w")]
    spec = {"sql": sql, "connectors": connectors, "runtime": through(kafka)}
    replicas = Replicas(frun, spec, 2)
    first, _ = replicas.start()
    eventually(lambda: replicas.rows("v") == [(k, 1) for k in KEYS])
    with kafka.outage():
        with log.open("a") as file:
            file.write(json_lines(ones()))
        eventually(lambda: len(replicas.rows("w")) == 2 * len(KEYS))
        assert "messages are still not delivered" in first.stop(code=1).stderr
    replicas.start_one(0)
    eventually(lambda: replicas.rows("v") == [(k, 2) for k in KEYS])
    replicas.stop()


def test_a_replica_that_was_cut_off_at_the_end_joins_the_next_run(
    frun: Runner, kafka: Broker
) -> None:
    replicas, topic = sums(frun, kafka, state_dir="state")
    replicas.run("--once")
    cut_off_at_the_end(replicas)
    produce_parts(kafka, topic, [ones(), ones()])
    replicas.run("--once")
    assert replicas.rows("v") == [(k, 4) for k in KEYS]


def test_a_replica_that_is_killed_after_its_last_snapshot_ends_alone(
    frun: Runner, kafka: Broker
) -> None:
    replicas, _ = sums(frun, kafka, state_dir="state")
    replicas.run("--once")
    folder = cut_off_at_the_end(replicas)
    checkpoints = set(folder.glob("checkpoint-*"))
    replicas.start_one(1, "--once")
    eventually(lambda: set(folder.glob("checkpoint-*")) - checkpoints)
    if replicas.kill(1):
        replicas.start_one(1, "--once").wait()
    assert replicas.rows("v") == [(k, 2) for k in KEYS]


def test_a_job_id_tells_a_restart_from_the_next_run(frun: Runner, kafka: Broker) -> None:
    replicas, topic = sums(frun, kafka, state_dir="state")

    def run(job: str, *indexes: int) -> list[tuple[Any, ...]]:
        env = {"FELDERA_RUN_JOB": job}
        for process in [replicas.start_one(index, "--once", env=env) for index in indexes]:
            process.wait()
        return replicas.rows("v")

    run("a", 0, 1)
    produce_parts(kafka, topic, [ones(), ones()])
    assert run("a", 0) == [(k, 2) for k in KEYS]
    cut_off_at_the_end(replicas)
    assert run("a", 1) == [(k, 2) for k in KEYS]
    assert run("b", 0, 1) == [(k, 4) for k in KEYS]
    cut_off_at_the_end(replicas)
    produce_parts(kafka, topic, [ones(), ones()])
    assert run("c", 1, 0) == [(k, 6) for k in KEYS]


def test_state_of_another_count_is_refused(frun: Runner, kafka: Broker) -> None:
    replicas, _ = sums(frun, kafka, state_dir="state")
    for before, count in [(None, 2), ("2 replicas", 3), ("3 replicas", 1), ("one process", 2)]:
        replicas.count = count
        for result in replicas.run("--once", code=2) if before else []:
            assert f"is of {before}, and this run is of" in result.stderr
            assert "to rescale, stop every replica" in result.stderr
        replicas.run("--once", "--fresh")
        assert replicas.rows("v") == [(k, 2) for k in KEYS]


def test_a_replica_with_other_state_is_refused(frun: Runner, kafka: Broker) -> None:
    """The topic is named, and so still holds what an old copy asks for."""
    named = {"topic": kafka.create_topic(partitions=2)}
    replicas, topic = sums(frun, kafka, state_dir="state", repartition=named)
    replicas.run("--once")
    folder, copy = replicas.folder / "state/replica-1-of-2", frun.folder / "copy"
    shutil.copytree(folder, copy)
    produce_parts(kafka, topic, [ones(), ones()])
    replicas.run("--once")

    first = replicas.start_one(0)
    shutil.rmtree(folder)
    shutil.copytree(copy, folder)
    assert "so this is an old copy" in replicas.start_one(1).wait(code=1).stderr
    fresh = replicas.start_one(1, "--fresh").wait(code=1)
    assert "replica 0 has worked with other state of this replica" in fresh.stderr
    first.stop()


def test_the_topic_is_purged_by_runs_with_state(frun: Runner, kafka: Broker) -> None:
    replicas, _ = sums(frun, kafka)
    own_topic = f"feldera-run-{replicas.name}-2"
    replicas.run("--once")
    assert kafka.consume(own_topic)
    replicas.run("--once", "--state-dir=state")
    assert kafka.consume(own_topic) == []


def test_a_loss_of_messages_is_noticed(frun: Runner, kafka: Broker) -> None:
    replicas, topic = sums(frun, kafka)
    own_topic = f"feldera-run-{replicas.name}-2"
    _, second = replicas.start()
    eventually(lambda: replicas.rows("v") == [(k, 2) for k in KEYS])
    second.stop()
    admin = kafka.admin()

    def unread() -> int:
        return sum(message.partition() == 1 for message in kafka.consume(own_topic))

    before = unread()
    produce_parts(kafka, topic, [ones()])
    eventually(lambda: unread() > before)
    (deletion,) = admin.delete_records([TopicPartition(own_topic, 1, OFFSET_END)]).values()
    deletion.result()
    message = replicas.start_one(1).wait(code=1).stderr
    assert "have expired before they were read" in message
    assert "down for longer than the topic's retention" in message
    assert "resume_earliest" not in message


def test_replicas_of_another_plan_do_not_bind(frun: Runner, kafka: Broker) -> None:
    replicas, _ = sums(frun, kafka)
    other = json.loads(replicas.spec.read_text()) | {"sql": SUMS_SQL.replace("SUM", "MAX")}
    runs = [replicas.start_one(0, "--no-state"), frun.start(other, "--replica=1/2", "--no-state")]
    eventually(lambda: any(run.popen.poll() is not None for run in runs))
    errors = "".join(run.stop(signal.SIGKILL, code=None).stderr for run in runs)
    assert "runs another plan, or has other connectors" in errors
    assert replicas.rows("v") == []


def test_a_view_cannot_be_added_to_replicas(frun: Runner, kafka: Broker) -> None:
    replicas, _ = sums(frun, kafka, state_dir="state")
    replicas.run("--once")
    spec = json.loads(replicas.spec.read_text())
    spec["sql"] += "CREATE VIEW w AS SELECT * FROM v;"
    replicas.spec.write_text(json.dumps(spec))
    refused = replicas.start_one(0, "--once", "--print=w").wait(code=2)
    assert 'view "w" has got an output, which replicas do not allow' in refused.stderr


def test_the_topic_is_reached_as_the_first_connector_is(frun: Runner, kafka: Broker) -> None:
    source = from_topic(kafka, "t", topic_of(kafka, [ones(), ones()]))
    source["transport"]["config"] |= {
        "bootstrap.servers": kafka.addresses["SASL_PLAINTEXT"],
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": "PLAIN",
        "sasl.username": USER,
        "sasl.password": PASSWORD,
    }
    replicas = Replicas(frun, {"sql": SUMS_SQL, "connectors": [source, to_file("v")]}, 2)
    replicas.run("--once", "--state-dir=state")
    assert replicas.rows("v") == [(k, 2) for k in KEYS]
    files = [path for path in (replicas.folder / "state").rglob("*") if path.is_file()]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)


def test_large_values_are_cut_into_messages(frun: Runner, kafka: Broker) -> None:
    sql = """CREATE TABLE t (k INT, x INT) WITH ('append_only' = 'true');
        CREATE VIEW v AS SELECT CHAR_LENGTH(s) AS n, COUNT(*) AS copies FROM (
          SELECT REPEAT('x', 1500000 + k) AS s FROM t WHERE k < 4) GROUP BY s;"""
    connectors = [from_topic(kafka, "t", topic_of(kafka, [ones(), ones()])), to_file("v")]
    replicas = Replicas(frun, {"sql": sql, "connectors": connectors}, 2)
    replicas.run("--once")
    assert replicas.rows("v") == [(1_500_000 + k, 2) for k in range(4)]


def test_a_replica_that_is_ahead_in_time_waits(frun: Runner, kafka: Broker) -> None:
    """The first has a row for each time, and the second for each tenth."""
    sql = """CREATE TABLE t (ts BIGINT NOT NULL LATENESS 0) WITH ('append_only' = 'true');
        CREATE VIEW v AS SELECT COUNT(*) AS n, MAX(ts) AS latest FROM t;"""
    topic = topic_of(kafka, [({"ts": ts} for ts in range(0, 20_000, gap)) for gap in (1, 10)])
    source = from_topic(kafka, "t", topic, max_batch_size=20, max_queued_records=100_000)
    replicas = Replicas(frun, {"sql": sql, "connectors": [source, to_file("v")]}, 2)
    replicas.run("--once")
    changes = map(json.loads, replicas.files("v")[0].read_text().splitlines())
    states = [change["insert"] for change in changes if "insert" in change]
    assert states[-1] == {"n": 22_000, "latest": 19_999}
    assert min(state["n"] for state in states if (state["latest"] or 0) > 19_000) > 11_000


def test_a_partition_that_is_added_gets_its_replica(frun: Runner, kafka: Broker) -> None:
    topic = topic_of(kafka, [ones()])
    source = from_topic(kafka, "t", topic)
    source["transport"]["config"]["topic.metadata.refresh.interval.ms"] = 100
    replicas = Replicas(frun, {"sql": SUMS_SQL, "connectors": [source, to_file("v")]}, 2)
    replicas.start()
    eventually(lambda: replicas.rows("v") == [(k, 1) for k in KEYS])
    kafka.grow_topic(topic, 3)
    produce_parts(kafka, topic, [[], ones(), ones()])
    eventually(lambda: replicas.rows("v") == [(k, 3) for k in KEYS])
    replicas.stop()
    replicas.run("--once", "--state-dir", f".feldera-run/{replicas.name}")
    assert replicas.rows("v") == [(k, 3) for k in KEYS]


def test_the_clock_moves_rows_in_every_replica(frun: Runner, kafka: Broker) -> None:
    sql = """CREATE TABLE t (k INT, due TIMESTAMP) WITH ('append_only' = 'true');
        CREATE VIEW v AS SELECT k, COUNT(*) AS n FROM t WHERE due < NOW() GROUP BY k;"""
    soon = (datetime.now(UTC) + timedelta(seconds=1.5)).strftime("%Y-%m-%d %H:%M:%S.%f")
    part = [{"k": 1, "due": soon}, {"k": 2, "due": "2999-01-01 00:00:00"}]
    connectors = [from_topic(kafka, "t", topic_of(kafka, [part, part])), to_file("v")]
    replicas = Replicas(frun, {"sql": sql, "connectors": connectors}, 2)
    replicas.start()
    eventually(lambda: replicas.rows("v") == [(1, 2)])
    replicas.stop()


def test_the_clock_runs_until_the_inputs_of_all_have_ended(frun: Runner, kafka: Broker) -> None:
    """The second has no input at all, and owns some of the keys."""
    sql = """CREATE TABLE t (k INT PRIMARY KEY, due TIMESTAMP);
        CREATE VIEW v AS SELECT k FROM t WHERE due < NOW();
        CREATE VIEW w AS SELECT COUNT(*) AS n FROM t WHERE TIMESTAMPDIFF(SECOND, due, NOW()) > 0;
        CREATE VIEW known AS SELECT k FROM t;"""
    connectors = [from_stdin("t"), to_file("v"), to_file("w"), to_file("known")]
    runtime = through(kafka) | {"clock_resolution_usecs": 1000}
    replicas = Replicas(frun, {"sql": sql, "connectors": connectors, "runtime": runtime}, 2)
    first, second = replicas.start()
    first.send(json_lines({"k": k, "due": "2080-01-01 00:00:00"} for k in KEYS))
    eventually(lambda: len(replicas.rows("known")) == len(KEYS))
    soon = (datetime.now(UTC) + timedelta(seconds=0.5)).strftime("%Y-%m-%d %H:%M:%S.%f")
    first.send(json_lines({"k": k, "due": soon} for k in KEYS))
    eventually(lambda: replicas.rows("v") == [(k,) for k in KEYS])
    eventually(lambda: replicas.rows("w") == [(len(KEYS),)])
    first.finish()
    second.wait()


def test_the_clock_waits_for_a_replica_that_is_down(frun: Runner, kafka: Broker) -> None:
    """Each tick changes all rows, and they could not leave."""
    sql = """CREATE TABLE t (k INT, x BIGINT) WITH ('append_only' = 'true');
        CREATE VIEW v AS SELECT DISTINCT k, NOW() AS at FROM t;
        CREATE VIEW ticks AS SELECT NOW() AS at;"""
    connectors = [from_topic(kafka, "t", topic_of(kafka, [ones(), []]))]
    connectors += [to_file("v"), to_file("ticks")]
    spec = {"sql": sql, "connectors": connectors, "runtime": {"clock_resolution_usecs": 5000}}
    replicas = Replicas(frun, spec, 2)
    _, second = replicas.start()
    eventually(lambda: all(replicas.parts("v")))

    def ticks() -> int:
        return replicas.files("ticks")[0].read_text().count("insert")

    second.stop()
    before = ticks()
    time.sleep(0.5)
    assert ticks() < before + 30
    replicas.start_one(1)
    eventually(lambda: ticks() > before + 30)
    replicas.stop()


def test_an_aggregate_has_no_row_before_its_input(frun: Runner, kafka: Broker) -> None:
    for k in KEYS:
        frun.write(f"in/{k}.json", json_lines([{"k": k, "x": k % 2 or None}]))
    sql = SUMS_SQL + "CREATE VIEW w AS SELECT 100 * COUNT(x) / COUNT(*) AS percent FROM t;"
    connectors = [from_file("t", "../in/*.json"), to_file("w")]
    replicas = Replicas(frun, {"sql": sql, "connectors": connectors, "runtime": through(kafka)}, 2)
    replicas.run("--once")
    assert replicas.files("w")[0].read_text() == '{"insert":{"percent":50}}\n'


def test_replicas_do_not_wait_for_each_other_in_time(frun: Runner, kafka: Broker) -> None:
    """Each has a backlog of one table, and is ahead in that, since the other has none of it."""
    table = "(ts BIGINT NOT NULL LATENESS 0) WITH ('append_only' = 'true')"
    sql = f"""CREATE TABLE t {table}; CREATE TABLE u {table};
        CREATE VIEW v AS SELECT COUNT(*) AS n FROM t JOIN u ON t.ts = u.ts;"""
    times = [{"ts": ts} for ts in range(2000)]
    limits = {"max_batch_size": 20, "max_queued_records": 100_000}
    connectors = [
        from_topic(kafka, "t", topic_of(kafka, [times, []]), **limits),
        from_topic(kafka, "u", topic_of(kafka, [[], times]), **limits),
        to_file("v"),
    ]
    spec = {"sql": sql, "connectors": connectors, "runtime": {"idle_timeout": "1h"}}
    replicas = Replicas(frun, spec, 2)
    replicas.start()
    eventually(lambda: replicas.rows("v") == [(len(times),)])
    replicas.stop()


def test_a_replica_serves_probes_but_no_part_of_an_answer(frun: Runner, kafka: Broker) -> None:
    sql = SUMS_SQL.replace("CREATE VIEW", "CREATE MATERIALIZED VIEW")
    topic = topic_of(kafka, [ones(), ones()])
    spec = {"name": NAME, "sql": sql, "connectors": [from_topic(kafka, "t", topic), to_file("v")]}
    replicas = Replicas(frun, spec | {"runtime": {"repartition": {"topic": f"{topic}-2"}}}, 2)
    servers = [Server(process) for process in replicas.start("--listen=127.0.0.1:0")]
    eventually(lambda: replicas.rows("v") == [(k, 2) for k in KEYS])
    for server in servers:
        eventually(lambda server=server: server.get("/readyz", status=None).status == 200)
        assert server.totals()["total_input_records"] == len(KEYS)
        assert "takes no rows over HTTP" in server.push("t", {"k": 1}, status=409).text
        assert "takes no transactions" in server.post("start_transaction", status=409).text
        assert "only a part" in server.get("query", sql="SELECT * FROM v", status=400).text
        assert "only a part" in server.post("egress/v", status=None).text
    replicas.stop()
