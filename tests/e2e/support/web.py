"""A loopback HTTP or HTTPS server that gives scripted replies."""

import ssl
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self


class Certificate:
    def __init__(self, folder: Path, subject: str = "IP:127.0.0.1") -> None:
        self.file = folder / "certificate.pem"
        self.key = folder / "key.pem"
        # The environment of a client that trusts it.
        self.trust = {"CURL_CA_BUNDLE": str(self.file)}
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        names = ["-subj", "/CN=feldera-run tests", "-addext", f"subjectAltName={subject}"]
        files = ["-keyout", str(self.key), "-out", str(self.file)]
        subprocess.run([*request.split(), *names, *files], check=True, capture_output=True)


@dataclass(frozen=True)
class Reply:
    body: bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    # Whether a request for a Range gets it, if its If-Range matches.
    ranges: bool = False
    # Sends only this many bytes, and then hangs up, or with `stall` falls silent.
    cut_after: int | None = None
    stall: bool = False


class WebServer(ThreadingHTTPServer):
    def __init__(self, certificate: Certificate | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate.file, certificate.key)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        # The headers of each request so far.
        self.requests: list[Message] = []
        self.replies: dict[str, list[Reply]] = {}
        self.closing = threading.Event()

    def serve(self, path: str, *replies: Reply) -> str:
        """Gives these replies in turn, and the last one for ever. Returns the URL."""
        self.replies[path] = list(replies)
        return self.url + path

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: WebServer

    def do_GET(self) -> None:
        self.server.requests.append(self.headers)
        replies = self.server.replies.get(self.path.partition("?")[0], [Reply(status=404)])
        with suppress(OSError):
            self._send(replies.pop(0) if len(replies) > 1 else replies[0])

    def _send(self, reply: Reply) -> None:
        status, body, headers = reply.status, reply.body, dict(reply.headers)
        validators = (None, headers.get("ETag"), headers.get("Last-Modified"))
        if reply.ranges and "Range" in self.headers and self.headers["If-Range"] in validators:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[start:]
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: reply.cut_after])
        if reply.stall:
            self.server.closing.wait()

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the tests' output quiet."""
