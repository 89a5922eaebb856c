"""What the HTTP server refuses: strangers, web pages, and requests past its limits."""

import re
import socket
import ssl
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException

import pytest

from support.api import PIPELINE, SHOP_SQL, eventually, order, read_answer, serve
from support.runner import TIMEOUT_SECS, Runner
from support.specs import transport
from support.web import Certificate, WebServer

TOKEN = "correct-horse-battery-staple"
COUNT = "SELECT COUNT(*) AS n FROM orders"


def test_a_token_guards_all_but_the_probes(frun: Runner) -> None:
    server = serve(frun, env={"FELDERA_RUN_TOKEN": TOKEN})
    for wrong in ["", "Bearer", "Bearer ", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN[:-1]}"]:
        server.push("orders", order(1), headers={"Authorization": wrong}, status=401)
    server.get("stats", headers={"Authorization": f"Bearer {TOKEN * 2}"}, status=401)
    for path in ["/metrics", "/v0/config", "/nothing", "/healthz/../metrics", PIPELINE]:
        assert server.get(path, status=401).headers["WWW-Authenticate"] == "Bearer"
    server.get("/healthz")
    server.get("/readyz")
    server.get("/healthz", "a body", status=413)

    server.headers["Authorization"] = f"bearer {TOKEN}"
    assert server.query(COUNT) == [{"n": 0}]
    shown = [server.get(path).text for path in ["/metrics", "stats", PIPELINE]]
    assert TOKEN not in "".join([*shown, server.process.stop().stderr])


def test_an_address_beyond_loopback_needs_a_token(frun: Runner) -> None:
    # The refusal comes before any socket is made.
    result = frun.run({"sql": SHOP_SQL}, "--listen", "0.0.0.0:0", code=2)
    assert "token" in result.stderr


def test_a_token_without_tls_gets_a_warning_beyond_loopback(frun: Runner) -> None:
    def warns(*flags: str) -> bool:
        spec, env = frun.spec({"sql": SHOP_SQL}), {"FELDERA_RUN_TOKEN": TOKEN}
        return "plain text" in frun.command("check", spec, *flags, env=env).stderr

    assert warns("--listen=0.0.0.0:0")
    assert not warns("--listen=localhost:0")
    assert not warns("--listen=0.0.0.0:0", "--tls-certificate=c.pem", "--tls-key=k.pem")


def test_web_pages_and_rebound_names_are_refused(frun: Runner) -> None:
    server = serve(frun)
    insert = "INSERT INTO orders VALUES (1, 'Oslo', 10)"
    for headers in [
        {"Origin": "https://pages.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": f"{server.url}.pages.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "pages.example"},
        {"Host": "localhost.pages.example"},
        {"Host": "127.0.0.1.pages.example:8080"},
        {"Host": "pages.example", "Origin": "http://pages.example"},
    ]:
        server.get("query", sql=insert, headers=headers, status=403)
        server.post("stop", headers=headers, status=403)
    for headers in [
        {"Origin": server.url},
        {"Sec-Fetch-Site": "none"},
        {"Host": "LocalHost:9000"},
        {"Host": "[::1]:9000"},
    ]:
        assert "Access-Control-Allow-Origin" not in server.get("stats", headers=headers).headers
    assert server.query(COUNT) == [{"n": 0}]


def test_a_request_cannot_name_other_files_or_servers(frun: Runner, http: WebServer) -> None:
    secret = frun.write("private.txt", "private")
    server = serve(frun)
    for arguments in [
        {"format": "avro", "schema_file": secret.name},
        {"format": "avro", "schema_file": str(frun.folder / "a.avsc")},
        {"format": "avro", "schema_file": f"file://{frun.folder}/a.avsc"},
        {"format": "protobuf", "proto_file": f"../{frun.folder.name}/a.proto"},
        {"format": "protobuf", "proto_file": "a.proto", "import_paths": str(frun.folder)},
        {"format": "avro", "registry_urls": f"http://127.0.0.1:{http.server_port}"},
    ]:
        answer = server.post("ingress/orders", b"\0\0\0\0\1", status=400, **arguments)
        assert re.search("spec's folder|only a connector", answer.json["message"]), answer


def test_tls(frun: Runner, certificate: Certificate) -> None:
    files = {"tls_certificate": str(certificate.file), "tls_key": str(certificate.key)}
    server = serve(frun, tls=ssl.create_default_context(cafile=certificate.file), **files)
    subscriber = server.subscribe("orders")
    orders = [order(number) for number in range(5000)]
    server.push("orders", *orders)
    assert len(subscriber.changes(5000)) == 5000
    with server.connect() as plain, pytest.raises((HTTPException, ConnectionError)):
        plain.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        read_answer(plain)


def test_a_bad_key_stops_the_start(frun: Runner, certificate: Certificate) -> None:
    for key in [frun.write("empty.pem", ""), Certificate(frun.folder).key]:
        runtime = {"tls_certificate": str(certificate.file), "tls_key": str(key)}
        result = frun.run({"sql": SHOP_SQL, "runtime": runtime}, "--listen", "127.0.0.1:0", code=1)
        assert "tls_key" in result.stderr
    assert not (frun.folder / ".feldera-run").exists()


def test_a_port_in_use_is_an_error_before_anything_is_written(frun: Runner) -> None:
    output = frun.write("totals.json", "kept")
    sink = {"view": "totals", "transport": transport("file_output", path=output.name)}
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"127.0.0.1:{other.getsockname()[1]}"
        result = frun.run({"sql": SHOP_SQL, "connectors": [sink]}, "--listen", address, code=1)
    assert f"cannot listen on {address}: the port is in use" in result.stderr
    assert "--listen" in result.stderr
    assert output.read_text() == "kept"
    assert not (frun.folder / ".feldera-run").exists()


def test_bodies_and_headers_past_their_limits_are_refused_whole(frun: Runner) -> None:
    server = serve(frun, max_body_bytes=1000, max_header_bytes=4096)
    row = b"1,Oslo,10\n"
    for body in [row * 101, row * 2_000_000, iter([row] * 101)]:
        assert "max_body_bytes" in server.post("ingress/orders", body, status=413).json["message"]
    with server.connect() as client:
        head = f"POST {PIPELINE}/ingress/orders HTTP/1.1\r\nContent-Length: {10**15}\r\n\r\n"
        client.sendall(head.encode())
        assert read_answer(client).status == 413
    server.post("ingress/orders", row, headers={"Padding": "x" * 4096}, status=431)
    server.post("ingress/orders", row, headers={"Content-Encoding": "gzip"}, status=415)
    assert server.query(COUNT) == [{"n": 0}]
    server.post("ingress/orders", row * 100)


def test_a_body_that_is_cut_short_inserts_nothing(frun: Runner) -> None:
    server = serve(frun, http_timeout="1s")
    head = f"POST {PIPELINE}/ingress/orders HTTP/1.1\r\n"
    with ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(3)]
        clients[0].sendall(f"{head}Content-Length: 99\r\n\r\n1,Oslo,10\n".encode())
        clients[1].sendall(f"{head}Transfer-Encoding: chunked\r\n\r\nA\r\n1,Oslo,10\n\r\n".encode())
        clients[2].sendall(b"\x00\xff not HTTP\r\n\r\n")
        for client in clients:
            client.shutdown(socket.SHUT_WR)
        for client in clients:
            with suppress(ConnectionError):
                assert b" 200 " not in client.recv(1000)
    assert server.query(COUNT) == [{"n": 0}]


def test_a_full_server_refuses_writers_and_can_still_be_resumed(frun: Runner) -> None:
    server = serve(frun, max_connections=4)
    # It stays open, because a connection that was just closed may still count.
    pausing = server.send("POST", "pause")
    pausing.getresponse().read()
    held = [server.send("POST", "ingress/orders", f"{number},Oslo,10") for number in range(3)]
    assert "max_connections" in server.push("orders", order(4), status=503).json["message"]
    server.get("/healthz")
    server.post("resume", status=202)
    for connection in held:
        with closing(connection):
            assert connection.getresponse().status == 200
    pausing.close()
    eventually(lambda: server.push("orders", order(4), status=None).status == 200)


def test_slow_clients_time_out_and_waiting_ones_do_not(frun: Runner) -> None:
    server = serve(frun, http_timeout="1s")
    subscriber = server.subscribe("orders")
    server.post("pause", status=202)
    held = server.send("POST", "ingress/orders", "1,Oslo,10")
    with server.connect() as silent, server.connect() as dribbling:
        dribbling.sendall(b"GET /healthz HTTP/1.1\r\nPadding: ")
        deadline = time.monotonic() + TIMEOUT_SECS
        with pytest.raises(ConnectionError):
            while time.monotonic() < deadline:
                dribbling.sendall(b"x")
                time.sleep(0.05)
        assert silent.recv(1) == b""
    server.post("resume", status=202)
    assert held.getresponse().status == 200
    assert subscriber.changes(1) == [{"insert": order(1)}]
