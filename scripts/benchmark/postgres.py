"""Rows into and out of PostgreSQL, beside psql's \\copy."""

import argparse
import os
import statistics
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark import arguments, files, machine, product, report
from benchmark.errors import BenchmarkError
from benchmark.usage import seconds_of

RUNS = 3
TARGET = 0.7
COLUMNS = "id BIGINT NOT NULL, customer INT, amount DECIMAL(10, 2), placed TIMESTAMP, note VARCHAR"
ROWS_SQL = """SELECT i AS id, (i * 7919 % 100000)::int AS customer,
    (i % 99991 / 100.0)::numeric(10, 2) AS amount,
    TIMESTAMP '2024-01-01' + i * INTERVAL '1 s' AS placed, 'order ' || md5(i::text) AS note
    FROM generate_series(1::bigint, {}) i"""
SQL = f"""CREATE TABLE t ({COLUMNS});
    CREATE VIEW v AS SELECT * FROM t; CREATE INDEX by_id ON v (id);
    CREATE VIEW total AS SELECT COUNT(*) AS n, SUM(id + customer + amount) AS numbers,
        MAX(placed) AS newest, SUM(CHAR_LENGTH(note)) AS text FROM t"""
TOTAL_SQL = """SELECT count(*), trim_scale(sum(id + customer + amount)), max(placed),
    sum(length(note)) FROM t"""


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("postgres")
    arguments.add_count_option(group, "--postgres-rows", "2M", "rows to write and to read")


@dataclass(frozen=True)
class Server:
    uri: str

    def psql(self, *commands: str) -> str:
        flags = [f"--command={command}" for command in commands]
        options = ["--no-psqlrc", "--quiet", "--csv", "--tuples-only", "--set=ON_ERROR_STOP=1"]
        done = subprocess.run(["psql", *options, *flags, self.uri], capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchmarkError(f"psql failed: {done.stderr}")
        return done.stdout.strip()

    def digest(self, table: str) -> str:
        return self.psql(f"SELECT count(*), sum(hashtextextended(r::text, 0)) FROM {table} r")


@contextmanager
def running_server() -> Iterator[Server]:
    [port] = machine.free_ports(1)
    script = product.ROOT / "scripts" / "postgres"
    with product.working_folder() as folder:
        env = {**os.environ, "FRUN_POSTGRES_DIR": str(folder), "FRUN_POSTGRES_PORT": str(port)}
        try:
            yield Server(subprocess.check_output([script, "start"], env=env, text=True).strip())
        finally:
            subprocess.run([script, "crash"], env=env, check=True)


def measure_writes(server: Server, data: Path, keyed: bool, with_state: bool) -> list[float]:
    """Seconds for \\copy, and for us. Both read the same CSV file into an empty table."""
    sink = product.view_output("v", "postgres_output", None, uri=server.uri, table="v")
    connectors = [
        product.table_input("t", "file_input", "csv", path=data),
        sink | {"index": "by_id"} if keyed else sink,
    ]
    expected = server.digest("t")
    runs: list[list[float]] = [[], []]
    for _ in range(RUNS):
        with product.working_folder(data.parent) as folder:
            spec = product.write_spec(folder, SQL, connectors)
            flags = ["--state-dir", "state"] if with_state else []
            ours = partial(product.run_once, spec, flags=flags)
            peer = partial(server.psql, f"\\copy v FROM '{data}' CSV HEADER")
            loads: list[Callable[[], object]] = [peer, ours]
            for seconds, load in zip(runs, loads, strict=True):
                table = f"CREATE TABLE v ({COLUMNS}{', PRIMARY KEY (id)' if keyed else ''})"
                server.psql("DROP TABLE IF EXISTS v", table, "CHECKPOINT")
                seconds.append(seconds_of(load))
                if server.digest("v") != expected:
                    raise BenchmarkError("PostgreSQL's table does not hold the rows of the file")
    return [statistics.median(seconds) for seconds in runs]


def measure_reads(server: Server, folder: Path) -> list[float]:
    """Seconds for \\copy to /dev/null, and for us to add up a query's rows."""
    total = folder / "total.csv"
    connectors = [
        product.table_input("t", "postgres_input", None, uri=server.uri, query="TABLE t"),
        product.view_output("total", "file_output", "csv", path=total),
    ]
    spec = product.write_spec(folder, SQL, connectors)
    peer = [seconds_of(partial(server.psql, "\\copy t TO /dev/null")) for _ in range(RUNS)]
    ours = [product.run_once(spec).wall_seconds for _ in range(RUNS)]
    inserts = [line for line in total.read_text().splitlines() if line.endswith(",1")]
    expected = server.psql(TOTAL_SQL)
    if inserts[-1] != expected + ",1":
        raise BenchmarkError(f"the query's rows add up to {inserts[-1]}, not to {expected}")
    return [statistics.median(peer), statistics.median(ours)]


def run(options: argparse.Namespace) -> None:
    rows = options.postgres_rows
    with running_server() as server, product.working_folder(options.data) as folder:
        report.heading(f"PostgreSQL {server.psql('SHOW server_version').split()[0]}: {rows:,} rows")
        data = folder / "orders.csv"
        server.psql(
            f"CREATE TABLE t AS {ROWS_SQL.format(rows)}",
            "VACUUM t",
            f"\\copy t TO '{data}' CSV HEADER",
        )
        files.bring_into_cache(data)
        results = {}
        for name, keyed, with_state in (
            ("Inserts, no key", False, False),
            ("Inserts, primary key", True, False),
            ("Inserts, primary key, with state", True, True),
        ):
            report.progress(f"postgres: {name}")
            results[name] = measure_writes(server, data, keyed, with_state)
        met = all(peer / ours >= TARGET for peer, ours in results.values())
        results["A query"] = measure_reads(server, folder)
    report.table(
        ["Work", "`\\copy`, rows/s", "feldera-run, rows/s", "Ratio"],
        [
            [name, f"{rows / peer:,.0f}", f"{rows / ours:,.0f}", f"{peer / ours:.2f}"]
            for name, (peer, ours) in results.items()
        ],
    )
    report.paragraph(report.verdict(f"Inserts at {TARGET:.0%} of `\\copy`", met))
