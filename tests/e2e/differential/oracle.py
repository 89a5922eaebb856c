"""DuckDB, answering each query from scratch."""

import datetime
import json
from decimal import Decimal
from typing import Any

import duckdb

from differential.queries import View
from differential.schema import TABLES, Row, Table, Value

Contents = dict[str, list[Row]]


def as_json(value: Any) -> Value:
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return value.isoformat() if isinstance(value, datetime.date) else value


class Oracle:
    def __init__(self) -> None:
        self._database = duckdb.connect(config={"threads": 1})
        for table in TABLES:
            columns = ", ".join(f"{column.name} {column.type}" for column in table.columns)
            self._database.execute(f"CREATE TABLE {table.name} ({columns})")

    def define(self, view: View) -> None:
        self._database.execute(f"CREATE OR REPLACE VIEW {view.name} AS {view.query.duckdb}")

    def load(self, table: Table, rows: list[Row]) -> None:
        """Replaces the table's rows."""
        values = ", ".join(f"fields[{i + 1}]" for i in range(len(table.columns)))
        text = json.dumps(rows).replace("'", "''")
        self._database.execute(
            f"DELETE FROM {table.name}; INSERT INTO {table.name} SELECT {values} "
            f"""FROM unnest(from_json('{text}', '[["VARCHAR"]]')) AS given(fields)"""
        )

    def rows(self, view: View) -> list[Row]:
        rows = self._database.execute(f"SELECT * FROM {view.name}").fetchall()
        return [tuple(map(as_json, row)) for row in rows]

    def contents(self, views: list[View]) -> Contents:
        """The rows of each view that is not local."""
        return {view.name: self.rows(view) for view in views if not view.local}
