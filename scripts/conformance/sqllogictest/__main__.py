"""The command line of scripts/sqllogictest."""

import argparse
import functools
import sqlite3
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from conformance import report
from conformance.engine import Fault, Verdict, evaluate
from conformance.relations import Relation
from conformance.sqllogictest.answers import compare
from conformance.sqllogictest.database import Database
from conformance.sqllogictest.records import Query, read_records

REQUIRED_SHARE = 0.999


def run_file(path: Path, every: int, workers: int) -> report.Tally:
    queries: dict[Relation, Query] = {}

    def views() -> Iterator[Relation]:
        for query, needs in _queries(path, every):
            name = f"query_{query.line}"
            columns = ", ".join(f"c{number}" for number in range(len(query.types)))
            view = Relation(name, f"CREATE VIEW {name} ({columns}) AS {query.sql}", needs)
            queries[view] = query
            yield view

    tally = report.Tally()
    for view, outcome in evaluate(views(), workers):
        query = queries.pop(view)
        fault = outcome if isinstance(outcome, Fault) else compare(query, outcome)
        tally.add(f"{path}:{query.line}", query.sql, fault)
    print(f"{path}: {tally.passed:,} of {tally.counts().total():,}", file=sys.stderr)
    return tally


def _queries(path: Path, every: int) -> Iterator[tuple[Query, tuple[Relation, ...]]]:
    """The chosen queries, each with what it reads at its place in the file."""
    database = Database()
    seen = 0
    for record in read_records(path):
        if isinstance(record, Query):
            if seen % every == 0:
                yield record, database.read_by(record.sql)
            seen += 1
            continue
        try:
            database.execute(record.sql)
        except sqlite3.Error as error:
            raise ValueError(f"{path}:{record.line}: SQLite cannot run this: {error}") from error


def _group_of(path: Path, root: Path) -> str:
    """Up to two levels of folders, or the name of a file that is in none."""
    folders = path.relative_to(root).parts[:-1]
    return "/".join(folders[:2]) or path.name.partition(".")[0]


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/sqllogictest",
        description="Runs sqllogictest files through $FRUN_BINARY, or build/feldera-run. Exits 1 "
        f"after a wrong answer or a crash, or if under {REQUIRED_SHARE:.1%} of the queries pass.",
    )
    parser.add_argument("folder", type=Path, help="holds .test or .test.xz files, or is one")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run each Nth query")
    report.add_options(parser)
    options = parser.parse_args()
    root: Path = options.folder
    paths = [root] if root.is_file() else sorted([*root.rglob("*.test"), *root.rglob("*.test.xz")])
    if not paths:
        parser.error(f"there is no .test or .test.xz file in {root}")
    if min(options.every, options.jobs) < 1:
        parser.error("--every and --jobs must be at least 1")

    groups: dict[str, report.Tally] = {}
    run = functools.partial(run_file, every=options.every, workers=options.workers)
    try:
        with ProcessPoolExecutor(options.jobs) as pool:
            for path, tally in zip(paths, pool.map(run, paths), strict=True):
                group = _group_of(path, root)
                groups[group] = report.total([groups.get(group, report.Tally()), tally])
    except (OSError, ValueError) as error:
        parser.exit(2, f"error: {error}\n")

    everything = report.total(groups.values())
    report.print_table(groups | {"all": everything})
    report.print_findings(everything.findings)
    if options.details:
        report.write_details(options.details, everything.findings)
    counts = everything.counts()
    sound = counts[Verdict.WRONG] == counts[Verdict.CRASHED] == 0
    return 0 if sound and everything.share_passed() >= REQUIRED_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
