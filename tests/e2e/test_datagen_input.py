"""The datagen input: its strategies for each type, its plans, its pace and its faults."""

import ipaddress
import re
import sys
import time
import uuid
from collections import Counter
from statistics import correlation, mean

import pytest
from pytest import approx

from support.runner import REPOSITORY
from support.specs import to_stdout, transport

COUNT = "SELECT COUNT(*) AS n FROM t"


def spec_of(columns, plan, query="SELECT * FROM t", attributes=None, **config):
    source = transport("datagen", plan=plan, **{"seed": 1, **config})
    return {
        "sql": f"CREATE TABLE t ({columns}); CREATE VIEW v AS {query}",
        "connectors": [{"table": "t", "transport": source, **(attributes or {})}, to_stdout("v")],
    }


def inserts(result):
    return [record["insert"] for record in result.records if "insert" in record]


def generate(frun, sql_type, count, **settings):
    """The first values of one column."""
    spec = spec_of(f"x {sql_type}", [{"limit": count, "fields": {"x": settings}}])
    return [row["x"] for row in inserts(frun.run(spec, "--once"))]


def uuid_of(number):
    return str(uuid.UUID(int=number))


ROW = "ROW(a INT, b VARCHAR)"


@pytest.mark.parametrize(
    "sql_type, settings, expected",
    [
        ("BOOLEAN", {}, [False, True, False]),
        ("INT", {}, [0, 1, 2]),
        ("INT", {"range": [-1, 2]}, [-1, 0, 1, -1]),
        ("INT", {"range": [10, 15], "scale": 3}, [10, 13, 11, 14, 12, 10]),
        ("INT", {"range": [10, 13], "scale": -1}, [10, 12, 11, 10]),
        ("INT", {"scale": -2}, [0, -2, -4]),
        ("INT", {"scale": 0, "range": [5, 9]}, [5, 5]),
        ("TINYINT", {"scale": 100}, [0, 100, 73]),
        ("TINYINT", {"range": [126, 128]}, [126, 127, 126]),
        ("BIGINT", {"scale": 2**63 - 2}, [0, 2**63 - 2, 2**63 - 3]),
        ("BIGINT UNSIGNED", {"range": [2**64 - 2, 2**64]}, [2**64 - 2, 2**64 - 1, 2**64 - 2]),
        ("DECIMAL(6, 2)", {"range": [0.25, 2.5]}, [0.25, 1.25, 2.25, 1]),
        ("DECIMAL(38, 30)", {"range": [0, 7], "scale": 10**18}, [0, 1, 2, 3, 4, 5, 6, 0]),
        ("DOUBLE", {"scale": -3}, [0, -3, -6]),
        ("REAL", {"range": [0.5, 2]}, [0.5, 1.5, 1, 0.5]),
        ("VARCHAR", {"scale": -5}, ["0", "-5", "-10"]),
        ("DATE", {}, ["1970-01-01", "1970-01-02"]),
        ("DATE", {"range": ["2024-02-28", "2024-03-01"]}, ["2024-02-28", "2024-02-29"] * 2),
        ("DATE", {"range": [-1, 1]}, ["1969-12-31", "1970-01-01"]),
        ("TIME", {"range": ["00:00:05", "00:00:07"], "scale": 1000}, ["00:00:05", "00:00:06"] * 2),
        ("TIMESTAMP", {}, ["1970-01-01 00:00:00", "1970-01-01 00:00:00.001"]),
        (
            "TIMESTAMP",
            {"range": ["2024-08-28T02:00:00+02:00", "2024-08-28T00:00:02Z"], "scale": 1000},
            ["2024-08-28 00:00:00", "2024-08-28 00:00:01"] * 2,
        ),
        ("UUID", {}, [uuid_of(0), uuid_of(1)]),
        (
            "UUID",
            {"range": [uuid_of(2**127 - 1), uuid_of(2**127 + 1)]},
            [uuid_of(2**127 - 1), uuid_of(2**127)] * 2,
        ),
        ("VARBINARY", {"value": {"range": [254, 256]}}, [[], [254], [254, 255], [254, 255, 254]]),
        ("VARBINARY", {"range": [3, 4], "value": {"values": [0, 7]}}, [[0, 7, 0]]),
        ("INT ARRAY", {"range": [1, 3], "value": {"scale": 5}}, [[0], [0, 5], [0]]),
        ("INT ARRAY ARRAY", {"range": [3, 4]}, [[[], [0], [0, 1]]]),
        ("MAP<VARCHAR, INT>", {"key": {"values": ["z", "y"]}}, [{}, {"z": 0}, {"y": 1, "z": 0}]),
        (ROW, {"fields": {"A": {"scale": 2}}}, [{"a": 0, "b": "0"}, {"a": 2, "b": "1"}]),
        ("VARIANT", {}, [None]),
        ("INT", {"null_percentage": 100}, [None, None]),
    ],
)
def test_increments(frun, sql_type, settings, expected):
    assert generate(frun, sql_type, len(expected), **settings) == expected


@pytest.mark.parametrize(
    "sql_type, values",
    [
        ("INT", [3, None, -1]),
        ("DECIMAL(30, 2)", [1.25, 7]),
        ("VARCHAR", ["", "a text that is not short", "\x01é"]),
        ("TIMESTAMP", ["2024-01-02 03:04:05"]),
        ("VARBINARY", [[0, 255], []]),
        ("VARCHAR ARRAY", [["a", None], [], None]),
        ("MAP<VARCHAR, DOUBLE>", [{"a": 1.5, "b": None}]),
        (ROW, [{"a": 1, "b": "x"}]),
        ("VARIANT", [1, "1", True, "true", {"a": [1.5, None, "x"]}]),
    ],
)
def test_values_come_in_turn(frun, sql_type, values):
    assert generate(frun, sql_type, 2 * len(values), values=values) == 2 * values


@pytest.mark.parametrize(
    "sql_type, settings, expected",
    [
        ("INT", {"range": [-2, 3], "scale": 10}, [-20, -10, 0, 10, 20]),
        ("TINYINT", {"scale": -50}, [-100, -50, 0, 50, 100]),
        ("DECIMAL(3, 1)", {"range": [0.8, 1.2]}, [0.8, 0.9, 1, 1.1]),
        ("BOOLEAN", {}, [False, True]),
        ("DATE", {"range": ["1999-12-31", "2000-01-02"]}, ["1999-12-31", "2000-01-01"]),
        ("VARCHAR", {"values": ["a", "b", "c"]}, ["a", "b", "c"]),
        ("INT", {"range": [0, 3], "null_percentage": 25}, [0, 1, 2, None]),
    ],
)
def test_uniform_values_are_equally_likely(frun, sql_type, settings, expected):
    counts = Counter(generate(frun, sql_type, 10_000, strategy="uniform", **settings))
    assert counts == approx(dict.fromkeys(expected, 10_000 / len(expected)), 0.08)


@pytest.mark.parametrize(
    "sql_type, settings, start, end",
    [
        ("BIGINT", {}, -(2**63), 2**63),
        ("BIGINT UNSIGNED", {"range": [0, 3 * 2**62]}, 0, 3 * 2**62),
        ("DECIMAL(38, 0)", {}, -(10**38), 10**38),
        ("DOUBLE", {"range": [-1, 2.5], "scale": 2}, -2, 5),
        ("DOUBLE", {}, -sys.float_info.max, sys.float_info.max),
        ("REAL", {"range": [0.1, 0.2]}, 0.1, 0.2),
        ("UUID", {}, 0, 2**128),
    ],
)
def test_uniform_values_fill_a_wide_range(frun, sql_type, settings, start, end):
    values = generate(frun, sql_type, 8000, strategy="uniform", **settings)
    numbers = [uuid.UUID(value).int if sql_type == "UUID" else value for value in values]
    assert start <= min(numbers) and max(numbers) < end
    eighths = Counter(int((n / 16 - start / 16) / (end / 16 - start / 16) * 8) for n in numbers)
    assert eighths == approx(dict.fromkeys(range(8), 1000), 0.12)


@pytest.mark.parametrize("exponent", [0, 0.5, 1, 2, 100])
def test_zipf_follows_its_law(frun, exponent):
    counts = Counter(generate(frun, "INT", 30_000, strategy="zipf", range=[5, 15], e=exponent))
    weights = [1 / rank**exponent for rank in range(1, 11)]
    assert set(counts) <= set(range(5, 15))
    for value, weight in enumerate(weights, start=5):
        expected = 30_000 * weight / sum(weights)
        assert counts[value] == approx(expected, abs=4 * expected**0.5)


@pytest.mark.parametrize(
    "sql_type, settings, commonest",
    [
        ("BIGINT", {}, [0, 1]),
        ("DECIMAL(38, 2)", {"range": [0.5, 1000]}, [0.5, 1.5]),
        ("DOUBLE", {}, [0, 1]),
        ("BOOLEAN", {}, [True, False]),
        ("TIME", {"range": ["12:00:00", "13:00:00"]}, ["12:00:00", "12:00:00.001"]),
        ("VARCHAR", {"values": ["z", "y", "x"]}, ["z", "y"]),
    ],
)
def test_zipf_favours_the_start(frun, sql_type, settings, commonest):
    counts = Counter(generate(frun, sql_type, 10_000, strategy="zipf", **settings))
    assert [value for value, _ in counts.most_common(2)] == commonest


def test_a_range_bounds_lengths(frun):
    texts = generate(frun, "VARCHAR", 3000, strategy="uniform")
    assert {len(text) for text in texts} == set(range(25))
    assert all(re.fullmatch("[0-9A-Za-z]*", text) for text in texts)
    texts = generate(frun, "VARCHAR", 500, strategy="zipf", range=[70, 73])
    assert [size for size, _ in Counter(map(len, texts)).most_common()] == [70, 71, 72]
    element = {"strategy": "uniform", "range": [0, 2], "null_percentage": 50}
    arrays = generate(frun, "INT ARRAY", 2000, strategy="uniform", range=[2, 4], value=element)
    assert {len(array) for array in arrays} == {2, 3}
    assert mean(item is None for array in arrays for item in array) == approx(0.5, abs=0.03)


def digits_of(text):
    return [10 if c == "X" else int(c) for c in text if c != "-"]


def passes_luhn(text):
    doubled = [d * (1 + i % 2) for i, d in enumerate(reversed(digits_of(text)))]
    return sum(d // 10 + d % 10 for d in doubled) % 10 == 0


def is_isbn(text, size):
    digits = digits_of(text)
    weights, modulus = (range(10, 0, -1), 11) if size == 10 else ([1, 3] * 6 + [1], 10)
    return sum(d * w for d, w in zip(digits, weights, strict=True)) % modulus == 0


def matches(pattern):
    return re.compile(pattern).fullmatch


SENTENCE = r"[A-Z][a-z]+( [a-z]+){3,8}\."
TEXT_CHECKS = {
    "words": matches(r"[a-z]+( [a-z]+){1,2}"),
    "sentence": matches(r"[A-Z][a-z]+( [a-z]+){1,2}\."),
    "sentences": matches(rf"{SENTENCE}( {SENTENCE}){{1,2}}"),
    "paragraphs": matches(rf"{SENTENCE}( {SENTENCE}){{5,11}}"),
    "password": matches(r"\w{2,3}"),
    "name": matches(r"[A-Z][a-z]+ [A-Z][a-z]+"),
    "email": matches(r"[a-z0-9_.]+@example\.(com|net|org)"),
    "ipv4": ipaddress.IPv4Address,
    "ipv6": ipaddress.IPv6Address,
    "mac_address": matches(r"([0-9a-f]{2}:){5}[0-9a-f]{2}"),
    "credit_card_number": passes_luhn,
    "isbn10": lambda text: is_isbn(text, 10),
    "isbn13": lambda text: is_isbn(text, 13),
    "latitude": lambda text: abs(float(text)) <= 90,
    "file_path": matches(r"(/\w+)+\.\w+"),
}


def test_every_documented_kind_of_text(frun):
    section = (REPOSITORY / "docs/generators.md").read_text().split("### Kinds of text")[1]
    table = "".join(re.findall(r"^\|.*", section.split("\n#")[0], re.MULTILINE))
    kinds = re.findall(r"`(\w+)`", table)
    assert len(kinds) == 69 and set(TEXT_CHECKS) <= set(kinds)
    fields = {kind: {"strategy": kind, "range": [2, 4]} for kind in kinds}
    columns = ", ".join(f'"{kind}" VARCHAR' for kind in kinds)
    rows = inserts(frun.run(spec_of(columns, [{"limit": 200, "fields": fields}]), "--once"))
    for kind in kinds:
        texts = {row[kind] for row in rows}
        assert len(texts) > 2, kind
        assert all(map(TEXT_CHECKS.get(kind, matches("[^{}|#]+")), texts)), kind


def test_rows_depend_only_on_the_seed(frun):
    uniform = {"strategy": "uniform"}
    fields = {"a": uniform, "b": uniform, "c": {"strategy": "sentence"}}
    plan = [{"limit": 5000, "fields": fields}]

    def rows(workers="1", **options):
        spec = spec_of("a INT, b INT, c VARCHAR", plan, **options)
        return inserts(frun.run(spec, "--once", "--workers", workers))

    first = rows()
    assert rows("3", attributes={"max_batch_size": 777}) == first
    assert rows(query="SELECT c FROM t") == [{"c": row["c"]} for row in first]
    assert abs(correlation([row["a"] for row in first], [row["b"] for row in first])) < 0.05
    others = [rows(seed=seed)[0]["a"] for seed in [2, 2**64 - 1, None, None]]
    assert len({first[0]["a"], *others}) == 5


def test_plans_run_in_turn_and_count_afresh(frun):
    plan = [{"limit": 2}, {"limit": 0}, {"limit": 3, "fields": {"x": {"range": [7, 9]}}}]
    rows = inserts(frun.run(spec_of("x INT", plan), "--once"))
    assert [row["x"] for row in rows] == [0, 1, 7, 8, 7]
    assert frun.run(spec_of("x INT", []), "--once").lines == []


@pytest.mark.parametrize(
    "options", [{"attributes": {"max_batch_size": 3000}}, {"transaction_size": 3000}]
)
def test_steps_have_the_size_that_is_asked_for(frun, options):
    spec = spec_of("x INT", [{"limit": 4000}, {"limit": 6000}], COUNT, **options)
    assert [row["n"] for row in inserts(frun.run(spec, "--once"))] == [3000, 6000, 9000, 10_000]


def test_steps_of_wide_rows_are_short(frun):
    plan = [{"limit": 100, "fields": {"x": {"strategy": "uniform", "range": [0, 1_000_000]}}}]
    counts = inserts(frun.run(spec_of("x VARCHAR", plan, COUNT), "--once", "--workers", "1"))
    assert counts[0]["n"] < 20 and counts[-1]["n"] == 100


def test_a_repeated_key_replaces_its_row(frun):
    plan = [{"limit": 5000, "fields": {"k": {"range": [0, 2]}}}]
    rows = frun.run(spec_of("k INT NOT NULL PRIMARY KEY, x INT", plan), "--final").records
    assert rows == [{"k": 0, "x": 4998}, {"k": 1, "x": 4999}]


def test_a_rejected_row_is_named_by_its_number(frun):
    spec = spec_of("k INT NOT NULL PRIMARY KEY", [{"limit": 3000}, {"limit": 1}])
    spec["sql"] = spec["sql"].replace(");", ") WITH ('append_only' = 'true');")
    frun.run(spec, "--once", code=None)
    assert [reject["position"] for reject in frun.rejects()] == ["record 3000"]


def test_a_rate_spreads_rows_over_time(frun):
    started = time.monotonic()
    plan = [{"limit": 110, "rate": 100, "worker_chunk_size": 10}]
    counts = [row["n"] for row in inserts(frun.run(spec_of("x INT", plan, COUNT), "--once"))]
    assert time.monotonic() - started >= 1
    assert counts[-1] == 110 and len(counts) > 2 and all(count % 10 == 0 for count in counts)


def test_a_stop_ends_the_wait_for_a_burst(frun):
    process = frun.start(spec_of("x INT", [{"rate": 1, "worker_chunk_size": 1000}], COUNT))
    process.wait_for_stdout('{"n":1000}')
    assert inserts(process.stop())[-1] == {"n": 1000}


def test_without_options_it_counts_until_it_is_stopped(frun):
    spec = spec_of("x BIGINT", None, "SELECT COUNT(*) - MAX(x) AS gap, MAX(x) AS x FROM t")
    spec["connectors"][0]["transport"] = "datagen"
    process = frun.start(spec)
    process.wait_for_lines(3)
    assert {row["gap"] for row in inserts(process.stop())} == {1}
    assert "has no end" in frun.run(spec, "--once", code=2).stderr


def test_the_example_goes_on_after_its_first_plan(frun):
    process = frun.start(REPOSITORY / "configs/generators/datagen.yaml")
    process.wait_for_stdout("mate")
    orders = {row["product"]: row["orders"] for row in inserts(process.stop())}
    assert orders["tea"] > orders["coffee"] > orders["cocoa"] > orders["mate"]


def fault_of(frun, sql_type, config):
    """The text from the fault's place on, and the messages."""
    line = f"connectors: [{{table: t, transport: {{name: datagen, config: {config}}}}}]"
    spec = frun.spec(f"sql: CREATE TABLE t (x {sql_type})\n{line}")
    stderr = frun.command("check", spec, code=2).stderr
    (column,) = re.findall(r":2:(\d+): error", stderr)
    return line[int(column) - 1 :], stderr


@pytest.mark.parametrize(
    "config, place, message",
    [
        ("{plans: []}", "plans", 'did you mean "plan"?'),
        ("{plan: {limit: 1}}", "{limit", "expected a list"),
        ("{plan: [{limit: -1}]}", "-1", "at least 0"),
        ("{plan: [{worker_chunk_size: 0}]}", "0", "at least 1"),
        ("{seed: -1}", "-1", "from 0 to 2^64 - 1"),
        ("{plan: [{fields: {y: {}}}]}", "y", 'no field "y"'),
        ("{plan: [{fields: {x: {}, X: {}}}]}", "X", "given twice"),
    ],
)
def test_a_fault_in_a_plan(frun, config, place, message):
    text, stderr = fault_of(frun, "INT", config)
    assert text.startswith(place) and message in stderr


@pytest.mark.parametrize(
    "sql_type, settings, place, message",
    [
        ("INT", "strategy: unifrom", "unifrom", 'did you mean "uniform"?'),
        ("VARCHAR", "strategy: _hex", "_hex", "a kind of text"),
        ("INT", "strategy: name", "strategy", "is for text"),
        ("INT", "range: [1]", "[1]", "a list of two"),
        ("INT", "range: [3, 3]", "range", "is empty"),
        ("INT", "range: [0, 1.5]", "1.5", "expected an integer"),
        ("TINYINT", "range: [0, 129]", "range", "beyond TINYINT"),
        ("TINYINT", "strategy: uniform, range: [0, 65], scale: 2", "scale", "beyond TINYINT"),
        ("REAL", "strategy: uniform, range: [0, 1e38], scale: 9", "scale", "beyond REAL"),
        ("DOUBLE", "range: [0, NaN]", "NaN", "a finite DOUBLE"),
        ("DATE", "range: [2024-02-30, 2025-01-01]", "2024", "type DATE"),
        ("TIME", "range: [0, 86400001]", "range", "beyond TIME"),
        ("INT", "e: -1", "-1", "from 0 to 100"),
        ("INT", "null_percentage: 101", "101", "from 0 to 100"),
        ("INT NOT NULL", "null_percentage: 1", "null_percentage", "cannot be NULL"),
        ("INT NOT NULL", "values: [1, null]", "null", "NOT NULL"),
        ("INT", "values: []", "[]", "is empty"),
        ("INT", "values: [1, one]", "one", "type INTEGER"),
        ("VARCHAR", "strategy: name, values: [a]", "values", 'takes no "values"'),
        ("INT", "value: {}", "value", "is for an ARRAY"),
        ("INT ARRAY", "range: [-1, 3]", "range", "cannot be negative"),
        ("INT ARRAY", "value: {strategy: word}", "strategy", "is for text"),
        ("VARBINARY", "value: {range: [0, 257]}", "range", "beyond TINYINT UNSIGNED"),
        ("MAP<INT, INT>", "key: {null_percentage: 5}", "null_percentage", "cannot be NULL"),
        (ROW, "fields: {c: {}}", "c:", 'no field "c"'),
        ("VARCHAR", "strategy: uniform, range: [0, 1e18]", "{strategy", "over 16 MiB"),
        ("INT ARRAY ARRAY", "range: [0, 9999], value: {range: [0, 9999]}", "{range", "over 16 MiB"),
    ],
)
def test_a_fault_in_a_field(frun, sql_type, settings, place, message):
    text, stderr = fault_of(frun, sql_type, f"{{plan: [{{fields: {{x: {{{settings}}}}}}}]}}")
    assert text.startswith(place) and message in stderr
