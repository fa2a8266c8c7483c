"""What the samples' remote writer and `http` critic call: a scripted agent and a small verifier, on loopback.

It holds no secret and changes nothing, so it checks no signature. A real service should.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from reviews.engine.providers.sample.model import CANNOT_FOLLOW
from reviews.engine.providers.sample.script import samples

HOST = "127.0.0.1"
ADDRESS = re.compile(r"http://(?:127\.0\.0\.1:(\d+)|demo\.invalid)/sample-service")
"""The second form stands in the sample files, until the port is known."""
MAX_BYTES = 10_000_000

_servers: dict[int, ThreadingHTTPServer] = {}


def start(port: int) -> str:
    """Serve until the process ends, on this port if it is free, and return the address."""
    if not (server := _servers.get(port)):
        try:
            server = ThreadingHTTPServer((HOST, port), _Handler)
        except OSError:
            server = ThreadingHTTPServer((HOST, 0), _Handler)
        _servers[server.server_port] = server
        threading.Thread(target=server.serve_forever, name="sample-service", daemon=True).start()
    return f"http://{HOST}:{server.server_port}/sample-service"


def _write(data: dict[str, Any]) -> dict[str, Any]:
    items = (item for sample in samples() for item in sample.items)
    item = next((item for item in items if item.answers and item.cue in data["task"]), None)
    if item is None:
        return {"error": "The sample agent has no script for this task. Point the pipeline at an agent of your own."}
    written = data["draft"]["number"] if data["draft"] else 0
    answer = item.answers[min(written, len(item.answers) - 1)]
    text = f"*Written by the scripted sample agent.*\n\n{answer['text']}"
    if written >= len(item.answers) and data["comments"]:
        text += CANNOT_FOLLOW + data["comments"][-1]["text"]
    return answer | {"text": text}


def _check(data: dict[str, Any]) -> dict[str, Any]:
    files = data["draft"]["files"] or {"the draft": data["draft"]["text"]}
    lines = [(path, line.strip()) for path, text in files.items() for line in text.splitlines()]
    findings = [
        {"quote": line, "problem": f"A debugging line is left in {path}.", "fix": "Remove it."}
        for path, line in lines
        if line.startswith(("print(", "breakpoint("))
    ]
    evidence = {"Looks for": "print() and breakpoint()", "Lines read": len(lines)}
    return {"verdict": "fail" if findings else "pass", "findings": findings, "evidence": evidence}


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_POST(self) -> None:
        try:
            call = json.loads(self.rfile.read(min(max(int(self.headers["content-length"]), 0), MAX_BYTES)))
            body = json.dumps({"draft.write": _write, "draft.check": _check}[call["type"]](call["data"])).encode()
        except (AttributeError, KeyError, TypeError, ValueError):
            self.send_error(400)
            return
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Its calls show on the items."""
