"""Builds the parts of specs that most tests need."""

import json
from collections.abc import Iterable
from typing import Any

Transport = dict[str, Any]


def transport(name: str, **config: Any) -> Transport:
    return {"name": name, "config": config}


STDIN = transport("stdin_input")
STDOUT = transport("stdout_output")

COPY_SQL = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT n FROM t;"


def copy_spec(source: Transport, sink: Transport = STDOUT, sql: str = COPY_SQL) -> dict[str, Any]:
    """Table `t` reads JSON from `source`, and view `v` writes JSON to `sink`."""
    return {
        "sql": sql,
        "connectors": [
            {"table": "t", "transport": source, "format": {"name": "json"}},
            {"view": "v", "transport": sink, "format": {"name": "json"}},
        ],
    }


def rows(numbers: Iterable[int]) -> bytes:
    """The input that holds these numbers."""
    return "".join(f'{{"n":{number}}}\n' for number in numbers).encode()


def inserted(lines: Iterable[str | bytes]) -> list[int]:
    """The numbers in lines of output."""
    return [json.loads(line)["insert"]["n"] for line in lines]


def json_lines(records: Iterable[Any]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def from_file(table: str, path: str, **attributes: Any) -> dict[str, Any]:
    return {"table": table, "transport": transport("file_input", path=path), **attributes}


def from_stdin(table: str, **attributes: Any) -> dict[str, Any]:
    return {"table": table, "transport": {"name": "stdin_input"}, **attributes}


def to_stdout(view: str, **attributes: Any) -> dict[str, Any]:
    return {"view": view, "transport": {"name": "stdout_output"}, **attributes}
