"""LATENESS, the clock and max_memory, as a run with connectors shows them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support.specs import STDIN, copy_spec, from_file, from_stdin, json_lines, to_stdout, transport

TENS = """
CREATE TABLE t (n BIGINT LATENESS 5);
CREATE VIEW v WITH ('emit_final' = 'ten') AS SELECT n / 10 AS ten, COUNT(*) AS c FROM t GROUP BY 1;
"""
TENS_OF_A_VIEW = """
CREATE TABLE t (n BIGINT);
CREATE LOCAL VIEW u AS SELECT n FROM t;
LATENESS u.n 5;
CREATE VIEW v WITH ('emit_final' = 'ten') AS SELECT n / 10 AS ten, COUNT(*) AS c FROM u GROUP BY 1;
"""


def numbers(*values):
    return json_lines({"n": n} for n in values)


def finals(lines):
    return [tuple(json.loads(line)["insert"].values()) for line in lines]


def test_a_late_record_is_rejected_whole_with_its_place(frun):
    frun.write("t.json", numbers(20, 15) + '{"n": 14, "other": "kept"}\n' + numbers(21))
    result = frun.run(
        {"sql": TENS, "connectors": [from_file("t", "t.json"), to_stdout("v")]}, "--once", code=3
    )
    assert finals(result.lines) == [(1, 1), (2, 2)]
    [reject] = frun.rejects()
    assert reject["position"].endswith("t.json:3")
    assert reject["record"] == '{"n": 14, "other": "kept"}'
    assert reject["reason"] == "the row is late: n is 14, and LATENESS 5 allows nothing before 15"


def test_a_backfill_makes_no_row_of_its_neighbour_late(frun):
    frun.write("new.json", numbers(*range(1000, 1100)))
    frun.write("old.json", numbers(*range(100)))
    inputs = [from_file("t", name, max_batch_size=3) for name in ["new.json", "old.json"]]
    result = frun.run({"sql": TENS, "connectors": [*inputs, to_stdout("v")]}, "--once")
    assert finals(result.lines) == [(ten, 10) for ten in [*range(10), *range(100, 110)]]


def test_a_signal_does_not_make_open_windows_final(frun):
    process = frun.start(copy_spec(STDIN, sql=TENS))
    process.send(numbers(1, 15))
    process.wait_for_lines(1)
    assert finals(process.stop().lines) == [(0, 1)]


def test_the_waterline_stops_waiting_for_an_idle_input(frun):
    frun.write("quiet.json", "")
    followed = {"table": "t", "transport": transport("file_input", path="quiet.json", follow=True)}
    spec = {
        "sql": TENS,
        "connectors": [followed, from_stdin("t"), to_stdout("v")],
        "runtime": {"idle_timeout": "200ms"},
    }
    process = frun.start(spec)
    process.send(numbers(1, 15))
    assert finals(process.wait_for_lines(1)) == [(0, 1)]
    process.stop()


@pytest.mark.parametrize("sql", [TENS, TENS_OF_A_VIEW], ids=["table", "view"])
def test_each_kafka_partition_has_its_own_order(frun, kafka, sql):
    topic = kafka.create_topic(partitions=3)
    producer = kafka.producer()
    for partition, first in [(0, 1000), (2, 0)]:
        for n in range(first, first + 100):
            producer.produce(topic, numbers(n), partition=partition)
    producer.flush()
    source = transport(
        "kafka_input", topic=topic, start_from="earliest", **{"bootstrap.servers": kafka.address}
    )
    spec = {**copy_spec(source, sql=sql), "runtime": {"idle_timeout": "300ms"}}
    spec["connectors"][0]["max_batch_size"] = 7
    spec["connectors"][0]["format"]["config"] = {"update_format": "raw"}
    expected = [(ten, 10) for ten in [*range(10), *range(100, 110)]]
    assert finals(frun.run(spec, "--once").lines) == expected
    process = frun.start(spec)
    assert finals(process.wait_for_lines(19)) == expected[:19]
    process.stop()
    assert frun.rejects() == []


def test_a_row_leaves_a_temporal_filter_with_no_more_input(frun):
    sql = "CREATE TABLE t (ts TIMESTAMP); CREATE VIEW v AS SELECT ts FROM t WHERE ts <= NOW();"
    spec = {**copy_spec(STDIN, sql=sql), "runtime": {"clock_timezone_offset": "+05:30"}}
    process = frun.start(spec)
    due = datetime.now(UTC) + timedelta(milliseconds=700)
    process.send(json_lines([{"ts": f"{due + timedelta(hours=5, minutes=30):%F %T.%f}"}]))
    process.wait_for_lines(1)
    assert datetime.now(UTC) >= due
    process.finish()


def test_max_memory_ends_the_run(frun):
    source = transport("datagen", plan=[{"limit": 1 << 40}])
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT DISTINCT n FROM t;"
    connectors = [{"table": "t", "transport": source}, {"view": "v", "transport": "null_output"}]
    result = frun.run(
        {"sql": sql, "connectors": connectors, "runtime": {"max_memory": "100MiB"}},
        "--once",
        code=1,
    )
    assert "max_memory is 100.0 MiB" in result.stderr


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE TABLE u (s VARCHAR LATENESS 1)", "LATENESS needs a number, a date or a time"),
        ("CREATE TABLE u (d DATE LATENESS 1)", "must be an interval"),
        ("CREATE TABLE u (n INT LATENESS -1)", "cannot be NULL or negative"),
        ("CREATE TABLE u (d TIMESTAMP DEFAULT NOW())", "cannot use NOW()"),
        ("LATENESS t.n 1", 'there is no view "t"'),
        ("CREATE VIEW v WITH ('emit_final' = 'n') AS SELECT n FROM t", "has no waterline"),
        ("CREATE VIEW v WITH ('emit_final' = 'm') AS SELECT n FROM t", 'has no column "m"'),
        (
            "CREATE VIEW v AS SELECT * FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(n), INTERVAL 1 DAY))",
            "of type TIMESTAMP",
        ),
        (
            "CREATE VIEW v AS SELECT * FROM TABLE(HOP(TABLE t, DESCRIPTOR(ts), INTERVAL 1 DAY))",
            "SIZE is missing",
        ),
        (
            "CREATE VIEW v AS SELECT * FROM "
            "TABLE(SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL 1 MONTH))",
            "days or smaller",
        ),
        (
            "CREATE VIEW v AS SELECT * FROM "
            "TABLE(HOP(TABLE t, DESCRIPTOR(ts), INTERVAL 1 SECOND, INTERVAL 2 DAYS))",
            "100,000 windows",
        ),
        (
            "CREATE VIEW v AS SELECT 1 FROM t ASOF JOIN t u "
            "MATCH_CONDITION t.ts = u.ts ON t.n = u.n",
            "must compare",
        ),
        (
            "CREATE VIEW v AS SELECT 1 FROM t ASOF JOIN t u "
            "MATCH_CONDITION t.ts > u.ts ON t.n < u.n",
            "only equalities",
        ),
    ],
)
def test_check_names_the_fault(frun, sql, message):
    spec = frun.write("p.sql", f"CREATE TABLE t (n INT, ts TIMESTAMP);\n{sql};")
    errors = frun.command("check", spec, code=2).stderr
    assert "p.sql:2:" in errors
    assert message in errors
