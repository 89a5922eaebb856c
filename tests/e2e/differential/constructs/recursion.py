"""Walks along the edges of a random query, which may form cycles."""

from __future__ import annotations

from typing import TYPE_CHECKING

from differential.dialects import Sql, sql
from differential.operations import Term
from differential.relations import TABLE_SIZE, Relation, Source
from differential.schema import Kind

if TYPE_CHECKING:
    from differential.queries import QueryGenerator

COLUMNS = {"c0": Kind.INTEGER, "c1": Kind.INTEGER}
SIZE = TABLE_SIZE**2


def recursive_table(generator: QueryGenerator, depth: int, _limit: int) -> Relation:
    name = generator.new_name("r")
    start, step = _start_and_step(generator, depth)
    form = generator.rng.choice(
        [
            "WITH RECURSIVE {0} (c0, c1) AS ({1} UNION SELECT {2}) SELECT * FROM {0}",
            "WITH RECURSIVE {0} (c0, c1, hops) AS (SELECT *, 0 FROM ({1}) UNION ALL "
            "SELECT c0, c1, hops + 1 FROM (SELECT hops, {2}) WHERE hops < 2) "
            "SELECT c0, c1 FROM {0}",
        ]
    )
    return Relation(sql(form, name, start, _from(step, name)), COLUMNS, SIZE)


def declared_view(generator: QueryGenerator, name: str) -> tuple[str, Relation]:
    """The statements before the view, and its query. It reads itself, perhaps through another."""
    start, step = _start_and_step(generator, 0)
    declare = "DECLARE RECURSIVE VIEW {} (c0 BIGINT, c1 BIGINT);\n"
    preamble, previous, strides = declare.format(name), name, 1
    if generator.rng.random() < 0.5:
        previous, strides = f"{name}_odd", 2
        preamble += declare.format(previous)
        preamble += f"CREATE LOCAL VIEW {previous} AS SELECT {_from(step, name).ours};\n"
    text = sql(
        "{0} UNION SELECT {1}",
        start,
        _from(step, previous),
        _from(step, "walk"),
        str(strides),
        duckdb="WITH RECURSIVE walk (phase, c0, c1) AS (SELECT 0, * FROM ({0}) UNION "
        "SELECT (phase + 1) % {3}, {2}) SELECT c0, c1 FROM walk WHERE phase = 0",
    )
    return preamble, Relation(text, COLUMNS, SIZE)


def _start_and_step(generator: QueryGenerator, depth: int) -> tuple[Sql, tuple[Sql, Sql]]:
    """The first rows; and a step's select items, with what follows the table that it reads."""
    rng = generator.rng
    first, edges = _pairs(generator, depth), _pairs(generator, depth)
    items = "CAST({} % 5 AS BIGINT) AS c0, CAST({} % 5 AS BIGINT) AS c1"
    start = sql(f"SELECT {items} FROM {{}}", *(term.text for term in first.terms), first.text)
    origin, node = (Term(sql(f"reached.{name}"), kind) for name, kind in COLUMNS.items())
    tail, head = edges.terms
    carried = generator.scope([origin, origin, tail]).expression(Kind.INTEGER, 1)
    join = rng.choice(["JOIN", "JOIN", "LEFT JOIN"])
    rest = sql("{} {} ON {} = {}", join, edges.text, node.text, tail.text)
    return start, (sql(items, carried, head.text), rest)


def _pairs(generator: QueryGenerator, depth: int) -> Source:
    """Most are a table's own, because a random query seldom makes a long path."""
    if generator.rng.random() < 0.65:
        text = sql("(SELECT id AS c0, n AS c1 FROM {})", generator.rng.choice(["bag", "keyed"]))
        return Relation(text, COLUMNS, TABLE_SIZE).aliased(generator.new_name("t"))
    with generator.inside(None):
        return generator.source(depth, SIZE, list(COLUMNS.values()))


def _from(step: tuple[Sql, Sql], table: str) -> Sql:
    return sql("{} FROM {} AS reached {}", step[0], table, step[1])
