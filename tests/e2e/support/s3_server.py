"""Moto's S3 behind a check of signatures. Usage: s3_server.py FOLDER PORT

Moto keeps objects in memory, so writes are logged in FOLDER and repeated at the next start. While
FOLDER/stall holds a number, a longer body falls silent after that many bytes.
"""

import logging
import os
import pickle
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote_to_bytes

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from werkzeug import Request, Response
from werkzeug.serving import make_server
from werkzeug.test import Client

KEY_ID, SECRET = "AKIATESTKEY", "s3cret/with+odd=signs"
SESSION_KEY_ID, TOKEN = "ASIATESTKEY", "token/of+a=session"
REGION = "eu-test-1"
PAGE_SIZE = 7

AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/([\w-]+)/s3/aws4_request, ?"
    r"SignedHeaders=([\w;-]+), ?Signature=(\w+)"
)


def refusal(status: int, code: str, message: str = "", more: str = "") -> Response:
    return Response(f"<Error><Code>{code}</Code><Message>{message}</Message>{more}</Error>", status)


def check_signature(request: Request) -> Response | None:
    """As AWS does, it signs what the path and the query mean, not how they were spelled."""
    match = AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if not match:
        return None if request.path.startswith("/public") else refusal(403, "AccessDenied")
    key_id, region, names, signature = match.groups()
    if key_id not in (KEY_ID, SESSION_KEY_ID):
        return refusal(403, "InvalidAccessKeyId", f"{key_id} is unknown")
    token = request.headers.get("x-amz-security-token")
    if token != (TOKEN if key_id == SESSION_KEY_ID else None):
        return refusal(400, "InvalidToken", f"{token} is wrong")
    if region != REGION:
        return refusal(400, "AuthorizationHeaderMalformed", more=f"<Region>{REGION}</Region>")
    sent = {name.lower() for name, _ in request.headers if name.lower().startswith("x-amz-")}
    if not {"host", "x-amz-content-sha256", *sent} <= set(names.split(";")):
        return refusal(400, "InvalidRequest", "a header is missing or unsigned")

    path, _, query = request.environ["RAW_URI"].partition("?")
    signed = AWSRequest(
        request.method,
        f"http://{request.host}{quote(unquote_to_bytes(path))}",
        {name: request.headers[name] for name in names.split(";")},
        params=dict(parse_qsl(query, keep_blank_values=True)),
    )
    signed.context["timestamp"] = request.headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(key_id, SECRET), "s3", region)
    expected = signer.signature(
        signer.string_to_sign(signed, signer.canonical_request(signed)), signed
    )
    return None if signature == expected else refusal(403, "SignatureDoesNotMatch")


class Service:
    def __init__(self, folder: Path) -> None:
        os.environ["MOTO_S3_DEFAULT_MAX_KEYS"] = str(PAGE_SIZE)
        from moto.moto_server.werkzeug_app import create_backend_app

        self.moto = Client(create_backend_app("s3"))
        self.lock = threading.Lock()
        self.stall = folder / "stall"
        self.writes = (folder / "writes").open("a+b", buffering=0)
        self.writes.seek(0)
        while self.writes.tell() < os.fstat(self.writes.fileno()).st_size:
            self.moto.open(**pickle.load(self.writes))

    def __call__(self, environ: dict[str, Any], start: Any) -> Iterable[bytes]:
        request = Request(environ)
        path, _, query = environ["RAW_URI"].partition("?")
        call = {
            "method": request.method,
            "path": path,
            "query_string": query,
            "headers": {"Authorization": "checked", **dict(request.headers)},
            "data": request.get_data(),
        }
        with self.lock:
            response = check_signature(request) or self.moto.open(**call)
            if request.method != "GET":
                pickle.dump(call, self.writes)
            body = response.get_data()
        start(response.status, list(response.headers))
        return self.send(body)

    def send(self, body: bytes) -> Iterator[bytes]:
        size = int(self.stall.read_text()) if self.stall.exists() else len(body)
        yield body[:size]
        if size < len(body):
            threading.Event().wait()


if __name__ == "__main__":
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    server = make_server("127.0.0.1", int(sys.argv[2]), Service(Path(sys.argv[1])), threaded=True)
    print("ready", flush=True)
    server.serve_forever()
