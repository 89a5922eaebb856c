"""kill -9 at random moments, also in snapshots and in recovery, changes no output.

FRUN_KILLS=1000 asks for that many kills over these tests, and FRUN_SEEDS for another first seed.
"""

import itertools
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from support import stateful
from support.broker import Broker
from support.postgres import Database, Postgres
from support.runner import Runner
from support.seeds import chosen_seeds
from support.specs import transport

KILLS = int(os.environ.get("FRUN_KILLS", "24"))
ROWS = 400
KILLS_PER_OUTAGE = 50
SNAPSHOT_INTERVALS = ["1ms", "30ms", "1h"]

# Every Kafka output has a producer of its own, so one view carries the rows of all.
MERGED_SQL = (
    stateful.SQL
    + "CREATE VIEW merged AS "
    + " UNION ALL ".join(
        f"SELECT '{view}' AS name, TO_JSON(CAST(ROW({view}.*) AS VARIANT)) AS fields FROM {view}"
        for view in stateful.VIEWS
    )
)

Items = TypeVar("Items", str, list[str])


class Killer:
    """Runs rounds, each with its own seed and folder, until it has made `kills` kills."""

    def __init__(self, folder: Path, kills: int) -> None:
        self.folder = folder
        self.wanted = kills
        self.kills = 0
        self.choices = random.Random()

    def rounds(self) -> Iterator[tuple[int, Runner, Runner]]:
        """The seed, and runners for the uninterrupted run and for the killed ones."""
        for seed in itertools.count(chosen_seeds("1").start):
            if self.kills >= self.wanted:
                print(f"{self.kills} kills")
                return
            print(f"seed {seed}")
            self.choices.seed(seed)
            steady, killed = (
                Runner(self.folder / f"{seed}-{name}") for name in ("steady", "killed")
            )
            try:
                yield seed, steady, killed
            finally:
                steady.close()
                killed.close()

    def kill(
        self,
        frun: Runner,
        spec: dict[str, Any],
        longest: float,
        *flags: str,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> bool:
        """Starts a run, and kills it within `longest` seconds. False if it ended first."""
        settings = {
            "workers": self.choices.randint(1, 3),
            "snapshot_interval": self.choices.choice(SNAPSHOT_INTERVALS),
        }
        run = frun.start({**spec, "runtime": {**spec["runtime"], **settings}}, *flags)
        meanwhile()
        with suppress(subprocess.TimeoutExpired):
            run.popen.wait(longest * self.choices.random() ** 2)
        result = run.stop(signal.SIGKILL, code=None)
        assert result.code in (0, 3, -signal.SIGKILL), result.stderr
        assert "damaged" not in result.stderr
        self.kills += result.code == -signal.SIGKILL
        return result.code == -signal.SIGKILL


def share(whole: Items, piece: int, pieces: int) -> Items:
    return whole[len(whole) * piece // pieces : len(whole) * (piece + 1) // pieces]


def timed_once(frun: Runner, spec: dict[str, Any]) -> float:
    start = time.monotonic()
    assert frun.run(spec, "--once", code=None).code in (0, 3)
    return time.monotonic() - start


def write_inputs(frun: Runner, lines: dict[str, list[str]]) -> None:
    for table, texts in lines.items():
        frun.write(f"{table}.in", (stateful.LOG_HEADER if table == "log" else "") + "".join(texts))


def output(frun: Runner, view: str) -> list[bytes]:
    return (frun.folder / f"{view}.out").read_bytes().splitlines()


def rejects(frun: Runner) -> list[tuple[str, str]]:
    return sorted((Path(reject["position"]).name, reject["record"]) for reject in frun.rejects())


def test_files_to_files(tmp_path: Path) -> None:
    """Steps are cut by position here, so the very bytes must be the same."""
    killer = Killer(tmp_path, KILLS * 2 // 5)
    for seed, steady, killed in killer.rounds():
        lines, spec = stateful.make_input(seed, ROWS), stateful.file_spec()
        write_inputs(steady, lines)
        write_inputs(killed, lines)
        longest = timed_once(steady, spec)
        while killer.kill(killed, spec, longest, "--once"):
            longest *= 1.02
        for view in stateful.VIEWS:
            assert output(steady, view), view
            assert output(killed, view) == output(steady, view), view
        assert rejects(killed) == rejects(steady) != []


def test_followed_files_to_files(tmp_path: Path) -> None:
    killer = Killer(tmp_path, KILLS * 2 // 5)
    pieces = 10
    for seed, steady, killed in killer.rounds():
        lines, spec = stateful.make_input(seed, ROWS), stateful.file_spec(follow=True)
        write_inputs(steady, lines)
        write_inputs(killed, {table: [] for table in lines})
        longest = timed_once(steady, spec)
        for piece in range(pieces):
            for table, texts in lines.items():
                text = "".join(texts)  # Cut anywhere, so that kills also find half a record.
                with (killed.folder / f"{table}.in").open("a") as file:
                    file.write(share(text, piece, pieces))
            assert killer.kill(killed, spec, longest)
        timed_once(killed, spec)
        assert output(killed, "copied") == output(steady, "copied")
        for view in stateful.VIEWS:
            found, expected = output(killed, view), output(steady, view)
            assert stateful.contents(found) == stateful.contents(expected), view
        assert rejects(killed) == rejects(steady) != []


def kafka_spec(kafka: Broker, topics: dict[str, str]) -> tuple[dict[str, Any], str, str]:
    """The spec, and its new topics for the views `merged` and `copied`."""
    address = {"bootstrap.servers": kafka.address}
    log_format = {"name": "csv", "config": {"delimiter": ";", "headers": False}}
    connectors: list[dict[str, Any]] = [
        {
            "table": table,
            "transport": transport("kafka_input", topic=topic, start_from="earliest", **address),
            "format": log_format if table == "log" else stateful.FORMATS[table],
            "max_batch_size": 10,
        }
        for table, topic in topics.items()
    ]
    outputs = {"merged": kafka.create_topic(), "copied": kafka.create_topic(partitions=3)}
    for view, topic in outputs.items():
        sink = transport("kafka_output", topic=topic, **address)
        connectors.append({"view": view, "transport": sink})
    spec = {**stateful.file_spec(), "sql": MERGED_SQL, "connectors": connectors}
    return spec, outputs["merged"], outputs["copied"]


def committed(kafka: Broker, topic: str) -> list[bytes]:
    return [message.value() for message in kafka.consume(topic)]


def run_kafka_round(
    killer: Killer, kafka: Broker, seed: int, steady: Runner, killed: Runner
) -> None:
    lines = stateful.make_input(seed, ROWS // 2)
    # Messages have no header, so their values go in the order of the columns.
    lines["log"] = [";".join(line.strip().split(";")[::-1]) for line in lines["log"]]
    topics = {table: kafka.create_topic() for table in lines}
    spec, merged, copied = kafka_spec(kafka, topics)
    longest = timed_once(killed, spec)
    pieces = min(killer.wanted, 10)

    def produce(piece: int) -> None:
        for table, texts in lines.items():
            kafka.produce(topics[table], share(texts, piece, pieces))
        if killer.kills % KILLS_PER_OUTAGE == 1:
            time.sleep(longest * killer.choices.random())
            with kafka.outage():
                pass

    for piece in range(pieces):
        assert killer.kill(killed, spec, 2 * longest, meanwhile=partial(produce, piece))
    timed_once(killed, spec)

    steady_spec, steady_merged, steady_copied = kafka_spec(kafka, topics)
    timed_once(steady, steady_spec)
    assert sorted(committed(kafka, copied)) == sorted(committed(kafka, steady_copied)) != []
    expected = stateful.contents(committed(kafka, steady_merged))
    assert stateful.contents(committed(kafka, merged)) == expected
    assert rejects(killed) == rejects(steady) != []


def test_kafka_to_kafka(tmp_path: Path, kafka: Broker) -> None:
    killer = Killer(tmp_path, KILLS - 2 * (KILLS * 2 // 5))
    for seed, steady, killed in killer.rounds():
        run_kafka_round(killer, kafka, seed, steady, killed)


# The rows of `merged` repeat, so they are counted to give them a key.
POSTGRES_SQL = (
    MERGED_SQL
    + "; CREATE VIEW counted AS SELECT name, fields, COUNT(*) AS n FROM merged GROUP BY 1, 2"
)
POSTGRES_TABLES = """
    CREATE TABLE t (k int, x bigint, d float8, s text); ALTER TABLE t REPLICA IDENTITY FULL;
    CREATE TABLE p (k int PRIMARY KEY, x bigint, s text);
    CREATE TABLE log (id bigint, k int, ts timestamp);
    CREATE PUBLICATION changes FOR TABLE t, p, log"""
POSTGRES_OUTPUTS = """
    CREATE SCHEMA {0};
    CREATE TABLE {0}.counted (name text, fields text, n bigint, PRIMARY KEY (name, fields));
    CREATE TABLE {0}.copied (id bigint, k int);
    CREATE TABLE {0}.kinds (s text, __feldera_op text, __feldera_ts bigint)"""


def postgres_spec(database: Database, schema: str) -> dict[str, Any]:
    """Writes a table in each way: by key, by appending rows, and by appending changes."""
    database.execute(POSTGRES_OUTPUTS.format(schema))
    connectors = [
        *(database.changes(table, max_batch_size=10) for table in stateful.FORMATS),
        database.output("counted", table=f"{schema}.counted"),
        database.output("copied", table=f"{schema}.copied"),
        database.output("kinds", table=f"{schema}.kinds", mode="cdc"),
    ]
    return {**stateful.file_spec(), "sql": POSTGRES_SQL, "connectors": connectors}


def postgres_changes(seed: int, size: int) -> list[str]:
    """Transactions. None has a late row, since that would depend on when the snapshot is taken."""
    choices = random.Random(seed)
    transactions = []
    for number in range(size):
        k, x = choices.randrange(40), choices.randrange(1000)
        s = choices.choice(["NULL", "'a'", f"'text number {x % 50}'"])
        statements = [
            f"INSERT INTO t SELECT {k}, {x}, {x} / 7.0, {s} FROM generate_series(0, {x % 2})",
            f"UPDATE t SET x = x + 1, s = {s} WHERE k = {choices.randrange(80)}",
            f"DELETE FROM t WHERE k = {choices.randrange(80)}",
            f"DELETE FROM p WHERE k IN ({k}, {choices.randrange(80)})",
            f"INSERT INTO p VALUES ({k}, {x}, {s})",
            f"INSERT INTO log VALUES ({number}, {k % 12}, to_timestamp(1700000000 + {number}))",
        ]
        transactions.append("; ".join(statements))
    return transactions


def run_postgres_round(
    killer: Killer, database: Database, seed: int, steady: Runner, killed: Runner
) -> None:
    transactions = postgres_changes(seed, ROWS // 2)
    pieces = min(killer.wanted, 10)
    database.execute(POSTGRES_TABLES)
    spec, steady_spec = postgres_spec(database, "killed"), postgres_spec(database, "steady")

    def commit(piece: int) -> None:
        for transaction in share(transactions, piece, pieces + 1):
            database.execute(transaction)
        if killer.kills % KILLS_PER_OUTAGE == 2:
            with database.server.outage(crash=True):
                pass

    commit(0)
    longest = timed_once(steady, steady_spec)
    for piece in range(pieces):
        assert killer.kill(killed, spec, longest, meanwhile=partial(commit, piece + 1))
    timed_once(killed, spec)
    timed_once(steady, steady_spec)

    for query in ("SELECT * FROM {}.counted ORDER BY 1, 2", "SELECT * FROM {}.copied ORDER BY 1"):
        assert database.rows(query.format("killed")) == database.rows(query.format("steady")) != []
    assert database.rows("SELECT * FROM killed.copied ORDER BY 1") == database.rows(
        "SELECT id, k FROM log ORDER BY 1"
    )
    net = "SUM(CASE __feldera_op WHEN 'i' THEN 1 ELSE -1 END)"
    assert database.rows(
        f"SELECT s, {net} FROM killed.kinds GROUP BY s HAVING {net} <> 0 ORDER BY s"
    ) == database.rows("SELECT DISTINCT s, 1 FROM t ORDER BY s")
    assert len(database.slots()) == 2 * len(stateful.FORMATS)


def test_postgres_to_postgres(tmp_path: Path, postgres: Postgres) -> None:
    killer = Killer(tmp_path, KILLS // 3)
    for seed, steady, killed in killer.rounds():
        run_postgres_round(killer, Database(postgres), seed, steady, killed)
