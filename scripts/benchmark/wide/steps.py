"""One row at a time through standard input, into a loaded table."""

import statistics
import time

from benchmark import product, usage
from benchmark.wide import runs
from benchmark.wide.cases import CASES, Case
from benchmark.wide.results import Session, Target, show

STEP = Target("A step of one row takes under 1 ms, at the median", lambda seconds: seconds < 1e-3)
ROWS_CHANGED = 200


def run(session: Session) -> None:
    chosen = [(f"{case.name}:steps", case) for case in CASES if "steps" in case.tags]
    header = ["One row a step", "Rows loaded", "p50 ms", "Worst ms", "CPU ms each"]
    show(header, (measure(session, *each) for each in chosen if session.wants(each[0])))


def await_count(pipeline: product.Pipeline, count: int) -> None:
    """Reads standard output, which has the changes to one count, until that is `count`."""
    while pipeline.read_line() != b'{"insert":{"n":%d}}' % count:
        pass


def measure(session: Session, name: str, case: Case) -> list[str]:
    """Deletes rows from all over the table, and inserts each again."""
    inputs = runs.Inputs(case, session.scale.tenth())
    tables = [inputs.scale.table(each) for each in case.tables]
    rows = tables[0].plain().read_bytes().splitlines()
    counted = " UNION ALL ".join(f"SELECT 1 FROM {each}" for each in case.tables)
    sql = f"{case.program()} CREATE VIEW size AS SELECT COUNT(*) AS n FROM ({counted})"
    source = product.table_input(case.tables[0], "stdin_input", "csv")
    source["format"]["config"] = {"weights": True, "headers": False}
    total = sum(table.rows for table in tables)
    with product.working_folder(inputs.scale.cache) as folder:
        changes = folder / "changes.json"
        outputs = [
            runs.changes_output("v", changes),
            product.view_output("size", "stdout_output", "json"),
        ]
        spec = product.write_spec(folder, sql, [*inputs.connectors(), source, *outputs])
        with product.running(spec, folder) as pipeline:
            await_count(pipeline, total)
            times = []
            cpu = usage.cpu_seconds(pipeline.pid)
            for row in rows[:: max(len(rows) // ROWS_CHANGED, 1)]:
                for weight in (-1, 1):
                    start = time.perf_counter()
                    pipeline.write_line(b"%s,%d" % (row, weight))
                    await_count(pipeline, total + min(weight, 0))
                    times.append(time.perf_counter() - start)
            cpu = (usage.cpu_seconds(pipeline.pid) - cpu) / len(times)
            pipeline.stop()
        if session.checks:
            with runs.connect(inputs) as database:
                runs.compare(database, name, case.duckdb_sql, changes)
    median = statistics.median(times)
    met = cpu if session.judges_cpu else median
    return [
        name,
        f"{tables[0].rows:,}",
        session.judge(STEP, case.name, met, f"{median * 1e3:.3f}"),
        f"{max(times) * 1e3:.3f}",
        f"{cpu * 1e3:.3f}",
    ]
