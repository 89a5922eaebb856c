"""Recursions on large graphs, those that never end, and those that are refused."""

import heapq
import random
from collections import Counter, defaultdict

import pytest

from support.specs import from_file, json_lines, to_stdout

DISTANCES = """
CREATE TABLE edges (a INT NOT NULL, b INT NOT NULL, cost INT NOT NULL);
DECLARE RECURSIVE VIEW v (node INT, total INT);
CREATE VIEW v AS SELECT node, MIN(total) AS total FROM (
  SELECT 0 AS node, 0 AS total UNION ALL SELECT b, total + cost FROM v JOIN edges ON a = node)
GROUP BY node;
"""


def dijkstra(edges):
    leaving = defaultdict(list)
    for a, b, cost in edges:
        leaving[a].append((b, cost))
    totals, queue = {}, [(0, 0)]
    while queue:
        total, node = heapq.heappop(queue)
        if node not in totals:
            totals[node] = total
            for b, cost in leaving[node]:
                heapq.heappush(queue, (total + cost, b))
    return totals


@pytest.mark.parametrize("workers", ["1", "2"])
def test_shortest_paths_follow_deletes_in_a_cyclic_graph(frun, workers):
    rng = random.Random(5)
    edges = [(rng.randrange(6000), rng.randrange(6000), rng.randint(1, 9)) for _ in range(24_000)]
    changes = [("insert", edge) for edge in edges] + [("delete", edge) for edge in edges[::3]]
    frun.write(
        "edges.json", json_lines({kind: {"a": a, "b": b, "cost": c}} for kind, (a, b, c) in changes)
    )
    connectors = [from_file("edges", "edges.json", max_batch_size=4000), to_stdout("v")]
    result = frun.run({"sql": DISTANCES, "connectors": connectors}, "--once", "--workers", workers)
    rows = Counter()
    for record in result.records:
        [(kind, row)] = record.items()
        rows[row["node"], row["total"]] += 1 if kind == "insert" else -1
    expected = dijkstra(edge for i, edge in enumerate(edges) if i % 3 != 0)
    assert len(expected) > 4000
    assert {row: n for row, n in rows.items() if n != 0} == dict.fromkeys(expected.items(), 1)


def test_a_recursion_that_cannot_delete_is_append_only(frun):
    sql = """CREATE TABLE edges (a INT, b INT) WITH ('append_only' = 'true');
    CREATE VIEW v AS WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT b FROM r JOIN edges ON a = n)
    SELECT * FROM r"""
    plan = frun.command("explain", frun.spec({"sql": sql})).stdout
    assert "view v, key (n), append-only" in plan
    assert "iteration" not in plan


def test_a_recursion_that_never_ends_stops_the_run(frun):
    sql = """DECLARE RECURSIVE VIEW v (n BIGINT);
    CREATE VIEW v AS SELECT COALESCE(MAX(n), 0) + 1 AS n FROM v"""
    result = frun.run({"sql": sql, "connectors": [to_stdout("v")]}, "--once", code=1)
    assert 'the recursion "v" does not converge' in result.stderr
    assert result.lines == []


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("DECLARE RECURSIVE VIEW r (a INT)", "declared, but not defined"),
        ("DECLARE RECURSIVE VIEW r (a INT); CREATE VIEW r AS SELECT 1, 2", "declared with 1"),
        (
            "DECLARE RECURSIVE VIEW r (a INT);CREATE VIEW r AS SELECT 1 EXCEPT ALL SELECT a FROM r",
            "EXCEPT ALL within a recursion is not supported",
        ),
        (
            "CREATE VIEW v AS WITH RECURSIVE r (a) AS (SELECT 1 UNION SELECT MAX(a) FROM r) "
            "SELECT * FROM r",
            'cannot read "r" through an aggregate',
        ),
    ],
)
def test_refusals(frun, sql, message):
    assert message in frun.command("check", frun.spec({"sql": sql}), code=2).stderr
