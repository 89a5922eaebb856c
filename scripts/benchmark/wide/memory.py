"""What a stored row takes beyond its values, by the memory of a live process."""

import re
from dataclasses import dataclass
from pathlib import Path

from benchmark import product
from benchmark.wide.results import Session, Target, show
from benchmark.wide.steps import await_count
from benchmark.wide.tables import TABLES, Table

OVERHEAD = Target("A stored row takes at most 24 bytes beyond its values", lambda size: size <= 24)
# Hash indexes double, so they are measured at several points between two doublings.
SIZES = (1, 1.25, 1.6)


@dataclass(frozen=True)
class Store:
    """A query that stores every row of `t` once."""

    query: str
    # Of the columns that it must keep. A string counts as its bytes.
    value_bytes: int
    key: str = ""
    can_delete: bool = False


# Standard input is the table `later`, so a join must keep the other side.
JOIN = "SELECT id, x, d FROM t JOIN later ON {} = n"
STORES = {
    "key": Store("SELECT id, x, d FROM t", 20, key="id"),
    "key-text": Store("SELECT id, s FROM t", 8 + 23, key="id"),
    "distinct": Store("SELECT DISTINCT id, x, d FROM t", 20),
    "group": Store("SELECT id, COUNT(*), MAX(d) FROM t GROUP BY id", 24),
    "join": Store(JOIN.format("k"), 24),
    "join-unique": Store(JOIN.format("id"), 20),
    "join-deletes": Store(JOIN.format("k"), 24, can_delete=True),
    "median": Store("SELECT g, MEDIAN(id) FROM t GROUP BY g", 8),
    "window": Store("SELECT id, LAG(d) OVER (PARTITION BY g ORDER BY id) FROM t", 20),
    "window-small": Store("SELECT id, LAG(d) OVER (PARTITION BY k ORDER BY id) FROM t", 20),
}


def run(session: Session) -> None:
    chosen = [(f"memory-{name}", store) for name, store in STORES.items()]
    header = ["A stored row", "Bytes", "Its values", "Beyond them"]
    show(header, (measure(session, *each) for each in chosen if session.wants(each[0])))


def measure(session: Session, name: str, store: Store) -> list[str]:
    """Sets the memory against that for half as many rows, which leaves out what steps need."""

    def with_rows(rows: int) -> int:
        return resident_bytes(store, Table(TABLES["t"], rows, session.scale.cache))

    halves = [int(session.scale.rows * size / 2) for size in SIZES]
    each = sum(with_rows(2 * rows) - with_rows(rows) for rows in halves) / sum(halves)
    beyond = each - store.value_bytes
    verdict = session.judge(OVERHEAD, name, beyond, f"{beyond:.0f}")
    return [name, f"{each:.0f}", str(store.value_bytes), verdict]


def resident_bytes(store: Store, table: Table) -> int:
    key = f", PRIMARY KEY ({store.key})" if store.key else ""
    sql = f"""CREATE TABLE t ({table.shape.sql_columns()}{key});
        CREATE TABLE later (n BIGINT);
        CREATE VIEW v AS {store.query};
        CREATE VIEW size AS SELECT COUNT(*) AS n FROM t"""
    source = product.table_input(
        "t", "file_input", "csv", path=table.loaded() if store.can_delete else table.plain()
    )
    source["format"]["config"] = {"weights": store.can_delete}
    connectors = [
        source,
        product.table_input("later", "stdin_input", "csv"),
        product.view_output("v", "null_output", None),
        product.view_output("size", "stdout_output", "json"),
    ]
    with (
        product.working_folder() as folder,
        product.running(product.write_spec(folder, sql, connectors), folder) as pipeline,
    ):
        await_count(pipeline, table.rows)
        status = Path(f"/proc/{pipeline.pid}/status").read_text()
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", status)[0])
