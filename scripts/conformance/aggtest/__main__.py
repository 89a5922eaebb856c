"""The command line of scripts/aggtest."""

import argparse
import functools
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmark import product
from conformance import report
from conformance.aggtest.suites import copy_tests
from conformance.aggtest.worker import GROUPS, TIME_SERIES, run_suite
from conformance.engine import Verdict

REQUIRED_SHARE = 0.97


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/aggtest",
        description="Runs Feldera's runtime_aggtest through $FRUN_BINARY, or build/feldera-run. "
        "It executes the Python of those tests. Exits 1 after a crash, or if under "
        f"{REQUIRED_SHARE:.0%} agree of the tests that use no time-series SQL.",
    )
    parser.add_argument("checkout", type=Path, help="of github.com/feldera/feldera")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="folder names (default: all)")
    report.add_options(parser)
    options = parser.parse_intermixed_args()
    source = options.checkout / "python/tests/runtime_aggtest"
    if not source.is_dir():
        parser.error(f"there is no folder {source}")
    for name in options.suites:
        if not (source / name / "main.py").is_file():
            parser.error(f'there is no suite "{name}" in {source}')

    with (
        product.working_folder() as root,
        ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool,
    ):
        suites = copy_tests(source, root)
        chosen = [suite for suite in suites if suite.name in (options.suites or [suite.name])]
        results = list(pool.map(functools.partial(run_suite, workers=options.workers), chosen))

    groups = {group: report.total(result[group] for result in results) for group in GROUPS}
    time_series = groups.pop(TIME_SERIES)
    counted = report.total(groups.values())
    everything = report.total([counted, time_series])
    report.print_table(groups | {"both": counted, TIME_SERIES: time_series, "all": everything})
    report.print_findings(counted.findings)
    if options.details:
        report.write_details(options.details, everything.findings)
    crashes = everything.counts()[Verdict.CRASHED]
    return 0 if crashes == 0 and counted.share_passed() >= REQUIRED_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
