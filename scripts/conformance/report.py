"""What both scripts share of their command lines and their reports."""

import argparse
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from conformance.engine import Fault, Verdict


@dataclass(frozen=True)
class Finding:
    """A test that did not pass."""

    place: str
    sql: str
    fault: Fault


@dataclass
class Tally:
    passed: int = 0
    findings: list[Finding] = field(default_factory=list)

    def add(self, place: str, sql: str, fault: Fault | None) -> None:
        if fault:
            self.findings.append(Finding(place, sql, fault))
        else:
            self.passed += 1

    def counts(self) -> Counter[Verdict]:
        counts = Counter(finding.fault.verdict for finding in self.findings)
        counts[Verdict.PASSED] = self.passed
        return counts

    def share_passed(self) -> float:
        return self.passed / max(self.counts().total(), 1)


def total(tallies: Iterable[Tally]) -> Tally:
    result = Tally()
    for tally in tallies:
        result.passed += tally.passed
        result.findings += tally.findings
    return result


def add_options(parser: argparse.ArgumentParser) -> None:
    cpus = len(os.sched_getaffinity(0))
    parser.add_argument("--jobs", type=int, default=cpus, metavar="N", help="runs at one time")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="threads of each run")
    parser.add_argument(
        "--details", type=Path, metavar="FILE", help="gets a JSON line for each test not passed"
    )


def print_table(tallies: Mapping[str, Tally]) -> None:
    """In Markdown."""
    print("| | tests |", " | ".join(verdict.value for verdict in Verdict), "| share passed |")
    print("|---|" + "--:|" * (len(Verdict) + 2))
    for name, tally in tallies.items():
        counts = tally.counts()
        cells = [f"{n:,}" for n in (counts.total(), *(counts[verdict] for verdict in Verdict))]
        # Rounded down, so that only a clean sheet shows 100%.
        percent = 100_000 * tally.passed // max(counts.total(), 1) / 1000
        print(f"| {name} |", " | ".join(cells), f"| {percent:.3f}% |")


def print_findings(findings: Iterable[Finding]) -> None:
    """Those whose messages differ only in names and numbers are one line, with the shortest."""
    groups: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        gist = re.sub(
            r'"[^"]*"|\b\d+\b| in .*, for the row.*|\n(?s:.*)', "_", finding.fault.message
        )
        groups[finding.fault.verdict.value, gist].append(finding)
    for (verdict, _), group in sorted(groups.items(), key=lambda item: -len(item[1])):
        example = min(group, key=lambda finding: len(finding.sql))
        print(f"\n{len(group):,} {verdict}, such as {example.place}: {example.fault.message}")
        print("   ", " ".join(example.sql.split()))


def write_details(path: Path, findings: Iterable[Finding]) -> None:
    with path.open("w") as file:
        for finding in findings:
            fault = {"verdict": finding.fault.verdict.value, "message": finding.fault.message}
            print(json.dumps({"place": finding.place, **fault, "sql": finding.sql}), file=file)
