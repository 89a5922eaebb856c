"""DuckDB, answering each query from scratch."""

import datetime
import json
import re
import uuid
from decimal import Decimal
from typing import Any

import duckdb

from differential.relations import View
from differential.schema import DEFINITIONS, DUCKDB_TYPES, INNER_NULL, TABLES, Row, Table, Value

Contents = dict[str, list[Row]]


def as_json(value: Any) -> Value:
    match value:
        case Decimal():
            return f"{value.normalize():f}"
        case datetime.datetime():
            return value.replace(tzinfo=datetime.UTC).isoformat(sep=" ")
        case datetime.date() | uuid.UUID():
            return str(value)
        case list():
            return [as_json(item) for item in value]
        case dict():
            return {key: as_json(item) for key, item in value.items()}
    return None if value == INNER_NULL else value


def _packed(value: Value) -> Value:
    if isinstance(value, list):
        return [INNER_NULL if item is None else item for item in value]
    if isinstance(value, dict):
        return {key: INNER_NULL if item is None else item for key, item in value.items()}
    return value


class Oracle:
    def __init__(self, optimize: bool = True) -> None:
        """DuckDB's optimizer has faults of its own, so is best left out where tables are small."""
        self._database = duckdb.connect(config={"threads": 1})
        self._database.execute(DEFINITIONS.duckdb)
        if not optimize:
            self._database.execute("PRAGMA disable_optimizer")
        # For each table and view, the tables that it reads.
        self._reads = {table.name: {table.name} for table in TABLES}
        self._answers: Contents = {}
        for table in TABLES:
            columns = (f"{c.name} {DUCKDB_TYPES.get(c.kind, c.type)}" for c in table.columns)
            self._database.execute(f"CREATE TABLE {table.name} ({', '.join(columns)})")

    def define(self, view: View) -> None:
        self._database.execute(f"CREATE OR REPLACE VIEW {view.name} AS {view.query.duckdb}")
        words = re.findall(r"\w+", view.query.duckdb)
        self._reads[view.name] = {table for word in words for table in self._reads.get(word, ())}
        self._answers.pop(view.name, None)

    def load(self, table: Table, rows: list[Row]) -> None:
        """Replaces the table's rows."""
        records = [dict(zip(table.names, map(_packed, row), strict=True)) for row in rows]
        types = {c.name: DUCKDB_TYPES.get(c.kind, c.type) for c in table.columns}
        text = json.dumps(records).replace("'", "''")
        self._database.execute(
            f"DELETE FROM {table.name}; INSERT INTO {table.name} SELECT fields.* "
            f"FROM unnest(from_json_strict('{text}', '{json.dumps([types])}')) AS given(fields)"
        )
        for view in [view for view in self._answers if table.name in self._reads[view]]:
            del self._answers[view]

    def rows(self, view: View) -> list[Row]:
        if view.name not in self._answers:
            rows = self._database.execute(f"SELECT * FROM {view.name}").fetchall()
            self._answers[view.name] = [tuple(map(as_json, row)) for row in rows]
        return self._answers[view.name]

    def contents(self, views: list[View]) -> Contents:
        """The rows of each view that is not local."""
        return {view.name: self.rows(view) for view in views if not view.local}
