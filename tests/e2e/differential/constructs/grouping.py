"""GROUP BY, with and without grouping sets, and HAVING."""

import random

from differential.dialects import Sql, listed, sql
from differential.expressions import Scope
from differential.operations import Term
from differential.schema import Kind


def group(rows: Scope, clauses: list[Sql], one_row: bool) -> Scope:
    """Adds GROUP BY and HAVING, and returns what can be said of a group."""
    rng = rows.rng
    if one_row:
        terms = []
    elif rng.random() < 0.25:
        terms = _grouping_sets(rng, rows.terms, clauses)
    else:
        terms = _plain_keys(rows, clauses)
    terms += [rows.aggregate_call() for _ in range(rng.randint(0 if terms else 1, 5))]
    groups = Scope(rng, terms, rows.subquery)
    if rng.random() < 0.25:
        clauses.append(sql("HAVING {}", groups.expression(Kind.BOOLEAN)))
    return groups


def _plain_keys(rows: Scope, clauses: list[Sql]) -> list[Term]:
    keys = [rows.variable() for _ in range(rows.rng.choice([0, 1, 1, 2]))]
    # DuckDB merges a key that is an AND into an AND around it, and then misses the key.
    keys = [
        Term(sql("{}", key.text, duckdb="CAST({} AS BOOLEAN)"), key.kind)
        if key.kind == Kind.BOOLEAN
        else key
        for key in keys
    ]
    if keys:
        clauses.append(sql("GROUP BY {}", listed(key.text for key in keys)))
    return keys


def _grouping_sets(rng: random.Random, columns: list[Term], clauses: list[Sql]) -> list[Term]:
    keys = rng.sample(columns, min(len(columns), rng.randint(1, 3)))
    names = [key.text for key in keys]
    subsets = [names] + [rng.sample(names, rng.randrange(len(names))) for _ in range(2)]
    forms = [
        sql("ROLLUP ({})", listed(names)),
        sql("CUBE ({})", listed(names)),
        sql("GROUPING SETS ({})", listed(sql("({})", listed(subset)) for subset in subsets)),
    ]
    if len(names) > 1:
        forms.append(sql("{}, ROLLUP ({})", names[0], listed(names[1:])))
    clauses.append(sql("GROUP BY {}", rng.choice(forms)))
    asked = rng.sample(names, rng.randint(1, len(names)))
    return [*keys, Term(sql("GROUPING({})", listed(asked)), Kind.INTEGER)]
