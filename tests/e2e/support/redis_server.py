"""A real Redis of the tests' own, which syncs each write, and an independent client for it."""

import subprocess
from pathlib import Path
from typing import Any, Self

import redis

from support.broker import refusing_port
from support.specs import Transport, transport
from support.web import Certificate


class RedisServer:
    def __init__(self, folder: Path, certificate: Certificate) -> None:
        with refusing_port() as self.port, refusing_port() as self.tls_port:
            self._settings = {
                "bind": "127.0.0.1",
                "port": self.port,
                "dir": folder,
                "save": "",
                "appendonly": "yes",
                "appendfsync": "always",
                "tls-port": self.tls_port,
                "tls-cert-file": certificate.file,
                "tls-key-file": certificate.key,
                "tls-auth-clients": "no",
            }
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        flags = [
            str(word) for name, value in self._settings.items() for word in (f"--{name}", value)
        ]
        self._process = subprocess.Popen(["redis-server", *flags], stdout=subprocess.PIPE)
        assert self._process.stdout
        assert any(b"Ready to accept connections" in line for line in self._process.stdout)
        self.client = self.connect()

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()

    def restart_empty(self) -> None:
        """From now on it keeps nothing on disk."""
        self.kill()
        self._settings["appendonly"] = "no"
        self.start()

    def connect(self, db: int = 0) -> redis.Redis:
        return redis.Redis("127.0.0.1", self.port, db, decode_responses=True)

    def contents(self, db: int = 0) -> dict[str, str]:
        with self.connect(db) as client:
            keys = client.keys()
            values = client.mget(keys) if keys else []
        # A running pipeline may delete a key between the two commands.
        return {key: value for key, value in zip(keys, values, strict=True) if value is not None}

    def output(self, **config: Any) -> Transport:
        return transport(
            "redis_output", **{"connection_string": f"redis://{self.address}", **config}
        )
