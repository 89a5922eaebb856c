"""Random histories of changes, and the rows that they leave in the tables."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from differential.schema import TABLES, Column, Row, Table, Value

ValueSource = Callable[[Column, random.Random], Value]


@dataclass(frozen=True)
class Change:
    table: Table
    action: Literal["insert", "delete", "update"]
    fields: dict[str, Value]


class TableHistory:
    """Makes changes that are valid for the table's rows, and applies them."""

    def __init__(self, table: Table, rng: random.Random, value_of: ValueSource) -> None:
        self.table = table
        self.rows: list[Row] = []
        self._rng = rng
        self._value_of = value_of
        self._place_of_key: dict[Row, int] = {}

    def change(self, delete_share: float) -> Change:
        if self.rows and not self.table.append_only:
            if self._rng.random() < delete_share:
                return self._delete()
            if self.table.key_width and self._rng.random() < 0.25:
                return self._update()
        return self._insert()

    def _insert(self) -> Change:
        """Of a new row, of a duplicate, or in a keyed table perhaps of a key that exists."""
        repeats = self.rows and self._rng.random() < 0.15
        row = self._rng.choice(self.rows) if repeats else self._random_row()
        place = len(self.rows)
        if self.table.key_width:
            place = self._place_of_key.setdefault(self._key(row), place)
        self.rows[place : place + 1] = [row]
        return Change(self.table, "insert", self._fields(row))

    def _delete(self) -> Change:
        place = self._rng.randrange(len(self.rows))
        row, self.rows[place] = self.rows[place], self.rows[-1]
        if self.table.key_width:
            self._place_of_key[self._key(self.rows[place])] = place
            del self._place_of_key[self._key(row)]
        self.rows.pop()
        return Change(self.table, "delete", self._fields(row))

    def _update(self) -> Change:
        place = self._rng.randrange(len(self.rows))
        others = self.table.columns[self.table.key_width :]
        fields = self._fields(self._key(self.rows[place]))
        for column in self._rng.sample(others, self._rng.randint(1, len(others))):
            fields[column.name] = self._value_of(column, self._rng)
        self.rows[place] = tuple((self._fields(self.rows[place]) | fields).values())
        return Change(self.table, "update", fields)

    def _random_row(self) -> Row:
        return tuple(self._value_of(column, self._rng) for column in self.table.columns)

    def _key(self, row: Row) -> Row:
        return row[: self.table.key_width]

    def _fields(self, values: Row) -> dict[str, Value]:
        return dict(zip(self.table.names, values, strict=False))


class History:
    """Changes to all the tables."""

    def __init__(self, rng: random.Random, value_of: ValueSource = Column.random_value) -> None:
        self._rng = rng
        self._tables = {table: TableHistory(table, rng, value_of) for table in TABLES}

    def rows(self, table: Table) -> list[Row]:
        """After the changes made so far."""
        return self._tables[table].rows

    def changes(self, count: int, delete_shares: list[float]) -> Iterator[Change]:
        """In phases of equal length, each with its share of deletes."""
        histories = list(self._tables.values())
        weights = [1 if history.table.append_only else 2 for history in histories]
        for number in range(count):
            delete_share = delete_shares[len(delete_shares) * number // count]
            yield self._rng.choices(histories, weights)[0].change(delete_share)
