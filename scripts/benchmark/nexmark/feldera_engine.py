"""Nexmark on Feldera's engine: the binary of its own benchmark, crates/nexmark/benches/nexmark."""

import csv
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchmark import machine, product
from benchmark.errors import BenchmarkError
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import SIDE_INPUT_ROWS, Query
from benchmark.usage import Usage

LACKS = {"q10", "q11"}
# It reads this from its working folder.
SIDE_INPUT = "benches/nexmark/data/side_input.txt"
GENERATOR_THREADS = ("generator", "nexmark collect", "benchmark produ")
SAMPLE_SECONDS = 0.05


def measure(binary: Path, flags: list[str], query: Query, dataset: Dataset) -> Usage:
    """What it reports of itself, with the CPU time of its generator's threads."""
    # It reports a peak memory that starts at its parent's, so it gets a small parent: a shell.
    command = ["sh", "-c", '"$@" >/dev/null & echo $!; wait $!', "sh", str(binary.resolve())]
    command += ["--no-progress", "--csv=result.csv", f"--query={query.name}"]
    command += [f"--max-events={dataset.events}", f"--cpu-cores={machine.cores()}", *flags]
    with product.working_folder() as folder:
        side_input = folder / SIDE_INPUT
        side_input.parent.mkdir(parents=True)
        side_input.write_text("".join(f"{n},{n}\n" for n in range(SIDE_INPUT_ROWS)))
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            generator_seconds = watch_generator(process)
        if process.returncode != 0:
            raise BenchmarkError(f"{binary} exited with {process.returncode} on {query.name}")
        return replace(read_result(folder / "result.csv"), generator_seconds=generator_seconds)


def watch_generator(process: subprocess.Popen[bytes]) -> float:
    """Waits for the shell, which names its child. Threads leave no account, so they are sampled."""
    assert process.stdout
    pid = int(process.stdout.readline())
    ticks: dict[str, int] = {}
    while process.poll() is None:
        with suppress(OSError):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                name, _, fields = (thread / "stat").read_text().partition("(")[2].rpartition(")")
                if name.startswith(GENERATOR_THREADS):
                    ticks[thread.name] = sum(map(int, fields.split()[11:13]))
        time.sleep(SAMPLE_SECONDS)
    return sum(ticks.values()) / os.sysconf("SC_CLK_TCK")


def read_result(path: Path) -> Usage:
    with path.open() as file:
        [result] = csv.DictReader(file)
    cpu_ms = sum(
        int(result[f"allocstats_after_{kind}_ms"]) - int(result[f"allocstats_before_{kind}_ms"])
        for kind in ["user", "system"]
    )
    return Usage(float(result["elapsed"]), cpu_ms / 1000, int(result["allocstats_after_peak_rss"]))
