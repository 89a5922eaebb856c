"""What one deleted edge costs a recursive view, beside loading the whole graph."""

import argparse
import json
import random
import statistics
import time
from collections import defaultdict

from benchmark import arguments, product, report
from benchmark.errors import BenchmarkError
from benchmark.product import Pipeline, table_input, view_output, write_spec

Edge = tuple[int, int]

EDGES_PER_NODE = 4
DELETES = 501
TARGET_RATIO = 100

# The count is written after the reached nodes, so it ends each step's output.
SQL = """
CREATE TABLE edge (a INT NOT NULL, b INT NOT NULL);
DECLARE RECURSIVE VIEW reached (node INT);
CREATE VIEW reached AS SELECT 0 AS node UNION SELECT b FROM reached JOIN edge ON a = node;
CREATE VIEW size AS SELECT COUNT(*) AS edges FROM edge;
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reachability")
    arguments.add_count_option(group, "--edges", "1M", "edges in the random graph")


def run(options: argparse.Namespace) -> None:
    report.heading("Reachability")
    choices = random.Random(1)
    nodes = max(options.edges // EDGES_PER_NODE, 1)
    edges = [(choices.randrange(nodes), choices.randrange(nodes)) for _ in range(options.edges)]
    with product.working_folder() as folder:
        (folder / "edges.csv").write_text("".join(f"{a},{b}\n" for a, b in edges))
        source = table_input("edge", "file_input", "csv", path="edges.csv")
        changes = table_input("edge", "stdin_input", "json")
        # Timed apart, so that this script's reading of the output does not count.
        unread = view_output("reached", "null_output", None)
        load = product.run_once(write_spec(folder, SQL, [source, unread])).wall_seconds
        outputs = [view_output(view, "stdout_output", "json") for view in ("reached", "size")]
        with product.running(write_spec(folder, SQL, [source, changes, *outputs]), folder) as live:
            seconds, reached = time_deletes(live, edges)
    if reached != reachable(edges):
        raise BenchmarkError("the view differs from a search of the remaining graph")
    median = statistics.median(seconds)
    figures = [f"{1000 * figure:,.3f}" for figure in (load, median, max(seconds))]
    verdict = report.verdict(f"over {TARGET_RATIO}", load / median > TARGET_RATIO)
    report.table(
        ["Edges", "Reached", "Load ms", "Delete, p50 ms", "Worst ms", "Load / p50", "Target"],
        [[f"{options.edges:,}", f"{len(reached):,}", *figures, f"{load / median:,.0f}", verdict]],
    )


def time_deletes(pipeline: Pipeline, edges: list[Edge]) -> tuple[list[float], set[int]]:
    """Deletes the last edges of the list, one at a time. Also returns the view's contents."""
    reached: set[int] = set()
    follow_step(pipeline, reached, len(edges))
    seconds = []
    for _ in range(min(DELETES, len(edges))):
        a, b = edges.pop()
        start = time.perf_counter()
        pipeline.write_line(json.dumps({"delete": {"a": a, "b": b}}).encode())
        follow_step(pipeline, reached, len(edges))
        seconds.append(time.perf_counter() - start)
    return seconds, reached


def follow_step(pipeline: Pipeline, reached: set[int], size: int) -> None:
    """Applies changes to `reached` until the table has `size` edges."""
    while (change := json.loads(pipeline.read_line())) != {"insert": {"edges": size}}:
        [(kind, row)] = change.items()
        if "node" in row:
            (reached.add if kind == "insert" else reached.remove)(row["node"])


def reachable(edges: list[Edge]) -> set[int]:
    leaving = defaultdict(list)
    for a, b in edges:
        leaving[a].append(b)
    seen, frontier = {0}, {0}
    while frontier:
        frontier = {b for a in frontier for b in leaving[a]} - seen
        seen |= frontier
    return seen
