"""Nexmark from files, with and without state."""

import argparse
import time
from functools import cache, partial
from statistics import geometric_mean

from benchmark import product, report, usage
from benchmark.nexmark import product_engine
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import QUERIES, Query
from benchmark.state import specs

TARGET_PERCENT = 15


def run(options: argparse.Namespace) -> None:
    dataset = Dataset(options.data, "json", options.events, options.seed)
    dataset.prepare()
    rows, ratios = [], []
    for name in options.queries:
        report.progress(f"state: {name}")
        timed = partial(time_reading, QUERIES[name], dataset)
        without, kept = usage.best_times(partial(timed, False), partial(timed, True))
        ratios.append(without / kept)
        rows.append([name, f"{without:.2f}", f"{kept:.2f}", f"{100 - 100 * ratios[-1]:.1f}%"])
    cost = 100 - 100 * geometric_mean(ratios)
    verdict = report.verdict(f"at most {TARGET_PERCENT}%", cost <= TARGET_PERCENT)
    rows.append(["Geometric mean", "", "", f"{cost:.1f}% ({verdict})"])
    report.table([f"{options.events:,} events", "No state, s", "State, s", "Throughput lost"], rows)


def time_reading(query: Query, dataset: Dataset, keeps_state: bool) -> float:
    """Until a live run has shown the step with the last event. Under --once, the run without
    state would be spared work by knowing that its tables end."""
    counts = " + ".join(f"(SELECT COUNT(*) FROM {table})" for table in query.tables)
    total = sum(count_rows(dataset, table) for table in query.tables)
    with product.working_folder(dataset.cache) as folder:
        discarded = product.view_output(query.name, "null_output", None)
        spec = product_engine.write_spec(folder, query, dataset, discarded)
        specs.add_view(
            spec,
            f"CREATE VIEW done AS SELECT n FROM (SELECT {counts} AS n) WHERE n = {total};",
            product.view_output("done", "stdout_output", "json"),
        )
        flags = ["--state-dir", "state"] if keeps_state else []
        start = time.perf_counter()
        with product.running(spec, folder, *flags) as pipeline:
            pipeline.read_line()
            return time.perf_counter() - start


@cache
def count_rows(dataset: Dataset, table: str) -> int:
    rows = 0
    for path in dataset.files(table):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                rows += block.count(b"\n")
    return rows
