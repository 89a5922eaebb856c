"""What the PostgreSQL connectors share, types and names and connections, and postgres_input."""

import json
import signal
import socket
from pathlib import Path
from typing import Any

import pytest

from support.broker import refusing_port
from support.postgres import Database
from support.runner import Runner
from support.specs import COPY_SQL, inserted, to_stdout, transport
from support.web import Certificate

AWKWARD = 'it\'s "x"; DROP TABLE t; --\n\ttwo \\N \\u \\\\. {a,b} (c) NULL ü€😀\r'

# Our type, PostgreSQL's, and values in PostgreSQL's text.
TYPES: list[tuple[str, str, list[str]]] = [
    ("BOOLEAN", "bool", ["t", "f"]),
    ("TINYINT", "int2", ["-128", "127"]),
    ("SMALLINT", "int2", ["-32768"]),
    ("INT", "int4", ["-2147483648"]),
    ("BIGINT", "int8", ["-9223372036854775808", "9223372036854775807"]),
    ("INT UNSIGNED", "int8", ["4294967295"]),
    ("BIGINT UNSIGNED", "numeric(20)", ["18446744073709551615"]),
    ("DECIMAL(10, 2)", "numeric(10, 2)", ["-12345678.90", "0.01"]),
    ("DECIMAL(38, 9)", "numeric(38, 9)", ["9" * 29 + ".000000001"]),
    ("REAL", "float4", ["0.1", "3.4028235e38", "NaN"]),
    ("DOUBLE", "float8", ["0.30000000000000004", "5e-324", "Infinity", "-Infinity"]),
    ("CHAR(3)", "char(3)", ["a", "abc"]),
    ("VARCHAR", "text", [AWKWARD, "", "\\d", "\\."]),
    ("VARCHAR", "mood", ["so so"]),
    ("VARBINARY", "bytea", ["\\x00015c0aff", "\\x"]),
    ("DATE", "date", ["2024-02-29", "0044-03-15 BC", "0001-12-31 BC", "12345-01-02"]),
    ("TIME", "time", ["00:00:00", "23:59:59.999999"]),
    ("TIMESTAMP", "timestamp", ["1969-12-31 23:59:59.5", "0044-03-15 12:00:00 BC"]),
    ("TIMESTAMP WITH TIME ZONE", "timestamptz", ["2024-06-01 12:00+05:30", "0002-01-01 1:00Z BC"]),
    ("UUID", "uuid", ["ffffffff-0000-4000-8000-000000000001"]),
    ("VARIANT", "jsonb", [json.dumps({"a": [1, 2.5, None, AWKWARD]}), "null", '"text"']),
    ("MAP<VARCHAR, INT>", "jsonb", ['{"a": 1, "b": null}', "{}"]),
    ("INT ARRAY", "int4[]", ["{1,NULL,-3}", "{}"]),
    ("INT ARRAY", "jsonb", ["[1, null]", "[]"]),
    ("INT ARRAY ARRAY", "int4[][]", ["{{1,2},{3,NULL}}"]),
    ("BOOLEAN ARRAY", "bool[]", ["{t,f}"]),
    ("VARCHAR ARRAY", "text[]", ['{"","NULL",NULL,"a \\"b\\" \\\\ {c},\n\t"}']),
    ("VARBINARY ARRAY", "bytea[]", ['{"\\\\x00ff"}']),
    ("TIMESTAMP ARRAY", "timestamp[]", ['{"2024-01-01 01:02:03","0009-01-01 00:00:00 BC"}']),
    ("VARIANT ARRAY", "jsonb[]", ['{"{\\"a\\": 1}","[2]"}']),
    ("pair", "pair", ['(1,"a ""b"" \\\\ (c),\n")', "(,)", '(2,"")']),
    ("pair", "jsonb", ['{"n": 1, "s": "x"}']),
    ("pair ARRAY", "pair[]", ['{"(1,\\"a b\\")",NULL}']),
    ("ROW(p pair, ns INT ARRAY)", "nest", ['("(1,""a b"")","{1,2}")']),
]
NAMES = [f"c{number}" for number in range(len(TYPES))]
OUR_COLUMNS = ", ".join(f"{name} {types[0]}" for name, types in zip(NAMES, TYPES, strict=True))
TYPES_SQL = f"""CREATE TYPE pair AS (n INT, s VARCHAR);
    CREATE TABLE t (id INT NOT NULL PRIMARY KEY, {OUR_COLUMNS});
    CREATE VIEW v AS SELECT * FROM t"""


def create_typed_tables(database: Database) -> None:
    columns = ", ".join(f"{name} {types[1]}" for name, types in zip(NAMES, TYPES, strict=True))
    database.execute(f"""CREATE TYPE mood AS ENUM ('so so'); CREATE TYPE pair AS (n int, s text);
        CREATE TYPE nest AS (p pair, ns int[]);
        CREATE TABLE t (id int PRIMARY KEY, {columns}); CREATE TABLE v (LIKE t INCLUDING ALL);
        CREATE PUBLICATION changes FOR TABLE t""")
    # None of these may change what is read or written.
    for setting in (
        "DateStyle = 'SQL, DMY'",
        "TimeZone = 'Asia/Tokyo'",
        "bytea_output = escape",
        "extra_float_digits = 0",
        "standard_conforming_strings = off",
        "client_encoding = LATIN1",
    ):
        database.execute(f"ALTER DATABASE {database.name} SET {setting}")


def insert_typed_rows(database: Database, first: int) -> None:
    for row in range(5):
        values = [texts[row] if row < len(texts) else None for _, _, texts in TYPES]
        database.execute(f"INSERT INTO t VALUES ({first + row}{', %s' * len(TYPES)})", values)


def assert_copied(database: Database) -> None:
    query = f"SELECT {', '.join(f'{name}::text' for name in ['id', *NAMES])} FROM {{}} ORDER BY 1"
    assert database.rows(query.format("v")) == database.rows(query.format("t")) != []


def query_spec(database: Database, query: str, sql: str = COPY_SQL, **options: Any) -> Any:
    return {"sql": sql, "connectors": [database.query("t", query, **options), to_stdout("v")]}


def test_every_type_goes_through_a_query_and_back(frun: Runner, database: Database) -> None:
    create_typed_tables(database)
    insert_typed_rows(database, 0)
    connectors = [database.query("t", "SELECT * FROM t"), database.output("v")]
    for _ in ("by COPY", "by INSERT, since the keys are there"):
        database.execute("UPDATE v SET c0 = NULL, c12 = 'stale'")
        frun.run({"sql": TYPES_SQL, "connectors": connectors}, "--once")
        assert_copied(database)


def test_every_type_goes_through_changes_and_back(frun: Runner, database: Database) -> None:
    create_typed_tables(database)
    spec = {"sql": TYPES_SQL, "connectors": [database.changes("t"), database.output("v")]}
    for first in (0, 10):
        insert_typed_rows(database, first)
        database.execute("UPDATE t SET c3 = id + %s", [first])
        frun.run(spec, "--once", "--state-dir", "state")
        assert_copied(database)


def test_values_mean_what_they_do_in_postgresql(frun: Runner, database: Database) -> None:
    query = """SELECT DATE '0044-03-15 BC' AS d, TIMESTAMPTZ '2024-06-01 12:00+05:30' AS ts,
        '[0:1]={7,8}'::int[] AS "A", '\\x00ff'::bytea AS b, 3.00 AS n, 'unused' AS extra;"""
    sql = """CREATE TABLE t (d DATE, ts TIMESTAMP, a INT ARRAY, b VARBINARY, n INT, absent INT,
        filled INT NOT NULL DEFAULT 7); CREATE VIEW v AS SELECT * FROM t"""
    result = frun.run(query_spec(database, query, sql), "--once")
    row = {"d": "-0043-03-15", "ts": "2024-06-01 06:30:00", "a": [7, 8], "b": [0, 255], "n": 3}
    assert result.records == [{"insert": {**row, "absent": None, "filled": 7}}]
    assert 'the query has no column "absent", so it will be NULL' in result.stderr
    assert "filled" not in result.stderr


def test_names_and_values_stay_text(frun: Runner, database: Database) -> None:
    name = "a'b\"c; --\n\\d %s $1"
    quoted = '"' + name.replace('"', '""') + '"'
    source, target = f"{quoted}.{quoted}", f"public.{quoted}"
    database.execute(f"""CREATE SCHEMA {quoted};
        CREATE TABLE {source} ({quoted} text PRIMARY KEY, s text);
        CREATE TABLE {target} (LIKE {source} INCLUDING ALL);
        CREATE PUBLICATION {quoted} FOR TABLE {source}""")
    spec = {
        "sql": f"""CREATE TABLE t ({quoted} VARCHAR NOT NULL PRIMARY KEY, s VARCHAR);
            CREATE VIEW v AS SELECT * FROM t""",
        "connectors": [
            database.changes("t", source_table=source, publication=name),
            database.output("v", table=name),
        ],
    }
    text = f"$text${AWKWARD}$text$"
    for change, count in (
        (f"INSERT INTO {source} VALUES ({text}, ''), ('\\N', NULL), ('\\d', 'NULL'), ('', '')", 4),
        (f"UPDATE {source} SET s = {text}", 4),
        (f"DELETE FROM {source} WHERE {quoted} <> '\\d'", 1),
    ):
        database.execute(change)
        frun.run(spec, "--once", "--state-dir", "state")
        rows = database.rows(f"SELECT * FROM {target} ORDER BY 1")
        assert rows == database.rows(f"SELECT * FROM {source} ORDER BY 1")
        assert len(rows) == count


def test_a_value_that_does_not_fit_costs_only_its_row(frun: Runner, database: Database) -> None:
    query = """SELECT * FROM (VALUES (1, DATE '2024-01-01', '{1}'::int[]), (300, NULL, NULL),
        (2, 'infinity', NULL), (NULL, NULL, NULL), (3, NULL, '{{1}}'), (4, NULL, NULL))
        r (n, d, a)"""
    sql = """CREATE TABLE t (n TINYINT NOT NULL, d DATE, a INT ARRAY);
        CREATE VIEW v AS SELECT * FROM t"""
    assert inserted(frun.run(query_spec(database, query, sql), "--once", code=3).lines) == [1, 4]
    rejects = frun.rejects()
    assert [reject["reason"].split('"')[1] for reject in rejects] == ["n", "d", "n", "a"]
    assert rejects[0]["record"] == "I\t300\t\\N\t\\N"
    assert rejects[0]["position"].endswith("offset 2")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT n FROM missing", 'relation "missing" does not exist'),
        ("SELECT 1 AS m", 'the query has none of the columns of table "t"'),
        ("SELECT 1 AS n", 'the query has no column "p", which table "t" needs'),
        ("SELECT 1 AS n, 2 AS n", 'two columns named "n"'),
        ("SELECT 1 AS n; DROP TABLE kept", "multiple commands"),
        ("DELETE FROM kept RETURNING n, '{}' AS p", "read-only transaction"),
        ("SELECT n, kept AS p FROM kept", "its type in PostgreSQL has the fields (n, m)"),
        ("SELECT n / 0 AS n, '{}' AS p FROM kept", "division by zero"),
    ],
)
def test_a_bad_query_stops_the_run(
    frun: Runner, database: Database, query: str, message: str
) -> None:
    database.execute("CREATE TABLE kept AS SELECT 1 AS n, 2 AS m")
    sql = "CREATE TABLE t (n INT, p ROW(m INT, n INT) NOT NULL); CREATE VIEW v AS SELECT * FROM t"
    assert message in frun.run(query_spec(database, query, sql), "--once", code=1).stderr
    assert database.rows("TABLE kept") == [(1, 2)]


# Each row has a KiB. The query waits at row 20,000 for as long as the test holds a lock.
STALLING_QUERY = """SELECT n + (TABLE shift) AS n, repeat('x', 1024) AS s,
    CASE n WHEN 20000 THEN pg_advisory_lock(1) END FROM generate_series(1, 21000) n"""
WIDE_SQL = "CREATE TABLE t (n BIGINT, s VARCHAR); CREATE VIEW v AS SELECT n FROM t"


def test_a_query_goes_on_after_the_server_restarts(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE shift AS SELECT 0; SELECT pg_advisory_lock(1)")
    run = frun.start(query_spec(database, STALLING_QUERY, WIDE_SQL), "--once")
    run.wait_for_lines(1)
    with database.server.outage(crash=True):
        run.wait_for_stderr("retrying")
    assert inserted(run.wait().lines) == list(range(1, 21001))


def test_a_query_goes_on_after_a_crash_only_if_its_rows_are_the_same(
    frun: Runner, database: Database
) -> None:
    database.execute("CREATE TABLE shift AS SELECT 0 AS by; SELECT pg_advisory_lock(1)")
    database.execute("CREATE TABLE v (n bigint)")
    connectors = [database.query("t", STALLING_QUERY), database.output("v")]
    spec = {"sql": WIDE_SQL, "connectors": connectors, "runtime": {"state_dir": "state"}}
    run = frun.start(spec)
    database.await_rows("SELECT count(*) > 0 FROM v", [(True,)])
    run.stop(signal.SIGKILL, code=None)

    database.execute("UPDATE shift SET by = 1; SELECT pg_advisory_unlock(1)")
    assert "no longer starts with those" in frun.run(spec, "--once", code=1).stderr
    for shift in (0, 5):  # A result that was read whole is not read again.
        database.execute("UPDATE shift SET by = %s", [shift])
        frun.run(spec, "--once")
        assert database.rows("SELECT n FROM v ORDER BY n") == [(n,) for n in range(1, 21001)]


def test_a_stop_cancels_the_query(frun: Runner, database: Database) -> None:
    database.execute("SELECT pg_advisory_lock(1)")
    run = frun.start(query_spec(database, "SELECT 1 AS n, pg_advisory_lock(1)"))
    database.await_lock_wait()
    assert run.stop().lines == []
    database.await_rows("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted", [])


def test_a_server_that_is_away_is_retried_for_a_while(frun: Runner, database: Database) -> None:
    with refusing_port() as port:
        uri = f"postgresql://someone:hunter22@127.0.0.1:{port}/shop"
        spec = query_spec(database, "SELECT 1 AS n", uri=uri, retry_timeout_secs=1)
        message = frun.run(spec, "--once", code=1).stderr
    assert "Connection refused; retrying" in message
    assert "gave up after 1 s" in message
    assert "hunter22" not in message


def test_a_hosts_name_does_not_make_a_fault_permanent(frun: Runner, database: Database) -> None:
    uri = f"host={frun.folder.parent}/auth-service"  # A folder without a socket.
    spec = query_spec(database, "SELECT 1 AS n", uri=uri, retry_timeout_secs=0)
    assert "gave up after 0 s" in frun.run(spec, "--once", code=1).stderr


def test_a_silent_host_gives_way_to_the_next(frun: Runner, database: Database) -> None:
    # Its queue is full, so further attempts to connect get no answer.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as silent,
        socket.create_connection(silent.getsockname()),
    ):
        uri = database.uri.replace("@", f"@127.0.0.1:{silent.getsockname()[1]},")
        spec = query_spec(database, "SELECT 1 AS n", uri=f"{uri}?connect_timeout=1")
        assert inserted(frun.run(spec, "--once").lines) == [1]


def test_the_server_probes_for_a_client_that_has_vanished(frun: Runner, database: Database) -> None:
    query = "SELECT current_setting('tcp_keepalives_idle')::int AS n"
    assert inserted(frun.run(query_spec(database, query), "--once").lines) == [30]


@pytest.mark.parametrize("name", ["postgres_input", "postgres_cdc_input", "postgres_output"])
def test_a_wrong_password_stops_the_run_and_is_not_shown(
    frun: Runner, database: Database, name: str
) -> None:
    uri = database.server.uri(database.name, "someone", "hunter22")
    connectors = {
        "postgres_input": database.query("t", "SELECT 1 AS n", uri=uri),
        "postgres_cdc_input": database.changes("t", uri=uri),
        "postgres_output": database.output("v", uri=uri),
    }
    sql = COPY_SQL.replace("BIGINT)", "BIGINT NOT NULL PRIMARY KEY)")
    spec = {"sql": sql, "connectors": [connectors[name]]}
    message = frun.run(spec, "--once", code=1).stderr
    assert "password authentication failed" in message
    assert "hunter22" not in message
    assert "someone" not in message


def test_no_password_reaches_the_state(frun: Runner, database: Database) -> None:
    database.execute("""CREATE TABLE t (n int PRIMARY KEY); CREATE TABLE v (LIKE t INCLUDING ALL);
        CREATE PUBLICATION changes FOR TABLE t""")
    sql = "CREATE TABLE t (n INT NOT NULL PRIMARY KEY); CREATE VIEW v AS SELECT * FROM t"
    connectors = [database.changes("t"), database.query("t", "SELECT 1 n"), database.output("v")]
    frun.run({"sql": sql, "connectors": connectors}, "--once", "--state-dir", "state")
    state = b"".join(file.read_bytes() for file in (frun.folder / "state").iterdir())
    assert b"postgres_cdc_input" in state
    assert database.server.password.encode() not in state


@pytest.mark.parametrize(
    "uri",
    [
        "postgresql://me:hunter22@more@127.0.0.1/shop",
        "postgresql://me:hunter22/more@127.0.0.1/shop",
        "postgresql://me:1/hunter22@127.0.0.1/shop",
        "postgresql://me:hunter22%zz@127.0.0.1/shop",
        "postgresql://127.0.0.1/shop?password=hunter22&colour=red",
        "host=127.0.0.1 password=hunter22 more",
        "mysql://me:hunter22@127.0.0.1/shop",
    ],
)
def test_a_malformed_uri_is_refused_and_not_shown(frun: Runner, uri: str) -> None:
    source = transport("postgres_input", uri=uri, query="SELECT 1")
    spec = {"sql": COPY_SQL, "connectors": [{"table": "t", "transport": source}]}
    message = frun.command("check", frun.spec(spec), code=2).stderr
    assert "this is no PostgreSQL URI" in message
    assert "hunter22" not in message


def test_a_format_is_refused(frun: Runner) -> None:
    sink = transport("postgres_output", uri="postgresql://127.0.0.1/shop", table="v")
    spec = {"sql": COPY_SQL, "connectors": [{"view": "v", "transport": sink, "format": "csv"}]}
    assert "takes no format" in frun.command("check", frun.spec(spec), code=2).stderr


def test_tls(frun: Runner, database: Database, certificate: Certificate, tmp_path: Path) -> None:
    query = "SELECT ssl::int AS n FROM pg_stat_ssl WHERE pid = pg_backend_pid()"

    def run(code: int, **options: Any) -> str:
        result = frun.run(query_spec(database, query, **options), "--once", code=code)
        assert inserted(result.lines) == ([] if code else [1])
        return result.stderr

    trust = {"ssl_ca_location": str(certificate.file)}
    run(0, uri=database.uri + "?sslmode=disable", ssl_ca_pem=certificate.file.read_text())
    assert "certificate verify failed" in run(1, ssl_ca_location=str(Certificate(tmp_path).file))
    assert "cannot read" in run(1, ssl_ca_location="missing.pem")

    by_another_name = database.uri + "?host=elsewhere.invalid&hostaddr=127.0.0.1"
    assert "does not match host name" in run(1, uri=by_another_name, **trust)
    run(0, uri=by_another_name, verify_hostname=False, **trust)

    database.execute("CREATE ROLE by_certificate LOGIN")
    uri = database.server.uri(database.name, "by_certificate")
    assert "requires a valid client certificate" in run(1, uri=uri, **trust)
    pem, key = certificate.file.read_text(), certificate.key.read_text()
    run(0, uri=uri, ssl_client_pem=pem, ssl_client_key=key, **trust)
    files = {"ssl_client_location": certificate.file, "ssl_client_key_location": certificate.key}
    run(0, uri=uri, **{option: str(file) for option, file in files.items()}, **trust)
