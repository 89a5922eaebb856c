"""Random queries. The modules of `constructs` add the less common forms."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from differential.constructs import grouping, joins, recursion, reshaping, subqueries, windows
from differential.dialects import Sql, joined, listed, sql
from differential.expressions import Scope, sort_key
from differential.operations import Term
from differential.relations import TABLE_SIZE, Relation, Source
from differential.schema import TABLES, Kind

SET_OPERATIONS = ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]

# Each makes a query with columns of its own choice.
DERIVED_TABLES = [
    joins.join_by_name,
    joins.join_by_name,
    recursion.recursive_table,
    reshaping.distinct_on,
    reshaping.lateral_aliases,
    reshaping.pivot,
    reshaping.star,
    reshaping.unpivot,
    reshaping.values,
    windows.top_n,
]


class QueryGenerator:
    """`depth` is how many more levels of queries may nest, and `limit` the greatest size."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.tables = [
            Relation(sql(table.name), {c.name: c.kind for c in table.columns}, TABLE_SIZE)
            for table in TABLES
        ]
        self.derived: list[Relation] = []
        # The columns of each enclosing query that the one being made may read.
        self._outer: list[Scope] = []
        self._names_used = 0

    def query(self, depth: int, limit: int, kinds: list[Kind] | None = None) -> Relation:
        """With columns of the given kinds, or of any. They are named c0, c1 and so on."""
        forms = [self.select] * 12 + [self._limited] * 2
        if depth > 0:
            forms += [self._set_operation] * 3 + [self._with] * 2
        return self.rng.choice(forms)(depth, limit, kinds)

    def source(self, depth: int, limit: int, kinds: list[Kind] | None = None) -> Source:
        """A query with an alias."""
        return self.query(depth, limit, kinds).in_parentheses().aliased(self.new_name("t"))

    def select(
        self,
        depth: int,
        limit: int,
        kinds: list[Kind] | None,
        derived_share: float = 0.25,
        one_row: bool = False,
    ) -> Relation:
        source, conjuncts = self._from_clause(depth, limit, derived_share)
        scope, size = self.scope(source.terms, depth), source.size
        count = self.rng.choice([1, 1, 2] if scope.subquery else [0, 0, 0, 1, 1, 2])
        conjuncts += [scope.expression(Kind.BOOLEAN) for _ in range(count)]
        conjuncts += self._correlations(scope)
        clauses = [sql("FROM {}", source.text)]
        if conjuncts:
            clauses.append(sql("WHERE {}", joined(" AND ", conjuncts)))
        if one_row or self.rng.random() < 0.3:
            scope, size = grouping.group(scope, clauses, one_row), min(size, 2 * TABLE_SIZE)
        outputs: list[Term] = []
        if not one_row and self.rng.random() < 0.15:
            outputs = windows.calls(scope, clauses)
        outputs = self._outputs(scope, outputs, kinds, one_row)
        items = listed(sql(f"{{}} AS c{i}", term.text) for i, term in enumerate(outputs))
        distinct = "DISTINCT " if self.rng.random() < 0.15 else ""
        text = sql("SELECT {}{} {}", distinct, items, joined(" ", clauses))
        return Relation(text, {f"c{i}": term.kind for i, term in enumerate(outputs)}, size)

    def scope(self, terms: list[Term], depth: int = 0) -> Scope:
        has_subqueries = depth > 0 and self.rng.random() < 0.35
        subquery = partial(subqueries.expression, self, depth - 1) if has_subqueries else None
        return Scope(self.rng, terms, subquery)

    @contextmanager
    def inside(self, columns: list[Term] | None) -> Iterator[None]:
        """The queries made meanwhile may also read these columns, or with None no outer ones."""
        outer = self._outer
        if columns is None:
            self._outer = []
        elif columns:
            self._outer = [*outer, self.scope(columns)]
        yield
        self._outer = outer

    def new_name(self, prefix: str) -> str:
        self._names_used += 1
        return f"{prefix}{self._names_used}"

    def _correlations(self, scope: Scope) -> list[Sql]:
        count = self.rng.choice([0, 1, 1, 1, 2]) if self._outer else 0
        links = [scope.link_to(self.rng.choice(self._outer)) for _ in range(count)]
        return [sql("({} OR {})", *links)] if count == 2 and self.rng.random() < 0.4 else links

    def _outputs(
        self, scope: Scope, calls: list[Term], kinds: list[Kind] | None, one_row: bool
    ) -> list[Term]:
        """`calls` are window functions, which are shown where their kinds allow."""
        own = scope
        if self._outer and self.rng.random() < 0.25:
            scope = Scope(self.rng, scope.terms + self.rng.choice(self._outer).terms, own.subquery)
        if one_row:
            # Only an aggregate call makes it one row.
            [kind], call = kinds, self.rng.choice(own.of_kind(kinds[0]) or own.terms)
            if call.kind == kind:
                return [call]
            choice = "CASE WHEN {} IS NOT NULL THEN {} END"
            return [Term(sql(choice, call.text, scope.expression(kind, 1)), kind)]
        if kinds:
            shown = {call.kind: call for call in calls}
            return [shown.pop(k, None) or Term(scope.expression(k, 1), k) for k in kinds]
        outputs = [scope.variable() for _ in range(self.rng.randint(1, 5))]
        if scope.subquery and self.rng.random() < 0.6:
            kind = self.rng.choice([Kind.BOOLEAN, Kind.INTEGER, outputs[0].kind])
            outputs.append(Term(scope.subquery(scope, kind), kind))
        return outputs + calls

    def _limited(self, depth: int, limit: int, kinds: list[Kind] | None) -> Relation:
        """Sorted by every column, so that rows which tie are equal."""
        forms = [self.select] * 4 + ([self._set_operation] if depth > 0 else [])
        body = self.rng.choice(forms)(depth, limit, kinds)
        places = self.rng.sample(range(len(body.columns)), len(body.columns))
        order = listed(sort_key(self.rng, self.rng.choice([f"c{i}", f"{i + 1}"])) for i in places)
        count, skipped = self.rng.randint(1, 4), self.rng.randint(1, 3)
        cut = self.rng.choice(
            [
                f"LIMIT {count}",
                f"LIMIT {count} OFFSET {skipped}",
                f"OFFSET {skipped} ROWS FETCH NEXT {count} ROWS ONLY",
                f"OFFSET {skipped}",
            ]
        )
        return Relation(sql("{} ORDER BY {} {}", body.text, order, cut), body.columns, body.size)

    def _with(self, depth: int, limit: int, kinds: list[Kind] | None) -> Relation:
        name = self.new_name("w")
        common = self.query(depth - 1, TABLE_SIZE**2)
        outside, self.derived = self.derived, [common.named(name)]
        body = self.select(depth - 1, limit, kinds, derived_share=0.7)
        self.derived = outside
        text = sql("WITH {} AS ({}) {}", name, common.text, body.text)
        return Relation(text, body.columns, body.size)

    def _set_operation(self, depth: int, limit: int, kinds: list[Kind] | None) -> Relation:
        # Rows of few columns are the likeliest to be in both inputs.
        kinds = kinds or self.rng.choices(
            [Kind.INTEGER] * 12 + list(Kind), k=self.rng.randint(1, 2)
        )
        left, right = (self.query(depth - 1, limit // 2, kinds) for _ in range(2))
        text = sql("({}) {} ({})", left.text, self.rng.choice(SET_OPERATIONS), right.text)
        return Relation(text, left.columns, left.size + right.size)

    def _from_clause(self, depth: int, limit: int, share: float) -> tuple[Source, list[Sql]]:
        """The clause, and the conjuncts of WHERE that connect its items."""
        parts = [self._item(depth, limit, share)]
        limit //= parts[0].size
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 1, 2, 3])):
            if limit < TABLE_SIZE:
                break
            parts.append(self._item(depth, limit, share))
            limit //= parts[-1].size
        while len(parts) > 1 and self.rng.random() < 0.75:
            at = self.rng.randrange(len(parts) - 1)
            parts[at : at + 2] = [joins.join(self, depth, parts[at], parts[at + 1])]
        conjuncts = []
        for at, part in enumerate(parts[:-1]):
            if self.rng.random() < 0.9:
                other = self.rng.choice(parts[at + 1 :])
                conjuncts.append(self.scope(part.terms).link_to(self.scope(other.terms)))
        terms = [term for part in parts for term in part.terms]
        size = math.prod(part.size for part in parts)
        return Source(listed(part.text for part in parts), terms, size), conjuncts

    def _item(self, depth: int, limit: int, derived_share: float) -> Source:
        fitting = [relation for relation in self.derived if relation.size <= limit]
        if fitting and self.rng.random() < derived_share:
            relation = self.rng.choice(fitting)
        elif depth > 0 and self.rng.random() < 0.5:
            make = self.rng.choice([QueryGenerator.query] * 6 + DERIVED_TABLES)
            relation = make(self, depth - 1, min(limit, TABLE_SIZE**3)).in_parentheses()
        else:
            relation = self.rng.choice(self.tables)
        item = relation.aliased(self.new_name("t"))
        return joins.with_dependent(self, depth, limit // item.size, item)
