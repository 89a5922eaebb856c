"""A real PostgreSQL, run by scripts/postgres, and an independent client for it."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

from support.api import eventually
from support.broker import refusing_port
from support.runner import REPOSITORY
from support.specs import transport
from support.web import Certificate

Connector = dict[str, Any]
Row = tuple[Any, ...]

# Those of a connector, as opposed to its transport's.
ATTRIBUTES = {"index", "max_batch_size", "soft_delete", "key"}


class Postgres:
    def __init__(self, certificate: Certificate) -> None:
        # Not under pytest's folder, which the server's own user could not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="feldera-run-postgres-"))
        self.certificate = certificate
        with refusing_port() as port:
            self.port = port
        self.password = ""
        # How often it has been stopped.
        self.outages = 0

    def start(self) -> None:
        """The role `by_certificate` logs in with `certificate`, and all others by password."""
        self.password = urlsplit(self._script("start")).password or ""
        data = self.folder / "postgres-data"
        for source, name in (
            (self.certificate.file, "server.crt"),
            (self.certificate.key, "server.key"),
        ):
            shutil.copy(source, data / name)
            (data / name).chmod(0o600)
            os.chown(data / name, data.stat().st_uid, -1)
        (data / "pg_hba.conf").write_text(
            "hostssl all by_certificate 127.0.0.1/32 trust clientcert=verify-ca\n"
            "host all all 127.0.0.1/32 scram-sha-256\n"
        )
        with (data / "postgresql.conf").open("a") as settings:
            settings.write("fsync = off\nssl = on\nssl_ca_file = 'server.crt'\n")
        with self.outage():
            pass

    def remove(self) -> None:
        self._script("crash")
        shutil.rmtree(self.folder)

    @contextmanager
    def outage(self, crash: bool = False) -> Iterator[None]:
        self._script("crash" if crash else "stop")
        self.outages += 1
        try:
            yield
        finally:
            self._script("resume")

    def uri(self, database: str, user: str = "postgres", password: str | None = None) -> str:
        return f"postgresql://{user}:{password or self.password}@127.0.0.1:{self.port}/{database}"

    def _script(self, command: str) -> str:
        settings = {"FRUN_POSTGRES_DIR": str(self.folder), "FRUN_POSTGRES_PORT": str(self.port)}
        return subprocess.check_output(
            [REPOSITORY / "scripts/postgres", command], env={**os.environ, **settings}, text=True
        ).strip()


class Database:
    """The server's database, emptied. Its session outlasts the server's outages."""

    def __init__(self, server: Postgres) -> None:
        self.server = server
        self.name = "postgres"
        self.uri = server.uri(self.name)
        self._session = self.connect()
        self._outages = server.outages
        self.execute("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE client_port IS NOT NULL AND pid <> pg_backend_pid()""")
        self.drop_slots()
        for (statement,) in self.rows("""
            SELECT format('DROP PUBLICATION %I', pubname) FROM pg_publication UNION ALL
            SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
            WHERE nspname !~ '^(pg_|information_schema)'"""):
            self.execute(statement)
        self.execute("""CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;
            ALTER DATABASE postgres RESET ALL""")

    def __del__(self) -> None:
        self._session.close()

    def connect(self) -> psycopg.Connection[Row]:
        # Whatever a test has set for the database.
        options = "-c TimeZone=UTC -c DateStyle=ISO -c standard_conforming_strings=on"
        return psycopg.connect(self.uri, autocommit=True, client_encoding="UTF8", options=options)

    def execute(self, sql: str, parameters: Sequence[Any] | None = None) -> psycopg.Cursor[Row]:
        """Several statements are one transaction."""
        if self._outages != self.server.outages:
            self._session.close()
            self._session, self._outages = self.connect(), self.server.outages
        return self._session.execute(sql, parameters)

    def rows(self, query: str) -> list[Row]:
        return self.execute(query).fetchall()

    @contextmanager
    def repeating(self, transaction: str) -> Iterator[None]:
        """Commits it again and again meanwhile."""
        done = threading.Event()

        def write() -> None:
            with self.connect() as connection:
                while not done.wait(0.001):
                    connection.execute(transaction)

        writer = threading.Thread(target=write)
        writer.start()
        try:
            yield
        finally:
            done.set()
            writer.join()

    def await_rows(self, query: str, expected: list[Row]) -> None:
        eventually(lambda: self.rows(query) == expected)

    def slots(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT slot_name FROM pg_replication_slots")]

    def await_idle_slots(self) -> None:
        self.await_rows("SELECT FROM pg_replication_slots WHERE active", [])

    def drop_slots(self) -> None:
        self.await_idle_slots()
        self.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")

    def await_lock_wait(self) -> None:
        """Returns once a session of feldera-run waits for a lock."""
        query = """SELECT FROM pg_stat_activity
            WHERE application_name = 'feldera-run' AND wait_event_type = 'Lock'"""
        eventually(lambda: self.rows(query))

    def query(self, table: str, query: str, **options: Any) -> Connector:
        return {"table": table, **self._connector("postgres_input", query=query, **options)}

    def changes(self, table: str, **options: Any) -> Connector:
        options = {"publication": "changes", "source_table": table, **options}
        return {"table": table, **self._connector("postgres_cdc_input", **options)}

    def output(self, view: str, **options: Any) -> Connector:
        return {"view": view, **self._connector("postgres_output", **{"table": view, **options})}

    def _connector(self, name: str, **options: Any) -> Connector:
        attributes = {key: options.pop(key) for key in ATTRIBUTES & set(options)}
        return {"transport": transport(name, **{"uri": self.uri, **options}), **attributes}
