"""Fixtures of the end-to-end tests. Every server is the tests' own, and on loopback."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from support.broker import Broker
from support.runner import Runner
from support.web import Certificate, WebServer


@pytest.fixture
def frun(tmp_path: Path) -> Iterator[Runner]:
    """Runs feldera-run in the test's own folder."""
    runner = Runner(tmp_path)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Broker]:
    """A real broker, shared by all tests, each of which makes its own topics."""
    broker = Broker(tmp_path_factory.mktemp("kafka"))
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory: pytest.TempPathFactory) -> Certificate:
    """A self-signed certificate for 127.0.0.1."""
    return Certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def http() -> Iterator[WebServer]:
    with WebServer() as server:
        yield server


@pytest.fixture
def https(certificate: Certificate) -> Iterator[WebServer]:
    """Trusted only by a run that has `certificate.trust` in its environment."""
    with WebServer(certificate) as server:
        yield server
