"""The HTTP API, as curl or any plain client sees it."""

import csv
import errno
import http.client
import io
import itertools
import json
import os
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import quote, urlencode

import fastavro
import pytest

from support.api import PIPELINE, Answer, Server, eventually, order, serve
from support.runner import TIMEOUT_SECS, Runner
from support.specs import from_file, json_lines, to_stdout

COUNT = "SELECT COUNT(*) AS n FROM orders"

# From Feldera's page on the raw format. Its & is unquoted there, which a shell would not pass on.
CURL_LINE = """curl -i -X 'POST' \\
  'http://localhost:8080/v0/pipelines/my_pipeline/ingress/raw_table?format=raw&mode=lines' \\
  -d 'hello
  world'"""


def test_the_curl_line_of_felderas_manual_needs_no_flag(frun: Runner) -> None:
    # curl tries both of localhost's addresses, so the test holds the one that the product leaves.
    with ExitStack() as held:
        try:
            socket.create_server(("127.0.0.1", 8080)).close()
            held.enter_context(socket.socket(socket.AF_INET6)).bind(("::1", 8080))
        except OSError as error:
            # Any other error says that the machine has no IPv6.
            if error.errno == errno.EADDRINUSE:
                pytest.skip("port 8080 is in use")
        sql = "create table raw_table(data varchar) with ('materialized' = 'true');"
        process = frun.start(frun.write("my_pipeline.sql", sql))
        process.wait_for_stderr("listening on http://127.0.0.1:8080\n")
        curl = subprocess.run(
            CURL_LINE,
            shell=True,
            env={"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECS,
        )
    assert curl.stdout.startswith("HTTP/1.1 200"), curl
    rows = Server(process).get(
        "/v0/pipelines/my_pipeline/query", sql="SELECT * FROM raw_table ORDER BY 1", format="csv"
    )
    assert list(csv.reader(rows.text.splitlines())) == [["data"], ["  world"], ["hello"]]
    process.stop()


def test_ingress_reaches_views_outputs_and_tokens(frun: Runner) -> None:
    server = serve(frun, connectors=[to_stdout("totals")])
    token = server.push("orders", order(1), order(2, amount=5)).json["token"]
    eventually(lambda: server.get("completion_status", token=token).json["status"] == "complete")
    assert server.query("SELECT * FROM totals") == [{"city": "Oslo", "total": 15}]
    server.push("ORDERS", {"delete": {"id": 1}})
    assert server.process.stop().records == [
        {"insert": {"city": "Oslo", "total": 15}},
        {"delete": {"city": "Oslo", "total": 15}},
        {"insert": {"city": "Oslo", "total": 5}},
    ]


def avro_container() -> bytes:
    fields = [("id", "int"), ("city", "string"), ("amount", "int")]
    schema = {"type": "record", "name": "o", "fields": [{"name": n, "type": t} for n, t in fields]}
    out = io.BytesIO()
    fastavro.writer(out, schema, [order(1)])
    return out.getvalue()


def test_ingress_reads_every_format(frun: Runner) -> None:
    frun.write(
        "order.proto", 'syntax = "proto3"; message O { int32 id=1; string city=2; int32 amount=3; }'
    )
    server = serve(frun)
    protobuf = {"proto_file": "order.proto", "type_name": "O", "framing": "message"}
    for body, arguments in [
        ("1,Oslo,10\n", {}),
        ("amount;id;city\n10;1;Oslo", {"format": "csv", "headers": "true", "delimiter": ";"}),
        (json.dumps([order(1)]), {"format": "json", "array": "true", "update_format": "raw"}),
        (json.dumps({"insert": order(1)}), {"format": "json"}),
        (json.dumps(order(1)), {}),
        (json.dumps([order(1)], indent=2), {}),
        (iter([b'{"id": 1, "city": "Os', b'lo", "amount": 10}']), {"format": "json"}),
        ("<o><id>1</id><city>Oslo</city><amount>10</amount></o>", {"format": "xml"}),
        (avro_container(), {"format": "avro"}),
        (b"\x08\x01\x12\x04Oslo\x18\x0a", {"format": "protobuf", **protobuf}),
    ]:
        server.post(f"ingress/orders?{urlencode(arguments)}", body)
        assert server.query("SELECT * FROM orders") == [order(1)], arguments
        server.push("orders", {"delete": {"id": 1}})
        assert server.query(COUNT) == [{"n": 0}]


def test_bad_records_are_listed_and_kept_and_the_others_go_in(frun: Runner) -> None:
    server = serve(frun)
    body = json_lines([order(1), {"id": "two"}, order(3)]).encode() + b'{"id": "\xff"}\n'
    error = server.post("ingress/orders", body, format="json", status=400).json
    assert error["error_code"] == "ParseErrors"
    assert (error["details"]["num_errors"], error["details"]["num_accepted"]) == (2, 2)
    listed = error["details"]["errors"]
    assert [entry["invalid_text"] for entry in listed] == ['{"id": "two"}', '{"id": "\ufffd"}']
    assert "id" in listed[0]["description"]
    assert server.query("SELECT id FROM orders ORDER BY id") == [{"id": 1}, {"id": 3}]
    assert [reject["record"] for reject in frun.rejects()] == [e["invalid_text"] for e in listed]

    many = server.post("ingress/orders", "x,y,z\n" * 500, status=400).json["details"]
    assert (many["num_errors"], len(many["errors"])) == (500, 100)
    assert server.status() == "Running"


def test_mistakes_get_errors_that_name_them(frun: Runner) -> None:
    server = serve(frun)
    for method, path, status, text in [
        ("GET", "/nothing", 404, "/nothing"),
        ("GET", "/v0/pipelines/other/stats", 404, '"shop"'),
        ("GET", "ingress/orders", 405, "POST"),
        ("POST", "ingress/order", 404, '"orders"'),
        ("POST", "ingress/orders?format=jsno", 400, "jsno"),
        ("POST", "ingress/orders?format=json&aray=true", 400, "aray"),
        ("POST", "ingress/orders?format=json&array=true&array=false", 400, "twice"),
        ("POST", "ingress/orders?force=maybe", 400, "force"),
        ("POST", "egress/nothing", 404, "nothing"),
        ("POST", "egress/totals?format=avro", 400, "json or csv"),
        ("POST", "egress/large?send_snapshot=true", 400, "aterialized"),
        ("GET", "query", 400, '"sql"'),
        ("GET", "query?sql=SELECT+1&format=parquet", 400, "parquet"),
        ("GET", "query?sql=SELECT+missing+FROM+orders", 400, "missing"),
        ("GET", "query?sql=SELECT+1/0", 400, "zero"),
        ("GET", "completion_status?token=made-up", 400, "token"),
        ("POST", "tables/orders/connectors/none/pause", 404, "none"),
        ("POST", "commit_transaction", 409, "transaction"),
    ]:
        error = server.request(method, path, status=status).json
        assert text in error["message"], (path, error)
        assert set(error) == {"message", "error_code", "details"}
    assert server.status() == "Running"


def test_names_may_hold_any_character(frun: Runner) -> None:
    name = "A/b+c é"
    server = serve(frun, f"""CREATE TABLE "{name}" ("N" INT) WITH ('materialized' = 'true');""")
    server.push(quote(name, safe=""), {"N": 1})
    assert server.query(f'SELECT * FROM "{name}"') == [{"N": 1}]


def test_the_schema_is_described_in_felderas_terms(frun: Runner) -> None:
    sql = """
        CREATE TABLE t (a INT UNSIGNED NOT NULL PRIMARY KEY, "B" DECIMAL(9, 2), c VARCHAR ARRAY);
        CREATE LOCAL VIEW hidden AS SELECT a FROM t;
        CREATE MATERIALIZED VIEW "V" AS SELECT INTERVAL '1 2' DAY TO HOUR AS i FROM hidden;"""
    server = serve(frun, sql)
    schema = server.get(PIPELINE).json["program_info"]["schema"]
    (table,), (view,) = schema["inputs"], schema["outputs"]
    text = {"type": "VARCHAR", "nullable": True, "precision": -1}
    assert [(f["name"], f["case_sensitive"], f["columntype"]) for f in table["fields"]] == [
        ("a", False, {"type": "UINTEGER", "nullable": False}),
        ("B", True, {"type": "DECIMAL", "nullable": True, "precision": 9, "scale": 2}),
        ("c", False, {"type": "ARRAY", "nullable": True, "component": text}),
    ]
    assert table["primary_key"] == ["a"]
    assert (view["name"], view["case_sensitive"], view["materialized"]) == ("V", True, True)
    assert view["fields"][0]["columntype"]["type"] == "INTERVAL_DAY_HOUR"
    assert [pipeline["name"] for pipeline in server.get("/v0/pipelines").json] == ["shop"]


def test_egress_gives_a_snapshot_and_then_changes(frun: Runner) -> None:
    server = serve(frun)
    empty = server.subscribe("totals", send_snapshot="true")
    assert [empty.next_chunk()["snapshot"] for _ in range(2)] == [True, False]
    server.push("orders", order(1))

    whole = server.subscribe("totals", send_snapshot="true")
    assert whole.changes(1) == [{"insert": {"city": "Oslo", "total": 10}}]
    assert whole.chunks[-1]["snapshot"]
    table = server.subscribe("orders")
    text = server.subscribe("totals", "csv")
    assert "json_data" not in table.next_chunk()
    text.next_chunk()

    server.push("orders", order(2, 'Be"rgen\n'))
    assert whole.changes(1) == [{"insert": {"city": 'Be"rgen\n', "total": 10}}]
    assert not whole.chunks[-1]["snapshot"]
    assert table.changes(1) == [{"insert": order(2, 'Be"rgen\n')}]
    assert eventually(lambda: text.next_chunk().get("text_data")) == '"Be""rgen\n",10,1\n'

    server.process.stop()
    # Raises if the stream is cut rather than ended.
    assert b"json_data" not in whole.response.read()


def test_a_subscriber_that_falls_behind_is_told_and_cut_off(frun: Runner) -> None:
    sql = "CREATE TABLE t (n INT); CREATE VIEW v AS SELECT n, REPEAT('x', 1000 + n % 2) s FROM t;"
    server = serve(frun, sql, max_subscriber_bytes="1MiB")
    stalled = server.subscribe("v")
    sent = 0
    while server.totals()["subscribers_cut_off"] == 0:
        server.post("ingress/t", "".join(f"{n}\n" for n in range(sent, sent + 500)))
        sent += 500
    numbers = []
    while "error" not in (chunk := stalled.next_chunk()):
        numbers += [change["insert"]["n"] for change in chunk.get("json_data", [])]
    assert numbers == list(range(len(numbers)))
    assert "behind" in chunk["error"]["message"]
    with pytest.raises(http.client.IncompleteRead):
        stalled.response.read()


def test_a_subscriber_that_vanishes_is_dropped(frun: Runner) -> None:
    server = serve(frun)
    subscriber = server.subscribe("orders")
    assert server.totals()["subscribers"] == 1
    subscriber.response.close()
    subscriber.connection.close()
    numbers = itertools.count()
    eventually(
        lambda: server.push("orders", order(next(numbers))) and server.totals()["subscribers"] == 0
    )


def test_queries_come_as_text_json_or_csv(frun: Runner) -> None:
    server = serve(frun)
    values = ", ".join(f"({n}, 'c{n}', NULL)" for n in range(5000))
    inserted = server.post("query", f"INSERT INTO orders VALUES {values}", format="json")
    assert inserted.json == {"count": 5000}
    rows = server.query("SELECT * FROM orders ORDER BY id")
    assert rows == [{"id": n, "city": f"c{n}", "amount": None} for n in range(5000)]
    sql = "SELECT id, city FROM orders WHERE id = 7"
    assert server.get("query", sql=sql, format="csv").text == "id,city\n7,c7\n"
    assert re.search(r"\| +7 +\| c7 +\|", server.get("query", sql=sql).text)


def test_a_pause_holds_ingress_unless_it_is_forced(frun: Runner) -> None:
    server = serve(frun)
    server.post("pause", status=202)
    assert server.status() == "Paused"
    held = server.send("POST", "ingress/orders", "1,Oslo,10")
    server.push("orders", order(2), force="true")
    assert server.query("SELECT id FROM orders") == [{"id": 2}]
    server.post("resume", status=202)
    assert Answer.read(held.getresponse()).status == 200
    assert server.query(COUNT) == [{"n": 2}]


def test_one_connector_is_paused_and_started(frun: Runner) -> None:
    frun.write("orders.json", json_lines([order(1), order(2)]))
    server = serve(frun, connectors=[from_file("orders", "orders.json", name="f", paused=True)])
    connector = "tables/orders/connectors/f"
    assert server.get(f"{connector}/stats").json["paused"]
    assert server.query(COUNT) == [{"n": 0}]
    server.post(f"{connector}/start")
    eventually(lambda: server.totals()["pipeline_complete"])
    token = server.get(f"{connector}/completion_token").json["token"]
    assert server.get("completion_status", token=token).json["status"] == "complete"
    metrics = server.get(f"{connector}/stats").json["metrics"]
    assert (metrics["total_records"], metrics["end_of_input"]) == (2, True)
    server.post(f"{connector}/pause")
    assert server.get("stats").json["inputs"][0]["paused"]


def test_a_transaction_is_one_change(frun: Runner) -> None:
    server = serve(frun)
    subscriber = server.subscribe("totals")
    number = server.post("start_transaction").json["transaction_id"]
    server.post("start_transaction", status=409)
    server.push("orders", order(1))
    server.push("orders", order(2))
    totals = server.totals()
    assert totals["transaction_status"] == "TransactionInProgress"
    assert totals["transaction_id"] == number
    assert server.query("SELECT * FROM totals") == []
    server.post("commit_transaction")
    assert subscriber.changes(1) == [{"insert": {"city": "Oslo", "total": 20}}]
    eventually(lambda: server.totals()["transaction_status"] == "NoTransaction")


def test_acknowledged_rows_survive_a_kill_before_and_after_a_checkpoint(frun: Runner) -> None:
    server = serve(frun)
    server.push("orders", order(1))
    number = server.post("checkpoint").json["checkpoint_sequence_number"]
    eventually(lambda: server.get("checkpoint_status").json["success"] == number)
    earlier = server.totals()["incarnation_uuid"]
    server.push("orders", order(2))
    server.process.stop(signal.SIGKILL, code=None)

    server = serve(frun)
    assert server.query("SELECT * FROM totals") == [{"city": "Oslo", "total": 20}]
    error = server.get("checkpoint_status", incarnation_uuid=earlier, status=400).json
    assert error["error_code"] == "IncarnationUuidMismatch"


def test_the_server_outlives_a_stop_and_then_the_process_ends(frun: Runner) -> None:
    server = serve(frun)
    assert server.get("/readyz").json == {"ready": True}
    server.post("pause", status=202)
    held = server.send("POST", "ingress/orders", "1,Oslo,10")
    server.post("stop", status=202)
    eventually(lambda: server.status() == "Stopped")
    assert Answer.read(held.getresponse()).status == 503
    server.get("/healthz")
    server.get("/readyz", status=503)
    server.push("orders", order(2), status=503)
    server.process.wait(code=0)
    assert serve(frun).query(COUNT) == [{"n": 0}]


def test_a_failure_reaches_the_writer_and_the_subscribers(frun: Runner) -> None:
    server = serve(frun, "CREATE TABLE t (n INT); CREATE VIEW v AS SELECT 10 / n AS q FROM t;")
    subscriber = server.subscribe("v")
    answer = server.push("t", {"n": 0}, status=None)
    assert answer.status in (400, 500)
    assert "zero" in answer.json["message"]
    assert "zero" in eventually(lambda: subscriber.next_chunk().get("error"))["message"]
    server.process.wait(code=1)


def test_large_bodies_take_turns_and_all_arrive(frun: Runner) -> None:
    sql = "CREATE TABLE t (s VARCHAR); CREATE MATERIALIZED VIEW v AS SELECT COUNT(*) n FROM t;"
    server = serve(frun, sql, max_body_bytes="1MiB")
    body = ("x" * 999 + "\n").encode() * 1000
    # A body that is announced and never sent must hold up no other.
    silent = server.connect()
    silent.sendall(
        f"POST {PIPELINE}/ingress/t HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n".encode()
    )

    def post(number: int) -> None:
        server.post("ingress/t", body if number % 2 else iter([body[:1234], body[1234:]]))

    with ThreadPoolExecutor(16) as writers:
        list(writers.map(post, range(32)))
    assert server.query("SELECT n FROM v") == [{"n": 32_000}]


def test_a_client_that_hangs_up_cancels_its_query(frun: Runner) -> None:
    server = serve(frun)
    server.push("orders", *(order(number, amount=number) for number in range(2000)))
    endless = """SELECT COUNT(*) FROM orders a, orders b, orders c, orders d
        WHERE (a.amount + b.amount + c.amount + d.amount) % 7 = 1"""
    # As many as run at once.
    clients = [server.send("GET", "query", sql=endless) for _ in range(4)]
    server.get("/healthz")
    for client in clients:
        client.close()
    assert server.query(COUNT) == [{"n": 2000}]


def test_requests_sent_ahead_on_one_connection_are_answered_in_order(frun: Runner) -> None:
    server = serve(frun)
    head = f"POST {PIPELINE}/ingress/orders HTTP/1.1\r\nContent-Length: 8\r\n\r\n"
    last = f"GET {PIPELINE}/query?format=csv&sql=SELECT+amount+FROM+orders HTTP/1.0\r\n\r\n"
    with server.connect() as client, client.makefile("rb") as answers:
        client.sendall(("".join(f"{head}1,Oslo,{n}" for n in range(10)) + last).encode())
        text = answers.read()
    assert text.count(b" 200 OK\r\n") == 11
    assert text.endswith(b"\r\n\r\namount\n9\n")


def test_a_signal_ends_the_run_whatever_its_clients_are_doing(frun: Runner) -> None:
    server = serve(frun, max_body_bytes="200KiB", http_timeout="1h")
    subscriber = server.subscribe("orders")
    head = f"POST {PIPELINE}/ingress/orders HTTP/1.1\r\nContent-Length: 200000\r\n\r\n"
    with ExitStack() as stack:
        # Together they are past the budget for bodies, so some wait to be read.
        for _ in range(6):
            stack.enter_context(server.connect()).sendall(head.encode() + b"\n" * 90_000)
        server.push("orders", order(1))
        server.process.stop()
    assert subscriber.changes(1) == [{"insert": order(1)}]
