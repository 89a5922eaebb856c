"""Programs with many views or connectors, through each command."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark import product, usage
from benchmark.errors import BenchmarkError
from benchmark.nexmark.duckdb_engine import empty_database
from benchmark.usage import Usage
from benchmark.wide import runs
from benchmark.wide.results import GROWTH, Session, Target, milliseconds, show
from benchmark.wide.tables import TABLES, Scale

START = Target("A program of 1,000 views starts in under 1 s", lambda seconds: seconds < 1)
VIEWS = 1000
CONNECTORS = 500
START_ROWS = 100
CHECKED_VIEWS = 5

# The views take these in turn. {n} is the view's number, and {last} the view before it.
MIXED = [
    "SELECT id, k, x + {n} AS x FROM t WHERE g % 100 = {n} % 100",
    "SELECT id, {last}.k, x + region AS x FROM {last} JOIN u ON {last}.k = u.k",
    "SELECT MAX(id) AS id, k, SUM(x) AS x FROM {last} GROUP BY k",
    "SELECT * FROM {last} QUALIFY ROW_NUMBER() OVER (PARTITION BY k % 10 ORDER BY id) <= 3",
    "SELECT id, k, x FROM t WHERE g = {n} % 1000 AND k NOT IN (SELECT k FROM {last})",
]
CHAINED = [
    "SELECT id, k, x + 1 AS x FROM {last} WHERE id <> {n}",
    "SELECT id, k, MAX(x) AS x FROM {last} GROUP BY id, k",
]


@dataclass(frozen=True)
class Program:
    views: dict[str, str]
    # Each table's shape, and its files.
    tables: dict[str, tuple[str, list[Path]]]
    # The views that are written to files. The others are computed all the same.
    outputs: list[str]

    def write_spec(self, folder: Path) -> Path:
        sql = [
            f"CREATE TABLE {name} ({TABLES[shape].sql_columns()})"
            for name, (shape, _) in self.tables.items()
        ]
        sql += [f"CREATE VIEW {name} AS {query}" for name, query in self.views.items()]
        connectors = [
            product.table_input(name, "file_input", "csv", path=path)
            for name, (_, paths) in self.tables.items()
            for path in paths
        ]
        connectors += [
            runs.changes_output(view, folder / f"output{number}.json")
            for number, view in enumerate(self.outputs)
        ]
        unwritten = [view for view in self.views if view not in self.outputs]
        connectors += [product.view_output(view, "null_output", None) for view in unwritten]
        # `test` itself compares each view with a fresh evaluation.
        table = next(iter(self.tables))
        steps = [{"insert": {table: [{"id": n, "k": n, "g": n, "x": n}]}} for n in range(3)]
        tests = [{"name": "three rows", "steps": steps}]
        return product.write_spec(folder, ";\n".join(sql), connectors, tests=tests)

    def check(self, name: str, folder: Path, scale: Scale) -> None:
        """Compares the last outputs of a run in `folder` with DuckDB's answers."""
        with empty_database() as database:
            for table, (shape, paths) in self.tables.items():
                rows = " UNION ALL ".join(f"FROM {scale.table(shape).reader(p)}" for p in paths)
                database.execute(f"CREATE TABLE {table} AS {rows}")
            for view, query in self.views.items():
                database.execute(f"CREATE TABLE {view} AS {query}")
            for number, view in list(enumerate(self.outputs))[-CHECKED_VIEWS:]:
                runs.compare(database, name, f"FROM {view}", folder / f"output{number}.json")


def with_views(templates: list[str], count: int, scale: Scale) -> Program:
    views = {
        f"v{n}": templates[n % len(templates)].format(n=n, last=f"v{n - 1}" if n else "t")
        for n in range(count)
    }
    tables = {name: (name, [scale.table(name).plain()]) for name in "tu"}
    return Program(views, tables, list(views)[-CHECKED_VIEWS:])


def many_inputs(count: int, scale: Scale) -> Program:
    tables = {"t": ("t", [scale.table("t").plain()] * count)}
    return Program({"v": "SELECT g, COUNT(*), MAX(x) FROM t GROUP BY g"}, tables, ["v"])


def many_outputs(count: int, scale: Scale) -> Program:
    tables = {"t": ("t", [scale.table("t").plain()])}
    return Program({"v": "SELECT id, s FROM t WHERE g < 100"}, tables, ["v"] * count)


def many_tables(count: int, scale: Scale) -> Program:
    numbers = range(count // 2)
    tables = {f"t{n}": ("t", [scale.table("t").plain()]) for n in numbers}
    views = {f"v{n}": f"SELECT g % 10, COUNT(*) FROM t{n} GROUP BY 1" for n in numbers}
    return Program(views, tables, list(views))


@dataclass(frozen=True)
class Family:
    """A program of any size."""

    make: Callable[[int, Scale], Program]
    size: int
    # For the run that is no mere start, `t` has this many times fewer rows than in other cases.
    divisor: int


FAMILIES = {
    "views-mixed": Family(partial(with_views, MIXED), VIEWS, 10),
    "views-chained": Family(partial(with_views, CHAINED), VIEWS, 1000),
    "connectors-inputs": Family(many_inputs, CONNECTORS, 500),
    "connectors-outputs": Family(many_outputs, CONNECTORS, 100),
    "connectors-tables": Family(many_tables, CONNECTORS, 250),
}
ONCE = ["run", "--once", "--quiet"]
COMMANDS = {
    "start": ONCE,
    "start-with-state": [*ONCE, "--state-dir", "state", "--fresh"],
    "run": ONCE,
    "check": ["check"],
    "explain": ["explain"],
    "diagram": ["explain", "--format", "dot"],
    "test": ["test"],
    "export": ["export", "kubernetes"],
}
POD_VOLUME = "/var/lib/feldera-run"
WITHOUT_SPEC = ["--version", "--help", "export schema", "manual", "completion bash"]
INFERRED = ["t", "types", "wide", "large", "orders"]


def run(session: Session) -> None:
    chosen = [(f"{family}:{each}", family, each) for family in FAMILIES for each in COMMANDS]
    header = ["Command", "Size", "ms", "CPU ms", "Over a tenth of the size"]
    show(header, (measure(session, *each) for each in chosen if session.wants(each[0])))
    plain = (each for each in WITHOUT_SPEC if session.wants(f"command-{each}"))
    show(["Command", "ms", "CPU ms"], (measure_plain(session, each) for each in plain))
    header = ["Command", "ms", "CPU ms", "DuckDB ms", "Its CPU ms"]
    show(header, (infer(session, table) for table in INFERRED if session.wants(f"infer-{table}")))


def measure(session: Session, name: str, family_name: str, command: str) -> list[str]:
    family = FAMILIES[family_name]
    rows = session.scale.rows // family.divisor if command == "run" else START_ROWS
    scale = Scale(max(rows, START_ROWS), session.scale.cache)

    def time_command(size: int) -> Usage:
        program = family.make(size, scale)
        with product.working_folder() as folder:
            spec = program.write_spec(folder)
            if command == "export":
                spec.write_text(
                    re.sub(r'"path": ".*/', f'"path": "{POD_VOLUME}/', spec.read_text())
                )
            arguments: list[str | Path] = [*COMMANDS[command], spec]
            times = session.median(partial(product.run_command, folder, arguments))
            if session.checks and command == "run" and size < family.size:
                program.check(name, folder, scale)
        return times

    small, whole = time_command(family.size // 10), time_command(family.size)
    figures = milliseconds(whole)
    if command.startswith("start") and family.size == VIEWS:
        figures[0] = session.judge(START, name, session.seconds(whole), figures[0])
    return [name, f"{family.size:,}", *figures, session.judge_ratio(GROWTH, name, whole, small)]


def measure_plain(session: Session, command: str) -> list[str]:
    with product.working_folder() as folder:
        times = session.median(partial(product.run_command, folder, command.split()))
    return [f"`{command}`", *milliseconds(times)]


def infer(session: Session, name: str) -> list[str]:
    """The spec that it prints must read the whole file without a reject."""
    path = session.scale.tenth().table(name).plain()
    with product.working_folder() as folder, empty_database() as database:
        ours = session.median(
            partial(product.run_command, folder, ["infer", path], keep="spec.yaml")
        )
        theirs = usage.of_call(lambda: database.execute(f"DESCRIBE FROM '{path}'").fetchall())
        if session.checks:
            product.run_command(folder, [*ONCE, "spec.yaml"], keep="rows")
            rows = (folder / "rows").read_bytes().count(b"\n")
            if rows != session.scale.tenth().table(name).rows:
                raise BenchmarkError(f"the spec that was inferred from {path} reads {rows} rows")
    return [f"infer-{name}", *milliseconds(ours), *milliseconds(theirs)]
