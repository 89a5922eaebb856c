"""file_input, file_output, stdin_input, stdout_output and null_output."""

import os
import resource
import signal
import socket
import threading
from pathlib import Path

import pytest

from support.runner import Runner
from support.specs import STDIN, copy_spec, inserted, rows, transport

FILE = transport("file_input", path="in.json")
FOLLOWED = transport("file_input", path="in.json", follow=True)

# More than any pipe holds.
MANY = range(200_000)


def append(frun: Runner, data: bytes, name: str = "in.json") -> None:
    with (frun.folder / name).open("ab") as file:
        file.write(data)


def test_plain_bytes_never_get_the_name_of_a_compressed_file(frun: Runner) -> None:
    spec = copy_spec(FILE, transport("file_output", path="out.json.gz"))
    assert "does not compress" in frun.run(spec, "--once", code=2).stderr


def test_file_to_file_replaces_the_old_output(frun: Runner) -> None:
    frun.write("in.json", rows(range(3)).rstrip())
    output = frun.write("out.json", "stale\n" * 100)
    frun.run(copy_spec(FILE, transport("file_output", path="out.json")), "--once")
    assert inserted(output.read_text().splitlines()) == [0, 1, 2]


def test_reads_of_one_byte_give_the_same_rows(frun: Runner) -> None:
    frun.write("in.json", rows(range(100)))
    source = transport("file_input", path="in.json", buffer_size_bytes=1)
    assert inserted(frun.run(copy_spec(source), "--once").lines) == list(range(100))


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent.json", "No such file or directory"), ("in.json/x", "Not a directory")],
)
def test_an_unreadable_input_leaves_the_output_alone(frun: Runner, path: str, cause: str) -> None:
    frun.write("in.json", "")
    output = frun.write("out.json", "precious")
    spec = copy_spec(transport("file_input", path=path), transport("file_output", path="out.json"))
    assert cause in frun.run(spec, "--once", code=1).stderr
    assert output.read_text() == "precious"


def test_follow_waits_for_the_rest_of_a_line(frun: Runner) -> None:
    frun.write("in.json", rows([1]) + b'{"n":2')
    run = frun.start(copy_spec(FOLLOWED))
    run.wait_for_lines(1)
    append(frun, b'2}\n{"n":3')
    run.wait_for_lines(2)
    assert inserted(run.stop().lines) == [1, 22]
    assert frun.rejects() == []


def test_follow_under_once_ends(frun: Runner) -> None:
    frun.write("in.json", rows([1, 2]))
    assert inserted(frun.run(copy_spec(FOLLOWED), "--once").lines) == [1, 2]


def test_follow_loses_and_repeats_nothing_through_quick_rotations(frun: Runner) -> None:
    log = frun.write("in.json", rows([0]))
    run = frun.start(copy_spec(FOLLOWED))
    run.wait_for_lines(1)
    for generation in range(50):
        first = 1 + 20 * generation
        with log.open("ab", buffering=0) as old:
            old.write(rows(range(first, first + 10)))
            log.rename(f"{log}.{generation}")
            log.touch()
            old.write(rows(range(first + 10, first + 20)))
    run.wait_for_lines(1001)
    assert inserted(run.stop().lines) == list(range(1001))


@pytest.mark.parametrize("backup", [False, True], ids=["renamed over", "written in place"])
def test_follow_reads_only_what_a_saved_copy_adds(frun: Runner, backup: bool) -> None:
    log = frun.write("in.json", rows([1, 2]))
    run = frun.start(copy_spec(FOLLOWED))
    run.wait_for_lines(2)
    if backup:
        log.rename(f"{log}~")
        for n in (1, 2, 3):
            append(frun, rows([n]))
    else:
        frun.write("draft", rows([1, 2, 3])).rename(log)
    run.wait_for_lines(3)
    append(frun, rows([4]))
    run.wait_for_lines(4)
    frun.write("draft", rows([5])).rename(log)
    run.wait_for_lines(5)
    assert inserted(run.stop().lines) == [1, 2, 3, 4, 5]


def test_follow_does_not_wait_for_a_shorter_copy_that_has_been_replaced(frun: Runner) -> None:
    log = frun.write("in.json", rows([1, 2]))
    run = frun.start(copy_spec(FOLLOWED))
    run.wait_for_lines(2)
    log.rename(f"{log}~")
    frun.write("in.json", rows([1])).rename(f"{log}.1")
    frun.write("in.json", rows([3]))
    run.wait_for_lines(4)
    assert inserted(run.stop().lines) == [1, 2, 1, 3]


def test_follow_starts_again_after_truncation(frun: Runner) -> None:
    frun.write("in.json", rows([1, 2]))
    run = frun.start(copy_spec(FOLLOWED))
    run.wait_for_lines(2)
    frun.write("in.json", rows([3, 4, 5]))
    run.wait_for_lines(5)
    result = run.stop()
    assert inserted(result.lines) == [1, 2, 3, 4, 5]
    assert "truncated" in result.stderr


def test_a_fifo_is_live_and_ends_with_its_writer(frun: Runner) -> None:
    os.mkfifo(frun.folder / "in.json")
    run = frun.start(copy_spec(FILE), "--once")
    with (frun.folder / "in.json").open("wb", buffering=0) as fifo:
        fifo.write(rows([1]))
        run.wait_for_lines(1)
        fifo.write(rows([2]))
    assert inserted(run.wait().lines) == [1, 2]


def test_a_record_that_a_stop_cuts_off_in_a_fifo_is_rejected(frun: Runner) -> None:
    fifo = frun.folder / "fifo"
    os.mkfifo(fifo)
    run = frun.start(copy_spec(transport("file_input", path="fifo")))
    with fifo.open("wb", buffering=0) as writer:
        writer.write(rows([1]) + b'{"n":2')
        run.wait_for_lines(1)
        run.stop()
    assert [reject["record"] for reject in frun.rejects()] == ['{"n":2']


def test_a_followed_fifo_outlives_its_writers(frun: Runner) -> None:
    os.mkfifo(frun.folder / "in.json")
    run = frun.start(copy_spec(FOLLOWED))
    for number in (1, 2):
        append(frun, rows([number]))
        run.wait_for_lines(number)
    assert inserted(run.stop().lines) == [1, 2]


@pytest.mark.parametrize("source", [STDIN, transport("file_input", path="/dev/stdin")])
def test_standard_input_is_live_and_its_end_ends_the_run(frun: Runner, source: dict) -> None:
    run = frun.start(copy_spec(source))
    run.send(rows([1]))
    run.wait_for_lines(1)
    run.send(rows([2]).rstrip())
    assert inserted(run.finish().lines) == [1, 2]


@pytest.mark.parametrize(("flags", "code"), [([], 0), (["--once"], 128 + signal.SIGINT)])
def test_a_signal_ends_a_blocked_read(frun: Runner, flags: list[str], code: int) -> None:
    run = frun.start(copy_spec(STDIN), *flags)
    run.send(rows([1]))
    run.wait_for_lines(1)
    assert inserted(run.stop(signal.SIGINT, code=code).lines) == [1]


def test_redirected_standard_input_is_read_from_where_it_stands(frun: Runner) -> None:
    with frun.write("in.json", b"a title\n" + rows([1, 2])).open("rb", buffering=0) as file:
        file.readline()
        assert inserted(frun.run(copy_spec(STDIN), stdin=file).lines) == [1, 2]


def test_standard_input_may_be_a_socket_that_does_not_block(frun: Runner) -> None:
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.setblocking(False)
        run = frun.start(copy_spec(STDIN), stdin=theirs)
        for number in (1, 2):
            ours.sendall(rows([number]))
            run.wait_for_lines(number)
    assert inserted(run.wait().lines) == [1, 2]


def test_an_output_that_is_redirected_standard_input_is_refused(frun: Runner) -> None:
    path = frun.write("in.json", rows([1]))
    with path.open("rb") as file:
        frun.run(copy_spec(STDIN, transport("file_output", path="in.json")), stdin=file, code=2)
    assert path.read_bytes() == rows([1])


def test_a_full_disk_fails_the_run(frun: Runner) -> None:
    spec = copy_spec(STDIN, transport("file_output", path="/dev/full"))
    stderr = frun.run(spec, stdin=rows([1]), code=1).stderr
    assert "cannot write /dev/full: No space left on device" in stderr


def test_a_full_disk_under_standard_output_fails_the_run(frun: Runner) -> None:
    with Path("/dev/full").open("wb") as full:
        stderr = frun.run(copy_spec(STDIN), stdin=rows([1]), stdout=full, code=1).stderr
    assert "cannot write standard output: No space left on device" in stderr


def test_a_write_that_is_cut_short_fails_the_run(frun: Runner) -> None:
    run = frun.start(copy_spec(STDIN, transport("file_output", path="out.json")))
    resource.prlimit(run.popen.pid, resource.RLIMIT_FSIZE, (100, 100))
    run.send(rows(range(100)))
    assert "out.json: File too large" in run.finish(code=1).stderr


def test_an_output_in_a_missing_folder_is_named(frun: Runner) -> None:
    spec = copy_spec(STDIN, transport("file_output", path="absent/out.json"))
    assert "absent/out.json: No such file or directory" in frun.run(spec, code=1).stderr


def test_a_closed_pipe_ends_the_run_quietly(frun: Runner) -> None:
    frun.write("in.json", rows(MANY))
    read_end, write_end = os.pipe()
    run = frun.start(copy_spec(FOLLOWED), "--quiet", stdout=write_end)
    os.close(write_end)
    with os.fdopen(read_end) as pipe:
        assert inserted([pipe.readline()]) == [0]
    assert run.wait().stderr == ""


def test_standard_output_may_be_a_pipe_that_does_not_block(frun: Runner) -> None:
    frun.write("in.json", rows(MANY))
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    run = frun.start(copy_spec(FILE), "--once", stdout=write_end)
    os.close(write_end)
    with os.fdopen(read_end) as pipe:
        assert inserted(pipe) == list(MANY)
    run.wait()


def test_outputs_that_share_standard_output_do_not_tear_lines(frun: Runner) -> None:
    frun.write("in.json", rows(MANY))
    spec = copy_spec(FILE)
    spec["connectors"].append(spec["connectors"][-1])
    assert sorted(inserted(frun.run(spec, "--once").lines)) == sorted([*MANY, *MANY])


def test_dev_stdout_keeps_what_the_shell_appends_to(frun: Runner) -> None:
    log = frun.write("log", "earlier\n")
    with log.open("ab") as file:
        spec = copy_spec(STDIN, transport("file_output", path="/dev/stdout"))
        frun.run(spec, stdin=rows([1]), stdout=file)
    assert log.read_text() == 'earlier\n{"insert":{"n":1}}\n'


def test_a_fifo_output_waits_for_its_reader(frun: Runner) -> None:
    frun.write("in.json", rows(MANY))
    os.mkfifo(frun.folder / "out")
    run = frun.start(copy_spec(FILE, transport("file_output", path="out")), "--once")
    run.wait_for_stderr("the FIFO has no reader")
    with (frun.folder / "out").open() as fifo:
        assert inserted(fifo) == list(MANY)
    run.wait()


def test_a_fifo_output_that_loses_its_reader_fails_the_run(frun: Runner) -> None:
    frun.write("in.json", rows(MANY))
    fifo = frun.folder / "out"
    os.mkfifo(fifo)
    threading.Thread(target=lambda: fifo.open().close(), daemon=True).start()
    spec = copy_spec(FILE, transport("file_output", path="out"))
    assert "Broken pipe" in frun.run(spec, "--once", code=1).stderr


def test_null_output_computes_every_column(frun: Runner) -> None:
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT 10 / n AS tenth FROM t;"
    spec = copy_spec(STDIN, transport("null_output"), sql)
    assert frun.run(spec, stdin=rows([1])).output == b""
    assert "division by zero" in frun.run(spec, stdin=rows([0]), code=1).stderr
