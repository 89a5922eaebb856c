"""JSON and CSV, beside DuckDB, which is told the types and copies the same file."""

from pathlib import Path

import duckdb

from benchmark import usage
from benchmark.formats.file_format import Database, FormatSpec, Peer
from benchmark.formats.shapes import Shape

TARGET = 2


def duckdb_copy(query: str, source: Path, options: str) -> Peer:
    copy = source.with_name("duckdb-output")
    with duckdb.connect() as database:
        times = usage.of_call(lambda: database.execute(f"COPY ({query}) TO '{copy}' ({options})"))
    copy.unlink()
    return Peer("DuckDB", times.wall_seconds, TARGET, times.cpu_seconds)


class Json:
    name = "json"

    def write_input(self, database: Database, shape: Shape, path: Path) -> FormatSpec:
        database.execute(f"COPY records TO '{path}' (FORMAT json)")
        return {"name": "json"}

    def output_format(self, shape: Shape) -> FormatSpec:
        return {"name": "json", "config": {"update_format": "raw"}}

    def read_output(self, database: Database, shape: Shape, path: Path) -> str:
        return self._query(shape, path)

    def peer(self, shape: Shape, source: Path, our_json_seconds: float) -> Peer:
        return duckdb_copy(self._query(shape, source), source, "FORMAT json")

    def _query(self, shape: Shape, path: Path) -> str:
        return f"FROM read_ndjson('{path}', columns = {shape.duckdb_columns()})"


class Csv:
    """A nested value is a field that holds its JSON."""

    name = "csv"

    def write_input(self, database: Database, shape: Shape, path: Path) -> FormatSpec:
        database.execute(
            f"COPY ({self._as_fields(shape, 'FROM records')}) TO '{path}' (FORMAT csv)"
        )
        return {"name": "csv"}

    def output_format(self, shape: Shape) -> FormatSpec:
        return {"name": "csv", "config": {"headers": True, "weights": False}}

    def read_output(self, database: Database, shape: Shape, path: Path) -> str:
        return self._query(shape, path)

    def peer(self, shape: Shape, source: Path, our_json_seconds: float) -> Peer:
        return duckdb_copy(self._as_fields(shape, self._query(shape, source)), source, "FORMAT csv")

    def _query(self, shape: Shape, path: Path) -> str:
        options = "header = true, auto_detect = false, delim = ',', quote = '\"', escape = '\"'"
        if not shape.is_nested:
            return f"FROM read_csv('{path}', {options}, columns = {shape.duckdb_columns()})"
        texts = {column.name: "VARCHAR" for column in shape.columns}
        values = ", ".join(
            f"json_transform({c.name}, '\"{c.duckdb_type}\"') AS {c.name}" for c in shape.columns
        )
        return f"SELECT {values} FROM read_csv('{path}', {options}, columns = {texts})"

    def _as_fields(self, shape: Shape, query: str) -> str:
        return f"SELECT to_json(COLUMNS(*)) FROM ({query})" if shape.is_nested else query
