"""Runs each engine on each query and format, and reports how they compare."""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib import metadata
from statistics import geometric_mean

from benchmark import arguments, machine, report, usage
from benchmark.nexmark import answers, duckdb_engine, flink_engine, product_engine
from benchmark.nexmark.dataset import FORMATS, Dataset
from benchmark.nexmark.workload import QUERIES, Query
from benchmark.usage import Usage

# Reads the files, computes every column of the answer, and discards it.
Engine = Callable[[Query, Dataset], Usage]


@dataclass(frozen=True)
class Entrant:
    title: str
    start: Callable[[argparse.Namespace], AbstractContextManager[Engine]]
    package: str | None = None
    # For each format, the geometric mean of our speed over this engine's that we must reach.
    targets: dict[str, float] = field(default_factory=dict)


US = "feldera-run"
ENTRANTS = {
    US: Entrant(US, lambda _: nullcontext(product_engine.measure)),
    "duckdb": Entrant(
        "DuckDB", lambda _: nullcontext(duckdb_engine.measure), "duckdb", {"json": 1.5}
    ),
    "flink": Entrant(
        "Flink",
        lambda options: flink_engine.started(options.flink_heap),
        "apache-flink",
        {"json": 10},
    ),
}

# By engine, then by query.
Results = dict[str, dict[str, Usage]]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("nexmark")
    arguments.add_count_option(group, "--events", "10M", "events to generate")
    arguments.add_subset_option(group, "--queries", list(QUERIES))
    arguments.add_subset_option(group, "--formats", FORMATS)
    arguments.add_subset_option(group, "--engines", list(ENTRANTS))
    arguments.add_count_option(group, "--repeats", "1", "runs to take the median of")
    arguments.add_count_option(group, "--seed", "1", "the generator's seed")
    half_memory = str(max(round(machine.memory_bytes() / 2**31), 1))
    arguments.add_count_option(group, "--flink-heap", half_memory, "GiB of heap for Flink")
    group.add_argument("--no-check", action="store_true", help="do not check our answers")


def run(options: argparse.Namespace) -> None:
    queries = [QUERIES[name] for name in options.queries]
    cache = options.data.resolve()
    datasets = [Dataset(cache, name, options.events, options.seed) for name in options.formats]
    checked = US in options.engines and not options.no_check
    if checked:
        for dataset in datasets:
            dataset.prepare()
            for query in queries:
                report.progress(f"nexmark: checking {query.name} from {dataset.data_format}")
                answers.check(query, dataset)

    results: dict[Dataset, Results] = {dataset: {} for dataset in datasets}
    for name in options.engines:
        with ENTRANTS[name].start(options) as engine:
            for dataset in datasets:
                dataset.prepare()
                results[dataset][name] = {
                    query.name: measure(name, engine, query, dataset, options.repeats)
                    for query in queries
                }

    for dataset in datasets:
        report.heading(f"Nexmark from {dataset.data_format.upper()}")
        report.paragraph(describe_run(options, checked))
        print_speeds(dataset, options.queries, results[dataset])
        print_costs(options.queries, results[dataset])


def measure(name: str, engine: Engine, query: Query, dataset: Dataset, repeats: int) -> Usage:
    result = usage.median([engine(query, dataset) for _ in range(repeats)])
    report.progress(
        f"nexmark: {name}, {query.name} from {dataset.data_format}: {result.wall_seconds:.2f} s"
    )
    return result


def describe_run(options: argparse.Namespace, checked: bool) -> str:
    facts = [f"{options.events:,} events", f"seed {options.seed}"]
    facts.append("one run" if options.repeats == 1 else f"the median of {options.repeats} runs")
    for entrant in (ENTRANTS[name] for name in options.engines):
        if entrant.package:
            facts.append(f"{entrant.title} {metadata.version(entrant.package)}")
    facts.append("our answers equal DuckDB's" if checked else "answers not checked")
    return "; ".join(facts) + "."


def print_speeds(dataset: Dataset, queries: list[str], results: Results) -> None:
    speeds = {
        name: [dataset.events / 1e6 / runs[query].wall_seconds for query in queries]
        for name, runs in results.items()
    }
    for column in speeds.values():
        column.append(geometric_mean(column))

    columns = {"Query": [*queries, "Geometric mean"]}
    for name, column in speeds.items():
        columns[f"{ENTRANTS[name].title}, M events/s"] = [f"{speed:.2f}" for speed in column]
    verdicts = []
    for name in [name for name in speeds if name != US and US in speeds]:
        peer = ENTRANTS[name]
        ratios = [ours / theirs for ours, theirs in zip(speeds[US], speeds[name], strict=True)]
        columns[f"Against {peer.title}"] = [f"{ratio:.2f}x" for ratio in ratios]
        if target := peer.targets.get(dataset.data_format):
            verdicts.append(report.verdict(f"{target}x {peer.title}", ratios[-1] >= target))
    report.table(list(columns), zip(*columns.values(), strict=True))
    if verdicts:
        report.paragraph(f"Targets for the geometric mean: {'; '.join(verdicts)}.")


def print_costs(queries: list[str], results: Results) -> None:
    columns = {"Query": queries}
    for name, runs in results.items():
        title = ENTRANTS[name].title
        columns[f"{title}, CPU s"] = [f"{runs[query].cpu_seconds:.2f}" for query in queries]
        columns[f"{title}, peak MB"] = [f"{runs[query].peak_bytes / 1e6:,.0f}" for query in queries]
    report.table(list(columns), zip(*columns.values(), strict=True))
