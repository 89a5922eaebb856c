"""Avro files and bare records, with fastavro as the independent writer and reader."""

import json
import random
import zlib
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from support.avro import (
    avro,
    container,
    copying,
    datum,
    json_format,
    logical,
    read_container,
    record,
)
from support.specs import json_lines, transport

PEOPLE = record(id="long", name=["null", "string"])
PEOPLE_SQL = "id INT NOT NULL, name VARCHAR"
MARKER = b"0123456789abcdef"

# For each column: its SQL type, its Avro type, and a maker of values.
COLUMNS = {
    "id": ("BIGINT", "long", lambda r: r.randrange(-(2**63), 2**63) >> r.randrange(64)),
    "small": ("SMALLINT", "int", lambda r: r.randrange(-(2**15), 2**15)),
    "flag": ("BOOLEAN", "boolean", lambda r: r.random() < 0.5),
    "single": ("REAL", "float", lambda r: r.randrange(1000) / 8),
    "ratio": ("DOUBLE", "double", lambda r: r.uniform(-1e9, 1e9)),
    "words": ("VARCHAR", "string", lambda r: "".join(r.choices("ab \0é😀", k=r.randrange(90)))),
    "blob": ("VARBINARY", "bytes", lambda r: r.randbytes(r.randrange(20))),
    "price": (
        "DECIMAL(18, 2)",
        logical("bytes", "decimal", precision=18, scale=2),
        lambda r: Decimal(r.randrange(1 - 10**18, 10**18) >> r.randrange(60)).scaleb(-2),
    ),
    "wide": (
        "DECIMAL(28, 4)",
        logical("fixed", "decimal", precision=28, scale=4, size=20) | {"name": "Wide"},
        lambda r: Decimal(r.randrange(-(10**27), 10**27)).scaleb(-4),
    ),
    "born": ("DATE", logical("int", "date"), lambda r: date.fromordinal(r.randrange(1, 10**6))),
    "alarm": ("TIME", logical("int", "time-millis"), lambda r: time(r.randrange(24), 1, 2, 3000)),
    "seen": (
        "TIMESTAMP",
        logical("long", "timestamp-millis"),
        lambda r: datetime(1960, 1, 1, tzinfo=UTC) + timedelta(milliseconds=r.randrange(10**13)),
    ),
    "token": ("UUID", logical("string", "uuid"), lambda r: UUID(int=r.getrandbits(128))),
    "suit": (
        "VARCHAR",
        {"type": "enum", "name": "Suit", "symbols": ["HEARTS", "CLUBS"]},
        lambda r: r.choice(["HEARTS", "CLUBS"]),
    ),
    "scores": (
        "MAP<VARCHAR, INT ARRAY>",
        {"type": "map", "values": {"type": "array", "items": ["int", "null"]}},
        lambda r: {key: [1, None, -2][: r.randrange(4)] for key in "zam"[: r.randrange(4)]},
    ),
    "place": (
        "ROW(zip INT NULL, city VARCHAR)",
        record("Place", city="string", zip=["null", "int"]),
        lambda r: {"city": "Oslo", "zip": r.choice([None, 150])},
    ),
}
ALL_SQL = ", ".join(f"{name} {sql}" for name, (sql, _, _) in COLUMNS.items())
ALL_TYPES = record(**{name: ["null", kind] for name, (_, kind, _) in COLUMNS.items()})


def random_rows(count):
    rng = random.Random(1)
    return [
        {name: make(rng) if rng.random() < 0.9 else None for name, (_, _, make) in COLUMNS.items()}
        for _ in range(count)
    ]


def read(frun, table, data, code=0, select="*", **config):
    spec = copying(table, avro(**config), json_format(update_format="raw"), select=select)
    return frun.run(spec, "--once", stdin=data, code=code).records


def long(number):
    return datum("long", number)


def header(schema, codec="null"):
    metadata = {"avro.schema": json.dumps(schema).encode(), "avro.codec": codec.encode()}
    return b"Obj\x01" + datum({"type": "map", "values": "bytes"}, metadata) + MARKER


def block(count, data):
    return long(count) + long(len(data)) + data + MARKER


@pytest.mark.parametrize("given", [False, True])
def test_every_type_comes_back_as_fastavro_wrote_it(frun, given):
    rows = random_rows(3000)
    frun.write("in.avro", container(ALL_TYPES, rows))
    frun.write("out.avsc", json.dumps(ALL_TYPES))
    writes = avro(schema_file="out.avsc") if given else avro()
    spec = copying(ALL_SQL, avro(), writes, source=transport("file_input", path="in.avro"))
    assert read_container(frun.run(spec, "--once").output) == rows


def test_long_lists_and_records_out_of_order_are_written(frun):
    inner = record("Inner", b="string", extra=["null", "int"], a={"type": "array", "items": "long"})
    schema = record(items={"type": "array", "items": inner}, last="int")
    sizes = [0, 1, 63, 64, 65, 8191, 8192]
    items = [{"a": list(range(-3, n - 3)), "b": "x" * n, "extra": None} for n in sizes]
    rows = [{"items": items * copies, "last": copies} for copies in (0, 1, 10)]
    columns = "items ROW(a BIGINT ARRAY, b VARCHAR) ARRAY, last INT"
    spec = copying(columns, json_format(update_format="raw"), avro(schema=json.dumps(schema)))
    assert read_container(frun.run(spec, "--once", stdin=json_lines(rows)).output) == rows


@pytest.mark.parametrize(
    ("key_type", "key"),
    [("VARBINARY", "[0,255]"), ("VARIANT", 'a"b'), ("DATE", "2024-01-31"), ("INT ARRAY", "[1,2]")],
)
def test_a_map_key_is_the_same_text_as_in_json_and_comes_back(frun, key_type, key):
    columns, rows = f"m MAP<{key_type}, INT>", [{"m": {key: 1}}]
    spec = copying(columns, json_format(update_format="raw"), avro())
    written = frun.run(spec, "--once", stdin=json_lines(rows)).output
    assert read_container(written) == read(frun, columns, written) == rows


def test_a_binary_key_that_is_not_json_is_rejected(frun):
    data = container(record(m={"type": "map", "values": "int"}), [{"m": {"abc": 1}}])
    assert read(frun, "m MAP<VARBINARY, INT>", data, code=3) == []
    assert ["array of bytes, not 'abc'" in reason for reason in frun.reasons()] == [True]


@pytest.mark.parametrize(
    ("reads", "writes"),
    [("deflate", "snappy"), ("snappy", "zstandard"), ("bzip2", "deflate"), ("xz", "null")],
)
def test_codecs(frun, reads, writes):
    rows = [{"id": n, "name": f"person number {n}"} for n in range(3000)]
    data = container(PEOPLE, rows, codec=reads, sync_interval=1000)
    written = frun.run(copying(PEOPLE_SQL, avro(), avro(codec=writes)), "--once", stdin=data).output
    assert read_container(written) == read(frun, PEOPLE_SQL, written) == rows


def test_unread_fields_of_every_type_are_skipped(frun):
    schema = record(**{f["name"]: f["type"] for f in ALL_TYPES["fields"]}, last="int")
    data = container(schema, [row | {"last": n} for n, row in enumerate(random_rows(50))])
    expected = [{"last": n} for n in range(50)]
    assert read(frun, "last INT", data) == expected
    assert read(frun, ALL_SQL + ", last INT", data, select="last") == expected


def test_joined_files_are_each_read_by_their_own_schema(frun):
    newer = record(extra="double", NAME="string", id="int")
    data = container(record(id="long"), [{"id": 1}])
    data += container(newer, [{"extra": 0.5, "NAME": "Bo", "id": 2}], codec="deflate")
    assert read(frun, "id INT, name VARCHAR DEFAULT 'none'", data) == [
        {"id": 1, "name": "none"},
        {"id": 2, "name": "Bo"},
    ]


@pytest.mark.parametrize("prefix", [b"", b"\0\0\0\0\x07"])
def test_bare_records_of_a_given_schema(frun, prefix):
    rows = [{"id": n, "name": "x" * (n % 200)} for n in range(6000)]
    data = b"".join(prefix + datum(PEOPLE, row) for row in rows)
    config = {"schema": json.dumps(PEOPLE), "skip_schema_id": not prefix}
    assert read(frun, PEOPLE_SQL, data[:-1], code=3, **config) == rows[:-1]
    assert ["cut off" in reason for reason in frun.reasons()] == [True]


def test_variants_and_records_that_contain_themselves(frun):
    tree = record("Tree", n="int", kids={"type": "array", "items": "Tree"})
    schema = record(tree=tree, text="Tree", either=["null", "int", "string"], doc="string")
    value = {"kids": [{"kids": [], "n": -2}], "n": 1}
    rows = [{"tree": value, "text": value, "either": e, "doc": "[1]"} for e in (None, 5, "five")]
    columns = "tree VARIANT, text VARCHAR, either VARIANT, doc VARIANT"
    text = json.dumps(value, separators=(",", ":"))
    assert read(frun, columns, container(schema, rows)) == [
        row | {"text": text, "doc": [1]} for row in rows
    ]


def test_columns_by_path_source_and_index(frun):
    place = record("Place", city="string", zips={"type": "array", "items": "int"})
    schema = record(
        no="int",
        home=place,
        work=["null", "Place"],
        labels={"type": "map", "values": "string"},
        day="string",
        at=logical("long", "local-timestamp-millis"),
    )
    oslo = {"city": "Oslo", "zips": [1, 2]}
    row = {"no": 7, "home": oslo, "day": "03/04/2024", "at": datetime(2024, 1, 1, 12)}
    rows = [
        row | {"work": oslo, "labels": {"a": "x", "b": "y"}},
        row | {"work": None, "labels": {}},
    ]
    rules = [
        {"target": "id", "index": 0},
        {"target": "copy", "source": "no"},
        {"target": "city", "path": "$.home.city"},
        {"target": "zip", "path": "$.work.zips[1]"},
        {"target": "label", "path": "$.labels.b"},
        {"target": "placed", "source": "day", "date_format": "dd/MM/yyyy"},
        {"target": "seen", "source": "at"},
    ]
    columns = (
        "id INT, copy VARCHAR, city VARCHAR, zip INT, label VARCHAR, placed DATE, seen TIMESTAMP"
    )
    same = {"id": 7, "copy": "7", "city": "Oslo", "placed": "2024-04-03"}
    same["seen"] = "2024-01-01 11:00:00"
    assert read(frun, columns, container(schema, rows), columns=rules, timezone="Europe/Oslo") == [
        same | {"zip": 2, "label": "y"},
        same | {"zip": None, "label": None},
    ]


def test_many_paths_into_one_array(frun):
    schema = record(v={"type": "array", "items": "int"})
    rules = [{"target": f"c{n}", "path": f"$.v[{n}]"} for n in range(40)]
    table = ", ".join(f"c{n} INT" for n in range(40))
    rows = read(frun, table, container(schema, [{"v": list(range(40))}] * 100), columns=rules)
    assert [list(row.values()) for row in rows] == [list(range(40))] * 100


def test_a_followed_file_goes_on_after_a_restart(frun):
    path = frun.write("in.avro", header(PEOPLE) + block(1, b"\2\0"))
    spec = copying("id INT", avro(), source=transport("file_input", path="in.avro", follow=True))
    del spec["connectors"][0]["format"]  # The file's name says it.
    for number in (1, 2):
        run = frun.start(spec)
        run.wait_for_lines(1)
        assert run.stop().records == [{"insert": {"id": number}}]
        with path.open("ab") as file:
            file.write(block(1, b"\4\0"))


@pytest.mark.parametrize("codec", ["null", "deflate"])
def test_a_bad_value_costs_only_its_record(frun, codec):
    schema = record(id=["null", "long"], name="bytes")
    values = [(1, b"a"), (2**40, b"b"), (None, b"c"), (4, b"\xff"), (5, b"e")]
    rows = [{"id": n, "name": name} for n, name in values]
    got = read(frun, PEOPLE_SQL, container(schema, rows, codec=codec), code=3)
    assert got == [{"id": 1, "name": "a"}, {"id": 5, "name": "e"}]
    for reason, part in zip(frun.reasons(), ["1099511627776", "NOT NULL", "UTF-8"], strict=True):
        assert part in reason
    assert frun.rejects()[1]["record"].encode() == datum(schema, rows[2])


LIST = record("Node", id="int", next=["null", "Node"])
NULLS = record(id="int", gaps={"type": "array", "items": "null"})


@pytest.mark.parametrize(
    ("schema", "good", "bad", "reason"),
    [
        (PEOPLE, b"\2\0", block(2, b"\2\2" + long(2**40)), "2 records in all"),
        (PEOPLE, b"\2\0", block(1, b"\2\x08"), "out of range"),
        (PEOPLE, b"\2\0", block(1, b"\xff" * 20), "out of range"),
        (PEOPLE, b"\2\0", block(0, b"\2\0"), "bytes after its last record"),
        (PEOPLE, b"\2\0", block(2**60, b"\2\0"), "more values than it has bytes"),
        (LIST, b"\2\0", block(1, b"\2\2" * 100_000 + b"\2\0"), "more than 100 levels"),
        (NULLS, b"\2\0", block(1, b"\2" + long(2**60) + b"\0"), "more values than it has bytes"),
    ],
    ids=["length", "branch", "number", "surplus", "count", "nesting", "nulls"],
)
def test_a_damaged_block_costs_only_itself(frun, schema, good, bad, reason):
    data = header(schema) + block(1, good) + bad + block(1, good)
    assert read(frun, "id INT", data, code=3) == [{"id": 1}] * 2
    assert [reason in text for text in frun.reasons()] == [True]


def test_compressed_blocks_that_are_too_large_damaged_or_cut_off(frun):
    def deflate(data):
        return zlib.compress(data, 1, wbits=-15)

    good = block(1, deflate(b"\2\0"))
    blocks = [good, block(1, deflate(bytes(65 << 20))), block(1, b"\xff\xff"), good, good[:-3]]
    assert read(frun, "id INT", header(PEOPLE, "deflate") + b"".join(blocks), 3) == [{"id": 1}] * 2
    for reason, part in zip(frun.reasons(), ["over 64 MiB", "is damaged", "cut off"], strict=True):
        assert part in reason


def nested_arrays(depth):
    return {"type": "array", "items": nested_arrays(depth - 1)} if depth else "int"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"id": 1}', "no Avro container file"),
        (header(PEOPLE)[:30], "cut off in its header"),
        (header(PEOPLE, "brotli"), 'codec "brotli" is not supported'),
        (header(record(other="int")), "none of the table's columns"),
        (header(record(id=nested_arrays(101))), "more than 100 levels"),
        (header(PEOPLE) + block(1, b"\2\0")[:-1] + b"!", "sync marker"),
        (header(PEOPLE) + long(1) + long(2**40), "over 256 MiB"),
    ],
    ids=["json", "header", "codec", "columns", "nesting", "marker", "size"],
)
def test_a_stream_that_cannot_be_read_stops_the_run(frun, data, message):
    assert message in frun.run(copying("id INT", avro()), "--once", stdin=data, code=1).stderr


def test_changes_in_a_file_have_a_cdc_field(frun):
    changes = [("insert", "a"), ("insert", "b"), ("delete", "b")]
    spec = copying(
        "id INT NOT NULL PRIMARY KEY, name VARCHAR", json_format(), avro(cdc_field="op"), index="id"
    )
    spec["connectors"][0]["max_batch_size"] = 1
    data = json_lines({kind: {"id": 1, "name": name}} for kind, name in changes)
    written = read_container(frun.run(spec, "--once", stdin=data).output)
    assert [(row["op"], row["name"]) for row in written] == [("I", "a"), ("U", "b"), ("D", "b")]


@pytest.mark.parametrize(
    ("reads", "writes", "message"),
    [
        (avro(schema="{"), None, "bad Avro schema: it is not JSON"),
        (avro(schema=json.dumps(record(id="integer"))), None, 'there is no type "integer"'),
        (avro(skip_schema_id=True), None, "need schema"),
        (avro(registry_username="me"), None, "needs registry_urls"),
        (avro(schema=json.dumps(PEOPLE), update_format="debezium"), None, "no Debezium envelope"),
        (json_format(), avro(), "cannot write a delete"),
        (avro(), avro(schema=json.dumps(record(id="int"))), 'no field for column "name"'),
        (avro(), avro(schema=json.dumps(record(id="int", name="int"))), "Avro int cannot hold"),
    ],
)
def test_check_finds_options_that_cannot_work(frun, reads, writes, message):
    spec = frun.spec(copying(PEOPLE_SQL, reads, writes))
    assert message in frun.command("check", spec, code=2).stderr


def test_a_value_that_the_given_schema_cannot_hold_stops_the_run(frun):
    spec = copying(PEOPLE_SQL, avro(), avro(schema=json.dumps(record(id="int", name="string"))))
    result = frun.run(spec, "--once", stdin=container(PEOPLE, [{"id": 1, "name": None}]), code=1)
    assert 'column "name" has a NULL' in result.stderr


def test_an_inferred_spec_reads_every_type(frun):
    data = container(ALL_TYPES, random_rows(20), codec="snappy")
    inferred = frun.command("infer", frun.write("in.avro", data)).stdout
    got = frun.run(inferred, "--once").records
    assert [row.get("insert", row) for row in got] == read(frun, ALL_SQL, data)
