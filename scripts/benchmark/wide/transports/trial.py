"""What a case is given, and how it checks that the rows have arrived."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from benchmark import postgres, product, usage
from benchmark.errors import BenchmarkError
from benchmark.formats.file_format import Database
from benchmark.nexmark.duckdb_engine import empty_database
from benchmark.wide.tables import TABLES, Table

COLUMNS = TABLES["t"].sql_columns()
TABLE_SQL = f"CREATE TABLE t ({COLUMNS})"
# It reads every column, and every engine here runs it and prints the same text.
TOTALS = """SELECT COUNT(*) AS n, SUM(id + k + g + hot + x) AS integers, SUM(LENGTH(s)) AS letters,
    CAST(SUM(d) * 64 AS BIGINT) AS doubles, MAX(date_time) AS newest FROM t"""
COPY_SQL = f"{TABLE_SQL}; CREATE VIEW v AS SELECT * FROM t"


def totals_in(database: Database, rows: str) -> str:
    [totals] = database.execute(f"WITH t AS (FROM {rows}) {TOTALS}").fetchall()
    return ",".join(map(str, totals))


@cache
def duckdb_totals(rows: str) -> str:
    with empty_database() as database:
        return totals_in(database, rows)


class Servers(ExitStack):
    """Those that take long to start, and so serve all cases."""

    @cached_property
    def postgres(self) -> postgres.Server:
        return self.enter_context(postgres.running_server())


@dataclass(frozen=True)
class Trial:
    """One run of a case, in a new folder."""

    table: Table
    folder: Path
    servers: Servers

    def from_file(self) -> product.Connector:
        return product.table_input("t", "file_input", "csv", path=self.table.plain())

    def expect_totals(self, found: str, rows: str = "") -> None:
        """`rows` is a relation in DuckDB's SQL, by default the table's file."""
        expected = duckdb_totals(rows or self.table.reader(self.table.plain()))
        if found != expected:
            raise BenchmarkError(f"the rows add up to {found}, not to {expected}")

    def expect_copy(self, path: Path) -> None:
        self.expect_totals(duckdb_totals(self.table.reader(path)))

    def totals_spec(self, source: product.Connector) -> Path:
        output = product.view_output("totals", "stdout_output", "csv")
        sql = f"{TABLE_SQL}; CREATE VIEW totals AS {TOTALS}"
        return product.write_spec(self.folder, sql, [source, output])

    def add_up(
        self, source: product.Connector, *flags: str, feed: Path | None = None, rows: str = ""
    ) -> usage.Usage:
        """Reads `source` to its end, and checks the totals."""
        arguments: list[str | Path] = [self.totals_spec(source), "--once", "--quiet", *flags]
        used = product.run_command(self.folder, arguments, keep="totals", feed=feed)
        last_change = (self.folder / "totals").read_text().splitlines()[-1]
        self.expect_totals(last_change.removesuffix(",1"), rows)
        return used

    def duckdb_adds_up(self, source: str, rows: str = "") -> float:
        """As `add_up`, for a relation in DuckDB's SQL."""
        found: list[str] = []
        with empty_database() as database:
            seconds = usage.seconds_of(lambda: found.append(totals_in(database, source)))
        self.expect_totals(found[0], rows)
        return seconds

    @contextmanager
    def pipe(self, script: str, *arguments: str | Path) -> Iterator[Path]:
        """The FIFO `pipe`, at whose other end a shell runs `script`."""
        path = self.folder / "pipe"
        os.mkfifo(path)
        with subprocess.Popen(["sh", "-c", script, "sh", *arguments], cwd=self.folder) as shell:
            try:
                yield path
            except BaseException:
                shell.kill()
                raise
        if shell.returncode != 0:
            raise BenchmarkError(f"{script} exited with {shell.returncode}")


# Returns the seconds that count.
Engine = Callable[[Trial], float]


@dataclass(frozen=True)
class Case:
    ours: Engine
    peer_name: str = ""
    peer: Engine | None = None
    # It has this many times fewer rows than the main table.
    divisor: int = 1
