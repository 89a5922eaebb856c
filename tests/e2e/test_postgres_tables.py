"""postgres_cdc_input for several tables of one database."""

import json
import signal
from typing import Any

import pytest

from support.api import eventually, serve
from support.postgres import Database
from support.runner import Runner
from support.specs import transport

TABLES = ("a", "b", "c")
BOOKS_SQL = (
    "".join(f"CREATE TABLE {name} (id INT NOT NULL PRIMARY KEY, n INT);" for name in TABLES)
    + """CREATE MATERIALIZED VIEW v AS
    SELECT SUM(n) AS total, COUNT(*) AS accounts, MAX(n) AS most
    FROM (SELECT n FROM a UNION ALL SELECT n FROM b UNION ALL SELECT n FROM c)
    HAVING COUNT(*) > 0"""
)
TRANSFER = "UPDATE a SET n = n + 1; UPDATE b SET n = n - 1"


class Books:
    """Three accounts that always add up to 60. No transfer touches the third."""

    def __init__(self, frun: Runner, database: Database) -> None:
        self.frun = frun
        self.database = database
        # With a publication for each, no connector hears of the others' transactions.
        for name, balance in zip(TABLES, (30, 20, 10), strict=True):
            database.execute(f"""CREATE TABLE {name} (id int PRIMARY KEY, n int);
                INSERT INTO {name} VALUES (1, {balance});
                CREATE PUBLICATION {name} FOR TABLE {name}""")
        self.inputs = [{"name": t, **database.changes(t, publication=t)} for t in TABLES]

    @property
    def spec(self) -> dict[str, Any]:
        sink = {"view": "v", "transport": transport("file_output", path="v.out")}
        return {"sql": BOOKS_SQL, "connectors": [*self.inputs, sink]}

    def states(self) -> list[dict[str, int]]:
        """All that the view has held."""
        file = self.frun.folder / "v.out"
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [change["insert"] for change in map(json.loads, lines) if "insert" in change]

    def is_current(self) -> bool:
        ((most,),) = self.database.rows("SELECT n FROM a")
        return self.states()[-1:] == [{"total": 60, "accounts": 3, "most": most}]

    def check_balance(self, first: int = 0) -> None:
        assert {(row["total"], row["accounts"]) for row in self.states()[first:]} == {(60, 3)}


@pytest.fixture
def books(frun: Runner, database: Database) -> Books:
    return Books(frun, database)


@pytest.mark.parametrize("limits", [{}, {"max_batch_size": 1, "max_queued_bytes": 1}])
def test_a_transaction_over_two_tables_is_one_step(
    frun: Runner, books: Books, limits: dict[str, int]
) -> None:
    books.inputs[0].update(limits)
    with books.database.repeating(TRANSFER):
        for end in (signal.SIGTERM, signal.SIGKILL, signal.SIGTERM):
            wanted = len(books.states()) + 20
            run = frun.start(books.spec, "--state-dir", "state")
            eventually(lambda wanted=wanted: len(books.states()) >= wanted)
            result = run.stop(end, code=0 if end == signal.SIGTERM else None)
            assert "pg_drop_replication_slot" not in result.stderr
    frun.start(books.spec, "--state-dir", "state")
    eventually(books.is_current)
    books.database.execute(TRANSFER)
    eventually(books.is_current)
    books.check_balance()


@pytest.mark.parametrize("flags", [(), ("--state-dir", "state")])
def test_once_ends_all_tables_at_one_moment(
    frun: Runner, books: Books, flags: tuple[str, ...]
) -> None:
    with books.database.repeating(TRANSFER):
        for _ in range(3):
            frun.run(books.spec, "--once", *flags)
            books.check_balance()
    frun.run(books.spec, "--once", *flags)
    assert books.is_current()
    books.check_balance()


def test_the_tables_stay_level_through_a_restart_of_the_server(frun: Runner, books: Books) -> None:
    run = frun.start(books.spec, "--state-dir", "state")
    with books.database.repeating(TRANSFER):
        eventually(lambda: len(books.states()) > 5)
    with books.database.server.outage(crash=True):
        run.wait_for_stderr("retrying")
    for _ in range(20):
        books.database.execute(TRANSFER)
    eventually(books.is_current)
    books.check_balance()


def test_a_fault_in_one_table_keeps_its_transaction_from_all(frun: Runner, books: Books) -> None:
    frun.run(books.spec, "--once", "--state-dir", "state")
    books.database.execute("UPDATE a SET n = n + 20; TRUNCATE b")
    assert "was truncated" in frun.run(books.spec, "--state-dir", "state", code=1).stderr
    books.check_balance()


def test_tables_that_start_in_turn_are_level_from_then_on(frun: Runner, books: Books) -> None:
    books.inputs[0]["priority"] = "highest"
    assert "slot" not in frun.run(books.spec, "--once", "--state-dir", "state").stderr
    assert [row["accounts"] for row in books.states()] == [1, 3]
    books.database.execute(f"{TRANSFER}; UPDATE c SET n = n")
    frun.start(books.spec, "--state-dir", "state")
    eventually(books.is_current)
    first = len(books.states())
    with books.database.repeating(TRANSFER):
        eventually(lambda: len(books.states()) > first + 20)
    books.check_balance(first)


def test_a_paused_table_holds_no_other_back(frun: Runner, books: Books) -> None:
    server = serve(frun, BOOKS_SQL, connectors=books.inputs)
    eventually(lambda: server.query("SELECT total FROM v") == [{"total": 60}])
    server.post("tables/b/connectors/b/pause")
    books.database.execute(TRANSFER)
    eventually(lambda: server.query("SELECT total FROM v") == [{"total": 61}])
    server.post("tables/b/connectors/b/start")
    eventually(lambda: server.query("SELECT total FROM v") == [{"total": 60}])


def test_two_tables_cannot_share_a_slot(frun: Runner, books: Books) -> None:
    for source in books.inputs:
        source["transport"]["config"]["slot_name"] = "same"
    assert "both have the `slot_name` same" in frun.run(books.spec, code=1).stderr
    assert books.database.slots() == []
