"""The command line of scripts/bench."""

import argparse
import os
import sys
import traceback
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


# In the order of docs/performance.md.
SUITES: dict[str, Suite] = {
    "latency": latency,
    "nexmark": nexmark,
    "scaling": scaling,
    "tpch": tpch,
    "reachability": reachability,
    "windows": windows,
    "formats": formats,
    "state": state,
    "http": http,
    "kafka": topics,
    "postgres": postgres,
    "stores": stores,
    "replicas": replicas,
    "wide": wide,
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
    options.data = options.data.resolve()
    for name in options.suites:
        if name not in SUITES:
            parser.error(f'there is no suite "{name}"; choose from {", ".join(SUITES)}')
    return options


def run_suite(name: str, options: argparse.Namespace) -> bool:
    """A full run is long, so no fault of one suite may cost the others."""
    try:
        SUITES[name].run(options)
        return True
    except BenchmarkError as error:
        report.progress(f"error: {name}: {error}")
    except Exception:
        traceback.print_exc()
    report.paragraph(f"**The suite `{name}` failed.**")
    return False


def main() -> int:
    options = parse_options()
    try:
        report.paragraph(f"{product.version()} on {machine.describe()}.")
    except BenchmarkError as error:
        report.progress(f"error: {error}")
        return 1
    options.data.mkdir(parents=True, exist_ok=True)
    failed = [name for name in options.suites or SUITES if not run_suite(name, options)]
    if failed:
        report.progress(f"error: these suites failed: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
