"""Egress, and `feldera-run query` on a table that a live pipeline holds."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection

from benchmark import product, usage
from benchmark.errors import BenchmarkError
from benchmark.nexmark.duckdb_engine import empty_database
from benchmark.server import client
from benchmark.wide.transports.trial import TABLE_SQL, TOTALS, Case, Trial

QUERIES = {
    "totals": TOTALS,
    "filter": "SELECT id, s FROM t WHERE g = 5 AND x < 500000",
    "groups": "SELECT g, COUNT(*) AS n, MAX(x) AS x FROM t GROUP BY g",
    "top": "SELECT id, s FROM t ORDER BY x DESC, id LIMIT 10",
    "join": "SELECT COUNT(*) AS n FROM t JOIN t AS other ON t.id = other.id AND t.x = other.x",
    "all": "SELECT id, k, g, hot, s, x, date_time FROM t",
}


@contextmanager
def serving(trial: Trial, paused: bool = False) -> Iterator[HTTPConnection]:
    sql = f"{TABLE_SQL} WITH ('materialized' = 'true')"
    source = trial.from_file() | {"name": "file", "paused": paused}
    with client.serving(product.write_spec(trial.folder, sql, [source])) as connection:
        if not paused:
            client.await_completion(connection)
        yield connection


def egress(trial: Trial, of_snapshot: bool) -> float:
    """Until a subscriber has every row. Changes come as the table's file is read."""
    with (
        serving(trial, paused=not of_snapshot) as connection,
        closing(client.connect(connection.port)) as subscriber,
    ):
        start = time.perf_counter()
        arguments = f"format=csv&send_snapshot={json.dumps(of_snapshot)}"
        subscriber.request("POST", f"{client.PIPELINE}/egress/t?{arguments}")
        stream = subscriber.getresponse()
        if not of_snapshot:
            connection.request("POST", f"{client.PIPELINE}/tables/t/connectors/file/start")
            client.read_answer(connection)
        received, rows = [b""], 0
        # A row ends in an escaped line break, which may be split between two reads.
        while rows < trial.table.rows or not received[-1].endswith(b"\n"):
            before = received[-1][-1:]
            received.append(stream.read1(1 << 20))
            if not received[-1]:
                raise BenchmarkError(f"egress ended after {rows:,} rows")
            rows += (before + received[-1]).count(b"\\n")
        seconds = time.perf_counter() - start
    text = "".join(
        json.loads(line).get("text_data", "") for line in b"".join(received).splitlines()
    )
    (trial.folder / "copy").write_text(text.replace(",1\n", "\n"))
    trial.expect_copy(trial.folder / "copy")
    return seconds


def query(sql: str, trial: Trial) -> float:
    with serving(trial) as connection:
        arguments = ["query", "--format=csv", f"--url=http://127.0.0.1:{connection.port}", sql]
        seconds = product.run_command(trial.folder, arguments, keep="ours").wall_seconds
    duckdb_query(sql, trial)
    ours, theirs = (
        sorted((trial.folder / name).read_bytes().splitlines()) for name in ("ours", "theirs")
    )
    if ours != theirs:
        raise BenchmarkError(f"the answer to {sql} differs from DuckDB's")
    return seconds


def duckdb_query(sql: str, trial: Trial) -> float:
    with empty_database() as database:
        database.execute(f"CREATE TABLE t AS FROM {trial.table.reader(trial.table.plain())}")
        copy = f"COPY ({sql}) TO '{trial.folder / 'theirs'}' (FORMAT csv)"
        return usage.seconds_of(lambda: database.execute(copy))


CASES = {
    "egress": Case(partial(egress, of_snapshot=False), divisor=4),
    "egress-snapshot": Case(partial(egress, of_snapshot=True), divisor=4),
} | {
    f"query-{name}": Case(partial(query, sql), "DuckDB, loaded", partial(duckdb_query, sql), 2)
    for name, sql in QUERIES.items()
}
