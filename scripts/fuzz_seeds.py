"""Seeds the fuzzers from the tests and examples. Usage: fuzz_seeds.py FOLDER TARGET...

Writes FOLDER/TARGET/seeds. Runs from the repository's root.
"""

import ast
import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAX_SEED_BYTES = 4096
RAW_LITERAL = re.compile(r'R"(\w*)\((.*?)\)\1"', re.DOTALL)
PLAIN_LITERALS = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+')
SQL_BLOCK = re.compile(r"^sql: \|\n((?: .*\n|\n)+)", re.MULTILINE)


def cpp_literals(source: str) -> Iterator[bytes]:
    yield from (match[2].encode() for match in RAW_LITERAL.finditer(source))
    for match in PLAIN_LITERALS.finditer(RAW_LITERAL.sub("", source)):
        joined = re.sub(r'(?<!\\)"\s*"', "", match[0].strip()[1:-1])
        yield joined.encode().decode("unicode_escape", "ignore").encode("latin-1", "ignore")


def python_literals(source: str) -> Iterator[bytes]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, bytes):
            yield node.value
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value.encode(errors="ignore")


def literals(*patterns: str) -> Iterator[bytes]:
    for path in (path for pattern in patterns for path in Path("tests").glob(pattern)):
        read = cpp_literals if path.suffix == ".cpp" else python_literals
        yield from read(path.read_text())


def files(*suffixes: str) -> Iterator[bytes]:
    for folder in ("configs", "tests/sql"):
        yield from (p.read_bytes() for p in Path(folder).rglob("*") if p.suffix in suffixes)


def sql_seeds() -> Iterator[bytes]:
    yield from literals("unit/sql/*.cpp", "unit/plan/*.cpp")
    programs = [found for spec in files(".yaml") for found in SQL_BLOCK.findall(spec.decode())]
    for program in programs + [each.decode() for each in files(".sql")]:
        # Whole programs are too long, so each view goes with the tables.
        statements = program.split(";")
        views = [each for each in statements if re.search(r"\bVIEW\b", each)]
        others = ";".join(each for each in statements if each not in views)
        yield from (f"{others};{view}".encode() for view in views)


def seeds(target: str) -> Iterator[bytes]:
    if target == "sql":
        yield from sql_seeds()
    elif target == "spec":
        yield from files(".yaml", ".sql")
        yield from literals("unit/spec/*.cpp", "e2e/test_spec*.py")
    else:
        yield from files(f".{target}")
        yield from literals(f"unit/formats/{target}*.cpp", f"e2e/test_{target}*.py")


def main(folder: str, *targets: str) -> None:
    for target in targets:
        destination = Path(folder, target, "seeds")
        destination.mkdir(parents=True, exist_ok=True)
        for seed in filter(None, seeds(target)):
            start = seed[:MAX_SEED_BYTES]
            (destination / hashlib.sha256(start).hexdigest()[:16]).write_bytes(start)


if __name__ == "__main__":
    main(*sys.argv[1:])
