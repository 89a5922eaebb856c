"""Text input in encodings other than UTF-8."""

import codecs
import gzip
import json
from typing import Any

import pytest

from support.runner import Result, Runner
from support.specs import STDIN, copy_spec, transport

SQL = "CREATE TABLE t (n INT, s VARCHAR); CREATE VIEW v AS SELECT * FROM t;"


def text_spec(source: dict[str, Any], name: str = "csv", **options: Any) -> dict[str, Any]:
    spec = copy_spec(source, sql=SQL)
    spec["connectors"][0]["format"] = {"name": name, "config": options}
    return spec


def read(frun: Runner, data: bytes, name: str = "csv", code: int = 0, **options: Any) -> Result:
    frun.write("in", data)
    source = transport("file_input", path="in", buffer_size_bytes=options.pop("reads", 1 << 20))
    return frun.run(text_spec(source, name, **options), "--once", code=code)


def texts(result: Result) -> list[str]:
    return [record["insert"]["s"] for record in result.records]


@pytest.mark.parametrize("reads", [1, 1 << 20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_mark_names_the_encoding(frun: Runner, encoding: str, reads: int) -> None:
    # U+0A0A holds the byte of a line feed.
    data = "\ufeffs\tn\r\nZoë\t1\r\n\u0a0a😀\t2".encode(encoding)
    assert texts(read(frun, data, reads=reads)) == ["Zoë", "\u0a0a😀"]
    assert texts(read(frun, data, encoding="windows-1252")) == ["Zoë", "\u0a0a😀"]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("windows-1252", "€ café"),
        ("latin-1", "Åse"),
        ("Shift_JIS", "表ソ"),
        ("ISO-2022-JP", "日本語"),
        ("GB18030", "中文😀"),
        ("UTF-16BE", "Zoë"),
        ("IBM037", "EBCDIC"),
    ],
)
def test_the_option_names_the_encoding(frun: Runner, encoding: str, text: str) -> None:
    line = json.dumps({"n": 1, "s": text}, ensure_ascii=False) + "\n"
    result = read(frun, (line * 2).encode(encoding), "json", encoding=encoding, reads=3)
    assert texts(result) == [text] * 2


@pytest.mark.parametrize(
    ("encoding", "bad", "shown"),
    [
        ("windows-1252", b"\x81", "x81"),
        ("Shift_JIS", b"\x95", "x95"),
        ("UTF-16LE", b"\x00\xd8", "xD8"),
    ],
)
def test_an_undecodable_byte_costs_only_its_record(
    frun: Runner, encoding: str, bad: bytes, shown: str
) -> None:
    before, after = "1,a\n2,b".encode(encoding), "\n3,c\n".encode(encoding)
    assert texts(read(frun, before + bad + after, code=3, encoding=encoding)) == ["a", "c"]
    [reject] = frun.rejects()
    assert reject["position"].endswith("in:2")
    assert shown in reject["record"]
    assert "encoding" in reject["reason"]


def test_a_character_that_is_cut_off_at_the_end_costs_its_record(frun: Runner) -> None:
    assert texts(read(frun, "1,a\n2,bc".encode("utf-16")[:-1], code=3)) == ["a"]


def test_compressed_text_of_many_chunks_is_converted(frun: Runner) -> None:
    expected = [f"é😀{n}" for n in range(40_000)]
    text = "".join(f"1,{value}\n" for value in expected)
    assert texts(read(frun, gzip.compress(text.encode("utf-16"), 1))) == expected


def test_a_pipe_may_pause_inside_a_character(frun: Runner) -> None:
    data = codecs.BOM_UTF16_LE + "1,a\n2,😀\n".encode("utf-16-le")
    run = frun.start(text_spec(STDIN, headers=False))
    run.send(data[:-5])
    run.wait_for_lines(1)
    run.send(data[-5:])
    assert texts(run.finish()) == ["a", "😀"]


@pytest.mark.parametrize("encoding", ["klingon", "ascii//IGNORE"])
def test_an_unknown_encoding_is_refused(frun: Runner, encoding: str) -> None:
    assert encoding in read(frun, b"", code=2, encoding=encoding).stderr
