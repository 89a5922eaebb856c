"""Avro by way of fastavro, and specs that copy table `t` to view `v`."""

import io
from collections.abc import Iterable
from typing import Any

import fastavro

from support.specs import STDIN, STDOUT, Transport

Json = dict[str, Any]


def record(name: str = "Row", /, **fields: Any) -> Json:
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def logical(kind: str, name: str, **attributes: Any) -> Json:
    return {"type": kind, "logicalType": name, **attributes}


def envelope(row: Json) -> Json:
    """As Debezium's, where `op` comes last but one."""
    source = record("Source", connector="string", lsn=["null", "long"])
    return record(
        "Envelope",
        before=["null", row],
        after=["null", row["name"]],
        source=source,
        op="string",
        ts_ms=["null", "long"],
    )


def container(schema: Any, rows: Iterable[Any], **options: Any) -> bytes:
    file = io.BytesIO()
    fastavro.writer(file, schema, rows, **options)
    return file.getvalue()


def datum(schema: Any, row: Any) -> bytes:
    file = io.BytesIO()
    fastavro.schemaless_writer(file, schema, row)
    return file.getvalue()


def read_container(data: bytes) -> list[Any]:
    return list(fastavro.reader(io.BytesIO(data)))


def avro(**config: Any) -> Json:
    return {"name": "avro", "config": config}


def json_format(**config: Any) -> Json:
    return {"name": "json", "config": config}


def copying(
    columns: str,
    reads: Json,
    writes: Json | None = None,
    *,
    source: Transport = STDIN,
    sink: Transport = STDOUT,
    select: str = "*",
    index: str | None = None,
) -> Json:
    sql = f"CREATE TABLE t ({columns}); CREATE VIEW v AS SELECT {select} FROM t;"
    output = {"view": "v", "transport": sink, "format": writes or json_format()}
    if index:
        sql += f"CREATE INDEX by_key ON v ({index});"
        output["index"] = "by_key"
    return {
        "sql": sql,
        "connectors": [{"table": "t", "transport": source, "format": reads}, output],
    }
