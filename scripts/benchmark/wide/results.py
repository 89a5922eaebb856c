"""What the sections of the suite share: their settings, and how they judge and show a figure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

from benchmark import report, usage
from benchmark.errors import BenchmarkError
from benchmark.usage import Usage
from benchmark.wide.tables import Scale

LONGEST_OPEN_TABLE = 30


@dataclass(frozen=True)
class Target:
    text: str
    is_met: Callable[[float], bool]


AGAINST_DUCKDB = Target("At least half of DuckDB's speed", lambda ratio: ratio >= 0.5)
GROWTH = Target("Ten times the input or output takes at most 13x", lambda ratio: ratio <= 13)


@dataclass
class Session:
    scale: Scale
    # Shell patterns for the names of cases.
    patterns: list[str]
    judges_cpu: bool
    checks: bool
    repeats: int
    # For each target, whether each case meets it.
    verdicts: dict[str, dict[str, bool]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.unused_patterns = set(self.patterns)

    def wants(self, name: str) -> bool:
        """Announces the case if so."""
        if wanted := any(fnmatch(name, pattern) for pattern in self.patterns):
            report.progress(f"wide: {name}")
            self.unused_patterns -= {each for each in self.patterns if fnmatch(name, each)}
        return wanted

    def seconds(self, times: Usage) -> float:
        return times.cpu_seconds if self.judges_cpu else times.wall_seconds

    def median(self, run: Callable[[], Usage]) -> Usage:
        return usage.median([run() for _ in range(self.repeats)])

    def judge(self, target: Target, case: str, figure: float, text: str) -> str:
        """Gives `text`, in bold for a miss."""
        met = self.verdicts.setdefault(target.text, {})[case] = target.is_met(figure)
        return text if met else f"**{text}**"

    def judge_ratio(self, target: Target, case: str, first: Usage, second: Usage) -> str:
        ratio = self.seconds(first) / self.seconds(second)
        return self.judge(target, case, ratio, f"{ratio:.2f}x")

    def summarize(self) -> None:
        rows = []
        for target, cases in self.verdicts.items():
            missed = [name for name, met in cases.items() if not met]
            rows.append([target, f"{len(cases) - len(missed)} of {len(cases)}", ", ".join(missed)])
        show(["Target", "Met", "Missed by"], rows)
        if self.unused_patterns:
            raise BenchmarkError(f"no case matches {', '.join(sorted(self.unused_patterns))}")


def milliseconds(times: Usage) -> list[str]:
    """Wall time, then CPU time."""
    return [f"{times.wall_seconds * 1e3:,.0f}", f"{times.cpu_seconds * 1e3:,.0f}"]


def show(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Leaves out a table none of whose cases was chosen, and folds a long one away."""
    chosen = list(rows)
    if len(chosen) > LONGEST_OPEN_TABLE:
        report.paragraph(f"<details><summary>{header[0]}: {len(chosen)} cases</summary>")
        report.table(header, chosen)
        report.paragraph("</details>")
    elif chosen:
        report.table(header, chosen)
