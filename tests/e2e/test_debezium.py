"""Debezium's change events in JSON and Avro, and JSON's other forms and flavors."""

import json

import pytest

from support.avro import avro, container, copying, envelope, json_format, record
from support.specs import json_lines, transport

KEYLESS = "id INT NOT NULL, name VARCHAR NOT NULL"
KEYED = "id INT NOT NULL PRIMARY KEY, name VARCHAR NOT NULL"
ROW = record("Value", id="long", name=["null", "string"])
UNAVAILABLE = "__debezium_unavailable_value"
SOURCE = {"connector": "postgresql", "lsn": 7}


def row(number, name):
    return {"id": number, "name": name}


def event(op, before=None, after=None):
    return {"before": before, "after": after, "source": SOURCE, "op": op, "ts_ms": 1}


@pytest.fixture(params=["json", "payload", "avro"])
def final(request, frun):
    """What the table holds after some events."""

    def run(columns, events, code=0, schema=ROW, **attributes):
        if request.param == "avro":
            reads, data = avro(update_format="debezium"), container(envelope(schema), events)
        else:
            wrapped = [{"schema": None, "payload": each} for each in [*events, None]]
            reads = json_format(update_format="debezium")
            data = json_lines(wrapped if request.param == "payload" else [None, *events, None])
        spec = copying(columns, reads)
        spec["connectors"][0].update(attributes)
        rows = frun.run(spec, "--final", stdin=data, code=code).records
        return sorted(rows, key=lambda each: each["id"])

    return run


def test_an_update_is_a_conflict_with_or_without_its_old_row(final):
    events = [event("c", after=row(number, "first")) for number in (1, 2, 3)]
    events += [event("u", row(1, "first"), row(1, "next")), event("u", after=row(2, "next"))]
    events += [event("d", row(3, "first")), event("u", row(3, "first"), row(3, "next"))]
    expected = [row(1, "first"), row(2, "first"), row(3, "next")]
    assert final(KEYED, events, on_conflict="ignore") == expected


@pytest.mark.parametrize("columns", [KEYLESS, KEYED])
def test_events_with_whole_old_rows(final, columns):
    events = [
        event("r", after=row(1, "a")),
        event("c", after=row(2, "b")),
        event("u", row(1, "a"), row(3, "c")),
        event("m"),
        event("d", row(2, "b")),
    ]
    assert final(columns, events) == [row(3, "c")]


WITHOUT_OLD_ROWS = [
    event("c", after=row(1, "a")),
    event("c", after=row(2, "b")),
    event("u", after=row(1, "z")),
    event("d", row(2, None)),
]


def test_a_key_stands_in_for_the_old_row(final):
    unchanged = event("u", after=row(1, UNAVAILABLE))
    assert final(KEYED, [*WITHOUT_OLD_ROWS, unchanged]) == [row(1, "z")]


def test_the_stand_in_for_a_large_value_is_never_stored(frun, final):
    def array(items):
        return ["null", {"type": "array", "items": items}]

    schema = record(
        "Value",
        id="long",
        name=["null", "string"],
        tags=array(["null", "string"]),
        sizes=array("int"),
        unread="string",
    )
    first = row(1, "a") | {"tags": ["x"], "sizes": [7]}
    left_alone = {"tags": [UNAVAILABLE], "sizes": list(UNAVAILABLE.encode()), "unread": ""}
    key_only = row(1, None) | {"tags": None, "sizes": None, "unread": ""}
    events = [
        event("c", after=first | {"unread": UNAVAILABLE}),
        event("u", after=row(1, "b") | left_alone),
        event("u", key_only, row(1, UNAVAILABLE) | left_alone),
        event("c", after=row(2, "as after a change of the key") | left_alone),
    ]
    columns = KEYED + ", tags VARCHAR ARRAY, sizes INT ARRAY"
    assert final(columns, events, code=3, schema=schema) == [first | {"name": "b"}]
    (reject,) = frun.rejects()
    assert "REPLICA IDENTITY FULL" in reject["reason"]


def test_a_truncate_stops_the_run(frun, final):
    assert final(KEYED, [event("c", after=row(1, "a")), event("t")], code=1) == []
    assert "was truncated" in frun.rejects()[0]["reason"]


def test_state_goes_on_once_a_truncate_is_ignored(frun):
    events = [event("c", after=row(1, "a")), event("t"), event("c", after=row(2, "b"))]

    def catch_up(count, code=0, **options):
        frun.write("in", json_lines(events[:count]))
        spec = copying(KEYED, json_format(update_format="debezium", **options))
        spec["connectors"][0]["transport"] = transport("file_input", path="in")
        return frun.run(spec, "--once", "--state-dir", "state", code=code)

    catch_up(1)
    for _ in range(2):
        assert 'in:2: the source of table "t" was truncated' in catch_up(3, code=1).stderr
    assert len(catch_up(3, on_truncate="ignore").records) == 1


def test_without_a_key_the_message_names_replica_identity(frun, final):
    assert final(KEYLESS, [*WITHOUT_OLD_ROWS, event("d")], code=3) == [row(1, "a"), row(2, "b")]
    assert ["REPLICA IDENTITY FULL" in reject["reason"] for reject in frun.rejects()] == [True] * 3


def test_an_event_is_applied_whole_or_not_at_all(frun, final):
    events = [
        event("c", after=row(1, "a")),
        event("u", row(1, "a"), row(2**40, "b")),
        event("u", row(1, "a"), row(1, None)),
        event("u", row(2**40, "a"), row(2, "b")),
        event("c"),
    ]
    assert final(KEYED, events, code=3) == [row(1, "a")]
    causes = ["1099511627776", "NOT NULL", "1099511627776", 'needs "after"']
    for reject, cause in zip(frun.rejects(), causes, strict=True):
        assert cause in reject["reason"]


def test_events_without_the_option_are_recognised(frun):
    frun.run(copying(KEYED, json_format()), "--once", stdin=json_lines(WITHOUT_OLD_ROWS), code=3)
    assert '"debezium"' in frun.rejects()[0]["reason"]


# For each column: its SQL type, Debezium's name and stored type, the value sent, and its meaning.
SEMANTIC = {
    "d": ("DATE", "time.Date", "int", 19778, "2024-02-25"),
    "t": ("TIME", "time.Time", "int", 1500, "00:00:01.500"),
    "nt": ("TIME", "time.NanoTime", "long", 1, "00:00:00.000000001"),
    "zt": ("TIME", "time.ZonedTime", "string", "00:15:30+01:00", "23:15:30"),
    "ms": ("TIMESTAMP", "time.Timestamp", "long", -1, "1969-12-31 23:59:59.999"),
    "us": (
        "TIMESTAMP",
        "time.MicroTimestamp",
        "long",
        1708863153000001,
        "2024-02-25 12:12:33.000001",
    ),
    "zs": (
        "TIMESTAMP",
        "time.ZonedTimestamp",
        "string",
        "2024-02-25T13:00:00+01:00",
        "2024-02-25 12:00:00",
    ),
    "doc": ("VARIANT", "data.Json", "string", '{"a": 1}', {"a": 1}),
}
SEMANTIC_SQL = ", ".join(f"{name} {column[0]}" for name, column in SEMANTIC.items())
SEMANTIC_SQL += ", free DECIMAL(10, 3)"
SENT = {name: column[3] for name, column in SEMANTIC.items()}
MEANT = {name: column[4] for name, column in SEMANTIC.items()} | {"free": 123.45}
VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal"


def test_semantic_types_in_avro(frun):
    fields = {n: {"type": c[2], "connect.name": "io.debezium." + c[1]} for n, c in SEMANTIC.items()}
    free = record("Free", scale="int", value="bytes") | {"connect.name": VARIABLE_DECIMAL}
    after = SENT | {"free": {"scale": 2, "value": b"09"}}
    data = container(envelope(record("Value", **fields, free=free)), [event("c", after=after)])
    spec = copying(SEMANTIC_SQL, avro(update_format="debezium"))
    assert frun.run(spec, "--final", stdin=data).records == [MEANT]
    inferred = frun.command("infer", frun.write("in.avro", data)).stdout
    assert frun.run(inferred, "--final").records == [MEANT]


def test_the_schema_beside_a_json_payload_goes_before_the_flavor(frun):
    fields = [{"field": name, "name": "io.debezium." + c[1]} for name, c in SEMANTIC.items()]
    decimal = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
    fields += [{"field": "free", "name": VARIABLE_DECIMAL}, {"field": "price", **decimal}]
    after = SENT | {"free": {"scale": 2, "value": "MDk="}, "price": "z8c="}
    message = {
        "schema": {"type": "struct", "fields": [{"field": "after", "fields": fields}]},
        "payload": event("c", after=after),
    }
    reads = json_format(update_format="debezium", json_flavor="debezium_postgres")
    spec = copying(SEMANTIC_SQL + ", price DECIMAL(10, 2)", reads)
    data = json_lines([message, event("c", after={"ms": SENT["us"]})])
    assert frun.run(spec, "--final", stdin=data, code=3).records == [MEANT | {"price": -123.45}]
    assert "POSIXMICROS" in frun.rejects()[0]["reason"]


TYPED_SQL = (
    "d DATE, t TIME, ts TIMESTAMP, n DECIMAL(10, 2), b VARBINARY, v VARIANT,"
    " r ROW(ts TIMESTAMP ARRAY, m MAP<VARCHAR, DATE>)"
)
DAY, CLOCK, MOMENT, MILLIS = "2024-02-25", "00:00:01.500", "2024-02-25T12:12:33", 1708863153000


def typed(day=DAY, clock=CLOCK, moment="2024-02-25 12:12:33", number=1.5, blob=None, variant=None):
    return {
        "d": day,
        "t": clock,
        "ts": moment,
        "n": number,
        "b": blob or [0, 104, 105],
        "v": variant or [1],
        "r": {"ts": [moment, None], "m": {"k": day}},
    }


FLAVORS = {
    "debezium_mysql": typed(19778, 1500000, MOMENT + "Z", "1.5", "AGhp", "[1]"),
    "debezium_postgres": typed(19778, 1500000, MILLIS, "1.5", "AGhp", "[1]"),
    "kafka_connect_json_converter": typed(19778, 1500, MILLIS, "1.5", "AGhp", "[1]"),
    "snowflake": typed(moment=MOMENT + "+00:00", number="1.5", variant="[1]"),
    "pandas": typed(moment=MILLIS, number="1.5", variant="[1]"),
    "blockchain": typed(blob="18wr", variant="[1]"),
    "c_hex": typed(blob="0x006869", variant="[1]"),
    "datagen": typed(moment=MOMENT + "+00:00"),
    "postgres": typed(number="1.5", blob="\\x006869"),
}
NULLS = dict.fromkeys(typed())


@pytest.mark.parametrize("flavor", FLAVORS)
def test_flavors_both_ways(frun, flavor):
    plain, flavored = (
        json_format(update_format="raw"),
        json_format(update_format="raw", json_flavor=flavor),
    )
    ours, theirs = [typed(), typed(), NULLS], [FLAVORS[flavor], FLAVORS[flavor], NULLS]
    for reads, writes, given, wanted in [
        (plain, flavored, ours, theirs),
        (flavored, plain, theirs, ours),
    ]:
        spec = copying(TYPED_SQL, reads, writes)
        assert frun.run(spec, "--once", stdin=json_lines(given)).records == wanted


@pytest.mark.parametrize(
    "changes",
    [
        json_format(update_format="debezium"),
        json_format(update_format="weighted"),
        avro(update_format="debezium"),
    ],
)
def test_written_changes_read_back(frun, changes):
    given = [{"insert": typed()}] * 2 + [{"insert": NULLS}, {"delete": NULLS}]
    spec = copying(TYPED_SQL, json_format(), changes)
    spec["connectors"][0]["max_batch_size"] = 3
    written = frun.run(spec, "--once", stdin=json_lines(given)).output
    assert frun.run(copying(TYPED_SQL, changes), "--final", stdin=written).records == [typed()] * 2


def test_weights(frun):
    weighted = json_format(update_format="weighted")
    given = [{"data": row(1, "a"), "weight": weight} for weight in (5, 0, -2, 1.5)]
    result = frun.run(copying(KEYLESS, weighted), "--final", stdin=json_lines(given), code=3)
    assert result.records == [row(1, "a")] * 3


def test_snowflake_records_are_numbered_in_order(frun):
    spec = copying(KEYLESS, json_format(), json_format(update_format="snowflake"))
    given = [{"insert": row(n, "\0")} for n in range(5000)] + [{"delete": row(-1, "")}]
    records = frun.run(spec, "--once", "--workers", "2", stdin=json_lines(given)).records
    assert [each.pop("__seq_number") for each in records] == list(range(5001))
    assert len({each.pop("__stream_id") for each in records}) == 1
    changes = [{each.pop("__action"): each} for each in records]
    assert sorted(map(json.dumps, changes)) == sorted(map(json.dumps, given))


@pytest.mark.parametrize("form", ["raw", "insert_delete", "debezium"])
def test_json_columns_by_path_source_and_index(frun, form):
    rules = [
        {"target": "id", "source": "Order No"},
        {"target": "city", "path": "$.homes[1]['the city']"},
        {"target": "placed", "source": "ts", "date_format": "POSIX"},
    ]
    given = [
        {"Order No": 1, "id": 9, "ts": 86400},
        {"Order No": 2, "id": 9, "ts": 0},
        {"Order No": 3, "homes": [{}, {"x": [], "the city": "Oslo"}]},
        {"Order No": 4, "homes": None},
        {"Order No": 5, "homes": [{"the city": "Rome"}]},
    ]
    wrap = {
        "raw": dict,
        "insert_delete": lambda r: {"insert": r},
        "debezium": lambda r: event("c", after=r),
    }[form]

    def read(columns, rules):
        spec = copying(columns, json_format(update_format=form, columns=rules))
        rows = frun.run(spec, "--final", stdin=json_lines(map(wrap, given))).records
        return [list(each.values()) for each in rows]

    assert read("id INT, city VARCHAR DEFAULT '?', placed DATE", rules) == [
        [1, "?", "1970-01-02"],
        [2, "?", "1970-01-01"],
        [3, "Oslo", None],
        [4, None, None],
        [5, "?", None],
    ]
    whole = [{"target": "id", "index": 0}, {"target": "doc", "path": "$"}]
    assert read("id VARCHAR, doc VARIANT", whole) == [[str(r["Order No"]), r] for r in given]
