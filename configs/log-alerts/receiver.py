"""Prints the body of each POST to 127.0.0.1:PORT, once: python3 receiver.py PORT"""

import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

seen: set[str] = set()


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        # A request that is sent again, as after a crash, has the same key.
        if (key := self.headers["Idempotency-Key"]) not in seen:
            seen.add(key)
            print(body.decode().strip(), flush=True)
        with suppress(ConnectionError):
            self.send_response(204)
            self.end_headers()

    def log_message(self, *_: object) -> None:
        """Prints no line for each request."""


server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver)
print("listening on port", server.server_port, flush=True)
server.serve_forever()
