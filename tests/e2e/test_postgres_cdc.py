"""postgres_cdc_input."""

import json
import shutil
import signal
import time
from typing import Any

import pytest

from support import stateful
from support.api import eventually
from support.postgres import Database, Row
from support.runner import Result, Runner
from support.specs import to_stdout

KEYED = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, n INT, s VARCHAR);"
KEYLESS = "CREATE TABLE t (id INT, n INT, s VARCHAR);"
COPY_VIEW = "CREATE VIEW v AS SELECT * FROM t;"
FULL = "ALTER TABLE t REPLICA IDENTITY FULL"
# Too large for a page, and not to be compressed, so PostgreSQL keeps it out of line.
TOASTED = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i)"


class Mirror:
    """Follows PostgreSQL's table `t` into a file, with state."""

    def __init__(self, frun: Runner, database: Database) -> None:
        self.frun = frun
        self.database = database
        self.sql = KEYED + COPY_VIEW
        self.options: dict[str, Any] = {}
        database.execute("""CREATE TABLE t (id int PRIMARY KEY, n int, s text);
            INSERT INTO t VALUES (1, 10, 'one'), (2, 20, NULL);
            CREATE PUBLICATION changes FOR TABLE t""")

    @property
    def spec(self) -> dict[str, Any]:
        sink = {"view": "v", "transport": {"name": "file_output", "config": {"path": "v.out"}}}
        connectors = [self.database.changes("t", **self.options), sink]
        return {"sql": self.sql, "connectors": connectors, "runtime": {"state_dir": "state"}}

    def catch_up(self, *transactions: str, code: int = 0, fresh: bool = False) -> Result:
        for transaction in transactions:
            self.database.execute(transaction)
        return self.frun.run(self.spec, "--once", *(["--fresh"] if fresh else []), code=code)

    def rows(self) -> list[Row]:
        file = self.frun.folder / "v.out"
        written = file.read_bytes() if file.exists() else b""
        rows = stateful.contents(written[: written.rfind(b"\n") + 1].splitlines())
        return sorted((tuple(json.loads(row).values()) for row in rows.elements()), key=str)

    def is_exact(self) -> bool:
        return self.rows() == sorted(self.database.rows("SELECT id, n, s FROM t"), key=str)


@pytest.fixture
def mirror(frun: Runner, database: Database) -> Mirror:
    return Mirror(frun, database)


@pytest.mark.parametrize(("table", "full"), [(KEYED, False), (KEYED, True), (KEYLESS, True)])
def test_a_snapshot_and_then_changes(mirror: Mirror, table: str, full: bool) -> None:
    mirror.sql = table + COPY_VIEW
    mirror.catch_up(FULL if full else "SELECT", f"INSERT INTO t VALUES (3, 30, {TOASTED})")
    assert mirror.is_exact()
    mirror.catch_up(
        "INSERT INTO t VALUES (4, NULL, ''); UPDATE t SET n = n + 1",
        "BEGIN; DELETE FROM t; ROLLBACK",
        "UPDATE t SET id = 5 WHERE id = 1; DELETE FROM t WHERE id = 2",
        f"INSERT INTO t VALUES (2, 0, {TOASTED}); UPDATE t SET n = NULL WHERE id = 2",
    )
    assert mirror.is_exact()
    assert len(mirror.rows()) == 4


def test_nothing_falls_between_the_snapshot_and_the_changes(mirror: Mirror) -> None:
    mirror.sql = KEYLESS + COPY_VIEW  # A row that came twice would show.
    mirror.database.execute(FULL)
    change = "INSERT INTO t SELECT max(id) + 1 FROM t; UPDATE t SET n = n + 1 WHERE id = 1"
    with mirror.database.repeating(change):
        mirror.catch_up()
    mirror.catch_up()
    assert mirror.is_exact()


def test_a_transaction_is_one_step_however_large(frun: Runner, mirror: Mirror) -> None:
    database = mirror.database
    database.execute("INSERT INTO t SELECT i, 0, repeat('x', 100) FROM generate_series(3, 20000) i")
    source = {**database.changes("t", max_batch_size=10), "max_queued_bytes": 4096}
    view = "CREATE VIEW v AS SELECT COUNT(*) AS n, MAX(s) AS s FROM t HAVING COUNT(*) > 0"
    run = frun.start({"sql": KEYED + view, "connectors": [source, to_stdout("v")]})
    run.wait_for_lines(1)
    database.execute("""DELETE FROM t;
        INSERT INTO t SELECT i, 0, repeat('y', 100) FROM generate_series(1, 30000) i""")
    run.wait_for_stdout("30000")
    changes = [(kind, row["n"]) for change in run.stop().records for kind, row in change.items()]
    assert changes == [("insert", 20000), ("delete", 20000), ("insert", 30000)]


@pytest.mark.parametrize("crash", [False, True])
def test_the_server_restarts_in_mid_stream(frun: Runner, mirror: Mirror, crash: bool) -> None:
    mirror.sql = KEYLESS + COPY_VIEW
    database = mirror.database
    database.execute(FULL)
    run = frun.start(mirror.spec)
    eventually(mirror.is_exact)
    for first in range(100, 5000, 100):
        database.execute(f"INSERT INTO t SELECT generate_series({first}, {first + 99})")
    with database.server.outage(crash):
        run.wait_for_stderr("retrying")
    database.execute("DELETE FROM t WHERE id % 3 = 0")
    eventually(mirror.is_exact)
    run.stop()
    assert mirror.is_exact()


def test_a_crash_during_the_snapshot_leaves_one_slot(frun: Runner, mirror: Mirror) -> None:
    mirror.sql = KEYLESS + COPY_VIEW
    database = mirror.database
    database.execute(FULL)
    with database.connect() as writer, writer.transaction():
        writer.execute("INSERT INTO t VALUES (3, 30, 'the snapshot waits for this')")
        run = frun.start(mirror.spec)
        database.await_lock_wait()
        run.stop(signal.SIGKILL, code=None)
        slots = database.slots()
    assert mirror.rows() == []
    mirror.catch_up("DELETE FROM t WHERE id = 1")
    assert mirror.is_exact()
    assert database.slots() == slots != []


def test_the_slot_lets_go_of_the_log(frun: Runner, mirror: Mirror) -> None:
    database = mirror.database

    def change(statement: str) -> str:
        """Returns a query that tells whether the slot has passed it."""
        ((place,),) = database.rows("SELECT pg_current_wal_lsn()")
        database.execute(statement)
        return f"SELECT confirmed_flush_lsn > '{place}' FROM pg_replication_slots"

    mirror.catch_up()
    has_passed = change("CREATE TABLE other AS SELECT 1")
    mirror.catch_up()
    database.await_rows(has_passed, [(True,)])
    frun.start(mirror.spec)
    database.await_rows(change("INSERT INTO t VALUES (3)"), [(True,)])


def test_a_lost_slot_stops_the_run(mirror: Mirror) -> None:
    mirror.catch_up()
    mirror.database.drop_slots()
    message = mirror.catch_up("DELETE FROM t WHERE id = 1", code=1).stderr
    assert "is gone" in message
    assert "--fresh" in message
    mirror.catch_up(fresh=True)
    assert mirror.is_exact()


def test_an_old_copy_of_the_state_stops_the_run(frun: Runner, mirror: Mirror) -> None:
    mirror.catch_up()
    shutil.copytree(frun.folder / "state", frun.folder / "copy")
    mirror.catch_up("INSERT INTO t VALUES (3)")
    message = frun.run(mirror.spec, "--once", "--state-dir", "copy", code=1).stderr
    assert "has been read further" in message


def test_fresh_state_names_the_old_slot_or_replaces_it(mirror: Mirror) -> None:
    database = mirror.database
    mirror.catch_up()
    (old,) = database.slots()
    database.await_idle_slots()
    mirror.options = {"slot_name": "own"}
    assert f"pg_drop_replication_slot('{old}')" in mirror.catch_up(fresh=True).stderr
    mirror.catch_up("DELETE FROM t WHERE id = 1", fresh=True)
    assert mirror.is_exact()
    assert sorted(database.slots()) == [old, "own"]


def test_a_run_without_state_leaves_no_slot(frun: Runner, mirror: Mirror) -> None:
    spec = {**mirror.spec, "runtime": {}}
    frun.run(spec, "--once")
    assert mirror.is_exact()
    assert mirror.database.slots() == []

    (frun.folder / "v.out").unlink()
    run = frun.start(spec, "--no-state")
    eventually(mirror.is_exact)
    mirror.database.execute("DELETE FROM t WHERE id = 1")
    eventually(mirror.is_exact)
    mirror.database.execute("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots")
    assert "since this run keeps no state" in run.wait(code=1).stderr
    assert mirror.database.slots() == []


def test_a_run_without_state_outlasts_the_servers_time_out(frun: Runner, mirror: Mirror) -> None:
    mirror.database.execute("ALTER DATABASE postgres SET wal_sender_timeout = '200ms'")
    run = frun.start({**mirror.spec, "runtime": {}}, "--no-state")
    eventually(mirror.is_exact)
    mirror.database.execute("DELETE FROM t WHERE id = 1")
    eventually(mirror.is_exact)
    run.popen.send_signal(signal.SIGSTOP)  # As silent as behind a slow output.
    time.sleep(0.6)
    run.popen.send_signal(signal.SIGCONT)
    assert mirror.database.slots() != []
    mirror.database.execute("DELETE FROM t")
    eventually(mirror.is_exact)


def test_truncate(mirror: Mirror) -> None:
    mirror.catch_up("CREATE TABLE other (); ALTER PUBLICATION changes ADD TABLE other")
    result = mirror.catch_up(
        "TRUNCATE other; INSERT INTO other DEFAULT VALUES; DELETE FROM t WHERE id = 2",
        "INSERT INTO t VALUES (3); TRUNCATE t; INSERT INTO t VALUES (4)",
        code=1,
    )
    assert "public.t was truncated" in result.stderr
    assert mirror.rows() == [(1, 10, "one")]
    mirror.options = {"on_truncate": "ignore"}
    mirror.catch_up()
    assert [row[0] for row in mirror.rows()] == [1, 3, 4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("ALTER n TYPE numeric(9, -2)", "has another type"),
        ("ALTER n TYPE bigint USING n * 100", "has another type"),
        ("RENAME n TO m", "has gone"),
    ],
    ids=["scale", "type", "name"],
)
def test_a_changed_column_stops_the_next_run(mirror: Mirror, change: str, message: str) -> None:
    mirror.catch_up("ALTER TABLE t ALTER n TYPE numeric(5)")
    result = mirror.catch_up(f"ALTER TABLE t {change}", code=1)
    assert f'column "n" of public.t {message}' in result.stderr
    assert "on_column_change: ignore" in result.stderr


def test_a_changed_column_stops_a_live_run(frun: Runner, mirror: Mirror) -> None:
    mirror.database.execute("ALTER TABLE t DROP n")
    run = frun.start(mirror.spec)
    eventually(lambda: len(mirror.rows()) == 2)
    mirror.database.execute("ALTER TABLE t ADD n int DEFAULT 7; INSERT INTO t VALUES (3)")
    assert 'column "n" of public.t has been added' in run.wait(code=1).stderr
    assert len(mirror.rows()) == 2


def test_a_raised_limit_changes_nothing(mirror: Mirror) -> None:
    mirror.catch_up("ALTER TABLE t ALTER n TYPE numeric(5), ALTER s TYPE varchar(5)")
    result = mirror.catch_up(
        "ALTER TABLE t ALTER n TYPE numeric(9), ALTER s TYPE varchar(9); UPDATE t SET n = 123456",
        "ALTER TABLE t ALTER n TYPE numeric, ALTER s TYPE text, ADD m int; UPDATE t SET n = id",
    )
    assert mirror.is_exact()
    assert "warning" not in result.stderr


def test_columns_come_and_go(mirror: Mirror) -> None:
    mirror.options = {"on_column_change": "ignore"}
    mirror.catch_up()
    result = mirror.catch_up("""INSERT INTO t VALUES (3, 30, 'three');
        ALTER TABLE t ADD extra int, DROP n; INSERT INTO t VALUES (4, 'four', 0);
        ALTER TABLE t ADD n bigint; INSERT INTO t VALUES (5, 'five', 0, 50)""")
    assert mirror.rows()[2:] == [(3, 30, "three"), (4, None, "four"), (5, 50, "five")]
    assert 'column "n" of public.t has gone' in result.stderr
    assert 'column "n" of public.t has been added' in result.stderr
    assert "warning" not in mirror.catch_up("DELETE FROM t WHERE id = 5").stderr


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        (KEYED, "ALTER TABLE t RENAME id TO k", 'no column "id", which table "t" needs'),
        (KEYLESS, "ALTER TABLE t DROP n", "so deletes would not match"),
        (KEYLESS, "ALTER TABLE t REPLICA IDENTITY DEFAULT", "does not log the old value"),
        (
            KEYED,
            f"""ALTER TABLE t REPLICA IDENTITY DEFAULT; UPDATE t SET s = {TOASTED};
            UPDATE t SET id = -id""",
            'has not logged its large value in column "s"',
        ),
        (
            KEYED,
            """DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY);
            ALTER PUBLICATION changes ADD TABLE t""",
            "another table has taken the place of public.t",
        ),
        (KEYED, "ALTER PUBLICATION changes DROP TABLE t", "does not have public.t"),
    ],
    ids=["key", "column", "identity", "toast", "table", "publication"],
)
def test_a_change_that_cannot_be_followed_stops_the_run(
    mirror: Mirror, table: str, change: str, message: str
) -> None:
    mirror.sql = table + COPY_VIEW
    mirror.catch_up(FULL)
    before = mirror.rows()
    assert message in mirror.catch_up(change + "; DELETE FROM t", code=1).stderr
    assert mirror.rows() == before


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (KEYLESS, {}, "ALTER TABLE public.t REPLICA IDENTITY FULL"),
        (KEYED, {"publication": "other"}, 'CREATE PUBLICATION "other" FOR TABLE public.t'),
        (KEYED, {"source_table": "public.T"}, 'PostgreSQL has no table "public.T"'),
    ],
    ids=["identity", "publication", "table"],
)
def test_a_bad_setup_is_found_before_anything_is_made(
    frun: Runner, mirror: Mirror, table: str, options: dict[str, str], message: str
) -> None:
    mirror.sql, mirror.options = table + COPY_VIEW, options
    assert message in mirror.catch_up(code=1).stderr
    assert mirror.database.slots() == []
    assert not (frun.folder / "v.out").exists()


def test_the_snapshot_has_what_the_publication_sends(mirror: Mirror) -> None:
    mirror.catch_up("ALTER PUBLICATION changes SET TABLE t (id, n) WHERE (id > 1)")
    assert mirror.rows() == [(2, 20, None)]
    mirror.catch_up("UPDATE t SET id = 3 WHERE id = 1; UPDATE t SET id = 0 WHERE id = 2")
    assert mirror.rows() == [(3, 10, None)]


def test_no_row_of_a_snapshot_is_late(mirror: Mirror) -> None:
    mirror.sql = KEYED.replace("n INT", "n INT LATENESS 5") + COPY_VIEW
    mirror.catch_up("INSERT INTO t SELECT i, 100 - i FROM generate_series(3, 99) i")
    assert mirror.is_exact()


def test_a_partitioned_table(mirror: Mirror) -> None:
    mirror.sql = KEYLESS + COPY_VIEW
    setup = f"""DROP TABLE t; CREATE TABLE t (id int, n int, s text) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE TABLE high (s text, n int, id int); ALTER TABLE t ATTACH PARTITION high DEFAULT;
        INSERT INTO t VALUES (1, 1, 'a'), (11, 2, 'b'); {FULL};
        ALTER TABLE low REPLICA IDENTITY FULL; ALTER PUBLICATION changes ADD TABLE t"""
    assert "its partition high has not" in mirror.catch_up(setup, code=1).stderr
    message = mirror.catch_up("ALTER TABLE high REPLICA IDENTITY FULL", code=1).stderr
    assert "publish_via_partition_root" in message
    mirror.catch_up("ALTER PUBLICATION changes SET (publish_via_partition_root = true)")
    mirror.catch_up("UPDATE t SET id = 12 - id; UPDATE t SET n = n + 1")
    assert mirror.rows() == [(1, 3, "b"), (11, 2, "a")]


def test_an_append_only_table_rejects_other_changes(frun: Runner, mirror: Mirror) -> None:
    mirror.sql = KEYLESS.replace(";", " WITH ('append_only' = 'true');") + COPY_VIEW
    mirror.catch_up()
    mirror.catch_up("UPDATE t SET n = 0 WHERE id = 1; DELETE FROM t WHERE id = 2", code=3)
    assert len(mirror.rows()) == 2
    update, delete = (reject["reason"] for reject in frun.rejects())
    assert "takes no updates" in update
    assert "takes no deletes" in delete


def test_soft_deletes(mirror: Mirror) -> None:
    mirror.sql = f"""CREATE TABLE t (id INT, n INT,
        gone BOOLEAN DEFAULT CAST(CONNECTOR_METADATA()['is_delete'] AS BOOLEAN)); {COPY_VIEW}"""
    mirror.options = {"soft_delete": True}
    assert "warning" not in mirror.catch_up(FULL).stderr
    mirror.catch_up("UPDATE t SET n = 11 WHERE id = 1; DELETE FROM t WHERE id = 2")
    assert [row[:2] for row in mirror.rows() if row[2]] == [(1, 10), (2, 20)]
    assert [row[:2] for row in mirror.rows() if not row[2]] == [(1, 10), (1, 11), (2, 20)]
