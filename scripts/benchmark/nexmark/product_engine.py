"""Nexmark on feldera-run."""

from pathlib import Path

from benchmark import product
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import LATENESS, Query, create_table
from benchmark.usage import Usage


def program(query: Query) -> str:
    lateness = f" LATENESS {LATENESS}" if query.groups_or_joins_by_time else ""
    statements = [create_table(table, lateness) for table in query.tables]
    statements.append(f"CREATE VIEW {query.name} AS\n{query.sql}")
    return ";\n".join(statements) + ";"


def write_spec(folder: Path, query: Query, dataset: Dataset, output: product.Connector) -> Path:
    return product.write_spec(folder, program(query), [*dataset.inputs(query.tables), output])


def measure(query: Query, dataset: Dataset, cores: int | None = None) -> Usage:
    output = product.view_output(query.name, "null_output", None)
    with product.working_folder() as folder:
        return product.run_once(write_spec(folder, query, dataset, output), cores)
