"""An S3 server of the tests' own, and AWS's client for it."""

import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config

from support import s3_server
from support.broker import refusing_port
from support.specs import Transport, transport


class S3:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with refusing_port() as self.port:
            self.url = f"http://127.0.0.1:{self.port}"
        self.access = {
            "endpoint_url": self.url,
            "aws_access_key_id": s3_server.KEY_ID,
            "aws_secret_access_key": s3_server.SECRET,
        }
        config = Config(proxies={}, request_checksum_calculation="when_required")
        self.client = boto3.client("s3", s3_server.REGION, config=config, **self.access)

    def start(self) -> None:
        command = [sys.executable, "-P", s3_server.__file__, self.folder, str(self.port)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE)
        assert self._process.stdout and self._process.stdout.readline() == b"ready\n"

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()

    @contextmanager
    def stalling_after(self, size: int) -> Iterator[None]:
        """A longer body that begins meanwhile falls silent there for good."""
        (self.folder / "stall").write_text(str(size))
        try:
            yield
        finally:
            (self.folder / "stall").unlink()

    def create_bucket(self, objects: Mapping[str, bytes], kind: str = "private") -> str:
        name = f"{kind}-{uuid.uuid4().hex}"
        location = {"LocationConstraint": s3_server.REGION}
        self.client.create_bucket(Bucket=name, CreateBucketConfiguration=location)
        self.put(name, objects)
        return name

    def put(self, bucket: str, objects: Mapping[str, bytes], **attributes: Any) -> None:
        for key, body in objects.items():
            self.client.put_object(Bucket=bucket, Key=key, Body=body, **attributes)

    def input(self, bucket: str, **config: Any) -> Transport:
        """An option that is None counts as not given."""
        defaults = {"bucket_name": bucket, "region": s3_server.REGION, **self.access}
        return transport("s3_input", **{**defaults, **config})
