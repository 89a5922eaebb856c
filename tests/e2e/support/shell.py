"""Runs the commands of a page or an example as its reader would, in one shell."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from support.broker import refusing_port
from support.runner import BINARY, CRASH_REPORT, REPOSITORY, Process

# Those that pages and examples listen on. A test gets free ones in their place.
PORTS = ("8080", "8099")
# feldera-run writes JSON with no space after a colon.
TYPED = re.compile(r'\{"[^"]*": ')


class Shell:
    """Its folder looks like a checkout that has been built. What it prints is one stream."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "build").mkdir()
        (folder / "build/feldera-run").symlink_to(BINARY)
        (folder / "configs").symlink_to(REPOSITORY / "configs")
        with ExitStack() as stack:
            self.ports = {port: str(stack.enter_context(refusing_port())) for port in PORTS}
        path = f"{folder / 'build'}:{os.environ['PATH']}"
        self._process = Process(
            subprocess.Popen(
                ["bash", "-o", "pipefail"],
                cwd=folder,
                env={**os.environ, "PATH": path, "no_proxy": "*"},
                start_new_session=True,
                **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
            )
        )
        self._process.send("exec 3>&2 2>&1; trap 'failed=$?' ERR\n")
        self._commands = 0
        self._lines_read = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.popen.pid, signal.SIGKILL)
        output = self._process.finish(code=None).stdout
        assert not CRASH_REPORT.search(output), output

    def run(self, command: str, transcript: Iterable[str] = (), *, fails: bool = False) -> None:
        """`transcript` has the lines that it prints, or that are typed to it, in their order."""
        self._commands += 1
        pipe = self.folder / f"build/keyboard-{self._commands}"
        os.mkfifo(pipe)
        self._process.send(
            f"failed=0; {{ {self._with_free_ports(command)}\n}} <{pipe} 3>&-\n"
            f'echo "{self._commands}: exit $failed" >&3\n'
        )
        with pipe.open("wb", buffering=0) as keyboard:
            for line in transcript:
                if TYPED.match(line):
                    keyboard.write(f"{line}\n".encode())
                else:
                    self.expect(line)
        code = self._process.wait_for_match(re.compile(rf"\b{self._commands}: exit (\d+)\n"))[1]
        assert (code != "0") == fails, f"{command}: exit {code}\n" + "\n".join(self.read())

    def expect(self, line: str) -> None:
        """Waits for the next line, which must be this one. `...` stands for any text."""
        printed = self._process.wait_for_lines(self._lines_read + 1)[self._lines_read]
        self._lines_read += 1
        pattern = ".*".join(map(re.escape, self._with_free_ports(line).split("...")))
        assert re.fullmatch(pattern, printed), f"expected {line!r}, but got {printed!r}"

    def read(self) -> list[str]:
        """All that has been printed and not yet read."""
        end = f"end of output {self._lines_read}"
        self._process.send(f"printf '\\n{end}\\n'\n")
        self._process.wait_for_stdout(f"\n{end}\n")
        lines = self._process.wait_for_lines(0)
        unread, self._lines_read = lines[self._lines_read : lines.index(end)], lines.index(end) + 1
        return [line for line in unread if line]

    def _with_free_ports(self, text: str) -> str:
        text = text.replace("feldera-run query ", "feldera-run query --url http://127.0.0.1:8080 ")
        return re.sub(rf"\b({'|'.join(PORTS)})\b", lambda port: self.ports[port[0]], text)
