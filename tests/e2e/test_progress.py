"""What a run shows on standard error: the live table, plain lines, JSON and the summary."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from contextlib import suppress
from typing import Any

import pyte
import pytest

from support.runner import TIMEOUT_SECS, Runner
from support.specs import COPY_SQL, STDIN, copy_spec, rows, transport

TO_FILE = transport("file_output", path="out.json")
NAMED = {"name": "pipeline"}
COLOUR = re.compile(rb"\x1b\[[\d;]*m")
SUMMARY = r"pipeline: done after [\d.]+ m?s: {} in \(.*/s\), {} out, {} rejected, peak memory .*iB"


class Terminal:
    """A run whose standard error is a pseudo-terminal, and what an emulator makes of that."""

    def __init__(
        self,
        frun: Runner,
        spec: dict[str, Any],
        *flags: str,
        size: tuple[int, int] = (24, 100),
        env: dict[str, str] | None = None,
        shows_output: bool = False,
    ) -> None:
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))
        self._screen = pyte.Screen(size[1], size[0])
        self._stream = pyte.ByteStream(self._screen)
        self.raw = b""
        self.process = frun.start(
            spec | NAMED,
            *flags,
            stderr=slave,
            stdout=slave if shows_output else subprocess.PIPE,
            env={"TERM": "xterm", "NO_COLOR": ""} | (env or {}),
        )
        os.close(slave)

    @property
    def text(self) -> str:
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    def wait_for(self, pattern: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECS
        while not re.search(pattern, self.text):
            can_come = self._read() and time.monotonic() < deadline
            assert can_come, f"{pattern!r} never showed:\n{self.text}"

    def finish(self, code: int = 0) -> None:
        self.process.finish(code=code)
        while self._read():
            pass
        os.close(self._master)

    def _read(self) -> bool:
        data = b""
        if select.select([self._master], [], [], TIMEOUT_SECS)[0]:
            with suppress(OSError):  # The other end has closed.
                data = os.read(self._master, 1 << 16)
        self.raw += data
        self._stream.feed(data)
        return bool(data)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_the_table_is_redrawn_below_messages(frun: Runner, no_color: str) -> None:
    terminal = Terminal(frun, copy_spec(STDIN, TO_FILE), env={"NO_COLOR": no_color})
    terminal.process.send(rows(range(1500)))
    terminal.wait_for(
        r"pipeline  running  .* memory .*iB\nconnector +records +rate +lag +rejects\n"
    )
    terminal.wait_for(r"in  t.stdin_input +1,500 +\d+/s +0 +0\nout v.file_output +1,500")
    terminal.process.send('{"n": "\\u001b[2J\x1b[2J"}\n')
    terminal.wait_for(r"t.stdin_input +1,50\d +\d+/s +0 +1\n")
    terminal.finish()

    lines = terminal.text.splitlines()
    assert lines[0].startswith("warning: ")
    assert [line.split()[0] for line in lines[-4:-1]] == ["connector", "in", "out"]
    assert re.fullmatch(SUMMARY.format(r"1,50\d", "1,500", 1), lines[-1])
    assert "running" not in terminal.text
    assert b"\x1b[2J" not in terminal.raw
    assert bool(COLOUR.search(terminal.raw)) == (not no_color)


def test_a_finite_input_has_a_bar_and_the_time_left(frun: Runner) -> None:
    slow = transport("datagen", plan=[{"limit": 20_000, "rate": 1000}])
    connectors = [{"table": "t", "transport": slow}, {"view": "v", "transport": TO_FILE}]
    terminal = Terminal(frun, {"sql": COPY_SQL, "connectors": connectors}, "--no-state")
    terminal.wait_for(r"t.datagen .* \[#*\.+\] \d+%, [\d.]+ s left")
    terminal.process.popen.terminate()
    terminal.finish()
    assert "pipeline: stopped after " in terminal.text


def test_the_table_fits_a_small_terminal(frun: Runner) -> None:
    outputs = [
        {"view": "v", "name": f"{n}-{'x' * 60}", "transport": transport("null_output")}
        for n in range(9)
    ]
    spec = {"sql": COPY_SQL, "connectors": [{"table": "t", "transport": STDIN}, *outputs]}
    terminal = Terminal(frun, spec, size=(7, 40))
    terminal.wait_for(
        r"\Apipeline  running.*\nconnector.*\nin .*\nout 0-x+\.\.x+ +0 .*\nout 1.*\nand 7 more\Z"
    )
    terminal.finish()


def test_records_on_the_terminal_are_not_drawn_over(frun: Runner) -> None:
    spec = copy_spec(STDIN) | {"runtime": {"progress_interval": "20ms"}}
    terminal = Terminal(frun, spec, shows_output=True)
    terminal.process.send(rows([7]))
    terminal.wait_for(r"running after .*: 1 in")
    terminal.finish()
    assert '{"insert":{"n":7}}' in terminal.text
    assert b"\x1b" not in terminal.raw


def test_quiet_shows_nothing_on_a_terminal(frun: Runner) -> None:
    terminal = Terminal(frun, copy_spec(STDIN, TO_FILE), "--quiet")
    terminal.finish()
    assert terminal.raw == b""


def test_a_short_run_is_silent_without_a_terminal(frun: Runner) -> None:
    spec = copy_spec(STDIN) | {"runtime": {"progress_interval": "1h"}}
    assert frun.run(spec, stdin=rows([1])).stderr == ""


def test_plain_lines_come_only_when_records_move(frun: Runner) -> None:
    process = frun.start(copy_spec(STDIN) | NAMED | {"runtime": {"progress_interval": "10ms"}})
    for count in (1, 2):
        process.send(rows([count]))
        process.wait_for_stderr(f", {count} out, 0 rejected, memory ")
    *lines, summary = process.finish().stderr.splitlines()
    assert 2 <= len(lines) <= 4
    assert all(line.startswith("pipeline: running after ") for line in lines)
    assert re.fullmatch(SUMMARY.format(2, 2, 0), summary)


def test_json_logs_hold_warnings_and_the_summary(frun: Runner) -> None:
    frun.write("in.json", rows(range(5)) + b'{"n": "x"}\n')
    spec = copy_spec(transport("file_input", path="in.json"))
    result = frun.run(spec, "--once", "--log-format", "json", code=3)
    logs = [json.loads(line) for line in result.stderr.splitlines()]
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z", log["time"]) for log in logs)
    assert logs[0]["level"] == "warning"
    summary = logs[-1]
    assert (summary["event"], summary["state"], summary["rejects"]) == ("summary", "done", 1)
    assert summary["inputs"][0] | {"name": "t.file_input", "progress": 1} == summary["inputs"][0]
    assert summary["outputs"][0]["records"] == 5
    assert summary["memory_bytes"] > 1 << 20


def test_json_logs_hold_errors(frun: Runner) -> None:
    faulty = frun.run({"sql": "CREATE TABEL"}, "--log-format", "json", code=2)
    assert "TABEL" in json.loads(faulty.stderr)["message"]

    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT 1 / n AS n FROM t;"
    spec = copy_spec(STDIN, sql=sql) | {"runtime": {"log_format": "json"}}
    error = json.loads(frun.run(spec, stdin=rows([0]), code=1).stderr.splitlines()[-1])
    assert error["level"] == "error"
    assert "division by zero" in error["message"]
