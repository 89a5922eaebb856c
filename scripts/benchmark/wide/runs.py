"""Runs a case on feldera-run and on DuckDB, and compares their answers."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmark import product
from benchmark.formats.file_format import Database
from benchmark.nexmark import answers, duckdb_engine
from benchmark.usage import Usage
from benchmark.wide.cases import Case
from benchmark.wide.tables import Scale


@dataclass(frozen=True)
class Inputs:
    """A case with its files."""

    case: Case
    scale: Scale
    # For the first table, in place of its plain file.
    changes: Path | None = None
    has_weights: bool = False

    def files(self) -> dict[str, Path]:
        first, *others = self.case.tables
        table, codec = self.scale.table(first), self.case.tags.get("compressed")
        files = {first: self.changes or (table.compressed(codec) if codec else table.plain())}
        return files | {name: self.scale.table(name).plain() for name in others}

    def connectors(self) -> list[product.Connector]:
        connectors = [
            product.table_input(name, "file_input", self.scale.table(name).file_format, path=path)
            for name, path in self.files().items()
        ]
        if self.has_weights:
            connectors[0]["format"]["config"] = {"weights": True}
        if "raw" in self.case.tags:
            connectors[0]["format"] = {"name": "raw", "config": {"mode": "lines"}}
        return connectors


def time_ours(inputs: Inputs) -> Usage:
    output = product.view_output("v", "null_output", None)
    with product.working_folder() as folder:
        spec = product.write_spec(folder, inputs.case.program(), [*inputs.connectors(), output])
        return product.run_once(spec)


def connect(inputs: Inputs) -> Database:
    database = duckdb_engine.empty_database()
    database.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    # It takes a file for a few rows, and would run an ASOF JOIN as a nested loop, for minutes.
    database.execute("SET asof_loop_join_threshold = 0")
    for name, path in inputs.files().items():
        database.execute(f"CREATE VIEW {name} AS FROM {inputs.scale.table(name).reader(path)}")
    return database


def time_duckdb(inputs: Inputs) -> Usage:
    with connect(inputs) as database:
        return duckdb_engine.time_query(database, inputs.case.duckdb_sql)


def changes_output(view: str, path: Path) -> product.Connector:
    """Writes what `compare` reads."""
    output = product.view_output(view, "file_output", None, path=path)
    return output | {"format": {"name": "json", "config": {"decimals": "string"}}}


@contextmanager
def written_changes(inputs: Inputs) -> Iterator[Path]:
    with product.working_folder(inputs.scale.cache) as folder:
        changes = folder / "changes.json"
        connectors = [*inputs.connectors(), changes_output("v", changes)]
        product.run_once(product.write_spec(folder, inputs.case.program(), connectors))
        yield changes


def output_bytes(inputs: Inputs) -> int:
    with written_changes(inputs) as changes:
        return changes.stat().st_size


def check(inputs: Inputs, contents: Inputs) -> None:
    """Our answer from `inputs` must be DuckDB's from `contents`, which they add up to."""
    with written_changes(inputs) as changes, connect(contents) as database:
        compare(database, inputs.case.name, inputs.case.duckdb_sql, changes)


def compare(database: Database, name: str, query: str, changes: Path) -> None:
    """Raises BenchmarkError unless `changes` add up to the query's answer. Columns match by their
    place. Doubles count as REALs, because DuckDB rounds a sum at each step."""
    database.execute(f"CREATE OR REPLACE TABLE expected AS {query}")
    expected = database.table("expected")
    with changes.open() as file:
        first = file.readline()
    our_names = list(next(iter(json.loads(first).values()))) if first else expected.columns
    members = (f'"{name}" {kind}' for name, kind in zip(our_names, expected.types, strict=True))
    row = f"STRUCT({', '.join(members)})"
    ours = duckdb_engine.read_files("json", [changes], {"insert": row, "delete": row})
    places = ", ".join(f"c{place}" for place in range(len(our_names)))
    values = ", ".join(
        f"c{place}::REAL" if kind.id == "double" else f"c{place}"
        for place, kind in enumerate(expected.types)
    )
    database.execute(
        f"""CREATE OR REPLACE VIEW difference AS SELECT {values}, weight FROM (
            SELECT unnest(coalesce("insert", "delete")), if("delete" IS NULL, 1, -1) FROM {ours}
            UNION ALL SELECT *, -1 FROM expected) AS changes({places}, weight)"""
    )
    answers.expect_no_difference(database, name)
