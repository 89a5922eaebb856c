"""Compressed files, pipes and URLs, made by Python's own compressors."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable
from typing import Any

import pytest
import zstandard

from support.runner import Runner
from support.specs import COPY_SQL, STDIN, copy_spec, from_file, inserted, rows, transport
from support.web import Reply, WebServer

COMPRESS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": lambda data: gzip.compress(data, 1),
    "zstd": zstandard.ZstdCompressor(write_checksum=True).compress,
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
}
DECOMPRESSOR: dict[str, Callable[[], Any]] = {
    "gzip": lambda: zlib.decompressobj(31),
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
}
each_codec = pytest.mark.parametrize("codec", COMPRESS)

# Several blocks of each codec, and more than one chunk.
NUMBERS = list(range(45_000))
BODY = rows(NUMBERS)


def file_spec(**config: Any) -> dict[str, Any]:
    return copy_spec(transport("file_input", path="in", **config))


@each_codec
def test_members_are_read_as_one_stream(frun: Runner, codec: str) -> None:
    members = [BODY[:1003], b"", BODY[1003:].rstrip()]
    frun.write("in", b"".join(map(COMPRESS[codec], members)) + bytes(8))
    assert inserted(frun.run(file_spec(), "--once").lines) == NUMBERS


@each_codec
def test_reads_of_one_byte_give_the_same_rows(frun: Runner, codec: str) -> None:
    frun.write("in", COMPRESS[codec](rows(range(50))) + COMPRESS[codec](rows(range(50, 99))))
    assert inserted(frun.run(file_spec(buffer_size_bytes=1), "--once").lines) == list(range(99))


@each_codec
def test_a_cut_loses_nothing_before_it(frun: Runner, codec: str) -> None:
    packed = COMPRESS[codec](BODY)
    packed = packed[: len(packed) * 9 // 10]
    frun.write("in", packed)
    result = frun.run(file_spec(), "--once", code=1)
    assert f"its {codec} data is cut off after {len(packed)} bytes" in result.stderr
    decompressor = DECOMPRESSOR[codec]()
    readable = decompressor.decompress(packed)
    while codec == "bzip2" and (more := decompressor.decompress(b"")):
        readable += more
    assert readable
    assert inserted(result.lines) == NUMBERS[: readable.count(b"\n")]
    assert frun.rejects() == []


@each_codec
@pytest.mark.parametrize("place", [0, -3], ids=["header", "trailer"])
def test_damage_loses_nothing_before_it(frun: Runner, codec: str, place: int) -> None:
    second = bytearray(COMPRESS[codec](rows(range(100, 200))))
    second[place] ^= 0x55
    frun.write("in", COMPRESS[codec](rows(range(100))) + second)
    result = frun.run(file_spec(), "--once", code=1)
    assert f"its {codec} data is corrupt" in result.stderr
    assert inserted(result.lines) == list(range(100 if place == 0 else 200))


def test_a_flipped_bit_that_leaves_valid_text_is_found(frun: Runner) -> None:
    frun.write("in", gzip.compress(rows([100]), 0).replace(b"100", b"101"))
    assert "corrupt" in frun.run(file_spec(), "--once", code=1).stderr


@pytest.mark.parametrize("filler", [b"x", b" " * 4095 + b"\n"], ids=["one record", "blank lines"])
def test_a_bomb_is_refused_in_little_memory(frun: Runner, filler: bytes) -> None:
    member = COMPRESS["zstd"](filler * ((16 << 20) // len(filler)))
    frun.write("in", member * 4096)
    result = frun.run({**file_spec(), "runtime": {"max_memory": "64MiB"}}, "--once", code=1)
    assert "over 128 MiB and over 1000 times its size" in result.stderr


def test_the_limit_is_exact(frun: Runner) -> None:
    body = rows(range(10))
    frun.write("in", gzip.compress(body))
    assert len(frun.run(file_spec(max_decompressed_bytes=len(body)), "--once").lines) == 10
    result = frun.run(file_spec(max_decompressed_bytes=len(body) - 2), "--once", code=1)
    assert "max_decompressed_bytes" in result.stderr
    assert len(result.lines) == 9


def test_a_huge_window_is_refused(frun: Runner) -> None:
    frun.write("in", b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3]) + b"\x01\x00\x00")
    assert "window of over 128 MiB" in frun.run(file_spec(), "--once", code=1).stderr


def test_the_name_gives_the_format(frun: Runner) -> None:
    frun.write("x.CSV.gz", gzip.compress(b"other;n\na;7\n"))
    spec = {"sql": COPY_SQL, "connectors": [from_file("t", "x.CSV.gz")]}
    assert inserted(frun.run(spec, "--once", "--print", "v").lines) == [7]


@each_codec
def test_the_plan_sees_that_a_compressed_file_holds_no_deletes(frun: Runner, codec: str) -> None:
    spec = file_spec()
    spec["connectors"][1]["format"] = {"name": "csv", "config": {"weights": False}}
    frun.write("in", COMPRESS[codec](rows([5])))
    assert frun.run(spec, "--once").lines == ["5"]


def test_unpacking_can_be_turned_off(frun: Runner) -> None:
    packed = frun.write("in", gzip.compress(b"text")).read_bytes()
    sql = "CREATE TABLE t (b VARBINARY); CREATE VIEW v AS SELECT OCTET_LENGTH(b) AS n FROM t;"
    for decompress, size in [(True, 4), (False, len(packed))]:
        spec = copy_spec(transport("file_input", path="in", decompress=decompress), sql=sql)
        spec["connectors"][0]["format"] = {"name": "raw"}
        assert inserted(frun.run(spec, "--once").lines) == [size]


def test_a_compressed_pipe_is_live(frun: Runner) -> None:
    run = frun.start(copy_spec(STDIN))
    packer = zlib.compressobj(wbits=31)
    run.send(packer.compress(rows([1])) + packer.flush(zlib.Z_SYNC_FLUSH))
    run.wait_for_lines(1)
    run.send(packer.compress(rows([2])) + packer.flush())
    assert inserted(run.finish().lines) == [1, 2]


def test_a_compressed_url_survives_a_broken_connection(frun: Runner, http: WebServer) -> None:
    packed, tag = gzip.compress(BODY), {"ETag": '"1"'}
    url = http.serve(
        "/x.json.gz", Reply(packed, headers=tag, cut_after=5000), Reply(packed, 200, tag, True)
    )
    result = frun.run(copy_spec(transport("url_input", path=url)), "--once")
    assert inserted(result.lines) == NUMBERS
    assert http.requests[1]["Range"] == "bytes=5000-"


def test_a_cut_off_url_is_an_error(frun: Runner, http: WebServer) -> None:
    url = http.serve("/x", Reply(gzip.compress(rows([1]))[:-2]))
    result = frun.run(copy_spec(transport("url_input", path=url)), "--once", code=1)
    assert "cut off" in result.stderr
    assert inserted(result.lines) == [1]


@pytest.mark.parametrize("kind", ["mapped", "compressed"])
def test_a_file_that_is_truncated_while_it_is_read_is_an_error(frun: Runner, kind: str) -> None:
    piece = rows(range(10**17, 10**17 + 40_000))
    path = frun.write("in", (piece if kind == "mapped" else gzip.compress(piece, 0)) * 40)
    spec = file_spec()
    spec["connectors"][0]["max_queued_bytes"] = spec["connectors"][1]["max_queued_bytes"] = 65536
    ours, theirs = os.pipe()
    run = frun.start(spec, "--once", stdout=theirs)
    os.close(theirs)
    with os.fdopen(ours, "rb") as output:
        output.readline()
        os.truncate(path, 100)
        output.read()
    assert "in was truncated" in run.wait(code=1).stderr
