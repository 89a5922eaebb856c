"""A stand-in for a Kinetica server, which the vendor's client `gpudb` also works with.

Requests are decoded by that client's schemas, and may hold only the options that it documents.
One that does not conform is noted in `faults`.
"""

import json
import re
import socket
import threading
import time
import traceback
import uuid
from base64 import b64encode
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from zlib import crc32

import fastavro
import gpudb
import zmq

from support.kinetica_tables import RefusedError, Row, Table, Type, decode, encode
from support.runner import TIMEOUT_SECS
from support.specs import Transport, transport

Message = dict[str, Any]
Hook = Callable[[], object]


class HangUpError(Exception):
    """From a hook: the connection is closed without an answer."""


class StatusError(Exception):
    """From a hook: the answer is this HTTP status, as from a proxy."""


@cache
def vendor_schemas() -> dict[str, Any]:
    client = object.__new__(gpudb.GPUdb)
    client.load_gpudb_schemas()
    return client.gpudb_schemas


@cache
def schema_of(endpoint: str, direction: str) -> Any:
    text = vendor_schemas()[endpoint][f"{direction}_SCHEMA_STR"]
    return fastavro.parse_schema(json.loads(text))


def method_of(endpoint: str) -> str:
    return endpoint[1:].replace("/", "_").replace("tablemonitor", "table_monitor")


@cache
def documented_options(endpoint: str) -> set[str]:
    manual = getattr(gpudb.GPUdb, method_of(endpoint)).__doc__
    listed = re.findall(r"\*\*(\w+)\*\* --", manual[manual.index("options (") :])
    # The client still sends this one, which it no longer documents.
    return {*listed, "disallow_homogeneous_tables"}


def filled(schema: Any, values: Message) -> Message:
    """With an empty value in each other field."""
    empty = {"string": "", "bytes": b"", "boolean": False, "array": [], "map": {}}
    kinds = {field["name"]: field["type"] for field in schema["fields"]}
    return {
        name: empty.get(kind if isinstance(kind, str) else kind["type"], 0)
        for name, kind in kinds.items()
    } | values


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Listener"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            status, answer = self.server.owner.answer(self.path, self.headers, body)
        except StatusError as error:
            status, answer = error.args[0], b"<html>Try later</html>"
        except HangUpError:
            self.close_connection = True
            return
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.send_header("x-request-time-secs", "0")
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_: Any) -> None:
        pass


class Listener(ThreadingHTTPServer):
    def __init__(self, owner: "Kinetica", port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.owner = owner
        self.connections: list[socket.socket] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.append(request)
        super().process_request(request, client_address)

    def handle_error(self, *_: Any) -> None:
        """A client that is killed resets its connection."""

    def end(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class Kinetica:
    def __init__(self) -> None:
        self.tables: dict[str, Table] = {}
        self.schemas = {"ki_home", "sys_temp"}
        # For each topic, its table.
        self.monitors: dict[str, str] = {}
        self.requests: list[tuple[str, Message]] = []
        self.faults: list[str] = []
        # The next requests to an endpoint each call one of these, before or after their work.
        self.before: dict[str, deque[Hook]] = defaultdict(deque)
        self.after: dict[str, deque[Hook]] = defaultdict(deque)
        self.credentials: tuple[str, str] | None = None
        self.prefix = ""
        self.page_size = 20_000
        self.port = self.monitor_port = 0
        self._types: dict[str, Type] = {}
        self._changed = threading.Condition()
        self._listener: Listener | None = None
        self.start()

    def start(self) -> None:
        """On the ports that it had before."""
        with self._changed:
            self._context = zmq.Context()
            self._publisher = self._context.socket(zmq.XPUB)
            self._publisher.sndhwm = 0
            self._publisher.bind(f"tcp://127.0.0.1:{self.monitor_port or '*'}")
            self.monitor_port = int(self._publisher.last_endpoint.rpartition(b":")[2])
            self._listener = Listener(self, self.port)
            self.port = self._listener.server_port

    def stop(self) -> None:
        """Cuts every connection, and loses the temporary tables."""
        with self._changed:
            if listener := self._listener:
                self._listener = None
                listener.end()
                self._context.destroy(linger=0)
            self.tables = {n: t for n, t in self.tables.items() if not n.startswith("sys_temp.")}

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}{self.prefix}"

    @property
    def connections(self) -> int:
        """How many it has accepted since its start."""
        return len(self._listener.connections) if self._listener else 0

    @property
    def monitor_url(self) -> str:
        return f"tcp://127.0.0.1:{self.monitor_port}"

    def input(self, table: str, **config: Any) -> Transport:
        addresses = {"url": self.url, "monitor_url": self.monitor_url}
        return transport("kinetica_input", table_name=table, **addresses | config)

    def output(self, table: str, **config: Any) -> Transport:
        return transport("kinetica_output", table_name=table, **{"url": self.url} | config)

    def client(self) -> gpudb.GPUdb:
        options = gpudb.GPUdb.Options()
        options.disable_auto_discovery = options.disable_failover = True
        options.username, options.password = self.credentials or (None, None)
        return gpudb.GPUdb(host=self.url, options=options)

    def create(self, name: str, columns: list[list[str]], rows: Iterable[Iterable] = ()) -> None:
        """Each column is a name, a type and its properties."""
        made = gpudb.GPUdbRecordType(columns)
        request = {"type_definition": made.schema_string, "properties": made.column_properties}
        type_id = self.create_type(request | {"label": ""})["type_id"]
        self.tables[self._qualified(name)] = Table(type_id, self._types[type_id])
        self.insert(name, rows)

    def insert(self, name: str, rows: Iterable[Iterable]) -> None:
        """As another client's upsert, also while the server cannot be reached."""
        with self._changed:
            fields = self.table(name).type.fields
            named = [dict(zip(fields, row, strict=True)) for row in rows]
            self._insert(name, named, {"update_on_existing_pk": "true"})

    def publish(self, name: str, records: list[bytes]) -> None:
        with self._changed:
            for topic, monitored in self.monitors.items():
                if monitored == self._qualified(name) and records and self._listener:
                    self._publisher.send_multipart([topic.encode(), *records])

    def table(self, name: str) -> Table:
        if self._qualified(name) not in self.tables:
            raise RefusedError(f"Table '{name}' does not exist")
        return self.tables[self._qualified(name)]

    def rows(self, name: str) -> list[tuple]:
        """Sorted by their text; none if the table is missing."""
        with self._changed:
            table = self.tables.get(self._qualified(name))
            return (
                sorted((tuple(r.values()) for r in table.rows.values()), key=repr) if table else []
            )

    def wait_for_rows(self, name: str, expected: Iterable[tuple]) -> None:
        wanted = sorted(expected, key=repr)
        with self._changed:
            self._changed.wait_for(lambda: self.faults or self.rows(name) == wanted, TIMEOUT_SECS)
            assert self.rows(name) == wanted, self.faults

    def wait_for_subscriber(self) -> None:
        """Waits for one more subscription than it has waited for before."""
        deadline = time.monotonic() + TIMEOUT_SECS
        with self._changed:
            while not (self._publisher.poll(0) and self._publisher.recv()[0] == 1):
                assert time.monotonic() < deadline, "waited in vain for a subscriber"
                self._changed.wait(0.01)

    def sent(self, endpoint: str) -> list[Message]:
        return [request for path, request in self.requests if path == endpoint]

    def answer(self, path: str, headers: Any, body: bytes) -> tuple[int, bytes]:
        endpoint = path.removeprefix(self.prefix)
        envelope = schema_of("gpudb_response", "RSP")
        if not path.startswith(self.prefix) or endpoint not in vendor_schemas():
            raise StatusError(404)
        if self.credentials:
            token = b64encode(":".join(self.credentials).encode()).decode()
            if headers["Authorization"] != f"Basic {token}":
                raise StatusError(401)
        try:
            assert headers["Content-Type"] == "application/octet-stream"
            data = self._serve(endpoint, body)
            fields = {"status": "OK", "data_type": f"{method_of(endpoint)}_response", "data": data}
            return 200, encode(envelope, filled(envelope, fields))
        except (HangUpError, StatusError):
            raise
        except Exception as error:
            if not isinstance(error, RefusedError):
                self.faults.append(f"{endpoint}: {traceback.format_exc()}")
            fields = {"status": "ERROR", "message": str(error), "data_type": "none"}
            return 400, encode(envelope, filled(envelope, fields))
        finally:
            with self._changed:
                self._changed.notify_all()

    def _serve(self, endpoint: str, body: bytes) -> bytes:
        request = decode(schema_of(endpoint, "REQ"), body)
        assert set(request["options"]) <= documented_options(endpoint), request["options"]
        self.requests.append((endpoint, request))
        if self.before[endpoint]:
            self.before[endpoint].popleft()()
        with self._changed:
            if not self._listener:
                raise HangUpError
            response = getattr(self, method_of(endpoint))(request)
        if self.after[endpoint]:
            self.after[endpoint].popleft()()
        schema = schema_of(endpoint, "RSP")
        return encode(schema, filled(schema, response))

    @staticmethod
    def _qualified(name: str) -> str:
        return name if "." in name else f"ki_home.{name}"

    def _insert(self, name: str, rows: list[Row], options: dict[str, str]) -> Message:
        table = self.table(name)
        stored, replaced, errors = table.insert(rows, options)
        self.publish(name, [encode(table.type.schema, row) for row in stored])
        info = {f"error_{index}": reason for index, reason in errors.items()}
        info |= {"bad_record_indices": ",".join(map(str, errors))} if errors else {}
        return {"count_inserted": len(stored) - replaced, "count_updated": replaced, "info": info}

    def _described(self, type_id: str) -> Message:
        type_ = self._types[type_id]
        return {
            "type_ids": [type_id],
            "type_schemas": [type_.definition],
            "properties": [type_.properties],
        }

    # The endpoints, named as the vendor's client names them.

    def show_system_properties(self, _: Message) -> Message:
        return {"property_map": {"version.gpudb_core_version": gpudb.GPUdb.api_version}}

    def show_system_status(self, _: Message) -> Message:
        return {"status_map": {"system": '{"status": "running"}'}}

    def has_table(self, request: Message) -> Message:
        return {"table_exists": self._qualified(request["table_name"]) in self.tables}

    def show_table(self, request: Message) -> Message:
        table = self.table(request["table_name"])
        return self._described(table.type_id) | {
            "table_name": request["table_name"],
            "table_names": [request["table_name"]],
            "table_descriptions": [["REPLICATED"] if table.replicated else []],
            "type_labels": [table.type.label],
            "additional_info": [
                {"schema_name": self._qualified(request["table_name"]).split(".")[0]}
            ],
            "sizes": [len(table.rows)],
            "total_size": len(table.rows),
            "total_full_size": len(table.rows),
        }

    def show_types(self, request: Message) -> Message:
        return self._described(request["type_id"]) | {"labels": [""]}

    def create_schema(self, request: Message) -> Message:
        if request["schema_name"] in self.schemas and not request["options"]:
            raise RefusedError("Schema already exists")
        self.schemas.add(request["schema_name"])
        return {}

    def create_type(self, request: Message) -> Message:
        parts = request["type_definition"], request["properties"], request["label"]
        type_id = str(crc32(repr(parts).encode()))
        self._types[type_id] = Type(*parts)
        return {"type_id": type_id} | {k: v for k, v in request.items() if k != "options"}

    def create_table(self, request: Message) -> Message:
        name, type_id = self._qualified(request["table_name"]), request["type_id"]
        if name.partition(".")[0] not in self.schemas:
            raise RefusedError(f"Schema of '{name}' does not exist")
        replicated = request["options"].get("is_replicated") == "true"
        table = self.tables.setdefault(name, Table(type_id, self._types[type_id], replicated))
        if table.type_id != type_id:
            raise RefusedError(f"Table '{name}' already exists")
        return {"table_name": name, "type_id": type_id, "info": {"qualified_table_name": name}}

    def create_projection(self, request: Message) -> Message:
        table = self.table(request["table_name"])
        assert request["column_names"] == list(table.type.fields)
        assert request["options"]["create_temp_table"] == "true"
        name = f"sys_temp.{uuid.uuid4().hex}"
        self.tables[name] = Table(table.type_id, table.type)
        self.tables[name].rows = dict(table.rows)
        return {"info": {"qualified_projection_name": name}}

    def clear_table(self, request: Message) -> Message:
        assert request["table_name"].startswith("sys_temp.")
        self.tables.pop(request["table_name"], None)
        return {}

    def insert_records(self, request: Message) -> Message:
        assert (request["list_encoding"], request["list_str"]) == ("binary", [])
        schema = self.table(request["table_name"]).type.schema
        rows = [decode(schema, record) for record in request["list"]]
        return self._insert(request["table_name"], rows, request["options"])

    def delete_records(self, request: Message) -> Message:
        table, expressions = self.table(request["table_name"]), request["expressions"]
        deletes_all = request["options"].get("delete_all_records") == "true"
        assert deletes_all != bool(expressions)
        predicates = [table.type.predicate(text) for text in expressions] or [lambda _: True]
        counts = [table.delete(predicate) for predicate in predicates]
        return {"count_deleted": sum(counts), "counts_deleted": counts}

    def get_records(self, request: Message) -> Message:
        assert request["encoding"] == "binary"
        table, start, limit = self.table(request["table_name"]), request["offset"], request["limit"]
        end = start + (self.page_size if limit == -9999 else min(limit, self.page_size))
        # As in a sharded table, a new row may land anywhere.
        records = sorted((encode(table.type.schema, row) for row in table.rows.values()), key=crc32)
        return {
            "type_name": table.type_id,
            "type_schema": table.type.definition,
            "records_binary": records[start:end],
            "total_number_of_records": len(records),
            "has_more_records": end < len(records),
        }

    def create_table_monitor(self, request: Message) -> Message:
        assert request["options"].get("event", "insert") == "insert"
        table = self.table(request["table_name"])
        topic = request["options"].get("monitor_id", uuid.uuid4().hex)
        self.monitors[topic] = self._qualified(request["table_name"])
        return {"topic_id": topic, "type_schema": table.type.definition}

    def clear_table_monitor(self, request: Message) -> Message:
        if not self.monitors.pop(request["topic_id"], None):
            raise RefusedError("No such table monitor")
        return {"topic_id": request["topic_id"]}
