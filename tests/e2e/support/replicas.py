"""Runs the replicas of one spec, and adds up what they write."""

import json
import signal
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from support.broker import Broker
from support.runner import Process, Result, Runner
from support.specs import transport
from support.stateful import contents


def from_topic(broker: Broker, table: str, topic: str, **attributes: Any) -> dict[str, Any]:
    config = {"bootstrap.servers": broker.address, "topic": topic, "start_from": "earliest"}
    return {"table": table, "transport": transport("kafka_input", **config), **attributes}


def to_file(view: str, **attributes: Any) -> dict[str, Any]:
    return {"view": view, "transport": transport("file_output", path=f"{view}.out"), **attributes}


def produce_parts(broker: Broker, topic: str, parts: Sequence[Iterable[Any]]) -> None:
    """Writes each part's records to the partition of its number, as JSON unless they are text."""
    producer = broker.producer()
    for partition, records in enumerate(parts):
        for record in records:
            text = record if isinstance(record, str) else json.dumps(record)
            producer.produce(topic, text, partition=partition)
    assert producer.flush(60) == 0


def topic_of(broker: Broker, parts: Sequence[Iterable[Any]]) -> str:
    topic = broker.create_topic(partitions=len(parts))
    produce_parts(broker, topic, parts)
    return topic


class Replicas:
    """They have a folder of their own, and a name that no other pipeline on the broker has."""

    def __init__(self, frun: Runner, spec: dict[str, Any], count: int) -> None:
        self.count = count
        self.name = spec.get("name", f"pipeline-{uuid.uuid4().hex}")
        self.folder = frun.folder / self.name
        self.spec = frun.write(f"{self.name}/spec.json", json.dumps({"name": self.name, **spec}))
        self.running: dict[int, Process] = {}
        self._frun = frun

    def start_one(self, index: int, *flags: str, **options: Any) -> Process:
        replica = f"--replica={index}/{self.count}"
        self.running[index] = self._frun.start(
            self.spec, replica, *flags, cwd=self.folder, **options
        )
        return self.running[index]

    def start(self, *flags: str) -> list[Process]:
        return [self.start_one(index, *flags) for index in range(self.count)]

    def run(self, *flags: str, code: int | None = 0) -> list[Result]:
        return [process.wait(code=code) for process in self.start(*flags)]

    def stop(self) -> list[Result]:
        return [process.stop() for process in self.running.values()]

    def kill(self, index: int) -> bool:
        """False if it had ended."""
        result = self.running[index].stop(signal.SIGKILL, code=None)
        assert result.code in (0, 3, -signal.SIGKILL), result.stderr
        return result.code == -signal.SIGKILL

    def files(self, view: str) -> list[Path]:
        names = [f"{view}.replica-{index}.out" for index in range(self.count)]
        return [self.folder / name for name in (names if self.count > 1 else [f"{view}.out"])]

    def parts(self, view: str) -> list[Counter[str]]:
        """What each has written of the view, in whole lines. Each must add up by itself."""
        texts = [file.read_bytes() if file.exists() else b"" for file in self.files(view)]
        return [contents(text[: text.rfind(b"\n") + 1].splitlines()) for text in texts]

    def contents(self, view: str) -> Counter[str]:
        return sum(self.parts(view), Counter())

    def rows(self, view: str) -> list[tuple[Any, ...]]:
        return sorted(tuple(json.loads(row).values()) for row in self.contents(view).elements())

    def rejects(self) -> list[dict[str, Any]]:
        return Runner(self.folder).rejects()
