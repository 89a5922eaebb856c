"""Runs the measurements of state. Nexmark's options choose the events and the queries."""

import argparse

from benchmark import arguments, report
from benchmark.state import kafka_latency, large_state, throughput

PARTS = ["throughput", "large", "kafka"]


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("state")
    arguments.add_subset_option(group, "--state-parts", PARTS)
    arguments.add_count_option(group, "--state-megabytes", "2k", "size of the large state")


def run(options: argparse.Namespace) -> None:
    report.heading("State")
    if "throughput" in options.state_parts:
        throughput.run(options)
    if "large" in options.state_parts:
        large_state.run(options.data, options.state_megabytes)
    if "kafka" in options.state_parts and options.kafka:
        kafka_latency.run(options.kafka)
    elif "kafka" in options.state_parts:
        report.paragraph("Kafka to Kafka is measured only with `--kafka HOST:PORT`.")
