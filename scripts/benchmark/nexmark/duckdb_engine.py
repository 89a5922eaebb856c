"""Nexmark on DuckDB, as one batch query."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import duckdb

from benchmark import machine, usage
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import TABLES, Query, rewrite
from benchmark.usage import Usage

WARM_UP_EVENTS = 100_000

# With the types declared and detection off, DuckDB reads nothing twice.
READERS = {
    "json": "read_json({files}, columns = {columns}, format = 'newline_delimited')",
    "csv": "read_csv({files}, columns = {columns}, header = false, auto_detect = false,"
    " allow_quoted_nulls = false)",
}

# From Feldera's table functions to plain SQL.
WINDOWED = r"TABLE\({}\(TABLE (\w+), DESCRIPTOR\(date_time\), {}\)\)"
LENGTH = r"(INTERVAL '\d+' \w+)"
REWRITES = {
    WINDOWED.format("TUMBLE", LENGTH): r"""(
        SELECT *, time_bucket(\2, date_time) AS window_start, window_start + \2 AS window_end
        FROM \1)""",
    WINDOWED.format("HOP", f"{LENGTH}, {LENGTH}"): r"""(
        SELECT *, time_bucket(\2, date_time) - \2 * back AS window_start,
            window_start + \3 AS window_end
        FROM \1, range((epoch(\3) / epoch(\2))::BIGINT) AS slides(back))""",
    WINDOWED.format("SESSION", rf"DESCRIPTOR\((\w+)\), {LENGTH}"): r"""(
        SELECT *, min(date_time) OVER s AS window_start, max(date_time) OVER s + \3 AS window_end
        FROM (
            SELECT *, count(*) FILTER (gap >= \3) OVER w AS session
            FROM (SELECT *, date_time - lag(date_time)
                      OVER (PARTITION BY \2 ORDER BY date_time) AS gap
                  FROM \1)
            WINDOW w AS (PARTITION BY \2 ORDER BY date_time))
        WINDOW s AS (PARTITION BY \2, session))""",
}


def translate(query: Query) -> str:
    return rewrite(query.sql, REWRITES)


def read_files(data_format: str, files: list[Path], columns: dict[str, str]) -> str:
    """A table function, for a FROM clause."""
    paths = ", ".join("'" + str(file).replace("'", "''") + "'" for file in files)
    return READERS[data_format].format(files=f"[{paths}]", columns=columns)


def empty_database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(
        config={"threads": machine.cores(), "preserve_insertion_order": False}
    )
    database.execute("SET enable_progress_bar = false")
    database.execute("SET integer_division = true")
    database.execute("CREATE MACRO format_timestamp(format, moment) AS strftime(moment, format)")
    return database


def connect(query: Query, dataset: Dataset) -> duckdb.DuckDBPyConnection:
    """A database in which the translated query runs."""
    database = empty_database()
    for table in query.tables:
        reader = read_files(dataset.file_format, dataset.files(table), TABLES[table])
        database.execute(f"CREATE VIEW {table} AS FROM {reader}")
    return database


def measure(query: Query, dataset: Dataset) -> Usage:
    # A new process, so that the peak memory is this query's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(run_query, query, dataset.sample(WARM_UP_EVENTS)).result()
        return process.submit(run_query, query, dataset).result()


def run_query(query: Query, dataset: Dataset) -> Usage:
    with connect(query, dataset) as database:
        times = time_query(database, translate(query))
    peak_kib = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return replace(times, peak_bytes=1024 * int(peak_kib))


def time_query(database: duckdb.DuckDBPyConnection, sql: str) -> Usage:
    """Runs the whole query, and drops its rows."""
    return usage.of_call(lambda: database.execute(f"EXPLAIN ANALYZE\n{sql}").fetchall())
