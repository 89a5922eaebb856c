"""`explain` as a diagram and with --analyze, and `export schema`."""

import json
import re
from typing import Any

import jsonschema
import pytest
import yaml

from support.broker import refusing_port
from support.runner import REPOSITORY, Runner
from support.specs import copy_spec, from_file, json_lines, transport

SQL = """
CREATE TABLE sale (shop INT NOT NULL, amount INT);
CREATE TABLE shop (id INT NOT NULL PRIMARY KEY, name VARCHAR);
CREATE VIEW total AS SELECT name, SUM(amount) AS amount
  FROM sale JOIN shop ON shop = id WHERE amount >= 50 GROUP BY name;
"""
AWKWARD = 'a"b\\N&amp;<b>]-->`%%{x}\n\x1b'


def sales(frun: Runner) -> dict[str, Any]:
    frun.write("sale.json", json_lines({"shop": n % 4, "amount": n} for n in range(100)))
    frun.write("shop.json", json_lines({"id": n, "name": f"s{n}"} for n in range(3)))
    output = {"view": "total", "transport": transport("file_output", path="total.json")}
    return {
        "sql": SQL,
        "connectors": [from_file("sale", "sale.json"), from_file("shop", "shop.json"), output],
    }


def explain(frun: Runner, spec: dict[str, Any], *flags: str, code: int = 0) -> str:
    return frun.command("explain", frun.spec(spec), *flags, code=code).stdout


def read_diagram(text: str, form: str) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The labels by box, and the arrows. Fails on any other line."""
    if form == "dot":
        box = r'  (n\d+) \[[a-z0-9=, ]+, label="((?:[^"\\]|\\.)*)"\];'
        arrow = r"  (n\d+) -> (n\d+)(?: \[style=dashed\])?;"
        assert re.fullmatch(r'digraph "[\w-]+" \{\n.*\n\}\n', text, re.DOTALL)
        lines = text.splitlines()[1:-1]
    else:
        box = r'  (n\d+)[(\[]+"((?:[\w (),.=]|#\d+;|<br>)*)"[)\]]+'
        arrow = r"  (n\d+) -\.?-> (n\d+)"
        assert text.startswith("flowchart TD\n")
        lines = text.splitlines()[1:]
    labels, arrows = {}, []
    for line in lines:
        if match := re.fullmatch(box, line):
            labels[match[1]] = match[2]
        else:
            match = re.fullmatch(arrow, line)
            assert match, line
            arrows.append((match[1], match[2]))
    return labels, arrows


@pytest.mark.parametrize("form", ["dot", "mermaid"])
def test_a_diagram_leads_from_inputs_to_outputs(frun: Runner, form: str) -> None:
    labels, arrows = read_diagram(explain(frun, sales(frun), "--format", form), form)
    for start in ("sale", "shop"):
        box = next(box for box, label in labels.items() if label.startswith(f"{start}.file_input"))
        path = []
        while box := dict(arrows).get(box, ""):
            path.append(labels[box])
        steps = f"table {start} .*inner join .*aggregate .*view total.*total.file_output"
        assert re.match(steps, " ".join(path))


@pytest.mark.parametrize(
    ("form", "escaped"),
    [
        ("dot", r"a\"b\\N&amp;amp;<b>]-->`%%{x}\\n\\x1b"),
        ("mermaid", "a#34;b#92;N#38;amp#59;#60;b#62;#93;#45;#45;#62;#96;#37;#37;#123;x#125;#92;n"),
    ],
)
def test_names_stay_text_in_a_diagram(frun: Runner, form: str, escaped: str) -> None:
    name = AWKWARD.replace('"', '""')
    spec = {"sql": f'CREATE TABLE t (n INT); CREATE VIEW "{name}" AS SELECT n FROM t;'}
    labels, _ = read_diagram(explain(frun, spec, "--format", form), form)
    assert any(label.startswith(f"view {escaped}") for label in labels.values())


def test_a_diagram_closes_a_recursion_and_hides_secrets(frun: Runner) -> None:
    spec = {
        "parameters": {"KEY": {"default": "hunter<2>", "secret": True}},
        "sql": """CREATE TABLE e (a INT, b INT, k VARCHAR);
            CREATE VIEW v AS WITH RECURSIVE r(n) AS (SELECT a FROM e WHERE k = PARAM('KEY')
            UNION SELECT b FROM e JOIN r ON a = n) SELECT n FROM r;""",
    }
    text = explain(frun, spec, "--format", "mermaid", "--no-state")
    assert text.count("-.->") == 1
    assert "hunter" not in text


def test_analyze_adds_rows_time_and_state_and_writes_no_output(frun: Runner) -> None:
    text = explain(frun, sales(frun), "--analyze", "--workers", "2")

    def measured(operation: str) -> str:
        match = re.search(rf"{operation}.*\n(?:.*state: .*\n)? *measured: (.*)", text)
        assert match, text
        return match[1]

    time = r"time [\d.]+ m?s"
    assert re.fullmatch(rf"rows 100, {time}", measured("table sale"))
    assert re.fullmatch(rf"rows 50, {time}", measured("filter"))
    assert re.match(rf"rows 37, {time}, state [\d.]+ .iB", measured("inner join"))
    assert re.match(rf"rows 3, {time}, state ", measured("aggregate"))
    assert not (frun.folder / "total.json").exists()
    assert "measured: rows 37" in explain(frun, sales(frun), "--analyze", "--format", "dot")


def test_analyze_leaves_state_alone(frun: Runner) -> None:
    spec = sales(frun) | {"runtime": {"state_dir": "state", "listen": "127.0.0.1:0"}}
    assert "measured: steps" in explain(frun, spec, "--analyze")
    assert not (frun.folder / "state").exists()


def test_analyze_takes_nothing_from_a_consumer_group(frun: Runner) -> None:
    with refusing_port() as port:
        config = {"bootstrap.servers": f"127.0.0.1:{port}", "group.id": "g", "join_group": True}
        spec = frun.spec(copy_spec(transport("kafka_input", topic="t", **config)))
        assert "consumer group" in frun.command("explain", spec, "--analyze", code=2).stderr


def test_explain_says_what_is_materialized(frun: Runner) -> None:
    sql = """CREATE TABLE t (a INT, b INT);
        CREATE MATERIALIZED VIEW v AS SELECT SUM(a) AS s, b FROM t GROUP BY b;"""
    assert "materialized: every row, by (b)" in explain(frun, {"sql": sql})
    assert "materialized" not in explain(frun, {"sql": sql}, "--once")


def schema_validator(frun: Runner) -> jsonschema.Draft7Validator:
    schema = json.loads(frun.command("export", "schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_schema_accepts_every_example(frun: Runner) -> None:
    validator = schema_validator(frun)
    paths = [
        *REPOSITORY.glob("configs/**/*.yaml"),
        *sorted(REPOSITORY.glob("tests/sql/*.yaml"))[:3],
    ]
    assert len(paths) > 5
    for path in paths:
        validator.validate(yaml.load(path.read_text(), yaml.CSafeLoader))


def test_the_schema_accepts_the_examples_of_the_reference(frun: Runner) -> None:
    validator = schema_validator(frun)
    chapters = (REPOSITORY / "docs/reference.md").read_text().split("\n## ")
    checked = 0
    for chapter in chapters:
        if not (title := re.match(r"(Input|Output) (transport|format)s", chapter)):
            continue
        is_input = title[1] == "Input"
        bare = {"table": "t", "transport": "stdin_input"}
        if not is_input:
            bare = {"view": "v", "transport": "stdout_output"}
        for section in chapter.split("\n### ")[1:]:
            for config in re.findall(r"```json\n(.*?)```", section, re.DOTALL):
                component = {"name": section.split()[0], "config": json.loads(config)}
                validator.validate({"sql": "", "connectors": [bare | {title[2]: component}]})
                checked += 1
    assert checked > 15


def test_the_schema_and_check_agree(frun: Runner) -> None:
    validator = schema_validator(frun)

    def reading(**attributes: Any) -> dict[str, Any]:
        return {"connectors": [from_file("t", "t.json") | attributes]}

    good = [
        {"runtime": {"workers": "${N:-2}", "once": None}},
        reading(format="csv"),
        reading(format={"name": "json", "config": {"columns": [{"target": "n", "source": "m"}]}}),
    ]
    bad = [
        {"conectors": []},
        {"runtime": {"workers": 0}},
        {"runtime": {"log_format": "xml"}},
        reading(transport="file_output"),
        reading(transport={"name": "file_input"}),
        reading(transport=transport("file_input", path="t.json", folow=True)),
        reading(transport=transport("file_input", path="t.json", follow="often")),
        reading(format={"name": "json", "config": {"columns": [{"target": "n", "sorce": "m"}]}}),
    ]
    for keys in good + bad:
        spec = {"sql": "CREATE TABLE t (n INT);"} | keys
        assert validator.is_valid(spec) == (keys in good), keys
        frun.command("check", frun.spec(spec), code=0 if keys in good else 2)


def test_export_names_what_it_can(frun: Runner) -> None:
    assert 'did you mean "schema"' in frun.command("export", "shema", code=2).stderr
