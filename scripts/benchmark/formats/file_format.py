"""What the suite needs of a format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import duckdb

from benchmark.formats.shapes import Shape

Database = duckdb.DuckDBPyConnection
# A spec's `format`: {"name": ..., "config": ...}.
FormatSpec = dict[str, Any]


@dataclass(frozen=True)
class Peer:
    name: str
    seconds: float
    # Our rate over the peer's, at least.
    target: float
    # Where that is measured.
    cpu_seconds: float = 0


class FileFormat(Protocol):
    """To add one, list it in the suite's FORMATS."""

    name: str

    def write_input(self, database: Database, shape: Shape, path: Path) -> FormatSpec:
        """Writes the table `records` to `path`, and says how to read that."""

    def output_format(self, shape: Shape) -> FormatSpec: ...

    def read_output(self, database: Database, shape: Shape, path: Path) -> str:
        """A DuckDB query that gives the rows of the product's output, typed as `records`."""

    def peer(self, shape: Shape, source: Path, our_json_seconds: float) -> Peer:
        """Times one run of what the product is compared with."""
