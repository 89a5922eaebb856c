"""Reads the records of a sqllogictest file that apply to a PostgreSQL-like engine."""

import lzma
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ENGINE = "postgresql"


@dataclass(frozen=True)
class Statement:
    line: int
    sql: str


@dataclass(frozen=True)
class Query:
    line: int
    sql: str
    # A letter for each column: I, R or T.
    types: str
    sort: str
    # The values, or one line with their number and hash.
    expected: list[str]


def read_records(path: Path) -> Iterator[Statement | Query]:
    """A statement that must fail changes nothing, so is left out."""
    for line, block in _blocks(path):
        applies = True
        while block and block[0].startswith(("skipif ", "onlyif ")):
            condition, engine = block.pop(0).split()[:2]
            applies &= (engine == ENGINE) == (condition == "onlyif")
        if not applies or not block:
            continue
        match block[0].split():
            case ["statement", "ok", *_]:
                yield Statement(line, "\n".join(block[1:]))
            case ["query", types, *options]:
                end = block.index("----") if "----" in block else len(block)
                sort = options[0] if options else "nosort"
                yield Query(line, "\n".join(block[1:end]), types, sort, block[end + 1 :])
            case ["halt", *_]:
                return
            case ["statement", "error", *_] | ["hash-threshold", *_]:
                pass
            case _:
                raise ValueError(f"{path}:{line}: not a sqllogictest record: {block[0]}")


def _blocks(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The runs of lines between blank ones, without comments, and where each starts."""
    block: list[str] = []
    start = 0
    with lzma.open(path, "rt") if path.suffix == ".xz" else path.open() as file:
        lines = file.read().split("\n")
    for number, line in enumerate([*lines, ""], 1):
        if not line.strip():
            if block:
                yield start, block
            block = []
        elif not line.startswith("#"):
            start = start if block else number
            block.append(line)
