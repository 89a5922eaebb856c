"""Times the cases of every section, and counts those that meet each target."""

import argparse

import duckdb

from benchmark import arguments, report
from benchmark.wide import copies, memory, programs, queries, steps
from benchmark.wide.results import Session
from benchmark.wide.tables import Scale
from benchmark.wide.transports import section as transports

SECTIONS = [
    queries.inserts,
    queries.changes,
    steps.run,
    copies.run,
    transports.run,
    programs.run,
    memory.run,
]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("wide (also takes --repeats and --no-check)")
    arguments.add_count_option(group, "--rows", "2M", "rows in the main table")
    group.add_argument(
        "--cases",
        default="*",
        metavar="LIST",
        help="names or shell patterns, such as join-hot,'window-*','*:deletes' (default: all)",
    )
    group.add_argument(
        "--judge-cpu", action="store_true", help="judge by CPU time, for a machine that is busy"
    )


def run(options: argparse.Namespace) -> None:
    scale = Scale(options.rows, options.data / "wide")
    scale.cache.mkdir(parents=True, exist_ok=True)
    patterns = options.cases.split(",")
    session = Session(scale, patterns, options.judge_cpu, not options.no_check, options.repeats)
    report.heading("Every operator, function, type, transport and command")
    report.paragraph(
        f"{scale.rows:,} rows; DuckDB {duckdb.__version__}; ratios of "
        f"{'CPU' if session.judges_cpu else 'wall'} time, in bold where they miss their target; "
        f"{'our answers equal those of DuckDB' if session.checks else 'answers are not checked'}."
    )
    for section in SECTIONS:
        section(session)
    session.summarize()
