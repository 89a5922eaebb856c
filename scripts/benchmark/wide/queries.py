"""The cases on inserts, beside DuckDB and beside a tenth of the input; then on other changes."""

from functools import partial
from statistics import geometric_mean

from benchmark import report
from benchmark.wide import runs
from benchmark.wide.cases import CASES, Case
from benchmark.wide.results import AGAINST_DUCKDB, GROWTH, Session, Target, milliseconds, show
from benchmark.wide.runs import Inputs
from benchmark.wide.tables import CHANGED_SHARE, Scale

DELETES = Target("A delete costs at most 2 inserts", lambda ratio: ratio <= 2)
UPSERTS = Target("An upsert, a delete with an insert, costs at most 3", lambda ratio: ratio <= 3)


def inserts(session: Session) -> None:
    header = ["Inserts", "ms", "CPU ms", "DuckDB ms", "Its CPU ms", "Our speed", "Over a tenth"]
    results = [measure_inserts(session, case) for case in CASES if session.wants(case.name)]
    if results:
        mean = geometric_mean(speed for speed, _ in results)
        report.paragraph(
            f"Over the {len(results)} insert-only queries, our speed is {mean:.2f} times DuckDB's "
            "at the geometric mean."
        )
    show(header, (row for _, row in results))


def measure_inserts(session: Session, case: Case) -> tuple[float, list[str]]:
    """Our speed over DuckDB's, and the report's row."""
    whole, tenth = Inputs(case, session.scale), Inputs(case, session.scale.tenth())
    if session.checks:
        runs.check(tenth, tenth)
    small, ours = (session.median(partial(runs.time_ours, each)) for each in (tenth, whole))
    theirs = session.median(partial(runs.time_duckdb, whole))
    growth = session.seconds(ours) / session.seconds(small)
    shown = f"{growth:.1f}x"
    if not GROWTH.is_met(growth):
        output_growth = runs.output_bytes(whole) / max(runs.output_bytes(tenth), 1)
        shown += f", output {output_growth:.0f}x"
        growth *= 10 / max(output_growth, 10)
    return session.seconds(theirs) / session.seconds(ours), [
        case.name,
        *milliseconds(ours),
        *milliseconds(theirs),
        session.judge_ratio(AGAINST_DUCKDB, case.name, theirs, ours),
        session.judge(GROWTH, case.name, growth, shown),
    ]


def kinds_of_change(case: Case) -> list[str]:
    return [kind for tag, kind in (("deletes", "deletes"), ("key", "upserts")) if tag in case.tags]


def with_changes(case: Case, kind: str, scale: Scale) -> Inputs:
    table, deletes = scale.table(case.tables[0]), kind == "deletes"
    return Inputs(case, scale, table.deleted() if deletes else table.upserted(), deletes)


def check_changes(case: Case, kind: str, scale: Scale) -> None:
    table = scale.table(case.tables[0])
    contents = table.after_deletes() if kind == "deletes" else table.after_upserts()
    runs.check(with_changes(case, kind, scale), Inputs(case, scale, contents))


def changes(session: Session) -> None:
    header = ["Changes", "Load ms", "CPU ms", "With changes, ms", "CPU ms", "A change in inserts"]
    chosen = [(f"{c.name}:{kind}", c, kind) for c in CASES for kind in kinds_of_change(c)]
    show(header, (measure_changes(session, *each) for each in chosen if session.wants(each[0])))


def measure_changes(session: Session, name: str, case: Case, kind: str) -> list[str]:
    if session.checks:
        check_changes(case, kind, session.scale.tenth())
    table, deletes = session.scale.table(case.tables[0]), kind == "deletes"
    loaded = Inputs(case, session.scale, table.loaded() if deletes else None, deletes)
    load = session.median(partial(runs.time_ours, loaded))
    both = session.median(partial(runs.time_ours, with_changes(case, kind, session.scale)))
    ratio = (session.seconds(both) / session.seconds(load) - 1) / CHANGED_SHARE
    verdict = session.judge(DELETES if deletes else UPSERTS, case.name, ratio, f"{ratio:.2f}")
    return [name, *milliseconds(load), *milliseconds(both), verdict]
