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
KEYED_COLUMNS = {Kind.INTEGER: "n", Kind.STRING: "s", Kind.DECIMAL: "m", Kind.DOUBLE: "f"}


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
        if kind in KEYED_COLUMNS and rng.random() < 0.2:
            return _look_up(generator, scope, kind)
        if rng.random() < 0.3:
            return sql("({} ORDER BY 1 DESC LIMIT 1)", generator.select(depth, SIZE, [kind]).text)
        return sql("({})", generator.select(depth, SIZE, [kind], one_row=True).text)


def _predicate(generator: QueryGenerator, depth: int, scope: Scope) -> Sql:
    rng = generator.rng
    left = scope.variable()
    if left.kind == Kind.ROW or rng.random() < 0.35:
        negation = rng.choice(["", "NOT "])
        return sql("({}EXISTS ({}))", negation, generator.query(depth, SIZE).text)
    columns = [term for term in scope.columns() if term.kind != Kind.ROW]
    if columns and rng.random() < 0.15:
        first, second = rng.choices(columns, k=2)
        pairs = generator.query(depth, SIZE, [first.kind, second.kind])
        return _pair_in(first.text, second.text, pairs.text, rng.choice(["", "NOT "]))
    values = generator.query(depth, SIZE, [left.kind])
    return sql("({} {} ({}))", left.text, rng.choice(TESTS), values.text)


def _look_up(generator: QueryGenerator, scope: Scope, kind: Kind) -> Sql:
    """Only the table's key keeps it to one row."""
    key = generator.scope(scope.columns()).expression(Kind.INTEGER, 0)
    template = "(SELECT {0}.{1} FROM keyed AS {0} WHERE {0}.id = {2})"
    return sql(template, generator.new_name("t"), KEYED_COLUMNS[kind], key)


def _pair_in(first: Sql, second: Sql, pairs: Sql, negation: str) -> Sql:
    """DuckDB compares such rows as values, with NULL equal to NULL, so it gets the definition."""
    some_row = "EXISTS (SELECT 1 FROM ({2}) AS pair WHERE ({0} = pair.c0 AND {1} = pair.c1)"
    duckdb = f"({{3}}CASE WHEN {some_row}) THEN TRUE WHEN NOT {some_row} IS NULL) THEN FALSE END)"
    return sql("(({0}, {1}) {3}IN ({2}))", first, second, pairs, negation, duckdb=duckdb)
