"""kinetica_output, against the stand-in. The vendor's client reads what it wrote."""

import json
import signal
import threading
from typing import Any

import gpudb
import pytest

from support.api import eventually
from support.kinetica import HangUpError, Kinetica, StatusError
from support.kinetica_tables import RefusedError
from support.runner import Runner
from support.specs import STDIN, Transport, from_file, json_lines, transport

KEYED = """CREATE TABLE t (k VARCHAR NOT NULL PRIMARY KEY, n INT);
    CREATE VIEW v AS SELECT * FROM t;"""
COUNTS = "CREATE TABLE t (k VARCHAR); CREATE VIEW v AS SELECT k, COUNT(*) AS n FROM t GROUP BY k;"
LOG = """CREATE TABLE t (k VARCHAR, n BIGINT) WITH ('append_only' = 'true');
    CREATE VIEW v AS SELECT * FROM t;"""
INSERT = "/insert/records"
STATE = ("--state-dir", "state")


def spec(sql: str, sink: Transport, source: Transport = STDIN, **output: Any) -> dict[str, Any]:
    """Each record is a step."""
    table = {"table": "t", "transport": source, "max_batch_size": 1}
    return {"sql": sql, "connectors": [table, {"view": "v", "transport": sink, **output}]}


def inserts(*rows: dict[str, Any]) -> str:
    return json_lines({"insert": row} for row in rows)


def deletes(*rows: dict[str, Any]) -> str:
    return json_lines({"delete": row} for row in rows)


def raising(error: Exception):
    def hook() -> None:
        raise error

    return hook


def test_the_table_is_made_from_the_view(frun: Runner, kinetica: Kinetica) -> None:
    uuid = "123e4567-e89b-12d3-a456-426655440000"
    time = "2024-02-25 12:12:33.123456"
    # The SQL type, the input, the Kinetica type, and what the vendor's client reads.
    columns = [
        ("INT NOT NULL PRIMARY KEY", -7, "int primary_key", -7),
        ("BOOLEAN", True, "int boolean nullable", 1),
        ("TINYINT", -128, "int int8 nullable", -128),
        ("SMALLINT", 300, "int int16 nullable", 300),
        ("BIGINT", -(2**63), "long nullable", -(2**63)),
        ("BIGINT UNSIGNED", 2**64 - 1, "string ulong nullable", str(2**64 - 1)),
        ("DECIMAL(10, 2)", "12.50", "string decimal(10,2) nullable", "12.5"),
        ("DECIMAL(38, 4)", "-0.0001", "string decimal(27,4) nullable", "-0.0001"),
        ("REAL", 1.5, "float nullable", 1.5),
        ("DOUBLE", 0.1, "double nullable", 0.1),
        ("VARCHAR", 'é\n"\\', "string nullable", 'é\n"\\'),
        ("VARBINARY", [0, 255], "bytes nullable", b"\0\xff"),
        ("DATE", "2024-02-25", "string date nullable", "2024-02-25"),
        ("TIME", "12:12:33.123456", "string time nullable", "12:12:33.123"),
        ("TIMESTAMP", time, "long timestamp nullable", 1708863153123),
        ("UUID", uuid, "string uuid nullable", uuid),
        ("INT ARRAY", [1, None], "string json nullable", "[1,null]"),
    ]
    declared = ", ".join(f"c{i} {column[0]}" for i, column in enumerate(columns))
    sql = f"CREATE TABLE t ({declared}); CREATE VIEW v AS SELECT * FROM t;"
    row = {f"c{i}": column[1] for i, column in enumerate(columns)}
    sink = kinetica.output("all", collection="shop", replicated=True)
    frun.run(spec(sql, sink), stdin=inserts(row, {"c0": 0}))

    client = kinetica.client()
    shown = client.show_table("shop.all")
    assert shown.table_descriptions == [["REPLICATED"]]
    fields = json.loads(shown.type_schemas[0])["fields"]
    bases = [f["type"] if isinstance(f["type"], str) else f["type"][0] for f in fields]
    made = [" ".join([base, *shown.properties[0][f"c{i}"]]) for i, base in enumerate(bases)]
    assert made == [column[2] for column in columns]
    page = client.get_records("shop.all")
    records = gpudb.GPUdbRecord.decode_binary_data(page.type_schema, page.records_binary)
    assert sorted((list(record.values()) for record in records), key=lambda r: r[0]) == [
        [column[3] for column in columns],
        [0] + [None] * (len(columns) - 1),
    ]


def test_a_schema_string_gives_names_types_and_properties(frun: Runner, kinetica: Kinetica) -> None:
    sql = """CREATE TABLE t (id INT, price DECIMAL(6, 2), seen TIMESTAMP NOT NULL, x INT);
        CREATE VIEW v AS SELECT * FROM t;"""
    schema = (
        "ID|Integer|$primary_key(0), Price|String|decimal(10,2), SEEN|string|DateTime,X|Float,Note"
    )
    row = {"id": 1, "price": 2.5, "seen": "2024-02-25 12:00:00.5", "x": 3}
    frun.run(spec(sql, kinetica.output("p", schema=schema)), "--final", stdin=json_lines([row]))
    assert kinetica.table("p").type.properties == {
        "ID": ["primary_key"],
        "Price": ["decimal(10,2)", "nullable"],
        "SEEN": ["datetime"],
        "X": ["nullable"],
        "Note": ["nullable"],
    }
    assert kinetica.rows("p") == [(1, "2.5", "2024-02-25 12:00:00.500", 3.0, None)]


def test_it_writes_to_a_table_of_the_vendors_client(frun: Runner, kinetica: Kinetica) -> None:
    columns = [["N", "long"], ["extra", "double", "nullable"], ["K", "string", "primary_key"]]
    table = gpudb.GPUdbTable(columns, "theirs", db=kinetica.client())
    table.insert_records([[1, 0.5, "a"], [2, 0.5, "b"], [3, 0.5, "c"]])
    changes = inserts({"k": "a", "n": 10}, {"k": "b", "n": 20}) + deletes({"k": "b"})
    frun.run(spec(KEYED, kinetica.output("theirs", schema="k,n")), stdin=changes)
    assert sorted(tuple(row.values()) for row in table.get_records()) == [
        (3, 0.5, "c"),
        (10, None, "a"),
    ]


@pytest.mark.parametrize("sql", [KEYED, COUNTS], ids=["primary key", "nullable key"])
def test_keys_arrive_in_predicates_as_text(frun: Runner, kinetica: Kinetica, sql: str) -> None:
    odd = [
        "it's",
        "'",
        "''",
        'say "k"',
        "k",
        "a;b",
        "a\nb\r\n",
        "end\\",
        "x') or ('1' = '1",
        "",
        "é",
    ]
    rows = [{"k": key, "n": 1} for key in odd]
    process = frun.start(spec(sql, kinetica.output("o")))
    process.send(inserts({"k": "stays", "n": 1}, *rows))
    kinetica.wait_for_rows("o", [(key, 1) for key in [*odd, "stays"]])
    process.send(deletes(*rows))
    process.finish()
    assert kinetica.rows("o") == [("stays", 1)]
    sent = [text for request in kinetica.sent("/delete/records") for text in request["expressions"]]
    assert {"(k = 'it''s')", "(k = 'a\nb\r\n')"} <= set(sent)


def test_rows_are_found_by_keys_of_every_type(frun: Runner, kinetica: Kinetica) -> None:
    sql = """CREATE TABLE t (b BOOLEAN, u BIGINT UNSIGNED, m DECIMAL(6, 2), r REAL, d DOUBLE,
        dt DATE, tm TIME, ts TIMESTAMP); CREATE VIEW v AS SELECT DISTINCT * FROM t;"""
    row = {"b": True, "u": 2**64 - 1, "m": -1.25, "r": 0.1, "d": 1e-30, "dt": "2024-02-25"}
    row |= {"tm": "01:02:03.004", "ts": "1969-12-31 23:59:59.999"}
    process = frun.start(spec(sql, kinetica.output("o")))
    process.send(inserts(row, {"b": None}, {"b": False}))
    stored = (1, str(2**64 - 1), "-1.25", 0.10000000149011612, 1e-30, "2024-02-25", "01:02:03.004")
    kinetica.wait_for_rows("o", [(*stored, -1), (None,) * 8, (0,) + (None,) * 7])
    process.send(deletes(row, {"b": None}))
    kinetica.wait_for_rows("o", [(0,) + (None,) * 7])
    process.send(inserts({"ts": "2024-01-01 00:00:00.000001"}))
    assert "finer than a millisecond" in process.finish(code=1).stderr


def test_a_view_of_one_row_replaces_only_one(frun: Runner, kinetica: Kinetica) -> None:
    sql = "CREATE TABLE t (k INT); CREATE VIEW v AS SELECT COUNT(*) AS n FROM t;"
    for count in (3, 2):
        frun.run(spec(sql, kinetica.output("o")), stdin=inserts(*[{"k": 1}] * count))
        assert kinetica.rows("o") == [(count,)]
    kinetica.insert("o", [(7,)])
    assert "would replace all" in frun.run(spec(sql, kinetica.output("o")), code=1).stderr
    assert kinetica.rows("o") == [(2,), (7,)]


def test_an_index_is_the_key(frun: Runner, kinetica: Kinetica) -> None:
    sql = """CREATE TABLE t (k INT NOT NULL, s VARCHAR); CREATE VIEW v AS SELECT * FROM t;
        CREATE INDEX by_k ON v (k);"""
    changes = inserts({"k": 1, "s": "a"}, {"k": 2, "s": "b"}) + deletes({"k": 1, "s": "a"})
    frun.run(spec(sql, kinetica.output("o"), index="by_k"), stdin=changes)
    assert (kinetica.table("o").type.key, kinetica.rows("o")) == (["k"], [(2, "b")])


@pytest.mark.parametrize("batch_size", [1, 100])
@pytest.mark.parametrize(("update", "kept"), [(None, 1), (False, 1), (True, 3)])
def test_an_existing_key_is_updated_or_kept(
    frun: Runner, kinetica: Kinetica, update: bool | None, kept: int, batch_size: int
) -> None:
    schema = "k|string|primary_key,n|long"
    sink = kinetica.output("o", schema=schema, update_on_existing_pk=update, batch_size=batch_size)
    records = json_lines({"k": k, "n": n} for n, k in enumerate("baaa"))
    result = frun.run(spec(LOG, sink), "--final", stdin=records, code=3 if update is None else 0)
    assert kinetica.rows("o") == [("a", kept), ("b", 0)]
    assert result.stderr.count("are discarded") == (1 if update is False else 0)
    assert ("discarded for their primary key: 2" in result.stderr) == (update is False)
    rejected = [json.loads(reject["record"])["n"] for reject in frun.rejects()]
    assert rejected == ([2, 3] if update is None else [])


def test_an_existing_key_is_rejected_with_state_but_a_replayed_row_is_not(
    frun: Runner, kinetica: Kinetica
) -> None:
    kinetica.create("o", [["k", "string"], ["n", "long", "primary_key"]])
    pipeline = spec(LOG, kinetica.output("o"), transport("file_input", path="in.json", follow=True))
    path = frun.write("in.json", inserts({"k": "a", "n": 1}))
    process = frun.start(pipeline, *STATE)
    kinetica.wait_for_rows("o", [("a", 1)])
    process.stop(signal.SIGKILL, code=None)
    with path.open("a") as file:
        file.write(inserts({"k": "b", "n": 1}, {"k": "c", "n": 2}))
    frun.run(pipeline, "--once", *STATE, code=3)
    assert [json.loads(reject["record"]) for reject in frun.rejects()] == [{"k": "b", "n": 1}]
    assert kinetica.rows("o") == [("a", 1), ("c", 2)]


def test_requests_hold_at_most_a_batch(frun: Runner, kinetica: Kinetica) -> None:
    records = json_lines([{"k": "same", "n": 0}] * 25)
    frun.write("in.json", records)
    connectors = [
        from_file("t", "in.json"),
        {"view": "v", "transport": kinetica.output("o", batch_size=10)},
    ]
    frun.run({"sql": LOG, "connectors": connectors}, "--once")
    sizes = [len(request["list"]) for request in kinetica.sent(INSERT)]
    assert (max(sizes), sum(sizes)) == (10, 25)


def test_unfit_rows_stop_the_run_or_are_skipped(frun: Runner, kinetica: Kinetica) -> None:
    kinetica.create("o", [["k", "string", "char4"], ["n", "int"]])
    faults = {
        'column "n" cannot hold NULL': {"k": "a"},
        'column "n" cannot hold 2147483648': {"k": "a", "n": 2**31},
        "Invalid value for char4 column k": {"k": "too long", "n": 1},
    }
    for fault, row in faults.items():
        assert fault in frun.run(spec(LOG, kinetica.output("o")), stdin=inserts(row), code=1).stderr
    records = inserts(*faults.values(), {"k": "fits", "n": 1})
    sink = kinetica.output("o", on_error="skip")
    result = frun.run(spec(LOG, sink), "--once", "--log-format", "json", stdin=records, code=3)
    assert json.loads(result.stderr.splitlines()[-1])["rejects"] == 3
    assert kinetica.rows("o") == [("fits", 1)]
    for reject, (fault, row) in zip(frun.rejects(), faults.items(), strict=True):
        assert reject["connector"] == "v.kinetica_output"
        assert fault in reject["reason"]
        assert json.loads(reject["record"]) == {"n": None} | row


def test_a_skipped_row_is_kept_with_all_its_values(frun: Runner, kinetica: Kinetica) -> None:
    sql = """CREATE TABLE t (n BIGINT, s VARCHAR, b VARBINARY, d DOUBLE, m DECIMAL(4, 2), y BOOLEAN,
        dt DATE, a INT ARRAY) WITH ('append_only' = 'true'); CREATE VIEW v AS SELECT * FROM t;"""
    row = {"n": 2**40, "s": '"\n', "b": [0, 255], "d": "inf", "m": 1.25, "y": True}
    row |= {"dt": "2024-02-25", "a": [1, None]}
    sink = kinetica.output("o", schema="n|int,s,b|bytes,d|double,m,y,dt,a", on_error="skip")
    frun.run(spec(sql, sink), "--once", stdin=inserts(row), code=3)
    assert [json.loads(reject["record"]) for reject in frun.rejects()] == [row]


@pytest.mark.parametrize(("update", "kept"), [(False, "b"), (True, "c")])
def test_a_skipped_row_does_not_take_the_others_of_its_key_along(
    frun: Runner, kinetica: Kinetica, update: bool, kept: str
) -> None:
    schema = "k|string|char1,n|long|primary_key"
    sink = kinetica.output("o", schema=schema, update_on_existing_pk=update, on_error="skip")
    records = json_lines({"k": k, "n": 1} for k in ["aa", "b", "c", "dd"])
    frun.run(spec(LOG, sink), "--final", stdin=records, code=3)
    assert kinetica.rows("o") == [(kept, 1)]


def test_skipped_rows_are_rejected_once_through_a_kill(frun: Runner, kinetica: Kinetica) -> None:
    kinetica.create("o", [["k", "string", "char1"], ["n", "long", "primary_key"]])
    source = transport("file_input", path="in.json", follow=True)
    pipeline = spec(LOG, kinetica.output("o", on_error="skip"), source)
    bad = {"k": "too long", "n": 0}
    path = frun.write("in.json", inserts(bad, {"k": "a"}, {"k": "a", "n": 1}, {"k": "a"}))
    process = frun.start(pipeline, *STATE)
    eventually(lambda: len(frun.rejects()) == 3)
    process.stop(signal.SIGKILL, code=None)
    for count in (4, 5):
        with path.open("a") as file:
            file.write(inserts(bad))
        frun.run(pipeline, "--once", *STATE, code=3)
        assert len(frun.rejects()) == count
    frun.run(pipeline, "--once", *STATE)


@pytest.mark.parametrize("on_error", ["stop", "skip"])
def test_rows_that_go_missing_without_a_reason_stop_the_run(
    frun: Runner, kinetica: Kinetica, on_error: str
) -> None:
    kinetica.insert_records = lambda _: {"count_inserted": 0}
    pipeline = spec(LOG, kinetica.output("o", on_error=on_error))
    assert "only 0 of 1 rows" in frun.run(pipeline, stdin=inserts({"n": 1}), code=1).stderr


@pytest.mark.parametrize(
    ("key", "base", "fits", "rounded"),
    [
        ("INT", "float", 2**24, 2**24 + 1),
        ("DOUBLE", "float", 0.1, 0.100000001),
        ("BIGINT", "double", 10**18, 2**53 + 1),
        ("DECIMAL(30, 20)", "double", "-0.0000123456789012345", "0.10000000000000000001"),
    ],
)
def test_a_key_that_its_column_would_round_stops_the_run(
    frun: Runner, kinetica: Kinetica, key: str, base: str, fits: Any, rounded: Any
) -> None:
    sink = kinetica.output("o", schema=f"k|{base}|primary_key,n|int")
    pipeline = spec(KEYED.replace("VARCHAR", key), sink)
    frun.run(pipeline, stdin=inserts({"k": fits}))
    assert "too many digits" in frun.run(pipeline, stdin=inserts({"k": rounded}), code=1).stderr


def test_state_refuses_a_table_that_lacks_the_earlier_rows(
    frun: Runner, kinetica: Kinetica
) -> None:
    def run(table: str, *flags: str, code: int = 0) -> str:
        pipeline = spec(KEYED, kinetica.output(table), transport("file_input", path="in.json"))
        return frun.run(pipeline, "--once", *STATE, *flags, code=code).stderr

    frun.write("in.json", inserts({"k": "a", "n": 1}))
    run("o")
    assert "has changed" in run("other", code=2)
    kinetica.tables.clear()
    assert "it is gone" in run("o", code=1)
    assert kinetica.tables == {}
    run("other", "--fresh")
    assert kinetica.rows("other") == [("a", 1)]


def test_processes_that_start_at_once_share_one_table(frun: Runner, kinetica: Kinetica) -> None:
    keys = "abcd"
    # None has found the table when the first creates it, and the server refuses some meanwhile.
    kinetica.after["/has/table"].extend([threading.Barrier(len(keys)).wait] * len(keys))
    kinetica.before["/create/schema"].append(raising(RefusedError("Schema is being created")))
    kinetica.after["/create/table"].append(raising(RefusedError("Table already exists")))
    pipeline = frun.spec(spec(KEYED, kinetica.output("o", collection="shop")))
    processes = [frun.start(pipeline) for _ in keys]
    for key, process in zip(keys, processes, strict=True):
        process.send(inserts({"k": key, "n": 1}, {"k": key * 2}) + deletes({"k": key * 2}))
    for process in processes:
        process.finish()
    assert kinetica.rows("shop.o") == [(key, 1) for key in keys]


def test_a_table_that_cannot_be_created_stops_the_run(frun: Runner, kinetica: Kinetica) -> None:
    result = frun.run(spec(KEYED, kinetica.output("missing.o")), code=1)
    assert "Schema of 'missing.o' does not exist" in result.stderr


@pytest.mark.parametrize(
    ("sql", "config", "fault"),
    [
        ("CREATE TABLE t (k INT); CREATE VIEW v AS SELECT * FROM t;", {}, "has no key"),
        (KEYED, {"update_on_existing_pk": False}, "would leave old rows"),
        (KEYED, {"on_error": "skip"}, "would leave old rows"),
        (KEYED, {"schema": "k|text"}, 'the type "text"'),
        (KEYED, {"schema": "k,,n"}, "has no name"),
        (KEYED, {"schema": "k,k"}, "listed twice"),
        (KEYED, {"schema": "k|string|decimal(1,n"}, "parentheses"),
        (KEYED, {"schema": "k|string|primary_key|nullable"}, "both primary_key and nullable"),
        (KEYED, {"schema": "k"}, 'has no column "n"'),
        (KEYED, {"schema": "k|long,n"}, "Kinetica's long cannot hold"),
        (KEYED, {"schema": "k,n|int|primary_key"}, "primary key is (n), but the view's key is (k)"),
        (KEYED, {"schema": "k|string|shard_key,n", "replicated": True}, "cannot have a shard_key"),
        (KEYED.replace("(k ", '("k\'; 1\n" '), {}, "expressions cannot hold"),
        (KEYED.replace("(k ", '("True" '), {}, "expressions cannot hold"),
        (KEYED.replace("VARCHAR", "VARBINARY"), {}, "cannot compare"),
        (KEYED, {"url": "127.0.0.1:9191"}, "must start with http"),
        (KEYED, {"url": "http://ada:hunter22@127.0.0.1"}, "give `username` and `password`"),
        (KEYED, {"password": "hunter22"}, "needs a username"),
    ],
)
def test_a_faulty_spec_is_refused(
    frun: Runner, kinetica: Kinetica, sql: str, config: dict[str, Any], fault: str
) -> None:
    result = frun.run(spec(sql, kinetica.output("o", **config)), code=2)
    assert fault in result.stderr
    assert "hunter22" not in result.stderr
    assert kinetica.requests == []


def test_it_logs_in_behind_a_prefix_and_ignores_jdbc_settings(
    frun: Runner, kinetica: Kinetica
) -> None:
    kinetica.prefix, kinetica.credentials = "/gpudb-0", ("ada", "hunter:22")
    url = f"{kinetica.url}/;CombinePrepareAndExecute=1;RowsPerFetch=20000"
    wrong = kinetica.output("o", url=url, username="ada", password="hunter:23")
    result = frun.run(spec(KEYED, wrong), code=1)
    assert "401 (access denied)" in result.stderr
    assert "hunter" not in result.stderr
    right = kinetica.output("o", url=url, username="ada", password="hunter:22")
    frun.run(spec(KEYED, right), stdin=inserts({"k": "a", "n": 1}))
    assert kinetica.rows("o") == [("a", 1)]


@pytest.mark.parametrize("sql", [KEYED, COUNTS], ids=["primary key", "nullable key"])
def test_outages_and_lost_answers_are_retried(frun: Runner, kinetica: Kinetica, sql: str) -> None:
    kinetica.after["/create/table"].append(raising(HangUpError()))
    kinetica.after[INSERT].append(raising(HangUpError()))
    kinetica.before[INSERT].append(raising(StatusError(503)))
    kinetica.before[INSERT].append(raising(RefusedError("Kinetica is offline")))
    result = frun.run(spec(sql, kinetica.output("o")), stdin=inserts({"k": "a", "n": 1}))
    assert "retrying" in result.stderr
    assert (kinetica.rows("o"), len(kinetica.sent(INSERT))) == ([("a", 1)], 4)


@pytest.mark.parametrize(("sql", "copies"), [(COUNTS, 1), (LOG, 2)], ids=["key", "no key"])
def test_only_a_retry_repeats_an_insert_on_a_kept_connection(
    frun: Runner, kinetica: Kinetica, sql: str, copies: int
) -> None:
    kinetica.after[INSERT].extend([lambda: None, raising(HangUpError())])
    sink = kinetica.output("o", batch_size=1)
    result = frun.run(spec(sql, sink), stdin=inserts({"k": "a", "n": 1}, {"k": "b", "n": 1}))
    assert "retrying" in result.stderr
    assert kinetica.rows("o") == [("a", 1), *[("b", 1)] * copies]


def test_inserts_without_a_primary_key_keep_their_connection(
    frun: Runner, kinetica: Kinetica
) -> None:
    sink = kinetica.output("o", batch_size=1)
    frun.run(spec(COUNTS, sink), stdin=inserts(*({"k": str(n)} for n in range(20))))
    assert kinetica.connections < 10


def test_retries_end_under_once(frun: Runner, kinetica: Kinetica) -> None:
    kinetica.before["/has/table"].append(raising(StatusError(503)))
    sink = kinetica.output("o", retry_timeout_secs=0)
    assert "gave up" in frun.run(spec(KEYED, sink), "--once", code=1).stderr


@pytest.mark.parametrize("key", ["VARCHAR NOT NULL", "VARCHAR"])
def test_nothing_is_lost_through_restarts_and_kills(
    frun: Runner, kinetica: Kinetica, key: str
) -> None:
    source = transport("file_input", path="in.json", follow=True)
    pipeline = spec(COUNTS.replace("VARCHAR", key), kinetica.output("o", batch_size=3), source)
    path = frun.write("in.json", "")
    done = 0

    def add_round() -> list[tuple[str, int]]:
        """Counts ten keys up, and replaces one that comes and goes."""
        nonlocal done
        done += 1
        with path.open("a") as file:
            file.write(inserts(*({"k": f"k{i}"} for i in range(10)), {"k": f"round {done}"}))
            file.write(deletes({"k": f"round {done - 1}"}) if done > 1 else "")
        return [*((f"k{i}", done) for i in range(10)), (f"round {done}", 1)]

    expected = add_round()
    process = frun.start(pipeline)
    kinetica.wait_for_rows("o", expected)

    kinetica.after[INSERT].append(kinetica.stop)
    expected = add_round()
    process.wait_for_stderr("retrying")
    kinetica.start()
    kinetica.wait_for_rows("o", expected)

    for hooks in (kinetica.before[INSERT], kinetica.after[INSERT]):
        hooks.append(process.popen.kill)
        add_round()
        process.wait(code=-signal.SIGKILL)
        expected = add_round()
        process = frun.start(pipeline)
        kinetica.wait_for_rows("o", expected)
    process.stop()
    assert kinetica.rows("o") == sorted(expected)
