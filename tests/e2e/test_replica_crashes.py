"""Replicas add up to one process, also when they are killed at random.

FRUN_KILLS and FRUN_SEEDS work as for test_crashes.py.
"""

import os
import random
import time
from collections.abc import Callable
from typing import Any

import pytest

from benchmark.nexmark.workload import LATENESS, QUERIES, create_table
from support import stateful
from support.broker import Broker
from support.replicas import Replicas, from_topic, produce_parts, to_file
from support.runner import Runner
from support.seeds import chosen_seeds
from support.specs import transport

KILLS = int(os.environ.get("FRUN_KILLS", "24")) // 4
SEED = chosen_seeds("1").start
PARTITIONS = 4
PLAIN_JSON = {"name": "json", "config": {"update_format": "raw"}}
NEXMARK_TABLES = ["person", "auction", "bid"]
NEXMARK_VIEWS = ["q3", "q4", "q5", "q15"]
UNSPLITTABLE = ["reached", "late"]


def kill_at_random(
    replicas: Replicas, *flags: str, meanwhile: Callable[[int], object] = lambda _: None
) -> None:
    """Kills one at a time, and starts it again. Then kills all, and has them finish."""
    choices = random.Random(SEED)

    def start(index: int) -> None:
        interval = f"--set=SNAPSHOTS={choices.choice(['5ms', '50ms', '1h'])}"
        replicas.start_one(index, *flags, f"--workers={choices.randint(1, 3)}", interval)

    for index in range(replicas.count):
        start(index)
    for kill in range(KILLS):
        meanwhile(kill)
        time.sleep(0.6 * choices.random())
        victim = choices.randrange(replicas.count)
        if replicas.kill(victim):
            start(victim)
    for index in range(replicas.count):
        replicas.kill(index)
    # The first run may only complete one that was cut short.
    for _ in range(2):
        assert all(result.code in (0, 3) for result in replicas.run("--once", code=None))


def kept(spec: dict[str, Any]) -> dict[str, Any]:
    runtime = {"state_dir": "state", "snapshot_interval": "${SNAPSHOTS}", "idle_timeout": "1h"}
    return spec | {"parameters": {"SNAPSHOTS": "1h"}, "runtime": runtime}


@pytest.fixture(scope="module")
def nexmark(kafka: Broker, tmp_path_factory: pytest.TempPathFactory) -> tuple[Any, Any]:
    """A spec that reads Nexmark's events from topics, and what one process makes of it."""
    frun = Runner(tmp_path_factory.mktemp("nexmark"))
    topics = {table: kafka.create_topic(partitions=PARTITIONS) for table in NEXMARK_TABLES}
    copies, connectors = "", []
    for table, topic in topics.items():
        copies += f"{create_table(table)}; CREATE VIEW all_{table} AS SELECT * FROM {table};"
        options = {"options": {"events": 40_000, "event_interval": 1}} if table == "person" else {}
        sink = {"bootstrap.servers": kafka.address, "sticky.partitioning.linger.ms": 0}
        connectors += [
            {"table": table, "transport": transport("nexmark", table=table, **options)},
            {
                "view": f"all_{table}",
                "transport": transport("kafka_output", topic=topic, **sink),
                "format": PLAIN_JSON,
            },
        ]
    frun.run({"sql": copies, "connectors": connectors}, "--once")

    statements = [create_table(table, f" LATENESS {LATENESS}") for table in topics]
    statements += [f"CREATE VIEW {view} AS\n{QUERIES[view].sql}" for view in NEXMARK_VIEWS]
    inputs = [
        from_topic(kafka, table, topic, format=PLAIN_JSON, max_batch_size=300)
        for table, topic in topics.items()
    ]
    spec = {"sql": ";\n".join(statements), "connectors": inputs + list(map(to_file, NEXMARK_VIEWS))}
    alone = Replicas(frun, spec, 1)
    alone.run("--once")
    answers = {view: alone.contents(view) for view in NEXMARK_VIEWS}
    assert all(answers.values())
    return spec, answers


@pytest.mark.parametrize("count", [2, 3])
def test_nexmark(frun: Runner, nexmark: tuple[Any, Any], count: int) -> None:
    spec, answers = nexmark
    replicas = Replicas(frun, spec, count)
    replicas.run("--once")
    assert {view: replicas.contents(view) for view in answers} == answers
    assert all(replicas.parts("q3"))


@pytest.mark.parametrize(("count", "flags"), [(1, []), (2, ["--once"]), (3, [])])
def test_nexmark_through_kills(
    frun: Runner, nexmark: tuple[Any, Any], count: int, flags: list[str]
) -> None:
    spec, answers = nexmark
    replicas = Replicas(frun, kept(spec), count)
    kill_at_random(replicas, *flags)
    assert {view: replicas.contents(view) for view in answers} == answers


def test_every_stateful_operator_through_kills(frun: Runner, kafka: Broker) -> None:
    """Input comes between the kills. Only one partition of the log has rows, and so late ones."""
    lines = stateful.make_input(SEED, 600)
    topics = {table: kafka.create_topic(partitions=PARTITIONS) for table in lines}
    lines["log"] = [",".join(line.strip().split(";")[::-1]) for line in lines["log"]]

    def partition_of(table: str, number: int, line: str) -> int:
        if table == "p":
            return sum(line.partition('"k"')[2].partition(",")[0].encode()) % PARTITIONS
        return number % PARTITIONS if table == "t" else 1

    def produce(kill: int) -> None:
        for table, texts in lines.items():
            parts: list[list[str]] = [[] for _ in range(PARTITIONS)]
            for number in range(len(texts) * kill // KILLS, len(texts) * (kill + 1) // KILLS):
                parts[partition_of(table, number, texts[number])].append(texts[number])
            produce_parts(kafka, topics[table], parts)

    views = [view for view in stateful.VIEWS if view not in UNSPLITTABLE]
    inputs = [
        from_topic(kafka, table, topic, format=stateful.FORMATS[table], max_batch_size=10)
        for table, topic in topics.items()
    ]
    spec = kept({"sql": stateful.SQL, "connectors": inputs + list(map(to_file, views))})
    replicas, alone = Replicas(frun, spec, 3), Replicas(frun, spec, 1)
    kill_at_random(replicas, meanwhile=produce)
    alone.run("--once", code=3)
    for view in views:
        assert replicas.contents(view) == alone.contents(view), view
        assert alone.files(view)[0].read_bytes(), view
    records = [sorted(reject["record"] for reject in run.rejects()) for run in (replicas, alone)]
    assert records[0] == records[1]
