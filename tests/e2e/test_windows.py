"""Window functions and top-N on partitions large enough for every shortcut, against DuckDB.

Each call has a view of its own, so that no other call's affected rows hide a missed one. No result
is stored, so a step that misses a row, or takes back a wrong one, leaves its mark to the end.
"""

import itertools
import json
import random
from collections import Counter

import duckdb
import pytest

from support.specs import from_file, json_lines, transport

TABLE = "CREATE TABLE t (g INT, o INT, x INT, s VARCHAR, f DOUBLE)"
COLUMNS = "g, o, x, s, f"
TOTAL_ORDER = "o NULLS FIRST, x NULLS FIRST, s NULLS FIRST, f NULLS FIRST"

BOUNDS = [
    "UNBOUNDED PRECEDING AND CURRENT ROW",
    "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
    "UNBOUNDED PRECEDING AND 2 PRECEDING",
    "UNBOUNDED PRECEDING AND 3 FOLLOWING",
    "CURRENT ROW AND UNBOUNDED FOLLOWING",
    "2 FOLLOWING AND UNBOUNDED FOLLOWING",
    "CURRENT ROW AND CURRENT ROW",
    "3 PRECEDING AND CURRENT ROW",
    "5 PRECEDING AND 2 PRECEDING",
    "2 PRECEDING AND 5 PRECEDING",
    "1 FOLLOWING AND 4 FOLLOWING",
    "70 PRECEDING AND 9 FOLLOWING",
]
EXCLUSIONS = ["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"]
AGGREGATES = [
    "SUM(x)",
    "COUNT(*)",
    "COUNT(s) FILTER (WHERE x > 20)",
    "MIN(x)",
    "MAX(s)",
    "SUM(f)",
    "COUNT(DISTINCT s)",
    "SUM(DISTINCT x) FILTER (WHERE f > 0)",
    "MEDIAN(f)",
]
PICKS = ["FIRST_VALUE({}{})", "LAST_VALUE({}{})", "NTH_VALUE({}, 3{})"]
PEER_ORDERS = ["o NULLS FIRST", "o DESC NULLS FIRST", "o DESC NULLS LAST", "f DESC NULLS LAST"]


def framed_calls(rng):
    for unit, bounds in itertools.product(["ROWS", "RANGE", "GROUPS"], BOUNDS):
        for call in [*rng.sample(AGGREGATES, 2), rng.choice(PICKS)]:
            # Ties may break in any way, so only a function of the key is picked from among peers.
            order = TOTAL_ORDER if unit == "ROWS" else rng.choice(PEER_ORDERS)
            value = "x" if unit == "ROWS" else order[0]
            frame = f"{unit} BETWEEN {bounds}{rng.choice(EXCLUSIONS)}"
            call = call.format(value, rng.choice(["", " IGNORE NULLS"]))
            yield f"{call} OVER (PARTITION BY g ORDER BY {order} {frame})"


def plain_calls():
    for call in ["RANK()", "DENSE_RANK()", "PERCENT_RANK()", "CUME_DIST()", "MAX(x)"]:
        yield f"{call} OVER (PARTITION BY g ORDER BY o DESC NULLS LAST)"
        yield f"{call} OVER (ORDER BY s NULLS LAST, o NULLS FIRST)"
    for call in [
        "ROW_NUMBER()",
        *(f"NTILE({tiles})" for tiles in [3, 90, 100_000]),
        *("LAG(x)", "LAG(s, 40, 'none')", "LAG(x, 0)", "LAG(x, 2 IGNORE NULLS)"),
        *("LEAD(x, 3, o)", "LEAD(s IGNORE NULLS)"),
    ]:
        yield f"{call} OVER (PARTITION BY g ORDER BY {TOTAL_ORDER})"


def top_queries():
    yield f"SELECT * FROM t ORDER BY g NULLS FIRST, {TOTAL_ORDER} LIMIT 50 OFFSET 20"
    rankings = {
        "ROW_NUMBER": TOTAL_ORDER,
        "RANK": "x DESC NULLS LAST, s NULLS LAST",
        "DENSE_RANK": "x NULLS LAST",
    }
    for (ranking, order), test, partition, columns in itertools.product(
        rankings.items(), ["= 1", "BETWEEN 2 AND 30"], ["", "PARTITION BY g"], [COLUMNS, "*"]
    ):
        ranked = f"SELECT *, {ranking}() OVER ({partition} ORDER BY {order}) AS r FROM t"
        yield f"SELECT {columns} FROM ({ranked}) WHERE r {test}"


def random_row(rng):
    def or_null(value):
        return None if rng.random() < 0.1 else value

    return (
        rng.choice([None, 1, 1, 1, 1, 1, 2, 2]),
        or_null(rng.choice([7, rng.randrange(60), rng.randrange(60)])),
        or_null(rng.randrange(-5, 40)),
        or_null(rng.choice(["", "a string too long to be inline "]) + str(rng.randrange(12))),
        or_null(rng.randrange(-20, 60) / 4),
    )


def history(rng, steps, step_size, deletes):
    """Changes that grow the table and then shrink it, and the rows that they leave."""
    rows, changes = [], []
    while len(changes) < steps * step_size:
        delete_share = 0.1 if len(changes) < steps * step_size * 0.7 else 0.6
        if deletes and rows and rng.random() < delete_share:
            old = rows.pop(rng.randrange(len(rows)))
            changes.append(("delete", old))
            if rng.random() < 0.5:
                continue
            # An update of one column leaves most functions of the others alone.
            column = rng.randrange(1, len(old))
            row = (*old[:column], random_row(rng)[column], *old[column + 1 :])
        else:
            row = rng.choice(rows) if rows and rng.random() < 0.15 else random_row(rng)
        rows.append(row)
        changes.append(("insert", row))
    return changes, rows


def check(frun, queries, *, seed, steps, step_size, deletes=True):
    changes, rows = history(random.Random(seed), steps, step_size, deletes)
    names = COLUMNS.split(", ")
    frun.write(
        "t.json", json_lines({kind: dict(zip(names, row, strict=True))} for kind, row in changes)
    )
    frun.write("rows.json", json_lines(dict(zip(names, row, strict=True)) for row in rows))
    sql = [TABLE if deletes else f"{TABLE} WITH ('append_only' = 'true')"]
    connectors = [from_file("t", "t.json", max_batch_size=step_size)]
    for number, query in enumerate(queries):
        ours = query.replace(" IGNORE NULLS)", ") IGNORE NULLS")
        sql.append(f"CREATE VIEW v{number} AS {ours}")
        sink = transport("file_output", path=f"v{number}.json")
        connectors.append({"view": f"v{number}", "transport": sink})
    frun.run({"sql": ";\n".join(sql), "connectors": connectors}, "--final", "--workers", "2")

    oracle = duckdb.connect(config={"threads": 1})
    oracle.execute(f"{TABLE}; COPY t FROM '{frun.folder / 'rows.json'}'")
    wrong = {}
    for number, query in enumerate(queries):
        lines = (frun.folder / f"v{number}.json").read_text().splitlines()
        found = Counter(tuple(json.loads(line).values()) for line in lines)
        expected = Counter(oracle.execute(query).fetchall())
        assert expected, f"{query} checks nothing"
        if found != expected:
            wrong[query] = (found - expected).most_common(2), (expected - found).most_common(2)
    assert wrong == {}


def window_queries(calls):
    return [f"SELECT *, {call} AS w FROM t" for call in calls]


@pytest.mark.parametrize(("seed", "steps", "step_size"), [(1, 130, 3), (2, 12, 60)])
def test_frames(frun, seed, steps, step_size):
    queries = window_queries(framed_calls(random.Random(seed)))
    check(frun, queries, seed=seed, steps=steps, step_size=step_size)


@pytest.mark.parametrize(("steps", "step_size"), [(200, 2), (12, 60)])
def test_ranks_and_neighbours(frun, steps, step_size):
    check(frun, window_queries(plain_calls()), seed=3, steps=steps, step_size=step_size)


def test_many_calls_on_partitions_of_several_batches(frun):
    rng = random.Random(4)
    calls = [*rng.sample(list(framed_calls(rng)), 12), *list(plain_calls())[-10:]]
    together = ", ".join(f"{call} AS w{i}" for i, call in enumerate(calls[-10:]))
    queries = [*window_queries(calls[:-10]), f"SELECT *, {together} FROM t"]
    check(frun, queries, seed=4, steps=3, step_size=2500)


@pytest.mark.parametrize("deletes", [False, True])
@pytest.mark.parametrize(("steps", "step_size"), [(150, 3), (3, 2500)])
def test_top_n(frun, deletes, steps, step_size):
    check(frun, list(top_queries()), seed=5, steps=steps, step_size=step_size, deletes=deletes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("SUM(x) OVER (ORDER BY o ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW)", "starts after"),
        ("SUM(x) OVER (ORDER BY o ROWS 1.5 PRECEDING)", "must be a whole number"),
        ("SUM(x) OVER (ORDER BY o GROUPS -1 PRECEDING)", "not negative"),
        ("SUM(x) OVER (ORDER BY o, x RANGE 1 PRECEDING)", "exactly one expression"),
        ("SUM(x) OVER (ORDER BY s RANGE 1 PRECEDING)", "not supported for ORDER BY a VARCHAR"),
        ("SUM(x) OVER (ORDER BY CAST(s AS DATE) RANGE INTERVAL '1' MONTH PRECEDING)", "months"),
        ("LAG(x, o) OVER (ORDER BY o)", "must be a constant integer"),
        ("NTILE(0) OVER (ORDER BY o)", "at least 1"),
    ],
)
def test_refusals(frun, call, message):
    spec = frun.spec({"sql": f"{TABLE}; CREATE VIEW v AS SELECT {call} AS w FROM t"})
    assert message in frun.command("check", spec, code=2).stderr
