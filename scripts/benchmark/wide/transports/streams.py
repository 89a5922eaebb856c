"""Files, pipes, URLs, S3 and generated rows."""

import bz2
import lzma
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmark import product, usage
from benchmark.errors import BenchmarkError
from benchmark.nexmark.duckdb_engine import empty_database, read_files
from benchmark.product import table_input, view_output
from benchmark.wide.transports.trial import COPY_SQL, Case, Trial

PART_BYTES = 80_000  # About 1,000 rows.
CURL = 'exec curl --silent --show-error --fail --noproxy "*" "$1" >pipe'
COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "bzip2": bz2.compress,
    "xz": partial(lzma.compress, preset=1),
}


def parts(trial: Trial) -> list[bytes]:
    with trial.table.plain().open("rb") as file:
        return list(iter(lambda: file.read(PART_BYTES) + file.readline(), b""))


def write_parts(trial: Trial) -> list[Path]:
    (trial.folder / "parts").mkdir()
    paths = []
    for number, part in enumerate(parts(trial)):
        paths.append(trial.folder / "parts" / f"{number}.csv")
        paths[-1].write_bytes(part)
    return paths


def duckdb_from_pipe(trial: Trial, script: str, argument: str | Path) -> float:
    with trial.pipe(script, argument) as pipe:
        return trial.duckdb_adds_up(trial.table.reader(pipe))


def stdin(trial: Trial) -> float:
    with trial.pipe('exec cat "$1" >pipe', trial.table.plain()) as pipe:
        return trial.add_up(table_input("t", "stdin_input", "csv"), feed=pipe).wall_seconds


def cat_into_duckdb(trial: Trial) -> float:
    return duckdb_from_pipe(trial, 'exec cat "$1" >pipe', trial.table.plain())


def compressed(program: str) -> Case:
    def write(trial: Trial) -> Path:
        path = trial.folder / "compressed"
        path.write_bytes(COMPRESSORS[program](trial.table.plain().read_bytes()))
        return path

    return Case(
        lambda t: t.add_up(table_input("t", "file_input", "csv", path=write(t))).wall_seconds,
        f"`{program}` into DuckDB",
        lambda t: duckdb_from_pipe(t, f'exec {program} -dc "$1" >pipe', write(t)),
        divisor=10,
    )


def folder(trial: Trial) -> float:
    write_parts(trial)
    return trial.add_up(table_input("t", "file_input", "csv", path="parts")).wall_seconds


def duckdb_from_folder(trial: Trial) -> float:
    write_parts(trial)
    return trial.duckdb_adds_up(trial.table.reader(trial.folder / "parts" / "*.csv"))


def follow(trial: Trial, path: str, deliver: Callable[[], object]) -> float:
    """From the first write until a live run, which keeps state, shows all rows."""
    spec = trial.totals_spec(table_input("t", "file_input", "csv", path=path, follow=True))
    with product.running(spec, trial.folder) as pipeline:
        pipeline.read_line()  # The first step's count of 0.
        start = time.perf_counter()
        writer = threading.Thread(target=deliver)
        writer.start()
        while not (totals := pipeline.read_line()).startswith(b"%d," % trial.table.rows):
            pass
        seconds = time.perf_counter() - start
        writer.join()
    trial.expect_totals(totals.decode().removesuffix(",1"))
    return seconds


def followed_file(trial: Trial) -> float:
    written = parts(trial)
    with (trial.folder / "log").open("wb", buffering=0) as log:
        return follow(trial, "log", lambda: log.writelines(written))


def followed_folder(trial: Trial) -> float:
    paths, inbox = write_parts(trial), trial.folder / "inbox"
    inbox.mkdir()
    return follow(trial, "inbox", lambda: [path.rename(inbox / path.name) for path in paths])


@contextmanager
def bucket(paths: list[Path]) -> Iterator[str]:
    """The URL of a server with a bucket `b`, whose keys count from 0. It checks no signature."""
    objects = {f"/b/{number}": path for number, path in enumerate(paths)}
    entries = "".join(
        f'<Contents><Key>{number}</Key><Size>{path.stat().st_size}</Size><ETag>"1"</ETag></Contents>'
        for number, path in enumerate(paths)
    )
    listing = f"<ListBucketResult>{entries}</ListBucketResult>".encode()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_HEAD(self) -> None:
            self.file = objects.get(urlsplit(self.path).path)
            size = self.file.stat().st_size if self.file else len(listing)
            self.send_response(200)
            self.send_header("Content-Length", str(size))
            self.send_header("ETag", '"1"')
            self.end_headers()

        def do_GET(self) -> None:
            self.do_HEAD()
            if not self.file:
                self.wfile.write(listing)
                return
            with self.file.open("rb") as file:
                self.connection.sendfile(file)

        def log_message(self, format: str, *args: Any) -> None:
            """Keeps the progress clean."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_: Any) -> None:
            """A client may look at the start of an object, and hang up."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def whole_file(trial: Trial) -> list[Path]:
    return [trial.table.plain()]


def url(trial: Trial) -> float:
    with bucket(whole_file(trial)) as address:
        source = table_input("t", "url_input", "csv", path=f"{address}/b/0")
        return trial.add_up(source).wall_seconds


def s3(objects: Callable[[Trial], list[Path]], trial: Trial) -> float:
    access = {"aws_access_key_id": "bench", "aws_secret_access_key": "bench", "region": "local"}
    with bucket(objects(trial)) as address:
        config = {"endpoint_url": address, "bucket_name": "b", "prefix": "", **access}
        return trial.add_up(table_input("t", "s3_input", "csv", **config)).wall_seconds


def curl_into_duckdb(objects: Callable[[Trial], list[Path]], trial: Trial) -> float:
    paths = objects(trial)
    with bucket(paths) as address:
        return duckdb_from_pipe(trial, CURL, f"{address}/b/[0-{len(paths) - 1}]")


def counting_up(trial: Trial) -> str:
    """What `datagen` makes, in DuckDB's SQL."""
    return f"""(SELECT i AS id, i AS k, i AS g, i AS hot, i::TEXT AS s, i AS x, i::DOUBLE AS d,
        make_timestamp(i * 1000000) AS date_time FROM range({trial.table.rows}) r(i))"""


def datagen(trial: Trial) -> float:
    plan = [{"limit": trial.table.rows, "fields": {"date_time": {"scale": 1000}}}]
    source = table_input("t", "datagen", None, plan=plan)
    return trial.add_up(source, rows=counting_up(trial)).wall_seconds


def duckdb_counts_up(trial: Trial) -> float:
    return trial.duckdb_adds_up(counting_up(trial), rows=counting_up(trial))


def print_copy(trial: Trial, sql: str, connectors: list[product.Connector], flag: str) -> float:
    spec = product.write_spec(trial.folder, sql, connectors)
    with trial.pipe("exec cat <pipe >copy"):
        used = product.run_command(trial.folder, [spec, flag, "--quiet"], keep="pipe")
    trial.expect_copy(trial.folder / "copy")
    return used.wall_seconds


def stdout(trial: Trial, order: str = "", flag: str = "--once") -> float:
    output = view_output("v", "stdout_output", "csv")
    output["format"]["config"] = {"weights": False, "headers": False}
    return print_copy(trial, f"{COPY_SQL} {order}", [trial.from_file(), output], flag)


def sorted_stdout(trial: Trial) -> float:
    seconds = stdout(trial, "ORDER BY id", "--final")
    with empty_database() as database:
        database.execute("SET preserve_insertion_order = true")
        rows = trial.table.reader(trial.folder / "copy")
        if database.execute(f"FROM {rows} QUALIFY id < lag(id) OVER ()").fetchone():
            raise BenchmarkError("--final wrote its rows out of order")
    return seconds


def raw_lines(trial: Trial) -> float:
    lines = {"format": {"name": "raw", "config": {"mode": "lines"}}}
    connectors = [trial.from_file() | lines, view_output("v", "stdout_output", None) | lines]
    sql = "CREATE TABLE t (line VARCHAR); CREATE VIEW v AS SELECT * FROM t"
    return print_copy(trial, sql, connectors, "--once")


def duckdb_prints(trial: Trial, query: str, options: str = "") -> float:
    with trial.pipe("exec cat <pipe >copy") as pipe, empty_database() as database:
        copy = f"COPY ({query}) TO '{pipe}' (FORMAT csv, HEADER false, USE_TMP_FILE false{options})"
        return usage.seconds_of(lambda: database.execute(copy))


def duckdb_stdout(trial: Trial, order: str = "") -> float:
    return duckdb_prints(trial, f"FROM {trial.table.reader(trial.table.plain())} {order}")


def duckdb_lines(trial: Trial) -> float:
    reader = read_files("csv", [trial.table.plain()], {"line": "VARCHAR"})
    return duckdb_prints(trial, f"FROM {reader.removesuffix(')')}, delim = '|')", ", DELIM '|'")


CURL_PEER = "`curl` into DuckDB"
CASES = {
    "stdin": Case(stdin, "`cat` into DuckDB", cat_into_duckdb),
    "bzip2": compressed("bzip2"),
    "xz": compressed("xz"),
    "folder": Case(folder, "DuckDB", duckdb_from_folder),
    "followed-file": Case(followed_file),
    "followed-folder": Case(followed_folder),
    "url": Case(url, CURL_PEER, partial(curl_into_duckdb, whole_file)),
    "s3-object": Case(partial(s3, whole_file), CURL_PEER, partial(curl_into_duckdb, whole_file)),
    "s3-objects": Case(partial(s3, write_parts), CURL_PEER, partial(curl_into_duckdb, write_parts)),
    "datagen": Case(datagen, "DuckDB", duckdb_counts_up),
    "stdout": Case(stdout, "DuckDB", duckdb_stdout),
    "stdout-sorted": Case(sorted_stdout, "DuckDB", partial(duckdb_stdout, order="ORDER BY id")),
    "stdout-raw": Case(raw_lines, "DuckDB", duckdb_lines),
}
