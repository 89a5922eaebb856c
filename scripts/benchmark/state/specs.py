"""Changes a spec that has been written."""

import json
from pathlib import Path

from benchmark.product import Connector


def set_runtime(spec: Path, **runtime: object) -> None:
    spec.write_text(json.dumps(json.loads(spec.read_text()) | {"runtime": runtime}))


def add_view(spec: Path, statement: str, output: Connector) -> None:
    content = json.loads(spec.read_text())
    content["sql"] += "\n" + statement
    content["connectors"].append(output)
    spec.write_text(json.dumps(content))
