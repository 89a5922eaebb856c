"""The tables that the cases read, and their files."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark import files
from benchmark.formats.file_format import Database
from benchmark.formats.shapes import NESTED_COLUMNS, Column, Shape, scalar_columns
from benchmark.nexmark.duckdb_engine import empty_database, read_files

MACROS = """
CREATE OR REPLACE MACRO records() AS getvariable('records')::BIGINT;
CREATE OR REPLACE MACRO pick(i, salt, n) AS (hash(i * 64 + salt) % greatest(n, 1)::UBIGINT)::BIGINT;
CREATE OR REPLACE MACRO email(k) AS 'user' || k || '@example' || k % 7 || '.org';
CREATE OR REPLACE MACRO word(i, salt) AS ['alpha', 'Beta', 'gamma', 'DELTA', 'error', 'timeout',
    'connection', 'of', 'the', 'retry', 'session', 'closed', 'a'][1 + pick(i, salt, 13)];
CREATE OR REPLACE MACRO moment(i) AS TIMESTAMP '2020-01-01' + to_milliseconds(pick(i, 9, 1e11));
"""
# This share of a table's rows is deleted, or replaced.
CHANGED_SHARE = 0.75


def column(name: str, sql_type: str, value: str, duckdb_type: str | None = None) -> Column:
    return Column(name, sql_type, duckdb_type or sql_type, value)


USER = "pick(i, 1, records() // 10)"
EVENTS = [
    column("id", "BIGINT", "i * 2654435761 % 4294967291"),  # Unique, in no order.
    column("k", "INT", USER),  # Ten rows for each.
    column("g", "INT", "pick(i, 2, 1000)"),
    column("hot", "INT", f"if(pick(i, 3, 10) > 0, 7, {USER})"),  # Nine rows in ten have one key.
    column("s", "VARCHAR", f"email({USER})"),
    column("x", "INT", "pick(i, 4, 1000000)"),
    column("d", "DOUBLE", "pick(i, 5, 1000000) / 64.0"),
    column("date_time", "TIMESTAMP", "TIMESTAMP '2024-01-01' + to_seconds(i)"),
]
USERS = [
    column("k", "INT", "i"),
    column("s", "VARCHAR", "email(i)"),
    column("region", "INT", "pick(i, 6, 1000)"),
    column("name", "VARCHAR", "word(i, 7)"),
    column("since", "TIMESTAMP", "TIMESTAMP '2024-01-01' + to_seconds(i * 10)"),
]
TEXTS = [
    column(
        "line",
        "VARCHAR",
        "concat_ws(' ', word(i, 1), word(i, 2), 'id=' || pick(i, 3, 1e6), word(i, 4),"
        " email(pick(i, 5, 1e5)), word(i, 6), word(i, 7))",
    ),
    column("intl", "VARCHAR", "'Ærø café ' || word(i, 1) || ' Москва 東京 ' || i"),
    column("digits", "VARCHAR", "pick(i, 8, 1e9)"),
    column("moment", "VARCHAR", "strftime(moment(i), '%Y-%m-%d %H:%M:%S')"),
]
DOCUMENTS = [
    column(
        "doc",
        "VARCHAR",
        "to_json({'id': i, 'score': pick(i, 1, 1000) / 8.0, 'tags': [word(i, 2), word(i, 3)],"
        " 'user': {'age': pick(i, 4, 90), 'name': email(i)}})",
    )
]
TYPES = [
    column("flag", "BOOLEAN", "pick(i, 1, 2)"),
    column("tiny", "TINYINT", "pick(i, 2, 100)"),
    column("big", "BIGINT UNSIGNED", "hash(i)", "UBIGINT"),
    column("m", "DECIMAL(12, 2)", "(1 + pick(i, 3, 1e7)) * 0.01"),
    column("huge", "DECIMAL(30, 10)", "pick(i, 4, 1e18) * 0.0001"),
    column("r", "REAL", "pick(i, 5, 1e5) / 8.0"),
    column("uid", "UUID", "md5(pick(i, 6, records() // 10)::TEXT)"),
    column("born", "DATE", "moment(i + 1)"),
    column("clock", "TIME", "moment(i + 2)"),
    column("ts", "TIMESTAMP", "moment(i)"),
]
NULLS = [
    replace(each, value=f"if(pick(i, {group * 5 + place}, 20) = 0, {each.value}, NULL)")
    for group in range(4)
    for place, each in enumerate(scalar_columns(group))
]
NUMBERS = "[pick(i + n, 1, {1}) FOR n IN range(1 + pick(i, 2, {0}))]"
LISTS = [
    column("a", "INT ARRAY", NUMBERS.format(16, 20), "INT[]"),
    column("b", "INT ARRAY", NUMBERS.format(8, 30), "INT[]"),
    column(
        "labels",
        "MAP<VARCHAR, INT>",
        "map(['env', 'host', 'k' || i % 9], [i % 3, pick(i, 3, 500), i % 100])",
        "MAP(VARCHAR, INT)",
    ),
]
LARGE = [
    column("id", "BIGINT", "i"),
    column("body", "VARCHAR", "repeat(md5(i::TEXT) || ' lorem ipsum, dolor ', 20000) || i"),
]
EDGES = [column(end, "INT", f"pick(i, {salt}, records() // 4)") for salt, end in enumerate("ab")]

TABLES = {
    shape.name: shape
    for shape in (
        Shape("t", EVENTS, 1),
        Shape("u", USERS, 10),
        Shape("texts", TEXTS, 2),
        Shape("lines", TEXTS[:1], 2),
        Shape("docs", DOCUMENTS, 2),
        Shape("types", TYPES, 2),
        Shape("nulls", [column("id", "BIGINT", "i"), *NULLS], 2),
        Shape("wide", [each for group in range(100) for each in scalar_columns(group)], 100),
        Shape("large", LARGE, 20_000),
        Shape("orders", NESTED_COLUMNS, 4, is_nested=True),
        Shape("lists", LISTS, 2, is_nested=True),
        Shape(
            "vectors", [column("a", "INT ARRAY", NUMBERS.format(20000, 1e6), "INT[]")], 2000, True
        ),
        Shape("edges", EDGES, 2),
    )
}


def generate(database: Database, shape: Shape, rows: int) -> None:
    """Makes the table `records`."""
    database.execute(MACROS)
    shape.generate(database, rows)


@dataclass(frozen=True)
class Table:
    """A table at one size. Its files are made when first asked for, and kept in `cache`."""

    shape: Shape
    rows: int
    cache: Path

    @property
    def file_format(self) -> str:
        return "json" if self.shape.is_nested else "csv"

    def plain(self) -> Path:
        return self._file("plain", "FROM records")

    def compressed(self, codec: str) -> Path:
        return self._file("plain", "FROM records", codec)

    def loaded(self) -> Path:
        """The rows as CSV with weights, so that the table can delete."""
        return self._file("loaded", "SELECT *, 1 FROM records")

    def deleted(self) -> Path:
        """The same, and then a delete of most of them, in another order."""
        deletes = f"SELECT *, -1 FROM {self._changed()}"
        return self._file("deleted", f"SELECT *, 1 FROM records UNION ALL {deletes}")

    def doomed(self) -> Path:
        """The rows that are deleted."""
        return self._file("doomed", f"FROM {self._changed()}")

    def deletes(self) -> Path:
        return self._file("deletes", f"SELECT *, -1 FROM {self._changed()}")

    def after_deletes(self) -> Path:
        return self._file("after-deletes", f"FROM records EXCEPT ALL FROM {self._changed()}")

    def upserted(self) -> Path:
        """The rows of `t`, and then most of them again with other values."""
        return self._file("upserted", f"FROM records UNION ALL {self._replacements()}")

    def after_upserts(self) -> Path:
        kept = f"FROM records EXCEPT ALL FROM {self._changed()}"
        return self._file("after-upserts", f"({kept}) UNION ALL {self._replacements()}")

    def reader(self, path: Path) -> str:
        """A table function of DuckDB."""
        columns = {each.name: each.duckdb_type for each in self.shape.columns}
        return read_files(self.file_format, [path], columns)

    def _changed(self) -> str:
        count = int(self.rows * CHANGED_SHARE)
        return f"(FROM records ORDER BY hash(rowid) LIMIT {count})"

    def _replacements(self) -> str:
        return f"SELECT * REPLACE (x // 2 AS x, (g + 1) % 1000 AS g) FROM {self._changed()}"

    def _file(self, kind: str, query: str, codec: str = "") -> Path:
        """DuckDB compresses by the file's extension, which is `codec`."""
        recipe = hashlib.sha256(f"{MACROS}{self.shape}{query}".encode()).hexdigest()[:8]
        path = self.cache / f"{self.shape.name}-{self.rows}-{kind}-{recipe}.{self.file_format}"
        path = path.with_name(f"{path.name}.{codec}") if codec else path
        if not path.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f"partial-{path.name}")
            options = "FORMAT json" if self.shape.is_nested else "FORMAT csv, HEADER false"
            with empty_database() as database:
                database.execute("SET preserve_insertion_order = true")
                generate(database, self.shape, self.rows)
                database.execute(f"COPY ({query}) TO '{partial}' ({options})")
            partial.rename(path)
        files.bring_into_cache(path)
        return path


@dataclass(frozen=True)
class Scale:
    """All tables, where `t` has this many rows."""

    rows: int
    cache: Path

    def table(self, name: str) -> Table:
        shape = TABLES[name]
        return Table(shape, max(self.rows // shape.divisor, 1), self.cache)

    def tenth(self) -> "Scale":
        return replace(self, rows=self.rows // 10)
