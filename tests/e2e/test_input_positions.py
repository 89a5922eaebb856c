"""Files, globs and URLs go on where an earlier run left them."""

import gzip
import os
import random
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from support.runner import TIMEOUT_SECS, Process, Result, Runner
from support.specs import STDIN, copy_spec, inserted, rows, transport
from support.web import Reply, WebServer

STATE = ("--state-dir", "state")
OUT = transport("file_output", path="out")


def file_spec(path: str, format_name: str = "json", **config: Any) -> dict[str, Any]:
    spec = copy_spec(transport("file_input", path=path, **config), OUT)
    spec["connectors"][0]["format"] = {"name": format_name}
    return spec


LOG = file_spec("log", follow=True)


def written(frun: Runner) -> list[int]:
    path = frun.folder / "out"
    return inserted(path.read_bytes().split(b"\n")[:-1]) if path.exists() else []


def append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def await_rows(frun: Runner, run: Process, count: int) -> None:
    deadline = time.monotonic() + TIMEOUT_SECS
    output = frun.folder / "out"
    while not output.exists() or output.read_bytes().count(b"\n") < count:
        assert run.popen.poll() is None, run.wait(code=None).stderr
        assert time.monotonic() < deadline, f"waited in vain for {count} rows"
        time.sleep(0.005)


def run_and_kill(frun: Runner, spec: dict[str, Any], count: int) -> Result:
    run = frun.start(spec, *STATE)
    await_rows(frun, run, count)
    return run.stop(signal.SIGKILL, code=None)


def run_once(frun: Runner, spec: dict[str, Any], code: int = 0) -> Result:
    return frun.run(spec, "--once", *STATE, code=code)


STORED: dict[str, Callable[[str], bytes]] = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "utf-16": lambda text: text.encode("utf-16-le"),
}


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("path", ["in/a", "in"])
@pytest.mark.parametrize("stored", STORED)
def test_a_file_that_has_grown_goes_on_under_its_header(
    frun: Runner, stored: str, path: str, follow: bool
) -> None:
    def lines(numbers: range) -> str:
        return "".join(f"é;{number}\n" for number in numbers)

    spec = file_spec(path, "csv", follow=follow)
    file = frun.write("in/a", STORED[stored]("\ufeffother;n\n" + lines(range(1000))))
    run_once(frun, spec)
    append(file, STORED[stored](lines(range(1000, 1010))))
    run_once(frun, spec)
    run_once(frun, spec)
    assert written(frun) == list(range(1010))


@pytest.mark.parametrize("path", ["in/a", "in"])
@pytest.mark.parametrize(
    "changed", [range(1, 1001), range(500), [*range(999), 111]], ids=["head", "shorter", "tail"]
)
def test_a_file_that_has_changed_stops_the_run(frun: Runner, path: str, changed: Any) -> None:
    size = frun.write("in/a", rows(range(1000))).stat().st_size
    run_once(frun, file_spec(path))
    frun.write("in/a", rows(changed))
    stderr = run_once(frun, file_spec(path), code=1).stderr
    assert f"in/a: the {size} bytes that an earlier run read have changed" in stderr
    assert written(frun) == list(range(1000))


@pytest.mark.parametrize(("follow", "cause"), [(False, "no file"), (True, "are gone")])
def test_a_cut_off_file_goes_on_once_it_is_whole(frun: Runner, follow: bool, cause: str) -> None:
    spec = file_spec("in", follow=follow)
    packed = gzip.compress(rows(range(5000)))
    frun.write("in/a", packed[:4000])
    run_once(frun, spec, code=1)
    assert written(frun)
    (frun.folder / "in/a").unlink()
    assert cause in run_once(frun, spec, code=1).stderr
    frun.write("in/a", packed)
    run_once(frun, spec)
    assert written(frun) == list(range(5000))


def test_redirected_standard_input_goes_on_unless_it_is_another_file(frun: Runner) -> None:
    for numbers in [1], [1, 2], [3]:
        with frun.write("in", rows(numbers)).open("rb") as file:
            frun.run(copy_spec(STDIN, OUT), *STATE, stdin=file)
    assert written(frun) == [1, 2, 3]


@pytest.mark.parametrize("path", ["log", "lo?"])
def test_once_leaves_a_line_that_is_being_written_to_the_next_run(frun: Runner, path: str) -> None:
    with (frun.folder / "log").open("wb", buffering=0) as log:
        log.write(b"n\n1\n2")
        run_once(frun, file_spec(path, "csv", follow=True))
        log.write(b"2\n")
    run_once(frun, file_spec(path, "csv", follow=True))
    assert written(frun) == [1, 22]


@pytest.mark.parametrize("compress", [False, True])
def test_a_log_that_was_rotated_while_down_is_read_in_order(frun: Runner, compress: bool) -> None:
    log = frun.write("log", rows([1]) + b'{"n":')
    run_and_kill(frun, LOG, 1)
    append(log, b"2}\n")
    log.rename(f"{log}.3")
    for name, number in ("log.4", 0), ("log.2", 3), ("log.1", 4), ("log.bak", 0), ("log", 5):
        frun.write(name, rows([number]))
    for age in range(1, 5):
        rotated = frun.folder / f"log.{age}"
        if compress and age > 1:
            packed = frun.write(f"log.{age}.gz", gzip.compress(rotated.read_bytes()))
            rotated.unlink()
            rotated = packed
        os.utime(rotated, (0, 1000 - age))
    run_and_kill(frun, LOG, 5)
    append(log, rows([6]))
    run_once(frun, LOG)
    assert written(frun) == [1, 2, 3, 4, 5, 6]


def test_a_run_may_resume_between_a_rotation_and_the_new_log(frun: Runner) -> None:
    log = frun.write("log", rows([1]))
    run_and_kill(frun, LOG, 1)
    append(log.rename(f"{log}.old"), rows([2]))
    run = frun.start(LOG, *STATE)
    await_rows(frun, run, 2)
    frun.write("log", rows([1]))
    await_rows(frun, run, 3)
    run.stop()
    assert written(frun) == [1, 2, 1]


@pytest.mark.parametrize("copied", [False, True])
def test_a_log_that_was_truncated_while_down(frun: Runner, copied: bool) -> None:
    log = frun.write("log", rows([1]))
    run_and_kill(frun, LOG, 1)
    append(log, rows([2]))
    if copied:
        shutil.copy(log, f"{log}.1")
    frun.write("log", rows([3, 4]))
    stderr = run_once(frun, LOG).stderr
    assert written(frun) == ([1, 2, 3, 4] if copied else [1, 3, 4])
    assert ("erased anything after byte 8" in stderr) != copied


def test_a_log_that_has_left_its_folder_stops_the_run_until_it_is_back(frun: Runner) -> None:
    log = frun.write("log", rows([1]))
    run_and_kill(frun, LOG, 1)
    append(log, rows([2]))
    away = log.rename(frun.write("away/log", ""))
    frun.write("log", rows([3]))
    assert "read up to byte 8 is no longer in its folder" in run_once(frun, LOG, code=1).stderr
    away.rename(f"{log}.1")
    run_once(frun, LOG)
    assert written(frun) == [1, 2, 3]


@pytest.mark.parametrize("follow", [False, True])
def test_a_folder_gives_only_what_is_new(frun: Runner, follow: bool) -> None:
    spec = file_spec("in", follow=follow)
    files = [frun.write(f"in/{name}", rows([n])) for n, name in enumerate("mnop")]
    run_and_kill(frun, spec, 4) if follow else run_once(frun, spec)
    files[0].unlink()
    files[1].rename(frun.folder / "in/renamed")
    frun.write("copy", rows([2, 4])).rename(files[2])
    frun.write("in/a", rows([5]))
    frun.write("in/n", rows([1]))
    run_and_kill(frun, spec, 7)
    run_once(frun, spec)
    assert written(frun)[:4] == [0, 1, 2, 3]
    assert sorted(written(frun)[4:]) == [1, 4, 5]


def write_at(frun: Runner, name: str, numbers: list[int], second: int) -> Path:
    data = rows(numbers)
    path = frun.write(name, gzip.compress(data) if name.endswith(".gz") else data)
    os.utime(path, (second, second))
    return path


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize(
    ("original", "new", "second", "is_copy"),
    [
        ("app.log", "app.log.gz", 2, True),
        ("app.log", "app.log.2.gz", 2, True),
        ("app.log", "app.log-20240131.gz", 2, True),
        ("app.log.1", "app.log.2.gz", 1, True),
        ("app.log.1", "app.log.2.gz", 2, False),
        ("app.log.1", "app.log.10.gz", 2, False),
        ("sales.json.2024-01-01", "sales.json.2024-01-02.gz", 2, False),
        ("host-10.0.0.1", "host-10.0.0.2.gz", 2, False),
        ("app.log", "other.log.gz", 1, False),
        ("a/app.log", "b/app.log.gz", 1, False),
    ],
)
def test_only_the_compressed_copy_of_a_file_goes_on_from_it(
    frun: Runner, follow: bool, original: str, new: str, second: int, is_copy: bool
) -> None:
    spec = file_spec("in", follow=follow)
    path = write_at(frun, f"in/{original}", [1], 1)
    run_once(frun, spec)
    write_at(frun, f"in/{new}", [1, 2], second)
    path.unlink()
    run_once(frun, spec)
    run_once(frun, spec)
    assert written(frun) == ([1, 2] if is_copy else [1, 1, 2])


def test_a_log_is_known_by_its_last_name_when_it_is_compressed(frun: Runner) -> None:
    spec = file_spec("in")
    log = frun.write("in/app.log", rows([1]))
    run_once(frun, spec)
    log = log.rename(log.with_name("app-2024-01-31.log"))
    run_once(frun, spec)
    frun.write(f"in/{log.name}.gz", gzip.compress(rows([1])))
    log.unlink()
    run_once(frun, spec)
    assert written(frun) == [1]


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("stops_after_the_copy", [False, True])
def test_a_folder_of_logs_that_were_rotated_is_read_oldest_first(
    frun: Runner, follow: bool, stops_after_the_copy: bool
) -> None:
    spec = file_spec("in", follow=follow)
    log = write_at(frun, "in/app.log", [1], 1)
    run_once(frun, spec)
    write_at(frun, "in/app.log.3.gz", [1, 2], 2)
    if stops_after_the_copy:
        log.unlink()
        run_once(frun, spec)
    write_at(frun, "in/app.log.2.gz", [3], 3)
    write_at(frun, "in/app.log.1", [4], 3)
    write_at(frun, "next", [1, 5], 4).rename(log)
    assert "truncated" not in run_once(frun, spec).stderr
    assert written(frun) == [1, 2, 3, 4, 1, 5]


@pytest.mark.parametrize("interval", ["10ms", "1h"])
def test_kills_in_the_middle_of_a_glob_repeat_nothing(frun: Runner, interval: str) -> None:
    for part in range(30):
        body = rows(range(part * 1000, (part + 1) * 1000))
        frun.write(f"in/{part}", gzip.compress(body) if part % 2 else body)
    spec = {**file_spec("in"), "runtime": {"snapshot_interval": interval}}
    spec["connectors"][0]["max_batch_size"] = 70
    for count in 500, 4500, 11_000, 20_000:
        run_and_kill(frun, spec, count)
    run_once(frun, spec)
    assert written(frun) == list(range(30_000))


@pytest.mark.parametrize("path", ["log", "log*"])
def test_random_writes_rotations_and_kills_lose_and_repeat_nothing(frun: Runner, path: str) -> None:
    generator = random.Random(5)
    spec = file_spec(path, follow=True)
    log = frun.write("log", rows([0]))
    count = 1
    run_and_kill(frun, spec, count)
    for _ in range(12):
        run = frun.start(spec, *STATE)
        for _ in range(8):
            append(log, rows(range(count, count + 20)))
            count += 20
            if generator.random() < 0.3:
                log.rename(f"{log}-{20270000 + count}")
                log.touch()
            time.sleep(generator.random() / 100)
        run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    run_once(frun, spec)
    assert sorted(written(frun)) == list(range(count))


URL_ROWS = list(range(10**17, 10**17 + 60_000))
URL_BODY = rows(URL_ROWS)


def begin_url(frun: Runner, http: WebServer, body: bytes, headers: dict[str, str]) -> Any:
    """Kills a run that has read most of the body, and returns its spec."""
    url = http.serve("/data", Reply(body, headers=headers, cut_after=len(body) - 999, stall=True))
    spec = copy_spec(transport("url_input", path=url), OUT)
    run_and_kill(frun, spec, 59_000)
    return spec


@pytest.mark.parametrize("server", ["ranges", "ignores ranges", "no validator", "gzip"])
def test_a_url_goes_on_and_is_then_not_fetched_again(
    frun: Runner, http: WebServer, server: str
) -> None:
    body = gzip.compress(URL_BODY, 1) if server == "gzip" else URL_BODY
    headers = {} if server == "no validator" else {"ETag": '"1"'}
    spec = begin_url(frun, http, body, headers)
    http.serve("/data", Reply(body, headers=headers, ranges=server != "ignores ranges"))
    run_once(frun, spec)
    http.serve("/data", Reply(status=404))
    run_once(frun, spec)
    assert written(frun) == URL_ROWS


@pytest.mark.parametrize("validated", [False, True])
def test_a_url_that_has_changed_stops_the_run(
    frun: Runner, http: WebServer, validated: bool
) -> None:
    spec = begin_url(frun, http, URL_BODY, {"ETag": '"1"'} if validated else {})
    changed = Reply(URL_BODY, headers={"ETag": '"2"'}) if validated else Reply(URL_BODY[:-50_000])
    http.serve("/data", changed)
    assert "that an earlier run read have changed" in run_once(frun, spec, code=1).stderr


@pytest.mark.parametrize("header", [b"", b"n\n"])
@pytest.mark.parametrize("backup", [False, True])
def test_a_log_that_had_no_row_yet_is_found_in_its_copy(
    frun: Runner, header: bytes, backup: bool
) -> None:
    spec = file_spec("log", "csv", follow=True)
    os.utime(frun.write("log.2", header + b"0\n"), (0, 900))
    log = frun.write("log", header)
    os.utime(log, (0, 1000))
    run_once(frun, spec)
    append(log, b"1\n")
    shutil.copy(log, f"{log}.1")
    frun.write("log", header + (b"1\n2\n" if backup else b"2\n"))
    run_once(frun, spec)
    assert written(frun) == [1, 2]


def test_a_half_written_line_waits_for_the_next_run(frun: Runner) -> None:
    spec = file_spec("log", "csv", follow=True)
    log = frun.write("log", b"1\n12")
    run_once(frun, spec)
    append(log, b"34\n")
    assert "going on from the state in state" in run_once(frun, spec).stderr
    assert written(frun) == [1, 1234]


def test_a_second_run_leaves_a_live_output_alone(frun: Runner) -> None:
    frun.write("log", rows([1]))
    run = frun.start(LOG, *STATE)
    await_rows(frun, run, 1)
    assert "another run is writing" in frun.run(LOG, "--final", code=1).stderr
    run.stop()
    assert written(frun) == [1]


def test_a_cut_off_content_encoding_is_an_error(frun: Runner, http: WebServer) -> None:
    reply = Reply(gzip.compress(rows(range(50)))[:-14], headers={"Content-Encoding": "gzip"})
    source = transport("url_input", path=http.serve("/rows", reply))
    frun.run(copy_spec(source, OUT), "--once", code=1)


@pytest.mark.parametrize("path", ["in/a", "in"])
def test_a_last_line_that_was_read_and_then_grows_stops_the_run(frun: Runner, path: str) -> None:
    spec = file_spec(path, "csv")
    (frun.folder / "in").mkdir()
    file = frun.folder / "in/a"
    file.write_bytes(b"1\n2")
    run_once(frun, spec)
    append(file, b"3\n")
    assert "last line had no line break" in run_once(frun, spec, code=1).stderr
    file.write_bytes(b"1\n2\n3\n")
    run_once(frun, spec)
    assert written(frun) == [1, 2, 3]
