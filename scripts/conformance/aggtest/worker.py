"""Runs one suite, in a process of its own."""

import re
import sys
from pathlib import Path

from conformance.aggtest.answers import compare
from conformance.aggtest.suites import Case, load_cases
from conformance.engine import evaluate
from conformance.relations import with_needs
from conformance.report import Tally, total

GROUPS = RESULTS, ERRORS, TIME_SERIES = "expected rows", "expected errors", "time-series SQL"

TIME_SERIES_SQL = re.compile(
    r"\b(ASOF|LATENESS|WATERMARK|emit_final)\b|\b(TUMBLE|HOP|SESSION|NOW)\s*\(", re.IGNORECASE
)


def run_suite(suite: Path, workers: int) -> dict[str, Tally]:
    cases = {case.view: case for case in load_cases(suite)}
    tallies = {group: Tally() for group in GROUPS}
    together = [view for view, case in cases.items() if not case.error]
    alone = [[view] for view, case in cases.items() if case.error]
    for views in [together, *alone]:
        for view, outcome in evaluate(views, workers):
            case = cases[view]
            tallies[_group_of(case)].add(
                f"{suite.name}/{view.name}", view.sql, compare(case, outcome)
            )
    print(f"{suite.name}: {total(tallies.values()).passed:,} of {len(cases):,}", file=sys.stderr)
    return tallies


def _group_of(case: Case) -> str:
    if any(TIME_SERIES_SQL.search(relation.sql) for relation in with_needs([case.view])):
        return TIME_SERIES
    return ERRORS if case.error else RESULTS
