"""A broker of the benchmark's own, which is filled and read with kcat."""

import os
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from benchmark import machine
from benchmark.product import ROOT

PARTITIONS = 4

KCAT_SETTINGS = {
    "-C": [
        # The end of the topic is seen half a second sooner.
        "fetch.wait.max.ms=10",
        # Before librdkafka 2.2, a queue that fills stops all fetching for a second.
        "queued.min.messages=10000000",
        "queued.max.messages.kbytes=2097151",
    ],
    # As kafka_output has it.
    "-P": ["linger.ms=50"],
}


class Broker:
    def __init__(self, address: str) -> None:
        self.address = address
        self._admin = AdminClient({"bootstrap.servers": address, "log_level": 0})

    @contextmanager
    def topic(self, lines: Path | None = None, partitions: int = PARTITIONS) -> Iterator[str]:
        """A new topic, with a message for each of `lines`, which are KEY, a tab and VALUE."""
        name = f"feldera-run-bench-{uuid.uuid4().hex}"
        self._admin.create_topics([NewTopic(name, partitions)])[name].result()
        # The controller answers before the broker has heard of it.
        while name not in self._admin.list_topics().topics:
            time.sleep(0.01)
        if lines:
            subprocess.run([*self.kcat("-P", name), "-l", lines], check=True)
        yield name
        self._admin.delete_topics([name])[name].result()

    def kcat(self, mode: str, topic: str) -> list[str]:
        """The command that reads a topic to its end (-C), or writes one (-P), as such lines."""
        command = ["kcat", mode, "-b", self.address, "-t", topic, "-K", "\t"]
        tuning = [word for setting in KCAT_SETTINGS[mode] for word in ("-X", setting)]
        return [*command, *tuning, *(["-e", "-q"] if mode == "-C" else [])]

    def lines(self, topic: str, partition: int) -> bytes:
        return subprocess.check_output([*self.kcat("-C", topic), "-p", str(partition)])


@contextmanager
def running_broker(folder: Path) -> Iterator[Broker]:
    port, controller_port = machine.free_ports(2)
    environment = os.environ | {
        "FRUN_KAFKA_DIR": str(folder / "broker"),
        "FRUN_KAFKA_PORT": str(port),
        "FRUN_KAFKA_CONTROLLER_PORT": str(controller_port),
    }
    try:
        subprocess.run([ROOT / "scripts/kafka", "start"], env=environment, check=True)
        yield Broker(f"127.0.0.1:{port}")
    finally:
        subprocess.run([ROOT / "scripts/kafka", "stop"], env=environment, check=True)
