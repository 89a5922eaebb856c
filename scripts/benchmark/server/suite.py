"""Runs the measurements of the HTTP server. The client shares the machine's cores with it."""

import argparse
import random
import subprocess
import time
from pathlib import Path

from benchmark import arguments, latency, product, report
from benchmark.errors import BenchmarkError
from benchmark.product import table_input, write_spec
from benchmark.server import bulk, client

PARTS = ["bulk", "small", "query"]

PAYMENTS_SQL = """
CREATE TABLE payment (id BIGINT NOT NULL PRIMARY KEY, account INT NOT NULL, amount INT NOT NULL);
CREATE MATERIALIZED VIEW balance AS
SELECT account, SUM(amount) AS total FROM payment GROUP BY account;
"""
CONNECTIONS = [1, 64, 256]
REQUESTS_TARGET = 20_000

KEYED_SQL = """
CREATE TABLE payment (account BIGINT NOT NULL);
CREATE MATERIALIZED VIEW balance AS
SELECT account, SUM(3 * account) AS total FROM payment GROUP BY account;
"""
QUERIES = 2000
QUERY_TARGET_MS = 5


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("http")
    arguments.add_subset_option(group, "--http-parts", PARTS)
    arguments.add_count_option(group, "--http-rows", "10M", "rows in bulk, and in the queried view")
    arguments.add_count_option(group, "--http-requests", "200k", "requests of one row")


def run(options: argparse.Namespace) -> None:
    report.heading("HTTP")
    with product.working_folder(options.data) as folder:
        if "bulk" in options.http_parts:
            bulk.run(folder, options.http_rows)
        if "small" in options.http_parts:
            measure_small_requests(folder, options.http_requests)
        if "query" in options.http_parts:
            measure_queries(folder, options.http_rows)


def measure_small_requests(folder: Path, most_requests: int) -> None:
    generator = folder / "small_requests"
    code = Path(__file__).with_name("small_requests.cpp")
    subprocess.run(["g++", "-std=c++20", "-O2", code, "-o", generator], check=True)
    spec = write_spec(folder, PAYMENTS_SQL, [])
    table = []
    for connections in CONNECTIONS:
        report.progress(f"http: one row a request, over {connections} connections")
        # A lone connection waits for the disk each time.
        requests = min(most_requests, 5000 * connections)
        with client.serving(spec) as connection:
            target = f"{client.PIPELINE}/ingress/payment?format=json"
            command = map(str, [generator, connection.port, target, connections, requests])
            load = subprocess.run(list(command), stdout=subprocess.PIPE, check=False)
            if load.returncode != 0:
                raise BenchmarkError("the requests of one row failed")
            client.expect_row(connection, "SELECT SUM(total) AS n FROM balance", {"n": requests})
        seconds, *times = map(float, load.stdout.split())
        rate = requests / seconds
        verdict = report.verdict(f"{REQUESTS_TARGET:,}/s", rate >= REQUESTS_TARGET)
        table.append(
            [
                f"{connections} at a time",
                f"{rate:,.0f}",
                *(f"{1000 * seconds:.2f}" for seconds in times),
                verdict if connections > 1 else "",
            ]
        )
    report.table(["One row a request, state on", "Requests/s", "p50 ms", "p99 ms", "Target"], table)


def measure_queries(folder: Path, rows: int) -> None:
    report.progress(f"http: queries of {rows:,} rows")
    source = folder / "accounts.csv"
    with source.open("w") as file:
        subprocess.run(["seq", str(rows)], stdout=file, check=True)
    spec = write_spec(folder, KEYED_SQL, [table_input("payment", "file_input", "csv", path=source)])
    choices = random.Random(1)
    seconds = []
    with client.serving(spec) as connection:
        client.await_completion(connection)
        for _ in range(QUERIES):
            account = choices.randint(1, rows)
            sql = f"SELECT total FROM balance WHERE account = {account}"
            start = time.perf_counter()
            client.expect_row(connection, sql, {"total": 3 * account})
            seconds.append(time.perf_counter() - start)
    row = latency.latency_row(f"By key, in a view of {rows:,} rows", seconds, QUERY_TARGET_MS)
    report.table(["Query", "Samples", "p50 ms", "p99 ms", "Worst ms", "Target at p99"], [row])
