"""Random queries in which any operator may read the rows of any enclosing query.

The oracle is SQLite, which runs a correlated subquery again for each row, and so shares no method
with us.
"""

import itertools
import json
import random
import re
import sqlite3

import pytest

from support.seeds import chosen_seeds

TABLES = {
    "t": "a INT, b INT",
    "u": "a INT, b INT NOT NULL",
    "p": "a INT NOT NULL PRIMARY KEY, b INT",
}
DECLARATIONS = "".join(f"CREATE TABLE {name} ({columns});\n" for name, columns in TABLES.items())
VIEWS = 12
STEPS = 10
DEPTH = 3
# SQLite must not flatten subqueries: it then forgets to pad an outer column in a FULL JOIN.
FENCE = "/* fence */"


class Queries:
    """Writes queries of two columns, `a` and `b`. `outer` has the columns of enclosing queries."""

    def __init__(self, rng):
        self.rng = rng
        self.aliases = itertools.count()

    def view(self):
        source, own = self.source(0, [])
        if self.rng.random() < 0.5:
            return f"SELECT * FROM {source} WHERE {self.test(DEPTH, own, [])}"
        return f"SELECT {own[0]}, {self.scalar(DEPTH, own)} AS b FROM {source}"

    def source(self, depth, outer):
        """An item of FROM, and its columns."""
        alias = f"r{next(self.aliases)}"
        if depth > 0:
            query = self.query(depth, outer)
            rows = f"({query})" if re.search(r"OFFSET \d$", query) else f"({query} {FENCE})"
        else:
            rows = self.rng.choice(list(TABLES))
        return f"{rows} AS {alias}", [f"{alias}.a", f"{alias}.b"]

    def query(self, depth, outer):
        forms = [self.select, self.join, self.group, self.set_operation, self.window, self.top]
        return self.rng.choices(forms, [4, 2, 2, 2, 1, 2])[0](depth - 1, outer)

    def rows(self, depth, outer):
        """FROM and WHERE, and the columns."""
        source, own = self.source(self.rng.randint(0, depth), outer)
        if self.rng.random() < 0.15:
            return f"FROM {source}", own
        return f"FROM {source} WHERE {self.condition(depth, own, outer)}", own

    def select(self, depth, outer):
        rows, own = self.rows(depth, outer)
        distinct = self.rng.choice(["", "", "DISTINCT "])
        nests = depth > 0 and self.rng.random() < 0.4
        second = self.scalar(depth, own + outer) if nests else self.value(own + outer)
        return f"SELECT {distinct}{self.value(own)} AS a, {second} AS b {rows}"

    def join(self, depth, outer):
        left, left_columns = self.source(depth, outer)
        right, right_columns = self.source(self.rng.randint(0, depth), outer)
        kind = self.rng.choice(["INNER", "LEFT", "LEFT", "RIGHT", "FULL"])
        condition = self.comparison(left_columns, right_columns)
        if self.rng.random() < 0.6:
            condition += f" AND {self.comparison(left_columns + right_columns, outer)}"
        columns = f"{self.value(left_columns)} AS a, {self.value(right_columns)} AS b"
        return f"SELECT {columns} FROM {left} {kind} JOIN {right} ON {condition}"

    def group(self, depth, outer):
        rows, own = self.rows(depth, outer)
        if self.rng.random() < 0.5:
            return f"SELECT COUNT(*) AS a, {self.aggregate(own)} AS b {rows}"
        return f"SELECT {own[0]} AS a, {self.aggregate(own)} AS b {rows} GROUP BY {own[0]}"

    def set_operation(self, depth, outer):
        kind = self.rng.choice(["UNION", "UNION ALL", "INTERSECT", "EXCEPT"])
        return f"{self.select(depth, outer)} {kind} {self.select(0, outer)}"

    def window(self, depth, outer):
        rows, own = self.rows(depth, outer)
        call = self.rng.choice(["RANK()", "DENSE_RANK()", "COUNT(*)", f"SUM({own[0]})"])
        return f"SELECT {own[0]} AS a, {call} OVER ({self.window_order(own)}) AS b {rows}"

    def top(self, depth, outer):
        rows, own = self.rows(depth, outer)
        columns = f"{own[0]} AS a, {own[1]} AS b"
        if self.rng.random() < 0.5:
            limit = f"LIMIT {self.rng.randint(1, 2)} OFFSET {self.rng.randint(0, 1)}"
            return f"SELECT {columns} {rows} ORDER BY 2 DESC NULLS LAST, 1 NULLS FIRST {limit}"
        call = self.rng.choice(["ROW_NUMBER()", "RANK()", "DENSE_RANK()"])
        window = f"{self.window_order(own)}, {own[0]} NULLS LAST"
        ranked = f"SELECT {columns}, {call} OVER ({window}) AS n {rows}"
        bound = self.rng.choice(["n = 1", "n = 2", "n < 3", "2 >= n", "n BETWEEN 2 AND 3"])
        return f"SELECT a, {self.rng.choice('bn')} AS b FROM ({ranked}) AS ranked WHERE {bound}"

    def window_order(self, own):
        partition = self.rng.choice(["", f"PARTITION BY {own[0]} "])
        return f"{partition}ORDER BY {own[1]} NULLS FIRST"

    def condition(self, depth, own, outer):
        first = self.comparison(own, outer)
        if self.rng.random() < 0.4:
            return first
        second = self.test(depth, own, outer) if depth > 0 else self.comparison(own + outer, outer)
        return f"{first} {self.rng.choice(['AND', 'AND', 'OR'])} {second}"

    def test(self, depth, own, outer):
        """A condition with a subquery."""
        form = self.rng.choice(["EXISTS", "NOT EXISTS", "IN", "NOT IN", "=", "<"])
        if form.endswith("EXISTS"):
            return f"{form} ({self.query(depth, own + outer)})"
        if form.endswith("IN"):
            source, columns = self.source(depth, own + outer)
            return f"{self.value(own)} {form} (SELECT {self.rng.choice(columns)} FROM {source})"
        return f"{self.value(own)} {form} {self.scalar(depth, own + outer)}"

    def scalar(self, depth, outer):
        if self.rng.random() < 0.1:
            alias = f"r{next(self.aliases)}"
            return f"(SELECT {alias}.b FROM p AS {alias} WHERE {alias}.a = {self.value(outer)})"
        source, own = self.source(depth, outer)
        return f"(SELECT {self.aggregate(own)} FROM {source})"

    def aggregate(self, own):
        call = self.rng.choice(
            ["COUNT(*)", "COUNT({})", "COUNT(DISTINCT {})", "SUM({})", "MAX({})"]
        )
        return call.format(self.rng.choice(own))

    def comparison(self, left, right):
        operator = self.rng.choice(["=", "=", "=", "IS NOT DISTINCT FROM", "<", ">=", "<>"])
        return f"{self.value(left)} {operator} {self.value(right)}"

    def value(self, columns):
        form = self.rng.choices(["{}", "({} + 1)", "COALESCE({}, 1)"], [6, 1, 1])[0]
        return form.format(self.rng.choice(columns))


def change_tables(database, rng, delete_share):
    """Changes a few rows, and returns the input of a step that does the same."""
    changes = []
    for name in rng.choices(list(TABLES), k=rng.randint(1, 5)):
        rows = database.execute(f"SELECT rowid, a, b FROM {name}").fetchall()
        if rows and rng.random() < delete_share:
            rowid, *row = rng.choice(rows)
            database.execute(f"DELETE FROM {name} WHERE rowid = ?", [rowid])
            changes.append({"delete": {name: [row]}})
            continue
        row = rng.choices([None, 0, 1, 2, 3], k=2)
        if database.execute(f"INSERT OR IGNORE INTO {name} VALUES (?, ?)", row).rowcount:
            changes.append({"insert": {name: [row]}})
    return changes


@pytest.mark.parametrize("seed", chosen_seeds())
def test_correlated_queries_equal_sqlite_after_every_step(frun, seed):
    rng = random.Random(seed)
    views = {f"v{number}": Queries(rng).view() for number in range(VIEWS)}
    database = sqlite3.connect(":memory:")
    database.executescript(DECLARATIONS)
    steps = []
    for step in range(STEPS):
        changes = change_tables(database, rng, 0.1 if step < STEPS * 0.7 else 0.8)
        contents = {
            name: database.execute(query.replace(FENCE, "LIMIT -1 OFFSET 0")).fetchall()
            for name, query in views.items()
        }
        steps.append({"input": changes, "contents": contents})

    sql = DECLARATIONS + "".join(f"CREATE VIEW {name} AS {views[name]};\n" for name in views)
    spec = {"sql": sql, "tests": [{"name": "a random history", "steps": steps}]}
    result = frun.command("test", frun.write("steps.json", json.dumps(spec)), code=None)
    assert result.code == 0, f"{result.stdout}{result.stderr}\n{sql}"


def test_a_recursion_that_reads_an_enclosing_query_is_refused(frun):
    walk = "WITH RECURSIVE w (n) AS (SELECT t.a UNION SELECT b FROM w JOIN u ON a = n)"
    sql = f"{DECLARATIONS}CREATE VIEW v AS SELECT ({walk} SELECT MAX(n) FROM w) FROM t;"
    result = frun.command("check", frun.spec({"sql": sql}), code=2)
    assert "a recursion that reads a column of an enclosing query" in result.stderr
