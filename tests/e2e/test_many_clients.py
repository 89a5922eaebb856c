"""Many writers and subscribers at once, some of which stall or vanish, through kill -9."""

import http.client
import itertools
import json
import signal
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from support.api import PIPELINE, Server, Subscriber, eventually, serve
from support.runner import TIMEOUT_SECS, Runner
from support.specs import inserted, transport

WRITERS = 64
READERS, STALLERS, VANISHERS = 40, 120, 40
ROWS_PER_REQUEST = 4
WIDE_ROW_BYTES = 16_000
# Of `wide`, that is over 19 MB in each life. A copy for each staller would be over 2 GB.
REQUESTS_PER_LIFE = 300
MAX_GROWTH_BYTES = 500 << 20

# No key, so that a row that came twice would show.
SQL = f"""
CREATE TABLE t (n INT NOT NULL);
CREATE MATERIALIZED VIEW v AS SELECT n FROM t;
CREATE VIEW wide AS SELECT n, REPEAT('x', {WIDE_ROW_BYTES} + n % 2) AS padding FROM t;
"""
OUTPUT = {"view": "v", "transport": transport("file_output", path="v.jsonl")}
BROKEN = (OSError, http.client.HTTPException)


def rows_of(request: int) -> range:
    return range(request * ROWS_PER_REQUEST, (request + 1) * ROWS_PER_REQUEST)


def write(server: Server, requests: Iterator[int], done: threading.Event, acked: list[int]) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_SECS)
    with closing(connection), suppress(*BROKEN):
        while not done.is_set():
            request = next(requests)
            body = "".join(f"{n}\n" for n in rows_of(request))
            connection.request("POST", f"{PIPELINE}/ingress/t", body)
            response = connection.getresponse()
            answer = response.read()
            assert response.status == 200, answer
            acked.append(request)


def read_to_the_end(subscriber: Subscriber) -> list[int]:
    numbers = []
    with suppress(*BROKEN):
        while (line := subscriber.response.readline()).endswith(b"\r\n"):
            chunk = json.loads(line)
            assert "error" not in chunk
            numbers += [change["insert"]["n"] for change in chunk.get("json_data", [])]
    return numbers


def hang_up(subscribers: list[Subscriber]) -> None:
    for subscriber in subscribers:
        subscriber.response.close()
        subscriber.connection.close()


def live(frun: Runner, requests: Iterator[int], acked: list[int], kill: bool) -> list[list[int]]:
    """One life of the process. Returns what each reader has seen."""
    server = serve(frun, SQL, connectors=[OUTPUT], max_subscriber_bytes="1MiB")
    memory_at_start = server.process.peak_memory()
    stallers = [server.subscribe("wide") for _ in range(STALLERS)]
    vanishers = [server.subscribe("wide", "csv") for _ in range(VANISHERS)]
    readers: list[Subscriber] = []
    done = threading.Event()
    goal = len(acked) + REQUESTS_PER_LIFE
    with ThreadPoolExecutor(WRITERS + READERS) as pool:
        try:
            writing = [pool.submit(write, server, requests, done, acked) for _ in range(WRITERS)]
            reading = []
            for _ in range(READERS):
                readers.append(server.subscribe("v", send_snapshot="true"))
                reading.append(pool.submit(read_to_the_end, readers[-1]))
            hang_up(vanishers)
            eventually(lambda: len(acked) >= goal and server.totals()["subscribers"] == READERS)
            assert server.totals()["subscribers_cut_off"] >= STALLERS
            server.process.check_memory(memory_at_start + MAX_GROWTH_BYTES)
            if not kill:
                done.set()
                for writer in writing:
                    writer.result()
                hang_up(stallers)
                server.process.stop()
        finally:
            server.process.stop(signal.SIGKILL, code=None)
    hang_up(stallers + readers)
    for writer in writing:
        writer.result()
    return [reader.result() for reader in reading]


def test_every_acknowledged_row_appears_exactly_once(frun: Runner) -> None:
    requests = itertools.count()
    acked: list[int] = []
    seen_before_kills = [*live(frun, requests, acked, True), *live(frun, requests, acked, True)]
    seen_at_the_end = live(frun, requests, acked, False)

    written = inserted((frun.folder / "v.jsonl").read_text().splitlines())
    assert len(written) == len(set(written))
    rows_by_request = Counter(n // ROWS_PER_REQUEST for n in written)
    assert set(rows_by_request.values()) == {ROWS_PER_REQUEST}
    assert set(acked) <= set(rows_by_request)
    for seen in seen_at_the_end:
        assert sorted(seen) == sorted(written)
    for seen in seen_before_kills:
        assert len(seen) == len(set(seen))
        assert set(seen) <= set(written)
