"""How soon a large state is back, and how long a step waits while it is written."""

import json
import time
from pathlib import Path

from benchmark import product, report
from benchmark.errors import BenchmarkError
from benchmark.product import Pipeline, table_input, view_output
from benchmark.state import specs

TEXT_BYTES = 200
SNAPSHOTS = 2
PAUSE_SECONDS = 0.002
RECOVERY_TARGET_MB_PER_SECOND = 300
WAIT_TARGET_MS = 1000

SQL = """
CREATE TABLE document (id BIGINT NOT NULL, body VARCHAR NOT NULL);
CREATE TABLE request (id BIGINT NOT NULL);
CREATE VIEW answer AS SELECT id, body FROM request JOIN document USING (id);
"""


def run(data: Path, megabytes: int) -> None:
    documents = megabytes * 10**6 // TEXT_BYTES
    with product.working_folder(data) as folder:
        report.progress(f"state: loading {megabytes:,} MB")
        spec = write_spec(folder, documents)
        specs.set_runtime(spec, state_dir="state", snapshot_interval="1h")
        product.run_once(spec)
        size = max(path.stat().st_size for path in (folder / "state").glob("snapshot-*")) / 1e6

        specs.set_runtime(spec, state_dir="state", snapshot_interval="2s")
        start = time.perf_counter()
        with product.running(spec, folder) as pipeline:
            time_request(pipeline, folder, 0)
            speed = size / (time.perf_counter() - start)
            waits = sorted(time_requests_through_snapshots(pipeline, folder, documents))

    target = RECOVERY_TARGET_MB_PER_SECOND
    worst = 1000 * waits[-1]
    rows = [
        [
            "Start to first answer",
            f"{speed:,.0f} MB/s",
            report.verdict(f"{target} MB/s", speed >= target),
        ],
        ["One change, median", f"{1000 * waits[len(waits) // 2]:.2f} ms", ""],
        [
            f"One change, worst through {SNAPSHOTS} snapshots",
            f"{worst:,.0f} ms",
            report.verdict(f"under {WAIT_TARGET_MS} ms", worst < WAIT_TARGET_MS),
        ],
    ]
    report.table([f"A snapshot of {size:,.0f} MB", "Measured", "Target"], rows)


def write_spec(folder: Path, documents: int) -> Path:
    body = {"strategy": "uniform", "range": [TEXT_BYTES, TEXT_BYTES + 1]}
    plan = [{"limit": documents, "fields": {"body": body}}]
    (folder / "requests").touch()
    connectors = [
        {"table": "document", "transport": {"name": "datagen", "config": {"plan": plan}}},
        table_input("request", "file_input", "csv", path="requests", follow=True),
        view_output("answer", "stdout_output", "json"),
    ]
    return product.write_spec(folder, SQL, connectors)


def time_request(pipeline: Pipeline, folder: Path, document: int) -> float:
    with (folder / "requests").open("ab", buffering=0) as requests:
        start = time.perf_counter()
        requests.write(b"%d\n" % document)
        answer = pipeline.read_line()
        seconds = time.perf_counter() - start
    if json.loads(answer)["insert"]["id"] != document:
        raise BenchmarkError(f"asked for document {document}, but got {answer.decode()}")
    return seconds


def time_requests_through_snapshots(
    pipeline: Pipeline, folder: Path, documents: int
) -> list[float]:
    checkpoints = set((folder / "state").glob("checkpoint-*"))
    wanted = len(checkpoints) + SNAPSHOTS
    waits: list[float] = []
    while len(checkpoints) < wanted:
        time.sleep(PAUSE_SECONDS)
        waits.append(time_request(pipeline, folder, len(waits) * 7919 % documents))
        checkpoints |= set((folder / "state").glob("checkpoint-*"))
    return waits
