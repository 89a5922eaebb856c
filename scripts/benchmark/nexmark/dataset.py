"""Generates the input files, and keeps them for the next run."""

import hashlib
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import duckdb

from benchmark import machine, product, report
from benchmark.files import bring_into_cache
from benchmark.nexmark.workload import SIDE_INPUT_ROWS, TABLES, create_table

GENERATOR = (Path(__file__).parent / "generator.sql").read_text()
COPY_OPTIONS = {"json": "FORMAT json", "csv": "FORMAT csv, HEADER false"}
# No format: each engine generates the events in its own process.
GENERATED = "generator"
FORMATS = [*COPY_OPTIONS, GENERATED]


@dataclass(frozen=True)
class Dataset:
    """The first `events` events in one format, with a file for each table and core.

    The files of generated events are CSV copies, which serve only to check answers.
    """

    cache: Path
    data_format: str
    events: int
    seed: int

    @property
    def folder(self) -> Path:
        recipe = f"{GENERATOR} {TABLES} {duckdb.__version__} {self.seed} {machine.cores()}"
        digest = hashlib.sha256(recipe.encode()).hexdigest()[:8]
        return self.cache / f"nexmark-{self.events}-{self.data_format}-{digest}"

    def files(self, table: str) -> list[Path]:
        return sorted((self.folder / table).iterdir())

    @property
    def file_format(self) -> str:
        return "csv" if self.data_format == GENERATED else self.data_format

    def inputs(self, tables: list[str]) -> list[product.Connector]:
        """feldera-run's connectors for these tables."""
        if self.data_format != GENERATED:
            return [
                product.table_input(table, "file_input", self.data_format, path=path)
                for table in tables
                for path in self.files(table)
            ]
        inputs = [
            product.table_input(table, "datagen", None, plan=[{"limit": SIDE_INPUT_ROWS}])
            if table == "side_input"
            else product.table_input(table, "nexmark", None, table=table)
            for table in tables
        ]
        if tables[0] != "side_input":
            inputs[0]["transport"]["config"]["options"] = {"events": self.events, "seed": self.seed}
        return inputs

    def sample(self, events: int) -> "Dataset":
        """At most the first `events` of these events, prepared."""
        sample = replace(self, events=min(self.events, events))
        sample.prepare()
        return sample

    def prepare(self) -> None:
        """Generates the files if they are missing, and brings them into the page cache."""
        if not self.folder.exists():
            report.progress(f"nexmark: generating {self.folder}")
            self._generate()
        for table in TABLES:
            for path in self.files(table):
                bring_into_cache(path)

    def _generate(self) -> None:
        self.cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
            unfinished = Path(scratch) / "files"
            for table in TABLES:
                (unfinished / table).mkdir(parents=True)
            if self.data_format == GENERATED:
                self._copy_generated(unfinished)
            else:
                with ThreadPoolExecutor(machine.cores()) as pool:
                    list(pool.map(partial(self._write_part, unfinished), range(machine.cores())))
            unfinished.rename(self.folder)

    def _copy_generated(self, folder: Path) -> None:
        for table in TABLES:
            sql = f"{create_table(table)}; CREATE VIEW copy AS SELECT * FROM {table};"
            output = product.view_output("copy", "file_output", None, path=folder / table / "0.csv")
            output["format"] = {"name": "csv", "config": {"weights": False}}
            with product.working_folder() as work:
                product.run_once(product.write_spec(work, sql, [*self.inputs([table]), output]))

    def _write_part(self, folder: Path, part: int) -> None:
        variables = {
            "seed": self.seed,
            "events": self.events,
            "part": part,
            "side_rows": SIDE_INPUT_ROWS,
        }
        with duckdb.connect(config={"threads": 1}) as database:
            for name, value in (variables | {"parts": machine.cores()}).items():
                database.execute(f"SET VARIABLE {name} = {value}::BIGINT")
            database.execute(GENERATOR)
            for table, columns in TABLES.items():
                database.execute(
                    f"COPY (SELECT {', '.join(columns)} FROM {table}) TO ? "
                    f"({COPY_OPTIONS[self.data_format]})",
                    [str(folder / table / f"{part}.{self.data_format}")],
                )
