"""webhook_output, against a loopback receiver that answers on cue."""

import json
import signal
import threading
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest

from support.api import eventually, serve
from support.broker import refusing_port
from support.runner import Result, Runner
from support.specs import COPY_SQL, STDIN, Transport, copy_spec, json_lines, rows, transport
from support.web import Reply

STATE = ("--state-dir", "state")
COUNTS_SQL = (
    "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT n, COUNT(*) AS c FROM t GROUP BY n;"
)
HANG_UP = Reply(cut_after=0)
SILENCE = Reply(stall=True)


@dataclass(frozen=True)
class Request:
    method: str
    headers: Message
    body: bytes
    port: int
    time: float

    @property
    def key(self) -> str:
        return self.headers["Idempotency-Key"]


class Receiver(ThreadingHTTPServer):
    """Keeps each request, and answers with the next of `replies`, or else with 200."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.replies: list[Reply] = []
        # Ends all silences, with a 200.
        self.release = threading.Event()

    def output(self, **config: Any) -> Transport:
        return transport("webhook_output", **{"url": f"{self.url}/hook", **config})

    def changes(self) -> list[Any]:
        """What a receiver has that drops a request whose key it knows."""
        bodies: dict[str, bytes] = {}
        for request in list(self.requests):
            assert bodies.setdefault(request.key, request.body) == request.body
        return [change for body in bodies.values() for change in json.loads(body)]

    def numbers(self) -> list[int]:
        return [change["insert"]["n"] for change in self.changes()]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Receiver

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        body = self.rfile.read(size)
        reply = self.server.replies.pop(0) if self.server.replies else Reply()
        if len(body) == size:
            port = self.client_address[1]
            self.server.requests.append(
                Request(self.command, self.headers, body, port, time.monotonic())
            )
        if reply.stall:
            self.server.release.wait()
        if reply is HANG_UP:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_PUT = do_POST

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the tests' output quiet."""


@pytest.fixture
def hook() -> Iterator[Receiver]:
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.02,), daemon=True).start()
        yield receiver
        receiver.release.set()
        receiver.shutdown()


def send(frun: Runner, sink: Transport, count: int = 1, code: int = 0, **format: Any) -> Result:
    frun.write("in", rows(range(count)))
    spec = copy_spec(transport("file_input", path="in"), sink)
    spec["connectors"][1]["format"].update(format)
    return frun.run(spec, "--once", code=code)


def test_batches_are_json_arrays_on_one_connection(frun: Runner, hook: Receiver) -> None:
    send(frun, hook.output(), 2500)
    assert hook.numbers() == list(range(2500))
    assert [len(json.loads(request.body)) for request in hook.requests] == [1000, 1000, 500]
    assert {request.headers["Content-Type"] for request in hook.requests} == {"application/json"}
    assert len({request.port for request in hook.requests}) == 1


ONE, TWO = b'{"insert":{"n":0}}', b'{"insert":{"n":1}}'


@pytest.mark.parametrize(
    ("config", "format", "media_type", "bodies"),
    [
        ({"framing": "lines"}, {}, "application/x-ndjson", [b"%s\n%s\n" % (ONE, TWO)]),
        ({"framing": "single"}, {}, "application/json", [ONE + b"\n", TWO + b"\n"]),
        ({"batch_bytes": 1}, {}, "application/json", [b"[%s]" % ONE, b"[%s]" % TWO]),
        ({}, {"config": {"array": True}}, "application/json", [b"[%s,%s]" % (ONE, TWO)]),
        ({}, {"config": {"buffer_size_records": 5}}, "application/json", [b"[%s,%s]" % (ONE, TWO)]),
        ({}, {"name": "csv"}, "text/csv; charset=utf-8", [b"0,1\n1,1\n"]),
        (
            {},
            {"name": "csv", "config": {"headers": True, "weights": False}},
            "text/csv; charset=utf-8",
            [b"n\n0\n1\n"],
        ),
        ({"headers": {"content-type": "a/b"}}, {"name": "csv"}, "a/b", [b"0,1\n1,1\n"]),
        (
            {},
            {"name": "avro", "config": {"skip_schema_id": True}},
            "application/octet-stream",
            [b"\x02\x00", b"\x02\x02"],
        ),
    ],
)
def test_bodies(
    frun: Runner, hook: Receiver, config: Any, format: Any, media_type: str, bodies: list[bytes]
) -> None:
    send(frun, hook.output(**config), 2, **format)
    assert [request.body for request in hook.requests] == bodies
    assert hook.requests[0].headers.get_all("Content-Type") == [media_type]


@pytest.mark.parametrize(
    ("config", "format", "fault"),
    [
        ({}, {"name": "avro"}, "cannot write a delete"),
        ({}, {"name": "json", "config": {"update_format": "raw"}}, "cannot write a delete"),
        ({"framing": "array"}, {"name": "csv"}, "needs the JSON format"),
    ],
)
def test_a_format_that_does_not_fit_is_refused(
    frun: Runner, hook: Receiver, config: Any, format: Any, fault: str
) -> None:
    spec = copy_spec(STDIN, hook.output(**config), COUNTS_SQL)
    spec["connectors"][1]["format"] = format
    assert fault in frun.run(spec, code=2).stderr


def test_quotes_semicolons_and_line_breaks_arrive_as_text(frun: Runner, hook: Receiver) -> None:
    sql = 'CREATE TABLE t ("a\'; b" VARCHAR); CREATE VIEW v AS SELECT * FROM t;'
    records = [{"a'; b": text} for text in ['"];[', "x\r\n\r\nHost: y\n", "\0é"]]
    frun.run(copy_spec(STDIN, hook.output(), sql), stdin=json_lines(records))
    assert hook.changes() == [{"insert": record} for record in records]


def test_equal_batches_have_different_keys(frun: Runner, hook: Receiver) -> None:
    for _ in range(2):
        frun.run(copy_spec(STDIN, hook.output(batch_size=1)), stdin=rows([5, 5]))
    assert hook.numbers() == [5] * 4


def test_processes_that_start_at_once_share_no_key(frun: Runner, hook: Receiver) -> None:
    frun.write("in", rows([5]))
    spec = frun.spec(copy_spec(transport("file_input", path="in"), hook.output()))
    states = [(), (), ("--state-dir", "one"), ("--state-dir", "two")]
    for process in [frun.start(spec, "--once", *state) for state in states]:
        process.wait()
    assert hook.numbers() == [5] * len(states)


def test_a_request_that_a_kept_connection_drops_comes_again_with_its_key(
    frun: Runner, hook: Receiver
) -> None:
    hook.replies = [Reply(), HANG_UP]
    send(frun, hook.output(batch_size=1), 3)
    assert (len(hook.requests), hook.numbers()) == (4, [0, 1, 2])


def test_trouble_is_retried_with_the_same_key(frun: Runner, hook: Receiver) -> None:
    later = Reply(status=429, headers={"Retry-After": "1"})
    hook.replies = [
        later,
        HANG_UP,
        SILENCE,
        Reply(status=409),
        Reply(status=503),
        Reply(status=204),
    ]
    result = send(frun, hook.output(timeout_secs=1))
    assert "HTTP status 429; retrying" in result.stderr
    assert len(hook.requests) == 6
    assert hook.numbers() == [0]
    # No load on the machine can shorten the pause.
    assert hook.requests[1].time - hook.requests[0].time >= 1


def test_an_unreachable_receiver_is_given_up(frun: Runner) -> None:
    with refusing_port() as port:
        sink = transport("webhook_output", url=f"http://127.0.0.1:{port}", retry_timeout_secs=0)
        assert "gave up" in send(frun, sink, code=1).stderr


@pytest.mark.parametrize("status", [400, 401, 404])
def test_a_refusal_stops_the_run_and_shows_no_credentials(
    frun: Runner, hook: Receiver, status: int
) -> None:
    basic = b64encode(b"ann:hunter2").decode()
    hook.replies = [Reply(f"bad row:\nsesame1 sesame2 sesame3 hunter2 {basic}".encode(), status)]
    url = hook.url.replace("//", "//ann:hunter2@") + "/hooks/sesame1?token=sesame2"
    sink = hook.output(url=url, method="PUT", headers={"X-Key": "Token sesame3"})
    stderr = send(frun, sink, code=1).stderr
    assert f"cannot send to {hook.url}: HTTP status {status}" in stderr
    assert ("bad row" in stderr) == (status != 401)
    assert not any(secret in stderr for secret in ("sesame", "hunter2", basic))
    (request,) = hook.requests
    assert request.method == "PUT"
    assert request.headers["Authorization"] == f"Basic {basic}"
    assert request.headers["X-Key"] == "Token sesame3"


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(frun: Runner, hook: Receiver, status: int) -> None:
    hook.replies = [Reply(status=status, headers={"Location": f"{hook.url}/other"})]
    assert "redirects are not followed" in send(frun, hook.output(), code=1).stderr
    assert len(hook.requests) == 1


def test_steps_that_wait_share_a_request_also_after_a_kill(frun: Runner, hook: Receiver) -> None:
    connectors = [{"view": "v", "transport": hook.output()}]
    hook.replies = [Reply(), SILENCE, HANG_UP, *[Reply(status=503)] * 99]
    server = serve(frun, COPY_SQL, *STATE, connectors=connectors)
    for n in range(5):
        server.push("t", {"n": n})
        eventually(lambda n=n: len(hook.requests) >= min(n + 1, 2))
    server.query("SELECT 1")
    hook.release.set()
    eventually(lambda: len(hook.requests) > 2)
    server.push("t", {"n": 5})
    server.process.stop(signal.SIGKILL, code=None)

    hook.replies.clear()
    serve(frun, COPY_SQL, *STATE, connectors=connectors).process.stop()
    assert hook.numbers() == list(range(6))
    sizes = [len(json.loads(request.body)) for request in hook.requests]
    assert max(sizes) > 1
    # What had been acknowledged is not sent again.
    assert [request.key for request in hook.requests].count(hook.requests[0].key) == 1


@pytest.mark.parametrize(("step_records", "buffered"), [(70, 0), (5000, 0), (500, 4500)])
def test_each_change_has_one_key_through_kills_on_other_workers(
    frun: Runner, hook: Receiver, step_records: int, buffered: int
) -> None:
    frun.write("in", rows(range(10_000)))
    spec = copy_spec(transport("file_input", path="in"), hook.output(batch_size=300), COUNTS_SQL)
    spec["connectors"][0]["max_batch_size"] = step_records
    if buffered:
        spec["connectors"][1] |= {
            "enable_output_buffer": True,
            "max_output_buffer_size_records": buffered,
        }
    for answered, workers in [(2, 1), (7, 3), (1, 2), (12, 4)]:
        hook.replies = [*[Reply()] * answered, SILENCE]
        run = frun.start(spec, "--once", "--workers", str(workers), *STATE)
        eventually(lambda run=run: not hook.replies or run.popen.poll() is not None)
        run.stop(signal.SIGKILL, code=None)
    hook.replies = []
    frun.run(spec, "--once", *STATE)
    assert sorted(hook.numbers()) == list(range(10_000))

    sent = len(hook.requests)
    (log,) = (frun.folder / "state").glob("output-*")
    log.write_bytes(log.read_bytes() + b"a mark that was cut off, and more")
    frun.run(spec, "--once", *STATE)
    assert len(hook.requests) == sent
    frun.run(spec, "--once", "--fresh", *STATE)
    assert len(hook.numbers()) == 20_000
