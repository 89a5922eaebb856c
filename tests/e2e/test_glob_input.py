"""file_input on globs and folders."""

import gzip
import os
import shutil
from typing import Any

import pytest

from support.runner import Runner
from support.specs import COPY_SQL, STDOUT, copy_spec, from_file, inserted, rows, transport


def glob_spec(path: str, sink: dict[str, Any] = STDOUT, **config: Any) -> dict[str, Any]:
    return copy_spec(transport("file_input", path=path, **config), sink)


def csv_spec(path: str) -> dict[str, Any]:
    spec = glob_spec(path, follow=True)
    spec["connectors"][0]["format"] = {"name": "csv"}
    return spec


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("in", [1, 2, 10, 20, 30, 40]),
        ("in/", [1, 2, 10, 20, 30, 40]),
        ("in/*.json", [1, 2, 10]),
        ("in/p?.json", [1, 2]),
        ("in/p[2-9].json", [2]),
        ("in/*/*.json", [30]),
        ("in/**/*.json", [1, 2, 10, 30, 40]),
        ("i*/sub/", [30, 40]),
        ("in/*.tmp", [91]),
        ("in/.*.json", [90]),
    ],
)
def test_files_are_read_in_the_order_of_their_names(
    frun: Runner, path: str, expected: list[int]
) -> None:
    files = {"p10.json": 10, "p2.json": 2, "p1.json": 1, "q.txt": 20, "sub/a.json": 30}
    files |= {"sub/deep/a.json": 40, ".hidden.json": 90, "p3.json.tmp": 91, "_SUCCESS": 92}
    files |= {"~$p1.json": 93, "p1.json~": 94, ".git/a.json": 95, "_temporary/a.json": 96}
    for name, number in files.items():
        frun.write(f"in/{name}", rows([number]).rstrip())
    frun.write("in/p0.json", "")
    (frun.folder / "in/sub/deep/circle").symlink_to("..")
    (frun.folder / "in/same.json").symlink_to("p1.json")
    assert inserted(frun.run(glob_spec(path), "--once").lines) == expected


def test_a_name_that_exists_is_no_glob(frun: Runner) -> None:
    frun.write("[a]/x[1].json", rows([1]))
    frun.write("[a]/x1.json", rows([2]))
    assert inserted(frun.run(glob_spec("[a]/x[1].json"), "--once").lines) == [1]
    assert inserted(frun.run(glob_spec("[a]/x?.json"), "--once").lines) == [2]


def test_each_file_has_its_own_header_encoding_and_compression(frun: Runner) -> None:
    frun.write("a.csv", "n,other\n1,x")
    frun.write("b.csv", gzip.compress(b"other;n\nx;2\nx;bad\n"))
    frun.write("c.csv", "n\n3\n".encode("utf-16"))
    spec = {"sql": COPY_SQL, "connectors": [from_file("t", "*.csv")]}
    assert inserted(frun.run(spec, "--once", "--print", "v", code=3).lines) == [1, 2, 3]
    assert frun.rejects()[0]["position"].endswith("b.csv:3")


@pytest.mark.parametrize(
    ("path", "cause"), [("*.csv", "no file to read"), ("absent/*", "No such file or directory")]
)
def test_a_glob_without_files_leaves_the_output_alone(frun: Runner, path: str, cause: str) -> None:
    output = frun.write("out", "precious")
    spec = glob_spec(path, transport("file_output", path="out"))
    assert cause in frun.run(spec, "--once", code=1).stderr
    assert output.read_text() == "precious"


def test_a_glob_never_reads_what_the_run_writes(frun: Runner) -> None:
    frun.write("in/a.jsonl", rows([1]) + b"bad\n")
    (frun.folder / "link").symlink_to("in")
    spec = glob_spec("in/*.jsonl", transport("file_output", path="link/out.jsonl"))
    assert "would read the file of output" in frun.run(spec, "--once", code=2).stderr
    for flags in [("--rejects", "in/bad.jsonl"), ("--state-dir", "in/state")]:
        assert "would read" in frun.run(glob_spec("in"), "--once", *flags, code=2).stderr
    with (frun.folder / "in/out.json").open("wb") as output:
        frun.run(glob_spec("in"), "--once", stdout=output, code=2)

    for _ in range(2):
        result = frun.run(glob_spec("**/*.jsonl"), "--once", code=3)
        assert inserted(result.lines) == [1]
        assert {reject["record"] for reject in frun.rejects()} == {"bad"}


def test_new_files_and_folders_are_followed(frun: Runner) -> None:
    frun.write("in/z.json", rows([1]))
    run = frun.start(glob_spec("in", follow=True))
    run.wait_for_lines(1)
    frun.write("in/a.json", rows([2]).rstrip())
    run.wait_for_lines(2)
    frun.write("in/b.json.part", rows([3])).rename(frun.folder / "in/b.json")
    run.wait_for_lines(3)
    frun.write("in/new/deep/c.json", rows([4]))
    run.wait_for_lines(4)
    frun.write("outside/d.json", rows([5])).parent.rename(frun.folder / "in/moved")
    run.wait_for_lines(5)
    (frun.folder / "in/new").rename(frun.folder / "in/renamed")
    (frun.folder / "in/z.json").rename(frun.folder / "in/z.done")
    (frun.folder / "in/a.json").touch()
    frun.write("in/renamed/deep/e.json", rows([6]))
    run.wait_for_lines(6)
    result = run.stop()
    assert inserted(result.lines) == [1, 2, 3, 4, 5, 6]
    assert "warning" not in result.stderr


def test_files_that_are_being_written_take_turns(frun: Runner) -> None:
    with (
        (frun.folder / "a.csv").open("wb", buffering=0) as a,
        (frun.folder / "b.csv").open("wb", buffering=0) as b,
    ):
        a.write(b"n,other\n1,x\n3")
        b.write(b"other;n\nx;2\n")
        run = frun.start(csv_spec("*.csv"))
        run.wait_for_lines(2)
        a.write(b"3,x\n")
        run.wait_for_lines(3)
        b.write(b"x;4\nx;5")
        run.wait_for_lines(4)
        b.write(b"5")
    run.wait_for_lines(5)
    with (frun.folder / "a.csv").open("ab") as a:
        a.write(b"6,x\nbad,x\n")
    run.wait_for_lines(6)
    assert inserted(run.stop().lines) == [1, 2, 33, 4, 55, 6]
    assert frun.rejects()[0]["position"].endswith("a.csv:5")


def test_a_compressed_file_waits_until_it_is_closed(frun: Runner) -> None:
    packed = gzip.compress(rows([2, 3]))
    frun.write("in/b", rows([1]))
    with (frun.folder / "in/a").open("wb", buffering=0) as file:
        file.write(packed[:-9])
        run = frun.start(glob_spec("in", follow=True))
        run.wait_for_lines(1)
        file.write(packed[-9:])
    run.wait_for_lines(3)
    assert inserted(run.stop().lines) == [1, 2, 3]


def test_a_file_is_followed_through_rotation_out_of_the_glob(frun: Runner) -> None:
    log = frun.write("a.log", rows([1]))
    run = frun.start(glob_spec("*.log", follow=True))
    run.wait_for_lines(1)
    with log.open("ab", buffering=0) as old:
        log.rename(f"{log}.1")
        old.write(rows([2]))
    frun.write("a.log", rows([1]))
    run.wait_for_lines(3)
    frun.write("a.log", rows([3]))
    run.wait_for_lines(4)
    result = run.stop()
    assert inserted(result.lines) == [1, 2, 1, 3]
    assert "truncated" in result.stderr


@pytest.mark.parametrize("removed_first", [False, True])
def test_the_compressed_copy_of_a_log_is_not_read_again(frun: Runner, removed_first: bool) -> None:
    log = frun.write("in/a.log", rows([1]))
    run = frun.start(glob_spec("in", follow=True))
    run.wait_for_lines(1)
    rotated = log.rename(f"{log}.1")
    compressed = log.with_name("a.log.1.gz")
    with compressed.open("wb") as copy:
        # By the time that this file is read, the copy has been seen while it is empty.
        frun.write("in/z.log", rows([0]))
        run.wait_for_lines(2)
        copy.write(gzip.compress(rows([1, 2])))
        if removed_first:
            rotated.unlink()
    run.wait_for_lines(3)
    rotated.unlink(missing_ok=True)
    compressed.rename(f"{log}.2.gz")
    frun.write("in/a.log.1.gz", gzip.compress(rows([1, 3])))
    run.wait_for_lines(5)
    assert inserted(run.stop().lines) == [1, 0, 2, 1, 3]


def test_an_empty_log_is_not_taken_for_the_original_of_a_copy(frun: Runner) -> None:
    empty = frun.write("in/a.log", "")
    copy = frun.write("in/a.log.1.gz", gzip.compress(rows([1])))
    run = frun.start(glob_spec("in", follow=True))
    run.wait_for_lines(1)
    empty.unlink()
    frun.write("longer", gzip.compress(rows([1, 2]))).rename(copy)
    run.wait_for_lines(2)
    assert inserted(run.stop().lines) == [1, 2]


@pytest.mark.parametrize("path", ["a.log", "*.log"])
def test_a_file_that_is_never_at_its_end_still_catches_up(frun: Runner, path: str) -> None:
    log = frun.write("a.log", rows([1]) * 100_000)
    frun.write("later.jsonl", rows([2]))
    spec = glob_spec(path, follow=True)
    spec["connectors"][0].update(labels="busy", max_queued_bytes=4096)
    spec["connectors"][1].update(max_queued_bytes=1)
    spec["connectors"].append(from_file("t", "later.jsonl", start_after="busy"))
    reading, writing = os.pipe()
    frun.start(spec, "--no-state", stdout=writing)
    os.close(writing)
    with os.fdopen(reading, "rb") as output, log.open("ab", buffering=0) as file:
        for count, line in enumerate(output):
            if b"2" in line:
                return
            assert count < 2_000_000
            if count % 1000 == 0:
                file.write(rows([1]) * 1000)
    pytest.fail("the run ended")


def test_thousands_of_files_are_each_read_once(frun: Runner) -> None:
    for number in range(1000):
        frun.write(f"in/{number}", rows([number]))
    run = frun.start(glob_spec("in", follow=True))
    for number in range(1000, 2000):
        frun.write(f"in/{number}", rows([number]))
    run.wait_for_lines(2000)
    assert sorted(inserted(run.stop().lines)) == list(range(2000))


def test_a_followed_folder_that_is_deleted_stops_the_run(frun: Runner) -> None:
    frun.write("in/a", rows([1]))
    run = frun.start(glob_spec("in", follow=True))
    run.wait_for_lines(1)
    shutil.rmtree(frun.folder / "in")
    assert "folder was moved or deleted" in run.wait(code=1).stderr
