"""The process that holds a snapshot while steps go on."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from support.api import Server, eventually, serve
from support.runner import Runner

SQL = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, s VARCHAR);"
ROWS = 4


def load(server: Server) -> None:
    """Makes the state far larger than the pipe from that process."""
    server.push("t", *({"id": i, "s": str(i) * (2 << 20)} for i in range(ROWS)))


def request_snapshot(server: Server) -> int:
    return int(server.post("checkpoint").json["checkpoint_sequence_number"])


def is_met(server: Server, request: int) -> bool:
    return (server.get("checkpoint_status").json["success"] or 0) >= request


def stopped_child(server: Server) -> int | None:
    """Stops the process of a snapshot, if it is at work, and gives its id."""
    for task in Path(f"/proc/{server.process.popen.pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            for child in (task / "children").read_text().split():
                os.kill(int(child), signal.SIGSTOP)
                status = Path(f"/proc/{child}/status")
                while "(stopped)" not in (text := status.read_text()) and "(zombie)" not in text:
                    pass
                if "(stopped)" in text:
                    return int(child)
    return None


def hang_a_snapshot(server: Server) -> tuple[int, int]:
    """The request, and the process that hangs on it."""
    for _ in range(100):
        request = request_snapshot(server)
        while not is_met(server, request):
            if child := stopped_child(server):
                return request, child
    raise AssertionError("no snapshot was caught")


def count_after_restart(frun: Runner) -> int:
    return int(serve(frun, SQL).query("SELECT COUNT(*) AS n FROM t")[0]["n"])


def test_a_snapshot_whose_process_is_killed_is_taken_again(frun: Runner) -> None:
    server = serve(frun, SQL)
    load(server)
    request, child = hang_a_snapshot(server)
    os.kill(child, signal.SIGKILL)
    server.process.wait_for_stderr("ended by signal 9; steps wait while it is taken again")
    eventually(lambda: is_met(server, request))
    server.push("t", {"id": ROWS})
    server.process.stop(signal.SIGKILL, code=-signal.SIGKILL)
    assert count_after_restart(frun) == ROWS + 1


def test_a_snapshot_that_hangs_holds_up_neither_steps_nor_a_stop(frun: Runner) -> None:
    server = serve(frun, SQL)
    load(server)
    hang_a_snapshot(server)
    server.push("t", {"id": ROWS})
    assert "warning" not in server.process.stop().stderr
    assert count_after_restart(frun) == ROWS + 1


@pytest.mark.parametrize(("max_memory", "forks"), [("1TiB", True), ("1MiB", False)])
def test_a_run_above_half_of_max_memory_takes_its_snapshots_without_a_process(
    frun: Runner, max_memory: str, forks: bool
) -> None:
    """The run allocates too little for the limit itself to be checked."""
    server = serve(frun, SQL, max_memory=max_memory)
    server.push("t", {"id": 1})
    request = request_snapshot(server)
    eventually(lambda: is_met(server, request))
    status = Path(f"/proc/{server.process.popen.pid}/stat").read_text()
    page_faults_of_children = int(status.rpartition(")")[2].split()[8])
    assert (page_faults_of_children != 0) == forks
    server.push("t", {"id": 2})
    server.process.stop(signal.SIGKILL, code=-signal.SIGKILL)
    assert count_after_restart(frun) == 2
