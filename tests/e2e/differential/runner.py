"""Gives a program and a history to feldera-run."""

import json
from collections import Counter
from decimal import Decimal
from typing import Any

from differential.histories import Change
from differential.oracle import Contents, as_json
from differential.relations import View, program_text
from differential.schema import TABLES, Row, Value
from support.runner import Runner
from support.specs import from_file, json_lines, transport


def stepwise_test(changes: list[Change], answers: list[Contents], step_size: int) -> dict[str, Any]:
    """A test for a spec. `answers[n]` is what the views hold after `n` changes."""
    # A history that comes in one step meets state that no step has touched.
    steps: list[dict[str, Any]] = [{"contents": answers[0]}] if step_size == 1 else []
    for start in range(0, len(changes), step_size):
        step = changes[start : start + step_size]
        inputs = [{change.action: {change.table.name: [change.fields]}} for change in step]
        steps.append({"input": inputs, "contents": answers[start + len(step)]})
    return {"name": f"steps of {step_size}", "steps": steps}


def check_steps(frun: Runner, views: list[View], tests: list[dict[str, Any]], workers: int) -> None:
    spec = frun.write("steps.json", json.dumps({"sql": program_text(views), "tests": tests}))
    result = frun.command("test", "--workers", str(workers), spec, code=None)
    assert result.code == 0, f"{result.stdout}{result.stderr}\n{program_text(views)}"


def comparable(row: Row) -> tuple[Any, ...]:
    """A row of JSON values, with each number as the oracle spells a decimal."""
    return tuple(
        as_json(Decimal(str(v)) + 0) if type(v) in (int, float) else _hashable(v) for v in row
    )


def _hashable(value: Value) -> Any:
    return json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value


def run_files(
    frun: Runner, views: list[View], changes: list[Change], *flags: str, **attributes: Any
) -> dict[str, Counter[tuple[Any, ...]]]:
    """Runs from JSON files to JSON files, and returns how often each view holds each row.

    `attributes` are those of the input connectors.
    """
    checked = [view.name for view in views if not view.local]
    connectors = [
        {"view": view, "transport": transport("file_output", path=f"{view}.out.json")}
        for view in checked
    ]
    for table in TABLES:
        records = ({c.action: c.fields} for c in changes if c.table is table)
        frun.write(f"{table.name}.json", json_lines(records))
        connectors.append(from_file(table.name, f"{table.name}.json", **attributes))
    frun.run({"sql": program_text(views), "connectors": connectors}, *flags)
    return {view: sum_changes((frun.folder / f"{view}.out.json").read_text()) for view in checked}


def sum_changes(output: str) -> Counter[tuple[Any, ...]]:
    """A plain row, as --final writes it, is an insert."""
    rows: Counter[Row] = Counter()
    for line in output.splitlines():
        record = json.loads(line)
        if "delete" in record:
            row = tuple(map(_hashable, record["delete"].values()))
            assert rows[row] > 0, f"deletes a row that the view does not hold: {line}"
            rows[row] -= 1
        else:
            rows[tuple(map(_hashable, record.get("insert", record).values()))] += 1
    return Counter(map(comparable, rows.elements()))
