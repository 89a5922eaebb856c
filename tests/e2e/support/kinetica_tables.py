"""The tables of the stand-in for Kinetica, after the vendor's manual."""

import json
import re
import struct
from collections.abc import Callable, Iterator
from decimal import Decimal
from io import BytesIO
from typing import Any

import fastavro
import gpudb

Row = dict[str, Any]

DATE, TIME = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d\d(\.\d{1,3})?"
TEXT_FORMS = {
    "date": DATE,
    "time": TIME,
    "datetime": f"{DATE}( {TIME})?",
    "decimal": r"-?\d+(\.\d+)?",
    "ulong": r"\d+",
    "uuid": r"[0-9a-f-]{36}",
}
RANGES = {
    "boolean": range(2),
    "int8": range(-(2**7), 2**7),
    "int16": range(-(2**15), 2**15),
    "timestamp": range(-30610224000000, 29379542400000),
}
KNOWN_PROPERTIES = {
    value for name, value in vars(gpudb.GPUdbColumnProperty).items() if name.isupper()
}

# A quote stands for itself if it is doubled, as the vendor's Java client writes it.
LITERAL = r"'(?:[^']|'')*'" + r'|"(?:[^"]|"")*"' + r"|-?\d+(?:\.\d+)?(?:e-?\d+)?F?"
TERM = re.compile(rf"(?:is_null\((\w+)\)|\((\w+) = ({LITERAL})\))( and |\Z)")


class RefusedError(Exception):
    """What the server answers with the status ERROR."""


def encode(schema: Any, value: Any) -> bytes:
    out = BytesIO()
    fastavro.schemaless_writer(out, schema, value)
    return out.getvalue()


def decode(schema: Any, data: bytes) -> Any:
    source = BytesIO(data)
    value = fastavro.schemaless_reader(source, schema)
    assert not source.read(), "bytes are left after the last field"
    return value


def kind_of(property_: str) -> str:
    return property_.partition("(")[0]


class Type:
    def __init__(self, definition: str, properties: dict[str, list[str]], label: str = "") -> None:
        self.definition, self.label = definition, label
        self.fields = {field["name"]: field["type"] for field in json.loads(definition)["fields"]}
        self.properties = {name: properties.get(name, []) for name in self.fields}
        self.schema = fastavro.parse_schema(json.loads(definition))
        self.key = [name for name in self.fields if self.has(name, "primary_key")]
        for name, own in properties.items():
            if unknown := {kind_of(property_) for property_ in own} - KNOWN_PROPERTIES:
                raise RefusedError(f"Invalid property {unknown.pop()} of column {name}")
        for name, avro in self.fields.items():
            assert isinstance(avro, list) == self.has(name, "nullable"), f"nullability of {name}"
            assert not (name in self.key and isinstance(avro, list)), f"the key {name} is nullable"
        # The vendor's client must understand it too.
        gpudb.RecordType.from_type_schema(label, definition, self.properties)

    def has(self, column: str, kind: str) -> bool:
        return kind in map(kind_of, self.properties[column])

    def faults(self, row: Row) -> Iterator[str]:
        for name, value in row.items():
            for kind in map(kind_of, self.properties[name] if value is not None else []):
                if (
                    (kind in RANGES and value not in RANGES[kind])
                    or (kind in TEXT_FORMS and not re.fullmatch(TEXT_FORMS[kind], value))
                    or (kind.startswith("char") and len(value.encode()) > int(kind[4:]))
                ):
                    yield f"Invalid value for {kind} column {name}"

    def predicate(self, expression: str) -> Callable[[Row], bool]:
        """Takes only conjunctions of `(column = literal)` and `is_null(column)`."""
        wanted: dict[str, Any] = {}
        at, more = 0, True
        while more:
            term = TERM.match(expression, at)
            assert term, f"cannot parse {expression!r} at {at}"
            name = term[1] or term[2]
            wanted[name] = term[3] and self._comparable(name, self._literal(term[3]))
            at, more = term.end(), bool(term[4])
        return lambda row: all(self._comparable(n, row[n]) == v for n, v in wanted.items())

    def _comparable(self, column: str, value: Any) -> Any:
        if value is not None and (self.has(column, "decimal") or self.has(column, "ulong")):
            return Decimal(value)
        return value

    @staticmethod
    def _literal(text: str) -> Any:
        if (quote := text[0]) in "'\"":
            return text[1:-1].replace(quote * 2, quote)
        if text.endswith("F"):
            return struct.unpack("f", struct.pack("f", float(text[:-1])))[0]
        return json.loads(text)


class Table:
    def __init__(self, type_id: str, type_: Type, replicated: bool = False) -> None:
        self.type_id, self.type, self.replicated = type_id, type_, replicated
        # Under its primary key, or else under an object of its own.
        self.rows: dict[Any, Row] = {}

    def insert(self, rows: list[Row], options: dict[str, str]) -> tuple[list[Row], int, dict]:
        """The rows that it stored, how many of them replaced another, and each error."""
        chosen = {name for name, value in options.items() if value == "true"}
        keys = [tuple(row[name] for name in self.type.key) or object() for row in rows]
        if len(set(keys)) < len(keys):
            raise RefusedError("Duplicate primary keys within the batch")
        errors, accepted = {}, {}
        for index, (key, row) in enumerate(zip(keys, rows, strict=True)):
            if fault := next(self.type.faults(row), None):
                errors[index] = fault
            elif key not in self.rows or "update_on_existing_pk" in chosen:
                accepted[key] = row
            elif "ignore_existing_pk" not in chosen:
                errors[index] = "Duplicate primary key"
        if errors and "return_individual_errors" not in chosen:
            raise RefusedError(next(iter(errors.values())))
        if errors and "allow_partial_batch" not in chosen:
            accepted = {}
        replaced = sum(key in self.rows for key in accepted)
        self.rows |= accepted
        return list(accepted.values()), replaced, errors

    def delete(self, matches: Callable[[Row], bool]) -> int:
        before = len(self.rows)
        self.rows = {key: row for key, row in self.rows.items() if not matches(row)}
        return before - len(self.rows)
