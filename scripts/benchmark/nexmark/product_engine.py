"""Nexmark on feldera-run."""

from pathlib import Path

from benchmark import product
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import Query, create_table
from benchmark.usage import Usage


def write_spec(folder: Path, query: Query, dataset: Dataset, output: product.Connector) -> Path:
    statements = [*map(create_table, query.tables), f"CREATE VIEW {query.name} AS\n{query.sql}"]
    inputs = [
        product.table_input(table, "file_input", dataset.data_format, path=path)
        for table in query.tables
        for path in dataset.files(table)
    ]
    return product.write_spec(folder, ";\n".join(statements) + ";", [*inputs, output])


def measure(query: Query, dataset: Dataset) -> Usage:
    output = product.view_output(query.name, "null_output", None)
    with product.working_folder() as folder:
        return product.run_once(write_spec(folder, query, dataset, output))
