"""Faults in a spec: all are reported, each at its place, before anything is written."""

import os
import re

import pytest

from support.specs import from_file, from_stdin, to_stdout

SQL = """CREATE TABLE t (k INT);
CREATE LOCAL VIEW inner_view AS SELECT k FROM t;
CREATE VIEW v AS SELECT k FROM inner_view;
CREATE INDEX by_k ON v (k);
"""


def faults_of(frun, spec, *flags, **options):
    result = frun.command("check", frun.spec(spec), *flags, code=2, **options)
    assert result.stdout == ""
    return result.stderr


def places(stderr):
    found = re.findall(r"^\S+:(\d+):(\d+): error", stderr, re.MULTILINE)
    return [(int(line), int(column)) for line, column in found]


def place_of(text, word):
    before = text[: text.index(word)]
    return before.count("\n") + 1, len(before) - before.rfind("\n")


def to_file(view, path):
    return {"view": view, "transport": {"name": "file_output", "config": {"path": path}}}


def test_a_fault_shows_its_place_its_line_and_a_hint(frun):
    frun.spec("""sql: CREATE TABLE t (k INT)
connectors:
  - table: t
    transport:
      name: file_input
      config: {path: t.json, folow: true}
""")
    assert frun.command("pipeline.yaml", code=2).stderr == (
        'pipeline.yaml:6:30: error: transport "file_input" has no option "folow"\n'
        "        config: {path: t.json, folow: true}\n"
        "                               ^~~~~\n"
        '  hint: did you mean "follow"?\n'
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "sql: |\n  CREATE TABLE t (k INT);\n\n  CREATE VIEW v AS SELECT oops FROM t\n"),
        ("a.yaml", "sql: >\n  CREATE TABLE t (k INT);\n  CREATE VIEW v AS\n  SELECT oops FROM t\n"),
        ("a.yaml", "sql: 'CREATE VIEW v AS\n  SELECT ''é'' AS a, oops'\n"),
        ("a.json", '{\n"sql": "CREATE VIEW \\"v\\" AS\\nSELECT \'\\u00e9\' AS a, oops"}'),
        ("a.sql", "CREATE TABLE t (k INT) WITH (\n'connectors' = '[{\"name\": \"it''s\", oops]')"),
        (
            "a.yaml",
            "sql: \"CREATE TABLE t (k INT) WITH ('connectors' = '[{\\\"name\\\": \\\"''\\\",\n"
            '  \\"max_batch_size\\": 1, \\"transport\\": oops}]\')"\n',
        ),
    ],
)
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_fault_in_embedded_text_is_placed_in_the_file(frun, name, text, start, newline):
    path = frun.write(name, start + text.replace("\n", newline))
    assert places(faults_of(frun, path)) == [place_of(text, "oops")]


def test_check_reports_every_fault_once_and_in_order(frun):
    spec = """descripton: x
sql: |
  CREATE TABLE t (k INT);
  CREATE VIEW broken AS SELECT absent FROM t;
  CREATE VIEW v AS SELECT k FROM t;
connectors:
  - {view: broken, transport: stdout_output}
  - {table: tt, transport: stdin_input, max_batch_size: "${FRUN_UNSET}"}
  - {view: v, transport: {name: file_output}, format: yaml}
runtime: {workers: 0}
deploy: {pull_policy: Allways}
tests:
  - steps: [{insert: {t: [[one]]}, contents: {broken: [[1]]}}]
"""
    words = ["descripton", "absent", "tt", '"${', "file_output", "yaml", "0}", "Allways", "one"]
    assert places(faults_of(frun, spec)) == [place_of(spec, word) for word in words]


@pytest.mark.parametrize(
    ("connector", "message"),
    [
        ({"transport": "stdin_input"}, 'needs one of "table" and "view"'),
        ({"table": "t"}, 'an input needs "transport"'),
        (from_stdin("v"), '"v" is a view, not a table'),
        (to_stdout("t"), '"t" is a table, not a view'),
        (to_stdout("inner_view"), "is LOCAL"),
        (to_stdout("v", index="by_j"), 'did you mean "by_k"?'),
        (to_stdout("v", on_error="stop"), 'an output has no option "on_error"'),
        ({"table": "t", "transport": "stdout_output"}, "goes the wrong way"),
        ({"table": "t", "transport": "file_inptu"}, 'did you mean "file_input"?'),
        ({"table": "t", "transport": "nats_input"}, 'transport "nats_input" is not supported'),
        ({"table": "t", "transport": {"name": "file_input", "path": "x"}}, 'under "config"'),
        (from_stdin("t", format="parquet"), 'format "parquet" is not supported'),
        (from_stdin("t", format="raw"), 'cannot read table "t"'),
        (from_stdin("t", preprocessor=["a"]), '"preprocessor" of an input is not supported'),
        (from_stdin("t", on_error="ignore"), "expected skip or stop"),
        (from_stdin("t", max_batch_size=0), "an integer of at least 1"),
    ],
)
def test_a_bad_connector_is_one_fault(frun, connector, message):
    stderr = faults_of(frun, {"sql": SQL, "connectors": [connector]})
    assert message in stderr
    assert len(places(stderr)) == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("", "the spec is empty"),
        ("CREATE TABLE t (k INT);", "ends in .sql"),
        ("name: a", 'needs one of "sql" and "sql_file"'),
        ("sql: '-- nothing'", "no table and no view"),
        ("sql_file: absent.sql", "absent.sql: No such file"),
        ({"sql": SQL, "sql_file": "a.sql"}, 'needs one of "sql" and "sql_file"'),
        ({"sql": SQL, "name": "../a"}, 'no "/"'),
        ({"sql": SQL, "parameters": {"a-b": 1}}, "cannot name a parameter"),
        ({"sql": SQL, "runtime": {"replica": "2/2"}}, "with I from 0 to N - 1"),
        ({"sql": SQL, "connectors": from_stdin("t")}, "expected a list, found a map"),
        ({"sql": SQL, "connectors": 2 * [from_stdin("t")]}, "both read standard input"),
        ({"sql": SQL, "connectors": 2 * [to_stdout("v", name="a")]}, 'two connectors named "a"'),
        ({"sql": "CREATE VIEW v AS SELECT '${A}' AS a", "parameters": {"A": 1}}, "PARAM('A')"),
    ],
)
def test_a_bad_spec_is_one_fault(frun, spec, message):
    stderr = faults_of(frun, spec)
    assert message in stderr
    assert len(places(stderr)) == 1


@pytest.mark.parametrize(
    ("encoding", "message"), [("utf-16", "it is UTF-16"), ("latin-1", "line 2 is not UTF-8")]
)
def test_another_encoding_is_named(frun, encoding, message):
    path = frun.write("a.sql", ("\n-- café\n" + SQL).encode(encoding))
    assert message in faults_of(frun, path)


def test_an_endless_file_is_refused(frun):
    assert "larger than 64 MiB" in faults_of(frun, "sql_file: /dev/zero")


@pytest.mark.parametrize(
    "path",
    [
        "t.json",
        "folder/../t.json",
        "symbolic",
        "hard",
        "pipeline.json",
        "program.sql",
        "bad.jsonl",
        "./out.json",
        "dangling",
        "linked_folder/../out.json",
    ],
)
def test_an_output_may_not_overwrite_a_file_of_the_run(frun, path):
    frun.write("t.json", '{"k": 1}\n')
    frun.write("program.sql", SQL)
    (frun.folder / "folder").mkdir()
    (frun.folder / "linked_folder").symlink_to("folder")
    (frun.folder / "symbolic").symlink_to("t.json")
    (frun.folder / "dangling").symlink_to("out.json")
    os.link(frun.folder / "t.json", frun.folder / "hard")
    connectors = [from_file("t", "t.json"), to_file("v", "out.json"), to_file("v", path)]
    spec = {"sql_file": "program.sql", "connectors": connectors}
    assert "is also" in frun.run(spec, "--once", "--rejects", "bad.jsonl", code=2).stderr
    assert (frun.folder / "t.json").read_text() == '{"k": 1}\n'
    assert not (frun.folder / "out.json").exists()


def test_redirected_streams_count_as_their_files(frun):
    data = frun.write("t.json", '{"k": 1}\n')
    with data.open("rb") as stdin:
        spec = {"sql": SQL, "connectors": [from_stdin("t"), to_file("v", "t.json")]}
        assert "is also" in frun.run(spec, stdin=stdin, code=2).stderr
    with data.open("ab") as stdout:
        spec = {"sql": SQL, "connectors": [from_file("t", "t.json"), to_stdout("v")]}
        assert "is also" in frun.run(spec, "--once", stdout=stdout, code=2).stderr
    assert data.read_text() == '{"k": 1}\n'


def test_outputs_may_share_a_device(frun):
    spec = {"sql": SQL, "connectors": 2 * [to_file("v", "/dev/null")]}
    assert frun.run(spec, "--once").stderr == ""


def test_faults_show_no_credentials(frun):
    frun.write("key", "from-a-file\n")
    spec = """parameters:
  PIN: {secret: true}
sql: CREATE TABLE t (k INT)
runtime: {workers: "${file:key}", once: "${PIN}"}
connectors:
  - {table: "${PIN}", transport: {name: kafka_inptu, config: {sasl.password: written-out}}}
  - {table: t, max_batch_size: "https://me:in-a-url@127.0.0.1/", transport: stdin_input}
"""
    stderr = faults_of(frun, spec, "--set", "PIN=from-a-flag")
    assert len(places(stderr)) == 5
    assert not re.search("from-a-file|from-a-flag|written-out|in-a-url", stderr)


@pytest.mark.parametrize("in_sql", [False, True])
def test_an_echoed_line_hides_secret_options(frun, in_sql):
    config = '{"path": "http://127.0.0.1:1/?x=é-signed", "oops": 1}'
    connector = f'{{"table": "t", "transport": {{"name": "url_input", "config":\n  {config}}}}}'
    spec = f"sql: CREATE TABLE t (k INT)\nconnectors:\n- {connector}"
    if in_sql:
        spec = f"sql: |\n  CREATE TABLE t (k INT) WITH ('connectors' = '[{connector}]')"
    stderr = faults_of(frun, spec)
    assert places(stderr) == [place_of(spec, '"oops"')]
    assert '****, "oops"' in stderr
    assert not re.search("é|signed", stderr)


@pytest.mark.parametrize(("url", "shown"), [("${URL}", "${URL}"), ("${URL}?signed", "******")])
def test_a_missing_parameter_is_the_only_fault_of_its_option(frun, url, shown):
    sink = {"name": "webhook_output", "config": {"url": url}}
    spec = {"parameters": {"URL": {}}, "sql": SQL, "connectors": [{"view": "v", "transport": sink}]}
    stderr = faults_of(frun, spec)
    assert re.findall("error: (.*)", stderr) == ['parameter "URL" has no value']
    assert shown in stderr
    assert "signed" not in stderr


def test_a_failed_run_shows_no_secret_values(frun):
    frun.write("key", "hunter2\n")
    spec = {"sql": SQL, "connectors": [from_file("t", "${file:key}.json"), to_stdout("v")]}
    assert "***.json" in frun.run(spec, "--once", code=1).stderr
