"""Evaluates many views in one run of feldera-run, and tells apart those that spoil it."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from benchmark import product
from conformance.relations import Relation, batches, with_needs

TIMEOUT_SECONDS = 120
PROGRAM = "program.sql"
DIAGNOSTIC = re.compile(rf"^\S*{re.escape(PROGRAM)}:(\d+):\d+: error: (.*)", re.MULTILINE)
FAILED_VIEW = re.compile(rf"^error: view (\S+) \(\S*{re.escape(PROGRAM)}[:\d]*\): ", re.MULTILINE)


class Verdict(Enum):
    PASSED = "passed"
    WRONG = "wrong"
    # Exit 2, with a message about the SQL.
    REFUSED = "refused"
    # An error while running, or rejected input.
    FAILED = "failed"
    # A signal, an internal error or a timeout.
    CRASHED = "crashed"


@dataclass(frozen=True)
class Fault:
    verdict: Verdict
    message: str


# A view's rows as JSON lines, or why it has none.
Outcome = str | Fault


def as_array(json_lines: str) -> str:
    return "[" + json_lines.rstrip("\n").replace("\n", ",") + "]"


def as_inserts(rows: Iterable[object]) -> str:
    """As changes, so that the table gets the operators that can also delete."""
    return "".join(json.dumps({"insert": row}) + "\n" for row in rows)


def evaluate(views: Iterable[Relation], workers: int) -> Iterator[tuple[Relation, Outcome]]:
    """Each view with its outcome, in no fixed order."""
    for batch in batches(views):
        pending = [batch]
        while pending:
            outcomes, retries = _attempt(pending.pop(), workers)
            yield from outcomes.items()
            pending += filter(None, retries)


def _attempt(
    views: list[Relation], workers: int
) -> tuple[dict[Relation, Outcome], list[list[Relation]]]:
    """The outcomes that one run settles, and smaller batches of the other views."""
    relations = with_needs(views)
    with product.working_folder(_memory_folder()) as folder:
        fault = _run(_write_spec(folder, relations, views), workers)
        if fault is None:
            return {view: _output(folder, view).read_text() for view in views}, []
    if fault.verdict == Verdict.REFUSED and (refusals := _refusals(views, fault.message)):
        return refusals, [[view for view in views if view not in refusals]]
    if len(views) == 1:
        message = FAILED_VIEW.sub("", fault.message).partition("\n")[0]
        return {views[0]: Fault(fault.verdict, message)}, []
    named = set(FAILED_VIEW.findall(fault.message))
    suspects = [view for view in views if view.name in named] or views[: len(views) // 2]
    return {}, [[view for view in views if view not in suspects], suspects]


def _memory_folder() -> Path | None:
    """A run syncs each output file, which on a disk takes ten times as long as all else."""
    folder = Path("/dev/shm")
    return folder if folder.is_dir() and shutil.disk_usage(folder).free > 1 << 30 else None


def _output(folder: Path, view: Relation) -> Path:
    return folder / f"{view.name}.out"


def _write_spec(folder: Path, relations: list[Relation], views: list[Relation]) -> Path:
    (folder / PROGRAM).write_text("".join(f"{relation.sql}\n;\n" for relation in relations))
    connectors = [
        product.view_output(view.name, "file_output", "json", path=str(_output(folder, view)))
        for view in views
    ]
    for table in relations:
        if table.records is not None:
            path = folder / f"{table.name}.in"
            path.write_text(table.records)
            connectors.append(product.table_input(table.name, "file_input", "json", path=str(path)))
    spec = folder / "spec.json"
    spec.write_text(json.dumps({"sql_file": PROGRAM, "connectors": connectors}))
    return spec


def _run(spec: Path, workers: int) -> Fault | None:
    command = [str(product.BINARY), spec.name, "--final", "--quiet", f"--workers={workers}"]
    try:
        run = subprocess.run(command, cwd=spec.parent, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return Fault(Verdict.CRASHED, f"no answer in {TIMEOUT_SECONDS} s")
    message = run.stderr.decode(errors="replace")
    if run.returncode not in range(4) or "internal error" in message:
        return Fault(Verdict.CRASHED, f"exit {run.returncode}: {message}")
    if run.returncode == 0:
        return None
    return Fault(Verdict.REFUSED if run.returncode == 2 else Verdict.FAILED, message)


def _refusals(views: list[Relation], diagnostics: str) -> dict[Relation, Outcome]:
    """The views that a diagnostic points into, or into something that they need."""
    owners = [owner for owner in with_needs(views) for _ in range(owner.sql.count("\n") + 2)]
    messages: dict[Relation, str] = {}
    for line, message in DIAGNOSTIC.findall(diagnostics):
        messages.setdefault(owners[min(int(line), len(owners)) - 1], message)
    refusals: dict[Relation, Outcome] = {}
    for view in views:
        if cause := next((need for need in with_needs([view]) if need in messages), None):
            refusals[view] = Fault(Verdict.REFUSED, messages[cause])
    return refusals
