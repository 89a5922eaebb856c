"""Subqueries in expressions. Most read the queries around them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from differential.dialects import Sql, sql
from differential.expressions import Scope
from differential.relations import TABLE_SIZE
from differential.schema import Kind

if TYPE_CHECKING:
    from differential.queries import QueryGenerator

SIZE = TABLE_SIZE**2
TESTS = ["IN"] * 3 + ["NOT IN"] * 4 + ["= ANY", "< ANY", "<> SOME", ">= ALL", "<> ALL", "= ALL"]


def expression(generator: QueryGenerator, depth: int, scope: Scope, kind: Kind) -> Sql:
    rng = generator.rng
    with generator.inside(scope.columns() if rng.random() < 0.8 else []):
        if kind == Kind.BOOLEAN and rng.random() < 0.9:
            return _predicate(generator, depth, scope)
        if kind == Kind.ARRAY and rng.random() < 0.7:
            return sql(
                "SORT_ARRAY(ARRAY(SELECT CAST(c0 AS BIGINT) FROM ({})))",
                generator.query(depth, SIZE, [Kind.INTEGER]).text,
                duckdb="list_sort(ARRAY(SELECT packed(c0) FROM ({})))",
            )
        if rng.random() < 0.3:
            return sql("({} ORDER BY 1 DESC LIMIT 1)", generator.select(depth, SIZE, [kind]).text)
        return sql("({})", generator.select(depth, SIZE, [kind], one_row=True).text)


def _predicate(generator: QueryGenerator, depth: int, scope: Scope) -> Sql:
    rng = generator.rng
    left = scope.variable()
    if left.kind == Kind.ROW or rng.random() < 0.35:
        negation = rng.choice(["", "NOT "])
        return sql("({}EXISTS ({}))", negation, generator.query(depth, SIZE).text)
    values = generator.query(depth, SIZE, [left.kind])
    return sql("({} {} ({}))", left.text, rng.choice(TESTS), values.text)
