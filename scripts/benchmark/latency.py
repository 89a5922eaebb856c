"""How soon a pipeline starts, how soon it answers one change, and what it costs when idle."""

import argparse
import json
import random
import statistics
import time
from pathlib import Path

from benchmark import arguments, kafka, product, report, usage
from benchmark.errors import BenchmarkError
from benchmark.product import Connector, Pipeline, table_input, view_output, write_spec

EXAMPLE = product.ROOT / "configs" / "supply-chain" / "pipeline.yaml"
STARTS = 21
START_TARGET_MS = 50

SMALL_STATE_ROWS = 100
WARM_UP_TRIPS = 100
PAUSE_SECONDS = 0.001  # Long enough for the pipeline's threads to go to sleep between changes.
TRIP_TARGET_MS = 1

SETTLE_SECONDS = 2
IDLE_SECONDS = 5
IDLE_TARGET_PERCENT = 1
IDLE_TOPIC = "feldera-run-bench-idle"

# Every account has a payment of 0, so it is held in both sides of the join and in the aggregate,
# but is not in the view. Another payment, and its deletion, each change one row of the view.
BALANCES_SQL = """
CREATE TABLE account (id BIGINT NOT NULL, region BIGINT NOT NULL);
CREATE TABLE payment (account BIGINT NOT NULL, amount BIGINT NOT NULL);
CREATE VIEW balance AS
SELECT a.id, a.region, SUM(p.amount) AS total
FROM payment AS p JOIN account AS a ON p.account = a.id
GROUP BY a.id, a.region
HAVING SUM(p.amount) > 0;
"""
REGIONS = 16

COUNT_SQL = """
CREATE TABLE event (id BIGINT);
CREATE VIEW total AS SELECT COUNT(*) AS events FROM event;
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("latency")
    arguments.add_count_option(group, "--state-rows", "10M", "rows in the large state")
    arguments.add_count_option(group, "--round-trips", "5k", "changes to time")
    group.add_argument(
        "--kafka",
        metavar="HOST:PORT",
        help="also measure on this broker, where it creates topics named feldera-run-bench-*",
    )


def run(options: argparse.Namespace) -> None:
    report.heading("Latency")
    report.progress("latency: start-up")
    starts = [time_first_output() for _ in range(STARTS)]
    rows = [latency_row("Start to the example's first output", starts, START_TARGET_MS)]
    for state_rows in (SMALL_STATE_ROWS, options.state_rows):
        report.progress(f"latency: round trips with {state_rows:,} rows")
        trips = time_round_trips(state_rows, options.round_trips)
        rows.append(latency_row(f"One change, {state_rows:,} rows of state", trips, TRIP_TARGET_MS))
    report.table(["Time", "Samples", "p50 ms", "p99 ms", "Worst ms", "Target at p99"], rows)

    rows = []
    for name, source in prepare_idle_sources(options.kafka).items():
        report.progress(f"latency: idle on {name}")
        percent = measure_idle_percent(source)
        verdict = report.verdict(f"under {IDLE_TARGET_PERCENT}%", percent < IDLE_TARGET_PERCENT)
        rows.append([name, f"{percent:.2f}%", verdict])
    report.table(["Idle on", "CPU, of one core", "Target"], rows)


def latency_row(name: str, seconds: list[float], target_ms: float) -> list[str]:
    samples = sorted(1000 * sample for sample in seconds)
    p99 = samples[len(samples) * 99 // 100]
    figures = [f"{figure:.3f}" for figure in (statistics.median(samples), p99, samples[-1])]
    verdict = report.verdict(f"under {target_ms} ms", p99 < target_ms)
    return [name, f"{len(samples):,}", *figures, verdict]


def time_first_output() -> float:
    with product.working_folder() as folder:
        start = time.perf_counter()
        with product.running(EXAMPLE, folder, "--once") as pipeline:
            pipeline.read_line()
            return time.perf_counter() - start


def time_round_trips(state_rows: int, trips: int) -> list[float]:
    accounts = max(state_rows // 2, 1)
    choices = random.Random(1)
    seconds: list[float] = []
    with (
        product.working_folder() as folder,
        product.running(write_balances(folder, accounts), folder) as pipeline,
    ):
        expect_balance(pipeline.read_line(), "insert", account=accounts, total=1)
        while len(seconds) < WARM_UP_TRIPS + trips:
            account, amount = choices.randrange(accounts), choices.randint(1, 10**6)
            seconds += [time_change(pipeline, op, account, amount) for op in ("insert", "delete")]
    return seconds[WARM_UP_TRIPS:][:trips]


def write_balances(folder: Path, accounts: int) -> Path:
    """Both files end with one more account, whose appearance in the view ends the load."""
    with (folder / "account.csv").open("w") as file:
        file.writelines(f"{account},{account % REGIONS}\n" for account in range(accounts + 1))
    with (folder / "payment.csv").open("w") as file:
        file.writelines(f"{account},0\n" for account in range(accounts))
        file.write(f"{accounts},1\n")
    connectors = [
        table_input("account", "file_input", "csv", path="account.csv"),
        table_input("payment", "file_input", "csv", path="payment.csv"),
        table_input("payment", "stdin_input", "json"),
        view_output("balance", "stdout_output", "json"),
    ]
    return write_spec(folder, BALANCES_SQL, connectors)


def time_change(pipeline: Pipeline, operation: str, account: int, amount: int) -> float:
    change = json.dumps({operation: {"account": account, "amount": amount}}).encode()
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    pipeline.write_line(change)
    answer = pipeline.read_line()
    seconds = time.perf_counter() - start
    expect_balance(answer, operation, account, amount)
    return seconds


def expect_balance(answer: bytes, operation: str, account: int, total: int) -> None:
    expected = {operation: {"id": account, "region": account % REGIONS, "total": total}}
    if json.loads(answer) != expected:
        raise BenchmarkError(f"expected {json.dumps(expected)}, but got {answer.decode()}")


def prepare_idle_sources(broker: str | None) -> dict[str, Connector]:
    sources = {
        "Standard input": table_input("event", "stdin_input", "json"),
        "A followed file": table_input("event", "file_input", "json", path="events", follow=True),
    }
    if broker:
        kafka.ensure_topic(broker, IDLE_TOPIC)
        config = {"bootstrap.servers": broker, "topic": IDLE_TOPIC}
        sources["A Kafka topic"] = table_input("event", "kafka_input", "json", **config)
    return sources


def measure_idle_percent(source: Connector) -> float:
    with product.working_folder() as folder:
        (folder / "events").touch()
        output = view_output("total", "stdout_output", "json")
        with product.running(write_spec(folder, COUNT_SQL, [source, output]), folder) as pipeline:
            pipeline.read_line()  # The first step's count of 0.
            time.sleep(SETTLE_SECONDS)
            before = usage.cpu_seconds(pipeline.pid)
            time.sleep(IDLE_SECONDS)
            spent = usage.cpu_seconds(pipeline.pid) - before
            if pipeline.has_ended():
                raise BenchmarkError(f"feldera-run ended while it should wait on {source}")
            return 100 * spent / IDLE_SECONDS
