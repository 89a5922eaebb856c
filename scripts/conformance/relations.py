"""Tables and views, each with the others that it needs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# Views in one run. Larger batches save little, and cost more to run again after a failure.
BATCH_SIZE = 250


@dataclass(frozen=True, eq=False)
class Relation:
    """Two are equal only if they are one object, so a table whose rows change is a new relation."""

    name: str
    # One or more statements, without the last semicolon.
    sql: str
    needs: tuple["Relation", ...] = ()
    # A table's input as JSON lines. A view has none.
    records: str | None = None


def words(sql: str) -> list[str]:
    """Every name that the SQL could refer to, once."""
    return list(dict.fromkeys(re.findall(r"\w+", sql.lower())))


def with_needs(relations: Iterable[Relation]) -> list[Relation]:
    """The relations and all that they need, in an order in which they can be defined."""
    ordered: dict[Relation, None] = {}

    def visit(relation: Relation) -> None:
        if relation not in ordered:
            for need in relation.needs:
                visit(need)
            ordered[relation] = None

    for relation in relations:
        visit(relation)
    return list(ordered)


def batches(views: Iterable[Relation]) -> Iterator[list[Relation]]:
    """Runs of views that fit in one program, where each name has one meaning."""
    batch: list[Relation] = []
    meanings: dict[str, Relation] = {}
    for view in views:
        needed = {relation.name: relation for relation in with_needs([view])}
        clashes = any(meanings.get(name, wanted) is not wanted for name, wanted in needed.items())
        if clashes or len(batch) == BATCH_SIZE:
            yield batch
            batch, meanings = [], {}
        batch.append(view)
        meanings |= needed
    if batch:
        yield batch
