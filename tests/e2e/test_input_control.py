"""The attributes of inputs: keys, conflicts, soft deletes and the start order."""

import json
import re
import signal
from typing import Any

import pytest

from support.api import Server, eventually, serve
from support.runner import Runner
from support.specs import (
    COPY_SQL,
    from_file,
    from_stdin,
    inserted,
    json_lines,
    rows,
    to_stdout,
    transport,
)
from support.web import Reply, WebServer

PAIRS_SQL = "CREATE TABLE t (k INT, x VARCHAR); CREATE VIEW v AS SELECT k, x FROM t;"
STORED_SQL = """CREATE TABLE t (n BIGINT) WITH ('materialized' = 'true');
    CREATE VIEW v AS SELECT n FROM t;"""
KEPT = ("--once", "--state-dir", "state")
UNAVAILABLE = Reply(status=503)


def spec_of(sql: str, *inputs: Any) -> dict[str, Any]:
    return {"name": "demo", "sql": sql, "connectors": [*inputs, to_stdout("v")]}


def pairs(*records: tuple[Any, str]) -> str:
    return json_lines({"k": k, "x": x} for k, x in records)


def contents(frun: Runner, spec: dict[str, Any], **options: Any) -> list[tuple[Any, ...]]:
    return [tuple(row.values()) for row in frun.run(spec, "--final", **options).records]


def numbered(frun: Runner, number: int, **attributes: Any) -> dict[str, Any]:
    """An input of a file that holds this number."""
    frun.write(f"{number}.json", rows([number]))
    return from_file("t", f"{number}.json", name=f"in{number}", **attributes)


def from_url(url: str, **attributes: Any) -> dict[str, Any]:
    return {"table": "t", "transport": transport("url_input", path=url), **attributes}


def followed(path: str, **attributes: Any) -> dict[str, Any]:
    source = transport("file_input", path=path, follow=True)
    return {"table": "t", "transport": source, **attributes}


def stored(server: Server) -> list[int]:
    return [row["n"] for row in server.query("SELECT n FROM t ORDER BY n")]


def is_ready(server: Server) -> bool:
    return server.get("/readyz", status=None).status == 200


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({}, [(1, "a"), (1, "c"), (2, "b")]),
        ({"key": "K"}, [(1, "c"), (2, "b")]),
        ({"key": ["k"], "input_type": "table"}, [(1, "c"), (2, "b")]),
        ({"key": ["k"], "input_type": "global_table"}, [(1, "c"), (2, "b")]),
        ({"key": ["k"], "on_conflict": "ignore"}, [(1, "a"), (2, "b")]),
        ({"key": ["x", "k"]}, [(1, "a"), (1, "c"), (2, "b")]),
    ],
)
def test_a_key_holds_one_row(frun: Runner, attributes: Any, expected: Any) -> None:
    spec = spec_of(PAIRS_SQL, from_stdin("t", **attributes))
    assert contents(frun, spec, stdin=pairs((1, "a"), (2, "b"), (1, "c"))) == expected


def test_a_key_in_a_with_clause_is_not_null(frun: Runner) -> None:
    clause = json.dumps([{"transport": "stdin_input", "key": ["k"]}])
    sql = PAIRS_SQL.replace(");", f") WITH ('connectors' = '{clause}');", 1)
    records = pairs((1, "a"), (None, "b"), (1, "c"))
    assert contents(frun, spec_of(sql), stdin=records, code=3) == [(1, "c")]
    (reject,) = frun.rejects()
    assert 'column "k" is INTEGER NOT NULL' in reject["reason"]


def test_a_key_holds_in_tests_which_need_no_secret(frun: Runner) -> None:
    source = from_url("${MISSING}", key=["k"])
    step = {"insert": {"t": [[1, "a"], [1, "b"]]}, "contents": {"v": [[1, "b"]]}}
    frun.command("test", frun.spec({**spec_of(PAIRS_SQL, source), "tests": [{"steps": [step]}]}))


@pytest.mark.parametrize("batch", [1, 100])
def test_an_ignored_key_is_free_after_its_delete(frun: Runner, batch: int) -> None:
    changes = [
        {"insert": {"k": 1, "x": "first"}},
        {"update": {"k": 1, "x": "ignored"}},
        {"insert": {"k": 2, "x": "deleted"}},
        {"delete": {"k": 2}},
        {"insert": {"k": 2, "x": "again"}},
        {"insert": {"k": 2, "x": "ignored"}},
    ]
    source = from_stdin("t", key="k", on_conflict="ignore", max_batch_size=batch)
    found = contents(frun, spec_of(PAIRS_SQL, source), stdin=json_lines(changes))
    assert found == [(1, "first"), (2, "again")]


def test_on_conflict_is_of_one_input(frun: Runner) -> None:
    frun.write("first.json", pairs((1, "old"), (2, "old")))
    frun.write("defaults.json", pairs((1, "default"), (3, "default")))
    frun.write("last.json", pairs((2, "new")))
    spec = spec_of(
        PAIRS_SQL,
        from_file("t", "last.json", priority="low"),
        from_file("t", "defaults.json", on_conflict="ignore"),
        from_file("t", "first.json", priority="highest", key="k"),
    )
    assert contents(frun, spec) == [(1, "old"), (2, "new"), (3, "default")]


def test_an_append_only_table_drops_repeated_keys(frun: Runner) -> None:
    sql = PAIRS_SQL.replace(");", ") WITH ('append_only' = 'true');", 1)
    spec = spec_of(sql, from_stdin("t", key="k", on_conflict="ignore"))
    assert contents(frun, spec, stdin=pairs((1, "a"), (1, "b"))) == [(1, "a")]


def test_keys_and_conflicts_hold_across_a_crash(frun: Runner) -> None:
    file = frun.write("in.json", pairs((1, "first"), (1, "ignored")))
    spec = spec_of(PAIRS_SQL, followed("in.json", key="k", on_conflict="ignore"))
    spec["connectors"].append({"view": "v", "transport": transport("file_output", path="out")})
    run = frun.start(spec, "--state-dir", "state")
    run.wait_for_lines(1)
    run.stop(signal.SIGKILL, code=None)
    with file.open("a") as log:
        log.write(pairs((1, "ignored too"), (2, "new")))
    frun.run(spec, *KEPT)
    lines = (frun.folder / "out").read_text().splitlines()
    assert [json.loads(line)["insert"]["x"] for line in lines] == ["first", "new"]

    for change in [{"on_conflict": "update"}, {"key": "x"}, {"input_type": "table"}]:
        changed = {**spec, "connectors": [spec["connectors"][0] | change, *spec["connectors"][1:]]}
        assert "has changed" in frun.run(changed, *KEPT, code=2).stderr


def test_soft_deletes_make_an_append_only_log(frun: Runner) -> None:
    sql = """CREATE TABLE t (k INT,
        gone BOOLEAN DEFAULT CAST(CONNECTOR_METADATA()['is_delete'] AS BOOLEAN));
        CREATE VIEW v AS SELECT k, gone FROM t;"""
    # This form is refused for a view that can delete.
    output = to_stdout("v", format={"name": "csv", "config": {"weights": False}})
    spec = {"sql": sql, "connectors": [from_stdin("t", soft_delete=True), output]}
    changes = [{"insert": {"k": 1}}, {"delete": {"k": 1}}, {"delete": {"k": 2}}]
    assert frun.run(spec, "--once", stdin=json_lines(changes)).lines == ["1,", "1,true", "2,true"]


def test_felderas_defaults_are_accepted_in_both_directions(frun: Runner) -> None:
    defaults = {
        **dict.fromkeys(["index", "start_after", "preprocessor", "max_batch_size"]),
        **dict.fromkeys(["paused", "send_snapshot", "soft_delete", "enable_output_buffer"], False),
        "labels": [],
        "max_queued_records": 1_000_000,
        "max_output_buffer_time_millis": 2**64 - 1,
        "max_output_buffer_size_records": 10_000_000,
    }
    connectors = [from_stdin("t", **defaults), to_stdout("v", **{**defaults, "labels": ["a"]})]
    result = frun.run({"sql": COPY_SQL, "connectors": connectors}, stdin=rows([7]))
    assert inserted(result.lines) == [7]


def test_inputs_start_by_type_priority_and_label(frun: Runner) -> None:
    sql = COPY_SQL.replace("FROM t", "FROM t UNION ALL SELECT n FROM g")
    frun.write("g.json", rows([100, 101]))
    frun.write("many.json", rows(range(50, 60)))
    spec = spec_of(
        "CREATE TABLE g (n BIGINT);" + sql,
        numbered(frun, 1, priority="low"),
        numbered(frun, 2, priority="standard"),
        numbered(frun, 3, start_after=["a", "b"]),
        numbered(frun, 4, labels=["b"], start_after="a"),
        from_file("t", "many.json", labels=["a"], max_batch_size=1),
        numbered(frun, 5, priority="highest"),
        numbered(frun, 6, priority="application"),
        from_file("g", "g.json", input_type="global_table", key="n", priority="low"),
    )
    expected = [100, 101, 6, 5, *range(50, 60), 4, 3, 2, 1]
    assert inserted(frun.run(spec, "--once").lines) == expected
    assert inserted(frun.start(spec).wait_for_lines(len(expected))) == expected


def test_a_live_input_lets_others_start_once_it_has_caught_up(frun: Runner) -> None:
    frun.write("log.json", rows(range(10, 60)))
    spec = spec_of(
        COPY_SQL,
        numbered(frun, 1, priority="low"),
        numbered(frun, 2, start_after="log"),
        followed("log.json", labels="log", max_batch_size=1),
    )
    assert inserted(frun.start(spec).wait_for_lines(52)) == [*range(10, 60), 2, 1]


def test_an_endless_generator_holds_nothing_back(frun: Runner) -> None:
    plan = [{"rate": 10, "fields": {"n": {"values": [7]}}}]
    endless = {"table": "t", "transport": transport("datagen", plan=plan)}
    server = serve(frun, STORED_SQL, connectors=[endless, numbered(frun, 1, priority="low")])
    eventually(lambda: is_ready(server))
    assert 1 in stored(server)


def test_an_unreachable_input_holds_back_lower_levels(frun: Runner, http: WebServer) -> None:
    inputs = [
        from_url(http.serve("/a", UNAVAILABLE)),
        numbered(frun, 2),
        numbered(frun, 3, priority="low"),
    ]
    for _ in range(2):
        server = serve(frun, STORED_SQL, connectors=inputs)
        server.process.wait_for_stderr("retrying")
        eventually(lambda server=server: stored(server) == [2])
        assert server.get("tables/t/connectors/in3/stats").json["paused"]
        assert not is_ready(server)
        server.process.stop(signal.SIGKILL, code=None)

    server = serve(frun, STORED_SQL, connectors=inputs)
    http.serve("/a", Reply(rows([1])))
    eventually(lambda: is_ready(server))
    assert stored(server) == [1, 2, 3]
    server.process.stop(signal.SIGKILL, code=None)

    http.serve("/a", UNAVAILABLE)
    server = serve(frun, STORED_SQL, connectors=inputs)
    eventually(lambda: is_ready(server))
    assert stored(server) == [1, 2, 3]


@pytest.mark.parametrize("flags", [(), ("--once",)])
def test_an_unreachable_application_input_fails_the_start(
    frun: Runner, http: WebServer, flags: tuple[str, ...]
) -> None:
    source = from_url(http.serve("/a", UNAVAILABLE), priority="application")
    result = frun.run(spec_of(COPY_SQL, source, numbered(frun, 2)), *flags, code=1)
    assert "503" in result.stderr
    assert "priority: application" in result.stderr
    assert result.lines == []
    assert len(http.requests) == 1


def test_an_application_input_is_retried_once_reached(frun: Runner, http: WebServer) -> None:
    body = rows(range(10))
    url = http.serve("/a", Reply(body, cut_after=20), UNAVAILABLE, Reply(body))
    spec = spec_of(COPY_SQL, from_url(url, priority="application"))
    assert inserted(frun.run(spec, "--once").lines) == list(range(10))


def test_nothing_follows_an_input_that_failed(frun: Runner, http: WebServer) -> None:
    source = transport("url_input", path=http.serve("/a", UNAVAILABLE), retry_timeout_secs=0)
    spec = spec_of(COPY_SQL, {"table": "t", "transport": source}, numbered(frun, 2, priority="low"))
    assert frun.run(spec, "--once", code=1).lines == []
    # A permanent fault stops the run at the lowest priority too.
    spec = spec_of(COPY_SQL, numbered(frun, 1), from_url(http.url + "/none", priority="low"))
    assert "404" in frun.run(spec, code=1).stderr


def on_demand(frun: Runner) -> list[Any]:
    return [
        numbered(frun, 1, paused=True, labels=["a"]),
        numbered(frun, 2, start_after="a"),
        numbered(frun, 3, start_after="a"),
        numbered(frun, 4),
        numbered(frun, 5, priority="low"),
    ]


def test_once_leaves_out_what_waits_for_a_paused_input(frun: Runner) -> None:
    result = frun.run(spec_of(COPY_SQL, *on_demand(frun)), "--once")
    assert inserted(result.lines) == [4, 5]
    assert "in1 is paused" in result.stderr
    assert "in2 starts after one that is paused" in result.stderr


def test_paused_and_waiting_inputs_start_on_request(frun: Runner) -> None:
    server = serve(frun, STORED_SQL, connectors=on_demand(frun))
    eventually(lambda: is_ready(server))
    assert stored(server) == [4, 5]
    server.post("tables/t/connectors/in3/start")
    eventually(lambda: stored(server) == [3, 4, 5])
    server.post("tables/t/connectors/in1/start")
    eventually(lambda: stored(server) == [1, 2, 3, 4, 5])


def test_the_order_holds_within_a_transaction(frun: Runner) -> None:
    frun.write("old.json", pairs((1, "old")))
    frun.write("new.json", pairs((1, "new")))
    inputs = [
        from_file("t", "new.json", name="new", key="k", start_after="old"),
        from_file("t", "old.json", name="old", labels="old", paused=True),
    ]
    server = serve(frun, PAIRS_SQL, connectors=inputs)
    server.post("start_transaction")
    server.post("tables/t/connectors/old/start")
    eventually(lambda: server.get("tables/t/connectors/new/stats").json["metrics"]["end_of_input"])
    server.post("commit_transaction")
    assert eventually(lambda: server.query("SELECT x FROM t")) == [{"x": "new"}]


def test_a_backfill_ends_before_its_follower_through_crashes(frun: Runner) -> None:
    frun.write("old.json", rows(range(300)))
    frun.write("new.json", rows(range(300, 400)))
    spec = spec_of(
        COPY_SQL,
        followed("new.json", start_after="old", max_batch_size=1),
        from_file("t", "old.json", labels="old", max_batch_size=1),
        {"view": "v", "transport": transport("file_output", path="out")},
    )
    out = frun.write("out", "")
    for number in [20, 200, 310]:
        run = frun.start(spec, "--state-dir", "state")
        eventually(lambda number=number: out.read_bytes().count(b"\n") >= number)
        run.stop(signal.SIGKILL, code=None)
    frun.run(spec, *KEPT)
    assert inserted(out.read_bytes().splitlines()) == list(range(400))


def test_a_batch_size_for_each_worker(frun: Runner) -> None:
    frun.write("in.json", rows(range(12)))
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT COUNT(*) AS n FROM t;"
    spec = spec_of(sql, from_file("t", "in.json", max_worker_batch_size=2))
    changes = frun.run(spec, "--once", "--workers", "2").records
    assert [change["insert"]["n"] for change in changes if "insert" in change] == [4, 8, 12]


@pytest.mark.parametrize(
    ("attributes", "message", "marked"),
    [
        (["input_type: table"], 'input_type: table needs a key, and table "t" has none', "table"),
        (["on_conflict: ignore"], "on_conflict: ignore needs a key", "ignore"),
        (["key: [kk], input_type: table"], 'table "t" has no column "kk"', "kk"),
        (["key: [k, K]"], "a column that is not listed yet", "K"),
        (["key: []"], "at least one column", "["),
        (["key: k", "key: x"], "has the key (k) already, from another input", "x"),
        (["key: k", "soft_delete: true"], "soft_delete needs a table without a key", "soft"),
        (["priority: urgent"], "expected application, highest", "urgent"),
        (["labels: fill", "start_after: [filll]"], 'did you mean "fill"?', "filll"),
        (["labels: a, start_after: a"], '"in0" waits for itself', "a}"),
        (
            ["start_after: b", "labels: b, start_after: c", "labels: c, start_after: b"],
            '"in1" waits for "in2", which waits for "in1"',
            "c}",
        ),
        (["start_after: a", "labels: a, priority: low"], "which has a lower priority", "a}"),
        (
            ["input_type: global_table, key: k, start_after: a", "labels: a"],
            "starts after every global_table",
            "a}",
        ),
        (["send_snapshot: true"], "only an output takes it", "send"),
    ],
)
def test_check_names_a_bad_attribute_and_its_place(
    frun: Runner, attributes: list[str], message: str, marked: str
) -> None:
    source = "transport: {name: file_input, config: {path: in.json}}"
    lines = [f"sql: {PAIRS_SQL}", "connectors:"]
    lines += [f"- {{table: t, name: in{i}, {source}, {a}}}" for i, a in enumerate(attributes)]
    stderr = frun.command("check", frun.spec("\n".join(lines)), code=2).stderr
    assert message in stderr
    ((line, column),) = re.findall(r"^\S+:(\d+):(\d+): error", stderr, re.MULTILINE)
    assert lines[int(line) - 1][int(column) - 1 :].startswith(marked)
