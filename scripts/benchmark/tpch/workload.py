"""The tables and queries of TPC-H."""

import re
from dataclasses import dataclass
from pathlib import Path

MONEY = "DECIMAL(15, 2)"


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, str]
    key: list[str]
    # The number that is one greater in a row that is inserted again.
    amount: str | None

    def declaration(self) -> str:
        columns = "".join(f"{name} {kind} NOT NULL, " for name, kind in self.columns.items())
        return f"CREATE TABLE {self.name} ({columns}PRIMARY KEY ({', '.join(self.key)}));\n"


def _table(name: str, prefix: str, columns: str, key: str, amount: str | None = None) -> Table:
    """In `columns`, a name is followed by # for INT, $ for money, @ for DATE, or nothing."""
    kinds = {"#": "INT", "$": MONEY, "@": "DATE"}
    typed = {prefix + c.rstrip("#$@"): kinds.get(c[-1], "VARCHAR") for c in columns.split()}
    return Table(name, typed, [prefix + c for c in key.split()], amount and prefix + amount)


TABLES = {
    table.name: table
    for table in [
        _table("region", "r_", "regionkey# name comment", "regionkey"),
        _table("nation", "n_", "nationkey# name regionkey# comment", "nationkey"),
        _table(
            "supplier",
            "s_",
            "suppkey# name address nationkey# phone acctbal$ comment",
            "suppkey",
            "acctbal",
        ),
        _table(
            "customer",
            "c_",
            "custkey# name address nationkey# phone acctbal$ mktsegment comment",
            "custkey",
            "acctbal",
        ),
        _table(
            "part",
            "p_",
            "partkey# name mfgr brand type size# container retailprice$ comment",
            "partkey",
            "size",
        ),
        _table(
            "partsupp",
            "ps_",
            "partkey# suppkey# availqty# supplycost$ comment",
            "partkey suppkey",
            "supplycost",
        ),
        _table(
            "orders",
            "o_",
            "orderkey# custkey# orderstatus totalprice$ orderdate@ orderpriority clerk "
            "shippriority# comment",
            "orderkey",
            "totalprice",
        ),
        _table(
            "lineitem",
            "l_",
            "orderkey# partkey# suppkey# linenumber# quantity$ extendedprice$ discount$ tax$ "
            "returnflag linestatus shipdate@ commitdate@ receiptdate@ shipinstruct shipmode "
            "comment",
            "orderkey linenumber",
            "quantity",
        ),
    ]
}

_TEXT = (Path(__file__).parent / "queries.sql").read_text()
_QUERIES = dict(re.findall(r"^-- (q\d+)\n(.*?);$", _TEXT, re.MULTILINE | re.DOTALL))
QUERY_NAMES = list(_QUERIES)


@dataclass(frozen=True)
class Query:
    name: str
    sql: str

    @property
    def tables(self) -> list[Table]:
        words = set(re.findall(r"\w+", self.sql))
        return [table for table in TABLES.values() if table.name in words]


def query(name: str, scale: float) -> Query:
    fraction = f"{0.0001 / scale:.10f}".rstrip("0")
    return Query(name, _QUERIES[name].replace(":fraction", fraction))
