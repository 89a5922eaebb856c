"""`feldera-run infer`: each spec that it prints is run as it is, from another folder."""

import gzip
import json
from decimal import Decimal

import pytest

from support.specs import json_lines
from support.web import Reply
from test_kafka_tables import FIELDS, make_parser


def infer(frun, source, *flags, env=None):
    """The spec, and the rows that it writes."""
    spec = frun.command("infer", source, *flags).stdout
    result = frun.run(frun.write("elsewhere/spec.yaml", spec), "--once", env=env)
    return spec, [
        json.loads(line, parse_float=Decimal)["insert"] for line in result.output.splitlines()
    ]


def test_csv_types_title_and_delimiter(frun):
    frun.write(
        "Sales 2024.csv.gz",
        gzip.compress(
            b"Sales;;;;;\r\n\r\nid;zip;Unit Price;day;order;seen\r\n"
            b"1;01234;1.234,5;25.12.2024;true;2024-01-02T03:04:05Z\r\n"
            b"2;98765;;03.04.2024;false;2024-01-02 03:04:06\r\n"
        ),
    )
    spec, rows = infer(frun, "Sales 2024.csv.gz")
    for declaration in [
        "id BIGINT NOT NULL",
        "zip VARCHAR NOT NULL",
        '"Unit Price" DECIMAL(38, 6),',
        "BOOLEAN NOT NULL",
    ]:
        assert declaration in spec
    assert [list(row.values()) for row in rows] == [
        [1, "01234", Decimal("1234.5"), "2024-12-25", True, "2024-01-02 03:04:05"],
        [2, "98765", None, "2024-04-03", False, "2024-01-02 03:04:06"],
    ]


def test_csv_without_a_header(frun):
    frun.write("data", "1\ta, b\n2\tc, d\n")
    assert infer(frun, "data")[1] == [
        {"column1": 1, "column2": "a, b"},
        {"column1": 2, "column2": "c, d"},
    ]


def test_ambiguous_days_and_months_are_said_and_not_guessed(frun):
    frun.write("d.csv", "id,sold\n1,03/04/2024\n2,05/06/2024\n")
    assert "ambiguous" in frun.command("infer", "d.csv").stderr
    spec, rows = infer(frun, "d.csv")
    assert "ambiguous" in spec
    assert rows[0]["sold"] == "03/04/2024"
    assert infer(frun, "d.csv", "--dates", "day-first")[1][0]["sold"] == "2024-04-03"
    assert infer(frun, "d.csv", "--dates", "month-first")[1][0]["sold"] == "2024-03-04"


def test_json_nesting_and_exact_numbers(frun):
    records = [
        {
            "big": 10**20 + 1,
            "code": "12",
            "mixed": 1,
            "user": {"tags": ["a"], "at": {"x": 1}},
            "items": [{"n": 1}],
        },
        {"big": 2, "code": "13", "mixed": "one", "user": None, "items": []},
    ]
    frun.write("n.json", json.dumps(records, indent=1))
    spec, rows = infer(frun, "n.json")
    assert "tags VARCHAR ARRAY" in spec
    assert "mixed VARIANT" in spec
    assert rows == records


@pytest.mark.parametrize(
    "record",
    [{"insert": {"id": 1}}, {"payload": {"op": "c", "before": None, "after": {"id": 1}}}],
)
def test_the_row_within_an_envelope(frun, record):
    frun.write("changes.json", json_lines([record]))
    assert infer(frun, "changes.json")[1] == [{"id": 1}]


def test_rows_past_the_sample_may_be_null(frun):
    frun.write("n.csv", "a,b\n1,2\n3,4\n5,\n")
    spec, rows = infer(frun, "n.csv", "--rows", "2")
    assert "BIGINT NOT NULL" not in spec
    assert rows[2] == {"a": 5, "b": None}


HOSTILE = [
    'a" INT); DROP TABLE t; --',
    "x\nconnectors: []",
    "${HOME}",
    "$${file:/none}",
    "select",
    "a",
    "A",
    "# b: c",
    "back\\slash",
    "\u2028\x85\x1b",
    "n" * 500,
    "primary",
    "'",
    "",
]


def test_hostile_json_names_stay_text(frun):
    record = {name: number for number, name in enumerate(HOSTILE)}
    frun.write("${HOME}: #.json", json_lines([record | {"inner": record}]))
    [row] = infer(frun, "${HOME}: #.json")[1]
    assert list(row.values()) == [*record.values(), record]
    assert row[HOSTILE[0]] == 0


def test_hostile_and_repeated_csv_titles_stay_text(frun):
    titles = [*HOSTILE, "a"]
    header = ",".join('"' + title.replace('"', '""') + '"' for title in titles)
    frun.write("h.csv", header + "\n" + ",".join(map(str, range(len(titles)))) + "\n")
    [row] = infer(frun, "h.csv")[1]
    assert list(row.values()) == list(range(len(titles)))


def test_a_url_is_printed_unless_it_holds_credentials(frun, http):
    url = http.serve("/parts.json", Reply(b'{"id": 1}\n'))
    assert infer(frun, url)[1] == [{"id": 1}]
    secret = url.replace("://", "://ann:hunter2@")
    printed = frun.command("infer", secret)
    assert "hunter2" not in printed.stdout + printed.stderr
    assert infer(frun, secret, env={"SOURCE_URL": secret})[1] == [{"id": 1}]


def test_a_topic(frun, kafka):
    topic = kafka.create_topic()
    kafka.produce(topic, [b"id;name\n1;a", b"id;name\n2;b"])
    rows = infer(frun, f"kafka://{kafka.address}/{topic}")[1]
    assert rows == [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]


@pytest.mark.parametrize("name", ["json", "xml", "csv", "avro", "protobuf"])
def test_a_topic_of_every_parser(frun, kafka, name):
    options, _, encode = make_parser(frun, name)
    topic = kafka.create_topic()
    values = {field[0]: field[3] for field in FIELDS.values()}
    kafka.produce(topic, [encode({**values, "f0": n}) for n in (1, 2, 3)])
    flags = [
        f"--option={key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in options.items()
    ]
    url = f"kafka://{kafka.address}/{topic}"
    rows = [
        row.get("trade", row) for row in infer(frun, url, "--format", name, "--rows=2", *flags)[1]
    ]
    assert [(row["f0"], row["f6"]) for row in rows] == [(n, 1 << 40) for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("content", "flags", "code", "words"),
    [
        (b"", [], 1, "empty"),
        (b"[1, 2]", [], 1, "no JSON object"),
        (b"name\ncaf\xe9\n", [], 1, "`encoding`"),
        (b"a\n", ["--rows", "0"], 2, "--rows"),
        (b"a\n", ["--option", "delimeter=;"], 2, "delimiter"),
    ],
)
def test_faults(frun, content, flags, code, words):
    frun.write("input", content)
    result = frun.command("infer", "input", *flags, code=code)
    assert words in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"id,name\n1,Caf\xe9\n", "--option KEY=VALUE"),
        (b"PK\x03\x04\x14\x00", "save it as CSV"),
        (b"PAR1\x15\x00", "Parquet; convert it"),
    ],
)
def test_an_unreadable_input_gets_advice(frun, content, advice):
    assert advice in frun.command("infer", frun.write("input", content), code=1).stderr
