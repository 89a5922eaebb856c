"""Ad-hoc SQL, and `feldera-run query`."""

import json
import random
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import duckdb
import pytest

from support.api import NAME, SHOP_SQL, Server, eventually, order, serve
from support.runner import Runner
from support.specs import from_file, json_lines, transport

SQL = """
CREATE TABLE item (shop SMALLINT NOT NULL, code VARCHAR(20) NOT NULL, price DECIMAL(8, 2),
                   PRIMARY KEY (shop, code));
CREATE TABLE sale (shop INT, code VARCHAR, amount INT) WITH ('materialized' = 'true');
CREATE MATERIALIZED VIEW sold AS SELECT SUM(amount) AS amount, code FROM sale GROUP BY code;
CREATE MATERIALIZED VIEW priced AS
  SELECT amount, price, item.shop FROM sale JOIN item USING (shop, code);
CREATE INDEX by_price ON priced (price);
"""
CODES = [f"a-code-that-is-not-short-{n}" for n in range(30)]
QUERIES = [
    "SELECT * FROM item",
    "SELECT * FROM sale",
    "SELECT * FROM sold",
    "SELECT * FROM priced",
    "SELECT count(*) AS n FROM sale",
    f"SELECT price FROM item WHERE shop = 3 AND code = '{CODES[4]}'",
    f"SELECT * FROM item WHERE shop IN (1, 2, 65537) AND code IN ('{CODES[0]}', '{CODES[1]}', 'x')",
    f"SELECT * FROM item WHERE shop = 1 AND code = '{CODES[2]}'"
    f" OR 2 = shop AND code = '{CODES[3]}'",
    "SELECT * FROM item WHERE shop = 3",
    "SELECT * FROM sale WHERE shop = 2 AND amount > 3",
    "SELECT * FROM sale WHERE shop IN (2.0, 2.5, 3, NULL)",
    "SELECT * FROM sale WHERE shop = 2 OR amount = 1",
    "SELECT * FROM sale WHERE shop = 2 OR shop IS NULL",
    "SELECT * FROM sale WHERE shop NOT IN (1, 2)",
    "SELECT * FROM sale WHERE shop = 1 UNION ALL SELECT * FROM sale WHERE shop IN (1, 2)",
    "SELECT * FROM sale WHERE shop = 1 UNION ALL SELECT * FROM sale WHERE amount = 2",
    f"SELECT amount FROM sold WHERE code = '{CODES[7]}'",
    "SELECT * FROM priced WHERE price = 2.5",
    "SELECT * FROM priced WHERE CAST(price AS INT) = 2 AND price BETWEEN 2 AND 2.25",
    "SELECT shop, count(DISTINCT code) AS n, max(amount) AS most FROM sale GROUP BY shop",
    "SELECT code FROM item EXCEPT SELECT code FROM sold WHERE amount > 600",
    "SELECT i.code, s.amount FROM item i LEFT JOIN sale s ON i.code = s.code AND s.amount = 9"
    " WHERE i.shop = 0",
    "SELECT code FROM sold s WHERE amount > (SELECT sum(price) FROM item WHERE code = s.code)",
    "SELECT code, rank() OVER (ORDER BY amount) AS place FROM sold",
    "WITH RECURSIVE r(n) AS (SELECT min(shop) FROM sale UNION SELECT n + 1 FROM r WHERE n < 5)"
    " SELECT n FROM r",
]


def failure(server: Server, sql: str) -> str:
    return server.post("query", sql, status=400).json["message"]


def comparable(rows: list[Any]) -> list[str]:
    return sorted(
        repr([v if v is None or isinstance(v, str) else float(v) for v in r]) for r in rows
    )


def test_answers_agree_with_duckdb_through_changes_and_a_restart(frun: Runner) -> None:
    server = serve(frun, SQL, "--workers", "3")
    choose = random.Random(7)
    items: dict[tuple[int, str], float] = {}
    sales: list[tuple[Any, ...]] = []

    def change() -> None:
        keys = [(choose.randrange(5), choose.choice(CODES)) for _ in range(100)]
        fresh = {key: choose.randrange(20) / 4 for key in keys}
        items.update(fresh)
        rows = [{"shop": s, "code": c, "price": price} for (s, c), price in fresh.items()]
        server.push("item", *({"insert": row} for row in rows))
        choose.shuffle(sales)
        gone = [sales.pop() for _ in range(len(sales) // 2)]
        shops = [None, 0, 1, 2, 3]
        new = [(choose.choice(shops), choose.choice(CODES), n % 10) for n in range(2500)]
        sales.extend(new)
        changes = [("delete", row) for row in gone] + [("insert", row) for row in new]
        names = ["shop", "code", "amount"]
        server.push("sale", *({kind: dict(zip(names, row, strict=True))} for kind, row in changes))

    change()
    change()
    server.process.stop()
    server = serve(frun, SQL, "--workers", "2")
    change()

    oracle = duckdb.connect()
    tables, views = SQL.split(" WITH ('materialized' = 'true')")
    oracle.execute(tables + views.replace("MATERIALIZED ", "").split("CREATE INDEX")[0])
    for table, rows in [("item", [(*key, v) for key, v in items.items()]), ("sale", sales)]:
        values = ",".join(map(repr, rows)).replace("None", "NULL")
        oracle.execute(f"INSERT INTO {table} VALUES {values}")
    for query in QUERIES:
        expected = oracle.execute(query).fetchall()
        assert expected, query
        assert comparable([row.values() for row in server.query(query)]) == comparable(expected), (
            query
        )
    assert server.query("SELECT * FROM sale WHERE shop = 99") == []
    assert len(server.query("SELECT amount + 1 FROM sale LIMIT 3000")) == 3000


def test_a_query_sees_one_step(frun: Runner) -> None:
    server = serve(frun, SHOP_SQL, "--no-state")
    sums = "SELECT (SELECT SUM(amount) FROM orders) AS a, (SELECT SUM(total) FROM totals) AS b"

    def write() -> None:
        for n in range(60):
            server.push("orders", *({"insert": order(i, f"c{i % 7}", n)} for i in range(50)))

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            [row] = server.query(sums)
            assert row["a"] == row["b"]
            assert (row["a"] or 0) % 50 == 0
        writing.result()
    assert server.query(sums) == [{"a": 59 * 50, "b": 59 * 50}]


def test_order_names_and_formats(frun: Runner) -> None:
    server = serve(frun, SHOP_SQL, "--no-state")
    server.query("INSERT INTO orders VALUES (1, '東京', 5), (2, 'a,\n\x1b', 300), (3, NULL, 20)")
    sql = "SELECT city, id, id, Amount * 2 FROM orders ORDER BY -amount"
    assert server.get("query", sql=sql).text.splitlines() == [
        "+----------+----+-----+------------+",
        "| city     | id | id0 | amount * 2 |",
        "+----------+----+-----+------------+",
        r"| a,\n\x1b |  2 |   2 |        600 |",
        "| NULL     |  3 |   3 |         40 |",
        "| 東京     |  1 |   1 |         10 |",
        "+----------+----+-----+------------+",
    ]
    csv = server.get("query", sql=f"{sql} LIMIT 1 OFFSET 2", format="csv").text
    assert csv == "city,id,id0,amount * 2\n東京,1,1,10\n"
    assert server.query("SELECT COUNT(*) FROM totals") == [{"count(*)": 3}]
    assert (
        server.get("query", sql="SELECT 1 AS n WHERE false").text == "+---+\n| n |\n+---+\n+---+\n"
    )


def test_insert_keeps_every_type(frun: Runner) -> None:
    sql = """
    CREATE TYPE point AS (x INT, y VARCHAR);
    CREATE FUNCTION twice(n BIGINT) RETURNS BIGINT AS n * 2;
    CREATE TABLE "T""1" (id BIGINT NOT NULL PRIMARY KEY, "Id" BOOLEAN, "insert" DECIMAL(38, 10),
      d DOUBLE, r REAL, c VARCHAR, b VARBINARY, day DATE, clock TIME, stamp TIMESTAMP, u UUID,
      a VARCHAR ARRAY, m MAP<INT, DOUBLE>, p point, v VARIANT);
    """
    server = serve(frun, sql)
    row = """(twice(4611686018427387903), true, 1234567890123456789012345678.0123456789,
      CAST('NaN' AS DOUBLE), CAST(0.1 AS REAL), 'é ', x'00ff', DATE '0001-01-01',
      TIME '23:59:59.123456', TIMESTAMP '2024-02-29 01:02:03.000004',
      CAST('123e4567-e89b-12d3-a456-426614174000' AS UUID), ARRAY['"', NULL],
      MAP[1, CAST('-inf' AS DOUBLE)], point(1, 'y'), PARSE_JSON('{"k": [1.50, null]}'))"""
    table = '"T""1"'
    assert server.query(f"INSERT INTO {table} VALUES {row}") == [{"count": 1}]
    server.process.stop(signal.SIGKILL, code=None)
    server = serve(frun, sql)
    same = f"SELECT count(*) AS n FROM (SELECT * FROM {table} INTERSECT VALUES {row})"
    assert server.query(same) == [{"n": 1}], server.query(f"TABLE {table}")


def test_insert_fills_defaults_keeps_order_and_takes_a_query(frun: Runner) -> None:
    sql = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, s VARCHAR DEFAULT 'none', n INT);"
    server = serve(frun, sql, "--no-state")
    server.post("pause", status=None)
    answer = server.query("""
        INSERT INTO t VALUES (1, 'z', 9), ('1', 'a', 1.0);
        INSERT INTO t (n, id) VALUES (5, 2);
        INSERT INTO t (SELECT id + 10, s, n FROM t);
        SELECT * FROM t ORDER BY id;""")
    expected = [[1, "a", 1], [2, "none", 5], [11, "a", 1], [12, "none", 5]]
    assert [list(row.values()) for row in answer] == expected
    assert server.query("INSERT INTO t SELECT * FROM t WHERE id < 0") == [{"count": 0}]


def test_faults_name_their_cause_and_change_nothing(frun: Runner) -> None:
    plain = "CREATE TABLE log (n INT); CREATE LOCAL VIEW inner_view AS SELECT n FROM log;"
    server = serve(frun, SHOP_SQL + plain, "--no-state")
    server.push("orders", {"insert": order(1, amount=0)})
    insert = "INSERT INTO orders VALUES (2, 'x', 1)"
    for sql, message in {
        "SELECT * FROM large": 'sql:1:15: error: view "large" is not materialized',
        "SELECT * FROM log": "create it WITH ('materialized' = 'true')",
        "SELECT * FROM inner_view": "is LOCAL",
        "SELECT * FROM total": 'did you mean "totals"',
        "DELETE FROM orders": "to ingress/TABLE",
        "CREATE TABLE u (n INT)": "only a query or an INSERT",
        " ; ": "no statement",
        "SELECT 1 / amount FROM orders": "the query (sql:1:8): division by zero",
        f"{insert}; SELECT nothing FROM orders": '"nothing"',
        f"SELECT 1; {insert}": "only the last statement may be a query",
        f"{insert}, (NULL, 'y', 1)": "column id",
        f"{insert}, ('two', 'y', 1)": "two",
        f"{insert}, (3, 'y')": "this has 2 columns, but the INSERT needs 3",
        "INSERT INTO orders SELECT 2": "this has 1 column, but the INSERT needs 3",
        "INSERT INTO orders (city) VALUES ('x')": 'column "id" is NOT NULL and has no default',
        "INSERT INTO totals VALUES ('x', 1)": '"totals" is a view',
        "INSERT INTO order1 VALUES (1)": 'did you mean "orders"',
        "SELECT " + "(" * 5000 + "1": "nested too deeply",
        f"{insert};" * 1001: "over 1000 statements",
        "SELECT 1" + " " * (4 << 20): "longer than 4 MiB",
    }.items():
        assert message in failure(server, sql), sql[:80]
    assert server.query("SELECT id FROM orders") == [{"id": 1}]


def test_an_insert_loses_nothing_in_silence(frun: Runner) -> None:
    sql = """CREATE TABLE t (s VARCHAR(2) NOT NULL PRIMARY KEY, r ROW(n INT NOT NULL))
        WITH ('append_only' = 'true');"""
    server = serve(frun, sql, "--no-state")
    message = failure(server, "INSERT INTO t VALUES ('long', ROW(1)), ('b', ROW(NULL))")
    assert "rejected 1 of the rows" in message
    message = failure(server, "INSERT INTO t VALUES ('long', ROW(2)), ('c', ROW(3))")
    assert "rejected 1 of the rows, and took 1" in message
    assert '{"s":"long","r":{"n":2}}: the table is append-only' in message
    assert server.query("SELECT * FROM t WHERE s = 'long'") == [{"s": "long", "r": {"n": 1}}]
    server.process.stop()
    assert len(frun.rejects()) == 2


def test_a_stop_between_inserts_does_not_invite_a_retry(frun: Runner) -> None:
    server = serve(frun, SHOP_SQL)
    sql = "".join(f"INSERT INTO orders (id) VALUES ({n});" for n in range(1000))
    with ThreadPoolExecutor(1) as pool:
        sent = pool.submit(server.post, "query", sql, status=None)
        eventually(lambda: server.totals()["total_processed_records"])
        server.process.stop()
        assert sent.result().status in (200, 400, 500)


def test_a_query_cannot_read_parameters(frun: Runner) -> None:
    spec = {"name": NAME, "sql": SHOP_SQL, "parameters": {"KEY": {"default": "hunter2"}}}
    server = Server(frun.start(spec, "--listen", "127.0.0.1:0", "--no-state"))
    assert "hunter2" not in failure(server, "SELECT PARAM('KEY')")


def numbers(frun: Runner, **runtime: Any) -> Server:
    sql = "CREATE TABLE t (n BIGINT) WITH ('materialized' = 'true');"
    source = {"table": "t", "transport": transport("datagen", plan=[{"limit": 20_000}])}
    server = serve(frun, sql, "--no-state", connectors=[source], **runtime)
    eventually(lambda: server.query("SELECT count(*) AS n FROM t") == [{"n": 20_000}])
    return server


def test_a_query_that_outgrows_memory_fails_alone(frun: Runner) -> None:
    server = numbers(frun, max_memory="1GiB")
    message = failure(server, "SELECT repeat('x', 1000) || a.n || b.n FROM t a, t b")
    assert "half of what max_memory leaves free" in message
    assert server.query("SELECT n FROM t WHERE n = 5") == [{"n": 5}]


def test_an_endless_query_holds_up_neither_steps_nor_the_end(frun: Runner) -> None:
    server = numbers(frun)
    endless = "SELECT count(*) FROM t a, t b, t c WHERE (a.n + b.n + c.n) % 7 = 9"
    connection = server.send("POST", "query", endless)
    assert server.query("INSERT INTO t VALUES (-1); SELECT min(n) AS n FROM t") == [{"n": -1}]
    server.process.stop()
    connection.close()


def test_a_view_with_emit_final_holds_what_it_has_emitted(frun: Runner) -> None:
    sql = """CREATE TABLE t (n BIGINT NOT NULL LATENESS 2) WITH ('append_only' = 'true');
    CREATE MATERIALIZED VIEW v WITH ('emit_final' = 'n') AS SELECT n, count(*) c FROM t GROUP BY n;
    """
    server = serve(frun, sql, "--no-state")
    server.query("INSERT INTO t VALUES (1), (1), (2), (9), (10)")
    server.query("INSERT INTO t VALUES (10)")
    assert server.query("SELECT * FROM v ORDER BY n") == [{"n": 1, "c": 2}, {"n": 2, "c": 1}]


def test_state_opens_with_and_without_http(frun: Runner) -> None:
    sql = """
    CREATE TABLE t (id INT NOT NULL PRIMARY KEY, n INT, unused INT);
    CREATE TABLE log (n INT);
    CREATE MATERIALIZED VIEW v AS SELECT n, id FROM t;
    CREATE VIEW unwritten AS SELECT count(*) FROM log;
    """
    frun.write("t.json", json_lines({"id": n, "n": n % 2} for n in range(4)))
    inputs = [from_file("t", "t.json")]
    spec = {"name": NAME, "sql": sql, "connectors": inputs}
    frun.run(spec, "--once", "--state-dir", "state")
    for count in (3, 4):
        server = serve(frun, sql, "--state-dir", "state", connectors=inputs)
        server.query(f"INSERT INTO t VALUES ({count + 10}, 1, 1)")
        assert len(server.query("SELECT id FROM v WHERE n = 1")) == count
        assert "begun without some columns" in failure(server, "SELECT * FROM t")
        server.process.stop()
        frun.run(spec, "--once", "--state-dir", "state")


@pytest.mark.parametrize(
    ("form", "answer"),
    [("text", "+---+\n| n |\n+---+\n| 1 |\n+---+\n"), ("json", '{"n":1}\n'), ("csv", "n\n1\n")],
)
def test_the_client_prints_each_format(frun: Runner, form: str, answer: str) -> None:
    url = serve(frun, SHOP_SQL, "--no-state").url
    assert frun.command("query", "SELECT 1 AS n", "--url", url, "--format", form).stdout == answer


def test_the_client_sends_its_token_and_reports_failures(frun: Runner) -> None:
    token = "a-token-of-the-test"
    server = serve(frun, SHOP_SQL, "--no-state", env={"FELDERA_RUN_TOKEN": token})
    ask = ["query", "--url", f"127.0.0.1:{server.port}/", "--format", "json"]
    assert "FELDERA_RUN_TOKEN" in frun.command(*ask, "SELECT 1", code=1).stderr

    ask += ["--token-file", str(frun.write("token", token + "\n"))]
    result = frun.command(
        *ask, "-", stdin="INSERT INTO orders VALUES (1, 'a&b=c', 0);\nTABLE orders"
    )
    assert json.loads(result.stdout) == order(1, "a&b=c", 0)
    assert frun.command(*ask, "SELEKT 1", code=2).stderr.startswith("sql:1:1: error: ")
    failed = frun.command(*ask, "SELECT 1 / amount FROM orders", code=1)
    assert failed.stderr.startswith("error: the query (sql:1:8): division by zero")
    assert "put it in quotes" in frun.command(*ask, "SELECT", "1", code=2).stderr


def test_the_client_says_when_nothing_listens(frun: Runner) -> None:
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "it must be running" in frun.command("query", "TABLE t", "--url", url, code=1).stderr
