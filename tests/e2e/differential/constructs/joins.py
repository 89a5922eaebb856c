"""Joins by condition and by name, and those whose right side reads the left."""

from __future__ import annotations

from typing import TYPE_CHECKING

from differential.dialects import joined, listed, sql
from differential.operations import Term
from differential.relations import TABLE_SIZE, Relation, Source
from differential.schema import Kind

if TYPE_CHECKING:
    from differential.queries import QueryGenerator

JOINS = ["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]

CROSS_LATERAL = "({} CROSS JOIN LATERAL {})"
LEFT_LATERAL = "({} LEFT JOIN LATERAL {} ON TRUE)"
# Ours and DuckDB's.
LATERAL_JOINS = [
    (CROSS_LATERAL, CROSS_LATERAL),
    (LEFT_LATERAL, LEFT_LATERAL),
    ("({} CROSS APPLY {})", CROSS_LATERAL),
    ("({} OUTER APPLY {})", LEFT_LATERAL),
]
UNNEST_JOINS = [("({} CROSS JOIN {})", CROSS_LATERAL), ("({} LEFT JOIN {} ON TRUE)", LEFT_LATERAL)]


def join(generator: QueryGenerator, depth: int, left: Source, right: Source) -> Source:
    rng = generator.rng
    terms, size = left.terms + right.terms, left.size * right.size
    if rng.random() < 0.05:
        return Source(sql("({} CROSS JOIN {})", left.text, right.text), terms, size)
    sides = generator.scope(left.terms), generator.scope(right.terms)
    conjuncts = [sides[0].link_to(sides[1]) for _ in range(rng.choice([1, 1, 1, 2]))]
    if rng.random() < 0.35:
        conjuncts.append(generator.scope(terms, depth).expression(Kind.BOOLEAN))
    condition = joined(" AND ", conjuncts)
    text = sql("({} {} {} ON {})", left.text, rng.choice(JOINS), right.text, condition)
    return Source(text, terms, size)


def join_by_name(generator: QueryGenerator, depth: int, limit: int) -> Relation:
    """USING or NATURAL, with the merged column and those of both sides."""
    rng = generator.rng
    key = rng.choice([Kind.INTEGER, Kind.INTEGER, Kind.STRING])
    side_limit = max(limit // TABLE_SIZE, TABLE_SIZE)
    left, right = (generator.query(depth, side_limit, [key, Kind.INTEGER]) for _ in range(2))
    form = rng.choice(["{} {} {} USING (k)", "{} NATURAL {} {}"])
    sides = sql("({}) AS l (k, x)", left.text), sql("({}) AS r (k, y)", right.text)
    source = sql(form, sides[0], rng.choice(JOINS), sides[1])
    columns = {"k": key, "x": Kind.INTEGER, "y": Kind.INTEGER, "lk": key, "rk": key}
    text = sql("SELECT *, l.k AS lk, r.k AS rk FROM {}", source)
    return Relation(text, columns, left.size * right.size)


def with_dependent(generator: QueryGenerator, depth: int, limit: int, left: Source) -> Source:
    """Perhaps joins a lateral query or an UNNEST to the source."""
    rng = generator.rng
    collections = [term for term in left.terms if term.kind in (Kind.ARRAY, Kind.MAP)]
    if collections and rng.random() < 0.3:
        right, forms = _unnest(generator, rng.choice(collections)), UNNEST_JOINS
    elif depth > 0 and limit >= TABLE_SIZE and rng.random() < 0.1:
        with generator.inside(left.terms):
            right, forms = generator.source(depth - 1, min(limit, TABLE_SIZE**2)), LATERAL_JOINS
    else:
        return left
    ours, duckdb = rng.choice(forms)
    text = sql(ours, left.text, right.text, duckdb=duckdb)
    return Source(text, left.terms + right.terms, left.size * right.size)


def _unnest(generator: QueryGenerator, collection: Term) -> Source:
    if collection.kind == Kind.MAP:
        ours = "UNNEST({0})"
        duckdb = "(SELECT unnest(map_keys({0})), unpacked(unnest(map_values({0}))))"
        kinds = [Kind.STRING, Kind.INTEGER]
    elif generator.rng.random() < 0.5:
        ours = "UNNEST({0}) WITH ORDINALITY"
        duckdb = "(SELECT unpacked(unnest({0})), generate_subscripts({0}, 1))"
        kinds = [Kind.INTEGER, Kind.INTEGER]
    else:
        ours, duckdb, kinds = "UNNEST({0})", "(SELECT unpacked(unnest({0})))", [Kind.INTEGER]
    alias, names = generator.new_name("t"), [f"c{i}" for i in range(len(kinds))]
    table = sql(ours, collection.text, duckdb=duckdb)
    terms = [Term(sql(f"{alias}.{name}"), kind) for name, kind in zip(names, kinds, strict=True)]
    return Source(sql("{} AS {} ({})", table, alias, listed(map(sql, names))), terms, 2)
