"""A real Kafka broker, run by scripts/kafka, and an independent client for it."""

import os
import socket
import subprocess
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

from support.runner import REPOSITORY, TIMEOUT_SECS
from support.web import Certificate

USER = "pipeline"
PASSWORD = "open-sesame"
SCRAM_MECHANISMS = ["SCRAM-SHA-256", "SCRAM-SHA-512"]


@contextmanager
def refusing_port() -> Iterator[int]:
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


class Broker:
    """Listens once for each security protocol. SSL also asks clients for `certificate`."""

    def __init__(self, folder: Path, certificate: Certificate) -> None:
        with ExitStack() as held:
            names = ["PLAINTEXT", "CONTROLLER", "SSL", "SASL_SSL", "SASL_PLAINTEXT"]
            ports = {name: held.enter_context(refusing_port()) for name in names}
        self.addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        self.address = self.addresses["PLAINTEXT"]
        properties = folder / "secure.properties"
        properties.write_text(self._secure_properties(folder, certificate))
        self._settings = {
            "FRUN_KAFKA_DIR": str(folder),
            "FRUN_KAFKA_PORT": str(ports["PLAINTEXT"]),
            "FRUN_KAFKA_CONTROLLER_PORT": str(ports["CONTROLLER"]),
            "FRUN_KAFKA_PROPERTIES": str(properties),
        }
        self._client = {"bootstrap.servers": self.address, "log_level": 0}

    def start(self) -> None:
        self._script("start")

    def stop(self) -> None:
        self._script("stop")

    @contextmanager
    def outage(self) -> Iterator[None]:
        """Stops the broker, and afterwards starts it again with its topics."""
        self.stop()
        try:
            yield
        finally:
            self._script("resume")

    def admin(self) -> AdminClient:
        return AdminClient(self._client)

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        return Producer({**self._client, "acks": "all", "max.in.flight": 1, **(settings or {})})

    def create_topic(
        self, name: str | None = None, partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> str:
        """Makes a topic, by default with a new name, and waits until its partitions answer."""
        name = name or f"topic-{uuid.uuid4().hex}"
        admin = self.admin()
        admin.create_topics([NewTopic(name, partitions, config=dict(config or {}))])[name].result()
        self.await_leaders(name, partitions)
        return name

    def grow_topic(self, name: str, partitions: int) -> None:
        """Adds partitions until there are so many, and waits until they answer."""
        admin = self.admin()
        admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        self.await_leaders(name, partitions)

    def await_leaders(self, name: str, partitions: int) -> None:
        admin = self.admin()
        deadline = time.monotonic() + TIMEOUT_SECS
        while True:
            ends = {TopicPartition(name, index): OffsetSpec.latest() for index in range(partitions)}
            if not any(answer.exception() for answer in admin.list_offsets(ends).values()):
                return
            assert time.monotonic() < deadline, f"{name} has no leader"

    def produce(
        self,
        topic: str,
        values: Iterable[bytes | str | None],
        settings: Mapping[str, Any] | None = None,
        **attributes: Any,
    ) -> None:
        """Delivers one message for each value. `attributes` are those of Producer.produce."""
        producer = self.producer(settings)
        errors = []
        for value in values:
            producer.produce(topic, value, on_delivery=lambda e, _: errors.append(e), **attributes)
        assert producer.flush(TIMEOUT_SECS) == 0
        assert not any(errors), errors

    def consume(self, topic: str, at_least: int = 0) -> list[Message]:
        """All of a topic's messages, once there are `at_least` that many."""
        settings = {"group.id": "tests", "enable.auto.commit": False, "enable.partition.eof": True}
        with closing(Consumer({**self._client, **settings, "fetch.wait.max.ms": 20})) as consumer:
            unread = set(consumer.list_topics(topic, TIMEOUT_SECS).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, index, OFFSET_BEGINNING) for index in unread])
            messages: list[Message] = []
            while unread or len(messages) < at_least:
                message = consumer.poll(TIMEOUT_SECS)
                assert message is not None, f"{topic} has only {len(messages)} messages"
                if error := message.error():
                    assert error.code() == error._PARTITION_EOF, error
                    unread.discard(message.partition())
                else:
                    messages.append(message)
            return messages

    def _secure_properties(self, folder: Path, certificate: Certificate) -> str:
        keystore = folder / "keystore.pem"
        keystore.write_text(certificate.key.read_text() + certificate.file.read_text())
        listeners = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        logins = "org.apache.kafka.common.security"
        modules = {
            "PLAIN": f'{logins}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
            **dict.fromkeys(SCRAM_MECHANISMS, f"{logins}.scram.ScramLoginModule required;"),
        }
        properties = {
            "listeners": listeners,
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.addresses
            ),
            "group.min.session.timeout.ms": 1000,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": certificate.file,
            "ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join(modules),
            **{
                f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config": module
                for listener in ("sasl_ssl", "sasl_plaintext")
                for mechanism, module in modules.items()
            },
        }
        return "".join(f"{name}={value}\n" for name, value in properties.items())

    def _script(self, command: str) -> None:
        environment = {**os.environ, **self._settings}
        subprocess.run([REPOSITORY / "scripts/kafka", command], env=environment, check=True)
