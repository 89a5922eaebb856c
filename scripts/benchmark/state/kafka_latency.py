"""From a producer, through a pipeline that is exactly once, to a read_committed consumer."""

import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from confluent_kafka import Consumer, Producer, TopicPartition

from benchmark import kafka, product, report
from benchmark.errors import BenchmarkError
from benchmark.latency import latency_row
from benchmark.product import table_input, view_output

RATE = 50_000
BURST = 100
WARM_UP_SECONDS = 10
MEASURED_SECONDS = 15
MESSAGES = RATE * (WARM_UP_SECONDS + MEASURED_SECONDS)
TARGET_MS = 100
TIMEOUT_SECONDS = 60

SQL = """
CREATE TABLE event (sent DOUBLE NOT NULL);
CREATE VIEW copied AS SELECT sent FROM event;
"""


def run(broker: str) -> None:
    report.progress(f"state: Kafka to Kafka at {RATE:,} messages a second")
    source, sink = (f"feldera-run-bench-{uuid.uuid4().hex}" for _ in range(2))
    for topic in source, sink:
        kafka.ensure_topic(broker, topic)
    address = {"bootstrap.servers": broker}
    connectors = [
        table_input("event", "kafka_input", "json", topic=source, start_from="earliest", **address),
        view_output("copied", "kafka_output", "json", topic=sink, **address),
    ]
    with (
        product.working_folder() as folder,
        product.running(product.write_spec(folder, SQL, connectors), folder),
        ThreadPoolExecutor(1) as pool,
    ):
        producing = pool.submit(produce, broker, source)
        delays = consume(broker, sink)
        producing.result()
    row = latency_row(f"{RATE:,} messages/s", delays, TARGET_MS)
    report.table(
        ["Kafka to Kafka", "Samples", "p50 ms", "p99 ms", "Worst ms", "Target at p99"], [row]
    )


def produce(broker: str, topic: str) -> None:
    """Each message holds the time at which it was due, so a producer that lags hides nothing."""
    producer = Producer({"bootstrap.servers": broker, "queue.buffering.max.messages": MESSAGES})
    start = time.perf_counter()
    for first in range(0, MESSAGES, BURST):
        due = start + first / RATE
        time.sleep(max(due - time.perf_counter(), 0))
        value = json.dumps({"sent": due}).encode()
        for _ in range(BURST):
            producer.produce(topic, value)
        producer.poll(0)
    producer.flush(TIMEOUT_SECONDS)


def consume(broker: str, topic: str) -> list[float]:
    """The delay of one message of each burst after the warm-up."""
    settings = {"bootstrap.servers": broker, "group.id": topic, "isolation.level": "read_committed"}
    delays, count = [], 0
    with closing(Consumer(settings | {"enable.auto.commit": "false"})) as consumer:
        consumer.assign([TopicPartition(topic, 0, 0)])
        while count < MESSAGES:
            first = consumer.poll(TIMEOUT_SECONDS)
            if first is None:
                raise BenchmarkError(f"only {count:,} of {MESSAGES:,} messages came through Kafka")
            messages = [first, *consumer.consume(RATE, 0)]
            now = time.perf_counter()
            for message in messages[-count % BURST :: BURST]:
                delays.append(now - json.loads(message.value() or b"")["insert"]["sent"])
            count += len(messages)
    return delays[RATE * WARM_UP_SECONDS // BURST :]
