"""Compiles .proto files with protoc, and gives their types to Python's protobuf."""

import io
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, proto


class Protos:
    def __init__(self, main: Path) -> None:
        """Leaves the descriptor set beside `main`, whose folder is where imports start."""
        self.main = main
        self.descriptor_file = main.with_suffix(".desc")
        self.protoc("--include_imports", f"--descriptor_set_out={self.descriptor_file}")
        self._pool = descriptor_pool.DescriptorPool()
        files = descriptor_pb2.FileDescriptorSet.FromString(self.descriptor_file.read_bytes())
        for file in files.file:
            self._pool.Add(file)

    def protoc(self, *flags: str, stdin: bytes = b"") -> bytes:
        command = ["protoc", f"--proto_path={self.main.parent}", *flags, self.main]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout

    def __getitem__(self, name: str) -> Any:
        return message_factory.GetMessageClass(self._pool.FindMessageTypeByName(name))


def varint(number: int) -> bytes:
    last = number < 0x80
    return bytes([number]) if last else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def delimited(messages: Iterable[Any]) -> bytes:
    """Each message, or its bytes, after its length."""
    encoded = (each if isinstance(each, bytes) else each.SerializeToString() for each in messages)
    return b"".join(varint(len(each)) + each for each in encoded)


def parse_delimited(message_class: Any, data: bytes) -> list[Any]:
    stream = io.BytesIO(data)
    return list(iter(lambda: proto.parse_length_prefixed(message_class, stream), None))
