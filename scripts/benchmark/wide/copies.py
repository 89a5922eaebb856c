"""Copies files of unusual records in each format, as the suite `formats` does for usual ones."""

from benchmark import product
from benchmark.formats.file_format import FileFormat
from benchmark.formats.suite import FORMATS, time_copy
from benchmark.nexmark.duckdb_engine import empty_database
from benchmark.usage import Usage
from benchmark.wide import tables
from benchmark.wide.results import AGAINST_DUCKDB, Session, milliseconds, show

DUCKDB_FORMATS = ["json", "csv"]
EVERY_FORMAT = [each.name for each in FORMATS]
COPIES = {
    "nulls": EVERY_FORMAT,
    "wide": EVERY_FORMAT,
    "large": EVERY_FORMAT,
    "texts": EVERY_FORMAT,
    "docs": DUCKDB_FORMATS,
    "types": DUCKDB_FORMATS,
    "lists": ["json"],
    "vectors": ["json"],
}
# Python writes and reads the other formats, slowly.
FEWER_IN_OTHER_FORMATS = 4


def run(session: Session) -> None:
    chosen = [
        (f"copy-{table}-{each.name}", table, each)
        for table, names in COPIES.items()
        for each in FORMATS
        if each.name in names
    ]
    header = ["File to file", "Input MB", "ms", "CPU ms", "DuckDB ms", "Its CPU ms", "Our speed"]
    show(header, (measure(session, *each) for each in chosen if session.wants(each[0])))


def measure(session: Session, name: str, table_name: str, file_format: FileFormat) -> list[str]:
    table = session.scale.table(table_name)
    has_peer = file_format.name in DUCKDB_FORMATS
    rows = table.rows if has_peer else max(table.rows // FEWER_IN_OTHER_FORMATS, 1)
    with product.working_folder(table.cache) as folder, empty_database() as database:
        source = folder / "input"
        tables.generate(database, table.shape, rows)
        ours = time_copy(file_format, table.shape, database, source, session.repeats)
        figures = [name, f"{source.stat().st_size / 1e6:,.0f}", *milliseconds(ours)]
        if not has_peer:
            return [*figures, "-", "-", "-"]
        peer = file_format.peer(table.shape, source, 0)
    theirs = Usage(peer.seconds, peer.cpu_seconds, 0)
    return [
        *figures,
        *milliseconds(theirs),
        session.judge_ratio(AGAINST_DUCKDB, name, theirs, ours),
    ]
