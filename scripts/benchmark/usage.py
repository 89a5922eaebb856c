"""What a run costs."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: float
    # The part of the CPU time that went into making up the input, where that is known.
    generator_seconds: float = 0


def median(runs: Sequence[Usage]) -> Usage:
    return Usage(
        statistics.median(run.wall_seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        statistics.median(run.peak_bytes for run in runs),
        statistics.median(run.generator_seconds for run in runs),
    )


def best_times(*runs: Callable[[], float]) -> list[float]:
    """The least of three times for each, taken in turns. A virtual machine slows whichever run is
    the first to touch more memory."""
    rounds = [[run() for run in runs] for _ in range(3)]
    return [min(times) for times in zip(*rounds, strict=True)]


def of_call(call: Callable[[], object]) -> Usage:
    """The times of work that this process does, on any of its threads."""
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return Usage(time.perf_counter() - wall, time.process_time() - cpu, 0)


def seconds_of(call: Callable[[], object]) -> float:
    return of_call(call).wall_seconds


def cpu_seconds(pid: int) -> float:
    """The user and system time of a running process so far, over all its threads."""
    # The clock that clock_getcpuclockid(3) gives on Linux. /proc counts only in ticks of 10 ms.
    return time.clock_gettime((~pid << 3) | 2)
