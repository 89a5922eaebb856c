"""Checks that includes point one way. Usage: check_includes.py FILE...

A folder of core sees those before it in core/CMakeLists.txt. Formats and transports see core,
but not each other, and one format or transport never sees another; formats/registry is no format,
and serves those that have one. cli and tests see everything.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TOP_FOLDERS = ("cli", "core", "formats", "transports", "tests")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def read_core_order() -> list[str]:
    return re.findall(r"add_subdirectory\((\w+)\)", Path("core/CMakeLists.txt").read_text())


def may_include(source: Path, header: Path, core_order: list[str]) -> bool:
    match source.parent.parts, header.parent.parts:
        case ["tests", *_], _:
            return True
        case ["core", user, *_], ["core", used, *_]:
            return used in core_order[: core_order.index(user) + 1]
        case _, ["core", *_]:
            return True
        case ["cli", *_], [used_top, *_]:
            return used_top != "tests"
        case ["formats", *_], ["formats", "registry"]:
            return True
        case [top, user, *_], [used_top, used, *_]:
            return (top, user) == (used_top, used)
        case [top, *_], [used_top, *_]:
            # Files at the top of formats/ or transports/ register the folders or are shared.
            return top == used_top
    return False


def find_faults(source: Path, core_order: list[str]) -> Iterator[str]:
    for number, line in enumerate(source.read_text().splitlines(), start=1):
        include = INCLUDE.match(line)
        if not include:
            continue
        header = Path(include[1])
        if header.parts[0] in TOP_FOLDERS and ".." not in header.parts:
            if not may_include(source, header, core_order):
                yield f"{source}:{number}: error: {source.parent} may not include {header}"
        elif (source.parent / header).is_file() or ".." in header.parts:
            yield f"{source}:{number}: error: include {header} by its full path"


def main() -> int:
    core_order = read_core_order()
    faults = [fault for name in sys.argv[1:] for fault in find_faults(Path(name), core_order)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
