"""The same JSON, read from a file and posted in large requests."""

import mmap
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import duckdb

from benchmark import files, product, report
from benchmark.formats.shapes import SHAPES
from benchmark.product import table_input, view_output, write_spec
from benchmark.server import client

SHAPE = SHAPES["narrow"]
TABLE_SQL = f"""
CREATE TABLE t ({", ".join(f"{column.name} {column.sql_type}" for column in SHAPE.columns)})
  WITH ('append_only' = 'true');
"""
VIEW_SQL = """
CREATE MATERIALIZED VIEW v AS
SELECT units0, SUM(n) AS n, SUM(ids) AS ids, MAX(name) AS name, SUM(price) AS price,
       MAX(seen) AS seen
FROM (SELECT units0, COUNT(*) AS n, SUM(id0) AS ids, MAX(name0) AS name, SUM(price0) AS price,
             MAX(seen0) AS seen
      FROM t GROUP BY {})
GROUP BY units0;
"""
# With few groups nearly all the time is parsing, so the cost of the transport shows the most.
GROUPINGS = {"50 groups": "units0", "500k groups": "units0, id0 % 10000"}
REQUEST_BYTES = 4 << 20
CONNECTIONS = 4
RUNS = 3
TARGET_PERCENT = 70


def run(folder: Path, rows: int) -> None:
    source = folder / "records.json"
    with duckdb.connect() as database:
        SHAPE.generate(database, rows)
        database.execute(f"COPY records TO '{source}' (FORMAT json)")
    files.bring_into_cache(source)
    for title, keys in GROUPINGS.items():
        compare(title, TABLE_SQL + VIEW_SQL.format(keys), source, rows)


def compare(title: str, sql: str, source: Path, rows: int) -> None:
    folder = source.parent
    output = view_output("v", "null_output", None)

    report.progress("http: bulk, from the file")
    spec = write_spec(folder, sql, [table_input("t", "file_input", "json", path=source), output])
    file_seconds = time_reading(spec, [])
    with_state = time_reading(spec, ["--state-dir", "file-state", "--fresh"])

    def figures(seconds: float) -> list[str]:
        return [f"{rows / seconds / 1e6:.1f}", f"{source.stat().st_size / seconds / 1e6:,.0f}"]

    table = [
        ["File, `--once`", *figures(file_seconds), "", ""],
        ["File, with state", *figures(with_state), f"{100 * file_seconds / with_state:.0f}%", ""],
    ]
    spec = write_spec(folder, sql, [output])
    for name, flags in {"HTTP, `--no-state`": ["--no-state"], "HTTP, state on": []}.items():
        report.progress(f"http: bulk, {name}")
        seconds = statistics.median(time_posting(spec, flags, source, rows) for _ in range(RUNS))
        percent = 100 * file_seconds / seconds
        verdict = report.verdict(f"{TARGET_PERCENT}%", percent >= TARGET_PERCENT)
        table.append([name, *figures(seconds), f"{percent:.0f}%", verdict])
    header = [f"{rows:,} JSON rows into {title}", "M rows/s", "MB/s", "Of the file's", "Target"]
    report.table(header, table)


def time_reading(spec: Path, flags: list[str]) -> float:
    return statistics.median(product.run_once(spec, flags=flags).wall_seconds for _ in range(RUNS))


def time_posting(spec: Path, flags: list[str], source: Path, rows: int) -> float:
    pieces = cut_at_lines(source)
    with client.serving(spec, *flags) as connection, ThreadPoolExecutor(CONNECTIONS) as pool:
        start = time.perf_counter()
        shares = [pieces[first::CONNECTIONS] for first in range(CONNECTIONS)]
        list(pool.map(lambda share: post_pieces(connection.port, source, share), shares))
        client.expect_row(connection, "SELECT SUM(n) AS n FROM v", {"n": rows})
        return time.perf_counter() - start


def cut_at_lines(source: Path) -> list[tuple[int, int]]:
    """The start and the end of each request's body."""
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
        starts = [text.rfind(b"\n", 0, at) + 1 for at in range(0, len(text), REQUEST_BYTES)]
        return list(pairwise([*starts, len(text)]))


def post_pieces(port: int, source: Path, pieces: list[tuple[int, int]]) -> None:
    """The kernel sends the file's pages, so the client takes little of the CPU."""
    with closing(client.connect(port)) as connection, source.open("rb") as file:
        for start, end in pieces:
            connection.putrequest("POST", f"{client.PIPELINE}/ingress/t?format=json")
            connection.putheader("Content-Length", str(end - start))
            connection.endheaders()
            connection.sock.sendfile(file, start, end - start)
            client.read_answer(connection)
