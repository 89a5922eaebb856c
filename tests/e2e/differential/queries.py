"""Random programs: views over the tables, and over each other."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

from differential.dialects import Sql, joined, sql
from differential.expressions import Scope, Term
from differential.schema import TABLES, Kind

# Sizes estimate the rows of a result if no condition dropped any. They keep the answers small.
TABLE_SIZE = 6
MAX_SIZE = 1500

JOINS = ["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
SET_OPERATIONS = ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]


@dataclass(frozen=True)
class View:
    name: str
    query: Sql
    # A local view has no output, so the optimizer is free to merge it into its reader.
    local: bool = False

    def definition(self) -> str:
        return f"CREATE {'LOCAL ' if self.local else ''}VIEW {self.name} AS {self.query.ours};"


@dataclass(frozen=True)
class Relation:
    """A query, or the name of a table, a view or a common table expression."""

    text: Sql
    columns: dict[str, Kind]
    size: int

    def named(self, name: str) -> "Relation":
        return Relation(sql(name), self.columns, self.size)


@dataclass(frozen=True)
class Source:
    """A FROM clause, or a part of one."""

    text: Sql
    scope: Scope
    size: int


def program_text(views: list[View]) -> str:
    return "\n".join(statement.definition() for statement in [*TABLES, *views])


def random_views(rng: random.Random, count: int, is_lively: Callable[[View], bool]) -> list[View]:
    """Half of all random queries match no rows. Few such are kept."""
    generator = QueryGenerator(rng)
    views: list[View] = []
    while len(views) < count:
        query = generator.query(depth=rng.choice([0, 1, 1, 2]), limit=MAX_SIZE)
        view = View(f"v{len(views)}", query.text, len(views) < count // 2 and rng.random() < 0.4)
        if is_lively(view) or rng.random() < 0.05:
            views.append(view)
            generator.derived.append(query.named(view.name))
    return views


class QueryGenerator:
    """`depth` is how many more levels of queries may nest, and `limit` the greatest size."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.tables = [
            Relation(sql(table.name), {c.name: c.kind for c in table.columns}, TABLE_SIZE)
            for table in TABLES
        ]
        self.derived: list[Relation] = []
        self._names_used = 0

    def query(self, depth: int, limit: int, kinds: list[Kind] | None = None) -> Relation:
        """With columns of the given kinds, or of any."""
        forms = [self._select] * 6 + [self._set_operation] * 2 + [self._with]
        return self.rng.choice(forms if depth > 0 else [self._select])(depth, limit, kinds)

    def _with(self, depth: int, limit: int, kinds: list[Kind] | None) -> Relation:
        name = self._new_name("w")
        common = self.query(depth - 1, TABLE_SIZE**2)
        outside, self.derived = self.derived, [common.named(name)]
        body = self._select(depth - 1, limit, kinds, derived_share=0.7)
        self.derived = outside
        text = sql("WITH {} AS ({}) {}", name, common.text, body.text)
        return Relation(text, body.columns, body.size)

    def _set_operation(self, depth: int, limit: int, kinds: list[Kind] | None) -> Relation:
        # Rows of few columns are the likeliest to be in both inputs.
        kinds = kinds or self.rng.choices([Kind.INTEGER] * 6 + list(Kind), k=self.rng.randint(1, 2))
        left, right = (self.query(depth - 1, limit // 2, kinds) for _ in range(2))
        text = sql("({}) {} ({})", left.text, self.rng.choice(SET_OPERATIONS), right.text)
        return Relation(text, left.columns, left.size + right.size)

    def _select(
        self, depth: int, limit: int, kinds: list[Kind] | None, derived_share: float = 0.25
    ) -> Relation:
        source, conjuncts = self._from_clause(depth, limit, derived_share)
        conjuncts += self._conditions(source.scope, self.rng.choice([0, 0, 0, 1, 1, 2]))
        clauses = [sql("FROM {}", source.text)]
        if conjuncts:
            clauses.append(sql("WHERE {}", joined(" AND ", conjuncts)))
        scope, size = source.scope, source.size
        if self.rng.random() < 0.35:
            scope, size = self._group(scope, clauses), min(size, 2 * TABLE_SIZE)
        if kinds:
            outputs = [Term(scope.expression(kind, 1), kind) for kind in kinds]
        else:
            outputs = [scope.variable() for _ in range(self.rng.randint(1, 5))]
        items = joined(", ", (sql(f"{{}} AS c{i}", term.text) for i, term in enumerate(outputs)))
        distinct = "DISTINCT " if self.rng.random() < 0.15 else ""
        text = sql("SELECT {}{} {}", distinct, items, joined(" ", clauses))
        return Relation(text, {f"c{i}": term.kind for i, term in enumerate(outputs)}, size)

    def _group(self, rows: Scope, clauses: list[Sql]) -> Scope:
        """Adds GROUP BY and HAVING, and returns what can be said of a group."""
        keys = [rows.variable() for _ in range(self.rng.choice([0, 1, 1, 2]))]
        # DuckDB merges a key that is an AND into an AND around it, and then misses the key.
        keys = [
            Term(sql("{}", key.text, duckdb="CAST({} AS BOOLEAN)"), key.kind)
            if key.kind == Kind.BOOLEAN
            else key
            for key in keys
        ]
        calls = [rows.aggregate_call() for _ in range(self.rng.randint(0 if keys else 1, 5))]
        groups = Scope(self.rng, keys + calls)
        if keys:
            clauses.append(sql("GROUP BY {}", joined(", ", (key.text for key in keys))))
        if self.rng.random() < 0.25:
            clauses.append(sql("HAVING {}", groups.expression(Kind.BOOLEAN)))
        return groups

    def _from_clause(self, depth: int, limit: int, share: float) -> tuple[Source, list[Sql]]:
        """The clause, and the conjuncts of WHERE that connect its items."""
        parts = [self._item(depth, limit, share)]
        limit //= parts[0].size
        for _ in range(self.rng.choice([0, 0, 1, 1, 1, 2, 3])):
            if limit < TABLE_SIZE:
                break
            parts.append(self._item(depth, limit, share))
            limit //= parts[-1].size
        while len(parts) > 1 and self.rng.random() < 0.75:
            at = self.rng.randrange(len(parts) - 1)
            parts[at : at + 2] = [self._join(parts[at], parts[at + 1])]
        conjuncts = []
        for at, part in enumerate(parts[:-1]):
            if self.rng.random() < 0.9:
                conjuncts.append(part.scope.link_to(self.rng.choice(parts[at + 1 :]).scope))
        return self._combined(joined(", ", (part.text for part in parts)), parts), conjuncts

    def _join(self, left: Source, right: Source) -> Source:
        if self.rng.random() < 0.05:
            return self._combined(sql("({} CROSS JOIN {})", left.text, right.text), [left, right])
        conjuncts = [left.scope.link_to(right.scope) for _ in range(self.rng.choice([1, 1, 1, 2]))]
        both = Scope(self.rng, left.scope.terms + right.scope.terms)
        conjuncts += self._conditions(both, self.rng.choice([0, 0, 1]))
        kind, condition = self.rng.choice(JOINS), joined(" AND ", conjuncts)
        text = sql("({} {} {} ON {})", left.text, kind, right.text, condition)
        return self._combined(text, [left, right])

    def _item(self, depth: int, limit: int, derived_share: float) -> Source:
        fitting = [relation for relation in self.derived if relation.size <= limit]
        if fitting and self.rng.random() < derived_share:
            relation = self.rng.choice(fitting)
        elif depth > 0 and self.rng.random() < 0.5:
            query = self.query(depth - 1, min(limit, TABLE_SIZE**3))
            relation = Relation(sql("({})", query.text), query.columns, query.size)
        else:
            relation = self.rng.choice(self.tables)
        alias = self._new_name("t")
        terms = [Term(sql(f"{alias}.{name}"), kind) for name, kind in relation.columns.items()]
        return Source(sql("{} AS {}", relation.text, alias), Scope(self.rng, terms), relation.size)

    def _combined(self, text: Sql, parts: list[Source]) -> Source:
        terms = [term for part in parts for term in part.scope.terms]
        return Source(text, Scope(self.rng, terms), math.prod(part.size for part in parts))

    def _conditions(self, scope: Scope, count: int) -> list[Sql]:
        return [scope.expression(Kind.BOOLEAN) for _ in range(count)]

    def _new_name(self, prefix: str) -> str:
        self._names_used += 1
        return f"{prefix}{self._names_used}"
