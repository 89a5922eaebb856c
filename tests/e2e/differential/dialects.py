"""SQL that means the same to feldera-run and to DuckDB, where it may be spelled differently."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Sql:
    ours: str
    duckdb: str


def sql(template: str, *parts: Sql | str, duckdb: str | None = None) -> Sql:
    """Fills the `{}` of a template. DuckDB gets the same one, unless it is given its own."""
    both = [part if isinstance(part, Sql) else Sql(part, part) for part in parts]
    return Sql(
        template.format(*(part.ours for part in both)),
        (duckdb or template).format(*(part.duckdb for part in both)),
    )


def listed(parts: Iterable[Sql]) -> Sql:
    return joined(", ", parts)


def joined(separator: str, parts: Iterable[Sql]) -> Sql:
    items = list(parts)
    return sql(separator.join("{}" for _ in items), *items)
