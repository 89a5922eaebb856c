"""Generates the tables' files, and keeps them for the next run."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from benchmark import report
from benchmark.errors import BenchmarkError
from benchmark.files import bring_into_cache
from benchmark.tpch.workload import TABLES, Table

GENERATOR = "tpchgen-cli"


@dataclass(frozen=True)
class Dataset:
    """A CSV file with a header for each table."""

    cache: Path
    scale: float

    @property
    def folder(self) -> Path:
        return self.cache / f"tpch-{self.scale:g}-{metadata.version(GENERATOR)}"

    def file(self, table: Table) -> Path:
        return self.folder / f"{table.name}.csv"

    def prepare(self) -> None:
        """Generates the files if they are missing, and brings them into the page cache."""
        if not self.folder.exists():
            report.progress(f"tpch: generating {self.folder}")
            self._generate()
        for table in TABLES.values():
            bring_into_cache(self.file(table))

    def _generate(self) -> None:
        self.cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
            unfinished = Path(scratch) / "files"
            program = Path(sys.executable).with_name(GENERATOR)
            options = [f"--scale-factor={self.scale}", f"--output-dir={unfinished}", "--quiet"]
            try:
                subprocess.run([program, "csv", *options], check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                raise BenchmarkError(f"cannot generate the TPC-H tables: {error}") from error
            unfinished.rename(self.folder)
