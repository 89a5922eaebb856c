"""Freeing state never changes an answer.

Seeded histories arrive in any order that the lateness allows, with deletes. Each view must equal
DuckDB's answer on the rows that are left, with LATENESS and without.
"""

import json
import random
import re
from collections import Counter
from datetime import datetime, timedelta

import duckdb
import pytest

from support.specs import STDOUT, from_file, json_lines, transport

LATENESS_SECS = 20
TABLES = """
CREATE TABLE a (k INT, ts TIMESTAMP NOT NULL {0}, x INT, s VARCHAR);
CREATE TABLE b (k INT, ts TIMESTAMP {0}, x INT, s VARCHAR);
"""


def hop(table, slide, size):
    lengths = f"INTERVAL {slide} SECONDS, INTERVAL {size} SECONDS"
    ours = f"TABLE(HOP(TABLE {table}, DESCRIPTOR(ts), {lengths}))"
    theirs = f"""(SELECT *, window_start + INTERVAL {size} SECONDS AS window_end
        FROM {table},
             (SELECT make_timestamp(n * {slide} * 1000000) AS window_start
              FROM range(-99, 999) r(n))
        WHERE ts >= window_start AND ts < window_start + INTERVAL {size} SECONDS)"""
    return ours, theirs


SESSIONS = (
    "TABLE(SESSION(TABLE b, DESCRIPTOR(ts), DESCRIPTOR(k), INTERVAL 9 SECONDS))",
    """(SELECT *, MIN(ts) OVER (PARTITION BY k, n) AS window_start,
               MAX(ts) OVER (PARTITION BY k, n) + INTERVAL 9 SECONDS AS window_end
        FROM (SELECT *, COUNT(*) FILTER (WHERE opens) OVER (PARTITION BY k ORDER BY ts) AS n
              FROM (SELECT *, ts - LAG(ts) OVER (PARTITION BY k ORDER BY ts)
                              >= INTERVAL 9 SECONDS AS opens
                    FROM b WHERE ts IS NOT NULL)))""",
)
ASOF = (
    "a LEFT ASOF JOIN b MATCH_CONDITION (a.ts >= b.ts) ON a.k = b.k",
    "a ASOF LEFT JOIN b ON a.k = b.k AND a.ts >= b.ts",
)
NEAR = "b.ts BETWEEN a.ts - INTERVAL 7 SECONDS AND a.ts + INTERVAL 3 SECONDS"
ROLLING = "PARTITION BY k ORDER BY ts RANGE BETWEEN INTERVAL 15 SECONDS PRECEDING AND CURRENT ROW"
PAST = "PARTITION BY k ORDER BY ts, x NULLS FIRST, s NULLS FIRST"
CALLS = "COUNT(*), COUNT(x), SUM(x), MIN(s), MAX(x) FILTER (WHERE x < 5), COUNT(DISTINCT s)"

SAME = ("", "")
# A query, and for its {} what stands there in our dialect and in DuckDB's. `minute(t)` is in both.
QUERIES = [
    (f"SELECT k, minute(ts), {CALLS} FROM b GROUP BY 1, 2", SAME),
    ("SELECT DISTINCT ts, k FROM a", SAME),
    ("SELECT k, ts FROM a EXCEPT ALL SELECT k, ts FROM b", SAME),
    (
        "SELECT ts, COUNT(*) FROM (SELECT ts FROM a UNION ALL SELECT ts FROM b) GROUP BY ts",
        SAME,
    ),
    ("SELECT a.s, b.s, a.ts FROM a JOIN b ON a.ts = b.ts", SAME),
    (f"SELECT a.ts, a.s, b.ts, b.s FROM a FULL JOIN b ON a.k = b.k AND {NEAR}", SAME),
    (f"SELECT minute(b.ts), SUM(a.x) FROM a JOIN b ON a.k = b.k AND {NEAR} GROUP BY 1", SAME),
    (f"SELECT a.ts, COUNT(b.x) FROM a LEFT JOIN b ON a.k = b.k AND {NEAR} GROUP BY 1", SAME),
    (f"SELECT a.ts, a.s, b.ts, b.s FROM a RIGHT JOIN b ON {NEAR}", SAME),
    (f"SELECT a.ts, b.ts FROM b JOIN a ON {NEAR} AND a.x < b.x", SAME),
    (
        f"SELECT k, ts, LAST_VALUE(CASE WHEN x > 6 THEN x END IGNORE NULLS)"
        f" OVER ({PAST} ROWS 2 PRECEDING) FROM a",
        SAME,
    ),
    ("SELECT ts, x FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.ts = a.ts)", SAME),
    (f"SELECT k, window_start, window_end, {CALLS} FROM {{}} GROUP BY 1, 2, 3", hop("b", 6, 20)),
    (
        "SELECT window_end, AVG(CAST(x * 60060 AS DOUBLE)) > 250000 FROM {} GROUP BY 1",
        hop("a", 5, 10),
    ),
    ("SELECT window_start, COUNT(*) FROM {} GROUP BY 1", hop("a", 10, 4)),
    (f"SELECT k, window_start, window_end, {CALLS} FROM {{}} GROUP BY 1, 2, 3", SESSIONS),
    ("SELECT s, window_end, COUNT(*), MIN(window_start) FROM {} GROUP BY 1, 2", SESSIONS),
    ("SELECT s, window_end, COUNT(*), SUM(x) FROM {} GROUP BY 1, 2", SESSIONS),
    ("SELECT GREATEST(ts, TIMESTAMP '1970-01-01 00:03:00'), COUNT(*) FROM a GROUP BY 1", SAME),
    ("SELECT a.k, a.ts, a.s, b.ts FROM {}", ASOF),
    ("SELECT minute(a.ts), COUNT(b.ts) FROM {} GROUP BY 1", ASOF),
    (
        f"SELECT k, ts, SUM(x) OVER w, MAX(s) OVER w, COUNT(DISTINCT x) OVER w"
        f" FROM b WINDOW w AS ({ROLLING})",
        SAME,
    ),
    (
        f"SELECT k, ts, LAG(s, 2) OVER ({PAST}), SUM(x) OVER ({PAST} ROWS 3 PRECEDING) FROM a",
        SAME,
    ),
    ("SELECT ts, x, SUM(x) OVER (PARTITION BY minute(ts)) FROM b", SAME),
    (
        "SELECT ts, x FROM a"
        " QUALIFY RANK() OVER (PARTITION BY minute(ts) ORDER BY x DESC NULLS LAST) <= 3",
        SAME,
    ),
    (
        "SELECT ts, s FROM a"
        " QUALIFY ROW_NUMBER() OVER (PARTITION BY ts ORDER BY s NULLS FIRST) = 1",
        SAME,
    ),
]


def history(rng, with_deletes, null_times):
    """Changes in the order of arrival, and the rows that are left."""
    timed, rows = [], []
    for _ in range(500):
        seconds = rng.randrange(600)
        time = (
            None
            if null_times and rng.random() < 0.05
            else datetime(1970, 1, 1) + timedelta(seconds=seconds)
        )
        text = rng.choice([None, "a", "b", *(f"a text that is not short {n}" for n in range(3))])
        row = {
            "k": rng.choice([None, 1, 2, 3]),
            "ts": time,
            "x": rng.choice([None, *range(9)]),
            "s": text,
        }
        deleted = with_deletes and rng.random() < 0.2
        if not deleted:
            rows.append(row)
        for kind in ["insert", "delete"] if deleted else ["insert"]:
            record = {**row, "ts": time and str(time)}
            timed.append(
                (
                    seconds + rng.uniform(0, LATENESS_SECS),
                    {kind: record} if with_deletes else record,
                )
            )
    return [change for _, change in sorted(timed, key=lambda pair: pair[0])], rows


def in_our_dialect(query, source):
    return re.sub(r"minute\(([\w.]+)\)", r"TIMESTAMP_TRUNC(\1, MINUTE)", query.format(source))


def program(lateness):
    views = (
        f"CREATE VIEW v{n} AS {in_our_dialect(query, sources[0])};"
        for n, (query, sources) in enumerate(QUERIES)
    )
    return TABLES.format(lateness) + "\n".join(views)


def contents(frun, sql, step_size, workers, *flags):
    inputs = [from_file(table, f"{table}.json", max_batch_size=step_size) for table in "ab"]
    outputs = [
        {"view": f"v{n}", "transport": transport("file_output", path=f"v{n}.out")}
        for n in range(len(QUERIES))
    ]
    frun.run({"sql": sql, "connectors": inputs + outputs}, "--once", "--workers", workers, *flags)
    views = []
    for n in range(len(QUERIES)):
        rows = Counter()
        for line in (frun.folder / f"v{n}.out").read_text().splitlines():
            [(kind, row)] = json.loads(line).items()
            rows[tuple(row.values())] += 1 if kind == "insert" else -1
        views.append({row: count for row, count in rows.items() if count})
    return views


def oracle(tables):
    database = duckdb.connect()
    database.execute(TABLES.format("") + "CREATE MACRO minute(t) AS date_trunc('minute', t)")
    for table, rows in tables.items():
        database.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?, ?)", [list(row.values()) for row in rows]
        )
    answers = (database.execute(query.format(sources[1])).fetchall() for query, sources in QUERIES)
    return [
        dict(
            Counter(tuple(str(v) if isinstance(v, datetime) else v for v in row) for row in answer)
        )
        for answer in answers
    ]


@pytest.mark.parametrize(("seed", "step_size", "workers"), [(1, 1, "1"), (2, 7, "2"), (3, 60, "2")])
@pytest.mark.parametrize("with_deletes", [False, True])
def test_lateness_changes_no_answer(frun, seed, step_size, workers, with_deletes):
    rng = random.Random(seed)
    tables = {}
    for table in "ab":
        changes, tables[table] = history(rng, with_deletes, null_times=table == "b")
        frun.write(f"{table}.json", json_lines(changes))
    expected = oracle(tables)
    for lateness in [f"LATENESS INTERVAL {LATENESS_SECS} SECONDS", ""]:
        found = contents(frun, program(lateness), step_size, workers)
        for (query, _), ours, theirs in zip(QUERIES, found, expected, strict=True):
            assert ours == theirs, f"{lateness}: {query}"


@pytest.mark.parametrize("with_deletes", [False, True])
def test_snapshots_keep_what_later_rows_need(frun, with_deletes):
    rng = random.Random(4)
    changes, tables = {}, {}
    for table in "ab":
        changes[table], tables[table] = history(rng, with_deletes, null_times=table == "b")
    sql = program(f"LATENESS INTERVAL {LATENESS_SECS} SECONDS")
    for fifths in [(2, 1), (2, 3), (4, 4), (5, 5)]:
        for (table, lines), share in zip(changes.items(), fifths, strict=True):
            frun.write(f"{table}.json", json_lines(lines[: len(lines) * share // 5]))
        found = contents(frun, sql, 7, "2", "--state-dir", "state")
    for (query, _), ours, theirs in zip(QUERIES, found, oracle(tables), strict=True):
        assert ours == theirs, query


def test_a_snapshot_leaves_out_the_join_rows_that_expired(frun):
    sql = """CREATE TABLE a (n INT NOT NULL LATENESS 0); CREATE TABLE b (n INT NOT NULL LATENESS 0);
        CREATE VIEW v AS SELECT a.n FROM a JOIN b ON a.n = b.n;"""
    last = 50_000
    frun.write("a.json", json_lines({"n": n} for n in range(last + 1)))
    behind = frun.write("b.json", "")
    inputs = [
        {"table": name, "transport": transport("file_input", path=f"{name}.json", follow=True)}
        for name in "ab"
    ]
    output = {"view": "v", "transport": STDOUT}
    run = frun.start({"sql": sql, "connectors": [*inputs, output]}, "--state-dir", "state")
    for count, n in enumerate([1, 2, last - 2, last - 1, last], start=1):
        with behind.open("a") as file:
            print(json.dumps({"n": n}), file=file)
        run.wait_for_lines(count)
    run.stop()
    assert max((frun.folder / "state").glob("snapshot-*")).stat().st_size < 10_000


def test_every_one_of_those_queries_has_bounded_state(frun):
    plan = frun.command("explain", frun.spec({"sql": program("LATENESS INTERVAL 1 SECOND")})).stdout
    assert plan.count("bounded by the waterline") > len(QUERIES)
    assert "unbounded" not in plan
