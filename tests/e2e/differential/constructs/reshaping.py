"""Derived tables that pick, rename and turn the rows and columns of a query."""

from __future__ import annotations

from typing import TYPE_CHECKING

from differential.dialects import listed, sql
from differential.expressions import literal, sort_key
from differential.operations import Term
from differential.relations import Relation
from differential.schema import Kind

if TYPE_CHECKING:
    from differential.queries import QueryGenerator


def values(generator: QueryGenerator, _depth: int, _limit: int) -> Relation:
    rng = generator.rng
    columns = {"c0": Kind.INTEGER, "c1": rng.choice(list(Kind))}
    rows = [
        sql("({})", listed(literal(rng, kind) for kind in columns.values()))
        for _ in range(rng.randint(1, 4))
    ]
    return Relation(
        sql("SELECT * FROM (VALUES {}) AS v (c0, c1)", listed(rows)), columns, len(rows)
    )


def distinct_on(generator: QueryGenerator, depth: int, limit: int) -> Relation:
    rng = generator.rng
    query = generator.query(depth, limit)
    names = rng.sample(list(query.columns), len(query.columns))
    keys = ", ".join(names[: rng.randint(1, 2)])
    order = listed(sort_key(rng, name) for name in names)
    text = sql("SELECT DISTINCT ON ({}) * FROM ({}) ORDER BY {}", keys, query.text, order)
    return Relation(text, query.columns, query.size)


def star(generator: QueryGenerator, depth: int, limit: int) -> Relation:
    """With EXCLUDE, REPLACE or both."""
    rng = generator.rng
    source = generator.source(depth, limit)
    columns = {f"c{i}": term.kind for i, term in enumerate(source.terms)}
    item = sql("*")
    excludes = len(columns) > 1 and rng.random() < 0.7
    if excludes:
        name = rng.choice(list(columns))
        item = sql("* EXCLUDE ({})", name)
        del columns[name]
    if not excludes or rng.random() < 0.5:
        name, value = rng.choice(list(columns)), generator.scope(source.terms).variable()
        item = sql("{} REPLACE ({} AS {})", item, value.text, name)
        columns[name] = value.kind
    return Relation(sql("SELECT {} FROM {}", item, source.text), columns, source.size)


def lateral_aliases(generator: QueryGenerator, depth: int, limit: int) -> Relation:
    """Each select item reads the one before it."""
    source = generator.source(depth, limit)
    scope, items, columns = generator.scope(source.terms), [], {}
    for _ in range(3):
        name, value = generator.new_name("a"), scope.variable()
        items.append(sql("{} AS {}", value.text, name))
        columns[name] = value.kind
        scope = generator.scope([Term(sql(name), value.kind)])
    return Relation(sql("SELECT {} FROM {}", listed(items), source.text), columns, source.size)


def pivot(generator: QueryGenerator, depth: int, limit: int) -> Relation:
    rng = generator.rng
    key = rng.choice([Kind.INTEGER, Kind.STRING])
    query = generator.query(depth, limit, [key, Kind.INTEGER, Kind.INTEGER])
    text = sql(
        "SELECT c0, CAST(p0 AS BIGINT) AS p0, CAST(p1 AS BIGINT) AS p1 "
        "FROM ({}) PIVOT ({}(c2) FOR c1 IN (0 AS p0, 1 AS p1, 2 AS p2))",
        query.text,
        rng.choice(["SUM", "MIN", "COUNT"]),
    )
    return Relation(text, {"c0": key, "p0": Kind.INTEGER, "p1": Kind.INTEGER}, query.size)


def unpivot(generator: QueryGenerator, depth: int, limit: int) -> Relation:
    rng = generator.rng
    kind = rng.choice([Kind.INTEGER, Kind.STRING, Kind.DECIMAL])
    query = generator.query(depth, limit // 2, [Kind.INTEGER, kind, kind])
    text = sql(
        "SELECT c0, label, amount FROM ({}) UNPIVOT {}(amount FOR label IN (c1 AS 'a', c2 AS 'b'))",
        query.text,
        rng.choice(["", "INCLUDE NULLS ", "EXCLUDE NULLS "]),
    )
    columns = {"c0": Kind.INTEGER, "label": Kind.STRING, "amount": kind}
    return Relation(text, columns, 2 * query.size)
