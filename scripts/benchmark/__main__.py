"""The command line of scripts/bench."""

import argparse
import os
import sys
from pathlib import Path
from typing import Protocol

from benchmark import latency, machine, postgres, product, reachability, report, stores, windows
from benchmark.errors import BenchmarkError
from benchmark.formats import suite as formats
from benchmark.nexmark import scaling
from benchmark.nexmark import suite as nexmark
from benchmark.server import suite as http
from benchmark.state import suite as state
from benchmark.topics import replicas
from benchmark.topics import suite as topics
from benchmark.tpch import suite as tpch
from benchmark.wide import suite as wide


class Suite(Protocol):
    """A module that measures one topic. To add one, list it in SUITES."""

    def add_options(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, options: argparse.Namespace) -> None:
        """Prints a section of the report. Raises BenchmarkError for a failure or a wrong answer."""


SUITES: dict[str, Suite] = {
    "formats": formats,
    "http": http,
    "kafka": topics,
    "latency": latency,
    "nexmark": nexmark,
    "scaling": scaling,
    "postgres": postgres,
    "reachability": reachability,
    "replicas": replicas,
    "state": state,
    "stores": stores,
    "tpch": tpch,
    "wide": wide,
    "windows": windows,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Prints a report in Markdown, and progress to standard error.",
    )
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)"
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "feldera-run-bench"
    parser.add_argument(
        "--data", type=Path, default=cache, metavar="DIR", help=f"for the files (default: {cache})"
    )
    for suite in SUITES.values():
        suite.add_options(parser)
    options = parser.parse_intermixed_args()
    for name in options.suites:
        if name not in SUITES:
            parser.error(f'there is no suite "{name}"; choose from {", ".join(SUITES)}')
    return options


def main() -> int:
    options = parse_options()
    try:
        report.paragraph(f"{product.version()} on {machine.describe()}.")
        for name in options.suites or SUITES:
            SUITES[name].run(options)
    except BenchmarkError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
