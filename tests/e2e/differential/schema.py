"""The tables, and the values that they hold: few enough that joins match and rows repeat."""

import random
from dataclasses import dataclass
from enum import Enum

from differential.dialects import sql

# As JSON has it: decimals and dates are strings, and rows and maps are objects.
Value = bool | int | float | str | list["Value"] | dict[str, "Value"] | None
Row = tuple[Value, ...]

INNER_NULL = -999_999_999


class Kind(Enum):
    """SQL types that mix freely in expressions, each with one that holds all their values."""

    BOOLEAN = "BOOLEAN"
    INTEGER = "BIGINT"
    DECIMAL = "DECIMAL(20, 3)"
    DOUBLE = "DOUBLE"
    STRING = "VARCHAR"
    DATE = "DATE"
    UNSIGNED = "BIGINT UNSIGNED"
    UUID = "UUID"
    ZONED = "TIMESTAMP WITH TIME ZONE"
    ARRAY = "BIGINT ARRAY"
    MAP = "MAP<VARCHAR, BIGINT>"
    ROW = "spot"


# What a program starts with, and the same for DuckDB.
DEFINITIONS = sql(
    """CREATE TYPE spot AS (x BIGINT, y BIGINT);
CREATE FUNCTION distance(a BIGINT, b BIGINT) RETURNS BIGINT AS ABS(a - b);
CREATE FUNCTION is_near(a BIGINT, b BIGINT) RETURNS BOOLEAN AS distance(a, b) < 2;
CREATE FUNCTION or_none(s VARCHAR) RETURNS VARCHAR AS COALESCE(s, 'none');""",
    # A NULL inside a nested value sorts first here and last there, so DuckDB holds a low number.
    duckdb=f"""CREATE TYPE spot AS STRUCT(x BIGINT, y BIGINT);
CREATE MACRO distance(a, b) AS ABS(a - b);
CREATE MACRO is_near(a, b) AS distance(a, b) < 2;
CREATE MACRO or_none(s) AS COALESCE(s, 'none');
CREATE MACRO packed(n) AS COALESCE(CAST(n AS BIGINT), {INNER_NULL});
CREATE MACRO unpacked(n) AS NULLIF(n, {INNER_NULL});
SET default_null_order = 'NULLS_FIRST_ON_ASC_LAST_ON_DESC';""",
)

DUCKDB_TYPES = {
    Kind.UNSIGNED: "UBIGINT",
    Kind.ZONED: "TIMESTAMP",
    Kind.ARRAY: "BIGINT[]",
    Kind.MAP: "MAP(VARCHAR, BIGINT)",
}


# Doubles are multiples of 1/4, so that their sums are exact in any order. Long strings are stored
# differently from short ones, and some of them differ only in their last character.
VALUES: dict[Kind, list[Value]] = {
    Kind.BOOLEAN: [False, True],
    Kind.INTEGER: [-1, 0, 0, 1, 1, 2, 2, 3],
    Kind.DECIMAL: ["-1.25", "0.00", "1.00", "2.00", "2.50", "10.01"],
    Kind.DOUBLE: [-1.5, 0.0, 0.25, 1.0, 2.0, 1024.75],
    Kind.STRING: ["", "a", "ab", "Zoë", "twelve bytes", "a rather long one", "a rather long ond"],
    Kind.DATE: ["1969-12-31", "2024-02-28", "2024-02-29", "2024-03-01", "2025-01-01"],
    Kind.UNSIGNED: [0, 1, 2, 2**63, 2**64 - 1],
    Kind.UUID: [f"{a}0000000-0000-4000-8000-0000000000{b}" for a in "0f" for b in ("01", "a0")],
    Kind.ZONED: [
        "1969-12-31T23:59:59+00:00",
        "2024-02-29T00:00:00+00:00",
        "2024-02-29T12:30:00+00:00",
    ],
    Kind.ARRAY: [[], [None], [1], [1, 1], [1, None, 2], [2, 0], [3, 2, 1, 0]],
    Kind.MAP: [{}, {"a": 1}, {"a": None}, {"a": 1, "ab": 2}, {"": 0, "twelve bytes": 3}],
    Kind.ROW: [{"x": x, "y": y} for x, y in [(0, 1), (1, 0), (1, 2), (1, None), (None, None)]],
}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    type: str
    nullable: bool = True

    def random_value(self, rng: random.Random) -> Value:
        return None if self.nullable and rng.random() < 0.2 else rng.choice(VALUES[self.kind])


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    # The primary key is this many of the first columns.
    key_width: int = 0
    append_only: bool = False

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def definition(self) -> str:
        parts = [f"{c.name} {c.type}{'' if c.nullable else ' NOT NULL'}" for c in self.columns]
        if self.key_width:
            parts.append(f"PRIMARY KEY ({', '.join(self.names[: self.key_width])})")
        properties = " WITH ('append_only' = 'true')" if self.append_only else ""
        return f"CREATE TABLE {self.name} ({', '.join(parts)}){properties};"


TABLES = (
    Table(
        "keyed",
        (
            Column("id", Kind.INTEGER, "INT", nullable=False),
            Column("n", Kind.INTEGER, "INT"),
            Column("s", Kind.STRING, "VARCHAR"),
            Column("m", Kind.DECIMAL, "DECIMAL(8, 2)"),
            Column("f", Kind.DOUBLE, "DOUBLE"),
        ),
        key_width=1,
    ),
    Table(
        "pairs",
        (
            Column("id", Kind.INTEGER, "BIGINT", nullable=False),
            Column("s", Kind.STRING, "VARCHAR", nullable=False),
            Column("n", Kind.INTEGER, "INT"),
            Column("d", Kind.DATE, "DATE"),
            Column("b", Kind.BOOLEAN, "BOOLEAN"),
        ),
        key_width=2,
    ),
    Table(
        "bag",
        (
            Column("id", Kind.INTEGER, "INT"),
            Column("n", Kind.INTEGER, "BIGINT"),
            Column("s", Kind.STRING, "VARCHAR"),
            Column("m", Kind.DECIMAL, "DECIMAL(20, 3)"),
            Column("d", Kind.DATE, "DATE"),
        ),
    ),
    Table(
        "events",
        (
            Column("id", Kind.INTEGER, "INT"),
            Column("n", Kind.INTEGER, "INT", nullable=False),
            Column("s", Kind.STRING, "VARCHAR"),
            Column("m", Kind.DECIMAL, "DECIMAL(8, 2)"),
            Column("f", Kind.DOUBLE, "DOUBLE"),
        ),
        append_only=True,
    ),
    Table(
        "nested",
        (
            Column("id", Kind.INTEGER, "INT"),
            Column("a", Kind.ARRAY, "BIGINT ARRAY"),
            Column("p", Kind.MAP, "MAP<VARCHAR, BIGINT>"),
            Column("r", Kind.ROW, "spot"),
            Column("w", Kind.UNSIGNED, "BIGINT UNSIGNED"),
            Column("u", Kind.UUID, "UUID"),
            Column("z", Kind.ZONED, "TIMESTAMP WITH TIME ZONE"),
        ),
    ),
)
