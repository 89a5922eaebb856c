"""What a step takes, and the order in which its changes come out."""

import fcntl
import os
import random
import select
import subprocess

import pytest

from support.specs import from_file, from_stdin, json_lines, to_stdout

TABLE = "CREATE TABLE t (k INT, v INT);"
SUMS = "CREATE VIEW v AS SELECT SUM(v) AS total, k FROM t GROUP BY k;"


def spec_of(sql, source=None):
    return {"sql": sql, "connectors": [source or from_file("t", "t.json"), to_stdout("v")]}


def test_the_first_step_runs_without_input(frun):
    process = frun.start(
        spec_of(TABLE + "CREATE VIEW v AS SELECT COUNT(*) AS n FROM t", from_stdin("t"))
    )
    assert process.wait_for_lines(1) == ['{"insert":{"n":0}}']
    process.send('{"k": 1}\n')
    assert process.finish().lines[1:] == ['{"delete":{"n":0}}', '{"insert":{"n":1}}']


@pytest.mark.parametrize("workers", ["1", "3"])
def test_a_filtered_view_keeps_the_order_of_its_input(frun, workers):
    keys = random.Random(1).sample(range(10**6), 200_000)
    frun.write("t.json", json_lines({"insert": {"k": k, "v": 1}} for k in keys))
    spec = spec_of(
        TABLE
        + SUMS.replace("VIEW v", "VIEW sums")
        + "CREATE VIEW v AS SELECT k FROM t WHERE k % 3 = 0"
    )
    spec["connectors"].append({"view": "sums", "transport": {"name": "null_output"}})
    result = frun.run(spec, "--once", "--workers", workers)
    assert [record["insert"]["k"] for record in result.records] == [k for k in keys if k % 3 == 0]


def test_a_small_step_is_sorted_by_key_with_deletes_first(frun):
    frun.write(
        "t.json", json_lines({"k": k, "v": v} for k, v in [(2, 9), (1, 20), (2, -5), (1, 1)])
    )
    result = frun.run(spec_of(TABLE + SUMS, from_file("t", "t.json", max_batch_size=2)), "--once")
    assert [(kind, row["k"], row["total"]) for r in result.records for kind, row in r.items()] == [
        ("insert", 1, 20),
        ("insert", 2, 9),
        ("delete", 1, 20),
        ("insert", 1, 21),
        ("delete", 2, 9),
        ("insert", 2, 4),
    ]


def test_a_large_step_lists_its_deletes_and_then_its_inserts(frun):
    keys = 5000
    frun.write("t.json", json_lines({"k": i % keys, "v": 1} for i in range(2 * keys)))
    spec = spec_of(TABLE + SUMS, from_file("t", "t.json", max_batch_size=keys))
    kinds = [next(iter(record)) for record in frun.run(spec, "--once").records]
    assert kinds == ["insert"] * keys + ["delete"] * keys + ["insert"] * keys


def test_the_same_files_give_the_same_bytes(frun):
    rng = random.Random(2)
    frun.write(
        "t.json", json_lines({"k": rng.randrange(20_000), "v": i % 7} for i in range(150_000))
    )
    frun.write("u.json", json_lines({"k": k, "w": k % 5} for k in range(15_000)))
    spec = spec_of(
        TABLE + "CREATE TABLE u (k INT, w INT);"
        "CREATE VIEW v AS SELECT t.k, w, SUM(v) FROM t LEFT JOIN u ON t.k = u.k GROUP BY t.k, w",
        from_file("t", "t.json", max_queued_bytes=1_500_000),
    )
    spec["connectors"].append(from_file("u", "u.json", max_queued_bytes=200_000))
    outputs = {frun.run(spec, "--once", "--workers", "3").output for _ in range(3)}
    assert len(outputs) == 1
    assert b'"delete"' in outputs.pop()


def test_steps_over_a_file_grow_while_they_replace_their_results(frun):
    rows = 200_000
    frun.write("t.csv", "".join(f"{k},{k % 7},{'x' * 200}\n" for k in range(rows)))
    sql = """CREATE TABLE t (k INT, v INT, padding VARCHAR);
        CREATE VIEW v AS SELECT COUNT(*) AS n, MAX(k) AS k, MIN(total) AS total
        FROM (SELECT k, SUM(v) OVER () AS total FROM t)"""

    def versions(**limits):
        spec = spec_of(sql, from_file("t", "t.csv", **limits))
        records = frun.run(spec, "--once", "--workers", "1").records
        return [record["insert"] for record in records if "insert" in record]

    grown, limited = versions(), versions(max_queued_bytes=8 << 20)
    assert len(limited) == 10
    assert len(grown) <= 6
    assert grown == versions()
    assert grown[-1]["n"] == rows
    for row in grown:
        assert (row["k"], row["total"]) == (row["n"] - 1, sum(k % 7 for k in range(row["n"])))


def test_a_long_first_record_shows_that_a_file_holds_plain_objects(frun):
    rows = [{"text": "x" * 3_000_000}, {"text": "y"}]
    frun.write("t.json", json_lines(rows))
    sql = "CREATE TABLE t (text VARCHAR); CREATE VIEW v AS SELECT * FROM t"
    spec = spec_of(sql)
    spec["connectors"][1]["format"] = {"name": "json", "config": {"update_format": "raw"}}
    assert frun.run(spec, "--once").records == rows


def test_a_stalled_sink_stalls_the_source(frun):
    spec = spec_of(
        TABLE + "CREATE VIEW v AS SELECT * FROM t", from_stdin("t", max_queued_bytes=100_000)
    )
    spec["connectors"][1]["max_queued_bytes"] = 100_000
    unread, stdout = os.pipe()
    process = frun.start(spec, stdout=stdout, stdin=subprocess.PIPE)
    os.close(stdout)
    stdin = process.popen.stdin.fileno()
    fcntl.fcntl(stdin, fcntl.F_SETFL, os.O_NONBLOCK)
    block = b'{"k":1,"v":2}\n' * 256
    blocks = 0
    while select.select([], [stdin], [], 2)[1]:
        os.write(stdin, block)
        blocks += 1
        assert blocks * len(block) < 20_000_000, "the queues are not bounded"
    process.popen.stdin.close()
    with os.fdopen(unread, "rb") as output:
        assert output.read() == b'{"insert":{"k":1,"v":2}}\n' * 256 * blocks
    process.wait()
