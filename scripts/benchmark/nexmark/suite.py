"""Runs each engine on each query and format, and reports how they compare."""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from importlib import metadata
from itertools import zip_longest
from pathlib import Path
from statistics import geometric_mean

from benchmark import arguments, machine, report, usage
from benchmark.nexmark import (
    answers,
    chart,
    duckdb_engine,
    feldera_engine,
    flink_engine,
    product_engine,
)
from benchmark.nexmark.dataset import FORMATS, GENERATED, Dataset
from benchmark.nexmark.workload import QUERIES, Query
from benchmark.usage import Usage

# Reads the files, computes every column of the answer, and discards it.
Engine = Callable[[Query, Dataset], Usage]


@dataclass(frozen=True)
class Target:
    """What our speed over a peer's must reach."""

    mean: float
    each: float = 0
    no_more_memory: bool = False


@dataclass(frozen=True)
class Entrant:
    title: str
    start: Callable[[argparse.Namespace], AbstractContextManager[Engine]]
    # The formats that it reads, and any target for each.
    formats: dict[str, Target | None]
    package: str | None = None
    lacks: set[str] = field(default_factory=set)


US = "feldera-run"
ENTRANTS = {
    US: Entrant(US, lambda _: nullcontext(product_engine.measure), dict.fromkeys(FORMATS)),
    "duckdb": Entrant(
        "DuckDB",
        lambda _: nullcontext(duckdb_engine.measure),
        {"json": Target(2), "csv": None},
        "duckdb",
    ),
    "flink": Entrant(
        "Flink",
        lambda options: flink_engine.started(options.flink_heap),
        dict.fromkeys(["json", "csv"], Target(15, each=8)),
        "apache-flink",
        flink_engine.LACKS,
    ),
    "feldera": Entrant(
        "Feldera",
        lambda options: nullcontext(
            partial(feldera_engine.measure, options.feldera, options.feldera_flag)
        ),
        {GENERATED: Target(2, each=1, no_more_memory=True)},
        lacks=feldera_engine.LACKS,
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
    group.add_argument("--feldera", type=Path, metavar="FILE", help="the binary of its benchmark")
    group.add_argument(
        "--feldera-flag", action="append", default=[], metavar="FLAG", help="passed to that binary"
    )
    group.add_argument("--chart", type=Path, metavar="FILE", help="draw the speeds there, as SVG")
    group.add_argument("--no-check", action="store_true", help="do not check our answers")


def run(options: argparse.Namespace) -> None:
    queries = [QUERIES[name] for name in options.queries]
    cache = options.data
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
        entrant = ENTRANTS[name]
        readable = [dataset for dataset in datasets if dataset.data_format in entrant.formats]
        if not readable or (name == "feldera" and not options.feldera):
            continue
        with entrant.start(options) as engine:
            for dataset in readable:
                if dataset.data_format != GENERATED:
                    dataset.prepare()
                results[dataset][name] = {
                    query.name: measure(name, engine, query, dataset, options.repeats)
                    for query in queries
                    if query.name not in entrant.lacks
                }

    for dataset in datasets:
        report.heading(title_of(dataset))
        report.paragraph(describe_run(options, list(results[dataset]), checked))
        print_speeds(dataset, options.queries, results[dataset])
        print_costs(options.queries, results[dataset])
    if options.chart:
        # CSV tells the same story as JSON.
        shown = [dataset for dataset in datasets if dataset.data_format != "csv"] or datasets
        panels = {title_of(dataset): speeds_of(dataset, results[dataset]) for dataset in shown}
        chart.draw(options.chart, options.queries, panels)


def title_of(dataset: Dataset) -> str:
    source = "generators" if dataset.data_format == GENERATED else dataset.data_format.upper()
    return f"Nexmark from {source}"


def speeds_of(dataset: Dataset, results: Results) -> dict[str, dict[str, float]]:
    """In millions of events a second, by an engine's title and then by query."""
    return {
        ENTRANTS[name].title: {
            query: dataset.events / 1e6 / run.wall_seconds for query, run in runs.items()
        }
        for name, runs in results.items()
    }


def measure(name: str, engine: Engine, query: Query, dataset: Dataset, repeats: int) -> Usage:
    result = usage.median([engine(query, dataset) for _ in range(repeats)])
    report.progress(
        f"nexmark: {name}, {query.name} from {dataset.data_format}: {result.wall_seconds:.2f} s"
    )
    return result


def describe_run(options: argparse.Namespace, engines: list[str], checked: bool) -> str:
    facts = [f"{options.events:,} events", f"seed {options.seed}"]
    facts.append("one run" if options.repeats == 1 else f"the median of {options.repeats} runs")
    for entrant in (ENTRANTS[name] for name in engines):
        if entrant.package:
            facts.append(f"{entrant.title} {metadata.version(entrant.package)}")
    facts.append("our answers equal DuckDB's" if checked else "answers not checked")
    return "; ".join(facts) + "."


def cells(queries: list[str], figures: dict[str, float], style: str, mean: bool) -> list[str]:
    """A column, with a dash for each query that has no figure."""
    column = [style.format(figures[query]) if query in figures else "-" for query in queries]
    return [*column, style.format(geometric_mean(figures.values()))] if mean and figures else column


def print_speeds(dataset: Dataset, queries: list[str], results: Results) -> None:
    columns = {"Query": [*queries, "Geometric mean"]}
    for title, speeds in speeds_of(dataset, results).items():
        columns[f"{title}, M events/s"] = cells(queries, speeds, "{:.2f}", True)
    verdicts = []
    for name in [name for name in results if name != US and US in results and results[name]]:
        peer, ours, theirs = ENTRANTS[name], results[US], results[name]
        ratios = {
            query: run.wall_seconds / ours[query].wall_seconds for query, run in theirs.items()
        }
        columns[f"Against {peer.title}"] = cells(queries, ratios, "{:.2f}x", True)
        if any(run.generator_seconds for run in theirs.values()):
            bare = {
                query: (run.cpu_seconds - run.generator_seconds) / ours[query].cpu_seconds
                for query, run in theirs.items()
            }
            columns["Its CPU less its generator's, over all of ours"] = cells(
                queries, bare, "{:.2f}x", True
            )
        if target := peer.formats[dataset.data_format]:
            larger = [
                query for query, run in theirs.items() if ours[query].peak_bytes > run.peak_bytes
            ]
            verdicts += judge(peer.title, target, ratios, larger)
    report.table(list(columns), zip_longest(*columns.values(), fillvalue="-"))
    if verdicts:
        report.paragraph(f"Targets: {'; '.join(verdicts)}.")


def judge(peer: str, target: Target, ratios: dict[str, float], larger: list[str]) -> list[str]:
    """`larger` are the queries on which we take more memory."""

    def on_each(text: str, missed: list[str]) -> str:
        return report.verdict(text, not missed) + (f" on {', '.join(missed)}" if missed else "")

    verdicts = [
        report.verdict(
            f"a mean of {target.mean}x {peer}", geometric_mean(ratios.values()) >= target.mean
        )
    ]
    if target.each:
        slow = [query for query, ratio in ratios.items() if ratio < target.each]
        verdicts.append(on_each(f"{target.each}x on each query", slow))
    if target.no_more_memory:
        verdicts.append(on_each("no more memory", larger))
    return verdicts


def print_costs(queries: list[str], results: Results) -> None:
    columns = {"Query": queries}
    for name, runs in results.items():
        for title, style, figures in [
            ("CPU s", "{:.2f}", {query: run.cpu_seconds for query, run in runs.items()}),
            (
                "generator's CPU s",
                "{:.2f}",
                {query: run.generator_seconds for query, run in runs.items()},
            ),
            ("peak MB", "{:,.0f}", {query: run.peak_bytes / 1e6 for query, run in runs.items()}),
        ]:
            if any(figures.values()):
                columns[f"{ENTRANTS[name].title}, {title}"] = cells(queries, figures, style, False)
    report.table(list(columns), zip(*columns.values(), strict=True))
