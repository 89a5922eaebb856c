"""TPC-H on feldera-run: one run for each query, which loads the files and then takes changes.

Each table has its primary key, and reads its file and a FIFO. One view goes to standard output. It
holds the query's rows, and a marker row that counts the rows of all tables. A round only deletes or
only inserts, so it is done when the marker reaches the right count. The query's rows of that step
may follow the marker, so before they are compared, a row of `barriers` moves it once more.
"""

import csv
import os
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmark import product
from benchmark.errors import BenchmarkError
from benchmark.tpch import answers
from benchmark.tpch.dataset import Dataset
from benchmark.tpch.duckdb_engine import Stage
from benchmark.tpch.workload import Query


@dataclass(frozen=True)
class Timing:
    # From the start of the process.
    load_seconds: float
    # For each timed round that changes one of the query's tables.
    change_seconds: list[float]


def write_spec(folder: Path, query: Query, width: int, dataset: Dataset) -> Path:
    counted = [table.name for table in query.tables] + ["barriers"]
    every_row = " UNION ALL ".join(f"SELECT 1 AS one FROM {name}" for name in counted)
    sql = "".join(table.declaration() for table in query.tables) + (
        "CREATE TABLE barriers (id INT);\n"
        f"CREATE LOCAL VIEW {query.name} AS\n{query.sql};\n"
        f"CREATE VIEW marked AS SELECT CAST(NULL AS BIGINT) AS marker, * FROM {query.name}\n"
        f"UNION ALL SELECT COUNT(*){', NULL' * width} FROM ({every_row}) AS every_row;\n"
    )
    connectors = [
        product.table_input("barriers", "stdin_input", "json"),
        product.view_output("marked", "stdout_output", "csv"),
    ]
    for table in query.tables:
        fifo = folder / table.name
        os.mkfifo(fifo)
        changes = product.table_input(table.name, "file_input", "csv", path=fifo, follow=True)
        changes["format"]["config"] = {"weights": True, "headers": False}
        load = product.table_input(table.name, "file_input", "csv", path=dataset.file(table))
        connectors += [load, changes]
    return product.write_spec(folder, sql, connectors)


class MarkedOutput:
    """Adds up the changes of the view `marked`."""

    def __init__(self, pipeline: product.Pipeline) -> None:
        self._pipeline = pipeline
        self._barriers = 0
        self._lines: list[bytes] = []
        self._contents: Counter[answers.TextRow] = Counter()

    def wait_for(self, table_rows: int) -> None:
        marker = b"%d," % (table_rows + self._barriers)
        while True:
            line = self._pipeline.read_line()
            if line.startswith(b","):
                self._lines.append(line)
            elif line.startswith(marker) and line.endswith(b",1"):
                return

    def contents(self, table_rows: int) -> Counter[answers.TextRow]:
        self._barriers += 1
        self._pipeline.write_line(b'{"id": 0}')
        self.wait_for(table_rows)
        for _, *values, weight in csv.reader(line.decode() for line in self._lines):
            self._contents[tuple(values)] += int(weight)
        self._lines.clear()
        return self._contents


def run(query: Query, dataset: Dataset, stages: list[Stage]) -> Timing:
    """Raises BenchmarkError unless the view equals DuckDB's answer at every stage."""
    names = [table.name for table in query.tables]
    seconds = []
    with product.working_folder() as folder, ExitStack() as stack:
        spec = write_spec(folder, query, len(stages[0].answers[query.name].types), dataset)
        # Opened for reading too, so that opening does not wait for a reader.
        fifos = {name: stack.enter_context((folder / name).open("r+b", 0)) for name in names}
        start = time.perf_counter()
        output = MarkedOutput(stack.enter_context(product.running(spec, folder)))
        for stage in stages:
            changed = [name for name in names if name in stage.changes]
            is_load = stage is stages[0]
            if not changed and not is_load:
                continue
            for name in changed:
                fifos[name].write(stage.changes[name])
            table_rows = sum(stage.sizes[name] for name in names)
            output.wait_for(table_rows)
            if is_load or stage.timed:
                seconds.append(time.perf_counter() - start)
            if wrong := answers.difference(output.contents(table_rows), stage.answers[query.name]):
                raise BenchmarkError(f"{query.name} is wrong after {stage.name}: {wrong}")
            start = time.perf_counter()
    return Timing(seconds[0], seconds[1:])
