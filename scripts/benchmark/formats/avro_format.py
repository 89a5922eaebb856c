"""Avro container files, which fastavro writes and reads, beside our own JSON."""

import json
from pathlib import Path
from typing import Any

import fastavro
from duckdb.sqltypes import DuckDBPyType

from benchmark.formats.file_format import Database, FormatSpec, Peer
from benchmark.formats.shapes import Shape
from benchmark.formats.text_formats import Json

SCALARS = {
    "bigint": "long",
    "integer": "int",
    "double": "double",
    "varchar": "string",
    "timestamp": {"type": "long", "logicalType": "local-timestamp-micros"},
}


def avro_record(name: str, members: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = [{"name": field, "type": avro_type(field, kind)} for field, kind in members]
    return {"type": "record", "name": name, "fields": fields}


def avro_type(name: str, kind: DuckDBPyType) -> list[Any]:
    if kind.id == "struct":
        return ["null", avro_record(name, kind.children)]
    if kind.id == "list":
        return ["null", {"type": "array", "items": avro_type(name, kind.child)}]
    return ["null", SCALARS[kind.id]]


class Avro:
    name = "avro"

    def write_input(self, database: Database, shape: Shape, path: Path) -> FormatSpec:
        records = database.table("records")
        names = records.columns
        schema = avro_record("Record", list(zip(names, records.types, strict=True)))
        cursor = database.execute("FROM records")
        batches = iter(lambda: cursor.fetchmany(10_000), [])
        rows = (dict(zip(names, row, strict=True)) for batch in batches for row in batch)
        with path.open("wb") as file:
            fastavro.writer(file, schema, rows, sync_interval=64_000)
        return {"name": "avro"}

    def output_format(self, shape: Shape) -> FormatSpec:
        return {"name": "avro"}

    def read_output(self, database: Database, shape: Shape, path: Path) -> str:
        lines = path.with_suffix(".jsonl")
        with path.open("rb") as file, lines.open("w") as out:
            out.writelines(json.dumps(row, default=str) + "\n" for row in fastavro.reader(file))
        query = Json().read_output(database, shape, lines)
        database.execute(f"CREATE OR REPLACE TABLE from_avro AS {query}")
        lines.unlink()
        return "FROM from_avro"

    def peer(self, shape: Shape, source: Path, our_json_seconds: float) -> Peer:
        return Peer("our JSON", our_json_seconds, 1)
