"""Nested types, UUIDs and zoned timestamps in JSON and CSV, against Python's own modules."""

import csv
import io
import json
import random
import uuid
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from support.specs import from_file, json_lines, to_stdout

SQL = """
CREATE TYPE line AS (part INT NOT NULL, price DECIMAL(10, 2), notes VARCHAR ARRAY);
CREATE TABLE t (
    n BIGINT UNSIGNED NOT NULL, id UUID, at TIMESTAMP WITH TIME ZONE, lines line ARRAY,
    counts MAP<INT, VARBINARY>, extra VARIANT);
CREATE VIEW v AS SELECT * FROM t
"""
NESTED = ["lines", "counts", "extra"]
TEXT_PARTS = ["plain words, and more", '"', "\\", "\n", "}\n{", "é", "😀", "\x00", "\x01", "null"]


def random_rows(count=1500):
    rng = random.Random(1)

    def text():
        return "".join(rng.choices(TEXT_PARTS, k=rng.randrange(5)))

    def maybe(value):
        return None if rng.random() < 0.15 else value

    def some(make):
        return [make() for _ in range(rng.randrange(4))]

    def line():
        price = rng.randrange(-(10**6), 10**6) / 100
        fields = [("part", rng.randrange(99)), ("price", maybe(price)), ("notes", some(text))]
        return maybe(dict(rng.sample(fields, 3)))

    def anything(levels=3):
        choices = [text, rng.random, lambda: rng.randrange(-(2**70), 2**70) >> rng.randrange(70)]
        choices += [lambda: rng.choice([True, False, None])]
        if levels:
            choices += [lambda: some(lambda: anything(levels - 1))] * 2
            choices += [lambda: dict(some(lambda: (text(), anything(levels - 1))))] * 2
        return rng.choice(choices)()

    def instant():
        at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(microseconds=rng.randrange(10**12))
        return at.astimezone(timezone(timedelta(minutes=30 * rng.randint(-20, 20))))

    def entry():
        return str(rng.randint(-300, 300)), maybe(list(rng.randbytes(rng.randrange(4))))

    return [
        {
            "n": 2**64 - count + n,
            "id": maybe(uuid.UUID(int=rng.getrandbits(128))),
            "at": maybe(instant()),
            "lines": maybe(some(line)),
            "counts": maybe(dict(some(entry))),
            "extra": anything(),
        }
        for n in range(count)
    ]


ROWS = random_rows()


def typed(row):
    parsers = {"n": int, "id": uuid.UUID, "at": datetime.fromisoformat}
    return {**row, **{key: parse(row[key]) if row[key] else None for key, parse in parsers.items()}}


def write_csv():
    text = io.StringIO()
    writer = csv.DictWriter(text, ROWS[0])
    writer.writeheader()
    for row in ROWS:
        writer.writerow(row | {key: json.dumps(row[key]) for key in NESTED if row[key] is not None})
    return text.getvalue()


def convert(frun, data, source="json", sink="json", sql=SQL, flag="--final", code=0, **config):
    frun.write("input", data)
    connectors = [
        from_file("t", "input", format={"name": source, "config": config}),
        to_stdout("v", format={"name": sink}),
    ]
    return frun.run({"sql": sql, "connectors": connectors}, flag, code=code)


def read_json(result, **options):
    return [json.loads(line, **options) for line in result.output.split(b"\n")[:-1]]


WRITERS = {
    "json lines": lambda: "\n".join(json.dumps(row, default=str) for row in ROWS),
    "json envelopes, compact": lambda: "\n".join(
        json.dumps({"insert": row}, default=str, ensure_ascii=False, separators=(",", ":"))
        for row in ROWS
    ),
    "json array, indented": lambda: json.dumps(ROWS, default=str, indent=1, sort_keys=True),
    "csv": write_csv,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_what_python_writes_is_read_exactly(frun, writer):
    result = convert(frun, WRITERS[writer](), writer.split()[0])
    assert [typed(row) for row in read_json(result)] == ROWS


def test_python_reads_the_csv_that_is_written(frun):
    result = convert(frun, WRITERS["json lines"](), sink="csv")
    rows = [
        typed(row | {key: json.loads(row[key] or "null") for key in NESTED})
        for row in csv.DictReader(io.StringIO(result.output.decode(), newline=""))
    ]
    assert rows == ROWS


def test_casts_there_and_back_keep_every_member(frun):
    sql = SQL.replace(
        "*",
        """n, id, at, CAST(CAST(lines AS VARIANT) AS line ARRAY) AS lines,
        CAST(CAST(counts AS MAP<VARCHAR, VARIANT>) AS MAP<INT, VARBINARY>) AS counts, extra""",
    )
    result = convert(frun, WRITERS["json lines"](), sql=sql)
    assert [typed(row) for row in read_json(result)] == ROWS


def test_a_delete_matches_however_its_value_is_spelled(frun):
    data = """
        {"insert": {"n": 1, "extra": {"a": 1.50, "b": "é"}, "counts": {"2": [], "10": [1]}}}
        {"insert": {"n": 2, "extra": 0.1234567890123456789012345678901}}
        {"delete": {"n": 1, "extra": {"b": "\\u00e9", "a": 15e-1}, "counts": {"10": [1], "02": []}}}
    """
    rows = read_json(convert(frun, data), parse_float=Decimal)
    assert [row["extra"] for row in rows] == [Decimal("0.1234567890123456789012345678901")]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"lines": [None, {"part": "x"}]}, 'at lines[2].part, cannot read "x" as INTEGER'),
        ({"lines": [{"price": 1}]}, "at lines[1].part, the field is INTEGER NOT NULL"),
        ({"lines": [{"part": 1, "notes": "a"}]}, 'notes, cannot read "a" as VARCHAR ARRAY'),
        ({"lines": {"part": 1}}, "as line ARRAY; expected an array"),
        ({"counts": {"one": []}}, 'at counts.one, cannot read the key "one" as INTEGER'),
        ({"counts": {"1": [256]}}, "at counts.1, cannot read [256] as VARBINARY"),
        ({"extra": [float("nan")]}, "at extra[1], cannot read NaN as VARIANT"),
        ({"id": "123"}, 'column "id": cannot read "123" as UUID'),
        ({"at": "2024-01-01 00:00:00 Nowhere"}, "as TIMESTAMP WITH TIME ZONE"),
        ({"n": -1}, 'column "n": cannot read -1 as BIGINT UNSIGNED'),
    ],
)
def test_a_reject_names_the_column_and_the_path(frun, fields, reason):
    good = dict.fromkeys(fields) | {"n": 1}
    result = convert(frun, json_lines([good, good | fields, good]), code=3)
    assert len(read_json(result)) == 2
    [reject] = frun.rejects()
    assert reason in reject["reason"]


def test_a_csv_reject_says_where_its_json_is_malformed(frun):
    convert(frun, 'n,lines\n1,"[{""part"": 1} 2]"\n', "csv", code=3)
    assert frun.rejects()[0]["reason"] == 'column "lines": malformed JSON near 2]'


@pytest.mark.parametrize("source", ["json", "csv"])
def test_nesting_past_the_limit_costs_only_its_record(frun, source):
    deepest = 127 if source == "json" else 128
    values = ["[" * depth + "]" * depth for depth in [deepest, deepest + 1, 100_000, deepest]]
    line = '{{"n":1,"extra":{}}}\n' if source == "json" else "1,,,,,{}\n"
    result = convert(frun, "".join(map(line.format, values)), source, code=3)
    assert [json.dumps(row["extra"]) for row in read_json(result)] == [values[0]] * 2
    assert ["more than 128 levels" in reject["reason"] for reject in frun.rejects()] == [True] * 2


@pytest.mark.parametrize(
    ("source", "data"), [("json", '{"a":null,"b":null}'), ("csv", "null,null")]
)
def test_null_is_a_value_for_a_variant_that_is_not_null(frun, source, data):
    sql = """CREATE TABLE t (a VARIANT, b VARIANT NOT NULL);
             CREATE VIEW v AS SELECT a IS NULL AS a, TYPEOF(b) AS b FROM t"""
    assert read_json(convert(frun, data, source, sql=sql)) == [{"a": True, "b": "VARIANT"}]


def test_a_row_column_may_be_called_update(frun):
    sql = 'CREATE TABLE t (n INT, "update" ROW(n INT)); CREATE VIEW v AS SELECT * FROM t'
    data = json_lines([{"n": 1, "update": {"n": 2}}, {"update": {"n": 3}}])
    assert read_json(convert(frun, data, sql=sql)) == [
        {"n": 1, "update": {"n": 2}},
        {"n": None, "update": {"n": 3}},
    ]


DOUBLING = "".join(f"CREATE TYPE t{i + 1} AS (a t{i}, b t{i});" for i in range(60))


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE TABLE t (a INT" + " ARRAY" * 5000 + ")", "nested more than 128 levels"),
        ("CREATE TYPE t0 AS INT;" + DOUBLING, "more than 100000 parts"),
        ("CREATE TABLE t (a ROW(x INT, x INT))", 'field "x" is defined twice'),
        ("CREATE TABLE t (a MAP<MAP<INT, INT>, INT>)", "a MAP as the key of a MAP"),
        (
            "CREATE VIEW v AS SELECT CAST('[1]' AS INT ARRAY)",
            "cannot cast VARCHAR to INTEGER ARRAY",
        ),
        ("CREATE VIEW v AS SELECT CAST(ARRAY[TRUE] AS DATE ARRAY)", "cannot cast BOOLEAN ARRAY"),
        ("CREATE VIEW v AS SELECT PARSE_JSON('1') = 1", "cannot compare VARIANT with INTEGER"),
    ],
    ids=range(7),
)
def test_a_faulty_type_is_refused(frun, sql, message):
    assert message in frun.command("check", frun.spec({"sql": sql}), code=2).stderr
