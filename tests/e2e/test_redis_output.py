"""redis_output, against a real Redis."""

import itertools
import json
import random
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from support.api import eventually, serve
from support.broker import refusing_port
from support.redis_server import RedisServer
from support.runner import TIMEOUT_SECS, Result, Runner
from support.specs import STDIN, Transport, copy_spec, json_lines, rows, transport
from support.web import Certificate, WebServer

COUNTS_SQL = (
    "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT n, COUNT(*) AS c FROM t GROUP BY n;"
)


@pytest.fixture
def redis(
    tmp_path_factory: pytest.TempPathFactory, certificate: Certificate
) -> Iterator[RedisServer]:
    with RedisServer(tmp_path_factory.mktemp("redis"), certificate) as server:
        yield server


def keyed_spec(sink: Transport, columns: str, key: list[str], **config: Any) -> dict[str, Any]:
    spec = copy_spec(STDIN, sink, f"CREATE TABLE t ({columns}); CREATE VIEW v AS SELECT * FROM t;")
    spec["connectors"][1]["format"]["config"] = {"key_fields": key, **config}
    return spec


def count_one(frun: Runner, sink: Transport, *flags: str, **options: Any) -> Result:
    return frun.run(copy_spec(STDIN, sink, COUNTS_SQL), *flags, stdin=rows([7]), **options)


def counts(redis: RedisServer) -> dict[int, int]:
    return {int(key): json.loads(value)["c"] for key, value in redis.contents().items() if value}


def append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def test_felderas_example(frun: Runner, redis: RedisServer) -> None:
    sink = redis.output(connection_string=f"redis://{redis.address}/3", key_separator=":")
    spec = keyed_spec(sink, "c0 INT, c1 INT, c2 VARCHAR", ["c0", "c2"])
    frun.run(spec, stdin=json_lines([{"c0": 1, "c1": 1, "c2": "first"}]))
    assert redis.contents(3) == {"1:first": '{"c0":1,"c1":1,"c2":"first"}\n'}
    assert redis.contents(0) == {}


def test_updates_and_deletes_follow_the_views_own_key(frun: Runner, redis: RedisServer) -> None:
    run = frun.start(copy_spec(STDIN, redis.output(), COUNTS_SQL))
    run.send(json_lines({"insert": {"n": n}} for n in [1, 2, 3]))
    eventually(lambda: counts(redis) == {1: 1, 2: 1, 3: 1})
    run.send(json_lines([{"insert": {"n": 1}}, {"delete": {"n": 2}}]))
    run.finish()
    assert counts(redis) == {1: 2, 3: 1}


def test_an_insert_before_the_old_rows_delete_keeps_its_key(
    frun: Runner, redis: RedisServer
) -> None:
    run = frun.start(keyed_spec(redis.output(), "k INT, x INT", ["k"]))
    run.send(json_lines([{"insert": {"k": 1, "x": 1}}]))
    eventually(redis.contents)
    run.send(json_lines([{"insert": {"k": 1, "x": 2}}, {"delete": {"k": 1, "x": 1}}]))
    run.finish()
    assert redis.contents() == {"1": '{"k":1,"x":2}\n'}


@pytest.mark.parametrize("separator", [":", "::", "→"])
@pytest.mark.parametrize("key", [["a"], ["a", "b"]])
def test_different_values_never_share_a_key(
    frun: Runner, redis: RedisServer, separator: str, key: list[str]
) -> None:
    letters = ["", separator[0], "\\", "N"]
    texts = [None, "null", *{"".join(parts) for parts in itertools.product(letters, repeat=3)}]
    records = [
        dict(zip(key, row, strict=True)) for row in itertools.product(texts, repeat=len(key))
    ]
    columns = ", ".join(f"{name} VARCHAR" for name in key)
    spec = keyed_spec(redis.output(key_separator=separator), columns, key)
    frun.run(spec, stdin=json_lines(records))
    assert redis.client.dbsize() == len(records)


def test_keys_are_spelled_as_documented(frun: Runner, redis: RedisServer) -> None:
    columns = "s VARCHAR, d DECIMAL(5, 2), t TIME, z INT, a INT ARRAY"
    spec = keyed_spec(redis.output(key_prefix="p:"), columns, ["s", "d", "t", "z", "a"])
    frun.run(spec, stdin=json_lines([{"s": "a:\\", "d": 1.5, "t": "01:02:03", "a": [1, 2]}]))
    assert list(redis.contents()) == [r"p:a\:\\:1.5:01\:02\:03:\N:[1,2]"]


def test_quotes_semicolons_and_line_breaks_arrive_as_text(frun: Runner, redis: RedisServer) -> None:
    texts = [
        '"; DEL kept; "',
        "a\r\nDEL kept\r\n",
        "*1\r\n$4\r\nEXEC\r\n",
        "it's %s",
        "\0é",
        "a:b",
        "",
    ]
    redis.client.set("kept", "1")
    spec = keyed_spec(redis.output(), 'k VARCHAR, "x\'; y" VARCHAR', ["k"], buffer_size_records=9)
    records = [{"k": text, "x'; y": text} for text in texts]
    frun.run(spec, stdin=json_lines(records))
    found = {key: json.loads(value) for key, value in redis.contents().items()}
    assert found == {"kept": 1, **{record["k"]: record for record in records}}


@pytest.mark.parametrize(
    ("query", "format", "expected"),
    [
        ("SELECT n, COUNT(*) AS c FROM t GROUP BY n", "csv", {"7": "7,1\n"}),
        ("SELECT CAST(n AS VARCHAR) AS s FROM t GROUP BY 1", "raw", {"7": "7"}),
        ("SELECT SUM(n) AS s FROM t", "json", {"v": '{"s":7}\n'}),
    ],
)
def test_other_formats_and_a_view_of_one_row(
    frun: Runner, redis: RedisServer, query: str, format: str, expected: dict[str, str]
) -> None:
    spec = copy_spec(STDIN, redis.output(), f"CREATE TABLE t (n INT); CREATE VIEW v AS {query};")
    spec["connectors"][1]["format"] = {"name": format}
    frun.run(spec, stdin=rows([7]))
    assert redis.contents() == expected


def test_a_view_without_a_key_is_refused(frun: Runner, redis: RedisServer) -> None:
    assert "Redis needs a key" in frun.run(copy_spec(STDIN, redis.output()), code=2).stderr


def test_a_reader_sees_only_whole_steps(frun: Runner, redis: RedisServer) -> None:
    size = 6000
    frun.write("in", rows(range(size)) * 12)
    spec = copy_spec(transport("file_input", path="in"), redis.output(), COUNTS_SQL)
    spec["connectors"][0]["max_batch_size"] = size
    run = frun.start(spec, "--once")
    while run.popen.poll() is None:
        values = redis.client.mget(range(0, size, 97))
        assert len({value and json.loads(value)["c"] for value in values}) == 1
    run.wait()
    assert counts(redis) == dict.fromkeys(range(size), 12)


def test_processes_with_their_own_keys_share_a_database(frun: Runner, redis: RedisServer) -> None:
    spec = copy_spec(STDIN, redis.output(), COUNTS_SQL)
    spec["connectors"][0]["max_batch_size"] = 40
    runs = [frun.start(spec, "--state-dir", name) for name in ("even", "odd")]
    for kind, end in (("insert", 400), ("insert", 400), ("delete", 200), ("delete", 100)):
        for first, run in enumerate(runs):
            run.send(json_lines({kind: {"n": n}} for n in range(first, end, 2)))
    for run in runs:
        run.finish()
    assert counts(redis) == {n: 1 if n < 200 else 2 for n in range(100, 400)}


def test_a_user_with_few_rights_over_tls(
    frun: Runner, redis: RedisServer, certificate: Certificate
) -> None:
    rights = ["+multi", "+exec", "+mset", "+del", "~*"]
    redis.client.execute_command("ACL", "SETUSER", "ann", "on", ">p@ss/w:rd", *rights)
    sink = redis.output(connection_string=f"rediss://ann:p%40ss%2Fw:rd@127.0.0.1:{redis.tls_port}")
    assert "certificate" in count_one(frun, sink, code=1).stderr
    frun.run(copy_spec(STDIN, sink, COUNTS_SQL), stdin=rows(range(50_000)), env=certificate.trust)
    assert redis.client.dbsize() == 50_000


@pytest.mark.parametrize(
    ("setup", "url", "cause"),
    [
        ("CONFIG SET requirepass sesame", "redis://{}", "NOAUTH"),
        ("CONFIG SET requirepass sesame", "redis://:hunter2@{}", "WRONGPASS"),
        ("CONFIG SET requirepass hunter2", "redis://:hunter2@{}/99", "DB index is out of range"),
        ("ACL SETUSER ann on >hunter2 +@all ~x*", "redis://ann:hunter2@{}", "NOPERM"),
        ("CONFIG SET maxmemory 1", "redis://{}", "OOM"),
    ],
)
def test_a_permanent_error_stops_the_run(
    frun: Runner, redis: RedisServer, setup: str, url: str, cause: str
) -> None:
    redis.client.execute_command(*setup.split())
    stderr = count_one(
        frun, redis.output(connection_string=url.format(redis.address)), code=1
    ).stderr
    assert f"cannot write to Redis at {redis.address}" in stderr
    assert cause in stderr
    assert "hunter2" not in stderr


def test_another_kind_of_server_is_told_apart(frun: Runner, http: WebServer) -> None:
    sink = transport("redis_output", connection_string=http.url.replace("http", "redis"))
    assert "does not answer as Redis does" in count_one(frun, sink, code=1).stderr


def test_an_unreachable_server_is_given_up(frun: Runner) -> None:
    with refusing_port() as port:
        url = f"redis://127.0.0.1:{port}"
        sink = transport("redis_output", connection_string=url, retry_timeout_secs=0)
        assert "gave up" in count_one(frun, sink, "--once", code=1).stderr


def test_a_server_that_takes_no_writes_for_a_while_is_waited_for(
    frun: Runner, redis: RedisServer
) -> None:
    redis.client.config_set("min-replicas-to-write", 1)
    run = frun.start(copy_spec(STDIN, redis.output(), COUNTS_SQL))
    run.send(rows([7]))
    run.wait_for_stderr("NOREPLICAS")
    redis.client.config_set("min-replicas-to-write", 0)
    run.finish()
    assert counts(redis) == {7: 1}


def test_a_silent_server_is_connected_to_again(frun: Runner, redis: RedisServer) -> None:
    run = frun.start(copy_spec(STDIN, redis.output(timeout_secs=1), COUNTS_SQL))
    redis.client.client_pause(1000 * TIMEOUT_SECS, all=False)
    run.send(rows([7]))
    run.wait_for_stderr("no answer for 1 s; retrying")
    redis.client.client_unpause()
    run.finish()
    assert counts(redis) == {7: 1}


def test_a_dropped_idle_connection_is_no_trouble(frun: Runner, redis: RedisServer) -> None:
    run = frun.start(copy_spec(STDIN, redis.output(), COUNTS_SQL))
    run.send(rows([1]))
    eventually(redis.contents)
    redis.client.client_kill_filter(_type="normal", skipme=True)
    run.send(rows([2]))
    assert "retrying" not in run.finish().stderr
    assert counts(redis) == {1: 1, 2: 1}


def test_a_restart_that_may_have_lost_rows_stops_the_run(frun: Runner, redis: RedisServer) -> None:
    log = frun.write("log", rows([1]))
    source = transport("file_input", path="log", follow=True)
    spec = copy_spec(source, redis.output(), COUNTS_SQL)
    frun.run(spec, "--once", "--state-dir", "state")
    live = frun.start(spec, "--no-state")
    append(log, rows([2]))
    eventually(lambda: redis.client.exists("2"))

    redis.restart_empty()
    append(log, rows([3]))
    assert "may have lost rows" in live.wait(code=1).stderr
    assert "may have lost rows" in frun.run(spec, "--once", "--state-dir", "state", code=1).stderr
    assert counts(redis) == {}

    tolerant = copy_spec(source, redis.output(on_restart="ignore"), COUNTS_SQL)
    assert "has restarted" in frun.run(tolerant, "--once", "--state-dir", "state").stderr
    assert "warning" not in frun.run(spec, "--once", "--state-dir", "state").stderr
    assert counts(redis) == {2: 1, 3: 1}


def test_nothing_is_lost_through_kills_of_either_side(frun: Runner, redis: RedisServer) -> None:
    log = frun.write("log", "")
    spec = copy_spec(transport("file_input", path="log", follow=True), redis.output(), COUNTS_SQL)
    spec["connectors"][0]["max_batch_size"] = 20
    choices = random.Random(1)
    expected: dict[int, int] = {}

    def change(marker: int) -> None:
        """Appends inserts and deletes, with `marker` in their middle."""
        changes = []
        for n in [*choices.choices(range(200), k=300), marker, *choices.choices(range(200), k=300)]:
            deletes = n in expected and choices.random() < 0.5
            changes.append({"delete" if deletes else "insert": {"n": n}})
            if count := expected.pop(n, 0) + (-1 if deletes else 1):
                expected[n] = count
        append(log, json_lines(changes).encode())

    for marker in range(1000, 1008, 2):
        run = frun.start(spec, "--state-dir", "state")
        change(marker)
        eventually(lambda key=str(marker): redis.client.exists(key))
        redis.kill()
        change(marker + 1)
        run.wait_for_stderr("retrying")
        redis.start()
        run.wait_for_stderr("has restarted")
        run.stop(signal.SIGKILL, code=None)
    frun.run(spec, "--once", "--state-dir", "state")
    assert counts(redis) == expected


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL])
def test_a_second_row_of_a_key_in_a_later_step_stops_the_run(
    frun: Runner, redis: RedisServer, ending: signal.Signals | None
) -> None:
    sql = """CREATE TABLE t (id INT NOT NULL PRIMARY KEY, k INT);
             CREATE VIEW v AS SELECT * FROM t; CREATE INDEX by_k ON v (k);"""
    output = {"view": "v", "index": "by_k", "transport": redis.output()}
    server = serve(frun, sql, "--workers=2", connectors=[output])
    server.push("t", {"insert": {"id": 1, "k": 7}}, {"insert": {"id": 2, "k": 8}})
    server.push("t", {"insert": {"id": 3, "k": 7}}, {"delete": {"id": 1}})
    server.push("t", {"delete": {"id": 2}})
    if ending:
        server.process.stop(ending, code=None)
        server = serve(frun, sql, "--workers=3", connectors=[output])
    server.push("t", {"insert": {"id": 4, "k": 8}})
    server.push("t", {"insert": {"id": 5, "k": 7}}, status=None)
    assert 'view "v" has two rows with the key k = 7' in server.process.wait(code=1).stderr
    assert {key: json.loads(row)["id"] for key, row in redis.contents().items()} == {"7": 3, "8": 4}
