"""Functions of nested values and patterns agree with Python's, on seeded random rows."""

import gzip
import json
import random
import re

import pytest

from support.specs import from_file, json_lines, to_stdout

ROWS = 3000
WORDS = ["", "a", "b", "a\x01", "ab", "é", "José", "12", "x y", "a long run of text", '"', ","]
INTEGERS = [0, 1, -1, 2, 3, 255, 256, -256, -257, 2**31 - 1, -(2**31)]
COLUMNS = """id INT, a INT ARRAY, b INT ARRAY, x INT, i INT, w VARCHAR ARRAY, s VARCHAR,
    m MAP<VARCHAR, INT>, n MAP<VARCHAR, INT>, j VARCHAR, k VARCHAR"""


def random_json(rng, depth=3):
    kind = rng.randrange(5 if depth else 2)
    if kind < 2:
        return rng.choice([None, True, *(INTEGERS if kind else WORDS)])
    parts = [random_json(rng, depth - 1) for _ in range(rng.randrange(4))]
    return parts if kind == 2 else {rng.choice("abc"): part for part in parts}


def random_row(rng, number):
    def some(values):
        return [rng.choice([None, *values]) for _ in range(rng.randrange(7))]

    return {
        "id": number,
        "a": some(INTEGERS),
        "b": some(INTEGERS),
        "x": rng.choice([None, *INTEGERS]),
        "i": rng.choice([-9, -3, -1, 1, 2, 3, 9]),
        "w": some(WORDS),
        "s": "".join(word or " " for word in some(WORDS)),
        "m": {rng.choice(WORDS): value for value in some(INTEGERS)},
        "n": {rng.choice(WORDS): value for value in some(INTEGERS)},
        "j": json.dumps(random_json(rng)),
        "k": json.dumps(random_json(rng)),
    }


def null_first(value):
    return (value is not None, value)


def known(values):
    return [value for value in values if value is not None]


def inserted_at(array, position, value):
    if position < 0:
        return inserted_at(array[::-1], -position, value)[::-1]
    padded = array + [None] * (position - 1 - len(array))
    return [*padded[: position - 1], value, *padded[position - 1 :]]


def any_of(truths):
    return True if True in truths else (None if None in truths else False)


def merged(base, patch):
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {key: merged(base.get(key), value) for key, value in patch.items()}


def member_paths(value):
    members = value.items() if isinstance(value, dict) else []
    return [
        path
        for key, member in members
        for path in [key, *(f"{key}.{rest}" for rest in member_paths(member))]
    ]


def leaves_as_paths(value, path=None):
    if isinstance(value, dict):
        return {k: leaves_as_paths(v, f"{path}.{k}" if path else k) for k, v in value.items()}
    if isinstance(value, list):
        return [leaves_as_paths(v, f"{path or ''}[{i}]") for i, v in enumerate(value, 1)]
    return path


def without_strings(value):
    if isinstance(value, dict):
        return {k: without_strings(v) for k, v in value.items() if not isinstance(v, str)}
    if isinstance(value, list):
        return [without_strings(v) for v in value if not isinstance(v, str)]
    return None if isinstance(value, str) else value


def group_of(pattern, text, group):
    match = re.search(pattern, text)
    return match and match[group]


ORACLES = {
    "a[i]": lambda a, i, **_: a[i - 1] if 1 <= i <= len(a) else None,
    "a < b": lambda a, b, **_: [*map(null_first, a)] < [*map(null_first, b)],
    "ARRAY_CONCAT(a, b, a)": lambda a, b, **_: a + b + a,
    "ARRAY_DISTINCT(w)": lambda w, **_: list(dict.fromkeys(w)),
    "ARRAY_EXCEPT(a, b)": lambda a, b, **_: sorted({*a} - {*b}, key=null_first),
    "ARRAY_INTERSECT(a, b)": lambda a, b, **_: sorted({*a} & {*b}, key=null_first),
    "ARRAY_UNION(a, b)": lambda a, b, **_: sorted({*a, *b}, key=null_first),
    "ARRAYS_OVERLAP(a, b)": lambda a, b, **_: bool({*a} & {*b}),
    "ARRAY_INSERT(a, i, x)": lambda a, i, x, **_: inserted_at(a, i, x),
    "ARRAY_MAX(w)": lambda w, **_: max(known(w), default=None),
    "ARRAY_MIN(a)": lambda a, **_: min(known(a), default=None),
    "ARRAY_POSITION(a, x)": lambda a, x, **_: a.index(x) + 1 if x in a else 0,
    "ARRAY_REMOVE(a, x)": lambda a, x, **_: [e for e in a if e != x],
    "ARRAY_TO_STRING(w, s)": lambda w, s, **_: s.join(known(w)),
    "SORT_ARRAY(w, i > 0)": lambda w, i, **_: sorted(w, key=null_first, reverse=i < 0),
    "SPLIT(s, 'a')": lambda s, **_: s.split("a") if s else [],
    "TRANSFORM(w, e -> e || s)": lambda w, s, **_: [None if e is None else e + s for e in w],
    "TRANSFORM(a, e -> ARRAY_EXISTS(b, f -> f < e))": lambda a, b, **_: [
        any_of([None if None in (e, f) else f < e for f in b]) for e in a
    ],
    "m[w[1]]": lambda m, w, **_: m.get(w[0]) if w else None,
    "TRANSFORM(w, e -> m[e])": lambda m, w, **_: [m.get(e) for e in w],
    "TRANSFORM(SEQUENCE(0, CARDINALITY(a)), e -> a[CARDINALITY(a) - e])": lambda a, **_: [
        *reversed(a),
        None,
    ],
    "MAP_CONCAT(m, n)": lambda m, n, **_: m | n,
    "MAP_VALUES(m)": lambda m, **_: [m[key] for key in sorted(m)],
    "TO_JSON(PARSE_JSON(j))": lambda j, **_: json.dumps(
        json.loads(j), separators=(",", ":"), sort_keys=True, ensure_ascii=False
    ),
    "JSON_KEYS(PARSE_JSON(j))": lambda j, **_: sorted(member_paths(json.loads(j))),
    "VARIANT_MERGE(PARSE_JSON(j), PARSE_JSON(k))": lambda j, k, **_: merged(
        json.loads(j), json.loads(k)
    ),
    "VARIANT_DEEP_MAP(PARSE_JSON(j), (p, v) -> p)": lambda j, **_: leaves_as_paths(json.loads(j)),
    "VARIANT_DEEP_FILTER(PARSE_JSON(j), (p, v) -> TYPEOF(v) <> 'VARCHAR')": lambda j, **_: (
        without_strings(json.loads(j))
    ),
    r"REGEXP_EXTRACT(s, '(\w+)\W(\d)?', 1)": lambda s, **_: group_of(r"(\w+)\W(\d)?", s, 1),
    r"REGEXP_EXTRACT(s, '(\w+)\W(\d)?', 2)": lambda s, **_: group_of(r"(\w+)\W(\d)?", s, 2),
    r"REGEXP_REPLACE(s, '[^\s\d]+', '-')": lambda s, **_: re.sub(r"[^\s\d]+", "-", s),
}


def view_of(frun, columns, select, rows, code=0):
    frun.write("t.json", json_lines(rows))
    spec = {
        "sql": f"CREATE TABLE t ({columns}); CREATE VIEW v AS SELECT {select} FROM t;",
        "connectors": [from_file("t", "t.json"), to_stdout("v")],
    }
    return frun.run(spec, "--once", code=code)


def test_functions_agree_with_python(frun):
    rng = random.Random(3)
    rows = [random_row(rng, number) for number in range(ROWS)]
    select = ", ".join(f"{sql} AS c{index}" for index, sql in enumerate(ORACLES))
    records = view_of(frun, COLUMNS, select, rows).records
    for row, record in zip(rows, records, strict=True):
        for (sql, oracle), value in zip(ORACLES.items(), record["insert"].values(), strict=True):
            assert value == oracle(**row), (sql, row)


def gunzip(frun, contents, code):
    rows = [{"b": list(gzip.compress(content))} for content in contents]
    return view_of(frun, "b VARBINARY", "GUNZIP(b) AS s", rows, code)


def test_gunzip_undoes_gzip(frun):
    rng = random.Random(4)
    texts = ["".join(rng.choices(WORDS, k=words)) for words in (0, 1, 100, 50_000)]
    records = gunzip(frun, [text.encode() for text in texts], 0).records
    assert [record["insert"]["s"] for record in records] == texts


@pytest.mark.parametrize(
    ("byte", "count", "fault"), [(b"\xff", 1, "invalid argument"), (b"a", 2**27 + 1, "overflow")]
)
def test_gunzip_fails_on_what_is_no_text_or_too_long(frun, byte, count, fault):
    assert fault in gunzip(frun, [byte * count], 1).stderr
