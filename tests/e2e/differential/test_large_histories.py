"""Long histories with hot keys, through files: batches overflow, and workers run side by side."""

import random
from collections import Counter

import pytest

from differential.dialects import sql
from differential.histories import History
from differential.oracle import Oracle
from differential.relations import View
from differential.runner import comparable, run_files
from differential.schema import TABLES, Column, Kind, Value

CHANGES = 60_000

QUERIES = {
    "mapped": "SELECT id, n + 1 AS n, s || '!' AS s FROM bag WHERE n % 3 <> 0",
    "upserted": "SELECT * FROM keyed",
    "looked_up": "SELECT e.id, e.s, k.s AS name, k.m FROM events e JOIN keyed k ON e.id = k.id",
    "padded": """SELECT b.id, b.s, k.id AS other, k.f
        FROM bag b FULL JOIN keyed k ON b.id = k.id AND b.n < k.n""",
    "unmatched": """SELECT p.id, p.s FROM pairs p LEFT JOIN bag b ON p.id = b.id AND p.s = b.s
        WHERE b.id IS NULL""",
    "fanned_out": """SELECT b.d, COUNT(*) AS n, SUM(e.m) AS m, MAX(e.s) AS s
        FROM bag b, keyed k, events e WHERE b.id = e.id AND k.id = e.id AND e.n % 16 = 0
        GROUP BY b.d""",
    "ranged": """SELECT k.id, COUNT(p.id) AS n FROM keyed k
        LEFT JOIN pairs p ON p.n > k.n AND p.id < 2 WHERE k.id % 64 = 0 GROUP BY k.id""",
    "many_groups": """SELECT id, COUNT(*) AS n, SUM(m) AS m, MIN(s) AS s, MAX(n) AS most
        FROM bag GROUP BY id""",
    "few_groups": """SELECT b, d, COUNT(n) AS n, MIN(n) AS least_n, MAX(s) AS s,
        SUM(n) FILTER (WHERE id < 10) AS hot FROM pairs GROUP BY b, d""",
    "totals": "SELECT COUNT(*) AS n, SUM(f) AS f, MIN(m) AS m, COUNT(DISTINCT s) AS s FROM keyed",
    "distinct_calls": """SELECT m, MAX(n) AS most, COUNT(*) AS n, COUNT(DISTINCT id) AS ids,
        COUNT(DISTINCT id) FILTER (WHERE n < 100) AS low, SUM(DISTINCT n) AS total
        FROM events GROUP BY m""",
    "of_groups": "SELECT n, COUNT(*) AS ids, MAX(s) AS s FROM many_groups GROUP BY n",
    "either": "SELECT id, s FROM bag UNION SELECT id, s FROM events",
    "in_both": "SELECT id FROM bag INTERSECT ALL SELECT id FROM pairs",
    "only_left": "SELECT n FROM pairs EXCEPT SELECT n FROM keyed",
    "surplus": "SELECT s FROM bag EXCEPT ALL SELECT s FROM events",
    "above_mean": """SELECT id, n FROM bag b
        WHERE n * 2 > (SELECT MAX(n) FROM events e WHERE e.id = b.id)""",
    "not_listed": """SELECT id, n FROM keyed k
        WHERE n NOT IN (SELECT n FROM bag b WHERE b.id = k.id)""",
    "marked": "SELECT id, s, id IN (SELECT id FROM keyed WHERE n > 1) AS known FROM pairs",
    "page": "SELECT n, s FROM bag ORDER BY n DESC, s LIMIT 500 OFFSET 3000",
    "best": """SELECT d, m, n FROM bag
        QUALIFY ROW_NUMBER() OVER (PARTITION BY d, m ORDER BY n DESC) <= 20""",
    "firsts": """SELECT m, id, n FROM events
        QUALIFY ROW_NUMBER() OVER (PARTITION BY m ORDER BY n DESC, id) <= 3""",
    "latest": "SELECT DISTINCT ON (id) id, n, s FROM events ORDER BY id, n DESC, s",
    "ranked": """SELECT id, RANK() OVER (PARTITION BY m ORDER BY n) AS place,
        LAG(s) OVER (ORDER BY id) AS earlier FROM keyed""",
    "rolling": """SELECT id, s,
        MAX(n) OVER (PARTITION BY b ORDER BY id, s ROWS BETWEEN 40 PRECEDING AND 3 FOLLOWING) AS m,
        COUNT(n) OVER (ORDER BY id RANGE BETWEEN 100 PRECEDING AND CURRENT ROW) AS n FROM pairs""",
    "subtotals": "SELECT d, m, COUNT(*) AS n, MIN(s) AS s FROM bag GROUP BY CUBE (d, m)",
    "middles": """SELECT m, PERCENTILE_DISC(0.75) WITHIN GROUP (ORDER BY n) AS n, BIT_XOR(id) AS id
        FROM bag GROUP BY m""",
    "by_nested": "SELECT a, p, r, COUNT(*) AS n, MAX(w) AS w, MIN(u) AS u FROM nested GROUP BY ALL",
}
VIEWS = [View(name, sql(query)) for name, query in QUERIES.items()]


def skewed_value(column: Column, rng: random.Random) -> Value:
    """Integers and strings are half from a few hot values, and half from thousands."""
    value = column.random_value(rng)
    if value is None or rng.random() < 0.5:
        return value
    if column.kind == Kind.INTEGER:
        return rng.randrange(8000)
    return f"{value} {rng.randrange(1000)}" if column.kind == Kind.STRING else value


@pytest.fixture(scope="module")
def changes_and_answers():
    history = History(random.Random(1), skewed_value)
    changes = list(history.changes(CHANGES, delete_shares=[0.0, 0.2, 0.4]))
    oracle = Oracle()
    for view in VIEWS:
        oracle.define(view)
    for table in TABLES:
        oracle.load(table, history.rows(table))
    return changes, {view.name: Counter(map(comparable, oracle.rows(view))) for view in VIEWS}


@pytest.mark.parametrize(
    ("mode", "workers", "attributes"),
    [
        ("--once", 1, {}),
        ("--once", 2, {"max_batch_size": 5000}),
        ("--once", 3, {"max_batch_size": 1500}),
        ("--final", 2, {"max_batch_size": 5000}),
    ],
)
def test_views_equal_duckdb_at_the_end(frun, changes_and_answers, mode, workers, attributes):
    changes, answers = changes_and_answers
    views = run_files(frun, VIEWS, changes, mode, "--workers", str(workers), **attributes)
    for name, expected in answers.items():
        assert expected, f"{name} checks nothing"
        surplus, missing = views[name] - expected, expected - views[name]
        assert (surplus.most_common(5), missing.most_common(5)) == ([], []), name
