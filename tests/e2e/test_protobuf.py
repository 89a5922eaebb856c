"""The protobuf format, against protoc, Python's protobuf and confluent-kafka's serializers."""

import json
import random
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import json_format
from google.protobuf.message import DecodeError

from support.protos import Protos, delimited, parse_delimited, varint
from support.registry import Registry
from support.specs import from_file, from_stdin, json_lines, to_stdout, transport

ITEM = """
syntax = "proto3";
package shop;
message Item { string sku = 1; int32 units = 2; repeated float weights = 3; }
"""
ORDER = """
syntax = "proto3";
package shop;
import "parts/item.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
enum State { NEW = 0; PAID = 1; LOST = -1; }
message Order {
  int64 id = 1; int32 i32 = 2; uint32 u32 = 3; uint64 u64 = 4; sint32 s32 = 5; sint64 s64 = 6;
  fixed32 f32 = 7; fixed64 f64 = 8; sfixed32 sf32 = 9; sfixed64 sf64 = 10;
  float ratio = 11; double price = 12; bool gift = 13; string note = 14; bytes stamp = 15;
  State phase = 16; optional int32 rating = 17;
  oneof payment { string card = 18; Item voucher = 19; }
  repeated sint64 codes = 20; repeated int32 loose = 21 [packed = false];
  repeated State history = 22; repeated Item items = 23;
  map<string, Item> by_name = 24; map<int32, string> labels = 25;
  google.protobuf.Timestamp placed = 26; google.protobuf.Duration took = 27;
  google.protobuf.Int64Value points = 28; google.protobuf.StringValue coupon = 29;
  google.protobuf.Struct extra = 100000;
  message Note { int64 id = 1; string note = 2; }
}
message Tree { int32 n = 1; repeated Tree kids = 2; }
message Point { sint32 x = 1; optional string label = 2; bool seen = 3; }
message Path { repeated Point points = 1; }
message Change { string name = 1; int64 total = 2; sint32 weight = 3; }
"""
ORDER_COLUMNS = """
  id BIGINT NOT NULL, i32 INT, u32 BIGINT, u64 BIGINT UNSIGNED, s32 INT, s64 BIGINT, f32 BIGINT,
  f64 BIGINT UNSIGNED, sf32 INT, sf64 BIGINT, ratio REAL, price DOUBLE, gift BOOLEAN, note VARCHAR,
  stamp VARBINARY, phase VARCHAR, rating INT, card VARCHAR, voucher item, codes BIGINT ARRAY,
  loose INT ARRAY, history VARCHAR ARRAY, items item ARRAY, by_name MAP<VARCHAR, item>,
  labels MAP<INT, VARCHAR>, placed TIMESTAMP, took INTERVAL DAY TO SECOND, points BIGINT,
  coupon VARCHAR, extra VARIANT
"""
LEGACY = """
syntax = "proto2";
enum Size { SMALL = 3; LARGE = 4; }
message Legacy {
  required int32 id = 1;
  optional sint32 level = 2 [default = -7];
  optional string title = 3 [default = "a title that is not inline"];
  optional Size size = 4 [default = LARGE];
  optional double rate = 5;
  repeated int32 packed = 6 [packed = true];
  repeated group Part = 7 { optional int32 n = 8; }
}
"""
RAW_JSON = {"name": "json", "config": {"update_format": "raw"}}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protos")
    (folder / "parts").mkdir()
    (folder / "parts/item.proto").write_text(ITEM)
    (folder / "order.proto").write_text(ORDER)
    return Protos(folder / "order.proto")


def protobuf(protos, type_name="shop.Order", **config):
    schema = {"proto_file": str(protos.main), "type_name": type_name}
    return {"name": "protobuf", "config": schema | config}


def copy(columns, reading, writing=RAW_JSON, view="SELECT * FROM t"):
    return {
        "sql": "CREATE TYPE item AS (sku VARCHAR, units INT, weights REAL ARRAY);"
        f"CREATE TABLE t ({columns}); CREATE VIEW v AS {view}",
        "connectors": [from_stdin("t", format=reading), to_stdout("v", format=writing)],
    }


def read(frun, columns, reading, messages, code=0):
    return frun.run(copy(columns, reading), "--once", stdin=delimited(messages), code=code).records


def random_orders(shop, count=300):
    rng = random.Random(1)

    def signed(bits):
        return rng.choice([-(2**bits), 2**bits - 1, rng.randrange(-(2**bits), 2**bits) >> 9, 0])

    def unsigned(bits):
        return signed(bits - 1) % 2**bits

    def text():
        return "".join(rng.choices(["é", "😀", "\0", "\1", "plain " * 30], k=rng.randrange(4)))

    def some(make):
        return [make() for _ in range(rng.randrange(4))]

    def item():
        return {"sku": text(), "units": signed(31), "weights": some(lambda: signed(9) / 4)}

    for number in range(count):
        fields = {
            **{name: signed(31) for name in ("i32", "s32", "sf32", "rating")},
            **{name: signed(63) for name in ("s64", "sf64")},
            "u32": unsigned(32),
            "f32": unsigned(32),
            "u64": unsigned(64),
            "f64": unsigned(64),
            "ratio": signed(9) / 8,
            "price": rng.random(),
            "gift": True,
            "note": text(),
            "stamp": rng.randbytes(rng.randrange(20)),
            "phase": rng.choice([0, 1, -1, 77]),
            **rng.choice([{"card": text()}, {"voucher": item()}]),
            "codes": some(lambda: signed(63)),
            "loose": some(lambda: signed(31)),
            "history": some(lambda: rng.choice([0, 1, -1])),
            "items": some(item),
            "by_name": dict(some(lambda: (text(), shop["shop.Item"](**item())))),
            "labels": dict(some(lambda: (signed(31), text()))),
            "placed": {"seconds": signed(32), "nanos": rng.randrange(10**6) * 1000},
            "took": {"seconds": -rng.randrange(10**6), "nanos": -rng.randrange(10**6) * 1000},
            "points": {"value": signed(63)},
            "coupon": {"value": text()},
        }
        order = shop["shop.Order"](
            id=number, **{name: value for name, value in fields.items() if rng.random() < 0.8}
        )
        if number % 2:
            json_format.ParseDict({"a": [1.5, None, True, text()], "b": {"c": {}}}, order.extra)
        yield order


@pytest.mark.parametrize("source", ["proto_file", "descriptor_file"])
def test_every_kind_of_field_survives_a_round_trip(frun, shop, source):
    orders = list(random_orders(shop))
    path = shop.main if source == "proto_file" else shop.descriptor_file
    form = {"name": "protobuf", "config": {source: str(path), "type_name": "Order"}}
    result = frun.run(copy(ORDER_COLUMNS, form, form), "--once", stdin=delimited(orders))
    assert parse_delimited(shop["shop.Order"], result.output) == orders


def test_values_are_those_that_python_wrote(frun, shop):
    orders = list(random_orders(shop))
    rows = read(frun, ORDER_COLUMNS, protobuf(shop), orders)
    assert len(rows) == len(orders)
    states = {0: "NEW", 1: "PAID", -1: "LOST", 77: "77"}
    same = "id i32 u32 u64 s32 s64 f32 f64 sf32 sf64 ratio price gift note codes loose"

    def item(message):
        return {"sku": message.sku, "units": message.units, "weights": list(message.weights)}

    for row, order in zip(rows, orders, strict=True):
        expected = {name: getattr(order, name) for name in same.split()} | {
            "phase": states[order.phase],
            "history": [states[state] for state in order.history],
            "items": [item(each) for each in order.items],
            "by_name": {name: item(each) for name, each in order.by_name.items()},
            "labels": {str(key): label for key, label in order.labels.items()},
        }
        if_given = {
            "rating": order.rating,
            "card": order.card,
            "voucher": item(order.voucher),
            "points": order.points.value,
            "coupon": order.coupon.value,
            "placed": order.placed.ToDatetime(),
            "extra": json_format.MessageToDict(order.extra),
        }
        expected |= {name: v if order.HasField(name) else None for name, v in if_given.items()}
        row["placed"] = row["placed"] and datetime.fromisoformat(row["placed"])
        assert {name: row[name] for name in expected} == expected


def test_bytes_equal_protocs(frun, shop):
    text = b"""id: 7 s32: -2 note: "%s" phase: LOST rating: 0 codes: [1, -1] loose: [4, 5]
        items { sku: "a" weights: 0.5 } labels { key: 0 value: "" } placed { seconds: -1 }
        points {}""" % (b"long " * 4000)
    encoded = shop.protoc("--encode=shop.Order", stdin=text)
    spec = copy(ORDER_COLUMNS, protobuf(shop, framing="message"), protobuf(shop))
    assert frun.run(spec, "--once", stdin=encoded).output == delimited([encoded])


def test_joined_messages_merge_as_python_merges_them(frun, shop):
    pieces = [order.SerializeToString() for order in random_orders(shop, 120)]
    joined = [b"".join(pieces[at : at + 3]) for at in range(0, len(pieces), 3)]
    # Packed as loose, loose as packed, and an unknown group and number.
    joined.append(b"\xa0\x01\x03" + b"\xaa\x01\x02\x01\x02" + b"\xf3\x03\x08\x01\xf4\x03\xf8\x03\0")
    merged = [shop["shop.Order"].FromString(each) for each in joined]
    form = protobuf(shop)
    assert read(frun, ORDER_COLUMNS, form, joined) == read(frun, ORDER_COLUMNS, form, merged)


def test_proto2_defaults_groups_and_required_fields(frun):
    legacy = Protos(frun.write("legacy.proto", LEGACY))
    columns = """id INT, level INT, title VARCHAR, size VARCHAR, rate DOUBLE, packed INT ARRAY,
        part ROW(n INT) ARRAY"""
    full = legacy["Legacy"](id=2, level=0, title="", size=3, rate=0, packed=[1], part=[{"n": 5}])
    form = protobuf(legacy, "")
    rows = read(frun, columns, form, [legacy["Legacy"](id=1), full, b"\x10\x02"], code=3)
    assert [list(row.values()) for row in rows] == [
        [1, -7, "a title that is not inline", "LARGE", None, [], []],
        [2, 0, "", "SMALL", 0.0, [1], [{"n": 5}]],
    ]
    assert frun.reasons() == ["the required field Legacy.id (int32) is missing"]
    written = frun.run(copy(columns, form, form), "--once", stdin=delimited([full])).output
    assert written == delimited([full])


def test_columns_by_path_source_index_and_json_name(frun, shop):
    order = shop["shop.Order"](
        id=1700000000123,
        i32=4,
        phase=1,
        items=[{"sku": "a"}, {"sku": "b", "weights": [1, 2]}],
        by_name={"x": shop["shop.Item"](units=9)},
        labels={-3: "minus"},
    )
    paths = {
        "second": "$.items[1].sku",
        "third": "$.items[2].sku",
        "weight": "$.items[1].weights[1]",
        "units": "$.by_name.x.units",
        "label": "$.labels['-3']",
        "sku": "$.voucher.sku",
        "whole": "$",
    }
    columns = [{"target": target, "path": path} for target, path in paths.items()]
    columns += [{"target": "moment", "source": "id", "date_format": "POSIXMILLIS"}]
    columns += [{"target": "n", "index": 1}]
    table = """"second" VARCHAR, third VARCHAR, weight DOUBLE, units INT, label VARCHAR,
        sku VARCHAR DEFAULT 'none', whole ROW(i32 TINYINT), moment TIMESTAMP, n DECIMAL(3, 1),
        phase INT, "byName" VARCHAR"""
    [row] = read(frun, table, protobuf(shop, columns=columns), [order])
    assert list(row.values())[:-1] == [
        *["b", None, 2.0, 9, "minus", "none", {"i32": 4}, "2023-11-14 22:13:20.123", 4, 1]
    ]
    assert json.loads(row["byName"]) == {"x": {"sku": "", "units": 9, "weights": []}}


def test_dates_times_and_decimals_need_no_import_file(frun):
    source = """syntax = "proto3";
        import "google/type/date.proto"; import "google/type/timeofday.proto";
        import "confluent/type/decimal.proto"; import "confluent/meta.proto";
        message M { google.type.Date d = 1; google.type.TimeOfDay c = 2;
          confluent.type.Decimal p = 3 [(confluent.field_meta) = {doc: "price"}]; }"""
    form = {"name": "protobuf", "config": {"proto_file": str(frun.write("m.proto", source))}}
    columns = "d DATE, c TIME, p DECIMAL(5, 2)"
    line = '{"d":"2024-02-29","c":"01:02:03.500","p":-1.29}\n'
    encoded = frun.run(copy(columns, RAW_JSON, form), "--once", stdin=line).output
    date, clock = (
        b"\x08\xe8\x0f\x10\x02\x18\x1d",
        b"\x08\x01\x10\x02\x18\x03\x20" + varint(5 * 10**8),
    )
    price = b"\x0a\x02" + (-129).to_bytes(2, signed=True) + b"\x10\x05\x18\x02"
    fields = zip([b"\x0a", b"\x12", b"\x1a"], [date, clock, price], strict=True)
    assert encoded == delimited([b"".join(tag + delimited([value]) for tag, value in fields)])
    assert frun.run(copy(columns, form), "--once", stdin=encoded).stdout == line


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b"\x08\x80", "the field at byte 0 of a shop.Order is malformed or cut off"),
        (b"\x08\x01\x72\x7fab", "the field at byte 2 of a shop.Order is malformed"),
        (b"\x0a\x00", "field 1 has wire type 2, which shop.Order.id (int64) cannot have"),
        (b"\xf8\x03\x01", "none of the fields of shop.Order"),
        (b"\x72\x01\xff", 'column "note": shop.Order.note (string) is not valid UTF-8'),
        (b"\x10\x80\x01", 'column "i32": cannot read 128 as TINYINT'),
        (b"\xa2\x01\x01\x80", "the packed values of shop.Order.codes"),
        (b"\xd2\x01\x06\x10" + varint(2 * 10**9), "google.protobuf.Timestamp is out of range"),
        (b"\x08\x01" + b"\xf3\x03" * 100_000, "malformed"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_message_costs_only_itself(frun, shop, message, reason):
    columns = "id BIGINT, i32 TINYINT, note VARCHAR, codes BIGINT ARRAY, placed TIMESTAMP"
    rows = read(frun, columns, protobuf(shop), [b"\x08\x01", message, b"", b"\x08\x03"], code=3)
    assert [row["id"] for row in rows] == [1, 0, 3]
    [found] = frun.reasons()
    assert reason in found


def test_a_string_is_parsed_as_its_column_or_is_null_if_empty(frun, shop):
    orders = [shop["shop.Order"](note="2024-02-29"), shop["shop.Order"](id=1)]
    rows = read(frun, "note DATE", protobuf(shop), orders)
    assert rows == [{"note": "2024-02-29"}, {"note": None}]


def test_unread_fields_are_not_decoded(frun, shop):
    spec = copy("id BIGINT, note VARCHAR", protobuf(shop), view="SELECT id FROM t")
    result = frun.run(spec, "--once", stdin=delimited([b"\x08\x05\x72\x01\xff"]))
    assert result.records == [{"id": 5}]


def test_limits_on_nesting_and_size(frun, shop):
    def nested(levels):
        message = b""
        for _ in range(levels - 1):
            message = b"\x12" + delimited([message])
        return message

    form = protobuf(shop, "Tree")
    [row] = read(frun, "kids VARIANT", form, [nested(64), nested(65), nested(5000)], code=3)
    assert json.dumps(row).count("kids") == 64
    assert frun.reasons() == ['column "kids": messages nest deeper than the limit of 64'] * 2
    huge = frun.run(copy("n INT", form), "--once", stdin=varint(2**40) + b"x", code=1)
    assert "over the limit of 256 MiB" in huge.stderr


def test_a_file_that_is_cut_off_rejects_its_last_message(frun, shop):
    data = delimited([b"\x08\x01", b"\x08\x02\x10\x03"])[:-2]
    result = frun.run(copy("id INT", protobuf(shop)), "--once", stdin=data, code=3)
    assert result.records == [{"id": 1}]
    assert "the input ends before this message does" in result.stderr


def test_a_row_is_read_however_its_fields_come(frun, shop):
    x, label, seen, unknown = b"\x08\x03", b"\x12\x01a", b"\x18\x01", b"\x20\x07"
    points = [b"", x, label, x + label + seen, seen + x, x + unknown, x + b"\x08\x04" + seen]
    message = b"".join(b"\x0a" + varint(len(point)) + point for point in points)
    form = protobuf(shop, "Path")
    expected = [
        {"x": point.x, "label": point.label or None, "seen": point.seen}
        for point in shop["shop.Path"].FromString(message).points
    ]
    columns = "points ROW(x INT, label VARCHAR NULL, seen BOOLEAN) ARRAY"
    cut_off = b"\x0a\x02\x12\x05"
    assert read(frun, columns, form, [message, cut_off], code=3) == [{"points": expected}]
    assert "malformed or cut off" in frun.reasons()[-1]
    assert frun.rejects()[-1]["position"] == "standard input"
    assert read(frun, columns.replace(" NULL", ""), form, [message], code=3) == []
    assert 'field "label" is NOT NULL' in frun.reasons()[-1]


def test_a_row_is_written_in_the_order_of_its_numbers(frun, shop):
    points = [{"seen": True, "label": "a" * size, "x": -size} for size in (0, 120, 130, 20000)]
    columns = "points ROW(seen BOOLEAN, label VARCHAR, x INT) ARRAY"
    spec = copy(columns, RAW_JSON, protobuf(shop, "Path"))
    result = frun.run(spec, "--once", stdin=json_lines([{"points": points}]))
    assert result.output == delimited([shop["shop.Path"](points=points)])


def test_a_null_that_will_be_read_as_zero_is_warned_of_once(frun, shop):
    spec = copy("id BIGINT, rating INT", RAW_JSON, protobuf(shop))
    assert "NULL" not in frun.run(spec, "--once", stdin=json_lines([{"id": 1}])).stderr
    result = frun.run(spec, "--once", stdin=json_lines([{"rating": 1}] * 5000))
    assert result.stderr.count("a NULL is written to shop.Order.id (int64)") == 1


def test_weights_carry_deletes(frun, shop):
    form = protobuf(shop, "Change", weight_field="weight")
    change = shop["shop.Change"]
    given = [change(name="a", total=1, weight=3), change(name="b", total=2, weight=-1)]
    result = frun.run(copy("name VARCHAR, total INT", form, form), "--once", stdin=delimited(given))
    assert parse_delimited(change, result.output) == given


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ({"i32": 2**31}, "shop.Order.i32 (int32) cannot hold 2147483648"),
        ({"u64": -1}, "shop.Order.u64 (uint64) cannot hold -1"),
        ({"phase": "paid"}, 'cannot hold "paid"'),
        ({"codes": [1, None]}, "cannot hold NULL among its values"),
        ({"card": "", "voucher": {"sku": "a"}}, "are members of one oneof"),
    ],
)
def test_a_value_that_does_not_fit_stops_the_run(frun, shop, row, fault):
    columns = "i32 BIGINT, u64 INT, phase VARCHAR, codes INT ARRAY, card VARCHAR, voucher item"
    spec = copy(columns, RAW_JSON, protobuf(shop))
    frun.write("in.json", json_lines([row]))
    spec["connectors"][0] = from_file("t", "in.json", format=RAW_JSON)
    assert fault in frun.run(spec, "--once", code=1).stderr


@pytest.mark.parametrize(
    ("columns", "reading", "writing", "fault"),
    [
        ("id INT", {"type_name": "Oder"}, None, "declares shop.Order, shop.Tree, shop.Point"),
        ("id INT", {"type_name": ""}, None, "`type_name` must choose one of"),
        ("id INT", {"proto_file": "absent.proto"}, None, "cannot read"),
        ("id INT", {"proto_file": "broken.proto"}, None, "broken.proto:2:21: Missing field number"),
        ("id INT", {"proto_file": "lonely.proto"}, None, 'import "other.proto" is not found'),
        ("id INT", {"proto_file": "deep.proto"}, None, "nest deeper than the limit of 64"),
        ("other INT", {}, None, "no column of the table takes a field of shop.Order"),
        ("codes INT", {}, None, "shop.Order.codes (repeated sint64) cannot be read as INTEGER"),
        ("id INT, n INT", {"columns": [{"target": "n", "path": "$.x"}]}, None, "no such field"),
        ("id INT, other INT", {}, {}, 'shop.Order has no field for "other"'),
        ("id VARCHAR", {}, {}, "shop.Order.id (int64) cannot hold VARCHAR"),
        ("id INT", {}, {"framing": "message"}, "would run together"),
        ("id INT PRIMARY KEY", {}, {}, "without a `weight_field` cannot write a delete"),
    ],
)
def test_check_finds_what_cannot_work(frun, shop, columns, reading, writing, fault):
    frun.write("broken.proto", 'syntax = "proto3";\nmessage M { int32 a }')
    frun.write("lonely.proto", 'syntax = "proto3"; import "other.proto";')
    frun.write("deep.proto", "message M {" * 100_000)
    output = RAW_JSON if writing is None else protobuf(shop, **writing)
    spec = frun.spec(copy(columns, protobuf(shop, **reading), output))
    assert fault in frun.command("check", spec, code=2).stderr


@pytest.mark.parametrize("type_name", ["shop.Order", "shop.Tree"])
def test_the_inferred_spec_runs(frun, shop, type_name):
    tree = shop["shop.Tree"](n=1, kids=[{"n": 2, "kids": [{"n": 3}]}])
    messages = list(random_orders(shop, 20)) if type_name == "shop.Order" else [tree]
    path = frun.write("data.bin", delimited(messages))
    options = ["--option", f"proto_file={shop.main}", "--option", f"type_name={type_name}"]
    spec = frun.command("infer", path, "--format", "protobuf", *options).stdout
    rows = [line.get("insert", line) for line in frun.run(spec, "--once").records]
    if type_name == "shop.Order":
        assert rows == read(frun, ORDER_COLUMNS, protobuf(shop), messages)
    else:
        assert rows == [{"n": 1, "kids": [{"n": 2, "kids": [{"n": 3, "kids": []}]}]}]


def serialize(registry, message, topic="orders"):
    client = SchemaRegistryClient({"url": registry.url})
    serializer = ProtobufSerializer(type(message), client)
    return serializer(message, SerializationContext(topic, MessageField.VALUE))


def test_confluent_framing_with_a_registry_or_a_file(frun, shop):
    order = shop["shop.Order"](id=3, items=[{"sku": "a"}])
    order.placed.FromDatetime(datetime(2024, 1, 2, tzinfo=UTC))
    columns = "id DECIMAL(5), items item ARRAY, placed DATE"
    item = {"sku": "a", "units": 0, "weights": []}
    expected = [{"id": Decimal(3), "items": [item], "placed": "2024-01-02"}]
    with Registry() as registry:
        data = serialize(registry, order)
        form = {"name": "protobuf", "config": {"registry_urls": [registry.url]}}
        assert frun.run(copy(columns, form), "--once", stdin=data).records == expected
        form["config"]["type_name"] = "Tree"
        other = frun.run(copy(columns, form), "--once", stdin=data, code=3)
        assert "the message is a shop.Order, and `type_name` is Tree" in other.stderr
    form = protobuf(shop, framing="confluent")
    assert frun.run(copy(columns, form), "--once", stdin=data).records == expected


@pytest.mark.parametrize(
    ("labels", "indexes"),
    [
        ("map<string, string> labels = 1;", b"\x04\0\0"),
        (
            "repeated LabelsEntry labels = 1; message LabelsEntry {"
            " option map_entry = true; string key = 1; string value = 2; }",
            b"\x04\0\x02",
        ),
    ],
)
def test_message_indexes_count_what_the_source_spells_out(frun, labels, indexes):
    source = f'syntax = "proto3"; message A {{ {labels} message B {{ int32 id = 1; }} }}'
    with Registry() as registry:
        header = b"\0" + registry.register("a", source, schema_type="PROTOBUF").to_bytes(4)
        form = {"name": "protobuf", "config": {"registry_urls": [registry.url]}}
        result = frun.run(copy("id INT", form), "--once", stdin=header + indexes + b"\x08\x07")
    assert result.records == [{"id": 7}]


def test_confluent_messages_through_kafka(frun, shop, kafka):
    source, sink = kafka.create_topic(), kafka.create_topic()
    note = shop["shop.Order.Note"]
    brokers = {"bootstrap.servers": kafka.address}
    with Registry() as registry:
        newer = 'syntax = "proto3"; message N { string note = 1; bool more = 2; int32 id = 3; }'
        newer_id = registry.register("newer", newer, schema_type="PROTOBUF")
        messages = [
            serialize(registry, shop["shop.Order"](id=1, note="order"), source),
            serialize(registry, note(id=2, note="nested type"), source),
            b"\0" + newer_id.to_bytes(4) + b"\0" + b"\x0a\x01x\x10\x01\x18\x03",
            b"\0\0\0\1\0\0\x08\x04",
            b"\x08\x05",
        ]
        kafka.produce(source, messages)
        reading = {"name": "protobuf", "config": {"registry_urls": [registry.url]}}
        writing = protobuf(shop, "Order.Note", registry_urls=[registry.url])
        spec = copy("id BIGINT, note VARCHAR", reading, writing)
        spec["connectors"][0]["transport"] = transport("kafka_input", topic=source, **brokers)
        spec["connectors"][1]["transport"] = transport("kafka_output", topic=sink, **brokers)
        frun.run(spec, "--once", code=3)
        registered = registry.latest(f"{sink}-value")

        # What it registered is a schema that it, and protoc, can read.
        spec = copy("id BIGINT", reading)
        spec["connectors"][0]["transport"] = transport("kafka_input", topic=sink, **brokers)
        assert frun.run(spec, "--once").records == [{"id": 1}, {"id": 2}, {"id": 3}]
        [reference] = registered["references"]
        frun.write(reference["name"], registry.latest(reference["subject"])["schema"])
        rebuilt = Protos(frun.write("order.proto", registered["schema"]))

    unknown, bare = frun.reasons()
    assert unknown == "schema 256: the registry has no such schema"
    assert "does not start with Confluent's zero byte" in bare
    written = [message.value() for message in kafka.consume(sink, 3)]
    assert written[0].startswith(b"\0" + registered["id"].to_bytes(4) + b"\x04\0\0")
    deserialize = ProtobufDeserializer(rebuilt["shop.Order.Note"])
    notes = [deserialize(each, SerializationContext(sink, MessageField.VALUE)) for each in written]
    assert [(each.id, each.note) for each in notes] == [(1, "order"), (2, "nested type"), (3, "x")]


def test_an_empty_kafka_message_is_a_row_of_defaults(frun, shop, kafka):
    topic = kafka.create_topic()
    settings = {"topic": topic, "bootstrap.servers": kafka.address}
    spec = copy("id BIGINT", protobuf(shop), protobuf(shop))
    spec["connectors"][1]["transport"] = transport("kafka_output", **settings)
    frun.run(spec, "--once", stdin=delimited([b"", b"\x08\x01"]))
    assert [message.value() for message in kafka.consume(topic, 2)] == [b"", b"\x08\x01"]
    spec = copy("id BIGINT", protobuf(shop))
    spec["connectors"][0]["transport"] = transport("kafka_input", **settings)
    assert frun.run(spec, "--once").records == [{"id": 0}, {"id": 1}]


def test_damaged_messages_are_rejected_or_read_as_python_reads_them(frun, shop):
    rng = random.Random(2)
    sound = [order.SerializeToString() for order in random_orders(shop, 50)]
    damaged, rewritten = [], []
    for number in range(1500):
        message = bytearray(rng.choice(sound))
        message[rng.randrange(len(message))] = rng.choice([0, 1, 0x80, rng.randrange(256)])
        damaged.append(bytes(message) + b"\x08" + varint(number))
        with suppress(DecodeError):
            parsed = shop["shop.Order"].FromString(damaged[-1])
            parsed.DiscardUnknownFields()
            rewritten.append(parsed)
    form = protobuf(shop)
    expected = {row["id"]: row for row in read(frun, ORDER_COLUMNS, form, rewritten, code=None)}
    rows = read(frun, ORDER_COLUMNS, form, damaged, code=3)
    # Python drops a map's entry that has an unknown field, so maps are not compared.
    for row in [*rows, *expected.values()]:
        del row["by_name"], row["labels"], row["extra"]
    assert len(rows) > 300
    assert [row for row in rows if row != expected.get(row["id"])] == []
