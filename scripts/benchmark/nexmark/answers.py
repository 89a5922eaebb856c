"""Checks feldera-run's answers against DuckDB's."""

import duckdb

from benchmark import product
from benchmark.errors import BenchmarkError
from benchmark.nexmark import duckdb_engine, product_engine
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import Query

ROWS_SHOWN = 6


def check(query: Query, dataset: Dataset) -> None:
    """Raises BenchmarkError unless the sum of our changes is DuckDB's answer, as a multiset."""
    with (
        product.working_folder(dataset.cache) as folder,
        duckdb_engine.connect(query, dataset) as database,
    ):
        changes = folder / "changes.csv"
        output = product.view_output(query.name, "file_output", "csv", path=changes)
        product.run_once(product_engine.write_spec(folder, query, dataset, output))

        # In Feldera's dialect the average of integers is an integer, rounded toward zero.
        database.execute("CREATE MACRO avg(x) AS sum(x) // count(x)")
        database.execute(f"CREATE VIEW expected AS\n{duckdb_engine.translate(query)}")
        columns = {row[0]: row[1] for row in database.execute("DESCRIBE expected").fetchall()}
        ours = duckdb_engine.read_files("csv", [changes], columns | {"weight": "BIGINT"})
        database.execute(
            f"CREATE VIEW difference AS FROM {ours} UNION ALL SELECT *, -1 FROM expected"
        )
        expect_no_difference(database, f"{query.name} from {dataset.data_format}")


def expect_no_difference(database: duckdb.DuckDBPyConnection, question: str) -> None:
    """The view `difference` has our changes, and DuckDB's rows with a `weight` of -1."""
    if not cancels_out(database):
        raise BenchmarkError(
            f"the answer to {question} is wrong. Each of these rows ends with our count less "
            f"DuckDB's:\n{sample_difference(database)}"
        )


def cancels_out(database: duckdb.DuckDBPyConnection) -> bool:
    """Sums a 64-bit hash of each row by its weight, which takes no memory for the rows."""
    total = "SELECT coalesce(sum(hash(*COLUMNS(* EXCLUDE weight))::HUGEINT * weight), 0)"
    return database.execute(f"{total} FROM difference").fetchall() == [(0,)]


def sample_difference(database: duckdb.DuckDBPyConnection) -> str:
    rows = database.execute(
        "SELECT * EXCLUDE weight, sum(weight) AS surplus FROM difference "
        f"GROUP BY ALL HAVING surplus <> 0 ORDER BY ALL LIMIT {ROWS_SHOWN}"
    ).fetchall()
    return "\n".join("  " + ", ".join(f"{value!s:.80}" for value in row) for row in rows)
