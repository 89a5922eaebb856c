"""How feldera-run's speed on Nexmark grows with cores, and its memory with events."""

import argparse
from dataclasses import replace
from functools import partial
from statistics import geometric_mean

from benchmark import arguments, machine, report, usage
from benchmark.nexmark import product_engine
from benchmark.nexmark.dataset import GENERATED, Dataset
from benchmark.nexmark.workload import QUERIES, Query

LEAST_SPEEDUP = 1.7
MOST_MEMORY_GROWTH = 1.2


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("scaling, which also takes --events, --queries and --seed")
    arguments.add_count_option(group, "--longer", "10", "times as many events for memory")


def run(options: argparse.Namespace) -> None:
    queries = [QUERIES[name] for name in options.queries]
    dataset = Dataset(options.data, "json", options.events, options.seed)
    report.heading("Scaling")
    if machine.cores() > 1:
        print_cores(queries, dataset)
    windowed = [query for query in queries if query.has_windows]
    print_memory(windowed, replace(dataset, data_format=GENERATED), options.longer)


def print_cores(queries: list[Query], dataset: Dataset) -> None:
    dataset.prepare()
    speedups = {}
    for query in queries:
        one, two = usage.best_times(*(partial(time_on, query, dataset, cores) for cores in [1, 2]))
        speedups[query.name] = one / two
    mean = geometric_mean(speedups.values())
    least, most = min(speedups, key=speedups.__getitem__), max(speedups, key=speedups.__getitem__)
    report.paragraph(
        f"From JSON, two cores are {mean:.2f}x as fast as one at the geometric mean, between "
        f"{speedups[least]:.2f}x ({least}) and {speedups[most]:.2f}x ({most}). "
        f"Target: {report.verdict(f'{LEAST_SPEEDUP}x', mean >= LEAST_SPEEDUP)}."
    )


def time_on(query: Query, dataset: Dataset, cores: int) -> float:
    return product_engine.measure(query, dataset, cores).wall_seconds


def print_memory(queries: list[Query], short: Dataset, factor: int) -> None:
    long = replace(short, events=short.events * factor)
    rows = []
    for query in queries:
        before, after = (product_engine.measure(query, each).peak_bytes for each in [short, long])
        met = report.verdict(f"{MOST_MEMORY_GROWTH}x", after <= before * MOST_MEMORY_GROWTH)
        rows.append(
            [
                query.name,
                f"{before / 1e6:,.0f}",
                f"{after / 1e6:,.0f}",
                f"{after / before:.2f}x",
                met,
            ]
        )
    sizes = [f"Peak MB, {each.events:,} events" for each in [short, long]]
    report.table(["Query", *sizes, "Growth", "Target"], rows)
