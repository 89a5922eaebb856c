"""Commands, flags, signals and exit codes."""

import os
import signal
from pathlib import Path

import pytest

from support.specs import from_file, from_stdin, json_lines, to_stdout

SQL = """
CREATE TABLE t (k INT, v INT);
CREATE LOCAL VIEW positive AS SELECT * FROM t WHERE v > 0;
CREATE VIEW sums AS SELECT k, SUM(v) AS total FROM positive GROUP BY k;
"""
KEYS = "CREATE VIEW ks AS SELECT k FROM t;"
SUM_CHANGE = '{"insert":{"k":1,"total":5}}'


@pytest.fixture
def spec(frun):
    frun.write("t.json", json_lines([{"k": 1, "v": 2}, {"k": 1, "v": 3}]))
    return {"sql": SQL, "connectors": [from_file("t", "t.json")]}


def test_version_and_help_go_to_standard_output(frun):
    assert frun.command("--version").stdout.startswith("feldera-run 0.")
    assert "explain" in frun.command("--help").stdout
    assert "--junit" in frun.command("test", "-h").stdout
    assert frun.command("version").stdout == frun.command("--version").stdout
    assert frun.command("help").stdout == frun.command("--help").stdout
    assert frun.command("help", "test").stdout == frun.command("test", "-h").stdout


def test_a_folder_stands_for_its_pipeline(frun):
    frun.write("shop/pipeline.yaml", "sql: CREATE VIEW v AS SELECT 1 AS n")
    assert frun.command("shop", "--final").records == [{"n": 1}]


def test_check_reports_on_each_spec(frun):
    for name, column in {"a": "nothing", "b": "1", "c": "nowhere"}.items():
        frun.write(f"{name}.sql", f"CREATE VIEW v AS SELECT {column} AS n")
    errors = frun.command("check", "a.sql", "b.sql", "c.sql", code=2).stderr
    assert all(text in errors for text in ("a.sql:1:", "b.sql: no faults", "c.sql:1:"))


def test_a_failed_test_cannot_steer_the_terminal(frun):
    tests = [{"name": "\x1b[2J", "steps": [{"contents": {"v": [["\x1b[1J"]]}}]}]
    spec = frun.spec({"sql": "CREATE VIEW v AS SELECT 'a' AS s", "tests": tests})
    output = frun.command("test", spec, code=1).stdout
    assert "[2J" in output and "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no spec is given"),
        (["absent.yaml"], "cannot read absent.yaml: No such file"),
        (["."], "cannot read ./pipeline.yaml: No such file"),
        (["a.yaml", "b.yaml"], "takes one spec"),
        (["chek", "a.yaml"], 'did you mean "check"?'),
        (["--quiet", "check", "a.yaml"], "must come before the flags"),
        (["a.yaml", "--onse"], 'did you mean "--once"?'),
        (["a.yaml", "--workers"], "--workers"),
        (["a.yaml", "--workers", "0"], "expected an integer from 1 to 1024"),
        (["a.yaml", "--workers=two"], "expected an integer from 1 to 1024"),
        (["a.yaml", "--set", "NAME"], "--set takes NAME=VALUE"),
        (["a.yaml", "--log-format", "xml"], "--log-format: expected text or json"),
        (["explain", "a.yaml", "--format", "svg"], "expected text, dot or mermaid"),
        (["export", "kubernetes"], "no spec is given"),
        (["export", "schema", "a.yaml"], "export schema takes no spec"),
        (["query"], "no SQL is given"),
        (["infer"], "no source is given"),
        (["infer", "a.gz", "b.gz"], "put a glob in quotes"),
        (["test", "a.yaml", "--once"], "has no flag --once"),
    ],
)
def test_bad_usage_exits_2(frun, arguments, message):
    result = frun.command(*arguments, code=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_flags_may_come_before_the_spec(frun, spec):
    result = frun.command("run", "--print", "SUMS", "--once", frun.spec(spec))
    assert (result.lines, result.stderr) == ([SUM_CHANGE], "")


def test_print_repeats_but_writes_a_view_once(frun, spec):
    spec["sql"] += KEYS
    spec["connectors"].append(to_stdout("sums"))
    result = frun.run(spec, "--once", "--print", "sums", "--print", "ks", "--print", "ks")
    assert sorted(result.lines) == [SUM_CHANGE] + 2 * ['{"insert":{"k":1}}']


@pytest.mark.parametrize(
    ("view", "message"),
    [("sum", 'did you mean "sums"?'), ("t", "is a table"), ("positive", "is LOCAL")],
)
def test_print_needs_a_view_with_output(frun, spec, view, message):
    assert message in frun.run(spec, "--once", "--print", view, code=2).stderr


def test_a_run_without_outputs_says_so(frun, spec):
    result = frun.run(spec, "--once")
    assert "--print" in result.stderr
    assert result.stdout == ""


def test_final_prints_the_only_view_or_asks_which(frun, spec):
    assert frun.run(spec, "--final").records == [{"k": 1, "total": 5}]
    spec["sql"] += KEYS
    assert "--print VIEW" in frun.run(spec, "--final", code=2).stderr
    assert frun.run(spec, "--final", "--print", "ks").records == [{"k": 1}, {"k": 1}]


def test_a_flag_wins_over_the_runtime_section(frun, spec):
    spec["sql"] += KEYS
    spec["runtime"] = {"final": True, "once": True, "print": "sums"}
    assert frun.run(spec).records == [{"k": 1, "total": 5}]
    assert frun.run(spec, "--final=false").lines == [SUM_CHANGE]
    assert frun.run(spec, "--print", "ks").records == [{"k": 1}, {"k": 1}]


def test_rejects_exit_3_and_go_where_they_are_told(frun, spec):
    frun.write("shop/t.json", '{"k": 1}\n{"k": "x"}\n')
    spec["connectors"].append(to_stdout("sums"))
    path = frun.write("shop/pipeline.yaml", frun.spec(spec).read_text())
    frun.run(path, "--once", code=3)
    assert (frun.folder / "shop.rejects.jsonl").exists()

    spec["runtime"] = {"rejects": "bad.jsonl"}
    path.write_text(frun.spec(spec).read_text())
    frun.run(path, "--once", code=3)
    assert (frun.folder / "shop/bad.jsonl").exists()
    frun.run(path, "--once", "--rejects", "worse.jsonl", code=3)
    assert (frun.folder / "worse.jsonl").exists()


def test_rejects_do_not_fail_a_run_without_once(frun):
    spec = {"sql": SQL, "connectors": [from_stdin("t"), to_stdout("sums")]}
    assert frun.run(spec, stdin='{"k": 1, "v": 5}\n{"k": "x"}\n').lines == [SUM_CHANGE]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("once", [False, True])
def test_a_signal_stops_the_run(frun, number, once):
    spec = {"sql": SQL, "connectors": [from_stdin("t"), to_stdout("sums")]}
    process = frun.start(spec, *(["--once"] if once else []))
    process.send('{"k": 1, "v": 5}\n')
    assert process.wait_for_lines(1) == [SUM_CHANGE]
    process.stop(number, code=128 + number if once else 0)


@pytest.mark.parametrize("nohup", [False, True])
def test_a_hangup_stops_the_run_unless_it_is_ignored(frun, nohup):
    spec = {"sql": SQL, "connectors": [from_stdin("t"), to_stdout("sums")]}
    inherited = signal.signal(signal.SIGHUP, signal.SIG_IGN if nohup else signal.SIG_DFL)
    process = frun.start(spec, "--once")
    signal.signal(signal.SIGHUP, inherited)
    process.send('{"k": 1, "v": 5}\n')
    process.wait_for_lines(1)
    process.popen.send_signal(signal.SIGHUP)
    if nohup:
        process.stop(signal.SIGTERM, code=128 + signal.SIGTERM)
    else:
        process.stop(signal.SIGHUP, code=128 + signal.SIGHUP)


def test_a_second_signal_ends_a_run_that_cannot_deliver(frun, spec):
    frun.write("t.json", json_lines({"k": k} for k in range(50_000)))
    spec["sql"] += KEYS
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", buffering=0) as unread, os.fdopen(writer, "wb") as output:
        process = frun.start(spec, "--print", "ks", stdout=output)
        assert unread.read(1) == b"{"
        process.popen.send_signal(signal.SIGINT)
        process.stop(signal.SIGTERM, code=128 + signal.SIGTERM)


@pytest.mark.parametrize("command", [["run", "--once", "--print", "sums"], ["explain"]])
def test_a_closed_pipe_ends_quietly_and_a_full_disk_does_not(frun, spec, command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        assert frun.command(*command, frun.spec(spec), stdout=closed).stderr == ""
    with Path("/dev/full").open("wb") as full:
        assert "No space" in frun.command(*command, frun.spec(spec), stdout=full, code=1).stderr


def test_check_touches_no_connector(frun):
    output = {"view": "sums", "transport": {"name": "file_output", "config": {"path": "out"}}}
    path = frun.spec({"sql": SQL, "connectors": [from_file("t", "absent.json"), output]})
    result = frun.command("check", path)
    assert (result.stdout, result.stderr) == ("", f"{path}: no faults\n")
    assert frun.command("check", path, "--quiet").stderr == ""
    assert list(frun.folder.iterdir()) == [path]


def test_explain_shows_views_that_have_no_output(frun, spec):
    spec["sql"] += KEYS
    plan = frun.command("explain", frun.spec(spec), "--format", "text").stdout
    assert "sums" in plan
    assert "ks" in plan
