"""A small Confluent schema registry on a loopback port."""

import json
import re
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

Json = dict[str, Any]


@dataclass
class Request:
    method: str
    path: str
    headers: Message


class Registry:
    """Serves while it is entered. Schemas are kept as they were posted."""

    def __init__(self, authorization: str | None = None) -> None:
        """`authorization` is the value that every request's Authorization header must have."""
        self.authorization = authorization
        self.requests: list[Request] = []
        #: Makes every answer a 503.
        self.down = False
        #: Subjects that refuse new versions.
        self.incompatible: set[str] = set()
        self.schemas: list[Json] = []
        self.subjects: dict[str, list[int]] = {}
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def register(
        self,
        subject: str,
        text: str,
        schema_type: str = "AVRO",
        references: list[Json] | None = None,
    ) -> int:
        schema = self._entry({"schema": text, "schemaType": schema_type, "references": references})
        with self._lock:
            if schema not in self.schemas:
                self.schemas.append(schema)
            schema_id = self.schemas.index(schema) + 1
            versions = self.subjects.setdefault(subject, [])
            if schema_id not in versions:
                versions.append(schema_id)
        return schema_id

    def latest(self, subject: str) -> Json:
        """As GET /subjects/SUBJECT/versions/latest answers."""
        return self._version(subject, len(self.subjects[subject]))

    @staticmethod
    def _entry(body: Json) -> Json:
        """Like a real registry, leaves out what is the default."""
        given = {key: body.get(key) for key in ("schema", "schemaType", "references")}
        return {key: value for key, value in given.items() if value and value != "AVRO"}

    def _version(self, subject: str, version: int) -> Json:
        schema_id = self.subjects[subject][version - 1]
        return {"subject": subject, "version": version, "id": schema_id} | self.schemas[
            schema_id - 1
        ]

    def _get(self, path: str) -> Json:
        if match := re.fullmatch(r"/schemas/ids/(\d+)", path):
            if 1 <= int(match[1]) <= len(self.schemas):
                return self.schemas[int(match[1]) - 1]
            return {"error_code": 40403, "message": "Schema not found"}
        if match := re.fullmatch(r"/subjects/([^/]+)/versions/(\d+|latest|-1)", path):
            subject = unquote(match[1])
            count = len(self.subjects.get(subject, []))
            version = int(match[2]) if match[2].isdigit() else count
            if 1 <= version <= count:
                return self._version(subject, version)
            return {"error_code": 40402 if count else 40401, "message": "Subject not found"}
        return {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _post(self, path: str, body: Json) -> Json:
        match = re.fullmatch(r"/subjects/([^/]+)(/versions)?", path)
        if not match:
            return {"error_code": 404, "message": "HTTP 404 Not Found"}
        subject = unquote(match[1])
        if match[2] and subject in self.incompatible:
            return {"error_code": 409, "message": "Schema being registered is incompatible"}
        if match[2]:
            schema_type = body.get("schemaType", "AVRO")
            self.register(subject, body["schema"], schema_type, body.get("references"))
        for version, schema_id in enumerate(self.subjects.get(subject, []), start=1):
            if self.schemas[schema_id - 1] == self._entry(body):
                return self._version(subject, version)
        return {"error_code": 40403, "message": "Schema not found"}

    def _answer(self, request: Request, body: bytes) -> Json:
        with self._lock:
            self.requests.append(request)
            given = request.headers["Authorization"]
            if self.down:
                return {"error_code": 503, "message": "Unavailable"}
            if self.authorization not in (None, given):
                return {"error_code": 401, "message": f"Unauthorized: {given}"}
            if request.method == "GET":
                return self._get(request.path)
            return self._post(request.path, json.loads(body))

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                request = Request(self.command, urlsplit(self.path).path, self.headers)
                answer = registry._answer(request, body)
                text = json.dumps(answer).encode()
                self.send_response(int(str(answer.get("error_code", 200))[:3]))
                self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            def do_POST(self) -> None:
                self.do_GET()

            def log_message(self, *_: Any) -> None:
                pass

        return Handler
