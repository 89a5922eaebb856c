"""Random expressions and aggregate calls. None fails, unless it is moved away from its guard."""

import random
from dataclasses import dataclass

from differential.dialects import Sql, sql
from differential.schema import VALUES, Kind


@dataclass(frozen=True)
class Term:
    text: Sql
    kind: Kind


@dataclass(frozen=True)
class Operation:
    result: Kind
    arguments: tuple[Kind, ...]
    template: str
    duckdb: str | None = None

    def apply(self, *arguments: Sql | str) -> Term:
        return Term(sql(self.template, *arguments, duckdb=self.duckdb), self.result)


BOOLEAN, INTEGER, DECIMAL, DOUBLE, STRING, DATE = Kind

# Values stay small, and exact in every type.
OPERATIONS = [
    Operation(INTEGER, (INTEGER, INTEGER), "({} + {})"),
    Operation(INTEGER, (INTEGER, INTEGER), "({} - {})"),
    Operation(INTEGER, (INTEGER, INTEGER), "(({} % 5) * ({} % 3))"),
    Operation(INTEGER, (INTEGER,), "({} % 2)"),
    Operation(INTEGER, (INTEGER,), "ABS({})"),
    Operation(INTEGER, (INTEGER,), "CAST({} AS BIGINT)"),
    Operation(
        INTEGER,
        (INTEGER, INTEGER),
        "CASE WHEN {1} <> 0 THEN {0} / {1} END",
        "({0} // NULLIF({1}, 0))",
    ),
    Operation(INTEGER, (STRING,), "CHAR_LENGTH({})"),
    Operation(INTEGER, (DATE,), "EXTRACT(MONTH FROM {})"),
    Operation(DECIMAL, (DECIMAL, DECIMAL), "({} + {})"),
    Operation(DECIMAL, (DECIMAL, INTEGER), "({} - {})"),
    Operation(DECIMAL, (DECIMAL,), "CAST({} * 2 AS DECIMAL(18, 3))"),
    Operation(DECIMAL, (INTEGER,), "CAST({} AS DECIMAL(12, 1))"),
    Operation(DOUBLE, (DOUBLE, DOUBLE), "({} + {})"),
    Operation(DOUBLE, (DOUBLE, INTEGER), "({} * ({} % 3))"),
    Operation(DOUBLE, (INTEGER,), "CAST({} AS DOUBLE)"),
    Operation(STRING, (STRING, STRING), "({} || {})"),
    Operation(STRING, (STRING,), "UPPER({})"),
    Operation(STRING, (STRING,), "SUBSTRING({} FROM 1 FOR 1)"),
    Operation(STRING, (INTEGER,), "CAST({} AS VARCHAR)"),
    Operation(DATE, (DATE,), "({} + INTERVAL '1' DAY)", "({} + 1)"),
    Operation(BOOLEAN, (BOOLEAN, BOOLEAN), "({} AND {})"),
    Operation(BOOLEAN, (BOOLEAN, BOOLEAN), "({} OR {})"),
    Operation(BOOLEAN, (BOOLEAN, BOOLEAN, BOOLEAN), "(({0} AND {1}) OR ({2} AND {0}))"),
    Operation(BOOLEAN, (BOOLEAN,), "(NOT {})"),
    Operation(BOOLEAN, (BOOLEAN,), "({} IS NOT TRUE)"),
    Operation(BOOLEAN, (BOOLEAN,), "({} IS FALSE)"),
    Operation(BOOLEAN, (STRING,), "({} LIKE 'a%')"),
    Operation(BOOLEAN, (STRING,), "({} NOT LIKE '%_e%')"),
    Operation(BOOLEAN, (INTEGER,), "({} IN (0, 2, 3))"),
    Operation(BOOLEAN, (INTEGER, INTEGER), "({} NOT IN (1, {}))"),
    Operation(BOOLEAN, (INTEGER, INTEGER), "({} BETWEEN 0 AND {})"),
    Operation(
        BOOLEAN,
        (INTEGER, INTEGER),
        "({0} / {1} >= 0 AND {1} <> 0)",
        "({0} // NULLIF({1}, 0) >= 0 AND {1} <> 0)",
    ),
    *(Operation(k, (k, k), "COALESCE({}, {})") for k in Kind),
    *(Operation(k, (k, k), "NULLIF({}, {})") for k in Kind),
    *(Operation(k, (k, BOOLEAN, k), "CASE WHEN {1} THEN {0} ELSE {2} END") for k in Kind),
]

COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]

# The second part of each template is DISTINCT or nothing, and the third is the FILTER clause.
AGGREGATES = [
    Operation(INTEGER, (INTEGER,), "COUNT(*){2}"),
    Operation(INTEGER, (STRING,), "COUNT(*){2}"),
    *(Operation(INTEGER, (k,), "COUNT({1}{0}){2}") for k in Kind),
    *(Operation(k, (k,), f"{name}({{1}}{{0}}){{2}}") for k in Kind for name in ("MIN", "MAX")),
    Operation(INTEGER, (INTEGER,), "SUM({1}{0}){2}", "CAST(SUM({1}{0}){2} AS BIGINT)"),
    Operation(DECIMAL, (DECIMAL,), "CAST(SUM({1}{0}){2} AS DECIMAL(20, 3))"),
    Operation(DOUBLE, (DOUBLE,), "SUM({1}{0}){2}"),
    # Our mean has its argument's type, and rounds towards zero.
    Operation(INTEGER, (INTEGER,), "AVG({1}{0}){2}", "CAST(TRUNC(AVG({1}{0}){2}) AS BIGINT)"),
    Operation(
        DECIMAL,
        (DECIMAL,),
        "AVG({1}CAST({0} AS DECIMAL(20, 3))){2}",
        "CAST(TRUNC(AVG({1}CAST({0} * 1000 AS BIGINT)){2}) / 1000 AS DECIMAL(20, 3))",
    ),
    Operation(DOUBLE, (DOUBLE,), "FLOOR(AVG({1}{0}){2})"),
]


def literal(rng: random.Random, kind: Kind) -> Sql:
    value = rng.choice(VALUES[kind])
    if rng.random() < 0.05:
        return sql(f"CAST(NULL AS {kind.value})")
    spelling = {STRING: "'{}'", DATE: "DATE '{}'", DOUBLE: "CAST({} AS DOUBLE)"}
    return sql(spelling.get(kind, "({})"), str(value))


class Scope:
    """Makes expressions over the given terms: columns, or the keys and calls of an aggregate."""

    def __init__(self, rng: random.Random, terms: list[Term]) -> None:
        self.rng = rng
        self.terms = terms

    def of_kind(self, kind: Kind) -> list[Term]:
        return [term for term in self.terms if term.kind == kind]

    def expression(self, kind: Kind, depth: int = 2) -> Sql:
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

    def aggregate_call(self) -> Term:
        argument = self.variable()
        operation = self.rng.choice([o for o in AGGREGATES if o.arguments == (argument.kind,)])
        distinct = "DISTINCT " if self.rng.random() < 0.35 else ""
        condition = sql(" FILTER (WHERE {})", self.expression(BOOLEAN, 1))
        return operation.apply(
            argument.text, distinct, condition if self.rng.random() < 0.3 else ""
        )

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
        return sql("({} {} {})", left, operator, right)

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
        return sql("({} {} {})", left.text, self.rng.choice(COMPARISONS), right)

    def _arguments(self, kinds: tuple[Kind, ...], depth: int) -> list[Sql]:
        return [self.expression(kind, depth) for kind in kinds]
