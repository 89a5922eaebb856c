"""kinetica_input, against the stand-in."""

import json
import queue
import signal
from collections.abc import Iterable
from typing import Any

import gpudb
import pytest

from support.kinetica import Kinetica
from support.runner import TIMEOUT_SECS, Process, Runner
from support.specs import COPY_SQL, STDOUT, Transport, inserted, transport

GET = "/get/records"
KEYED = "CREATE TABLE t (k INT NOT NULL PRIMARY KEY, s VARCHAR); CREATE VIEW v AS SELECT * FROM t;"


def spec(source: Transport, sql: str = COPY_SQL, sink: Transport = STDOUT) -> dict[str, Any]:
    connectors = [{"table": "t", "transport": source}, {"view": "v", "transport": sink}]
    return {"name": "reader", "sql": sql, "connectors": connectors}


def create(kinetica: Kinetica, numbers: Iterable[int]) -> None:
    kinetica.create("numbers", [["N", "long"]], zip(numbers))


def add(kinetica: Kinetica, numbers: Iterable[int]) -> None:
    kinetica.insert("numbers", zip(numbers))


def assert_gives(process: Process, kinetica: Kinetica) -> str:
    """It gives the table's rows, and no more before a last one. Returns its messages."""
    process.wait_for_lines(len(kinetica.rows("numbers")))
    add(kinetica, [-1])
    process.wait_for_stdout('"n":-1}')
    result = process.stop()
    assert sorted(inserted(result.lines)) == sorted(n for (n,) in kinetica.rows("numbers"))
    assert not kinetica.monitors
    assert list(kinetica.tables) == ["ki_home.numbers"]
    return result.stderr


def test_the_vendors_monitor_works_with_the_stand_in(
    kinetica: Kinetica, monkeypatch: pytest.MonkeyPatch
) -> None:
    create(kinetica, [])
    monitors = gpudb.GPUdbTableMonitor
    # That check listens for its connection only after making it, so on loopback it may never end.
    monkeypatch.setattr(monitors.Client, "_Client__zmq_check_connection", lambda *_: True)
    received: queue.Queue[dict[str, Any]] = queue.Queue()
    callback = monitors.Callback(
        monitors.Callback.Type.INSERT_DECODED,
        received.put,
        event_options=monitors.Callback.InsertDecodedOptions(),
    )
    options = monitors.Options({"monitor_port": kinetica.monitor_port})
    monitor = monitors.Client(kinetica.client(), "numbers", [callback], options)
    monitor.start_monitor()
    try:
        kinetica.wait_for_subscriber()
        add(kinetica, [1, 2])
        assert [received.get(timeout=TIMEOUT_SECS) for _ in range(2)] == [{"N": 1}, {"N": 2}]
    finally:
        monitor.stop_monitor()


def test_it_reads_and_follows_what_the_vendors_client_writes(
    frun: Runner, kinetica: Kinetica
) -> None:
    uuid = "123e4567-e89b-12d3-a456-426655440000"
    # The Kinetica type, a value, the SQL type, and the output.
    columns = [
        ("int", -(2**31), "INT", -(2**31)),
        ("int boolean", 1, "BOOLEAN", True),
        ("long", 2**63 - 1, "BIGINT", 2**63 - 1),
        ("long timestamp", -1, "TIMESTAMP", "1969-12-31 23:59:59.999"),
        ("long timestamp", 5, "BIGINT", 5),
        ("long", 1000, "TIMESTAMP", "1970-01-01 00:00:01"),
        ("int boolean", 1, "INT", 1),
        ("string json", "{}", "VARCHAR", "{}"),
        ("float", 0.1, "REAL", 0.1),
        ("double", float("-inf"), "DOUBLE", "-inf"),
        ("string", 'é\n"};\\', "VARCHAR", 'é\n"};\\'),
        ("string decimal", "12.5000", "DECIMAL(19, 4)", 12.5),
        ("string ulong", str(2**64 - 1), "BIGINT UNSIGNED", 2**64 - 1),
        ("string date", "2024-02-25", "DATE", "2024-02-25"),
        ("string time", "01:02:03.004", "TIME", "01:02:03.004"),
        ("string datetime", "2024-02-25 01:02:03.004", "TIMESTAMP", "2024-02-25 01:02:03.004"),
        ("string uuid", uuid, "UUID", uuid),
        ("string json", '{\n"a": [1]\n}', "VARIANT", {"a": [1]}),
        ("string array(int)", "[1,2]", "INT ARRAY", [1, 2]),
        ("bytes", b"\0\xff", "VARBINARY", [0, 255]),
    ]
    theirs = [[f"C{i}", *column[0].split(), "nullable"] for i, column in enumerate(columns)]
    table = gpudb.GPUdbTable(theirs, "all", db=kinetica.client())
    table.insert_records([[column[1] for column in columns]])
    declared = ", ".join(f"c{i} {column[2]}" for i, column in enumerate(columns))
    sql = f"CREATE TABLE t ({declared}); CREATE VIEW v AS SELECT * FROM t;"
    process = frun.start(spec(kinetica.input("all", monitor_url=kinetica.monitor_url + "/"), sql))
    process.wait_for_lines(1)
    table.insert_records([[None] * len(columns), [0] + [column[1] for column in columns[1:]]])
    process.wait_for_lines(3)
    expected = [column[3] for column in columns]
    assert [list(record["insert"].values()) for record in process.stop().records] == [
        expected,
        [None] * len(columns),
        [0, *expected[1:]],
    ]


def test_a_value_that_does_not_fit_costs_only_its_row(frun: Runner, kinetica: Kinetica) -> None:
    values = ["1", '2}\n{"n":3', '4,"other":5', "6"]
    kinetica.create("odd", [["n", "string", "json"]], zip(values))
    result = frun.run(spec(kinetica.input("odd")), "--once", code=3)
    assert sorted(inserted(result.lines)) == [1, 6]
    assert sorted(json.loads(reject["record"])["n"] for reject in frun.rejects()) == values[1:3]


def test_pages_show_one_moment_of_a_table_that_is_written(frun: Runner, kinetica: Kinetica) -> None:
    kinetica.page_size = 7
    create(kinetica, [*range(50), 5, 5])
    kinetica.after[GET].extend([lambda: None, lambda: add(kinetica, range(100, 150))])
    result = frun.run(spec(kinetica.input("numbers")), "--once")
    assert sorted(inserted(result.lines)) == sorted([*range(50), 5, 5])
    assert list(kinetica.tables) == ["ki_home.numbers"]
    assert not kinetica.sent("/create/tablemonitor")


@pytest.mark.parametrize("page_size", [3, 1000])
def test_rows_at_the_seam_come_once_and_equal_ones_all_count(
    frun: Runner, kinetica: Kinetica, page_size: int
) -> None:
    kinetica.page_size = page_size
    create(kinetica, [1, 2, 3, 3])
    kinetica.before["/create/tablemonitor"].append(lambda: add(kinetica, [10, 1]))
    kinetica.before[GET].append(lambda: add(kinetica, [11, 2]))
    kinetica.after[GET].append(lambda: add(kinetica, [12, 3, 11]))
    process = frun.start(spec(kinetica.input("numbers")))
    process.wait_for_stdout('"n":12}')
    add(kinetica, [13, 1, 13])
    assert_gives(process, kinetica)
    assert len(kinetica.rows("numbers")) == 15


def test_a_primary_key_makes_an_insert_an_update(frun: Runner, kinetica: Kinetica) -> None:
    kinetica.create("keyed", [["k", "int", "primary_key"], ["s", "string"]], [(1, "a")])
    kinetica.before[GET].append(lambda: kinetica.insert("keyed", [(2, "x")]))
    pipeline = spec(kinetica.input("keyed"), KEYED)
    process = frun.start(pipeline)
    process.wait_for_lines(2)
    kinetica.insert("keyed", [(1, "b")])
    assert process.wait_for_lines(4)[2:] == [
        '{"delete":{"k":1,"s":"a"}}',
        '{"insert":{"k":1,"s":"b"}}',
    ]
    assert len(process.stop().lines) == 4

    kinetica.insert("keyed", [(1, "a")])
    result = frun.run(pipeline, "--once", "--state-dir", ".feldera-run/reader")
    assert result.lines == ['{"delete":{"k":1,"s":"b"}}', '{"insert":{"k":1,"s":"a"}}']


def test_it_catches_up_after_restarts_of_the_server(frun: Runner, kinetica: Kinetica) -> None:
    def restart() -> None:
        kinetica.stop()
        add(kinetica, [7, 100 + len(kinetica.rows("numbers"))])
        kinetica.start()

    kinetica.page_size = 8
    create(kinetica, range(30))
    kinetica.after[GET].extend([lambda: None, lambda: None, restart])
    process = frun.start(spec(kinetica.input("numbers")))
    process.wait_for_lines(32)
    add(kinetica, [50])
    process.wait_for_lines(33)
    kinetica.monitors.clear()
    restart()
    assert "retrying" in assert_gives(process, kinetica)


def test_each_row_counts_once_through_kills(frun: Runner, kinetica: Kinetica) -> None:
    kinetica.page_size = 500
    create(kinetica, [*range(2000), 0])
    sql = """CREATE TABLE t (n BIGINT);
        CREATE VIEW v AS SELECT COUNT(*) AS n, SUM(n) AS total FROM t;"""
    pipeline = spec(kinetica.input("numbers"), sql)

    def wait_for_totals() -> str:
        numbers = [n for (n,) in kinetica.rows("numbers")]
        line = f'{{"insert":{{"n":{len(numbers)},"total":{sum(numbers)}}}}}'
        process.wait_for_stdout(line)
        return line

    def kill_after_two_pages() -> None:
        process.wait_for_stdout('"n":1000,')
        process.popen.kill()

    kinetica.before[GET].extend([lambda: None] * 3 + [kill_after_two_pages])
    process = frun.start(pipeline)
    process.wait(code=-signal.SIGKILL)
    for round_ in range(1, 4):
        add(kinetica, [0, 10_000 * round_])
        process = frun.start(pipeline)
        wait_for_totals()
        for n in range(1, 40):
            add(kinetica, [10_000 * round_ + n])
        process.stop(signal.SIGKILL, code=-signal.SIGKILL)
    process = frun.start(pipeline)
    add(kinetica, [-1])
    last = wait_for_totals()
    assert process.stop().lines[-1] == last
    assert not kinetica.monitors


def test_state_lets_each_run_take_only_new_rows(frun: Runner, kinetica: Kinetica) -> None:
    create(kinetica, [1, 2, 2])
    pipeline = spec(kinetica.input("numbers"))

    def catch_up(code: int = 0) -> tuple[list[int], str]:
        result = frun.run(pipeline, "--once", "--state-dir", "state", code=code)
        return sorted(inserted(result.lines)), result.stderr

    assert catch_up()[0] == [1, 2, 2]
    kinetica.table("numbers").delete(lambda row: row["N"] == 1)
    add(kinetica, [2, 3])
    numbers, messages = catch_up()
    assert numbers == [2, 3]
    assert "has lost 1 of the rows" in messages
    add(kinetica, [1])
    assert catch_up()[0] == [1]

    kinetica.create("numbers", [["N", "long"], ["more", "int"]], [(2, 0)])
    assert "have changed from N|long to N|long,more|int" in catch_up(code=1)[1]


def test_state_does_not_grow_with_updates(frun: Runner, kinetica: Kinetica) -> None:
    kinetica.create("keyed", [["k", "int", "primary_key"], ["s", "string"]])
    sql = "CREATE TABLE t (k INT); CREATE VIEW v AS SELECT COUNT(*) AS n FROM t;"
    pipeline = spec(kinetica.input("keyed"), sql)
    sizes = []
    for version in range(1, 9):
        kinetica.insert("keyed", ((k, str(version)) for k in range(5000)))
        result = frun.run(pipeline, "--once", "--state-dir", "state")
        sizes.append(max(file.stat().st_size for file in frun.folder.glob("state/checkpoint-*")))
    assert inserted(result.lines[-1:]) == [40_000]
    assert max(sizes) < 5 * sizes[0]
    assert frun.run(pipeline, "--once", "--state-dir", "state").lines == []


@pytest.mark.parametrize("fault", ["overflow", "bad record"])
def test_a_monitor_that_may_have_lost_rows_is_replaced(
    frun: Runner, kinetica: Kinetica, fault: str
) -> None:
    def disturb() -> None:
        kinetica.publish("numbers", [b"\2\2"] if fault == "bad record" else [])
        for n in range(10, 110 if fault == "overflow" else 12):
            add(kinetica, [n])

    create(kinetica, [1])
    kinetica.after[GET].append(disturb)
    process = frun.start(spec(kinetica.input("numbers", monitor_queue_messages=4)))
    process.wait_for_stderr("has outrun" if fault == "overflow" else "does not fit the table")
    assert_gives(process, kinetica)


def test_follow_gives_only_new_rows_and_tells_of_a_gap(frun: Runner, kinetica: Kinetica) -> None:
    create(kinetica, [1])
    process = frun.start(spec(kinetica.input("numbers", mode="follow")))
    kinetica.wait_for_subscriber()
    add(kinetica, [1, 2])
    process.wait_for_lines(2)
    kinetica.stop()
    kinetica.start()
    process.wait_for_stderr("are missed")
    kinetica.wait_for_subscriber()
    add(kinetica, [3])
    process.wait_for_lines(3)
    assert inserted(process.stop().lines) == [1, 2, 3]
    assert not kinetica.sent(GET)


def test_permanent_faults_come_before_any_output(frun: Runner, kinetica: Kinetica) -> None:
    output = frun.write("out.json", "kept")
    pipeline = spec(kinetica.input("numbers"), sink=transport("file_output", path="out.json"))
    assert "Kinetica has no table numbers" in frun.run(pipeline, code=1).stderr
    kinetica.credentials = ("ada", "hunter22")
    assert "access denied" in frun.run(pipeline, code=1).stderr
    assert output.read_text() == "kept"


def test_it_stops_while_the_monitor_cannot_be_reached(frun: Runner, kinetica: Kinetica) -> None:
    create(kinetica, [1])
    not_zeromq = f"tcp://127.0.0.1:{kinetica.port}"
    process = frun.start(
        spec(kinetica.input("numbers", monitor_url=not_zeromq, stall_timeout_secs=1))
    )
    process.wait_for_stderr(f"cannot connect to the table monitor at {not_zeromq}")
    assert process.stop().lines == []


@pytest.mark.parametrize("url", ["127.0.0.1:9002", "tcp://127.0.0.1", "tcp://127.0.0.1:99999"])
def test_a_bad_monitor_url_is_refused(frun: Runner, kinetica: Kinetica, url: str) -> None:
    path = frun.spec(spec(kinetica.input("numbers", monitor_url=url)))
    assert "tcp://HOST:PORT" in frun.command("check", path, code=2).stderr
