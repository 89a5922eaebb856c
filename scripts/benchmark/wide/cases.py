"""Reads cases.txt."""

import re
from dataclasses import dataclass
from pathlib import Path

from benchmark.nexmark.duckdb_engine import REWRITES
from benchmark.nexmark.workload import rewrite
from benchmark.wide.tables import TABLES

DIALECTS = re.compile(r"\{([^{}]*)~([^{}]*)\}")
REPEATED = re.compile(r"<<(\d+): (.*?)>>")


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    # A tag without a value has "".
    tags: dict[str, str]

    @property
    def sql(self) -> str:
        return DIALECTS.sub(r"\1", self.text)

    @property
    def duckdb_sql(self) -> str:
        return rewrite(DIALECTS.sub(r"\2", self.text), REWRITES)

    @property
    def tables(self) -> list[str]:
        """Those that it reads. The first is the one that changes."""
        return [name for name in TABLES if re.search(rf"\b(FROM|JOIN|TABLE) {name}\b", self.sql)]

    def program(self) -> str:
        """The answer is the view `v`."""
        first, *others = self.tables
        columns = TABLES[first].sql_columns()
        if "late" in self.tags:
            columns = columns.replace("TIMESTAMP", "TIMESTAMP LATENESS INTERVAL '1' MINUTE")
        if "key" in self.tags:
            columns += f", PRIMARY KEY ({self.tags['key']})"
        tables = [f"CREATE TABLE {first} ({columns})"]
        tables += [f"CREATE TABLE {name} ({TABLES[name].sql_columns()})" for name in others]
        return ";\n".join([*tables, f"CREATE VIEW v AS {self.sql}"]) + ";"


def repeat(match: re.Match[str]) -> str:
    return ", ".join(match[2].replace("#", str(number)) for number in range(int(match[1])))


def load_cases() -> list[Case]:
    text = Path(__file__).with_name("cases.txt").read_text()
    cases = []
    for line in re.sub(r"\n +", " ", text).splitlines():
        if line.startswith("#") or not line:
            continue
        heading, sql = line.split(": ", 1)
        name, *tags = heading.split()
        values = {tag: value for tag, _, value in (each.partition("=") for each in tags)}
        cases.append(Case(name, REPEATED.sub(repeat, sql), values))
    return cases


CASES = load_cases()
