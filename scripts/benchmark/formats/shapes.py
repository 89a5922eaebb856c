"""The records, which DuckDB generates from their numbers."""

from dataclasses import dataclass

import duckdb


@dataclass(frozen=True)
class Column:
    name: str
    sql_type: str
    duckdb_type: str
    # In DuckDB's SQL, of the record's number `i` and the variable `records`.
    value: str


@dataclass(frozen=True)
class Shape:
    name: str
    columns: list[Column]
    # This many times fewer records than of the narrow shape, so that the files are alike in size.
    divisor: int
    is_nested: bool = False

    def program(self) -> str:
        """Copies table `t` to view `v`."""
        return f"CREATE TABLE t ({self.sql_columns()}); CREATE VIEW v AS SELECT * FROM t;"

    def sql_columns(self) -> str:
        return ", ".join(f"{column.name} {column.sql_type}" for column in self.columns)

    def duckdb_columns(self) -> str:
        """For the `columns` of DuckDB's readers."""
        return str({column.name: column.duckdb_type for column in self.columns})

    def generate(self, database: duckdb.DuckDBPyConnection, rows: int) -> None:
        """Makes the table `records`."""
        values = ", ".join(f"({c.value})::{c.duckdb_type} AS {c.name}" for c in self.columns)
        database.execute(f"SET VARIABLE records = {rows}")
        database.execute(
            f"CREATE OR REPLACE TABLE records AS SELECT {values} FROM range({rows}) r(i)"
        )


def scalar_columns(group: int) -> list[Column]:
    noise = f"hash(i * 16 + {group})"
    moment = f"TIMESTAMP '2024-01-01' + to_milliseconds(i * {group + 7})"
    return [
        Column(f"id{group}", "BIGINT", "BIGINT", f"{noise} % 1000000000"),
        Column(
            f"name{group}", "VARCHAR", "VARCHAR", f"left(md5(i::TEXT), (5 + {noise} % 16)::INT)"
        ),
        Column(f"price{group}", "DOUBLE", "DOUBLE", f"{noise} % 1000000 / 100"),
        Column(f"seen{group}", "TIMESTAMP", "TIMESTAMP", moment),
        Column(f"units{group}", "INT", "INTEGER", f"nullif({noise} // 7 % 50, 0)"),
    ]


NESTED_COLUMNS = [
    Column("id", "BIGINT", "BIGINT", "i"),
    Column(
        "customer",
        "ROW(name VARCHAR, address ROW(city VARCHAR, zip INT))",
        "STRUCT(name VARCHAR, address STRUCT(city VARCHAR, zip INTEGER))",
        "{'name': left(md5(i::TEXT), 12),"
        " 'address': {'city': 'city ' || i % 997, 'zip': hash(i) % 99999}}",
    ),
    Column(
        "tags", "VARCHAR ARRAY", "VARCHAR[]", "['tag' || (i + n) % 50 FOR n IN range(1 + i % 4)]"
    ),
    Column(
        "items",
        "ROW(sku BIGINT, units INT, price DOUBLE) ARRAY",
        "STRUCT(sku BIGINT, units INTEGER, price DOUBLE)[]",
        "[{'sku': hash(i + n) % 1000000, 'units': n + 1, 'price': hash(i - n) % 100000 / 100}"
        " FOR n IN range(1 + i % 5)]",
    ),
]

SHAPES = {
    shape.name: shape
    for shape in (
        Shape("narrow", scalar_columns(0), 1),
        Shape("wide", [column for group in range(10) for column in scalar_columns(group)], 10),
        Shape("nested", NESTED_COLUMNS, 3, is_nested=True),
    )
}
