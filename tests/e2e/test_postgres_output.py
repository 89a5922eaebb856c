"""postgres_output."""

import json
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pytest

from support.postgres import Database
from support.runner import Runner
from support.specs import from_file, from_stdin, json_lines, rows

TABLE = "CREATE TABLE t (k INT, s VARCHAR, n INT);"
SUMS = TABLE + "CREATE VIEW v AS SELECT k, s, SUM(n) AS n FROM t GROUP BY k, s;"
APPENDED = """CREATE TABLE t (n BIGINT) WITH ('append_only' = 'true');
    CREATE VIEW v AS SELECT n FROM t;"""


def insert(k: int | None, s: str | None, n: int) -> dict[str, Any]:
    return {"insert": {"k": k, "s": s, "n": n}}


def delete(k: int | None, s: str | None, n: int) -> dict[str, Any]:
    return {"delete": {"k": k, "s": s, "n": n}}


def load(
    frun: Runner, sql: str, sink: dict[str, Any], changes: list[Any], *flags: str, code: int = 0
) -> str:
    """Each change is a step. Returns standard error."""
    frun.write("t.json", json_lines(changes))
    spec = {"sql": sql, "connectors": [from_file("t", "t.json", max_batch_size=1), sink]}
    return frun.run(spec, "--once", *flags, code=code).stderr


def test_upserts_and_deletes_by_a_key_that_may_be_null(frun: Runner, database: Database) -> None:
    database.execute("""CREATE TABLE v (id serial, n bigint, s varchar(3), k int, UNIQUE (s, k));
        INSERT INTO v (k, s, n) VALUES (1, 'a', 0), (NULL, 'a', 0), (9, 'own', 9)""")
    run = frun.start({"sql": SUMS, "connectors": [from_stdin("t"), database.output("v")]})
    query = "SELECT k, s, n FROM v WHERE k IS DISTINCT FROM 9 ORDER BY k, s"
    keys = [(1, "a"), (1, None), (2, "b"), (None, "a"), (None, None)]
    for total in (1, 2):
        run.send(json_lines(insert(k, s, 1) for k, s in keys))
        database.await_rows(query, [(k, s, total) for k, s in keys])
    run.send(json_lines(2 * [delete(k, s, 1) for k, s in keys[1:4]]))
    run.finish()
    assert database.rows(query) == [(1, "a", 2), (None, None, 2)]
    assert database.rows("SELECT id FROM v WHERE k IN (1, 9) ORDER BY id") == [(1,), (3,)]
    assert database.rows("TABLE feldera_run_steps") == []


@pytest.mark.parametrize("options", [{}, {"max_records_in_buffer": 700}])
def test_large_steps(frun: Runner, database: Database, options: dict[str, int]) -> None:
    database.execute("CREATE TABLE v (k int, s text, n int, PRIMARY KEY (k, s))")
    changes = [insert(k % 9000, "a", 1) for k in range(15_000)]
    changes += [delete(k, "a", 1) for k in range(3000, 8000)]
    frun.write("t.json", json_lines(changes))
    connectors = [from_file("t", "t.json", max_batch_size=5000), database.output("v", **options)]
    frun.run({"sql": SUMS, "connectors": connectors}, "--once")
    summary = "SELECT n, count(*), min(k), max(k) FROM v GROUP BY n ORDER BY n"
    assert database.rows(summary) == [(1, 4000, 3000, 8999), (2, 3000, 0, 2999)]


def test_an_index_is_the_key(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (k numeric(5, 2) PRIMARY KEY, n int)")
    sql = TABLE + "CREATE VIEW v AS SELECT k / 3e0 AS k, n FROM t; CREATE INDEX by_k ON v (k);"
    changes = [insert(1, "", 1), insert(2, "", 2), delete(1, "", 1), delete(2, "", 2)]
    load(frun, sql, database.output("v", index="by_k"), changes[:2])
    load(frun, sql, database.output("v", index="by_k"), [*changes, insert(2, "", 3)])
    assert database.rows("SELECT k::text, n FROM v") == [("0.67", 3)]


def test_on_conflict_do_nothing(frun: Runner, database: Database) -> None:
    database.execute("""CREATE TABLE v (k int, s text, n int, PRIMARY KEY (k, s));
        INSERT INTO v VALUES (1, 'a', 0), (2, 'a', 0)""")
    changes = [insert(1, "a", 1), insert(2, "a", 1), insert(3, "a", 1), insert(2, "a", 1)]
    load(frun, SUMS, database.output("v", on_conflict_do_nothing=True), changes)
    assert database.rows("SELECT k, n FROM v ORDER BY k") == [(1, 0), (2, 2), (3, 1)]


def test_on_conflict_do_nothing_keeps_the_first_of_a_steps_rows(
    frun: Runner, database: Database
) -> None:
    database.execute("CREATE TABLE v (k int PRIMARY KEY, n int); INSERT INTO v VALUES (1, 0)")
    sql = """CREATE TABLE t (k INT, n INT) WITH ('append_only' = 'true');
        CREATE VIEW v AS SELECT * FROM t; CREATE INDEX by_k ON v (k);"""
    frun.write("t.json", json_lines({"k": k, "n": n} for n in (1, 2) for k in (1, 2)))
    sink = database.output("v", index="by_k", on_conflict_do_nothing=True)
    frun.run({"sql": sql, "connectors": [from_file("t", "t.json"), sink]}, "--once")
    assert database.rows("SELECT k, n FROM v ORDER BY k") == [(1, 0), (2, 1)]


def test_more_threads_are_warned_of(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (n bigint)")
    assert "`threads` is ignored" in load(frun, APPENDED, database.output("v", threads=4), [])
    assert "threads" not in load(frun, APPENDED, database.output("v", threads=1), [])


def test_a_view_of_one_row(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v AS SELECT 99 AS n")
    sql = TABLE + "CREATE VIEW v AS SELECT COUNT(*) AS n FROM t"
    load(frun, sql, database.output("v"), 3 * [insert(1, "", 1)] + [delete(1, "", 1)])
    assert database.rows("TABLE v") == [(2,)]
    database.execute("INSERT INTO v VALUES (3)")
    assert "would replace all the rows" in load(frun, sql, database.output("v"), [], code=1)


@pytest.mark.parametrize("time_type", ["bigint", "timestamptz"])
def test_cdc_mode_appends_each_change(frun: Runner, database: Database, time_type: str) -> None:
    database.execute(f"CREATE TABLE v (id serial, k int, s text, n int, op char, at {time_type})")
    sink = database.output("v", mode="cdc", cdc_op_column="op", cdc_ts_column="at")
    start = time.time()
    load(
        frun,
        SUMS,
        sink,
        [insert(1, "a", 1), insert(1, "a", 2), delete(1, "a", 1), delete(1, "a", 2)],
    )
    assert database.rows("SELECT op, n FROM v ORDER BY id") == [
        ("i", 1),
        ("u", 3),
        ("u", 2),
        ("d", 2),
    ]
    ((first,),) = database.rows("SELECT min(at) FROM v")
    assert start <= (first / 1e6 if time_type == "bigint" else first.timestamp()) <= time.time()


def test_final_contents_are_appended(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (n int)")
    changes = [insert(1, "", 7), insert(1, "", 7), insert(2, "", 8), delete(2, "", 8)]
    load(frun, TABLE + "CREATE VIEW v AS SELECT n FROM t", database.output("v"), changes, "--final")
    assert database.rows("TABLE v") == [(7,), (7,)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("other (k int)", 'PostgreSQL has no table "v"'),
        ("v (k int, s text)", 'public.v has no column "n", which view "v" has'),
        ("v (k int PRIMARY KEY, s text, n int)", 'CREATE UNIQUE INDEX ON public.v ("k", "s")'),
        ("v (k int, s char(2), n int, UNIQUE (k, s))", "value too long"),
        ("v (k int, s text, n int CHECK (n < 2), UNIQUE (k, s))", "violates check constraint"),
    ],
)
def test_a_table_that_does_not_fit_stops_the_run(
    frun: Runner, database: Database, table: str, message: str
) -> None:
    database.execute(f"CREATE TABLE {table}")
    assert message in load(frun, SUMS, database.output("v"), 2 * [insert(1, "abc", 1)], code=1)


def test_what_cannot_be_written_is_refused(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (k int, s text, n int, UNIQUE (k, s))")
    message = load(frun, SUMS, database.output("v"), [insert(1, "a\0b", 1)], code=1)
    assert 'column "s" holds a NUL character' in message
    sql = TABLE + "CREATE VIEW v AS SELECT * FROM t"
    assert "has no key" in load(frun, sql, database.output("v"), [insert(1, "", 1)], code=2)


def test_a_refused_step_is_written_once_the_table_is_mended(
    frun: Runner, database: Database
) -> None:
    database.execute("CREATE TABLE v (n bigint CONSTRAINT small CHECK (n < 3))")
    changes, state = [{"n": n} for n in range(6)], ("--state-dir", "state")
    load(frun, APPENDED, database.output("v"), changes, *state, code=1)
    database.execute("ALTER TABLE v DROP CONSTRAINT small")
    load(frun, APPENDED, database.output("v"), changes, *state)
    assert database.rows("SELECT n FROM v ORDER BY n") == [(n,) for n in range(6)]


def test_a_role_with_few_rights(frun: Runner, database: Database) -> None:
    role = "modest"
    database.execute(f"""CREATE ROLE {role} LOGIN PASSWORD 'own'; CREATE TABLE v (n bigint);
        ALTER TABLE v ENABLE ROW LEVEL SECURITY; CREATE POLICY anything ON v USING (true);
        GRANT INSERT ON v TO {role}""")
    sink = database.output("v", uri=database.server.uri(database.name, role, "own"))
    message = load(frun, APPENDED, sink, [{"n": 1}], code=1)
    database.execute(message[message.index("CREATE TABLE") :])
    database.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON feldera_run_steps TO {role}")
    load(frun, APPENDED, sink, [{"n": 1}])
    assert database.rows("TABLE v") == [(1,)]


def test_the_server_restarts_in_mid_stream(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (n bigint)")
    source = from_stdin("t", max_batch_size=50)
    run = frun.start({"sql": APPENDED, "connectors": [source, database.output("v")]})
    run.send(rows(range(100)))
    database.await_rows("SELECT count(*) FROM v", [(100,)])
    run.send(rows(range(100, 5000)))
    with database.server.outage(crash=True):
        run.send(rows(range(5000, 6000)))
        run.wait_for_stderr("retrying")
    run.finish()
    assert database.rows("SELECT n FROM v ORDER BY n") == [(n,) for n in range(6000)]


@contextmanager
def commit_cutter(port: int, delivers: bool) -> Iterator[int]:
    """A proxy that hangs up at the first COMMIT after a COPY, with or without passing it on."""
    has_cut = threading.Event()

    def answer(server: socket.socket, client: socket.socket) -> None:
        with suppress(OSError):
            while data := server.recv(1 << 16):
                client.sendall(data)

    def serve(listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                with client, socket.create_connection(("127.0.0.1", port)) as server:
                    threading.Thread(target=answer, args=(server, client), daemon=True).start()
                    has_copied = False
                    while data := client.recv(1 << 16):
                        has_copied |= b"FROM STDIN" in data
                        if has_copied and b"COMMIT\0" in data and not has_cut.is_set():
                            has_cut.set()
                            client.shutdown(socket.SHUT_RDWR)
                            server.sendall(data if delivers else b"")
                            break
                        server.sendall(data)
                    server.shutdown(socket.SHUT_WR)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener,), daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)
    assert has_cut.is_set()


@pytest.mark.parametrize("delivers", [False, True])
def test_a_commit_with_no_answer_counts_once(
    frun: Runner, database: Database, delivers: bool
) -> None:
    database.execute("CREATE TABLE v (n bigint)")
    with commit_cutter(database.server.port, delivers) as port:
        sink = database.output("v", uri=f"{database.uri}?sslmode=disable&port={port}")
        assert "retrying" in load(frun, APPENDED, sink, [{"n": 1}, {"n": 2}])
    assert database.rows("SELECT n FROM v ORDER BY n") == [(1,), (2,)]


def test_the_state_and_the_database_must_agree(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (n bigint)")
    sink, changes = database.output("v"), [{"n": n} for n in range(9)]
    load(frun, APPENDED, sink, changes[:1], "--state-dir", "state")
    shutil.copytree(frun.folder / "state", frun.folder / "copy")
    load(frun, APPENDED, sink, changes, "--state-dir", "state")
    assert "is an old copy" in load(frun, APPENDED, sink, changes, "--state-dir", "copy", code=1)
    database.execute("UPDATE feldera_run_steps SET step = 1")
    message = load(frun, APPENDED, sink, changes, "--state-dir", "state", code=1)
    assert "another database, or an older copy" in message
    assert database.rows("SELECT count(*) FROM v") == [(9,)]


def test_processes_with_their_own_keys_share_a_table(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (k int, s text, n int, UNIQUE (k, s))")
    source = from_stdin("t", max_batch_size=40)
    spec = {"sql": SUMS, "connectors": [source, database.output("v")]}
    with database.connect() as rival, rival.transaction(force_rollback=True):
        # Both find no table of steps, and then try to make it at the same moment.
        rival.execute("CREATE TABLE feldera_run_steps ()")
        runs = {s: frun.start(spec, "--state-dir", s) for s in ("a", "b")}
        database.await_rows("SELECT count(*) FROM pg_locks WHERE NOT granted", [(2,)])
    keys = [None, *range(100)]
    for change, chosen in ((insert, keys), (insert, keys), (delete, 2 * keys[::2])):
        for s, run in runs.items():
            run.send(json_lines(change(k, s, 1) for k in chosen))
    for run in runs.values():
        assert "retrying" not in run.finish().stderr
    expected = [(k, s, 2) for k in keys[1::2] for s in runs]
    assert database.rows("SELECT k, s, n FROM v ORDER BY k, s") == expected
    assert database.rows("SELECT count(*) FROM feldera_run_steps") == [(2,)]


def test_a_process_without_the_one_row_of_a_view_leaves_it(
    frun: Runner, database: Database
) -> None:
    database.execute("CREATE TABLE v (n bigint)")
    sql = TABLE + "CREATE VIEW v AS SELECT COUNT(*) AS n FROM t HAVING COUNT(*) > 0"
    load(frun, sql, database.output("v"), [insert(1, "", 1)], "--state-dir", "a")
    load(frun, sql, database.output("v"), [], "--state-dir", "b")
    assert database.rows("TABLE v") == [(1,)]


def test_a_second_process_on_the_same_state_is_noticed(frun: Runner, database: Database) -> None:
    database.execute("CREATE TABLE v (n bigint)")
    run = frun.start({"sql": APPENDED, "connectors": [from_stdin("t"), database.output("v")]})
    run.send(json.dumps({"n": 1}) + "\n")
    database.await_rows("TABLE v", [(1,)])
    database.execute("UPDATE feldera_run_steps SET step = step + 1")
    run.send(json.dumps({"n": 2}) + "\n")
    assert "another process" in run.finish(code=1).stderr
    assert database.rows("TABLE v") == [(1,)]
