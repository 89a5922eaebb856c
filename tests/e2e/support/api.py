"""A plain client for the HTTP API of a feldera-run that the test has started."""

import http.client
import json
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from support.runner import TIMEOUT_SECS, Process, Runner
from support.specs import json_lines

NAME = "shop"
PIPELINE = f"/v0/pipelines/{NAME}"

SHOP_SQL = """
CREATE TABLE orders (id INT NOT NULL PRIMARY KEY, city VARCHAR, amount INT)
  WITH ('materialized' = 'true');
CREATE MATERIALIZED VIEW totals AS SELECT city, SUM(amount) AS total FROM orders GROUP BY city;
CREATE VIEW large AS SELECT id FROM orders WHERE amount > 100;
"""


def eventually(condition: Callable[[], Any]) -> Any:
    """The first true result."""
    deadline = time.monotonic() + TIMEOUT_SECS
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Message
    body: bytes

    @classmethod
    def read(cls, response: http.client.HTTPResponse) -> Self:
        return cls(response.status, response.headers, response.read())

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def read_answer(connection: socket.socket) -> Answer:
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return Answer.read(response)


class Subscriber:
    """An open egress stream."""

    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self.connection = connection
        self.response = connection.getresponse()
        assert self.response.status == 200, self.response.read()
        self.chunks: list[dict[str, Any]] = []

    def next_chunk(self) -> dict[str, Any]:
        line = self.response.readline()
        assert line.endswith(b"\r\n"), line
        chunk = json.loads(line)
        assert chunk["sequence_number"] == len(self.chunks)
        self.chunks.append(chunk)
        return chunk

    def changes(self, count: int) -> list[Any]:
        """Reads until it has at least `count` more."""
        changes: list[Any] = []
        while len(changes) < count:
            changes += self.next_chunk().get("json_data", [])
        return changes


class Server:
    """A running pipeline. A path with no leading slash is under the pipeline's own."""

    def __init__(self, process: Process, tls: ssl.SSLContext | None = None) -> None:
        self.process = process
        self.tls = tls
        self.headers: dict[str, str] = {}
        self.port = int(process.wait_for_match(re.compile(r"listening on \S+:(\d+)\n"))[1])
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port), TIMEOUT_SECS)

    def send(
        self,
        method: str,
        path: str,
        body: bytes | str | Iterable[bytes] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        **arguments: Any,
    ) -> http.client.HTTPConnection:
        """Sends a request on a new connection, and leaves the answer unread."""
        connection = (
            http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=TIMEOUT_SECS, context=self.tls
            )
            if self.tls
            else http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECS)
        )
        target = path if path.startswith("/") else f"{PIPELINE}/{path}"
        connection.request(
            method,
            f"{target}?{urlencode(arguments)}" if arguments else target,
            body.encode() if isinstance(body, str) else body,
            {**self.headers, **(headers or {})},
        )
        return connection

    def request(self, *request: Any, status: int | None = 200, **options: Any) -> Answer:
        """As `send`, but reads the answer, and checks its status unless that is None."""
        with closing(self.send(*request, **options)) as connection:
            answer = Answer.read(connection.getresponse())
        assert status in (None, answer.status), f"{answer.status}, not {status}: {answer.body!r}"
        return answer

    def get(self, *request: Any, **options: Any) -> Answer:
        return self.request("GET", *request, **options)

    def post(self, *request: Any, **options: Any) -> Answer:
        return self.request("POST", *request, **options)

    def push(self, table: str, *records: Any, **options: Any) -> Answer:
        return self.post(f"ingress/{table}", json_lines(records), format="json", **options)

    def query(self, sql: str) -> list[Any]:
        lines = self.get("query", sql=sql, format="json").text.splitlines()
        return [json.loads(line) for line in lines]

    def subscribe(self, relation: str, format: str = "json", **options: Any) -> Subscriber:
        return Subscriber(self.send("POST", f"egress/{relation}", format=format, **options))

    def status(self) -> str:
        return self.get(PIPELINE, selector="status").json["deployment_status"]

    def totals(self) -> dict[str, Any]:
        return self.get("stats").json["global_metrics"]


def serve(
    frun: Runner,
    sql: str = SHOP_SQL,
    *flags: str | Path,
    connectors: Iterable[Any] = (),
    env: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
    **runtime: Any,
) -> Server:
    """Runs `sql` on a free loopback port."""
    spec = {"name": NAME, "sql": sql, "connectors": list(connectors), "runtime": runtime}
    process = frun.start(spec, "--listen", "127.0.0.1:0", *flags, env=env)
    return Server(process, tls)


def order(number: int, city: str = "Oslo", amount: int = 10) -> dict[str, Any]:
    return {"id": number, "city": city, "amount": amount}
