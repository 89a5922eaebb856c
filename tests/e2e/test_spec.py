"""What a spec may say."""

import json

import pytest

from support.runner import Runner
from support.specs import COPY_SQL, STDIN, copy_spec, from_file, json_lines, to_stdout, transport

SQL = "CREATE TABLE t (k INT);\nCREATE VIEW v AS SELECT k FROM t;\n"
INPUT = '{"transport": {"name": "file_input", "config": {"path": "%s"}}}'
WITH_CLAUSE = f"""CREATE TABLE t (k INT) WITH ('connectors' = '[{INPUT}]');
CREATE VIEW v WITH ('connectors' = '[{{"transport": {{"name": "stdout_output"}}}}]')
AS SELECT k FROM t;
"""
SPECS = {
    "a.yaml": "sql: |\n  CREATE TABLE t (k INT);\n  CREATE VIEW v AS SELECT k FROM t;\n"
    "connectors:\n"
    "  - table: T\n    transport: {name: file_input, config: {path: t.json}}\n"
    "  - view: v\n    transport: stdout_output\n    format: json\n",
    "a.json": json.dumps(
        {"sql": SQL, "connectors": [from_file("t", "t.json"), to_stdout("v")]}, indent=2
    ),
    "a.sql": WITH_CLAUSE % "t.json",
}


@pytest.mark.parametrize("name", SPECS)
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_each_kind_of_spec_reads_files_beside_it(frun, name, start, newline):
    frun.write("elsewhere/t.json", '{"k": 1}\n')
    path = frun.write(f"elsewhere/{name}", start + SPECS[name].replace("\n", newline))
    assert frun.run(path, "--final").records == [{"k": 1}]


def test_listed_connectors_add_to_those_in_the_sql(frun):
    frun.write("t.json", '{"k": 1}\n')
    frun.write("t.CSV", "2\n")
    frun.write("sql/program.sql", WITH_CLAUSE % "t.json")
    to_csv = {"view": "v", "transport": {"name": "file_output", "config": {"path": "v.csv"}}}
    spec = {"sql_file": "sql/program.sql", "connectors": [from_file("t", "t.CSV"), to_csv]}
    assert sorted(row["k"] for row in frun.run(spec, "--final").records) == [1, 2]
    assert sorted((frun.folder / "v.csv").read_text().split()) == ["1", "2", "k"]


def test_a_parameter_comes_from_set_then_the_environment_then_its_default(frun):
    spec = """
parameters:
  GREETING: {default: hello, description: What to say}
  THREADS: 1
runtime: {workers: "${THREADS}"}
sql: CREATE VIEW v AS SELECT PARAM('GREETING') AS g
"""
    assert frun.run(spec, "--final").records == [{"g": "hello"}]
    assert frun.run(spec, "--final", env={"GREETING": "hi"}).records == [{"g": "hi"}]
    odd = "[a=b, ${THREADS}]'\n: {"
    result = frun.run(spec, "--final", "--set", f"GREETING={odd}", env={"GREETING": "hi"})
    assert result.records == [{"g": odd}]
    assert 'did you mean "GREETING"?' in frun.run(spec, "--set", "GRETING=x", code=2).stderr


def test_bare_sql_declares_the_parameters_that_it_names(frun):
    frun.write("t.json", '{"k": 1}\n')
    sql = (WITH_CLAUSE % "${DATA}").replace("SELECT k", "SELECT k, PARAM('TAG') AS tag")
    path = frun.write("a.sql", sql)
    result = frun.run(path, "--final", "--set", "DATA=t.json", env={"TAG": "x"})
    assert result.records == [{"k": 1, "tag": "x"}]
    assert 'parameter "TAG" has no value' in frun.run(path, "--set", "DATA=t.json", code=2).stderr


def test_connectors_get_names_that_tell_them_apart(frun):
    frun.write("bad.json", '{"k": "x"}\n')
    connectors = [from_file("t", "bad.json"), from_file("t", "bad.json")] + [
        from_file(table, "bad.json", name=name)
        for table, name in [("t", "alone"), ("t", "shared"), ("u", "shared")]
    ]
    sql = SQL + "CREATE TABLE u (k INT); CREATE VIEW w AS SELECT k FROM u"
    spec = {"sql": sql, "connectors": connectors}
    frun.run(spec, "--once", "--print", "v", "--print", "w", code=3)
    names = {reject["connector"] for reject in frun.rejects()}
    assert names == {"t.file_input", "t.file_input-2", "alone", "t.shared", "u.shared"}


def test_a_file_of_plain_objects_makes_its_view_append_only(frun):
    output = to_stdout("v", format={"name": "csv", "config": {"weights": False}})
    spec = {"sql": SQL, "connectors": [from_file("t", "t.json"), output]}
    frun.command("check", frun.spec(spec))
    frun.write("t.json", '{"k": 1}\n')
    assert frun.run(spec, "--once").lines == ["1"]

    frun.write("t.json", '{"insert": {"k": 1}}\n')
    assert 'cannot write view "v"' in frun.run(spec, "--once", code=2).stderr
    envelopes = {"name": "json", "config": {"update_format": "insert_delete"}}
    spec["connectors"][0]["format"] = envelopes
    assert 'cannot write view "v"' in frun.command("check", frun.spec(spec), code=2).stderr


def test_a_thousand_views_and_five_hundred_connectors_load(frun):
    frun.write("t.json", json_lines([{"k": 1}]))
    views = "".join(f"CREATE VIEW v{i} AS SELECT k + {i} AS k FROM t;" for i in range(1000))
    outputs = [to_stdout(f"v{i}") for i in range(500)]
    spec = {"sql": SQL + views, "connectors": [from_file("t", "t.json"), *outputs]}
    assert sorted(row["k"] for row in frun.run(spec, "--final").records) == list(range(1, 501))


def test_a_suffix_chooses_the_format(frun: Runner) -> None:
    frun.write("in.TSV", "1\ta,b\n")
    frun.write("in.xml", "<r><n>2</n><s>c</s></r>")
    spec = {
        "sql": "CREATE TABLE t (n INT, s VARCHAR); CREATE VIEW v AS SELECT * FROM t;",
        "connectors": [
            from_file("t", "in.TSV"),
            from_file("t", "in.xml"),
            {"view": "v", "transport": transport("file_output", path="out.tsv")},
        ],
    }
    frun.run(spec, "--final")
    assert (frun.folder / "out.tsv").read_text() == "n\ts\n1\ta,b\n2\tc\n"


def test_the_usual_short_names_get_a_hint(frun: Runner) -> None:
    spec = {"sql": COPY_SQL, "connectors": [{"table": "t", "transport": "kafka", "format": "tsv"}]}
    errors = frun.command("check", frun.spec(spec), code=2).stderr
    assert 'did you mean "kafka_input"?' in errors
    assert r'write {name: csv, config: {delimiter: "\t"}}' in errors


def test_a_stale_test_does_not_keep_a_pipeline_from_starting(frun: Runner) -> None:
    spec = copy_spec(STDIN) | {"tests": [{"steps": [{"insert": {"t": [[1, 2]]}}]}]}
    assert frun.run(spec, stdin='{"n":1}').records == [{"insert": {"n": 1}}]
    assert "expected a row of 1 values" in frun.command("check", frun.spec(spec), code=2).stderr
