"""Builds the parts of specs that most tests need."""

import json
from collections.abc import Iterable
from typing import Any


def json_lines(records: Iterable[Any]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def from_file(table: str, path: str, **attributes: Any) -> dict[str, Any]:
    transport = {"name": "file_input", "config": {"path": path}}
    return {"table": table, "transport": transport, **attributes}


def from_stdin(table: str, **attributes: Any) -> dict[str, Any]:
    return {"table": table, "transport": {"name": "stdin_input"}, **attributes}


def to_stdout(view: str, **attributes: Any) -> dict[str, Any]:
    return {"view": view, "transport": {"name": "stdout_output"}, **attributes}
