"""Collects a suite's tests by running its main.py, with stand-ins for Feldera's client."""

import importlib
import re
import runpy
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

from conformance.engine import as_inserts
from conformance.relations import Relation, words

PACKAGE = "tests.runtime_aggtest"
CLIENT_MODULES = ["", ".enums", ".rest.errors", ".runtime_config", ".testutils"]
DEFINED_NAME = re.compile(r"\bCREATE\s+(?:TABLE|TYPE|FUNCTION|(?:\w+\s+)?VIEW)\s+(\w+)", re.I)


@dataclass(frozen=True)
class Case:
    view: Relation
    # As pyarrow gives them to Python.
    rows: list[dict[str, Any]]
    # A part of Feldera's message, if the view must fail.
    error: str | None


def copy_tests(source: Path, root: Path) -> list[Path]:
    """Copies runtime_aggtest to where `root` makes it importable, and returns its suites."""
    target = root.joinpath(*PACKAGE.split("."))
    shutil.copytree(source, target, copy_function=_copy_through_links)
    return sorted(main.parent for main in target.glob("*/main.py"))


def _copy_through_links(source: str, target: str) -> None:
    """In a checkout without symbolic links, a link is a file that holds a path."""
    link = re.fullmatch(rb"\.\./\S+\.py", Path(source).read_bytes())
    shutil.copyfile(Path(source).parent / link[0].decode() if link else source, target)


def load_cases(suite: Path) -> list[Case]:
    """Needs a process of its own, because a suite finds its tests among all loaded modules."""
    registered = _run_main(suite)
    defined: dict[str, Relation] = {}

    def define(test: Any, records: str | None = None) -> Relation:
        sql = test.sql.strip().removesuffix(";")
        needs = tuple(defined[word] for word in words(sql) if word in defined)
        relation = Relation(test.name.lower(), sql, needs, records)
        if not test.expected_error:
            defined.update((name.lower(), relation) for name in DEFINED_NAME.findall(sql))
        return relation

    cases = []
    for test in registered.tables:
        _replace_datagen(test, registered.views)
        table = define(test, as_inserts(change["insert"] for change in test.data))
        if test.expected_error:
            name = f"all_of_{table.name}"
            view = Relation(name, f"CREATE VIEW {name} AS SELECT * FROM {table.name}", (table,))
            cases.append(Case(view, [], test.expected_error))
    for test in registered.views:
        view = define(test)
        if test.expected_error or not test.local:
            cases.append(Case(view, test.data, test.expected_error or None))
    return cases


def _replace_datagen(table: Any, views: list[Any]) -> None:
    """Our random numbers are not Feldera's, so the table gets the rows that a test says it has."""
    if '"datagen"' in table.sql and '"seed"' in table.sql:
        for view in views:
            if re.search(rf"\bAS\s+SELECT\s+\*\s+FROM\s+{table.name}\W*$", view.sql):
                table.sql = table.sql.partition(" WITH (")[0]
                table.data = table.add_insert(view.data)


def _run_main(suite: Path) -> Any:
    """The accumulator of tables and views that the suite would give to Feldera."""
    stand_ins: dict[str, Any] = {f"feldera{name}": MagicMock() for name in CLIENT_MODULES}
    stand_ins["pyarrow"] = MagicMock(array=_array_of_maps)
    stand_ins["tests"] = MagicMock(__path__=[str(suite.parents[1])], __spec__=None)
    sys.modules.update(stand_ins)
    sys.path.insert(0, str(suite))
    accumulators: list[Any] = []
    base = importlib.import_module(f"{PACKAGE}.aggtst_base")
    base.TstAccumulator.run_tests = lambda self, _name: accumulators.append(self)
    runpy.run_path(str(suite / "main.py"), run_name="__main__")
    return accumulators[0]


def _array_of_maps(maps: list[dict[str, int] | None], **_: object) -> SimpleNamespace:
    pairs = [None if entries is None else list(entries.items()) for entries in maps]
    return SimpleNamespace(to_pylist=lambda: pairs)
