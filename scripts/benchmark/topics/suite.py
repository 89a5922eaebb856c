"""Forwarding a topic beside kcat, and a keyed count from Kafka to Kafka beside Pathway."""

import argparse
import json
import os
import random
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from benchmark import arguments, machine, product, report
from benchmark.errors import BenchmarkError
from benchmark.product import BINARY, ROOT, table_input, view_output, write_spec
from benchmark.topics.broker import PARTITIONS, Broker, running_broker

PARTS = ["forward", "count"]
CUSTOMERS = 10_000
RUNS = 3
FORWARDER = ROOT / "configs/topic-forwarder/pipeline.yaml"
PATHWAY_VENV = ROOT / ".venv-pathway"

COUNT_SQL = """
CREATE TABLE orders (customer VARCHAR NOT NULL);
CREATE VIEW counts AS SELECT customer, COUNT(*) AS orders FROM orders GROUP BY customer;
CREATE INDEX by_customer ON counts (customer);
"""

# Writes the topic that it is given, and returns the seconds that took.
Engine = Callable[[str], float]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("kafka")
    arguments.add_subset_option(group, "--kafka-parts", PARTS)
    arguments.add_count_option(group, "--messages", "2M", "messages in the source topic")


def run(options: argparse.Namespace) -> None:
    report.heading("Kafka to Kafka")
    with product.working_folder() as folder, running_broker(folder) as broker:
        counts = write_orders(folder / "orders", options.messages)
        with broker.topic(folder / "orders") as source:
            if "forward" in options.kafka_parts:
                forward(broker, source, options.messages)
            if "count" in options.kafka_parts:
                count(broker, source, counts)


def write_orders(path: Path, messages: int) -> Counter[str]:
    choices = random.Random(1)
    customers = [f"customer-{choices.randrange(CUSTOMERS)}" for _ in range(messages)]
    with path.open("w") as file:
        for n, customer in enumerate(customers):
            order = f'"id":{n},"item":{n % 977},"cents":{n % 9973},"placed":"2024-01-01 12:00:00"'
            file.write(f'{customer}\t{{"customer":"{customer}",{order}}}\n')
    return Counter(customers)


def forward(broker: Broker, source: str, messages: int) -> None:
    expected = [broker.lines(source, partition) for partition in range(PARTITIONS)]

    def is_right(topic: str) -> bool:
        return all(broker.lines(topic, index) == lines for index, lines in enumerate(expected))

    def forwarder(topic: str, *flags: str) -> float:
        named = {"SOURCE_TOPIC": source, "DEST_TOPIC": topic, "KAFKA_BROKER_HOST": broker.address}
        with product.working_folder() as folder:
            return time_product(FORWARDER, folder, flags, named)

    def pipe(topic: str) -> float:
        start = time.perf_counter()
        with subprocess.Popen(broker.kcat("-C", source), stdout=subprocess.PIPE) as consumer:
            subprocess.run(broker.kcat("-P", topic), stdin=consumer.stdout, check=True)
        return time.perf_counter() - start

    peers = measure(broker, {"`kcat -C` into `kcat -P`": pipe}, is_right)
    show("Forwarding", messages, measure(broker, ours(forwarder), is_right), peers, target=1)


def count(broker: Broker, source: str, expected: Counter[str]) -> None:
    def is_right(topic: str) -> bool:
        lines = b"".join(broker.lines(topic, partition) for partition in range(PARTITIONS))
        rows = [json.loads(line.split(b"\t")[1]) for line in lines.splitlines() if line]
        return {row["customer"]: row["orders"] for row in rows if row.get("diff") != -1} == expected

    def counter(topic: str, *flags: str) -> float:
        cluster = {"bootstrap.servers": broker.address}
        reader = table_input("orders", "kafka_input", "json", topic=source, **cluster)
        writer = view_output("counts", "kafka_output", "json", topic=topic, **cluster)
        writer["index"] = "by_customer"
        for connector in (reader, writer):
            connector["format"]["config"] = {"update_format": "raw"}
        with product.working_folder() as folder:
            return time_product(write_spec(folder, COUNT_SQL, [reader, writer]), folder, flags, {})

    python = pathway_python()

    def pathway(threads: int, topic: str) -> float:
        # It sends telemetry only where a licence key or a monitoring server is set.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PATHWAY_")}
        environment |= {"PATHWAY_THREADS": str(threads)}
        script = Path(__file__).with_name("pathway_count.py")
        command = [python, str(script), broker.address, source, topic]
        return float(subprocess.check_output(command, env=environment))

    thread_counts = sorted({1, machine.cores()})
    engines = {f"Pathway, threads: {n}": partial(pathway, n) for n in thread_counts}
    peers = measure(broker, engines, is_right)
    show("Keyed count", expected.total(), measure(broker, ours(counter), is_right), peers, target=2)


def pathway_python() -> str:
    """Pathway's pins conflict with those of the other peers, so it has its own environment."""
    if given := os.environ.get("FRUN_PATHWAY_PYTHON"):
        return given
    requirements = Path(__file__).with_name("pathway-requirements.txt")
    install = 'source scripts/lib/venv.sh && install_venv "$@"'
    subprocess.run(["bash", "-ec", install, "-", PATHWAY_VENV, requirements], cwd=ROOT, check=True)
    return str(PATHWAY_VENV / "bin/python")


def ours(engine: Callable[..., float]) -> dict[str, Engine]:
    return {
        "feldera-run": engine,
        "feldera-run, exactly once": lambda topic: engine(topic, "--state-dir", "state"),
    }


def time_product(spec: Path, folder: Path, flags: tuple[str, ...], env: dict[str, str]) -> float:
    start = time.perf_counter()
    command = [str(BINARY), str(spec), "--once", "--quiet", *flags]
    if subprocess.call(command, cwd=folder, env=os.environ | env) != 0:
        raise BenchmarkError(f"feldera-run failed on {spec}")
    return time.perf_counter() - start


def measure(
    broker: Broker, engines: Mapping[str, Engine], is_right: Callable[[str], bool]
) -> dict[str, float]:
    medians = {}
    for name, engine in engines.items():
        report.progress(f"kafka: {name}")
        seconds = []
        for _ in range(RUNS):
            with broker.topic() as topic:
                seconds.append(engine(topic))
                if not is_right(topic):
                    raise BenchmarkError(f"{name} wrote a wrong answer")
        medians[name] = statistics.median(seconds)
    return medians


def show(
    title: str, messages: int, own: dict[str, float], peers: dict[str, float], target: int
) -> None:
    best = min(peers.values())
    rows = []
    for name, seconds in (own | peers).items():
        verdict = report.verdict(f"{target}x", best / seconds >= target) if name in own else ""
        figures = [f"{seconds:.2f}", f"{messages / seconds:,.0f}", f"{best / seconds:.2f}x"]
        rows.append([name, *figures, verdict])
    report.table([title, "Seconds", "Messages/s", "Over the best peer", "Target"], rows)
