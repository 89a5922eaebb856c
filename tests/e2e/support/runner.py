"""Runs the binary under test: $FRUN_BINARY, or build/feldera-run."""

import json
import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("FRUN_BINARY", REPOSITORY / "build/feldera-run")).resolve()

# Only a failing test waits this long.
TIMEOUT_SECS = 120

CRASH_REPORT = re.compile(r"\wSanitizer|: runtime error: |internal error at ")

# A path, as it is; or a spec as YAML text or as a dictionary, which is written to a file first.
Spec = Path | str | Mapping[str, Any]
# Bytes or text to send through a pipe, or an open file or descriptor.
Input = bytes | str | IO[Any] | int


@dataclass(frozen=True)
class Result:
    code: int
    output: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        return self.output.decode()

    @property
    def lines(self) -> list[str]:
        return self.stdout.splitlines()

    @property
    def records(self) -> list[Any]:
        return [json.loads(line) for line in self.lines]


class Process:
    """A running feldera-run, whose output is collected as it comes."""

    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        self.popen = popen
        self._output = bytearray()
        self._errors = bytearray()
        self._changed = threading.Condition()
        pipes = [(popen.stdout, self._output), (popen.stderr, self._errors)]
        piped = [(pipe, collected) for pipe, collected in pipes if pipe]
        self._open_pipes = len(piped)
        for arguments in piped:
            threading.Thread(target=self._collect, args=arguments, daemon=True).start()

    def send(self, data: bytes | str) -> None:
        """Writes to its standard input."""
        assert self.popen.stdin
        self.popen.stdin.write(data.encode() if isinstance(data, str) else data)
        self.popen.stdin.flush()

    def wait_for_lines(self, count: int) -> list[str]:
        """All whole lines of standard output so far, once there are at least `count`."""
        self._wait(lambda: self._output.count(b"\n") >= count, f"{count} lines")
        with self._changed:
            return self._output[: self._output.rfind(b"\n") + 1].decode().splitlines()

    def wait_for_stdout(self, text: str) -> None:
        self._wait(lambda: text.encode() in self._output, f"{text!r} on standard output")

    def wait_for_stderr(self, text: str) -> None:
        self._wait(lambda: text.encode() in self._errors, f"{text!r} on standard error")

    def wait_for_match(self, pattern: re.Pattern[str]) -> re.Match[str]:
        """The first match on standard error."""
        self._wait(lambda: bool(pattern.search(self._stderr())), f"{pattern.pattern!r}")
        with self._changed:
            return next(pattern.finditer(self._stderr()))

    def stop(self, signal_number: int = signal.SIGTERM, *, code: int | None = 0) -> Result:
        self.popen.send_signal(signal_number)
        return self.wait(code=code)

    def finish(self, *, code: int | None = 0) -> Result:
        """Closes its standard input, and waits for its end."""
        if self.popen.stdin:
            with suppress(BrokenPipeError):
                self.popen.stdin.close()
        return self.wait(code=code)

    def wait(self, *, code: int | None = 0) -> Result:
        """Waits for its end, and checks its exit code unless `code` is None."""
        self._wait(lambda: self._open_pipes == 0, "the end")
        result = Result(self.popen.wait(TIMEOUT_SECS), bytes(self._output), self._stderr())
        assert not CRASH_REPORT.search(result.stderr), result.stderr
        assert code in (None, result.code), f"exit {result.code}, not {code}:\n{result.stderr}"
        return result

    def peak_memory(self) -> int:
        status = Path(f"/proc/{self.popen.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) << 10

    def check_memory(self, limit: int) -> None:
        """A sanitizer holds freed memory back, so no limit applies under one."""
        if "san.so" not in Path(f"/proc/{self.popen.pid}/maps").read_text():
            assert self.peak_memory() < limit

    def _stderr(self) -> str:
        return self._errors.decode(errors="replace")

    def _collect(self, pipe: IO[bytes], collected: bytearray) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), 1 << 16):
                with self._changed:
                    collected += data
                    self._changed.notify_all()
        with self._changed:
            self._open_pipes -= 1
            self._changed.notify_all()

    def _wait(self, condition: Callable[[], bool], what: str) -> None:
        with self._changed:
            self._changed.wait_for(lambda: condition() or self._open_pipes == 0, TIMEOUT_SECS)
            assert condition(), (
                f"waited in vain for {what}\n"
                f"standard output ends: {bytes(self._output[-2000:])!r}\n"
                f"standard error: {self._stderr()}"
            )


class Runner:
    """Starts feldera-run in one folder. A sanitizer's report fails the test."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._processes: list[Process] = []

    def write(self, name: str, content: bytes | str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def spec(self, spec: Spec) -> Path:
        if isinstance(spec, Path):
            return spec
        # A run that has just been started may not have read its own spec yet.
        running = any(process.popen.poll() is None for process in self._processes)
        stem = f"pipeline-{len(self._processes)}" if running else "pipeline"
        if isinstance(spec, str):
            return self.write(f"{stem}.yaml", spec)
        return self.write(f"{stem}.json", json.dumps(spec, indent=2))

    def run(self, spec: Spec, *flags: str | Path, **options: Any) -> Result:
        """`feldera-run SPEC FLAGS...` to its end, with the options of `command`."""
        return self.command(self.spec(spec), *flags, **options)

    def start(self, spec: Spec, *flags: str | Path, **options: Any) -> Process:
        """`feldera-run SPEC FLAGS...` in the background, with the options of `launch`."""
        return self.launch(self.spec(spec), *flags, **options)

    def command(
        self, *arguments: str | Path, stdin: Input = b"", code: int | None = 0, **options: Any
    ) -> Result:
        """`feldera-run ARGUMENTS...` to its end. Checks the exit code unless `code` is None."""
        if not isinstance(stdin, bytes | str):
            return self.launch(*arguments, stdin=stdin, **options).wait(code=code)
        process = self.launch(*arguments, **options)
        with suppress(BrokenPipeError):
            process.send(stdin)
        return process.finish(code=code)

    def launch(
        self, *arguments: str | Path, env: Mapping[str, str] | None = None, **options: Any
    ) -> Process:
        """`feldera-run ARGUMENTS...` in the background. Other options are those of Popen."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        popen = subprocess.Popen(
            [BINARY, *arguments],
            env={**os.environ, "no_proxy": "*", **(env or {})},
            **{"cwd": self.folder, **pipes, **options},
        )
        self._processes.append(Process(popen))
        return self._processes[-1]

    def rejects(self) -> list[dict[str, Any]]:
        """The lines of the rejects files in the folder."""
        files = sorted(self.folder.glob("*.rejects.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    def reasons(self) -> list[str]:
        return [reject["reason"] for reject in self.rejects()]

    def close(self) -> None:
        """Ends whatever is still running."""
        for process in self._processes:
            process.popen.kill()
        for process in self._processes:
            process.finish(code=None)
