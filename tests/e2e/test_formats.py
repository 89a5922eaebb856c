"""The formats, with Python's json and csv modules as independent writers and readers."""

import csv
import io
import json
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from support.specs import from_file, from_stdin, json_lines, to_stdout

COLUMNS = ["id", "name", "price", "ratio", "seen", "active"]
SQL = """
CREATE TABLE t (
    id BIGINT NOT NULL, name VARCHAR, price DECIMAL(30, 4), ratio DOUBLE, seen TIMESTAMP,
    active BOOLEAN);
CREATE VIEW v AS SELECT * FROM t
"""
PEOPLE_SQL = "CREATE TABLE t (id INT NOT NULL, name VARCHAR); CREATE VIEW v AS SELECT * FROM t"
TEXT_PARTS = [
    "plain words",
    '"',
    "\\",
    ",",
    ";",
    "\t",
    "\n",
    "\r\n",
    "}\n{",
    "é",
    "😀",
    "\x01",
    " ",
]


def random_rows(count=6000):
    """Enough to fill several chunks. No name is empty, which Python's CSV takes for None."""
    rng = random.Random(1)
    seen = datetime(2023, 12, 31, 23, 50)
    rows = []
    for _ in range(count):
        seen += timedelta(microseconds=rng.choice([1, 1000, 1_000_000]) * rng.randrange(4))
        optional = {
            "name": "".join(rng.choices(TEXT_PARTS, k=rng.randint(1, 40))),
            "price": Decimal(rng.randrange(-(10**25), 10**25)).scaleb(-4),
            "ratio": rng.uniform(-1, 1) * 10.0 ** rng.randint(-30, 30),
            "seen": seen,
            "active": rng.random() < 0.5,
        }
        values = {key: None if rng.random() < 0.1 else value for key, value in optional.items()}
        rows.append({"id": rng.randrange(-(2**63), 2**63) >> rng.randrange(64), **values})
    return rows


ROWS = random_rows()
FROM_TEXT = {
    "id": int,
    "name": str,
    "price": Decimal,
    "ratio": float,
    "seen": datetime.fromisoformat,
    "active": lambda value: {"true": True, "false": False}[str(value).lower()],
}


def typed(row):
    assert list(row) == COLUMNS
    return {key: None if row[key] in (None, "") else FROM_TEXT[key](row[key]) for key in row}


def read_json(output):
    return [json.loads(line, parse_float=Decimal) for line in output.split(b"\n")[:-1]]


def dump(value, **options):
    return json.dumps(value, default=str, **options)


def write_csv(columns, header=True, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, **options)
    if header:
        writer.writeheader()
    writer.writerows(ROWS)
    return text.getvalue()


def form(name, **config):
    return {"name": name, "config": config}


JSON = form("json")


def convert(frun, data, source, sink=JSON, sql=SQL, flag="--once", code=0):
    frun.write("input", data)
    connectors = [from_file("t", "input", format=source), to_stdout("v", format=sink)]
    return frun.run({"sql": sql, "connectors": connectors}, flag, code=code)


def without_nulls(row):
    return {key.upper(): value for key, value in row.items() if value is not None}


WRITERS = {
    "json lines": lambda: "".join(dump(row) + "\n" for row in ROWS),
    "json with a mark and CRLF": lambda: (
        "\ufeff" + "\r\n".join(dump(row, ensure_ascii=False, separators=(",", ":")) for row in ROWS)
    ),
    "json envelopes without nulls": lambda: "".join(
        dump({"insert": without_nulls(row)}) for row in ROWS
    ),
    "json array on one line": lambda: dump([{"x": [{"id": 10**21}], **row} for row in ROWS]),
    "json array, indented": lambda: dump(ROWS, indent=2, sort_keys=True),
    "csv without a header": lambda: write_csv(COLUMNS, header=False),
    "csv as a spreadsheet saves it": lambda: (
        "\ufeff" + write_csv([*reversed(COLUMNS), "other"], delimiter=";")
    ),
    "csv with tabs": lambda: write_csv(COLUMNS, delimiter="\t", lineterminator="\r\n"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_what_python_writes_is_read_exactly(frun, writer):
    result = convert(frun, WRITERS[writer](), form(writer.split()[0]))
    assert [typed(change["insert"]) for change in read_json(result.output)] == ROWS


def test_python_reads_the_csv_output(frun):
    result = convert(frun, dump(ROWS), JSON, form("csv"))
    records = list(csv.reader(io.StringIO(result.stdout, newline="")))
    assert {record.pop() for record in records} == {"1"}
    assert [typed(dict(zip(COLUMNS, record, strict=True))) for record in records] == ROWS


def test_final_csv_has_a_header_and_no_weights(frun):
    data = json_lines([{"id": 2, "name": ""}, {"id": 1}, {"id": 1}])
    result = convert(frun, data, JSON, form("csv"), PEOPLE_SQL + " ORDER BY id", "--final")
    assert result.stdout == 'id,name\n1,\n1,\n2,""\n'


def test_changes_written_as_csv_read_back(frun):
    changes = [{"insert": {"id": 1, "name": ""}}, {"delete": {"id": 2, "name": None}}]
    written = convert(frun, json_lines(changes), JSON, form("csv"), PEOPLE_SQL).output
    assert convert(frun, written, form("csv", weights=True), JSON, PEOPLE_SQL).records == changes


def test_a_keyed_table_takes_partial_updates_and_deletes_by_key(frun):
    sql = """CREATE TABLE t (id INT NOT NULL PRIMARY KEY, name VARCHAR NOT NULL, n INT DEFAULT 5);
             CREATE VIEW v AS SELECT * FROM t"""
    changes = [
        {"insert": {"id": 1, "name": "a"}},
        {"insert": {"id": 2, "name": "b"}},
        {"update": {"id": 1, "name": "c"}},
        {"delete": {"id": 2}},
    ]
    result = convert(frun, json_lines(changes), JSON, sql=sql, flag="--final")
    assert result.records == [{"id": 1, "name": "c", "n": 5}]


def test_json_lines_that_are_cut_off_cost_only_themselves(frun):
    rng = random.Random(2)
    lines = [dump(row) for row in ROWS]
    cut = sorted(rng.sample(range(len(lines)), 300))
    for index in cut:
        lines[index] = lines[index][: rng.randrange(1, len(lines[index]))].rstrip()
    result = convert(frun, "\n".join(lines), JSON, code=3)
    kept = [row for index, row in enumerate(ROWS) if index not in cut]
    assert [typed(change["insert"]) for change in read_json(result.output)] == kept
    rejects = [(int(one["position"].split(":")[-1]), one["record"]) for one in frun.rejects()]
    assert rejects == [(index + 1, lines[index]) for index in cut]


def test_an_unclosed_csv_quote_costs_one_line(frun):
    data = '0,a\n1,"open\n' + "".join(f"{n},name\n" for n in range(2, 100_000))
    result = convert(frun, data, form("csv"), form("csv"), PEOPLE_SQL, code=3)
    assert len(result.lines) == 99_999
    assert [reject["record"] for reject in frun.rejects()] == ['1,"open']


@pytest.mark.parametrize(
    ("data", "cause"),
    [("id,name\n1,a\n".encode("utf-16-le"), "UTF-16"), ("7,x\nname,id\na,1\n", "`skip_rows`")],
)
def test_a_csv_that_would_be_misread_stops_the_run(frun, data, cause):
    assert cause in convert(frun, data, form("csv"), sql=PEOPLE_SQL, code=1).stderr


@pytest.mark.parametrize(("name", "line"), [("json", '{"id": 1}\n'), ("csv", '1,"a"\r\n')])
def test_a_live_record_does_not_wait_for_the_next(frun, name, line):
    connectors = [from_stdin("t", format=form(name)), to_stdout("v")]
    process = frun.start({"sql": PEOPLE_SQL, "connectors": connectors})
    for count in (1, 2):
        process.send(line)
        process.wait_for_lines(count)
    assert len(process.finish().lines) == 2


def test_raw_bytes_pass_unchanged(frun):
    data = b"\xff\xfe" + random.Random(3).randbytes(1_500_000)
    sql = "CREATE TABLE t (data VARBINARY); CREATE VIEW v AS SELECT * FROM t"
    assert convert(frun, data, form("raw"), form("raw"), sql).output == data


def test_raw_lines_become_rows(frun):
    sql = "CREATE TABLE t (line VARCHAR); CREATE VIEW v AS SELECT UPPER(line) AS line FROM t"
    lines = form("raw", mode="lines")
    assert convert(frun, "\ufeffa b\r\n\r\nc", lines, lines, sql).stdout == "A B\nC\n"


def test_an_output_that_cannot_write_deletes_is_refused(frun):
    sql = "CREATE TABLE t (id INT); CREATE VIEW v AS SELECT COUNT(*) AS n FROM t"
    result = convert(frun, "1\n", form("csv"), form("csv", weights=False), sql, code=2)
    assert "append-only" in result.stderr


def test_a_csv_title_that_nearly_names_a_column_is_warned_of(frun):
    sql = PEOPLE_SQL.replace("name VARCHAR", "name VARCHAR, zipp INT")
    spec = {"sql": sql, "connectors": [from_stdin("t", format="csv"), to_stdout("v")]}
    warning = 'no title "zipp", so that column is NULL; did you mean "zip"?'
    assert warning in frun.run(spec, "--once", stdin="id,name,zip\n1,a,2\n").stderr
    assert "no title" not in frun.run(spec, "--once", stdin="id,name,other\n1,a,2\n").stderr


@pytest.mark.parametrize("sizes", [[900_000] * 14, [10, 500_000, 3, 2_000_000, 9_000_000, 5, 7]])
def test_long_csv_values_in_a_mapped_file_are_copied_exactly(frun, sizes):
    text = "".join(f'{n},"{"a,b" * (size // 3)}""\n"\n' for n, size in enumerate(sizes))
    frun.write("in.csv", text)
    writes = to_stdout("v", format={"name": "csv", "config": {"weights": False}})
    spec = {"sql": PEOPLE_SQL, "connectors": [from_file("t", "in.csv"), writes]}
    is_exact = frun.run(spec, "--once").output == text.encode()
    assert is_exact
