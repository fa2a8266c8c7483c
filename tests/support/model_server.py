"""An OpenAI-compatible server on loopback that answers from a script.

    with ModelServer() as server:
        server.script("writer", "First draft", Status(429, headers={"Retry-After": "1"}), "Second draft")
        server.script("judge", fails("Too curt", quote="First"), passes())

A reply is a string, one of the classes below, or a function from the request's body to either. A request for
a stream gets one, in a single piece unless the reply is `Streamed`.
"""

import json
import select
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class _Verdict(str):
    """A critic's reply. The server adds a tick for each checklist point that the request's schema asks about."""


def passes(*suggestions, score=9):
    findings = [{"quote": "", "problem": problem, "fix": "", "severity": "suggestion"} for problem in suggestions]
    return _verdict("pass", findings, "The opening is plain.", "It is still clear.", score)


def fails(problem, quote="", fix="", replacement=""):
    finding = {"quote": quote, "problem": problem, "fix": fix, "replacement": replacement, "severity": "blocking"}
    return _verdict("fail", [finding], problem, "", 3)


def _verdict(verdict, findings, weakest, why, score):
    reply = {"findings": findings, "weakest_point": weakest, "why_not_blocking": why, "score": score}
    return _Verdict(json.dumps({**reply, "verdict": verdict}))


def prompt_of(body):
    """All the text of a request's messages."""
    return "\n".join(message.get("content") or "" for message in body["messages"])


@dataclass
class Completion:
    """A chat completion with every detail open. `usage=None` leaves the counts out."""

    text: Any = ""
    finish_reason: str | None = "stop"
    refusal: str | None = None
    tool_calls: list | None = None
    usage: dict | None = field(default_factory=lambda: {"prompt_tokens": 100, "completion_tokens": 20})


def cut_off(text="The reply stops in the mid"):
    return Completion(text, finish_reason="length")


def refuses(reason="I cannot help with that."):
    return Completion(None, refusal=reason)


def calls_tool(name, **arguments):
    call = {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return Completion(None, finish_reason="tool_calls", tool_calls=[call])


@dataclass
class Status:
    """Any HTTP answer. A body that is not text or bytes is sent as JSON."""

    status: int
    body: Any = field(default_factory=lambda: {"error": {"message": "Scripted fault."}})
    headers: dict = field(default_factory=dict)


def too_long():
    return Status(400, {"error": {"message": "The prompt is too long.", "code": "context_length_exceeded"}})


def out_of_quota():
    return Status(429, {"error": {"message": "You exceeded your quota.", "code": "insufficient_quota"}})


@dataclass
class Hang:
    """Says nothing until `release()`, then gives `then`. `reached` is set when a request waits here."""

    then: Any = "Released."
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


@dataclass
class Trickle:
    """Sends a completion one byte at a time."""

    text: str = "Slowly does it."
    gap: float = 0.05


class Streamed:
    """Sends pieces of text one by one, `gap` seconds apart. Among them a `Hang` waits, and a `Disconnect` breaks off.

    `dropped` is set when the client has hung up. A request for no stream gets all the text at the end.
    """

    def __init__(self, *pieces, gap=0):
        self.pieces, self.gap, self.dropped = pieces, gap, threading.Event()
        self.texts = [piece for piece in pieces if isinstance(piece, str)]
        self.began_at = None


class Disconnect:
    """Closes the connection without an answer."""


class ModelServer:
    """`requests` holds the parsed bodies in order; `headers`, `paths` and `bodies` (bytes) go with them.

    Any path is served. A request that names no model, such as a call to an HTTP critic, uses the script named
    after its path: `server.script("/verify", Status(200, {...}))`. The script "*" answers for any other name.
    """

    def __init__(self, port=0):
        self.requests, self.headers, self.paths, self.bodies = [], [], [], []
        self._scripts, self._served, self._connections = {}, Counter(), set()
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def script(self, model, *replies):
        """Replace a model's replies. They are given in order, and the last repeats."""
        with self._lock:
            self._scripts[model], self._served[model] = replies, 0
        return self

    def requests_to(self, model):
        return [body for body in self.requests if body.get("model") == model]

    def prompts(self, model):
        return [prompt_of(body) for body in self.requests_to(model)]

    def _next(self, handler, raw):
        body = json.loads(raw) if raw.startswith(b"{") else {}
        name = body.get("model") or handler.path.partition("?")[0]
        with self._lock:
            self.requests.append(body)
            self.headers.append({key.lower(): value for key, value in handler.headers.items()})
            self.paths.append(handler.path)
            self.bodies.append(raw)
            script = name if name in self._scripts else "*"
            if not (replies := self._scripts.get(script)):
                return body, Status(404, {"error": {"message": f"No script for {name}.", "code": "model_not_found"}})
            self._served[script] += 1
            return body, replies[min(self._served[script], len(replies)) - 1]


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.owner._connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.owner._connections.discard(self.connection)

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        owner = self.server.owner
        if self.path == "/v1/models" and self.path not in owner._scripts:
            models = [{"id": name, "object": "model"} for name in owner._scripts]
            self._send(Status(200, {"object": "list", "data": models}))
        else:
            self.do_POST()

    def do_POST(self):
        owner = self.server.owner
        body, reply = owner._next(self, self.rfile.read(int(self.headers.get("content-length", 0))))
        while callable(reply) or isinstance(reply, Hang):
            reply = self._wait(reply) if isinstance(reply, Hang) else reply(body)
        if isinstance(reply, Disconnect):
            self.close_connection = True
        elif isinstance(reply, Streamed) and body.get("stream"):
            self._stream(reply, body)
        elif isinstance(reply, Streamed):
            self._send(_completion("".join(reply.texts), body))
        elif isinstance(reply, str | Completion) and body.get("stream"):
            whole = _completion(reply, body).body
            choice = whole["choices"][0]
            events = [
                {"choices": [{"delta": choice["message"]}]},
                *_last_events(choice["finish_reason"], whole.get("usage")),
            ]
            self._send(Status(200, b"".join(map(_event, events)), {"Content-Type": "text/event-stream"}))
        elif isinstance(reply, Trickle):
            self._send(_completion(reply.text, body), gap=reply.gap)
        else:
            self._send(reply if isinstance(reply, Status) else _completion(reply, body))

    def _stream(self, reply, body):
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        for piece in reply.pieces:
            if isinstance(piece, Disconnect):
                return
            if isinstance(piece, Hang):
                piece.reached.set()
                while not (piece.released.is_set() or self.server.owner._closed.is_set()):
                    if select.select([self.connection], [], [], 0.02)[0]:
                        reply.dropped.set()
                        return
            else:
                reply.began_at = reply.began_at or time.time()
                self.wfile.write(_event({"choices": [{"delta": {"content": piece}}]}))
                time.sleep(reply.gap)
        usage = {"prompt_tokens": len(prompt_of(body)) // 4, "completion_tokens": len(reply.texts)}
        self.wfile.write(b"".join(map(_event, _last_events("stop", usage))))

    def _wait(self, hang):
        hang.reached.set()
        while not hang.released.wait(0.05):
            if self.server.owner._closed.is_set():
                return Disconnect()
        return hang.then

    def _send(self, answer, gap=0):
        content = answer.body if isinstance(answer.body, str | bytes) else json.dumps(answer.body)
        content = content.encode() if isinstance(content, str) else content
        self.send_response(answer.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **answer.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in [bytes([byte]) for byte in content] if gap else [content]:
            self.wfile.write(piece)
            if gap and self.server.owner._closed.wait(gap):
                return


def _event(data):
    return f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n".encode()


def _last_events(finish_reason, usage):
    return [{"choices": [{"delta": {}, "finish_reason": finish_reason}]}, {"choices": [], "usage": usage}, "[DONE]"]


def _completion(reply, body):
    if isinstance(reply, _Verdict):
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        if points := schema.get("properties", {}).get("checklist", {}).get("required"):
            ticks = {point: {"note": "", "met": True} for point in points}
            reply = json.dumps({"checklist": ticks, **json.loads(reply)})
    reply = Completion(reply) if isinstance(reply, str) else reply
    message = {"role": "assistant", "content": reply.text, "refusal": reply.refusal, "tool_calls": reply.tool_calls}
    choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
    data = {"id": "scripted", "object": "chat.completion", "created": 0, "model": body.get("model")}
    return Status(200, {**data, "choices": [choice], **({"usage": reply.usage} if reply.usage else {})})
