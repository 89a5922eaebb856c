"""Prepares the broker that the user names."""

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from benchmark.errors import BenchmarkError

TIMEOUT_SECONDS = 10


def ensure_topic(broker: str, topic: str) -> None:
    admin = AdminClient({"bootstrap.servers": broker})
    try:
        if topic not in admin.list_topics(timeout=TIMEOUT_SECONDS).topics:
            admin.create_topics([NewTopic(topic, 1)])[topic].result()
    except KafkaException as error:
        raise BenchmarkError(f"cannot create the topic {topic} at {broker}: {error}") from error
