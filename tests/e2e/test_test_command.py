"""`feldera-run test`."""

from xml.etree import ElementTree

import pytest

SQL = """sql: |
  CREATE TABLE t (id INT NOT NULL PRIMARY KEY, n INT NOT NULL DEFAULT 7, s VARCHAR);
  CREATE TABLE log (n INT NOT NULL);
  CREATE LOCAL VIEW v AS SELECT * FROM t;
  CREATE VIEW ratio AS SELECT 10 / n AS r FROM log;
"""


def run_steps(frun, steps, code):
    lines = "".join(f"      - {step}\n" for step in steps)
    frun.spec(f"{SQL}tests:\n  - name: it works\n    steps:\n{lines}")
    return frun.command("test", "pipeline.yaml", code=code)


def test_rows_take_every_form(frun):
    steps = [
        "{insert: {T: [[1, 1, null], {ID: 2, s: 'null'}]}, contents: {v: [[2, 7, 'null'], "
        "{id: 1, n: 1}]}}",
        "{update: {t: [{id: 2, s: null}]}, changes: {v: {delete: [[2, 7, 'null']], "
        "insert: [[2, 7, null]]}, ratio: {}}}",
        "{delete: {t: [[1], {id: 2}]}, insert: {t: [[1, 3, a]]}, contents: {v: [[1, 3, a]]}}",
        "{insert: {t: [[1, 4, b]]}, delete: {t: [[1]]}, contents: {v: []}}",
        "{input: [insert: {t: [[5, 1, a]]}, delete: {t: [[5]]}, insert: {t: [[5, 2, a]]}], "
        "contents: {v: [[5, 2, a]]}}",
        "{update: {t: [{id: 9, n: 1}]}, rejects: 1}",
        "{insert: {log: [[0], [5]]}, error: division by zero, contents: {ratio: [[2]]}}",
    ]
    assert run_steps(frun, steps, 0).lines == ["1 passed, 0 failed"]


def test_a_failure_shows_the_rows_and_the_place(frun):
    steps = ["insert: {log: [[1], [1], [2]]}", "contents: {ratio: [[5], [3]]}", "rejects: 1"]
    assert run_steps(frun, steps, 1).lines == [
        "FAILED pipeline.yaml: it works",
        'pipeline.yaml:10:20: error: step 2: view "ratio" has other contents than expected',
        "    missing: (3)",
        "    unexpected: (10), 2 times",
        "        - contents: {ratio: [[5], [3]]}",
        "                     ^~~~~",
        "",
        "0 passed, 1 failed",
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{insert: {log: [[1]]}, changes: {ratio: {}}}", "unexpected insert: (10)"),
        ("{changes: {ratio: {delete: [[1]]}}}", "missing delete: (1)"),
        ("{insert: {log: [[0]]}}", "unexpected error in SQL"),
        ("{insert: {log: [[0]]}, error: overflow}", 'no error in SQL contains "overflow"'),
        ("{insert: {log: [[1]]}, error: zero}", 'no error in SQL contains "zero"'),
        ("{update: {t: [{id: 1, n: 1}]}}", "expected 0 rejects, found 1"),
    ],
)
def test_what_is_not_expected_fails(frun, step, message):
    assert message in run_steps(frun, [step], 1).stdout


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("insert: {log: [[x]]}", 'expected INTEGER for column "n", found "x"'),
        ("insert: {log: [[null]]}", "is NOT NULL"),
        ("insert: {log: [{}]}", "is NOT NULL"),
        ("insert: {log: [1]}", "rows are a list of rows"),
        ("insert: {t: [[1]]}", "a row of 3 values, found 1"),
        ("insert: {t: [{id: 1, ID: 2}]}", "given twice"),
        ("insert: {t: [{idd: 1}]}", 'did you mean "id"?'),
        ("delete: {t: [{n: 1}]}", 'lacks key column "id"'),
        ("update: {log: [[1]]}", "has no primary key"),
        ("input: [contents: {}]", "expected insert, delete or update"),
        ("changes: {v: {update: []}}", "expected insert or delete"),
        ("content: {v: []}", 'did you mean "contents"?'),
    ],
)
def test_a_fault_in_a_step_is_located(frun, step, message):
    stderr = run_steps(frun, [step], 2).stderr
    assert stderr.startswith("pipeline.yaml:9:")
    assert message in stderr


def test_connectors_and_their_secrets_are_not_needed(frun):
    spec = """parameters: {PASSWORD: {default: "${file:absent}"}, TAG: {}}
sql: CREATE VIEW v AS SELECT PARAM('TAG') AS tag
connectors:
  - {view: v, transport: {name: file_output, config: {path: "${PASSWORD}"}}}
tests: [steps: [contents: {v: [[x]]}]]
"""
    result = frun.command("test", frun.spec(spec), "--set", "TAG=x")
    assert result.lines == ["1 passed, 0 failed"]


def test_having_no_tests_is_no_success(frun):
    assert "no tests" in frun.command("test", frun.spec(SQL), code=2).stderr


def test_junit_lists_every_test_of_every_spec(frun):
    tests = r"""tests:
  - {name: "<a> & \"é\"\x01", steps: [insert: {log: [[1]]}]}
  - steps: [contents: {v: [[1, 1, "]]><"]]}]
"""
    frun.write("a.yaml", SQL + tests)
    frun.write("b.yaml", "sql: nonsense")
    result = frun.command("test", "b.yaml", "a.yaml", "--junit", "report.xml", code=2)
    assert result.lines[-1] == "1 passed, 2 failed"

    broken, suite = ElementTree.parse(frun.folder / "report.xml").getroot()
    assert "b.yaml:1:6" in broken.find("testcase/error").text
    assert suite.attrib == {"name": "a.yaml", "tests": "2", "failures": "1", "errors": "0"}
    assert [case.get("name") for case in suite] == ['<a> & "é"\ufffd', "test 2"]
    assert "missing: (1, 1, ']]><')" in suite.find("testcase/failure").text
    assert "overwrite" in frun.command("test", "a.yaml", "--junit", "a.yaml", code=2).stderr
