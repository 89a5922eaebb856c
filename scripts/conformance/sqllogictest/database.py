"""Runs a file's set-up statements in SQLite, and offers the tables and views that they leave."""

import re
import sqlite3

from conformance.engine import as_inserts
from conformance.relations import Relation, words


class Database:
    def __init__(self) -> None:
        self._sqlite = sqlite3.connect(":memory:", isolation_level=None)
        self._definitions: dict[str, tuple[str, str]] | None = None
        self._relations: dict[str, Relation] = {}
        # The names whose relations have been read since the last statement.
        self._fresh: set[str] = set()

    def execute(self, statement: str) -> None:
        # SQLite has no CASCADE, and lets a view outlive what it reads.
        self._sqlite.execute(re.sub(r"(?i)^(DROP .*) CASCADE$", r"\1", statement))
        self._definitions = None
        self._fresh.clear()

    def read_by(self, sql: str, but: str = "") -> tuple[Relation, ...]:
        """The tables and views that the SQL names, as they are now."""
        if self._definitions is None:
            listed = self._sqlite.execute(
                "SELECT lower(name), type, sql FROM sqlite_master WHERE type IN ('table', 'view')"
            )
            self._definitions = {name: (kind, definition) for name, kind, definition in listed}
        known = self._definitions
        names = [word for word in words(sql) if word in known and word != but]
        return tuple(self._current(name, *known[name]) for name in names)

    def _current(self, name: str, kind: str, sql: str) -> Relation:
        """The same object for as long as nothing about it changes."""
        if name not in self._fresh:
            self._fresh.add(name)
            if kind == "view":
                new = Relation(name, sql, needs=self.read_by(sql, but=name))
            else:
                # SQLite has enforced UNIQUE, which Feldera's dialect lacks.
                definition = re.sub(r"(?i) UNIQUE\b(?! ?\()", "", sql)
                new = Relation(name, definition, records=self._records(name))
            if name not in self._relations or vars(self._relations[name]) != vars(new):
                self._relations[name] = new
        return self._relations[name]

    def _records(self, table: str) -> str:
        rows = self._sqlite.execute(f"SELECT * FROM {table}")
        names = [column[0] for column in rows.description]
        return as_inserts(dict(zip(names, row, strict=True)) for row in rows)
