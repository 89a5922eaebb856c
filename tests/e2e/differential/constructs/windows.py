"""Window functions, their frames, QUALIFY and top-N."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING

from differential.dialects import Sql, listed, sql
from differential.expressions import Scope, sort_key
from differential.operations import Term
from differential.relations import Relation
from differential.schema import Kind

if TYPE_CHECKING:
    from differential.queries import QueryGenerator

RANGE_OFFSETS = {
    Kind.INTEGER: ["0", "1", "2"],
    Kind.DECIMAL: ["0.5", "1", "2.25"],
    Kind.DOUBLE: ["0.25", "1", "2"],
    Kind.DATE: ["INTERVAL '1' DAY", "INTERVAL '2' DAY", "INTERVAL '400' DAY"],
}


def calls(scope: Scope, clauses: list[Sql]) -> list[Term]:
    """Some calls over the scope's rows. May add QUALIFY."""
    rng = scope.rng
    scope = Scope(rng, scope.terms)
    # Equal rows could pair up in several ways under two such orders.
    total = _total_order(scope)
    made = [
        _by_position(scope, total) if rng.random() < 0.5 else _by_value(scope)
        for _ in range(rng.randint(1, 3))
    ]
    if rng.random() < 0.15:
        clauses.append(sql("QUALIFY ROW_NUMBER() OVER ({}) <= {}", total, str(rng.randint(1, 3))))
    elif rng.random() < 0.15:
        clauses.append(sql("QUALIFY {}", Scope(rng, made).expression(Kind.BOOLEAN, 1)))
    return made


def top_n(generator: QueryGenerator, depth: int, limit: int) -> Relation:
    rng = generator.rng
    source = generator.source(depth, limit)
    scope = generator.scope(source.terms)
    function = rng.choice(["ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK"])
    keys = [scope.variable()]
    window = _total_order(scope) if function == "ROW_NUMBER" else _window(scope, keys)
    ranked = sql("SELECT *, {}() OVER ({}) AS place FROM {}", function, window, source.text)
    test = rng.choice(
        ["place = 1", "place <= 2", "place < 4", "3 > place", "place BETWEEN 2 AND 3"]
    )
    columns = {f"c{i}": term.kind for i, term in enumerate(source.terms)} | {"place": Kind.INTEGER}
    return Relation(sql("SELECT * FROM ({}) WHERE {}", ranked, test), columns, source.size)


def _window(scope: Scope, order: list[Term]) -> Sql:
    rng = scope.rng
    keys = [scope.variable().text for _ in range(rng.choice([0, 1, 1, 2]))]
    partition = sql("PARTITION BY {} ", listed(keys)) if keys else sql("")
    if not order:
        return partition
    return sql("{}ORDER BY {}", partition, listed(sort_key(rng, term.text) for term in order))


def _total_order(scope: Scope) -> Sql:
    """Rows that tie in it are equal."""
    return _window(scope, scope.rng.sample(scope.terms, len(scope.terms)))


def _by_position(scope: Scope, window: Sql) -> Term:
    rng = scope.rng
    value, number = scope.variable(), str(rng.randint(1, 3))
    plain = sql(" OVER ({})", window)
    framed = sql(" OVER ({} ROWS {})", window, _bounds(rng, ["0", "1", "2", "3"]))
    if rng.random() < 0.35:
        return scope.aggregate_call(over=framed)
    if rng.random() < 0.3:
        return Term(
            sql("{}{}", rng.choice(["ROW_NUMBER()", f"NTILE({number})"]), plain), Kind.INTEGER
        )
    call, over = rng.choice(
        [
            ("LAG({0}{2}){3}", plain),
            ("LEAD({0}, {1}{2}){3}", plain),
            ("LAG({0}, {1}, {0}{2}){3}", plain),
            ("FIRST_VALUE({0}{2}){3}", framed),
            ("LAST_VALUE({0}{2}){3}", framed),
            ("NTH_VALUE({0}, {1}{2}){3}", framed),
        ]
    )
    nulls = " IGNORE NULLS" if rng.random() < 0.2 else ""
    text = sql(call, value.text, number, Sql("", nulls), Sql(nulls, ""))
    return Term(sql("{}{}", text, over), value.kind)


def _by_value(scope: Scope) -> Term:
    """A call that gives the same to all the rows that tie."""
    rng = scope.rng
    order = [scope.variable() for _ in range(rng.choice([0, 1, 1, 1, 2]))]
    window = _window(scope, order)
    if order and rng.random() < 0.35:
        name = rng.choice(["RANK", "DENSE_RANK", "PERCENT_RANK", "CUME_DIST"])
        call = sql("{}() OVER ({})", name, window)
        if name in ("RANK", "DENSE_RANK"):
            return Term(call, Kind.INTEGER)
        return Term(sql("FLOOR({} * 64 + 0.3137e0)", call), Kind.DOUBLE)
    if order and rng.random() < 0.75:
        offsets = RANGE_OFFSETS.get(order[0].kind, []) if len(order) == 1 else []
        window = sql("{} RANGE {}", window, _bounds(rng, offsets))
    return scope.aggregate_call(over=sql(" OVER ({})", window))


def _bounds(rng: random.Random, offsets: list[str]) -> str:
    """The end is not before the start. The offsets are in rising order."""
    bounds = [
        "UNBOUNDED PRECEDING",
        *(f"{offset} PRECEDING" for offset in reversed(offsets)),
        "CURRENT ROW",
        *(f"{offset} FOLLOWING" for offset in offsets),
        "UNBOUNDED FOLLOWING",
    ]
    start = rng.choice([0, rng.randrange(len(bounds) - 1), rng.randrange(len(bounds) - 1)])
    return f"BETWEEN {bounds[start]} AND {rng.choice(bounds[max(start, 1) :])}"
