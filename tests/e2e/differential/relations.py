"""The parts of a random program."""

from dataclasses import dataclass

from differential.dialects import Sql, sql
from differential.operations import Term
from differential.schema import DEFINITIONS, TABLES, Kind

# Sizes estimate the rows of a result if no condition dropped any. They keep the answers small.
TABLE_SIZE = 6
MAX_SIZE = 1500


@dataclass(frozen=True)
class View:
    name: str
    query: Sql
    # A local view has no output, so the optimizer is free to merge it into its reader.
    local: bool = False
    # Statements that only we need before it.
    preamble: str = ""

    def definition(self) -> str:
        local = "LOCAL " if self.local else ""
        return f"{self.preamble}CREATE {local}VIEW {self.name} AS {self.query.ours};"


@dataclass(frozen=True)
class Relation:
    """A query, or the name of a table, a view or a common table expression."""

    text: Sql
    columns: dict[str, Kind]
    size: int

    def named(self, name: str) -> "Relation":
        return Relation(sql(name), self.columns, self.size)

    def in_parentheses(self) -> "Relation":
        return Relation(sql("({})", self.text), self.columns, self.size)

    def aliased(self, alias: str) -> "Source":
        terms = [Term(sql(f"{alias}.{name}"), kind) for name, kind in self.columns.items()]
        return Source(sql("{} AS {}", self.text, alias), terms, self.size)


@dataclass(frozen=True)
class Source:
    """A FROM clause, or a part of one."""

    text: Sql
    terms: list[Term]
    size: int


def program_text(views: list[View]) -> str:
    statements = (statement.definition() for statement in [*TABLES, *views])
    return "\n".join([DEFINITIONS.ours, *statements])
