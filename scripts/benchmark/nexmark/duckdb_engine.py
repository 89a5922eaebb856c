"""Nexmark on DuckDB, as one batch query."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

from benchmark import machine
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import TABLES, Query
from benchmark.usage import Usage

WARM_UP_EVENTS = 100_000

# With the types declared and detection off, DuckDB reads nothing twice.
READERS = {
    "json": "read_json({files}, columns = {columns}, format = 'newline_delimited')",
    "csv": "read_csv({files}, columns = {columns}, header = false, auto_detect = false)",
}


def read_files(data_format: str, files: list[Path], columns: dict[str, str]) -> str:
    """A table function, for a FROM clause."""
    paths = ", ".join("'" + str(file).replace("'", "''") + "'" for file in files)
    return READERS[data_format].format(files=f"[{paths}]", columns=columns)


def connect(query: Query, dataset: Dataset) -> duckdb.DuckDBPyConnection:
    """A database in which the query runs as it is written."""
    database = duckdb.connect(
        config={"threads": machine.cores(), "preserve_insertion_order": False}
    )
    database.execute("SET enable_progress_bar = false")
    database.execute("CREATE MACRO format_timestamp(format, moment) AS strftime(moment, format)")
    for table in query.tables:
        reader = read_files(dataset.data_format, dataset.files(table), TABLES[table])
        database.execute(f"CREATE VIEW {table} AS FROM {reader}")
    return database


def measure(query: Query, dataset: Dataset) -> Usage:
    # A new process, so that the peak memory is this query's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(run_query, query, dataset.sample(WARM_UP_EVENTS)).result()
        return process.submit(run_query, query, dataset).result()


def run_query(query: Query, dataset: Dataset) -> Usage:
    with connect(query, dataset) as database:
        wall, cpu = time.perf_counter(), time.process_time()
        # This runs the whole query, and drops its rows.
        database.execute(f"EXPLAIN ANALYZE\n{query.sql}").fetchall()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak_kib = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return Usage(wall, cpu, 1024 * int(peak_kib))
