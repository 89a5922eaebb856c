"""Nothing lost: bad records, SQL errors and deletes that come before their rows."""

import base64
import stat

from support.specs import from_file, from_stdin, json_lines, to_stdout

TABLE = "CREATE TABLE t (a INT, b INT);"
COPY = TABLE + "CREATE VIEW v AS SELECT * FROM t"
COUNT = TABLE + "CREATE VIEW v AS SELECT a, COUNT(*) AS n FROM t GROUP BY a"
DIVIDE = TABLE + "CREATE VIEW v AS SELECT a / b AS q FROM t"


def run_on(frun, sql, data, *flags, code=0, runtime=None, **attributes):
    frun.write("t.json", data)
    connectors = [from_file("t", "t.json", name="rows", **attributes), to_stdout("v")]
    spec = {"sql": sql, "connectors": connectors, "runtime": runtime or {}}
    return frun.run(spec, "--once", *flags, code=code)


def test_a_reject_has_its_line_and_its_whole_record(frun):
    good = '{"a": 1, "b": 2}\n'
    result = run_on(frun, COPY, good * 100_000 + '{"a": "x"}\n' + good, "--quiet", code=3)
    assert len(result.lines) == 100_001
    [reject] = frun.rejects()
    assert reject["connector"] == "rows"
    assert reject["position"].endswith("t.json:100001")
    assert reject["record"] == '{"a": "x"}'
    assert reject["reason"] in result.stderr
    [file] = frun.folder.glob("*.rejects.jsonl")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_record_that_is_not_text_is_kept_exactly(frun):
    bad = b'{"a": \xff\xfe}'
    run_on(frun, COPY, b'{"a": 1}\n' + bad + b"\n", code=3)
    assert base64.b64decode(frun.rejects()[0]["record_base64"]) == bad


def test_a_clean_run_makes_no_rejects_file(frun):
    run_on(frun, COPY, '{"a": 1}\n')
    assert not list(frun.folder.glob("*.jsonl"))


def test_a_rejects_file_that_cannot_be_written_stops_the_run(frun):
    result = run_on(frun, COPY, '{"a": 1}\n{"a": "x"}\n', "--rejects", "/dev/full", code=1)
    assert "No space left" in result.stderr
    assert result.lines == []


def test_on_error_stop(frun):
    result = run_on(frun, COPY, '{"a": 1}\n{"a": "x"}\n', code=1, on_error="stop")
    assert "t.json:2" in result.stderr


def test_an_input_that_starts_with_100_rejects_stops_the_run(frun):
    bad, good = '{"a": "x"}\n', '{"a": 1}\n'
    assert "likely cause" in run_on(frun, COPY, bad * 100 + good, code=1).stderr
    assert len(run_on(frun, COPY, bad * 99 + good + bad * 200, code=3).lines) == 1


def test_a_sql_error_stops_the_run_before_its_step(frun):
    rows = json_lines([{"a": 4, "b": 2}, {"a": 9, "b": 3}, {"a": 6, "b": 1}, {"a": 7, "b": 0}])
    result = run_on(frun, DIVIDE, rows, code=1, max_batch_size=2)
    assert result.lines == ['{"insert":{"q":2}}', '{"insert":{"q":3}}']
    for part in ["view v", "division by zero in a / b", "a = 7, b = 0", "on_sql_error: skip"]:
        assert part in result.stderr


def test_skipped_sql_errors_go_to_the_rejects(frun):
    rows = json_lines([{"a": 7, "b": 0}, {"a": 4, "b": 2}])
    result = run_on(frun, DIVIDE, rows, code=3, runtime={"on_sql_error": "skip"})
    assert result.lines == ['{"insert":{"q":2}}']
    assert [(r["connector"], r["record"]) for r in frun.rejects()] == [("view v", "a = 7, b = 0")]


def test_a_delete_waits_for_its_row(frun):
    row, other = {"a": 1, "b": 1}, {"a": 1, "b": 2}
    changes = [{"delete": row}, {"insert": other}, {"insert": row}, {"insert": row}]
    result = run_on(frun, COUNT, json_lines(changes), max_batch_size=1)
    assert result.records == [
        {"insert": {"a": 1, "n": 1}},
        {"delete": {"a": 1, "n": 1}},
        {"insert": {"a": 1, "n": 2}},
    ]


def test_a_delete_that_still_waits_at_the_end_is_rejected(frun):
    changes = [{"insert": {"a": 1, "b": 1}}, {"delete": {"a": 1, "b": 2}}]
    result = run_on(frun, COUNT, json_lines(changes), code=3, max_batch_size=1)
    assert result.records == [{"insert": {"a": 1, "n": 1}}]
    [reject] = frun.rejects()
    assert reject["position"].endswith("t.json:2")
    assert reject["record"] == '{"delete": {"a": 1, "b": 2}}'


def test_a_table_that_is_only_mapped_passes_deletes_on(frun):
    changes = [{"delete": {"a": 1, "b": 2}}]
    assert run_on(frun, COPY, json_lines(changes)).records == changes


def test_an_update_of_a_missing_key_is_rejected(frun):
    sql = "CREATE TABLE t (a INT PRIMARY KEY, b INT, c INT); CREATE VIEW v AS SELECT a, b FROM t"
    changes = [
        {"insert": {"a": 1, "b": 1}},
        {"update": {"a": 2, "b": 5}},
        {"update": {"a": 1, "b": 6}},
    ]
    assert run_on(frun, sql, json_lines(changes), code=3).records == [{"insert": {"a": 1, "b": 6}}]
    assert [reject["position"][-8:] for reject in frun.rejects()] == ["t.json:2"]


def test_a_record_cut_off_by_a_signal_is_rejected(frun):
    process = frun.start({"sql": COPY, "connectors": [from_stdin("t"), to_stdout("v")]})
    process.send('{"a": 1}\n{"a": 2')
    process.wait_for_lines(1)
    process.stop()
    assert [reject["record"].strip() for reject in frun.rejects()] == ['{"a": 2']
