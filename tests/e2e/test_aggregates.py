"""Runs the examples of docs/aggregates.md, and compares aggregates with exact arithmetic."""

import json
import math
import random
import re
from collections import Counter
from fractions import Fraction
from functools import reduce
from operator import and_, or_, xor
from typing import NamedTuple

import pytest

from support.runner import REPOSITORY


def test_the_examples_of_the_manual_hold_for_every_name(frun):
    page = (REPOSITORY / "docs/aggregates.md").read_text()
    rows = re.search(r"```sql\n(.*?)\n```", page, re.DOTALL)[1]
    expected = {}
    for names, example, result in re.findall(
        r"^\| (`.*`) \| .* \| `(.*)` is `(.*)` \|$", page, re.M
    ):
        for name in re.findall(r"(?:^|, )`(\w+)", names):
            expected[re.sub(r"^\w+", name, example)] = json.loads(result)
    assert len(expected) > 40
    columns = ", ".join(f'{call} AS "{call}"' for call in expected)
    spec = {"sql": f"CREATE VIEW v AS SELECT {columns} FROM {rows}"}
    assert frun.run(spec, "--final").records == [expected]


class Row(NamedTuple):
    id: int
    g: int
    n: int | None
    cents: int | None  # Column d is DECIMAL(38, 2).
    x: float | None
    y: float | None
    s: str | None

    def cells(self):
        decimal = None if self.cents is None else as_decimal(self.cents)
        return [self.id, self.g, self.n, decimal, self.x, self.y, self.s]


COLUMNS = "id INT, g INT, n BIGINT, d DECIMAL(38, 2), x DOUBLE, y DOUBLE, s VARCHAR"


def random_row(rng, number, groups):
    """Large means with small spreads, in which inexact sums would cancel."""
    values = [
        rng.choice([-1, 1]) * 2**30 + rng.randrange(300),
        10**34 + rng.randrange(10**6),
        1e15 + rng.random() * 100,
        math.ldexp(rng.uniform(-1, 1), rng.randrange(-200, 200)),
        rng.choice(["", "a", "a text that is not inline "]) + str(rng.randrange(40)),
    ]
    return Row(number, rng.randrange(groups), *(None if rng.random() < 0.15 else v for v in values))


def as_decimal(cents):
    return f"{'-' * (cents < 0)}{abs(cents) // 100}.{abs(cents) % 100:02}"


def root(value):
    """The correctly rounded square root of the magnitude, with the sign."""
    scaled = abs(value) * 4**1200
    digits = math.isqrt(int(scaled))
    return math.copysign(Fraction(2 * digits + (digits**2 != scaled), 2**1201), value)


def products(ys, xs):
    """The sum of the products of the deviations."""
    ys, xs = [Fraction(y) for y in ys], [Fraction(x) for x in xs]
    return sum(y * x for y, x in zip(ys, xs, strict=True)) - sum(ys) * sum(xs) / len(ys)


def squares(values):
    return products(values, values)


def sample(total, values):
    return total / (len(values) - 1)


def correlation(ys, xs):
    return root(products(ys, xs) * abs(products(ys, xs)) / (squares(ys) * squares(xs)))


def intercept(ys, xs):
    slope = products(ys, xs) / squares(xs)
    return float((sum(map(Fraction, ys)) - slope * sum(map(Fraction, xs))) / len(ys))


def integer_variance(ns):
    return (sum(n * n for n in ns) - sum(ns) ** 2 // len(ns)) // len(ns)


def median(values):
    ordered = sorted(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def over(columns, compute):
    """Computes from the rows in which no column is NULL; NULL for none, or on division by zero."""

    def aggregate(rows):
        tuples = [[getattr(row, column) for column in columns.split()] for row in rows]
        complete = [values for values in tuples if None not in values]
        try:
            return compute(*zip(*complete, strict=True)) if complete else None
        except ZeroDivisionError:
            return None

    return aggregate


def null_first(value):
    return (value is not None, value)


def arg_min(rows):
    return min(rows, key=lambda row: (row.n is None, row.n, null_first(row.s))).s


def arg_max(rows):
    return max(rows, key=lambda row: (null_first(row.s), null_first(row.x))).x


def map_agg(rows):
    ordered = sorted(rows, key=lambda row: null_first(row.n))
    return {str(row.id % 5): row.n for row in ordered}


def list_agg(rows):
    ordered = sorted(rows, key=lambda row: -row.id)
    return "; ".join(texts) if (texts := [r.s for r in ordered if r.s is not None]) else None


# Each call and its type, with what it gives for a list of rows.
CALLS = {
    ("SUM(y)", "DOUBLE"): over("y", math.fsum),
    ("VAR_POP(n)", "BIGINT"): over("n", integer_variance),
    ("VAR_SAMP(x)", "DOUBLE"): over("x", lambda xs: float(sample(squares(xs), xs))),
    ("VAR_SAMP(d)", "DECIMAL(38, 2)"): over(
        "cents", lambda ds: as_decimal(int(sample(squares(ds), ds) / 100))
    ),
    ("STDDEV_POP(y)", "DOUBLE"): over("y", lambda ys: root(squares(ys) / len(ys))),
    ("STDDEV(d)", "DECIMAL(38, 2)"): over(
        "cents", lambda ds: as_decimal(math.isqrt(int(sample(squares(ds), ds))))
    ),
    ("COVAR_SAMP(y, n)", "DOUBLE"): over("y n", lambda ys, ns: float(sample(products(ys, ns), ys))),
    ("REGR_SXX(y, x)", "DOUBLE"): over("y x", lambda ys, xs: float(squares(xs))),
    ("REGR_SLOPE(y, x)", "DOUBLE"): over(
        "y x", lambda ys, xs: float(products(ys, xs) / squares(xs))
    ),
    ("REGR_INTERCEPT(y, x)", "DOUBLE"): over("y x", intercept),
    ("CORR(x, d)", "DOUBLE"): over("x cents", correlation),
    ("BIT_AND(n)", "BIGINT"): over("n", lambda ns: reduce(and_, ns)),
    ("BIT_OR(n)", "BIGINT"): over("n", lambda ns: reduce(or_, ns)),
    ("BIT_XOR(n)", "BIGINT"): over("n", lambda ns: reduce(xor, ns)),
    ("MIN(s)", "TEXT"): over("s", min),
    ("MAX(d)", "DECIMAL(38, 2)"): over("cents", lambda ds: as_decimal(max(ds))),
    ("ARG_MIN(s, n)", "TEXT"): arg_min,
    ("ARG_MAX(x, s)", "DOUBLE"): arg_max,
}
# These keep every value, which changes how a query that has one runs.
KEEPING_CALLS = {
    ("MEDIAN(n)", "DOUBLE"): over("n", median),
    ("PERCENTILE_DISC(0.3) WITHIN GROUP (ORDER BY s DESC)", "TEXT"): over(
        "s", lambda ss: sorted(ss, reverse=True)[math.ceil(Fraction(3, 10) * len(ss)) - 1]
    ),
    ("MODE(s)", "TEXT"): over("s", lambda ss: Counter(sorted(ss)).most_common(1)[0][0]),
    ("LISTAGG(s, '; ' ORDER BY id DESC)", "TEXT"): list_agg,
    ("ARRAY_AGG(DISTINCT n)", "BIGINT ARRAY"): lambda rows: sorted(
        {row.n for row in rows}, key=null_first
    ),
    ("MAP_AGG(id % 5, n)", "MAP<INT, BIGINT>"): map_agg,
}


def select_list(calls, suffix=""):
    return ", ".join(f"{call}{suffix} AS c{number}" for number, (call, _) in enumerate(calls))


def groups_of(rows):
    return {g: sorted(row for row in rows if row.g == g) for g in {row.g for row in rows}}


def grouped(name, calls):
    def expected(rows):
        return [[g, *(f(group) for f in calls.values())] for g, group in groups_of(rows).items()]

    return f"CREATE VIEW {name} AS SELECT g, {select_list(calls)} FROM t GROUP BY g;", expected


def windowed(name, calls):
    def expected(rows):
        return [
            [row.id, *(f(group[max(place - 4, 0) : place + 2]) for f in calls.values())]
            for group in groups_of(rows).values()
            for place, row in enumerate(group)
        ]

    window = " OVER (PARTITION BY g ORDER BY id ROWS BETWEEN 4 PRECEDING AND 1 FOLLOWING)"
    return f"CREATE VIEW {name} AS SELECT id, {select_list(calls, window)} FROM t;", expected


def recursive(name, calls):
    """Each iteration lets more rows into the aggregate, whose results are part of the cycle."""
    columns = [f"c{number} {result}" for number, (_, result) in enumerate(calls)]
    names = ", ".join(column.split()[0] for column in columns)
    sql = f"""
        DECLARE RECURSIVE VIEW {name}_cycle (g INT, seen BIGINT, {", ".join(columns)});
        CREATE LOCAL VIEW {name}_cycle AS
          SELECT t.g, COUNT(*) AS seen, {select_list(calls)}
          FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY g ORDER BY id) AS place FROM t) t
          LEFT JOIN {name}_cycle r ON t.g = r.g
          WHERE place <= 1 + 2 * COALESCE(r.seen, 0) GROUP BY t.g;
        CREATE VIEW {name} AS SELECT g, {names} FROM {name}_cycle;"""
    return sql, grouped(name, calls)[1]


def random_history(rng, sizes, groups, delete_share):
    """For each step: its input, and the rows after it."""
    rows, number = [], 0
    for size in sizes:
        inserted = [random_row(rng, number := number + 1, groups) for _ in range(size)]
        rows += inserted
        rng.shuffle(rows)
        deleted = [rows.pop() for _ in range(round(len(rows) * delete_share * rng.random()))]
        changes = [
            {"insert": {"t": [row.cells() for row in inserted]}},
            {"delete": {"t": [row.cells() for row in deleted]}},
        ]
        yield changes if deleted else changes[:1], rows


@pytest.mark.parametrize("delete_share", [0, 0.6], ids=["append-only", "deletes"])
@pytest.mark.parametrize(
    ("form", "sizes", "groups"),
    [
        (grouped, [1, 2, 5, 30, 2, 0, 1], 6),
        (grouped, [700, 3, 300], 2),
        (windowed, [1, 25, 2, 5], 2),
        (recursive, [2, 30, 2, 5], 3),
    ],
    ids=["small groups", "large groups", "windows", "recursion"],
)
def test_aggregates_equal_exact_arithmetic_after_every_step(
    frun, form, sizes, groups, delete_share
):
    views = {"folded": form("folded", CALLS), "kept": form("kept", KEEPING_CALLS)}
    append_only = "false" if delete_share else "true"
    sql = f"CREATE TABLE t ({COLUMNS}) WITH ('append_only' = '{append_only}');\n"
    sql += "\n".join(definition for definition, _ in views.values())
    steps = [
        {
            "input": changes,
            "contents": {name: rows_of(rows) for name, (_, rows_of) in views.items()},
        }
        for changes, rows in random_history(random.Random(1), sizes, groups, delete_share)
    ]
    spec = frun.spec({"sql": sql, "tests": [{"steps": steps}]})
    result = frun.command("test", spec, "--workers", "2", code=None)
    assert result.code == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("AVG(n > 1)", "cannot call avg(BOOLEAN)"),
        ("BIT_OR(x)", "cannot call bit_or(DOUBLE)"),
        ("CORR(x)", "corr takes two numbers"),
        ("SUM(n) IGNORE NULLS", "sum does not take IGNORE NULLS"),
        ("MEDIAN(s)", "PERCENTILE_DISC takes any type"),
        ("PERCENTILE_CONT(0.5)", "WITHIN GROUP (ORDER BY value)"),
        ("PERCENTILE_CONT(x) WITHIN GROUP (ORDER BY n)", "must be a constant from 0 to 1"),
        ("PERCENTILE_DISC(1.01) WITHIN GROUP (ORDER BY n)", "must be a constant from 0 to 1"),
        ("LISTAGG(s, s)", "the separator of listagg must be a constant"),
        ("ARRAY_AGG(DISTINCT s ORDER BY n)", "can be ordered only by the value that it lists"),
    ],
)
def test_a_faulty_call_is_refused(frun, call, message):
    sql = f"CREATE TABLE t ({COLUMNS}); CREATE VIEW v AS SELECT {call} AS c FROM t"
    assert message in frun.command("check", frun.spec({"sql": sql}), code=2).stderr
