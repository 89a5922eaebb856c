"""Fixtures of the end-to-end tests. Every server is the tests' own, and on loopback."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from support.broker import Broker
from support.kinetica import Kinetica
from support.postgres import Database, Postgres
from support.runner import Runner
from support.web import Certificate, WebServer


@pytest.fixture
def frun(tmp_path: Path) -> Iterator[Runner]:
    """Runs feldera-run in the test's own folder."""
    runner = Runner(tmp_path)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory: pytest.TempPathFactory, certificate: Certificate) -> Iterator[Broker]:
    """A real broker, shared by all tests, each of which makes its own topics."""
    broker = Broker(tmp_path_factory.mktemp("kafka"), certificate)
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
def kinetica(monkeypatch: pytest.MonkeyPatch) -> Iterator[Kinetica]:
    """A stand-in. A request that does not follow the vendor's schemas fails the test."""
    monkeypatch.setenv("no_proxy", "*")
    server = Kinetica()
    yield server
    server.stop()
    assert not server.faults, "\n".join(server.faults)


@pytest.fixture(scope="session")
def postgres(certificate: Certificate) -> Iterator[Postgres]:
    """A real server, shared by all tests."""
    server = Postgres(certificate)
    try:
        server.start()
        yield server
    finally:
        server.remove()


@pytest.fixture
def database(postgres: Postgres) -> Database:
    """An empty database."""
    return Database(postgres)


@pytest.fixture
def http() -> Iterator[WebServer]:
    with WebServer() as server:
        yield server


@pytest.fixture
def https(certificate: Certificate) -> Iterator[WebServer]:
    """Trusted only by a run that has `certificate.trust` in its environment."""
    with WebServer(certificate) as server:
        yield server
