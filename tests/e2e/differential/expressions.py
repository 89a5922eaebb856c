"""Random expressions and aggregate calls. None fails, unless it is moved away from its guard."""

import random
from collections.abc import Callable

from differential.dialects import Sql, listed, sql
from differential.operations import (
    AGGREGATES,
    ARRAY,
    BOOLEAN,
    COMPARISONS,
    DATE,
    DECIMAL,
    DOUBLE,
    INTEGER,
    MAP,
    OPERATIONS,
    ORDERED_AGGREGATES,
    ROW,
    STRING,
    UNSIGNED,
    UUID,
    ZONED,
    Term,
)
from differential.schema import DUCKDB_TYPES, VALUES, Kind, Value

# Makes a subquery of the kind, which may read the scope.
Subquery = Callable[["Scope", Kind], Sql]


def cast(value: Sql | str, kind: Kind) -> Sql:
    type_name = Sql(kind.value, DUCKDB_TYPES.get(kind, kind.value))
    return sql("CAST({} AS {})", value, type_name)


def literal(rng: random.Random, kind: Kind) -> Sql:
    # We have no literal for an empty map or array.
    value = rng.choice([value for value in VALUES[kind] if value not in ([], {})])
    if rng.random() < 0.05:
        return cast("NULL", kind)
    if isinstance(value, list | dict):
        return cast(_nested_literal(value, kind), kind)
    if kind in (DOUBLE, UNSIGNED, UUID, ZONED):
        return cast(repr(value), kind)
    return sql({STRING: "'{}'", DATE: "DATE '{}'"}.get(kind, "({})"), str(value))


def _nested_literal(value: list[Value] | dict[str, Value], kind: Kind) -> Sql:
    numbers = value.values() if isinstance(value, dict) else value
    items = [
        sql("CAST({} AS BIGINT)", "NULL" if n is None else str(n), duckdb="packed({})")
        for n in numbers
    ]
    if kind == MAP:
        keys = [cast(repr(key), STRING) for key in value]
        pairs = listed(sql("{}, {}", *pair) for pair in zip(keys, items, strict=True))
        return sql("MAP[{0}]", pairs, listed(keys), listed(items), duckdb="MAP([{1}], [{2}])")
    return sql("ARRAY[{}]" if kind == ARRAY else "ROW({})", listed(items))


def compared(left: Term, operator: str, right: Sql) -> Sql:
    """Rows have no `=` and `<>`."""
    if left.kind == ROW:
        operator = {"=": "IS NOT DISTINCT FROM", "<>": "IS DISTINCT FROM"}.get(operator, operator)
    return sql("({} {} {})", left.text, operator, right)


def sort_key(rng: random.Random, text: Sql | str) -> Sql:
    direction = rng.choice(["", "", " ASC", " DESC", " DESC"])
    return sql("{}{}{}", text, direction, rng.choice(["", "", " NULLS FIRST", " NULLS LAST"]))


class Scope:
    """Makes expressions over the given terms: columns, or the keys and calls of an aggregate."""

    def __init__(
        self, rng: random.Random, terms: list[Term], subquery: Subquery | None = None
    ) -> None:
        self.rng = rng
        self.terms = terms
        self.subquery = subquery

    def columns(self) -> list[Term]:
        """The terms that are only a name."""
        return [term for term in self.terms if term.text.ours.replace(".", "").isalnum()]

    def of_kind(self, kind: Kind) -> list[Term]:
        return [term for term in self.terms if term.kind == kind]

    def expression(self, kind: Kind, depth: int = 2) -> Sql:
        if depth > 0 and self.subquery and self.rng.random() < (0.5 if kind == BOOLEAN else 0.2):
            return self.subquery(self, kind)
        if depth > 0 and self.rng.random() < 0.35:
            operation = self.rng.choice([o for o in OPERATIONS if o.result == kind])
            return operation.apply(*self._arguments(operation.arguments, depth - 1)).text
        terms = self.of_kind(kind)
        if kind == BOOLEAN and (not terms or self.rng.random() < 0.7):
            return self._comparison(depth)
        if terms and self.rng.random() < 0.9:
            return self.rng.choice(terms).text
        return literal(self.rng, kind)

    def variable(self, kind: Kind | None = None) -> Term:
        """An expression that is not a constant. The scope must have a term of the kind."""
        term = self.rng.choice(self.of_kind(kind) if kind else self.terms)
        if self.rng.random() < 0.75:
            return term
        operation = self.rng.choice(
            [o for o in OPERATIONS if o.arguments[0] == term.kind and kind in (None, o.result)]
        )
        return operation.apply(term.text, *self._arguments(operation.arguments[1:], 0))

    def aggregate_call(self, over: Sql | None = None) -> Term:
        argument = self.variable()
        known = AGGREGATES if over else AGGREGATES + ORDERED_AGGREGATES
        operation = self.rng.choice([o for o in known if o.arguments[0] == argument.kind])
        distinct = "DISTINCT " if self.rng.random() < 0.35 else ""
        condition = sql(" FILTER (WHERE {})", self.expression(BOOLEAN, 1))
        suffix = sql("{}{}", condition if self.rng.random() < 0.3 else "", over or "")
        others = self._arguments(operation.arguments[1:], 0)
        return operation.apply(argument.text, distinct, suffix, *others)

    def link_to(self, other: "Scope") -> Sql:
        """A condition between two scopes; most are equalities, on which a join can hash."""
        kinds = [term.kind for term in self.terms if other.of_kind(term.kind)]
        if not kinds:
            return Scope(self.rng, self.terms + other.terms).expression(BOOLEAN)
        kind = self.rng.choice(kinds)
        left, right = self.variable(kind).text, other.variable(kind).text
        if kind == INTEGER and self.rng.random() < 0.2:
            return self._unusual_equality(left, right)
        operator = "=" if self.rng.random() < 0.7 else self.rng.choice(COMPARISONS)
        return compared(Term(left, kind), operator, right)

    def _unusual_equality(self, left: Sql, right: Sql) -> Sql:
        """Of an integer with another kind of number, or with a key that needs its guard."""
        kind = self.rng.choice([DECIMAL, DOUBLE])
        if self.of_kind(kind):
            return sql("({} = {})", right, self.variable(kind).text)
        guarded = "2 / {0} = {1} AND {0} <> 0"
        return sql(guarded, left, right, duckdb="2 // NULLIF({0}, 0) = {1}")

    def _comparison(self, depth: int) -> Sql:
        left = self.rng.choice(self.terms)
        roll = self.rng.random()
        if roll < 0.2:
            return sql(self.rng.choice(["({} IS NULL)", "({} IS NOT NULL)"]), left.text)
        if roll < 0.65 or left.kind == BOOLEAN:
            right = literal(self.rng, left.kind)
        else:
            right = self.expression(left.kind, depth - 1)
        return compared(left, self.rng.choice(COMPARISONS), right)

    def _arguments(self, kinds: tuple[Kind, ...], depth: int) -> list[Sql]:
        return [self.expression(kind, depth) for kind in kinds]
