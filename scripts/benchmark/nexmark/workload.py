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
}


def create_table(table: str) -> str:
    columns = ", ".join(f"{column} {sql_type}" for column, sql_type in TABLES[table].items())
    return f"CREATE TABLE {table} ({columns})"


@dataclass(frozen=True)
class Query:
    name: str
    sql: str

    @property
    def tables(self) -> list[str]:
        """Those that it reads. No engine is given the others."""
        return [table for table in TABLES if re.search(rf"\b(FROM|JOIN) {table}\b", self.sql)]


def load_queries() -> dict[str, Query]:
    files = (Path(__file__).parent / "queries").glob("q*.sql")
    in_order = sorted(files, key=lambda file: int(file.stem.removeprefix("q")))
    return {file.stem: Query(file.stem, file.read_text()) for file in in_order}


QUERIES = load_queries()
