"""Runs feldera-run as a user would: a spec, default settings, and a working folder of its own."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.usage import Usage

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("FRUN_BINARY") or ROOT / "build" / "feldera-run").resolve()
OUTPUT_TIMEOUT_SECONDS = 300
# Every server is on loopback.
ENVIRONMENT = os.environ | {"no_proxy": "*"}
# That of GNU time.
CPU_RESOLUTION_SECONDS = 0.01

Connector = dict[str, Any]


def version() -> str:
    try:
        return subprocess.check_output([BINARY, "--version"], text=True).splitlines()[0]
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchmarkError(f"cannot run {BINARY}: {error}") from error


def table_input(
    table: str, transport: str, data_format: str | None, /, **config: object
) -> Connector:
    return {"table": table} | _connector(transport, data_format, config)


def view_output(view: str, transport: str, data_format: str | None, **config: object) -> Connector:
    return {"view": view} | _connector(transport, data_format, config)


def _connector(transport: str, data_format: str | None, config: dict[str, object]) -> Connector:
    connector: Connector = {"transport": {"name": transport, "config": config}}
    if data_format:
        connector["format"] = {"name": data_format}
    return connector


@contextmanager
def working_folder(parent: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="feldera-run-bench-", dir=parent) as folder:
        yield Path(folder)


def write_spec(folder: Path, sql: str, connectors: list[Connector], **more: object) -> Path:
    spec = folder / "bench.json"
    keys = {"sql": sql, "connectors": connectors} | more
    spec.write_text(json.dumps(keys, indent=2, default=str))
    return spec


def run_once(spec: Path, cores: int | None = None, flags: Sequence[str] = ()) -> Usage:
    """Runs `spec --once` in the spec's folder, and measures the whole process."""
    try:
        return run_command(spec.parent, [spec, "--once", "--quiet", *flags], cores)
    except BenchmarkError as error:
        raise BenchmarkError(f"{error}The spec was:\n{spec.read_text()[:5000]}") from error


def run_command(
    folder: Path,
    arguments: Sequence[str | Path],
    cores: int | None = None,
    keep: str | None = None,
    feed: Path | None = None,
) -> Usage:
    """Measures the whole process. It reads `feed`, and prints to the file `keep` in `folder`."""
    # A child's peak memory starts at its parent's, so a small parent measures it: GNU time.
    usage_file = folder / "bench.usage"
    timer = ["time", "--format=%U %S %M", f"--output={usage_file}"]
    if cores:
        timer += [
            "taskset",
            "--cpu-list",
            ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])),
        ]
    with (
        (feed or Path(os.devnull)).open("rb") as source,
        (folder / (keep or os.devnull)).open("wb") as output,
    ):
        command = [*timer, BINARY, *arguments]
        start = time.perf_counter()
        ended = subprocess.run(
            command,
            cwd=folder,
            env=ENVIRONMENT,
            stdin=source,
            stdout=output,
            stderr=subprocess.PIPE,
        )
        wall_seconds = time.perf_counter() - start
    if ended.returncode != 0:
        raise BenchmarkError(
            f"feldera-run exited with {ended.returncode}:\n{ended.stderr.decode()}"
        )
    user, system, peak_kib = map(float, usage_file.read_text().split())
    return Usage(wall_seconds, max(user + system, CPU_RESOLUTION_SECONDS), peak_kib * 1024)


class Pipeline:
    """A running feldera-run, with a pipe at each end."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.pid = process.pid
        self._process = process
        self._input = process.stdin.fileno()
        self._output = process.stdout.fileno()
        self._unread = b""

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def stop(self) -> None:
        """Returns once it has delivered what it has read."""
        self._process.terminate()
        if status := self._process.wait():
            raise BenchmarkError(f"feldera-run exited with {status} when it was stopped")

    def write_line(self, line: bytes) -> None:
        os.write(self._input, line + b"\n")

    def read_line(self) -> bytes:
        while b"\n" not in self._unread:
            if not select.select([self._output], [], [], OUTPUT_TIMEOUT_SECONDS)[0]:
                raise BenchmarkError(f"feldera-run wrote nothing for {OUTPUT_TIMEOUT_SECONDS} s")
            data = os.read(self._output, 1 << 16)
            if not data:
                raise BenchmarkError("feldera-run ended before the output that was expected")
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return line


@contextmanager
def running(spec: Path, folder: Path, *flags: str) -> Iterator[Pipeline]:
    """Runs `spec` in `folder` until the block ends."""
    command = [str(BINARY), str(spec), "--quiet", *flags]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe) as process:
        try:
            yield Pipeline(process)
        finally:
            process.kill()
