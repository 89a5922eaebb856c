"""Input files."""

import os
from pathlib import Path


def bring_into_cache(path: Path) -> None:
    with path.open("rb", buffering=0) as file:
        os.fsync(file.fileno())  # So that no write-back runs beside an engine.
        while file.read(1 << 20):
            pass
