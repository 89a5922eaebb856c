"""Length-delimited Protobuf, which Python's protobuf writes, beside our own JSON."""

import filecmp
from pathlib import Path
from typing import Any

import duckdb
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, proto, timestamp_pb2

from benchmark.errors import BenchmarkError
from benchmark.formats.file_format import Database, FormatSpec, Peer
from benchmark.formats.shapes import Shape

Field = descriptor_pb2.FieldDescriptorProto
SCALARS = {
    "bigint": Field.TYPE_INT64,
    "integer": Field.TYPE_INT32,
    "double": Field.TYPE_DOUBLE,
    "varchar": Field.TYPE_STRING,
}


def declare(file: Any, name: str, members: list[tuple[str, Any]]) -> None:
    """Adds a message for DuckDB's types. In proto2 every field can tell NULL from zero."""
    message = file.message_type.add(name=name)
    for number, (member, member_type) in enumerate(members, start=1):
        is_list = member_type.id == "list"
        value_type = member_type.children[0][1] if is_list else member_type
        label = Field.LABEL_REPEATED if is_list else Field.LABEL_OPTIONAL
        field = message.field.add(name=member, number=number, label=label)
        field.type = SCALARS.get(value_type.id, Field.TYPE_MESSAGE)
        if value_type.id == "timestamp":
            field.type_name = ".google.protobuf.Timestamp"
        elif value_type.id == "struct":
            field.type_name = f"{name}_{member}"
            declare(file, field.type_name, value_type.children)


def descriptor_set(shape: Shape) -> Any:
    files = descriptor_pb2.FileDescriptorSet()
    timestamp_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    file = files.file.add(name="record.proto", dependency=[timestamp_pb2.DESCRIPTOR.name])
    declare(file, "Record", [(c.name, duckdb.sqltype(c.duckdb_type)) for c in shape.columns])
    return files


class Protobuf:
    name = "protobuf"
    _input: Path

    def write_input(self, database: Database, shape: Shape, path: Path) -> FormatSpec:
        self._input = path
        files = descriptor_set(shape)
        path.with_suffix(".desc").write_bytes(files.SerializeToString())
        pool = descriptor_pool.DescriptorPool()
        for file in files.file:
            pool.Add(file)
        record = message_factory.GetMessageClass(pool.FindMessageTypeByName("Record"))
        names = [column.name for column in shape.columns]
        rows = database.execute("FROM records")
        with path.open("wb") as output:
            while batch := rows.fetchmany(10_000):
                for row in batch:
                    message = record(**dict(zip(names, row, strict=True)))
                    proto.serialize_length_prefixed(message, output)
        return self.output_format(shape)

    def output_format(self, shape: Shape) -> FormatSpec:
        schema = str(self._input.with_suffix(".desc"))
        return {"name": "protobuf", "config": {"descriptor_file": schema, "type_name": "Record"}}

    def read_output(self, database: Database, shape: Shape, path: Path) -> str:
        # Both write fields in the order of their numbers, so equal records have equal bytes.
        if not filecmp.cmp(self._input, path, shallow=False):
            raise BenchmarkError(f"the Protobuf output differs from the input: {shape.name}")
        return "FROM records"

    def peer(self, shape: Shape, source: Path, our_json_seconds: float) -> Peer:
        return Peer("our JSON", our_json_seconds, 1)
