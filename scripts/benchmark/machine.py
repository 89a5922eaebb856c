"""The machine that every engine is given."""

import os
import platform
import re
import socket
from contextlib import ExitStack
from pathlib import Path


def cores() -> int:
    """The CPUs that this process may use, so `taskset` limits all engines alike."""
    return len(os.sched_getaffinity(0))


def memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def describe() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    name = model[1] if model else platform.machine()
    return f"{name}; cores: {cores()}; memory: {memory_bytes() / 2**30:.0f} GiB"
