"""A webhook receiver on loopback that verifies signatures with the standardwebhooks library."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_dGVzdC1zZWNyZXQtb2YtMjQtYnl0ZXMh"


@dataclass
class Received:
    headers: dict
    body: bytes
    status: int
    method: str = "POST"
    path: str = ""

    @property
    def id(self):
        return self.headers["webhook-id"]

    def verified(self, secret=SECRET):
        """The payload; raises when the signature is wrong."""
        return Webhook(secret).verify(self.body, self.headers)


class Receiver:
    """Answers with `status`, `headers` and `body`, which a test may change at any time.

    While `gate` is clear, requests are recorded but get no answer.
    """

    def __init__(self, port=0):
        self.requests, self.status, self.headers, self.body = [], 200, {}, b"ok"
        self.gate = threading.Event()
        self.gate.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, headers = receiver.status, {name.lower(): value for name, value in self.headers.items()}
                receiver.requests.append(
                    Received(headers, self.rfile.read(int(headers["content-length"])), status, self.command, self.path)
                )
                receiver.gate.wait()
                with suppress(ConnectionError):
                    self.answer(status)

            do_PUT = do_POST

            def answer(self, status):
                self.send_response(status)
                for name, value in {"Content-Length": len(receiver.body), **receiver.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(receiver.body)

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._http = Server(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}/hook"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.gate.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def payloads(self):
        """The verified payloads that were answered with success."""
        return [request.verified() for request in self.requests if request.status < 300]
