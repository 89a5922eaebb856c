"""Checks every query against DuckDB, and reports how the load and a small change compare."""

import argparse
from dataclasses import dataclass
from importlib import metadata
from statistics import geometric_mean, median

from benchmark import arguments, report
from benchmark.tpch import duckdb_engine, product_engine, workload
from benchmark.tpch.dataset import Dataset
from benchmark.tpch.duckdb_engine import Stage
from benchmark.tpch.workload import Query

CHANGED_ORDERS = 0.0001
TIMED_ROUND_PAIRS = 2
CHANGED_ROWS = 0.005
# Our time over DuckDB's, at most.
LOAD_TARGET = 3
CHANGE_TARGET = 1 / 20


@dataclass(frozen=True)
class Comparison:
    our_seconds: float
    their_seconds: float

    @property
    def ratio(self) -> float:
        return self.our_seconds / self.their_seconds


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tpch")
    group.add_argument("--scale", type=float, default=1, help="the scale factor (default: 1)")
    arguments.add_subset_option(group, "--tpch-queries", workload.QUERY_NAMES)


def make_stages(dataset: Dataset, queries: list[Query], changed_rows: float) -> list[Stage]:
    with duckdb_engine.connect() as database:
        history = duckdb_engine.History(database, dataset, queries)
        for _ in range(TIMED_ROUND_PAIRS):
            history.change_orders(CHANGED_ORDERS)
        history.change_all(changed_rows)
        return history.stages


def run(options: argparse.Namespace) -> None:
    dataset = Dataset(options.data, options.scale)
    dataset.prepare()
    queries = [workload.query(name, options.scale) for name in options.tpch_queries]
    report.progress("tpch: answering from DuckDB's loaded tables")
    stages = make_stages(dataset, queries, CHANGED_ROWS)

    loads: dict[str, Comparison] = {}
    changes: dict[str, Comparison] = {}
    for query in queries:
        ours = product_engine.run(query, dataset, stages)
        theirs = duckdb_engine.seconds_from_files(query, dataset)
        report.progress(f"tpch: {query.name}: {ours.load_seconds:.2f} s; DuckDB {theirs:.2f} s")
        loads[query.name] = Comparison(ours.load_seconds, theirs)
        if ours.change_seconds:
            again = median(stage.answers[query.name].seconds for stage in stages if stage.timed)
            changes[query.name] = Comparison(median(ours.change_seconds), again)

    report.heading("TPC-H")
    report.paragraph(
        f"Scale {options.scale:g}; DuckDB {metadata.version('duckdb')}; our answers equal DuckDB's "
        f"after the load and after each of {len(stages) - 1} rounds of deletes or inserts. "
        f"A change is the median of {2 * TIMED_ROUND_PAIRS} rounds, each of {CHANGED_ORDERS:.2%} "
        "of the orders with their line items; a query that reads neither has none."
    )
    print_comparisons(loads, changes)


def mean_of(comparisons: dict[str, Comparison]) -> Comparison:
    return Comparison(
        geometric_mean(each.our_seconds for each in comparisons.values()),
        geometric_mean(each.their_seconds for each in comparisons.values()),
    )


def print_comparisons(loads: dict[str, Comparison], changes: dict[str, Comparison]) -> None:
    mean = "Geometric mean"
    loads = loads | {mean: mean_of(loads)}
    verdicts = [report.verdict(f"a load within {LOAD_TARGET}x", loads[mean].ratio <= LOAD_TARGET)]
    if changes:
        changes = changes | {mean: mean_of(changes)}
        met = changes[mean].ratio <= CHANGE_TARGET
        verdicts.append(report.verdict(f"a change within 1/{1 / CHANGE_TARGET:.0f}", met))
    rows = []
    for name, load in loads.items():
        row = [name, f"{load.our_seconds:.2f}", f"{load.their_seconds:.2f}", f"{load.ratio:.2f}x"]
        if change := changes.get(name):
            row += [f"{1e3 * change.our_seconds:.2f}", f"{1e3 * change.their_seconds:.1f}"]
            row.append(f"1/{1 / change.ratio:.0f}")
        else:
            row += [""] * 3
        rows.append(row)
    header = ["Load, s", "DuckDB from files, s", "Ratio", "Change, ms", "DuckDB again, ms", "Ratio"]
    report.table(["Query", *header], rows)
    report.paragraph(f"Targets for the geometric mean: {'; '.join(verdicts)}.")
