"""One XML document, copied to JSON, beside pugixml's parse of it with nothing else done."""

import subprocess
from pathlib import Path
from typing import Any

import duckdb

from benchmark.formats.file_format import Database, FormatSpec, Peer
from benchmark.formats.shapes import Shape
from benchmark.formats.text_formats import Json

TARGET = 0.5


def element(name: str, value: str, value_type: Any) -> str:
    """DuckDB's SQL for the XML of `value`, which is NULL for a NULL. No value needs escaping."""
    if value_type.id == "list":
        each = element(name, "each_item", value_type.children[0][1])
        return f"array_to_string([{each} FOR each_item IN {value}], '')"
    if value_type.id == "struct":
        parts = (element(member, f"{value}.{member}", of) for member, of in value_type.children)
        value = f"concat({', '.join(parts)})"
    return f"'<{name}>' || {value} || '</{name}>'"


class Xml(Json):
    name = "xml"

    def write_input(self, database: Database, shape: Shape, path: Path) -> FormatSpec:
        fields = (element(c.name, c.name, duckdb.sqltype(c.duckdb_type)) for c in shape.columns)
        database.execute(
            f"COPY (SELECT concat('<record>', {', '.join(fields)}, '</record>') FROM records) "
            f"TO '{path}' (FORMAT csv, HEADER false, QUOTE '', "
            "PREFIX '<records>', SUFFIX '</records>')"
        )
        return {"name": "xml", "config": {"record_path": "/records/record"}}

    def peer(self, shape: Shape, source: Path, our_json_seconds: float) -> Peer:
        program = source.with_name("pugixml_parse")
        if not program.exists():
            code = Path(__file__).with_name("pugixml_parse.cpp")
            subprocess.run(["g++", "-O2", code, "-lpugixml", "-o", program], check=True)
        seconds = subprocess.run([program, source], stdout=subprocess.PIPE, check=True).stdout
        return Peer("pugixml, parsing only", float(seconds), TARGET)
