"""Nexmark's tables and queries, in Feldera's dialect."""

import re
from dataclasses import dataclass
from pathlib import Path

TABLES = {
    "person": {
        "id": "BIGINT",
        "name": "VARCHAR",
        "emailAddress": "VARCHAR",
        "creditCard": "VARCHAR",
        "city": "VARCHAR",
        "state": "VARCHAR",
        "date_time": "TIMESTAMP",
        "extra": "VARCHAR",
    },
    "auction": {
        "id": "BIGINT",
        "itemName": "VARCHAR",
        "description": "VARCHAR",
        "initialBid": "BIGINT",
        "reserve": "BIGINT",
        "date_time": "TIMESTAMP",
        "expires": "TIMESTAMP",
        "seller": "BIGINT",
        "category": "BIGINT",
        "extra": "VARCHAR",
    },
    "bid": {
        "auction": "BIGINT",
        "bidder": "BIGINT",
        "price": "BIGINT",
        "channel": "VARCHAR",
        "url": "VARCHAR",
        "date_time": "TIMESTAMP",
        "extra": "VARCHAR",
    },
    "side_input": {"id": "BIGINT", "label": "VARCHAR"},
}
SIDE_INPUT_ROWS = 10_000
LATENESS = "INTERVAL '4' SECOND"


def create_table(table: str, after_time: str = "") -> str:
    """`after_time` follows the type of the column date_time."""
    columns = (
        f"{column} {sql_type}{after_time if column == 'date_time' else ''}"
        for column, sql_type in TABLES[table].items()
    )
    return f"CREATE TABLE {table} ({', '.join(columns)})"


def rewrite(sql: str, rewrites: dict[str, str]) -> str:
    for pattern, replacement in rewrites.items():
        sql = re.sub(pattern, replacement, sql)
    return sql


@dataclass(frozen=True)
class Query:
    name: str
    sql: str

    @property
    def tables(self) -> list[str]:
        """Those that it reads. No engine is given the others."""
        return [table for table in TABLES if re.search(rf"\b(FROM|JOIN|TABLE) {table}\b", self.sql)]

    @property
    def has_windows(self) -> bool:
        return "DESCRIPTOR" in self.sql

    @property
    def groups_or_joins_by_time(self) -> bool:
        return self.has_windows or bool(re.search(r"date_time (BETWEEN|AS DATE)", self.sql))


def load_queries() -> dict[str, Query]:
    files = (Path(__file__).parent / "queries").glob("q*.sql")
    in_order = sorted(files, key=lambda file: int(file.stem.removeprefix("q")))
    return {file.stem: Query(file.stem, file.read_text()) for file in in_order}


QUERIES = load_queries()
