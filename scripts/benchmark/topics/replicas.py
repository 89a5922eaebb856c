"""What it costs to split Nexmark's q4 and q17, read from Kafka, over replicas."""

import argparse
import json
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmark import arguments, product, report, usage
from benchmark.errors import BenchmarkError
from benchmark.nexmark.product_engine import program
from benchmark.nexmark.workload import QUERIES, Query, create_table
from benchmark.topics.broker import PARTITIONS, Broker, running_broker

# The most CPU time that two replicas may take together, as a multiple of one process's.
CPU_TARGETS = {"q4": 3.0, "q17": 1.3}
STATE_TARGET = 0.6
RUNS = 3
TABLES = ["auction", "bid"]
PLAIN_JSON = {"name": "json", "config": {"update_format": "raw"}}
MEBIBYTE = 1 << 20


@dataclass(frozen=True)
class Run:
    """Of all processes together, but for the largest `peak_bytes` and `state_bytes`."""

    used: usage.Usage
    state_bytes: int
    topic: str


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("replicas")
    arguments.add_count_option(group, "--replica-events", "10M", "Nexmark events in the topics")
    arguments.add_count_option(group, "--replicas", "2", "replicas; the targets are for two")


def run(options: argparse.Namespace) -> None:
    report.heading(f"{options.replicas} replicas")
    report.paragraph(
        f"{options.replica_events:,} events, and one worker in each process. A pair of figures is "
        "of one process, and then of the replicas: together for CPU, and else of the largest."
    )
    with product.working_folder() as folder, running_broker(folder) as broker, ExitStack() as held:
        partitions = max(options.replicas, PARTITIONS)
        topics = {table: held.enter_context(broker.topic(None, partitions)) for table in TABLES}
        fill_topics(broker, topics, options.replica_events)
        rows = []
        for name in CPU_TARGETS:
            report.progress(f"replicas: {name}")
            workload = Workload(broker, QUERIES[name], topics, options.replicas)
            workload.check_answer()
            rows += [workload.compare(options.replica_events, kept) for kept in (False, True)]
    header = ["Query", "Seconds", "CPU seconds", "CPU", "Peak MiB", "State MiB", "State"]
    report.table([*header, "Topic bytes/event"], rows)


def fill_topics(broker: Broker, topics: dict[str, str], events: int) -> None:
    sql = ""
    connectors = []
    for table, topic in topics.items():
        sql += f"{create_table(table)}; CREATE VIEW all_{table} AS SELECT * FROM {table};"
        # Each event goes to a random partition, so none is yet where its key belongs.
        sink = {"bootstrap.servers": broker.address, "sticky.partitioning.linger.ms": 0}
        connectors += [
            product.table_input(table, "nexmark", None, table=table),
            product.view_output(f"all_{table}", "kafka_output", None, topic=topic, **sink),
        ]
        connectors[-1]["format"] = PLAIN_JSON
    connectors[0]["transport"]["config"]["options"] = {"events": events}
    with product.working_folder() as folder:
        product.run_once(product.write_spec(folder, sql, connectors))


@dataclass(frozen=True)
class Workload:
    broker: Broker
    query: Query
    topics: dict[str, str]
    replicas: int

    def run(self, folder: Path, count: int, output: product.Connector, *flags: str) -> Run:
        cluster = {"bootstrap.servers": self.broker.address}
        inputs = [
            product.table_input(table, "kafka_input", None, topic=self.topics[table], **cluster)
            | {"format": PLAIN_JSON}
            for table in self.query.tables
        ]
        topic = f"feldera-run-bench-{uuid.uuid4().hex}"
        spec = {
            "sql": program(self.query),
            "connectors": [*inputs, output],
            "runtime": {"workers": 1, "repartition": {"topic": topic}},
        }

        def run_replica(index: int) -> usage.Usage:
            path = folder / f"{index}.json"
            path.write_text(json.dumps({"name": "bench", **spec}))
            return product.run_once(path, flags=[f"--replica={index}/{count}", *flags])

        with ThreadPoolExecutor(count) as pool:
            parts = list(pool.map(run_replica, range(count)))
        used = usage.Usage(
            max(part.wall_seconds for part in parts),
            sum(part.cpu_seconds for part in parts),
            max(part.peak_bytes for part in parts),
        )
        folders = {file.parent for file in folder.rglob("snapshot-*")}
        sizes = [max(state.glob("snapshot-*")).stat().st_size for state in folders]
        return Run(used, max(sizes, default=0), topic)

    def check_answer(self) -> None:
        output = product.view_output(self.query.name, "file_output", "json", path="view.out")
        answers = []
        for count in (1, self.replicas):
            with product.working_folder() as folder:
                self.run(folder, count, output, "--final")
                parts = (file.read_bytes() for file in folder.glob("view*.out"))
                answers.append(sorted(b"".join(parts).splitlines()))
        if not answers[0] or answers[0] != answers[1]:
            raise BenchmarkError(f"the replicas' answer to {self.query.name} is wrong")

    def measure(self, count: int, keeps_state: bool) -> Run:
        output = product.view_output(self.query.name, "null_output", None)
        with product.working_folder() as folder:
            return self.run(folder, count, output, *(["--state-dir=state"] if keeps_state else []))

    def verdict(self, target: str, met: bool) -> str:
        return f" ({report.verdict(target, met)})" if self.replicas == 2 else ""

    def compare(self, events: int, keeps_state: bool) -> list[str]:
        """A row of the report."""
        rounds = [[self.measure(n, keeps_state) for n in (1, self.replicas)] for _ in range(RUNS)]
        one, split = (usage.median([runs[side].used for runs in rounds]) for side in (0, 1))
        cpu, target = split.cpu_seconds / one.cpu_seconds, CPU_TARGETS[self.query.name]
        state = ["", ""]
        if keeps_state:
            whole, part = (max(runs[side].state_bytes for runs in rounds) for side in (0, 1))
            verdict = self.verdict(f"{STATE_TARGET:.0%}", part / whole <= STATE_TARGET)
            state = [
                f"{whole / MEBIBYTE:.1f}, {part / MEBIBYTE:.1f}",
                f"{part / whole:.1%}{verdict}",
            ]
        sizes = subprocess.check_output([*self.broker.kcat("-C", rounds[0][1].topic), "-f", "%S\n"])
        return [
            f"{self.query.name}, {'with' if keeps_state else 'no'} state",
            f"{one.wall_seconds:.1f}, {split.wall_seconds:.1f}",
            f"{one.cpu_seconds:.1f}, {split.cpu_seconds:.1f}",
            f"{cpu:.2f}x{self.verdict(f'{target:g}x', cpu <= target)}",
            f"{one.peak_bytes / MEBIBYTE:.0f}, {split.peak_bytes / MEBIBYTE:.0f}",
            *state,
            f"{sum(map(int, sizes.split())) / events:.1f}",
        ]
