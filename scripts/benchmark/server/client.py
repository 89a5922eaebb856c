"""Starts a pipeline that serves HTTP on a free loopback port, and talks to it."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmark import product
from benchmark.errors import BenchmarkError

PIPELINE = "/v0/pipelines/bench"


def connect(port: int) -> HTTPConnection:
    return HTTPConnection("127.0.0.1", port, timeout=product.OUTPUT_TIMEOUT_SECONDS)


def read_answer(connection: HTTPConnection) -> bytes:
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise BenchmarkError(f"feldera-run answered {response.status}: {body.decode()}")
    return body


def get(connection: HTTPConnection, endpoint: str, **arguments: str) -> bytes:
    connection.request("GET", f"{PIPELINE}/{endpoint}?{urlencode(arguments)}")
    return read_answer(connection)


def expect_row(connection: HTTPConnection, sql: str, row: dict[str, Any]) -> None:
    found = get(connection, "query", sql=sql, format="json")
    if list(map(json.loads, found.splitlines())) != [row]:
        raise BenchmarkError(f"{sql} gave {found.decode()}, not {row}")


def await_completion(connection: HTTPConnection) -> None:
    while not json.loads(get(connection, "stats"))["global_metrics"]["pipeline_complete"]:
        time.sleep(0.01)


@contextmanager
def serving(spec: Path, *flags: str) -> Iterator[HTTPConnection]:
    """Gives a connection to the running pipeline, whose state is in a new folder beside `spec`."""
    with product.working_folder(spec.parent) as folder, (folder / "messages").open("w+") as log:
        command = [str(product.BINARY), str(spec), "--listen", "127.0.0.1:0", *flags]
        with subprocess.Popen(command, cwd=folder, stderr=log) as process:
            try:
                with closing(connect(wait_for_port(process, Path(log.name)))) as connection:
                    yield connection
            finally:
                process.kill()


def wait_for_port(process: subprocess.Popen[bytes], log: Path) -> int:
    while not (listening := re.search(r"listening on \S+:(\d+)\n", log.read_text())):
        if process.poll() is not None:
            raise BenchmarkError(f"feldera-run did not start:\n{log.read_text()}")
        time.sleep(0.01)
    return int(listening[1])
