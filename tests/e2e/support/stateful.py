"""A program with every stateful operator, and seeded input for it.

tests/fixtures/state-v1 was made from these, so add to them only in a copy.
"""

import json
import random
from collections import Counter
from collections.abc import Iterable
from typing import Any

TABLES_SQL = """
CREATE TABLE t (k INT, x BIGINT, d DOUBLE, s VARCHAR);
CREATE TABLE p (k INT NOT NULL PRIMARY KEY, x BIGINT, s VARCHAR);
CREATE TABLE log (id BIGINT NOT NULL, k INT, ts TIMESTAMP NOT NULL LATENESS INTERVAL 30 SECONDS)
  WITH ('append_only' = 'true');
"""

VIEWS = {
    "copied": "SELECT id, k FROM log",
    "inner_join": "SELECT t.x, p.s FROM t JOIN p ON t.k = p.k",
    "outer_join": "SELECT t.s AS a, p.s AS b FROM t FULL JOIN p ON t.k = p.k AND t.x < p.x",
    "anti_join": "SELECT k FROM p WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.k = p.k)",
    "sums": """SELECT k, COUNT(*) AS n, SUM(x) AS sx, SUM(d) AS sd, AVG(x) AS ax, BIT_OR(x) AS bits,
        VAR_POP(x) AS spread, MAX(s) AS top, COUNT(DISTINCT s) AS kinds FROM t GROUP BY k""",
    "one_group": "SELECT MIN(s) AS low, MEDIAN(x) AS mid, MODE(k) AS usual FROM t",
    "lists": "SELECT k, LISTAGG(s) AS texts, ARRAY_AGG(x) AS xs FROM t WHERE k < 9 GROUP BY k",
    "running": """SELECT k, MIN(ts) AS since, ARG_MAX(id, ts) AS newest, BIT_XOR(id) AS bits
        FROM log GROUP BY k""",
    "kinds": "SELECT DISTINCT s FROM t",
    "sets": "SELECT k FROM t EXCEPT ALL SELECT k FROM p",
    "windows": """SELECT k, LAG(s) OVER (PARTITION BY k ORDER BY x, s) AS prior,
        SUM(x) OVER (PARTITION BY k ORDER BY x, s ROWS 2 PRECEDING) AS recent FROM t""",
    "top": "SELECT x, s FROM t ORDER BY x DESC LIMIT 5",
    "latest": """SELECT id, k FROM log
        QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1""",
    "as_of": """SELECT t.k, t.x, p.s FROM t LEFT ASOF JOIN p MATCH_CONDITION (t.x >= p.x)
        ON t.k = p.k""",
    "hops": """SELECT window_start, COUNT(*) AS n FROM TABLE(
        HOP(TABLE log, DESCRIPTOR(ts), INTERVAL 10 SECONDS, INTERVAL 30 SECONDS)) GROUP BY 1""",
    "sessions": """SELECT k, window_start, COUNT(*) AS n FROM TABLE(
        SESSION(TABLE log, DESCRIPTOR(ts), DESCRIPTOR(k), INTERVAL 20 SECONDS)) GROUP BY 1, 2""",
    "closed": "SELECT TIMESTAMP_TRUNC(ts, MINUTE) AS m, COUNT(*) AS n FROM log GROUP BY 1",
    "past": "SELECT COUNT(*) AS n FROM log WHERE ts < NOW()",
    "reached": """WITH RECURSIVE r (k) AS (SELECT k FROM p WHERE k < 3
        UNION SELECT CAST(p.x % 40 AS INT) FROM r JOIN p ON r.k = p.k) SELECT k FROM r""",
    "late": "SELECT metadata FROM ERROR_VIEW",
}
PROPERTIES = {"closed": "WITH ('emit_final' = 'm')"}

SQL = TABLES_SQL + "".join(
    f"CREATE VIEW {name} {PROPERTIES.get(name, '')} AS {query};\n" for name, query in VIEWS.items()
)

FORMATS = {
    "t": {"name": "json"},
    "p": {"name": "json", "config": {"update_format": "insert_delete"}},
    "log": {"name": "csv"},
}
LOG_HEADER = "ts;k;id\n"


def make_input(seed: int, size: int) -> dict[str, list[str]]:
    """Each table's lines. Some are malformed or late, and some deletes come before their rows."""
    choices = random.Random(seed)
    lines: dict[str, list[str]] = {"t": [], "p": [], "log": []}
    undo: list[dict[str, Any]] = []
    for number in range(size):
        k, x = choices.randrange(40), choices.randrange(1000)
        s = choices.choice([None, "a", f"text number {x % 50}"])
        row = {"k": k, "x": x, "d": 1.1 ** (x - 500), "s": s}
        early = choices.random() < 0.05
        change = {"delete" if early else "insert": row}
        if undo and choices.random() < 0.3:
            change = undo.pop(choices.randrange(len(undo)))
        else:
            undo.append({"insert" if early else "delete": row})
        lines["t"].append(json.dumps(change) + "\n")

        keyed = {"k": choices.randrange(40), "x": choices.randrange(1000), "s": s}
        lines["p"].append(json.dumps({"delete" if x < 200 else "insert": keyed}) + "\n")

        minutes, seconds = divmod(100 + number - choices.choice([0] * 20 + [9, 20, 90]), 60)
        time = f"2024-01-01 {minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        lines["log"].append(f"{time};{k % 12};{number}\n")
        if number % 37 == 36:
            lines[choices.choice(list(lines))].append(f"malformed {number}\n")
    return lines


def contents(lines: Iterable[bytes]) -> Counter[str]:
    """What a view's changes add up to. No row may be deleted more often than it was inserted."""
    rows: Counter[str] = Counter()
    for line in lines:
        ((operation, row),) = json.loads(line).items()
        text = json.dumps(row)
        rows[text] += 1 if operation == "insert" else -1
        assert rows[text] >= 0, f"{text} is deleted before it is inserted"
    return +rows


def file_spec(follow: bool = False, step_records: int = 20, **runtime: Any) -> dict[str, Any]:
    """Reads TABLE.in, and writes VIEW.out."""
    inputs = [
        {
            "table": table,
            "transport": {
                "name": "file_input",
                "config": {"path": f"{table}.in", "follow": follow},
            },
            "format": format,
            "max_batch_size": step_records,
        }
        for table, format in FORMATS.items()
    ]
    outputs = [
        {"view": view, "transport": {"name": "file_output", "config": {"path": f"{view}.out"}}}
        for view in VIEWS
    ]
    runtime = {"state_dir": "state", "idle_timeout": "1h", **runtime}
    return {"name": "stateful", "sql": SQL, "connectors": inputs + outputs, "runtime": runtime}
