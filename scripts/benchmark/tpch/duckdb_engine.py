"""TPC-H on DuckDB, which also makes the changes and the right answers."""

import csv
import io
import time
from dataclasses import dataclass
from typing import Any

import duckdb

from benchmark import machine
from benchmark.tpch.dataset import Dataset
from benchmark.tpch.workload import TABLES, Query, Table

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Answer:
    rows: list[Row]
    # DuckDB's name for the type of each column.
    types: list[str]
    seconds: float


@dataclass(frozen=True)
class Stage:
    """The tables after the load, or after a round of changes."""

    name: str
    # By table: CSV lines that end with their weight.
    changes: dict[str, bytes]
    # By table.
    sizes: dict[str, int]
    # By query.
    answers: dict[str, Answer]
    timed: bool = False


def connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": machine.cores(), "preserve_insertion_order": False})


def reader(dataset: Dataset, table: Table) -> str:
    path = str(dataset.file(table)).replace("'", "''")
    return f"read_csv('{path}', columns = {table.columns}, header = true, auto_detect = false)"


def answer(database: duckdb.DuckDBPyConnection, query: Query) -> Answer:
    start = time.perf_counter()
    rows = database.execute(query.sql).fetchall()
    seconds = time.perf_counter() - start
    return Answer(rows, [str(column[1]) for column in database.description], seconds)


def seconds_from_files(query: Query, dataset: Dataset) -> float:
    with connect() as database:
        for table in query.tables:
            database.execute(f"CREATE VIEW {table.name} AS FROM {reader(dataset, table)}")
        return answer(database, query).seconds


class History:
    """Loads the tables and changes them, and notes every query's answer at each stage."""

    def __init__(
        self, database: duckdb.DuckDBPyConnection, dataset: Dataset, queries: list[Query]
    ) -> None:
        self.stages: list[Stage] = []
        self._database = database
        self._queries = queries
        for table in TABLES.values():
            database.execute(f"CREATE TABLE {table.name} AS FROM {reader(dataset, table)}")
        self._record("the load", {}, timed=False)

    def change_orders(self, share: float) -> None:
        """Two timed rounds: deletes orders with their line items, then inserts them altered."""
        self._choose("orders", share)
        self._database.execute(
            "CREATE OR REPLACE TABLE chosen_lineitem AS "
            "FROM lineitem SEMI JOIN chosen_orders ON l_orderkey = o_orderkey"
        )
        self._delete_and_insert([TABLES["orders"], TABLES["lineitem"]], timed=True)

    def change_all(self, share: float) -> None:
        """The same, untimed, for rows of every table but the two fixed ones."""
        tables = [table for table in TABLES.values() if table.amount]
        for table in tables:
            self._choose(table.name, share)
        self._delete_and_insert(tables, timed=False)

    def _choose(self, table: str, share: float) -> None:
        count = max(round(self.stages[-1].sizes[table] * share), 1)
        shuffled = f"hash({', '.join(TABLES[table].key)}, {len(self.stages)})"
        self._database.execute(
            f"CREATE OR REPLACE TABLE chosen_{table} AS "
            f"FROM {table} ORDER BY {shuffled} LIMIT {count}"
        )

    def _delete_and_insert(self, tables: list[Table], timed: bool) -> None:
        for table in tables:
            key = ", ".join(table.key)
            self._database.execute(
                f"DELETE FROM {table.name} WHERE ({key}) IN (SELECT {key} FROM chosen_{table.name})"
            )
        self._record_round("deletes", tables, -1, timed)
        for table in tables:
            self._database.execute(
                f"UPDATE chosen_{table.name} SET {table.amount} = {table.amount} + 1;"
                f"INSERT INTO {table.name} FROM chosen_{table.name}"
            )
        self._record_round("inserts", tables, 1, timed)

    def _record_round(self, kind: str, tables: list[Table], weight: int, timed: bool) -> None:
        changes = {}
        for table in tables:
            rows = self._database.execute(f"SELECT *, {weight} FROM chosen_{table.name}").fetchall()
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(rows)
            changes[table.name] = text.getvalue().encode()
        self._record(f"the {kind} of round {len(self.stages)}", changes, timed)

    def _record(self, name: str, changes: dict[str, bytes], timed: bool) -> None:
        sizes = {
            table: self._database.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]
            for table in TABLES
        }
        answers = {query.name: answer(self._database, query) for query in self._queries}
        self.stages.append(Stage(name, changes, sizes, answers, timed))
