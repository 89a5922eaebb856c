"""Measures redis_output beside Redis's own bulk loader, and webhook_output."""

import argparse
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from benchmark import arguments, machine, product, report
from benchmark.errors import BenchmarkError
from benchmark.product import table_input, view_output, write_spec

SQL = """
CREATE TABLE price (part BIGINT NOT NULL, vendor VARCHAR, price INT);
CREATE VIEW copied AS SELECT * FROM price;
CREATE INDEX by_part ON copied (part);
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("stores")
    arguments.add_count_option(group, "--stores-rows", "2M", "rows to write")


def run(options: argparse.Namespace) -> None:
    report.heading("Redis and webhooks")
    rows = options.stores_rows
    with product.working_folder(options.data) as folder:
        write_input(folder, rows)
        seconds = {**measure_redis(folder, rows), **measure_webhook(folder, rows)}
    table = [[name, f"{rows / taken:,.0f}"] for name, taken in seconds.items()]
    report.table([f"{rows:,} rows", "Rows/s"], table)


def write_input(folder: Path, rows: int) -> None:
    """The rows as JSON, and as the commands that store them."""
    with (folder / "rows").open("w") as lines, (folder / "commands").open("w") as commands:
        for part in range(rows):
            line = f'{{"part":{part},"vendor":"vendor {part % 977}","price":{part % 9973}}}\n'
            lines.write(line)
            words = "".join(f"${len(word)}\r\n{word}\r\n" for word in ("SET", str(part), line))
            commands.write(f"*3\r\n{words}")


def copy_to(folder: Path, output: product.Connector) -> float:
    source = table_input("price", "file_input", "json", path=folder / "rows")
    return product.run_once(write_spec(folder, SQL, [source, output])).wall_seconds


@contextmanager
def redis_to_fill(folder: Path, rows: int) -> Iterator[str]:
    """The port of an empty server that saves nothing, and must hold `rows` keys afterwards."""
    [port] = map(str, machine.free_ports(1))
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            if not any(b"Ready to accept" in line for line in server.stdout or ()):
                raise BenchmarkError("redis-server did not start")
            yield port
            if int(subprocess.check_output(["redis-cli", "-p", port, "DBSIZE"])) != rows:
                raise BenchmarkError("Redis does not hold all rows")
        finally:
            server.kill()


def measure_redis(folder: Path, rows: int) -> dict[str, float]:
    report.progress("stores: Redis")
    with redis_to_fill(folder, rows) as port:
        url = f"redis://127.0.0.1:{port}"
        output = view_output("copied", "redis_output", "json", connection_string=url)
        ours = copy_to(folder, {**output, "index": "by_part"})
    with redis_to_fill(folder, rows) as port, (folder / "commands").open() as commands:
        start = time.perf_counter()
        subprocess.check_output(["redis-cli", "-p", port, "--pipe"], stdin=commands)
        theirs = time.perf_counter() - start
    return {"`redis_output`, from JSON": ours, "`redis-cli --pipe`, from ready commands": theirs}


def measure_webhook(folder: Path, rows: int) -> dict[str, float]:
    report.progress("stores: webhook")
    counts = []

    class Receiver(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            counts.append(self.rfile.read(int(self.headers["Content-Length"])).count(b"insert"))
            self.send_response(204)
            self.end_headers()

        def log_message(self, format: str, *args: Any) -> None:
            """Keeps the report clean."""

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        seconds = copy_to(folder, view_output("copied", "webhook_output", "json", url=url))
        server.shutdown()
    if sum(counts) != rows:
        raise BenchmarkError("the webhook did not get all rows")
    return {"`webhook_output`, to a Python server": seconds}
