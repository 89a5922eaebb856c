"""Copies a file through a table and a view, checks the copy, and compares the time."""

import argparse
import json
from pathlib import Path
from statistics import median

import duckdb

from benchmark import arguments, files, product, report, usage
from benchmark.errors import BenchmarkError
from benchmark.formats import avro_format, protobuf_format, text_formats, xml_format
from benchmark.formats.file_format import Database, FileFormat
from benchmark.formats.shapes import SHAPES, Shape
from benchmark.usage import Usage

RUNS = 3
# JSON comes first, because others are compared with it.
FORMATS: list[FileFormat] = [
    text_formats.Json(),
    text_formats.Csv(),
    avro_format.Avro(),
    protobuf_format.Protobuf(),
    xml_format.Xml(),
]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("formats")
    arguments.add_count_option(group, "--records", "3M", "narrow records; the others are fewer")
    arguments.add_subset_option(group, "--file-formats", [each.name for each in FORMATS])
    arguments.add_subset_option(group, "--shapes", list(SHAPES))


def run(options: argparse.Namespace) -> None:
    chosen = [each for each in FORMATS if each.name in options.file_formats or each is FORMATS[0]]
    lines = []
    for shape in (SHAPES[name] for name in options.shapes):
        records = max(options.records // shape.divisor, 1)
        seconds: dict[str, float] = {}
        with duckdb.connect() as database:
            shape.generate(database, records)
            for file_format in chosen:
                report.progress(f"formats: {shape.name} {file_format.name}")
                with product.working_folder(options.data) as folder:
                    figures = measure(file_format, shape, records, database, folder, seconds)
                lines.append([f"{file_format.name}, {shape.name}", *figures])
    report.heading("Formats")
    report.paragraph(
        f"File to file, the median of {RUNS} runs; DuckDB {duckdb.__version__}. "
        "Each of our outputs holds exactly the input's records."
    )
    header = ["Records", "Input MB", "M rows/s", "Peer", "Its M rows/s", "Ratio", "Target"]
    report.table(["Format", *header], lines)


def measure(
    file_format: FileFormat,
    shape: Shape,
    records: int,
    database: Database,
    folder: Path,
    seconds: dict[str, float],
) -> list[str]:
    """Adds our time to `seconds`, and returns the report's figures."""
    source = folder / "input"
    ours = time_copy(file_format, shape, database, source, RUNS).wall_seconds
    seconds[file_format.name] = ours
    peers = [file_format.peer(shape, source, seconds["json"]) for _ in range(RUNS)]
    peer, theirs = peers[0], median(each.seconds for each in peers)
    return [
        f"{records:,}",
        f"{source.stat().st_size / 1e6:,.0f}",
        f"{records / ours / 1e6:.2f}",
        peer.name,
        f"{records / theirs / 1e6:.2f}",
        f"{theirs / ours:.2f}x",
        report.verdict(f"{peer.target:g}x", theirs / ours >= peer.target),
    ]


def time_copy(
    file_format: FileFormat, shape: Shape, database: Database, source: Path, runs: int
) -> Usage:
    """Writes the table `records` to `source`. Gives the median of our copies, and checks one."""
    copy = source.with_name("output")
    reading = product.table_input("t", "file_input", file_format.name, path=source)
    writing = product.view_output("v", "file_output", None, path=copy)
    reading["format"] = file_format.write_input(database, shape, source)
    writing["format"] = file_format.output_format(shape)
    spec = product.write_spec(source.parent, shape.program(), [reading, writing])
    files.bring_into_cache(source)

    times = []
    for _ in range(runs):
        copy.unlink(missing_ok=True)
        times.append(product.run_once(spec))
    if digest(database, file_format.read_output(database, shape, copy)) != digest(
        database, "FROM records"
    ):
        raise BenchmarkError(
            f"the output differs from the input: {json.dumps(writing['format'])}, {shape.name}"
        )
    copy.unlink()
    return usage.median(times)


def digest(database: Database, query: str) -> object:
    """Equal for the same rows in any order."""
    return database.execute(f"SELECT count(*), sum(hash(r)) FROM ({query}) r").fetchone()
