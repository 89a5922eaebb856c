"""What one new row costs under a window function over a large partition."""

import argparse
import json
import statistics
import time

from benchmark import arguments, product, report
from benchmark.errors import BenchmarkError
from benchmark.nexmark.duckdb_engine import empty_database

# Each call, and where in the partition the new rows go.
CALLS = [
    ("SUM(x) OVER (ORDER BY o)", "last"),
    ("MIN(x) OVER (ORDER BY o ROWS 20000 PRECEDING)", "last"),
    ("AVG(x) OVER (ORDER BY o RANGE 20000 PRECEDING)", "last"),
    ("COUNT(DISTINCT x) OVER (ORDER BY o)", "last"),
    ("DENSE_RANK() OVER (ORDER BY o)", "last"),
    ("NTILE(4) OVER (ORDER BY o)", "last"),
    ("LAG(x) OVER (ORDER BY o)", "early"),
    ("FIRST_VALUE(x) OVER (ORDER BY o)", "early"),
    ("MAX(x) OVER (ORDER BY o)", "early"),
    ("MAX(x) OVER ()", "early"),
    ("COUNT(DISTINCT x) OVER ()", "early"),
]
CHANGES = 100
EARLY_KEY = 2000


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("windows")
    arguments.add_count_option(group, "--partition-rows", "1M", "rows in the one partition")


def run(options: argparse.Namespace) -> None:
    report.heading(f"One row into a window's partition of {options.partition_rows:,}")
    rows = []
    for call, place in CALLS:
        load, change = measure(call, options.partition_rows, place)
        rows.append([f"`{call}`", place, f"{load * 1e3:,.0f}", f"{change * 1e3:.3f}"])
    report.table(["Call", "Place", "Load ms", "Change, p50 ms"], rows)


def measure(call: str, size: int, place: str) -> tuple[float, float]:
    """Seconds for the load, and for a change. Only rows marked `shown` reach the output."""
    sql = f"""CREATE TABLE t (o INT, x INT, shown BOOLEAN);
    CREATE VIEW v AS SELECT o, w FROM (SELECT *, {call} AS w FROM t) WHERE shown"""
    connectors = [
        product.table_input("t", "stdin_input", "json"),
        product.view_output("v", "stdout_output", "json"),
    ]
    with (
        product.working_folder() as folder,
        product.running(product.write_spec(folder, sql, connectors), folder) as pipeline,
    ):
        answers = []

        def seconds_to_insert(key: int, before: bytes = b"") -> float:
            start = time.perf_counter()
            pipeline.write_line(before + json.dumps({"o": key, "x": 5, "shown": True}).encode())
            while not (line := pipeline.read_line()).startswith(b'{"insert":{"o":%d,' % key):
                pass
            answers.append(line)
            return time.perf_counter() - start

        hidden = b"".join(b'{"o":%d,"x":%d}\n' % (o, o % 1000) for o in range(size - 1))
        load = seconds_to_insert(size - 1, hidden)
        first = size if place == "last" else EARLY_KEY
        keys = range(first, first + CHANGES)
        change = statistics.median(map(seconds_to_insert, keys))
    check_last_row(call, size, keys, json.loads(answers[-1])["insert"]["w"])
    return load, change


def check_last_row(call: str, size: int, keys: range, ours: int) -> None:
    rows = f"""SELECT o, o % 1000 AS x, false AS shown FROM range({size - 1}) r(o)
        UNION ALL SELECT unnest({[size - 1, *keys]}), 5, true"""
    # We break ties by the whole row, and the average of integers is an integer.
    call = call.replace("LAG(x) OVER (ORDER BY o", "LAG(x) OVER (ORDER BY o, x")
    query = f"SELECT trunc({call}) FROM ({rows}) QUALIFY shown AND o = {keys[-1]}"
    with empty_database() as database:
        [(expected,)] = database.execute(query).fetchall()
    if ours != expected:
        raise BenchmarkError(f"{call} gave {ours}, not {expected}")
